/*
 * Device-managed flow steering: rules that the firmware keeps and matches.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"
#include "net/eth.h"

#define WORD sizeof(uint32_t)

typedef struct Rule {
    uint64_t id;
    Mlx4RuleType type;
    uint16_t priority; /* the lowest wins */
    uint8_t port;
    bool allow_loopback;
    uint32_t qpn;
    /* It matches either frames, or the datagrams of one multicast group. */
    RdmaFlow value;
    RdmaFlow mask;
    bool is_group;
    IbGid gid;
} Rule;

/* Copies a field and its mask from a specification. */
#define TAKE(rule, member, in, layout, field)                                  \
    ((rule)->value.member = rdma_get(in, layout.field),                        \
     (rule)->mask.member = rdma_get(in, layout.field##_mask))

bool mlx4_manages_steering(Mlx4 *mlx4)
{
    return rdma_get(mlx4->state.parameters, mlx4_hca.managed_steering);
}

bool mlx4_adopt_rule_table(Mlx4 *mlx4, RdmaCall *call)
{
    uint8_t *in = call->input;

    if (!rdma_get(in, mlx4_hca.managed_steering)) {
        return true;
    }
    rdma_set(in, mlx4_hca.mcg_base, rdma_get(in, mlx4_hca.rule_base));
    /* Linux offers room for far more rules than a linear search should take. */
    rdma_set(in, mlx4_hca.log_mcgs,
             MIN(rdma_get(in, mlx4_hca.log_rules), MLX4_LOG_MAX_MCGS));
    rdma_set(in, mlx4_hca.log_mcg_entry_size,
             rdma_get(in, mlx4_hca.log_rule_size));
    return mlx4_check_capability(mlx4, call, MLX4_CAP_FLOW_STEERING,
                                 "device-managed flow steering");
}

static bool is_mirror(Mlx4RuleType type)
{
    return type == MLX4_RULE_MIRROR_IN || type == MLX4_RULE_MIRROR_OUT;
}

static void update_mirrors(Mlx4 *mlx4)
{
    RdmaAdapter *adapter = &mlx4->hca.adapter;

    for (unsigned number = 1; number <= adapter->port_count; number++) {
        bool mirrored = false;

        for (GList *item = mlx4->rules.head; item; item = item->next) {
            const Rule *rule = item->data;

            mirrored |= rule->port == number && is_mirror(rule->type);
        }
        rdma_ethernet_port(adapter, number)->mirrored = mirrored;
    }
}

void mlx4_clear_rules(Mlx4 *mlx4)
{
    g_queue_clear_full(&mlx4->rules, g_free);
    update_mirrors(mlx4);
}

static void take_ethernet(Rule *rule, const uint8_t *in)
{
    TAKE(rule, destination, in, mlx4_match_ethernet, destination);
    TAKE(rule, source, in, mlx4_match_ethernet, source);
    TAKE(rule, tag, in, mlx4_match_ethernet, tag);
    if (rdma_get(in, mlx4_match_ethernet.has_type)) {
        rule->value.type = rdma_get(in, mlx4_match_ethernet.type);
        rule->mask.type = UINT16_MAX;
    }
}

static void take_ipv4(Rule *rule, const uint8_t *in)
{
    TAKE(rule, ipv4_destination, in, mlx4_match_ipv4, destination);
    TAKE(rule, ipv4_source, in, mlx4_match_ipv4, source);
    rule->value.type = ETH_P_IP;
    rule->mask.type = UINT16_MAX;
}

static void take_ports(Rule *rule, const uint8_t *in)
{
    TAKE(rule, destination_port, in, mlx4_match_ports, destination);
    TAKE(rule, source_port, in, mlx4_match_ports, source);
    rule->value.protocol = rdma_get(in, mlx4_match.id) == MLX4_MATCH_TCP
                               ? IP_PROTO_TCP
                               : IP_PROTO_UDP;
    rule->mask.protocol = UINT8_MAX;
}

static void take_gid(Rule *rule, const uint8_t *in)
{
    rule->is_group = true;
    rdma_get_bytes(in, mlx4_match_gid.gid, &rule->gid);
}

/* Returns the size of the specification, or 0 if it is not a good one. */
static size_t take_specification(Rule *rule, const uint8_t *in, size_t room)
{
    static const struct {
        Mlx4SpecificationId id;
        size_t size;
        void (*take)(Rule *rule, const uint8_t *in);
    } kinds[] = {
        { MLX4_MATCH_ETHERNET, mlx4_match_ethernet_size, take_ethernet },
        { MLX4_MATCH_IPV4, mlx4_match_ipv4_size, take_ipv4 },
        { MLX4_MATCH_TCP, mlx4_match_ports_size, take_ports },
        { MLX4_MATCH_UDP, mlx4_match_ports_size, take_ports },
        { MLX4_MATCH_GID, mlx4_match_gid_size, take_gid },
    };
    size_t size = rdma_get(in, mlx4_match.words) * WORD;

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (kinds[i].id == rdma_get(in, mlx4_match.id) &&
            kinds[i].size == size && size <= room) {
            kinds[i].take(rule, in);
            return size;
        }
    }
    return 0;
}

static bool parse_rule(Mlx4 *mlx4, RdmaCall *call, Rule *rule)
{
    RdmaAdapter *adapter = &mlx4->hca.adapter;
    const uint8_t *in = call->input;
    size_t offset = mlx4_rule.specifications.offset;
    size_t end = mellanox_in_modifier(call) * WORD;

    if (!rdma_call_check_range(&mlx4->hca.adapter, call, "the rule's size", end,
                               offset, mlx4_rule_size)) {
        return false;
    }
    *rule = (Rule){
        .type = rdma_get(in, mlx4_rule.type),
        .priority = rdma_get(in, mlx4_rule.priority),
        .port = rdma_get(in, mlx4_rule.port),
        .allow_loopback = rdma_get(in, mlx4_rule.allow_loopback),
        .qpn = rdma_get(in, mlx4_rule.qpn),
    };
    if (rule->type != MLX4_RULE_REGULAR && rule->type != MLX4_RULE_DEFAULT &&
        rule->type != MLX4_RULE_MULTICAST_DEFAULT && !is_mirror(rule->type)) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_PARAM,
                         "rules of type %u are not advertised", rule->type);
        return false;
    }
    while (offset < end) {
        size_t size = take_specification(rule, in + offset, end - offset);

        if (!size) {
            rdma_call_refuse(adapter, call, MELLANOX_BAD_PARAM,
                             "the specification at byte %zu has an unknown "
                             "type 0x%" PRIx64 " or a wrong size",
                             offset, rdma_get(in + offset, mlx4_match.id));
            return false;
        }
        offset += size;
    }
    /* A QP may join a group before it has a port. */
    return rdma_call_check_field(&mlx4->hca.adapter, call, mlx4_rule.port,
                                 !rule->is_group, adapter->port_count);
}

static bool check_managed(Mlx4 *mlx4, RdmaCall *call)
{
    if (!mlx4_manages_steering(mlx4)) {
        rdma_call_refuse(&mlx4->hca.adapter, call, MELLANOX_BAD_OP,
                         "INIT_HCA did not ask for device-managed steering");
    }
    return mlx4_manages_steering(mlx4);
}

static void attach(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4 *mlx4 = mlx4_of(adapter);
    Rule rule;

    if (!check_managed(mlx4, call) || !parse_rule(mlx4, call, &rule)) {
        return;
    }
    if (mlx4->rules.length >= mlx4->hca.tables[MELLANOX_MCG].count) {
        rdma_call_refuse(adapter, call, MELLANOX_EXCEED_LIM,
                         "the table is full, with %u rules",
                         mlx4->rules.length);
        return;
    }
    rule.id = ++mlx4->state.last_rule;
    g_queue_push_tail(&mlx4->rules, g_memdup2(&rule, sizeof(rule)));
    update_mirrors(mlx4);
    rdma_set(call->arguments, mellanox_arguments.out_param, rule.id);
}

static void detach(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4 *mlx4 = mlx4_of(adapter);

    if (!check_managed(mlx4, call)) {
        return;
    }
    for (GList *item = mlx4->rules.head; item; item = item->next) {
        if (((Rule *)item->data)->id == mellanox_in_param(call)) {
            g_free(item->data);
            g_queue_delete_link(&mlx4->rules, item);
            update_mirrors(mlx4);
            return;
        }
    }
    rdma_call_refuse(adapter, call, MELLANOX_BAD_INDEX,
                     "there is no rule 0x%" PRIx64, mellanox_in_param(call));
}

const RdmaCommand mlx4_rule_commands[] = {
    { MELLANOX_COMMAND(FLOW_STEERING_ATTACH, attach, MELLANOX_IF_OPEN),
      .input = &mlx4_rule_layout },
    { MELLANOX_COMMAND(FLOW_STEERING_DETACH, detach, MELLANOX_IF_OPEN) },
    {},
};

/* The rules of the lowest rank that any has share the frame. */
enum {
    RANK_MULTICAST_DEFAULT = UINT16_MAX + 1,
    RANK_DEFAULT,
    RANK_NONE,
};

static unsigned rank(const Rule *rule, const RdmaFrame *frame,
                     RdmaFramePath path)
{
    if (path == RDMA_FRAME_MIRRORED_IN || path == RDMA_FRAME_MIRRORED_OUT) {
        return rule->type == (path == RDMA_FRAME_MIRRORED_IN
                                  ? MLX4_RULE_MIRROR_IN
                                  : MLX4_RULE_MIRROR_OUT)
                   ? 0
                   : RANK_NONE;
    }
    switch (rule->type) {
    case MLX4_RULE_REGULAR:
        return rdma_flow_matches(&frame->flow, &rule->value, &rule->mask)
                   ? rule->priority
                   : RANK_NONE;
    case MLX4_RULE_MULTICAST_DEFAULT:
        return rdma_mac_is_group(frame->flow.destination)
                   ? RANK_MULTICAST_DEFAULT
                   : RANK_NONE;
    case MLX4_RULE_DEFAULT:
        return RANK_DEFAULT;
    default:
        return RANK_NONE;
    }
}

static void add_once(Mlx4QpList *list, uint32_t qpn)
{
    for (unsigned i = 0; i < list->count; i++) {
        if (list->qpns[i] == qpn) {
            return;
        }
    }
    if (list->count < ARRAY_SIZE(list->qpns)) {
        list->qpns[list->count++] = qpn;
    }
}

void mlx4_match_rules(Mlx4 *mlx4, unsigned port, const RdmaFrame *frame,
                      RdmaFramePath path, Mlx4QpList *targets)
{
    unsigned best = RANK_DEFAULT;

    for (GList *item = mlx4->rules.head; item; item = item->next) {
        const Rule *rule = item->data;
        unsigned own = rule->port == port && !rule->is_group
                           ? rank(rule, frame, path)
                           : RANK_NONE;

        if (own < best) {
            best = own;
            targets->count = 0;
        }
        if (own == best) {
            add_once(targets, rule->qpn);
        }
    }
}

unsigned mlx4_list_group_rules(Mlx4 *mlx4, unsigned port, const IbGid *gid,
                               RdmaGroupMember *members)
{
    Mlx4QpList list;

    list.count = 0;
    for (GList *item = mlx4->rules.head; item; item = item->next) {
        const Rule *rule = item->data;
        unsigned before = list.count;

        if (rule->is_group && (!rule->port || rule->port == port) &&
            !memcmp(&rule->gid, gid, sizeof(*gid))) {
            add_once(&list, rule->qpn);
        }
        if (list.count > before) {
            members[before] =
                (RdmaGroupMember){ rule->qpn, !rule->allow_loopback };
        }
    }
    return list.count;
}
