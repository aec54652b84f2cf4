/*
 * Receive requests from fetch to completion.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/verbs/internal.h"

static void check_limit(RdmaSrq *srq)
{
    if (srq->limit && srq->engine->front->count_shared(srq) < srq->limit) {
        srq->limit = 0;
        rdma_engine_raise(srq->engine, RDMA_EVENT_SRQ_LIMIT, srq->number);
    }
}

static RdmaFetch take_from_ring(RdmaQp *qp, RdmaSrq *srq)
{
    const RdmaFrontOps *front = qp->engine->front;
    RdmaReceive *receive = &qp->queues->receive;
    RdmaSge sges[RDMA_MAX_SGES];
    RdmaReceiveRequest request = { .sges = sges };
    RdmaFetch fetch = srq ? front->fetch_shared(srq, &request)
                          : front->fetch_receive(qp, &request);

    if (fetch != RDMA_FETCHED) {
        return fetch;
    }
    RDMA_OBSERVE(qp->engine, receive_fetched, qp, &request);

    request.sges = receive->request.sges;
    if (request.sge_count > receive->sge_room) {
        receive->sge_room = request.sge_count;
        request.sges = g_renew(RdmaSge, request.sges, request.sge_count);
    }
    for (unsigned i = 0; i < request.sge_count; i++) {
        request.sges[i] = sges[i];
    }
    receive->held = true;
    receive->request = request;
    receive->length = rdma_sges_length(sges, request.sge_count);
    receive->srq = srq;
    if (srq) {
        srq->users++;
        check_limit(srq);
    }
    return RDMA_FETCHED;
}

bool rdma_receive_hold(RdmaQp *qp, RdmaSrq *srq)
{
    RdmaFetch fetch;

    if (qp->queues->receive.held) {
        return true;
    }
    fetch = srq && srq->failed ? RDMA_UNREADABLE : take_from_ring(qp, srq);
    if (fetch == RDMA_UNREADABLE) {
        rdma_report(qp->engine->host, RDMA_REPORT_ERROR, qp->number,
                    "its %sreceive queue cannot be read", srq ? "shared " : "");
        if (srq) {
            rdma_srq_fail(srq);
        }
        rdma_qp_fail(qp, RDMA_EVENT_QP_FATAL);
    }
    qp->counters.without_receive += fetch == RDMA_EMPTY;
    return fetch == RDMA_FETCHED;
}

RdmaStatus rdma_receive_scatter(RdmaQp *qp, uint64_t offset, const void *data,
                                uint32_t size)
{
    RdmaReceive *receive = &qp->queues->receive;
    RdmaMemoryRequest memory = {
        .what = "a receive",
        .qp = qp,
        .pd = receive->srq ? receive->srq->pd : qp->pd,
        .access = RDMA_LOCAL_WRITE,
    };

    if (receive->request.status) {
        return receive->request.status;
    }
    if (offset + size > receive->length) {
        rdma_report(qp->engine->host, RDMA_REPORT_ERROR, qp->number,
                    "a message that needs at least %" PRIu64
                    " bytes met a receive request of %" PRIu64,
                    offset + size, receive->length);
        return RDMA_LOCAL_LENGTH_ERROR;
    }
    return rdma_sges_copy(&memory, receive->request.sges, offset, (void *)data,
                          size)
               ? RDMA_SUCCESS
               : RDMA_LOCAL_PROTECTION_ERROR;
}

void rdma_receive_release(RdmaQp *qp)
{
    RdmaReceive *receive = &qp->queues->receive;

    if (receive->held && receive->srq) {
        receive->srq->users--;
    }
    receive->held = false;
}

static void complete(RdmaQp *qp, RdmaCompletion *completion)
{
    RdmaReceive *receive = &qp->queues->receive;

    completion->qp = qp;
    completion->srq = receive->srq;
    completion->tag = receive->request.tag;
    completion->flags |= RDMA_RECEIVE;
    rdma_cq_push(qp->type == RDMA_QP_XRC ? receive->srq->cq : qp->receive_cq,
                 completion);
    rdma_receive_release(qp);
}

void rdma_receive_complete(RdmaQp *qp, RdmaCompletion *completion)
{
    complete(qp, completion);
    if (completion->status) {
        rdma_qp_enter(qp, RDMA_QP_ERROR);
    }
}

void rdma_receive_flush_held(RdmaQp *qp)
{
    if (qp->queues->receive.held) {
        complete(qp, &(RdmaCompletion){ .status = RDMA_FLUSHED });
    }
}

bool rdma_receive_flush_one(RdmaQp *qp)
{
    if (take_from_ring(qp, NULL) != RDMA_FETCHED) {
        return false;
    }
    rdma_receive_flush_held(qp);
    return true;
}
