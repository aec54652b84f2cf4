/*
 * The entries of flow tables: setting, deleting and finding them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet.h"

#define VALUE_OFFSET mlx5_flow_entry.source_mac.offset

enum {
    CHANGE_ACTIONS = 1 << 0,
    CHANGE_TAG = 1 << 1,
    CHANGE_DESTINATIONS = 1 << 2,
    CHANGE_COUNTERS = 1 << 3,
    CHANGE_ALL = (1 << 4) - 1,
};

static int compare_indexes(const void *a, const void *b, void *unused)
{
    uint32_t first = ((const Mlx5FlowEntry *)a)->index;
    uint32_t second = ((const Mlx5FlowEntry *)b)->index;

    return (first > second) - (first < second);
}

static int compare_values(const void *a, const void *b)
{
    return memcmp(&((const Mlx5FlowEntry *)a)->value,
                  &((const Mlx5FlowEntry *)b)->value, sizeof(Mlx5Match))
               ?: compare_indexes(a, b, NULL);
}

static void free_entry(void *pointer)
{
    Mlx5FlowEntry *entry = pointer;

    g_ptr_array_unref(entry->destinations);
    g_ptr_array_unref(entry->counters);
    g_free(entry);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mlx5FlowEntry, free_entry)

/* Trees, because a guest could make the keys of a hash table collide. */
GTree *mlx5_new_table_entries(void)
{
    return g_tree_new_full(compare_indexes, NULL, free_entry, NULL);
}

GTree *mlx5_new_group_entries(void)
{
    return g_tree_new(compare_values);
}

static void apply_mask(Mlx5Match *result, const uint8_t *value,
                       const Mlx5Match *mask)
{
    for (size_t i = 0; i < sizeof(result->bytes); i++) {
        result->bytes[i] = value[i] & mask->bytes[i];
    }
}

typedef struct Search {
    Mlx5Match value;
    Mlx5FlowEntry *found;
} Search;

/* It goes on past a match, towards any with a lower index. */
static int steer_search(const void *key, const void *data)
{
    Mlx5FlowEntry *entry = (Mlx5FlowEntry *)key;
    Search *search = (Search *)data;
    int order = memcmp(&search->value, &entry->value, sizeof(Mlx5Match));

    if (!order) {
        search->found = entry;
    }
    return order ?: -1;
}

Mlx5FlowEntry *mlx5_match_entry(const Mlx5FlowTable *table,
                                const Mlx5Match *headers)
{
    Search search = {};

    for (GList *item = table->groups.head; item && !search.found;
         item = item->next) {
        const Mlx5FlowGroup *group = item->data;

        apply_mask(&search.value, headers->bytes, &group->mask);
        g_tree_search(group->entries, steer_search, &search);
    }
    return search.found;
}

static bool check_actions(RdmaAdapter *adapter, RdmaCall *call)
{
    unsigned actions = rdma_get(call->input, mlx5_flow_entry.actions);

    if (actions &
            ~(MLX5_ACTION_DROP | MLX5_ACTION_FORWARD | MLX5_ACTION_COUNT) ||
        (actions & MLX5_ACTION_DROP && actions & MLX5_ACTION_FORWARD)) {
        rdma_call_refuse(
            adapter, call, MLX5_BAD_PARAM,
            "actions 0x%x are more than to count, and to drop or forward",
            actions);
        return false;
    }
    /* As Linux takes an entry apart, it may leave actions without their lists.
     */
    if (!mlx5_op_mod(call) &&
        (!actions ||
         (actions & MLX5_ACTION_FORWARD &&
          !rdma_get(call->input, mlx5_flow_entry.destinations)) ||
         (actions & MLX5_ACTION_COUNT &&
          !rdma_get(call->input, mlx5_flow_entry.counters)))) {
        rdma_call_refuse(
            adapter, call, MLX5_BAD_PARAM,
            "actions 0x%x are none, or lack a destination or counter", actions);
        return false;
    }
    return rdma_call_check_range(adapter, call, "op_mod", mlx5_op_mod(call), 0,
                                 1) &&
           rdma_call_check_field(adapter, call, mlx5_flow_entry.ignore_level, 0,
                                 0) &&
           rdma_call_check_field(adapter, call, mlx5_flow_entry.destinations, 0,
                                 BIT(MLX5_LOG_MAX_DESTINATIONS)) &&
           rdma_call_check_field(adapter, call, mlx5_flow_entry.counters, 0,
                                 BIT(MLX5_LOG_MAX_FLOW_COUNTERS));
}

/* With two tables in an entry, each level could double a frame's work. */
static bool take_destinations(Mlx5 *mlx5, RdmaCall *call, Mlx5FlowEntry *entry,
                              const uint8_t *list, size_t count)
{
    const Mlx5FlowTable *next = NULL;

    for (; count && !call->status; count--, list += mlx5_destination_size) {
        unsigned type = rdma_get(list, mlx5_destination.type);
        uint32_t number = rdma_get(list, mlx5_destination.number);

        if (type == MLX5_TO_TIR) {
            mlx5_hold(mlx5, call, entry->destinations, MLX5_TIR, number);
        } else if (type != MLX5_TO_TABLE || next) {
            rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                             "destination 0x%x of type %u is neither a TIR nor "
                             "the only flow table",
                             number, type);
        } else {
            next = mlx5_hold(mlx5, call, entry->destinations, MLX5_FLOW_TABLE,
                             number);
        }
    }
    return !call->status &&
           (!next ||
            mlx5_check_next_table(mlx5, call, entry->group->table, next));
}

static Mlx5FlowEntry *parse_entry(Mlx5 *mlx5, RdmaCall *call,
                                  Mlx5FlowGroup *group)
{
    const uint8_t *in = call->input;
    size_t destinations = rdma_get(in, mlx5_flow_entry.destinations);
    size_t total = destinations + rdma_get(in, mlx5_flow_entry.counters);
    const uint8_t *list = mlx5_input_at(mlx5, call, mlx5_flow_entry_size,
                                        total * mlx5_destination_size);
    g_autoptr(Mlx5FlowEntry) entry = g_new(Mlx5FlowEntry, 1);

    *entry = (Mlx5FlowEntry){
        .index = rdma_get(in, mlx5_flow_entry.index),
        .group = group,
        .actions = rdma_get(in, mlx5_flow_entry.actions),
        .flow_tag = rdma_get(in, mlx5_flow_entry.flow_tag),
        .destinations = mlx5_new_holder(),
        .counters = mlx5_new_holder(),
    };
    apply_mask(&entry->value, in + VALUE_OFFSET, &group->mask);
    if (!list || !take_destinations(mlx5, call, entry, list, destinations)) {
        return NULL;
    }
    for (size_t i = destinations; i < total; i++) {
        if (!mlx5_hold(mlx5, call, entry->counters, MLX5_FLOW_COUNTER,
                       ldl_be_p(list + i * mlx5_destination_size))) {
            return NULL;
        }
    }
    return g_steal_pointer(&entry);
}

static Mlx5FlowEntry *find_entry(const Mlx5FlowTable *table,
                                 const RdmaCall *call)
{
    Mlx5FlowEntry key = { .index =
                              rdma_get(call->input, mlx5_named_entry.index) };

    return g_tree_lookup(table->entries, &key);
}

static Mlx5FlowEntry *require_entry(Mlx5 *mlx5, RdmaCall *call,
                                    const Mlx5FlowTable *table)
{
    Mlx5FlowEntry *entry = find_entry(table, call);

    if (!entry) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_INDEX,
                         "flow table 0x%x has no entry %" PRIu64,
                         table->object.number,
                         rdma_get(call->input, mlx5_named_entry.index));
    }
    return entry;
}

static void replace_list(GPtrArray **list, GPtrArray *fresh)
{
    g_ptr_array_unref(*list);
    *list = g_ptr_array_ref(fresh);
}

static void change_entry(Mlx5 *mlx5, RdmaCall *call, const Mlx5FlowEntry *fresh)
{
    Mlx5FlowEntry *entry = require_entry(mlx5, call, fresh->group->table);
    unsigned changes = rdma_get(call->input, mlx5_flow_entry.changes);

    if (!entry || !mlx5_check_changes(mlx5, call, changes, CHANGE_ALL)) {
        return;
    }
    if (changes & CHANGE_ACTIONS) {
        entry->actions = fresh->actions;
    }
    if (changes & CHANGE_TAG) {
        entry->flow_tag = fresh->flow_tag;
    }
    if (changes & CHANGE_DESTINATIONS) {
        replace_list(&entry->destinations, fresh->destinations);
    }
    if (changes & CHANGE_COUNTERS) {
        replace_list(&entry->counters, fresh->counters);
    }
}

static bool add_entry(Mlx5 *mlx5, RdmaCall *call, Mlx5FlowEntry *entry)
{
    Mlx5Ethernet *ethernet = mlx5->state.ethernet;
    Mlx5FlowGroup *group = entry->group;

    if (find_entry(group->table, call)) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_RES_STATE,
                         "entry %u of flow table 0x%x is set already",
                         entry->index, group->table->object.number);
        return false;
    }
    if (ethernet->flow_entries >= BIT(MLX5_LOG_MAX_FLOWS)) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_NO_RESOURCES,
                         "the flow tables are full, with %u entries",
                         ethernet->flow_entries);
        return false;
    }
    ethernet->flow_entries++;
    group->object.users++;
    g_tree_insert(group->entries, entry, entry);
    g_tree_insert(group->table->entries, entry, entry);
    return true;
}

/* A modifier of 1 changes an entry that exists. */
static void set_entry(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5FlowGroup *group = mlx5_require_flow_group(
        mlx5, call, rdma_get(call->input, mlx5_flow_entry.group));
    Mlx5FlowEntry *entry =
        group && check_actions(adapter, call) &&
                rdma_call_check_field(adapter, call, mlx5_flow_entry.index,
                                      group->first, group->last)
            ? parse_entry(mlx5, call, group)
            : NULL;

    if (!entry) {
        return;
    }
    if (mlx5_op_mod(call)) {
        change_entry(mlx5, call, entry);
    } else if (add_entry(mlx5, call, entry)) {
        return;
    }
    free_entry(entry);
}

static void delete_entry(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5FlowTable *table = mlx5_require_flow_table(mlx5, call);
    Mlx5FlowEntry *entry = table ? require_entry(mlx5, call, table) : NULL;

    if (entry) {
        mlx5->state.ethernet->flow_entries--;
        entry->group->object.users--;
        g_tree_remove(entry->group->entries, entry);
        g_tree_remove(table->entries, entry);
    }
}

const RdmaCommand mlx5_flow_entry_commands[] = {
    { MLX5_COMMAND(SET_FLOW_TABLE_ENTRY, set_entry),
      .input = &mlx5_flow_entry_layout },
    { MLX5_COMMAND(DELETE_FLOW_TABLE_ENTRY, delete_entry),
      .input = &mlx5_named_entry_layout },
    {},
};
