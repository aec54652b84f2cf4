/*
 * Shared receive queues, which are RMPs or XRC SRQs, and XRC domains.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/rdma.h"

#define LOG_UNIT 4

/* What the two kinds keep in different places. */
typedef struct Format {
    Mlx5Kind kind;
    Mlx5BufferFormat buffer;
    const RdmaField *log_size;
    const RdmaField *log_stride;
    unsigned log_stride_unit;
    const RdmaField *pd;
    const RdmaField *limit;
    const RdmaField *record_address;
} Format;

#define FORMAT(object, name, unit)                                             \
    {                                                                          \
        .kind = (object),                                                      \
        .buffer = { &name.log_page_size, &name.page_offset, name##_size },     \
        .log_size = &name.log_size,                                            \
        .log_stride = &name.log_stride,                                        \
        .log_stride_unit = (unit),                                             \
        .pd = &name.pd,                                                        \
        .limit = &name.limit,                                                  \
        .record_address = &name.record_address,                                \
    }

static const Format rmp_format = FORMAT(MLX5_RMP, mlx5_rmp, 0);
static const Format xrc_format = FORMAT(MLX5_XRC_SRQ, mlx5_xrc_srq, LOG_UNIT);

static void set_limit(RdmaAdapter *adapter, RdmaCall *call, Mlx5Srq *srq,
                      RdmaField limit)
{
    if (rdma_call_check_field(adapter, call, limit, 0, srq->list.queue.size)) {
        srq->list.base.limit = rdma_get(call->input, limit);
    }
}

static bool place_list(Mlx5 *mlx5, RdmaCall *call, const Format *format,
                       Mlx5Srq *srq)
{
    RdmaAdapter *adapter = &mlx5->adapter;
    MellanoxWorkQueue *queue = &srq->list.queue;
    unsigned unit = format->log_stride_unit;

    if (!rdma_call_check_field(adapter, call, *format->log_size, 0,
                               MLX5_LOG_MAX_WQ_SIZE) ||
        !rdma_call_check_field(adapter, call, *format->log_stride,
                               LOG_UNIT - unit,
                               ctz32(MELLANOX_MAX_RECEIVE_STRIDE) - unit)) {
        return false;
    }
    queue->size = BIT(rdma_get(call->input, *format->log_size));
    queue->stride = BIT(rdma_get(call->input, *format->log_stride) + unit);
    queue->record_address = rdma_get(call->input, *format->record_address);
    set_limit(adapter, call, srq, *format->limit);
    return !call->status &&
           mlx5_buffer_load(mlx5, call, &srq->list.buffer, &format->buffer,
                            (uint64_t)queue->size * queue->stride);
}

static bool join_domain(Mlx5 *mlx5, RdmaCall *call, Mlx5Srq *srq)
{
    RdmaSrq *base = &srq->list.base;
    Mlx5Cq *cq = mlx5_use(mlx5, call, srq, MLX5_CQ,
                          rdma_get(call->input, mlx5_xrc_srq.cqn));

    base->cq = cq ? &cq->base : NULL;
    base->xrc_domain = rdma_get(call->input, mlx5_xrc_srq.xrc_domain);
    return cq && mlx5_use(mlx5, call, srq, MLX5_XRCD, base->xrc_domain);
}

static void free_srq(Mlx5 *mlx5, void *object)
{
    Mlx5Srq *srq = object;

    rdma_srq_remove(&srq->list.base);
    mlx5_buffer_free(mlx5, &srq->list.buffer);
}

static void create(Mlx5 *mlx5, RdmaCall *call, const Format *format)
{
    Mlx5Srq *srq = mlx5_create(mlx5, call, format->kind, sizeof(*srq));

    if (!srq) {
        return;
    }
    memcpy(srq->context + MLX5_HEADER_SIZE, call->input + MLX5_HEADER_SIZE,
           sizeof(srq->context) - MLX5_HEADER_SIZE);
    srq->list.base.number = srq->object.number;
    srq->list.base.pd = rdma_get(call->input, *format->pd);
    if (!mlx5_use(mlx5, call, srq, MLX5_PD, srq->list.base.pd) ||
        (format->kind == MLX5_XRC_SRQ && !join_domain(mlx5, call, srq)) ||
        !place_list(mlx5, call, format, srq)) {
        mlx5_destroy(mlx5, srq);
        return;
    }
    srq->object.destroy = free_srq;
    rdma_srq_add(&mlx5->adapter.engine, &srq->list.base);
}

static Mlx5Srq *require(RdmaAdapter *adapter, RdmaCall *call, Mlx5Kind kind)
{
    return mlx5_require(mlx5_of(adapter), call, kind, mlx5_number(call));
}

static RdmaSrq *query(RdmaAdapter *adapter, RdmaCall *call,
                      const Format *format)
{
    Mlx5Srq *srq = require(adapter, call, format->kind);

    if (!srq) {
        return NULL;
    }
    memcpy(call->output, srq->context, sizeof(srq->context));
    rdma_set(call->output, *format->limit, srq->list.base.limit);
    return &srq->list.base;
}

static bool check_ready(RdmaAdapter *adapter, RdmaCall *call, RdmaField state)
{
    return rdma_call_check_field(adapter, call, state, MLX5_RMP_READY,
                                 MLX5_RMP_READY);
}

static void create_rmp(RdmaAdapter *adapter, RdmaCall *call)
{
    if (check_ready(adapter, call, mlx5_rmp.state) &&
        rdma_call_check_field(adapter, call, mlx5_rmp.cyclic, 0, 0)) {
        create(mlx5_of(adapter), call, &rmp_format);
    }
}

static void modify_rmp(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5Srq *srq = require(adapter, call, MLX5_RMP);

    if (!srq || !check_ready(adapter, call, mlx5_rmp.old_state) ||
        !check_ready(adapter, call, mlx5_rmp.state)) {
        return;
    }
    if (srq->list.base.failed) {
        rdma_call_refuse(adapter, call, MLX5_BAD_RES_STATE,
                         "RMP 0x%x has failed", srq->object.number);
    } else if (rdma_get(call->input, mlx5_rmp.set_limit)) {
        set_limit(adapter, call, srq, mlx5_rmp.limit);
    }
}

static void query_rmp(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaSrq *srq = query(adapter, call, &rmp_format);

    if (srq && srq->failed) {
        rdma_set(call->output, mlx5_rmp.state, MLX5_RMP_FAILED);
    }
}

static void destroy_rmp(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call, MLX5_RMP);
}

static void create_xrc_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    create(mlx5_of(adapter), call, &xrc_format);
}

static void arm_xrc_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5Srq *srq = require(adapter, call, MLX5_XRC_SRQ);

    if (srq) {
        set_limit(adapter, call, srq, mlx5_arm_srq.limit);
    }
}

static void query_xrc_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    RdmaSrq *srq = query(adapter, call, &xrc_format);

    if (srq) {
        rdma_set(call->output, mlx5_xrc_srq.failed, srq->failed);
        rdma_set(call->output, mlx5_xrc_srq.waiting,
                 mellanox_count_shared(srq));
    }
}

static void destroy_xrc_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call, MLX5_XRC_SRQ);
}

static void alloc_xrcd(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_create(mlx5_of(adapter), call, MLX5_XRCD, sizeof(Mlx5Object));
}

static void dealloc_xrcd(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call, MLX5_XRCD);
}

const RdmaCommand mlx5_srq_commands[] = {
    { MLX5_COMMAND(CREATE_RMP, create_rmp), .input = &mlx5_rmp_layout,
      .output = &mlx5_created_layout, .creates = RDMA_RESOURCE_SRQ },
    { MLX5_COMMAND(MODIFY_RMP, modify_rmp), .input = &mlx5_rmp_layout },
    { MLX5_COMMAND(QUERY_RMP, query_rmp), .output = &mlx5_rmp_layout },
    { MLX5_COMMAND(DESTROY_RMP, destroy_rmp) },
    { MLX5_COMMAND(CREATE_XRC_SRQ, create_xrc_srq),
      .input = &mlx5_xrc_srq_layout, .output = &mlx5_created_layout,
      .creates = RDMA_RESOURCE_SRQ },
    { MLX5_COMMAND(ARM_XRC_SRQ, arm_xrc_srq), .input = &mlx5_arm_srq_layout },
    { MLX5_COMMAND(QUERY_XRC_SRQ, query_xrc_srq),
      .output = &mlx5_xrc_srq_layout },
    { MLX5_COMMAND(DESTROY_XRC_SRQ, destroy_xrc_srq) },
    { MLX5_COMMAND(ALLOC_XRCD, alloc_xrcd), .output = &mlx5_created_layout },
    { MLX5_COMMAND(DEALLOC_XRCD, dealloc_xrcd) },
    {},
};
