/*
 * Writes to the doorbell BAR.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"

#define WORD 4

static const char *queue_name(BnxtKind kind, bool arms)
{
    switch (kind) {
    case BNXT_TX:
        return "tx-ring";
    case BNXT_RX:
        return "rx-ring";
    case BNXT_CQ:
        return arms ? "cq-arm" : "cq";
    default:
        return arms ? "nq-arm" : "nq";
    }
}

/* Neither index may pass the other. */
static bool move_index(BnxtRing *ring, uint32_t index)
{
    bool produces =
        ring->object.kind == BNXT_TX || ring->object.kind == BNXT_RX;
    uint32_t *own = produces ? &ring->producer : &ring->consumer;
    uint32_t used = bnxt_ring_used(ring);
    uint32_t step = (index - *own) & (ring->size - 1);
    bool passes = step > (produces ? ring->size - 1 - used : used);

    /* One CPU masks or arms with the index that another has just moved on. */
    if (passes && !produces && index < ring->size && step > ring->size / 2) {
        return true;
    }
    if (passes || index >= ring->size) {
        rdma_report_rule(&ring->object.bnxt->adapter.host,
                         RDMA_RULE_QUEUE_OVERRUN, RDMA_NO_QP,
                         "a doorbell moves the %s of %s 0x%x to %u; the ring "
                         "has %u entries, and those from %u to %u are in use",
                         produces ? "producer" : "consumer",
                         bnxt_kind_name(ring->object.kind), ring->object.id,
                         index, ring->size, ring->consumer, ring->producer);
        return false;
    }
    *own = index;
    return true;
}

/*
 * Linux polls on while it frees its rings, and so rings the doorbells of
 * dead ones; but it has stopped sending by then.
 */
static void ring_doorbell(Bnxt *bnxt, BnxtKind kind, BnxtRing *ring,
                          const BnxtDoorbell *doorbell)
{
    BnxtDoorbellType type = doorbell->type;
    bool arms = type == BNXT_DB_NQ_ARM || type == BNXT_DB_CQ_ARM_ALL;

    rdma_trace_doorbell(&bnxt->adapter, queue_name(kind, arms),
                        ring ? ring->object.id : doorbell->xid,
                        doorbell->value);
    if (!ring && kind == BNXT_TX) {
        rdma_report_rule(&bnxt->adapter.host, RDMA_RULE_DEAD_DOORBELL,
                         RDMA_NO_QP,
                         "a doorbell names TX ring 0x%x, which does not exist",
                         doorbell->xid);
    }
    if (!ring || !move_index(ring, doorbell->index)) {
        return;
    }
    if (kind == BNXT_TX) {
        bnxt_transmit(container_of(ring, BnxtTxRing, ring));
    } else if (kind == BNXT_NQ || arms) {
        bnxt_set_armed(container_of(ring, BnxtCompletionRing, ring), arms);
    }
}

static void report_malformed(Bnxt *bnxt, hwaddr offset, uint64_t value)
{
    rdma_report_rule(&bnxt->adapter.host, RDMA_RULE_RESERVED_BITS, RDMA_NO_QP,
                     "0x%" PRIx64 " at offset 0x%" HWADDR_PRIx
                     " is no doorbell of the %s",
                     value, offset, bnxt->adapter.model->name);
}

static BnxtRing *find_logical(Bnxt *bnxt, BnxtKind kind, unsigned logical_id)
{
    BnxtRing *ring;

    BNXT_FOREACH(ring, bnxt, kind)
    {
        if (ring->logical_id == logical_id) {
            return ring;
        }
    }
    return NULL;
}

static void write_narrow(Bnxt *bnxt, hwaddr offset, uint32_t value)
{
    static const BnxtKind kinds[] = {
        [BNXT_KEY_TX] = BNXT_TX,
        [BNXT_KEY_RX] = BNXT_RX,
        [BNXT_KEY_COMPLETION] = BNXT_NQ,
    };
    uint32_t word = cpu_to_le32(value);
    unsigned key = rdma_get(&word, bnxt_narrow_doorbell.key);
    BnxtDoorbell doorbell = {
        .xid = offset / BNXT_NARROW_STRIDE,
        .index = rdma_get(&word, bnxt_narrow_doorbell.index),
        .value = value,
    };
    BnxtRing *ring;

    if (bnxt_is_p5(bnxt) || offset % BNXT_NARROW_STRIDE ||
        key >= ARRAY_SIZE(kinds)) {
        report_malformed(bnxt, offset, value);
        return;
    }
    ring = find_logical(bnxt, kinds[key], doorbell.xid);
    if (ring && key == BNXT_KEY_COMPLETION) {
        doorbell.type = rdma_get(&word, bnxt_narrow_doorbell.masked)
                            ? BNXT_DB_NQ
                            : BNXT_DB_NQ_ARM;
        if (!rdma_get(&word, bnxt_narrow_doorbell.has_index)) {
            doorbell.index = ring->consumer;
        }
    }
    ring_doorbell(bnxt, kinds[key], ring, &doorbell);
}

/* BNXT_KINDS if it is not for one of HWRM's rings. */
static BnxtKind kind_of(BnxtDoorbellType type, bool ethernet)
{
    switch (type) {
    case BNXT_DB_NQ:
    case BNXT_DB_NQ_ARM:
    case BNXT_DB_NQ_MASK:
        return BNXT_NQ;
    case BNXT_DB_SQ:
        return ethernet ? BNXT_TX : BNXT_KINDS;
    case BNXT_DB_SRQ:
        return ethernet ? BNXT_RX : BNXT_KINDS;
    case BNXT_DB_CQ:
    case BNXT_DB_CQ_ARM_ALL:
        return ethernet ? BNXT_CQ : BNXT_KINDS;
    default:
        return BNXT_KINDS;
    }
}

static uint32_t page_of(hwaddr offset)
{
    return (offset - BNXT_NARROW_DOORBELLS_SIZE) / BNXT_PAGE_SIZE;
}

static void write_wide(Bnxt *bnxt, hwaddr offset, uint64_t value)
{
    uint64_t word = cpu_to_le64(value);
    bool ethernet = rdma_get(&word, bnxt_doorbell.ethernet);
    BnxtDoorbell doorbell = {
        .type = rdma_get(&word, bnxt_doorbell.type),
        .xid = rdma_get(&word, bnxt_doorbell.xid),
        .index = rdma_get(&word, bnxt_doorbell.index),
        .page = page_of(offset),
        .value = value,
    };
    BnxtKind kind = kind_of(doorbell.type, ethernet);

    if (kind == BNXT_KINDS && !ethernet) {
        bnxt_roce_doorbell(bnxt, &doorbell);
    } else if (kind == BNXT_KINDS || !bnxt_is_p5(bnxt) || doorbell.page) {
        /* A process's own page must not reach the kernel's rings. */
        report_malformed(bnxt, offset, value);
    } else {
        ring_doorbell(bnxt, kind, bnxt_find(bnxt, kind, doorbell.xid),
                      &doorbell);
    }
}

void bnxt_write_doorbell(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                         unsigned size)
{
    Bnxt *bnxt = bnxt_of(adapter);
    uint32_t *halves = bnxt->function->state.doorbell_halves;

    /* Applications go on ringing for a while after a reset. */
    if (adapter->firmware_state != BNXT_REGISTERED) {
        return;
    }
    if (size < WORD || offset % size) {
        report_malformed(bnxt, offset, value);
    } else if (offset < BNXT_NARROW_DOORBELLS_SIZE) {
        write_narrow(bnxt, offset, value);
    } else if (size > WORD) {
        write_wide(bnxt, offset, value);
    } else if (offset % sizeof(value)) {
        /* A 32-bit guest writes the halves in order, under its page's lock. */
        write_wide(bnxt, offset,
                   deposit64(halves[page_of(offset)], 32, 32, value));
    } else {
        halves[page_of(offset)] = value;
    }
}
