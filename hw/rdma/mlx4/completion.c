/*
 * Completion queue entries, and the events that announce them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

static Mlx4Cq *cq_of(RdmaCq *base)
{
    return container_of(base, Mlx4Cq, base);
}

void mlx4_notify(RdmaCq *base)
{
    Mlx4Cq *cq = cq_of(base);

    cq->arming.fired = cq->arming.armed;
    mellanox_post_completion_event(&mlx4_of_engine(base->engine)->hca,
                                   rdma_get(cq->context, mlx4_cq_context.eqn),
                                   base->number);
}

uint32_t mlx4_count_consumed(RdmaCq *base)
{
    return mellanox_cq_read_record(
        base, rdma_get(cq_of(base)->context, mlx4_cq_context.record_address));
}

static Mlx4CqeOpcode receive_opcode(const RdmaCompletion *completion)
{
    if (completion->opcode == RDMA_OP_WRITE) {
        return MLX4_CQE_WRITE_IMMEDIATE;
    }
    if (completion->flags & RDMA_WITH_IMMEDIATE) {
        return MLX4_CQE_SEND_IMMEDIATE;
    }
    return completion->flags & RDMA_WITH_INVALIDATE ? MLX4_CQE_SEND_INVALIDATE
                                                    : MLX4_CQE_SEND;
}

static void describe_receive(uint8_t *cqe, const RdmaCompletion *completion)
{
    Mlx4CqeOpcode opcode = receive_opcode(completion);

    rdma_set(cqe, mlx4_cqe.opcode, opcode);
    rdma_set(cqe, mlx4_cqe.immediate,
             opcode == MLX4_CQE_SEND ? completion->pkey_index
                                     : completion->immediate);
    rdma_set(cqe, mlx4_cqe.has_grh, !!(completion->flags & RDMA_WITH_GRH));
    rdma_set(cqe, mlx4_cqe.path_bits, completion->path_bits);
    rdma_set(cqe, mlx4_cqe.source_qpn, completion->source_qpn);
    rdma_set(cqe, mlx4_cqe.sl, completion->sl);
    rdma_set(cqe, mlx4_cqe.slid, completion->slid);
    rdma_set(cqe, mlx4_cqe.byte_count, completion->byte_count);
    if (completion->qp->type == RDMA_QP_RAW_PACKET) {
        mlx4_describe_frame(cqe, completion->frame);
    } else if (completion->frame) {
        mlx4_describe_checksums(cqe, completion->frame);
    } else if (completion->framing != IB_FRAMING_LOCAL) {
        mlx4_describe_roce(cqe, completion);
    }
}

static void describe_send(uint8_t *cqe, const RdmaCompletion *completion)
{
    rdma_set(cqe, mlx4_cqe.opcode,
             completion->flags & RDMA_SEGMENTED
                 ? MLX4_WQE_LSO
                 : mellanox_send_opcode(completion));
    rdma_set(cqe, mlx4_cqe.byte_count, completion->byte_count);
}

static void describe_error(uint8_t *cqe, const RdmaCompletion *completion)
{
    const MellanoxError *error = &mellanox_errors[completion->status];

    rdma_set(cqe, mlx4_cqe.opcode, MLX4_CQE_ERROR);
    rdma_set(cqe, mlx4_cqe.syndrome, error->syndrome);
    rdma_set(cqe, mlx4_cqe.vendor_error, error->vendor_error);
}

bool mlx4_write_completion(RdmaCq *base, const RdmaCompletion *completion)
{
    Mlx4 *mlx4 = mlx4_of_engine(base->engine);
    Mlx4Cq *cq = cq_of(base);
    bool is_send = !(completion->flags & RDMA_RECEIVE);
    uint8_t cqe[mlx4_cqe_size] = {};

    rdma_set(cqe, mlx4_cqe.qpn, completion->qp->number);
    rdma_set(cqe, mlx4_cqe.wqe_index, completion->tag);
    rdma_set(cqe, mlx4_cqe.is_send, is_send);
    if (is_send) {
        container_of(completion->qp, Mlx4Qp, base)->sends_released =
            completion->tag + 1;
    }
    if (completion->status != RDMA_SUCCESS) {
        describe_error(cqe, completion);
        mlx4_count_error(mlx4, completion);
    } else if (is_send) {
        describe_send(cqe, completion);
    } else {
        describe_receive(cqe, completion);
    }
    /* Nothing else tells the driver which SRQ an XRC message went to. */
    if (completion->srq && completion->qp->type == RDMA_QP_XRC) {
        rdma_set(cqe, mlx4_cqe.source_qpn, completion->srq->number);
    }
    if (rdma_get(cq->context, mlx4_cq_context.timestamps) &&
        mlx4->capabilities & MLX4_CAP_TIMESTAMPS) {
        mlx4_add_timestamp(cqe);
    }
    return mlx4_ring_post(mlx4, &cq->ring, base->produced, cqe);
}
