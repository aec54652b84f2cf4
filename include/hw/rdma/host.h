/*
 * What the QEMU-free layers need from their surroundings: time, DMA, a place
 * to report, and callbacks. They own no thread, clock or event loop; whoever
 * owns the host waits and dispatches, and serialises all other calls with that.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_HOST_H
#define HW_RDMA_HOST_H

#include <glib.h>
#include <inttypes.h>
#include <stddef.h>
#include <sys/epoll.h>

#define RDMA_CONTAINER(pointer, type, member)                                  \
    ((type *)((char *)(pointer) - offsetof(type, member)))

#define RDMA_US     INT64_C(1000)
#define RDMA_MS     (1000 * RDMA_US)
#define RDMA_SECOND (1000 * RDMA_MS)
#define RDMA_NEVER  INT64_MAX

#define RDMA_NO_QP UINT32_MAX

typedef struct RdmaHost RdmaHost;

typedef enum RdmaReportKind {
    RDMA_REPORT_REFUSED, /* a firmware command failed */
    RDMA_REPORT_ERROR,   /* an error completion or event */
    RDMA_REPORT_DROP,    /* a packet was discarded */
    RDMA_REPORT_RULE,    /* the driver broke a rule */
    RDMA_REPORT_FABRIC,  /* the fabric was lost, or refused us */
    RDMA_REPORT_FAULT,   /* an injected fault took effect */
    RDMA_REPORT_KIND_COUNT,
} RdmaReportKind;

/* Driver behaviour that real firmware would punish silently. */
typedef enum RdmaRule {
    RDMA_RULE_NONE,
    RDMA_RULE_WRONG_STATE,
    RDMA_RULE_USE_AFTER_TEARDOWN,
    RDMA_RULE_UNMAPPED_ICM,
    RDMA_RULE_RESERVED_BITS,
    RDMA_RULE_DEAD_DOORBELL,
    RDMA_RULE_QUEUE_OVERRUN,
    RDMA_RULE_UNMAPPED_DMA,
    RDMA_RULE_LEAKED_OBJECT,
} RdmaRule;

typedef struct RdmaReport {
    RdmaReportKind kind;
    RdmaRule rule;
    uint32_t qpn;     /* or RDMA_NO_QP */
    const char *text; /* one plain sentence with the values */
} RdmaReport;

typedef struct RdmaHostOps {
    /* Nanoseconds; CLOCK_MONOTONIC wherever rdma_host_wait() is used. */
    int64_t (*now)(RdmaHost *host);
    void (*report)(RdmaHost *host, const RdmaReport *report);
    /* Only a host of an engine needs these. */
    bool (*dma_read)(RdmaHost *host, uint64_t address, void *data, size_t size);
    bool (*dma_write)(RdmaHost *host, uint64_t address, const void *data,
                      size_t size);
} RdmaHostOps;

#define RDMA_HOST_MAX_READY 32

struct RdmaHost {
    const RdmaHostOps *ops;

    /* private */
    int epoll_fd;
    int kick_fd;
    int timer_fd;
    GHashTable *watches;
    uint32_t last_watch;
    GSequence *timers;
    GQueue tasks;
    int64_t alarm;
    bool sleeping;
    bool dispatching;
    int64_t recent_time; /* 0 until this dispatch has asked */
    unsigned rounds_without_timers;
    int ready_count;
    struct epoll_event ready[RDMA_HOST_MAX_READY];
};

bool rdma_host_init(RdmaHost *host, const RdmaHostOps *ops, GError **error);
void rdma_host_destroy(RdmaHost *host);

/*
 * The owner's loop is: idle = rdma_host_dispatch(); rdma_host_wait(idle).
 * Only rdma_host_wait() and rdma_host_kick() may run outside the owner's lock.
 * On a virtual clock, pass false and jump to rdma_host_next_deadline().
 */
bool rdma_host_dispatch(RdmaHost *host);
void rdma_host_wait(RdmaHost *host, bool block);
void rdma_host_kick(RdmaHost *host);
int64_t rdma_host_next_deadline(RdmaHost *host);

static inline int64_t rdma_now(RdmaHost *host)
{
    return host->ops->now(host);
}

/* The same, but read only once for each batch of packets. */
static inline int64_t rdma_recent_time(RdmaHost *host)
{
    if (!host->dispatching || !host->recent_time) {
        host->recent_time = rdma_now(host);
    }
    return host->recent_time;
}

/* The sentence gets "QP 0x..: " in front unless @qpn is RDMA_NO_QP. */
void rdma_report(RdmaHost *host, RdmaReportKind kind, uint32_t qpn,
                 const char *format, ...) G_GNUC_PRINTF(4, 5);
/* For wrappers: the sentence is @prefix, formatted, and then their reason. */
void rdma_vreport(RdmaHost *host, RdmaReportKind kind, uint32_t qpn,
                  const char *reason, va_list reason_arguments,
                  const char *prefix, ...) G_GNUC_PRINTF(4, 0)
    G_GNUC_PRINTF(6, 7);
void rdma_report_rule(RdmaHost *host, RdmaRule rule, uint32_t qpn,
                      const char *format, ...) G_GNUC_PRINTF(4, 5);
/* "@occasion and left @count @kinds", unless there are none. */
void rdma_report_leak(RdmaHost *host, const char *occasion, const char *kind,
                      unsigned count);
const char *rdma_report_kind_name(RdmaReportKind kind);
const char *rdma_rule_name(RdmaRule rule);

/* Runs once in the next dispatch. Do bounded work, then schedule it again. */
typedef struct RdmaTask {
    RdmaHost *host;
    void (*run)(struct RdmaTask *task);
    GList link;
} RdmaTask;

void rdma_task_init(RdmaTask *task, RdmaHost *host, void (*run)(RdmaTask *));
void rdma_task_schedule(RdmaTask *task);
void rdma_task_cancel(RdmaTask *task);

/* Fires after pending input. Moving a deadline later costs one store. */
typedef struct RdmaTimer {
    RdmaHost *host;
    void (*fire)(struct RdmaTimer *timer);
    int64_t deadline; /* RDMA_NEVER when stopped */
    bool prompt; /* it fetches input itself, so it does not wait for that */
    int64_t queued_for;
    GSequenceIter *position;
} RdmaTimer;

void rdma_timer_init(RdmaTimer *timer, RdmaHost *host,
                     void (*fire)(RdmaTimer *));
void rdma_timer_start(RdmaTimer *timer, int64_t delay);
void rdma_timer_start_at(RdmaTimer *timer, int64_t deadline);
/* Required before the timer's memory goes away. */
void rdma_timer_destroy(RdmaTimer *timer);

static inline void rdma_timer_stop(RdmaTimer *timer)
{
    timer->deadline = RDMA_NEVER;
}

static inline bool rdma_timer_running(const RdmaTimer *timer)
{
    return timer->deadline != RDMA_NEVER;
}

/* A non-blocking descriptor and EPOLL* events. Readiness may be spurious. */
typedef struct RdmaWatch {
    RdmaHost *host;
    int fd;
    uint32_t serial; /* a descriptor's number may be used again at once */
    void (*ready)(struct RdmaWatch *watch, uint32_t events);
} RdmaWatch;

/* Fails on a descriptor that cannot be polled, which a peer may have sent. */
bool rdma_watch_start(RdmaWatch *watch, RdmaHost *host, int fd, uint32_t events,
                      void (*ready)(RdmaWatch *, uint32_t));
void rdma_watch_change(RdmaWatch *watch, uint32_t events);
/* Leaves the descriptor open. Does nothing on a zeroed or stopped watch. */
void rdma_watch_stop(RdmaWatch *watch);

#endif
