/*
 * Events, and telling one access error from another.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/iwarp/internal.h"
#include "hw/rdma/verbs/internal.h"

void iwarp_raise(IwarpQp *iw, IwarpEventKind kind)
{
    iw->transport->front->raise_event(iw->qp, &(IwarpEvent){ .kind = kind });
}

void iwarp_halt(IwarpQp *iw, const IwarpEvent *event)
{
    if (!iw->halted) {
        iw->halted = true;
        /* A FIN that has not left must not get ahead of the Terminate. */
        iw->closing = false;
        iw->transport->front->raise_event(iw->qp, event);
    }
}

static IwarpEventKind key_error(RdmaEngine *engine, const RdmaSge *sges,
                                unsigned count)
{
    for (const RdmaSge *sge = sges; sge < sges + count; sge++) {
        const RdmaKey *key = rdma_key_find(engine, sge->key);

        if (!sge->length || (sge->key && sge->key == engine->reserved_key)) {
            continue;
        }
        if (!key) {
            break;
        }
        if (key->free) {
            return IWARP_ERROR_INVALID_KEY;
        }
        if (key->value != sge->key) {
            return IWARP_ERROR_STALE_KEY;
        }
    }
    return IWARP_ERROR_UNKNOWN_KEY;
}

IwarpEventKind iwarp_access_error(RdmaQp *qp, const RdmaSge *sges,
                                  unsigned count)
{
    if (!qp->denied_access) {
        return IWARP_ERROR_BAD_REQUEST;
    }
    switch (qp->denial) {
    case RDMA_DENIED_PD:
        return IWARP_ERROR_WRONG_PD;
    case RDMA_DENIED_RIGHT:
        return IWARP_ERROR_RIGHTS;
    case RDMA_DENIED_RANGE:
        return IWARP_ERROR_BOUNDS;
    default:
        return key_error(qp->engine, sges, count);
    }
}

IwarpEventKind iwarp_check_range(RdmaQp *qp, const char *what,
                                 RdmaAccess access, RdmaSge range,
                                 RdmaSpan *span)
{
    const RdmaMemoryRequest request = {
        .what = what, .qp = qp, .pd = qp->pd, .access = access, .range = range
    };

    return !range.length || rdma_memory_check(&request, span)
               ? IWARP_NO_ERROR
               : iwarp_access_error(qp, &range, 1);
}

IwarpEventKind iwarp_invalidate_for_peer(RdmaQp *qp, uint32_t value)
{
    const RdmaKey *key = rdma_key_find(qp->engine, value);

    if (key && !key->free && !(key->access & RDMA_REMOTE_ACCESS)) {
        rdma_report(
            qp->engine->host, RDMA_REPORT_ERROR, qp->number,
            "the peer cannot invalidate key 0x%x: it has no remote right",
            value);
        return IWARP_ERROR_CANNOT_INVALIDATE;
    }
    if (rdma_key_invalidate(qp, qp->pd, value)) {
        return IWARP_NO_ERROR;
    }
    if (!key || key->value != value) {
        return IWARP_ERROR_STALE_KEY;
    }
    return key->pd == qp->pd ? IWARP_ERROR_CANNOT_INVALIDATE
                             : IWARP_ERROR_WRONG_PD;
}

const char *iwarp_tcp_state_name(IwarpTcpState state)
{
    static const char *const names[] = {
        [IWARP_TCP_CLOSED] = "CLOSED",
        [IWARP_TCP_ESTABLISHED] = "ESTABLISHED",
        [IWARP_TCP_CLOSE_WAIT] = "CLOSE_WAIT",
        [IWARP_TCP_FIN_WAIT_1] = "FIN_WAIT_1",
        [IWARP_TCP_CLOSING] = "CLOSING",
        [IWARP_TCP_LAST_ACK] = "LAST_ACK",
        [IWARP_TCP_FIN_WAIT_2] = "FIN_WAIT_2",
        [IWARP_TCP_TIME_WAIT] = "TIME_WAIT",
    };

    return names[state];
}

const char *iwarp_event_name(IwarpEventKind kind)
{
    static const char *const names[IWARP_EVENT_COUNT] = {
        [IWARP_EVENT_FIN_RECEIVED] = "FIN_RECEIVED",
        [IWARP_EVENT_CLOSED] = "CLOSED",
        [IWARP_EVENT_RESET] = "RESET",
        [IWARP_EVENT_TERMINATE_SENT] = "TERMINATE_SENT",
        [IWARP_EVENT_TERMINATE_RECEIVED] = "TERMINATE_RECEIVED",
        [IWARP_ERROR_UNKNOWN_KEY] = "UNKNOWN_KEY",
        [IWARP_ERROR_STALE_KEY] = "STALE_KEY",
        [IWARP_ERROR_INVALID_KEY] = "INVALID_KEY",
        [IWARP_ERROR_WRONG_PD] = "WRONG_PD",
        [IWARP_ERROR_RIGHTS] = "RIGHTS",
        [IWARP_ERROR_BOUNDS] = "BOUNDS",
        [IWARP_ERROR_CANNOT_INVALIDATE] = "CANNOT_INVALIDATE",
        [IWARP_ERROR_CANNOT_REGISTER] = "CANNOT_REGISTER",
        [IWARP_ERROR_BAD_REQUEST] = "BAD_REQUEST",
        [IWARP_ERROR_NO_READS_OUT] = "NO_READS_OUT",
        [IWARP_ERROR_CRC] = "CRC",
        [IWARP_ERROR_SEGMENT_TOO_LARGE] = "SEGMENT_TOO_LARGE",
        [IWARP_ERROR_SEGMENT_TOO_SMALL] = "SEGMENT_TOO_SMALL",
        [IWARP_ERROR_DDP_VERSION] = "DDP_VERSION",
        [IWARP_ERROR_QUEUE_NUMBER] = "QUEUE_NUMBER",
        [IWARP_ERROR_MSN] = "MSN",
        [IWARP_ERROR_MESSAGE_OFFSET] = "MESSAGE_OFFSET",
        [IWARP_ERROR_NO_RECEIVE] = "NO_RECEIVE",
        [IWARP_ERROR_MESSAGE_TOO_LONG] = "MESSAGE_TOO_LONG",
        [IWARP_ERROR_RDMAP_VERSION] = "RDMAP_VERSION",
        [IWARP_ERROR_OPCODE] = "OPCODE",
        [IWARP_ERROR_BAD_READ] = "BAD_READ",
        [IWARP_ERROR_BAD_TAGGED] = "BAD_TAGGED",
        [IWARP_ERROR_BAD_CLOSE] = "BAD_CLOSE",
        [IWARP_ERROR_RETRIES] = "RETRIES",
    };

    return names[kind];
}
