/*
 * The commands for Ethernet ports: settings, address tables and statistics.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

/* The MTU of a setting counts the header, two tags and the FCS. */
#define FRAME_OVERHEAD (rdma_ethernet_size + 2 * RDMA_TAG_SIZE + RDMA_FCS_SIZE)

#define STATISTIC(name) (&mlx4_statistics.name)

typedef struct Setting {
    const RdmaLayout *layout;
    void (*apply)(Mlx4 *mlx4, RdmaCall *call, RdmaEthernetPort *port);
} Setting;

typedef struct TrafficFields {
    const RdmaField *frames;
    const RdmaField *bytes;
    const RdmaField *multicast;
    const RdmaField *broadcast;
    const RdmaField *too_long;
} TrafficFields;

static RdmaEthernetPort *require_port(RdmaAdapter *adapter, RdmaCall *call)
{
    uint8_t number = mellanox_in_modifier(call);

    return mellanox_require_port(mellanox_hca(adapter), call, number)
               ? rdma_ethernet_port(adapter, number)
               : NULL;
}

static Mlx4EthernetPort *state_of(RdmaEthernetPort *port)
{
    return &mlx4_of(port->adapter)->state.ethernet[port->number - 1];
}

void mlx4_describe_ethernet_port(RdmaEthernetPort *port, uint8_t *reply)
{
    rdma_set(reply, mlx4_port.infiniband, !port->ethernet_only);
    rdma_set(reply, mlx4_port.ethernet, true);
    rdma_set(reply, mlx4_port.suggests_ethernet, port->is_default);
    rdma_set(reply, mlx4_port.ethernet_mtu, MLX4_MAX_ETHERNET_MTU);
    rdma_set(reply, mlx4_port.mac, port->mac);
    if (port->selected) {
        rdma_set(reply, mlx4_port.link_up, port->roce.up);
        rdma_set(reply, mlx4_port.ethernet_speed,
                 port->adapter->model->speed > IB_SPEED_QDR ? MLX4_SPEED_40G
                                                            : MLX4_SPEED_10G);
    }
}

static bool check_roce_v2(Mlx4 *mlx4, RdmaCall *call)
{
    return mlx4_check_capability(mlx4, call, MLX4_CAP_ROCE_V2, "RoCE v2");
}

/* The fabric holds a sender back whatever the pause settings say. */
static void set_general(Mlx4 *mlx4, RdmaCall *call, RdmaEthernetPort *port)
{
    const uint8_t *in = call->input;
    bool set_mtu = rdma_get(in, mlx4_general_settings.set_mtu);
    bool set_mode = rdma_get(in, mlx4_general_settings.set_roce_mode);

    if ((set_mode && !check_roce_v2(mlx4, call)) ||
        (set_mtu && !rdma_call_check_field(
                        &mlx4->hca.adapter, call, mlx4_general_settings.mtu,
                        RDMA_FRAME_MIN_SIZE + RDMA_FCS_SIZE,
                        MLX4_MAX_ETHERNET_MTU + FRAME_OVERHEAD))) {
        return;
    }
    if (set_mtu) {
        port->max_frame =
            rdma_get(in, mlx4_general_settings.mtu) - RDMA_FCS_SIZE;
    }
    if (set_mode) {
        port->roce.takes_v2 =
            rdma_get(in, mlx4_general_settings.roce_mode) == MLX4_ROCE_MODE_V2;
    }
}

static void set_macs(Mlx4 *mlx4, RdmaCall *call, RdmaEthernetPort *port)
{
    port->address_count = 0;
    for (size_t i = 0; i < MLX4_PORT_TABLE; i++) {
        const uint8_t *entry = call->input + i * mlx4_mac_size;

        port->addresses[i] = 0;
        if (rdma_get(entry, mlx4_mac.valid)) {
            port->addresses[i] = rdma_get(entry, mlx4_mac.mac);
            port->address_count = i + 1;
        }
    }
}

static void set_vlans(Mlx4 *mlx4, RdmaCall *call, RdmaEthernetPort *port)
{
    for (size_t i = 0; i < MLX4_PORT_TABLE; i++) {
        state_of(port)->vlans[i] =
            rdma_get(call->input + i * mlx4_vlan_size, mlx4_vlan.vlan);
    }
}

static void set_gids(Mlx4 *mlx4, RdmaCall *call, RdmaEthernetPort *port)
{
    rdma_get_bytes(call->input, mlx4_gids.entries, port->roce.gids);
    memset(state_of(port)->gid_is_v2, 0, sizeof(state_of(port)->gid_is_v2));
}

static void set_roce_addresses(Mlx4 *mlx4, RdmaCall *call,
                               RdmaEthernetPort *port)
{
    if (!check_roce_v2(mlx4, call)) {
        return;
    }
    for (size_t i = 0; i < MLX4_PORT_TABLE; i++) {
        const uint8_t *entry = call->input + i * mlx4_roce_address_size;

        rdma_get_bytes(entry, mlx4_roce_address.gid, &port->roce.gids[i]);
        state_of(port)->gid_is_v2[i] =
            rdma_get(entry, mlx4_roce_address.version) == MLX4_ROCE_MODE_V2;
    }
}

static const Setting *find_setting(const RdmaCall *call)
{
    static const Setting settings[MLX4_SETTING_COUNT] = {
        [MLX4_SETTING_GENERAL] = { &mlx4_general_settings_layout, set_general },
        [MLX4_SETTING_MACS] = { &mlx4_macs_layout, set_macs },
        [MLX4_SETTING_VLANS] = { &mlx4_vlans_layout, set_vlans },
        [MLX4_SETTING_GIDS] = { &mlx4_gids_layout, set_gids },
        [MLX4_SETTING_ROCE_ADDRESSES] = { &mlx4_roce_addresses_layout,
                                          set_roce_addresses },
    };
    uint32_t index = mellanox_in_modifier(call) >> MLX4_SETTING_SHIFT;

    return index < MLX4_SETTING_COUNT && settings[index].apply
               ? &settings[index]
               : NULL;
}

const RdmaLayout *mlx4_ethernet_setting_layout(const RdmaCall *call)
{
    const Setting *setting = find_setting(call);

    return setting ? setting->layout : NULL;
}

/* No command names a port's type: the kind of its settings decides. */
void mlx4_set_ethernet_port(Mlx4 *mlx4, RdmaCall *call)
{
    RdmaAdapter *adapter = &mlx4->hca.adapter;
    RdmaEthernetPort *port = require_port(adapter, call);
    const Setting *setting = find_setting(call);

    if (!port) {
        return;
    }
    if (!setting) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_OP,
                         "the Ethernet setting 0x%x is not modelled",
                         mellanox_in_modifier(call) >> MLX4_SETTING_SHIFT);
        return;
    }
    setting->apply(mlx4, call, port);
    if (!call->status) {
        rdma_adapter_set_port_type(adapter, port->number, RDMA_LINK_ETHERNET);
    }
}

/* The cable is taken to lead to what link= says. */
static void sense_port(RdmaAdapter *adapter, RdmaCall *call)
{
    RdmaEthernetPort *port = require_port(adapter, call);

    if (port) {
        rdma_set(call->arguments, mellanox_arguments.out_param,
                 port->is_default ? MLX4_SENSED_ETHERNET
                                  : MLX4_SENSED_INFINIBAND);
    }
}

static void set_vlan_filter(RdmaAdapter *adapter, RdmaCall *call)
{
    RdmaEthernetPort *port = require_port(adapter, call);

    if (port) {
        rdma_get_bytes(call->input, mlx4_vlan_filter.vlans,
                       state_of(port)->vlan_filter);
    }
}

/* Steering names each multicast address, which leaves this filter no work. */
static void set_multicast_filter(RdmaAdapter *adapter, RdmaCall *call)
{
    if (require_port(adapter, call)) {
        rdma_call_check_range(adapter, call, "op_modifier",
                              mellanox_op_modifier(call), 0,
                              MLX4_MULTICAST_FILTER_ENABLE);
    }
}

static void dump_traffic(uint8_t *reply, const TrafficFields *fields,
                         const RdmaEthernetTraffic *classes)
{
    for (unsigned priority = 0; priority < RDMA_TRAFFIC_CLASSES; priority++) {
        const RdmaEthernetTraffic *traffic = &classes[priority];
        ptrdiff_t back = (RDMA_UNTAGGED - priority) * sizeof(uint64_t);
        const struct {
            RdmaField field;
            ptrdiff_t back;
            uint64_t value;
        } counts[] = {
            { *fields->frames, 3 * back, traffic->frames },
            { *fields->bytes, 3 * back, traffic->bytes },
            { *fields->multicast, back, traffic->multicast },
            { *fields->broadcast, back, traffic->broadcast },
            { *fields->too_long, back, traffic->too_long },
        };

        for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
            stq_be_p(reply + (counts[i].field.offset - counts[i].back),
                     counts[i].value);
        }
    }
}

static void dump_statistics(RdmaAdapter *adapter, RdmaCall *call)
{
    static const TrafficFields received = {
        STATISTIC(received_frames),    STATISTIC(received_bytes),
        STATISTIC(received_multicast), STATISTIC(received_broadcast),
        STATISTIC(received_too_long),
    };
    static const TrafficFields sent = {
        STATISTIC(sent_frames),    STATISTIC(sent_bytes),
        STATISTIC(sent_multicast), STATISTIC(sent_broadcast),
        STATISTIC(sent_too_long),
    };
    RdmaEthernetPort *port = require_port(adapter, call);
    RdmaEthernetStatistics *statistics;
    uint8_t *reply = call->output;

    if (!port) {
        return;
    }
    statistics = &port->statistics;
    dump_traffic(reply, &received, statistics->received);
    dump_traffic(reply, &sent, statistics->sent);
    rdma_set(reply, mlx4_statistics.bad_fcs, statistics->bad_fcs);
    rdma_set(reply, mlx4_statistics.runts, statistics->runts);
    rdma_set(reply, mlx4_statistics.no_buffer, statistics->no_buffer);
    rdma_set(reply, mlx4_statistics.unsent, statistics->unsent);
    if (mellanox_in_modifier(call) & MLX4_STATISTICS_CLEAR) {
        memset(statistics, 0, sizeof(*statistics));
    }
}

static void config_dev(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);

    if (rdma_call_check_range(&hca->adapter, call, "op_modifier",
                              mellanox_op_modifier(call), 0, 0) &&
        rdma_get(call->input, mlx4_device_config.set_roce_udp_port) &&
        check_roce_v2(mlx4_of(adapter), call)) {
        rdma_call_check_field(&hca->adapter, call,
                              mlx4_device_config.roce_udp_port, ROCE_UDP_PORT,
                              ROCE_UDP_PORT);
    }
}

/* Firmware that has failed refuses every command, and so this one. */
static void check_health(RdmaAdapter *adapter, RdmaCall *call)
{
}

const RdmaCommand mlx4_ethernet_commands[] = {
    { MELLANOX_COMMAND(SENSE_PORT, sense_port, MELLANOX_IF_STARTED) },
    { MELLANOX_COMMAND(SET_VLAN_FLTR, set_vlan_filter, MELLANOX_IF_OPEN),
      .input = &mlx4_vlan_filter_layout },
    { MELLANOX_COMMAND(SET_MCAST_FLTR, set_multicast_filter,
                       MELLANOX_IF_OPEN) },
    { MELLANOX_COMMAND(DUMP_ETH_STATS, dump_statistics, MELLANOX_IF_OPEN),
      .output = &mlx4_statistics_layout },
    { MELLANOX_COMMAND(CONFIG_DEV, config_dev, MELLANOX_IF_OPEN),
      .input = &mlx4_device_config_layout },
    { MELLANOX_COMMAND(HW_HEALTH_CHECK, check_health, MELLANOX_IF_STARTED) },
    {},
};
