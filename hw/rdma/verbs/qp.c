/*
 * Queue pairs and their states.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/verbs/internal.h"

#define FROM(state) (1u << RDMA_QP_##state)

/* The states from which software may enter each. */
static const unsigned transitions[] = {
    [RDMA_QP_RESET] = ~0u,
    [RDMA_QP_INIT] = FROM(RESET) | FROM(INIT),
    [RDMA_QP_RTR] = FROM(INIT),
    [RDMA_QP_RTS] = FROM(RTR) | FROM(RTS) | FROM(SQD) | FROM(SQE),
    [RDMA_QP_SQD] = FROM(RTS) | FROM(SQD),
    [RDMA_QP_SQE] = 0,
    [RDMA_QP_ERROR] = ~0u,
};

static void poll_for_flush(RdmaTimer *timer)
{
    rdma_qp_wake(RDMA_CONTAINER(timer, RdmaQpQueues, flush_poll)->qp);
}

static void count_use(RdmaQp *qp, int change)
{
    if (qp->send_cq) {
        qp->send_cq->users += change;
    }
    if (qp->receive_cq) {
        qp->receive_cq->users += change;
    }
    if (qp->srq) {
        qp->srq->users += change;
    }
}

bool rdma_qp_add(RdmaEngine *engine, RdmaQp *qp)
{
    RdmaQpQueues *queues;

    if (rdma_table_find(engine->qps, qp->number)) {
        return false;
    }
    queues = g_new0(RdmaQpQueues, 1);
    queues->qp = qp;
    queues->turn.data = qp;
    queues->has_receive_ring = !qp->srq && qp->type != RDMA_QP_XRC;
    rdma_timer_init(&queues->flush_poll, engine->host, poll_for_flush);
    qp->queues = queues;
    qp->engine = engine;
    qp->state = RDMA_QP_RESET;
    count_use(qp, 1);
    rdma_qp_transport(qp)->attach(qp);
    g_hash_table_insert(engine->qps, GUINT_TO_POINTER(qp->number), qp);
    return true;
}

RdmaQp *rdma_qp_find(RdmaEngine *engine, uint32_t number)
{
    if (!engine->last_qp || engine->last_qp->number != number) {
        engine->last_qp = rdma_table_find(engine->qps, number);
    }
    return engine->last_qp;
}

void rdma_qp_remove(RdmaQp *qp)
{
    rdma_qp_enter(qp, RDMA_QP_RESET);
    rdma_qp_transport(qp)->detach(qp);
    count_use(qp, -1);
    qp->engine->last_qp = NULL;
    g_hash_table_remove(qp->engine->qps, GUINT_TO_POINTER(qp->number));
    g_free(qp->queues->receive.request.sges);
    g_clear_pointer(&qp->queues, g_free);
}

void rdma_qp_raise(RdmaQp *qp, RdmaEvent event)
{
    rdma_engine_raise(qp->engine, event, qp->number);
}

void rdma_qp_check_drained(RdmaQp *qp)
{
    if (qp->draining && !qp->queues->outstanding) {
        qp->draining = false;
        if (qp->attributes.notify_drained) {
            rdma_qp_raise(qp, RDMA_EVENT_SQ_DRAINED);
        }
    }
}

void rdma_qp_enter(RdmaQp *qp, RdmaQpState state)
{
    RdmaQpState old = qp->state;

    rdma_qp_transport(qp)->enter(qp, state);
    qp->state = state;
    qp->draining = state == RDMA_QP_SQD && (old != state || qp->draining);
    rdma_qp_unschedule(qp);

    switch (state) {
    case RDMA_QP_RESET:
        rdma_send_discard_all(qp, false);
        rdma_receive_release(qp);
        rdma_timer_destroy(&qp->queues->flush_poll);
        qp->queues->rung = false;
        qp->queues->flush_interval = 0;
        break;
    case RDMA_QP_SQD:
        rdma_qp_check_drained(qp);
        break;
    case RDMA_QP_SQE:
        rdma_send_discard_all(qp, true);
        rdma_qp_wake(qp);
        break;
    case RDMA_QP_ERROR:
        if (old != state && qp->engine->front->qp_stops) {
            qp->engine->front->qp_stops(qp);
        }
        rdma_send_discard_all(qp, true);
        rdma_receive_flush_held(qp);
        if (qp->srq && old != state) {
            rdma_qp_raise(qp, RDMA_EVENT_LAST_WQE);
        }
        rdma_qp_wake(qp);
        break;
    default:
        break;
    }
}

bool rdma_qp_modify(RdmaQp *qp, RdmaQpState state,
                    const RdmaQpAttributes *attributes)
{
    bool working = state >= RDMA_QP_RTR && state != RDMA_QP_ERROR;

    attributes = attributes ?: &qp->attributes;
    if (!(transitions[state] & 1u << qp->state) ||
        (working && !rdma_qp_transport(qp)->accepts(qp, attributes))) {
        return false;
    }
    if (working || state == RDMA_QP_INIT) {
        qp->attributes = *attributes;
    }
    rdma_qp_enter(qp, state);
    if (state >= RDMA_QP_RTS) {
        rdma_qp_run(qp);
    }
    return true;
}

void rdma_qp_fail(RdmaQp *qp, RdmaEvent event)
{
    if (qp->state != RDMA_QP_RESET && qp->state != RDMA_QP_ERROR) {
        rdma_qp_raise(qp, event);
        rdma_qp_enter(qp, RDMA_QP_ERROR);
    }
}

RdmaQpStatus rdma_qp_status(const RdmaQp *qp)
{
    RdmaQpStatus status = { .outstanding = qp->queues->outstanding };

    rdma_qp_transport(qp)->describe(qp, &status);
    if (!rdma_qp_can_send(qp)) {
        status.waiting_for = "a state change";
    } else if (qp->queues->waiting_in == &qp->engine->blocked) {
        status.waiting_for = "room on the link";
    } else if (qp->queues->waiting_in) {
        status.waiting_for = "its turn";
    } else if (!status.waiting_for) {
        status.waiting_for =
            qp->state == RDMA_QP_SQD ? "a state change" : "a doorbell";
    }
    return status;
}
