/*
 * The table of connections, and the ways by which frames reach them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/iwarp/internal.h"

static unsigned hash_flow(const void *key)
{
    return rdma_crc32c(key, sizeof(RdmaTcpFlow));
}

static int same_flow(const void *a, const void *b)
{
    return !memcmp(a, b, sizeof(RdmaTcpFlow));
}

GHashTable *iwarp_flows_new(void)
{
    return g_hash_table_new(hash_flow, same_flow);
}

static IwarpQp *find(IwarpTransport *transport, const RdmaTcpFlow *flow)
{
    if (!transport->last_found ||
        !same_flow(&transport->last_found->flow, flow)) {
        transport->last_found = g_hash_table_lookup(transport->flows, flow);
    }
    return transport->last_found;
}

void iwarp_unhash(RdmaQp *qp)
{
    IwarpQp *iw = iwarp_qp(qp);

    if (iw->inlet != IWARP_UNHASHED) {
        iw->inlet = IWARP_UNHASHED;
        iw->transport->last_found = NULL;
        g_hash_table_remove(iw->transport->flows, &iw->flow);
    }
}

bool iwarp_hash(IwarpQp *iw, const RdmaTcpFlow *flow, IwarpInlet inlet)
{
    IwarpQp *holder = find(iw->transport, flow);

    if (holder && holder != iw && iwarp_is_open(holder)) {
        iwarp_report(iw, RDMA_REPORT_ERROR,
                     "QP 0x%x has that connection, from port %u to port %u",
                     holder->qp->number, flow->destination_port,
                     flow->source_port);
        return false;
    }
    if (holder) {
        iwarp_unhash(holder->qp);
    }
    iwarp_unhash(iw->qp);
    iw->flow = *flow;
    iw->inlet = inlet;
    g_hash_table_insert(iw->transport->flows, &iw->flow, iw);
    return true;
}

bool iwarp_rehash(RdmaQp *qp, uint32_t remote_address, uint32_t receive_next)
{
    IwarpQp *iw = iwarp_qp(qp);
    RdmaTcpFlow flow = iw->flow;

    /* The connection may have ended while the driver was switching. */
    if (!iwarp_is_open(iw)) {
        return qp->state >= RDMA_QP_RTR;
    }
    flow.source = remote_address;
    if (!iwarp_hash(iw, &flow, IWARP_DOWNLOADED)) {
        return false;
    }
    iw->receiver.expected = receive_next;
    iwarp_tcp_repeat_ack(iw);
    return true;
}

/* In TIME_WAIT only a repeated FIN is its own: a SYN opens a new connection. */
static bool takes(const IwarpQp *iw, const RdmaTcpSegment *segment)
{
    return iw->inlet != IWARP_DOWNLOADED &&
           segment->destination_mac == iw->connection.local_mac &&
           (iwarp_is_open(iw) || segment->flags & RDMA_TCP_FIN);
}

bool iwarp_receive_frame(IwarpTransport *transport, const uint8_t *frame,
                         size_t size)
{
    size_t head = MIN(size, RDMA_TCP_MAX_HEADERS);
    uint8_t *copy = transport->frame;
    RdmaTcpSegment segment;
    IwarpQp *iw;

    if (size > sizeof(transport->frame) ||
        !rdma_tcp_parse(&segment, memcpy(copy, frame, head), size)) {
        return false;
    }
    iw = find(transport, &segment.flow);
    if (!iw || !takes(iw, &segment)) {
        return false;
    }
    memcpy(copy + head, frame + head, size - head);
    if (!rdma_tcp_verify(&segment, copy)) {
        iwarp_report(iw, RDMA_REPORT_DROP,
                     "a segment was dropped: its IP or TCP checksum is wrong");
    } else if (iw->inlet == IWARP_DIVERTED ||
               !iwarp_tcp_receive(iw, &segment)) {
        iw->inlet = IWARP_DIVERTED;
        transport->front->divert(iw->qp, copy, size, iw->receiver.expected);
    }
    return true;
}

bool iwarp_download(IwarpTransport *transport, const uint8_t *frame,
                    size_t size)
{
    RdmaHost *host = transport->engine->host;
    RdmaTcpSegment segment;
    IwarpQp *iw;

    if (!rdma_tcp_parse(&segment, frame, size)) {
        rdma_report(host, RDMA_REPORT_DROP, RDMA_NO_QP,
                    "a download of %zu bytes was dropped: it is not a whole "
                    "TCP segment",
                    size);
        return false;
    }
    iw = find(transport, &segment.flow);
    if (!iw || iw->inlet != IWARP_DOWNLOADED) {
        rdma_report(host, RDMA_REPORT_DROP, RDMA_NO_QP,
                    "a download from port %u to port %u was dropped: no "
                    "connection takes it",
                    segment.flow.source_port, segment.flow.destination_port);
        return false;
    }
    if (!transport->engine->dead) {
        iwarp_tcp_receive(iw, &segment);
    }
    return true;
}
