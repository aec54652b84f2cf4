/*
 * Writes to the user access region (UAR), whose pages hold the doorbells.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"

#define WORD 4

/* The QP that a doorbell names, if it rang on its own UAR. */
static MthcaQp *find_qp(Mthca *mthca, uint32_t uar, uint32_t qpn)
{
    MthcaQp *qp = mellanox_doorbell_target(&mthca->hca, MELLANOX_QP, qpn);

    return qp && mellanox_check_uar(&mthca->hca.adapter.host, "QP", qpn,
                                    rdma_get(qp->context, mthca_qp_context.uar),
                                    uar)
               ? qp
               : NULL;
}

static void ring_send(Mthca *mthca, uint32_t uar, const uint8_t *doorbell)
{
    uint32_t qpn = rdma_get(doorbell, mthca_send_doorbell.qpn);
    MthcaQp *qp;

    rdma_trace_doorbell(&mthca->hca.adapter, "send", qpn, ldq_be_p(doorbell));
    qp = find_qp(mthca, uar, qpn);
    if (qp) {
        mthca_ring_send(qp, doorbell);
    }
}

static void ring_receive(Mthca *mthca, uint32_t uar, const uint8_t *doorbell)
{
    uint32_t qpn = rdma_get(doorbell, mthca_receive_doorbell.number);
    MthcaQp *qp;

    rdma_trace_doorbell(&mthca->hca.adapter, "receive", qpn,
                        ldq_be_p(doorbell));
    qp = find_qp(mthca, uar, qpn);
    if (qp) {
        mthca_ring_receive(mthca, &qp->receive, "QP", doorbell);
        /* A QP in ERROR flushes it now, rather than at its next poll. */
        if (qp->base.state == RDMA_QP_ERROR) {
            rdma_qp_doorbell(&qp->base);
        }
    }
}

static void ring_srq(Mthca *mthca, uint32_t uar, const uint8_t *doorbell)
{
    uint32_t srqn = rdma_get(doorbell, mthca_receive_doorbell.number);
    MthcaSrq *srq;

    rdma_trace_doorbell(&mthca->hca.adapter, "srq", srqn, ldq_be_p(doorbell));
    srq = mellanox_doorbell_target(&mthca->hca, MELLANOX_SRQ, srqn);
    if (srq && mellanox_check_uar(&mthca->hca.adapter.host, "SRQ", srqn,
                                  srq->uar, uar)) {
        mthca_ring_receive(mthca, &srq->queue, "SRQ", doorbell);
    }
}

static void ring_cq(Mthca *mthca, uint32_t uar, const uint8_t *doorbell)
{
    uint32_t cqn = rdma_get(doorbell, mthca_ring_doorbell.number);
    MthcaCq *cq;

    rdma_trace_doorbell(&mthca->hca.adapter, "cq", cqn, ldq_be_p(doorbell));
    cq = mellanox_doorbell_target(&mthca->hca, MELLANOX_CQ, cqn);
    if (!cq ||
        !mellanox_check_uar(&mthca->hca.adapter.host, "CQ", cqn,
                            rdma_get(cq->context, mthca_cq_context.uar), uar)) {
        return;
    }
    if (mthca->memfree) {
        mellanox_cq_arm(&cq->base, &cq->arming, doorbell);
    } else {
        mthca_command_cq(cq, doorbell);
    }
}

static void ring(Mthca *mthca, uint32_t uar, unsigned index,
                 const uint8_t *doorbell)
{
    if (index == MTHCA_SEND_DOORBELL) {
        ring_send(mthca, uar, doorbell);
    } else if (index == MTHCA_CQ_DOORBELL) {
        ring_cq(mthca, uar, doorbell);
    } else if (mthca->memfree || index < MTHCA_SEND_DOORBELL) {
        rdma_report_rule(&mthca->hca.adapter.host, RDMA_RULE_DEAD_DOORBELL,
                         RDMA_NO_QP,
                         "UAR %u has no doorbell at offset 0x%x on this model",
                         uar, index * MTHCA_DOORBELL_SIZE);
    } else if (index == MTHCA_EQ_DOORBELL) {
        mthca_command_eq(mthca, uar, doorbell);
    } else if (rdma_get(doorbell, mthca_receive_doorbell.units)) {
        ring_receive(mthca, uar, doorbell);
    } else {
        ring_srq(mthca, uar, doorbell);
    }
}

/* The last word starts the command, as if written to the command register. */
static void write_command_word(Mthca *mthca, unsigned index, uint32_t word)
{
    uint32_t *words = mthca->state.command_words;

    words[index] = word;
    if (index == MTHCA_COMMAND_DOORBELL_WORDS - 1) {
        for (size_t i = 0; i < index; i++) {
            mellanox_hcr_write(&mthca->hca, i * WORD, words[i], WORD);
        }
    }
}

static void write_word(Mthca *mthca, uint32_t uar, uint32_t offset,
                       uint32_t word)
{
    uint32_t index = offset / MTHCA_DOORBELL_SIZE;
    uint32_t command_index = (offset - MTHCA_COMMAND_DOORBELL) / WORD;
    uint8_t doorbell[MTHCA_DOORBELL_SIZE];

    if (index >= MTHCA_DOORBELL_COUNT) {
        if (uar == 0 && command_index < MTHCA_COMMAND_DOORBELL_WORDS &&
            mthca_has(mthca, MTHCA_CAP_COMMAND_DOORBELLS)) {
            write_command_word(mthca, command_index, word);
        }
    } else if (offset % MTHCA_DOORBELL_SIZE == 0) {
        mthca->state.first_words[uar][index] = word;
    } else {
        stl_le_p(doorbell, mthca->state.first_words[uar][index]);
        stl_le_p(doorbell + WORD, word);
        ring(mthca, uar, index, doorbell);
    }
}

void mthca_write_uar(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                     unsigned size)
{
    Mthca *mthca = mthca_of(adapter);
    unsigned shift = MELLANOX_PAGE_SHIFT +
                     rdma_get(mthca->state.parameters, mthca_hca.log_uar_pages);

    /* Applications go on ringing for a while after a reset. */
    if (adapter->firmware_state != MELLANOX_OPEN) {
        return;
    }
    for (unsigned done = 0; done + WORD <= size; done += WORD) {
        write_word(mthca, offset >> shift, extract64(offset, 0, shift) + done,
                   value >> done * BITS_PER_BYTE);
    }
}
