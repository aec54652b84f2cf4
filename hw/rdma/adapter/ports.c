/*
 * An adapter's ports, and their way onto the fabric.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "hw/rdma/iwarp.h"
#include "hw/rdma/spoiler.h"
#include "qapi/error.h"
#include "system/system.h"
#include "qemu/timer.h"
#include "trace.h"

RdmaEthernetPort *rdma_ethernet_port(RdmaAdapter *adapter, unsigned number)
{
    return number >= 1 && number <= adapter->port_count
               ? adapter->ethernet[number - 1]
               : NULL;
}

RdmaLinkType rdma_adapter_port_type(RdmaAdapter *adapter, unsigned number)
{
    RdmaEthernetPort *port = rdma_ethernet_port(adapter, number);

    return port && port->selected ? RDMA_LINK_ETHERNET : RDMA_LINK_INFINIBAND;
}

IbPortState rdma_adapter_port_state(RdmaAdapter *adapter, unsigned number)
{
    if (rdma_adapter_port_type(adapter, number) == RDMA_LINK_INFINIBAND) {
        return ib_node_port(adapter->node, number)->state;
    }
    return rdma_ethernet_port(adapter, number)->roce.up ? IB_PORT_ACTIVE
                                                        : IB_PORT_DOWN;
}

static void finish_training(void *port)
{
    ib_port_set_open(port, true);
}

/*
 * Drivers count on a link taking time: mlx4_ib opens its ports before it
 * listens for their events, and would miss a subnet manager's prompt visit.
 */
static void set_infiniband_open(RdmaAdapter *adapter, unsigned number,
                                bool open)
{
    QEMUTimer *training = adapter->training[number - 1];

    if (open) {
        timer_mod_anticipate(training, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) +
                                           IB_LINK_TRAINING_TIME);
    } else {
        timer_del(training);
        ib_port_set_open(ib_node_port(adapter->node, number), false);
    }
}

void rdma_adapter_set_port_open(RdmaAdapter *adapter, unsigned number,
                                bool open)
{
    bool infiniband =
        rdma_adapter_port_type(adapter, number) == RDMA_LINK_INFINIBAND;

    adapter->shut_by_driver[number - 1] =
        infiniband && !open && adapter->class->shuts_ports_quietly;
    if (infiniband) {
        set_infiniband_open(adapter, number, open);
    } else {
        rdma_ethernet_set_open(rdma_ethernet_port(adapter, number), open);
    }
}

static void select_ethernet(RdmaEthernetPort *port, bool selected)
{
    port->selected = selected;
    ib_transport_set_roce(port->adapter->transport, port->number,
                          selected ? &port->roce : NULL);
}

void rdma_adapter_set_port_type(RdmaAdapter *adapter, unsigned number,
                                RdmaLinkType type)
{
    if (rdma_adapter_port_type(adapter, number) != type) {
        rdma_adapter_set_port_open(adapter, number, false);
        select_ethernet(rdma_ethernet_port(adapter, number),
                        type == RDMA_LINK_ETHERNET);
    }
}

void rdma_adapter_reset_ports(RdmaAdapter *adapter)
{
    for (unsigned i = 0; i < adapter->port_count; i++) {
        timer_del(adapter->training[i]);
    }
    ib_node_reset(adapter->node);
    for (unsigned i = 0; i < adapter->port_count && adapter->ethernet[i]; i++) {
        rdma_ethernet_reset(adapter->ethernet[i]);
        select_ethernet(adapter->ethernet[i], adapter->ethernet[i]->is_default);
    }
}

void rdma_adapter_port_changed(void *opaque, IbPort *port, unsigned changes)
{
    RdmaAdapter *adapter = opaque;
    IbPortState state = rdma_adapter_port_state(adapter, port->number);

    trace_rdma_port(adapter->name, port->number, state, port->lid, changes);
    rdma_trace_state(adapter, "port",
                     json_pack("{si ss so}", "port", port->number, "state",
                               rdma_port_state_name(state), "lid",
                               rdma_json_hex(port->lid)));
    if (changes != IB_CHANGE_STATE ||
        !adapter->shut_by_driver[port->number - 1]) {
        adapter->class->port_changed(adapter, port, changes);
    }
}

static IbNode *new_node(RdmaAdapter *adapter)
{
    const RdmaModel *model = adapter->model;

    return ib_node_new(&(IbNodeConfig){
        .host = &adapter->host,
        .guid = adapter->guid,
        .vendor_id = model->oui,
        .device_id = model->device_id,
        .revision = model->revision,
        .description = model->description,
        .port_count = adapter->port_count,
        .guid_count = model->guid_count,
        .pkey_count = model->pkey_count,
        .max_mtu = model->max_mtu,
        .speed = model->speed,
        .port_changed = rdma_adapter_port_changed,
        .opaque = adapter,
    });
}

static RdmaLink *join(RdmaAdapter *adapter, const IbPort *port,
                      RdmaLinkType type, GError **error)
{
    RdmaFabricIdentity identity = {
        .type = type,
        .node_guid = adapter->guid,
        .port_number = port->number,
        .port_guid = port->guids[0],
    };

    if (adapter->own_switch) {
        return rdma_switch_join(adapter->own_switch, &identity, error);
    }
    return rdma_fabric_join(&adapter->host, adapter->properties.fabric,
                            &identity, error);
}

char *rdma_adapter_fabric_path(const RdmaAdapter *adapter)
{
    return g_strdup(adapter->properties.fabric)
               ?: g_strconcat(adapter->properties.control, ".fabric", NULL);
}

static void remove_switch_sockets(Notifier *notifier, void *data)
{
    rdma_switch_stop_listening(
        container_of(notifier, RdmaAdapter, own_switch_exit)->own_switch);
}

/* Beside a control socket it listens too, for capture and the topology. */
static bool start_own_switch(RdmaAdapter *adapter, Error **errp)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = NULL;

    adapter->own_switch = rdma_switch_new(&adapter->host);
    adapter->own_switch_exit.notify = remove_switch_sockets;
    qemu_add_exit_notifier(&adapter->own_switch_exit);
    if (!adapter->properties.control) {
        return true;
    }
    path = rdma_adapter_fabric_path(adapter);
    if (!rdma_switch_listen(adapter->own_switch, path, &error)) {
        error_setg(errp, "control=%s: %s", adapter->properties.control,
                   error->message);
        return false;
    }
    return true;
}

/* A port has a cable of each type, so that changing its type cannot fail. */
static bool add_ethernet(RdmaAdapter *adapter, unsigned number, Error **errp)
{
    NICConf *nic = &adapter->properties.nic[number - 1];
    g_autoptr(GError) error = NULL;
    RdmaLink *link = nic->peers.ncs[0]
                         ? rdma_netdev_link_new(adapter, number)
                         : join(adapter, ib_node_port(adapter->node, number),
                                RDMA_LINK_ETHERNET, &error);
    RdmaEthernetPort *port;

    if (!link) {
        error_setg(errp, "%s", error->message);
        return false;
    }
    link = rdma_spoiler_new(&adapter->host, link);
    port = rdma_ethernet_new(adapter, number, link);
    port->mac = (uint64_t)lduw_be_p(nic->macaddr.a) << 32 |
                (uint32_t)ldl_be_p(nic->macaddr.a + sizeof(uint16_t));
    port->ethernet_only = nic->peers.ncs[0];
    port->is_default = adapter->starts_as_ethernet[number - 1];
    adapter->ethernet_links[number - 1] = link;
    adapter->ethernet[number - 1] = port;
    select_ethernet(port, port->is_default);
    return true;
}

bool rdma_adapter_open_ports(RdmaAdapter *adapter, Error **errp)
{
    if (!adapter->properties.fabric && !start_own_switch(adapter, errp)) {
        return false;
    }
    adapter->node = new_node(adapter);
    for (unsigned i = 0; i < adapter->port_count; i++) {
        IbPort *port = ib_node_port(adapter->node, i + 1);
        g_autoptr(GError) error = NULL;
        RdmaLink *link = join(adapter, port, RDMA_LINK_INFINIBAND, &error);

        if (!link) {
            error_setg(errp, "%s", error->message);
            return false;
        }
        adapter->links[i] = port->link = rdma_spoiler_new(&adapter->host, link);
        adapter->training[i] =
            timer_new_ns(QEMU_CLOCK_VIRTUAL, finish_training, port);
    }
    adapter->transport = ib_transport_new(&adapter->engine, adapter->node);
    for (unsigned i = 0; i < adapter->port_count; i++) {
        if (adapter->class->steer_frame &&
            !add_ethernet(adapter, i + 1, errp)) {
            return false;
        }
    }
    if (adapter->class->iwarp) {
        adapter->iwarp =
            iwarp_transport_new(&adapter->engine, adapter->class->iwarp,
                                adapter->ethernet[0]->roce.link);
    }
    return true;
}

void rdma_adapter_close_ports(RdmaAdapter *adapter)
{
    g_clear_pointer(&adapter->iwarp, iwarp_transport_free);
    g_clear_pointer(&adapter->transport, ib_transport_free);
    g_clear_pointer(&adapter->node, ib_node_free);
    for (unsigned i = 0; i < adapter->port_count; i++) {
        RdmaLink *link = g_steal_pointer(&adapter->links[i]);

        if (link) {
            link->ops->free(link);
        }
        g_clear_pointer(&adapter->training[i], timer_free);
        adapter->ethernet_links[i] = NULL;
        g_clear_pointer(&adapter->ethernet[i], rdma_ethernet_free);
    }
    if (adapter->own_switch) {
        qemu_remove_exit_notifier(&adapter->own_switch_exit);
        g_clear_pointer(&adapter->own_switch, rdma_switch_free);
    }
}
