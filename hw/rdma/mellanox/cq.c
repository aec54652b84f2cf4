/*
 * Arming completion queues, and taking them back.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox-objects.h"

/* The sequence number tells a new request from one that was answered. */
void mellanox_cq_arm(RdmaCq *cq, MellanoxArming *arming,
                     const uint8_t *doorbell)
{
    uint8_t sequence = rdma_get(doorbell, mellanox_cq_doorbell.sequence) + 1;
    unsigned command = rdma_get(doorbell, mellanox_cq_doorbell.command);
    uint32_t consumed = rdma_get(doorbell, mellanox_cq_doorbell.consumed);

    if (command != MELLANOX_ARM_SOLICITED && command != MELLANOX_ARM_ANY) {
        rdma_report_rule(cq->engine->host, RDMA_RULE_RESERVED_BITS, RDMA_NO_QP,
                         "a doorbell for CQ 0x%x has the reserved command %u",
                         cq->number, command);
    } else if (sequence != arming->fired) {
        arming->armed = sequence;
        rdma_cq_arm(
            cq, command == MELLANOX_ARM_ANY ? RDMA_ARMED : RDMA_ARMED_SOLICITED,
            mellanox_widen_consumed(cq->produced, consumed));
    }
}

void mellanox_cq_describe(const RdmaCq *cq, uint8_t *context)
{
    bool full = cq->produced - cq->consumed >= cq->capacity;
    unsigned failure = full ? MELLANOX_OVERFLOWED : MELLANOX_WRITE_FAILED;

    rdma_set(context, mellanox_ring_context.status, cq->failed ? failure : 0);
    rdma_set(context, mellanox_ring_context.consumed, cq->consumed);
    rdma_set(context, mellanox_ring_context.produced, cq->produced);
}

void mellanox_cq_retire(MellanoxHca *hca, RdmaCq *cq)
{
    if (cq->users) {
        rdma_report_rule(&hca->adapter.host, RDMA_RULE_USE_AFTER_TEARDOWN,
                         RDMA_NO_QP,
                         "HW2SW_CQ: %u queues still complete on CQ 0x%x",
                         cq->users, cq->number);
    }
    mellanox_destroy(hca, MELLANOX_CQ, cq->number);
}
