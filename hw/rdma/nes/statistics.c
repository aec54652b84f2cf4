/*
 * The counters among the indexed registers. Reading one clears it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

/* Reading a wide counter's low word latches its high word behind it. */
static const struct {
    NesIndex index;
    bool wide;
} registers[NES_COUNTERS] = {
    [NES_COUNT_RECEIVED_BYTES] = { NES_RECEIVED_BYTES, true },
    [NES_COUNT_RECEIVED_FRAMES] = { NES_RECEIVED_FRAMES, true },
    [NES_COUNT_RECEIVE_DISCARDS] = { NES_RECEIVE_DISCARDS, false },
    [NES_COUNT_SENT_BYTES] = { NES_SENT_BYTES, true },
    [NES_COUNT_SENT_FRAMES] = { NES_SENT_FRAMES, true },
    [NES_COUNT_SEND_DISCARDS] = { NES_PORT_SEND_DISCARDS, false },
    [NES_COUNT_RUNTS] = { NES_MAC_RUNTS, false },
    [NES_COUNT_OVERSIZED] = { NES_MAC_OVERSIZED, false },
    [NES_COUNT_BAD_FCS] = { NES_MAC_BAD_FCS, false },
    [NES_COUNT_RETRANSMISSIONS] = { NES_RETRANSMISSIONS, false },
};

/* The bytes are without the FCS. */
static RdmaEthernetTraffic add_up(const RdmaEthernetTraffic *classes)
{
    RdmaEthernetTraffic sum = { 0 };

    for (unsigned i = 0; i < RDMA_TRAFFIC_CLASSES; i++) {
        sum.frames += classes[i].frames;
        sum.bytes += classes[i].bytes - classes[i].frames * RDMA_FCS_SIZE;
    }
    return sum;
}

static void add_retransmissions(void *number, void *qp, void *sum)
{
    *(uint64_t *)sum += ((const RdmaQp *)qp)->counters.retransmissions;
}

static uint64_t total(Nes *nes, NesCounter counter)
{
    const RdmaEthernetStatistics *port = &nes_port(nes)->statistics;
    const NesState *state = &nes->state;
    uint64_t sum = state->past_retransmissions;

    switch (counter) {
    case NES_COUNT_RECEIVED_BYTES:
        return add_up(port->received).bytes - state->filtered_bytes;
    case NES_COUNT_RECEIVED_FRAMES:
        return add_up(port->received).frames - state->filtered_frames;
    case NES_COUNT_RECEIVE_DISCARDS:
        return port->no_buffer;
    case NES_COUNT_SENT_BYTES:
        return add_up(port->sent).bytes;
    case NES_COUNT_SENT_FRAMES:
        return add_up(port->sent).frames;
    case NES_COUNT_SEND_DISCARDS:
        return port->unsent;
    case NES_COUNT_RUNTS:
        return port->runts;
    case NES_COUNT_OVERSIZED:
        return state->oversized;
    case NES_COUNT_BAD_FCS:
        return port->bad_fcs;
    default:
        g_hash_table_foreach(nes->adapter.engine.qps, add_retransmissions,
                             &sum);
        return sum;
    }
}

bool nes_read_counter(Nes *nes, uint32_t index, uint32_t *value)
{
    for (NesCounter counter = 0; counter < NES_COUNTERS; counter++) {
        uint64_t *counted = &nes->state.counted[counter];
        int64_t change;

        if (registers[counter].index != index) {
            continue;
        }
        /* A short frame is filtered with its padding, and counted without. */
        change = MAX((int64_t)(total(nes, counter) - *counted), 0);
        *counted += change;
        *value = change;
        if (registers[counter].wide) {
            *nes_indexed(nes, index + sizeof(*value)) = change >> 32;
        }
        return true;
    }
    return false;
}
