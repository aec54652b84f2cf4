/*
 * An RdmaHost for subcommands that serve until they are told to stop.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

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

static void stop(RdmaWatch *watch, uint32_t events)
{
    RDMA_CONTAINER(watch, Service, signals)->stopped = true;
}

bool service_init(Service *service, GError **error)
{
    static const RdmaHostOps ops = { .now = now, .report = report };
    sigset_t signals;

    if (!rdma_host_init(&service->host, &ops, error)) {
        return false;
    }
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    /* A blocked signal arrives even if it is ignored, as under nohup. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        signal(SIGHUP, SIG_DFL);
        sigaddset(&signals, SIGHUP);
    }
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    return rdma_watch_start(&service->signals, &service->host,
                            signalfd(-1, &signals, SFD_CLOEXEC), EPOLLIN,
                            stop) ||
           cli_fail(error, "cannot watch for signals: %s", g_strerror(errno));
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
    rdma_watch_stop(&service->signals);
    close(service->signals.fd);
    rdma_host_destroy(&service->host);
}
