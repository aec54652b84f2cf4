/*
 * The switch's ports, and the adapters' ports plugged into them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/switch/internal.h"

#include <poll.h>
#include <sys/mman.h>

static void update_link(SwitchPort *port)
{
    ib_port_set_link_up(port->ib, false);
    ib_port_set_link_up(port->ib, port->far_enabled);
}

static void tell_far_end(SwitchPort *port)
{
    RdmaLinkMessage state = { port->enabled, port->training.local };

    if (port->client) {
        rdma_connection_send(&port->client->connection, RDMA_MESSAGE_LINK,
                             &state, sizeof(state));
    }
}

/* After the answer to the SMP that asked for it, which may use this link. */
static void run_trainer(RdmaTask *task)
{
    SwitchPort *port = RDMA_CONTAINER(task, SwitchPort, trainer);

    tell_far_end(port);
    update_link(port);
}

static void set_enabled(RdmaLink *link, bool enabled)
{
    SwitchPort *port = RDMA_CONTAINER(link, SwitchPort, link);

    port->enabled = enabled;
    if (port->client) {
        rdma_task_schedule(&port->trainer);
    }
}

void switch_init_ports(RdmaSwitch *sw)
{
    static const RdmaLinkOps ops = { .set_enabled = set_enabled };

    for (unsigned i = 0; i <= SWITCH_PORTS; i++) {
        SwitchPort *port = &sw->ports[i];

        sw->ethernet_ports[i] =
            (SwitchPort){ .sw = sw, .number = i, .enabled = true };
        port->sw = sw;
        port->number = i;
        port->link = (RdmaLink){ .ops = &ops,
                                 .counters = &port->counters,
                                 .training = &port->training };
        port->was_down = i != 0;
        rdma_task_init(&port->trainer, sw->host, run_trainer);
        for (unsigned input = 0; input <= SWITCH_PORTS; input++) {
            ib_sl_to_vl_reset(port->sl_to_vl[input]);
        }
        port->ib = ib_node_port(sw->node, i);
        port->ib->link = &port->link;
        ib_port_set_open(port->ib, true);
    }
}

/* A process that was restarted can be back before its end has been read. */
static void detach_if_dead(SwitchPort *port)
{
    SwitchClient *client = port->client;
    struct pollfd state = { client->connection.watch.fd, 0, 0 };

    if (poll(&state, 1, 0) == 1) {
        switch_port_detach(port);
        rdma_connection_finish(&client->connection);
    }
}

static bool is_free_identity(SwitchPort *port,
                             const RdmaFabricIdentity *identity, GError **error)
{
    bool same_node = port->identity.node_guid == identity->node_guid &&
                     port->identity.port_number == identity->port_number;

    if (!same_node && port->identity.port_guid != identity->port_guid) {
        return true;
    }
    if (port->client) {
        detach_if_dead(port);
    }
    return !port->client ||
           rdma_fabric_fail(
               error, 0,
               "the %s GUID 0x%016" G_GINT64_MODIFIER
               "x is already in use on the fabric, by process %d",
               same_node ? "node" : "port",
               same_node ? identity->node_guid : identity->port_guid,
               rdma_socket_peer(port->client->connection.watch.fd).pid);
}

/* Best is the port that it had before, then one that nobody has had. */
static int preference(const SwitchPort *port,
                      const RdmaFabricIdentity *identity)
{
    if (port->identity.port_guid == identity->port_guid) {
        return 2;
    }
    return port->identity.port_guid == 0;
}

static SwitchPort *ports_of_type(RdmaSwitch *sw, RdmaLinkType type)
{
    return type == RDMA_LINK_ETHERNET ? sw->ethernet_ports : sw->ports;
}

SwitchPort *switch_choose_port(RdmaSwitch *sw,
                               const RdmaFabricIdentity *identity,
                               GError **error)
{
    SwitchPort *ports = ports_of_type(sw, identity->type);
    SwitchPort *best = NULL;

    if (identity->type != RDMA_LINK_INFINIBAND &&
        identity->type != RDMA_LINK_ETHERNET) {
        rdma_fabric_fail(error, 0, "the port's type of link is unknown");
        return NULL;
    }
    for (SwitchPort *port = &ports[1]; port <= &ports[SWITCH_PORTS]; port++) {
        if (!is_free_identity(port, identity, error)) {
            return NULL;
        }
        if (!port->client && (!best || preference(port, identity) >
                                           preference(best, identity))) {
            best = port;
        }
    }
    if (!best) {
        rdma_fabric_fail(error, 0, "all %d ports of the switch are in use",
                         SWITCH_PORTS);
    }
    return best;
}

/* Data skips the switch, but what one end sent is what the other received. */
static void update_counters(SwitchPort *port)
{
    RdmaLinkCounters far = port->status->counters;
    RdmaLinkCounters *old = &port->far_counted;
    RdmaLinkCounters *own = &port->counters;

    own->sent_packets += far.received_packets - old->received_packets;
    own->sent_multicast += far.received_multicast - old->received_multicast;
    own->sent_bytes += far.received_bytes - old->received_bytes;
    own->received_packets += far.sent_packets - old->sent_packets;
    own->received_multicast += far.sent_multicast - old->sent_multicast;
    own->received_bytes += far.sent_bytes - old->sent_bytes;
    *old = far;
}

void switch_update_counters(RdmaSwitch *sw)
{
    for (unsigned i = 1; i <= SWITCH_PORTS; i++) {
        if (sw->ports[i].client) {
            update_counters(&sw->ports[i]);
        }
    }
}

void switch_port_attach(SwitchPort *port, SwitchClient *client,
                        const RdmaFabricIdentity *identity,
                        RdmaPortStatus *status)
{
    client->port = port;
    port->client = client;
    port->identity = *identity;
    port->status = status;
    port->far_counted = status->counters;
    atomic_store(&status->generation, port->ib ? port->sw->generation
                                               : port->sw->ethernet_generation);
    switch_tap_port(port);
    tell_far_end(port);
}

void switch_port_detach(SwitchPort *port)
{
    SwitchPort *ports = ports_of_type(port->sw, port->identity.type);

    update_counters(port);
    munmap(port->status, sizeof(*port->status));
    port->status = NULL;
    port->client->port = NULL;
    port->client = NULL;
    port->far_enabled = false;
    port->held_by = NULL;
    for (unsigned i = 1; i <= SWITCH_PORTS; i++) {
        port->has_channel[i] = false;
        ports[i].has_channel[port->number] = false;
    }
    if (port->ib) {
        rdma_task_cancel(&port->trainer);
        update_link(port);
    } else {
        bridge_set_link(port, false);
    }
}

bool switch_port_handle(SwitchPort *port, const RdmaMessage *message)
{
    const RdmaLinkMessage *state = RDMA_MESSAGE_BODY(message, RdmaLinkMessage);
    const RdmaRoute *query = RDMA_MESSAGE_BODY(message, RdmaRoute);

    if (!port->ib) {
        return bridge_handle(port, message);
    }
    if (message->type == RDMA_MESSAGE_LINK && state) {
        port->far_enabled = state->enabled;
        port->training.remote = state->offer;
        update_link(port);
    } else if (message->type == RDMA_MESSAGE_QUERY && query) {
        switch_answer_query(port, query->destination);
    } else if (message->type == RDMA_MESSAGE_PACKET) {
        switch_receive(port, message->body, message->size);
    } else if (message->type == RDMA_MESSAGE_CORRUPT_PACKET) {
        switch_reject(port, message->size, "its CRC is wrong");
    } else {
        return false;
    }
    return true;
}
