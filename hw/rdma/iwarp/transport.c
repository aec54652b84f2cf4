/*
 * The transport's life cycle, and that of its connections.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/iwarp/internal.h"
#include "hw/rdma/loopback.h"

#define MAX_WINDOW_SCALE 14
/* Counts start here, so that 0 comes before any. */
#define SEQUENCE_BASE (UINT64_C(1) << 32)
/* Links have no congestion of their own, so there is no slow start. */
#define FIRST_CONGESTION_WINDOW (1 << 20)

void iwarp_end(IwarpQp *iw, IwarpTcpState state)
{
    IwarpSender *sender = &iw->sender;

    while (sender->oldest) {
        IwarpSegment *segment = sender->oldest;

        sender->oldest = segment->next;
        iwarp_segment_free(iw->transport, segment);
    }
    sender->next = NULL;
    sender->count = 0;
    sender->probe_due = false;
    iw->receiver = (IwarpReceiver){ .expected = iw->receiver.expected };
    rdma_timer_destroy(&iw->retransmit_timer);
    rdma_timer_destroy(&iw->repeat_timer);
    g_free(iw->responder.responses);
    iw->responder = (IwarpResponder){ 0 };
    iw->requester = (IwarpRequester){ 0 };
    iw->halted = true;
    iw->state = state;
    if (state == IWARP_TCP_CLOSED) {
        iwarp_unhash(iw->qp);
    }
}

void iwarp_abort(RdmaQp *qp, bool send_reset)
{
    IwarpQp *iw = iwarp_qp(qp);

    if (send_reset && iwarp_is_open(iw)) {
        iwarp_tcp_farewell(iw, RDMA_TCP_RST);
    }
    iwarp_end(iw, IWARP_TCP_CLOSED);
}

void iwarp_close(RdmaQp *qp)
{
    iwarp_qp(qp)->closing = true;
    rdma_qp_wake(qp);
}

IwarpTcpState iwarp_tcp_state(const RdmaQp *qp)
{
    return iwarp_qp(qp)->state;
}

bool iwarp_has_connection(const RdmaQp *qp)
{
    return iwarp_is_open(iwarp_qp(qp));
}

static void adopt(IwarpQp *iw, const IwarpConnection *given)
{
    IwarpConnection *connection = &iw->connection;
    uint64_t first = SEQUENCE_BASE + given->send_next;

    *connection = *given;
    connection->mss = CLAMP(given->mss, IWARP_MIN_MSS, IWARP_MAX_MSS);
    connection->send_scale = MIN(given->send_scale, MAX_WINDOW_SCALE);
    connection->receive_scale = MIN(given->receive_scale, MAX_WINDOW_SCALE);
    connection->prelude = NULL;
    iw->link = iw->transport->wire;
    if (given->remote_address == given->local_address) {
        connection->remote_mac = given->local_mac;
        iw->link = iw->transport->loopback;
    }
    iw->sender = (IwarpSender){
        .unacked = first,
        .frontier = first,
        .assigned = first,
        .limit = first + given->send_window,
        .congestion_window = FIRST_CONGESTION_WINDOW,
    };
    iw->receiver = (IwarpReceiver){ .expected = given->receive_next };
    iw->responder.responses = g_new(IwarpResponse, given->max_reads_in);
    iw->responding = iw->mid_message = false;
    iw->halted = iw->terminated = iw->closing = false;
    iw->state = IWARP_TCP_ESTABLISHED;
}

static void queue_prelude(IwarpQp *iw, const uint8_t *prelude, size_t size)
{
    for (size_t done = 0; done < size; done += iw->connection.mss) {
        IwarpSegment *segment = iwarp_segment_new(iw->transport);

        segment->size = MIN(size - done, iw->connection.mss);
        memcpy(segment->data, prelude + done, segment->size);
        iwarp_tcp_queue(iw, segment);
    }
}

bool iwarp_start(RdmaQp *qp, const IwarpConnection *connection)
{
    IwarpQp *iw = iwarp_qp(qp);
    const RdmaTcpFlow inbound = { connection->remote_address,
                                  connection->local_address,
                                  connection->remote_port,
                                  connection->local_port };
    RdmaQpAttributes attributes = {
        .path = { .port = 1,
                  .ethernet = { .destination = connection->remote_mac,
                                .source = connection->local_mac } },
        .mtu = connection->mss,
        .max_message = UINT32_MAX,
        .access = connection->access,
        .max_reads_out = connection->max_reads_out,
        .max_reads_in = connection->max_reads_in,
    };

    if (qp->state > RDMA_QP_INIT) {
        iwarp_report(iw, RDMA_REPORT_ERROR, "it cannot take a connection in %s",
                     rdma_qp_state_name(qp->state));
        return false;
    }
    if (connection->prelude_size > IWARP_MAX_PRELUDE) {
        iwarp_report(iw, RDMA_REPORT_ERROR,
                     "its MPA frame of %zu bytes is too long",
                     connection->prelude_size);
        return false;
    }
    if (!iwarp_hash(iw, &inbound, IWARP_DIRECT)) {
        return false;
    }
    adopt(iw, connection);
    queue_prelude(iw, connection->prelude, connection->prelude_size);
    return rdma_qp_modify(qp, RDMA_QP_INIT, &attributes) &&
           rdma_qp_modify(qp, RDMA_QP_RTR, NULL) &&
           rdma_qp_modify(qp, RDMA_QP_RTS, NULL);
}

static IwarpTransport *transport_of(RdmaTransport *base)
{
    return RDMA_CONTAINER(base, IwarpTransport, base);
}

static void attach(RdmaQp *qp)
{
    IwarpQp *iw = g_new0(IwarpQp, 1);

    iw->qp = qp;
    iw->transport = transport_of(qp->engine->transport);
    qp->transport = iw;
    iwarp_tcp_init_timers(iw);
}

static void detach(RdmaQp *qp)
{
    g_clear_pointer(&qp->transport, g_free);
}

static bool accepts(RdmaQp *qp, const RdmaQpAttributes *attributes)
{
    IwarpQp *iw = iwarp_qp(qp);

    if (!iwarp_is_open(iw)) {
        iwarp_report(iw, RDMA_REPORT_ERROR, "it has no connection");
    }
    return iwarp_is_open(iw);
}

static void enter(RdmaQp *qp, RdmaQpState state)
{
    if (state == RDMA_QP_RESET || state == RDMA_QP_ERROR) {
        iwarp_abort(qp, state == RDMA_QP_ERROR);
    }
}

static RdmaProgress transmit(RdmaQp *qp, int *budget)
{
    return iwarp_transmit(iwarp_qp(qp), budget);
}

static void flush(RdmaTransport *base)
{
    IwarpTransport *transport = transport_of(base);

    transport->unflushed = 0;
    transport->wire->ops->flush(transport->wire);
}

static const char *obstacle(const IwarpQp *iw)
{
    if (iw->halted) {
        return "the driver to end the connection";
    }
    if (iw->sender.unacked < iw->sender.frontier) {
        return "an acknowledgement";
    }
    if (iw->connection.await_peer) {
        return "the peer's first FPDU";
    }
    if (iw->requester.reads) {
        return "a response";
    }
    return iw->requester.current || iw->sender.next ? "the peer's window"
                                                    : NULL;
}

/* TCP's sequence numbers stand in for PSNs. */
static void describe(const RdmaQp *qp, RdmaQpStatus *status)
{
    const IwarpQp *iw = iwarp_qp(qp);

    status->send_psn = iw->sender.frontier;
    status->unacked_psn = iw->sender.unacked;
    status->receive_psn = iw->receiver.expected;
    status->waiting_for = obstacle(iw);
}

static IwarpTransport *loopback_transport(RdmaLinkClient *client)
{
    return RDMA_CONTAINER(client, IwarpTransport, loopback_client);
}

static void loopback_receive(RdmaLinkClient *client, const uint8_t *frame,
                             size_t size)
{
    IwarpTransport *transport = loopback_transport(client);

    if (!transport->engine->dead &&
        !iwarp_receive_frame(transport, frame, size)) {
        rdma_report(transport->engine->host, RDMA_REPORT_DROP, RDMA_NO_QP,
                    "a looped segment was dropped: no connection takes it");
    }
}

static void loopback_writable(RdmaLinkClient *client)
{
    rdma_engine_unblock(loopback_transport(client)->engine);
}

IwarpTransport *iwarp_transport_new(RdmaEngine *engine,
                                    const IwarpFrontOps *front, RdmaLink *link)
{
    static const RdmaTransportOps ops = {
        .attach = attach,
        .detach = detach,
        .accepts = accepts,
        .enter = enter,
        .transmit = transmit,
        .flush = flush,
        .describe = describe,
    };
    IwarpTransport *transport = g_new0(IwarpTransport, 1);

    transport->base.ops = &ops;
    transport->engine = engine;
    transport->front = front;
    transport->wire = link;
    transport->loopback_client =
        (RdmaLinkClient){ .receive = loopback_receive,
                          .writable = loopback_writable };
    transport->loopback =
        rdma_loopback_new(engine->host, &transport->loopback_client);
    transport->flows = iwarp_flows_new();
    rdma_timer_init(&transport->farewell_timer, engine->host,
                    iwarp_tcp_send_farewells);
    engine->transport = &transport->base;
    return transport;
}

void iwarp_transport_free(IwarpTransport *transport)
{
    while (transport->spares) {
        IwarpSegment *spare = transport->spares;

        transport->spares = spare->next;
        g_free(spare);
    }
    g_queue_clear_full(&transport->farewells, g_free);
    rdma_timer_destroy(&transport->farewell_timer);
    g_hash_table_unref(transport->flows);
    transport->loopback->ops->free(transport->loopback);
    g_free(transport);
}

void iwarp_set_diverting(IwarpTransport *transport, bool on)
{
    transport->diverting = on;
}
