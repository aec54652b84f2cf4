/*
 * Flow tables, and their groups: ranges of entries that share one mask.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet.h"

#define CAP(name) mlx5_flow_caps.name

#define LOG_MAX_TABLE_SIZE 22
#define MAX_LEVEL          127
/* A frame may be tried against each group of each level. */
#define MAX_GROUPS 128

/* Of the outer headers, all but the second tag and tunnels. */
#define SUPPORTED_FIELDS 0xff0ffe00

#define MISS_TO_TABLE 1
#define CHANGE_MISS   (1 << 0)

/* Criteria come in sections, each of which a bit enables. */
#define CRITERIA_OFFSET  mlx5_flow_group.source_mac.offset
#define CRITERIA_SECTION 0x40
#define CRITERIA_SIZE    0x200

static void describe_tables(uint8_t *page)
{
    rdma_set(page, CAP(ft_support), true);
    rdma_set(page, CAP(flow_counter), true);
    rdma_set(page, CAP(flow_modify_en), true);
    rdma_set(page, CAP(modify_root), true);
    rdma_set(page, CAP(identified_miss_table_mode), true);
    rdma_set(page, CAP(flow_table_modify), true);
    rdma_set(page, CAP(log_max_ft_size), LOG_MAX_TABLE_SIZE);
    rdma_set(page, CAP(max_ft_level), MAX_LEVEL);
    rdma_set(page, CAP(log_max_ft_num), mlx5_log_max(MLX5_FLOW_TABLE));
    rdma_set(page, CAP(log_max_flow_counter), MLX5_LOG_MAX_FLOW_COUNTERS);
    rdma_set(page, CAP(log_max_destination), MLX5_LOG_MAX_DESTINATIONS);
    rdma_set(page, CAP(log_max_flow), MLX5_LOG_MAX_FLOWS);
    rdma_set(page, CAP(outer_fields), SUPPORTED_FIELDS);
    rdma_set(page, CAP(outer_masks), SUPPORTED_FIELDS);
}

static void describe(Mlx5 *mlx5, Mlx5Capabilities *capabilities)
{
    uint8_t *general = capabilities->pages[MLX5_PAGE_GENERAL];
    uint8_t *page = capabilities->pages[MLX5_PAGE_FLOW_TABLE];

    if (!mlx5_is_ethernet(mlx5)) {
        return;
    }
    rdma_set(general, mlx5_general_caps.nic_flow_table, true);
    rdma_set(general, mlx5_general_caps.log_max_flow_counter_bulk,
             MLX5_LOG_COUNTER_BULK);
    rdma_set(general, mlx5_general_caps.max_flow_counter_15_0,
             BIT(mlx5_log_max(MLX5_FLOW_COUNTER)) - 1);
    rdma_set(page, CAP(nic_rx_multi_path_tirs), true);
    rdma_set(page, CAP(nic_rx_multi_path_tirs_fts), true);
    rdma_set(page, CAP(allow_sniffer_and_nic_rx_shared_tir), true);
    describe_tables(page);
    describe_tables(page + MLX5_SNIFF_IN_CAPS_OFFSET);
    describe_tables(page + MLX5_SNIFF_OUT_CAPS_OFFSET);
}

const Mlx5Part mlx5_flow_part = { .describe = describe };

static bool check_type(Mlx5 *mlx5, RdmaCall *call)
{
    unsigned type = rdma_get(call->input, mlx5_named_table.table_type);

    if (!mlx5_require_ethernet(mlx5, call) ||
        !rdma_call_check_field(&mlx5->adapter, call,
                               mlx5_named_table.other_vport, 0, 0)) {
        return false;
    }
    if (type != MLX5_TABLE_RECEIVE && type != MLX5_TABLE_SNIFF_IN &&
        type != MLX5_TABLE_SNIFF_OUT) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                         "flow tables of type %u are not advertised", type);
    }
    return !call->status;
}

Mlx5FlowTable *mlx5_require_flow_table(Mlx5 *mlx5, RdmaCall *call)
{
    Mlx5FlowTable *table =
        check_type(mlx5, call)
            ? mlx5_require(mlx5, call, MLX5_FLOW_TABLE,
                           rdma_get(call->input, mlx5_named_table.table))
            : NULL;

    return table && rdma_call_check_field(&mlx5->adapter, call,
                                          mlx5_named_table.table_type,
                                          table->type, table->type)
               ? table
               : NULL;
}

bool mlx5_check_next_table(Mlx5 *mlx5, RdmaCall *call,
                           const Mlx5FlowTable *from, const Mlx5FlowTable *to)
{
    if (to->type != from->type || to->level <= from->level) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                         "flow table 0x%x has type %u and level %u, but the "
                         "next needs type %u and a level above %u",
                         to->object.number, to->type, to->level, from->type,
                         from->level);
    }
    return !call->status;
}

static bool choose_miss(Mlx5 *mlx5, RdmaCall *call, Mlx5FlowTable *table)
{
    Mlx5FlowTable *miss = NULL;

    if (!rdma_call_check_field(&mlx5->adapter, call,
                               mlx5_flow_table.miss_action, 0, MISS_TO_TABLE)) {
        return false;
    }
    if (rdma_get(call->input, mlx5_flow_table.miss_action)) {
        miss = mlx5_use(mlx5, call, table, MLX5_FLOW_TABLE,
                        rdma_get(call->input, mlx5_flow_table.miss_table));
        if (!miss || !mlx5_check_next_table(mlx5, call, table, miss)) {
            mlx5_release(table, miss);
            return false;
        }
    }
    mlx5_release(table, table->miss);
    table->miss = miss;
    return true;
}

static void set_root(Mlx5Ethernet *ethernet, Mlx5TableType type,
                     Mlx5FlowTable *table)
{
    ethernet->roots[type] = table;
    ethernet->port->mirrored = ethernet->roots[MLX5_TABLE_SNIFF_IN] ||
                               ethernet->roots[MLX5_TABLE_SNIFF_OUT];
}

/* Linux destroys the last table of a type while it is the root. */
static void end_table(Mlx5 *mlx5, void *object)
{
    Mlx5Ethernet *ethernet = mlx5->state.ethernet;
    Mlx5FlowTable *table = object;

    if (ethernet && ethernet->roots[table->type] == table) {
        set_root(ethernet, table->type, NULL);
    }
    g_tree_unref(table->entries);
}

static void create_table(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    const uint8_t *in = call->input;
    Mlx5FlowTable *table =
        check_type(mlx5, call) &&
                rdma_call_check_field(adapter, call, mlx5_flow_table.offloads,
                                      0, 0) &&
                rdma_call_check_field(adapter, call, mlx5_flow_table.level, 0,
                                      MAX_LEVEL) &&
                rdma_call_check_field(adapter, call, mlx5_flow_table.log_size,
                                      0, LOG_MAX_TABLE_SIZE)
            ? mlx5_create(mlx5, call, MLX5_FLOW_TABLE, sizeof(*table))
            : NULL;

    if (!table) {
        return;
    }
    table->type = rdma_get(in, mlx5_flow_table.table_type);
    table->level = rdma_get(in, mlx5_flow_table.level);
    table->size = BIT(rdma_get(in, mlx5_flow_table.log_size));
    table->entries = mlx5_new_table_entries();
    table->object.destroy = end_table;
    if (!choose_miss(mlx5, call, table)) {
        mlx5_destroy(mlx5, table);
    }
}

static void modify_table(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5FlowTable *table = mlx5_require_flow_table(mlx5, call);
    uint64_t changes = rdma_get(call->input, mlx5_flow_table.changes);

    if (table && mlx5_check_changes(mlx5, call, changes, CHANGE_MISS) &&
        changes) {
        choose_miss(mlx5, call, table);
    }
}

static void destroy_table(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5FlowTable *table = mlx5_require_flow_table(mlx5_of(adapter), call);

    if (table) {
        mlx5_destroy_unused(mlx5_of(adapter), call, table);
    }
}

/* A modifier of 1 leaves the type without a root. */
static void set_table_root(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5FlowTable *table =
        mlx5_op_mod(call) ? NULL : mlx5_require_flow_table(mlx5, call);

    if (!call->status &&
        rdma_call_check_range(adapter, call, "op_mod", mlx5_op_mod(call), 0,
                              1) &&
        check_type(mlx5, call)) {
        set_root(mlx5->state.ethernet,
                 rdma_get(call->input, mlx5_named_table.table_type), table);
    }
}

/* What remains of the criteria without the known fields cannot be matched. */
static bool take_mask(RdmaAdapter *adapter, RdmaCall *call, Mlx5Match *mask)
{
    unsigned sections = rdma_get(call->input, mlx5_flow_group.sections);
    uint8_t criteria[CRITERIA_SIZE] = {};

    for (size_t at = 0; at < CRITERIA_SIZE; at += CRITERIA_SECTION) {
        if (sections & BIT(at / CRITERIA_SECTION)) {
            memcpy(criteria + at, call->input + CRITERIA_OFFSET + at,
                   CRITERIA_SECTION);
        }
    }
    memcpy(mask->bytes, criteria, sizeof(mask->bytes));
    for (size_t i = 0; i < mlx5_match_layout.field_count; i++) {
        RdmaField field = mlx5_match_layout.fields[i];

        if (field.kind == RDMA_FIELD_BYTES) {
            memset(criteria + field.offset, 0, field.size);
        } else {
            rdma_set(criteria, field, 0);
        }
    }
    for (size_t at = 0; at < CRITERIA_SIZE; at++) {
        if (criteria[at]) {
            rdma_call_refuse(adapter, call, MLX5_BAD_PARAM,
                             "byte 0x%zx of the criteria is in a field that "
                             "cannot be matched",
                             at);
            return false;
        }
    }
    /* To ask for no customer tag is to ask for no tag at all. */
    if (rdma_get(mask->bytes, mlx5_match.customer_tagged)) {
        rdma_set(mask->bytes, mlx5_match.service_tagged, true);
    }
    return true;
}

static bool check_range(RdmaAdapter *adapter, RdmaCall *call,
                        const Mlx5FlowTable *table)
{
    uint32_t first = rdma_get(call->input, mlx5_flow_group.first);
    uint32_t last = rdma_get(call->input, mlx5_flow_group.last);

    if (!rdma_call_check_field(adapter, call, mlx5_flow_group.last, first,
                               table->size - 1)) {
        return false;
    }
    for (GList *item = table->groups.head; item; item = item->next) {
        const Mlx5FlowGroup *other = item->data;

        if (first <= other->last && other->first <= last) {
            rdma_call_refuse(adapter, call, MLX5_BAD_PARAM,
                             "entries %u to %u overlap flow group 0x%x", first,
                             last, other->object.number);
            return false;
        }
    }
    if (table->groups.length >= MAX_GROUPS) {
        rdma_call_refuse(adapter, call, MLX5_EXCEED_LIM,
                         "flow table 0x%x has %d groups already",
                         table->object.number, MAX_GROUPS);
    }
    return !call->status;
}

static int compare_groups(const void *a, const void *b, void *unused)
{
    return ((const Mlx5FlowGroup *)a)->first < ((const Mlx5FlowGroup *)b)->first
               ? -1
               : 1;
}

/* Only a reset ends a group that has entries, and their table goes next. */
static void end_group(Mlx5 *mlx5, void *object)
{
    Mlx5FlowGroup *group = object;

    g_queue_remove(&group->table->groups, group);
    g_tree_unref(group->entries);
}

static void create_group(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5FlowTable *table = mlx5_require_flow_table(mlx5, call);
    Mlx5Match mask;
    Mlx5FlowGroup *group =
        table && check_range(adapter, call, table) &&
                take_mask(adapter, call, &mask)
            ? mlx5_create(mlx5, call, MLX5_FLOW_GROUP, sizeof(*group))
            : NULL;

    if (!group) {
        return;
    }
    group->table =
        mlx5_use(mlx5, call, group, MLX5_FLOW_TABLE, table->object.number);
    group->first = rdma_get(call->input, mlx5_flow_group.first);
    group->last = rdma_get(call->input, mlx5_flow_group.last);
    group->mask = mask;
    group->entries = mlx5_new_group_entries();
    group->object.destroy = end_group;
    g_queue_insert_sorted(&table->groups, group, compare_groups, NULL);
}

Mlx5FlowGroup *mlx5_require_flow_group(Mlx5 *mlx5, RdmaCall *call,
                                       uint32_t number)
{
    const Mlx5FlowTable *table = mlx5_require_flow_table(mlx5, call);
    Mlx5FlowGroup *group =
        table ? mlx5_require(mlx5, call, MLX5_FLOW_GROUP, number) : NULL;

    if (group && group->table != table) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_RESOURCE,
                         "flow group 0x%x is not in flow table 0x%x", number,
                         table->object.number);
        return NULL;
    }
    return group;
}

static void destroy_group(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5FlowGroup *group = mlx5_require_flow_group(
        mlx5_of(adapter), call, rdma_get(call->input, mlx5_named_group.group));

    if (group) {
        mlx5_destroy_unused(mlx5_of(adapter), call, group);
    }
}

const RdmaCommand mlx5_flow_commands[] = {
    { MLX5_COMMAND(CREATE_FLOW_TABLE, create_table),
      .input = &mlx5_flow_table_layout, .output = &mlx5_created_layout },
    { MLX5_COMMAND(MODIFY_FLOW_TABLE, modify_table),
      .input = &mlx5_flow_table_layout },
    { MLX5_COMMAND(DESTROY_FLOW_TABLE, destroy_table),
      .input = &mlx5_named_table_layout },
    { MLX5_COMMAND(SET_FLOW_TABLE_ROOT, set_table_root),
      .input = &mlx5_named_table_layout },
    { MLX5_COMMAND(CREATE_FLOW_GROUP, create_group),
      .input = &mlx5_flow_group_layout, .output = &mlx5_created_layout },
    { MLX5_COMMAND(DESTROY_FLOW_GROUP, destroy_group),
      .input = &mlx5_named_group_layout },
    {},
};
