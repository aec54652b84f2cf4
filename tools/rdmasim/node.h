/*
 * One guest: its parts, its QEMU and the agent inside.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_NODE_H
#define RDMASIM_NODE_H

#include "cluster.h"
#include "kernel-log.h"
#include "kernel.h"
#include "root.h"
#include "stream.h"

/* Addresses and MACs, by a node's number; slirp fixes the outside ones. */
#define MANAGEMENT_ADDRESS "10.201.0.%d"
#define RDMA_ADDRESS       "10.202.0.%d"
#define OUTSIDE_ADDRESS    "10.0.2.15"
#define OUTSIDE_GATEWAY    "10.0.2.2"
#define OUTSIDE_DNS        "10.0.2.3"

enum {
    CARD_MANAGEMENT,
    CARD_OUTSIDE,
    CARD_FIRST_DEVICE,
};

/* The descriptors that QEMU gets */
enum {
    NODE_FD_AGENT = 3,
    NODE_FD_CONSOLE,
    NODE_FD_MONITOR,
    NODE_FD_FAULTS,
    NODE_FD_FIRST_FREE,
};

struct Node {
    Cluster *cluster;
    int index;
    const Root *root;
    const Kernel *kernel;
    GPtrArray *devices;
    const Device *adapter;   /* the first; node0-rdma is on it */
    GPtrArray *kernel_parts; /* that the devices need */
    bool runs_opensm;

    GSubprocess *qemu; /* NULL once it has ended */
    Stream *agent;
    Stream *console_stream;
    Stream *monitor;
    Stream *messages;
    Stream *fault_port;
    GPtrArray *endpoints; /* of its simulated adapters */
    KernelLog *console;
    KernelLog *kernel_log;

    NodeState state;
    unsigned reboots; /* during the current job */
    unsigned at_barrier;
    bool input_wanted;
    GString *unfinished[2]; /* lines of standard output and error */
    GString *last_line;
};

/* node-plan.c: chooses and checks a node's parts. */
Node *node_new(Cluster *cluster, int index);
const Root *node_choose_root(const GuestOptions *options, int index,
                             GError **error);
const Kernel *node_choose_kernel(const GuestOptions *options, int index,
                                 GError **error);
/* There is always an adapter among them. */
GPtrArray *node_choose_devices(GStrv values, int index);
char *node_mac(const Node *node, unsigned card);
void node_free(Node *node);

/* node-files.c */
bool node_write_initramfs(const Node *node, const char *path, GError **error);
/* Appends the variables that every command gets. */
void node_add_environment(const Node *node, GPtrArray *env);

/* node-qemu.c */
GPtrArray *node_qemu_command(const Node *node, const char *initramfs,
                             GSubprocessLauncher *launcher, GError **error);

/* node-output.c */
/* Prints, and removes, the whole lines of @text. */
void node_print_lines(const Node *node, GString *text, FILE *to);
void node_print_output(Node *node, bool is_error, const char *data,
                       size_t length);
void node_flush_output(Node *node);

/* node.c */
bool node_start(Node *node, GError **error);
void node_ask_monitor(Node *node, const char *command);
void node_quit(Node *node);
void node_send(Node *node, FrameType type, const void *payload, size_t length);
void node_run(Node *node, const Job *job);
/* The log with the fuller crash report, or NULL if there was no crash. */
const KernelLog *node_crash(const Node *node);

#endif
