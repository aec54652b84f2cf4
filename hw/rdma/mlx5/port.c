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
#define ALL_ENTRIES        0xffff

/* Subtypes of a port's event, besides MELLANOX_PORT_DOWN and _ACTIVE. */
enum {
    PORT_INITIALISED = 5,
    PORT_LID_CHANGED,
    PORT_PKEY_CHANGED,
    PORT_GUID_CHANGED,
    PORT_REREGISTER,
};

#define MAD_FIELDS(F)                                                          \
    F(remote_lid, RDMA_BE32(0x08, 31, 16))                                     \
    F(port, RDMA_BE32(0x08, 7, 0))                                             \
    F(management_class, MLX5_BODY(0x00, 23, 16))                               \
    F(method, MLX5_BODY(0x00, 7, 0))                                           \
    F(mad_status, MLX5_BODY(0x04, 31, 16))                                     \
    F(attribute, MLX5_BODY(0x10, 31, 16))                                      \
    F(attribute_modifier, MLX5_BODY(0x14, 31, 0))                              \
    F(mad, MLX5_BODY_BYTES(0x00, IB_MAD_SIZE))
RDMA_LAYOUT(mlx5_mad, 0x110, MAD_FIELDS);

#define VPORT_FIELDS(F)                                                        \
    F(other_vport, RDMA_BE32(0x08, 31, 31))                                    \
    F(index, RDMA_BE32(0x0c, 15, 0))
RDMA_LAYOUT(mlx5_hca_vport, MLX5_HEADER_SIZE, VPORT_FIELDS);

#define CONTEXT_FIELDS(F)                                                      \
    F(has_smi, MLX5_BODY(0x20, 30, 30))                                        \
    F(physical_state, MLX5_BODY(0x20, 15, 12))                                 \
    F(port_state, MLX5_BODY(0x20, 7, 4))                                       \
    F(vport_state, MLX5_BODY(0x20, 3, 0))                                      \
    F(system_guid, MLX5_BODY64(0x28))                                          \
    F(port_guid, MLX5_BODY64(0x30))                                            \
    F(node_guid, MLX5_BODY64(0x38))                                            \
    F(capability_mask, MLX5_BODY(0x40, 31, 0))                                 \
    F(lid, MLX5_BODY(0x60, 31, 16))                                            \
    F(lmc, MLX5_BODY(0x60, 7, 5))                                              \
    F(sm_lid, MLX5_BODY(0x64, 31, 16))                                         \
    F(sm_sl, MLX5_BODY(0x64, 15, 12))                                          \
    F(qkey_violations, MLX5_BODY(0x68, 31, 16))                                \
    F(pkey_violations, MLX5_BODY(0x68, 15, 0))
RDMA_LAYOUT(mlx5_hca_vport_context, 0x210, CONTEXT_FIELDS);

/* The first of the entries that were asked for. */
#define GIDS_FIELDS(F)                                                         \
    F(count, RDMA_BE32(0x0c, 31, 16))                                          \
    F(prefix, MLX5_BODY64(0x00))                                               \
    F(guid, MLX5_BODY64(0x08))
RDMA_LAYOUT(mlx5_gids, 0x20, GIDS_FIELDS);

#define PKEYS_FIELDS(F) F(pkey, MLX5_BODY(0x00, 15, 0))
RDMA_LAYOUT(mlx5_pkeys, 0x14, PKEYS_FIELDS);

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
        [IB_PORT_INIT] = PORT_INITIALISED,
        [IB_PORT_ARMED] = PORT_INITIALISED,
        [IB_PORT_ACTIVE] = MELLANOX_PORT_ACTIVE,
    };
    static const struct {
        IbPortChange change;
        uint8_t subtype;
    } others[] = {
        { IB_CHANGE_LID, PORT_LID_CHANGED },
        { IB_CHANGE_PKEY, PORT_PKEY_CHANGED },
        { IB_CHANGE_GID, PORT_GUID_CHANGED },
        { IB_CHANGE_REREGISTER, PORT_REREGISTER },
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
    };

    if (port) {
        mellanox_process_mad(adapter, call, port, &source, mlx5_mad.mad.offset);
    }
}

/* Linux leaves the port's number 0 on a function that has only one. */
static IbPort *require_vport(RdmaAdapter *adapter, RdmaCall *call)
{
    return rdma_call_check_field(adapter, call, mlx5_hca_vport.other_vport, 0,
                                 0)
               ? mlx5_require_infiniband(mlx5_of(adapter), call, MLX5_PORT)
               : NULL;
}

static void query_context(RdmaAdapter *adapter, RdmaCall *call)
{
    const IbPort *port = require_vport(adapter, call);
    uint8_t *reply = call->output;

    if (!port) {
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

/* The entries of a table of @size that a query names; none after refusing. */
static unsigned choose_entries(RdmaAdapter *adapter, RdmaCall *call,
                               unsigned size, unsigned *first)
{
    unsigned index = rdma_get(call->input, mlx5_hca_vport.index);

    *first = index == ALL_ENTRIES ? 0 : index;
    if (!require_vport(adapter, call) ||
        !rdma_call_check_range(adapter, call, "index", *first, 0, size - 1)) {
        return 0;
    }
    return index == ALL_ENTRIES ? size : 1;
}

static void query_gid(RdmaAdapter *adapter, RdmaCall *call)
{
    const IbPort *port = ib_node_port(adapter->node, MLX5_PORT);
    unsigned first;
    unsigned count =
        choose_entries(adapter, call, adapter->model->guid_count, &first);

    rdma_set(call->output, mlx5_gids.count, count);
    for (size_t i = 0; i < count; i++) {
        uint8_t *shifted = call->output + i * sizeof(IbGid);

        rdma_set(shifted, mlx5_gids.prefix, port->gid_prefix);
        rdma_set(shifted, mlx5_gids.guid, port->guids[first + i]);
    }
}

static void query_pkey(RdmaAdapter *adapter, RdmaCall *call)
{
    const IbPort *port = ib_node_port(adapter->node, MLX5_PORT);
    unsigned first;
    unsigned count =
        choose_entries(adapter, call, adapter->model->pkey_count, &first);

    for (size_t i = 0; i < count; i++) {
        rdma_set(call->output + i * mlx5_pkeys.pkey.size, mlx5_pkeys.pkey,
                 port->pkeys[first + i]);
    }
}

const RdmaCommand mlx5_port_commands[] = {
    { MLX5_COMMAND(MAD_IFC, mad_ifc), .input = &mlx5_mad_layout,
      .output = &mlx5_mad_layout },
    { MLX5_COMMAND(QUERY_HCA_VPORT_CONTEXT, query_context),
      .input = &mlx5_hca_vport_layout,
      .output = &mlx5_hca_vport_context_layout },
    { MLX5_COMMAND(QUERY_HCA_VPORT_GID, query_gid),
      .input = &mlx5_hca_vport_layout, .output = &mlx5_gids_layout },
    { MLX5_COMMAND(QUERY_HCA_VPORT_PKEY, query_pkey),
      .input = &mlx5_hca_vport_layout, .output = &mlx5_pkeys_layout },
    {},
};
