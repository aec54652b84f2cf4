/*
 * Send requests from fetch to completion.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/verbs/internal.h"

#define OP(name)     (1u << RDMA_OP_##name)
#define DATAGRAM_OPS (OP(SEND) | OP(NOP))
#define UNRELIABLE_OPS                                                         \
    (DATAGRAM_OPS | OP(WRITE) | OP(INVALIDATE) | OP(REGISTER) | OP(BIND))
#define RELIABLE_OPS                                                           \
    (UNRELIABLE_OPS | OP(READ) | OP(COMPARE_SWAP) | OP(FETCH_ADD))

static const unsigned allowed_opcodes[] = {
    [RDMA_QP_RC] = RELIABLE_OPS,
    [RDMA_QP_XRC] = RELIABLE_OPS,
    [RDMA_QP_UC] = UNRELIABLE_OPS,
    [RDMA_QP_UD] = DATAGRAM_OPS | OP(PACKET),
    [RDMA_QP_SMI] = DATAGRAM_OPS | OP(PACKET),
    [RDMA_QP_GSI] = DATAGRAM_OPS | OP(PACKET),
    [RDMA_QP_RAW_PACKET] = OP(NOP) | OP(PACKET),
    [RDMA_QP_RAW_ETHERTYPE] = OP(NOP) | OP(PACKET),
    [RDMA_QP_LOCAL] = OP(NOP) | OP(INVALIDATE) | OP(REGISTER) | OP(BIND),
};

void rdma_send_fail(RdmaQp *qp, RdmaSend *send, RdmaStatus status,
                    const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    rdma_vreport(qp->engine->host, RDMA_REPORT_ERROR, qp->number, format,
                 arguments, "%s ", rdma_opcode_name(send->request.opcode));
    va_end(arguments);
    send->request.status = status;
}

/* Returns the request with its arrays cut to size, or NULL. */
static RdmaSend *take_from_ring(RdmaQp *qp)
{
    RdmaSge sges[RDMA_MAX_SGES];
    uint8_t inline_data[RDMA_MAX_INLINE];
    RdmaSendRequest request = { .sges = sges, .inline_data = inline_data };
    RdmaFetch fetch;
    RdmaSend *send;

    if (!qp->queues->rung) {
        return NULL;
    }
    fetch = qp->engine->front->fetch_send(qp, &request);
    if (fetch != RDMA_FETCHED) {
        qp->queues->rung = false;
        if (fetch == RDMA_UNREADABLE && qp->state != RDMA_QP_ERROR) {
            rdma_report(qp->engine->host, RDMA_REPORT_ERROR, qp->number,
                        "its send queue cannot be read");
            rdma_qp_fail(qp, RDMA_EVENT_QP_FATAL);
        }
        return NULL;
    }
    RDMA_OBSERVE(qp->engine, send_fetched, qp, &request);

    send = g_malloc(sizeof(*send) + request.sge_count * sizeof(*sges) +
                    request.inline_size);
    *send = (RdmaSend){ .request = request };
    send->request.sges =
        memcpy(send->storage, sges, request.sge_count * sizeof(*sges));
    send->request.inline_data = memcpy(send->storage + request.sge_count,
                                       inline_data, request.inline_size);
    return send;
}

static void validate(RdmaQp *qp, RdmaSend *send)
{
    const RdmaSendRequest *request = &send->request;
    RdmaOpcode opcode = request->opcode;
    uint32_t limit = MIN(qp->attributes.max_message, RDMA_MAX_MESSAGE);
    uint64_t length = request->inline_size +
                      rdma_sges_length(request->sges, request->sge_count);
    bool gets_data = opcode == RDMA_OP_READ || rdma_opcode_is_atomic(opcode);

    if (!(allowed_opcodes[qp->type] & 1u << opcode) ||
        (request->flags & RDMA_WITH_INVALIDATE && opcode == RDMA_OP_SEND &&
         !rdma_qp_is_reliable(qp))) {
        rdma_send_fail(qp, send, RDMA_LOCAL_OPERATION_ERROR,
                       "of this kind is not possible on a %s QP",
                       rdma_qp_type_name(qp->type));
    } else if (gets_data && request->inline_size) {
        rdma_send_fail(qp, send, RDMA_LOCAL_OPERATION_ERROR,
                       "has %u bytes of inline data", request->inline_size);
    } else if (length > limit) {
        rdma_send_fail(qp, send, RDMA_LOCAL_LENGTH_ERROR,
                       "of %" PRIu64 " bytes exceeds the QP's limit of %u",
                       length, limit);
    } else if (rdma_opcode_is_atomic(opcode) && length != sizeof(uint64_t)) {
        rdma_send_fail(qp, send, RDMA_LOCAL_LENGTH_ERROR,
                       "has a buffer of %" PRIu64 " bytes instead of 8",
                       length);
    } else if (!rdma_opcode_is_local(opcode)) {
        send->length = length;
    }
}

RdmaSend *rdma_send_fetch(RdmaQp *qp)
{
    RdmaQpQueues *queues = qp->queues;
    unsigned most = qp->engine->outstanding < RDMA_MAX_OUTSTANDING_IN_ALL
                        ? RDMA_MAX_OUTSTANDING
                        : 1;
    RdmaSend *send;

    if (qp->state != RDMA_QP_RTS || queues->outstanding >= most) {
        return NULL;
    }
    send = take_from_ring(qp);
    if (!send) {
        return NULL;
    }
    if (!send->request.status) {
        validate(qp, send);
    }
    *(queues->oldest ? &queues->newest->next : &queues->oldest) = send;
    queues->newest = send;
    queues->outstanding++;
    qp->engine->outstanding++;
    return send;
}

static RdmaSend *take_oldest(RdmaQp *qp)
{
    RdmaSend *send = qp->queues->oldest;

    qp->queues->oldest = send->next;
    qp->queues->outstanding--;
    qp->engine->outstanding--;
    return send;
}

static void complete_and_free(RdmaQp *qp, RdmaSend *send, RdmaStatus status)
{
    const RdmaSendRequest *request = &send->request;

    if (status || request->flags & RDMA_SIGNALED) {
        rdma_cq_push(qp->send_cq, &(RdmaCompletion){
                                      .qp = qp,
                                      .tag = request->tag,
                                      .status = status,
                                      .opcode = request->opcode,
                                      .flags = request->flags,
                                      .byte_count = send->length,
                                  });
    }
    g_free(send);
}

void rdma_send_complete(RdmaQp *qp)
{
    RdmaSend *send = take_oldest(qp);
    RdmaStatus status = send->request.status;

    complete_and_free(qp, send, status);
    if (status) {
        rdma_qp_enter(qp, rdma_qp_is_reliable(qp) ||
                                  qp->type == RDMA_QP_LOCAL ||
                                  qp->engine->lacks_sqe
                              ? RDMA_QP_ERROR
                              : RDMA_QP_SQE);
    } else {
        rdma_qp_check_drained(qp);
    }
}

void rdma_send_discard_all(RdmaQp *qp, bool flush)
{
    while (qp->queues->oldest) {
        RdmaSend *send = take_oldest(qp);

        if (flush) {
            complete_and_free(qp, send, RDMA_FLUSHED);
        } else {
            g_free(send);
        }
    }
}

bool rdma_send_flush_one(RdmaQp *qp)
{
    RdmaSend *send = take_from_ring(qp);

    if (!send) {
        return false;
    }
    complete_and_free(qp, send, RDMA_FLUSHED);
    return true;
}

static bool copy(RdmaQp *qp, RdmaSend *send, RdmaAccess access, uint32_t offset,
                 void *data, uint32_t size)
{
    RdmaMemoryRequest memory = {
        .what = access == RDMA_LOCAL_READ ? "a gather" : "a scatter",
        .qp = qp,
        .pd = qp->pd,
        .access = access,
    };

    if (!rdma_sges_copy(&memory, send->request.sges, offset, data, size)) {
        send->request.status = RDMA_LOCAL_PROTECTION_ERROR;
        return false;
    }
    return true;
}

bool rdma_send_gather(RdmaQp *qp, RdmaSend *send, uint32_t offset, void *data,
                      uint32_t size)
{
    uint32_t inline_size = send->request.inline_size;
    uint32_t done = 0;

    if (offset < inline_size) {
        done = MIN(size, inline_size - offset);
        memcpy(data, send->request.inline_data + offset, done);
    }
    return copy(qp, send, RDMA_LOCAL_READ, offset + done - inline_size,
                (uint8_t *)data + done, size - done);
}

bool rdma_send_scatter(RdmaQp *qp, RdmaSend *send, uint32_t offset,
                       const void *data, uint32_t size)
{
    return copy(qp, send, RDMA_LOCAL_WRITE, offset, (void *)data, size);
}
