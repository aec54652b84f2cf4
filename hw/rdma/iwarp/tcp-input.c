/*
 * TCP's way in: order, FIN and RST.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/iwarp/internal.h"

/* Enough to make the peer go back. */
#define MAX_GAP_ACKS 4

static void finish(IwarpQp *iw, IwarpTcpState state)
{
    iwarp_end(iw, state);
    iwarp_raise(iw, IWARP_EVENT_CLOSED);
}

static void take_fin(IwarpQp *iw)
{
    iw->receiver.expected++;
    switch (iw->state) {
    case IWARP_TCP_ESTABLISHED:
        iw->state = IWARP_TCP_CLOSE_WAIT;
        if (iwarp_check_close(iw) && !iw->closing) {
            iwarp_raise(iw, IWARP_EVENT_FIN_RECEIVED);
        }
        break;
    case IWARP_TCP_FIN_WAIT_1:
        iw->state = IWARP_TCP_CLOSING;
        break;
    case IWARP_TCP_FIN_WAIT_2:
        iwarp_tcp_farewell(iw, 0);
        finish(iw, IWARP_TCP_TIME_WAIT);
        break;
    default:
        break;
    }
}

/* All that was queued is acknowledged, and so any FIN. */
static void note_drained(IwarpQp *iw)
{
    if (iw->state == IWARP_TCP_FIN_WAIT_1) {
        iw->state = IWARP_TCP_FIN_WAIT_2;
    } else if (iw->state == IWARP_TCP_CLOSING) {
        iwarp_tcp_farewell(iw, 0);
        finish(iw, IWARP_TCP_TIME_WAIT);
    } else if (iw->state == IWARP_TCP_LAST_ACK) {
        finish(iw, IWARP_TCP_CLOSED);
    }
}

static bool expects_data(const IwarpQp *iw)
{
    return iw->state == IWARP_TCP_ESTABLISHED ||
           iw->state == IWARP_TCP_FIN_WAIT_1 ||
           iw->state == IWARP_TCP_FIN_WAIT_2;
}

static bool must_divert(const IwarpQp *iw, const RdmaTcpSegment *segment)
{
    return segment->size && iw->inlet == IWARP_DIRECT &&
           iw->transport->diverting && !iw->halted && expects_data(iw) &&
           !iwarp_is_one_fpdu(segment->payload, segment->size);
}

static void take_in_order(IwarpQp *iw, const RdmaTcpSegment *segment)
{
    IwarpReceiver *receiver = &iw->receiver;

    receiver->expected += segment->size;
    receiver->ack_due = true;
    receiver->gap_acks = 0;
    if (iw->inlet == IWARP_DOWNLOADED) {
        iwarp_tcp_repeat_ack(iw);
    }
    if (segment->size && !iw->halted) {
        iwarp_receive_fpdu(iw, segment->payload, segment->size);
    }
    if (segment->flags & RDMA_TCP_FIN && iwarp_is_open(iw)) {
        take_fin(iw);
    }
}

static void take_contents(IwarpQp *iw, const RdmaTcpSegment *segment,
                          int32_t ahead)
{
    IwarpReceiver *receiver = &iw->receiver;
    bool bare = !segment->size && !(segment->flags & RDMA_TCP_FIN);

    if (ahead < 0) {
        iw->qp->counters.duplicates += !bare;
        receiver->ack_due = true;
    } else if (bare || !expects_data(iw)) {
        return;
    } else if (ahead) {
        iw->qp->counters.out_of_sequence++;
        receiver->gap_acks = MIN(receiver->gap_acks + 1, MAX_GAP_ACKS);
        iwarp_report(iw, RDMA_REPORT_DROP,
                     "the segment at 0x%x was dropped: 0x%x is expected",
                     segment->sequence, receiver->expected);
    } else {
        take_in_order(iw, segment);
    }
}

/* The sender of such a segment may only have missed an ACK. */
static void refuse(IwarpQp *iw, const RdmaTcpSegment *segment, const char *why)
{
    iwarp_report(iw, RDMA_REPORT_DROP, "the segment at 0x%x was dropped: %s",
                 segment->sequence, why);
    iw->receiver.ack_due |= !(segment->flags & RDMA_TCP_RST) &&
                            (segment->size || segment->flags & RDMA_TCP_SYN);
}

bool iwarp_tcp_receive(IwarpQp *iw, const RdmaTcpSegment *segment)
{
    int32_t ahead = segment->sequence - iw->receiver.expected;
    int64_t window = iw->connection.receive_window;
    bool resets = segment->flags & RDMA_TCP_RST;

    if (iw->state == IWARP_TCP_TIME_WAIT) {
        if (segment->flags & RDMA_TCP_FIN) {
            iwarp_tcp_farewell(iw, 0);
        }
        return true;
    }
    /* A repeat of what was in the window may carry a new ACK. */
    if (ahead > window || ahead < (resets ? 0 : -window)) {
        refuse(iw, segment, "it lies outside the window");
    } else if (resets) {
        iwarp_report(iw, RDMA_REPORT_ERROR, "the peer reset the connection");
        iwarp_end(iw, IWARP_TCP_CLOSED);
        iwarp_raise(iw, IWARP_EVENT_RESET);
    } else if ((segment->flags & (RDMA_TCP_SYN | RDMA_TCP_ACK)) !=
               RDMA_TCP_ACK) {
        refuse(iw, segment, "it has SYN, or lacks ACK");
    } else if (!ahead && must_divert(iw, segment)) {
        return false;
    } else if (!iwarp_tcp_take_ack(iw, segment)) {
        refuse(iw, segment, "it acknowledges what was never sent");
    } else {
        if (!iw->sender.count) {
            note_drained(iw);
        }
        if (iwarp_is_open(iw)) {
            take_contents(iw, segment, ahead);
        }
    }
    iw->qp->counters.received_packets++;
    iw->qp->counters.received_bytes += segment->size;
    rdma_qp_wake(iw->qp);
    return true;
}
