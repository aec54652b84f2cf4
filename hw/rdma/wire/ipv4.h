/*
 * The IPv4 header.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_WIRE_IPV4_H
#define HW_RDMA_WIRE_IPV4_H

#include "hw/rdma/crc.h"

#define IPV4_WITHOUT_OPTIONS 0x45
#define IPV4_DONT_FRAGMENT   0x4000

#define IPV4_FIELDS(F)                                                         \
    F(form, RDMA_U8(0, 7, 0))                                                  \
    F(version, RDMA_U8(0, 7, 4))                                               \
    F(words, RDMA_U8(0, 3, 0))                                                 \
    F(tos, RDMA_U8(1, 7, 0))                                                   \
    F(length, RDMA_BE16(2, 15, 0))                                             \
    F(id, RDMA_BE16(4, 15, 0))                                                 \
    F(flags, RDMA_BE16(6, 15, 0))                                              \
    F(fragment, RDMA_BE16(6, 13, 0))                                           \
    F(ttl, RDMA_U8(8, 7, 0))                                                   \
    F(protocol, RDMA_U8(9, 7, 0))                                              \
    F(checksum, RDMA_BE16(10, 15, 0))                                          \
    F(source_number, RDMA_BE32(12, 31, 0))                                     \
    F(destination_number, RDMA_BE32(16, 31, 0))                                \
    F(addresses, RDMA_BYTES(12, 8))                                            \
    F(source, RDMA_BYTES(12, 4))                                               \
    F(destination, RDMA_BYTES(16, 4))
RDMA_LAYOUT(ipv4, 20, IPV4_FIELDS);

/* Of a header without options. Zero if its checksum is right. */
static inline uint16_t ipv4_checksum(const uint8_t *header)
{
    return rdma_checksum_finish(rdma_checksum_add(header, ipv4_size));
}

#endif
