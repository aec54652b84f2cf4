/*
 * Slow callbacks of any kind end a dispatch early, and none is lost.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/host.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define CALLBACKS 10

static int64_t now = RDMA_SECOND;
static unsigned calls;

static int64_t read_clock(RdmaHost *host)
{
    return now;
}

static void work_slowly(void)
{
    now += RDMA_SECOND;
    calls++;
}

static void run_task(RdmaTask *task)
{
    work_slowly();
}

static void fire_timer(RdmaTimer *timer)
{
    work_slowly();
}

static void serve_watch(RdmaWatch *watch, uint32_t events)
{
    work_slowly();
    rdma_watch_stop(watch);
    close(watch->fd);
}

static void start_host(RdmaHost *host)
{
    static const RdmaHostOps ops = { .now = read_clock };

    g_assert_true(rdma_host_init(host, &ops, NULL));
    calls = 0;
}

static void expect_one_at_a_time(RdmaHost *host)
{
    for (unsigned i = 1; i <= CALLBACKS; i++) {
        bool idle;

        rdma_host_wait(host, false);
        idle = rdma_host_dispatch(host);
        g_assert_cmpuint(calls, ==, i);
        g_assert_true(i == CALLBACKS || !idle ||
                      rdma_host_next_deadline(host) <= now);
    }
    rdma_host_destroy(host);
}

static void test_tasks(void)
{
    RdmaTask tasks[CALLBACKS];
    RdmaHost host;

    start_host(&host);
    for (unsigned i = 0; i < CALLBACKS; i++) {
        rdma_task_init(&tasks[i], &host, run_task);
        rdma_task_schedule(&tasks[i]);
    }
    expect_one_at_a_time(&host);
}

static void test_timers(void)
{
    RdmaTimer timers[CALLBACKS];
    RdmaHost host;

    start_host(&host);
    for (unsigned i = 0; i < CALLBACKS; i++) {
        rdma_timer_init(&timers[i], &host, fire_timer);
        rdma_timer_start(&timers[i], 0);
    }
    expect_one_at_a_time(&host);
}

/* Edge-triggered, as a peer's ring is: a dropped event would never return. */
static void test_watches(void)
{
    RdmaWatch watches[CALLBACKS];
    RdmaHost host;

    start_host(&host);
    for (unsigned i = 0; i < CALLBACKS; i++) {
        g_assert_true(rdma_watch_start(&watches[i], &host, eventfd(1, 0),
                                       EPOLLIN | EPOLLET, serve_watch));
    }
    expect_one_at_a_time(&host);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/loop/slow-tasks", test_tasks);
    g_test_add_func("/loop/slow-timers", test_timers);
    g_test_add_func("/loop/slow-watches", test_watches);
    return g_test_run();
}
