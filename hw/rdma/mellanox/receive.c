/*
 * Receive queues and SRQs: their doorbell records, their WQEs, and their end.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox-objects.h"

static bool load_record(RdmaEngine *engine, const MellanoxWorkQueue *queue,
                        uint8_t *record)
{
    RdmaAdapter *adapter = rdma_engine_adapter(engine);

    return queue->record_place == MELLANOX_RECORD_IN_ICM
               ? mellanox_icm_read(mellanox_hca(adapter), "doorbell record",
                                   queue->record_address, record,
                                   mellanox_receive_record_size)
               : rdma_dma_read(adapter, queue->record_address, record,
                               mellanox_receive_record_size);
}

bool mellanox_read_record(RdmaEngine *engine, MellanoxWorkQueue *queue,
                          const char *kind, uint32_t number)
{
    uint8_t record[mellanox_receive_record_size];
    uint16_t before = queue->posted;

    if (queue->record_place == MELLANOX_NO_RECORD) {
        return true;
    }
    if (!load_record(engine, queue, record)) {
        return false;
    }
    queue->posted = rdma_get(record, mellanox_receive_record.posted);
    if (queue->posted != before &&
        mellanox_count_waiting(queue) > queue->size) {
        rdma_report_rule(
            engine->host, RDMA_RULE_QUEUE_OVERRUN, RDMA_NO_QP,
            "the doorbell record of %s 0x%x counts %u receives in a "
            "queue of %u",
            kind, number, mellanox_count_waiting(queue), queue->size);
    }
    return true;
}

/* The record is read again only when all that it counted has been fetched. */
RdmaFetch mellanox_find_posted(RdmaEngine *engine, MellanoxWorkQueue *queue,
                               const char *kind, uint32_t number)
{
    if (!mellanox_count_waiting(queue) &&
        !mellanox_read_record(engine, queue, kind, number)) {
        return RDMA_UNREADABLE;
    }
    return mellanox_count_waiting(queue) ? RDMA_FETCHED : RDMA_EMPTY;
}

static bool read_wqe(RdmaEngine *engine, const RdmaBuffer *buffer,
                     const MellanoxWorkQueue *queue, uint32_t index,
                     uint8_t *wqe)
{
    return rdma_buffer_read(engine, buffer, mellanox_slot_offset(queue, index),
                            wqe, queue->stride);
}

RdmaFetch mellanox_fetch_receive(RdmaQp *qp, const RdmaBuffer *buffer,
                                 MellanoxWorkQueue *queue, size_t skipped,
                                 RdmaReceiveRequest *request)
{
    uint8_t wqe[MELLANOX_MAX_RECEIVE_STRIDE] RDMA_UNINITIALIZED;
    RdmaFetch found =
        queue->size ? mellanox_find_posted(qp->engine, queue, "QP", qp->number)
                    : RDMA_EMPTY;

    if (found != RDMA_FETCHED) {
        return found;
    }
    if (!read_wqe(qp->engine, buffer, queue, queue->fetched, wqe)) {
        return RDMA_UNREADABLE;
    }
    request->tag = (uint16_t)queue->fetched++;
    mellanox_parse_scatter_list(wqe + skipped, queue->stride - skipped,
                                request);
    return RDMA_FETCHED;
}

RdmaFetch mellanox_fetch_shared(RdmaSrq *base, RdmaReceiveRequest *request)
{
    MellanoxSrq *srq = container_of(base, MellanoxSrq, base);
    MellanoxWorkQueue *queue = &srq->queue;
    uint8_t wqe[MELLANOX_MAX_RECEIVE_STRIDE] RDMA_UNINITIALIZED;
    RdmaFetch found =
        mellanox_find_posted(base->engine, queue, "SRQ", base->number);

    if (found != RDMA_FETCHED) {
        return found;
    }
    if (!read_wqe(base->engine, &srq->buffer, queue, srq->next_index, wqe)) {
        return RDMA_UNREADABLE;
    }
    request->tag = srq->next_index;
    queue->fetched++;
    srq->next_index =
        rdma_get(wqe, mellanox_srq_link.next_index) & (queue->size - 1);
    mellanox_parse_scatter_list(wqe + mellanox_srq_link_size,
                                queue->stride - mellanox_srq_link_size,
                                request);
    return RDMA_FETCHED;
}

uint32_t mellanox_count_shared(RdmaSrq *base)
{
    MellanoxSrq *srq = container_of(base, MellanoxSrq, base);

    mellanox_read_record(base->engine, &srq->queue, "SRQ", base->number);
    return mellanox_count_waiting(&srq->queue);
}

void mellanox_srq_retire(MellanoxHca *hca, RdmaSrq *srq)
{
    if (srq->users) {
        rdma_report_rule(&hca->adapter.host, RDMA_RULE_USE_AFTER_TEARDOWN,
                         RDMA_NO_QP,
                         "HW2SW_SRQ: %u QPs still receive from SRQ 0x%x",
                         srq->users, srq->number);
    }
    mellanox_destroy(hca, MELLANOX_SRQ, srq->number);
}

void mellanox_destroy_srq(MellanoxHca *hca, void *object)
{
    rdma_srq_remove(object);
    g_free(object);
}
