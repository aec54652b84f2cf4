/*
 * Writes to the user access region (UAR), whose pages hold the doorbells.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"

#define WORD 4

/* Whether a doorbell reaches @object, which may be NULL; else reports. */
static bool reaches(Mlx5 *mlx5, const char *kind, uint32_t number,
                    const void *object, uint32_t owner, uint32_t uar)
{
    RdmaHost *host = &mlx5->adapter.host;

    if (!object) {
        rdma_report_rule(host, RDMA_RULE_DEAD_DOORBELL, RDMA_NO_QP,
                         "a doorbell rang for %s 0x%x, which does not exist",
                         kind, number);
        return false;
    }
    return mellanox_check_uar(host, kind, number, owner, uar);
}

static void ring_send(Mlx5 *mlx5, uint32_t uar, const uint8_t *doorbell)
{
    uint32_t number = rdma_get(doorbell, mlx5_send_doorbell.number);
    Mlx5Queue *queue = mlx5_lookup_queue(mlx5, number);

    if (queue && !queue->ops->ring) {
        queue = NULL;
    }
    rdma_trace_doorbell(&mlx5->adapter, "send", number, ldq_be_p(doorbell));
    if (reaches(mlx5, "send queue", number, queue, queue ? queue->uar : 0,
                uar)) {
        queue->ops->ring(queue, doorbell);
    }
}

static void ring_cq(Mlx5 *mlx5, uint32_t uar, const uint8_t *doorbell)
{
    uint32_t cqn = rdma_get(doorbell, mlx5_cq_doorbell.cqn);
    Mlx5Cq *cq = mlx5_lookup(mlx5, MLX5_CQ, cqn);

    rdma_trace_doorbell(&mlx5->adapter, "cq-arm", cqn, ldq_be_p(doorbell));
    if (reaches(mlx5, "CQ", cqn, cq, cq ? cq->uar : 0, uar)) {
        mlx5_arm_cq(cq, doorbell);
    }
}

static void ring_eq(Mlx5 *mlx5, uint32_t uar, const uint8_t *doorbell, bool arm)
{
    uint32_t eqn = rdma_get(doorbell, mlx5_eq_doorbell.eqn);
    Mlx5Eq *eq = mlx5_lookup(mlx5, MLX5_EQ, eqn);

    rdma_trace_doorbell(&mlx5->adapter, arm ? "eq-arm" : "eq-update", eqn,
                        (uint32_t)ldl_be_p(doorbell));
    if (reaches(mlx5, "EQ", eqn, eq, eq ? mlx5_eq_uar(eq) : 0, uar)) {
        mlx5_update_eq(mlx5, eq, doorbell, arm);
    }
}

static bool is_send_doorbell(uint32_t offset)
{
    return offset >= MLX5_SEND_DOORBELLS &&
           offset % MLX5_SEND_DOORBELL_STRIDE == 0;
}

static void write_word(Mlx5 *mlx5, uint32_t uar, uint32_t offset, uint32_t word)
{
    uint32_t *first_half = &mlx5->firmware->first_halves[uar];
    uint8_t doorbell[2 * WORD];

    stl_le_p(doorbell, *first_half);
    stl_le_p(doorbell + WORD, word);
    if (offset == MLX5_CQ_DOORBELL || is_send_doorbell(offset)) {
        *first_half = word;
    } else if (offset == MLX5_CQ_DOORBELL + WORD) {
        ring_cq(mlx5, uar, doorbell);
    } else if (offset >= WORD && is_send_doorbell(offset - WORD)) {
        ring_send(mlx5, uar, doorbell);
    } else if (offset == MLX5_EQ_ARM_DOORBELL ||
               offset == MLX5_EQ_UPDATE_DOORBELL) {
        ring_eq(mlx5, uar, doorbell + WORD, offset == MLX5_EQ_ARM_DOORBELL);
    }
}

void mlx5_write_uar(Mlx5 *mlx5, hwaddr offset, uint64_t value, unsigned size)
{
    /* Applications go on ringing for a while after a reset. */
    if (mlx5->adapter.firmware_state != MLX5_OPEN ||
        mlx5->adapter.unresponsive) {
        return;
    }
    for (unsigned done = 0; done + WORD <= size; done += WORD, value >>= 32) {
        write_word(mlx5, offset >> MELLANOX_PAGE_SHIFT,
                   offset % MELLANOX_PAGE_SIZE + done, value);
    }
}
