/*
 * The UDP ports by which the offloads recognise VXLAN and Geneve.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"

/* NULL after refusing. */
static uint16_t *port_of(RdmaAdapter *adapter, RdmaCall *call)
{
    BnxtFunction *function = bnxt_of(adapter)->function;
    unsigned type = rdma_get(call->input, hwrm_tunnel.type);

    if (type == HWRM_TUNNEL_VXLAN) {
        return &function->state.tunnels.vxlan;
    }
    if (type == HWRM_TUNNEL_GENEVE) {
        return &function->state.tunnels.geneve;
    }
    rdma_call_refuse(adapter, call, HWRM_INVALID_PARAMS,
                     "type is %u, neither VXLAN nor Geneve", type);
    return NULL;
}

/* The one port of each type is identified by that type. */
static void allocate_port(RdmaAdapter *adapter, RdmaCall *call)
{
    uint16_t *port = port_of(adapter, call);

    if (port && *port) {
        rdma_call_refuse(adapter, call, HWRM_ALLOC_ERROR,
                         "this type of tunnel has port %u already", *port);
    } else if (port) {
        *port = rdma_get(call->input, hwrm_tunnel.port);
        rdma_set(call->output, hwrm_created.id,
                 rdma_get(call->input, hwrm_tunnel.type));
    }
}

static void free_port(RdmaAdapter *adapter, RdmaCall *call)
{
    uint16_t *port = port_of(adapter, call);
    unsigned id = rdma_get(call->input, hwrm_free_tunnel.id);

    if (port &&
        (!*port || id != rdma_get(call->input, hwrm_free_tunnel.type))) {
        rdma_call_refuse(adapter, call, HWRM_INVALID_PARAMS,
                         "id is 0x%x, which is no port of this type", id);
    } else if (port) {
        *port = 0;
    }
}

const RdmaCommand bnxt_tunnel_commands[] = {
    { BNXT_ROW(TUNNEL_DST_PORT_ALLOC), allocate_port, BNXT_NEEDS_DRIVER,
      &hwrm_tunnel_layout, &hwrm_created_layout },
    { BNXT_ROW(TUNNEL_DST_PORT_FREE), free_port,
      .input = &hwrm_free_tunnel_layout },
    {},
};
