/*
 * The rings, doorbells, registers and commands of event queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"

typedef struct MthcaEq {
    MellanoxEq base;
    MthcaRegion region;
    uint32_t size;
} MthcaEq;

bool mthca_write_event(MellanoxHca *hca, MellanoxEq *base, uint8_t *eqe)
{
    MthcaEq *eq = container_of(base, MthcaEq, base);

    return mthca_publish(mthca_of(&hca->adapter), "an EQE", &eq->region,
                         base->produced & (eq->size - 1), eqe);
}

/* Tavor's driver gives the index modulo the size. */
static void set_consumed(MthcaEq *eq, uint32_t index)
{
    eq->base.consumed = mellanox_widen(eq->base.produced, index, eq->size - 1);
}

/* The CQ may have been destroyed since its event. */
static void acknowledge_cq(Mthca *mthca, uint32_t cqn)
{
    MthcaCq *cq = mellanox_lookup(&mthca->hca, MELLANOX_CQ, cqn);

    if (cq) {
        cq->fired = false;
    }
}

void mthca_command_eq(Mthca *mthca, uint32_t uar, const uint8_t *doorbell)
{
    MellanoxHca *hca = &mthca->hca;
    uint32_t eqn = rdma_get(doorbell, mthca_ring_doorbell.number);
    unsigned command = rdma_get(doorbell, mthca_ring_doorbell.command);
    uint32_t parameter = rdma_get(doorbell, mthca_ring_doorbell.parameter);
    MthcaEq *eq;

    rdma_trace_doorbell(&hca->adapter, "eq", eqn, ldq_be_p(doorbell));
    eq = mellanox_doorbell_target(hca, MELLANOX_EQ, eqn);
    if (!eq || !mellanox_check_uar(
                   &hca->adapter.host, "EQ", eqn,
                   rdma_get(eq->base.context, mthca_eq_context.uar), uar)) {
        return;
    }
    switch (command) {
    case MTHCA_SET_CONSUMED:
        set_consumed(eq, parameter);
        break;
    case MTHCA_ARM:
        mellanox_eq_arm(hca, &eq->base);
        break;
    case MTHCA_EQ_DISARM_CQ:
        acknowledge_cq(mthca, parameter);
        break;
    default:
        rdma_report_rule(
            &hca->adapter.host, RDMA_RULE_RESERVED_BITS, RDMA_NO_QP,
            "a doorbell for EQ 0x%x has command %u, which is not modelled", eqn,
            command);
    }
}

void mthca_set_eq_consumed(Mthca *mthca, uint32_t eqn, uint32_t consumed)
{
    MthcaEq *eq;

    rdma_trace_doorbell(&mthca->hca.adapter, "eq", eqn, consumed);
    eq = mellanox_doorbell_target(&mthca->hca, MELLANOX_EQ, eqn);
    if (eq) {
        set_consumed(eq, consumed);
    }
}

void mthca_arm_eqs(Mthca *mthca, uint32_t mask)
{
    for (; mask; mask &= mask - 1) {
        MellanoxEq *eq;

        rdma_trace_doorbell(&mthca->hca.adapter, "eq-arm", ctz32(mask), mask);
        eq = mellanox_doorbell_target(&mthca->hca, MELLANOX_EQ, ctz32(mask));
        if (eq) {
            mellanox_eq_arm(&mthca->hca, eq);
        }
    }
}

uint32_t mthca_event_causes(Mthca *mthca)
{
    uint32_t mask = 0;

    for (uint32_t eqn = 0; eqn < mthca->hca.tables[MELLANOX_EQ].count; eqn++) {
        MellanoxEq *eq = mellanox_lookup(&mthca->hca, MELLANOX_EQ, eqn);

        mask |= eq && eq->has_interrupted ? BIT(eqn) : 0;
    }
    return mask;
}

void mthca_clear_event_causes(Mthca *mthca, uint32_t mask)
{
    for (; mask; mask &= mask - 1) {
        MellanoxEq *eq = mellanox_lookup(&mthca->hca, MELLANOX_EQ, ctz32(mask));

        if (eq) {
            eq->has_interrupted = false;
        }
    }
}

static void sw2hw_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mthca *mthca = mthca_of(adapter);
    MellanoxHca *hca = &mthca->hca;
    const uint8_t *context = call->input;
    uint32_t pd = rdma_get(context, mthca->memfree ? mthca_eq_context.pd
                                                   : mthca_eq_context.tavor_pd);
    MthcaEq eq = { .size = BIT(rdma_get(context, mthca_eq_context.log_size)) };

    if (mellanox_check_vacant(hca, call, MELLANOX_EQ, mellanox_number(call)) &&
        rdma_call_check_field(&hca->adapter, call, mthca_eq_context.translated,
                              1, 1) &&
        rdma_call_check_field(&hca->adapter, call, mellanox_eq_state.arming,
                              MELLANOX_EQ_ARMED, MELLANOX_EQ_ALWAYS_ARMED) &&
        mthca_open_ring(mthca, call, pd, MTHCA_LOG_MAX_EQ_SIZE, &eq.region)) {
        eq.base.capacity = eq.size - 1;
        /* A pin's number gives no vector that exists. */
        eq.base.vector =
            rdma_get(context, mthca_eq_context.interrupt) - MTHCA_FIRST_VECTOR;
        memcpy(eq.base.context, context, sizeof(eq.base.context));
        mellanox_insert(hca, MELLANOX_EQ, mellanox_number(call),
                        g_memdup2(&eq, sizeof(eq)));
    }
}

const RdmaCommand mthca_eq_commands[] = {
    { MELLANOX_COMMAND(SW2HW_EQ, sw2hw_eq, MELLANOX_IF_OPEN),
      .input = &mthca_eq_context_layout },
    { MELLANOX_COMMAND(QUERY_EQ, mellanox_query_eq, MELLANOX_IF_OPEN),
      .output = &mthca_eq_context_layout },
    { MELLANOX_COMMAND(HW2SW_EQ, mellanox_hw2sw_eq, MELLANOX_IF_OPEN),
      .output = &mthca_eq_context_layout },
    {},
};
