/*
 * The commands that create, change and destroy completion queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"

static uint32_t size_of(const RdmaCall *call)
{
    return BIT(rdma_get(call->input, mlx5_cq.log_size));
}

static uint32_t stride_of(const RdmaCall *call)
{
    return mlx5_cqe_size << rdma_get(call->input, mlx5_cq.entry_size);
}

static bool load_ring(Mlx5 *mlx5, RdmaCall *call, RdmaBuffer *buffer)
{
    static const Mlx5BufferFormat format = { &mlx5_cq.log_page_size,
                                             &mlx5_cq.page_offset,
                                             mlx5_cq_size };

    return rdma_call_check_field(&mlx5->adapter, call, mlx5_cq.log_size, 0,
                                 MLX5_LOG_MAX_RING_SIZE) &&
           rdma_call_check_field(&mlx5->adapter, call, mlx5_cq.entry_size, 0,
                                 MLX5_CQE_128) &&
           mlx5_buffer_load(mlx5, call, buffer, &format,
                            (uint64_t)size_of(call) * stride_of(call));
}

static void apply_context(Mlx5Cq *cq)
{
    cq->stride = mlx5_cqe_size << rdma_get(cq->context, mlx5_cq.entry_size);
    cq->uar = rdma_get(cq->context, mlx5_cq.uar);
    cq->record_address = rdma_get(cq->context, mlx5_cq.record_address);
    cq->base.capacity = BIT(rdma_get(cq->context, mlx5_cq.log_size));
    cq->base.ignore_overrun = rdma_get(cq->context, mlx5_cq.ignore_overrun);
    cq->base.moderation_us = rdma_get(cq->context, mlx5_cq.moderation_period);
    cq->base.moderation_count = rdma_get(cq->context, mlx5_cq.moderation_count);
}

static void free_cq(Mlx5 *mlx5, void *object)
{
    Mlx5Cq *cq = object;

    rdma_cq_remove(&cq->base);
    mlx5_buffer_free(mlx5, &cq->buffer);
}

static void create_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Cq *cq;

    if (!rdma_call_check_field(adapter, call, mlx5_cq.collapsed, 0, 0) ||
        !rdma_call_check_field(adapter, call, mlx5_cq.compressed, 0, 0) ||
        !rdma_call_check_field(adapter, call, mlx5_cq.period_mode, 0, 0)) {
        return;
    }
    cq = mlx5_create(mlx5, call, MLX5_CQ, sizeof(*cq));
    if (!cq) {
        return;
    }
    memcpy(cq->context + MLX5_HEADER_SIZE, call->input + MLX5_HEADER_SIZE,
           sizeof(cq->context) - MLX5_HEADER_SIZE);
    apply_context(cq);
    cq->eq =
        mlx5_use(mlx5, call, cq, MLX5_EQ, rdma_get(call->input, mlx5_cq.eqn));
    if (!cq->eq || !mlx5_use(mlx5, call, cq, MLX5_UAR, cq->uar) ||
        !load_ring(mlx5, call, &cq->buffer)) {
        mlx5_destroy(mlx5, cq);
        return;
    }
    cq->base.number = cq->object.number;
    cq->object.destroy = free_cq;
    rdma_cq_add(&adapter->engine, &cq->base);
}

static void destroy_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call, MLX5_CQ);
}

static void query_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    static const uint8_t armings[] = {
        [RDMA_DISARMED] = MLX5_FIRED,
        [RDMA_ARMED_SOLICITED] = MLX5_ARMED_SOLICITED,
        [RDMA_ARMED] = MLX5_ARMED,
    };
    const Mlx5Cq *cq =
        mlx5_require(mlx5_of(adapter), call, MLX5_CQ, mlx5_number(call));

    if (cq) {
        memcpy(call->output, cq->context, sizeof(cq->context));
        /* The status and counts lie where the older families have them. */
        mellanox_cq_describe(&cq->base, call->output + MLX5_HEADER_SIZE);
        rdma_set(call->output, mlx5_cq.arming, armings[cq->base.arm]);
    }
}

static void take_field(Mlx5Cq *cq, const RdmaCall *call, RdmaField field)
{
    rdma_set(cq->context, field, rdma_get(call->input, field));
}

static void modify(Mlx5 *mlx5, RdmaCall *call, Mlx5Cq *cq)
{
    uint32_t select = rdma_get(call->input, mlx5_cq.field_select);

    if (!mlx5_check_changes(mlx5, call, select,
                            MLX5_CQ_SELECT_ALL | MLX5_CQ_SELECT_PERIOD_MODE) ||
        (select & MLX5_CQ_SELECT_PERIOD_MODE &&
         !rdma_call_check_field(&mlx5->adapter, call, mlx5_cq.period_mode, 0,
                                0)) ||
        (select & (MLX5_CQ_SELECT_PERIOD | MLX5_CQ_SELECT_COUNT) &&
         !mlx5_check_feature(mlx5, call, MLX5_HAS_CQ_MODERATION,
                             "CQ moderation"))) {
        return;
    }
    if (select & MLX5_CQ_SELECT_PERIOD) {
        take_field(cq, call, mlx5_cq.moderation_period);
    }
    if (select & MLX5_CQ_SELECT_COUNT) {
        take_field(cq, call, mlx5_cq.moderation_count);
    }
    if (select & MLX5_CQ_SELECT_OVERRUN) {
        take_field(cq, call, mlx5_cq.ignore_overrun);
    }
}

/* The driver copies what precedes the marker to the new ring, one place on. */
static bool end_old_ring(Mlx5 *mlx5, RdmaCall *call, Mlx5Cq *cq)
{
    RdmaCq *base = &cq->base;
    uint32_t waiting = base->produced - mlx5_count_consumed(base);
    uint8_t marker[mlx5_cqe_size] = {};

    rdma_set(marker, mlx5_cqe.opcode, MLX5_CQE_RESIZE);
    if (waiting >= MIN(base->capacity, size_of(call))) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_SIZE,
                         "CQ 0x%x has %u entries waiting, which with a marker "
                         "must fit in both %u and %u",
                         base->number, waiting, base->capacity, size_of(call));
    } else if (base->failed || !mlx5_post_cqe(cq, marker)) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_RES_STATE,
                         "CQ 0x%x has failed, or cannot be written",
                         base->number);
    } else {
        base->produced++;
    }
    return !call->status;
}

static void resize(Mlx5 *mlx5, RdmaCall *call, Mlx5Cq *cq)
{
    RdmaBuffer buffer = {};

    if (!mlx5_check_feature(mlx5, call, MLX5_HAS_CQ_RESIZE, "CQ resizing") ||
        !rdma_call_check_field(&mlx5->adapter, call, mlx5_cq.field_select,
                               MLX5_CQ_SELECT_ALL, MLX5_CQ_SELECT_ALL) ||
        !load_ring(mlx5, call, &buffer) || !end_old_ring(mlx5, call, cq)) {
        mlx5_buffer_free(mlx5, &buffer);
        return;
    }
    mlx5_buffer_free(mlx5, &cq->buffer);
    cq->buffer = buffer;
    take_field(cq, call, mlx5_cq.log_size);
    take_field(cq, call, mlx5_cq.entry_size);
    take_field(cq, call, mlx5_cq.page_offset);
    take_field(cq, call, mlx5_cq.log_page_size);
}

static void modify_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Cq *cq = mlx5_require(mlx5, call, MLX5_CQ, mlx5_number(call));

    if (cq && rdma_call_check_range(adapter, call, "op_mod", mlx5_op_mod(call),
                                    MLX5_CQ_MODIFY, MLX5_CQ_RESIZE)) {
        (mlx5_op_mod(call) == MLX5_CQ_RESIZE ? resize : modify)(mlx5, call, cq);
        apply_context(cq);
    }
}

const RdmaCommand mlx5_cq_commands[] = {
    { MLX5_COMMAND(CREATE_CQ, create_cq), .input = &mlx5_cq_layout,
      .output = &mlx5_created_layout, .creates = RDMA_RESOURCE_CQ },
    { MLX5_COMMAND(DESTROY_CQ, destroy_cq) },
    { MLX5_COMMAND(QUERY_CQ, query_cq), .output = &mlx5_cq_layout },
    { MLX5_COMMAND(MODIFY_CQ, modify_cq), .input = &mlx5_cq_layout },
    {},
};
