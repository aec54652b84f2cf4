/*
 * Finds the adapters that a TARGET operand names.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_TARGET_H
#define RDMASIM_TARGET_H

#include <glib.h>

/* In an instance's folder, by node and by adapter within the node */
#define CONTROL_SOCKET "node%d.%d.ctl"

#define TARGET_HELP                                                            \
    "TARGET is NAME[:NODE[:DEVICE]] of a running 'rdmasim run', or the\n"      \
    "socket of a device's control=.  It may be left out when one run is "      \
    "going."

typedef struct Endpoint {
    char *path;  /* of the control socket */
    char *label; /* "node0" or "node0:1"; NULL for a socket that was named */
    int node;
    int device;
} Endpoint;

Endpoint *endpoint_new(char *path, int node, int device);
GPtrArray *endpoints_new(void);

/*
 * Removes the first operand if it is a target, and gives its Endpoints: at
 * least one.  Exits with a message if there is none.
 */
GPtrArray *target_take(int *argc, char ***argv);

/* Prints @message; if it quotes what may be a mistyped target, says so too. */
void target_print_error(const char *message);

#endif
