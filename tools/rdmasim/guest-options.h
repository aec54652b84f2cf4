/*
 * The options that describe guests, shared by run and check.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_GUEST_OPTIONS_H
#define RDMASIM_GUEST_OPTIONS_H

#include <glib.h>

enum {
    MAX_NODES = 128,
    MAX_CPUS = 255,
    NUMBER_UNSET = G_MININT,
};

typedef struct GuestOptions {
    int nodes;
    GStrv devices; /* these three may start with "NODE:" */
    GStrv kernels;
    GStrv images;
    GStrv shares; /* absolute, once checked */
    GStrv env;    /* NAME=VALUE, once checked */
    GStrv append;
    GStrv qemu_args;
    GStrv ignore;
    char *name;
    char *memory;
    char *capture;
    int cpus;
    double timeout; /* 0 for none */
    gboolean net;
    gboolean gdb;
    gboolean no_wait;
    gboolean no_load;
    bool keep_last_packets; /* in the run's folder, for a failure */
    bool strict;            /* unless a device says otherwise */
    const char *trace;      /* a filter, or NULL for no trace */
    struct TracePrinter *trace_printer;
    const char *public_fabric; /* the switch's path, if others are to join */
} GuestOptions;

/* Like cli_parse(), with the guest options added and checked. */
void guest_options_parse(GuestOptions *options, int *argc, char ***argv,
                         const char *operands, const char *summary,
                         const GOptionEntry *more);
void guest_options_clear(GuestOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GuestOptions, guest_options_clear)

/* Fails if an option names a node that is not below @nodes. */
bool guest_options_check_nodes(const GuestOptions *options, int nodes,
                               GError **error);

/* Also rewrites @size as QEMU takes it. */
bool guest_options_check_memory(char *size, GError **error);

/* What --qemu-arg adds to the command line of @node. */
GStrv guest_options_qemu_words(const GuestOptions *options, int node);

/* The values that name @node or, if none does, those that name no node. */
GPtrArray *guest_options_for_node(GStrv values, int node);

#endif
