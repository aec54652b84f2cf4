/*
 * A cluster's two networks: the fabric, and the one for management.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli.h"
#include "node.h"
#include "process.h"

enum {
    CABLE_ENDS = 2,
    LAST_PACKETS_MIB = 16,
};

static void on_switch_exit(GObject *source, GAsyncResult *result,
                           gpointer opaque)
{
    GSubprocess *process = G_SUBPROCESS(source);

    if (g_subprocess_wait_finish(process, result, NULL)) {
        Cluster *cluster = opaque;
        g_autofree char *how =
            process_describe_status(g_subprocess_get_status(process));

        cluster_fail(cluster, "the %s %s",
                     process == cluster->fabric.process
                         ? "fabric"
                         : "management network's switch",
                     how);
    }
}

/* Two cards alone get a cable, so that our switch never slows them. */
static bool start_segment(Cluster *cluster, Segment *segment, const char *path,
                          unsigned cards, unsigned adapters_on_it,
                          GError **error)
{
    const char *capture =
        segment == &cluster->fabric ? cluster->options->capture : NULL;

    if (capture && !adapters_on_it && !cards) {
        return cli_fail(error, "no device is on the run's own fabric; use "
                               "'rdmasim capture --fabric PATH'");
    }
    if (!capture && !adapters_on_it && (cards == 0 || cards == CABLE_ENDS)) {
        return segment_start_cable(segment, error);
    }
    if (!segment_start_switch(segment, path, error)) {
        return false;
    }
    g_subprocess_wait_async(segment->process, cluster->watches, on_switch_exit,
                            cluster);
    if (cluster->options->keep_last_packets && adapters_on_it) {
        g_autofree char *file = run_dir_file(cluster->dir, "fabric.pcapng");

        return segment_start_capture(segment, file, LAST_PACKETS_MIB, error);
    }
    return !capture || segment_start_capture(segment, capture, 0, error);
}

bool cluster_start_networks(Cluster *cluster, GError **error)
{
    g_autofree char *fabric = run_dir_file(cluster->dir, "fabric");
    g_autofree char *management = run_dir_file(cluster->dir, "mgmt");
    unsigned cards = 0;
    unsigned hardware = 0;

    for (guint n = 0; n < cluster->nodes->len; n++) {
        const Node *node = cluster->nodes->pdata[n];

        for (guint i = 0; i < node->devices->len; i++) {
            const Device *device = node->devices->pdata[i];

            if (device_needs_fabric(device)) {
                cards += device->adapter->is_software;
                hardware += !device->adapter->is_software;
            }
        }
    }
    return start_segment(cluster, &cluster->fabric,
                         cluster->options->public_fabric ?: fabric, cards,
                         hardware, error) &&
           start_segment(cluster, &cluster->management, management,
                         cluster->nodes->len, 0, error);
}
