/*
 * Asynchronous events. The driver decides what follows each.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

static const NesEvent codes[IWARP_EVENT_COUNT] = {
    [IWARP_EVENT_FIN_RECEIVED] = NES_AE_FIN_RECEIVED,
    [IWARP_EVENT_CLOSED] = NES_AE_CLOSE_COMPLETE,
    [IWARP_EVENT_RESET] = NES_AE_CONNECTION_RESET,
    [IWARP_EVENT_TERMINATE_SENT] = NES_AE_TERMINATE_SENT,
    [IWARP_EVENT_TERMINATE_RECEIVED] = NES_AE_TERMINATE_RECEIVED,
    [IWARP_ERROR_UNKNOWN_KEY] = NES_AE_UNALLOCATED_STAG,
    [IWARP_ERROR_STALE_KEY] = NES_AE_BAD_STAG_KEY,
    [IWARP_ERROR_INVALID_KEY] = NES_AE_INVALID_STAG,
    [IWARP_ERROR_WRONG_PD] = NES_AE_BAD_PD,
    [IWARP_ERROR_RIGHTS] = NES_AE_RIGHTS_VIOLATION,
    [IWARP_ERROR_BOUNDS] = NES_AE_BOUNDS_VIOLATION,
    [IWARP_ERROR_CANNOT_INVALIDATE] = NES_AE_CANNOT_INVALIDATE,
    [IWARP_ERROR_CANNOT_REGISTER] = NES_AE_REGISTER_VALID_STAG,
    [IWARP_ERROR_BAD_REQUEST] = NES_AE_CATASTROPHIC,
    [IWARP_ERROR_NO_READS_OUT] = NES_AE_READ_WHILE_ORD_ZERO,
    [IWARP_ERROR_CRC] = NES_AE_BAD_CRC,
    [IWARP_ERROR_SEGMENT_TOO_LARGE] = NES_AE_SEGMENT_TOO_LARGE,
    [IWARP_ERROR_SEGMENT_TOO_SMALL] = NES_AE_SEGMENT_TOO_SMALL,
    [IWARP_ERROR_DDP_VERSION] = NES_AE_BAD_DDP_VERSION,
    [IWARP_ERROR_QUEUE_NUMBER] = NES_AE_BAD_QUEUE_NUMBER,
    [IWARP_ERROR_MSN] = NES_AE_MSN_RANGE,
    [IWARP_ERROR_MESSAGE_OFFSET] = NES_AE_BAD_MESSAGE_OFFSET,
    [IWARP_ERROR_NO_RECEIVE] = NES_AE_NO_BUFFER,
    [IWARP_ERROR_MESSAGE_TOO_LONG] = NES_AE_MESSAGE_TOO_LONG,
    [IWARP_ERROR_RDMAP_VERSION] = NES_AE_BAD_RDMAP_VERSION,
    [IWARP_ERROR_OPCODE] = NES_AE_UNEXPECTED_OPCODE,
    [IWARP_ERROR_BAD_READ] = NES_AE_BAD_READ_REQUEST,
    [IWARP_ERROR_BAD_TAGGED] = NES_AE_BAD_WRITE_OR_RESPONSE,
    [IWARP_ERROR_BAD_CLOSE] = NES_AE_BAD_LLP_CLOSE,
    [IWARP_ERROR_RETRIES] = NES_AE_TOO_MANY_RETRIES,
};

static const NesTcpState tcp_states[] = {
    [IWARP_TCP_CLOSED] = NES_TCP_CLOSED,
    [IWARP_TCP_ESTABLISHED] = NES_TCP_ESTABLISHED,
    [IWARP_TCP_CLOSE_WAIT] = NES_TCP_CLOSE_WAIT,
    [IWARP_TCP_FIN_WAIT_1] = NES_TCP_FIN_WAIT_1,
    [IWARP_TCP_CLOSING] = NES_TCP_CLOSING,
    [IWARP_TCP_LAST_ACK] = NES_TCP_LAST_ACK,
    [IWARP_TCP_FIN_WAIT_2] = NES_TCP_FIN_WAIT_2,
    [IWARP_TCP_TIME_WAIT] = NES_TCP_TIME_WAIT,
};

/* The driver flushes the SQ only if the QP is in TERMINATE or ERROR. */
static void note_end(NesQp *qp, NesEvent code)
{
    bool clean = code == NES_AE_CLOSE_COMPLETE &&
                 qp->state == NES_STATE_CLOSING &&
                 qp->send.fetched == qp->send.posted &&
                 !rdma_qp_status(&qp->base).outstanding;

    qp->state = clean ? NES_STATE_IDLE : NES_STATE_ERROR;
    qp->ended = true;
}

/* Given the FPDU, the driver would take a Read for a tagged write. */
static bool shows_fpdu(const NesQp *qp, const IwarpEvent *event)
{
    return event->fpdu_size && (event->kind != IWARP_ERROR_BOUNDS ||
                                qp->base.denied_access != RDMA_REMOTE_READ);
}

void nes_raise(NesQp *qp, NesEvent code, const IwarpEvent *event)
{
    Nes *nes = nes_of_engine(qp->base.engine);
    uint8_t entry[nes_aeqe_size] = { 0 };

    if (qp->ended) {
        return;
    }
    if (code == NES_AE_CLOSE_COMPLETE || code == NES_AE_CONNECTION_RESET) {
        note_end(qp, code);
    }
    if (event) {
        rdma_set(entry, nes_aeqe.of_sq, event->origin == IWARP_FROM_SEND_QUEUE);
        rdma_set(entry, nes_aeqe.inbound_rdma,
                 event->origin == IWARP_FROM_INBOUND_RDMA);
        rdma_set(entry, nes_aeqe.has_fpdu,
                 shows_fpdu(qp, event) &&
                     rdma_dma_write(&nes->adapter, qp->q2 + NES_Q2_FPDU_OFFSET,
                                    event->fpdu,
                                    MIN(event->fpdu_size, NES_Q2_FPDU_ROOM)));
    }
    rdma_set(entry, nes_aeqe.token, qp->token);
    rdma_set(entry, nes_aeqe.number, qp->base.number);
    rdma_set(entry, nes_aeqe.event, code);
    rdma_set(entry, nes_aeqe.of_qp, true);
    rdma_set(entry, nes_aeqe.state, qp->state);
    rdma_set(entry, nes_aeqe.tcp_state, tcp_states[iwarp_tcp_state(&qp->base)]);
    nes_post_aeqe(nes, entry);
    qp->last_event = nes->state.aeq.produced;
}

void nes_raise_iwarp_event(RdmaQp *base, const IwarpEvent *event)
{
    NesQp *qp = nes_qp_of(base);

    /* An error, or the peer's Terminate, has stopped its work for good. */
    if (event->kind >= IWARP_EVENT_TERMINATE_RECEIVED && !qp->ended) {
        qp->state = NES_STATE_TERMINATE;
    }
    nes_raise(qp, codes[event->kind], event);
}

static void raise_cq_error(Nes *nes, const NesCq *cq)
{
    uint8_t entry[nes_aeqe_size] = { 0 };

    rdma_set(entry, nes_aeqe.token, cq->event_cookie);
    rdma_set(entry, nes_aeqe.number, cq->base.number);
    rdma_set(entry, nes_aeqe.event, NES_AE_CQ_ERROR);
    rdma_set(entry, nes_aeqe.of_cq, true);
    nes_post_aeqe(nes, entry);
}

/* A QP is about to enter ERROR, which resets its connection. */
void nes_raise_engine_event(RdmaEngine *engine, RdmaEvent event,
                            uint32_t number)
{
    Nes *nes = nes_of_engine(engine);
    NesQp *qp;

    if (event == RDMA_EVENT_CQ_OVERRUN || event == RDMA_EVENT_CQ_ACCESS_ERROR) {
        raise_cq_error(nes, nes_find_cq(nes, number));
        return;
    }
    qp = nes_find_qp(nes, number);
    if (event == RDMA_EVENT_QP_FATAL && !nes_is_nic(&qp->base)) {
        qp->state = NES_STATE_ERROR;
        /* The driver cannot take an event of a QP that has no connection. */
        if (qp->connected) {
            nes_raise(qp, NES_AE_CATASTROPHIC, NULL);
        }
    }
}
