/*
 * Runs one command on all nodes: its ending, its barriers and skipping.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/wait.h>

#include "cli.h"
#include "node.h"
#include "process.h"

void cluster_sweep(Cluster *cluster)
{
    for (guint i = 0; i < cluster->nodes->len; i++) {
        Node *node = cluster->nodes->pdata[i];

        if (node->state != NODE_BOOTING) {
            node_send(node, FRAME_STOP, NULL, 0);
        }
        node->at_barrier = 0;
    }
}

void cluster_on_barrier(Cluster *cluster)
{
    const Node *waiting = NULL;
    const Node *absent = NULL;

    for (guint i = 0; i < cluster->nodes->len; i++) {
        const Node *node = cluster->nodes->pdata[i];

        if (node->at_barrier && node->state == NODE_BUSY) {
            waiting = node;
        } else if (!node->at_barrier && (!absent || node->state == NODE_DONE)) {
            absent = node;
        }
    }
    if (waiting && absent && absent->state == NODE_DONE &&
        !cluster->skip_reason) {
        cluster_fail(cluster,
                     "node%d waits in rdmasim-barrier, but node%d has finished",
                     waiting->index, absent->index);
    }
    for (guint i = 0; !absent && i < cluster->nodes->len; i++) {
        Node *node = cluster->nodes->pdata[i];

        node->at_barrier--;
        node_send(node, FRAME_RELEASE, NULL, 0);
    }
}

static void fail_job(Node *node, int wait_status)
{
    Cluster *cluster = node->cluster;
    const Job *job = cluster->job;
    g_autofree char *how = process_describe_status(wait_status);

    if (!job->is_setup) {
        cluster_fail(cluster, "node%d: %s %s", node->index, job->title, how);
    } else if (cluster_fail(cluster, "node%d: %s failed", node->index,
                            job->title)) {
        kernel_log_append_recent(node->kernel_log, cluster->evidence);
        if (wait_status == W_EXITCODE(STATUS_NO_DRIVER, 0)) {
            cluster->status = EXIT_UNTESTED;
        }
    }
}

void cluster_on_exit(Node *node, int wait_status)
{
    Cluster *cluster = node->cluster;
    bool killed_by_skip = cluster->skip_reason && WIFSIGNALED(wait_status) &&
                          WTERMSIG(wait_status) == SIGKILL;

    if (!cluster->job || node->state != NODE_BUSY) {
        return;
    }
    node->state = NODE_DONE;
    if (cluster->job->may_skip && wait_status == W_EXITCODE(STATUS_SKIP, 0)) {
        if (!cluster->skip_reason) {
            cluster->skip_reason = g_strchomp(g_strdup(node->last_line->str));
            cluster_sweep(cluster);
        }
    } else if (wait_status != 0 && !killed_by_skip) {
        fail_job(node, wait_status);
    }
    cluster_on_barrier(cluster);
}

bool cluster_run(Cluster *cluster, const Job *job)
{
    guint count = job->input == INPUT_NONE ? cluster->nodes->len : 1;
    bool passed;

    g_clear_pointer(&cluster->skip_reason, g_free);
    cluster->job = job;
    cluster->job_start = g_get_monotonic_time();
    for (guint i = 0; i < count; i++) {
        Node *node = cluster->nodes->pdata[i];

        node->reboots = 0;
        node_run(node, job);
    }
    passed = cluster_wait(cluster, NODE_DONE);
    cluster->job = NULL;
    return passed;
}

bool cluster_is_clean(const Cluster *cluster)
{
    for (guint i = 0; i < cluster->nodes->len; i++) {
        if (node_crash(cluster->nodes->pdata[i])) {
            return false;
        }
    }
    return !cluster->failure;
}
