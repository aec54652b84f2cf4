/*
 * Shared receive queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/verbs/internal.h"

void rdma_srq_add(RdmaEngine *engine, RdmaSrq *srq)
{
    srq->engine = engine;
    if (srq->cq) {
        srq->cq->users++;
    }
    g_hash_table_insert(engine->srqs, GUINT_TO_POINTER(srq->number), srq);
}

static bool uses(const RdmaQp *qp, const RdmaSrq *srq)
{
    const RdmaReceive *receive = &qp->queues->receive;

    return qp->srq == srq || (receive->held && receive->srq == srq);
}

static void fail_user(void *number, void *qp, void *srq)
{
    if (uses(qp, srq)) {
        rdma_qp_fail(qp, RDMA_EVENT_QP_FATAL);
    }
}

static void forget_in_qp(void *number, void *value, void *srq)
{
    RdmaQp *qp = value;

    if (uses(qp, srq)) {
        qp->queues->receive.held = false;
        rdma_qp_fail(qp, RDMA_EVENT_QP_FATAL);
    }
    if (qp->srq == srq) {
        qp->srq = NULL;
    }
}

void rdma_srq_remove(RdmaSrq *srq)
{
    RdmaEngine *engine = srq->engine;

    if (srq->users) {
        g_hash_table_foreach(engine->qps, forget_in_qp, srq);
    }
    if (srq->cq) {
        srq->cq->users--;
    }
    g_hash_table_remove(engine->srqs, GUINT_TO_POINTER(srq->number));
}

void rdma_srq_mark_failed(RdmaSrq *srq)
{
    if (!srq->failed) {
        srq->failed = true;
        rdma_engine_raise(srq->engine, RDMA_EVENT_SRQ_ERROR, srq->number);
    }
}

void rdma_srq_fail(RdmaSrq *srq)
{
    rdma_srq_mark_failed(srq);
    g_hash_table_foreach(srq->engine->qps, fail_user, srq);
}
