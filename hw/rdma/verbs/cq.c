/*
 * Completion queues: overrun, arming and failure.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/verbs/internal.h"

#define MAX_FUTILE_ARMINGS 8
#define FUTILE_EVENT_DELAY (200 * RDMA_US)

static void notify(RdmaCq *cq)
{
    cq->arm = RDMA_DISARMED;
    cq->held_back = 0;
    rdma_timer_stop(&cq->moderation_timer);
    cq->engine->front->notify(cq);
}

static void moderation_elapsed(RdmaTimer *timer)
{
    notify(RDMA_CONTAINER(timer, RdmaCq, moderation_timer));
}

static void notify_moderately(RdmaCq *cq, unsigned entries)
{
    cq->held_back += MIN(entries, UINT16_MAX);
    if (!cq->moderation_us || cq->held_back >= cq->moderation_count) {
        notify(cq);
    } else if (!rdma_timer_running(&cq->moderation_timer)) {
        rdma_timer_start(&cq->moderation_timer, cq->moderation_us * RDMA_US);
    }
}

void rdma_cq_add(RdmaEngine *engine, RdmaCq *cq)
{
    cq->engine = engine;
    rdma_timer_init(&cq->moderation_timer, engine->host, moderation_elapsed);
    g_hash_table_insert(engine->cqs, GUINT_TO_POINTER(cq->number), cq);
}

static void forget_in_qp(void *number, void *value, void *cq)
{
    RdmaQp *qp = value;
    bool sends = qp->send_cq == cq;
    bool receives = qp->receive_cq == cq;

    if (sends) {
        qp->send_cq = NULL;
    }
    if (receives) {
        qp->receive_cq = NULL;
    }
    if (sends || receives) {
        rdma_qp_fail(qp, RDMA_EVENT_QP_FATAL);
    }
}

static void forget_in_srq(void *number, void *value, void *cq)
{
    RdmaSrq *srq = value;

    if (srq->cq == cq) {
        srq->cq = NULL;
        rdma_srq_fail(srq);
    }
}

void rdma_cq_remove(RdmaCq *cq)
{
    RdmaEngine *engine = cq->engine;

    cq->failed = true;
    rdma_timer_destroy(&cq->moderation_timer);
    if (cq->users) {
        g_hash_table_foreach(engine->qps, forget_in_qp, cq);
        g_hash_table_foreach(engine->srqs, forget_in_srq, cq);
    }
    g_hash_table_remove(engine->cqs, GUINT_TO_POINTER(cq->number));
}

static void fail_if_cq_failed(void *number, void *value, void *unused)
{
    RdmaQp *qp = value;

    if ((qp->send_cq && qp->send_cq->failed) ||
        (qp->receive_cq && qp->receive_cq->failed)) {
        rdma_qp_fail(qp, RDMA_EVENT_QP_FATAL);
    }
}

static void fail_srq_if_cq_failed(void *number, void *value, void *unused)
{
    RdmaSrq *srq = value;

    if (srq->cq && srq->cq->failed) {
        rdma_srq_mark_failed(srq);
    }
}

/* A task, because a CQ fails in the middle of some QP's work. */
void rdma_cq_fail_users(RdmaTask *task)
{
    RdmaEngine *engine = RDMA_CONTAINER(task, RdmaEngine, cq_failure_task);

    g_hash_table_foreach(engine->qps, fail_if_cq_failed, NULL);
    g_hash_table_foreach(engine->srqs, fail_srq_if_cq_failed, NULL);
}

void rdma_cq_fail(RdmaCq *cq, RdmaEvent event)
{
    if (!cq->failed) {
        cq->failed = true;
        rdma_engine_raise(cq->engine, event, cq->number);
    }
    rdma_task_schedule(&cq->engine->cq_failure_task);
}

/*
 * A card's event takes time. Ours is there when the doorbell write returns, so
 * an interrupt handler that arms without consuming would never find its end.
 */
static void notify_again(RdmaCq *cq, uint32_t consumed)
{
    if (cq->rearmed_at != consumed) {
        cq->rearmed_at = consumed;
        cq->futile_armings = 0;
    }
    cq->held_back = 0;
    if (cq->futile_armings < MAX_FUTILE_ARMINGS) {
        cq->futile_armings++;
        notify_moderately(cq, cq->produced - consumed);
    } else if (!rdma_timer_running(&cq->moderation_timer)) {
        rdma_timer_start(&cq->moderation_timer, FUTILE_EVENT_DELAY);
    }
}

void rdma_cq_arm(RdmaCq *cq, RdmaArm arm, uint32_t consumed)
{
    uint32_t waiting = cq->produced - consumed;

    cq->arm = MAX(cq->arm, arm);
    if (cq->arm == RDMA_ARMED
            ? waiting
            : cq->has_solicited && cq->last_solicited - consumed < waiting) {
        notify_again(cq, consumed);
    }
}

static bool has_room(RdmaCq *cq)
{
    if (cq->ignore_overrun || cq->produced - cq->consumed < cq->capacity) {
        return true;
    }
    cq->consumed = cq->engine->front->count_consumed(cq);
    return cq->produced - cq->consumed < cq->capacity;
}

bool rdma_cq_reserve(RdmaCq *cq, RdmaQp *qp)
{
    if (cq->failed) {
        if (qp->state != RDMA_QP_ERROR) {
            rdma_task_schedule(&qp->engine->cq_failure_task);
        }
        return false;
    }
    if (!has_room(cq)) {
        rdma_report(qp->engine->host, RDMA_REPORT_ERROR, qp->number,
                    "CQ 0x%x overran: all of its %u entries are unconsumed",
                    cq->number, cq->capacity);
        rdma_cq_fail(cq, RDMA_EVENT_CQ_OVERRUN);
        return false;
    }
    return true;
}

void rdma_cq_commit(RdmaCq *cq, RdmaQp *qp, bool written, bool solicited)
{
    if (cq->failed) {
        return;
    }
    if (!written) {
        rdma_report(qp->engine->host, RDMA_REPORT_ERROR, qp->number,
                    "entry %u of CQ 0x%x cannot be written", cq->produced,
                    cq->number);
        rdma_cq_fail(cq, RDMA_EVENT_CQ_ACCESS_ERROR);
        return;
    }
    if (solicited) {
        cq->has_solicited = true;
        cq->last_solicited = cq->produced;
    }
    cq->produced++;
    if (cq->arm == RDMA_ARMED || (cq->arm && solicited)) {
        notify_moderately(cq, 1);
    }
}

void rdma_cq_push(RdmaCq *cq, const RdmaCompletion *completion)
{
    RdmaQp *qp = completion->qp;
    const RdmaFrontOps *front = qp->engine->front;
    bool solicited = completion->status || (completion->flags & RDMA_RECEIVE &&
                                            completion->flags & RDMA_SOLICITED);

    if (!cq ||
        (completion->status == RDMA_FLUSHED && front->is_implied &&
         front->is_implied(completion)) ||
        !rdma_cq_reserve(cq, qp)) {
        return;
    }
    RDMA_OBSERVE(qp->engine, completed, cq, completion);
    rdma_cq_commit(cq, qp, front->write_completion(cq, completion), solicited);
}
