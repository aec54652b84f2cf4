/*
 * The registers behind the index and data pair.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

/* The deepest send and receive queues, and the most Reads at once. */
#define RING_SIZES      0x00030303
#define LEAST_LOG_STAGS 13
#define LARGE_PBL_SHIFT 16

static bool exists(uint32_t index)
{
    return index < NES_INDEX_END && index % sizeof(uint32_t) == 0;
}

static uint32_t queues_ready(Nes *nes)
{
    const NesState *state = &nes->state;

    return (nes->adapter.engine.dead ? NES_NEEDS_RESET : 0) |
           (state->control.ring.size ? NES_READY_CQP : 0) |
           (nes_find_cq(nes, NES_CONTROL_QUEUE) ? NES_READY_CQ : 0) |
           (state->ceqs[0].ring.size ? NES_READY_CEQ : 0) |
           (state->aeq.ring.size ? NES_READY_AEQ : 0);
}

uint32_t nes_read_indexed(Nes *nes, uint32_t index)
{
    uint32_t value;

    switch (index) {
    case NES_QUEUES_READY:
        return queues_ready(nes);
    case NES_CPU_STATUS:
        return NES_CPU_READY;
    case NES_RING_SIZES:
        return RING_SIZES;
    case NES_QP_COUNT:
        return 1 << NES_LOG_QPS;
    case NES_LOG_HASH_SIZE:
    case NES_LOG_READ_QUEUE_COUNT:
        return NES_LOG_QPS;
    case NES_LOG_ARP_COUNT:
        return NES_LOG_ARP_ENTRIES;
    case NES_CQ_COUNT:
        return NES_CQS;
    case NES_STAG_COUNT:
        return NES_LOG_STAGS - LEAST_LOG_STAGS;
    case NES_LOG_PBL_COUNTS:
        return NES_LOG_LARGE_PBLS << LARGE_PBL_SHIFT | NES_LOG_SMALL_PBLS;
    case NES_SERDES_STATUS:
        return NES_SERDES_READY;
    case NES_PCS_STATUS:
        return (*nes_indexed(nes, index) & ~NES_PCS_LINK_BITS) |
               (nes_port(nes)->roce.up ? NES_PCS_LINK_UP : 0);
    default:
        if (nes_read_counter(nes, index, &value)) {
            return value;
        }
        return exists(index) ? *nes_indexed(nes, index) : 0;
    }
}

void nes_write_indexed(Nes *nes, uint32_t index, uint32_t value)
{
    uint32_t *word;

    if (!exists(index)) {
        return;
    }
    word = nes_indexed(nes, index);
    *word = index == NES_MAC_STATUS ? *word & ~value : value;
    switch (index) {
    case NES_CQP_CONTEXT_LOW:
        nes_create_control_qp(
            nes,
            deposit64(value, 32, 32, *nes_indexed(nes, NES_CQP_CONTEXT_HIGH)));
        break;
    case NES_GPR_TRIGGER:
        nes_run_gpr_request(nes);
        break;
    case NES_MAC_STATUS:
    case NES_MAC_MASK:
        nes_update_interrupt(nes);
        break;
    default:
        break;
    }
}
