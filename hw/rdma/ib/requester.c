/*
 * Cutting send requests into packets, and completing them in order.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/ib/internal.h"

/* Packets in flight, and how often a long message asks for an ACK. */
#define WINDOW       4096
#define ACK_INTERVAL 256

static IbOperation message_operation(const RdmaSendRequest *request, bool first,
                                     bool last)
{
    /* Writes are numbered like sends. */
    int base =
        request->opcode == RDMA_OP_WRITE ? IB_WRITE_FIRST : IB_SEND_FIRST;

    if (!last) {
        return base + (first ? IB_SEND_FIRST : IB_SEND_MIDDLE);
    }
    if (request->flags & RDMA_WITH_IMMEDIATE) {
        return base + (first ? IB_SEND_ONLY_IMMEDIATE : IB_SEND_LAST_IMMEDIATE);
    }
    if (request->flags & RDMA_WITH_INVALIDATE &&
        request->opcode == RDMA_OP_SEND) {
        return first ? IB_SEND_ONLY_INVALIDATE : IB_SEND_LAST_INVALIDATE;
    }
    return base + (first ? IB_SEND_ONLY : IB_SEND_LAST);
}

static IbOperation operation(const RdmaSendRequest *request, bool first,
                             bool last)
{
    bool masked = request->flags & RDMA_MASKED;

    switch (request->opcode) {
    case RDMA_OP_READ:
        return IB_READ_REQUEST;
    case RDMA_OP_COMPARE_SWAP:
        return masked ? IB_MASKED_COMPARE_SWAP : IB_COMPARE_SWAP;
    case RDMA_OP_FETCH_ADD:
        return masked ? IB_MASKED_FETCH_ADD : IB_FETCH_ADD;
    default:
        return message_operation(request, first, last);
    }
}

/* Sends the packet with the next PSN. False if there was no room. */
static bool send_connected(IbQp *ib, RdmaSend *send, IbHeaders *headers,
                           int *budget)
{
    const RdmaSendRequest *request = &send->request;
    RdmaQp *qp = ib->qp;
    uint64_t psn = ib->requester.next;
    uint32_t offset = (psn - send->begin) * ib->mtu;
    bool asks = ib_awaits_response(send);
    bool last = asks || psn + 1 == send->end;
    uint8_t *payload;

    headers->operation = operation(request, psn == send->begin, last);
    headers->solicited = last && request->flags & RDMA_SOLICITED &&
                         (request->opcode == RDMA_OP_SEND ||
                          request->flags & RDMA_WITH_IMMEDIATE);
    headers->ack_request =
        rdma_qp_is_reliable(qp) && (last || psn % ACK_INTERVAL == 0);
    headers->psn = psn;
    headers->srqn = request->srqn;
    headers->remote_address = request->remote.address + offset;
    headers->rkey = request->remote.key;
    headers->dma_length = send->length - offset;
    headers->atomic = request->remote.atomic;
    headers->immediate = request->immediate;
    headers->payload_size = asks ? 0 : MIN(ib->mtu, send->length - offset);

    payload = ib_begin_packet(ib, headers);
    if (!payload) {
        return false;
    }
    if (rdma_send_gather(qp, send, offset, payload, headers->payload_size)) {
        ib_commit(ib, headers->payload_size, budget);
    }
    return true;
}

static void note_sent(IbQp *ib, RdmaSend *send)
{
    IbRequester *requester = &ib->requester;
    bool asks = ib_awaits_response(send);

    requester->reads += asks && !send->issued;
    send->issued = true;
    ib->qp->counters.retransmissions += requester->next < requester->frontier;
    requester->next = asks ? send->end : requester->next + 1;
    requester->frontier = MAX(requester->frontier, requester->next);
    if (!rdma_qp_is_reliable(ib->qp)) {
        requester->unacked = requester->next;
    } else if (!rdma_timer_running(&requester->ack_timer)) {
        ib_start_ack_timer(ib);
    }
}

static bool must_wait(const IbQp *ib, const RdmaSend *send)
{
    const IbRequester *requester = &ib->requester;
    RdmaOpcode opcode = send->request.opcode;

    if (send->request.status ||
        requester->next - requester->unacked >= WINDOW) {
        return true;
    }
    if (send->issued) {
        return false;
    }
    /* An earlier request may have to be sent again with the old key. */
    if (opcode == RDMA_OP_INVALIDATE || opcode == RDMA_OP_BIND ||
        send->request.flags & RDMA_FULL_FENCE) {
        return send != ib->qp->queues->oldest;
    }
    if (ib_awaits_response(send) &&
        (requester->reads >= MAX(ib->qp->attributes.max_reads_out, 1) ||
         send->end - requester->unacked > IB_PSN_HALF)) {
        return true;
    }
    return send->request.flags & RDMA_FENCE && requester->reads;
}

static RdmaSend *fetch(IbQp *ib)
{
    IbRequester *requester = &ib->requester;
    RdmaSend *send = rdma_send_fetch(ib->qp);

    if (send) {
        send->begin = requester->assigned;
        if (rdma_opcode_is_local(send->request.opcode)) {
            send->end = send->begin;
        } else if (rdma_qp_is_datagram(ib->qp)) {
            send->end = send->begin + ib_datagram_count(ib, send);
        } else {
            send->end = send->begin + ib_packet_count(ib, send->length);
        }
        requester->assigned = send->end;
        requester->current = send;
    }
    return send;
}

bool ib_requester_retire(IbQp *ib)
{
    IbRequester *requester = &ib->requester;
    RdmaQp *qp = ib->qp;
    RdmaSend *send;

    while ((send = qp->queues->oldest) &&
           (send->request.status ||
            (send->issued && send->end <= requester->unacked))) {
        if (send == requester->current) {
            requester->current = send->next;
        }
        requester->reads -= send->issued && ib_awaits_response(send);
        rdma_send_complete(qp);
    }
    return rdma_qp_can_send(qp);
}

/* One packet or local operation. False if there was no room. */
static bool step(IbQp *ib, RdmaSend *send, IbHeaders *headers, int *budget)
{
    if (rdma_opcode_is_local(send->request.opcode)) {
        if (!send->issued) {
            rdma_send_execute_local(ib->qp, send);
            send->issued = true;
        }
        *budget -= RDMA_WORK_COST + (int)send->length;
    } else if (rdma_qp_is_datagram(ib->qp)
                   ? !ib_datagram_send(ib, send, budget)
                   : !send_connected(ib, send, headers, budget)) {
        return false;
    } else if (!send->request.status) {
        note_sent(ib, send);
    }
    if (!send->request.status && ib->requester.next == send->end) {
        ib->requester.current = send->next;
    }
    return true;
}

RdmaProgress ib_requester_transmit(IbQp *ib, int *budget)
{
    IbHeaders headers; /* addressed once for the whole turn */

    if (rdma_timer_running(&ib->requester.rnr_timer) ||
        (!ib->requester.current && !ib->qp->queues->rung)) {
        return RDMA_IDLE;
    }
    ib_address_packet(ib, &ib->qp->attributes.path, &headers);
    while (*budget > 0) {
        RdmaSend *send = ib->requester.current ?: fetch(ib);
        bool waits = !send || must_wait(ib, send);

        if (!waits && !step(ib, send, &headers, budget)) {
            return RDMA_BLOCKED;
        }
        if (!ib_requester_retire(ib) || waits) {
            return RDMA_IDLE;
        }
    }
    return RDMA_MORE;
}
