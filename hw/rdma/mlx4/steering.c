/*
 * The way from a received frame to its queues: B0 steering, which looks MAC
 * addresses up in the multicast table, and receive-side scaling.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

#define QPC(name) mlx4_qp_context.name

bool mlx4_configure_rss(Mlx4 *mlx4, RdmaCall *call, Mlx4Rss *rss)
{
    const uint8_t *in = call->input;

    if (!rdma_get(in, QPC(rss))) {
        return true;
    }
    if (!rdma_call_check_field(&mlx4->hca.adapter, call, mlx4_rss.log_size, 0,
                               MLX4_LOG_MAX_RSS) ||
        !rdma_call_check_field(&mlx4->hca.adapter, call, mlx4_rss.toeplitz, 1,
                               1)) {
        return false;
    }
    *rss = (Mlx4Rss){
        .size = BIT(rdma_get(in, mlx4_rss.log_size)),
        .base = rdma_get(in, mlx4_rss.base),
        .udp_base = rdma_get(in, mlx4_rss.udp_base),
        .default_qpn = rdma_get(in, mlx4_rss.default_qpn),
        .inputs = rdma_flag_if(in, mlx4_rss.ipv4, RDMA_HASH_IPV4) |
                  rdma_flag_if(in, mlx4_rss.ipv4_tcp, RDMA_HASH_IPV4_TCP) |
                  rdma_flag_if(in, mlx4_rss.ipv4_udp, RDMA_HASH_IPV4_UDP) |
                  rdma_flag_if(in, mlx4_rss.ipv6, RDMA_HASH_IPV6) |
                  rdma_flag_if(in, mlx4_rss.ipv6_tcp, RDMA_HASH_IPV6_TCP) |
                  rdma_flag_if(in, mlx4_rss.ipv6_udp, RDMA_HASH_IPV6_UDP),
    };
    rdma_get_bytes(in, mlx4_rss.key, rss->key);
    return true;
}

static uint32_t spread(const Mlx4Rss *rss, RdmaFrame *frame)
{
    bool udp = frame->flow.protocol == IPPROTO_UDP && rss->udp_base;

    if (!rdma_frame_hash(frame, rss->inputs, rss->key)) {
        return rss->default_qpn;
    }
    return (udp ? rss->udp_base : rss->base) + frame->hash % rss->size;
}

/* Drivers drop frames on purpose, by steering them to a QP in RESET. */
static void deliver(RdmaEthernetPort *port, RdmaFrame *frame, uint32_t qpn)
{
    MellanoxHca *hca = mellanox_hca(port->adapter);
    Mlx4Qp *qp = mellanox_lookup(hca, MELLANOX_QP, qpn);

    frame->hash = 0;
    if (qp && qp->rss.size) {
        qp = mellanox_lookup(hca, MELLANOX_QP, spread(&qp->rss, frame));
    }
    if (qp) {
        rdma_ethernet_deliver(port, &qp->base, frame,
                              !rdma_get(qp->context, QPC(keep_tag)));
    }
}

/* Its caller has bounded the count. */
static void list_members(const uint8_t *group, Mlx4QpList *list)
{
    list->count = rdma_get(group, mellanox_group.member_count);
    for (size_t i = 0; i < list->count; i++) {
        list->qpns[i] = rdma_get(group + mellanox_group.members.offset +
                                     i * mlx4_group_member_size,
                                 mlx4_group_member.qpn);
    }
}

void mlx4_write_default_group(MellanoxHca *hca, RdmaCall *call)
{
    uint32_t modifier = mellanox_in_modifier(call);
    unsigned port = modifier >> MLX4_DEFAULT_PORT_SHIFT;
    Mlx4EthernetPort *state;

    if (mellanox_require_port(hca, call, port) &&
        rdma_call_check_field(&hca->adapter, call, mellanox_group.member_count,
                              0, RDMA_MAX_GROUP_MEMBERS)) {
        state = &mlx4_of(&hca->adapter)->state.ethernet[port - 1];
        list_members(call->input, modifier & MLX4_DEFAULT_UNICAST
                                      ? &state->default_unicast
                                      : &state->default_multicast);
    }
}

/* A promiscuous port takes every VLAN. */
static bool passes_vlan_filter(const Mlx4EthernetPort *state,
                               const RdmaFrame *frame)
{
    unsigned vlan = frame->flow.tag & RDMA_TAG_VLAN_MASK;

    return !vlan || state->default_unicast.count ||
           state->vlan_filter[mlx4_vlan_filter_size - 1 - vlan / CHAR_BIT] &
               BIT(vlan % CHAR_BIT);
}

static void match_address(Mlx4 *mlx4, unsigned port, const RdmaFrame *frame,
                          Mlx4QpList *targets)
{
    const Mlx4EthernetPort *state = &mlx4->state.ethernet[port - 1];
    bool unicast = !rdma_mac_is_group(frame->flow.destination);
    const uint8_t *group;
    IbGid gid = {};

    if (!passes_vlan_filter(state, frame)) {
        return;
    }
    rdma_set(&gid, mlx4_mac_gid.port, port);
    rdma_set(&gid, mlx4_mac_gid.unicast, unicast);
    rdma_set(&gid, mlx4_mac_gid.mac, frame->flow.destination);
    group = mellanox_find_group(&mlx4->hca, &gid);
    if (group &&
        rdma_get(group, mellanox_group.protocol) == MLX4_PROTOCOL_ETHERNET) {
        list_members(group, targets);
    }
    if (!targets->count) {
        *targets = unicast ? state->default_unicast : state->default_multicast;
    }
}

void mlx4_steer_frame(RdmaEthernetPort *port, RdmaFrame *frame,
                      RdmaFramePath path)
{
    Mlx4 *mlx4 = mlx4_of(port->adapter);
    Mlx4QpList targets;

    targets.count = 0;
    if (mlx4_manages_steering(mlx4)) {
        mlx4_match_rules(mlx4, port->number, frame, path, &targets);
    } else {
        match_address(mlx4, port->number, frame, &targets);
    }
    for (unsigned i = 0; i < targets.count; i++) {
        deliver(port, frame, targets.qpns[i]);
    }
}
