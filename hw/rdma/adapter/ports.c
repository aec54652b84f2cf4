/*
 * An adapter's ports, and their way onto the fabric.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "hw/rdma/spoiler.h"
#include "qapi/error.h"
#include "system/system.h"
#include "trace.h"

static void port_changed(void *opaque, IbPort *port, unsigned changes)
{
    RdmaAdapter *adapter = opaque;

    trace_rdma_port(adapter->name, port->number, port->state, port->lid,
                    changes);
    rdma_trace_state(adapter, "port",
                     json_pack("{si ss so}", "port", port->number, "state",
                               rdma_port_state_name(port->state), "lid",
                               rdma_json_hex(port->lid)));
    adapter->class->port_changed(adapter, port, changes);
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
        .port_changed = port_changed,
        .opaque = adapter,
    });
}

static RdmaLink *join(RdmaAdapter *adapter, const IbPort *port, GError **error)
{
    RdmaFabricIdentity identity = {
        .type = RDMA_LINK_INFINIBAND,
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

bool rdma_adapter_open_ports(RdmaAdapter *adapter, Error **errp)
{
    if (!adapter->properties.fabric && !start_own_switch(adapter, errp)) {
        return false;
    }
    adapter->node = new_node(adapter);
    for (unsigned i = 0; i < adapter->port_count; i++) {
        IbPort *port = ib_node_port(adapter->node, i + 1);
        g_autoptr(GError) error = NULL;
        RdmaLink *link = join(adapter, port, &error);

        if (!link) {
            error_setg(errp, "%s", error->message);
            return false;
        }
        adapter->links[i] = port->link = rdma_spoiler_new(&adapter->host, link);
    }
    adapter->transport = ib_transport_new(&adapter->engine, adapter->node);
    return true;
}

void rdma_adapter_close_ports(RdmaAdapter *adapter)
{
    g_clear_pointer(&adapter->transport, ib_transport_free);
    g_clear_pointer(&adapter->node, ib_node_free);
    for (unsigned i = 0; i < adapter->port_count; i++) {
        RdmaLink *link = g_steal_pointer(&adapter->links[i]);

        if (link) {
            link->ops->free(link);
        }
    }
    if (adapter->own_switch) {
        qemu_remove_exit_notifier(&adapter->own_switch_exit);
        g_clear_pointer(&adapter->own_switch, rdma_switch_free);
    }
}
