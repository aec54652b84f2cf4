/*
 * The switch's tables, as the subnet manager sets them and ports ask of them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/switch/internal.h"

#define LINEAR_BLOCK    64
#define MULTICAST_BLOCK 32

void switch_void_routes(RdmaSwitch *sw)
{
    sw->generation++;
    for (unsigned i = 1; i <= SWITCH_PORTS; i++) {
        if (sw->ports[i].client) {
            atomic_store(&sw->ports[i].status->generation, sw->generation);
        }
    }
}

SwitchPort *switch_lookup(RdmaSwitch *sw, uint16_t lid)
{
    if (lid == 0 || lid > sw->linear_top || sw->linear[lid] > SWITCH_PORTS) {
        return NULL;
    }
    return &sw->ports[sw->linear[lid]];
}

/*
 * A manager arms every port before it activates any, so an adapter that has
 * just become active is never turned away by a port that is about to be.
 */
static bool carries_data(const SwitchPort *port)
{
    return port->ib->state >= IB_PORT_ARMED;
}

static bool introduce(SwitchPort *source, SwitchPort *target)
{
    SwitchPort *ends[] = { source, target };
    g_autoptr(GError) error = NULL;
    RdmaMessage sides[2];

    if (!rdma_channel_create(RDMA_PEER_RING_SIZE, sides, &error)) {
        rdma_report(source->sw->host, RDMA_REPORT_FABRIC, RDMA_NO_QP,
                    "cannot connect switch ports %u and %u: %s", source->number,
                    target->number, error->message);
        return false;
    }
    for (unsigned side = 0; side < 2; side++) {
        unsigned other = ends[!side]->number;
        RdmaPeerMessage body = {
            .peer = side && source == target ? RDMA_PEER_SELF : other,
            .side = side,
        };

        sides[side].type = RDMA_MESSAGE_PEER;
        sides[side].body = &body;
        sides[side].size = sizeof(body);
        rdma_connection_send_message(&ends[side]->client->connection,
                                     &sides[side]);
        ends[side]->has_channel[other] = true;
    }
    rdma_channel_close_descriptors(sides);
    return true;
}

bool switch_add_peer(RdmaRoute *route, SwitchPort *source, SwitchPort *target)
{
    unsigned number = target->number;

    if (number != RDMA_PEER_SWITCH && !source->has_channel[number] &&
        !introduce(source, target)) {
        return false;
    }
    route->peers[route->peer_count++] = number;
    return true;
}

static RdmaRouteVerdict route_unicast(RdmaRoute *route, SwitchPort *source)
{
    SwitchPort *target = switch_lookup(source->sw, route->destination);

    if (!target) {
        return RDMA_ROUTE_UNKNOWN;
    }
    if (!carries_data(target)) {
        return RDMA_ROUTE_TARGET_INACTIVE;
    }
    return switch_add_peer(route, source, target) ? RDMA_ROUTE_UNICAST
                                                  : RDMA_ROUTE_NO_RESOURCES;
}

static RdmaRouteVerdict route_multicast(RdmaRoute *route, SwitchPort *source)
{
    RdmaSwitch *sw = source->sw;
    const uint16_t *masks =
        sw->multicast[route->destination - IB_LID_MULTICAST];

    for (unsigned i = 1; i <= SWITCH_PORTS; i++) {
        SwitchPort *target = &sw->ports[i];

        if (masks[i / SWITCH_MASK_PORTS] >> i % SWITCH_MASK_PORTS & 1 &&
            target != source && carries_data(target)) {
            switch_add_peer(route, source, target);
        }
    }
    return RDMA_ROUTE_MULTICAST;
}

void switch_answer_query(SwitchPort *source, uint64_t destination)
{
    RdmaRoute route = {
        .destination = destination,
        .generation = source->sw->generation,
        .verdict = RDMA_ROUTE_UNKNOWN,
    };

    if (!carries_data(source)) {
        route.verdict = RDMA_ROUTE_SOURCE_INACTIVE;
    } else if (destination < IB_LID_MULTICAST) {
        route.verdict = route_unicast(&route, source);
    } else if (destination < IB_LID_MULTICAST + SWITCH_MULTICAST_LIDS) {
        route.verdict = route_multicast(&route, source);
    }
    rdma_connection_send(&source->client->connection, RDMA_MESSAGE_ROUTE,
                         &route, sizeof(route));
}

static IbMadStatus get_switch_info(const IbMadCall *call)
{
    RdmaSwitch *sw = switch_of(call->node);

    rdma_set(call->out, ib_switch_info.linear_cap, sizeof(sw->linear));
    rdma_set(call->out, ib_switch_info.multicast_cap, SWITCH_MULTICAST_LIDS);
    rdma_set(call->out, ib_switch_info.linear_top, sw->linear_top);
    rdma_set(call->out, ib_switch_info.life_time, sw->life_time);
    rdma_set(call->out, ib_switch_info.port_state_change,
             sw->port_state_change);
    return IB_MAD_OK;
}

static IbMadStatus set_switch_info(const IbMadCall *call)
{
    RdmaSwitch *sw = switch_of(call->node);
    uint16_t top = rdma_get(call->in, ib_switch_info.linear_top);

    if (top >= sizeof(sw->linear)) {
        return IB_MAD_BAD_VALUE;
    }
    if (top != sw->linear_top) {
        sw->linear_top = top;
        switch_void_routes(sw);
    }
    sw->life_time = rdma_get(call->in, ib_switch_info.life_time);
    if (rdma_get(call->in, ib_switch_info.port_state_change)) {
        switch_clear_state_change(sw);
    }
    return IB_MAD_OK;
}

static IbMadStatus get_port_info(const IbMadCall *call)
{
    IbPort *port = ib_port_info_subject(call);

    if (port) {
        switch_of(call->node)->ports[port->number].change_unread = false;
    }
    return ib_port_info_get(call);
}

static uint8_t *linear_block(const IbMadCall *call)
{
    RdmaSwitch *sw = switch_of(call->node);

    return call->modifier < sizeof(sw->linear) / LINEAR_BLOCK
               ? &sw->linear[call->modifier * LINEAR_BLOCK]
               : NULL;
}

static IbMadStatus get_linear(const IbMadCall *call)
{
    const uint8_t *block = linear_block(call);

    if (!block) {
        return IB_MAD_BAD_VALUE;
    }
    memcpy(call->out, block, LINEAR_BLOCK);
    return IB_MAD_OK;
}

static IbMadStatus set_linear(const IbMadCall *call)
{
    uint8_t *block = linear_block(call);

    if (block && memcmp(block, call->in, LINEAR_BLOCK)) {
        memcpy(block, call->in, LINEAR_BLOCK);
        switch_void_routes(switch_of(call->node));
    }
    return IB_MAD_OK;
}

/* The modifier has a group of ports at the top and a block at the bottom. */
static uint16_t *multicast_mask(const IbMadCall *call, unsigned entry)
{
    unsigned group = call->modifier >> 28;
    unsigned index = (call->modifier & 0x1ff) * MULTICAST_BLOCK + entry;

    return group < SWITCH_MASKS && index < SWITCH_MULTICAST_LIDS
               ? &switch_of(call->node)->multicast[index][group]
               : NULL;
}

static IbMadStatus get_multicast(const IbMadCall *call)
{
    if (!multicast_mask(call, 0)) {
        return IB_MAD_BAD_VALUE;
    }
    for (unsigned i = 0; i < MULTICAST_BLOCK; i++) {
        rdma_set(call->out, ib_table_entry(i, sizeof(uint16_t)),
                 *multicast_mask(call, i));
    }
    return IB_MAD_OK;
}

static IbMadStatus set_multicast(const IbMadCall *call)
{
    bool changed = false;

    if (!multicast_mask(call, 0)) {
        return IB_MAD_BAD_VALUE;
    }
    for (unsigned i = 0; i < MULTICAST_BLOCK; i++) {
        uint16_t mask = rdma_get(call->in, ib_table_entry(i, sizeof(mask)));

        changed |= *multicast_mask(call, i) != mask;
        *multicast_mask(call, i) = mask;
    }
    if (changed) {
        switch_void_routes(switch_of(call->node));
    }
    return IB_MAD_OK;
}

/* The modifier has the input port above the output port. */
static uint8_t *sl_to_vl_table(const IbMadCall *call)
{
    uint32_t input = call->modifier >> 8;
    uint8_t output = call->modifier;

    return input <= SWITCH_PORTS && output <= SWITCH_PORTS
               ? switch_of(call->node)->ports[output].sl_to_vl[input]
               : NULL;
}

static IbMadStatus get_sl_to_vl(const IbMadCall *call)
{
    const uint8_t *table = sl_to_vl_table(call);

    if (!table) {
        return IB_MAD_BAD_VALUE;
    }
    ib_sl_to_vl_pack(call->out, table);
    return IB_MAD_OK;
}

static IbMadStatus set_sl_to_vl(const IbMadCall *call)
{
    uint8_t *table = sl_to_vl_table(call);

    if (!table) {
        return IB_MAD_BAD_VALUE;
    }
    ib_sl_to_vl_unpack(table, call->in);
    return IB_MAD_OK;
}

const IbAttribute switch_attributes[] = {
    { IB_SMP_SWITCH_INFO, get_switch_info, set_switch_info },
    { IB_SMP_PORT_INFO, get_port_info, ib_port_info_set },
    { IB_SMP_SL_TO_VL, get_sl_to_vl, set_sl_to_vl },
    { IB_SMP_LINEAR_FORWARDING, get_linear, set_linear },
    { IB_SMP_MULTICAST_FORWARDING, get_multicast, set_multicast },
    { 0 },
};
