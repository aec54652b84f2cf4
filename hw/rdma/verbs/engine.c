/*
 * The engine's tables, and the order in which QPs get to transmit.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/verbs/internal.h"

/* Bytes that one QP sends before the next has a turn, and that all send. */
#define TURN_BUDGET  (80 * 1024)
#define BATCH_BUDGET (4 * TURN_BUDGET)

/* Posting a receive rings no doorbell, so a QP in ERROR polls, ever less. */
#define FLUSH_POLL_FIRST (100 * RDMA_US)
#define FLUSH_POLL_LAST  (500 * RDMA_MS)

void rdma_qp_unschedule(RdmaQp *qp)
{
    RdmaQpQueues *queues = qp->queues;

    if (queues->waiting_in) {
        g_queue_unlink(queues->waiting_in, &queues->turn);
        queues->waiting_in = NULL;
    }
}

static void wait_in(RdmaQp *qp, GQueue *queue)
{
    rdma_qp_unschedule(qp);
    g_queue_push_tail_link(queue, &qp->queues->turn);
    qp->queues->waiting_in = queue;
}

void rdma_qp_wake(RdmaQp *qp)
{
    if (!qp->queues->waiting_in) {
        wait_in(qp, &qp->engine->ready);
        rdma_task_schedule(&qp->engine->send_task);
    }
}

void rdma_engine_unblock(RdmaEngine *engine)
{
    while (engine->blocked.head) {
        wait_in(engine->blocked.head->data, &engine->ready);
        rdma_task_schedule(&engine->send_task);
    }
}

static RdmaProgress flush_rings(RdmaQp *qp, int *budget)
{
    RdmaQpQueues *queues = qp->queues;
    bool receives_too = qp->state == RDMA_QP_ERROR && queues->has_receive_ring;

    while (rdma_send_flush_one(qp) ||
           (receives_too && rdma_receive_flush_one(qp))) {
        queues->flush_interval = 0;
        *budget -= RDMA_WORK_COST;
        if (*budget <= 0) {
            return RDMA_MORE;
        }
    }
    if (receives_too) {
        queues->flush_interval = CLAMP(queues->flush_interval * 3 / 2,
                                       FLUSH_POLL_FIRST, FLUSH_POLL_LAST);
        rdma_timer_start(&queues->flush_poll, queues->flush_interval);
    }
    return RDMA_IDLE;
}

/* Returns how much of @budget it used. */
static int take_turn(RdmaQp *qp, int budget)
{
    RdmaEngine *engine = qp->engine;
    RdmaProgress progress = RDMA_IDLE;
    int left = budget - RDMA_WORK_COST;

    rdma_qp_unschedule(qp);
    if (rdma_qp_can_receive(qp)) {
        progress = rdma_qp_transport(qp)->transmit(qp, &left);
    }
    if (qp->state == RDMA_QP_SQE || qp->state == RDMA_QP_ERROR) {
        progress = flush_rings(qp, &left);
    }
    if (progress == RDMA_BLOCKED) {
        wait_in(qp, &engine->blocked);
    } else if (progress == RDMA_MORE) {
        rdma_qp_wake(qp);
    }
    return budget - left;
}

void rdma_qp_run(RdmaQp *qp)
{
    RdmaTransport *transport = qp->engine->transport;

    take_turn(qp, BATCH_BUDGET);
    transport->ops->flush(transport);
}

void rdma_qp_doorbell(RdmaQp *qp)
{
    qp->queues->rung = true;
    /* One that is in line keeps its place, so that none starves. */
    if (!qp->queues->waiting_in) {
        rdma_qp_run(qp);
    }
}

static void send_batch(RdmaTask *task)
{
    RdmaEngine *engine = RDMA_CONTAINER(task, RdmaEngine, send_task);
    int budget = BATCH_BUDGET;

    while (engine->ready.head && budget > 0) {
        budget -= take_turn(engine->ready.head->data, TURN_BUDGET);
    }
    engine->transport->ops->flush(engine->transport);
    if (engine->ready.head) {
        rdma_task_schedule(task);
    } else {
        rdma_task_cancel(task);
    }
}

void rdma_engine_raise(RdmaEngine *engine, RdmaEvent event, uint32_t number)
{
    RDMA_OBSERVE(engine, event_raised, engine, event, number);
    engine->front->raise_event(engine, event, number);
}

void rdma_engine_init(RdmaEngine *engine)
{
    engine->qps = g_hash_table_new(NULL, NULL);
    engine->cqs = g_hash_table_new(NULL, NULL);
    engine->srqs = g_hash_table_new(NULL, NULL);
    engine->keys = g_hash_table_new(NULL, NULL);
    engine->ahs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    engine->page_cache = rdma_page_cache_new();
    rdma_task_init(&engine->send_task, engine->host, send_batch);
    rdma_task_init(&engine->cq_failure_task, engine->host, rdma_cq_fail_users);
    g_queue_init(&engine->ready);
    g_queue_init(&engine->blocked);
}

void rdma_engine_destroy(RdmaEngine *engine)
{
    rdma_task_cancel(&engine->send_task);
    rdma_task_cancel(&engine->cq_failure_task);
    g_hash_table_unref(engine->qps);
    g_hash_table_unref(engine->cqs);
    g_hash_table_unref(engine->srqs);
    g_hash_table_unref(engine->keys);
    g_hash_table_unref(engine->ahs);
    g_free(engine->page_cache);
}
