/*
 * The commands that create, query and destroy queue pairs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/rdma.h"

#define QPC(name) mlx5_qp.name

static bool choose_type(Mlx5 *mlx5, RdmaCall *call, RdmaQp *qp)
{
    static const struct {
        Mlx5Service service;
        RdmaQpType type;
    } types[] = {
        { MLX5_SERVICE_RC, RDMA_QP_RC },     { MLX5_SERVICE_UC, RDMA_QP_UC },
        { MLX5_SERVICE_UD, RDMA_QP_UD },     { MLX5_SERVICE_XRC, RDMA_QP_XRC },
        { MLX5_SERVICE_SMI, RDMA_QP_SMI },   { MLX5_SERVICE_GSI, RDMA_QP_GSI },
        { MLX5_SERVICE_UMR, RDMA_QP_LOCAL },
    };
    unsigned service = rdma_get(call->input, QPC(service));

    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        if (types[i].service == service &&
            (service != MLX5_SERVICE_SMI || !mlx5_is_ethernet(mlx5))) {
            qp->type = types[i].type;
            return true;
        }
    }
    rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                     "the port has no QPs of service type 0x%x", service);
    return false;
}

static void *use(Mlx5 *mlx5, RdmaCall *call, Mlx5Qp *qp, Mlx5Kind kind,
                 RdmaField number)
{
    return call->status
               ? NULL
               : mlx5_use(mlx5, call, qp, kind, rdma_get(call->input, number));
}

static RdmaCq *use_cq(Mlx5 *mlx5, RdmaCall *call, Mlx5Qp *qp, RdmaField number)
{
    Mlx5Cq *cq = use(mlx5, call, qp, MLX5_CQ, number);

    return cq ? &cq->base : NULL;
}

/* Linux fills in stand-ins for what a QP lacks; those are not looked at. */
static bool find_objects(Mlx5 *mlx5, RdmaCall *call, Mlx5Qp *qp)
{
    RdmaQp *base = &qp->rings.queue.base;

    base->send_cq = use_cq(mlx5, call, qp, QPC(send_cqn));
    base->receive_cq = use_cq(mlx5, call, qp, QPC(receive_cqn));
    if (base->type != RDMA_QP_LOCAL) {
        use(mlx5, call, qp, MLX5_PD, QPC(pd));
    }
    if (base->type == RDMA_QP_XRC) {
        use(mlx5, call, qp, MLX5_XRCD, QPC(xrc_domain));
    } else if (rdma_get(call->input, QPC(receive_type)) ==
               MLX5_RECEIVE_SHARED) {
        Mlx5Srq *srq = use(mlx5, call, qp, MLX5_RMP, QPC(srqn));

        base->srq = srq ? &srq->list.base : NULL;
    }
    return !call->status &&
           (rdma_get(call->input, QPC(no_sq)) ||
            mlx5_require(mlx5, call, MLX5_UAR, qp->rings.queue.uar));
}

/* The receive ring comes first in the buffer. */
static bool place_rings(Mlx5 *mlx5, RdmaCall *call, Mlx5Rings *rings)
{
    static const Mlx5BufferFormat format = { &QPC(log_page_size),
                                             &QPC(page_offset), mlx5_qp_size };
    const uint8_t *context = call->input;
    unsigned receives = rdma_get(context, QPC(receive_type));
    MellanoxWorkQueue *receive = &rings->receive;

    if (receives == MLX5_RECEIVE_OWN) {
        receive->size = BIT(rdma_get(context, QPC(rq_log_size)));
        receive->stride = MELLANOX_SEGMENT_UNIT
                          << rdma_get(context, QPC(rq_log_stride));
    } else if (receives != MLX5_RECEIVE_SHARED &&
               receives != MLX5_RECEIVE_NONE) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                         "there are no receive queues of type %u", receives);
        return false;
    }
    if (!rdma_get(context, QPC(no_sq))) {
        rings->send.size = BIT(rdma_get(context, QPC(sq_log_size)));
    }
    rings->send.offset = receive->size * receive->stride;
    rings->signed_receives = rdma_get(context, QPC(signed_wqes));
    receive->record_address = rdma_get(context, QPC(record_address));
    return rdma_call_check_range(&mlx5->adapter, call, "the receive stride",
                                 receive->stride, 0,
                                 MELLANOX_MAX_RECEIVE_STRIDE) &&
           mlx5_buffer_load(mlx5, call, &rings->buffer, &format,
                            rings->send.offset +
                                rings->send.size * MLX5_SEND_BLOCK);
}

static void free_qp(Mlx5 *mlx5, void *object)
{
    Mlx5Rings *rings = object;

    mlx5_reset_qp(mlx5, object);
    mlx5_unbind_counter(&rings->queue);
    rdma_qp_remove(&rings->queue.base);
    mlx5_buffer_free(mlx5, &rings->buffer);
}

static void create_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Qp *qp = mlx5_create(mlx5, call, MLX5_QP, sizeof(*qp));
    Mlx5Queue *queue;

    if (!qp) {
        return;
    }
    memcpy(qp->context + MLX5_HEADER_SIZE, call->input + MLX5_HEADER_SIZE,
           sizeof(qp->context) - MLX5_HEADER_SIZE);
    queue = &qp->rings.queue;
    queue->ops = &mlx5_qp_ops;
    queue->uar = rdma_get(qp->context, QPC(uar));
    queue->user_index = rdma_get(qp->context, QPC(user_index));
    queue->base.number = queue->object.number;
    queue->base.pd = rdma_get(qp->context, QPC(pd));
    queue->base.xrc_domain = rdma_get(qp->context, QPC(xrc_domain));
    if (!choose_type(mlx5, call, &queue->base) ||
        !find_objects(mlx5, call, qp) || !place_rings(mlx5, call, &qp->rings)) {
        mlx5_destroy(mlx5, qp);
        return;
    }
    queue->object.destroy = free_qp;
    rdma_qp_add(&adapter->engine, &queue->base);
}

static void query_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    const Mlx5Qp *qp =
        mlx5_require(mlx5_of(adapter), call, MLX5_QP, mlx5_number(call));
    uint8_t *reply = call->output;

    if (!qp) {
        return;
    }
    memcpy(reply, qp->context, sizeof(qp->context));
    mellanox_qp_describe(&qp->rings.queue.base, reply + MLX5_HEADER_SIZE);
    rdma_set(reply, QPC(sq_fetched), qp->rings.send.fetched);
    rdma_set(reply, QPC(sq_posted), qp->rings.send.posted);
    rdma_set(reply, QPC(rq_fetched), qp->rings.receive.fetched);
}

static void destroy_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call, MLX5_QP);
}

const RdmaCommand mlx5_qp_commands[] = {
    { MLX5_COMMAND(CREATE_QP, create_qp), .input = &mlx5_qp_layout,
      .output = &mlx5_created_layout, .creates = RDMA_RESOURCE_QP },
    { MLX5_COMMAND(QUERY_QP, query_qp), .output = &mlx5_qp_layout },
    { MLX5_COMMAND(DESTROY_QP, destroy_qp) },
    {},
};
