/*
 * What WQEs, CQEs and QP contexts say of Ethernet frames and of RoCE.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

#define QPC(name)     mlx4_qp_context.name
#define CONTROL(name) mlx4_frame_control.name
#define CQE(name)     mlx4_frame_cqe.name

/* RoCE v2's source ports are the dynamic ones. */
/* The kernel's address vectors have this in place of a tag. */
#define NO_TAG 0xffff
/* The sum of a packet whose checksum is right. */
#define GOOD_SUM 0xffff

bool mlx4_take_lso(MellanoxWqe *wqe)
{
    RdmaSendRequest *request = wqe->request;
    const uint8_t *segment = mellanox_wqe_take(wqe, &mlx4_lso_layout);
    size_t size;

    if (!segment) {
        return false;
    }
    size = rdma_get(segment, mlx4_lso.header_size);
    if (!rdma_get(segment, mlx4_lso.segment_size)) {
        return mellanox_wqe_reject(wqe, "asks LSO for segments of 0 bytes");
    }
    if (!size || size > (size_t)(wqe->end - wqe->next)) {
        return mellanox_wqe_reject(
            wqe,
            "has %zu bytes of LSO headers where 1 to %td "
            "fit",
            size, wqe->end - wqe->next);
    }
    memcpy(request->inline_data, wqe->next, size);
    request->inline_size = size;
    request->flags |= RDMA_SEGMENTED;
    request->offloads.header_size = size;
    request->offloads.segment_size = rdma_get(segment, mlx4_lso.segment_size);
    wqe->next = segment + ROUND_UP(mlx4_lso_size + size, MELLANOX_SEGMENT_UNIT);
    return true;
}

/* mlx4_en leaves the destination zero, and so never hears itself. */
static RdmaLoopback choose_loopback(RdmaQp *qp, const uint8_t *control)
{
    RdmaEthernetPort *port = rdma_ethernet_port(rdma_engine_adapter(qp->engine),
                                                qp->attributes.path.port);
    uint64_t destination = rdma_get(control, CONTROL(destination_high)) << 32 |
                           rdma_get(control, CONTROL(destination_low));

    if (rdma_get(control, CONTROL(force_loopback)) ||
        rdma_ethernet_owns(port, destination)) {
        return RDMA_LOOP_ONLY;
    }
    return rdma_mac_is_group(destination) ? RDMA_LOOP_TOO : RDMA_LOOP_NEVER;
}

bool mlx4_take_frame(MellanoxWqe *wqe, const uint8_t *control)
{
    RdmaSendRequest *request = wqe->request;
    unsigned opcode = rdma_get(control, mlx4_control.opcode);
    bool large = opcode == MLX4_WQE_LSO &&
                 mlx4_of_engine(wqe->qp->engine)->capabilities & MLX4_CAP_TSO;

    request->flags =
        rdma_flag_if(control, mlx4_control.signaled, RDMA_SIGNALED);
    if (opcode == MELLANOX_WQE_NOP) {
        request->opcode = RDMA_OP_NOP;
        return true;
    }
    request->opcode = RDMA_OP_PACKET;
    if (opcode != MELLANOX_WQE_SEND && !large) {
        return mellanox_wqe_reject(
            wqe, "has opcode 0x%x, which is not for a raw packet QP", opcode);
    }
    request->offloads = (RdmaOffloads){
        .network_checksum = rdma_get(control, CONTROL(network_checksum)),
        .transport_checksum = rdma_get(control, CONTROL(transport_checksum)),
        .tag_type = rdma_flag_if(control, CONTROL(insert_customer_tag),
                                 RDMA_TAG_CUSTOMER)
                        ?: rdma_flag_if(control, CONTROL(insert_service_tag),
                                        RDMA_TAG_SERVICE),
        .tag = rdma_get(control, CONTROL(tag)),
        .loopback = choose_loopback(wqe->qp, control),
    };
    return (!large || mlx4_take_lso(wqe)) && mellanox_wqe_take_data(wqe);
}

void mlx4_describe_frame(uint8_t *cqe, const RdmaFrame *frame)
{
    rdma_set(cqe, CQE(has_customer_tag), frame->tag_type == RDMA_TAG_CUSTOMER);
    rdma_set(cqe, CQE(has_service_tag), frame->tag_type == RDMA_TAG_SERVICE);
    rdma_set(cqe, CQE(tag), frame->flow.tag);
    rdma_set(cqe, CQE(hash), frame->hash);
    mlx4_describe_checksums(cqe, frame);
}

void mlx4_describe_checksums(uint8_t *cqe, const RdmaFrame *frame)
{
    rdma_set(cqe, CQE(ipv4), frame->ipv4);
    rdma_set(cqe, CQE(ipv4_fragment), frame->ipv4 && frame->fragment);
    rdma_set(cqe, CQE(ipv6), frame->ipv6);
    rdma_set(cqe, CQE(tcp), frame->flow.protocol == IPPROTO_TCP);
    rdma_set(cqe, CQE(udp), frame->flow.protocol == IPPROTO_UDP);
    rdma_set(cqe, CQE(network_good), frame->network_good);
    rdma_set(cqe, CQE(transport_good), frame->transport_good);
    rdma_set(cqe, CQE(checksum), frame->transport_good ? GOOD_SUM : 0);
}

/* On Ethernet, the path bits are the index of the source address. */
void mlx4_add_roce_path(Mlx4 *mlx4, const uint8_t *context, RdmaPath *path)
{
    RdmaEthernetPort *port = rdma_ethernet_port(&mlx4->hca.adapter, path->port);
    const Mlx4EthernetPort *state = &mlx4->state.ethernet[path->port - 1];
    bool v2 = rdma_get(context, QPC(roce_mode)) == MLX4_ROCE_MODE_V2 &&
              mlx4->capabilities & MLX4_CAP_ROCE_V2;

    if (!port) {
        return;
    }
    path->framing = v2 ? IB_FRAMING_ROCE_V2 : IB_FRAMING_ROCE_V1;
    path->ethernet = (IbEthernet){
        .destination = rdma_get(context, QPC(destination_mac)),
        .source = port->addresses[rdma_get(context, QPC(path_bits))],
        .tagged = rdma_get(context, QPC(tagged)),
        .tag = state->vlans[rdma_get(context, QPC(vlan_index))] |
               rdma_get(context, QPC(priority)) << RDMA_TAG_PRIORITY_SHIFT,
        .udp_source_port =
            rdma_get(context, QPC(udp_source_port)) | ROCE_DYNAMIC_PORTS,
    };
}

void mlx4_add_roce_datagram(MellanoxWqe *wqe, const uint8_t *segment)
{
    const RdmaQp *qp = wqe->qp;
    const RdmaPath *own = &qp->attributes.path;
    const Mlx4EthernetPort *state =
        &mlx4_of_engine(qp->engine)->state.ethernet[own->port - 1];
    RdmaPath *path = &wqe->request->datagram.path;
    uint16_t tag = rdma_get(segment, mlx4_roce_datagram.tag);

    path->framing = state->gid_is_v2[path->gid_index] ? IB_FRAMING_ROCE_V2
                                                      : IB_FRAMING_ROCE_V1;
    path->ethernet = (IbEthernet){
        .destination = rdma_get(segment, mlx4_roce_datagram.destination),
        .source = own->ethernet.source,
        .tagged = rdma_get(segment, mlx4_roce_datagram.tagged) ||
                  (qp->privileged && tag != NO_TAG),
        .tag = tag,
        .udp_source_port =
            (qp->number ^ wqe->request->datagram.qpn) | ROCE_DYNAMIC_PORTS,
    };
}

void mlx4_describe_roce(uint8_t *cqe, const RdmaCompletion *completion)
{
    const IbEthernet *ethernet = &completion->ethernet;

    rdma_set(cqe, CQE(has_customer_tag), ethernet->tagged);
    rdma_set(cqe, CQE(tag), ethernet->tag);
    if (completion->flags & RDMA_WITH_GRH) {
        rdma_set(cqe, CQE(source), ethernet->source);
    }
}
