/*
 * The doorbells of QPs, CQs and SRQs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"

static const char *const names[BNXT_DB_NULL + 1] = {
    [BNXT_DB_SQ] = "send",
    [BNXT_DB_RQ] = "receive",
    [BNXT_DB_SRQ] = "srq",
    [BNXT_DB_SRQ_ARM] = "srq-arm",
    [BNXT_DB_SRQ_ARM_ENABLE] = "srq-enable",
    [BNXT_DB_CQ] = "cq",
    [BNXT_DB_CQ_ARM_SOLICITED] = "cq-arm",
    [BNXT_DB_CQ_ARM_ALL] = "cq-arm",
    [BNXT_DB_CQ_ARM_ENABLE] = "cq-enable",
    [BNXT_DB_CQ_CUTOFF_ACK] = "cq-resized",
    [BNXT_DB_NULL] = "null",
};

static bool only_enables(const BnxtDoorbell *doorbell)
{
    return doorbell->type == BNXT_DB_CQ_ARM_ENABLE ||
           doorbell->type == BNXT_DB_SRQ_ARM_ENABLE;
}

/*
 * @page is that of the queue's owner, or NULL without such a queue. The kernel
 * may ring for any, and enables a queue for a notification that outlived it.
 */
static bool may_ring(Bnxt *bnxt, const BnxtDoorbell *doorbell,
                     const uint32_t *page)
{
    if (page && (!doorbell->page ||
                 (doorbell->page == *page && !only_enables(doorbell)))) {
        return true;
    }
    if (doorbell->page || !only_enables(doorbell)) {
        rdma_report_rule(&bnxt->adapter.host, RDMA_RULE_DEAD_DOORBELL,
                         RDMA_NO_QP,
                         "a %s doorbell on page %u names queue 0x%x, which %s",
                         names[doorbell->type], doorbell->page, doorbell->xid,
                         page ? "that page has no right to" : "does not exist");
    }
    return false;
}

static void report_index(Bnxt *bnxt, const BnxtDoorbell *doorbell,
                         uint32_t size, uint32_t first, uint32_t end)
{
    rdma_report_rule(&bnxt->adapter.host, RDMA_RULE_QUEUE_OVERRUN, RDMA_NO_QP,
                     "a %s doorbell moves queue 0x%x to index %u; the ring has "
                     "%u entries, and those from %u to %u are in use",
                     names[doorbell->type], doorbell->xid, doorbell->index,
                     size, first, end);
}

static bool produce(Bnxt *bnxt, BnxtWorkRing *ring,
                    const BnxtDoorbell *doorbell)
{
    if (doorbell->index >= ring->size ||
        bnxt_distance(ring->consumer, doorbell->index, ring->size) <
            bnxt_distance(ring->consumer, ring->producer, ring->size)) {
        report_index(bnxt, doorbell, ring->size, ring->consumer,
                     ring->producer);
        return false;
    }
    ring->producer = doorbell->index;
    return true;
}

static void ring_qp(Bnxt *bnxt, const BnxtDoorbell *doorbell)
{
    RdmaQp *base = rdma_qp_find(&bnxt->adapter.engine, doorbell->xid);
    BnxtQp *qp = base ? bnxt_qp(base) : NULL;

    /* In ERROR, drivers ring for WQEs that they flush and never write. */
    if (!may_ring(bnxt, doorbell, qp ? &qp->doorbell_page : NULL) || !qp ||
        base->state == RDMA_QP_RESET || base->state == RDMA_QP_ERROR) {
        return;
    }
    if (doorbell->type == BNXT_DB_RQ) {
        produce(bnxt, &qp->rq, doorbell);
    } else if (produce(bnxt, &qp->sq, doorbell)) {
        rdma_qp_doorbell(base);
    }
}

static void ring_srq(Bnxt *bnxt, const BnxtDoorbell *doorbell)
{
    BnxtSrq *srq = bnxt_roce_find(bnxt, RDMA_RESOURCE_SRQ, doorbell->xid);

    if (!may_ring(bnxt, doorbell, srq ? &srq->doorbell_page : NULL) || !srq) {
        return;
    }
    if (doorbell->type == BNXT_DB_SRQ) {
        produce(bnxt, &srq->ring, doorbell);
    } else if (doorbell->type == BNXT_DB_SRQ_ARM) {
        srq->base.limit = doorbell->index;
    } else {
        bnxt_enable_notifier(bnxt, &srq->notifier);
    }
}

static void consume(Bnxt *bnxt, BnxtCq *cq, const BnxtDoorbell *doorbell)
{
    uint32_t before = MIN(cq->base.produced - cq->base.consumed, cq->size - 1);
    uint32_t waiting = bnxt_distance(doorbell->index, cq->slot, cq->size);

    if (doorbell->index >= cq->size || waiting > before) {
        report_index(bnxt, doorbell, cq->size,
                     bnxt_distance(before, cq->slot, cq->size), cq->slot);
    } else {
        cq->base.consumed = cq->base.produced - waiting;
    }
}

static void ring_cq(Bnxt *bnxt, const BnxtDoorbell *doorbell)
{
    BnxtCq *cq = bnxt_roce_find(bnxt, RDMA_RESOURCE_CQ, doorbell->xid);
    BnxtDoorbellType type = doorbell->type;

    if (!may_ring(bnxt, doorbell, cq ? &cq->doorbell_page : NULL) || !cq) {
        return;
    }
    if (type == BNXT_DB_CQ_ARM_ENABLE) {
        bnxt_enable_notifier(bnxt, &cq->notifier);
    } else if (type == BNXT_DB_CQ_CUTOFF_ACK) {
        cq->resizing = false;
    } else if (!cq->resizing) {
        consume(bnxt, cq, doorbell);
    }
    if (type == BNXT_DB_CQ_ARM_ALL || type == BNXT_DB_CQ_ARM_SOLICITED) {
        rdma_cq_arm(&cq->base,
                    type == BNXT_DB_CQ_ARM_ALL ? RDMA_ARMED
                                               : RDMA_ARMED_SOLICITED,
                    cq->base.consumed);
    }
}

void bnxt_roce_doorbell(Bnxt *bnxt, const BnxtDoorbell *doorbell)
{
    const char *name = names[doorbell->type];

    if (!name) {
        rdma_report_rule(&bnxt->adapter.host, RDMA_RULE_RESERVED_BITS,
                         RDMA_NO_QP,
                         "doorbell 0x%" PRIx64 " has the unknown type %u",
                         doorbell->value, doorbell->type);
        return;
    }
    rdma_trace_doorbell(&bnxt->adapter, name, doorbell->xid, doorbell->value);
    /* Programs go on ringing for a while after a reset. */
    if (!bnxt->roce->initialized) {
        return;
    }
    switch (doorbell->type) {
    case BNXT_DB_SQ:
    case BNXT_DB_RQ:
        ring_qp(bnxt, doorbell);
        break;
    case BNXT_DB_SRQ:
    case BNXT_DB_SRQ_ARM:
    case BNXT_DB_SRQ_ARM_ENABLE:
        ring_srq(bnxt, doorbell);
        break;
    case BNXT_DB_NULL:
        break;
    default:
        ring_cq(bnxt, doorbell);
    }
}
