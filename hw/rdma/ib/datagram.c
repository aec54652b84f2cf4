/*
 * Unreliable datagrams, management ones included.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/ib/internal.h"
#include "hw/rdma/mad.h"

/* A request with such a Q_Key gets the QP's instead. */
#define QKEY_CONTROLLED 0x80000000

static uint32_t wire_qpn(const RdmaQp *qp)
{
    if (qp->type == RDMA_QP_UD) {
        return qp->number;
    }
    return qp->type == RDMA_QP_GSI;
}

static uint32_t own_qkey(const RdmaQp *qp)
{
    return qp->type == RDMA_QP_GSI ? IB_QKEY_GSI : qp->attributes.qkey;
}

/* The driver has built the headers. Returns false if there was no room. */
static bool send_packet(IbQp *ib, RdmaSend *send, int *budget)
{
    const IbPort *port = ib->endport->port;
    bool framed = ib->endport->roce;
    uint8_t draft[IB_MAX_PACKET];
    /* Ethernet's header ends two bytes short of a word. */
    size_t size = framed
                      ? send->length + (-(send->length + 2) & 3) + IB_ICRC_SIZE
                      : send->length + (-send->length & 3);
    uint8_t *packet;

    if (send->length < ib_lrh_size || size > sizeof(draft)) {
        rdma_send_fail(ib->qp, send, RDMA_LOCAL_LENGTH_ERROR,
                       "of %u bytes is not between %u and %zu", send->length,
                       ib_lrh_size, sizeof(draft));
        return true;
    }
    if (!rdma_send_gather(ib->qp, send, 0, draft, send->length)) {
        return true;
    }
    memset(draft + send->length, 0, size - send->length);
    if (!framed && !(send->request.flags & RDMA_KEEP_SLID)) {
        rdma_set(draft, ib_lrh.slid,
                 port->lid | ib_path_bits(port, rdma_get(draft, ib_lrh.slid)));
    }
    packet = ib_reserve(
        ib, rdma_get(draft, ib_lrh.vl),
        framed ? roce_destination(draft) : rdma_get(draft, ib_lrh.dlid), size);
    if (!packet) {
        return false;
    }
    memcpy(packet, draft, size);
    ib_commit(ib, size, budget);
    return true;
}

static const RdmaDatagramOffloads *offloads_of(const IbQp *ib)
{
    return ib->qp->type == RDMA_QP_UD && !ib->endport->roce
               ? ib->qp->engine->datagram_offloads
               : NULL;
}

static bool is_large(const IbQp *ib, const RdmaSend *send)
{
    const RdmaOffloads *offloads = &send->request.offloads;

    return offloads->header_size && offloads->segment_size &&
           send->length > offloads->header_size && offloads_of(ib);
}

uint32_t ib_datagram_count(const IbQp *ib, const RdmaSend *send)
{
    const RdmaOffloads *offloads = &send->request.offloads;

    return is_large(ib, send) ? 1 + (send->length - offloads->header_size - 1) /
                                        offloads->segment_size
                              : 1;
}

static bool gather(IbQp *ib, RdmaSend *send, uint32_t offset, void *payload,
                   uint32_t size)
{
    const RdmaOffloads *asked = &send->request.offloads;

    return (asked->network_checksum || asked->transport_checksum ||
            is_large(ib, send)) &&
                   offloads_of(ib)
               ? offloads_of(ib)->build(ib->qp, send, offset, payload, size)
               : rdma_send_gather(ib->qp, send, 0, payload, size);
}

static bool send_message(IbQp *ib, RdmaSend *send, int *budget)
{
    const RdmaSendRequest *request = &send->request;
    const RdmaOffloads *offloads = &request->offloads;
    uint32_t offset =
        (ib->requester.next - send->begin) * offloads->segment_size;
    uint32_t size =
        is_large(ib, send)
            ? MIN(send->length - offset,
                  (uint32_t)offloads->header_size + offloads->segment_size)
            : send->length;
    RdmaQp *qp = ib->qp;
    IbHeaders headers;
    uint8_t *payload;

    if (size > ib->mtu) {
        rdma_send_fail(qp, send, RDMA_LOCAL_LENGTH_ERROR,
                       "of %u bytes exceeds the MTU of %u", size, ib->mtu);
        return true;
    }
    ib_address_packet(ib, &request->datagram.path, &headers);
    /* A port may send a directed SMP before it has a LID. */
    if (qp->type == RDMA_QP_SMI && headers.dlid == IB_LID_PERMISSIVE) {
        headers.slid = IB_LID_PERMISSIVE;
    }
    headers.operation = request->flags & RDMA_WITH_IMMEDIATE
                            ? IB_SEND_ONLY_IMMEDIATE
                            : IB_SEND_ONLY;
    headers.solicited = request->flags & RDMA_SOLICITED;
    headers.qpn = request->datagram.qpn;
    headers.psn = ib->requester.next;
    headers.qkey = request->datagram.qkey & QKEY_CONTROLLED
                       ? own_qkey(qp)
                       : request->datagram.qkey;
    headers.source_qpn = wire_qpn(qp);
    headers.immediate = request->immediate;
    headers.payload_size = size;

    payload = ib_begin_packet(ib, &headers);
    if (!payload) {
        return false;
    }
    if (gather(ib, send, offset, payload, size)) {
        ib_commit(ib, size, budget);
    }
    return true;
}

bool ib_datagram_send(IbQp *ib, RdmaSend *send, int *budget)
{
    return send->request.opcode == RDMA_OP_PACKET
               ? send_packet(ib, send, budget)
               : send_message(ib, send, budget);
}

static bool take_request(IbQp *ib, const IbPacket *packet)
{
    const IbHeaders *headers = &packet->headers;
    IbPort *port = ib->endport->port;
    RdmaQp *qp = ib->qp;

    if (!packet->traits) {
        ib_drop(qp, "%s from %s was dropped: it is not a datagram",
                ib_operation_name(headers->operation),
                ib_sender_text(ib->endport, headers).text);
        return false;
    }
    if (qp->type != RDMA_QP_SMI && headers->qkey != own_qkey(qp)) {
        port->qkey_violations++;
        ib_drop(qp,
                "a datagram from %s was dropped: its Q_Key 0x%x is not "
                "0x%x",
                ib_sender_text(ib->endport, headers).text, headers->qkey,
                own_qkey(qp));
        return false;
    }
    /* A length error would let any peer end the port's management. */
    if (qp->type != RDMA_QP_UD && headers->payload_size > IB_MAD_SIZE) {
        ib_drop(qp, "a datagram from %s was dropped: %u bytes are no MAD",
                ib_sender_text(ib->endport, headers).text,
                headers->payload_size);
        return false;
    }
    if (rdma_receive_hold(qp, qp->srq)) {
        return true;
    }
    /* A QP whose ring cannot be read has failed, and has left its port. */
    if (rdma_qp_can_receive(qp)) {
        port->vl15_dropped += qp->type == RDMA_QP_SMI;
        qp->engine->counters.datagrams_without_receive++;
        ib_drop(qp, "a datagram from %s was dropped: no receive is posted",
                ib_sender_text(ib->endport, headers).text);
    }
    return false;
}

/* Built anew from what was checked: the sender can still change the frame. */
static void receive_whole(RdmaQp *qp, const IbPacket *packet,
                          RdmaCompletion *completion)
{
    IbHeaders headers = packet->headers;
    uint8_t frame[IB_MAX_PACKET];

    headers.ethernet.tagged = false;
    completion->byte_count = ib_packet_size(&headers);
    memcpy(ib_packet_build(&headers, frame), packet->payload,
           headers.payload_size);
    roce_seal(frame, completion->byte_count);
    completion->status =
        rdma_receive_scatter(qp, 0, frame, completion->byte_count);
    rdma_receive_complete(qp, completion);
}

void ib_datagram_receive(IbQp *ib, const IbPacket *packet, unsigned pkey_index)
{
    const IbHeaders *headers = &packet->headers;
    RdmaCompletion completion;

    if (!take_request(ib, packet)) {
        return;
    }
    completion = ib_receive_completion(ib, packet);
    completion.byte_count = ib_grh_size + headers->payload_size;
    completion.source_qpn = headers->source_qpn;
    completion.pkey_index = pkey_index;
    completion.over_ipv4 = roce_is_over_ipv4(headers);
    if (ib->qp->gets_frames && ib->qp->type == RDMA_QP_GSI) {
        receive_whole(ib->qp, packet, &completion);
        return;
    }
    completion.status = rdma_receive_scatter(
        ib->qp, ib_grh_size, packet->payload, headers->payload_size);
    if (!completion.status && headers->has_grh) {
        completion.flags |= RDMA_WITH_GRH;
        completion.status =
            rdma_receive_scatter(ib->qp, 0, packet->grh, ib_grh_size);
    }
    if (offloads_of(ib)) {
        offloads_of(ib)->complete(ib->qp, &completion, packet->payload,
                                  headers->payload_size);
    } else {
        rdma_receive_complete(ib->qp, &completion);
    }
}

/* A driver knows its own port's traps by their SLID of 0. */
void ib_receive_trap(void *opaque, IbPort *port, const uint8_t *mad)
{
    IbTransport *transport = opaque;
    bool subnet = rdma_get(mad, ib_mad.class) == IB_CLASS_SUBNET;
    RdmaQp *qp = *ib_special_qp(&transport->ports[port->number - 1],
                                subnet ? RDMA_QP_SMI : RDMA_QP_GSI);
    IbPacket packet = {
        .headers.service = IB_SERVICE_UD,
        .headers.operation = IB_SEND_ONLY,
        .headers.dlid = port->lid,
        .headers.qkey = IB_QKEY_GSI,
        .headers.source_qpn = !subnet,
        .headers.payload_size = IB_MAD_SIZE,
        .traits = ib_traits(IB_SERVICE_UD, IB_SEND_ONLY),
        .payload = mad,
    };

    if (qp) {
        ib_datagram_receive(ib_qp(qp), &packet, 0);
    }
}

/* One that finds no room is lost, and comes again like any other. */
static void send_trap(void *opaque, IbPort *port, const uint8_t *mad)
{
    IbTransport *transport = opaque;
    IbEndport *endport = &transport->ports[port->number - 1];
    bool local = ib_owns_lid(port, port->sm_lid);
    RdmaLink *link = local ? endport->loopback : port->link;
    IbHeaders headers = {
        .vl = IB_VL_MANAGEMENT,
        .dlid = port->sm_lid,
        .slid = port->lid,
        .service = IB_SERVICE_UD,
        .operation = IB_SEND_ONLY,
        .pkey = IB_PKEY_DEFAULT,
        .payload_size = IB_MAD_SIZE,
    };
    IbDraft draft;
    uint8_t *packet;

    if (rdma_get(mad, ib_mad.class) != IB_CLASS_SUBNET) {
        ib_receive_trap(opaque, port, mad);
        return;
    }
    ib_draft_make(&draft, &headers);
    packet = link->ops->reserve(link, RDMA_TO_SWITCH, draft.packet_size);
    if (packet) {
        memcpy(ib_draft_write(&draft, &headers, packet), mad, IB_MAD_SIZE);
        link->ops->commit(link);
        port->link->ops->flush(port->link);
    }
}

void ib_transport_send_traps(IbTransport *transport)
{
    ib_node_set_trap_handler(transport->ports[0].port->node, send_trap,
                             transport);
}

void ib_raw_receive(IbEndport *endport, const uint8_t *data, size_t size)
{
    RdmaQp *qp = *ib_special_qp(endport, RDMA_QP_RAW_ETHERTYPE);
    RdmaCompletion completion = {
        .byte_count = size,
        .slid = rdma_get(data, ib_lrh.slid),
        .sl = rdma_get(data, ib_lrh.sl),
        .path_bits = ib_path_bits(endport->port, rdma_get(data, ib_lrh.dlid)),
    };

    if (!qp || !rdma_receive_hold(qp, qp->srq)) {
        rdma_report(endport->transport->engine->host, RDMA_REPORT_DROP,
                    RDMA_NO_QP,
                    "a raw packet from LID 0x%x was dropped at port %u: no raw "
                    "Ethertype QP has a receive posted",
                    completion.slid, endport->port->number);
        return;
    }
    qp->counters.received_packets++;
    qp->counters.received_bytes += size;
    completion.status = rdma_receive_scatter(qp, 0, data, size);
    rdma_receive_complete(qp, &completion);
}
