/*
 * An FPDU: MPA's length, the headers of DDP and RDMAP, a payload, padding and
 * MPA's CRC (RFC 5044, 5041 and 5040). Offsets count from MPA's length.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_IWARP_FORMATS_H
#define HW_RDMA_IWARP_FORMATS_H

#include "hw/rdma/crc.h"

#define MPA_LENGTH_SIZE 2
#define MPA_CRC_SIZE    4
#define MPA_ALIGNMENT   4
#define DDP_VERSION     1
#define RDMAP_VERSION   1

typedef enum RdmapOpcode {
    RDMAP_WRITE,
    RDMAP_READ_REQUEST,
    RDMAP_READ_RESPONSE,
    RDMAP_SEND,
    RDMAP_SEND_INVALIDATE,
    RDMAP_SEND_SOLICITED,
    RDMAP_SEND_SOLICITED_INVALIDATE,
    RDMAP_TERMINATE,
} RdmapOpcode;

typedef enum DdpQueue {
    DDP_SENDS,
    DDP_READS,
    DDP_TERMINATES,
    DDP_QUEUES,
} DdpQueue;

#define FPDU_FIELDS(F)                                                         \
    F(length, RDMA_BE32(0, 31, 16))                                            \
    F(tagged, RDMA_BE32(0, 15, 15))                                            \
    F(last, RDMA_BE32(0, 14, 14))                                              \
    F(ddp_version, RDMA_BE32(0, 9, 8))                                         \
    F(rdmap_version, RDMA_BE32(0, 7, 6))                                       \
    F(opcode, RDMA_BE32(0, 3, 0))
RDMA_LAYOUT(iwarp_fpdu, 4, FPDU_FIELDS);

#define TAGGED_FIELDS(F)                                                       \
    F(key, RDMA_BE32(4, 31, 0))                                                \
    F(address, RDMA_BE64(8, 63, 0))
RDMA_LAYOUT(ddp_tagged, 16, TAGGED_FIELDS);

#define UNTAGGED_FIELDS(F)                                                     \
    F(invalidate_key, RDMA_BE32(4, 31, 0))                                     \
    F(queue, RDMA_BE32(8, 31, 0))                                              \
    F(msn, RDMA_BE32(12, 31, 0))                                               \
    F(offset, RDMA_BE32(16, 31, 0))
RDMA_LAYOUT(ddp_untagged, 20, UNTAGGED_FIELDS);

#define READ_FIELDS(F)                                                         \
    F(sink_key, RDMA_BE32(20, 31, 0))                                          \
    F(sink_address, RDMA_BE64(24, 63, 0))                                      \
    F(length, RDMA_BE32(32, 31, 0))                                            \
    F(source_key, RDMA_BE32(36, 31, 0))                                        \
    F(source_address, RDMA_BE64(40, 63, 0))
RDMA_LAYOUT(rdmap_read, 48, READ_FIELDS);

/* A Terminate's payload starts with this. */
#define TERMINATE_FIELDS(F)                                                    \
    F(layer, RDMA_BE32(0, 31, 28))                                             \
    F(type, RDMA_BE32(0, 27, 24))                                              \
    F(code, RDMA_BE32(0, 23, 16))
RDMA_LAYOUT(rdmap_terminate, 4, TERMINATE_FIELDS);

#define TRAILER_FIELDS(F) F(crc, RDMA_LE32(0, 31, 0))
RDMA_LAYOUT(mpa_trailer, MPA_CRC_SIZE, TRAILER_FIELDS);

static inline bool rdmap_is_tagged(RdmapOpcode opcode)
{
    return opcode == RDMAP_WRITE || opcode == RDMAP_READ_RESPONSE;
}

static inline DdpQueue rdmap_queue(RdmapOpcode opcode)
{
    return opcode == RDMAP_READ_REQUEST ? DDP_READS
           : opcode == RDMAP_TERMINATE  ? DDP_TERMINATES
                                        : DDP_SENDS;
}

/* Of an FPDU whose payload ends at @end. */
static inline uint32_t mpa_size(uint32_t end)
{
    return end + -end % MPA_ALIGNMENT + MPA_CRC_SIZE;
}

/* Adds the length, padding and CRC, and returns the FPDU's size. */
static inline uint32_t mpa_seal(uint8_t *fpdu, uint32_t end)
{
    uint32_t covered = mpa_size(end) - MPA_CRC_SIZE;

    rdma_set(fpdu, iwarp_fpdu.length, end - MPA_LENGTH_SIZE);
    memset(fpdu + end, 0, mpa_size(end) - end);
    rdma_set(fpdu + covered, mpa_trailer.crc, rdma_crc32c(fpdu, covered));
    return mpa_size(end);
}

static inline uint32_t mpa_payload_end(const uint8_t *fpdu)
{
    return MPA_LENGTH_SIZE + rdma_get(fpdu, iwarp_fpdu.length);
}

static inline bool mpa_crc_is_good(const uint8_t *fpdu, uint32_t size)
{
    uint32_t covered = size - MPA_CRC_SIZE;

    return rdma_get(fpdu + covered, mpa_trailer.crc) ==
           rdma_crc32c(fpdu, covered);
}

#endif
