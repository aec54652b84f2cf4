/*
 * Allocating and freeing rings and ring groups.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"

#define MAX_RING_SIZE (128 * 1024)
#define MIN_RING_SIZE 16
#define NARROW_RINGS  (BNXT_NARROW_DOORBELLS_SIZE / BNXT_NARROW_STRIDE)

bool bnxt_ring_peek(const BnxtRing *ring, uint32_t ahead, uint8_t *entry)
{
    uint64_t index = (ring->consumer + ahead) & (ring->size - 1);

    return rdma_buffer_read(&ring->object.bnxt->adapter.engine, &ring->buffer,
                            index * BNXT_ENTRY_SIZE, entry, BNXT_ENTRY_SIZE);
}

void bnxt_ring_consume(BnxtRing *ring, uint32_t count)
{
    ring->consumer = (ring->consumer + count) & (ring->size - 1);
}

/* BNXT_KINDS after refusing. */
static BnxtKind kind_of(Bnxt *bnxt, RdmaCall *call, unsigned type)
{
    bool p5 = bnxt_is_p5(bnxt);

    if (type == HWRM_RING_COMPLETION) {
        return bnxt_completion_kind(bnxt);
    }
    if (type == HWRM_RING_TX) {
        return BNXT_TX;
    }
    if (type == HWRM_RING_RX || (p5 && type == HWRM_RING_AGGREGATION)) {
        return BNXT_RX;
    }
    if (type == (p5 ? HWRM_RING_NOTIFICATION : HWRM_RING_ROCE_COMPLETION)) {
        return BNXT_NQ;
    }
    rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_PARAMS,
                     "the %s has no rings of type %u",
                     bnxt->adapter.model->name, type);
    return BNXT_KINDS;
}

/* It chooses a ring's vector, and on the 574xx its doorbell. */
static bool check_logical_id(Bnxt *bnxt, RdmaCall *call, BnxtKind kind)
{
    unsigned id = rdma_get(call->input, hwrm_ring.logical_id);
    unsigned limit = kind == BNXT_NQ ? BNXT_VECTORS : NARROW_RINGS;
    BnxtRing *other;

    if (id >= limit) {
        rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_PARAMS,
                         "logical_id is %u, and the last is %u", id, limit - 1);
        return false;
    }
    BNXT_FOREACH(other, bnxt, kind)
    {
        if (other->logical_id == id && !bnxt_is_p5(bnxt)) {
            rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_PARAMS,
                             "logical_id is %u, as is that of %s 0x%x", id,
                             bnxt_kind_name(kind), other->object.id);
            return false;
        }
    }
    return true;
}

static bool check_partners(Bnxt *bnxt, RdmaCall *call, BnxtKind kind)
{
    unsigned mode = rdma_get(call->input, hwrm_ring.interrupt_mode);

    switch (kind) {
    case BNXT_NQ:
        if (mode != HWRM_INTERRUPT_MSIX) {
            rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_PARAMS,
                             "interrupt_mode is %u; only MSI-X, %u, works",
                             mode, HWRM_INTERRUPT_MSIX);
        }
        return !call->status;
    case BNXT_CQ:
        return bnxt_named(bnxt, call, BNXT_NQ, hwrm_ring.nq);
    case BNXT_TX:
        return bnxt_named(bnxt, call, bnxt_completion_kind(bnxt),
                          hwrm_ring.completion_ring) &&
               bnxt_named(bnxt, call, BNXT_STATISTICS, hwrm_ring.statistics);
    default:
        /* On the 574xx, a ring group brings them. */
        return !bnxt_is_p5(bnxt) ||
               (bnxt_named(bnxt, call, BNXT_STATISTICS, hwrm_ring.statistics) &&
                (rdma_get(call->input, hwrm_ring.type) == HWRM_RING_RX ||
                 bnxt_named(bnxt, call, BNXT_RX, hwrm_ring.rx_ring)));
    }
}

static bool open_pages(Bnxt *bnxt, RdmaCall *call, RdmaBuffer *buffer)
{
    const uint8_t *input = call->input;
    uint64_t address = rdma_get(input, hwrm_ring.address);
    uint64_t length = rdma_get(input, hwrm_ring.length);
    unsigned levels = rdma_get(input, hwrm_ring.levels);
    unsigned shift =
        levels ? rdma_get(input, hwrm_ring.page_shift) : BNXT_PAGE_SHIFT;

    if (length < MIN_RING_SIZE || length > MAX_RING_SIZE ||
        !is_power_of_2(length)) {
        rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_PARAMS,
                         "length is %" PRIu64
                         ", not a power of two from %u to %u",
                         length, MIN_RING_SIZE, MAX_RING_SIZE);
    } else if (!bnxt_open_pages(bnxt, buffer, address, levels, shift,
                                rdma_get(input, hwrm_ring.first_byte),
                                length * BNXT_ENTRY_SIZE)) {
        rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_PARAMS,
                         "no table at 0x%" PRIx64
                         " can have %u levels and pages of 2^%u bytes",
                         address, levels, shift);
    }
    return !call->status;
}

static void connect_ring(BnxtRing *ring, const uint8_t *input)
{
    BnxtCompletionRing *completions;
    BnxtTxRing *tx;
    BnxtRxRing *rx;

    switch (ring->object.kind) {
    case BNXT_TX:
        tx = container_of(ring, BnxtTxRing, ring);
        tx->completion_ring = rdma_get(input, hwrm_ring.completion_ring);
        bnxt_init_tx_ring(tx);
        break;
    case BNXT_RX:
        if (ring->type == HWRM_RING_AGGREGATION) {
            rx = bnxt_find(ring->object.bnxt, BNXT_RX,
                           rdma_get(input, hwrm_ring.rx_ring));
            rx->aggregation_ring = ring->object.id;
        }
        break;
    default:
        completions = container_of(ring, BnxtCompletionRing, ring);
        completions->nq = rdma_get(input, hwrm_ring.nq);
        completions->handle = rdma_get(input, hwrm_ring.handle);
        bnxt_init_completion_ring(completions);
    }
}

static void allocate_ring(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint8_t *input = call->input;
    BnxtKind kind = kind_of(bnxt, call, rdma_get(input, hwrm_ring.type));
    RdmaBuffer buffer;
    BnxtRing *ring;

    if (kind == BNXT_KINDS || !check_logical_id(bnxt, call, kind) ||
        !check_partners(bnxt, call, kind) || !open_pages(bnxt, call, &buffer)) {
        return;
    }
    ring = bnxt_create(bnxt, call, kind,
                       kind == BNXT_TX   ? sizeof(BnxtTxRing)
                       : kind == BNXT_RX ? sizeof(BnxtRxRing)
                                         : sizeof(BnxtCompletionRing));
    if (ring) {
        ring->type = rdma_get(input, hwrm_ring.type);
        ring->logical_id = rdma_get(input, hwrm_ring.logical_id);
        ring->statistics = rdma_get(input, hwrm_ring.statistics);
        ring->size = rdma_get(input, hwrm_ring.length);
        ring->buffer = buffer;
        connect_ring(ring, input);
    }
}

static void free_ring(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    unsigned type = rdma_get(call->input, hwrm_free_ring.type);
    BnxtKind kind = kind_of(bnxt, call, type);
    BnxtRing *ring = kind == BNXT_KINDS
                         ? NULL
                         : bnxt_named(bnxt, call, kind, hwrm_free_ring.id);

    if (ring && ring->type != type) {
        rdma_call_refuse(adapter, call, HWRM_INVALID_PARAMS,
                         "ring 0x%x is of type %u, not %u", ring->object.id,
                         ring->type, type);
    } else if (ring) {
        bnxt_destroy(&ring->object);
    }
}

static void allocate_group(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint8_t *input = call->input;
    uint16_t aggregation = rdma_get(input, hwrm_ring_group.aggregation_ring);
    BnxtRxRing *rx = bnxt_named(bnxt, call, BNXT_RX, hwrm_ring_group.rx_ring);
    BnxtGroup *group;

    if (!rx ||
        !bnxt_named(bnxt, call, BNXT_NQ, hwrm_ring_group.completion_ring) ||
        !bnxt_named(bnxt, call, BNXT_STATISTICS, hwrm_ring_group.statistics) ||
        (aggregation != HWRM_NONE &&
         !bnxt_named(bnxt, call, BNXT_RX, hwrm_ring_group.aggregation_ring))) {
        return;
    }
    group = bnxt_create(bnxt, call, BNXT_GROUP, sizeof(*group));
    if (group) {
        group->destination = (BnxtDestination){
            rx->ring.object.id,
            rdma_get(input, hwrm_ring_group.completion_ring),
        };
        rx->ring.statistics = rdma_get(input, hwrm_ring_group.statistics);
        rx->aggregation_ring = aggregation == HWRM_NONE ? 0 : aggregation;
    }
}

static void free_group(RdmaAdapter *adapter, RdmaCall *call)
{
    bnxt_destroy_named(bnxt_of(adapter), call, BNXT_GROUP, hwrm_object.id);
}

static void empty_ring(BnxtRxRing *rx)
{
    if (rx) {
        rx->ring.producer = rx->ring.consumer = 0;
    }
}

static void reset_group(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtGroup *group =
        rdma_call_check_field(adapter, call, hwrm_free_ring.type,
                              HWRM_RING_GROUP, HWRM_RING_GROUP)
            ? bnxt_named(bnxt, call, BNXT_GROUP, hwrm_free_ring.id)
            : NULL;
    BnxtRxRing *rx =
        group ? bnxt_follow(&group->object, BNXT_RX, group->destination.rx_ring)
              : NULL;

    if (rx) {
        empty_ring(rx);
        empty_ring(bnxt_find(bnxt, BNXT_RX, rx->aggregation_ring));
    }
}

const RdmaCommand bnxt_ring_commands[] = {
    { BNXT_ROW(RING_ALLOC), allocate_ring, BNXT_NEEDS_DRIVER, &hwrm_ring_layout,
      &hwrm_created_layout },
    { BNXT_ROW(RING_FREE), free_ring, .input = &hwrm_free_ring_layout },
    { BNXT_ROW(RING_RESET), reset_group, .input = &hwrm_free_ring_layout },
    { BNXT_ROW(RING_GRP_ALLOC), allocate_group, BNXT_NEEDS_DRIVER,
      &hwrm_ring_group_layout, &hwrm_created_layout },
    { BNXT_ROW(RING_GRP_FREE), free_group, .input = &hwrm_object_layout },
    {},
};
