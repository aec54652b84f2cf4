/*
 * A network that joins nodes: a switch process, or a cable between two cards.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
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

/* Opened here, since a name such as /dev/fd/63 means nothing to a child. */
bool segment_start_capture(Segment *segment, const char *file, int last_mib,
                           GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher =
        process_launcher(G_SUBPROCESS_FLAGS_NONE);
    g_autofree char *last = g_strdup_printf("--last=%d", last_mib);
    int output = open(file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    int ready[2];
    char byte;
    bool started;

    if (output < 0) {
        return cli_fail(error, "cannot write '%s': %s", file,
                        g_strerror(errno));
    }
    g_subprocess_launcher_take_stdout_fd(launcher, output);
    if (!g_unix_open_pipe(ready, FD_CLOEXEC, error)) {
        return false;
    }
    g_subprocess_launcher_take_fd(launcher, ready[1], 3);
    segment->capture = g_subprocess_launcher_spawn(
        launcher, error, path_of_self(), "capture", "--ready-fd=3",
        "--output=-", last, "--fabric", segment->path, NULL);
    g_subprocess_launcher_close(launcher);
    started =
        segment->capture && (read(ready[0], &byte, 1) == 1 ||
                             cli_fail(error, "the capture did not start"));
    close(ready[0]);
    return started;
}

bool segment_stop(Segment *segment)
{
    bool captured = true;

    if (segment->process) {
        g_subprocess_send_signal(segment->process, SIGTERM);
        g_subprocess_send_signal(segment->process, SIGCONT);
        g_subprocess_wait(segment->process, NULL, NULL);
        g_clear_object(&segment->process);
    }
    /* It ends with the switch, once it has written everything. */
    if (segment->capture) {
        captured = g_subprocess_wait_check(segment->capture, NULL, NULL);
        g_clear_object(&segment->capture);
    }
    while (segment->cable_ends) {
        close(segment->cable[--segment->cable_ends]);
    }
    g_clear_pointer(&segment->path, g_free);
    return captured;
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
