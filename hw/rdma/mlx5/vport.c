/*
 * The NIC's virtual port: its capabilities, state, addresses and lists.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet.h"

#define GENERAL(name) mlx5_general_caps.name
#define OFFLOAD(name) mlx5_offload_caps.name
#define VPORT(name)   mlx5_vport.name

#define INLINE_MODE_L2 1

enum {
    SELECT_ROCE = 1 << 1,
    SELECT_LIST = 1 << 2,
    SELECT_PROMISCUOUS = 1 << 4,
    SELECT_MTU = 1 << 6,
};

static const struct {
    const RdmaField *capability;
    uint8_t log_max;
    uint8_t entry_size;
} lists[MLX5_LIST_COUNT] = {
    [MLX5_LIST_UNICAST] = { &GENERAL(log_max_current_uc_list), 7, 8 },
    [MLX5_LIST_MULTICAST] = { &GENERAL(log_max_current_mc_list), 8, 8 },
    [MLX5_LIST_VLAN] = { &GENERAL(log_max_vlan_list), 9, 4 },
};

#define PKEY_QUERY_FIELDS(F) F(index, RDMA_BE32(0x0c, 15, 0))
RDMA_LAYOUT(mlx5_pkey_query, MLX5_HEADER_SIZE, PKEY_QUERY_FIELDS);

#define PKEY_FIELDS(F) F(pkey, MLX5_BODY(0x00, 15, 0))
RDMA_LAYOUT(mlx5_pkey, 0x14, PKEY_FIELDS);

static void describe(Mlx5 *mlx5, Mlx5Capabilities *capabilities)
{
    uint8_t *general = capabilities->pages[MLX5_PAGE_GENERAL];
    uint8_t *offloads = capabilities->pages[MLX5_PAGE_OFFLOADS];

    if (!mlx5_is_ethernet(mlx5)) {
        return;
    }
    for (Mlx5ListType type = 0; type < MLX5_LIST_COUNT; type++) {
        rdma_set(general, *lists[type].capability, lists[type].log_max);
    }
    rdma_set(general, GENERAL(eth_net_offloads), true);
    rdma_set(general, GENERAL(pad_tx_eth_packet), true);
    rdma_set(general, GENERAL(vport_counters), true);
    rdma_set(general, GENERAL(modify_rq_counter_set_id), true);
    rdma_set(general, GENERAL(log_max_transport_domain),
             mlx5_log_max(MLX5_TRANSPORT_DOMAIN));
    rdma_set(general, GENERAL(log_max_sq), mlx5_log_max(MLX5_SQ));
    rdma_set(general, GENERAL(log_max_rq), mlx5_log_max(MLX5_RQ));
    rdma_set(general, GENERAL(log_max_tis), mlx5_log_max(MLX5_TIS));
    rdma_set(general, GENERAL(log_max_tir), mlx5_log_max(MLX5_TIR));
    rdma_set(general, GENERAL(log_max_rqt), mlx5_log_max(MLX5_RQT));
    rdma_set(general, GENERAL(log_max_rqt_size), MLX5_LOG_MAX_RQT_SIZE);
    rdma_set(general, GENERAL(log_max_wq_sz), MLX5_LOG_MAX_WQ_SIZE);
    rdma_set(offloads, OFFLOAD(csum_cap),
             !!(mlx5->features & MLX5_HAS_CHECKSUMS));
    rdma_set(offloads, OFFLOAD(max_lso_cap),
             mlx5->features & MLX5_HAS_TSO ? MLX5_LOG_MAX_LSO : 0);
    rdma_set(offloads, OFFLOAD(vlan_cap), true);
    rdma_set(offloads, OFFLOAD(self_lb_en_modifiable), true);
    rdma_set(offloads, OFFLOAD(rss_ind_tbl_cap), MLX5_LOG_MAX_RQT_SIZE);
    rdma_set(offloads, OFFLOAD(scatter_fcs), true);
}

static void open_vport(Mlx5 *mlx5)
{
    RdmaAdapter *adapter = &mlx5->adapter;
    Mlx5Ethernet *ethernet;

    if (!mlx5_is_ethernet(mlx5)) {
        return;
    }
    ethernet = mlx5->state.ethernet = g_new0(Mlx5Ethernet, 1);
    ethernet->port = rdma_ethernet_port(adapter, MLX5_PORT);
    mlx5_open_ethernet_port(ethernet);
    rdma_set(ethernet->vport, VPORT(min_inline_mode), INLINE_MODE_L2);
    rdma_set(ethernet->vport, VPORT(permanent_mac), ethernet->port->mac);
}

static void close_vport(Mlx5 *mlx5)
{
    if (mlx5->state.ethernet) {
        mlx5->state.ethernet->port->mirrored = false;
        rdma_adapter_set_port_open(&mlx5->adapter, MLX5_PORT, false);
        g_clear_pointer(&mlx5->state.ethernet, g_free);
    }
}

const Mlx5Part mlx5_vport_part = { describe, open_vport, close_vport };

Mlx5Ethernet *mlx5_require_ethernet(Mlx5 *mlx5, RdmaCall *call)
{
    if (!mlx5_is_ethernet(mlx5)) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_OP,
                         "the port is InfiniBand");
    } else if (!mlx5->state.ethernet) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_SYS_STATE,
                         "the port does not exist before INIT_HCA");
    }
    return mlx5->state.ethernet;
}

bool mlx5_roce_is_enabled(Mlx5 *mlx5)
{
    return mlx5->state.ethernet &&
           rdma_get(mlx5->state.ethernet->vport, VPORT(roce));
}

bool mlx5_vport_owns(const Mlx5Ethernet *ethernet, uint64_t mac)
{
    const uint8_t *entries = ethernet->lists[MLX5_LIST_UNICAST].entries;
    size_t count = ethernet->lists[MLX5_LIST_UNICAST].count;

    for (size_t i = 0; i < count; i++) {
        if (rdma_get(entries + i * mlx5_listed_size, mlx5_listed.mac) == mac) {
            return true;
        }
    }
    return !count && mac == ethernet->port->mac;
}

static Mlx5Ethernet *require_vport(RdmaAdapter *adapter, RdmaCall *call)
{
    return rdma_call_check_field(adapter, call, mlx5_vport_query.other_vport, 0,
                                 0)
               ? mlx5_require_ethernet(mlx5_of(adapter), call)
               : NULL;
}

static void query_state(RdmaAdapter *adapter, RdmaCall *call)
{
    const Mlx5Ethernet *ethernet = require_vport(adapter, call);

    if (ethernet) {
        rdma_set(call->output, mlx5_vport_state.admin_state,
                 ethernet->admin_up);
        rdma_set(call->output, mlx5_vport_state.state, ethernet->port->roce.up);
    }
}

/* An InfiniBand function has only the GUIDs. */
static void query_context(RdmaAdapter *adapter, RdmaCall *call)
{
    const Mlx5Ethernet *ethernet = mlx5_of(adapter)->state.ethernet;
    const IbPort *port = ib_node_port(adapter->node, MLX5_PORT);
    unsigned type = rdma_get(call->input, mlx5_vport_query.list_type);
    uint8_t *reply = call->output;

    if (!rdma_call_check_field(adapter, call, mlx5_vport_query.other_vport, 0,
                               0) ||
        !rdma_call_check_field(adapter, call, mlx5_vport_query.list_type, 0,
                               MLX5_LIST_COUNT - 1)) {
        return;
    }
    if (ethernet) {
        memcpy(reply, ethernet->vport, mlx5_vport_size);
    }
    rdma_set(reply, VPORT(system_guid), adapter->guid);
    rdma_set(reply, VPORT(node_guid), adapter->guid);
    rdma_set(reply, VPORT(port_guid), port->guids[0]);
    rdma_set(reply, VPORT(qkey_violations),
             MIN(port->qkey_violations, UINT16_MAX));
    if (!ethernet) {
        return;
    }
    rdma_set(reply, VPORT(list_type), type);
    rdma_set(reply, VPORT(list_size), ethernet->lists[type].count);
    memcpy(reply + mlx5_vport_size, ethernet->lists[type].entries,
           (size_t)ethernet->lists[type].count * lists[type].entry_size);
}

/* RoCE has one P_Key. */
static void query_pkey(RdmaAdapter *adapter, RdmaCall *call)
{
    if (require_vport(adapter, call) &&
        rdma_call_check_field(adapter, call, mlx5_pkey_query.index, 0, 0)) {
        rdma_set(call->output, mlx5_pkey.pkey,
                 ib_node_port(adapter->node, MLX5_PORT)->pkeys[0]);
    }
}

static bool take_list(Mlx5 *mlx5, RdmaCall *call, Mlx5Ethernet *ethernet)
{
    unsigned type = rdma_get(call->input, mlx5_vport_change.list_type);
    size_t count = rdma_get(call->input, mlx5_vport_change.list_size);
    const uint8_t *entries;

    if (!rdma_call_check_field(&mlx5->adapter, call,
                               mlx5_vport_change.list_type, 0,
                               MLX5_LIST_COUNT - 1) ||
        !rdma_call_check_field(&mlx5->adapter, call,
                               mlx5_vport_change.list_size, 0,
                               BIT(lists[type].log_max))) {
        return false;
    }
    entries = mlx5_input_at(mlx5, call, mlx5_vport_change_size,
                            count * lists[type].entry_size);
    if (entries) {
        ethernet->lists[type].count = count;
        memcpy(ethernet->lists[type].entries, entries,
               count * lists[type].entry_size);
    }
    return entries;
}

/* Without an e-switch nothing filters by these: the flow tables do. */
static void modify_context(RdmaAdapter *adapter, RdmaCall *call)
{
    static const struct {
        unsigned bit;
        const RdmaField *from;
        const RdmaField *to;
    } settings[] = {
        { SELECT_ROCE, &mlx5_vport_change.roce, &VPORT(roce) },
        { SELECT_MTU, &mlx5_vport_change.mtu, &VPORT(mtu) },
        { SELECT_PROMISCUOUS, &mlx5_vport_change.promiscuous,
          &VPORT(promiscuous) },
    };
    Mlx5Ethernet *ethernet = require_vport(adapter, call);
    uint32_t selected = rdma_get(call->input, mlx5_vport_change.selected);

    if (!ethernet ||
        !mlx5_check_changes(mlx5_of(adapter), call, selected,
                            SELECT_ROCE | SELECT_LIST | SELECT_PROMISCUOUS |
                                SELECT_MTU) ||
        (selected & SELECT_LIST &&
         !take_list(mlx5_of(adapter), call, ethernet))) {
        return;
    }
    for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
        if (selected & settings[i].bit) {
            rdma_set(ethernet->vport, *settings[i].to,
                     rdma_get(call->input, *settings[i].from));
        }
    }
}

const RdmaCommand mlx5_vport_commands[] = {
    { MLX5_COMMAND(QUERY_VPORT_STATE, query_state),
      .input = &mlx5_vport_query_layout, .output = &mlx5_vport_state_layout },
    { MLX5_COMMAND(QUERY_HCA_VPORT_PKEY, query_pkey),
      .input = &mlx5_pkey_query_layout, .output = &mlx5_pkey_layout },
    { MLX5_COMMAND(QUERY_NIC_VPORT_CONTEXT, query_context),
      .input = &mlx5_vport_query_layout, .output = &mlx5_vport_layout },
    { MLX5_COMMAND(MODIFY_NIC_VPORT_CONTEXT, modify_context),
      .input = &mlx5_vport_change_layout },
    {},
};
