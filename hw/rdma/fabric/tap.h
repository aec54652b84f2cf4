/*
 * Taps: rings that carry copies of packets to recorders. A tap never waits;
 * what does not fit is counted as lost.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_FABRIC_TAP_H
#define HW_RDMA_FABRIC_TAP_H

#include "hw/rdma/capture.h"
#include "hw/rdma/fabric/channel.h"

/* Room for a burst that comes faster than a disk takes it. */
#define RDMA_TAP_RING_SIZE (32 << 20)

enum {
    RDMA_TAP_WRITER,
    RDMA_TAP_READER,
};

/* A record is this, then the packet. */
typedef struct RdmaTapHeader {
    int64_t time;
    uint64_t lost; /* so far */
} RdmaTapHeader;

/* The flags of a record. */
enum {
    RDMA_TAP_ETHERNET = 1 << 0,
    RDMA_TAP_OUTBOUND = 1 << 1,
    RDMA_TAP_CORRUPT = 1 << 2,
};

typedef struct RdmaTaps {
    RdmaHost *host;
    RdmaLink *capture; /* optional: feeds them while there are any */
    GQueue taps;
} RdmaTaps;

/* Takes a TAP message. The tap goes away by itself when its recorder does. */
bool rdma_taps_add(RdmaTaps *taps, const RdmaMessage *message);
void rdma_taps_clear(RdmaTaps *taps);
/* An RdmaCaptureSink. */
void rdma_taps_write(void *taps, const RdmaCaptured *packet);

#endif
