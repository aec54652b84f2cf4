/*
 * A set of guests on a private fabric, which run commands together.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_CLUSTER_H
#define RDMASIM_CLUSTER_H

#include "guest-options.h"
#include "guest/protocol.h"
#include "run-dir.h"
#include "segment.h"

#include <stdio.h>

enum {
    STATUS_SKIP = 77,
};

typedef struct Node Node;

typedef enum NodeState {
    NODE_BOOTING,
    NODE_IDLE,
    NODE_BUSY,
    NODE_DONE, /* with the current job */
} NodeState;

/* A command for every node. */
typedef struct Job {
    const char *title; /* for messages */
    const char *const *argv;
    const char *folder;     /* NULL for the first shared folder */
    const char *const *env; /* more variables, or NULL */
    InputKind input;        /* with input it is a shell, on node 0 alone */
    bool is_setup;          /* its output is not the user's */
    bool may_skip;          /* by exiting with STATUS_SKIP */
} Job;

typedef struct Cluster {
    const GuestOptions *options;
    GPtrArray *nodes;
    RunDir *dir;
    Segment fabric;
    Segment management;
    GCancellable *watches;
    FILE *out; /* where the guests' output goes */
    FILE *err;

    bool booted;  /* far enough to load the driver */
    bool crashed; /* and the report has had time to arrive */
    bool stopping;
    const Job *job;
    gint64 job_start; /* of the latest, as g_get_monotonic_time() */
    struct Tracer *tracer;
    char *skip_reason; /* of the latest job, if it was skipped */

    int status;
    char *failure;     /* the first one, in a line */
    GString *evidence; /* kernel messages that go with it */
    int signal;        /* that interrupted the run */

    double timeout;
    guint timer;
    guint crash_timer;
    guint signal_watches[3];
} Cluster;

/* Failures of the steps below are recorded in the cluster. */
Cluster *cluster_new(const GuestOptions *options);
/* Boots the guests and, as the options say, brings their ports up. */
bool cluster_start(Cluster *cluster);
bool cluster_run(Cluster *cluster, const Job *job);
/* Whether nothing has failed and no kernel has reported a bug. */
bool cluster_is_clean(const Cluster *cluster);
/* Kills what earlier jobs left running. */
void cluster_sweep(Cluster *cluster);
/* Ends all processes.  The verdict is final after this; logs stay. */
void cluster_stop(Cluster *cluster);
void cluster_free(Cluster *cluster);
/*
 * Stops and frees the cluster, prints any failure and returns the exit status.
 * Dies of the signal that interrupted it, if one did.
 */
int cluster_conclude(Cluster *cluster);

/* Fails the cluster @seconds from now; 0 is never. */
void cluster_set_timeout(Cluster *cluster, double seconds);

/* The same after --timeout or, without that and --gdb, after @usual seconds. */
void cluster_limit_job(Cluster *cluster, double usual);

/* Returns whether this was the first failure. */
bool cluster_fail(Cluster *cluster, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Steps of cluster_start() */
bool cluster_plan(Cluster *cluster, GError **error);
bool cluster_start_networks(Cluster *cluster, GError **error);

/* Waits until each node is in @state or idle; false if the cluster fails. */
bool cluster_wait(Cluster *cluster, NodeState state);

/* What nodes report */
void cluster_on_exit(Node *node, int wait_status);
void cluster_on_barrier(Cluster *cluster);
void cluster_on_crash(Node *node);

#endif
