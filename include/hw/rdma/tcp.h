/*
 * TCP segments in untagged IPv4 frames.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_TCP_H
#define HW_RDMA_TCP_H

#include "hw/rdma/field.h"

/* Ethernet, IP and TCP: without options, and with the most. */
#define RDMA_TCP_HEADERS     54
#define RDMA_TCP_MAX_HEADERS 134

typedef enum RdmaTcpFlag {
    RDMA_TCP_FIN = 1 << 0,
    RDMA_TCP_SYN = 1 << 1,
    RDMA_TCP_RST = 1 << 2,
    RDMA_TCP_PSH = 1 << 3,
    RDMA_TCP_ACK = 1 << 4,
} RdmaTcpFlag;

/* Without padding, so that it can be compared whole. */
typedef struct RdmaTcpFlow {
    uint32_t source;
    uint32_t destination;
    uint16_t source_port;
    uint16_t destination_port;
} RdmaTcpFlow;

/* In host order. */
typedef struct RdmaTcpSegment {
    uint64_t source_mac;
    uint64_t destination_mac;
    RdmaTcpFlow flow;
    uint8_t tos; /* these three are not parsed */
    uint8_t ttl;
    uint16_t id;
    uint32_t sequence;
    uint32_t acknowledged;
    uint16_t window;
    uint8_t flags;
    const uint8_t *payload;
    uint32_t size;
} RdmaTcpSegment;

size_t rdma_tcp_frame_size(const RdmaTcpSegment *segment);
/* With checksums and padding. Only writes to @frame. */
void rdma_tcp_build(const RdmaTcpSegment *segment, uint8_t *frame);
/* False if it is anything else. Reads RDMA_TCP_MAX_HEADERS bytes at most. */
bool rdma_tcp_parse(RdmaTcpSegment *segment, const uint8_t *frame, size_t size);
/* Both checksums of the frame that @segment was parsed from. */
bool rdma_tcp_verify(const RdmaTcpSegment *segment, const uint8_t *frame);

#endif
