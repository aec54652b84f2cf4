/*
 * What the builders and parsers of each framing share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_WIRE_FRAMING_H
#define HW_RDMA_WIRE_FRAMING_H

#include "hw/rdma/packet.h"

#define IB_GRH_NEXT_BTH 0x1b

/* packet.c. An IPv6 header is a GRH with another @next_header. */
void ib_build_grh(const IbHeaders *headers, uint8_t *grh, unsigned next_header,
                  size_t length);
void ib_parse_grh(IbPacket *packet, const uint8_t *grh);
/* Takes what is there of the first IB_MAX_HEADERS bytes; the rest is zero. */
void ib_copy_headers(uint8_t *copy, const uint8_t *data, size_t size);
/* From the BTH, at @offset of @data and its @copy, to the padding's @end. */
const char *ib_parse_transport(IbPacket *packet, const uint8_t *data,
                               const uint8_t *copy, size_t offset, size_t end);

/* roce.c: the headers before the BTH. @size is that of the whole frame. */
size_t roce_prefix_size(const IbHeaders *headers);
void roce_build_prefix(const IbHeaders *headers, uint8_t *frame, size_t size);

#endif
