/*
 * Builds TCP and UDP frames, with checksums that owe nothing to the adapter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <arpa/inet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>

#include "buffer.h"
#include "raw.h"

#define VLAN 5

const uint8_t raw_target[ETH_ALEN] = { 0x02, 0, 0, 0x74, 0x71, 0x01 };
static const uint8_t sender[ETH_ALEN] = { 0x02, 0, 0, 0x74, 0x71, 0x02 };

static void append(Frame *frame, const void *data, size_t size)
{
    memcpy(frame->data + frame->size, data, size);
    frame->size += size;
}

static void append_word(Frame *frame, uint16_t value)
{
    append(frame, &(uint16_t){ htons(value) }, sizeof(value));
}

static void append_network(Frame *frame, uint8_t protocol, size_t payload)
{
    struct ip6_hdr ipv6 = {
        .ip6_flow = htonl(6u << 28),
        .ip6_plen = htons(payload),
        .ip6_nxt = protocol,
        .ip6_hlim = 1,
    };
    struct iphdr ipv4 = {
        .version = 4,
        .ihl = sizeof(ipv4) / 4,
        .tot_len = htons(sizeof(ipv4) + payload),
        .ttl = 1,
        .protocol = protocol,
        .saddr = inet_addr("192.0.2.1"),
        .daddr = inet_addr("192.0.2.2"),
    };

    if (frame->shape & SHAPE_IPV6) {
        inet_pton(AF_INET6, "2001:db8::1", &ipv6.ip6_src);
        inet_pton(AF_INET6, "2001:db8::2", &ipv6.ip6_dst);
        append(frame, &ipv6, sizeof(ipv6));
    } else {
        append(frame, &ipv4, sizeof(ipv4));
    }
}

static uint16_t sum_over(uint32_t sum, const uint8_t *data, size_t size)
{
    return ntohs(checksum_of(add_words(sum, data, size)));
}

static void put_checksums(Frame *frame, uint16_t network, uint16_t transport)
{
    size_t offset = frame->shape & SHAPE_TCP ? offsetof(struct tcphdr, check)
                                             : offsetof(struct udphdr, check);

    if (!(frame->shape & SHAPE_IPV6)) {
        memcpy(frame->data + frame->network + offsetof(struct iphdr, check),
               &(uint16_t){ htons(network) }, sizeof(network));
    }
    memcpy(frame->data + frame->transport + offset,
           &(uint16_t){ htons(transport) }, sizeof(transport));
}

/* The addresses end either IP header, so the pseudo-header starts with them. */
static void add_checksums(Frame *frame, uint8_t protocol)
{
    size_t addresses = frame->network + (frame->shape & SHAPE_IPV6
                                             ? offsetof(struct ip6_hdr, ip6_src)
                                             : offsetof(struct iphdr, saddr));

    put_checksums(frame,
                  sum_over(0, frame->data + frame->network,
                           frame->transport - frame->network),
                  sum_over(protocol + frame->size - frame->transport,
                           frame->data + addresses, frame->size - addresses));
}

Frame frame_new(unsigned shape, uint16_t port)
{
    struct tcphdr tcp = { .source = htons(1),
                          .dest = htons(port),
                          .doff = sizeof(tcp) / 4,
                          .ack = 1 };
    struct udphdr udp = { .source = htons(1),
                          .dest = htons(port),
                          .len = htons(sizeof(udp) + RAW_PAYLOAD) };
    bool is_tcp = shape & SHAPE_TCP;
    uint8_t protocol = is_tcp ? IPPROTO_TCP : IPPROTO_UDP;
    size_t header_size = is_tcp ? sizeof(tcp) : sizeof(udp);
    Frame frame = { .shape = shape };

    append(&frame, raw_target, ETH_ALEN);
    append(&frame, sender, ETH_ALEN);
    if (shape & SHAPE_TAGGED) {
        append_word(&frame, ETHERTYPE_VLAN);
        append_word(&frame, VLAN);
    }
    append_word(&frame, shape & SHAPE_IPV6 ? ETHERTYPE_IPV6 : ETHERTYPE_IP);
    frame.network = frame.size;
    append_network(&frame, protocol, header_size + RAW_PAYLOAD);
    frame.transport = frame.size;
    append(&frame, is_tcp ? (void *)&tcp : &udp, header_size);
    for (int i = 0; i < RAW_PAYLOAD; i++) {
        frame.data[frame.size++] = port + 7 * i;
    }
    add_checksums(&frame, protocol);
    return frame;
}

Frame frame_with_checksums(Frame frame, uint16_t value)
{
    put_checksums(&frame, value, value);
    return frame;
}
