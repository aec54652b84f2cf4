/*
 * A link that spoils the packets sent through another, as a judge decides.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_SPOILER_H
#define HW_RDMA_SPOILER_H

#include "hw/rdma/link.h"

typedef enum RdmaVerdict {
    RDMA_VERDICT_PASS,
    RDMA_VERDICT_DROP,
    RDMA_VERDICT_CORRUPT, /* the receiver discards it and counts an error */
    RDMA_VERDICT_DUPLICATE,
    RDMA_VERDICT_DELAY,   /* by *delay nanoseconds; others overtake it */
    RDMA_VERDICT_REORDER, /* behind the next one to its destination, if any */
} RdmaVerdict;

/* Called once for each packet. It may change the spoiler's settings. */
typedef RdmaVerdict RdmaJudge(void *opaque, const uint8_t *packet, size_t size,
                              int64_t *delay);

/* Takes @inner. Without a judge, it copies nothing and only passes calls on. */
RdmaLink *rdma_spoiler_new(RdmaHost *host, RdmaLink *inner);
/* Packets that are held back when @judge becomes NULL are still sent. */
void rdma_spoiler_set_judge(RdmaLink *link, RdmaJudge *judge, void *opaque);
/* Like pulling the cable: both ends go down. */
void rdma_spoiler_set_forced_down(RdmaLink *link, bool down);

#endif
