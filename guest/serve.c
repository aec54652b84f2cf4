/*
 * Init's event loop: relays a command's streams, the kernel log and requests.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/reboot.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "agent.h"

#define SSHD "/usr/sbin/sshd"

enum {
    SSH_PORT = 22,
    KMSG_RECORD_MAX = 8192,
    MAX_WAITERS = 256,
    /* Bounds the last read of a stream that a background process still fills */
    FINAL_OUTPUT_MAX = 1024 * 1024,
};

enum {
    POLL_CHANNEL,
    POLL_OUTPUT,
    POLL_ERRORS,
    POLL_INPUT,
    POLL_KMSG,
    POLL_SIGNALS,
    POLL_REQUESTS,
    POLL_SSH,
    POLL_COUNT,
};

typedef struct Server {
    Job job;
    int kmsg;
    /* Input that the command has not taken yet */
    char input[FRAME_INPUT_MAX];
    size_t input_length;
    /* Callers of rdmasim-barrier, oldest first */
    int waiters[MAX_WAITERS];
    size_t waiting;
} Server;

static char buffer[FRAME_GUEST_MAX];

static size_t relay_stream(int *fd, FrameType type)
{
    ssize_t length = read(*fd, buffer, sizeof(buffer));

    if (length > 0) {
        channel_send(type, buffer, length);
        return length;
    }
    if (length == 0 || errno != EAGAIN) {
        close(*fd);
        *fd = -1;
    }
    return 0;
}

static void drain_stream(int *fd, FrameType type)
{
    size_t total = 0;
    size_t length;

    do {
        length = relay_stream(fd, type);
        total += length;
    } while (length && total < FINAL_OUTPUT_MAX);
}

/* Returns whether there may be more. */
static bool relay_kernel_log(const Server *server)
{
    size_t used = 0;
    bool more = true;

    while (more && used + KMSG_RECORD_MAX <= sizeof(buffer)) {
        ssize_t length = read(server->kmsg, buffer + used, KMSG_RECORD_MAX);

        used += length > 0 ? length : 0;
        more = length > 0 || errno == EPIPE; /* records were overwritten */
    }
    if (used) {
        channel_send(FRAME_KERNEL_LOG, buffer, used);
    }
    return more;
}

static void drain_all(Server *server)
{
    drain_stream(&server->job.output, FRAME_STDOUT);
    drain_stream(&server->job.errors, FRAME_STDERR);
    while (relay_kernel_log(server)) {
    }
}

static void feed_input(Server *server)
{
    ssize_t count =
        write(server->job.input, server->input, server->input_length);

    if (count < 0) {
        server->input_length = errno == EAGAIN ? server->input_length : 0;
        return;
    }
    server->input_length -= count;
    memmove(server->input, server->input + count, server->input_length);
    if (!server->input_length) {
        channel_send(FRAME_INPUT_TAKEN, NULL, 0);
    }
}

static void reap_children(Server *server, int signals)
{
    struct signalfd_siginfo info;
    int32_t status;
    pid_t pid;

    if (read(signals, &info, sizeof(info)) < 0) {
        return;
    }
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == server->job.pid) {
            server->job.pid = 0;
            drain_all(server);
            channel_send(FRAME_EXIT, &status, sizeof(status));
        }
    }
}

static void take_request(Server *server, int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    char request = 0;

    if (read(fd, &request, 1) != 1 || server->waiting == MAX_WAITERS) {
        close(fd);
    } else if (request == REQUEST_REBOOT) {
        /* The caller stays blocked until the end. */
        drain_all(server);
        channel_send(FRAME_REBOOT, NULL, 0);
    } else {
        server->waiters[server->waiting++] = fd;
        drain_all(server);
        channel_send(FRAME_BARRIER, NULL, 0);
    }
}

static void dismiss_waiter(Server *server, bool passed)
{
    if (!server->waiting) {
        return;
    }
    if (passed) {
        write_all(server->waiters[0], "", 1);
    }
    close(server->waiters[0]);
    memmove(server->waiters, server->waiters + 1,
            --server->waiting * sizeof(server->waiters[0]));
}

static void take_frame(Server *server)
{
    FrameHeader header;
    AUTO_FREE char *payload = channel_receive(&header);

    switch (header.type) {
    case FRAME_RUN:
        job_start(&server->job, payload);
        break;
    case FRAME_STOP:
        job_stop(&server->job);
        while (server->waiting) {
            dismiss_waiter(server, false);
        }
        break;
    case FRAME_RELEASE:
        dismiss_waiter(server, true);
        break;
    case FRAME_INPUT:
        memcpy(server->input, payload, header.length);
        server->input_length = header.length;
        if (!header.length) {
            close(server->job.input);
            server->job.input = -1;
        }
        break;
    case FRAME_RESIZE:
        ioctl(server->job.output, TIOCSWINSZ, payload);
        break;
    case FRAME_REBOOT:
        sync();
        reboot(RB_AUTOBOOT);
        break;
    default:
        die("the host sent the unknown frame %u", header.type);
    }
}

/* sshd starts per connection, so that runs without ssh never pay for it. */
static void start_sshd(int listener, const sigset_t *blocked)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    if (fd >= 0 && fork() == 0) {
        sigprocmask(SIG_UNBLOCK, blocked, NULL);
        dup2(fd, STDIN_FILENO);
        dup2(fd, STDOUT_FILENO);
        execl(SSHD, SSHD, "-i", "-f", GUEST_SSHD_CONFIG, NULL);
        dprintf(fd, "This guest's image lacks " SSHD "\r\n");
        _exit(STATUS_NOT_FOUND);
    }
    close(fd);
}

static int listen_on(const void *address, socklen_t length, const char *kconfig)
{
    int family = ((const struct sockaddr *)address)->sa_family;
    int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 || bind(fd, address, length) < 0 || listen(fd, SOMAXCONN) < 0) {
        die("cannot listen (%m); the kernel needs %s", kconfig);
    }
    return fd;
}

static int watch_children(sigset_t *blocked)
{
    int fd;

    sigemptyset(blocked);
    sigaddset(blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, blocked, NULL);
    fd = signalfd(-1, blocked, SFD_CLOEXEC);
    if (fd < 0) {
        die("the kernel lacks CONFIG_SIGNALFD");
    }
    return fd;
}

void serve(int channel)
{
    const struct sockaddr_un requests = { AF_UNIX, REQUEST_SOCKET };
    const struct sockaddr_in ssh = { .sin_family = AF_INET,
                                     .sin_port = htons(SSH_PORT) };
    Server server = {
        .job = { .output = -1, .errors = -1, .input = -1 },
        .kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC),
    };
    sigset_t blocked;
    struct pollfd fds[POLL_COUNT] = {
        [POLL_CHANNEL].fd = channel,
        [POLL_KMSG].fd = server.kmsg,
        [POLL_SIGNALS].fd = watch_children(&blocked),
        [POLL_REQUESTS].fd =
            listen_on(&requests, sizeof(requests), "CONFIG_UNIX"),
        [POLL_SSH].fd = listen_on(&ssh, sizeof(ssh), "CONFIG_INET"),
    };

    if (server.kmsg < 0) {
        die("the kernel lacks CONFIG_PRINTK, so crashes would go unseen");
    }
    for (int i = 0; i < POLL_COUNT; i++) {
        fds[i].events = i == POLL_INPUT ? POLLOUT : POLLIN;
    }
    channel_send(FRAME_HELLO, NULL, 0);
    for (;;) {
        fds[POLL_OUTPUT].fd = server.job.output;
        fds[POLL_ERRORS].fd = server.job.errors;
        fds[POLL_INPUT].fd = server.input_length ? server.job.input : -1;
        if (poll(fds, POLL_COUNT, -1) < 0) {
            continue;
        }
        if (fds[POLL_OUTPUT].revents) {
            relay_stream(&server.job.output, FRAME_STDOUT);
        }
        if (fds[POLL_ERRORS].revents) {
            relay_stream(&server.job.errors, FRAME_STDERR);
        }
        if (fds[POLL_INPUT].revents) {
            feed_input(&server);
        }
        if (fds[POLL_KMSG].revents) {
            relay_kernel_log(&server);
        }
        if (fds[POLL_REQUESTS].revents) {
            take_request(&server, fds[POLL_REQUESTS].fd);
        }
        if (fds[POLL_SIGNALS].revents) {
            reap_children(&server, fds[POLL_SIGNALS].fd);
        }
        if (fds[POLL_SSH].revents) {
            start_sshd(fds[POLL_SSH].fd, &blocked);
        }
        if (fds[POLL_CHANNEL].revents) {
            take_frame(&server);
        }
    }
}
