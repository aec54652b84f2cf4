/*
 * Arming completion queues, and taking them back.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox-objects.h"

/* The sequence number tells a new request from one that was answered. */
void mellanox_cq_arm_once(RdmaCq *cq, MellanoxArming *arming, unsigned sequence,
                          RdmaArm arm, uint32_t consumed)
{
    if (sequence + 1 != arming->fired) {
        arming->armed = sequence + 1;
        rdma_cq_arm(cq, arm, mellanox_widen_consumed(cq->produced, consumed));
    }
}

void mellanox_cq_arm(RdmaCq *cq, MellanoxArming *arming,
                     const uint8_t *doorbell)
{
    unsigned sequence = rdma_get(doorbell, mellanox_cq_doorbell.sequence);
    unsigned command = rdma_get(doorbell, mellanox_cq_doorbell.command);
    uint32_t consumed = rdma_get(doorbell, mellanox_cq_doorbell.consumed);

    if (command != MELLANOX_ARM_SOLICITED && command != MELLANOX_ARM_ANY) {
        rdma_report_rule(cq->engine->host, RDMA_RULE_RESERVED_BITS, RDMA_NO_QP,
                         "a doorbell for CQ 0x%x has the reserved command %u",
                         cq->number, command);
    } else {
        mellanox_cq_arm_once(cq, arming, sequence,
                             command == MELLANOX_ARM_ANY ? RDMA_ARMED
                                                         : RDMA_ARMED_SOLICITED,
                             consumed);
    }
}

uint32_t mellanox_cq_read_record(const RdmaCq *cq, uint64_t address)
{
    uint8_t record[mellanox_cq_record_size];

    if (!rdma_dma_read(rdma_engine_adapter(cq->engine), address, record,
                       sizeof(record))) {
        return cq->consumed;
    }
    return mellanox_widen_consumed(
        cq->produced, rdma_get(record, mellanox_cq_record.consumed));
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
