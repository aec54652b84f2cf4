/*
 * Child processes that cannot outlive the tool.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_PROCESS_H
#define RDMASIM_PROCESS_H

#include <gio/gio.h>
#include <signal.h>

/* Its children die with the tool, and do not get the terminal's signals. */
GSubprocessLauncher *process_launcher(GSubprocessFlags flags);

/* As fork(), for a child like those. */
pid_t process_fork(void);

/* SIGINT, SIGTERM and, except under nohup, SIGHUP */
sigset_t process_ending_signals(void);

/* Runs one of the installed helper scripts; its output goes to stderr. */
bool process_run_helper(const char *name, const char *const *arguments,
                        GError **error);

/* "exited with status 3" or "was killed by signal 9 (Killed)" */
char *process_describe_status(int wait_status);

#endif
