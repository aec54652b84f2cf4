/*
 * Receive queues and SRQs: from the WQEs in guest memory to work requests.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

static uint16_t count_waiting(const Mlx4WorkQueue *queue)
{
    return queue->posted - queue->fetched;
}

/* No doorbell rings for a receive: the driver only updates its record. */
static bool read_record(RdmaEngine *engine, Mlx4WorkQueue *queue,
                        const char *kind, uint32_t number)
{
    uint8_t record[mlx4_receive_record_size];
    uint16_t before = queue->posted;

    if (!rdma_dma_read(rdma_engine_adapter(engine), queue->record_address,
                       record, sizeof(record))) {
        return false;
    }
    queue->posted = rdma_get(record, mlx4_receive_record.posted);
    if (queue->posted != before && count_waiting(queue) > queue->size) {
        rdma_report_rule(
            engine->host, RDMA_RULE_QUEUE_OVERRUN, RDMA_NO_QP,
            "the doorbell record of %s 0x%x counts %u receives in a "
            "queue of %u",
            kind, number, count_waiting(queue), queue->size);
    }
    return true;
}

/* The record is read again only when all that it counted has been fetched. */
static RdmaFetch find_posted(RdmaEngine *engine, Mlx4WorkQueue *queue,
                             const char *kind, uint32_t number)
{
    if (!count_waiting(queue) && !read_record(engine, queue, kind, number)) {
        return RDMA_UNREADABLE;
    }
    return count_waiting(queue) ? RDMA_FETCHED : RDMA_EMPTY;
}

static bool read_wqe(RdmaEngine *engine, const RdmaBuffer *buffer,
                     const Mlx4WorkQueue *queue, uint32_t index, uint8_t *wqe)
{
    return rdma_buffer_read(engine, buffer,
                            queue->offset +
                                (index & (queue->size - 1)) * queue->stride,
                            wqe, queue->stride);
}

RdmaFetch mlx4_fetch_receive(RdmaQp *base, RdmaReceiveRequest *request)
{
    Mlx4Qp *qp = container_of(base, Mlx4Qp, base);
    Mlx4WorkQueue *queue = &qp->receive;
    uint8_t wqe[MLX4_MAX_RECEIVE_STRIDE];
    RdmaFetch found = queue->size
                          ? find_posted(base->engine, queue, "QP", base->number)
                          : RDMA_EMPTY;

    if (found != RDMA_FETCHED) {
        return found;
    }
    if (!read_wqe(base->engine, &qp->buffer, queue, queue->fetched, wqe)) {
        return RDMA_UNREADABLE;
    }
    request->tag = (uint16_t)queue->fetched++;
    mellanox_parse_scatter_list(wqe, queue->stride, request);
    return RDMA_FETCHED;
}

RdmaFetch mlx4_fetch_shared(RdmaSrq *base, RdmaReceiveRequest *request)
{
    Mlx4Srq *srq = container_of(base, Mlx4Srq, base);
    Mlx4WorkQueue *queue = &srq->queue;
    uint8_t wqe[MLX4_MAX_RECEIVE_STRIDE];
    RdmaFetch found = find_posted(base->engine, queue, "SRQ", base->number);

    if (found != RDMA_FETCHED) {
        return found;
    }
    if (!read_wqe(base->engine, &srq->buffer, queue, srq->next_index, wqe)) {
        return RDMA_UNREADABLE;
    }
    request->tag = srq->next_index;
    queue->fetched++;
    srq->next_index =
        rdma_get(wqe, mlx4_srq_link.next_index) & (queue->size - 1);
    mellanox_parse_scatter_list(wqe + mlx4_srq_link_size,
                                queue->stride - mlx4_srq_link_size, request);
    return RDMA_FETCHED;
}

uint32_t mlx4_count_shared(RdmaSrq *base)
{
    Mlx4Srq *srq = container_of(base, Mlx4Srq, base);

    read_record(base->engine, &srq->queue, "SRQ", base->number);
    return count_waiting(&srq->queue);
}
