/*
 * Tasks, timers and descriptor watches.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/host.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Input is drained before timers fire, but a flood cannot starve them. */
#define MAX_ROUNDS_WITHOUT_TIMERS 64
#define MAX_TIMERS_PER_ROUND      256

/*
 * Each callback is bounded, but a guest can line up thousands of slow ones.
 * After this long, a dispatch runs one more of each kind and leaves the rest.
 */
#define SLICE (20 * RDMA_MS)

/* The host's own descriptors have no watch, and this serial number. */
#define NO_WATCH 0

static bool poll_fd(RdmaHost *host, int operation, int fd, uint32_t serial,
                    uint32_t events)
{
    struct epoll_event event = { .events = events, .data.u32 = serial };

    return epoll_ctl(host->epoll_fd, operation, fd, &event) == 0;
}

bool rdma_host_init(RdmaHost *host, const RdmaHostOps *ops, GError **error)
{
    *host = (RdmaHost){
        .ops = ops,
        .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
        .kick_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
        .watches = g_hash_table_new(NULL, NULL),
        .timers = g_sequence_new(NULL),
        .alarm = RDMA_NEVER,
    };
    /* Edge-triggered, so that neither has to be read. */
    if (host->epoll_fd < 0 || host->kick_fd < 0 || host->timer_fd < 0 ||
        !poll_fd(host, EPOLL_CTL_ADD, host->kick_fd, NO_WATCH,
                 EPOLLIN | EPOLLET) ||
        !poll_fd(host, EPOLL_CTL_ADD, host->timer_fd, NO_WATCH,
                 EPOLLIN | EPOLLET)) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno),
                    "cannot create an event loop: %s", g_strerror(errno));
        rdma_host_destroy(host);
        return false;
    }
    return true;
}

void rdma_host_destroy(RdmaHost *host)
{
    close(host->epoll_fd);
    close(host->kick_fd);
    close(host->timer_fd);
    g_hash_table_unref(host->watches);
    g_sequence_free(host->timers);
}

void rdma_host_kick(RdmaHost *host)
{
    eventfd_write(host->kick_fd, 1);
}

static void set_alarm(RdmaHost *host, int64_t deadline)
{
    struct itimerspec when = {
        .it_value = { deadline / RDMA_SECOND, deadline % RDMA_SECOND },
    };

    if (deadline < host->alarm) {
        host->alarm = deadline;
        timerfd_settime(host->timer_fd, TFD_TIMER_ABSTIME, &when, NULL);
    }
}

void rdma_task_init(RdmaTask *task, RdmaHost *host, void (*run)(RdmaTask *))
{
    *task = (RdmaTask){ .host = host, .run = run };
}

void rdma_task_schedule(RdmaTask *task)
{
    RdmaHost *host = task->host;

    if (task->link.data) {
        return;
    }
    task->link.data = task;
    g_queue_push_tail_link(&host->tasks, &task->link);
    if (host->sleeping) {
        host->sleeping = false;
        rdma_host_kick(host);
    }
}

void rdma_task_cancel(RdmaTask *task)
{
    if (task->link.data) {
        g_queue_unlink(&task->host->tasks, &task->link);
        task->link.data = NULL;
    }
}

static void run_tasks(RdmaHost *host, int64_t until)
{
    for (unsigned left = host->tasks.length; left && host->tasks.head; left--) {
        RdmaTask *task = host->tasks.head->data;

        rdma_task_cancel(task);
        task->run(task);
        if (left > 1 && rdma_now(host) >= until) {
            break;
        }
    }
}

void rdma_timer_init(RdmaTimer *timer, RdmaHost *host,
                     void (*fire)(RdmaTimer *))
{
    *timer = (RdmaTimer){ .host = host, .fire = fire, .deadline = RDMA_NEVER };
}

static void dequeue_timer(RdmaTimer *timer)
{
    g_clear_pointer(&timer->position, g_sequence_remove);
}

static int compare_timers(const void *a, const void *b, void *unused)
{
    const RdmaTimer *first = a;
    const RdmaTimer *second = b;

    return (first->queued_for > second->queued_for) -
           (first->queued_for < second->queued_for);
}

static void queue_timer(RdmaTimer *timer)
{
    dequeue_timer(timer);
    timer->queued_for = timer->deadline;
    timer->position = g_sequence_insert_sorted(timer->host->timers, timer,
                                               compare_timers, NULL);
}

void rdma_timer_start_at(RdmaTimer *timer, int64_t deadline)
{
    timer->deadline = deadline;
    if (!timer->position || timer->deadline < timer->queued_for) {
        queue_timer(timer);
        if (timer->host->sleeping) {
            set_alarm(timer->host, timer->deadline);
        }
    }
}

void rdma_timer_start(RdmaTimer *timer, int64_t delay)
{
    rdma_timer_start_at(timer, rdma_now(timer->host) + delay);
}

void rdma_timer_destroy(RdmaTimer *timer)
{
    rdma_timer_stop(timer);
    dequeue_timer(timer);
}

static RdmaTimer *first_timer(RdmaHost *host)
{
    GSequenceIter *first = g_sequence_get_begin_iter(host->timers);

    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

int64_t rdma_host_next_deadline(RdmaHost *host)
{
    RdmaTimer *timer = first_timer(host);

    return timer ? timer->queued_for : RDMA_NEVER;
}

static void run_timers(RdmaHost *host, bool drained, int64_t until)
{
    int64_t now = rdma_now(host);

    if (host->alarm <= now) {
        host->alarm = RDMA_NEVER;
    }
    for (unsigned i = 0; i < MAX_TIMERS_PER_ROUND; i++) {
        RdmaTimer *timer = first_timer(host);

        if (!timer || timer->queued_for > now ||
            (!drained && !timer->prompt && timer->deadline <= now)) {
            break;
        }
        if (timer->deadline <= now) {
            rdma_timer_destroy(timer);
            timer->fire(timer);
            if (rdma_now(host) >= until) {
                break;
            }
        } else if (rdma_timer_running(timer)) {
            queue_timer(timer);
        } else {
            dequeue_timer(timer);
        }
    }
}

bool rdma_watch_start(RdmaWatch *watch, RdmaHost *host, int fd, uint32_t events,
                      void (*ready)(RdmaWatch *, uint32_t))
{
    uint32_t serial;

    do {
        serial = ++host->last_watch;
    } while (serial == NO_WATCH ||
             g_hash_table_contains(host->watches, GUINT_TO_POINTER(serial)));
    if (!poll_fd(host, EPOLL_CTL_ADD, fd, serial, events)) {
        return false;
    }
    *watch =
        (RdmaWatch){ .host = host, .fd = fd, .serial = serial, .ready = ready };
    g_hash_table_insert(host->watches, GUINT_TO_POINTER(serial), watch);
    return true;
}

void rdma_watch_change(RdmaWatch *watch, uint32_t events)
{
    poll_fd(watch->host, EPOLL_CTL_MOD, watch->fd, watch->serial, events);
}

void rdma_watch_stop(RdmaWatch *watch)
{
    if (watch->host) {
        poll_fd(watch->host, EPOLL_CTL_DEL, watch->fd, NO_WATCH, 0);
        g_hash_table_remove(watch->host->watches,
                            GUINT_TO_POINTER(watch->serial));
        watch->host = NULL;
    }
}

static void run_watches(RdmaHost *host, int64_t until)
{
    int done = 0;

    while (done < host->ready_count && (!done || rdma_now(host) < until)) {
        const struct epoll_event *event = &host->ready[done++];
        /* By number, since the watch may have gone since the wait. */
        RdmaWatch *watch = g_hash_table_lookup(
            host->watches, GUINT_TO_POINTER(event->data.u32));

        if (watch) {
            watch->ready(watch, event->events);
        }
    }
    host->ready_count = MAX(host->ready_count - done, 0);
    memmove(host->ready, host->ready + done,
            host->ready_count * sizeof(*host->ready));
}

void rdma_host_wait(RdmaHost *host, bool block)
{
    /* An edge is not reported twice, so what is left over must be kept. */
    if (host->ready_count > 0) {
        return;
    }
    do {
        host->ready_count = epoll_wait(host->epoll_fd, host->ready,
                                       RDMA_HOST_MAX_READY, block ? -1 : 0);
    } while (host->ready_count < 0 && errno == EINTR);
}

static bool has_work(const RdmaHost *host)
{
    return host->tasks.head || host->ready_count > 0;
}

bool rdma_host_dispatch(RdmaHost *host)
{
    int64_t until = rdma_now(host) + SLICE;
    bool drained;

    host->sleeping = false;
    host->dispatching = true;
    host->recent_time = 0;
    run_watches(host, until);
    run_tasks(host, until);
    drained = !has_work(host) ||
              ++host->rounds_without_timers > MAX_ROUNDS_WITHOUT_TIMERS;
    if (drained) {
        host->rounds_without_timers = 0;
    }
    run_timers(host, drained, until);
    host->dispatching = false;
    if (has_work(host)) {
        return false;
    }
    set_alarm(host, rdma_host_next_deadline(host));
    host->sleeping = true;
    return true;
}
