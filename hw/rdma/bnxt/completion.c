/*
 * The rings that the device writes, their arming and interrupt moderation.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/pci/msix.h"
#include "hw/rdma/bnxt/function.h"

#define MODERATION_UNIT RDMA_US
#define MAX_DMA_COUNT   63

static bool post(BnxtCompletionRing *ring, const RdmaLayout *layout,
                 uint8_t *entry);

static void notify(BnxtCompletionRing *ring)
{
    BnxtObject *object = &ring->ring.object;
    uint8_t entry[bnxt_notification_size] = { 0 };
    BnxtCompletionRing *nq;

    ring->armed = false;
    rdma_timer_stop(&ring->moderation_timer);
    if (object->kind == BNXT_NQ) {
        /* RING_ALLOC has asked for MSI-X, so INTx stays quiet. */
        if (msix_enabled(PCI_DEVICE(object->bnxt))) {
            rdma_adapter_interrupt(&object->bnxt->adapter,
                                   ring->ring.logical_id);
        }
        return;
    }
    nq = bnxt_follow(object, BNXT_NQ, ring->nq);
    if (nq) {
        rdma_set(entry, bnxt_notification.type, BNXT_ENTRY_NOTIFICATION);
        rdma_set(entry, bnxt_notification.handle_low, ring->handle);
        rdma_set(entry, bnxt_notification.handle_high, ring->handle >> 32);
        post(nq, &bnxt_notification_layout, entry);
    }
}

static void notify_in_time(BnxtCompletionRing *ring)
{
    uint32_t waiting = bnxt_ring_used(&ring->ring);

    if (!ring->armed || !waiting) {
        rdma_timer_stop(&ring->moderation_timer);
    } else if (waiting >= ring->moderation_count || !ring->moderation_period) {
        notify(ring);
    } else if (!rdma_timer_running(&ring->moderation_timer)) {
        rdma_timer_start(&ring->moderation_timer, ring->moderation_period);
    }
}

static void end_period(RdmaTimer *timer)
{
    notify(container_of(timer, BnxtCompletionRing, moderation_timer));
}

static void release(BnxtObject *object)
{
    rdma_timer_destroy(&container_of(object, BnxtCompletionRing, ring.object)
                            ->moderation_timer);
}

void bnxt_init_completion_ring(BnxtCompletionRing *ring)
{
    BnxtObject *object = &ring->ring.object;

    rdma_timer_init(&ring->moderation_timer, &object->bnxt->adapter.host,
                    end_period);
    object->release = release;
}

void bnxt_set_armed(BnxtCompletionRing *ring, bool armed)
{
    ring->armed = armed;
    notify_in_time(ring);
}

bool bnxt_has_room(BnxtCompletionRing *ring, unsigned count)
{
    BnxtObject *object = &ring->ring.object;

    if (bnxt_ring_used(&ring->ring) + count < ring->ring.size) {
        return true;
    }
    rdma_report_rule(&object->bnxt->adapter.host, RDMA_RULE_QUEUE_OVERRUN,
                     RDMA_NO_QP,
                     "%s 0x%x is full: the driver has not "
                     "acknowledged %u of its %u entries",
                     bnxt_kind_name(object->kind), object->id,
                     bnxt_ring_used(&ring->ring), ring->ring.size);
    return false;
}

/* The driver polls the valid bit, so its byte follows the rest. */
static bool append(BnxtCompletionRing *completions, uint8_t *entry)
{
    BnxtRing *ring = &completions->ring;
    RdmaEngine *engine = &ring->object.bnxt->adapter.engine;
    uint64_t offset = (uint64_t)ring->producer * BNXT_ENTRY_SIZE;
    size_t valid = bnxt_entry.valid.offset;
    bool written;

    rdma_set(entry, bnxt_entry.valid, !completions->odd_lap);
    written =
        rdma_buffer_write(engine, &ring->buffer, offset + valid + 1,
                          entry + valid + 1, BNXT_ENTRY_SIZE - valid - 1) &&
        rdma_buffer_publish(engine, &ring->buffer, offset, entry, valid + 1);
    ring->producer = (ring->producer + 1) & (ring->size - 1);
    completions->odd_lap ^= !ring->producer;
    return written;
}

void bnxt_complete(BnxtCompletionRing *ring, uint8_t *entries, unsigned count)
{
    for (size_t i = 0; i < count; i++) {
        append(ring, entries + i * BNXT_ENTRY_SIZE);
    }
    notify_in_time(ring);
}

/* For all but Ethernet's completions: traced, and never held back. */
static bool post(BnxtCompletionRing *ring, const RdmaLayout *layout,
                 uint8_t *entry)
{
    BnxtObject *object = &ring->ring.object;

    if (!bnxt_has_room(ring, 1) || !append(ring, entry)) {
        return false;
    }
    rdma_trace_entry(&object->bnxt->adapter, object->id, layout, entry);
    if (ring->armed) {
        notify(ring);
    }
    return true;
}

bool bnxt_has_nq(Bnxt *bnxt, uint32_t ring)
{
    return bnxt_find(bnxt, BNXT_NQ, ring);
}

bool bnxt_post_to_nq(Bnxt *bnxt, uint32_t ring, const RdmaLayout *layout,
                     uint8_t entry[BNXT_ENTRY_SIZE])
{
    BnxtCompletionRing *nq = bnxt_find(bnxt, BNXT_NQ, ring);

    if (!nq) {
        rdma_report_rule(&bnxt->adapter.host, RDMA_RULE_USE_AFTER_TEARDOWN,
                         RDMA_NO_QP,
                         "an entry (%s) is due on ring 0x%x, "
                         "which does not exist",
                         layout->name, ring);
    }
    return nq && post(nq, layout, entry);
}

void bnxt_post_done(Bnxt *bnxt, uint16_t ring, uint16_t sequence)
{
    BnxtCompletionRing *cq = bnxt_find(bnxt, BNXT_CQ, ring);
    uint8_t entry[bnxt_hwrm_done_size] = { 0 };

    rdma_set(entry, bnxt_hwrm_done.type, BNXT_ENTRY_HWRM_DONE);
    rdma_set(entry, bnxt_hwrm_done.sequence, sequence);
    if (cq) {
        post(cq, &bnxt_hwrm_done_layout, entry);
    } else {
        bnxt_post_to_nq(bnxt, ring, &bnxt_hwrm_done_layout, entry);
    }
}

bool bnxt_post_event(Bnxt *bnxt, BnxtEvent event, uint8_t *entry)
{
    BnxtFunction *function = bnxt->function;
    BnxtCompletionRing *nq =
        bnxt_find(bnxt, BNXT_NQ, function->state.event_ring);

    rdma_set(entry, bnxt_event.type, BNXT_ENTRY_EVENT);
    rdma_set(entry, bnxt_event.event, event);
    return nq && function->state.wanted_events & BIT(event) &&
           post(nq, &bnxt_event_layout, entry);
}

/* Entries reach memory at once, whatever the driver sets for their DMA. */
static void describe_moderation(RdmaAdapter *adapter, RdmaCall *call)
{
    uint8_t *output = call->output;

    rdma_set(output, hwrm_moderation_limits.has_period, true);
    rdma_set(output, hwrm_moderation_limits.has_count, true);
    rdma_set(output, hwrm_moderation_limits.max_period, UINT16_MAX);
    rdma_set(output, hwrm_moderation_limits.max_count, UINT16_MAX);
    rdma_set(output, hwrm_moderation_limits.max_dma_count, MAX_DMA_COUNT);
    rdma_set(output, hwrm_moderation_limits.max_busy_dma_count, MAX_DMA_COUNT);
    rdma_set(output, hwrm_moderation_limits.max_dma_period, UINT16_MAX);
    rdma_set(output, hwrm_moderation_limits.max_busy_dma_period, UINT16_MAX);
    rdma_set(output, hwrm_moderation_limits.max_least_period, UINT16_MAX);
    rdma_set(output, hwrm_moderation_limits.unit_ns, MODERATION_UNIT);
}

static void moderate(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtCompletionRing *ring = bnxt_named(
        bnxt, call, bnxt_completion_kind(bnxt), hwrm_moderation.ring);

    if (ring) {
        ring->moderation_count = rdma_get(call->input, hwrm_moderation.count);
        ring->moderation_period =
            rdma_get(call->input, hwrm_moderation.period) * MODERATION_UNIT;
    }
}

const RdmaCommand bnxt_completion_commands[] = {
    { BNXT_ROW(RING_AGGINT_QCAPS), describe_moderation,
      .output = &hwrm_moderation_limits_layout },
    { BNXT_ROW(RING_CMPL_RING_CFG_AGGINT_PARAMS), moderate,
      .input = &hwrm_moderation_layout },
    {},
};
