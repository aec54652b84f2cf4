/*
 * Ethernet offloads, on QEMU's packet helpers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/frame.h"
#include "hw/rdma/crc.h"
#include "net/checksum.h"
#include "net/eth.h"

#define IP_FIELD(name)  offsetof(struct ip_header, name)
#define IP6_FIELD(name) offsetof(struct ip6_header, name)
#define TCP_FIELD(name) offsetof(struct tcp_header, name)
#define UDP_FIELD(name) offsetof(struct udp_header, name)

/* The byte of a TCP header that has these flags. */
#define TCP_FLAGS     (TCP_FIELD(th_offset_flags) + 1)
#define TCP_FLAG_BITS 0x1ff

/* Where QEMU finds the headers. It does not compare lengths with the frame. */
typedef struct Outline {
    bool ipv4;
    bool ipv6;
    size_t network;
    size_t transport;
    size_t payload;
    eth_ip4_hdr_info ip4;
    eth_ip6_hdr_info ip6;
    eth_l4_hdr_info l4;
} Outline;

static void outline_frame(Outline *outline, uint8_t *data, size_t size)
{
    const struct iovec whole = { data, size };

    eth_get_protocols(&whole, 1, 0, &outline->ipv4, &outline->ipv6,
                      &outline->network, &outline->transport, &outline->payload,
                      &outline->ip6, &outline->ip4, &outline->l4);
}

static void parse_transport(RdmaFrame *frame, const Outline *outline)
{
    size_t size = frame->transport_end - frame->transport;
    const uint8_t *header = frame->data + frame->transport;

    if (outline->l4.proto == ETH_L4_HDR_PROTO_TCP &&
        size >= sizeof(struct tcp_header)) {
        frame->flow.protocol = IP_PROTO_TCP;
        frame->tcp_flags =
            lduw_be_p(header + TCP_FIELD(th_offset_flags)) & TCP_FLAG_BITS;
    } else if (outline->l4.proto == ETH_L4_HDR_PROTO_UDP &&
               size >= sizeof(struct udp_header)) {
        frame->flow.protocol = IP_PROTO_UDP;
    } else {
        return;
    }
    frame->payload = outline->payload;
    frame->flow.source_port = lduw_be_p(header + UDP_FIELD(uh_sport));
    frame->flow.destination_port = lduw_be_p(header + UDP_FIELD(uh_dport));
}

static void parse_network(RdmaFrame *frame, const Outline *outline)
{
    const uint8_t *header = frame->data + outline->network;
    size_t length = outline->ipv4 ? (size_t)lduw_be_p(header + IP_FIELD(ip_len))
                                  : lduw_be_p(header + IP6_FIELD(ip6_plen)) +
                                        sizeof(struct ip6_header);
    size_t end = MIN(outline->network + length, frame->size);

    if (outline->transport > end ||
        outline->transport < outline->network + sizeof(struct ip_header)) {
        return;
    }
    frame->ipv4 = outline->ipv4;
    frame->ipv6 = outline->ipv6;
    frame->fragment =
        outline->ipv4 ? outline->ip4.fragment : outline->ip6.fragment;
    frame->network = outline->network;
    frame->transport = outline->transport;
    frame->transport_end = end;
    frame->truncated = end < outline->network + length;
    if (frame->ipv4) {
        frame->flow.ipv4_source = ldl_be_p(header + IP_FIELD(ip_src));
        frame->flow.ipv4_destination = ldl_be_p(header + IP_FIELD(ip_dst));
        frame->ip_protocol = header[IP_FIELD(ip_p)];
        frame->traffic_class = header[IP_FIELD(ip_tos)];
        frame->hop_limit = header[IP_FIELD(ip_ttl)];
        frame->addresses = header + IP_FIELD(ip_src);
        frame->address_size = sizeof(uint32_t);
    } else {
        /* A GRH is an IPv6 header. */
        frame->ip_protocol = outline->ip6.l4proto;
        frame->traffic_class = rdma_get(header, ib_grh.traffic_class);
        frame->hop_limit = rdma_get(header, ib_grh.hop_limit);
        frame->flow_label = rdma_get(header, ib_grh.flow_label);
        frame->addresses = header + IP6_FIELD(ip6_src);
        frame->address_size = sizeof(struct in6_address);
    }
    parse_transport(frame, outline);
}

void rdma_frame_parse(RdmaFrame *frame, uint8_t *data, size_t size)
{
    Outline outline;

    *frame = (RdmaFrame){
        .data = data,
        .size = size,
        .flow.destination = rdma_get(data, rdma_ethernet.destination),
        .flow.source = rdma_get(data, rdma_ethernet.source),
    };
    if (size >= rdma_ethernet_size + RDMA_TAG_SIZE &&
        rdma_frame_tag_type(data)) {
        frame->tag_type = rdma_frame_tag_type(data);
        frame->flow.tag = rdma_get(data, rdma_tagged.tag);
    }
    outline_frame(&outline, data, size);
    if (outline.network <= size) {
        frame->flow.type = lduw_be_p(data + outline.network - sizeof(uint16_t));
    }
    if (outline.ipv4 || outline.ipv6) {
        parse_network(frame, &outline);
    }
}

static uint32_t transport_sum(const RdmaFrame *frame)
{
    const uint8_t *network = frame->data + frame->network;
    size_t size = frame->transport_end - frame->transport;
    /* The two addresses are adjacent; the rest of the pseudo-header is sums. */
    uint32_t addresses =
        frame->ipv4 ? rdma_checksum_add(network + IP_FIELD(ip_src),
                                        2 * sizeof(uint32_t))
                    : rdma_checksum_add(network + IP6_FIELD(ip6_src),
                                        2 * sizeof(struct in6_address));

    return addresses + frame->flow.protocol + size +
           rdma_checksum_add(frame->data + frame->transport, size);
}

static uint16_t network_checksum(const RdmaFrame *frame)
{
    return net_raw_checksum(frame->data + frame->network,
                            frame->transport - frame->network);
}

static uint8_t *transport_checksum(const RdmaFrame *frame)
{
    return frame->data + frame->transport +
           (frame->flow.protocol == IP_PROTO_TCP ? TCP_FIELD(th_sum)
                                                 : UDP_FIELD(uh_sum));
}

void rdma_frame_verify(RdmaFrame *frame)
{
    bool optional = frame->ipv4 && frame->flow.protocol == IP_PROTO_UDP;

    if (frame->truncated) {
        return;
    }
    frame->network_good =
        frame->ipv6 || (frame->ipv4 && !network_checksum(frame));
    frame->transport_good =
        frame->flow.protocol &&
        ((optional && !lduw_be_p(transport_checksum(frame))) ||
         !net_checksum_finish(transport_sum(frame)));
}

static void add_checksums(const RdmaFrame *frame, bool network, bool transport)
{
    if (frame->truncated) {
        return;
    }
    if (network && frame->ipv4) {
        uint8_t *field = frame->data + frame->network + IP_FIELD(ip_sum);

        stw_be_p(field, 0);
        stw_be_p(field, network_checksum(frame));
    }
    if (transport && frame->flow.protocol) {
        uint8_t *field = transport_checksum(frame);
        uint32_t sum;

        stw_be_p(field, 0);
        sum = transport_sum(frame);
        stw_be_p(field, frame->flow.protocol == IP_PROTO_UDP
                            ? net_checksum_finish_nozero(sum)
                            : net_checksum_finish(sum));
    }
}

void rdma_frame_add_checksums(uint8_t *data, size_t size,
                              const RdmaOffloads *offloads)
{
    RdmaFrame frame;

    if (offloads->network_checksum || offloads->transport_checksum) {
        rdma_frame_parse(&frame, data, size);
        add_checksums(&frame, offloads->network_checksum,
                      offloads->transport_checksum);
    }
}

/* net_tx_pkt would do this, but cannot stop halfway when the link is full. */
bool rdma_frame_make_segment(uint8_t *data, size_t size,
                             const RdmaOffloads *offloads, uint32_t offset,
                             bool last)
{
    uint8_t *network;
    uint8_t *tcp;
    Outline outline;
    RdmaFrame frame;
    bool udp;

    outline_frame(&outline, data, offloads->header_size);
    udp = offloads->segments_udp && outline.l4.proto == ETH_L4_HDR_PROTO_UDP;
    if ((!udp && outline.l4.proto != ETH_L4_HDR_PROTO_TCP) ||
        outline.payload != offloads->header_size) {
        return false;
    }
    network = data + outline.network;
    tcp = data + outline.transport;
    if (outline.ipv4) {
        stw_be_p(network + IP_FIELD(ip_len), size - outline.network);
        stw_be_p(network + IP_FIELD(ip_id),
                 lduw_be_p(network + IP_FIELD(ip_id)) +
                     offset / offloads->segment_size);
    } else {
        stw_be_p(network + IP6_FIELD(ip6_plen),
                 size - outline.network - sizeof(struct ip6_header));
    }
    if (!udp) {
        stl_be_p(tcp + TCP_FIELD(th_seq),
                 ldl_be_p(tcp + TCP_FIELD(th_seq)) + offset);
        tcp[TCP_FLAGS] &=
            ~((last ? 0 : TH_FIN | TH_PUSH) | (offset ? TH_CWR : 0));
    }
    rdma_frame_parse(&frame, data, size);
    add_checksums(&frame, true, true);
    return frame.flow.protocol == (udp ? IP_PROTO_UDP : IP_PROTO_TCP);
}

uint8_t *rdma_frame_insert_tag(uint8_t *data, uint16_t type, uint16_t tag)
{
    uint8_t *start = memmove(data - RDMA_TAG_SIZE, data, RDMA_TAG_OFFSET);

    rdma_set(start, rdma_tagged.type, type);
    rdma_set(start, rdma_tagged.tag, tag);
    return start;
}

bool rdma_flow_matches(const RdmaFlow *flow, const RdmaFlow *value,
                       const RdmaFlow *mask)
{
#define DIFFERS(name) ((flow->name ^ value->name) & mask->name)
    return !(DIFFERS(destination) || DIFFERS(source) || DIFFERS(tag) ||
             DIFFERS(type) || DIFFERS(ipv4_destination) ||
             DIFFERS(ipv4_source) || DIFFERS(protocol) ||
             DIFFERS(destination_port) || DIFFERS(source_port));
#undef DIFFERS
}

static bool hashes_ports(const RdmaFrame *frame, unsigned inputs)
{
    switch (frame->flow.protocol) {
    case IP_PROTO_TCP:
        return inputs & (frame->ipv4 ? RDMA_HASH_IPV4_TCP : RDMA_HASH_IPV6_TCP);
    case IP_PROTO_UDP:
        return inputs & (frame->ipv4 ? RDMA_HASH_IPV4_UDP : RDMA_HASH_IPV6_UDP);
    default:
        return false;
    }
}

uint32_t rdma_toeplitz(const uint8_t key[RDMA_RSS_KEY_SIZE],
                       const uint8_t *input, size_t size)
{
    uint32_t aligned_key[RDMA_RSS_KEY_SIZE / sizeof(uint32_t)];
    net_toeplitz_key state;
    uint32_t hash = 0;

    net_toeplitz_key_init(&state, memcpy(aligned_key, key, RDMA_RSS_KEY_SIZE));
    net_toeplitz_add(&hash, (uint8_t *)input, size, &state);
    return hash;
}

bool rdma_frame_hash(RdmaFrame *frame, unsigned inputs,
                     const uint8_t key[RDMA_RSS_KEY_SIZE])
{
    bool ports = hashes_ports(frame, inputs);
    uint8_t input[RDMA_RSS_KEY_SIZE];
    uint8_t *end;

    frame->hash = 0;
    if (!frame->addresses ||
        !(ports || inputs & (frame->ipv4 ? RDMA_HASH_IPV4 : RDMA_HASH_IPV6))) {
        return false;
    }
    end = mempcpy(input, frame->addresses, 2 * frame->address_size);
    if (ports) {
        end =
            mempcpy(end, frame->data + frame->transport, 2 * sizeof(uint16_t));
    }
    frame->hash = rdma_toeplitz(key, input, end - input);
    return true;
}
