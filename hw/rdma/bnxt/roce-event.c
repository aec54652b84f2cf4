/*
 * Notifications of CQs and SRQs, and the reasons why QPs stop.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"
#include "hw/rdma/bnxt/entries.h"

static const BnxtRequesterReason requester_reasons[RDMA_STATUS_COUNT] = {
    [RDMA_LOCAL_LENGTH_ERROR] = BNXT_REQUESTER_MALFORMED,
    [RDMA_LOCAL_OPERATION_ERROR] = BNXT_REQUESTER_MALFORMED,
    [RDMA_LOCAL_PROTECTION_ERROR] = BNXT_REQUESTER_MEMORY,
    [RDMA_LOCAL_ACCESS_ERROR] = BNXT_REQUESTER_MEMORY,
    [RDMA_BIND_ERROR] = BNXT_REQUESTER_BIND,
    [RDMA_BAD_RESPONSE] = BNXT_REQUESTER_BAD_RESPONSE,
    [RDMA_REMOTE_INVALID_REQUEST] = BNXT_REQUESTER_NAK_INVALID,
    [RDMA_REMOTE_ACCESS_ERROR] = BNXT_REQUESTER_NAK_ACCESS,
    [RDMA_REMOTE_OPERATION_ERROR] = BNXT_REQUESTER_NAK_OPERATION,
    [RDMA_RETRY_EXCEEDED] = BNXT_REQUESTER_RETRIES,
    [RDMA_RNR_RETRY_EXCEEDED] = BNXT_REQUESTER_RNR_RETRIES,
};

static const BnxtResponderReason responder_reasons[RDMA_STATUS_COUNT] = {
    [RDMA_LOCAL_LENGTH_ERROR] = BNXT_RESPONDER_SHORT_RECEIVE,
    [RDMA_LOCAL_OPERATION_ERROR] = BNXT_RESPONDER_MALFORMED,
    [RDMA_LOCAL_PROTECTION_ERROR] = BNXT_RESPONDER_MEMORY,
    [RDMA_LOCAL_ACCESS_ERROR] = BNXT_RESPONDER_INVALIDATE,
    [RDMA_REMOTE_INVALID_REQUEST] = BNXT_RESPONDER_INVALID,
};

static void init_notifier(BnxtNotifier *notifier, const RdmaLayout *layout,
                          unsigned type, uint16_t nq, uint64_t handle)
{
    notifier->layout = layout;
    notifier->nq = nq;
    rdma_set(notifier->entry, bnxt_notification.type, type);
    rdma_set(notifier->entry, bnxt_notification.handle_low, handle);
    rdma_set(notifier->entry, bnxt_notification.handle_high, handle >> 32);
}

void bnxt_init_cq_notifier(BnxtCq *cq, uint16_t nq, uint64_t handle)
{
    init_notifier(&cq->notifier, &bnxt_notification_layout,
                  BNXT_ENTRY_NOTIFICATION, nq, handle);
}

void bnxt_init_srq_notifier(BnxtSrq *srq, uint16_t nq, uint64_t handle)
{
    init_notifier(&srq->notifier, &bnxt_srq_event_layout, RCFW_ENTRY_SRQ_EVENT,
                  nq, handle);
    rdma_set(srq->notifier.entry, bnxt_srq_event.below_limit, true);
}

static void notify(Bnxt *bnxt, BnxtNotifier *notifier)
{
    notifier->due = !notifier->enabled;
    if (notifier->enabled) {
        notifier->enabled = false;
        notifier->sent += bnxt_post_to_nq(bnxt, notifier->nq, notifier->layout,
                                          notifier->entry);
    }
}

void bnxt_enable_notifier(Bnxt *bnxt, BnxtNotifier *notifier)
{
    notifier->enabled = true;
    if (notifier->due) {
        notify(bnxt, notifier);
    }
}

void bnxt_notify_cq(RdmaCq *cq)
{
    notify(bnxt_of_engine(cq->engine), &bnxt_cq(cq)->notifier);
}

static void post_qp_error(BnxtQp *qp, BnxtRequesterReason requester,
                          BnxtResponderReason responder)
{
    Bnxt *bnxt = bnxt_of_engine(qp->base.engine);
    uint8_t entry[bnxt_qp_error_size] = { 0 };

    rdma_set(entry, bnxt_qp_error.type, RCFW_ENTRY_RESPONSE);
    rdma_set(entry, bnxt_qp_error.event, BNXT_QP_ERROR_EVENT);
    rdma_set(entry, bnxt_qp_error.xid, qp->base.number);
    rdma_set(entry, bnxt_qp_error.requester_reason, requester);
    rdma_set(entry, bnxt_qp_error.responder_reason, responder);
    rdma_set(entry, bnxt_qp_error.sq_index, qp->reported);
    rdma_set(entry, bnxt_qp_error.rq_index, qp->rq.consumer);
    bnxt_post_to_nq(bnxt, bnxt->roce->channel.response_ring,
                    &bnxt_qp_error_layout, entry);
}

static BnxtRequesterReason requester_reason(const RdmaCompletion *completion)
{
    if (completion->tag >> BNXT_TAG_REASON_SHIFT) {
        return completion->tag >> BNXT_TAG_REASON_SHIFT;
    }
    if (completion->status == RDMA_BIND_ERROR &&
        completion->opcode != RDMA_OP_BIND) {
        return completion->opcode == RDMA_OP_REGISTER
                   ? BNXT_REQUESTER_REGISTER
                   : BNXT_REQUESTER_INVALIDATE;
    }
    return requester_reasons[completion->status];
}

void bnxt_note_failure(const RdmaCompletion *completion)
{
    BnxtQp *qp = bnxt_qp(completion->qp);
    BnxtRoce *roce = bnxt_of_engine(qp->base.engine)->roce;

    if (completion->flags & RDMA_RECEIVE) {
        qp->responder_reason = responder_reasons[completion->status];
    } else {
        qp->requester_reason = requester_reason(completion);
        roce->counters.send_errors[completion->status]++;
    }
}

static void note_fatal(BnxtQp *qp)
{
    const RdmaQp *base = &qp->base;

    if (base->srq && base->srq->failed) {
        qp->responder_reason = BNXT_RESPONDER_SRQ;
    } else if (base->send_cq && base->send_cq->failed) {
        qp->requester_reason = BNXT_REQUESTER_COMPLETION;
    } else if (base->receive_cq && base->receive_cq->failed) {
        qp->responder_reason = BNXT_RESPONDER_COMPLETION;
    } else {
        qp->requester_reason = BNXT_REQUESTER_MEMORY;
    }
}

static void raise_on_qp(BnxtQp *qp, RdmaEvent event)
{
    switch (event) {
    case RDMA_EVENT_QP_FATAL:
        note_fatal(qp);
        break;
    case RDMA_EVENT_QP_REQUEST_ERROR:
        qp->responder_reason = BNXT_RESPONDER_INVALID;
        break;
    case RDMA_EVENT_QP_ACCESS_ERROR:
        qp->responder_reason = (qp->base.denied_access == RDMA_REMOTE_READ
                                    ? BNXT_RESPONDER_READ_DENIED
                                    : BNXT_RESPONDER_WRITE_DENIED) +
                               qp->base.denial;
        break;
    case RDMA_EVENT_LAST_WQE:
        post_qp_error(qp, BNXT_REQUESTER_FINE, BNXT_RESPONDER_FINE);
        break;
    default:
        /* The firmware has no event for a first packet or a drained queue. */
        break;
    }
}

/* The driver learns of a failed CQ or SRQ through its QPs. */
void bnxt_raise_event(RdmaEngine *engine, RdmaEvent event, uint32_t number)
{
    Bnxt *bnxt = bnxt_of_engine(engine);

    if (event == RDMA_EVENT_SRQ_LIMIT) {
        BnxtSrq *srq = bnxt_roce_find(bnxt, RDMA_RESOURCE_SRQ, number);

        notify(bnxt, &srq->notifier);
    } else if (event < RDMA_EVENT_CQ_OVERRUN) {
        raise_on_qp(bnxt_qp(rdma_qp_find(engine, number)), event);
    }
}

/* There is no reason if the driver has asked for it. */
void bnxt_qp_stops(RdmaQp *base)
{
    BnxtQp *qp = bnxt_qp(base);

    bnxt_write_terminals(qp);
    if (qp->requester_reason || qp->responder_reason) {
        bnxt_of_engine(base->engine)
            ->roce->counters.responder_errors[qp->responder_reason]++;
        post_qp_error(qp, qp->requester_reason, qp->responder_reason);
    }
}
