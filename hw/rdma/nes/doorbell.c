/*
 * The doorbells of work queues and CQs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

static bool is_own(Nes *nes, uint32_t pd, uint32_t owner, const char *kind,
                   uint32_t number)
{
    if (pd != NES_ANY_PD && pd != owner) {
        rdma_report_rule(&nes->adapter.host, RDMA_RULE_DEAD_DOORBELL,
                         RDMA_NO_QP,
                         "a doorbell for %s 0x%x, of PD 0x%x, came from the "
                         "page of PD 0x%x",
                         kind, number, owner, pd);
    }
    return pd == NES_ANY_PD || pd == owner;
}

static void report_missing(Nes *nes, const char *kind, uint32_t number)
{
    rdma_report_rule(&nes->adapter.host, RDMA_RULE_DEAD_DOORBELL, RDMA_NO_QP,
                     "a doorbell names %s 0x%x, which does not exist", kind,
                     number);
}

static bool post(Nes *nes, uint32_t number, NesWorkQueue *queue, unsigned count)
{
    uint64_t waiting = queue->posted + count - queue->fetched;

    if (waiting > queue->ring.size) {
        rdma_report_rule(&nes->adapter.host, RDMA_RULE_QUEUE_OVERRUN, number,
                         "a doorbell makes %" PRIu64
                         " WQEs wait in a ring of %u",
                         waiting, queue->ring.size);
        return false;
    }
    queue->posted += count;
    return true;
}

static void ring_qp(Nes *nes, NesQp *qp, bool send, unsigned count)
{
    NesWorkQueue *queue = send ? &qp->send : &qp->receive;
    RdmaQp *base = &qp->base;

    /* The library goes on posting to a QP that has been flushed. */
    if (queue->flushed || !post(nes, base->number, queue, count) || !send) {
        return;
    }
    /* One bad frame does not stop a NIC. */
    if (base->state == RDMA_QP_SQE) {
        rdma_qp_modify(base, RDMA_QP_RTS, NULL);
    }
    rdma_qp_doorbell(base);
}

void nes_ring_wq(Nes *nes, uint32_t pd, uint32_t value)
{
    uint32_t doorbell = cpu_to_le32(value);
    uint32_t number = rdma_get(&doorbell, nes_wq_doorbell.qp);
    unsigned count = rdma_get(&doorbell, nes_wq_doorbell.count);
    bool send = rdma_get(&doorbell, nes_wq_doorbell.send);
    NesQp *qp = nes_find_qp(nes, number);

    rdma_trace_doorbell(&nes->adapter, send ? "send" : "receive", number,
                        count);
    if (qp) {
        if (is_own(nes, pd, qp->base.pd, "QP", number)) {
            ring_qp(nes, qp, send, count);
        }
    } else if (number != NES_CONTROL_QUEUE || !send ||
               !nes->state.control.ring.size) {
        report_missing(nes, "QP", number);
    } else if (is_own(nes, pd, 0, "QP", number) &&
               post(nes, number, &nes->state.control, count)) {
        nes_run_commands(nes);
    }
}

static void consume(Nes *nes, NesCq *cq, unsigned count)
{
    uint32_t waiting = cq->base.produced - cq->consumed;

    if (count > waiting) {
        rdma_report_rule(&nes->adapter.host, RDMA_RULE_QUEUE_OVERRUN,
                         RDMA_NO_QP,
                         "a doorbell frees %u entries of CQ 0x%x, which has %u",
                         count, cq->base.number, waiting);
    }
    cq->consumed += MIN(count, waiting);
    cq->polled |= count != 0;
}

void nes_ring_cq(Nes *nes, uint32_t pd, uint32_t value)
{
    uint32_t doorbell = cpu_to_le32(value);
    uint32_t number = rdma_get(&doorbell, nes_cq_doorbell.cq);
    bool any = rdma_get(&doorbell, nes_cq_doorbell.arm);
    bool arms = any || rdma_get(&doorbell, nes_cq_doorbell.arm_solicited);
    NesCq *cq = nes_find_cq(nes, number);

    rdma_trace_doorbell(&nes->adapter, arms ? "cq-arm" : "cq-consume", number,
                        value);
    if (!cq) {
        report_missing(nes, "CQ", number);
        return;
    }
    if (!is_own(nes, pd, cq->doorbell_pd, "CQ", number)) {
        return;
    }
    consume(nes, cq, rdma_get(&doorbell, nes_cq_doorbell.consumed));
    if (rdma_get(&doorbell, nes_cq_doorbell.disarm)) {
        cq->base.arm = RDMA_DISARMED;
    } else if (arms) {
        rdma_cq_arm(&cq->base, any ? RDMA_ARMED : RDMA_ARMED_SOLICITED,
                    cq->consumed);
    }
    /* A DESTROY_QP may be waiting for the driver to see a diverted frame. */
    if (number - NES_MANAGEMENT_QUEUE < NES_MANAGEMENT_QUEUES) {
        nes_run_commands(nes);
    }
}
