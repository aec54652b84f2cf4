/*
 * The Ethernet switch's table of addresses, and the adapters' ports on it.
 *
 * Frames between two adapters take their ring, floods too; a port tells the
 * switch each source address that it uses. Only frames to and from stream
 * clients pass through here.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/frame.h"
#include "hw/rdma/roce.h"
#include "hw/rdma/switch/internal.h"

#define MAX_ADDRESSES 16384

/* Nowhere, for an address that some port was told to flood. */
typedef struct Address {
    uint64_t mac;
    EthernetPlace place;
} Address;

void bridge_void_routes(RdmaSwitch *sw)
{
    sw->ethernet_generation++;
    for (unsigned i = 1; i <= SWITCH_PORTS; i++) {
        SwitchPort *port = &sw->ethernet_ports[i];

        if (port->client) {
            atomic_store(&port->status->generation, sw->ethernet_generation);
        }
    }
}

static bool same_place(EthernetPlace a, EthernetPlace b)
{
    return a.stream == b.stream && a.port == b.port;
}

static void add_address(RdmaSwitch *sw, uint64_t mac, EthernetPlace place)
{
    Address address = { mac, place };

    if (g_hash_table_size(sw->addresses) >= MAX_ADDRESSES) {
        g_hash_table_remove_all(sw->addresses);
        bridge_void_routes(sw);
    }
    g_hash_table_add(sw->addresses, g_memdup2(&address, sizeof(address)));
}

void bridge_learn(RdmaSwitch *sw, uint64_t mac, EthernetPlace place)
{
    Address *address = g_hash_table_lookup(sw->addresses, &mac);

    if (rdma_mac_is_group(mac)) {
        return;
    }
    if (!address) {
        add_address(sw, mac, place);
    } else if (!same_place(address->place, place)) {
        address->place = place;
        bridge_void_routes(sw);
    }
}

EthernetPlace bridge_lookup(RdmaSwitch *sw, uint64_t mac)
{
    const Address *address = g_hash_table_lookup(sw->addresses, &mac);

    return address ? address->place : (EthernetPlace){ 0 };
}

static gboolean is_at(void *key, void *address, void *place)
{
    return same_place(((Address *)address)->place, *(EthernetPlace *)place);
}

void bridge_forget(RdmaSwitch *sw, EthernetPlace place)
{
    g_hash_table_foreach_remove(sw->addresses, is_at, &place);
    bridge_void_routes(sw);
}

static void route_flood(RdmaRoute *route, SwitchPort *source)
{
    RdmaSwitch *sw = source->sw;

    route->verdict = RDMA_ROUTE_MULTICAST;
    for (unsigned i = 1; i <= SWITCH_PORTS; i++) {
        SwitchPort *target = &sw->ethernet_ports[i];

        if (target != source && target->far_enabled) {
            switch_add_peer(route, source, target);
        }
    }
    if (ethernet_switch_has_streams(sw->ethernet)) {
        route->peers[route->peer_count++] = RDMA_PEER_SWITCH;
    }
}

static void answer_query(SwitchPort *source, uint64_t mac)
{
    RdmaSwitch *sw = source->sw;
    EthernetPlace place = bridge_lookup(sw, mac);
    RdmaRoute route = { .destination = mac, .verdict = RDMA_ROUTE_UNICAST };

    if (place.stream) {
        route.peers[route.peer_count++] = RDMA_PEER_SWITCH;
    } else if (place.port == source) {
        route.verdict = RDMA_ROUTE_UNKNOWN;
    } else if (!place.port) {
        bridge_learn(sw, mac, place);
        route_flood(&route, source);
    } else if (!switch_add_peer(&route, source, place.port)) {
        route.verdict = RDMA_ROUTE_NO_RESOURCES;
    }
    route.generation = sw->ethernet_generation;
    rdma_connection_send(&source->client->connection, RDMA_MESSAGE_ROUTE,
                         &route, sizeof(route));
}

void bridge_set_link(SwitchPort *port, bool up)
{
    port->far_enabled = up;
    bridge_forget(port->sw, (EthernetPlace){ .port = port });
}

static void pass_to_streams(SwitchPort *port, const RdmaMessage *message)
{
    uint8_t frame[RDMA_MESSAGE_MAX_BODY];

    if (port->sw->ethernet && message->size >= rdma_ethernet_size) {
        memcpy(frame, message->body, message->size);
        roce_seal(frame, message->size);
        ethernet_switch_send(port->sw->ethernet, port, frame, message->size);
    }
}

bool bridge_handle(SwitchPort *port, const RdmaMessage *message)
{
    const RdmaLinkMessage *state = RDMA_MESSAGE_BODY(message, RdmaLinkMessage);
    const RdmaRoute *query = RDMA_MESSAGE_BODY(message, RdmaRoute);
    const uint64_t *mac = RDMA_MESSAGE_BODY(message, uint64_t);

    if (message->type == RDMA_MESSAGE_LINK && state) {
        bridge_set_link(port, state->enabled);
    } else if (message->type == RDMA_MESSAGE_QUERY && query) {
        answer_query(port, query->destination);
    } else if (message->type == RDMA_MESSAGE_SOURCE && mac) {
        bridge_learn(port->sw, *mac, (EthernetPlace){ .port = port });
    } else if (message->type == RDMA_MESSAGE_PACKET) {
        pass_to_streams(port, message);
    } else {
        /* A stream has no FCS that could be wrong: such a frame ends here. */
        return message->type == RDMA_MESSAGE_CORRUPT_PACKET;
    }
    return true;
}

static void send_frame(SwitchPort *port, const uint8_t *data, size_t size)
{
    RdmaConnection *connection = &port->client->connection;
    uint8_t frame[RDMA_LINK_MAX_PACKET];

    if (size > sizeof(frame) || rdma_connection_congested(connection)) {
        rdma_report(port->sw->host, RDMA_REPORT_DROP, RDMA_NO_QP,
                    "dropped an Ethernet frame of %zu bytes for switch port "
                    "%u: %s",
                    size, port->number,
                    size > sizeof(frame) ? "it is too long"
                                         : "the adapter is not reading");
        return;
    }
    memcpy(frame, data, size);
    roce_admit(frame, size);
    rdma_connection_send(connection, RDMA_MESSAGE_PACKET, frame, size);
}

void bridge_send(RdmaSwitch *sw, SwitchPort *target, const uint8_t *frame,
                 size_t size)
{
    if (target) {
        send_frame(target, frame, size);
        return;
    }
    for (unsigned i = 1; i <= SWITCH_PORTS; i++) {
        if (sw->ethernet_ports[i].far_enabled) {
            send_frame(&sw->ethernet_ports[i], frame, size);
        }
    }
}

void bridge_release_ports(RdmaSwitch *sw, const struct Stream *receiver)
{
    for (unsigned i = 1; i <= SWITCH_PORTS; i++) {
        SwitchPort *port = &sw->ethernet_ports[i];

        if (port->held_by == receiver) {
            port->held_by = NULL;
            rdma_connection_pause(&port->client->connection, false);
        }
    }
}
