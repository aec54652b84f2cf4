/*
 * RoCE's address table: the GID, MAC address, VLAN and version of each source.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"
#include "hw/rdma/mlx5/ethernet.h"
#include "qemu/cutils.h"

#define VERSION_1 0
#define VERSION_2 2
#define L3_IPV6   1

#define SUPPORTS_IPV4 (1 << 1)
#define SUPPORTS_IPV6 (1 << 2)

static RdmaEthernetPort *port_of(Mlx5 *mlx5)
{
    return rdma_ethernet_port(&mlx5->adapter, MLX5_PORT);
}

static bool has_roce(Mlx5 *mlx5)
{
    return mlx5_is_ethernet(mlx5) && mlx5->features & MLX5_HAS_ROCE;
}

static void describe(Mlx5 *mlx5, Mlx5Capabilities *capabilities)
{
    uint8_t *page = capabilities->pages[MLX5_PAGE_ROCE];
    bool v2 = mlx5->features & MLX5_HAS_ROCE_V2;

    if (!has_roce(mlx5)) {
        return;
    }
    rdma_set(capabilities->pages[MLX5_PAGE_GENERAL], mlx5_general_caps.roce,
             true);
    rdma_set(page, mlx5_roce_caps.l3_type, SUPPORTS_IPV4 | SUPPORTS_IPV6);
    rdma_set(page, mlx5_roce_caps.roce_version,
             BIT(VERSION_1) | (v2 ? BIT(VERSION_2) : 0));
    rdma_set(page, mlx5_roce_caps.r_roce_dest_udp_port, ROCE_UDP_PORT);
    rdma_set(page, mlx5_roce_caps.r_roce_min_src_udp_port, ROCE_DYNAMIC_PORTS);
    rdma_set(page, mlx5_roce_caps.r_roce_max_src_udp_port, UINT16_MAX);
    rdma_set(page, mlx5_roce_caps.roce_address_table_size, MLX5_ROCE_ADDRESSES);
}

/*
 * The port's first address is the netdev's; the table's distinct ones follow.
 * False if they do not all fit.
 */
static bool list_macs(Mlx5 *mlx5)
{
    RdmaEthernetPort *port = port_of(mlx5);
    uint64_t first = port->addresses[0];
    bool fit = true;

    /* It may change at any time, so it must not stand in for another. */
    port->addresses[0] = 0;
    port->address_count = 1;
    for (unsigned i = 0; i < MLX5_ROCE_ADDRESSES; i++) {
        const Mlx5RoceAddress *address = &mlx5->state.roce_addresses[i];

        if (!address->valid || rdma_ethernet_owns(port, address->mac)) {
            continue;
        }
        fit = port->address_count < ARRAY_SIZE(port->addresses);
        if (fit) {
            port->addresses[port->address_count++] = address->mac;
        }
    }
    port->addresses[0] = first;
    return fit;
}

static void open_table(Mlx5 *mlx5)
{
    if (has_roce(mlx5)) {
        port_of(mlx5)->roce.takes_v2 = mlx5->features & MLX5_HAS_ROCE_V2;
    }
}

static void close_table(Mlx5 *mlx5)
{
    if (has_roce(mlx5)) {
        memset(port_of(mlx5)->roce.gids, 0, sizeof(port_of(mlx5)->roce.gids));
        memset(mlx5->state.roce_addresses, 0,
               sizeof(mlx5->state.roce_addresses));
        list_macs(mlx5);
    }
}

const Mlx5Part mlx5_roce_part = { describe, open_table, close_table };

bool mlx5_resolve_roce_source(Mlx5 *mlx5, RdmaPath *path)
{
    const Mlx5RoceAddress *address;

    if (!mlx5_roce_is_enabled(mlx5) || path->gid_index >= MLX5_ROCE_ADDRESSES) {
        return false;
    }
    address = &mlx5->state.roce_addresses[path->gid_index];
    path->framing = address->framing;
    path->ethernet.source = address->mac;
    path->ethernet.tagged = address->has_vlan;
    path->ethernet.tag = deposit32(path->ethernet.tag, 0,
                                   RDMA_TAG_PRIORITY_SHIFT, address->vlan);
    return address->valid;
}

static bool check_index(Mlx5 *mlx5, RdmaCall *call)
{
    if (!has_roce(mlx5)) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_OP,
                         "the port has no RoCE");
        return false;
    }
    return rdma_call_check_field(&mlx5->adapter, call, mlx5_roce_index.index, 0,
                                 MLX5_ROCE_ADDRESSES - 1);
}

static bool check_version(Mlx5 *mlx5, RdmaCall *call, unsigned version)
{
    return version == VERSION_1 ||
           (rdma_call_check_range(&mlx5->adapter, call, "version", version,
                                  VERSION_2, VERSION_2) &&
            mlx5_check_feature(mlx5, call, MLX5_HAS_ROCE_V2, "RoCE v2"));
}

/* A GID of zeros clears the entry. */
static void set_roce_address(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    const uint8_t *input = call->input;
    unsigned index = rdma_get(input, mlx5_roce_address.index);
    unsigned version = rdma_get(input, mlx5_roce_address.version);
    Mlx5RoceAddress before;
    IbGid gid;

    if (!check_index(mlx5, call) || !check_version(mlx5, call, version) ||
        !rdma_call_check_field(adapter, call, mlx5_roce_address.l3_type, 0,
                               L3_IPV6)) {
        return;
    }
    rdma_get_bytes(input, mlx5_roce_address.gid, &gid);
    before = mlx5->state.roce_addresses[index];
    mlx5->state.roce_addresses[index] = (Mlx5RoceAddress){
        .valid = !buffer_is_zero(&gid, sizeof(gid)),
        .framing =
            version == VERSION_2 ? IB_FRAMING_ROCE_V2 : IB_FRAMING_ROCE_V1,
        .l3_type = rdma_get(input, mlx5_roce_address.l3_type),
        .mac = rdma_get(input, mlx5_roce_address.mac),
        .has_vlan = rdma_get(input, mlx5_roce_address.has_vlan),
        .vlan = rdma_get(input, mlx5_roce_address.vlan),
    };
    if (list_macs(mlx5)) {
        port_of(mlx5)->roce.gids[index] = gid;
        return;
    }
    mlx5->state.roce_addresses[index] = before;
    list_macs(mlx5);
    rdma_call_refuse(adapter, call, MLX5_NO_RESOURCES,
                     "the port has room for %d MAC addresses of sources",
                     RDMA_ETHERNET_ADDRESSES - 1);
}

static void query_roce_address(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    unsigned index = rdma_get(call->input, mlx5_roce_index.index);
    uint8_t *reply = call->output;
    const Mlx5RoceAddress *address;

    if (!check_index(mlx5, call)) {
        return;
    }
    address = &mlx5->state.roce_addresses[index];
    rdma_set_bytes(reply, mlx5_roce_address.gid,
                   &port_of(mlx5)->roce.gids[index]);
    rdma_set(reply, mlx5_roce_address.has_vlan, address->has_vlan);
    rdma_set(reply, mlx5_roce_address.vlan, address->vlan);
    rdma_set(reply, mlx5_roce_address.mac, address->mac);
    rdma_set(reply, mlx5_roce_address.l3_type, address->l3_type);
    rdma_set(reply, mlx5_roce_address.version,
             address->framing == IB_FRAMING_ROCE_V2 ? VERSION_2 : VERSION_1);
}

const RdmaCommand mlx5_roce_commands[] = {
    { MLX5_COMMAND(SET_ROCE_ADDRESS, set_roce_address),
      .input = &mlx5_roce_address_layout },
    { MLX5_COMMAND(QUERY_ROCE_ADDRESS, query_roce_address),
      .input = &mlx5_roce_index_layout, .output = &mlx5_roce_address_layout },
    {},
};
