/*
 * Building, parsing and sealing RoCE frames.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/roce.h"
#include "hw/rdma/crc.h"
#include "hw/rdma/wire/framing.h"
#include "hw/rdma/wire/ipv4.h"

#include <net/ethernet.h>
#include <netinet/in.h>

#define ETHERTYPE_ROCE 0x8915
#define IPV4_IN_GID    12

#define ETHERNET_FIELDS(F)                                                     \
    F(destination, RDMA_BE64(0, 63, 16))                                       \
    F(source, RDMA_BE64(4, 47, 0))                                             \
    F(type, RDMA_BE16(12, 15, 0))
RDMA_LAYOUT(ethernet, 14, ETHERNET_FIELDS);

#define VLAN_FIELDS(F)                                                         \
    F(tag, RDMA_BE16(0, 15, 0))                                                \
    F(type, RDMA_BE16(2, 15, 0))
RDMA_LAYOUT(vlan, 4, VLAN_FIELDS);

#define UDP_FIELDS(F)                                                          \
    F(source, RDMA_BE16(0, 15, 0))                                             \
    F(destination, RDMA_BE16(2, 15, 0))                                        \
    F(length, RDMA_BE16(4, 15, 0))                                             \
    F(checksum, RDMA_BE16(6, 15, 0))
RDMA_LAYOUT(udp, 8, UDP_FIELDS);

static const RdmaField icrc = { "icrc", RDMA_LE32(0, 31, 0) };
static const IbGid ipv4_mapped = { { [10] = 0xff, [11] = 0xff } };

/* Where a frame's parts lie. */
typedef struct Outline {
    IbFraming framing;
    bool tagged;
    bool over_ipv4;
    size_t network;
    size_t bth;
    size_t end; /* behind the ICRC; Ethernet may pad further */
} Outline;

static void place_headers(Outline *outline)
{
    outline->network = ethernet_size + (outline->tagged ? vlan_size : 0);
    outline->bth = outline->network +
                   (outline->over_ipv4 ? ipv4_size : ib_grh_size) +
                   (outline->framing == IB_FRAMING_ROCE_V2 ? udp_size : 0);
}

bool roce_is_over_ipv4(const IbHeaders *headers)
{
    return headers->framing == IB_FRAMING_ROCE_V2 &&
           !memcmp(&headers->dgid, &ipv4_mapped, IPV4_IN_GID);
}

static Outline outline_of_headers(const IbHeaders *headers)
{
    Outline outline = {
        .framing = headers->framing,
        .tagged = headers->ethernet.tagged,
        .over_ipv4 = roce_is_over_ipv4(headers),
    };

    place_headers(&outline);
    return outline;
}

/* Reads no further than IB_MAX_HEADERS. */
RDMA_INLINE Outline outline_of_frame(const uint8_t *frame)
{
    unsigned type = rdma_get(frame, ethernet.type);
    Outline outline = { .tagged = type == ETHERTYPE_VLAN };
    const uint8_t *network;
    bool carries_udp;

    if (outline.tagged) {
        type = rdma_get(frame + ethernet_size, vlan.type);
    }
    outline.framing =
        type == ETHERTYPE_ROCE ? IB_FRAMING_ROCE_V1 : IB_FRAMING_ROCE_V2;
    outline.over_ipv4 = type == ETHERTYPE_IP;
    place_headers(&outline);

    network = frame + outline.network;
    if (outline.over_ipv4) {
        outline.end = outline.network + rdma_get(network, ipv4.length);
        carries_udp = rdma_get(network, ipv4.form) == IPV4_WITHOUT_OPTIONS &&
                      rdma_get(network, ipv4.protocol) == IPPROTO_UDP &&
                      !rdma_get(network, ipv4.fragment);
    } else {
        outline.end = outline.network + ib_grh_size +
                      rdma_get(network, ib_grh.payload_length);
        carries_udp = type == ETHERTYPE_IPV6 &&
                      rdma_get(network, ib_grh.next_header) == IPPROTO_UDP;
    }
    if (type != ETHERTYPE_ROCE &&
        (!carries_udp || rdma_get(frame + outline.bth - udp_size,
                                  udp.destination) != ROCE_UDP_PORT)) {
        outline.framing = IB_FRAMING_LOCAL;
    }
    return outline;
}

static bool is_whole(const Outline *outline, size_t size)
{
    return outline->framing != IB_FRAMING_LOCAL && outline->end <= size &&
           outline->end >= outline->bth + ib_bth_size + IB_ICRC_SIZE;
}

IbFraming roce_framing(const uint8_t *frame, size_t size)
{
    RDMA_UNINITIALIZED uint8_t copy[IB_MAX_HEADERS];

    if (size < sizeof(copy)) {
        ib_copy_headers(copy, frame, size);
        frame = copy;
    }
    return outline_of_frame(frame).framing;
}

uint64_t roce_destination(const uint8_t *frame)
{
    return rdma_get(frame, ethernet.destination);
}

size_t roce_prefix_size(const IbHeaders *headers)
{
    return outline_of_headers(headers).bth;
}

static void build_ipv4(const IbHeaders *headers, uint8_t *header, size_t length)
{
    rdma_set(header, ipv4.form, IPV4_WITHOUT_OPTIONS);
    rdma_set(header, ipv4.tos, headers->traffic_class);
    rdma_set(header, ipv4.length, length);
    rdma_set(header, ipv4.flags, IPV4_DONT_FRAGMENT);
    rdma_set(header, ipv4.ttl, headers->hop_limit);
    rdma_set(header, ipv4.protocol, IPPROTO_UDP);
    rdma_set_bytes(header, ipv4.source, headers->sgid.bytes + IPV4_IN_GID);
    rdma_set_bytes(header, ipv4.destination, headers->dgid.bytes + IPV4_IN_GID);
    rdma_set(header, ipv4.checksum, ipv4_checksum(header));
}

void roce_build_prefix(const IbHeaders *headers, uint8_t *frame, size_t size)
{
    const IbEthernet *addresses = &headers->ethernet;
    Outline outline = outline_of_headers(headers);
    bool routable = outline.framing == IB_FRAMING_ROCE_V2;
    unsigned type = !routable           ? ETHERTYPE_ROCE
                    : outline.over_ipv4 ? ETHERTYPE_IP
                                        : ETHERTYPE_IPV6;

    rdma_set(frame, ethernet.destination, addresses->destination);
    rdma_set(frame, ethernet.source, addresses->source);
    rdma_set(frame, ethernet.type, outline.tagged ? ETHERTYPE_VLAN : type);
    if (outline.tagged) {
        rdma_set(frame + ethernet_size, vlan.tag, addresses->tag);
        rdma_set(frame + ethernet_size, vlan.type, type);
    }
    if (outline.over_ipv4) {
        build_ipv4(headers, frame + outline.network, size - outline.network);
    } else {
        ib_build_grh(headers, frame + outline.network,
                     routable ? IPPROTO_UDP : IB_GRH_NEXT_BTH,
                     size - outline.network - ib_grh_size);
    }
    if (routable) {
        uint8_t *header = frame + outline.bth - udp_size;

        rdma_set(header, udp.source, addresses->udp_source_port);
        rdma_set(header, udp.destination, ROCE_UDP_PORT);
        rdma_set(header, udp.length, size - outline.bth + udp_size);
    }
}

/* What routers may change counts as ones, and so does a made-up LRH. */
G_GNUC_NO_INLINE
static uint32_t compute_icrc(const Outline *outline, const uint8_t *frame)
{
    uint8_t masked[ib_lrh_size + IB_MAX_HEADERS];
    uint8_t *network = masked + ib_lrh_size;
    uint8_t *bth = network + (outline->bth - outline->network);
    size_t body = outline->bth + ib_bth_size;

    memset(masked, UINT8_MAX, ib_lrh_size);
    memcpy(network, frame + outline->network, body - outline->network);
    if (outline->over_ipv4) {
        rdma_set(network, ipv4.tos, UINT64_MAX);
        rdma_set(network, ipv4.ttl, UINT64_MAX);
        rdma_set(network, ipv4.checksum, UINT64_MAX);
    } else {
        rdma_set(network, ib_grh.traffic_class, UINT64_MAX);
        rdma_set(network, ib_grh.flow_label, UINT64_MAX);
        rdma_set(network, ib_grh.hop_limit, UINT64_MAX);
    }
    if (outline->framing == IB_FRAMING_ROCE_V2) {
        rdma_set(bth - udp_size, udp.checksum, UINT64_MAX);
    }
    rdma_set(bth, ib_bth.congestion, UINT64_MAX);
    return rdma_crc32(rdma_crc32(0, masked, bth + ib_bth_size - masked),
                      frame + body, outline->end - IB_ICRC_SIZE - body);
}

/* The frame's ICRC if it is RoCE and that is zero, with the true @value. */
static uint8_t *find_unset_icrc(uint8_t *frame, size_t size, uint32_t *value)
{
    RDMA_UNINITIALIZED uint8_t copy[IB_MAX_HEADERS];
    Outline outline;

    ib_copy_headers(copy, frame, size);
    outline = outline_of_frame(copy);
    if (!is_whole(&outline, size) ||
        rdma_get(frame + outline.end - IB_ICRC_SIZE, icrc)) {
        return NULL;
    }
    *value = compute_icrc(&outline, frame);
    return frame + outline.end - IB_ICRC_SIZE;
}

void roce_seal(uint8_t *frame, size_t size)
{
    uint32_t value;
    uint8_t *field = find_unset_icrc(frame, size, &value);

    if (field) {
        rdma_set(field, icrc, value);
    }
}

void roce_admit(uint8_t *frame, size_t size)
{
    uint32_t value;
    uint8_t *field = find_unset_icrc(frame, size, &value);

    /* From outside, zero is just a wrong value. Keep it wrong, but not zero. */
    if (field && value) {
        rdma_set(field, icrc, value == 1 ? 2 : 1);
    }
}

/* A receive's 40 bytes for the GRH end with the IPv4 header. */
static void parse_ipv4(IbPacket *packet, const uint8_t *header)
{
    IbHeaders *headers = &packet->headers;

    headers->traffic_class = rdma_get(header, ipv4.tos);
    headers->hop_limit = rdma_get(header, ipv4.ttl);
    headers->flow_label = 0;
    headers->sgid = headers->dgid = ipv4_mapped;
    rdma_get_bytes(header, ipv4.source, headers->sgid.bytes + IPV4_IN_GID);
    rdma_get_bytes(header, ipv4.destination, headers->dgid.bytes + IPV4_IN_GID);
    memset(packet->grh, 0, ib_grh_size - ipv4_size);
    memcpy(packet->grh + ib_grh_size - ipv4_size, header, ipv4_size);
}

static void parse_ethernet(IbHeaders *headers, const Outline *outline,
                           const uint8_t *frame)
{
    headers->framing = outline->framing;
    headers->has_grh = true;
    headers->vl = headers->sl = headers->dlid = headers->slid = 0;
    headers->ethernet = (IbEthernet){
        .destination = rdma_get(frame, ethernet.destination),
        .source = rdma_get(frame, ethernet.source),
        .tagged = outline->tagged,
        .tag = outline->tagged ? rdma_get(frame + ethernet_size, vlan.tag) : 0,
    };
    if (outline->framing == IB_FRAMING_ROCE_V2) {
        headers->ethernet.udp_source_port =
            rdma_get(frame + outline->bth - udp_size, udp.source);
    }
}

const char *roce_packet_parse(IbPacket *packet, const uint8_t *frame,
                              size_t size)
{
    RDMA_UNINITIALIZED uint8_t copy[IB_MAX_HEADERS];
    Outline outline;
    uint32_t carried;

    ib_copy_headers(copy, frame, size);
    outline = outline_of_frame(copy);
    if (!is_whole(&outline, size)) {
        return "its length does not match its headers";
    }
    carried = rdma_get(frame + outline.end - IB_ICRC_SIZE, icrc);
    if (carried && carried != compute_icrc(&outline, frame)) {
        return "its ICRC is wrong";
    }
    parse_ethernet(&packet->headers, &outline, copy);
    if (!outline.over_ipv4) {
        ib_parse_grh(packet, copy + outline.network);
    } else if (ipv4_checksum(copy + outline.network)) {
        return "its IPv4 checksum is wrong";
    } else {
        parse_ipv4(packet, copy + outline.network);
    }
    return ib_parse_transport(packet, frame, copy, outline.bth,
                              outline.end - IB_ICRC_SIZE);
}
