/*
 * The transport's life cycle, and that of its QPs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/ib/internal.h"
#include "hw/rdma/loopback.h"

#define MIN_MTU 256

IbEndport *ib_find_endport(const RdmaQp *qp, unsigned number)
{
    IbTransport *transport = ib_transport_of(qp);

    return number >= 1 && number <= transport->port_count
               ? &transport->ports[number - 1]
               : NULL;
}

static void move_to_port(IbQp *ib, IbEndport *endport)
{
    RdmaQp **old = ib_special_qp(ib->endport, ib->qp->type);
    RdmaQp **new = ib_special_qp(endport, ib->qp->type);

    if (old) {
        *old = NULL;
    }
    if (new) {
        *new = ib->qp;
    }
    ib->endport = endport;
}

static void attach(RdmaQp *qp)
{
    IbQp *ib = g_new0(IbQp, 1);

    ib->qp = qp;
    qp->transport = ib;
    ib_reliability_init(ib);
}

static void detach(RdmaQp *qp)
{
    g_clear_pointer(&qp->transport, g_free);
}

static bool accepts(RdmaQp *qp, const RdmaQpAttributes *attributes)
{
    IbEndport *endport = ib_find_endport(qp, attributes->path.port);
    RdmaQp **slot = ib_special_qp(endport, qp->type);
    RdmaHost *host = qp->engine->host;

    if (!endport) {
        rdma_report(host, RDMA_REPORT_ERROR, qp->number, "there is no port %u",
                    attributes->path.port);
        return false;
    }
    if (slot && *slot && *slot != qp) {
        rdma_report(host, RDMA_REPORT_ERROR, qp->number,
                    "QP 0x%x is already the %s QP of port %u", (*slot)->number,
                    rdma_qp_type_name(qp->type), attributes->path.port);
        return false;
    }
    return true;
}

static void start_responder(IbQp *ib)
{
    const RdmaQpAttributes *attributes = &ib->qp->attributes;
    uint32_t mtu = CLAMP(attributes->mtu, MIN_MTU, IB_MAX_MTU);

    ib->mtu = 1u << g_bit_nth_msf(mtu, -1);
    ib->responder = (IbResponder){
        .expected = IB_PSN_BASE + (attributes->receive_psn & IB_PSN_MASK),
    };
    if (rdma_qp_is_reliable(ib->qp)) {
        ib_prepare_route(ib);
    }
}

static void start_requester(IbRequester *requester, uint64_t psn)
{
    requester->unacked = psn;
    requester->next = psn;
    requester->frontier = psn;
    requester->assigned = psn;
    requester->retries = 0;
    requester->rnr_retries = 0;
    requester->went_back = false;
}

static void stop_requester(IbRequester *requester)
{
    requester->current = NULL;
    requester->reads = 0;
    rdma_timer_destroy(&requester->ack_timer);
    rdma_timer_destroy(&requester->rnr_timer);
}

static void enter(RdmaQp *qp, RdmaQpState state)
{
    IbQp *ib = ib_qp(qp);
    IbRequester *requester = &ib->requester;

    switch (state) {
    case RDMA_QP_INIT:
        break;
    case RDMA_QP_RTR:
    case RDMA_QP_RTS:
    case RDMA_QP_SQD:
        move_to_port(ib, ib_find_endport(qp, qp->attributes.path.port));
        if (state == RDMA_QP_RTR) {
            start_responder(ib);
        } else if (qp->state == RDMA_QP_RTR) {
            start_requester(requester, IB_PSN_BASE + (qp->attributes.send_psn &
                                                      IB_PSN_MASK));
        }
        ib_apply_migration_state(ib);
        break;
    case RDMA_QP_SQE:
        stop_requester(requester);
        start_requester(requester, requester->next);
        break;
    case RDMA_QP_RESET:
    case RDMA_QP_ERROR:
        stop_requester(requester);
        ib_responder_stop(ib);
        move_to_port(ib, NULL);
        ib->armed = false;
        break;
    }
}

static RdmaProgress transmit(RdmaQp *qp, int *budget)
{
    IbQp *ib = ib_qp(qp);
    /* Long responses must leave the requester a share. */
    int share = *budget / 2;
    int before = share;
    RdmaProgress responses = ib_responder_transmit(ib, &share);
    RdmaProgress requests = RDMA_IDLE;

    *budget -= before - share;
    if (responses != RDMA_BLOCKED && rdma_qp_can_send(qp)) {
        requests = ib_requester_transmit(ib, budget);
    }
    return MAX(responses, requests);
}

static void flush(RdmaTransport *base)
{
    IbTransport *transport = RDMA_CONTAINER(base, IbTransport, base);

    for (unsigned i = 0; i < transport->port_count; i++) {
        RdmaLink *link = ib_wire(&transport->ports[i]);

        link->ops->flush(link);
    }
}

static void describe(const RdmaQp *qp, RdmaQpStatus *status)
{
    const IbQp *ib = ib_qp(qp);
    const IbRequester *requester = &ib->requester;
    const RdmaSend *oldest = qp->queues->oldest;

    /* Until they are taken, the PSNs are those that software gave. */
    status->send_psn =
        (qp->state > RDMA_QP_RTR ? requester->next : qp->attributes.send_psn) &
        IB_PSN_MASK;
    status->unacked_psn = qp->state > RDMA_QP_RTR
                              ? requester->unacked & IB_PSN_MASK
                              : status->send_psn;
    status->receive_psn =
        (qp->state > RDMA_QP_INIT ? ib->responder.expected
                                  : qp->attributes.receive_psn) &
        IB_PSN_MASK;
    if (rdma_timer_running(&requester->rnr_timer)) {
        status->waiting_for = "the peer to post a receive";
    } else if (oldest) {
        status->waiting_for =
            ib_awaits_response(oldest) ? "a response" : "an acknowledgement";
    }
}

static const RdmaTransportOps transport_ops = {
    .attach = attach,
    .detach = detach,
    .accepts = accepts,
    .enter = enter,
    .transmit = transmit,
    .flush = flush,
    .describe = describe,
};

static IbEndport *wire_endport(RdmaLinkClient *client)
{
    return RDMA_CONTAINER(client, IbEndport, wire_client);
}

static IbEndport *loopback_endport(RdmaLinkClient *client)
{
    return RDMA_CONTAINER(client, IbEndport, loopback_client);
}

static void wire_receive(RdmaLinkClient *client, const uint8_t *packet,
                         size_t size)
{
    if (!wire_endport(client)->roce) {
        ib_receive(wire_endport(client), packet, size, false);
    }
}

static void loopback_receive(RdmaLinkClient *client, const uint8_t *packet,
                             size_t size)
{
    ib_receive(loopback_endport(client), packet, size, true);
}

void ib_transport_unblock(IbTransport *transport)
{
    rdma_engine_unblock(transport->engine);
}

void ib_transport_set_roce(IbTransport *transport, unsigned number,
                           RocePort *roce)
{
    transport->ports[number - 1].roce = roce;
    ib_transport_unblock(transport);
}

bool ib_transport_receive_frame(IbTransport *transport, unsigned number,
                                const uint8_t *frame, size_t size)
{
    IbEndport *endport = &transport->ports[number - 1];
    IbFraming framing = roce_framing(frame, size);
    uint64_t destination;

    if (!endport->roce || framing == IB_FRAMING_LOCAL ||
        (framing == IB_FRAMING_ROCE_V2 && !endport->roce->takes_v2)) {
        return false;
    }
    destination = roce_destination(frame);
    if (!ib_owns(endport, destination) && !ib_is_group(endport, destination)) {
        return false;
    }
    ib_receive(endport, frame, size, false);
    return true;
}

static void wire_writable(RdmaLinkClient *client)
{
    ib_transport_unblock(wire_endport(client)->transport);
}

static void loopback_writable(RdmaLinkClient *client)
{
    ib_transport_unblock(loopback_endport(client)->transport);
}

static void wire_set_up(RdmaLinkClient *client, bool up)
{
    ib_port_set_link_up(wire_endport(client)->port, up);
    wire_writable(client);
}

IbTransport *ib_transport_new(RdmaEngine *engine, IbNode *node)
{
    IbTransport *transport = g_new0(IbTransport, 1);

    transport->base.ops = &transport_ops;
    transport->engine = engine;
    engine->transport = &transport->base;
    ib_node_set_trap_handler(node, ib_receive_trap, transport);
    while (transport->port_count < IB_MAX_ADAPTER_PORTS &&
           ib_node_port(node, transport->port_count + 1)) {
        IbEndport *endport = &transport->ports[transport->port_count++];

        endport->transport = transport;
        endport->port = ib_node_port(node, transport->port_count);
        endport->wire_client =
            (RdmaLinkClient){ wire_receive, wire_writable, wire_set_up, NULL };
        endport->loopback_client =
            (RdmaLinkClient){ loopback_receive, loopback_writable, NULL, NULL };
        endport->port->link->client = &endport->wire_client;
        endport->loopback =
            rdma_loopback_new(engine->host, &endport->loopback_client);
    }
    return transport;
}

void ib_transport_free(IbTransport *transport)
{
    for (unsigned i = 0; i < transport->port_count; i++) {
        RdmaLink *loopback = transport->ports[i].loopback;

        loopback->ops->free(loopback);
    }
    g_free(transport);
}
