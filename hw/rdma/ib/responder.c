/*
 * Executing the requests that arrive on a connection.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/ib/internal.h"

#define MESSAGE_KINDS (IB_IS_SEND | IB_IS_WRITE)

/* A request packet, and where it may reach. */
typedef struct Request {
    IbQp *ib;
    const IbPacket *packet;
    const IbHeaders *headers;
    uint64_t psn;
    RdmaSrq *srq;
    uint32_t pd;
} Request;

/*
 * The functions below return false if the request was not executed. An
 * unreliable connection then drops the message; a reliable one answers.
 */

static bool refuse(const Request *request, uint8_t syndrome, RdmaStatus status)
{
    IbQp *ib = request->ib;

    if (rdma_qp_is_reliable(ib->qp)) {
        ib_queue_failure(ib, syndrome, status);
    } else {
        ib->responder.kind = 0;
    }
    return false;
}

G_GNUC_PRINTF(2, 3)
static bool invalid(const Request *request, const char *format, ...)
{
    RdmaQp *qp = request->ib->qp;
    va_list arguments;

    va_start(arguments, format);
    rdma_vreport(qp->engine->host,
                 rdma_qp_is_reliable(qp) ? RDMA_REPORT_ERROR : RDMA_REPORT_DROP,
                 qp->number, format, arguments, "%s with PSN 0x%x is invalid: ",
                 ib_operation_name(request->headers->operation),
                 request->headers->psn);
    va_end(arguments);
    return refuse(request, IB_NAK_INVALID_REQUEST, RDMA_REMOTE_INVALID_REQUEST);
}

static bool denied(const Request *request)
{
    return refuse(request, IB_NAK_ACCESS, RDMA_SUCCESS);
}

static bool receive_failed(const Request *request, RdmaStatus status)
{
    RdmaQp *qp = request->ib->qp;

    if (!rdma_qp_is_reliable(qp)) {
        rdma_receive_complete(qp, &(RdmaCompletion){ .status = status });
        return false;
    }
    return refuse(request,
                  status == RDMA_LOCAL_LENGTH_ERROR ? IB_NAK_INVALID_REQUEST
                                                    : IB_NAK_OPERATION,
                  status);
}

/* The requester is to try again later. */
static bool not_ready(const Request *request, const char *why)
{
    IbQp *ib = request->ib;
    RdmaQp *qp = ib->qp;

    ib_drop(qp, "%s with PSN 0x%x was dropped: %s",
            ib_operation_name(request->headers->operation),
            request->headers->psn, why);
    if (rdma_qp_is_reliable(qp)) {
        qp->engine->counters.rnr_naks_sent++;
        ib_queue_acknowledge(
            ib, IB_AETH_RNR | (qp->attributes.min_rnr_timer & IB_AETH_VALUE));
    } else {
        ib->responder.kind = 0;
    }
    return false;
}

static bool hold_receive(const Request *request)
{
    RdmaQp *qp = request->ib->qp;

    return rdma_receive_hold(qp, request->srq) ||
           (rdma_qp_can_receive(qp) &&
            not_ready(request, "no receive is posted"));
}

static void complete_receive(const Request *request)
{
    IbQp *ib = request->ib;
    RdmaCompletion completion = ib_receive_completion(ib, request->packet);

    completion.byte_count = ib->responder.received;
    rdma_receive_complete(ib->qp, &completion);
}

static bool check_target(const Request *request, const char *what,
                         RdmaAccess access, RdmaSge range, RdmaSpan *span)
{
    RdmaQp *qp = request->ib->qp;
    RdmaMemoryRequest memory = { what, qp, request->pd, access, range, NULL };

    if (!(qp->attributes.access & access)) {
        return invalid(request, "the QP does not allow %s", what);
    }
    if (range.length > RDMA_MAX_MESSAGE) {
        return invalid(request, "%u bytes are too many", range.length);
    }
    /* Without data, the key means nothing. */
    return !range.length || rdma_memory_check(&memory, span) || denied(request);
}

static RdmaSge named_range(const IbHeaders *headers)
{
    return (RdmaSge){ headers->remote_address, headers->dma_length,
                      headers->rkey };
}

static bool execute_send(const Request *request)
{
    const IbHeaders *headers = request->headers;
    IbResponder *responder = &request->ib->responder;
    RdmaQp *qp = request->ib->qp;
    RdmaStatus status;

    if (responder->received > RDMA_MAX_MESSAGE - headers->payload_size) {
        return invalid(request, "its message is longer than 2 GiB");
    }
    if (!hold_receive(request)) {
        return false;
    }
    status =
        rdma_receive_scatter(qp, responder->received, request->packet->payload,
                             headers->payload_size);
    if (status) {
        return receive_failed(request, status);
    }
    if (request->packet->traits & IB_HAS_IETH &&
        !rdma_key_invalidate(qp, request->pd, headers->immediate)) {
        return refuse(request, IB_NAK_ACCESS, RDMA_LOCAL_ACCESS_ERROR);
    }
    responder->received += headers->payload_size;
    if (request->packet->traits & IB_IS_LAST) {
        complete_receive(request);
    }
    return true;
}

static bool execute_write(const Request *request)
{
    const IbPacket *packet = request->packet;
    IbResponder *responder = &request->ib->responder;
    RdmaSge *target = &responder->target;
    uint32_t size = request->headers->payload_size;
    bool last = packet->traits & IB_IS_LAST;
    RdmaSpan span;

    if (packet->traits & IB_IS_FIRST) {
        *target = named_range(request->headers);
    }
    if (last ? size != target->length : size >= target->length) {
        return invalid(request, "it has %u bytes where %u are left", size,
                       target->length);
    }
    if (!check_target(request, "RDMA WRITE", RDMA_REMOTE_WRITE, *target,
                      &span) ||
        (packet->traits & IB_HAS_IMMEDIATE && !hold_receive(request))) {
        return false;
    }
    if (size && !(last ? rdma_span_publish
                       : rdma_span_write)(&span, packet->payload, size)) {
        return denied(request);
    }
    target->address += size;
    target->length -= size;
    responder->received += size;
    if (packet->traits & IB_HAS_IMMEDIATE) {
        complete_receive(request);
    }
    return true;
}

static IbResponse new_response(const Request *request, uint32_t packets)
{
    const IbResponder *responder = &request->ib->responder;
    bool replay = request->psn < responder->expected;

    return (IbResponse){
        .psn = request->psn,
        .end = request->psn + packets,
        .msn = responder->msn + !replay,
        .replay = replay,
        .pd = request->pd,
    };
}

static uint32_t psn_count(const Request *request)
{
    return request->packet->traits & IB_IS_READ
               ? ib_packet_count(request->ib, request->headers->dma_length)
               : 1;
}

static void queue_read(const Request *request)
{
    IbResponse response = new_response(request, psn_count(request));

    response.source = named_range(request->headers);
    ib_queue_response(request->ib, &response);
}

static void queue_atomic(const Request *request, uint64_t original)
{
    IbResponse response = new_response(request, 1);

    response.atomic = true;
    response.original = original;
    ib_queue_response(request->ib, &response);
}

static bool has_response_room(const Request *request)
{
    unsigned limit = MAX(request->ib->qp->attributes.max_reads_in, 1);

    if (request->ib->responder.fresh_responses >= limit) {
        return invalid(request,
                       "the QP takes only %u reads and atomics at once", limit);
    }
    return ib_may_respond(request->ib) ||
           not_ready(request, "the adapter owes too many responses");
}

static bool execute_read(const Request *request)
{
    RdmaSpan span;

    if (!has_response_room(request) ||
        !check_target(request, "RDMA READ", RDMA_REMOTE_READ,
                      named_range(request->headers), &span)) {
        return false;
    }
    queue_read(request);
    return true;
}

static bool execute_atomic(const Request *request)
{
    const IbHeaders *headers = request->headers;
    bool adds = headers->operation == IB_FETCH_ADD ||
                headers->operation == IB_MASKED_FETCH_ADD;
    RdmaOpcode opcode = adds ? RDMA_OP_FETCH_ADD : RDMA_OP_COMPARE_SWAP;
    RdmaSge word = { headers->remote_address, sizeof(uint64_t), headers->rkey };
    IbAtomic operands = headers->atomic;
    uint64_t original;
    RdmaSpan span;

    if (word.address % word.length) {
        return invalid(request, "address 0x%" PRIx64 " is not a multiple of 8",
                       word.address);
    }
    if (!has_response_room(request) ||
        !check_target(request, rdma_opcode_name(opcode), RDMA_REMOTE_ATOMIC,
                      word, &span)) {
        return false;
    }
    if (!(request->packet->traits & IB_HAS_MASKS)) {
        operands.swap_mask = adds ? 0 : UINT64_MAX;
        operands.compare_mask = UINT64_MAX;
    }
    if (!rdma_span_atomic(&span, opcode, &operands, &original)) {
        return denied(request);
    }
    ib_remember_atomic(request->ib, (IbAtomicResult){ request->psn, original });
    queue_atomic(request, original);
    return true;
}

/* An XRC request names its SRQ, which also decides the PD. */
static bool find_queue(Request *request)
{
    RdmaQp *qp = request->ib->qp;

    request->srq = qp->srq;
    request->pd = qp->pd;
    if (qp->type == RDMA_QP_XRC) {
        request->srq = g_hash_table_lookup(
            qp->engine->srqs, GUINT_TO_POINTER(request->headers->srqn));
        if (!request->srq || !request->srq->cq ||
            request->srq->xrc_domain != qp->xrc_domain) {
            return false;
        }
        request->pd = request->srq->pd;
    }
    return true;
}

static bool check_form(Request *request)
{
    IbQp *ib = request->ib;
    unsigned traits = request->packet->traits;
    uint32_t size = request->headers->payload_size;
    uint32_t most = traits & IB_HAS_PAYLOAD ? ib->mtu : 0;

    if (!traits) {
        return invalid(request, "opcode 0x%x is reserved",
                       request->headers->service | request->headers->operation);
    }
    if (ib->responder.kind !=
        (traits & IB_IS_FIRST ? 0 : traits & MESSAGE_KINDS)) {
        return invalid(request, ib->responder.kind
                                    ? "another message is under way"
                                    : "its message's first packet is missing");
    }
    if (traits & IB_IS_LAST ? size > most : size != most) {
        return invalid(request, "it has %u bytes at a path MTU of %u", size,
                       ib->mtu);
    }
    if (!find_queue(request)) {
        return invalid(request, "XRC domain 0x%x has no SRQ 0x%x",
                       ib->qp->xrc_domain, request->headers->srqn);
    }
    return true;
}

static bool execute(const Request *request)
{
    unsigned traits = request->packet->traits;

    if (traits & IB_IS_FIRST) {
        request->ib->responder.received = 0;
    }
    if (traits & IB_IS_SEND) {
        return execute_send(request);
    }
    if (traits & IB_IS_WRITE) {
        return execute_write(request);
    }
    return traits & IB_IS_READ ? execute_read(request)
                               : execute_atomic(request);
}

static void count_message(RdmaQpCounters *counters, unsigned traits)
{
    counters->writes += traits & IB_IS_WRITE && traits & IB_IS_LAST;
    counters->reads += !!(traits & IB_IS_READ);
    counters->atomics += !!(traits & IB_IS_ATOMIC);
}

static void receive_expected(Request *request)
{
    IbQp *ib = request->ib;
    IbResponder *responder = &ib->responder;
    unsigned traits = request->packet->traits;

    if (ib->qp->state == RDMA_QP_RTR && !responder->established) {
        responder->established = true;
        rdma_qp_raise(ib->qp, RDMA_EVENT_ESTABLISHED);
    }
    if (!check_form(request) || !execute(request)) {
        return;
    }
    count_message(&ib->qp->counters, traits);
    responder->expected += psn_count(request);
    responder->kind = traits & IB_IS_LAST ? 0 : traits & MESSAGE_KINDS;
    responder->msn += !!(traits & IB_IS_LAST);
    if (!rdma_qp_is_reliable(ib->qp)) {
        return;
    }
    /* A NAK that has not left is out of date; a response acknowledges too. */
    if (responder->silent || !(traits & MESSAGE_KINDS)) {
        responder->silent = false;
        responder->ack_due = false;
    }
    if (traits & MESSAGE_KINDS &&
        (request->headers->ack_request || traits & IB_IS_LAST)) {
        ib_queue_acknowledge(ib, IB_ACK_WITHOUT_CREDITS);
    }
}

/* The answer may have been lost. Only a read is executed again. */
static void receive_duplicate(Request *request)
{
    IbResponder *responder = &request->ib->responder;
    unsigned traits = request->packet->traits;

    if (traits & IB_IS_READ) {
        if (request->psn + psn_count(request) <= responder->expected &&
            request->ib->qp->attributes.access & RDMA_REMOTE_READ &&
            find_queue(request)) {
            queue_read(request);
        }
    } else if (traits & IB_IS_ATOMIC) {
        for (unsigned i = 0; i < responder->history; i++) {
            if (responder->atomics[i].psn == request->psn) {
                queue_atomic(request, responder->atomics[i].original);
            }
        }
    } else if (!responder->ack_due &&
               (request->headers->ack_request || traits & IB_IS_LAST)) {
        ib_queue_acknowledge(request->ib, IB_ACK_WITHOUT_CREDITS);
    }
}

static void report_sequence(const Request *request)
{
    request->ib->qp->counters.out_of_sequence++;
    ib_drop(request->ib->qp, "%s with PSN 0x%x was dropped: 0x%x is expected",
            ib_operation_name(request->headers->operation),
            request->headers->psn,
            (uint32_t)request->ib->responder.expected & IB_PSN_MASK);
}

static void receive_unreliable(Request *request)
{
    IbResponder *responder = &request->ib->responder;

    /* A gap costs the message under way; any first packet starts afresh. */
    if (request->packet->traits & IB_IS_FIRST) {
        responder->expected = request->psn;
        responder->kind = 0;
    } else if (request->psn != responder->expected) {
        responder->kind = 0;
        report_sequence(request);
        return;
    }
    receive_expected(request);
}

void ib_responder_receive(IbQp *ib, const IbPacket *packet)
{
    IbResponder *responder = &ib->responder;
    Request request = {
        .ib = ib,
        .packet = packet,
        .headers = &packet->headers,
        .psn = ib_psn_widen(packet->headers.psn, responder->expected),
    };

    if (responder->failing) {
        return;
    }
    if (!rdma_qp_is_reliable(ib->qp)) {
        receive_unreliable(&request);
    } else if (request.psn == responder->expected) {
        receive_expected(&request);
    } else if (request.psn < responder->expected) {
        ib->qp->counters.duplicates++;
        receive_duplicate(&request);
    } else if (!responder->silent) {
        report_sequence(&request);
        ib->qp->engine->counters.sequence_naks_sent++;
        ib_queue_acknowledge(ib, IB_NAK_SEQUENCE);
    }
}
