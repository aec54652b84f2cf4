/*
 * The switch's view of the fabric, as JSON.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/switch/internal.h"

static json_t *guid_json(uint64_t guid)
{
    return json_sprintf("0x%016" G_GINT64_MODIFIER "x", guid);
}

static json_t *counters_json(const RdmaLinkCounters *counters)
{
    json_t *object = json_object();

#define ADD(name)                                                              \
    json_object_set_new(object, #name, json_integer(counters->name))
    ADD(sent_packets);
    ADD(sent_multicast);
    ADD(sent_bytes);
    ADD(send_discards);
    ADD(send_waits);
    ADD(received_packets);
    ADD(received_multicast);
    ADD(received_bytes);
    ADD(receive_errors);
#undef ADD
    return object;
}

/* The first LID that is routed to @port, or 0. */
static unsigned lid_at(const SwitchPort *port)
{
    const uint8_t *linear = port->sw->linear;
    const uint8_t *entry =
        memchr(linear + 1, port->ib->number, port->sw->linear_top);

    return entry ? entry - linear : 0;
}

static json_t *port_json(SwitchPort *port)
{
    static const char *const states[] = {
        [IB_PORT_DOWN] = "down",
        [IB_PORT_INIT] = "init",
        [IB_PORT_ARMED] = "armed",
        [IB_PORT_ACTIVE] = "active",
    };
    static const char *const speeds[] = {
        [IB_SPEED_SDR] = "SDR", [IB_SPEED_DDR] = "DDR", [IB_SPEED_QDR] = "QDR",
        [IB_SPEED_FDR] = "FDR", [IB_SPEED_EDR] = "EDR",
    };
    const IbManagedPort *managed = ib_managed(port->ib);
    const char *width = managed->width == IB_WIDTH_4X ? "4X" : "1X";
    bool up = port->ib->state != IB_PORT_DOWN;

    return json_pack(
        "{si so si so si ss ss? ss? si so}", "switch_port", port->ib->number,
        "node_guid", guid_json(port->identity.node_guid), "port",
        port->identity.port_number, "port_guid",
        guid_json(port->identity.port_guid), "lid", lid_at(port), "state",
        managed->disabled ? "disabled" : states[port->ib->state], "width",
        up ? width : NULL, "speed", up ? speeds[managed->speed] : NULL, "pid",
        rdma_socket_peer(port->client->connection.watch.fd).pid, "counters",
        counters_json(&port->status->counters));
}

/* Every adapter that can do Ethernet has joined; these are in use. */
static json_t *ethernet_ports_json(RdmaSwitch *sw)
{
    json_t *ports = json_array();

    for (unsigned i = 1; i <= SWITCH_PORTS; i++) {
        const SwitchPort *port = &sw->ethernet_ports[i];

        if (port->far_enabled) {
            json_array_append_new(
                ports,
                json_pack(
                    "{so si si so}", "node_guid",
                    guid_json(port->identity.node_guid), "port",
                    port->identity.port_number, "pid",
                    rdma_socket_peer(port->client->connection.watch.fd).pid,
                    "counters", counters_json(&port->status->counters)));
        }
    }
    return ports;
}

json_t *rdma_switch_topology(RdmaSwitch *sw)
{
    const IbPort *own = sw->ports[0].ib;
    json_t *ports = json_array();

    for (unsigned i = 1; i <= SWITCH_PORTS; i++) {
        if (sw->ports[i].client) {
            json_array_append_new(ports, port_json(&sw->ports[i]));
        }
    }
    return json_pack(
        "{s{so si si si} so so so}", "switch", "guid", guid_json(own->guids[0]),
        "lid", own->lid, "sm_lid", own->sm_lid, "port_count", SWITCH_PORTS,
        "ports", ports, "ethernet_ports", ethernet_ports_json(sw), "ethernet",
        sw->ethernet ? ethernet_switch_json(sw->ethernet) : json_array());
}

void switch_send_topology(SwitchClient *client)
{
    json_auto_t *topology = rdma_switch_topology(client->sw);
    g_autofree char *text = json_dumps(topology, JSON_COMPACT);
    size_t size = strlen(text);

    for (size_t sent = 0; sent < size; sent += RDMA_MESSAGE_MAX_BODY) {
        rdma_connection_send(&client->connection, RDMA_MESSAGE_TEXT,
                             text + sent,
                             MIN(size - sent, RDMA_MESSAGE_MAX_BODY));
    }
    rdma_connection_finish(&client->connection);
}
