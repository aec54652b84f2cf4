/*
 * Writes to the user access region (UAR), whose pages hold the doorbells.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

#define WORD     4
#define UAR_AREA (MLX4_UARS * MELLANOX_PAGE_SIZE)

static void ring_send(Mlx4 *mlx4, uint32_t uar, const uint8_t *doorbell)
{
    uint32_t qpn = rdma_get(doorbell, mlx4_send_doorbell.qpn);
    Mlx4Qp *qp;

    rdma_trace_doorbell(&mlx4->hca.adapter, "send", qpn,
                        (uint32_t)ldl_be_p(doorbell));
    qp = mellanox_doorbell_target(&mlx4->hca, MELLANOX_QP, qpn);
    if (qp &&
        mellanox_check_uar(&mlx4->hca.adapter.host, "QP", qpn,
                           rdma_get(qp->context, mlx4_qp_context.uar), uar)) {
        if (qp->next_send == MLX4_NEXT_ABSENT) {
            qp->next_send = MLX4_NEXT_UNKNOWN;
        }
        rdma_qp_doorbell(&qp->base);
    }
}

static void ring_cq(Mlx4 *mlx4, uint32_t uar, const uint8_t *doorbell)
{
    uint32_t cqn = rdma_get(doorbell, mellanox_cq_doorbell.cqn);
    Mlx4Cq *cq;

    rdma_trace_doorbell(&mlx4->hca.adapter, "cq-arm", cqn, ldq_be_p(doorbell));
    if (mlx4->state.expects_late_arming && cqn == mlx4->state.late_cqn) {
        mlx4->state.expects_late_arming = false;
        if (!mellanox_lookup(&mlx4->hca, MELLANOX_CQ, cqn)) {
            return;
        }
    }
    cq = mellanox_doorbell_target(&mlx4->hca, MELLANOX_CQ, cqn);
    if (cq &&
        mellanox_check_uar(&mlx4->hca.adapter.host, "CQ", cqn,
                           rdma_get(cq->context, mlx4_cq_context.uar), uar)) {
        mellanox_cq_arm(&cq->base, &cq->arming, doorbell);
    }
}

static void write_word(Mlx4 *mlx4, uint32_t uar, uint32_t offset,
                       const uint8_t *word)
{
    uint8_t *cq_doorbell = mlx4->state.cq_doorbells[uar];
    uint32_t eq = (offset - MLX4_EQ_DOORBELLS) / MLX4_EQ_DOORBELL_STRIDE;
    uint32_t eqn = uar * MLX4_EQS_PER_UAR + eq;

    if (offset == MLX4_SEND_DOORBELL) {
        ring_send(mlx4, uar, word);
    } else if (offset == MLX4_CQ_DOORBELL) {
        memcpy(cq_doorbell, word, WORD);
    } else if (offset == MLX4_CQ_DOORBELL + WORD) {
        memcpy(cq_doorbell + WORD, word, WORD);
        ring_cq(mlx4, uar, cq_doorbell);
    } else if (eq < MLX4_EQS_PER_UAR && offset % MLX4_EQ_DOORBELL_STRIDE == 0 &&
               eqn < mlx4->hca.tables[MELLANOX_EQ].count) {
        /* No number wraps here: a process's own page must reach no EQ. */
        mlx4_update_eq(mlx4, eqn, word);
    }
}

/* The WQE is whole in its ring already, so the rest of the copy is ignored. */
static void write_blueflame(Mlx4 *mlx4, uint32_t uar, uint32_t offset,
                            const uint8_t *word)
{
    if (offset % MLX4_BLUEFLAME_HALF == MLX4_BLUEFLAME_DOORBELL &&
        mlx4->capabilities & MLX4_CAP_BLUEFLAME) {
        ring_send(mlx4, uar, word);
    }
}

void mlx4_write_uar(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                    unsigned size)
{
    Mlx4 *mlx4 = mlx4_of(adapter);
    unsigned shift = MELLANOX_PAGE_SHIFT +
                     rdma_get(mlx4->state.parameters, mlx4_hca.log_uar_pages);
    uint8_t bytes[sizeof(value)];

    /* Applications go on ringing for a while after a reset. */
    if (adapter->firmware_state != MELLANOX_OPEN) {
        return;
    }
    stq_le_p(bytes, value);
    for (unsigned done = 0; done + WORD <= size; done += WORD) {
        (offset < UAR_AREA ? write_word : write_blueflame)(
            mlx4, offset % UAR_AREA >> shift,
            extract64(offset, 0, shift) + done, bytes + done);
    }
}
