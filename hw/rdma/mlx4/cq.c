/*
 * The commands that create, resize and destroy completion queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

static bool open_ring(Mlx4 *mlx4, RdmaCall *call, Mlx4Ring *ring)
{
    ring->size = BIT(rdma_get(call->input, mlx4_cq_context.log_size));
    ring->stride = mlx4_ring_stride(mlx4, mlx4_hca.cqe_64);
    return rdma_call_check_field(&mlx4->hca.adapter, call,
                                 mlx4_cq_context.log_size, 0,
                                 MLX4_LOG_MAX_CQ_SIZE) &&
           mlx4_open_buffer(
               mlx4, call, &ring->buffer, mlx4_cq_context.mtt_offset,
               mlx4_cq_context.log_pages, ring->size * ring->stride);
}

static bool prepare_ring(Mlx4 *mlx4, RdmaCall *call, Mlx4Ring *ring)
{
    if (mellanox_op_modifier(call) == MLX4_CQ_INITIALISED) {
        return mlx4_check_capability(mlx4, call, MLX4_CAP_DRIVER_CQ_INIT,
                                     "CQs that the driver initialises");
    }
    return mlx4_ring_clear(mlx4, call, ring, 0);
}

static void take_field(Mlx4Cq *cq, const RdmaCall *call, RdmaField field)
{
    rdma_set(cq->context, field, rdma_get(call->input, field));
}

static void moderate(Mlx4Cq *cq, const RdmaCall *call)
{
    take_field(cq, call, mlx4_cq_context.moderation_period);
    take_field(cq, call, mlx4_cq_context.moderation_count);
    cq->base.moderation_us =
        rdma_get(cq->context, mlx4_cq_context.moderation_period);
    cq->base.moderation_count =
        rdma_get(cq->context, mlx4_cq_context.moderation_count);
}

static void sw2hw_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4 *mlx4 = mlx4_of(adapter);
    MellanoxHca *hca = &mlx4->hca;
    uint32_t cqn = mellanox_number(call);
    Mlx4Ring ring;
    Mlx4Cq *cq;

    if (!mellanox_check_vacant(hca, call, MELLANOX_CQ, cqn) ||
        !mellanox_require(hca, call, MELLANOX_EQ,
                          rdma_get(call->input, mlx4_cq_context.eqn)) ||
        !rdma_call_check_field(&hca->adapter, call, mlx4_cq_context.collapsed,
                               0, 0) ||
        !rdma_call_check_field(&hca->adapter, call, mlx4_cq_context.uar, 0,
                               MLX4_UARS - 1) ||
        !open_ring(mlx4, call, &ring) || !prepare_ring(mlx4, call, &ring)) {
        return;
    }
    cq = g_new0(Mlx4Cq, 1);
    memcpy(cq->context, call->input, sizeof(cq->context));
    cq->ring = ring;
    cq->base.number = cqn;
    cq->base.capacity = ring.size;
    cq->base.ignore_overrun =
        rdma_get(cq->context, mlx4_cq_context.ignore_overrun);
    moderate(cq, call);
    rdma_cq_add(&adapter->engine, &cq->base);
    mellanox_insert(hca, MELLANOX_CQ, cqn, cq);
}

static Mlx4Cq *require_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    return mellanox_require(mellanox_hca(adapter), call, MELLANOX_CQ,
                            mellanox_number(call));
}

static void describe(const Mlx4Cq *cq, uint8_t *context)
{
    static const uint8_t states[] = {
        [RDMA_DISARMED] = MLX4_FIRED,
        [RDMA_ARMED_SOLICITED] = MLX4_ARMED_SOLICITED,
        [RDMA_ARMED] = MLX4_ARMED,
    };

    memcpy(context, cq->context, sizeof(cq->context));
    mellanox_cq_describe(&cq->base, context);
    rdma_set(context, mlx4_cq_context.state, states[cq->base.arm]);
}

static void query_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4Cq *cq = require_cq(adapter, call);

    if (cq) {
        describe(cq, call->output);
    }
}

void mlx4_destroy_cq(MellanoxHca *hca, void *object)
{
    Mlx4Cq *cq = object;

    rdma_cq_remove(&cq->base);
    g_free(cq);
}

static void hw2sw_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4Cq *cq = require_cq(adapter, call);

    if (cq) {
        describe(cq, call->output);
        mlx4_of(adapter)->state.expects_late_arming =
            cq->base.produced && cq->base.arm == RDMA_DISARMED;
        mlx4_of(adapter)->state.late_cqn = cq->base.number;
        mellanox_cq_retire(mellanox_hca(adapter), &cq->base);
    }
}

static void choose_hw2sw_layouts(RdmaCall *call)
{
    call->output_layout =
        mellanox_op_modifier(call) ? NULL : &mlx4_cq_context_layout;
}

/*
 * A marker ends the old ring. The driver copies the entries before it into the
 * new ring, each one place later, and so catches up with the producer.
 */
static void resize(Mlx4 *mlx4, RdmaCall *call, Mlx4Cq *cq)
{
    RdmaAdapter *adapter = &mlx4->hca.adapter;
    RdmaCq *base = &cq->base;
    uint32_t waiting = base->produced - mlx4_count_consumed(base);
    uint8_t marker[mlx4_cqe_size] = {};
    Mlx4Ring ring;

    if (base->failed) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_RES_STATE,
                         "CQ 0x%x has failed", base->number);
        return;
    }
    if (!open_ring(mlx4, call, &ring)) {
        return;
    }
    if (waiting >= MIN(ring.size, cq->ring.size)) {
        rdma_call_refuse(
            adapter, call, MELLANOX_BAD_SIZE,
            "the %u entries waiting in CQ 0x%x and a marker do not "
            "fit in both %u and %u entries",
            waiting, base->number, cq->ring.size, ring.size);
        return;
    }
    if (!mlx4_ring_clear(mlx4, call, &ring, base->produced + 1)) {
        return;
    }
    rdma_set(marker, mlx4_cqe.opcode, MLX4_CQE_RESIZE);
    if (!mlx4_ring_post(mlx4, &cq->ring, base->produced, marker)) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_RES_STATE,
                         "the old ring of CQ 0x%x cannot be written",
                         base->number);
        return;
    }
    cq->ring = ring;
    base->capacity = ring.size;
    base->produced++;
    take_field(cq, call, mlx4_cq_context.log_size);
    take_field(cq, call, mlx4_cq_context.log_pages);
    take_field(cq, call, mlx4_cq_context.mtt_offset);
}

static void modify_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4Cq *cq = require_cq(adapter, call);
    unsigned operation = mellanox_op_modifier(call);

    if (!cq || !rdma_call_check_range(adapter, call, "op_modifier", operation,
                                      MLX4_CQ_RESIZE, MLX4_CQ_MODERATE)) {
        return;
    }
    if (operation == MLX4_CQ_RESIZE) {
        resize(mlx4_of(adapter), call, cq);
    } else {
        moderate(cq, call);
    }
}

const RdmaCommand mlx4_cq_commands[] = {
    { MELLANOX_COMMAND(SW2HW_CQ, sw2hw_cq, MELLANOX_IF_OPEN),
      .input = &mlx4_cq_context_layout, .creates = RDMA_RESOURCE_CQ },
    { MELLANOX_COMMAND(MODIFY_CQ, modify_cq, MELLANOX_IF_OPEN),
      .input = &mlx4_cq_context_layout },
    { MELLANOX_COMMAND(QUERY_CQ, query_cq, MELLANOX_IF_OPEN),
      .output = &mlx4_cq_context_layout },
    { MELLANOX_COMMAND(HW2SW_CQ, hw2sw_cq, MELLANOX_IF_OPEN),
      .choose_layouts = choose_hw2sw_layouts },
    {},
};
