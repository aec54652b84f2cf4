/*
 * RoCE frames: InfiniBand's transport headers behind Ethernet and a GRH (v1),
 * or behind IP and UDP (v2).
 *
 * Inside a fabric a frame's ICRC may be zero, which means that it was not
 * computed. Whatever lets frames out calls roce_seal(), and whatever lets them
 * in roce_admit(); a receiver checks every ICRC that is not zero.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_ROCE_H
#define HW_RDMA_ROCE_H

#include "hw/rdma/packet.h"

#define ROCE_UDP_PORT 4791
/* The bits that every source port has. */
#define ROCE_DYNAMIC_PORTS 0xc000

/* IB_FRAMING_LOCAL if it is not RoCE. A first look, which proves nothing. */
IbFraming roce_framing(const uint8_t *frame, size_t size);
/* Like ib_packet_parse(). Also fails on a wrong ICRC. */
const char *roce_packet_parse(IbPacket *packet, const uint8_t *frame,
                              size_t size);

bool roce_is_over_ipv4(const IbHeaders *headers);
uint64_t roce_destination(const uint8_t *frame);

/* These two take any frame, in private memory, and leave all but RoCE alone. */
void roce_seal(uint8_t *frame, size_t size);
void roce_admit(uint8_t *frame, size_t size);

#endif
