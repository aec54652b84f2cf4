/*
 * An RdmaHost for subcommands that serve until they are told to stop.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "cli.h"
#include "service.h"

static int64_t now(RdmaHost *host)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * RDMA_SECOND + time.tv_nsec;
}

static void report(RdmaHost *host, const RdmaReport *report)
{
    if (report->kind != RDMA_REPORT_DROP ||
        RDMA_CONTAINER(host, Service, host)->show_drops) {
        cli_message("%s", report->text);
    }
}

static Service *signalled;

static void stop(int number)
{
    int saved = errno;

    if (signalled) {
        signalled->stopped = true;
        rdma_host_kick(&signalled->host);
    }
    errno = saved;
}

/* Descriptors on their way to ports count against the sender's limit too. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

bool service_init(Service *service, GError **error)
{
    static const RdmaHostOps ops = { .now = now, .report = report };
    /* A second signal ends a process that is stuck on its output. */
    const struct sigaction once = { .sa_handler = stop,
                                    .sa_flags = SA_RESTART | SA_RESETHAND };

    if (!rdma_host_init(&service->host, &ops, error)) {
        return false;
    }
    raise_descriptor_limit();
    signalled = service;
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    /* Under nohup it stays ignored. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        sigaction(SIGHUP, &once, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    return true;
}

void service_run(Service *service)
{
    for (;;) {
        bool idle = rdma_host_dispatch(&service->host);

        if (service->stopped) {
            break;
        }
        rdma_host_wait(&service->host, idle);
    }
}

void service_destroy(Service *service)
{
    signalled = NULL;
    rdma_host_destroy(&service->host);
}
