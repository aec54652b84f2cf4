/*
 * SQs and RQs: each is a raw packet QP of the engine, with one ring.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet.h"

#define QUEUE(name) mlx5_sq.name

enum {
    CHANGE_STRIPPING = 1 << 1,
    CHANGE_COUNTER = 1 << 3,
};

static const Mlx5BufferFormat buffer_format = {
    &QUEUE(log_page_size),
    &QUEUE(page_offset),
    MLX5_CONTEXT_END,
};

static void destroy_queue(Mlx5 *mlx5, void *object)
{
    Mlx5Rings *rings = object;

    if (rings->queue.base.engine) {
        mlx5_unbind_counter(&rings->queue);
        rdma_qp_remove(&rings->queue.base);
    }
    mlx5_buffer_free(mlx5, &rings->buffer);
}

static bool check_context(Mlx5 *mlx5, RdmaCall *call, uint32_t least_stride,
                          uint32_t most_stride)
{
    RdmaAdapter *adapter = &mlx5->adapter;

    return mlx5_require_ethernet(mlx5, call) &&
           rdma_call_check_field(adapter, call, QUEUE(state), MLX5_QUEUE_RESET,
                                 MLX5_QUEUE_RESET) &&
           rdma_call_check_field(adapter, call, QUEUE(hairpin), 0, 0) &&
           rdma_call_check_field(adapter, call, QUEUE(ring_type),
                                 MLX5_CYCLIC_RING, MLX5_CYCLIC_RING) &&
           rdma_call_check_field(adapter, call, QUEUE(log_size), 0,
                                 MLX5_LOG_MAX_WQ_SIZE) &&
           rdma_call_check_field(adapter, call, QUEUE(log_stride),
                                 ctz32(least_stride), ctz32(most_stride));
}

/* The queue that mlx5e drops frames into has no PD. */
static bool start_queue(Mlx5 *mlx5, RdmaCall *call, Mlx5RawQueue *raw)
{
    const uint8_t *in = call->input;
    Mlx5Queue *queue = &raw->rings.queue;
    uint32_t pd = rdma_get(in, QUEUE(pd));
    Mlx5Cq *cq = mlx5_use(mlx5, call, raw, MLX5_CQ, rdma_get(in, QUEUE(cqn)));

    queue->object.destroy = destroy_queue;
    if (!cq || (pd && !mlx5_use(mlx5, call, raw, MLX5_PD, pd)) ||
        !mlx5_buffer_load(mlx5, call, &raw->rings.buffer, &buffer_format,
                          BIT_ULL(rdma_get(in, QUEUE(log_size)) +
                                  rdma_get(in, QUEUE(log_stride))))) {
        return false;
    }
    memcpy(raw->context + MLX5_CONTEXT_OFFSET, in + MLX5_CONTEXT_OFFSET,
           MLX5_CONTEXT_END - MLX5_CONTEXT_OFFSET);
    raw->rings.receive.record_address = rdma_get(in, QUEUE(record_address));
    queue->user_index = rdma_get(in, QUEUE(user_index));
    queue->base = (RdmaQp){
        .number = queue->object.number,
        .type = RDMA_QP_RAW_PACKET,
        .pd = pd,
        .send_cq = &cq->base,
        .receive_cq = &cq->base,
        .privileged = rdma_get(in, QUEUE(reserved_key)),
    };
    return rdma_qp_add(&mlx5->adapter.engine, &queue->base);
}

static bool set_up_sq(Mlx5 *mlx5, RdmaCall *call, Mlx5RawQueue *sq)
{
    const uint8_t *in = call->input;

    sq->rings.queue.ops = &mlx5_sq_ops;
    sq->rings.queue.uar = rdma_get(in, mlx5_sq.uar);
    sq->rings.send.size = BIT(rdma_get(in, QUEUE(log_size)));
    sq->flushes = rdma_get(in, mlx5_sq.flushes);
    if (rdma_get(in, mlx5_sq.tis_count)) {
        sq->tis = mlx5_use(mlx5, call, sq, MLX5_TIS, rdma_get(in, mlx5_sq.tis));
    }
    return !call->status &&
           mlx5_require(mlx5, call, MLX5_UAR, sq->rings.queue.uar);
}

static void create_sq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5RawQueue *sq =
        check_context(mlx5, call, MLX5_SEND_BLOCK, MLX5_SEND_BLOCK) &&
                rdma_call_check_field(adapter, call, mlx5_sq.tis_count, 0, 1)
            ? mlx5_create(mlx5, call, MLX5_SQ, sizeof(*sq))
            : NULL;

    if (sq && !(set_up_sq(mlx5, call, sq) && start_queue(mlx5, call, sq))) {
        mlx5_destroy(mlx5, sq);
    }
}

static bool choose_counter(Mlx5 *mlx5, RdmaCall *call, Mlx5RawQueue *rq)
{
    uint32_t number = rdma_get(call->input, mlx5_rq.q_counter);

    if (!mlx5_bind_counter(mlx5, call, &rq->rings.queue, number)) {
        return false;
    }
    rdma_set(rq->context, mlx5_rq.q_counter, number);
    return true;
}

static void set_up_rq(Mlx5RawQueue *rq, const uint8_t *in)
{
    rq->rings.queue.ops = &mlx5_rq_ops;
    rq->rings.receive.size = BIT(rdma_get(in, QUEUE(log_size)));
    rq->rings.receive.stride = BIT(rdma_get(in, QUEUE(log_stride)));
    rq->rings.signed_receives = rdma_get(in, QUEUE(signatures));
    rq->flushes = rdma_get(in, mlx5_rq.flushes);
    rq->strips_tags = !rdma_get(in, mlx5_rq.keeps_tags);
}

static void create_rq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5RawQueue *rq =
        check_context(mlx5, call, MELLANOX_SEGMENT_UNIT,
                      MLX5_MAX_RECEIVE_STRIDE) &&
                rdma_call_check_field(adapter, call, mlx5_rq.shared, 0, 0)
            ? mlx5_create(mlx5, call, MLX5_RQ, sizeof(*rq))
            : NULL;

    if (!rq) {
        return;
    }
    set_up_rq(rq, call->input);
    if (!start_queue(mlx5, call, rq) || !choose_counter(mlx5, call, rq)) {
        mlx5_destroy(mlx5, rq);
    }
}

static Mlx5QueueState state_of(const Mlx5RawQueue *raw)
{
    switch (raw->rings.queue.base.state) {
    case RDMA_QP_RESET:
        return MLX5_QUEUE_RESET;
    case RDMA_QP_SQE:
    case RDMA_QP_ERROR:
        return MLX5_QUEUE_ERROR;
    default:
        return MLX5_QUEUE_READY;
    }
}

/* A queue may have failed unknown to a driver that now stops it. */
static bool check_transition(Mlx5 *mlx5, RdmaCall *call,
                             const Mlx5RawQueue *raw)
{
    Mlx5QueueState actual = state_of(raw);
    Mlx5QueueState from = rdma_get(call->input, QUEUE(current_state));
    Mlx5QueueState to = rdma_get(call->input, QUEUE(state));

    if (to != MLX5_QUEUE_RESET && to != MLX5_QUEUE_READY &&
        to != MLX5_QUEUE_ERROR) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                         "there is no state %u", to);
    } else if (actual == MLX5_QUEUE_ERROR
                   ? to == MLX5_QUEUE_READY ||
                         (from != MLX5_QUEUE_READY && from != actual)
                   : from != actual) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_RES_STATE,
                         "%s 0x%x is in state %u, and cannot go from %u to %u",
                         mlx5_kind_name(raw->rings.queue.object.kind),
                         raw->rings.queue.object.number, actual, from, to);
    }
    return !call->status;
}

static void enter_state(Mlx5RawQueue *raw, Mlx5QueueState state)
{
    RdmaQp *qp = &raw->rings.queue.base;
    RdmaQpAttributes attributes = {
        .path.port = MLX5_PORT,
        .max_message = BIT(MLX5_LOG_MAX_LSO),
        .keeps_fcs = raw->rings.queue.object.kind == MLX5_RQ &&
                     rdma_get(raw->context, mlx5_rq.keeps_fcs),
    };

    if (state == MLX5_QUEUE_RESET) {
        rdma_qp_modify(qp, RDMA_QP_RESET, NULL);
        mlx5_rings_rewind(&raw->rings);
        return;
    }
    /* The engine goes by InfiniBand's steps. */
    for (RdmaQpState step = qp->state + 1;
         step <= (state == MLX5_QUEUE_READY ? RDMA_QP_RTS : RDMA_QP_INIT);
         step++) {
        rdma_qp_modify(qp, step, &attributes);
    }
    if (state == MLX5_QUEUE_ERROR) {
        rdma_qp_modify(qp, RDMA_QP_ERROR, NULL);
    }
}

static Mlx5RawQueue *begin_change(Mlx5 *mlx5, RdmaCall *call, Mlx5Kind kind,
                                  uint64_t known)
{
    Mlx5RawQueue *raw = mlx5_require(mlx5, call, kind, mlx5_number(call));

    return raw && check_transition(mlx5, call, raw) &&
                   mlx5_check_changes(
                       mlx5, call, rdma_get(call->input, QUEUE(changes)), known)
               ? raw
               : NULL;
}

static void modify_sq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5RawQueue *sq = begin_change(mlx5_of(adapter), call, MLX5_SQ, 0);

    if (sq) {
        enter_state(sq, rdma_get(call->input, QUEUE(state)));
    }
}

static void modify_rq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    uint64_t changes = rdma_get(call->input, QUEUE(changes));
    Mlx5RawQueue *rq =
        begin_change(mlx5, call, MLX5_RQ, CHANGE_STRIPPING | CHANGE_COUNTER);

    if (!rq || (changes & CHANGE_COUNTER && !choose_counter(mlx5, call, rq))) {
        return;
    }
    if (changes & CHANGE_STRIPPING) {
        rq->strips_tags = !rdma_get(call->input, mlx5_rq.keeps_tags);
        rdma_set(rq->context, mlx5_rq.keeps_tags, !rq->strips_tags);
    }
    enter_state(rq, rdma_get(call->input, QUEUE(state)));
}

static Mlx5Kind kind_of(const RdmaCall *call)
{
    return call->opcode < MLX5_OP_CREATE_RQ ? MLX5_SQ : MLX5_RQ;
}

static void query(RdmaAdapter *adapter, RdmaCall *call)
{
    const Mlx5RawQueue *raw =
        mlx5_require(mlx5_of(adapter), call, kind_of(call), mlx5_number(call));
    bool sends = kind_of(call) == MLX5_SQ;

    if (!raw) {
        return;
    }
    memcpy(call->output, raw->context, sizeof(raw->context));
    rdma_set(call->output, QUEUE(state), state_of(raw));
    rdma_set(call->output, QUEUE(fetched),
             sends ? raw->rings.send.fetched : raw->rings.receive.fetched);
    rdma_set(call->output, QUEUE(posted),
             sends ? raw->rings.send.posted : raw->rings.receive.posted);
}

static void destroy(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call, kind_of(call));
}

const RdmaCommand mlx5_raw_queue_commands[] = {
    { MLX5_COMMAND(CREATE_SQ, create_sq), .input = &mlx5_sq_layout,
      .output = &mlx5_created_layout, .creates = RDMA_RESOURCE_QP },
    { MLX5_COMMAND(MODIFY_SQ, modify_sq), .input = &mlx5_sq_layout },
    { MLX5_COMMAND(QUERY_SQ, query), .output = &mlx5_sq_layout },
    { MLX5_COMMAND(DESTROY_SQ, destroy) },
    { MLX5_COMMAND(CREATE_RQ, create_rq), .input = &mlx5_rq_layout,
      .output = &mlx5_created_layout, .creates = RDMA_RESOURCE_QP },
    { MLX5_COMMAND(MODIFY_RQ, modify_rq), .input = &mlx5_rq_layout },
    { MLX5_COMMAND(QUERY_RQ, query), .output = &mlx5_rq_layout },
    { MLX5_COMMAND(DESTROY_RQ, destroy) },
    {},
};
