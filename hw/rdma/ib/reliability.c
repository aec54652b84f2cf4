/*
 * The requester's side of reliability: acknowledgements, responses, time-outs
 * and going back.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/ib/internal.h"

#define ACK_TIMEOUT_UNIT  INT64_C(4096)
#define TIMER_CODE_MASK   0x1f
#define RNR_RETRY_FOREVER 7

/* Codes 1 to 31 and then 0 stand for 10, 20, 30, 40, 60, 80, 120... us. */
static int64_t rnr_delay(unsigned code)
{
    unsigned step = code ?: TIMER_CODE_MASK + 1;

    if (step == 1) {
        return 10 * RDMA_US;
    }
    return (step % 2 ? 30 : 20) * RDMA_US << (step / 2 - 1);
}

static void start_ack_timer_at(IbQp *ib, int64_t now)
{
    unsigned code = ib->qp->attributes.ack_timeout & TIMER_CODE_MASK;

    if (code) {
        rdma_timer_start_at(
            &ib->requester.ack_timer,
            now + MAX(ACK_TIMEOUT_UNIT << code, IB_ACK_TIMEOUT_FLOOR));
    }
}

void ib_start_ack_timer(IbQp *ib)
{
    start_ack_timer_at(ib, rdma_now(ib->qp->engine->host));
}

static void go_back(IbQp *ib)
{
    IbRequester *requester = &ib->requester;

    requester->current = ib->qp->queues->oldest;
    requester->next = requester->unacked;
    rdma_timer_stop(&requester->ack_timer);
}

static void fail_oldest(IbQp *ib, RdmaStatus status, const char *why)
{
    RdmaQp *qp = ib->qp;
    RdmaSend *send = qp->queues->oldest;

    rdma_send_fail(qp, send, status,
                   "of %u bytes to QP 0x%x at %s failed at PSN 0x%x: %s",
                   send->length, qp->attributes.remote_qpn,
                   ib_address_text(ib->endport, qp->attributes.path.dlid,
                                   qp->attributes.path.ethernet.destination)
                       .text,
                   (uint32_t)ib->requester.unacked & IB_PSN_MASK, why);
    ib_requester_retire(ib);
}

static void retry(IbQp *ib, const char *why)
{
    if (ib->requester.retries < ib->qp->attributes.retry_count) {
        ib->requester.retries++;
    } else if (!ib_migrate(ib)) {
        g_autofree char *reason = g_strdup_printf(
            "%s, and its %u retries are used up", why, ib->requester.retries);

        fail_oldest(ib, RDMA_RETRY_EXCEEDED, reason);
        return;
    }
    go_back(ib);
    rdma_qp_wake(ib->qp);
}

/* Everything behind one loss reveals it again, so only the first counts. */
static void retry_gap(IbQp *ib)
{
    if (!ib->requester.went_back) {
        ib->requester.went_back = true;
        retry(ib, "a packet was lost");
    }
}

static void ack_timed_out(RdmaTimer *timer)
{
    IbQp *ib = RDMA_CONTAINER(timer, IbQp, requester.ack_timer);

    ib->qp->counters.ack_timeouts++;
    retry(ib, "no acknowledgement came");
}

static void rnr_elapsed(RdmaTimer *timer)
{
    rdma_qp_wake(RDMA_CONTAINER(timer, IbQp, requester.rnr_timer)->qp);
}

void ib_reliability_init(IbQp *ib)
{
    RdmaHost *host = ib->qp->engine->host;

    rdma_timer_init(&ib->requester.ack_timer, host, ack_timed_out);
    rdma_timer_init(&ib->requester.rnr_timer, host, rnr_elapsed);
}

/* Everything before @psn is done. False if the QP failed. */
static bool advance(IbQp *ib, uint64_t psn)
{
    IbRequester *requester = &ib->requester;

    requester->unacked = psn;
    requester->next = MAX(requester->next, psn);
    requester->retries = 0;
    requester->rnr_retries = 0;
    requester->went_back = false;
    rdma_timer_stop(&requester->rnr_timer);
    if (psn == requester->next) {
        rdma_timer_stop(&requester->ack_timer);
    } else {
        start_ack_timer_at(ib, rdma_recent_time(ib->qp->engine->host));
    }
    if (!ib_requester_retire(ib)) {
        return false;
    }
    if (requester->current || ib->qp->queues->rung) {
        rdma_qp_wake(ib->qp);
    }
    return true;
}

/*
 * The responder has passed everything before @psn. False if the QP failed, or
 * if that covers a request whose response is missing.
 */
static bool acknowledge(IbQp *ib, uint64_t psn)
{
    uint64_t reach = psn;

    for (RdmaSend *send = ib->qp->queues->oldest;
         ib->requester.reads && send && send->begin < psn; send = send->next) {
        if (ib_awaits_response(send)) {
            reach = MAX(send->begin, ib->requester.unacked);
            break;
        }
    }
    if (reach > ib->requester.unacked && !advance(ib, reach)) {
        return false;
    }
    if (reach < psn) {
        ib->qp->counters.missing_responses += !ib->requester.went_back;
        retry_gap(ib);
    }
    return reach == psn;
}

static void receive_rnr(IbQp *ib, unsigned code)
{
    IbRequester *requester = &ib->requester;
    unsigned allowed = ib->qp->attributes.rnr_retry;

    if (rdma_timer_running(&requester->rnr_timer)) {
        return;
    }
    ib->qp->counters.rnr_naks++;
    ib->qp->engine->counters.rnr_naks_received++;
    if (allowed != RNR_RETRY_FOREVER && requester->rnr_retries++ >= allowed) {
        g_autofree char *reason =
            g_strdup_printf("the peer has no receive posted, and its %u RNR "
                            "retries are used up",
                            allowed);

        fail_oldest(ib, RDMA_RNR_RETRY_EXCEEDED, reason);
        return;
    }
    requester->retries = 0;
    go_back(ib);
    rdma_timer_start(&requester->rnr_timer, rnr_delay(code));
}

static void receive_nak(IbQp *ib, uint8_t syndrome)
{
    switch (syndrome) {
    case IB_NAK_SEQUENCE:
        ib->qp->counters.sequence_naks++;
        ib->qp->engine->counters.sequence_naks_received++;
        retry_gap(ib);
        break;
    case IB_NAK_INVALID_REQUEST:
        fail_oldest(ib, RDMA_REMOTE_INVALID_REQUEST,
                    "the peer found the request invalid");
        break;
    case IB_NAK_ACCESS:
        fail_oldest(ib, RDMA_REMOTE_ACCESS_ERROR,
                    "the peer refused the key, range or right");
        break;
    case IB_NAK_OPERATION:
        fail_oldest(ib, RDMA_REMOTE_OPERATION_ERROR,
                    "the peer had an error of its own");
        break;
    default:
        ib_drop(ib->qp, "a NAK with the reserved syndrome 0x%x was dropped",
                syndrome);
    }
}

static void receive_data(IbQp *ib, const IbPacket *packet, uint64_t psn)
{
    const IbHeaders *headers = &packet->headers;
    RdmaSend *send = ib->qp->queues->oldest;
    uint32_t offset = (psn - send->begin) * ib->mtu;
    uint64_t original;
    bool stored;

    if (packet->traits & IB_IS_ATOMIC &&
        rdma_opcode_is_atomic(send->request.opcode)) {
        original = GUINT64_TO_LE(headers->original);
        stored =
            rdma_send_scatter(ib->qp, send, 0, &original, sizeof(original));
    } else if (packet->traits & IB_IS_READ &&
               send->request.opcode == RDMA_OP_READ &&
               headers->payload_size == MIN(ib->mtu, send->length - offset) &&
               !!(packet->traits & IB_IS_LAST) == (psn + 1 == send->end)) {
        stored = rdma_send_scatter(ib->qp, send, offset, packet->payload,
                                   headers->payload_size);
    } else {
        g_autofree char *reason = g_strdup_printf(
            "the peer answered with %s and %u bytes",
            ib_operation_name(headers->operation), headers->payload_size);

        fail_oldest(ib, RDMA_BAD_RESPONSE, reason);
        return;
    }
    if (stored) {
        advance(ib, psn + 1);
    } else {
        ib_requester_retire(ib);
    }
}

void ib_requester_receive(IbQp *ib, const IbPacket *packet)
{
    const IbHeaders *headers = &packet->headers;
    IbRequester *requester = &ib->requester;
    uint64_t psn = ib_psn_widen(headers->psn, requester->unacked);

    if (!rdma_qp_can_send(ib->qp) || psn < requester->unacked ||
        psn >= requester->frontier) {
        ib_drop(ib->qp, "%s with PSN 0x%x was dropped: it is not outstanding",
                ib_operation_name(headers->operation), headers->psn);
    } else if (headers->operation != IB_ACKNOWLEDGE) {
        if (acknowledge(ib, psn)) {
            receive_data(ib, packet, psn);
        }
    } else if ((headers->syndrome & IB_AETH_KIND) == IB_AETH_ACK) {
        acknowledge(ib, psn + 1);
    } else if (acknowledge(ib, psn)) {
        if ((headers->syndrome & IB_AETH_KIND) == IB_AETH_RNR) {
            receive_rnr(ib, headers->syndrome & IB_AETH_VALUE);
        } else {
            receive_nak(ib, headers->syndrome);
        }
    }
}
