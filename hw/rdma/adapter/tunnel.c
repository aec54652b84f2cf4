/*
 * Checksums and segmentation inside IP-in-IP, GRE, VXLAN and Geneve tunnels.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/tunnel.h"
#include "net/eth.h"
#include "qemu/host-utils.h"

#define PROTOCOL_IPV4 4
#define PROTOCOL_IPV6 41
#define PROTOCOL_GRE  47
#define TYPE_BRIDGED  0x6558
#define WORD          4

#define IPV4_FIELDS(F)                                                         \
    F(words, RDMA_U8(0, 3, 0))                                                 \
    F(length, RDMA_BE16(2, 15, 0))                                             \
    F(id, RDMA_BE16(4, 15, 0))                                                 \
    F(fragment, RDMA_BE16(6, 13, 0))                                           \
    F(protocol, RDMA_U8(9, 7, 0))
RDMA_LAYOUT(ipv4, 20, IPV4_FIELDS);

#define IPV6_FIELDS(F)                                                         \
    F(payload_length, RDMA_BE16(4, 15, 0))                                     \
    F(protocol, RDMA_U8(6, 7, 0))
RDMA_LAYOUT(ipv6, 40, IPV6_FIELDS);

#define GRE_FIELDS(F)                                                          \
    F(optional_words, RDMA_U8(0, 7, 4))                                        \
    F(type, RDMA_BE16(2, 15, 0))
RDMA_LAYOUT(gre, 4, GRE_FIELDS);

/* UDP's header, and then VXLAN's or Geneve's. */
#define UDP_TUNNEL_FIELDS(F)                                                   \
    F(port, RDMA_BE16(2, 15, 0))                                               \
    F(length, RDMA_BE16(4, 15, 0))                                             \
    F(checksum, RDMA_BE16(6, 15, 0))                                           \
    F(geneve_words, RDMA_U8(8, 5, 0))                                          \
    F(geneve_type, RDMA_BE16(10, 15, 0))
RDMA_LAYOUT(udp_tunnel, 16, UDP_TUNNEL_FIELDS);

/* Offsets in the frame. */
typedef struct Tunnel {
    bool over_ipv4;
    size_t network;
    size_t udp; /* or 0 */
    size_t payload;
    uint16_t payload_type;
} Tunnel;

static bool find_payload(const RdmaTunnelPorts *ports, Tunnel *tunnel,
                         unsigned protocol, const uint8_t *header)
{
    unsigned port = rdma_get(header, udp_tunnel.port);

    if (protocol == PROTOCOL_IPV4 || protocol == PROTOCOL_IPV6) {
        tunnel->payload_type =
            protocol == PROTOCOL_IPV4 ? ETH_P_IP : ETH_P_IPV6;
    } else if (protocol == PROTOCOL_GRE) {
        tunnel->payload +=
            gre_size + WORD * ctpop8(rdma_get(header, gre.optional_words));
        tunnel->payload_type = rdma_get(header, gre.type);
    } else if (protocol == IP_PROTO_UDP && port) {
        tunnel->udp = tunnel->payload;
        tunnel->payload += udp_tunnel_size;
        if (port == ports->vxlan) {
            tunnel->payload_type = TYPE_BRIDGED;
        } else if (port == ports->geneve) {
            tunnel->payload += WORD * rdma_get(header, udp_tunnel.geneve_words);
            tunnel->payload_type = rdma_get(header, udp_tunnel.geneve_type);
        }
    }
    return tunnel->payload_type;
}

/* The lengths in the headers of a large send mean nothing yet. */
static bool find_tunnel(const RdmaTunnelPorts *ports, Tunnel *tunnel,
                        const uint8_t *data, size_t size)
{
    size_t network = rdma_ethernet_size;
    const uint8_t *header;
    unsigned type;

    if (size < network + ipv6_size + 2 * RDMA_TAG_SIZE) {
        return false;
    }
    for (unsigned tags = 0;
         tags < 2 && rdma_frame_tag_type(data + tags * RDMA_TAG_SIZE); tags++) {
        network += RDMA_TAG_SIZE;
    }
    header = data + network;
    type = rdma_get(header - rdma_ethernet_size, rdma_ethernet.type);
    *tunnel = (Tunnel){ .over_ipv4 = type == ETH_P_IP, .network = network };
    if (tunnel->over_ipv4 ? rdma_get(header, ipv4.fragment)
                          : type != ETH_P_IPV6) {
        return false;
    }
    tunnel->payload =
        network +
        (tunnel->over_ipv4 ? WORD * rdma_get(header, ipv4.words) : ipv6_size);
    return tunnel->payload >= network + ipv4_size &&
           tunnel->payload + udp_tunnel_size <= size &&
           find_payload(ports, tunnel,
                        tunnel->over_ipv4 ? rdma_get(header, ipv4.protocol)
                                          : rdma_get(header, ipv6.protocol),
                        data + tunnel->payload) &&
           tunnel->payload + rdma_ethernet_size <= size;
}

/*
 * Applies the offloads to the inner frame. A bare IP packet is made one for
 * the while, by borrowing the end of the outer headers.
 */
static bool offload_inner(const Tunnel *tunnel, uint8_t *data, size_t size,
                          RdmaOffloads offloads, uint32_t offset, bool last)
{
    bool bare = tunnel->payload_type != TYPE_BRIDGED;
    size_t start = tunnel->payload - (bare ? rdma_ethernet_size : 0);
    uint8_t *inner = data + start;
    uint16_t borrowed = rdma_get(inner, rdma_ethernet.type);
    bool done = true;

    if (bare) {
        rdma_set(inner, rdma_ethernet.type, tunnel->payload_type);
    }
    if (offloads.header_size) {
        offloads.header_size -= start;
        done = rdma_frame_make_segment(inner, size - start, &offloads, offset,
                                       last);
    } else {
        rdma_frame_add_checksums(inner, size - start, &offloads);
    }
    rdma_set(inner, rdma_ethernet.type, borrowed);
    return done;
}

/* A tunnel that wants no UDP checksum has 0 there. */
static void seal_outer(const Tunnel *tunnel, uint8_t *data, size_t size)
{
    rdma_frame_add_checksums(
        data, size,
        &(RdmaOffloads){
            .network_checksum = true,
            .transport_checksum = tunnel->udp && rdma_get(data + tunnel->udp,
                                                          udp_tunnel.checksum),
        });
}

void rdma_tunnel_add_checksums(const RdmaTunnelPorts *ports, uint8_t *data,
                               size_t size, const RdmaOffloads *offloads)
{
    Tunnel tunnel;

    if (offloads->transport_checksum &&
        find_tunnel(ports, &tunnel, data, size)) {
        offload_inner(&tunnel, data, size, *offloads, 0, true);
        seal_outer(&tunnel, data, size);
    } else {
        rdma_frame_add_checksums(data, size, offloads);
    }
}

bool rdma_tunnel_make_segment(const RdmaTunnelPorts *ports, uint8_t *data,
                              size_t size, const RdmaOffloads *offloads,
                              uint32_t offset, bool last)
{
    uint8_t *network;
    Tunnel tunnel;

    if (!find_tunnel(ports, &tunnel, data, offloads->header_size)) {
        return rdma_frame_make_segment(data, size, offloads, offset, last);
    }
    if (!offload_inner(&tunnel, data, size, *offloads, offset, last)) {
        return false;
    }
    network = data + tunnel.network;
    if (tunnel.over_ipv4) {
        rdma_set(network, ipv4.length, size - tunnel.network);
        rdma_set(network, ipv4.id,
                 rdma_get(network, ipv4.id) + offset / offloads->segment_size);
    } else {
        rdma_set(network, ipv6.payload_length,
                 size - tunnel.network - ipv6_size);
    }
    if (tunnel.udp) {
        rdma_set(data + tunnel.udp, udp_tunnel.length, size - tunnel.udp);
    }
    seal_outer(&tunnel, data, size);
    return true;
}
