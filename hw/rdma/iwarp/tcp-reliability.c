/*
 * Acknowledgements, time-outs and congestion. A receiver of this kind drops
 * what follows a gap, so a loss makes the sender repeat all that is
 * unacknowledged.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/iwarp/internal.h"

/* A needless repeat does no harm, but a busy host must not cause an error. */
#define FIRST_TIMEOUT (200 * RDMA_MS)
#define MIN_TIMEOUT   (25 * RDMA_MS)
#define MAX_TIMEOUT   (2 * RDMA_SECOND)
#define MAX_RETRIES   14

#define DUPLICATE_ACK_THRESHOLD 3
#define MIN_CONGESTION_SEGMENTS 8
#define MAX_CONGESTION_WINDOW   (1 << 22)
#define ACK_REPEATS             6

/* RFC 6298's, doubled for each retry. */
static int64_t timeout(const IwarpSender *sender)
{
    int64_t base = sender->round_trip
                       ? sender->round_trip + 4 * sender->variation
                       : FIRST_TIMEOUT;

    base = CLAMP(base, MIN_TIMEOUT, MAX_TIMEOUT);
    return MIN(base << sender->retries, MAX_TIMEOUT);
}

void iwarp_tcp_start_timer(IwarpQp *iw)
{
    RdmaTimer *timer = &iw->retransmit_timer;

    if (!rdma_timer_running(timer)) {
        rdma_timer_start_at(timer, rdma_recent_time(timer->host) +
                                       timeout(&iw->sender));
    }
}

static void go_back(IwarpQp *iw)
{
    IwarpSender *sender = &iw->sender;
    uint32_t in_flight = sender->frontier - sender->unacked;
    uint32_t least = MIN_CONGESTION_SEGMENTS * iw->connection.mss;

    sender->next = sender->oldest;
    sender->recovery_end = sender->frontier;
    sender->timed_end = 0;
    sender->congestion_window = MAX(in_flight / 2, least);
}

static void time_out(RdmaTimer *timer)
{
    IwarpQp *iw = RDMA_CONTAINER(timer, IwarpQp, retransmit_timer);
    IwarpSender *sender = &iw->sender;

    if (sender->retries < MAX_RETRIES) {
        sender->retries++;
    } else if (!iw->halted) {
        iwarp_report(iw, RDMA_REPORT_ERROR,
                     "the peer did not acknowledge sequence number 0x%x in %u "
                     "retries",
                     (uint32_t)sender->unacked, MAX_RETRIES);
        iwarp_halt(iw, &(IwarpEvent){ .kind = IWARP_ERROR_RETRIES });
    }
    if (sender->unacked < sender->frontier) {
        iw->qp->counters.ack_timeouts++;
        go_back(iw);
    } else {
        sender->probe_due = true;
    }
    rdma_qp_wake(iw->qp);
}

/*
 * A driver that cuts the stream discards duplicates unseen, so nothing else
 * would make up for an ACK that is lost.
 */
void iwarp_tcp_repeat_ack(IwarpQp *iw)
{
    iw->receiver.repeats_left = ACK_REPEATS;
    rdma_timer_start(&iw->repeat_timer, MIN_TIMEOUT);
}

static void repeat_ack(RdmaTimer *timer)
{
    IwarpQp *iw = RDMA_CONTAINER(timer, IwarpQp, repeat_timer);

    iw->receiver.ack_due = true;
    rdma_qp_wake(iw->qp);
    if (--iw->receiver.repeats_left) {
        rdma_timer_start(
            timer, MIN_TIMEOUT << (ACK_REPEATS - iw->receiver.repeats_left));
    }
}

void iwarp_tcp_init_timers(IwarpQp *iw)
{
    rdma_timer_init(&iw->retransmit_timer, iw->qp->engine->host, time_out);
    rdma_timer_init(&iw->repeat_timer, iw->qp->engine->host, repeat_ack);
}

static void measure(IwarpSender *sender, int64_t now)
{
    int64_t sample = MAX(now - sender->timed_at, 1);
    int64_t error = sample - sender->round_trip;

    if (sender->round_trip) {
        sender->variation += (ABS(error) - sender->variation) / 4;
        sender->round_trip += error / 8;
    } else {
        sender->variation = sample / 2;
        sender->round_trip = sample;
    }
    sender->timed_end = 0;
}

static void advance(IwarpQp *iw, uint32_t bytes)
{
    IwarpSender *sender = &iw->sender;
    IwarpSegment *segment;

    sender->unacked += bytes;
    sender->duplicate_acks = 0;
    sender->retries = 0;
    if (sender->congestion_window < MAX_CONGESTION_WINDOW) {
        sender->congestion_window +=
            (uint64_t)bytes * iw->connection.mss / sender->congestion_window;
    }
    if (sender->timed_end && sender->timed_end <= sender->unacked) {
        measure(sender, rdma_recent_time(iw->qp->engine->host));
    }
    while ((segment = sender->oldest) &&
           iwarp_segment_end(segment) <= sender->unacked) {
        if (sender->next == segment) {
            sender->next = segment->next;
        }
        sender->oldest = segment->next;
        sender->count--;
        iwarp_segment_free(iw->transport, segment);
    }
    rdma_timer_stop(&iw->retransmit_timer);
    if (sender->unacked < sender->frontier) {
        iwarp_tcp_start_timer(iw);
    }
    iwarp_retire(iw);
}

/* Repeats cause duplicate ACKs too, which must not cause more (RFC 6582). */
static void count_duplicate(IwarpQp *iw)
{
    IwarpSender *sender = &iw->sender;

    if (++sender->duplicate_acks == DUPLICATE_ACK_THRESHOLD &&
        sender->unacked > sender->recovery_end) {
        go_back(iw);
    }
}

bool iwarp_tcp_take_ack(IwarpQp *iw, const RdmaTcpSegment *segment)
{
    IwarpSender *sender = &iw->sender;
    int32_t bytes = segment->acknowledged - (uint32_t)sender->unacked;
    uint64_t limit;

    if (bytes < 0) {
        return true;
    }
    if (sender->unacked + bytes > sender->frontier) {
        return false;
    }
    limit = sender->unacked + bytes +
            ((uint32_t)segment->window << iw->connection.send_scale);
    if (bytes) {
        advance(iw, bytes);
    } else if (sender->unacked == sender->frontier) {
        /* The peer is alive, however long its window stays shut. */
        sender->retries = MIN(sender->retries, MAX_RETRIES / 2);
        if (limit > sender->limit) {
            sender->retries = 0;
            rdma_timer_stop(&iw->retransmit_timer);
        }
    } else if (!segment->size && limit == sender->limit) {
        count_duplicate(iw);
    }
    sender->limit = limit;
    return true;
}
