/*
 * Completion queue entries, and the events that announce them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"

static Mlx5Cq *cq_of(RdmaCq *base)
{
    return container_of(base, Mlx5Cq, base);
}

void mlx5_arm_cq(Mlx5Cq *cq, const uint8_t *doorbell)
{
    mellanox_cq_arm_once(&cq->base, &cq->arming,
                         rdma_get(doorbell, mlx5_cq_doorbell.sequence),
                         rdma_get(doorbell, mlx5_cq_doorbell.solicited_only)
                             ? RDMA_ARMED_SOLICITED
                             : RDMA_ARMED,
                         rdma_get(doorbell, mlx5_cq_doorbell.consumed));
}

void mlx5_notify(RdmaCq *base)
{
    Mlx5Cq *cq = cq_of(base);
    uint8_t eqe[mlx5_eqe_size] = {};

    cq->arming.fired = cq->arming.armed;
    rdma_set(eqe, mlx5_eqe.type, MELLANOX_EVENT_COMPLETION);
    rdma_set(eqe, mlx5_queue_eqe.number, base->number);
    mlx5_post_to_eq(mlx5_of_engine(base->engine), cq->eq,
                    &mlx5_queue_eqe_layout, eqe);
}

uint32_t mlx5_count_consumed(RdmaCq *base)
{
    return mellanox_cq_read_record(base, cq_of(base)->record_address);
}

/* A 128-byte slot has its entry in the second half. */
bool mlx5_post_cqe(Mlx5Cq *cq, uint8_t *cqe)
{
    const RdmaCq *base = &cq->base;
    uint64_t slot = base->produced & (base->capacity - 1);

    rdma_set(cqe, mlx5_cqe.owner, !!(base->produced & base->capacity));
    return rdma_buffer_publish(base->engine, &cq->buffer,
                               (slot + 1) * cq->stride - mlx5_cqe_size, cqe,
                               mlx5_cqe_size);
}

static Mlx5CqeOpcode opcode_of(const RdmaCompletion *completion)
{
    unsigned flags = completion->flags;

    if (!(flags & RDMA_RECEIVE)) {
        return completion->status ? MLX5_CQE_REQUESTER_ERROR
                                  : MLX5_CQE_REQUESTER;
    }
    if (completion->status) {
        return MLX5_CQE_RESPONDER_ERROR;
    }
    if (completion->opcode == RDMA_OP_WRITE) {
        return MLX5_CQE_WRITE_IMMEDIATE;
    }
    return flags & RDMA_WITH_IMMEDIATE    ? MLX5_CQE_SEND_IMMEDIATE
           : flags & RDMA_WITH_INVALIDATE ? MLX5_CQE_SEND_INVALIDATE
                                          : MLX5_CQE_SEND;
}

bool mlx5_write_completion(RdmaCq *base, const RdmaCompletion *completion)
{
    Mlx5Queue *queue = mlx5_queue_of(completion->qp);
    const MellanoxError *error = &mellanox_errors[completion->status];
    uint8_t cqe[mlx5_cqe_size] = {};

    rdma_set(cqe, mlx5_cqe.opcode, opcode_of(completion));
    rdma_set(cqe, mlx5_cqe.qpn, queue->base.number);
    rdma_set(cqe, mlx5_cqe.user_index, queue->user_index);
    rdma_set(cqe, mlx5_cqe.wqe_counter, completion->tag);
    if (completion->flags & RDMA_RECEIVE) {
        rdma_set(cqe, mlx5_cqe.immediate, completion->immediate);
        rdma_set(cqe, mlx5_cqe.solicited,
                 !!(completion->flags & RDMA_SOLICITED));
    } else {
        rdma_set(cqe, mlx5_cqe.wqe_opcode,
                 completion->tag >> MLX5_TAG_OPCODE_SHIFT);
    }
    if (completion->status) {
        rdma_set(cqe, mlx5_cqe.syndrome, error->syndrome);
        rdma_set(cqe, mlx5_cqe.vendor_error, error->vendor_error);
    } else {
        rdma_set(cqe, mlx5_cqe.byte_count, completion->byte_count);
        rdma_set(cqe, mlx5_cqe.timestamp, mlx5_clock());
    }
    if (queue->ops->complete) {
        queue->ops->complete(queue, completion, cqe);
    }
    return mlx5_post_cqe(cq_of(base), cqe);
}
