/*
 * The commands for shared receive queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

static bool check_context(MellanoxHca *hca, RdmaCall *call)
{
    return rdma_call_check_field(&hca->adapter, call, mlx4_srq_context.log_size,
                                 0, MLX4_LOG_MAX_WQ_SIZE) &&
           rdma_call_check_field(
               &hca->adapter, call, mlx4_srq_context.log_stride, 0,
               ctz32(MELLANOX_MAX_RECEIVE_STRIDE / MELLANOX_SEGMENT_UNIT));
}

/* Only an SRQ for XRC names a CQ. */
static bool find_cq(MellanoxHca *hca, RdmaCall *call, RdmaSrq *srq)
{
    uint32_t cqn = rdma_get(call->input, mlx4_srq_context.cqn);
    Mlx4Cq *cq = cqn ? mellanox_require(hca, call, MELLANOX_CQ, cqn) : NULL;

    srq->cq = cq ? &cq->base : NULL;
    return cq || !cqn;
}

static void sw2hw_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    const uint8_t *context = call->input;
    g_autofree Mlx4Srq *srq = g_new0(Mlx4Srq, 1);
    uint32_t srqn = mellanox_number(call);

    srq->list.queue = (MellanoxWorkQueue){
        .size = BIT(rdma_get(context, mlx4_srq_context.log_size)),
        .stride = MELLANOX_SEGMENT_UNIT
                  << rdma_get(context, mlx4_srq_context.log_stride),
        .record_address = rdma_get(context, mlx4_srq_context.record_address),
    };
    if (!mellanox_check_vacant(hca, call, MELLANOX_SRQ, srqn) ||
        !check_context(hca, call) || !find_cq(hca, call, &srq->list.base) ||
        !mlx4_open_buffer(mlx4_of(adapter), call, &srq->list.buffer,
                          mlx4_srq_context.mtt_offset,
                          mlx4_srq_context.log_pages,
                          srq->list.queue.size * srq->list.queue.stride)) {
        return;
    }
    memcpy(srq->context, context, sizeof(srq->context));
    srq->list.base.number = srqn;
    srq->list.base.pd = rdma_get(context, mlx4_srq_context.pd);
    srq->list.base.limit = rdma_get(context, mlx4_srq_context.limit);
    srq->list.base.xrc_domain = rdma_get(context, mlx4_srq_context.xrc_domain);
    rdma_srq_add(&adapter->engine, &srq->list.base);
    mellanox_insert(hca, MELLANOX_SRQ, srqn, g_steal_pointer(&srq));
}

static Mlx4Srq *require_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    return mellanox_require(mellanox_hca(adapter), call, MELLANOX_SRQ,
                            mellanox_number(call));
}

static void describe(Mlx4Srq *srq, uint8_t *context)
{
    memcpy(context, srq->context, sizeof(srq->context));
    rdma_set(context, mlx4_srq_context.state,
             srq->list.base.failed ? MLX4_SRQ_FAILED : 0);
    rdma_set(context, mlx4_srq_context.limit, srq->list.base.limit);
    rdma_set(context, mlx4_srq_context.waiting,
             mellanox_count_shared(&srq->list.base));
    rdma_set(context, mlx4_srq_context.fetched, srq->list.queue.fetched);
}

static void query_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4Srq *srq = require_srq(adapter, call);

    if (srq) {
        describe(srq, call->output);
    }
}

static void arm_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4Srq *srq = require_srq(adapter, call);
    uint64_t limit = mellanox_in_param(call);

    if (srq && rdma_call_check_range(adapter, call, "the limit", limit, 0,
                                     srq->list.queue.size)) {
        srq->list.base.limit = limit;
    }
}

static void hw2sw_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4Srq *srq = require_srq(adapter, call);

    if (!srq) {
        return;
    }
    if (call->output_layout) {
        describe(srq, call->output);
    }
    mellanox_srq_retire(mellanox_hca(adapter), &srq->list.base);
}

static void choose_hw2sw_layouts(RdmaCall *call)
{
    call->output_layout =
        mellanox_op_modifier(call) ? NULL : &mlx4_srq_context_layout;
}

const RdmaCommand mlx4_srq_commands[] = {
    { MELLANOX_COMMAND(SW2HW_SRQ, sw2hw_srq, MELLANOX_IF_OPEN),
      .input = &mlx4_srq_context_layout, .creates = RDMA_RESOURCE_SRQ },
    { MELLANOX_COMMAND(ARM_SRQ, arm_srq, MELLANOX_IF_OPEN) },
    { MELLANOX_COMMAND(QUERY_SRQ, query_srq, MELLANOX_IF_OPEN),
      .output = &mlx4_srq_context_layout },
    { MELLANOX_COMMAND(HW2SW_SRQ, hw2sw_srq, MELLANOX_IF_OPEN),
      .choose_layouts = choose_hw2sw_layouts },
    {},
};
