/*
 * Packet capture: a link that shows what passes through another, and a writer
 * of files for Wireshark.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_CAPTURE_H
#define HW_RDMA_CAPTURE_H

#include "hw/rdma/link.h"

#include <stdio.h>

/* As links carry it. The writer adds the CRCs, so adapters never pay for them.
 */
typedef struct RdmaCaptured {
    int64_t time; /* on the host's clock */
    RdmaLinkType type;
    bool outbound;
    bool corrupt;
    const uint8_t *data; /* a peer may still be writing it */
    size_t size;
} RdmaCaptured;

typedef void RdmaCaptureSink(void *opaque, const RdmaCaptured *packet);

/* Takes @inner. Without a sink, it copies nothing and only passes calls on. */
RdmaLink *rdma_capture_new(RdmaHost *host, RdmaLink *inner, RdmaLinkType type);
void rdma_capture_set_sink(RdmaLink *link, RdmaCaptureSink *sink, void *opaque);

typedef struct RdmaPcapng RdmaPcapng;

/* @epoch is the time since 1970 at which the host's clock read zero. */
RdmaPcapng *rdma_pcapng_new(FILE *file, int64_t epoch);
/* Leaves the file open. Errors are for its owner to find, with ferror(). */
void rdma_pcapng_free(RdmaPcapng *writer);
/* @lost packets are missing between the last one of @interface and this. */
void rdma_pcapng_write(RdmaPcapng *writer, const char *interface,
                       const RdmaCaptured *packet, uint64_t lost);

#endif
