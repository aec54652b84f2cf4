/*
 * The port's events, and the commands for an InfiniBand port.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"
#include "hw/rdma/mad.h"

#define PORT_TYPE_ETHERNET 1
#define ACK_DELAY          16

static void post_port_event(Mlx5 *mlx5, unsigned subtype)
{
    uint8_t eqe[mlx5_eqe_size] = {};

    rdma_set(eqe, mlx5_eqe.type, MELLANOX_EVENT_PORT_CHANGE);
    rdma_set(eqe, mlx5_eqe.subtype, subtype);
    rdma_set(eqe, mlx5_port_eqe.port, MLX5_PORT);
    mlx5_post_event(mlx5, &mlx5_port_eqe_layout, eqe);
}

void mlx5_port_changed(RdmaAdapter *adapter, IbPort *port, unsigned changes)
{
    static const uint8_t states[] = {
        [IB_PORT_DOWN] = MELLANOX_PORT_DOWN,
        [IB_PORT_INIT] = MLX5_PORT_INITIALISED,
        [IB_PORT_ARMED] = MLX5_PORT_INITIALISED,
        [IB_PORT_ACTIVE] = MELLANOX_PORT_ACTIVE,
    };
    static const struct {
        IbPortChange change;
        uint8_t subtype;
    } others[] = {
        { IB_CHANGE_LID, MLX5_PORT_LID_CHANGED },
        { IB_CHANGE_PKEY, MLX5_PORT_PKEY_CHANGED },
        { IB_CHANGE_GID, MLX5_PORT_GUID_CHANGED },
        { IB_CHANGE_REREGISTER, MLX5_PORT_REREGISTER },
    };
    Mlx5 *mlx5 = mlx5_of(adapter);
    uint8_t state;

    if (adapter->firmware_state != MLX5_OPEN) {
        return;
    }
    for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
        if (changes & others[i].change) {
            post_port_event(mlx5, others[i].subtype);
        }
    }
    state = states[rdma_adapter_port_state(adapter, port->number)];
    if (state != mlx5->firmware->port_event) {
        mlx5->firmware->port_event = state;
        post_port_event(mlx5, state);
    }
}

static void describe(Mlx5 *mlx5, Mlx5Capabilities *capabilities)
{
    uint8_t *page = capabilities->pages[MLX5_PAGE_GENERAL];

    /* The smallest tables, 8 GIDs and 128 P_Keys, are given as 0. */
    rdma_set(page, mlx5_general_caps.num_ports, 1);
    rdma_set(page, mlx5_general_caps.local_ca_ack_delay, ACK_DELAY);
    if (mlx5_is_ethernet(mlx5)) {
        rdma_set(page, mlx5_general_caps.port_type, PORT_TYPE_ETHERNET);
    } else {
        rdma_set(page, mlx5_general_caps.pkv, true);
        rdma_set(page, mlx5_general_caps.qkv, true);
    }
}

static void open_port(Mlx5 *mlx5)
{
    mlx5->firmware->port_event = MELLANOX_PORT_DOWN;
}

const Mlx5Part mlx5_port_part = { .describe = describe, .open = open_port };

IbPort *mlx5_require_infiniband(Mlx5 *mlx5, RdmaCall *call, unsigned number)
{
    if (mlx5_is_ethernet(mlx5)) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_OP,
                         "the port is Ethernet");
        return NULL;
    }
    return rdma_call_check_range(&mlx5->adapter, call, "the port", number,
                                 MLX5_PORT, MLX5_PORT)
               ? ib_node_port(mlx5->adapter.node, number)
               : NULL;
}

static void mad_ifc(RdmaAdapter *adapter, RdmaCall *call)
{
    IbPort *port = mlx5_require_infiniband(
        mlx5_of(adapter), call, rdma_get(call->input, mlx5_mad.port));
    IbMadSource source = {
        .check_mkey = !(mlx5_op_mod(call) & MELLANOX_MAD_IGNORE_MKEY),
        .check_bkey = !(mlx5_op_mod(call) & MELLANOX_MAD_IGNORE_BKEY),
        .slid = rdma_get(call->input, mlx5_mad.remote_lid),
        .identified = true,
    };

    if (port) {
        mellanox_process_mad(adapter, call, port, &source, mlx5_mad.mad.offset);
    }
}

static void query_context(RdmaAdapter *adapter, RdmaCall *call)
{
    const IbPort *port =
        mlx5_require_infiniband(mlx5_of(adapter), call, MLX5_PORT);
    uint8_t *reply = call->output;

    if (!port || !rdma_call_check_field(adapter, call,
                                        mlx5_hca_vport.other_vport, 0, 0)) {
        return;
    }
    rdma_set(reply, mlx5_hca_vport_context.has_smi, true);
    rdma_set(reply, mlx5_hca_vport_context.physical_state,
             port->state == IB_PORT_DOWN ? IB_PHYSICAL_POLLING
                                         : IB_PHYSICAL_LINK_UP);
    rdma_set(reply, mlx5_hca_vport_context.port_state, port->state);
    rdma_set(reply, mlx5_hca_vport_context.vport_state, port->state);
    rdma_set(reply, mlx5_hca_vport_context.system_guid, adapter->guid);
    rdma_set(reply, mlx5_hca_vport_context.node_guid, adapter->guid);
    rdma_set(reply, mlx5_hca_vport_context.port_guid, port->guids[0]);
    rdma_set(reply, mlx5_hca_vport_context.capability_mask,
             port->capability_mask);
    rdma_set(reply, mlx5_hca_vport_context.lid, port->lid);
    rdma_set(reply, mlx5_hca_vport_context.lmc, port->lmc);
    rdma_set(reply, mlx5_hca_vport_context.sm_lid, port->sm_lid);
    rdma_set(reply, mlx5_hca_vport_context.sm_sl, port->sm_sl);
    rdma_set(reply, mlx5_hca_vport_context.qkey_violations,
             MIN(port->qkey_violations, UINT16_MAX));
    rdma_set(reply, mlx5_hca_vport_context.pkey_violations,
             MIN(port->pkey_violations, UINT16_MAX));
}

const RdmaCommand mlx5_port_commands[] = {
    { MLX5_COMMAND(MAD_IFC, mad_ifc), .input = &mlx5_mad_layout,
      .output = &mlx5_mad_layout },
    { MLX5_COMMAND(QUERY_HCA_VPORT_CONTEXT, query_context),
      .input = &mlx5_hca_vport_layout,
      .output = &mlx5_hca_vport_context_layout },
    {},
};
