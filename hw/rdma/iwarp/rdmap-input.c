/*
 * Checking the FPDUs that arrive, and placing their data.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/iwarp/internal.h"

typedef struct Fpdu {
    IwarpQp *iw;
    const uint8_t *data;
    RdmapOpcode opcode;
    bool last;
    const uint8_t *payload;
    uint32_t payload_size;
    IwarpOrigin origin; /* of an error, as far as it is known */
} Fpdu;

/* The functions below return an event, or IWARP_NO_ERROR. */

G_GNUC_PRINTF(3, 4)
static IwarpEventKind invalid(const Fpdu *fpdu, IwarpEventKind error,
                              const char *format, ...)
{
    const RdmaQp *qp = fpdu->iw->qp;
    va_list arguments;

    va_start(arguments, format);
    rdma_vreport(qp->engine->host, RDMA_REPORT_ERROR, qp->number, format,
                 arguments, "an FPDU is invalid: ");
    va_end(arguments);
    return error;
}

static RdmaSge tagged_range(const Fpdu *fpdu)
{
    return (RdmaSge){ rdma_get(fpdu->data, ddp_tagged.address),
                      fpdu->payload_size,
                      rdma_get(fpdu->data, ddp_tagged.key) };
}

static IwarpEventKind place(const Fpdu *fpdu, const char *what)
{
    RdmaSpan span;
    IwarpEventKind error = iwarp_check_range(
        fpdu->iw->qp, what, RDMA_REMOTE_WRITE, tagged_range(fpdu), &span);

    if (error == IWARP_NO_ERROR && fpdu->payload_size &&
        !(fpdu->last ? rdma_span_publish : rdma_span_write)(
            &span, fpdu->payload, fpdu->payload_size)) {
        return IWARP_ERROR_BAD_REQUEST;
    }
    return error;
}

static IwarpEventKind take_write(Fpdu *fpdu)
{
    IwarpQp *iw = fpdu->iw;

    fpdu->origin = IWARP_FROM_INBOUND_RDMA;
    if (fpdu->payload_size && !(iw->connection.access & RDMA_REMOTE_WRITE)) {
        return invalid(fpdu, IWARP_ERROR_BAD_TAGGED,
                       "the QP does not allow RDMA WRITE");
    }
    iw->responder.mid_write = !fpdu->last;
    iw->qp->counters.writes += fpdu->last;
    return place(fpdu, "RDMA WRITE");
}

static IwarpEventKind take_response(Fpdu *fpdu)
{
    IwarpQp *iw = fpdu->iw;
    IwarpRequester *requester = &iw->requester;
    const RdmaSend *read = requester->awaited;
    RdmaSge range = tagged_range(fpdu);
    IwarpEventKind error;
    uint32_t left;
    RdmaSge sink;

    if (!read) {
        return invalid(fpdu, IWARP_ERROR_BAD_TAGGED,
                       "it is a Read Response, and no Read is outstanding");
    }
    fpdu->origin = IWARP_FROM_SEND_QUEUE;
    sink = iwarp_sink(read);
    sink.address += requester->answered;
    left = read->length - requester->answered;
    if ((fpdu->last ? range.length != left : range.length > left) ||
        (range.length &&
         (range.key != sink.key || range.address != sink.address))) {
        return invalid(fpdu, IWARP_ERROR_BAD_TAGGED,
                       "its Read Response has %u bytes for 0x%" PRIx64
                       " of key 0x%x, where %u are left for 0x%" PRIx64
                       " of key 0x%x",
                       range.length, range.address, range.key, left,
                       sink.address, sink.key);
    }
    error = place(fpdu, "a Read Response");
    requester->answered += range.length;
    if (error != IWARP_NO_ERROR || !fpdu->last) {
        return error;
    }
    if (read->request.flags & RDMA_WITH_INVALIDATE &&
        !rdma_key_invalidate(iw->qp, iw->qp->pd, read->request.immediate)) {
        return IWARP_ERROR_CANNOT_INVALIDATE;
    }
    iwarp_finish_read(iw);
    return IWARP_NO_ERROR;
}

static IwarpEventKind take_read(Fpdu *fpdu)
{
    IwarpQp *iw = fpdu->iw;
    IwarpResponder *responder = &iw->responder;
    unsigned depth = iw->connection.max_reads_in;
    IwarpResponse response;
    IwarpEventKind error;
    RdmaSpan span;

    if (!fpdu->last ||
        fpdu->payload_size != rdmap_read_size - ddp_untagged_size) {
        return invalid(fpdu, IWARP_ERROR_BAD_READ,
                       "it is not one whole Read Request");
    }
    response = (IwarpResponse){
        .source = { rdma_get(fpdu->data, rdmap_read.source_address),
                    rdma_get(fpdu->data, rdmap_read.length),
                    rdma_get(fpdu->data, rdmap_read.source_key) },
        .sink_key = rdma_get(fpdu->data, rdmap_read.sink_key),
        .sink_address = rdma_get(fpdu->data, rdmap_read.sink_address),
    };
    if (response.source.length && !(iw->connection.access & RDMA_REMOTE_READ)) {
        return invalid(fpdu, IWARP_ERROR_BAD_READ,
                       "the QP does not allow RDMA READ");
    }
    if (responder->response_count == depth) {
        return invalid(fpdu, IWARP_ERROR_BAD_READ,
                       "the QP takes only %u Reads at once", depth);
    }
    error = iwarp_check_range(iw->qp, "RDMA READ", RDMA_REMOTE_READ,
                              response.source, &span);
    if (error == IWARP_NO_ERROR) {
        responder->responses[(responder->first_response +
                              responder->response_count++) %
                             depth] = response;
        responder->messages[DDP_READS]++;
        iw->qp->counters.reads++;
    }
    return error;
}

static IwarpEventKind complete_send(const Fpdu *fpdu)
{
    RdmaQp *qp = fpdu->iw->qp;
    IwarpResponder *responder = &fpdu->iw->responder;
    RdmaCompletion completion = { .opcode = RDMA_OP_SEND,
                                  .byte_count = responder->received };
    IwarpEventKind error;

    if (fpdu->opcode >= RDMAP_SEND_SOLICITED) {
        completion.flags |= RDMA_SOLICITED;
    }
    if (fpdu->opcode == RDMAP_SEND_INVALIDATE ||
        fpdu->opcode == RDMAP_SEND_SOLICITED_INVALIDATE) {
        completion.flags |= RDMA_WITH_INVALIDATE;
        completion.immediate =
            rdma_get(fpdu->data, ddp_untagged.invalidate_key);
        error = iwarp_invalidate_for_peer(qp, completion.immediate);
        if (error != IWARP_NO_ERROR) {
            return error;
        }
    }
    responder->messages[DDP_SENDS]++;
    responder->received = 0;
    rdma_receive_complete(qp, &completion);
    return IWARP_NO_ERROR;
}

static IwarpEventKind take_send(Fpdu *fpdu)
{
    RdmaQp *qp = fpdu->iw->qp;
    IwarpResponder *responder = &fpdu->iw->responder;
    const RdmaReceiveRequest *request = &qp->queues->receive.request;
    RdmaStatus status;

    if (responder->received > RDMA_MAX_MESSAGE - fpdu->payload_size) {
        return invalid(fpdu, IWARP_ERROR_MESSAGE_TOO_LONG,
                       "its Send is longer than 2 GiB");
    }
    if (!rdma_receive_hold(qp, qp->srq)) {
        return rdma_qp_can_receive(qp)
                   ? invalid(fpdu, IWARP_ERROR_NO_RECEIVE,
                             "it is a Send, and no receive is posted")
                   : IWARP_NO_ERROR;
    }
    qp->denied_access = 0;
    status = rdma_receive_scatter(qp, responder->received, fpdu->payload,
                                  fpdu->payload_size);
    if (status) {
        return status == RDMA_LOCAL_LENGTH_ERROR
                   ? IWARP_ERROR_MESSAGE_TOO_LONG
                   : iwarp_access_error(qp, request->sges, request->sge_count);
    }
    responder->received += fpdu->payload_size;
    return fpdu->last ? complete_send(fpdu) : IWARP_NO_ERROR;
}

static IwarpEventKind take_untagged(Fpdu *fpdu)
{
    const IwarpResponder *responder = &fpdu->iw->responder;
    uint32_t queue = rdma_get(fpdu->data, ddp_untagged.queue);
    uint32_t msn = rdma_get(fpdu->data, ddp_untagged.msn);
    uint32_t offset = rdma_get(fpdu->data, ddp_untagged.offset);
    bool sends = fpdu->opcode != RDMAP_READ_REQUEST;
    uint32_t expected_offset = sends ? responder->received : 0;

    fpdu->origin = sends ? IWARP_FROM_RECEIVE_QUEUE : IWARP_FROM_INBOUND_RDMA;
    if (queue != rdmap_queue(fpdu->opcode)) {
        return invalid(fpdu, IWARP_ERROR_QUEUE_NUMBER,
                       "opcode %u does not belong on queue %u", fpdu->opcode,
                       queue);
    }
    if (msn != responder->messages[queue] + 1) {
        return invalid(fpdu, IWARP_ERROR_MSN, "its MSN is %u, not %u", msn,
                       responder->messages[queue] + 1);
    }
    if (offset != expected_offset) {
        return invalid(fpdu, IWARP_ERROR_MESSAGE_OFFSET,
                       "its message offset is %u, not %u", offset,
                       expected_offset);
    }
    return sends ? take_send(fpdu) : take_read(fpdu);
}

static IwarpEventKind take_terminate(const Fpdu *fpdu, uint32_t end)
{
    const uint8_t *body = fpdu->data + ddp_untagged_size;

    if (end < ddp_untagged_size + rdmap_terminate_size) {
        iwarp_report(fpdu->iw, RDMA_REPORT_ERROR,
                     "the peer sent a Terminate without a cause");
    } else {
        iwarp_report(
            fpdu->iw, RDMA_REPORT_ERROR,
            "the peer sent a Terminate: layer %u, error type %u, code 0x%x",
            (unsigned)rdma_get(body, rdmap_terminate.layer),
            (unsigned)rdma_get(body, rdmap_terminate.type),
            (unsigned)rdma_get(body, rdmap_terminate.code));
    }
    return IWARP_EVENT_TERMINATE_RECEIVED;
}

static IwarpEventKind take_headers(Fpdu *fpdu)
{
    const uint8_t *data = fpdu->data;
    bool tagged = rdma_get(data, iwarp_fpdu.tagged);
    uint32_t start = tagged ? ddp_tagged_size : ddp_untagged_size;
    uint32_t end = mpa_payload_end(data);

    fpdu->opcode = rdma_get(data, iwarp_fpdu.opcode);
    fpdu->last = rdma_get(data, iwarp_fpdu.last);
    if (fpdu->opcode == RDMAP_TERMINATE) {
        return take_terminate(fpdu, end);
    }
    if (end < start) {
        return invalid(fpdu, IWARP_ERROR_SEGMENT_TOO_SMALL,
                       "it is shorter than its headers");
    }
    if (rdma_get(data, iwarp_fpdu.ddp_version) != DDP_VERSION) {
        return invalid(fpdu, IWARP_ERROR_DDP_VERSION,
                       "its DDP version is not 1");
    }
    if (rdma_get(data, iwarp_fpdu.rdmap_version) != RDMAP_VERSION) {
        return invalid(fpdu, IWARP_ERROR_RDMAP_VERSION,
                       "its RDMAP version is not 1");
    }
    if (fpdu->opcode > RDMAP_TERMINATE ||
        tagged != rdmap_is_tagged(fpdu->opcode)) {
        return invalid(fpdu, IWARP_ERROR_OPCODE, "there is no %s opcode %u",
                       tagged ? "tagged" : "untagged", fpdu->opcode);
    }
    fpdu->payload = data + start;
    fpdu->payload_size = end - start;
    if (!tagged) {
        return take_untagged(fpdu);
    }
    return fpdu->opcode == RDMAP_WRITE ? take_write(fpdu) : take_response(fpdu);
}

bool iwarp_is_one_fpdu(const uint8_t *data, uint32_t size)
{
    return size >= iwarp_fpdu_size && size == mpa_size(mpa_payload_end(data));
}

static IwarpEventKind take(Fpdu *fpdu, uint32_t size)
{
    const uint8_t *data = fpdu->data;

    if (!iwarp_is_one_fpdu(data, size)) {
        bool packed =
            size >= iwarp_fpdu_size && size > mpa_size(mpa_payload_end(data));

        return invalid(fpdu,
                       packed ? IWARP_ERROR_SEGMENT_TOO_LARGE
                              : IWARP_ERROR_SEGMENT_TOO_SMALL,
                       "its segment of %u bytes holds %s", size,
                       packed ? "more" : "only a part of it");
    }
    if (!fpdu->iw->connection.ignore_crc && !mpa_crc_is_good(data, size)) {
        return invalid(fpdu, IWARP_ERROR_CRC, "its CRC is wrong");
    }
    return take_headers(fpdu);
}

void iwarp_receive_fpdu(IwarpQp *iw, const uint8_t *data, uint32_t size)
{
    Fpdu fpdu = { .iw = iw, .data = data };
    IwarpEventKind kind = take(&fpdu, size);

    iw->connection.await_peer = false;
    if (kind != IWARP_NO_ERROR) {
        iwarp_halt(iw, &(IwarpEvent){ kind, fpdu.origin, data, size });
    }
}

/* A peer may close before it sees the empty Read that opens a connection. */
bool iwarp_check_close(IwarpQp *iw)
{
    const RdmaSend *read = iw->requester.awaited;
    bool cut_short = iw->qp->queues->receive.held || iw->responder.mid_write;
    bool unanswered = read && (read->length || iw->requester.reads > 1);

    if (iw->halted || (!cut_short && !unanswered)) {
        return true;
    }
    iwarp_report(iw, RDMA_REPORT_ERROR, "the peer closed the connection %s",
                 cut_short ? "within a message" : "with a Read unanswered");
    iwarp_halt(iw, &(IwarpEvent){ .kind = IWARP_ERROR_BAD_CLOSE });
    return false;
}
