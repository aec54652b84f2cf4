/*
 * The CRCs of InfiniBand, Ethernet and MPA, and the Internet checksum.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_CRC_H
#define HW_RDMA_CRC_H

#include "hw/rdma/packet.h"

#define IB_CRCS_SIZE (IB_ICRC_SIZE + IB_VCRC_SIZE)

/*
 * Writes the CRCs of the @size bytes of @packet after them, and returns the
 * new size. A raw packet has no ICRC.
 */
size_t ib_append_crcs(uint8_t *packet, size_t size);

/* Ethernet's CRC, which the ICRC is too. @crc is 0, or that of earlier data. */
uint32_t rdma_crc32(uint32_t crc, const uint8_t *data, size_t size);
uint32_t rdma_crc32c(const uint8_t *data, size_t size);

/* The ones' complement sum of big-endian words. Sums may be added up. */
uint32_t rdma_checksum_add(const uint8_t *data, size_t size);
/* Zero if what was summed includes a checksum that is right. */
uint16_t rdma_checksum_finish(uint32_t sum);

#endif
