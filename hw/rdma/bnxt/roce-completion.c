/*
 * Writes CQEs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"
#include "hw/rdma/transport.h"

static const uint8_t send_statuses[RDMA_STATUS_COUNT] = {
    [RDMA_BAD_RESPONSE] = 0x1,           [RDMA_LOCAL_LENGTH_ERROR] = 0x2,
    [RDMA_LOCAL_OPERATION_ERROR] = 0x3,  [RDMA_LOCAL_PROTECTION_ERROR] = 0x4,
    [RDMA_LOCAL_ACCESS_ERROR] = 0x4,     [RDMA_BIND_ERROR] = 0x5,
    [RDMA_REMOTE_INVALID_REQUEST] = 0x6, [RDMA_REMOTE_ACCESS_ERROR] = 0x7,
    [RDMA_REMOTE_OPERATION_ERROR] = 0x8, [RDMA_RNR_RETRY_EXCEEDED] = 0x9,
    [RDMA_RETRY_EXCEEDED] = 0xa,         [RDMA_FLUSHED] = 0xb,
};

static const uint8_t receive_statuses[RDMA_STATUS_COUNT] = {
    [RDMA_LOCAL_ACCESS_ERROR] = 0x1,     [RDMA_LOCAL_LENGTH_ERROR] = 0x2,
    [RDMA_LOCAL_PROTECTION_ERROR] = 0x3, [RDMA_LOCAL_OPERATION_ERROR] = 0x4,
    [RDMA_REMOTE_INVALID_REQUEST] = 0x6, [RDMA_FLUSHED] = 0x7,
};

/*
 * The phase is not in the last byte. The entry goes in whole with the stale
 * one, and that byte follows.
 */
bool bnxt_write_cqe(BnxtCq *cq, BnxtCqeType type, uint8_t *cqe)
{
    RdmaEngine *engine = cq->base.engine;
    uint64_t offset = (uint64_t)cq->slot * bnxt_cqe_size;
    size_t phase = bnxt_cqe.phase.offset;

    rdma_set(cqe, bnxt_cqe.type, type);
    rdma_set(cqe, bnxt_cqe.phase, cq->odd_lap);
    if (!rdma_buffer_write(engine, &cq->buffer, offset, cqe, bnxt_cqe_size)) {
        return false;
    }
    rdma_set(cqe, bnxt_cqe.phase, !cq->odd_lap);
    cq->slot = bnxt_index_after(cq->slot, cq->size);
    cq->odd_lap ^= !cq->slot;
    return rdma_buffer_publish(engine, &cq->buffer, offset + phase, cqe + phase,
                               1);
}

static bool write_sent(BnxtCq *cq, BnxtQp *qp, uint32_t next, RdmaStatus status)
{
    uint8_t cqe[bnxt_cqe_size] = { 0 };

    qp->reported = next;
    rdma_set(cqe, bnxt_send_cqe.handle, qp->handle);
    rdma_set(cqe, bnxt_send_cqe.sq_index, next);
    rdma_set(cqe, bnxt_cqe.status, send_statuses[status]);
    return bnxt_write_cqe(cq, BNXT_CQE_SEND, cqe);
}

static bool complete_send(BnxtCq *cq, const RdmaCompletion *completion)
{
    BnxtQp *qp = bnxt_qp(completion->qp);
    uint32_t index = completion->tag;

    /* The provider blames the oldest WQE that no entry has covered. */
    if (completion->status && index != qp->reported) {
        rdma_cq_commit(&cq->base, &qp->base,
                       write_sent(cq, qp, index, RDMA_SUCCESS), false);
        if (!rdma_cq_reserve(&cq->base, &qp->base)) {
            return false;
        }
    }
    return write_sent(cq, qp, bnxt_index_after(index, qp->sq.size),
                      completion->status);
}

static RcfwNetwork network_of(const RdmaCompletion *completion)
{
    if (completion->framing != IB_FRAMING_ROCE_V2) {
        return RCFW_ROCE_V1;
    }
    return completion->over_ipv4 ? RCFW_ROCE_V2_IPV4 : RCFW_ROCE_V2_IPV6;
}

static void describe_datagram(uint8_t *cqe, const RdmaCompletion *completion)
{
    const IbEthernet *ethernet = &completion->ethernet;

    rdma_set(cqe, bnxt_datagram_cqe.smac, ethernet->source);
    rdma_set(cqe, bnxt_datagram_cqe.source_low, completion->source_qpn);
    rdma_set(cqe, bnxt_datagram_cqe.source_high, completion->source_qpn >> 16);
    rdma_set(cqe, bnxt_datagram_cqe.network, network_of(completion));
    if (ethernet->tagged) {
        rdma_set(cqe, bnxt_datagram_cqe.tagged, true);
        rdma_set(cqe, bnxt_datagram_cqe.vlan_tag, ethernet->tag);
    }
}

static void describe_frame(uint8_t *cqe, const RdmaCompletion *completion)
{
    RcfwNetwork network = network_of(completion);

    rdma_set(cqe, bnxt_frame_cqe.kind, BNXT_FRAME_ROCE);
    rdma_set(cqe, bnxt_frame_cqe.has_checksums,
             network == RCFW_ROCE_V1 ? 0 : BNXT_FRAME_IP_AND_UDP);
    rdma_set(cqe, bnxt_frame_cqe.over_ipv6, network == RCFW_ROCE_V2_IPV6);
    if (completion->ethernet.tagged) {
        rdma_set(cqe, bnxt_frame_cqe.tagged, true);
        rdma_set(cqe, bnxt_frame_cqe.vlan_tag, completion->ethernet.tag);
        rdma_set(cqe, bnxt_frame_cqe.tag_type, RDMA_TAG_CUSTOMER);
    }
}

static bool complete_receive(BnxtCq *cq, const RdmaCompletion *completion)
{
    const RdmaQp *qp = completion->qp;
    unsigned flags = completion->flags;
    uint8_t cqe[bnxt_cqe_size] = { 0 };

    rdma_set(cqe, bnxt_receive_cqe.length, completion->byte_count);
    rdma_set(cqe, bnxt_receive_cqe.handle, bnxt_qp(completion->qp)->handle);
    rdma_set(cqe, bnxt_receive_cqe.tag, completion->tag);
    rdma_set(cqe, bnxt_receive_cqe.from_srq, !!completion->srq);
    rdma_set(cqe, bnxt_cqe.status, receive_statuses[completion->status]);
    if (qp->gets_frames) {
        describe_frame(cqe, completion);
        return bnxt_write_cqe(cq, BNXT_CQE_FRAME, cqe);
    }
    rdma_set(cqe, bnxt_receive_cqe.immediate, completion->immediate);
    rdma_set(cqe, bnxt_receive_cqe.has_immediate,
             !!(flags & RDMA_WITH_IMMEDIATE));
    if (qp->type != RDMA_QP_RC) {
        describe_datagram(cqe, completion);
        return bnxt_write_cqe(cq, BNXT_CQE_DATAGRAM, cqe);
    }
    rdma_set(cqe, bnxt_receive_cqe.invalidated,
             !!(flags & RDMA_WITH_INVALIDATE));
    rdma_set(cqe, bnxt_receive_cqe.written,
             completion->opcode == RDMA_OP_WRITE);
    return bnxt_write_cqe(cq, BNXT_CQE_CONNECTED, cqe);
}

bool bnxt_write_completion(RdmaCq *cq, const RdmaCompletion *completion)
{
    if (unlikely(completion->status)) {
        bnxt_note_failure(completion);
    }
    return completion->flags & RDMA_RECEIVE
               ? complete_receive(bnxt_cq(cq), completion)
               : complete_send(bnxt_cq(cq), completion);
}

/* Only the device knows which WQE of an SRQ a QP had taken. */
bool bnxt_is_implied(const RdmaCompletion *completion)
{
    return !completion->srq;
}

static void write_terminal(BnxtQp *qp, RdmaCq *cq)
{
    RdmaQp *base = &qp->base;
    const RdmaSend *oldest = base->queues->oldest;
    uint8_t cqe[bnxt_cqe_size] = { 0 };
    uint32_t sq_index = oldest ? oldest->request.tag : qp->sq.consumer;

    if (!cq || !rdma_cq_reserve(cq, base)) {
        return;
    }
    rdma_set(cqe, bnxt_send_cqe.handle, qp->handle);
    rdma_set(cqe, bnxt_send_cqe.sq_index,
             cq == base->send_cq ? sq_index : BNXT_NO_INDEX);
    rdma_set(cqe, bnxt_send_cqe.rq_index,
             cq == base->receive_cq ? qp->rq.consumer : BNXT_NO_INDEX);
    rdma_cq_commit(cq, base,
                   bnxt_write_cqe(bnxt_cq(cq), BNXT_CQE_TERMINAL, cqe), true);
}

/* On these, the driver makes up the flushes. */
void bnxt_write_terminals(BnxtQp *qp)
{
    write_terminal(qp, qp->base.send_cq);
    if (qp->base.receive_cq != qp->base.send_cq) {
        write_terminal(qp, qp->base.receive_cq);
    }
}
