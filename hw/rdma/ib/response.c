/*
 * What a responder owes: read data, atomic results, ACKs and NAKs. They are
 * made from QP state in the QP's turn, so receiving never waits for room.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/ib/internal.h"

/* Replays come on top of the fresh responses that the QP's limit allows. */
#define MAX_RESPONSES (2 * IB_MAX_READS)

bool ib_may_respond(const IbQp *ib)
{
    return !ib->responder.responses.length ||
           ib_transport_of(ib->qp)->responses < IB_MAX_RESPONSES_IN_ALL;
}

void ib_remember_atomic(IbQp *ib, IbAtomicResult result)
{
    IbTransport *transport = ib_transport_of(ib->qp);
    IbResponder *responder = &ib->responder;

    if (!responder->atomics) {
        bool is_long = transport->long_histories < IB_MAX_LONG_HISTORIES;

        transport->long_histories += is_long;
        responder->history = is_long ? IB_MAX_READS : IB_SHORT_HISTORY;
        responder->atomics = g_new0(IbAtomicResult, responder->history);
    }
    responder->atomics[responder->atomic_count++ % responder->history] = result;
}

static void forget_atomics(IbQp *ib)
{
    IbResponder *responder = &ib->responder;

    ib_transport_of(ib->qp)->long_histories -=
        responder->history == IB_MAX_READS;
    responder->history = 0;
    g_clear_pointer(&responder->atomics, g_free);
}

static void remove_response(IbQp *ib, GList *link)
{
    IbResponder *responder = &ib->responder;
    IbResponse *response = link->data;

    ib_transport_of(ib->qp)->responses--;
    responder->fresh_responses -= !response->replay;
    g_free(response);
    g_queue_delete_link(&responder->responses, link);
}

void ib_queue_response(IbQp *ib, const IbResponse *response)
{
    IbResponder *responder = &ib->responder;
    GList *earlier = responder->responses.tail;

    if (response->replay &&
        (responder->responses.length >= MAX_RESPONSES || !ib_may_respond(ib))) {
        return;
    }
    /* A replay goes in PSN order, and takes the place of what it repeats. */
    while (earlier && ((IbResponse *)earlier->data)->end > response->psn) {
        GList *link = earlier;
        const IbResponse *queued = link->data;

        earlier = link->prev;
        if (queued->end == response->end) {
            if (queued->psn <= response->psn) {
                return;
            }
            remove_response(ib, link);
        }
    }
    g_queue_insert_after(&responder->responses, earlier,
                         g_memdup2(response, sizeof(*response)));
    ib_transport_of(ib->qp)->responses++;
    responder->fresh_responses += !response->replay;
    rdma_qp_wake(ib->qp);
}

void ib_queue_acknowledge(IbQp *ib, uint8_t syndrome)
{
    IbResponder *responder = &ib->responder;

    responder->ack_due = true;
    responder->syndrome = syndrome;
    responder->silent |= syndrome != IB_ACK_WITHOUT_CREDITS;
    rdma_qp_wake(ib->qp);
}

void ib_queue_failure(IbQp *ib, uint8_t syndrome, RdmaStatus status)
{
    ib->responder.failing = true;
    ib->responder.receive_status = status;
    ib_queue_acknowledge(ib, syndrome);
}

static void discard_responses(IbQp *ib)
{
    while (ib->responder.responses.head) {
        remove_response(ib, ib->responder.responses.head);
    }
}

static IbOperation response_operation(const IbResponse *response)
{
    bool last = response->psn + 1 == response->end;

    if (response->atomic) {
        return IB_ATOMIC_ACKNOWLEDGE;
    }
    if (response->started) {
        return last ? IB_READ_RESPONSE_LAST : IB_READ_RESPONSE_MIDDLE;
    }
    return last ? IB_READ_RESPONSE_ONLY : IB_READ_RESPONSE_FIRST;
}

/* The key is checked again: it may have gone since the request came. */
static bool read_source(IbQp *ib, const IbResponse *response, uint8_t *payload,
                        uint32_t size)
{
    RdmaMemoryRequest memory = {
        .what = "RDMA READ",
        .qp = ib->qp,
        .pd = response->pd,
        .access = RDMA_REMOTE_READ,
        .range = response->source,
    };
    RdmaSpan span;

    return !size || (rdma_memory_check(&memory, &span) &&
                     rdma_span_read(&span, payload, size));
}

static void abandon_response(IbQp *ib, const IbResponse *response)
{
    IbResponder *responder = &ib->responder;

    /* The requester may have finished it, and freed the memory in good faith.
     */
    if (response->replay) {
        remove_response(ib, responder->responses.head);
        return;
    }
    responder->expected = response->psn;
    discard_responses(ib);
    ib_queue_failure(ib, IB_NAK_ACCESS, RDMA_SUCCESS);
}

/* These two return false if there was no room. */

static bool send_response(IbQp *ib, IbHeaders *headers, int *budget)
{
    IbResponder *responder = &ib->responder;
    IbResponse *response = responder->responses.head->data;
    uint32_t size = MIN(ib->mtu, response->source.length);
    uint8_t *payload;

    headers->operation = response_operation(response);
    headers->psn = response->psn;
    headers->syndrome = IB_ACK_WITHOUT_CREDITS;
    headers->msn = response->msn;
    headers->original = response->original;
    headers->payload_size = size;
    payload = ib_begin_packet(ib, headers);
    if (!payload) {
        return false;
    }
    if (!read_source(ib, response, payload, size)) {
        abandon_response(ib, response);
        return true;
    }
    ib_commit(ib, size, budget);
    response->started = true;
    response->source.address += size;
    response->source.length -= size;
    if (++response->psn == response->end) {
        remove_response(ib, responder->responses.head);
    }
    return true;
}

static bool send_acknowledge(IbQp *ib, int *budget)
{
    IbResponder *responder = &ib->responder;
    IbHeaders headers;

    ib_address_packet(ib, &ib->qp->attributes.path, &headers);
    headers.operation = IB_ACKNOWLEDGE;
    headers.psn =
        responder->expected - (responder->syndrome == IB_ACK_WITHOUT_CREDITS);
    headers.syndrome = responder->syndrome;
    headers.msn = responder->msn;
    if (!ib_begin_packet(ib, &headers)) {
        return false;
    }
    ib_commit(ib, 0, budget);
    responder->ack_due = false;
    return true;
}

/* The guest learns of the error from a receive request if there is one. */
static void fail(IbQp *ib)
{
    IbResponder *responder = &ib->responder;
    RdmaQp *qp = ib->qp;

    if (qp->queues->receive.held && responder->receive_status) {
        rdma_receive_complete(
            qp, &(RdmaCompletion){ .status = responder->receive_status });
    } else {
        rdma_qp_fail(qp, responder->syndrome == IB_NAK_ACCESS
                             ? RDMA_EVENT_QP_ACCESS_ERROR
                             : RDMA_EVENT_QP_REQUEST_ERROR);
    }
}

RdmaProgress ib_responder_transmit(IbQp *ib, int *budget)
{
    IbResponder *responder = &ib->responder;
    IbHeaders headers;

    if (responder->responses.head) {
        ib_address_packet(ib, &ib->qp->attributes.path, &headers);
    }
    while (responder->responses.head) {
        if (*budget <= 0) {
            return RDMA_MORE;
        }
        if (!send_response(ib, &headers, budget)) {
            return RDMA_BLOCKED;
        }
    }
    if (responder->ack_due && !send_acknowledge(ib, budget)) {
        return RDMA_BLOCKED;
    }
    if (responder->failing) {
        fail(ib);
    }
    return RDMA_IDLE;
}

void ib_responder_stop(IbQp *ib)
{
    IbResponder *responder = &ib->responder;

    /*
     * Hardware has acknowledged a message before software can act on its
     * completion, so an ACK must not die with the QP.
     */
    if (responder->ack_due && !responder->responses.head) {
        int budget = 0;

        send_acknowledge(ib, &budget);
        rdma_task_schedule(&ib->qp->engine->send_task);
    }
    responder->ack_due = false;
    responder->failing = false;
    discard_responses(ib);
    forget_atomics(ib);
}
