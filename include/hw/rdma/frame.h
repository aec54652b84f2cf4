/*
 * Ethernet frames and their offloads: classification, checksums, TCP
 * segmentation, VLAN tags and the RSS hash. Frames are in private memory.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_FRAME_H
#define HW_RDMA_FRAME_H

#include "hw/rdma/work.h"

#define RDMA_ETHERNET_FIELDS(F)                                                \
    F(destination, RDMA_BE64(0, 63, 16))                                       \
    F(source, RDMA_BE64(4, 47, 0))                                             \
    F(type, RDMA_BE16(12, 15, 0))
RDMA_LAYOUT(rdma_ethernet, 14, RDMA_ETHERNET_FIELDS);

/* A tag takes the place of the type, and moves it back. */
#define RDMA_TAG_FIELDS(F)                                                     \
    F(type, RDMA_BE16(12, 15, 0))                                              \
    F(tag, RDMA_BE16(14, 15, 0))
RDMA_LAYOUT(rdma_tagged, 16, RDMA_TAG_FIELDS);

#define RDMA_TAG_SIZE           4
#define RDMA_TAG_OFFSET         12
#define RDMA_TAG_VLAN_MASK      0xfff
#define RDMA_TAG_PRIORITY_SHIFT 13
#define RDMA_TAG_CUSTOMER       0x8100
#define RDMA_TAG_SERVICE        0x88a8

#define RDMA_FRAME_MIN_SIZE 60
#define RDMA_FCS_SIZE       4
#define RDMA_MAC_BROADCAST  UINT64_C(0xffffffffffff)
#define RDMA_RSS_KEY_SIZE   40

/* What steering looks at. Whatever a frame lacks is zero. */
typedef struct RdmaFlow {
    uint64_t destination;
    uint64_t source;
    uint16_t tag;  /* the outer one */
    uint16_t type; /* behind the tags */
    uint32_t ipv4_destination;
    uint32_t ipv4_source;
    uint8_t protocol; /* TCP or UDP, with a whole header; not for fragments */
    uint16_t destination_port;
    uint16_t source_port;
} RdmaFlow;

typedef struct RdmaFrame {
    uint8_t *data;
    size_t size;
    RdmaFlow flow;
    uint16_t tag_type; /* 0 if untagged */

    /* Set only if the IP header lies inside the frame. */
    bool ipv4;
    bool ipv6;
    bool fragment;
    bool truncated;      /* it can be steered, but has no checksums */
    uint8_t ip_protocol; /* any, behind IPv6's extension headers */
    uint8_t traffic_class;
    uint8_t hop_limit;
    uint32_t flow_label;
    uint16_t tcp_flags;
    const uint8_t *addresses; /* the source's, then the destination's */
    size_t address_size;
    /* Offsets; @transport_end excludes the frame's padding. */
    size_t network;
    size_t transport;
    size_t payload; /* of TCP or UDP */
    size_t transport_end;

    /* From rdma_frame_verify(). IPv6 headers, having no checksum, are good. */
    bool network_good;
    bool transport_good;
    uint32_t hash; /* for a receiver to set */
} RdmaFrame;

typedef enum RdmaHashInput {
    RDMA_HASH_IPV4 = 1 << 0,
    RDMA_HASH_IPV4_TCP = 1 << 1,
    RDMA_HASH_IPV4_UDP = 1 << 2,
    RDMA_HASH_IPV6 = 1 << 3,
    RDMA_HASH_IPV6_TCP = 1 << 4,
    RDMA_HASH_IPV6_UDP = 1 << 5,
} RdmaHashInput;

static inline bool rdma_mac_is_group(uint64_t mac)
{
    return mac >> 40 & 1;
}

/* The type of the frame's outer tag, or 0. Reads only the Ethernet header. */
static inline uint16_t rdma_frame_tag_type(const uint8_t *data)
{
    uint16_t type = rdma_get(data, rdma_tagged.type);

    return type == RDMA_TAG_CUSTOMER || type == RDMA_TAG_SERVICE ? type : 0;
}

/* @size is at least that of an Ethernet header. */
void rdma_frame_parse(RdmaFrame *frame, uint8_t *data, size_t size);
void rdma_frame_verify(RdmaFrame *frame);
bool rdma_flow_matches(const RdmaFlow *flow, const RdmaFlow *value,
                       const RdmaFlow *mask);
/* Of at most RDMA_RSS_KEY_SIZE - 4 bytes. */
uint32_t rdma_toeplitz(const uint8_t key[RDMA_RSS_KEY_SIZE],
                       const uint8_t *input, size_t size);
/* Sets the Toeplitz hash. False if none of the RdmaHashInput bits applies. */
bool rdma_frame_hash(RdmaFrame *frame, unsigned inputs,
                     const uint8_t key[RDMA_RSS_KEY_SIZE]);

/* Computes those that @offloads asks for and the frame has, from scratch. */
void rdma_frame_add_checksums(uint8_t *data, size_t size,
                              const RdmaOffloads *offloads);
/*
 * Turns the headers of a large send, followed by its payload from @offset on,
 * into a TCP segment with checksums. False if they are not TCP's over IP, or
 * UDP's where @offloads allows that; a UDP header keeps its length.
 */
bool rdma_frame_make_segment(uint8_t *data, size_t size,
                             const RdmaOffloads *offloads, uint32_t offset,
                             bool last);
/* Needs RDMA_TAG_SIZE bytes of room before @data; returns the new start. */
uint8_t *rdma_frame_insert_tag(uint8_t *data, uint16_t type, uint16_t tag);

/* For RdmaEngine.datagram_offloads. */
extern const struct RdmaDatagramOffloads rdma_ipoib_offloads;

#endif
