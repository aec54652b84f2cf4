/*
 * TCP's way out: the queue of segments, windows, and bare ACKs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/iwarp/internal.h"

/* Segments that one connection holds. Beyond the second number, one each. */
#define MAX_SEGMENTS        256
#define MAX_SEGMENTS_IN_ALL 4096
#define MAX_SPARES          256

#define MAX_FAREWELLS  1024
#define FAREWELL_RETRY (5 * RDMA_MS)

/* The window is small, so the peer must start before it is full. */
#define FLUSH_INTERVAL (60 * 1024)

IwarpSegment *iwarp_segment_new(IwarpTransport *transport)
{
    IwarpSegment *segment = transport->spares;

    if (segment) {
        transport->spares = segment->next;
        transport->spare_count--;
    } else {
        segment = g_new(IwarpSegment, 1);
    }
    memset(segment, 0, offsetof(IwarpSegment, data));
    transport->segment_count++;
    return segment;
}

void iwarp_segment_free(IwarpTransport *transport, IwarpSegment *segment)
{
    transport->segment_count--;
    if (transport->spare_count == MAX_SPARES) {
        g_free(segment);
        return;
    }
    segment->next = transport->spares;
    transport->spares = segment;
    transport->spare_count++;
}

void iwarp_tcp_queue(IwarpQp *iw, IwarpSegment *segment)
{
    IwarpSender *sender = &iw->sender;

    segment->sequence = sender->assigned;
    sender->assigned = iwarp_segment_end(segment);
    *(sender->oldest ? &sender->newest->next : &sender->oldest) = segment;
    sender->newest = segment;
    sender->next = sender->next ?: segment;
    sender->count++;
}

void iwarp_tcp_queue_fin(IwarpQp *iw)
{
    iwarp_tcp_queue(iw, iwarp_segment_new(iw->transport));
    iw->state = iw->state == IWARP_TCP_CLOSE_WAIT ? IWARP_TCP_LAST_ACK
                                                  : IWARP_TCP_FIN_WAIT_1;
}

/* An FPDU is queued only if all of it may leave: half of one helps no peer. */
uint32_t iwarp_tcp_room(IwarpQp *iw)
{
    const IwarpSender *sender = &iw->sender;
    uint32_t mss = iw->connection.mss;
    uint64_t limit =
        MIN(sender->limit, sender->unacked + sender->congestion_window);
    uint32_t room =
        limit > sender->assigned ? MIN(limit - sender->assigned, mss) : 0;

    if (sender->count &&
        (room < mss || sender->count >= MAX_SEGMENTS ||
         iw->transport->segment_count >= MAX_SEGMENTS_IN_ALL)) {
        return 0;
    }
    if (room < IWARP_MIN_MSS) {
        iwarp_tcp_start_timer(iw);
        return 0;
    }
    return room - room % MPA_ALIGNMENT;
}

/*
 * What arrives is placed at once, so the window never closes. It grows with
 * each repeat of an ACK, which a peer would otherwise take for a sign of loss.
 */
static uint16_t window(const IwarpQp *iw)
{
    const IwarpConnection *connection = &iw->connection;
    uint32_t whole = MIN(
        connection->receive_window >> connection->receive_scale, UINT16_MAX);

    return whole - MIN(iw->receiver.repeats_left, whole);
}

static RdmaTcpSegment address(const IwarpQp *iw, uint32_t sequence,
                              unsigned flags)
{
    const IwarpConnection *connection = &iw->connection;

    return (RdmaTcpSegment){
        .source_mac = connection->local_mac,
        .destination_mac = connection->remote_mac,
        .flow = { connection->local_address, connection->remote_address,
                  connection->local_port, connection->remote_port },
        .tos = connection->tos,
        .ttl = connection->ttl,
        .id = iw->transport->next_id++,
        .sequence = sequence,
        .acknowledged = iw->receiver.expected,
        .window = window(iw),
        .flags = RDMA_TCP_ACK | flags,
    };
}

static bool emit(RdmaLink *link, const RdmaTcpSegment *segment)
{
    uint8_t *frame = link->ops->reserve(link, segment->destination_mac,
                                        rdma_tcp_frame_size(segment));

    if (frame) {
        rdma_tcp_build(segment, frame);
        link->ops->commit(link);
    }
    return frame;
}

static bool send_one(IwarpQp *iw, const RdmaTcpSegment *segment)
{
    IwarpTransport *transport = iw->transport;

    if (!emit(iw->link, segment)) {
        return false;
    }
    iw->receiver.ack_due = false;
    iw->qp->counters.sent_packets++;
    iw->qp->counters.sent_bytes += segment->size;
    transport->unflushed += segment->size;
    if (transport->unflushed >= FLUSH_INTERVAL) {
        transport->base.ops->flush(&transport->base);
    }
    return true;
}

static void note_sent(IwarpQp *iw, IwarpSegment *segment)
{
    IwarpSender *sender = &iw->sender;

    segment->open = false;
    sender->next = segment->next;
    iwarp_tcp_start_timer(iw);
    if (segment->sequence < sender->frontier) {
        iw->qp->counters.retransmissions++;
        return;
    }
    sender->frontier = iwarp_segment_end(segment);
    if (!sender->timed_end) {
        sender->timed_end = sender->frontier;
        sender->timed_at = rdma_recent_time(iw->qp->engine->host);
    }
    if (segment->terminates) {
        iwarp_raise(iw, IWARP_EVENT_TERMINATE_SENT);
    }
}

static bool is_outside_window(const IwarpSender *sender,
                              const IwarpSegment *segment)
{
    return segment->size && segment->sequence >= sender->frontier &&
           iwarp_segment_end(segment) > sender->limit;
}

RdmaProgress iwarp_tcp_send_queued(IwarpQp *iw, bool all, int *budget)
{
    IwarpSegment *segment;

    while ((segment = iw->sender.next) &&
           (all || !segment->open || segment->next)) {
        RdmaTcpSegment headers = address(
            iw, segment->sequence, segment->size ? RDMA_TCP_PSH : RDMA_TCP_FIN);

        if (is_outside_window(&iw->sender, segment)) {
            iwarp_tcp_start_timer(iw);
            break;
        }
        if (*budget <= 0) {
            return RDMA_MORE;
        }
        headers.payload = segment->data;
        headers.size = segment->size;
        if (!send_one(iw, &headers)) {
            return RDMA_BLOCKED;
        }
        *budget -= (int)segment->size + RDMA_WORK_COST;
        note_sent(iw, segment);
    }
    return RDMA_IDLE;
}

static bool send_bare(IwarpQp *iw, uint32_t sequence)
{
    RdmaTcpSegment segment = address(iw, sequence, 0);

    return send_one(iw, &segment);
}

bool iwarp_tcp_send_acks(IwarpQp *iw)
{
    IwarpReceiver *receiver = &iw->receiver;
    IwarpSender *sender = &iw->sender;

    /* A segment from before the window makes the peer tell its window. */
    if (sender->probe_due && !send_bare(iw, sender->unacked - 1)) {
        return false;
    }
    sender->probe_due = false;
    if (receiver->ack_due && !send_bare(iw, sender->frontier)) {
        return false;
    }
    for (; receiver->gap_acks; receiver->gap_acks--) {
        if (!send_bare(iw, sender->frontier)) {
            return false;
        }
    }
    return true;
}

void iwarp_tcp_farewell(IwarpQp *iw, unsigned flags)
{
    IwarpTransport *transport = iw->transport;
    RdmaTcpSegment segment = address(iw, iw->sender.frontier, flags);

    if (transport->farewells.length == MAX_FAREWELLS) {
        iwarp_report(iw, RDMA_REPORT_DROP,
                     "its last segment was not sent: the link is full");
        return;
    }
    g_queue_push_tail(&transport->farewells,
                      g_memdup2(&segment, sizeof(segment)));
    rdma_timer_start(&transport->farewell_timer, 0);
}

void iwarp_tcp_send_farewells(RdmaTimer *timer)
{
    IwarpTransport *transport =
        RDMA_CONTAINER(timer, IwarpTransport, farewell_timer);

    for (unsigned left = transport->farewells.length; left; left--) {
        RdmaTcpSegment *segment = g_queue_pop_head(&transport->farewells);
        bool loops = segment->flow.source == segment->flow.destination;

        if (emit(loops ? transport->loopback : transport->wire, segment)) {
            g_free(segment);
        } else {
            /* Not for ever: a link drops for a peer that stays stuck. */
            g_queue_push_tail(&transport->farewells, segment);
            rdma_timer_start(timer, FAREWELL_RETRY);
        }
    }
    transport->base.ops->flush(&transport->base);
}
