/*
 * An iWARP QP's states: taking over a connection, ending it, and flushing.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"
#include "hw/rdma/transport.h"

static const uint8_t ird_sizes[] = { 2, 8, 32, 64 };

/*
 * Slot 0 of the SQ is the driver's. On the active side it rings for the first
 * request there; on the passive side it rings no doorbell.
 */
static void skip_passive_slot(NesQp *qp, const uint8_t *context)
{
    if (rdma_get(context, nes_qp_context.passive)) {
        qp->send.posted++;
        qp->send.fetched++;
    }
}

/* The MPA reply, which the card sends for the driver. */
static bool read_reply(Nes *nes, NesQp *qp, uint8_t *reply, size_t *size)
{
    uint8_t wqe[NES_WQE_SIZE];
    const uint8_t *sge = wqe + nes_send.sges.offset;
    RdmaMemoryRequest request = { .what = "the MPA reply",
                                  .qp = &qp->base,
                                  .pd = qp->base.pd,
                                  .access = RDMA_LOCAL_READ };
    RdmaSpan span;

    if (!nes_ring_read(nes, &qp->send.ring, 0, wqe, sizeof(wqe))) {
        return false;
    }
    request.range = nes_parse_sge(&qp->base, sge);
    *size = request.range.length;
    return rdma_get(wqe, nes_send.streaming) && *size <= IWARP_MAX_PRELUDE &&
           *size == rdma_get(wqe, nes_wqe.length) &&
           rdma_memory_check(&request, &span) &&
           rdma_span_read(&span, reply, *size);
}

static IwarpConnection parse_context(Nes *nes, const uint8_t *context)
{
    unsigned arp_index = rdma_get(context, nes_qp_context.arp_index);
    bool scales = rdma_get(context, nes_qp_context.scale_windows);

#define GET(name) rdma_get(context, nes_qp_context.name)
    return (IwarpConnection){
        .local_mac = nes_filter_address(nes, GET(nic)),
        /* The driver reuses entries under live connections. */
        .remote_mac = arp_index < ARRAY_SIZE(nes->state.arp)
                          ? nes->state.arp[arp_index]
                          : 0,
        .local_address = *nes_indexed(nes, NES_LOCAL_ADDRESS),
        .remote_address = GET(remote_address),
        .local_port = GET(local_port),
        .remote_port = GET(remote_port),
        .ttl = GET(ttl),
        .tos = GET(tos),
        .mss = GET(mss),
        .send_next = GET(snd_nxt),
        .send_window = GET(snd_wnd),
        .receive_next = GET(rcv_nxt),
        .receive_window = GET(rcv_wnd),
        .send_scale = scales ? GET(send_scale) : 0,
        .receive_scale = scales ? GET(receive_scale) : 0,
        .access = (GET(accept_writes) ? RDMA_REMOTE_WRITE : 0) |
                  (GET(accept_reads) ? RDMA_REMOTE_READ : 0),
        .max_reads_out = GET(ord),
        .max_reads_in = ird_sizes[GET(ird_size)],
        .ignore_crc = GET(ignore_crc),
        .await_peer = GET(wait_for_peer),
    };
#undef GET
}

/* NULL, or why the card cannot run this connection. */
static const char *check_connection(const uint8_t *context,
                                    const IwarpConnection *connection)
{
    if (!rdma_get(context, nes_qp_context.ipv4) ||
        rdma_get(context, nes_qp_context.insert_vlan)) {
        return "only untagged IPv4 is implemented";
    }
    if (rdma_get(context, nes_qp_context.tcp_state) != NES_TCP_ESTABLISHED) {
        return "its TCP state is not ESTABLISHED";
    }
    if (!connection->local_address || !connection->local_mac) {
        return "the card has no IP or MAC address";
    }
    if (!connection->remote_mac &&
        connection->remote_address != connection->local_address) {
        return "its ARP entry is not valid";
    }
    return NULL;
}

static void start_connection(Nes *nes, RdmaCall *call, NesQp *qp)
{
    uint8_t context[nes_qp_context_size];
    uint8_t reply[IWARP_MAX_PRELUDE];
    const NesWorkQueue before = qp->send;
    IwarpConnection connection;
    const char *obstacle;

    if (!nes_read_context(nes, call, &nes_qp_context_layout, context)) {
        return;
    }
    connection = parse_context(nes, context);
    connection.prelude = reply;
    obstacle = check_connection(context, &connection);
    if (!obstacle && rdma_get(context, nes_qp_context.has_reply) &&
        !read_reply(nes, qp, reply, &connection.prelude_size)) {
        obstacle = "slot 0 of its SQ does not hold an MPA reply";
    }
    if (!obstacle) {
        /* The transport may fetch requests, and raise events, as it starts. */
        skip_passive_slot(qp, context);
        qp->state = NES_STATE_RTS;
        qp->connected = true;
        if (iwarp_start(&qp->base, &connection)) {
            return;
        }
        qp->send = before;
        qp->state = NES_STATE_IDLE;
        qp->connected = false;
        obstacle = "its connection cannot be started";
    }
    rdma_call_refuse(&nes->adapter, call, NES_BAD_PARAMETER, "QP 0x%x: %s",
                     qp->base.number, obstacle);
}

static void terminate(Nes *nes, RdmaCall *call, NesQp *qp)
{
    uint8_t body[IWARP_MAX_TERMINATE];
    size_t size = rdma_get(call->input, nes_qp_command.terminate_words) *
                  sizeof(uint32_t);

    qp->state = NES_STATE_TERMINATE;
    if (!iwarp_has_connection(&qp->base)) {
        nes_raise(qp, NES_AE_CLOSE_COMPLETE, NULL);
        return;
    }
    if (!rdma_get(call->input, nes_qp_command.no_terminate) &&
        rdma_dma_read(&nes->adapter, qp->q2, body, size)) {
        iwarp_terminate(&qp->base, body, size);
    }
    if (!rdma_get(call->input, nes_qp_command.no_fin)) {
        iwarp_close(&qp->base);
    }
}

static void fail(NesQp *qp, bool reset)
{
    bool was_open = iwarp_has_connection(&qp->base);

    qp->state = NES_STATE_ERROR;
    iwarp_abort(&qp->base, reset);
    if (reset && was_open) {
        nes_raise(qp, NES_AE_RESET_SENT, NULL);
    }
    qp->ended = true;
}

/*
 * The driver's timers and events race with its commands, so one that comes too
 * late for the QP's state does nothing, and succeeds.
 */
static void modify_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Nes *nes = nes_of(adapter);
    const uint8_t *command = call->input;
    NesQp *qp = nes_require_qp(nes, call, rdma_get(command, nes_qp_command.qp));
    unsigned state = rdma_get(command, nes_qp_command.state);

    if (!qp) {
        return;
    }
    switch (state) {
    case NES_STATE_UNCHANGED:
    case NES_STATE_IDLE:
        break;
    case NES_STATE_RTS:
        if (qp->connected) {
            break;
        }
        if (qp->state != NES_STATE_IDLE || qp->ended) {
            rdma_call_refuse(adapter, call, NES_BAD_STATE,
                             "QP 0x%x failed before it was connected",
                             qp->base.number);
        } else if (rdma_get(command, nes_qp_command.load_context)) {
            start_connection(nes, call, qp);
        } else {
            rdma_call_refuse_misuse(
                adapter, call, NES_BAD_STATE, RDMA_RULE_WRONG_STATE,
                "QP 0x%x cannot enter RTS without a context", qp->base.number);
        }
        break;
    case NES_STATE_CLOSING:
        if (qp->state == NES_STATE_RTS) {
            qp->state = NES_STATE_CLOSING;
            iwarp_close(&qp->base);
        }
        break;
    case NES_STATE_TERMINATE:
        if (qp->connected && !qp->ended) {
            terminate(nes, call, qp);
        }
        break;
    case NES_STATE_ERROR:
        fail(qp, rdma_get(command, nes_qp_command.reset));
        break;
    default:
        rdma_call_refuse(adapter, call, NES_BAD_PARAMETER,
                         "there is no state %u", state);
        return;
    }
    if (rdma_get(command, nes_qp_command.delete_hash)) {
        iwarp_unhash(&qp->base);
    }
}

void nes_stop_qp(RdmaQp *base)
{
    NesQp *qp = nes_qp_of(base);

    if (!nes_is_nic(base)) {
        qp->state = NES_STATE_ERROR;
        qp->send.fetched -= base->queues->outstanding;
        qp->receive.fetched -= base->queues->receive.held;
    }
}

/* One CQE, for the oldest WQE: the driver makes up those behind it. */
static void flush_queue(Nes *nes, NesQp *qp, bool send, uint32_t code)
{
    NesWorkQueue *queue = send ? &qp->send : &qp->receive;
    uint8_t wqe[NES_WQE_SIZE];

    /* The cookie in slot 0 is not the application's. */
    if (send && !queue->fetched) {
        queue->fetched++;
    }
    if (!queue->flushed &&
        nes_fetch(nes, queue, wqe, sizeof(wqe)) == RDMA_FETCHED) {
        qp->flush_code = code ?: NES_CQE_FLUSHED;
        rdma_cq_push(send ? qp->base.send_cq : qp->base.receive_cq,
                     &(RdmaCompletion){
                         .qp = &qp->base,
                         .tag = rdma_get(wqe, nes_wqe.cookie),
                         .status = RDMA_FLUSHED,
                         .flags = send ? 0 : RDMA_RECEIVE,
                     });
        qp->flush_code = 0;
    }
    queue->flushed = true;
}

static void flush_wqes(RdmaAdapter *adapter, RdmaCall *call)
{
    Nes *nes = nes_of(adapter);
    const uint8_t *command = call->input;
    NesQp *qp = nes_require_qp(nes, call, rdma_get(command, nes_flush.qp));
    bool has_codes = rdma_get(command, nes_flush.has_codes);
    uint8_t context[nes_qp_context_size];

    if (!qp) {
        return;
    }
    if (!qp->connected && !qp->send.fetched &&
        rdma_dma_read(adapter, qp->context, context, sizeof(context))) {
        skip_passive_slot(qp, context);
    }
    qp->ended = true;
    /* When a close takes over 100 ms, the driver flushes the RQ alone. */
    if (rdma_get(command, nes_flush.sq) || qp->base.queues->receive.held) {
        rdma_qp_modify(&qp->base, RDMA_QP_ERROR, NULL);
    }
    if (rdma_get(command, nes_flush.sq)) {
        flush_queue(nes, qp, true,
                    has_codes ? rdma_get(command, nes_flush.sq_code) : 0);
    }
    if (rdma_get(command, nes_flush.rq)) {
        flush_queue(nes, qp, false,
                    has_codes ? rdma_get(command, nes_flush.rq_code) : 0);
    }
}

const RdmaCommand nes_connection_commands[] = {
    { NES_COMMAND(MODIFY_QP, modify_qp, nes_qp_command) },
    { NES_COMMAND(FLUSH_WQES, flush_wqes, nes_flush) },
    {},
};
