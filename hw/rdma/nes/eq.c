/*
 * The completion event queues (CEQs) and the asynchronous event queue (AEQ).
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

#define MAX_ENTRIES UINT16_MAX

static bool is_aeq_command(const RdmaCall *call)
{
    return call->opcode == NES_CREATE_AEQ || call->opcode == NES_DESTROY_AEQ;
}

/* The other AEQs belong to other PCI functions. */
static NesEq *find_eq(Nes *nes, RdmaCall *call, bool existing)
{
    unsigned number = rdma_get(call->input, nes_eq_command.eq);
    NesEq *eq =
        is_aeq_command(call) ? &nes->state.aeq : &nes->state.ceqs[number];

    if (is_aeq_command(call) && number) {
        rdma_call_refuse(&nes->adapter, call, NES_BAD_PARAMETER,
                         "this function has AEQ 0, not %u", number);
    } else if (existing && !eq->ring.size) {
        rdma_call_refuse_misuse(&nes->adapter, call, NES_BAD_OBJECT,
                                RDMA_RULE_USE_AFTER_TEARDOWN,
                                "queue %u does not exist", number);
    } else if (!existing && eq->ring.size) {
        rdma_call_refuse_misuse(&nes->adapter, call, NES_IN_USE,
                                RDMA_RULE_WRONG_STATE,
                                "queue %u exists already", number);
    }
    return call->status ? NULL : eq;
}

static void create_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    NesEq *eq = find_eq(nes_of(adapter), call, false);
    uint32_t entries = rdma_get(call->input, nes_eq_command.entries);
    uint64_t address = rdma_get(call->input, nes_eq_command.address);

    if (!eq || !rdma_call_check_field(adapter, call, nes_eq_command.entries, 1,
                                      MAX_ENTRIES)) {
        return;
    }
    if (rdma_get(call->input, nes_eq_command.virtual_ring)) {
        nes_ring_load(nes_of(adapter), call, &eq->ring, address, entries,
                      is_aeq_command(call) ? (size_t)nes_aeqe_size
                                           : (size_t)nes_ceqe_size);
    } else {
        nes_ring_set_contiguous(&eq->ring, address, entries);
    }
}

static void destroy_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    NesEq *eq = find_eq(nes_of(adapter), call, true);

    if (eq) {
        nes_release_eq(nes_of(adapter), eq);
    }
}

void nes_release_eq(Nes *nes, NesEq *eq)
{
    nes_ring_release(nes, &eq->ring);
    /* QPs remember the counts, so these go on. */
    eq->first = eq->consumed = eq->produced;
}

unsigned nes_count_ceqs(Nes *nes)
{
    unsigned count = 0;

    for (unsigned i = 0; i < NES_CEQS; i++) {
        count += nes->state.ceqs[i].ring.size != 0;
    }
    return count;
}

/* A CEQ has no doorbell: only the valid bits tell how far the driver is. */
static bool is_taken(Nes *nes, const NesEq *ceq, uint64_t count)
{
    uint8_t entry[nes_ceqe_size];

    return nes_ring_read(nes, &ceq->ring, count - ceq->first, entry,
                         sizeof(entry)) &&
           rdma_get(entry, nes_ceqe.valid);
}

bool nes_ceq_is_drained(Nes *nes, const NesEq *ceq)
{
    return ceq->ring.size && !is_taken(nes, ceq, ceq->produced - 1);
}

static void post(Nes *nes, NesEq *eq, unsigned number, const RdmaLayout *layout,
                 const void *entry, uint32_t cause)
{
    rdma_trace_entry(&nes->adapter, number, layout, entry);
    if (nes_ring_publish(nes, &eq->ring, eq->produced - eq->first, entry,
                         layout->size)) {
        eq->produced++;
        nes->state.interrupt_status |= cause;
        nes_update_interrupt(nes);
    }
}

void nes_post_ceqe(Nes *nes, NesCq *cq)
{
    NesEq *ceq = cq->ceq;
    unsigned number = ceq - nes->state.ceqs;
    uint8_t entry[nes_ceqe_size] = { 0 };

    if (!ceq->ring.size) {
        rdma_report_rule(
            &nes->adapter.host, RDMA_RULE_USE_AFTER_TEARDOWN, RDMA_NO_QP,
            "CQ 0x%x has an event for CEQ %u, which does not exist",
            cq->base.number, number);
    } else if (is_taken(nes, ceq, ceq->produced)) {
        rdma_report_rule(&nes->adapter.host, RDMA_RULE_QUEUE_OVERRUN,
                         RDMA_NO_QP,
                         "CEQ %u is full, and an event of CQ 0x%x is lost",
                         number, cq->base.number);
    } else {
        rdma_set(entry, nes_ceqe.cookie, cq->event_cookie);
        rdma_set(entry, nes_ceqe.valid, true);
        post(nes, ceq, number, &nes_ceqe_layout, entry,
             NES_INTERRUPT_CEQ(number));
    }
}

void nes_post_aeqe(Nes *nes, uint8_t *entry)
{
    NesEq *aeq = &nes->state.aeq;

    if (!aeq->ring.size) {
        return;
    }
    if (aeq->produced - aeq->consumed == aeq->ring.size) {
        rdma_report_rule(&nes->adapter.host, RDMA_RULE_QUEUE_OVERRUN,
                         RDMA_NO_QP,
                         "the AEQ is full, and event 0x%04x is lost",
                         (unsigned)rdma_get(entry, nes_aeqe.event));
        nes->state.interface_status |= NES_INTERFACE_AEQ_OVERFLOW;
        nes_update_interrupt(nes);
        return;
    }
    rdma_set(entry, nes_aeqe.valid, true);
    post(nes, aeq, 0, &nes_aeqe_layout, entry, NES_INTERRUPT_AEQ);
}

void nes_credit_aeq(Nes *nes, uint32_t count)
{
    NesEq *aeq = &nes->state.aeq;
    uint32_t waiting = aeq->produced - aeq->consumed;

    rdma_trace_doorbell(&nes->adapter, "aeq-consume", 0, count);
    if (count > waiting) {
        rdma_report_rule(&nes->adapter.host, RDMA_RULE_QUEUE_OVERRUN,
                         RDMA_NO_QP,
                         "a doorbell frees %u entries of the AEQ, which has %u",
                         count, waiting);
    }
    aeq->consumed += MIN(count, waiting);
    nes_run_commands(nes);
}

const RdmaCommand nes_eq_commands[] = {
    { NES_COMMAND(CREATE_CEQ, create_eq, nes_eq_command) },
    { NES_COMMAND(DESTROY_CEQ, destroy_eq, nes_eq_command) },
    { NES_COMMAND(CREATE_AEQ, create_eq, nes_eq_command) },
    { NES_COMMAND(DESTROY_AEQ, destroy_eq, nes_eq_command) },
    {},
};
