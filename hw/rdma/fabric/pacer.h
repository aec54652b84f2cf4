/*
 * Decides how a receiver waits for an empty ring to fill.
 *
 * A wake-up costs both sides more than copying 64 KiB. While the sender
 * streams, the receiver therefore naps on a timer instead of asking for one,
 * and takes several runs of packets at once. A sender that waits for answers
 * would only be delayed by that, so a nap that brings little ends the napping.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_FABRIC_PACER_H
#define HW_RDMA_FABRIC_PACER_H

#include "hw/rdma/host.h"

#define RDMA_NAP (40 * RDMA_US)

/* Starts zeroed. */
typedef struct RdmaPacer {
    bool napping;
    unsigned streak;   /* waits in a row that were short */
    unsigned failures; /* first naps in a row that brought little */
    int64_t last_wait;
    uint64_t last_bytes;
    uint32_t last_runs;
} RdmaPacer;

/* The ring is empty, after these totals. True to nap, false to sleep. */
bool rdma_pacer_should_nap(RdmaPacer *pacer, int64_t now, uint64_t bytes,
                           uint32_t runs);

#endif
