/*
 * Receive queues and SRQs: from the WQEs in guest memory to work requests.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"

void mthca_ring_receive(Mthca *mthca, MthcaQueue *queue, const char *kind,
                        const uint8_t *doorbell)
{
    RdmaField field = mthca_receive_doorbell.count;
    uint32_t count = rdma_get(doorbell, field) ?: rdma_field_mask(field) + 1;
    uint32_t waiting = mellanox_count_waiting(&queue->counts);

    if (waiting + count > MTHCA_MAX_WQ_SIZE) {
        rdma_report_rule(
            &mthca->hca.adapter.host, RDMA_RULE_QUEUE_OVERRUN, RDMA_NO_QP,
            "a doorbell adds %u receives to the %u waiting in %s 0x%" PRIx64
            ", past the limit of %u",
            count, waiting, kind,
            rdma_get(doorbell, mthca_receive_doorbell.number),
            MTHCA_MAX_WQ_SIZE);
        return;
    }
    /* Otherwise the links lead to it. */
    if (!waiting) {
        queue->next = (MthcaLink){
            .address =
                rdma_get(doorbell, mthca_receive_doorbell.address_by_64) *
                MTHCA_WQE_ALIGNMENT,
            .units = rdma_get(doorbell, mthca_receive_doorbell.units),
        };
    }
    queue->counts.posted += count;
}

/* Only the WQEs of a Tavor QP vary in size. */
static size_t next_size(const MthcaQueue *queue)
{
    return queue->counts.stride
               ?: MAX(queue->next.units, 1) * MELLANOX_SEGMENT_UNIT;
}

static RdmaFetch parse(MthcaQueue *queue, const uint8_t *wqe,
                       RdmaReceiveRequest *request)
{
    size_t size = next_size(queue);

    request->tag = queue->next.address |
                   size / MELLANOX_SEGMENT_UNIT % MTHCA_WQE_ALIGNMENT;
    mellanox_parse_scatter_list(wqe + mthca_control_size,
                                size - mthca_control_size, request);
    queue->counts.fetched++;
    queue->next = mthca_link_of(wqe);
    return RDMA_FETCHED;
}

RdmaFetch mthca_fetch_receive(RdmaQp *base, RdmaReceiveRequest *request)
{
    MthcaQp *qp = mthca_qp_of(base);
    MthcaQueue *queue = &qp->receive;
    uint8_t wqe[MTHCA_MAX_STRIDE];
    RdmaFetch found =
        mellanox_find_posted(base->engine, &queue->counts, "QP", base->number);

    if (found != RDMA_FETCHED) {
        return found;
    }
    if (!mthca_read(base, "a receive WQE", &qp->region, queue->next.address,
                    wqe, next_size(queue))) {
        return RDMA_UNREADABLE;
    }
    return parse(queue, wqe, request);
}

RdmaFetch mthca_fetch_shared(RdmaSrq *base, RdmaReceiveRequest *request)
{
    MthcaSrq *srq = container_of(base, MthcaSrq, base);
    MthcaQueue *queue = &srq->queue;
    uint8_t wqe[MTHCA_MAX_STRIDE];
    RdmaFetch found =
        mellanox_find_posted(base->engine, &queue->counts, "SRQ", base->number);

    if (found != RDMA_FETCHED) {
        return found;
    }
    if (!mthca_read_shared(srq, queue->next.address, wqe, next_size(queue))) {
        return RDMA_UNREADABLE;
    }
    return parse(queue, wqe, request);
}

uint32_t mthca_count_shared(RdmaSrq *base)
{
    MellanoxWorkQueue *counts =
        &container_of(base, MthcaSrq, base)->queue.counts;

    mellanox_read_record(base->engine, counts, "SRQ", base->number);
    return mellanox_count_waiting(counts);
}
