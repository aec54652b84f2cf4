/*
 * The checks that every arriving packet passes on its way to a QP.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/ib/internal.h"

#define LINK_LOCAL_PREFIX  UINT64_C(0xfe80000000000000)
#define MULTICAST_GID_BYTE 0xff
#define NO_PKEY            (-1)

G_GNUC_PRINTF(3, 4)
static void drop(IbEndport *endport, const IbHeaders *headers,
                 const char *format, ...)
{
    va_list arguments;

    if (headers->vl == IB_VL_MANAGEMENT) {
        endport->port->vl15_dropped++;
    }
    va_start(arguments, format);
    rdma_vreport(endport->transport->engine->host, RDMA_REPORT_DROP,
                 headers->qpn, format, arguments,
                 "%s from %s was dropped at port %u: ",
                 ib_operation_name(headers->operation),
                 ib_sender_text(endport, headers).text, endport->port->number);
    va_end(arguments);
}

static bool owns_roce_gid(const RocePort *port, const IbGid *gid)
{
    for (unsigned i = 0; i < IB_MAX_GUIDS; i++) {
        if (!memcmp(&port->gids[i], gid, sizeof(*gid))) {
            return true;
        }
    }
    return false;
}

static bool owns_gid(const IbPort *port, const IbGid *gid)
{
    uint64_t halves[2];
    uint64_t prefix;

    memcpy(halves, gid, sizeof(halves));
    prefix = GUINT64_FROM_BE(halves[0]);
    if (!halves[1] ||
        (prefix != port->gid_prefix && prefix != LINK_LOCAL_PREFIX)) {
        return false;
    }
    for (unsigned i = 0; i < IB_MAX_GUIDS; i++) {
        if (port->guids[i] == GUINT64_FROM_BE(halves[1])) {
            return true;
        }
    }
    return false;
}

static int match_pkey(const IbPort *port, const RdmaQp *qp, uint16_t pkey)
{
    int index = qp->attributes.pkey_index % IB_MAX_PKEYS;

    if (qp->type == RDMA_QP_SMI) {
        return 0;
    }
    if (qp->type != RDMA_QP_GSI) {
        return ib_pkeys_match(port->pkeys[index], pkey) ? index : NO_PKEY;
    }
    for (index = 0; index < IB_MAX_PKEYS; index++) {
        if (ib_pkeys_match(port->pkeys[index], pkey)) {
            return index;
        }
    }
    return NO_PKEY;
}

static bool fits_qp(IbEndport *endport, const IbHeaders *headers, RdmaQp *qp)
{
    if (!qp) {
        drop(endport, headers, "there is no such QP");
    } else if (!rdma_qp_can_receive(qp)) {
        drop(endport, headers, "the QP is in %s",
             rdma_qp_state_name(qp->state));
    } else if (!ib_follow_peer(ib_qp(qp), endport, headers)) {
        return false;
    } else if (ib_qp(qp)->endport != endport) {
        drop(endport, headers, "the QP is on port %u",
             qp->attributes.path.port);
    } else if (headers->service != ib_service(qp)) {
        drop(endport, headers, "opcode 0x%x is not for a %s QP",
             headers->service | headers->operation,
             rdma_qp_type_name(qp->type));
    } else if ((headers->vl == IB_VL_MANAGEMENT) != (qp->type == RDMA_QP_SMI)) {
        drop(endport, headers, "it came on VL %u", headers->vl);
    } else if (!rdma_qp_is_datagram(qp) && !endport->roce &&
               headers->slid != qp->attributes.path.dlid) {
        drop(endport, headers, "the QP is connected to LID 0x%x",
             qp->attributes.path.dlid);
    } else if (!rdma_qp_is_datagram(qp) && endport->roce &&
               memcmp(&headers->sgid, &qp->attributes.path.dgid,
                      sizeof(IbGid))) {
        drop(endport, headers, "the QP is connected to another GID");
    } else {
        return true;
    }
    return false;
}

static void deliver(IbEndport *endport, const IbPacket *packet, RdmaQp *qp)
{
    const IbHeaders *headers = &packet->headers;
    int pkey_index;

    if (!fits_qp(endport, headers, qp)) {
        return;
    }
    pkey_index = match_pkey(endport->port, qp, headers->pkey);
    if (pkey_index == NO_PKEY) {
        endport->port->pkey_violations++;
        drop(endport, headers, "its P_Key 0x%04x does not match 0x%04x",
             headers->pkey,
             endport->port->pkeys[qp->attributes.pkey_index % IB_MAX_PKEYS]);
        return;
    }
    qp->counters.received_packets++;
    qp->counters.received_bytes += headers->payload_size;
    if (rdma_qp_is_datagram(qp)) {
        ib_datagram_receive(ib_qp(qp), packet, pkey_index);
    } else if (packet->traits & IB_IS_RESPONSE) {
        ib_requester_receive(ib_qp(qp), packet);
    } else {
        ib_responder_receive(ib_qp(qp), packet);
    }
}

static RdmaQp *find_qp(IbEndport *endport, uint32_t qpn)
{
    RdmaQp *qp;

    if (qpn <= 1) {
        return *ib_special_qp(endport, qpn ? RDMA_QP_GSI : RDMA_QP_SMI);
    }
    qp = rdma_qp_find(endport->transport->engine, qpn);
    return qp && qp->type != RDMA_QP_RAW_PACKET && qp->type != RDMA_QP_LOCAL &&
                   !ib_special_qp(endport, qp->type)
               ? qp
               : NULL;
}

static void deliver_multicast(IbEndport *endport, IbPacket *packet, bool looped)
{
    RdmaEngine *engine = endport->transport->engine;
    IbHeaders *headers = &packet->headers;
    RdmaGroupMember members[RDMA_MAX_GROUP_MEMBERS];
    unsigned count;

    if (!headers->has_grh ||
        (!endport->roce && headers->dgid.bytes[0] != MULTICAST_GID_BYTE) ||
        headers->qpn != IB_QPN_MULTICAST || headers->service != IB_SERVICE_UD ||
        !packet->traits) {
        drop(endport, headers,
             "a multicast must be a datagram for QP 0x%x and a multicast GID",
             IB_QPN_MULTICAST);
        return;
    }
    count = engine->front->list_group(engine, endport->port->number,
                                      &headers->dgid, members);
    for (unsigned i = 0; i < count; i++) {
        headers->qpn = members[i].qpn;
        if (!looped || !members[i].block_loopback ||
            headers->qpn != headers->source_qpn) {
            deliver(endport, packet, find_qp(endport, headers->qpn));
        }
    }
}

static void receive_frame(IbEndport *endport, IbPacket *packet, bool looped)
{
    const IbHeaders *headers = &packet->headers;

    if (ib_is_group(endport, headers->ethernet.destination)) {
        deliver_multicast(endport, packet, looped);
    } else if (!owns_roce_gid(endport->roce, &headers->dgid)) {
        drop(endport, headers, "the port does not have its destination GID");
    } else {
        deliver(endport, packet, find_qp(endport, headers->qpn));
    }
}

static void receive_packet(IbEndport *endport, IbPacket *packet, bool looped)
{
    const IbHeaders *headers = &packet->headers;
    IbPort *port = endport->port;

    if (!looped && headers->vl != IB_VL_MANAGEMENT &&
        port->state < IB_PORT_ARMED) {
        drop(endport, headers, "the port is not active");
    } else if (!looped && headers->payload_size > MAX(port->mtu, IB_MAD_SIZE)) {
        port->link->counters->receive_errors++;
        drop(endport, headers, "its %u bytes exceed the port's MTU of %u",
             headers->payload_size, port->mtu);
    } else if (ib_lid_is_multicast(headers->dlid)) {
        deliver_multicast(endport, packet, looped);
    } else if (!ib_owns_lid(port, headers->dlid) &&
               (headers->dlid != IB_LID_PERMISSIVE || headers->qpn)) {
        drop(endport, headers, "it is for LID 0x%x, not 0x%x", headers->dlid,
             port->lid);
    } else if (headers->has_grh && !owns_gid(port, &headers->dgid)) {
        drop(endport, headers, "the port does not have its destination GID");
    } else {
        deliver(endport, packet, find_qp(endport, headers->qpn));
    }
}

void ib_receive(IbEndport *endport, const uint8_t *data, size_t size,
                bool looped)
{
    IbPacket *packet = &endport->received;
    const char *fault = endport->roce ? roce_packet_parse(packet, data, size)
                                      : ib_packet_parse(packet, data, size);

    if (G_UNLIKELY(endport->transport->engine->dead)) {
        rdma_report(endport->transport->engine->host, RDMA_REPORT_DROP,
                    RDMA_NO_QP,
                    "a packet was dropped at port %u: the firmware is dead",
                    endport->port->number);
    } else if (!fault) {
        (endport->roce ? receive_frame : receive_packet)(endport, packet,
                                                         looped);
    } else if (!endport->roce && size >= ib_lrh_size &&
               rdma_get(data, ib_lrh.next_header) == IB_NEXT_RAW) {
        ib_raw_receive(endport, data, size);
    } else {
        ib_wire(endport)->counters->receive_errors++;
        rdma_report(endport->transport->engine->host, RDMA_REPORT_DROP,
                    RDMA_NO_QP,
                    "a packet of %zu bytes was dropped at port %u: %s", size,
                    endport->port->number, fault);
    }
}

RdmaCompletion ib_receive_completion(const IbQp *ib, const IbPacket *packet)
{
    const IbHeaders *headers = &packet->headers;
    RdmaCompletion completion = {
        .opcode = packet->traits & IB_IS_WRITE ? RDMA_OP_WRITE : RDMA_OP_SEND,
        .flags = headers->solicited ? RDMA_SOLICITED : 0,
        .source_qpn = ib->qp->attributes.remote_qpn,
        .slid = headers->slid,
        .pkey_index = ib->qp->attributes.pkey_index,
        .sl = headers->sl,
        .framing = headers->framing,
        .ethernet = headers->ethernet,
        .path_bits = ib_path_bits(ib->endport->port, headers->dlid),
    };

    if (packet->traits & (IB_HAS_IMMEDIATE | IB_HAS_IETH)) {
        completion.immediate = headers->immediate;
        completion.flags |= packet->traits & IB_HAS_IETH ? RDMA_WITH_INVALIDATE
                                                         : RDMA_WITH_IMMEDIATE;
    }
    return completion;
}
