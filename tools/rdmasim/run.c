/*
 * rdmasim run: boots guests on a private fabric and runs a command on them.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>

#include "cli.h"
#include "cluster.h"
#include "shell.h"
#include "tracer.h"

static const char summary[] =
    "Boots guests on a private fabric and runs COMMAND on each of them, or a\n"
    "shell on node 0.  The status is 0 on success, 1 if a command failed or a\n"
    "kernel reported a bug, and 125 if the driver was never reached.";

/* GLib gives an option with an optional value only a bare callback. */
static char *trace_filter;

static gboolean take_trace(const char *option, const char *value,
                           gpointer unused, GError **error)
{
    g_autoptr(RdmaTraceFilter) filter =
        rdma_trace_filter_new(value ?: "", NULL, error);
    g_autofree char *earlier = trace_filter;

    trace_filter = g_strjoin(" ", earlier ?: "", value, NULL);
    g_prefix_error(error, "--trace: ");
    return filter != NULL;
}

static bool open_trace(TracePrinter *printer, const char *path, GError **error)
{
    *printer = (TracePrinter){ path ? fopen(path, "we") : stderr, path != NULL,
                               g_get_monotonic_time() };
    return printer->out ||
           cli_fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

int run_main(int argc, char **argv)
{
    g_auto(GuestOptions) options = { 0 };
    g_autofree char *trace_path = NULL;
    TracePrinter printer;
    const GOptionEntry entries[] = {
        { "no-wait", 0, 0, G_OPTION_ARG_NONE, &options.no_wait,
          "Do not wait for active ports", NULL },
        { "no-load", 0, 0, G_OPTION_ARG_NONE, &options.no_load,
          "Leave the drivers unloaded", NULL },
        { "capture", 0, 0, G_OPTION_ARG_FILENAME, &options.capture,
          "Write the fabric's packets for Wireshark", "FILE" },
        { "trace", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK,
          take_trace, "Print what the adapters do", "FILTER" },
        { "trace-json", 0, 0, G_OPTION_ARG_FILENAME, &trace_path,
          "Write the trace there instead, as JSON Lines", "FILE" },
        { 0 },
    };
    g_autoptr(GError) error = NULL;
    Cluster *cluster;

    guest_options_parse(&options, &argc, &argv, "[-- COMMAND...]", summary,
                        entries);
    options.nodes = MAX(options.nodes, 1);
    if (!guest_options_check_nodes(&options, options.nodes, &error) ||
        !open_trace(&printer, trace_path, &error)) {
        cli_message("%s", error->message);
        return EXIT_USAGE;
    }

    options.trace = trace_filter ?: trace_path ? "" : NULL;
    options.trace_printer = &printer;
    cluster = cluster_new(&options);
    if (cluster_start(cluster)) {
        const Job job = { "the command", (const char *const *)argv + 1,
                          .input = INPUT_NONE };

        if (argc > 1) {
            cluster_run(cluster, &job);
        } else {
            shell_run(cluster);
        }
    }
    return cluster_conclude(cluster);
}
