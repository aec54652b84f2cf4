/*
 * The commands for ports, their management events, and multicast members.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

#define WIDTHS_1X_4X  3
#define VIRTUAL_LANES 8
/* Drivers size their Ethernet tables by these, whatever the port's type. */
#define LOG_MACS  7
#define LOG_VLANS 7

#define PROTOCOL_INFINIBAND 0

static IbPort *require_port(RdmaAdapter *adapter, RdmaCall *call)
{
    return mellanox_require_port(mellanox_hca(adapter), call,
                                 mellanox_in_modifier(call));
}

static void query_port(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaModel *model = adapter->model;
    IbPort *port = require_port(adapter, call);
    uint8_t *reply = call->output;

    if (!port) {
        return;
    }
    rdma_set(reply, mlx4_port.link_up, port->state != IB_PORT_DOWN);
    rdma_set(reply, mlx4_port.mtu, ctz32(model->max_mtu / MELLANOX_MTU_UNIT));
    rdma_set(reply, mlx4_port.widths, WIDTHS_1X_4X);
    rdma_set(reply, mlx4_port.log_gids, ctz32(model->guid_count));
    rdma_set(reply, mlx4_port.log_pkeys, ctz32(model->pkey_count));
    rdma_set(reply, mlx4_port.log_macs, LOG_MACS);
    rdma_set(reply, mlx4_port.log_vlans, LOG_VLANS);
    rdma_set(reply, mlx4_port.vls, VIRTUAL_LANES);
    mlx4_describe_ethernet_port(rdma_ethernet_port(adapter, port->number),
                                reply);
}

static void init_port(RdmaAdapter *adapter, RdmaCall *call)
{
    IbPort *port = require_port(adapter, call);

    if (port) {
        rdma_adapter_set_port_open(adapter, port->number, true);
    }
}

static void set_infiniband_port(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    const uint8_t *settings = call->input;
    bool set_mtu = rdma_get(settings, mlx4_port_settings.set_mtu);
    IbPort *port;

    if (mellanox_op_modifier(call)) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_OP,
                         "operation modifier %u is not modelled",
                         mellanox_op_modifier(call));
        return;
    }
    port = require_port(adapter, call);
    if (!port || (set_mtu && !rdma_call_check_field(
                                 &hca->adapter, call, mlx4_port_settings.mtu,
                                 MELLANOX_MTU_256, MLX4_MTU_4096))) {
        return;
    }
    if (rdma_ethernet_port(adapter, port->number)->ethernet_only) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_PARAM,
                         "port %u is on a netdev, which carries only Ethernet",
                         port->number);
        return;
    }
    rdma_adapter_set_port_type(adapter, port->number, RDMA_LINK_INFINIBAND);
    if (set_mtu) {
        port->max_mtu = MELLANOX_MTU_UNIT
                        << rdma_get(settings, mlx4_port_settings.mtu);
    }
    if (rdma_get(settings, mlx4_port_settings.reset_qkey_violations)) {
        port->qkey_violations = 0;
    }
    ib_port_set_capabilities(
        port, rdma_get(settings, mlx4_port_settings.capability_mask));
}

static void set_port(RdmaAdapter *adapter, RdmaCall *call)
{
    if (mellanox_op_modifier(call) == MLX4_SET_ETHERNET_PORT) {
        mlx4_set_ethernet_port(mlx4_of(adapter), call);
    } else {
        set_infiniband_port(adapter, call);
    }
}

static void choose_setting_layouts(RdmaCall *call)
{
    if (mellanox_op_modifier(call) == MLX4_SET_ETHERNET_PORT) {
        call->input_layout = mlx4_ethernet_setting_layout(call);
    }
}

static void set_node(RdmaAdapter *adapter, RdmaCall *call)
{
    ib_node_set_description(adapter->node, (const char *)call->input);
}

const RdmaCommand mlx4_port_commands[] = {
    { MELLANOX_COMMAND(QUERY_PORT, query_port, MELLANOX_IF_STARTED),
      .output = &mlx4_port_layout },
    { MELLANOX_COMMAND(INIT_PORT, init_port, MELLANOX_IF_OPEN) },
    { MELLANOX_COMMAND(SET_PORT, set_port, MELLANOX_IF_OPEN),
      .input = &mlx4_port_settings_layout,
      .choose_layouts = choose_setting_layouts },
    { MELLANOX_COMMAND(SET_NODE, set_node, MELLANOX_IF_OPEN),
      .input = &mlx4_node_layout },
    {},
};

static void post_port_info_event(MellanoxHca *hca, IbPort *port,
                                 unsigned changes)
{
    bool sm_changed = changes & IB_CHANGE_SM;
    uint8_t eqe[mellanox_eqe_size] = {};

    rdma_set(eqe, mlx4_port_info_eqe.type, MLX4_EVENT_PORT_MANAGEMENT);
    rdma_set(eqe, mlx4_port_info_eqe.subtype, MLX4_PORT_INFO_CHANGED);
    rdma_set(eqe, mlx4_port_info_eqe.port, port->number);
    rdma_set(eqe, mlx4_port_info_eqe.lid, port->lid);
    rdma_set(eqe, mlx4_port_info_eqe.sm_lid, port->sm_lid);
    rdma_set(eqe, mlx4_port_info_eqe.sm_sl, port->sm_sl);
    rdma_set(eqe, mlx4_port_info_eqe.gid_prefix, port->gid_prefix);
    rdma_set(eqe, mlx4_port_info_eqe.sm_lid_changed, sm_changed);
    rdma_set(eqe, mlx4_port_info_eqe.sm_sl_changed, sm_changed);
    rdma_set(eqe, mlx4_port_info_eqe.lid_changed, !!(changes & IB_CHANGE_LID));
    rdma_set(eqe, mlx4_port_info_eqe.reregister,
             !!(changes & IB_CHANGE_REREGISTER));
    mellanox_post_event(hca, &mlx4_port_info_eqe_layout, eqe);
}

/* Drivers read the whole table again, so the event does not say which part. */
static void post_table_event(MellanoxHca *hca, IbPort *port, unsigned subtype)
{
    uint8_t eqe[mellanox_eqe_size] = {};

    rdma_set(eqe, mlx4_port_table_eqe.type, MLX4_EVENT_PORT_MANAGEMENT);
    rdma_set(eqe, mlx4_port_table_eqe.subtype, subtype);
    rdma_set(eqe, mlx4_port_table_eqe.port, port->number);
    rdma_set(eqe, mlx4_port_table_eqe.changed_entries, UINT32_MAX);
    mellanox_post_event(hca, &mlx4_port_table_eqe_layout, eqe);
}

/* Without management events, the driver watches the MADs that it passes on. */
void mlx4_port_changed(RdmaAdapter *adapter, IbPort *port, unsigned changes)
{
    MellanoxHca *hca = mellanox_hca(adapter);

    if (mlx4_of(adapter)->capabilities & MLX4_CAP_PORT_EVENTS) {
        if (changes & (IB_CHANGE_LID | IB_CHANGE_SM | IB_CHANGE_REREGISTER)) {
            post_port_info_event(hca, port, changes);
        }
        if (changes & IB_CHANGE_GID) {
            post_table_event(hca, port, MLX4_GUIDS_CHANGED);
        }
        if (changes & IB_CHANGE_PKEY) {
            post_table_event(hca, port, MLX4_PKEYS_CHANGED);
        }
    }
    mellanox_announce_port_state(hca, port);
}

unsigned mlx4_list_group(RdmaEngine *engine, unsigned port, const IbGid *gid,
                         RdmaGroupMember *members)
{
    const uint8_t *group =
        mellanox_find_group(&mlx4_of_engine(engine)->hca, gid);
    unsigned count;

    if (mlx4_manages_steering(mlx4_of_engine(engine))) {
        return mlx4_list_group_rules(mlx4_of_engine(engine), port, gid,
                                     members);
    }
    if (!group ||
        rdma_get(group, mellanox_group.protocol) != PROTOCOL_INFINIBAND) {
        return 0;
    }
    /* WRITE_MCG has bounded it. */
    count = rdma_get(group, mellanox_group.member_count);
    for (unsigned i = 0; i < count; i++) {
        const uint8_t *member =
            group + mellanox_group.members.offset + i * mlx4_group_member_size;

        members[i] = (RdmaGroupMember){
            .qpn = rdma_get(member, mlx4_group_member.qpn),
            .block_loopback =
                rdma_get(member, mlx4_group_member.block_loopback),
        };
    }
    return count;
}
