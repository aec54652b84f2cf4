/*
 * An InfiniBand node's ports: their reset state and link training.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/wire/agent.h"

#define DEFAULT_GID_PREFIX UINT64_C(0xfe80000000000000)

/* A training offer has the speeds in its low byte and the widths above. */
#define OFFER_WIDTH_SHIFT 8

static IbNode *node_new(const IbNodeConfig *config, IbNodeType type)
{
    IbNode *node = g_malloc0(sizeof(IbNode) +
                             (config->port_count + 1) * sizeof(IbManagedPort));

    g_assert(config->guid_count <= IB_MAX_GUIDS);
    g_assert(config->pkey_count <= IB_MAX_PKEYS);
    node->config = *config;
    node->config.description = NULL;
    node->type = type;
    g_strlcpy(node->default_description, config->description ?: "",
              IB_DESCRIPTION_SIZE);
    ib_node_reset(node);
    return node;
}

IbNode *ib_node_new(const IbNodeConfig *config)
{
    return node_new(config, IB_NODE_ADAPTER);
}

IbNode *ib_switch_node_new(const IbNodeConfig *config,
                           const IbAttribute *attributes)
{
    IbNode *node = node_new(config, IB_NODE_SWITCH);
    IbManagedPort *base = &node->ports[0];

    node->switch_attributes = attributes;
    base->open = true;
    base->link_up = true;
    base->port.state = IB_PORT_ACTIVE;
    return node;
}

void ib_node_free(IbNode *node)
{
    for (unsigned i = 0; i <= node->config.port_count; i++) {
        ib_traps_destroy(&node->ports[i].port);
    }
    g_free(node);
}

static uint32_t capabilities(const IbNode *node)
{
    return IB_PORT_HAS_SL_MAPPING | IB_PORT_HAS_SYSTEM_GUID |
           IB_PORT_HAS_TRAPS |
           (node->type == IB_NODE_ADAPTER
                ? IB_PORT_HAS_REREGISTER | IB_PORT_HAS_CAPABILITY_TRAP
                : 0) |
           (node->config.speed > IB_SPEED_QDR ? IB_PORT_HAS_EXTENDED_SPEEDS
                                              : 0);
}

static uint32_t offer(const IbManagedPort *managed)
{
    return managed->speeds_enabled | managed->widths_enabled
                                         << OFFER_WIDTH_SHIFT;
}

static void enable_link(IbPort *port, bool enabled)
{
    RdmaLink *link = port->link;

    if (!link) {
        return;
    }
    if (link->training) {
        link->training->local = offer(ib_managed(port));
    }
    link->ops->set_enabled(link, enabled);
}

static void reset_port(IbNode *node, unsigned number)
{
    IbManagedPort *managed = &node->ports[number];
    IbPort *port = &managed->port;

    enable_link(port, false);
    ib_traps_destroy(port);
    *managed = (IbManagedPort){
        .port = {
            .node = node,
            .number = number,
            .link = port->link,
            .state = IB_PORT_DOWN,
            .mtu = node->config.max_mtu,
            .max_mtu = node->config.max_mtu,
            .capability_mask = capabilities(node),
            .gid_prefix = DEFAULT_GID_PREFIX,
            .guids = { node->config.guid + number },
            .pkeys = { IB_PKEY_DEFAULT },
        },
        .widths_enabled = IB_WIDTHS,
        .speeds_enabled = ib_speeds_up_to(node->config.speed),
        .width = IB_WIDTH_4X,
        .speed = node->config.speed,
        .mkey.expiry = RDMA_NEVER,
        .bkey.expiry = RDMA_NEVER,
    };
    ib_traps_init(port);
    ib_sl_to_vl_reset(port->sl_to_vl);
    ib_port_info_reset(port);
    ib_port_clear_counters(port);
}

void ib_node_reset(IbNode *node)
{
    memcpy(node->description, node->default_description, IB_DESCRIPTION_SIZE);
    for (unsigned i = 0; i <= node->config.port_count; i++) {
        reset_port(node, i);
    }
}

void ib_node_set_description(IbNode *node, const char *description)
{
    memset(node->description, 0, IB_DESCRIPTION_SIZE);
    memcpy(node->description, description,
           strnlen(description, IB_DESCRIPTION_SIZE));
}

const char *ib_node_description(const IbNode *node)
{
    return node->description;
}

IbPort *ib_node_port(IbNode *node, unsigned number)
{
    if (number > node->config.port_count ||
        (number == 0 && node->type != IB_NODE_SWITCH)) {
        return NULL;
    }
    return &node->ports[number].port;
}

void ib_port_notify(IbPort *port, unsigned changes)
{
    const IbNodeConfig *config = &port->node->config;

    if (changes && config->port_changed) {
        config->port_changed(config->opaque, port, changes);
    }
}

static void set_state(IbPort *port, IbPortState state)
{
    if (port->state != state) {
        port->state = state;
        ib_port_notify(port, IB_CHANGE_STATE);
    }
}

static bool may_train(const IbManagedPort *managed)
{
    return managed->open && !managed->disabled;
}

IbPhysicalState ib_port_physical_state(IbPort *port)
{
    IbManagedPort *managed = ib_managed(port);

    if (!may_train(managed)) {
        return IB_PHYSICAL_DISABLED;
    }
    return managed->link_up ? IB_PHYSICAL_LINK_UP : IB_PHYSICAL_POLLING;
}

/* The best that both ends offer; every port can fall back to 1X SDR. */
static void negotiate(IbManagedPort *managed)
{
    RdmaLink *link = managed->port.link;
    uint32_t common = offer(managed);

    if (link && link->training) {
        common = link->training->local & link->training->remote;
    }
    managed->speed = g_bit_storage(common & ib_speeds_up_to(IB_SPEED_EDR)) - 1;
    managed->width =
        common >> OFFER_WIDTH_SHIFT & IB_WIDTH_4X ? IB_WIDTH_4X : IB_WIDTH_1X;
}

void ib_port_set_link_up(IbPort *port, bool up)
{
    IbManagedPort *managed = ib_managed(port);

    up = up && may_train(managed);
    if (up == managed->link_up) {
        return;
    }
    managed->link_up = up;
    if (up) {
        negotiate(managed);
        port->mtu = MIN(port->mtu, port->max_mtu);
    } else if (!managed->retraining) {
        managed->link_downed++;
    }
    managed->retraining = false;
    set_state(port, up ? IB_PORT_INIT : IB_PORT_DOWN);
}

void ib_port_set_open(IbPort *port, bool open)
{
    IbManagedPort *managed = ib_managed(port);

    if (managed->open != open) {
        managed->open = open;
        enable_link(port, may_train(managed));
        ib_port_set_link_up(port, false);
    }
}

void ib_port_retrain(IbPort *port)
{
    IbManagedPort *managed = ib_managed(port);

    enable_link(port, false);
    if (!may_train(managed)) {
        ib_port_set_link_up(port, false);
        return;
    }
    /* The port stays up, so that the manager gets its answer. */
    if (managed->link_up) {
        managed->retraining = true;
        set_state(port, IB_PORT_INIT);
    }
    enable_link(port, true);
}
