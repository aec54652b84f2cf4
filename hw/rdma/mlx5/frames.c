/*
 * What the WQEs of SQs and the CQEs of RQs say of frames.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet.h"
#include "hw/rdma/crc.h"
#include "net/eth.h"

enum {
    NETWORK_IPV6 = 1,
    NETWORK_IPV4 = 2,
};

enum {
    TRANSPORT_NONE,
    TRANSPORT_TCP,
    TRANSPORT_UDP,
    TRANSPORT_TCP_BARE_ACK,
    TRANSPORT_TCP_ACK_AND_DATA,
};

static RdmaLoopback choose_loopback(Mlx5 *mlx5, const uint8_t *header)
{
    uint64_t destination = rdma_get(header, rdma_ethernet.destination);

    if (rdma_mac_is_group(destination)) {
        return RDMA_LOOP_TOO;
    }
    return mlx5_vport_owns(mlx5->state.ethernet, destination) ? RDMA_LOOP_ONLY
                                                              : RDMA_LOOP_NEVER;
}

static bool parse_send(MellanoxWqe *wqe, const uint8_t *control)
{
    Mlx5 *mlx5 = mlx5_of_engine(wqe->qp->engine);
    RdmaSendRequest *request = wqe->request;
    RdmaOffloads *offloads = &request->offloads;
    unsigned opcode = rdma_get(control, mlx5_control.opcode);
    bool large = opcode == MLX5_WQE_LSO && mlx5->features & MLX5_HAS_TSO;

    if (opcode == MELLANOX_WQE_NOP) {
        request->opcode = RDMA_OP_NOP;
        return true;
    }
    request->opcode = RDMA_OP_PACKET;
    if (opcode != MELLANOX_WQE_SEND && !large) {
        return mellanox_wqe_reject(
            wqe, "has opcode 0x%x, which is not for an SQ", opcode);
    }
    if (!mlx5_raw_queue_of(mlx5_queue_of(wqe->qp))->tis) {
        return mellanox_wqe_reject(wqe, "is a frame, but its SQ has no TIS");
    }
    if (!mlx5_take_ethernet(wqe, large)) {
        return false;
    }
    /* The card steers by these bytes before it reads the rest. */
    if (request->inline_size < rdma_ethernet_size) {
        return mellanox_wqe_reject(
            wqe, "has %u bytes inline, and not the whole Ethernet header",
            request->inline_size);
    }
    if (!(mlx5->features & MLX5_HAS_CHECKSUMS) &&
        (offloads->network_checksum || offloads->transport_checksum)) {
        return mellanox_wqe_reject(
            wqe, "asks for checksums, which this adapter cannot add");
    }
    offloads->segments_udp = true;
    offloads->loopback = choose_loopback(mlx5, request->inline_data);
    return mellanox_wqe_take_data(wqe);
}

static bool has_stopped(Mlx5Queue *queue)
{
    return queue->base.state >= RDMA_QP_SQE &&
           !mlx5_raw_queue_of(queue)->flushes;
}

static RdmaFetch fetch_send(Mlx5Queue *queue, RdmaSendRequest *request)
{
    return has_stopped(queue)
               ? RDMA_EMPTY
               : mlx5_rings_fetch_send(queue, request, parse_send);
}

static void complete_send(Mlx5Queue *queue, const RdmaCompletion *completion,
                          uint8_t *cqe)
{
    mlx5_rings_complete(queue, completion);
}

const Mlx5QueueOps mlx5_sq_ops = {
    .ring = mlx5_rings_doorbell,
    .fetch_send = fetch_send,
    .complete = complete_send,
    .describe = mlx5_rings_describe,
};

static RdmaFetch fetch_receive(Mlx5Queue *queue, RdmaReceiveRequest *request)
{
    return has_stopped(queue) ? RDMA_EMPTY
                              : mlx5_rings_fetch_receive(queue, request);
}

static unsigned transport_type(const RdmaFrame *frame)
{
    if (frame->flow.protocol != IP_PROTO_TCP) {
        return frame->flow.protocol ? TRANSPORT_UDP : TRANSPORT_NONE;
    }
    if (!(frame->tcp_flags & TH_ACK)) {
        return TRANSPORT_TCP;
    }
    return frame->payload < frame->transport_end ? TRANSPORT_TCP_ACK_AND_DATA
                                                 : TRANSPORT_TCP_BARE_ACK;
}

/* The sum covers the IP packet, without the tags before or padding after. */
static void describe_checksums(uint8_t *cqe, const RdmaFrame *frame)
{
    rdma_set(cqe, mlx5_cqe.l3_ok, frame->network_good);
    rdma_set(cqe, mlx5_cqe.l4_ok, frame->transport_good);
    rdma_set(cqe, mlx5_cqe.checksum,
             ~rdma_checksum_finish(
                 rdma_checksum_add(frame->data + frame->network,
                                   frame->transport_end - frame->network)));
}

/* A frame's flow tag takes the place of the queue's number. */
static void complete_receive(Mlx5Queue *queue, const RdmaCompletion *completion,
                             uint8_t *cqe)
{
    const Mlx5RawQueue *rq = mlx5_raw_queue_of(queue);
    const RdmaFrame *frame = completion->frame;

    if (completion->status) {
        return;
    }
    rdma_set(cqe, mlx5_cqe.qpn, rq->flow_tag);
    rdma_set(cqe, mlx5_cqe.rss_hash, frame->hash);
    rdma_set(cqe, mlx5_cqe.rss_hash_type, rq->hash_type);
    rdma_set(cqe, mlx5_cqe.l2_ok, true);
    rdma_set(cqe, mlx5_cqe.l3_type,
             frame->ipv4   ? NETWORK_IPV4
             : frame->ipv6 ? NETWORK_IPV6
                           : 0);
    rdma_set(cqe, mlx5_cqe.l4_type, transport_type(frame));
    rdma_set(cqe, mlx5_cqe.ip_fragment, frame->fragment);
    if (mlx5_strips_tag(rq, frame)) {
        rdma_set(cqe, mlx5_cqe.has_vlan, true);
        rdma_set(cqe, mlx5_cqe.vlan, frame->flow.tag);
    }
    if (mlx5_of_engine(queue->base.engine)->features & MLX5_HAS_CHECKSUMS) {
        describe_checksums(cqe, frame);
    }
}

const Mlx5QueueOps mlx5_rq_ops = {
    .fetch_receive = fetch_receive,
    .complete = complete_receive,
    .describe = mlx5_rings_describe,
};
