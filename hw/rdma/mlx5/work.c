/*
 * A QP's work: from send WQEs to requests, and from completions to CQEs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/rdma.h"

typedef enum RoceHeader {
    ROCE_HEADER_GRH,
    ROCE_HEADER_IPV6,
    ROCE_HEADER_IPV4,
} RoceHeader;

#define GRH_IN_BUFFER 2

static bool take_route(MellanoxWqe *wqe, RdmaPath *path)
{
    const uint8_t *route = mellanox_wqe_take(wqe, &mlx5_route_layout);

    if (!route) {
        return false;
    }
    path->ethernet.destination = rdma_get(route, mlx5_route.destination_mac);
    path->traffic_class = rdma_get(route, mlx5_route.traffic_class);
    path->hop_limit = rdma_get(route, mlx5_route.hop_limit);
    path->has_grh = rdma_get(route, mlx5_route.has_grh);
    path->gid_index = rdma_get(route, mlx5_route.gid_index);
    path->flow_label = rdma_get(route, mlx5_route.flow_label);
    rdma_get_bytes(route, mlx5_route.dgid, &path->dgid);
    return true;
}

static bool take_address(MellanoxWqe *wqe)
{
    Mlx5 *mlx5 = mlx5_of_engine(wqe->qp->engine);
    RdmaSendRequest *request = wqe->request;
    RdmaPath *path = &request->datagram.path;
    const uint8_t *address = mellanox_wqe_take(wqe, &mlx5_address_layout);
    bool extended = address && rdma_get(address, mlx5_address.extended);

    if (!address || (extended && !take_route(wqe, path))) {
        return false;
    }
    request->datagram.qpn = rdma_get(address, mlx5_address.qpn);
    request->datagram.qkey = rdma_get(address, mlx5_address.qkey);
    path->port = MLX5_PORT;
    path->sl = rdma_get(address, mlx5_address.sl);
    if (!mlx5_is_ethernet(mlx5)) {
        path->path_bits = rdma_get(address, mlx5_address.path_bits);
        path->dlid = rdma_get(address, mlx5_address.dlid);
        return true;
    }
    path->sl >>= 1;
    path->ethernet.tag = path->sl << RDMA_TAG_PRIORITY_SHIFT;
    path->ethernet.udp_source_port = rdma_get(address, mlx5_address.dlid);
    if (!extended) {
        return mellanox_wqe_reject(wqe, "has a short address, without a GID");
    }
    return mlx5_resolve_roce_source(mlx5, path) ||
           mellanox_wqe_reject(
               wqe, "names RoCE address %u, which is not set, or RoCE is off",
               path->gid_index);
}

static bool take_srqn(MellanoxWqe *wqe)
{
    const uint8_t *segment = mellanox_wqe_take(wqe, &mlx5_xrc_segment_layout);

    if (segment) {
        wqe->request->srqn = rdma_get(segment, mlx5_xrc_segment.srqn);
    }
    return segment;
}

/* The older families' other opcodes are gone, or have other segments. */
static bool take_opcode(MellanoxWqe *wqe, unsigned opcode)
{
    bool atomic =
        opcode == MELLANOX_WQE_COMPARE_SWAP || opcode == MELLANOX_WQE_FETCH_ADD;

    if (opcode > MELLANOX_WQE_FETCH_ADD ||
        (atomic && !mlx5_has_atomics(mlx5_of_engine(wqe->qp->engine)))) {
        return mellanox_wqe_reject(
            wqe, "has opcode 0x%x, which this adapter does not advertise",
            opcode);
    }
    return mellanox_wqe_set_opcode(wqe, opcode);
}

static bool parse(MellanoxWqe *wqe, const uint8_t *control)
{
    unsigned opcode = rdma_get(control, mlx5_control.opcode);
    RdmaSendRequest *request = wqe->request;
    RdmaQpType type = wqe->qp->type;

    if (opcode == MLX5_WQE_UMR) {
        return mlx5_take_umr(wqe);
    }
    if (!take_opcode(wqe, opcode)) {
        return false;
    }
    if (request->opcode == RDMA_OP_NOP) {
        return true;
    }
    if (type == RDMA_QP_RC || type == RDMA_QP_UC || type == RDMA_QP_XRC) {
        return (type != RDMA_QP_XRC || take_srqn(wqe)) &&
               (request->opcode == RDMA_OP_SEND ||
                mellanox_wqe_take_remote(wqe)) &&
               mellanox_wqe_take_data(wqe);
    }
    if (request->opcode != RDMA_OP_SEND || type == RDMA_QP_LOCAL) {
        return mellanox_wqe_reject(wqe, "asks a %s QP for %s",
                                   rdma_qp_type_name(type),
                                   rdma_opcode_name(request->opcode));
    }
    return take_address(wqe) && mellanox_wqe_take_data(wqe);
}

static RdmaFetch fetch_send(Mlx5Queue *queue, RdmaSendRequest *request)
{
    return mlx5_rings_fetch_send(queue, request, parse);
}

/* The bits of the SL say which header lies in place of the GRH. */
static void describe_roce(const RdmaCompletion *completion, uint8_t *cqe)
{
    rdma_set(cqe, mlx5_cqe.sl,
             completion->framing == IB_FRAMING_ROCE_V1 ? ROCE_HEADER_GRH
             : completion->over_ipv4                   ? ROCE_HEADER_IPV4
                                                       : ROCE_HEADER_IPV6);
    if (completion->ethernet.tagged) {
        rdma_set(cqe, mlx5_cqe.has_vlan, true);
        rdma_set(cqe, mlx5_cqe.vlan, completion->ethernet.tag);
    }
}

static void describe_receive(const RdmaCompletion *completion, uint8_t *cqe)
{
    const RdmaQp *qp = completion->qp;

    rdma_set(cqe, mlx5_cqe.source_qpn, completion->source_qpn);
    rdma_set(cqe, mlx5_cqe.grh,
             completion->flags & RDMA_WITH_GRH ? GRH_IN_BUFFER : 0);
    if (qp->type == RDMA_QP_GSI && !(completion->flags & RDMA_WITH_IMMEDIATE)) {
        const IbPort *port =
            ib_node_port(rdma_engine_adapter(qp->engine)->node, MLX5_PORT);

        rdma_set(cqe, mlx5_cqe.immediate, port->pkeys[completion->pkey_index]);
    }
    if (completion->framing != IB_FRAMING_LOCAL) {
        describe_roce(completion, cqe);
        return;
    }
    rdma_set(cqe, mlx5_cqe.slid, completion->slid);
    rdma_set(cqe, mlx5_cqe.sl, completion->sl);
    rdma_set(cqe, mlx5_cqe.path_bits, completion->path_bits);
}

static void complete(Mlx5Queue *queue, const RdmaCompletion *completion,
                     uint8_t *cqe)
{
    mlx5_rings_complete(queue, completion);
    if (completion->status) {
        mlx5_count_error(queue, completion);
    } else if (completion->flags & RDMA_RECEIVE) {
        describe_receive(completion, cqe);
    }
    /* The SRQ's owner gets the entry, and may not know the QP. */
    if (completion->srq && queue->base.type == RDMA_QP_XRC) {
        const Mlx5Srq *srq = container_of(completion->srq, Mlx5Srq, list.base);

        rdma_set(cqe, mlx5_cqe.user_index,
                 rdma_get(srq->context, mlx5_xrc_srq.user_index));
    }
}

static void notice(Mlx5Queue *queue, RdmaEvent event)
{
    mlx5_count_event(queue, event);
    if (event == RDMA_EVENT_PATH_MIGRATED) {
        mlx5_migrate_context(mlx5_qp_of(&queue->base)->context);
    }
}

const Mlx5QueueOps mlx5_qp_ops = {
    .ring = mlx5_rings_doorbell,
    .fetch_send = fetch_send,
    .fetch_receive = mlx5_rings_fetch_receive,
    .complete = complete,
    .notice = notice,
    .describe = mlx5_rings_describe,
};
