/*
 * Decides how a receiver waits for an empty ring to fill.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/pacer.h"

#define FIRST_STREAK 4
/* Each failure doubles the streak that is needed, this many times. */
#define MAX_FAILURES 8

/* More than an ACK and a reply, or than a short message. */
#define WORTHWHILE_RUNS  3
#define WORTHWHILE_BYTES (192 * 1024)

bool rdma_pacer_should_nap(RdmaPacer *pacer, int64_t now, uint64_t bytes,
                           uint32_t runs)
{
    bool streaming = runs - pacer->last_runs >= WORTHWHILE_RUNS ||
                     bytes - pacer->last_bytes >= WORTHWHILE_BYTES;

    if (pacer->napping) {
        pacer->napping = streaming;
        pacer->failures =
            streaming ? 0
                      : MIN(pacer->failures + !!pacer->streak, MAX_FAILURES);
        pacer->streak = 0;
    } else {
        pacer->streak = streaming || now - pacer->last_wait < RDMA_NAP
                            ? pacer->streak + 1
                            : 0;
        pacer->napping = pacer->streak >= (unsigned)FIRST_STREAK
                                              << pacer->failures;
    }
    pacer->last_wait = now;
    pacer->last_bytes = bytes;
    pacer->last_runs = runs;
    return pacer->napping;
}
