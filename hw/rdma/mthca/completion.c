/*
 * Completion queue entries, and the events that announce them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"

static MthcaCq *cq_of(RdmaCq *base)
{
    return container_of(base, MthcaCq, base);
}

void mthca_notify(RdmaCq *base)
{
    Mthca *mthca = mthca_of_engine(base->engine);
    MthcaCq *cq = cq_of(base);

    cq->arming.fired = cq->arming.armed;
    cq->fired = !mthca->memfree;
    mellanox_post_completion_event(
        &mthca->hca, rdma_get(cq->context, mthca_cq_context.eqn), base->number);
}

static void add_consumed(RdmaCq *cq, uint64_t count)
{
    uint32_t waiting = cq->produced - cq->consumed;

    if (count > waiting) {
        rdma_report_rule(cq->engine->host, RDMA_RULE_QUEUE_OVERRUN, RDMA_NO_QP,
                         "a doorbell consumes %" PRIu64
                         " entries of CQ 0x%x, which holds %u",
                         count, cq->number, waiting);
    }
    cq->consumed += MIN(count, waiting);
}

void mthca_command_cq(MthcaCq *cq, const uint8_t *doorbell)
{
    unsigned command = rdma_get(doorbell, mthca_ring_doorbell.command);
    uint64_t parameter = rdma_get(doorbell, mthca_ring_doorbell.parameter);
    RdmaCq *base = &cq->base;

    switch (command) {
    case MTHCA_ADD_CONSUMED:
        add_consumed(base, parameter + 1);
        break;
    case MTHCA_ARM:
    case MTHCA_CQ_ARM_SOLICITED:
        /* The event that is on its way answers this request too. */
        if (!cq->fired) {
            rdma_cq_arm(
                base, command == MTHCA_ARM ? RDMA_ARMED : RDMA_ARMED_SOLICITED,
                base->consumed);
        }
        break;
    default:
        rdma_report_rule(
            base->engine->host, RDMA_RULE_RESERVED_BITS, RDMA_NO_QP,
            "a doorbell for CQ 0x%x has command %u, which is not modelled",
            base->number, command);
    }
}

uint32_t mthca_count_consumed(RdmaCq *base)
{
    Mthca *mthca = mthca_of_engine(base->engine);
    const uint8_t *context = cq_of(base)->context;
    uint64_t address = mthca_record_address(
        mthca, rdma_get(context, mthca_cq_context.uar),
        rdma_get(context, mthca_cq_context.consumed_record));
    uint8_t record[mellanox_cq_record_size];

    if (!mthca->memfree ||
        !mellanox_icm_read(&mthca->hca, "doorbell record", address, record,
                           sizeof(record))) {
        return base->consumed;
    }
    return mellanox_widen_consumed(
        base->produced, rdma_get(record, mellanox_cq_record.consumed));
}

static unsigned receive_opcode(const RdmaCompletion *completion)
{
    const RdmaQp *qp = completion->qp;
    bool connected = qp->type == RDMA_QP_RC || qp->type == RDMA_QP_UC;
    bool one_packet =
        !connected || completion->byte_count <= qp->attributes.mtu;
    IbService service = qp->type == RDMA_QP_RC ? IB_SERVICE_RC : IB_SERVICE_UC;
    IbOperation operation;

    if (completion->opcode == RDMA_OP_WRITE) {
        operation =
            one_packet ? IB_WRITE_ONLY_IMMEDIATE : IB_WRITE_LAST_IMMEDIATE;
    } else if (completion->flags & RDMA_WITH_IMMEDIATE) {
        operation =
            one_packet ? IB_SEND_ONLY_IMMEDIATE : IB_SEND_LAST_IMMEDIATE;
    } else {
        operation = one_packet ? IB_SEND_ONLY : IB_SEND_LAST;
    }
    return (connected ? service : IB_SERVICE_UD) | operation;
}

static void describe_receive(uint8_t *cqe, const RdmaCompletion *completion)
{
    rdma_set(cqe, mthca_cqe.opcode, receive_opcode(completion));
    if (completion->flags & RDMA_WITH_IMMEDIATE) {
        rdma_set(cqe, mthca_cqe.immediate, completion->immediate);
    } else {
        rdma_set(cqe, mthca_cqe.pkey_index, completion->pkey_index);
    }
    rdma_set(cqe, mthca_cqe.has_grh, !!(completion->flags & RDMA_WITH_GRH));
    rdma_set(cqe, mthca_cqe.path_bits, completion->path_bits);
    rdma_set(cqe, mthca_cqe.source_qpn, completion->source_qpn);
    rdma_set(cqe, mthca_cqe.sl, completion->sl);
    rdma_set(cqe, mthca_cqe.slid, completion->slid);
    rdma_set(cqe, mthca_cqe.byte_count, completion->byte_count);
}

static void describe_send(uint8_t *cqe, const RdmaCompletion *completion)
{
    rdma_set(cqe, mthca_cqe.opcode, completion->tag >> MTHCA_TAG_OPCODE_SHIFT);
    rdma_set(cqe, mthca_cqe.is_send, true);
    rdma_set(cqe, mthca_cqe.byte_count, completion->byte_count);
}

static void describe_error(Mthca *mthca, uint8_t *cqe,
                           const RdmaCompletion *completion)
{
    const MellanoxError *error = &mellanox_errors[completion->status];
    uint32_t counter = completion->tag >> MTHCA_TAG_COUNTER_SHIFT;
    bool is_send = !(completion->flags & RDMA_RECEIVE);

    rdma_set(cqe, mthca_error_cqe.opcode,
             is_send ? MTHCA_CQE_SEND_ERROR : MTHCA_CQE_RECEIVE_ERROR);
    rdma_set(cqe, mthca_error_cqe.syndrome, error->syndrome);
    rdma_set(cqe, mthca_error_cqe.vendor_error, error->vendor_error);
    rdma_set(cqe, mthca_error_cqe.mark, true);
    if (mthca->memfree) {
        rdma_set(cqe, mthca_error_cqe.counter, counter);
    } else if (is_send) {
        mthca_abandon_batch(mthca_qp_of(completion->qp), counter);
    }
}

bool mthca_write_completion(RdmaCq *base, const RdmaCompletion *completion)
{
    Mthca *mthca = mthca_of_engine(base->engine);
    MthcaCq *cq = cq_of(base);
    uint8_t cqe[mthca_cqe_size] = {};

    rdma_set(cqe, mthca_cqe.qpn, completion->qp->number);
    rdma_set(cqe, mthca_cqe.wqe, completion->tag);
    if (completion->status != RDMA_SUCCESS) {
        describe_error(mthca, cqe, completion);
    } else if (completion->flags & RDMA_RECEIVE) {
        describe_receive(cqe, completion);
    } else {
        describe_send(cqe, completion);
    }
    return mthca_publish(mthca, "a CQE", &cq->region,
                         (base->produced - cq->origin) & (cq->size - 1), cqe);
}
