/*
 * Event queues, and the interrupts that they raise.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox-objects.h"

static void interrupt_if_armed(MellanoxHca *hca, MellanoxEq *eq)
{
    unsigned arming = rdma_get(eq->context, mellanox_eq_state.arming);

    if (arming == MELLANOX_EQ_ARMED) {
        rdma_set(eq->context, mellanox_eq_state.arming, MELLANOX_EQ_FIRED);
    }
    if (arming != MELLANOX_EQ_FIRED) {
        eq->has_interrupted = true;
        rdma_adapter_interrupt(&hca->adapter, eq->vector);
    }
}

void mellanox_eq_arm(MellanoxHca *hca, MellanoxEq *eq)
{
    if (rdma_get(eq->context, mellanox_eq_state.arming) == MELLANOX_EQ_FIRED) {
        rdma_set(eq->context, mellanox_eq_state.arming, MELLANOX_EQ_ARMED);
        if (eq->consumed != eq->produced) {
            interrupt_if_armed(hca, eq);
        }
    }
}

static void overflow(MellanoxHca *hca, MellanoxEq *eq, uint32_t eqn,
                     unsigned type)
{
    rdma_set(eq->context, mellanox_ring_context.status, MELLANOX_OVERFLOWED);
    if (type != MELLANOX_EVENT_EQ_OVERFLOW) {
        rdma_report_rule(&hca->adapter.host, RDMA_RULE_QUEUE_OVERRUN,
                         RDMA_NO_QP,
                         "EQ 0x%x has %u entries unconsumed, so an event of "
                         "type 0x%x is lost",
                         eqn, eq->capacity, type);
        mellanox_post_overflow_event(hca, eqn);
    }
}

void mellanox_eq_post(MellanoxHca *hca, uint32_t eqn, const RdmaLayout *layout,
                      uint8_t *eqe)
{
    MellanoxEq *eq = mellanox_lookup(hca, MELLANOX_EQ, eqn);
    unsigned type = rdma_get(eqe, mellanox_eqe.type);

    if (!eq) {
        rdma_report_rule(&hca->adapter.host, RDMA_RULE_USE_AFTER_TEARDOWN,
                         RDMA_NO_QP,
                         "an event of type 0x%x is lost: its EQ 0x%x has been "
                         "torn down",
                         type, eqn);
    } else if (eq->produced - eq->consumed >= eq->capacity) {
        overflow(hca, eq, eqn, type);
    } else if (!hca->family->write_event(hca, eq, eqe)) {
        rdma_set(eq->context, mellanox_ring_context.status,
                 MELLANOX_WRITE_FAILED);
        rdma_report(&hca->adapter.host, RDMA_REPORT_ERROR, RDMA_NO_QP,
                    "an event of type 0x%x is lost: entry %u of EQ 0x%x cannot "
                    "be written",
                    type, eq->produced, eqn);
    } else {
        eq->produced++;
        rdma_trace_entry(&hca->adapter, eqn, layout, eqe);
        interrupt_if_armed(hca, eq);
    }
}

void mellanox_query_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxEq *eq = mellanox_require(mellanox_hca(adapter), call, MELLANOX_EQ,
                                      mellanox_number(call));

    if (eq) {
        memcpy(call->output, eq->context, sizeof(eq->context));
        rdma_set(call->output, mellanox_ring_context.consumed, eq->consumed);
        rdma_set(call->output, mellanox_ring_context.produced, eq->produced);
    }
}

void mellanox_hw2sw_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    mellanox_query_eq(adapter, call);
    mellanox_destroy(mellanox_hca(adapter), MELLANOX_EQ, mellanox_number(call));
}
