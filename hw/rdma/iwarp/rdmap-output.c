/*
 * Framing requests, Read Responses and Terminates, and completing requests.
 *
 * A request's end is where TCP's acknowledgements must reach to complete it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/iwarp/internal.h"

#define UNANSWERED UINT64_MAX

/* Starts an FPDU. Its headers are zero past what this sets. */
static IwarpSegment *begin(IwarpQp *iw, RdmapOpcode opcode, bool last)
{
    IwarpSegment *segment = iwarp_segment_new(iw->transport);
    uint8_t *fpdu = memset(segment->data, 0, rdmap_read_size);
    DdpQueue queue = rdmap_queue(opcode);

    rdma_set(fpdu, iwarp_fpdu.tagged, rdmap_is_tagged(opcode));
    rdma_set(fpdu, iwarp_fpdu.last, last);
    rdma_set(fpdu, iwarp_fpdu.ddp_version, DDP_VERSION);
    rdma_set(fpdu, iwarp_fpdu.rdmap_version, RDMAP_VERSION);
    rdma_set(fpdu, iwarp_fpdu.opcode, opcode);
    if (!rdmap_is_tagged(opcode)) {
        rdma_set(fpdu, ddp_untagged.queue, queue);
        rdma_set(fpdu, ddp_untagged.msn, iw->requester.messages[queue] + 1);
        iw->requester.messages[queue] += last;
    }
    return segment;
}

static void submit(IwarpQp *iw, IwarpSegment *segment, uint32_t payload_end)
{
    iw->mid_message = !rdma_get(segment->data, iwarp_fpdu.last);
    iw->responding =
        rdma_get(segment->data, iwarp_fpdu.opcode) == RDMAP_READ_RESPONSE;
    segment->size = mpa_seal(segment->data, payload_end);
    iwarp_queue_fpdu(iw, segment);
}

static void frame_response(IwarpQp *iw, uint32_t room)
{
    IwarpResponder *responder = &iw->responder;
    IwarpResponse *response = &responder->responses[responder->first_response];
    RdmaSge piece = response->source;
    IwarpSegment *segment;
    IwarpEventKind error;
    RdmaSpan span;

    piece.length = MIN(piece.length, room - ddp_tagged_size - MPA_CRC_SIZE);
    segment =
        begin(iw, RDMAP_READ_RESPONSE, piece.length == response->source.length);
    error =
        iwarp_check_range(iw->qp, "RDMA READ", RDMA_REMOTE_READ, piece, &span);
    if (error == IWARP_NO_ERROR && piece.length &&
        !rdma_span_read(&span, segment->data + ddp_tagged_size, piece.length)) {
        error = IWARP_ERROR_BAD_REQUEST;
    }
    if (error != IWARP_NO_ERROR) {
        iwarp_segment_free(iw->transport, segment);
        iwarp_halt(iw, &(IwarpEvent){ .kind = error,
                                      .origin = IWARP_FROM_INBOUND_RDMA });
        return;
    }
    rdma_set(segment->data, ddp_tagged.key, response->sink_key);
    rdma_set(segment->data, ddp_tagged.address, response->sink_address);
    submit(iw, segment, ddp_tagged_size + piece.length);

    response->sink_address += piece.length;
    response->source.address += piece.length;
    response->source.length -= piece.length;
    if (!response->source.length) {
        responder->first_response =
            (responder->first_response + 1) % iw->connection.max_reads_in;
        responder->response_count--;
    }
}

static void finish_framing(IwarpQp *iw, RdmaSend *send, uint64_t end)
{
    send->issued = true;
    send->end = end;
    iw->requester.current = send->next;
    iw->requester.framed = 0;
}

static RdmapOpcode message_opcode(const RdmaSendRequest *request)
{
    bool invalidates = request->flags & RDMA_WITH_INVALIDATE;

    if (request->opcode == RDMA_OP_WRITE) {
        return RDMAP_WRITE;
    }
    if (request->flags & RDMA_SOLICITED) {
        return invalidates ? RDMAP_SEND_SOLICITED_INVALIDATE
                           : RDMAP_SEND_SOLICITED;
    }
    return invalidates ? RDMAP_SEND_INVALIDATE : RDMAP_SEND;
}

static void frame_message(IwarpQp *iw, RdmaSend *send, uint32_t room)
{
    const RdmaSendRequest *request = &send->request;
    bool tagged = request->opcode == RDMA_OP_WRITE;
    uint32_t start = tagged ? ddp_tagged_size : ddp_untagged_size;
    uint32_t offset = iw->requester.framed;
    uint32_t size = MIN(send->length - offset, room - start - MPA_CRC_SIZE);
    bool last = offset + size == send->length;
    IwarpSegment *segment = begin(iw, message_opcode(request), last);
    uint8_t *fpdu = segment->data;

    iw->qp->denied_access = 0;
    if (!rdma_send_gather(iw->qp, send, offset, fpdu + start, size)) {
        iwarp_segment_free(iw->transport, segment);
        iw->requester.failure =
            iwarp_access_error(iw->qp, request->sges, request->sge_count);
        return;
    }
    if (tagged) {
        rdma_set(fpdu, ddp_tagged.key, request->remote.key);
        rdma_set(fpdu, ddp_tagged.address, request->remote.address + offset);
    } else {
        rdma_set(fpdu, ddp_untagged.offset, offset);
        if (request->flags & RDMA_WITH_INVALIDATE) {
            rdma_set(fpdu, ddp_untagged.invalidate_key, request->immediate);
        }
    }
    submit(iw, segment, start + size);
    iw->requester.framed += size;
    if (last) {
        finish_framing(iw, send, iw->sender.assigned);
    }
}

static void frame_read(IwarpQp *iw, RdmaSend *send)
{
    IwarpSegment *segment = begin(iw, RDMAP_READ_REQUEST, true);
    uint8_t *fpdu = segment->data;

    rdma_set(fpdu, rdmap_read.sink_key, iwarp_sink(send).key);
    rdma_set(fpdu, rdmap_read.sink_address, iwarp_sink(send).address);
    rdma_set(fpdu, rdmap_read.length, send->length);
    rdma_set(fpdu, rdmap_read.source_key, send->request.remote.key);
    rdma_set(fpdu, rdmap_read.source_address, send->request.remote.address);
    submit(iw, segment, rdmap_read_size);
    finish_framing(iw, send, UNANSWERED);
    if (!iw->requester.reads++) {
        iw->requester.awaited = send;
    }
}

void iwarp_finish_read(IwarpQp *iw)
{
    IwarpRequester *requester = &iw->requester;
    RdmaSend *send = requester->awaited;

    send->end = 0;
    requester->reads--;
    while (requester->reads && send->end != UNANSWERED) {
        send = send->next;
    }
    requester->awaited = requester->reads ? send : NULL;
    requester->answered = 0;
    iwarp_retire(iw);
}

static void execute_local(IwarpQp *iw, RdmaSend *send)
{
    rdma_send_execute_local(iw->qp, send);
    if (send->request.status) {
        iw->requester.failure = send->request.opcode == RDMA_OP_INVALIDATE
                                    ? IWARP_ERROR_CANNOT_INVALIDATE
                                    : IWARP_ERROR_CANNOT_REGISTER;
    } else {
        finish_framing(iw, send, 0);
    }
}

/* Fails what only InfiniBand can do. */
static void validate(IwarpQp *iw, RdmaSend *send)
{
    const RdmaSendRequest *request = &send->request;
    bool reads = request->opcode == RDMA_OP_READ;
    const char *why = NULL;

    iw->requester.failure = IWARP_ERROR_BAD_REQUEST;
    if (request->status) {
        return;
    }
    if (rdma_opcode_is_atomic(request->opcode) ||
        request->flags & RDMA_WITH_IMMEDIATE) {
        why = "of this kind is not possible on iWARP";
    } else if (reads && request->sge_count > 1) {
        why = "has more than one SGE";
    } else if (reads && !iw->connection.max_reads_out) {
        why = "is not possible: the QP's ORD is 0";
        iw->requester.failure = IWARP_ERROR_NO_READS_OUT;
    }
    if (why) {
        rdma_send_fail(iw->qp, send, RDMA_LOCAL_OPERATION_ERROR, "%s", why);
    }
}

/* The request that can go on now, if any. Fetching may fail the QP. */
static RdmaSend *next_request(IwarpQp *iw)
{
    IwarpRequester *requester = &iw->requester;
    RdmaSend *send = requester->current;

    if (!send && !iw->connection.await_peer) {
        send = requester->current = rdma_send_fetch(iw->qp);
        if (send) {
            validate(iw, send);
        }
    }
    if (!send || send->request.status ||
        (send->request.flags & RDMA_FENCE && requester->reads) ||
        (send->request.opcode == RDMA_OP_READ &&
         requester->reads >= iw->connection.max_reads_out)) {
        return NULL;
    }
    return send;
}

void iwarp_retire(IwarpQp *iw)
{
    RdmaSend *send;

    while ((send = iw->qp->queues->oldest) && send->issued &&
           send->end <= iw->sender.unacked) {
        rdma_send_complete(iw->qp);
    }
    if (send && send->request.status) {
        iwarp_halt(iw, &(IwarpEvent){ .kind = iw->requester.failure,
                                      .origin = IWARP_FROM_SEND_QUEUE });
    }
}

/* Requests and responses take turns, by whole messages. */
static bool is_responders_turn(const IwarpQp *iw, const RdmaSend *send)
{
    return iw->responder.response_count &&
           (!send || iw->mid_message == iw->responding);
}

/* One FPDU or local operation. False if there is none that can go. */
static bool frame_next(IwarpQp *iw)
{
    RdmaSend *send = next_request(iw);
    bool responds = is_responders_turn(iw, send);
    uint32_t room;

    if (!send && !responds) {
        return false;
    }
    if (!responds && rdma_opcode_is_local(send->request.opcode)) {
        execute_local(iw, send);
        return true;
    }
    room = iwarp_tcp_room(iw);
    if (!room) {
        return false;
    }
    if (responds) {
        frame_response(iw, room);
    } else if (send->request.opcode == RDMA_OP_READ) {
        frame_read(iw, send);
    } else {
        frame_message(iw, send, room);
    }
    return true;
}

/* After the peer's FIN, whatever waits for the peer would wait for ever. */
static bool is_drained(IwarpQp *iw)
{
    if (iw->halted) {
        return true;
    }
    if (iw->responder.response_count) {
        return false;
    }
    if (iw->state == IWARP_TCP_CLOSE_WAIT &&
        (iw->requester.reads || iw->connection.await_peer)) {
        return true;
    }
    return !iw->requester.current && !iw->requester.reads &&
           !iw->qp->queues->rung;
}

static RdmaProgress frame_and_send(IwarpQp *iw, int *budget)
{
    RdmaProgress progress;

    while (!(progress = iwarp_tcp_send_queued(iw, false, budget)) &&
           iwarp_may_send(iw) && !iw->halted) {
        if (*budget <= 0) {
            return RDMA_MORE;
        }
        if (!frame_next(iw)) {
            break;
        }
        *budget -= RDMA_WORK_COST;
    }
    return progress;
}

RdmaProgress iwarp_transmit(IwarpQp *iw, int *budget)
{
    RdmaProgress progress = frame_and_send(iw, budget);

    if (iwarp_is_open(iw)) {
        unsigned outstanding = iw->qp->queues->outstanding;

        iwarp_retire(iw);
        /* That made room for more requests. */
        if (!progress && outstanding != iw->qp->queues->outstanding) {
            progress = RDMA_MORE;
        }
    }
    if (!progress && iw->closing && iwarp_may_send(iw) && is_drained(iw)) {
        iwarp_tcp_queue_fin(iw);
    }
    if (!progress) {
        progress = iwarp_tcp_send_queued(iw, true, budget);
    }
    return iwarp_tcp_send_acks(iw) ? progress : RDMA_BLOCKED;
}

void iwarp_terminate(RdmaQp *qp, const void *body, size_t size)
{
    IwarpQp *iw = iwarp_qp(qp);
    IwarpSegment *segment;

    if (!iwarp_may_send(iw) || iw->terminated) {
        return;
    }
    iw->halted = iw->terminated = true;
    size = MIN(size, IWARP_MAX_TERMINATE);
    segment = begin(iw, RDMAP_TERMINATE, true);
    memcpy(segment->data + ddp_untagged_size, body, size);
    /* Without a body, its cause reads as a local catastrophic error. */
    size = MAX(size, rdmap_terminate_size);
    segment->size = mpa_seal(segment->data, ddp_untagged_size + size);
    segment->terminates = true;
    iwarp_tcp_queue(iw, segment);
    rdma_qp_wake(qp);
}
