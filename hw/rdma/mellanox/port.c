/*
 * Port events, and the commands for ports.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox.h"

IbPort *mellanox_require_port(MellanoxHca *hca, RdmaCall *call, unsigned number)
{
    return rdma_call_check_range(&hca->adapter, call, "the port", number, 1,
                                 hca->adapter.port_count)
               ? ib_node_port(hca->adapter.node, number)
               : NULL;
}

void mellanox_announce_port_state(MellanoxHca *hca, IbPort *port)
{
    bool active =
        rdma_adapter_port_state(&hca->adapter, port->number) == IB_PORT_ACTIVE;
    uint8_t eqe[mellanox_eqe_size] = {};

    if (active == hca->port_active[port->number - 1]) {
        return;
    }
    hca->port_active[port->number - 1] = active;
    rdma_set(eqe, mellanox_port_eqe.type, MELLANOX_EVENT_PORT_CHANGE);
    rdma_set(eqe, mellanox_port_eqe.subtype,
             active ? MELLANOX_PORT_ACTIVE : MELLANOX_PORT_DOWN);
    rdma_set(eqe, mellanox_port_eqe.port, port->number);
    mellanox_post_event(hca, &mellanox_port_eqe_layout, eqe);
}

static void close_port(RdmaAdapter *adapter, RdmaCall *call)
{
    IbPort *port = mellanox_require_port(mellanox_hca(adapter), call,
                                         mellanox_in_modifier(call));

    if (port) {
        rdma_adapter_set_port_open(adapter, port->number, false);
    }
}

const RdmaCommand mellanox_port_commands[] = {
    { MELLANOX_COMMAND(CLOSE_PORT, close_port, MELLANOX_IF_OPEN) },
    { MELLANOX_COMMAND(MAD_IFC, mellanox_mad_ifc, MELLANOX_IF_OPEN),
      .choose_layouts = mellanox_choose_mad_layouts },
    {},
};
