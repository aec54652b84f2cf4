/*
 * The rings, doorbells and commands of event queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

typedef struct Mlx4Eq {
    MellanoxEq base;
    Mlx4Ring ring;
} Mlx4Eq;

bool mlx4_write_event(MellanoxHca *hca, MellanoxEq *base, uint8_t *eqe)
{
    Mlx4Eq *eq = container_of(base, Mlx4Eq, base);

    return mlx4_ring_post(mlx4_of(&hca->adapter), &eq->ring, base->produced,
                          eqe);
}

void mlx4_update_eq(Mlx4 *mlx4, uint32_t eqn, const uint8_t *doorbell)
{
    MellanoxEq *eq;

    rdma_trace_doorbell(&mlx4->hca.adapter, "eq", eqn,
                        (uint32_t)ldl_be_p(doorbell));
    eq = mellanox_doorbell_target(&mlx4->hca, MELLANOX_EQ, eqn);
    if (!eq) {
        return;
    }
    eq->consumed = mellanox_widen_consumed(
        eq->produced, rdma_get(doorbell, mlx4_eq_doorbell.consumed));
    if (rdma_get(doorbell, mlx4_eq_doorbell.arm)) {
        mellanox_eq_arm(&mlx4->hca, eq);
    }
}

static void sw2hw_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4 *mlx4 = mlx4_of(adapter);
    MellanoxHca *hca = &mlx4->hca;
    Mlx4Eq eq = {
        .ring.size = BIT(rdma_get(call->input, mlx4_eq_context.log_size)),
        .ring.stride = mlx4_ring_stride(mlx4, mlx4_hca.eqe_64),
    };

    if (mellanox_check_vacant(hca, call, MELLANOX_EQ, mellanox_number(call)) &&
        rdma_call_check_field(&hca->adapter, call, mlx4_eq_context.log_size, 0,
                              MLX4_LOG_MAX_EQ_SIZE) &&
        rdma_call_check_field(&hca->adapter, call, mlx4_eq_context.vector, 0,
                              MLX4_VECTORS - 1) &&
        rdma_call_check_field(&hca->adapter, call, mlx4_eq_context.state,
                              MLX4_ARMED, MLX4_ALWAYS_ARMED) &&
        mlx4_open_buffer(mlx4, call, &eq.ring.buffer,
                         mlx4_eq_context.mtt_offset, mlx4_eq_context.log_pages,
                         eq.ring.size * eq.ring.stride) &&
        mlx4_ring_clear(mlx4, call, &eq.ring, 0)) {
        eq.base.capacity = eq.ring.size;
        eq.base.vector = rdma_get(call->input, mlx4_eq_context.vector);
        memcpy(eq.base.context, call->input, sizeof(eq.base.context));
        mellanox_insert(hca, MELLANOX_EQ, mellanox_number(call),
                        g_memdup2(&eq, sizeof(eq)));
    }
}

static void choose_hw2sw_layouts(RdmaCall *call)
{
    call->output_layout =
        mellanox_op_modifier(call) ? NULL : &mlx4_eq_context_layout;
}

const RdmaCommand mlx4_eq_commands[] = {
    { MELLANOX_COMMAND(SW2HW_EQ, sw2hw_eq, MELLANOX_IF_OPEN),
      .input = &mlx4_eq_context_layout },
    { MELLANOX_COMMAND(QUERY_EQ, mellanox_query_eq, MELLANOX_IF_OPEN),
      .output = &mlx4_eq_context_layout },
    { MELLANOX_COMMAND(HW2SW_EQ, mellanox_hw2sw_eq, MELLANOX_IF_OPEN),
      .choose_layouts = choose_hw2sw_layouts },
    {},
};
