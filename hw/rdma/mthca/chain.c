/*
 * Finding send WQEs. Each describes the next, and a doorbell the first.
 *
 * The driver may be rewriting the link in the last WQE that it has announced.
 * So a link counts only if a doorbell has announced the WQE that it leads to;
 * otherwise the next doorbell starts afresh.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"

static MthcaLink first_link(const uint8_t *doorbell, uint32_t address)
{
    return (MthcaLink){
        .address = address,
        .units = rdma_get(doorbell, mthca_send_doorbell.units),
        .opcode = rdma_get(doorbell, mthca_send_doorbell.opcode),
        .fence = rdma_get(doorbell, mthca_send_doorbell.fence),
    };
}

static void begin_batch(MthcaBatches *batches)
{
    /* Never 0, which stands for none. */
    batches->number = batches->number % MTHCA_TAG_COUNTER_MASK + 1;
    batches->length = 0;
    if (batches->failed == batches->number) {
        batches->failed = 0;
    }
}

static void announce_batch(MthcaQp *qp, const uint8_t *doorbell)
{
    if (!qp->batches.waiting++) {
        qp->send.next = first_link(
            doorbell, rdma_get(doorbell, mthca_tavor_send.address_by_64) *
                          MTHCA_WQE_ALIGNMENT);
        begin_batch(&qp->batches);
    }
}

static void announce_count(MthcaQp *qp, const uint8_t *doorbell)
{
    MellanoxWorkQueue *counts = &qp->send.counts;
    RdmaHost *host = qp->base.engine->host;
    uint32_t waiting = mellanox_count_waiting(counts);
    uint32_t count = rdma_get(doorbell, mthca_memfree_send.count);
    uint32_t first = rdma_get(doorbell, mthca_memfree_send.first);

    if (first != counts->posted) {
        rdma_report_rule(
            host, RDMA_RULE_WRONG_STATE, qp->base.number,
            "a doorbell starts at send WQE %u, but those before it reach to %u",
            first, counts->posted);
    }
    if (waiting + count > counts->size) {
        rdma_report_rule(
            host, RDMA_RULE_QUEUE_OVERRUN, qp->base.number,
            "a doorbell adds %u sends to the %u waiting in a queue of %u",
            count, waiting, counts->size);
        return;
    }
    if (!waiting) {
        counts->fetched = counts->posted = first;
        qp->send.next =
            first_link(doorbell, mellanox_slot_offset(counts, first));
    }
    counts->posted += count;
}

void mthca_ring_send(MthcaQp *qp, const uint8_t *doorbell)
{
    if (mthca_of_engine(qp->base.engine)->memfree) {
        announce_count(qp, doorbell);
    } else {
        announce_batch(qp, doorbell);
    }
    rdma_qp_doorbell(&qp->base);
}

/* Steps past the WQE that @control begins. False if the chain is broken. */
static bool step_in_batch(MthcaQp *qp, const uint8_t *control)
{
    MthcaBatches *batches = &qp->batches;
    RdmaHost *host = qp->base.engine->host;
    bool linked = rdma_get(control, mthca_control.next_units);

    if (linked && !rdma_get(control, mthca_control.next_has_doorbell)) {
        if (++batches->length < MTHCA_MAX_WQ_SIZE) {
            return true;
        }
        rdma_report_rule(host, RDMA_RULE_QUEUE_OVERRUN, qp->base.number,
                         "one doorbell leads to more than %u send WQEs: their "
                         "links form a circle",
                         MTHCA_MAX_WQ_SIZE);
        return false;
    }
    if (--batches->waiting && !linked) {
        rdma_report_rule(
            host, RDMA_RULE_WRONG_STATE, qp->base.number,
            "%u doorbells rang for send WQEs that the chain does not lead to",
            batches->waiting);
        return false;
    }
    begin_batch(batches);
    return true;
}

/* Reads @size bytes of the next WQE, and steps past it. */
static bool take(MthcaQp *qp, uint8_t *data, size_t size)
{
    bool memfree = mthca_of_engine(qp->base.engine)->memfree;

    if (!mthca_read(&qp->base, "a send WQE", &qp->region, qp->send.next.address,
                    data, size) ||
        (!memfree && !step_in_batch(qp, data))) {
        qp->send.counts.posted = qp->send.counts.fetched;
        qp->batches.waiting = 0;
        return false;
    }
    qp->send.counts.fetched++;
    qp->send.next = mthca_link_of(data);
    return true;
}

RdmaFetch mthca_take_send(MthcaQp *qp, MthcaLink *link, uint32_t *counter,
                          uint8_t *data)
{
    bool memfree = mthca_of_engine(qp->base.engine)->memfree;

    if (memfree ? !mellanox_count_waiting(&qp->send.counts)
                : !qp->batches.waiting) {
        return RDMA_EMPTY;
    }
    *link = qp->send.next;
    *counter = memfree ? (uint16_t)qp->send.counts.fetched : qp->batches.number;
    return take(qp, data,
                MAX(link->units * MELLANOX_SEGMENT_UNIT, mthca_control_size))
               ? RDMA_FETCHED
               : RDMA_UNREADABLE;
}

/* It must be passed now: once the driver has seen the CQE, it reuses slots. */
void mthca_abandon_batch(MthcaQp *qp, uint32_t batch)
{
    uint8_t control[mthca_control_size];

    qp->batches.failed = batch;
    while (qp->batches.waiting && qp->batches.number == batch) {
        take(qp, control, sizeof(control));
    }
}

bool mthca_is_implied(const RdmaCompletion *completion)
{
    uint32_t failed = mthca_qp_of(completion->qp)->batches.failed;

    return failed && !(completion->flags & RDMA_RECEIVE) &&
           completion->tag >> MTHCA_TAG_COUNTER_SHIFT == failed;
}
