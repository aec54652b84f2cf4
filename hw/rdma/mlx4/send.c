/*
 * The send queue: from the WQEs in guest memory to work requests.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

/* The capabilities, any of which allows an opcode; 0 where none is needed. */
static const unsigned opcode_capabilities[MELLANOX_WQE_OPCODE_COUNT] = {
    [MELLANOX_WQE_COMPARE_SWAP] = MLX4_CAP_ATOMICS,
    [MELLANOX_WQE_FETCH_ADD] = MLX4_CAP_ATOMICS,
    [MELLANOX_WQE_MASKED_COMPARE_SWAP] = MLX4_CAP_ATOMICS,
    [MELLANOX_WQE_MASKED_FETCH_ADD] = MLX4_CAP_ATOMICS,
    [MLX4_WQE_LSO] = MLX4_CAP_TSO,
    [MELLANOX_WQE_BIND] = MLX4_CAP_WINDOWS,
    [MELLANOX_WQE_FAST_REGISTER] = MLX4_CAP_FAST_REGISTRATION,
    [MELLANOX_WQE_LOCAL_INVALIDATE] = MLX4_CAP_INVALIDATION,
    [MELLANOX_WQE_SEND_INVALIDATE] = MLX4_CAP_INVALIDATION,
};

static Mlx4Qp *qp_of(RdmaQp *base)
{
    return container_of(base, Mlx4Qp, base);
}

/* Binding and fast registration keep these in the same place. */
static unsigned remote_rights(const uint8_t *segment)
{
    return rdma_flag_if(segment, mlx4_bind.remote_read, RDMA_REMOTE_READ) |
           rdma_flag_if(segment, mlx4_bind.remote_write, RDMA_REMOTE_WRITE) |
           rdma_flag_if(segment, mlx4_bind.remote_atomic, RDMA_REMOTE_ATOMIC);
}

static bool take_bind(MellanoxWqe *wqe)
{
    const uint8_t *segment = mellanox_wqe_take(wqe, &mlx4_bind_layout);

    if (!segment) {
        return false;
    }
    wqe->request->change = (RdmaKeyChange){
        .key = rdma_get(segment, mlx4_bind.key),
        .access = remote_rights(segment),
        .start = rdma_get(segment, mlx4_bind.start),
        .length = rdma_get(segment, mlx4_bind.length),
        .region_key = rdma_get(segment, mlx4_bind.region_key),
        .to_qp = rdma_get(segment, mlx4_bind.type_2),
        .zero_based = rdma_get(segment, mlx4_bind.zero_based),
    };
    return true;
}

static bool take_fast_register(MellanoxWqe *wqe)
{
    const uint8_t *segment = mellanox_wqe_take(wqe, &mlx4_fast_register_layout);

    if (!segment) {
        return false;
    }
    if (!rdma_get(qp_of(wqe->qp)->context, mlx4_qp_context.fast_registration)) {
        return mellanox_wqe_reject(
            wqe, "is a fast registration, which the QP's context forbids");
    }
    wqe->request->change = (RdmaKeyChange){
        .key = rdma_get(segment, mlx4_fast_register.key),
        .access = remote_rights(segment) |
                  rdma_flag_if(segment, mlx4_fast_register.local_read,
                               RDMA_LOCAL_READ) |
                  rdma_flag_if(segment, mlx4_fast_register.local_write,
                               RDMA_LOCAL_WRITE),
        .start = rdma_get(segment, mlx4_fast_register.start),
        .length = rdma_get(segment, mlx4_fast_register.length),
        .page_list = rdma_get(segment, mlx4_fast_register.page_list),
        .page_shift = rdma_get(segment, mlx4_fast_register.page_shift),
    };
    return true;
}

static bool take_invalidate(MellanoxWqe *wqe)
{
    const uint8_t *segment = mellanox_wqe_take(wqe, &mlx4_invalidate_layout);

    if (segment) {
        wqe->request->immediate = rdma_get(segment, mlx4_invalidate.key);
    }
    return segment;
}

static bool take_connected(MellanoxWqe *wqe)
{
    switch (wqe->request->opcode) {
    case RDMA_OP_SEND:
        return mellanox_wqe_take_data(wqe);
    case RDMA_OP_BIND:
        return take_bind(wqe);
    case RDMA_OP_REGISTER:
        return take_fast_register(wqe);
    case RDMA_OP_INVALIDATE:
        return take_invalidate(wqe);
    default:
        return mellanox_wqe_take_remote(wqe) && mellanox_wqe_take_data(wqe);
    }
}

static bool take_datagram(Mlx4 *mlx4, MellanoxWqe *wqe, const uint8_t *control)
{
    const uint8_t *segment = wqe->next;

    if (!mellanox_wqe_take_datagram(wqe) ||
        (rdma_get(mlx4->state.parameters, mlx4_hca.address_port_check) &&
         !mellanox_wqe_check_port(wqe))) {
        return false;
    }
    mlx4_add_roce_datagram(wqe, segment);
    wqe->request->offloads = (RdmaOffloads){
        .network_checksum =
            rdma_get(control, mlx4_frame_control.network_checksum),
        .transport_checksum =
            rdma_get(control, mlx4_frame_control.transport_checksum),
    };
    return (rdma_get(control, mlx4_control.opcode) != MLX4_WQE_LSO ||
            mlx4_take_lso(wqe)) &&
           mellanox_wqe_take_data(wqe);
}

static bool take_opcode(Mlx4 *mlx4, MellanoxWqe *wqe, unsigned opcode)
{
    unsigned needed = opcode_capabilities[opcode];

    if (needed && !(mlx4->capabilities & needed)) {
        return mellanox_wqe_reject(
            wqe, "has opcode 0x%x, which this adapter does not advertise",
            opcode);
    }
    if (opcode == MLX4_WQE_LSO && wqe->qp->type == RDMA_QP_UD &&
        wqe->qp->engine->datagram_offloads) {
        opcode = MELLANOX_WQE_SEND;
    }
    return mellanox_wqe_set_opcode(wqe, opcode);
}

static bool parse(Mlx4 *mlx4, MellanoxWqe *wqe)
{
    RdmaSendRequest *request = wqe->request;
    RdmaQpType type = wqe->qp->type;
    const uint8_t *control = mellanox_wqe_take(wqe, &mlx4_control_layout);

    if (control && type == RDMA_QP_RAW_PACKET) {
        return mlx4_take_frame(wqe, control);
    }
    if (!control ||
        !take_opcode(mlx4, wqe, rdma_get(control, mlx4_control.opcode))) {
        return false;
    }
    request->flags |=
        rdma_flag_if(control, mlx4_control.signaled, RDMA_SIGNALED) |
        rdma_flag_if(control, mlx4_control.solicited, RDMA_SOLICITED) |
        rdma_flag_if(control, mlx4_control.fence, RDMA_FENCE) |
        rdma_flag_if(control, mlx4_control.strong_order, RDMA_FENCE);
    request->immediate = rdma_get(control, mlx4_control.immediate);
    if (request->opcode == RDMA_OP_NOP) {
        return true;
    }
    if (type == RDMA_QP_XRC) {
        request->srqn = rdma_get(control, mlx4_control.srqn);
    }
    if (type == RDMA_QP_RC || type == RDMA_QP_UC || type == RDMA_QP_XRC) {
        return take_connected(wqe);
    }
    if (request->opcode != RDMA_OP_SEND) {
        return mellanox_wqe_reject(wqe, "asks a %s QP for %s",
                                   rdma_qp_type_name(type),
                                   rdma_opcode_name(request->opcode));
    }
    if (rdma_get(qp_of(wqe->qp)->context, mlx4_qp_context.service) ==
        MELLANOX_SERVICE_UD) {
        return take_datagram(mlx4, wqe, control);
    }
    request->flags &= RDMA_SIGNALED;
    request->flags |=
        rdma_flag_if(control, mlx4_control.keep_slid, RDMA_KEEP_SLID);
    if (type == RDMA_QP_RAW_ETHERTYPE &&
        rdma_get(control, mlx4_control.omit_icrc)) {
        request->opcode = RDMA_OP_PACKET;
        return mellanox_wqe_take_data(wqe);
    }
    return mellanox_wqe_take_packet(wqe);
}

static bool read_slots(Mlx4Qp *qp, uint32_t index, void *data, size_t size)
{
    return rdma_buffer_read(qp->base.engine, &qp->buffer,
                            mellanox_slot_offset(&qp->send, index), data, size);
}

static Mlx4Lookahead ownership(const Mlx4Qp *qp, uint32_t index,
                               const uint8_t *control)
{
    return rdma_get(control, mlx4_control.owner) == !!(index & qp->send.size)
               ? MLX4_NEXT_POSTED
               : MLX4_NEXT_ABSENT;
}

/*
 * Reads the WQE at the head, which is known to be posted, and steps past it.
 * The byte after its slot comes along, to save asking who owns the next one.
 */
static bool read_wqe(Mlx4Qp *qp, uint8_t *data, size_t *size)
{
    MellanoxWorkQueue *queue = &qp->send;
    uint32_t index = queue->fetched;
    bool peek = (index + 1) & (queue->size - 1);
    uint32_t slots = 1;

    if (!read_slots(qp, index, data, queue->stride + peek)) {
        return false;
    }
    *size = rdma_get(data, mlx4_control.units) * MELLANOX_SEGMENT_UNIT;
    qp->next_send = peek && *size <= queue->stride
                        ? ownership(qp, index + 1, data + queue->stride)
                        : MLX4_NEXT_UNKNOWN;
    for (; slots * queue->stride < *size && slots < queue->size; slots++) {
        if (!read_slots(qp, index + slots, data + slots * queue->stride,
                        queue->stride)) {
            return false;
        }
    }
    queue->fetched += slots;
    return true;
}

/* Only a CQE tells the driver that it may use a slot again. */
static void check_overrun(Mlx4Qp *qp, uint16_t index)
{
    if ((uint16_t)(index - qp->sends_released) == qp->send.size) {
        rdma_report_rule(
            qp->base.engine->host, RDMA_RULE_QUEUE_OVERRUN, qp->base.number,
            "send WQE %u took the slot of WQE %u, which no CQE has released",
            index, qp->sends_released);
    }
}

RdmaFetch mlx4_fetch_send(RdmaQp *base, RdmaSendRequest *request)
{
    Mlx4Qp *qp = qp_of(base);
    uint8_t data[MLX4_MAX_SEND_STRIDE + 1];
    MellanoxWqe wqe = {
        .qp = base,
        .index = (uint16_t)qp->send.fetched,
        .next = data,
        .request = request,
    };
    size_t size;

    if (qp->next_send == MLX4_NEXT_UNKNOWN) {
        if (!read_slots(qp, qp->send.fetched, data, mlx4_control.owner.size)) {
            return RDMA_UNREADABLE;
        }
        qp->next_send = ownership(qp, qp->send.fetched, data);
    }
    if (qp->next_send == MLX4_NEXT_ABSENT) {
        return RDMA_EMPTY;
    }
    if (!read_wqe(qp, data, &size)) {
        return RDMA_UNREADABLE;
    }
    check_overrun(qp, wqe.index);
    request->tag = wqe.index;
    wqe.end = data + size;
    if (size > qp->send.size * qp->send.stride) {
        mellanox_wqe_reject(&wqe, "has %zu bytes, more than its whole queue",
                            size);
    } else {
        parse(mlx4_of_engine(base->engine), &wqe);
    }
    return RDMA_FETCHED;
}
