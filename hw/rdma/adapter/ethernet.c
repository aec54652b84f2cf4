/*
 * An Ethernet port: statistics, the split between RoCE and other frames, and
 * loopback. It wraps its link, so that it sees what RoCE sends too.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "hw/rdma/iwarp.h"
#include "hw/rdma/wire/wrapper.h"

typedef struct Port {
    RdmaEthernetPort base;
    RdmaWrapper wrapper;
    bool open;
    uint8_t *reserved;
    size_t reserved_size;
} Port;

static Port *port_of(RdmaEthernetPort *base)
{
    return container_of(base, Port, base);
}

static Port *link_port(RdmaLink *link)
{
    return container_of(link, Port, wrapper.link);
}

static RdmaEthernetPort *client_port(RdmaLinkClient *client)
{
    return &container_of(client, Port, wrapper.client)->base;
}

bool rdma_ethernet_owns(const RdmaEthernetPort *port, uint64_t mac)
{
    for (unsigned i = 0; mac && i < port->address_count; i++) {
        if (port->addresses[i] == mac) {
            return true;
        }
    }
    return false;
}

static bool owns_address(RocePort *roce, uint64_t mac)
{
    return rdma_ethernet_owns(container_of(roce, RdmaEthernetPort, roce), mac);
}

/* A peer that changes @data meanwhile can only spoil the counts. */
static RdmaEthernetTraffic *traffic_of(RdmaEthernetTraffic *classes,
                                       const uint8_t *data, size_t size)
{
    return &classes[size >= rdma_tagged_size && rdma_frame_tag_type(data)
                        ? rdma_get(data, rdma_tagged.tag) >>
                              RDMA_TAG_PRIORITY_SHIFT
                        : RDMA_UNTAGGED];
}

static RdmaCast count_cast(RdmaFrameCount *counts, const uint8_t *data,
                           size_t size)
{
    uint64_t destination = rdma_get(data, rdma_ethernet.destination);
    RdmaCast cast = destination == RDMA_MAC_BROADCAST ? RDMA_BROADCAST
                    : rdma_mac_is_group(destination)  ? RDMA_MULTICAST
                                                      : RDMA_UNICAST;

    counts[cast].frames++;
    counts[cast].bytes += size + RDMA_FCS_SIZE;
    return cast;
}

static void count(RdmaEthernetTraffic *classes, RdmaCastCounts *casts,
                  const uint8_t *data, size_t size)
{
    RdmaEthernetTraffic *traffic = traffic_of(classes, data, size);
    RdmaCast cast = count_cast(casts->all, data, size);

    traffic->frames++;
    traffic->bytes += size + RDMA_FCS_SIZE;
    traffic->broadcast += cast == RDMA_BROADCAST;
    traffic->multicast += cast == RDMA_MULTICAST;
}

static bool fits(RdmaEthernetPort *port, RdmaEthernetTraffic *classes,
                 const uint8_t *data, size_t size)
{
    if (size > port->max_frame) {
        traffic_of(classes, data, size)->too_long++;
        rdma_report(&port->adapter->host, RDMA_REPORT_DROP, RDMA_NO_QP,
                    "a frame of %zu bytes was dropped at port %u: the port's "
                    "MTU allows %zu",
                    size, port->number, port->max_frame);
    }
    return size <= port->max_frame;
}

/* Gives the front end a private copy, as it would be on a real cable. */
static void show(RdmaEthernetPort *port, const uint8_t *data, size_t size,
                 RdmaFramePath path)
{
    RDMA_UNINITIALIZED uint8_t copy[RDMA_LINK_MAX_PACKET];
    RdmaFrame frame;

    if (port->adapter->engine.dead) {
        return;
    }
    memcpy(copy, data, size);
    if (size < RDMA_FRAME_MIN_SIZE) {
        memset(copy + size, 0, RDMA_FRAME_MIN_SIZE - size);
        size = RDMA_FRAME_MIN_SIZE;
    }
    roce_seal(copy, size);
    rdma_frame_parse(&frame, copy, size);
    rdma_frame_verify(&frame);
    port->adapter->class->steer_frame(port, &frame, path);
}

static bool transport_takes(RdmaEthernetPort *port, const uint8_t *data,
                            size_t size)
{
    RdmaAdapter *adapter = port->adapter;

    return adapter->iwarp ? iwarp_receive_frame(adapter->iwarp, data, size)
                          : ib_transport_receive_frame(
                                adapter->transport, port->number, data, size);
}

static void receive(RdmaLinkClient *client, const uint8_t *data, size_t size)
{
    RdmaEthernetPort *port = client_port(client);

    if (!port->roce.up || port->adapter->engine.dead) {
        return;
    }
    if (size < rdma_ethernet_size) {
        port->statistics.runts++;
        rdma_report(&port->adapter->host, RDMA_REPORT_DROP, RDMA_NO_QP,
                    "a frame of %zu bytes was dropped at port %u: it is "
                    "shorter than its header",
                    size, port->number);
        return;
    }
    if (!fits(port, port->statistics.received, data, size)) {
        return;
    }
    count(port->statistics.received, &port->statistics.received_by_cast, data,
          size);
    if (port->mirrored) {
        show(port, data, size, RDMA_FRAME_MIRRORED_IN);
    }
    if (!transport_takes(port, data, size)) {
        count_cast(port->statistics.received_by_cast.not_roce, data, size);
        show(port, data, size, RDMA_FRAME_RECEIVED);
    }
}

static void receive_corrupt(RdmaLinkClient *client, const uint8_t *data,
                            size_t size)
{
    client_port(client)->statistics.bad_fcs++;
}

static void writable(RdmaLinkClient *client)
{
    RdmaEthernetPort *port = client_port(client);
    RdmaAdapter *adapter = port->adapter;

    ib_transport_unblock(adapter->transport);
    if (adapter->class->port_writable) {
        adapter->class->port_writable(port);
    }
}

static void set_up(RdmaLinkClient *client, bool up)
{
    RdmaEthernetPort *port = client_port(client);

    up &= port_of(port)->open;
    if (port->roce.up != up) {
        port->roce.up = up;
        rdma_adapter_port_changed(
            port->adapter, ib_node_port(port->adapter->node, port->number),
            IB_CHANGE_STATE);
    }
    writable(client);
}

static uint8_t *reserve(RdmaLink *link, uint64_t destination, size_t size)
{
    Port *port = link_port(link);
    RdmaLink *inner = port->wrapper.inner;

    port->reserved_size = size;
    port->reserved = inner->ops->reserve(inner, destination, size);
    return port->reserved;
}

static void commit(RdmaLink *link)
{
    Port *port = link_port(link);
    RdmaEthernetPort *base = &port->base;
    size_t size = port->reserved_size;

    if (size < rdma_ethernet_size ||
        !fits(base, base->statistics.sent, port->reserved, size)) {
        return;
    }
    count(base->statistics.sent, &base->statistics.sent_by_cast, port->reserved,
          size);
    if (base->mirrored) {
        base->mid_send = true;
        show(base, port->reserved, size, RDMA_FRAME_MIRRORED_OUT);
        base->mid_send = false;
    }
    rdma_wrapper_commit(&port->wrapper, false);
}

static bool send_on_cable(RdmaEthernetPort *port, const uint8_t *data,
                          size_t size)
{
    RdmaLink *link = port->roce.link;
    uint8_t *room;

    if (!port->roce.up) {
        port->statistics.unsent++;
        return true;
    }
    room = reserve(link, rdma_get(data, rdma_ethernet.destination), size);
    if (room) {
        memcpy(room, data, size);
        commit(link);
        count_cast(port->statistics.sent_by_cast.not_roce, data, size);
    }
    return room;
}

bool rdma_ethernet_send(RdmaEthernetPort *port, uint8_t *data, size_t size,
                        const RdmaOffloads *offloads)
{
    if (size < RDMA_FRAME_MIN_SIZE) {
        memset(data + size, 0, RDMA_FRAME_MIN_SIZE - size);
        size = RDMA_FRAME_MIN_SIZE;
    }
    if (offloads->tag_type) {
        data = rdma_frame_insert_tag(data, offloads->tag_type, offloads->tag);
        size += RDMA_TAG_SIZE;
    }
    if (!fits(port, port->statistics.sent, data, size)) {
        return true;
    }
    if (offloads->loopback != RDMA_LOOP_ONLY &&
        !send_on_cable(port, data, size)) {
        return false;
    }
    if (offloads->loopback != RDMA_LOOP_NEVER) {
        show(port, data, size, RDMA_FRAME_LOOPED);
    }
    return true;
}

void rdma_ethernet_set_open(RdmaEthernetPort *base, bool open)
{
    Port *port = port_of(base);
    RdmaLink *inner = port->wrapper.inner;

    port->open = open;
    inner->ops->set_enabled(inner, open);
    if (!open && base->roce.up) {
        set_up(&port->wrapper.client, false);
    }
}

void rdma_ethernet_reset(RdmaEthernetPort *port)
{
    port->roce = (RocePort){ .link = &port_of(port)->wrapper.link,
                             .owns_address = owns_address };
    rdma_ethernet_set_open(port, false);
    port->max_frame = RDMA_LINK_MAX_PACKET;
    port->max_large_send = RDMA_MAX_LARGE_SEND;
    port->address_count = 0;
    port->mirrored = false;
    memset(port->addresses, 0, sizeof(port->addresses));
    memset(&port->statistics, 0, sizeof(port->statistics));
}

RdmaEthernetPort *rdma_ethernet_new(RdmaAdapter *adapter, unsigned number,
                                    RdmaLink *link)
{
    Port *port = g_new0(Port, 1);

    port->base.adapter = adapter;
    port->base.number = number;
    rdma_wrapper_init(&port->wrapper, link);
    port->wrapper.ops.reserve = reserve;
    port->wrapper.ops.commit = commit;
    port->wrapper.ops.commit_corrupt = NULL;
    port->wrapper.client =
        (RdmaLinkClient){ receive, writable, set_up, receive_corrupt };
    rdma_ethernet_reset(&port->base);
    return &port->base;
}

void rdma_ethernet_free(RdmaEthernetPort *port)
{
    RdmaLink *inner = port_of(port)->wrapper.inner;

    inner->ops->free(inner);
    g_free(port_of(port));
}
