/*
 * Records a fabric's packets. Writing the file may block, so a recorder needs a
 * host, and in practice a process, of its own.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_RECORDER_H
#define HW_RDMA_RECORDER_H

#include "hw/rdma/capture.h"

typedef struct RdmaRecorder RdmaRecorder;

typedef struct RdmaRecorderOps {
    /* In the order of their times. */
    void (*packet)(void *opaque, const char *interface,
                   const RdmaCaptured *packet, uint64_t lost);
    /* No more packets are waiting. */
    void (*idle)(void *opaque);
    /* The switch has gone. */
    void (*ended)(void *opaque);
} RdmaRecorderOps;

/*
 * With a @guid of 0, takes every packet once, where it enters the fabric.
 * Otherwise takes both directions of that port, or of that node's ports.
 * Ports that join later are recorded from their first packet.
 */
RdmaRecorder *rdma_recorder_new(RdmaHost *host, const char *path, uint64_t guid,
                                const RdmaRecorderOps *ops, void *opaque,
                                GError **error);
/* Hands over what has been captured, and returns how many were lost in all. */
uint64_t rdma_recorder_finish(RdmaRecorder *recorder);

#endif
