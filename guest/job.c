/*
 * Starts and kills the command that the tool asks for.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <pty.h>
#include <signal.h>
#include <utmp.h>

#include "agent.h"

static char *next_string(char **cursor)
{
    char *string = *cursor;

    *cursor += strlen(string) + 1;
    return string;
}

[[noreturn]] static void become_command(const RunHeader *header, char *strings)
{
    char **argv = calloc((size_t)header->arguments + 1, sizeof(*argv));
    const char *folder = next_string(&strings);

    clearenv();
    adapter_export_names();
    for (uint32_t i = 0; i < header->variables; i++) {
        putenv(next_string(&strings));
    }
    for (uint32_t i = 0; i < header->arguments; i++) {
        argv[i] = next_string(&strings);
    }
    if (chdir(folder) < 0) {
        die("cannot enter %s: %m", folder);
    }
    setenv("PWD", folder, true);
    execute(argv);
}

/* Gives init its end of a new pipe in @own; returns the command's end. */
static int open_pipe(int *own, bool init_writes)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0) {
        die("cannot make a pipe: %m");
    }
    *own = ends[init_writes];
    fcntl(*own, F_SETFL, O_NONBLOCK);
    return ends[!init_writes];
}

static void open_streams(Job *job, InputKind input, int streams[3])
{
    close(job->input);
    close(job->output);
    close(job->errors);
    job->input = job->output = job->errors = -1;

    if (input == INPUT_TERMINAL) {
        if (openpty(&job->output, &streams[0], NULL, NULL, NULL) < 0) {
            die("cannot open a terminal; the kernel needs CONFIG_UNIX98_PTYS");
        }
        fcntl(job->output, F_SETFD, FD_CLOEXEC);
        fcntl(job->output, F_SETFL, O_NONBLOCK);
        job->input = fcntl(job->output, F_DUPFD_CLOEXEC, 0);
        return;
    }
    streams[0] = input == INPUT_PIPE ? open_pipe(&job->input, true)
                                     : open("/dev/null", O_RDONLY | O_CLOEXEC);
    streams[1] = open_pipe(&job->output, false);
    streams[2] = open_pipe(&job->errors, false);
}

void job_start(Job *job, char *request)
{
    int streams[3] = { -1, -1, -1 };
    RunHeader header;

    memcpy(&header, request, sizeof(header));
    open_streams(job, header.input, streams);
    job->pid = job->session = fork();
    if (job->pid < 0) {
        die("cannot start the command: %m");
    }
    if (job->pid == 0) {
        sigset_t none;

        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        if (header.input == INPUT_TERMINAL) {
            login_tty(streams[0]);
        } else {
            setsid();
            for (int fd = 0; fd <= STDERR_FILENO; fd++) {
                dup2(streams[fd], fd);
            }
        }
        become_command(&header, request + sizeof(header));
    }
    for (size_t i = 0; i < LENGTH_OF(streams); i++) {
        close(streams[i]);
    }
}

/* Goes by session, since timeout(1) and shells make process groups. */
void job_stop(Job *job)
{
    AUTO_GLOB glob_t processes = find("/proc/[1-9]*");

    if (job->pid) {
        kill(job->pid, SIGKILL);
    }
    for (size_t i = 0; job->session && i < processes.gl_pathc; i++) {
        pid_t pid = (pid_t)strtol(basename(processes.gl_pathv[i]), NULL, 10);

        if (getsid(pid) == job->session) {
            kill(pid, SIGKILL);
        }
    }
    job->session = 0;
}
