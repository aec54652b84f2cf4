/*
 * rdmasim run: boots guests on a private fabric and runs a command on them.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli.h"
#include "cluster.h"
#include "shell.h"

static const char summary[] =
    "Boots guests on a private fabric and runs COMMAND on each of them, or a\n"
    "shell on node 0.  The status is 0 on success, 1 if a command failed or a\n"
    "kernel reported a bug, and 125 if the driver was never reached.";

int run_main(int argc, char **argv)
{
    g_auto(GuestOptions) options = { 0 };
    const GOptionEntry entries[] = {
        { "no-wait", 0, 0, G_OPTION_ARG_NONE, &options.no_wait,
          "Do not wait for active ports", NULL },
        { "no-load", 0, 0, G_OPTION_ARG_NONE, &options.no_load,
          "Leave the drivers unloaded", NULL },
        { 0 },
    };
    g_autoptr(GError) error = NULL;
    Cluster *cluster;

    guest_options_parse(&options, &argc, &argv, "[-- COMMAND...]", summary,
                        entries);
    options.nodes = MAX(options.nodes, 1);
    if (!guest_options_check_nodes(&options, options.nodes, &error)) {
        cli_message("%s", error->message);
        return EXIT_USAGE;
    }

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
