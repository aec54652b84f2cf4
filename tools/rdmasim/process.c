/*
 * Child processes that cannot outlive the tool.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"
#include "paths.h"
#include "process.h"

static void tie_to_parent(gpointer parent)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != GPOINTER_TO_INT(parent)) {
        _exit(EXIT_FAILURE);
    }
}

GSubprocessLauncher *process_launcher(GSubprocessFlags flags)
{
    GSubprocessLauncher *launcher = g_subprocess_launcher_new(flags);

    g_subprocess_launcher_set_child_setup(launcher, tie_to_parent,
                                          GINT_TO_POINTER(getpid()), NULL);
    return launcher;
}

pid_t process_fork(void)
{
    pid_t parent = getpid();
    pid_t child;

    fflush(NULL);
    child = fork();
    if (child == 0) {
        tie_to_parent(GINT_TO_POINTER(parent));
        signal(SIGTTOU, SIG_IGN); /* it may still print */
    }
    return child;
}

sigset_t process_ending_signals(void)
{
    struct sigaction hangup;
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) < 0 || hangup.sa_handler != SIG_IGN) {
        sigaddset(&set, SIGHUP);
    }
    return set;
}

/* timeout(1) passes the signal on to all that the helper has started. */
static void end_with_parent(gpointer unused)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGTTOU, SIG_IGN);
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

bool process_run_helper(const char *name, const char *const *arguments,
                        GError **error)
{
    g_autofree char *folder = path_in_home("helpers");
    g_autofree char *script = g_build_filename(folder, name, NULL);
    g_autofree char *search =
        g_strconcat(g_getenv("PATH") ?: "/usr/bin", ":/usr/sbin:/sbin", NULL);
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "PATH", search, true);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) argv = NULL;
    int status;

    g_strv_builder_add_many(builder, "timeout", "0", "sh", script, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    argv = g_strv_builder_end(builder);
    if (!g_spawn_sync(NULL, argv, environment, G_SPAWN_SEARCH_PATH,
                      end_with_parent, NULL, NULL, NULL, &status, error)) {
        return false;
    }
    return status == 0 || cli_fail(error, "see the message above");
}

char *process_describe_status(int wait_status)
{
    if (WIFSIGNALED(wait_status)) {
        return g_strdup_printf("was killed by signal %d (%s)",
                               WTERMSIG(wait_status),
                               g_strsignal(WTERMSIG(wait_status)));
    }
    return g_strdup_printf("exited with status %d", WEXITSTATUS(wait_status));
}
