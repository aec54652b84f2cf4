/*
 * rdmasim fabric --sm and --daemon: a hidden OpenSM guest, and the background.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <gio/gunixoutputstream.h>
#include <signal.h>
#include <unistd.h>

#include "cli.h"
#include "cluster.h"
#include "fabric-service.h"
#include "paths.h"

/* Lasts as long as OpenSM; the guest's IPoIB address is nobody's business. */
static const char attend_opensm[] =
    "ip link set \"$RDMASIM_NETDEV\" down; "
    "tail --pid \"$(cat " GUEST_OPENSM_PID ")\" -s 5 -f /dev/null; exit 1";

int fabric_run_managed(const char *path)
{
    /* The dot keeps it out of the list of the user's instances. */
    g_autofree char *name = g_strdup_printf(".sm%d", getpid());
    char memory[] = "384M";
    const GuestOptions options = {
        .nodes = 1,
        .name = name,
        .memory = memory,
        .public_fabric = path,
    };
    const char *argv[] = { "sh", "-c", attend_opensm, NULL };
    const Job job = { "the subnet manager", argv, .is_setup = true };
    Cluster *cluster = cluster_new(&options);

    if (cluster_start(cluster)) {
        printf("fabric %s is ready, with a subnet manager\n", path);
        fflush(stdout);
        cluster_run(cluster, &job);
    }
    if (cluster->signal) {
        cluster_free(cluster);
        return EXIT_SUCCESS;
    }
    cluster_conclude(cluster);
    return EXIT_FAILURE;
}

/* Its messages will go to a closed pipe, so that it holds no caller's open. */
static void detach(gpointer unused)
{
    setsid();
    signal(SIGPIPE, SIG_IGN);
}

int fabric_start_daemon(const char *path, bool managed)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_autoptr(GOutputStream) errors =
        g_unix_output_stream_new(STDERR_FILENO, false);
    g_autoptr(GSubprocess) daemon = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *operand =
        g_strconcat(*path == '-' ? "./" : "", path, NULL);
    g_autofree char *pid = NULL;
    char ready;

    g_subprocess_launcher_set_child_setup(launcher, detach, NULL, NULL);
    daemon =
        g_subprocess_launcher_spawn(launcher, &error, path_of_self(), "fabric",
                                    operand, managed ? "--sm" : NULL, NULL);
    if (!daemon) {
        cli_message("%s", error->message);
        return EXIT_FAILURE;
    }
    pid = g_strdup(g_subprocess_get_identifier(daemon));
    if (g_input_stream_read(g_subprocess_get_stdout_pipe(daemon), &ready, 1,
                            NULL, NULL) != 1) {
        g_output_stream_splice(errors, g_subprocess_get_stderr_pipe(daemon),
                               G_OUTPUT_STREAM_SPLICE_NONE, NULL, NULL);
        return EXIT_FAILURE;
    }
    cli_message("the fabric %s is ready; 'kill %s' stops it", path, pid);
    puts(pid);
    return EXIT_SUCCESS;
}
