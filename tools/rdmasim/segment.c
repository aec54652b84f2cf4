/*
 * A network that joins nodes: a switch process, or a cable between two cards.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>

#include "cli.h"
#include "paths.h"
#include "process.h"
#include "qemu.h"
#include "segment.h"

bool segment_start_switch(Segment *segment, const char *path, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher =
        process_launcher(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    char ready;

    segment->path = g_strdup(path);
    segment->process = g_subprocess_launcher_spawn(
        launcher, error, path_of_self(), "fabric", "--", path, NULL);
    if (!segment->process) {
        return false;
    }
    return g_input_stream_read(g_subprocess_get_stdout_pipe(segment->process),
                               &ready, 1, NULL, NULL) == 1 ||
           cli_fail(error, "the fabric %s did not start", path);
}

bool segment_start_cable(Segment *segment, GError **error)
{
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, segment->cable)) {
        return cli_fail(error, "cannot make a socket: %s", g_strerror(errno));
    }
    segment->cable_ends = G_N_ELEMENTS(segment->cable);
    return true;
}

void segment_stop(Segment *segment)
{
    if (segment->process) {
        g_subprocess_send_signal(segment->process, SIGTERM);
        g_subprocess_send_signal(segment->process, SIGCONT);
        g_subprocess_wait(segment->process, NULL, NULL);
        g_clear_object(&segment->process);
    }
    while (segment->cable_ends) {
        close(segment->cable[--segment->cable_ends]);
    }
    g_clear_pointer(&segment->path, g_free);
}

char *segment_netdev(Segment *segment, const char *id,
                     GSubprocessLauncher *launcher, int *next_fd)
{
    g_autofree char *path = NULL;

    if (!segment->path) {
        g_subprocess_launcher_take_fd(
            launcher, segment->cable[--segment->cable_ends], *next_fd);
        return g_strdup_printf("stream,id=%s,addr.type=fd,addr.str=%d", id,
                               (*next_fd)++);
    }
    path = qemu_escape(segment->path);
    return g_strdup_printf("stream,id=%s,addr.type=unix,addr.path=%s.eth", id,
                           path);
}
