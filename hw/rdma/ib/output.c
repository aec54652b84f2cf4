/*
 * Addressing packets, and choosing between the wire and loopback.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/ib/internal.h"

IbService ib_service(const RdmaQp *qp)
{
    switch (qp->type) {
    case RDMA_QP_RC:
        return IB_SERVICE_RC;
    case RDMA_QP_XRC:
        return IB_SERVICE_XRC;
    case RDMA_QP_UC:
        return IB_SERVICE_UC;
    default:
        return IB_SERVICE_UD;
    }
}

static IbGid port_gid(const IbPort *port, unsigned index)
{
    uint64_t halves[] = { GUINT64_TO_BE(port->gid_prefix),
                          GUINT64_TO_BE(port->guids[index % IB_MAX_GUIDS]) };
    IbGid gid;

    memcpy(&gid, halves, sizeof(gid));
    return gid;
}

void ib_address_packet(const IbQp *ib, const RdmaPath *path, IbHeaders *headers)
{
    const RdmaQp *qp = ib->qp;
    const IbPort *port = ib->endport->port;
    unsigned sl = path->sl % IB_SL_COUNT;
    bool management = qp->type == RDMA_QP_SMI;

    *headers = (IbHeaders){
        .vl = management ? IB_VL_MANAGEMENT : port->sl_to_vl[sl],
        .sl = sl,
        .dlid = path->dlid,
        .slid = port->lid | ib_path_bits(port, path->path_bits),
        .has_grh = path->has_grh,
        .service = ib_service(qp),
        .migrated = true,
        .pkey = management
                    ? IB_PKEY_DEFAULT
                    : port->pkeys[qp->attributes.pkey_index % IB_MAX_PKEYS],
        .qpn = qp->attributes.remote_qpn,
    };
    if (path->has_grh) {
        headers->traffic_class = path->traffic_class;
        headers->hop_limit = path->hop_limit;
        headers->flow_label = path->flow_label;
        headers->sgid = port_gid(port, path->gid_index);
        headers->dgid = path->dgid;
    }
}

static uint8_t *reserve_on(IbEndport *endport, RdmaLink *link,
                           uint64_t destination, size_t size)
{
    endport->pending.link = link;
    return link->ops->reserve(link, destination, size);
}

/* The group's members on this port get a copy too. */
static uint8_t *reserve_multicast(IbEndport *endport, uint16_t dlid,
                                  size_t size)
{
    endport->pending.loopback_copy =
        reserve_on(endport, endport->loopback, dlid, size);
    if (!endport->pending.loopback_copy) {
        return NULL;
    }
    endport->pending.wire_copy =
        reserve_on(endport, endport->port->link, dlid, size);
    return endport->pending.wire_copy ? endport->pending.loopback_copy : NULL;
}

static uint8_t *reserve_nowhere(IbQp *ib, uint16_t dlid, const char *why)
{
    IbEndport *endport = ib->endport;

    ib_drop(ib->qp, "a packet for LID 0x%x was not sent: %s", dlid, why);
    endport->port->link->counters->send_discards++;
    endport->pending.link = NULL;
    return endport->discarded;
}

uint8_t *ib_reserve(IbQp *ib, unsigned vl, uint16_t dlid, size_t size)
{
    IbEndport *endport = ib->endport;
    IbPort *port = endport->port;

    endport->pending.size = size;
    endport->pending.wire_copy = NULL;
    if (vl == IB_VL_MANAGEMENT && ib->qp->type != RDMA_QP_SMI) {
        return reserve_nowhere(ib, dlid, "its SL maps to VL 15");
    }
    if (ib_owns_lid(port, dlid)) {
        return reserve_on(endport, endport->loopback, dlid, size);
    }
    if (vl == IB_VL_MANAGEMENT) {
        return reserve_on(endport, port->link, RDMA_TO_SWITCH, size);
    }
    if (port->state != IB_PORT_ACTIVE) {
        return reserve_nowhere(ib, dlid, "the port is not active");
    }
    if (ib_lid_is_multicast(dlid)) {
        return reserve_multicast(endport, dlid, size);
    }
    return reserve_on(endport, port->link, dlid, size);
}

uint8_t *ib_begin_packet(IbQp *ib, const IbHeaders *headers)
{
    uint8_t *packet =
        ib_reserve(ib, headers->vl, headers->dlid, ib_packet_size(headers));

    return packet ? ib_packet_build(headers, packet) : NULL;
}

void ib_commit(IbQp *ib, uint32_t payload_size, int *budget)
{
    IbEndport *endport = ib->endport;
    RdmaLink *link = endport->pending.link;

    if (endport->pending.wire_copy) {
        memcpy(endport->pending.wire_copy, endport->pending.loopback_copy,
               endport->pending.size);
        endport->loopback->ops->commit(endport->loopback);
    }
    if (link) {
        link->ops->commit(link);
    }
    ib->qp->counters.sent_packets++;
    ib->qp->counters.sent_bytes += payload_size;
    *budget -= (int)payload_size + RDMA_WORK_COST;
}

void ib_prepare_route(IbQp *ib)
{
    IbPort *port = ib->endport->port;
    uint16_t dlid = ib->qp->attributes.path.dlid;

    if (port->state == IB_PORT_ACTIVE && !ib_owns_lid(port, dlid)) {
        port->link->ops->reserve(port->link, dlid, ib_lrh_size);
    }
}
