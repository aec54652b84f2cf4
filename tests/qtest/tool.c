/*
 * The rdmasim command, which $RDMASIM names, as a test's child.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "tool.h"
#include <sys/prctl.h>

static void end_with_parent(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

GPid tool_start(const char *folder, const char *arguments)
{
    g_autofree char *line = g_strconcat("rdmasim ", arguments, NULL);
    g_auto(GStrv) command = g_strsplit(line, " ", 0);
    char first;
    int output;
    GPid pid;

    g_free(command[0]);
    command[0] = g_canonicalize_filename(getenv("RDMASIM"), NULL);
    g_assert_true(g_spawn_async_with_pipes(
        folder, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD, end_with_parent, NULL,
        &pid, NULL, &output, NULL, NULL));
    g_assert_cmpint(read(output, &first, 1), ==, 1);
    return pid;
}

void tool_end(GPid pid, int signal)
{
    kill(pid, signal);
    g_assert_cmpint(waitpid(pid, NULL, 0), ==, pid);
}
