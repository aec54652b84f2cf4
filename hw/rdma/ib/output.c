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

IbAddressText ib_address_text(const IbEndport *endport, uint16_t lid,
                              uint64_t mac)
{
    IbAddressText address;
    uint8_t bytes[sizeof(mac)];

    mac = GUINT64_TO_LE(mac);
    memcpy(bytes, &mac, sizeof(mac));
    if (endport->roce) {
        g_snprintf(address.text, sizeof(address.text),
                   "%02x:%02x:%02x:%02x:%02x:%02x", bytes[5], bytes[4],
                   bytes[3], bytes[2], bytes[1], bytes[0]);
    } else {
        g_snprintf(address.text, sizeof(address.text), "LID 0x%x", lid);
    }
    return address;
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
    const RocePort *roce = ib->endport->roce;
    bool management = qp->type == RDMA_QP_SMI;

    ib->endport->draft_source = NULL;
    *headers = (IbHeaders){
        .vl = management ? IB_VL_MANAGEMENT : port->sl_to_vl[sl],
        .sl = sl,
        .dlid = path->dlid,
        .slid = port->lid | ib_path_bits(port, path->path_bits),
        .has_grh = path->has_grh || roce,
        .service = ib_service(qp),
        .migrated = qp->attributes.migration == RDMA_MIGRATED,
        .pkey = management
                    ? IB_PKEY_DEFAULT
                    : port->pkeys[qp->attributes.pkey_index % IB_MAX_PKEYS],
        .qpn = qp->attributes.remote_qpn,
    };
    if (roce) {
        headers->framing = MAX(path->framing, IB_FRAMING_ROCE_V1);
        headers->ethernet = path->ethernet;
    }
    if (headers->has_grh) {
        headers->traffic_class = path->traffic_class;
        headers->hop_limit = path->hop_limit;
        headers->flow_label = path->flow_label;
        headers->sgid = roce ? roce->gids[path->gid_index % IB_MAX_GUIDS]
                             : port_gid(port, path->gid_index);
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
static uint8_t *reserve_multicast(IbEndport *endport, uint64_t group,
                                  size_t size)
{
    endport->pending.loopback_copy =
        reserve_on(endport, endport->loopback, group, size);
    if (!endport->pending.loopback_copy) {
        return NULL;
    }
    endport->pending.wire_copy =
        reserve_on(endport, ib_wire(endport), group, size);
    return endport->pending.wire_copy ? endport->pending.loopback_copy : NULL;
}

static uint8_t *reserve_nowhere(IbQp *ib, uint64_t destination, const char *why)
{
    IbEndport *endport = ib->endport;

    ib_drop(ib->qp, "a packet for %s was not sent: %s",
            ib_address_text(endport, destination, destination).text, why);
    ib_wire(endport)->counters->send_discards++;
    endport->pending.link = NULL;
    return endport->discarded;
}

static bool is_active(const IbEndport *endport)
{
    return endport->roce ? endport->roce->up
                         : endport->port->state == IB_PORT_ACTIVE;
}

uint8_t *ib_reserve(IbQp *ib, unsigned vl, uint64_t destination, size_t size)
{
    IbEndport *endport = ib->endport;
    bool management = vl == IB_VL_MANAGEMENT && !endport->roce;

    endport->pending.size = size;
    endport->pending.wire_copy = NULL;
    if (management && ib->qp->type != RDMA_QP_SMI) {
        return reserve_nowhere(ib, destination, "its SL maps to VL 15");
    }
    if (ib_owns(endport, destination)) {
        return reserve_on(endport, endport->loopback, destination, size);
    }
    if (management) {
        return reserve_on(endport, ib_wire(endport), RDMA_TO_SWITCH, size);
    }
    if (!is_active(endport)) {
        return reserve_nowhere(ib, destination, "the port is not active");
    }
    if (ib_is_group(endport, destination)) {
        return reserve_multicast(endport, destination, size);
    }
    return reserve_on(endport, ib_wire(endport), destination, size);
}

static bool is_middle(IbOperation operation)
{
    return operation == IB_SEND_MIDDLE || operation == IB_WRITE_MIDDLE ||
           operation == IB_READ_RESPONSE_MIDDLE;
}

uint8_t *ib_begin_packet(IbQp *ib, const IbHeaders *headers)
{
    IbEndport *endport = ib->endport;
    IbDraft *draft = &endport->draft;
    uint8_t *packet;

    if (endport->draft_source != headers ||
        endport->draft_operation != headers->operation) {
        ib_draft_make(draft, headers);
        endport->draft_source = is_middle(headers->operation) ? headers : NULL;
        endport->draft_operation = headers->operation;
    }
    packet = ib_reserve(ib, headers->vl, ib_destination(headers),
                        draft->packet_size);
    return packet ? ib_draft_write(draft, headers, packet) : NULL;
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
    RdmaLink *link = ib_wire(ib->endport);
    IbHeaders headers;

    ib_address_packet(ib, &ib->qp->attributes.path, &headers);
    if (is_active(ib->endport) &&
        !ib_owns(ib->endport, ib_destination(&headers))) {
        link->ops->reserve(link, ib_destination(&headers),
                           ib_packet_size(&headers));
    }
}
