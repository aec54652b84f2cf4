/*
 * Receive queues and SRQs: from the WQEs in guest memory to work requests.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

static bool read_wqe(RdmaEngine *engine, const RdmaBuffer *buffer,
                     const MellanoxWorkQueue *queue, uint32_t index,
                     uint8_t *wqe)
{
    return rdma_buffer_read(engine, buffer, mellanox_slot_offset(queue, index),
                            wqe, queue->stride);
}

RdmaFetch mlx4_fetch_receive(RdmaQp *base, RdmaReceiveRequest *request)
{
    Mlx4Qp *qp = container_of(base, Mlx4Qp, base);
    MellanoxWorkQueue *queue = &qp->receive;
    uint8_t wqe[MLX4_MAX_RECEIVE_STRIDE];
    RdmaFetch found = queue->size ? mellanox_find_posted(base->engine, queue,
                                                         "QP", base->number)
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
    MellanoxWorkQueue *queue = &srq->queue;
    uint8_t wqe[MLX4_MAX_RECEIVE_STRIDE];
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
        rdma_get(wqe, mlx4_srq_link.next_index) & (queue->size - 1);
    mellanox_parse_scatter_list(wqe + mlx4_srq_link_size,
                                queue->stride - mlx4_srq_link_size, request);
    return RDMA_FETCHED;
}

uint32_t mlx4_count_shared(RdmaSrq *base)
{
    Mlx4Srq *srq = container_of(base, Mlx4Srq, base);

    mellanox_read_record(base->engine, &srq->queue, "SRQ", base->number);
    return mellanox_count_waiting(&srq->queue);
}
