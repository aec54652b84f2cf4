/*
 * Event queues, and the interrupts that they raise.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

typedef struct Mlx4Eq {
    Mlx4Ring ring;
    uint32_t produced;
    uint32_t consumed;
    uint8_t context[mlx4_eq_context_size];
} Mlx4Eq;

static void interrupt_if_armed(Mlx4 *mlx4, Mlx4Eq *eq)
{
    unsigned state = rdma_get(eq->context, mlx4_eq_context.state);

    if (state == MLX4_ARMED) {
        rdma_set(eq->context, mlx4_eq_context.state, MLX4_FIRED);
    }
    if (state == MLX4_ARMED || state == MLX4_ALWAYS_ARMED) {
        rdma_adapter_interrupt(&mlx4->hca.adapter,
                               rdma_get(eq->context, mlx4_eq_context.vector));
    }
}

static void overflow(MellanoxHca *hca, Mlx4Eq *eq, uint32_t eqn, unsigned type)
{
    rdma_set(eq->context, mlx4_eq_context.status, MLX4_OVERFLOWED);
    if (type != MELLANOX_EVENT_EQ_OVERFLOW) {
        rdma_report_rule(&hca->adapter.host, RDMA_RULE_QUEUE_OVERRUN,
                         RDMA_NO_QP,
                         "EQ 0x%x has %u entries unconsumed, so an event of "
                         "type 0x%x is lost",
                         eqn, eq->ring.size, type);
        mellanox_post_overflow_event(hca, eqn);
    }
}

void mlx4_post_event(MellanoxHca *hca, uint32_t eqn, const RdmaLayout *layout,
                     uint8_t *eqe)
{
    Mlx4 *mlx4 = mlx4_of(&hca->adapter);
    Mlx4Eq *eq = mellanox_lookup(hca, MELLANOX_EQ, eqn);
    unsigned type = rdma_get(eqe, mellanox_eqe.type);

    if (!eq) {
        rdma_report_rule(&hca->adapter.host, RDMA_RULE_USE_AFTER_TEARDOWN,
                         RDMA_NO_QP,
                         "an event of type 0x%x is lost: its EQ 0x%x has been "
                         "torn down",
                         type, eqn);
    } else if (eq->produced - eq->consumed >= eq->ring.size) {
        overflow(hca, eq, eqn, type);
    } else if (!mlx4_ring_post(mlx4, &eq->ring, eq->produced, eqe)) {
        rdma_set(eq->context, mlx4_eq_context.status, MLX4_WRITE_FAILED);
        rdma_report(&hca->adapter.host, RDMA_REPORT_ERROR, RDMA_NO_QP,
                    "an event of type 0x%x is lost: entry %u of EQ 0x%x cannot "
                    "be written",
                    type, eq->produced, eqn);
    } else {
        eq->produced++;
        rdma_trace_entry(&hca->adapter, eqn, layout, eqe);
        interrupt_if_armed(mlx4, eq);
    }
}

void mlx4_update_eq(Mlx4 *mlx4, uint32_t eqn, const uint8_t *doorbell)
{
    Mlx4Eq *eq;

    rdma_trace_doorbell(&mlx4->hca.adapter, "eq", eqn,
                        (uint32_t)ldl_be_p(doorbell));
    eq = mellanox_doorbell_target(&mlx4->hca, MELLANOX_EQ, eqn);
    if (!eq) {
        return;
    }
    eq->consumed = mlx4_widen_consumed(
        eq->produced, rdma_get(doorbell, mlx4_eq_doorbell.consumed));
    if (rdma_get(doorbell, mlx4_eq_doorbell.arm) &&
        rdma_get(eq->context, mlx4_eq_context.state) == MLX4_FIRED) {
        rdma_set(eq->context, mlx4_eq_context.state, MLX4_ARMED);
        if (eq->consumed != eq->produced) {
            interrupt_if_armed(mlx4, eq);
        }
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
        mellanox_check_field(hca, call, mlx4_eq_context.log_size, 0,
                             MLX4_LOG_MAX_EQ_SIZE) &&
        mellanox_check_field(hca, call, mlx4_eq_context.vector, 0,
                             MLX4_VECTORS - 1) &&
        mellanox_check_field(hca, call, mlx4_eq_context.state, MLX4_ARMED,
                             MLX4_ALWAYS_ARMED) &&
        mlx4_open_buffer(mlx4, call, &eq.ring.buffer,
                         mlx4_eq_context.mtt_offset, mlx4_eq_context.log_pages,
                         eq.ring.size * eq.ring.stride) &&
        mlx4_ring_clear(mlx4, call, &eq.ring, 0)) {
        memcpy(eq.context, call->input, sizeof(eq.context));
        mellanox_insert(hca, MELLANOX_EQ, mellanox_number(call),
                        g_memdup2(&eq, sizeof(eq)));
    }
}

static void query_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4Eq *eq = mellanox_require(mellanox_hca(adapter), call, MELLANOX_EQ,
                                  mellanox_number(call));

    if (eq) {
        memcpy(call->output, eq->context, sizeof(eq->context));
        rdma_set(call->output, mlx4_eq_context.consumed, eq->consumed);
        rdma_set(call->output, mlx4_eq_context.produced, eq->produced);
    }
}

void mlx4_destroy_eq(MellanoxHca *hca, void *object)
{
    g_free(object);
}

static void hw2sw_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    query_eq(adapter, call);
    mellanox_destroy(mellanox_hca(adapter), MELLANOX_EQ, mellanox_number(call));
}

static void choose_hw2sw_layouts(RdmaCall *call)
{
    call->output_layout =
        mellanox_op_modifier(call) ? NULL : &mlx4_eq_context_layout;
}

const RdmaCommand mlx4_eq_commands[] = {
    { MELLANOX_COMMAND(SW2HW_EQ, sw2hw_eq, MELLANOX_IF_OPEN),
      .input = &mlx4_eq_context_layout },
    { MELLANOX_COMMAND(QUERY_EQ, query_eq, MELLANOX_IF_OPEN),
      .output = &mlx4_eq_context_layout },
    { MELLANOX_COMMAND(HW2SW_EQ, hw2sw_eq, MELLANOX_IF_OPEN),
      .choose_layouts = choose_hw2sw_layouts },
    {},
};
