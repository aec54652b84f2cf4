/*
 * Building, parsing and verifying TCP segments.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/tcp.h"
#include "hw/rdma/frame.h"
#include "hw/rdma/wire/ipv4.h"

#include <net/ethernet.h>
#include <netinet/in.h>

#define WORD 4

#define TCP_FIELDS(F)                                                          \
    F(source, RDMA_BE16(0, 15, 0))                                             \
    F(destination, RDMA_BE16(2, 15, 0))                                        \
    F(sequence, RDMA_BE32(4, 31, 0))                                           \
    F(acknowledged, RDMA_BE32(8, 31, 0))                                       \
    F(words, RDMA_U8(12, 7, 4))                                                \
    F(flags, RDMA_U8(13, 7, 0))                                                \
    F(window, RDMA_BE16(14, 15, 0))                                            \
    F(checksum, RDMA_BE16(16, 15, 0))
RDMA_LAYOUT(tcp, 20, TCP_FIELDS);

static_assert(RDMA_TCP_HEADERS == rdma_ethernet_size + ipv4_size + tcp_size);

size_t rdma_tcp_frame_size(const RdmaTcpSegment *segment)
{
    return MAX(RDMA_TCP_HEADERS + segment->size, RDMA_FRAME_MIN_SIZE);
}

static uint16_t tcp_checksum(const uint8_t *network, const uint8_t *header,
                             size_t header_size, const RdmaTcpSegment *segment)
{
    return rdma_checksum_finish(
        rdma_checksum_add(network + ipv4.addresses.offset,
                          ipv4.addresses.size) +
        IPPROTO_TCP + header_size + segment->size +
        rdma_checksum_add(header, header_size) +
        rdma_checksum_add(segment->payload, segment->size));
}

void rdma_tcp_build(const RdmaTcpSegment *segment, uint8_t *frame)
{
    uint8_t start[RDMA_FRAME_MIN_SIZE] = { 0 };
    uint8_t *network = start + rdma_ethernet_size;
    uint8_t *header = network + ipv4_size;

    rdma_set(start, rdma_ethernet.destination, segment->destination_mac);
    rdma_set(start, rdma_ethernet.source, segment->source_mac);
    rdma_set(start, rdma_ethernet.type, ETHERTYPE_IP);

    rdma_set(network, ipv4.form, IPV4_WITHOUT_OPTIONS);
    rdma_set(network, ipv4.tos, segment->tos);
    rdma_set(network, ipv4.length, ipv4_size + tcp_size + segment->size);
    rdma_set(network, ipv4.id, segment->id);
    rdma_set(network, ipv4.flags, IPV4_DONT_FRAGMENT);
    rdma_set(network, ipv4.ttl, segment->ttl);
    rdma_set(network, ipv4.protocol, IPPROTO_TCP);
    rdma_set(network, ipv4.source_number, segment->flow.source);
    rdma_set(network, ipv4.destination_number, segment->flow.destination);
    rdma_set(network, ipv4.checksum, ipv4_checksum(network));

    rdma_set(header, tcp.source, segment->flow.source_port);
    rdma_set(header, tcp.destination, segment->flow.destination_port);
    rdma_set(header, tcp.sequence, segment->sequence);
    rdma_set(header, tcp.acknowledged, segment->acknowledged);
    rdma_set(header, tcp.words, tcp_size / WORD);
    rdma_set(header, tcp.flags, segment->flags);
    rdma_set(header, tcp.window, segment->window);
    rdma_set(header, tcp.checksum,
             tcp_checksum(network, header, tcp_size, segment));

    memcpy(frame, start, sizeof(start));
    if (segment->size) {
        memcpy(frame + RDMA_TCP_HEADERS, segment->payload, segment->size);
    }
}

static size_t network_size(const uint8_t *network)
{
    return rdma_get(network, ipv4.words) * WORD;
}

bool rdma_tcp_parse(RdmaTcpSegment *segment, const uint8_t *frame, size_t size)
{
    const uint8_t *network = frame + rdma_ethernet_size;
    const uint8_t *header;
    size_t header_size;
    size_t length;

    if (size < RDMA_TCP_HEADERS ||
        rdma_get(frame, rdma_ethernet.type) != ETHERTYPE_IP ||
        rdma_get(network, ipv4.version) != 4 ||
        rdma_get(network, ipv4.protocol) != IPPROTO_TCP ||
        rdma_get(network, ipv4.fragment)) {
        return false;
    }
    length = rdma_get(network, ipv4.length);
    if (length > size - rdma_ethernet_size ||
        network_size(network) < ipv4_size ||
        network_size(network) + tcp_size > length) {
        return false;
    }
    length -= network_size(network);
    header = network + network_size(network);
    header_size = rdma_get(header, tcp.words) * WORD;
    if (header_size < tcp_size || header_size > length) {
        return false;
    }
    *segment = (RdmaTcpSegment){
        .source_mac = rdma_get(frame, rdma_ethernet.source),
        .destination_mac = rdma_get(frame, rdma_ethernet.destination),
        .flow = { rdma_get(network, ipv4.source_number),
                  rdma_get(network, ipv4.destination_number),
                  rdma_get(header, tcp.source),
                  rdma_get(header, tcp.destination) },
        .sequence = rdma_get(header, tcp.sequence),
        .acknowledged = rdma_get(header, tcp.acknowledged),
        .window = rdma_get(header, tcp.window),
        .flags = rdma_get(header, tcp.flags),
        .payload = header + header_size,
        .size = length - header_size,
    };
    return true;
}

bool rdma_tcp_verify(const RdmaTcpSegment *segment, const uint8_t *frame)
{
    const uint8_t *network = frame + rdma_ethernet_size;
    const uint8_t *header = network + network_size(network);

    return !rdma_checksum_finish(
               rdma_checksum_add(network, header - network)) &&
           !tcp_checksum(network, header, segment->payload - header, segment);
}
