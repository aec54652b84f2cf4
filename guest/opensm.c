/*
 * Starts and stops the stock subnet manager.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <signal.h>

#include "agent.h"

#define OUTPUT_FILE "/var/log/opensm.out"
#define GID_PREFIX  "fe80:0000:0000:0000:"

enum {
    LINK_WAIT_SECONDS = 5,
    STOP_WAIT_SECONDS = 5,
};

static pid_t started;

/* If its port is down at the start, OpenSM looks again only after 10 s. */
static void wait_for_link(const char *port)
{
    double start = 0;

    while (file_says(port, "state", "1: DOWN") &&
           keep_waiting(&start, LINK_WAIT_SECONDS)) {
    }
}

/* The GUID of the first InfiniBand port, once its link is up; or NULL. */
static char *first_port_guid(void)
{
    AUTO_GLOB glob_t ports = find("/sys/class/infiniband/*/ports/*");

    for (size_t i = 0; i < ports.gl_pathc; i++) {
        AUTO_FREE char *gid = read_text("%s/gids/0", ports.gl_pathv[i]);

        if (gid && file_says(ports.gl_pathv[i], "link_layer", "InfiniBand")) {
            char *rest = gid + strlen(GID_PREFIX);
            const char *groups[4];

            wait_for_link(ports.gl_pathv[i]);
            for (size_t g = 0; g < LENGTH_OF(groups); g++) {
                groups[g] = strsep(&rest, ":");
            }
            return text("0x%s%s%s%s", groups[0], groups[1], groups[2],
                        groups[3]);
        }
    }
    return NULL;
}

static pid_t running_pid(void)
{
    AUTO_FREE char *pid = read_text(GUEST_OPENSM_PID);
    AUTO_FREE char *folder = text("/proc/%s", pid ?: "none");

    return pid && file_says(folder, "comm", "opensm")
               ? (pid_t)strtol(pid, NULL, 10)
               : 0;
}

[[noreturn]] static void become_opensm(const char *guid)
{
    const char *partitions = GUEST_PARTITIONS;
    const char *argv[] = { "opensm",    "--guid",   guid,
                           "--Pconfig", partitions, NULL };
    int output = creat(OUTPUT_FILE, 0644);

    /* In a session of its own it outlives the command that started it. */
    setsid();
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    execute((char *const *)argv);
}

void opensm_start(void)
{
    AUTO_FREE char *guid =
        has_setting("opensm") && !running_pid() ? first_port_guid() : NULL;
    int fd;

    if (!guid) {
        return;
    }
    started = fork();
    if (started == 0) {
        become_opensm(guid);
    }
    fd = creat(GUEST_OPENSM_PID, 0644);
    dprintf(fd, "%d\n", started);
    close(fd);
}

void opensm_check(void)
{
    if (started && waitpid(started, NULL, WNOHANG) != 0) {
        die("OpenSM has ended:\n%s", read_text(OUTPUT_FILE) ?: "");
    }
}

void opensm_stop(void)
{
    pid_t pid = running_pid();
    double start = 0;

    /* Asked politely, it takes seconds to go. */
    if (pid) {
        kill(pid, SIGKILL);
    }
    while (running_pid() && keep_waiting(&start, STOP_WAIT_SECONDS)) {
    }
}
