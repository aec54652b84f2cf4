/*
 * Port events, and MAD_IFC, by which the driver reaches the management agents.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mad.h"
#include "hw/rdma/mellanox.h"

/* MAD_IFC's input modifier. */
#define MAD_PORT_MASK  0xff
#define MAD_SLID_SHIFT 16

IbPort *mellanox_require_port(MellanoxHca *hca, RdmaCall *call, unsigned number)
{
    return mellanox_check_range(hca, call, "the port", number, 1,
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

static void choose_mad_layouts(RdmaCall *call)
{
    call->input_layout = mellanox_op_modifier(call) & MELLANOX_MAD_RECEIVED
                             ? &mellanox_received_mad_layout
                             : &mellanox_mad_layout;
    call->output_layout = &mellanox_mad_layout;
}

static void mad_ifc(RdmaAdapter *adapter, RdmaCall *call)
{
    uint32_t modifier = mellanox_in_modifier(call);
    IbPort *port = mellanox_require_port(mellanox_hca(adapter), call,
                                         modifier & MAD_PORT_MASK);
    unsigned method = rdma_get(call->input, mellanox_mad.method);
    IbMadSource source = {
        .check_mkey = !(mellanox_op_modifier(call) & MELLANOX_MAD_IGNORE_MKEY),
        .slid = modifier >> MAD_SLID_SHIFT,
    };

    /* Drivers pass on a trap's repression too, and expect no answer to it. */
    if (port &&
        !ib_port_process_mad(port, &source, call->input, call->output) &&
        method != IB_METHOD_TRAP_REPRESS) {
        rdma_call_refuse(
            adapter, call, MELLANOX_BAD_PKT,
            "port %u discards the MAD from LID 0x%x with class 0x%" PRIx64
            ", method 0x%x and attribute 0x%" PRIx64,
            port->number, source.slid,
            rdma_get(call->input, mellanox_mad.management_class), method,
            rdma_get(call->input, mellanox_mad.attribute));
    }
}

const RdmaCommand mellanox_port_commands[] = {
    { MELLANOX_COMMAND(CLOSE_PORT, close_port, MELLANOX_IF_OPEN) },
    { MELLANOX_COMMAND(MAD_IFC, mad_ifc, MELLANOX_IF_OPEN),
      .choose_layouts = choose_mad_layouts },
    {},
};
