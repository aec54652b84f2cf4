/*
 * Completion queues, and their events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

#define FIRST_EVENT_PATIENCE (20 * RDMA_MS)

static bool check_new_cq(Nes *nes, RdmaCall *call)
{
    RdmaAdapter *adapter = &nes->adapter;
    uint32_t number = rdma_get(call->input, nes_cq_command.cq);

    if (rdma_call_check_field(adapter, call, nes_cq_command.cq, 0,
                              NES_CQS - 1) &&
        rdma_call_check_field(adapter, call, nes_cq_command.ceq, 0,
                              NES_CEQS - 1) &&
        rdma_call_check_field(adapter, call, nes_cq_command.entries, 2,
                              UINT16_MAX) &&
        nes_find_cq(nes, number)) {
        rdma_call_refuse_misuse(adapter, call, NES_IN_USE,
                                RDMA_RULE_WRONG_STATE, "CQ 0x%x exists already",
                                number);
    }
    return !call->status;
}

static void create_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Nes *nes = nes_of(adapter);
    const uint8_t *command = call->input;
    uint32_t entries = rdma_get(command, nes_cq_command.entries);
    uint64_t address = rdma_get(command, nes_cq_command.address);
    g_autofree NesCq *cq = g_new0(NesCq, 1);

    if (!check_new_cq(nes, call)) {
        return;
    }
    if (!rdma_get(command, nes_cq_command.virtual_ring)) {
        nes_ring_set_contiguous(&cq->ring, address, entries);
    } else if (!nes_ring_load(nes, call, &cq->ring, address, entries,
                              nes_cqe_size)) {
        return;
    }
    cq->base.number = rdma_get(command, nes_cq_command.cq);
    cq->base.capacity = entries - 1;
    cq->base.ignore_overrun = !rdma_get(command, nes_cq_command.check_overflow);
    cq->doorbell_pd = rdma_get(command, nes_cq_command.doorbell_pd);
    cq->event_cookie = rdma_get(command, nes_cq_command.event_cookie);
    cq->needs_acknowledge = rdma_get(command, nes_cq_command.needs_acknowledge);
    if (rdma_get(command, nes_cq_command.has_ceq)) {
        cq->ceq = &nes->state.ceqs[rdma_get(command, nes_cq_command.ceq)];
    }
    rdma_cq_add(&adapter->engine, &g_steal_pointer(&cq)->base);
}

void nes_remove_cq(Nes *nes, NesCq *cq)
{
    rdma_cq_remove(&cq->base);
    nes_ring_release(nes, &cq->ring);
    g_free(cq);
}

static void detach_iwarp_qp(void *number, void *value, void *opaque)
{
    RdmaQp *qp = value;
    RdmaCq *cq = opaque;

    if (!nes_is_nic(qp) && qp->send_cq == cq) {
        qp->send_cq = NULL;
        cq->users--;
    }
    if (!nes_is_nic(qp) && qp->receive_cq == cq) {
        qp->receive_cq = NULL;
        cq->users--;
    }
}

/* The driver lets a QP outlive its CQs while the connection closes. */
static void destroy_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    uint32_t number = rdma_get(call->input, nes_cq_command.cq);
    NesCq *cq = nes_find_cq(nes_of(adapter), number);

    if (cq && cq->base.users) {
        g_hash_table_foreach(adapter->engine.qps, detach_iwarp_qp, cq);
    }
    if (!cq || cq->base.users) {
        rdma_call_refuse_misuse(adapter, call, cq ? NES_IN_USE : NES_BAD_OBJECT,
                                RDMA_RULE_USE_AFTER_TEARDOWN, "CQ 0x%x %s",
                                number,
                                cq ? "still has its NIC QP" : "does not exist");
        return;
    }
    nes_remove_cq(nes_of(adapter), cq);
}

bool nes_write_cqe(NesCq *cq, const void *entry, size_t size)
{
    if (!nes_ring_publish(nes_of_engine(cq->base.engine), &cq->ring, cq->head,
                          entry, size)) {
        return false;
    }
    cq->head++;
    return true;
}

uint32_t nes_count_consumed(RdmaCq *cq)
{
    return nes_cq_of(cq)->consumed;
}

void nes_notify(RdmaCq *base)
{
    Nes *nes = nes_of_engine(base->engine);
    NesCq *cq = nes_cq_of(base);

    cq->event_waits = cq->unacknowledged;
    if (!cq->ceq || cq->event_waits) {
        return;
    }
    cq->unacknowledged = cq->needs_acknowledge;
    nes_post_ceqe(nes, cq);
    if (base->number == NES_NIC_QUEUE && !cq->polled) {
        rdma_timer_start(&nes->first_event_timer, FIRST_EVENT_PATIENCE);
    }
}

void nes_acknowledge_cq(Nes *nes, uint32_t number)
{
    NesCq *cq = nes_find_cq(nes, number);

    rdma_trace_doorbell(&nes->adapter, "cq-acknowledge", number, 0);
    /* Its last event may have been in the CEQ when it was destroyed. */
    if (cq) {
        cq->unacknowledged = false;
        if (cq->event_waits) {
            nes_notify(&cq->base);
        }
    }
}

/*
 * The driver arms the NIC's CQ just before it can take an event, and would
 * never arm it again. On hardware that gap is microseconds; here it is long.
 */
void nes_repeat_first_event(RdmaTimer *timer)
{
    Nes *nes = container_of(timer, Nes, first_event_timer);
    NesCq *cq = nes_find_cq(nes, NES_NIC_QUEUE);

    rdma_timer_stop(timer);
    if (!cq || !cq->ceq || cq->polled || !cq->base.produced) {
        return;
    }
    if (nes_ceq_is_drained(nes, cq->ceq)) {
        nes_notify(&cq->base);
    } else if (cq->ceq->ring.size) {
        rdma_timer_start(timer, FIRST_EVENT_PATIENCE);
    }
}

const RdmaCommand nes_cq_commands[] = {
    { NES_COMMAND(CREATE_CQ, create_cq, nes_cq_command),
      .creates = RDMA_RESOURCE_CQ },
    { NES_COMMAND(DESTROY_CQ, destroy_cq, nes_cq_command) },
    {},
};
