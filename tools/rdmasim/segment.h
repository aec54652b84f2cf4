/*
 * A network that joins nodes: a switch process, or a cable between two cards.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_SEGMENT_H
#define RDMASIM_SEGMENT_H

#include <gio/gio.h>

typedef struct Segment {
    char *path; /* of the switch's socket; NULL for a cable */
    GSubprocess *process;
    GSubprocess *capture;
    int cable[2];
    int cable_ends; /* that no card has taken yet */
} Segment;

/* Returns once the switch listens. */
bool segment_start_switch(Segment *segment, const char *path, GError **error);
bool segment_start_cable(Segment *segment, GError **error);
/* Returns once the switch's packets are going to @file. */
bool segment_start_capture(Segment *segment, const char *file, int last_mib,
                           GError **error);
/* False if the capture could not be written. */
bool segment_stop(Segment *segment);

/*
 * The -netdev option that plugs a card in.  An end of a cable goes to
 * @launcher as the descriptor (*@next_fd)++.
 */
char *segment_netdev(Segment *segment, const char *id,
                     GSubprocessLauncher *launcher, int *next_fd);

#endif
