/*
 * The flow tables, as `rdmasim inspect flows` shows them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet.h"
#include "qemu/cutils.h"

/* What fits in one reply. */
#define MAX_ROWS 2048

static void add_bytes(GString *text, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        g_string_append_printf(text, "%02x", bytes[i]);
    }
}

static void add_field(GString *text, RdmaField field, const uint8_t *value,
                      const uint8_t *mask)
{
    if (field.kind == RDMA_FIELD_BYTES) {
        if (!buffer_is_zero(mask + field.offset, field.size)) {
            g_string_append_printf(text, " %s=", field.name);
            add_bytes(text, value + field.offset, field.size);
            g_string_append_c(text, '/');
            add_bytes(text, mask + field.offset, field.size);
        }
    } else if (rdma_get(mask, field)) {
        g_string_append_printf(text, " %s=0x%" PRIx64, field.name,
                               rdma_get(value, field));
        if (rdma_get(mask, field) != rdma_field_mask(field)) {
            g_string_append_printf(text, "/0x%" PRIx64, rdma_get(mask, field));
        }
    }
}

static json_t *describe_match(const Mlx5FlowEntry *entry)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < mlx5_match_layout.field_count; i++) {
        add_field(text, mlx5_match_layout.fields[i], entry->value.bytes,
                  entry->group->mask.bytes);
    }
    return json_string(text->len ? text->str + 1 : "any");
}

static json_t *describe_action(const Mlx5FlowEntry *entry)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned i = 0;
         entry->actions & MLX5_ACTION_FORWARD && i < entry->destinations->len;
         i++) {
        const Mlx5Object *next = entry->destinations->pdata[i];

        g_string_append_printf(text, "%s%s 0x%x", i ? ", " : "",
                               mlx5_kind_name(next->kind), next->number);
    }
    return json_string(text->len ? text->str : "drop");
}

static void add_row(json_t *rows, const Mlx5FlowTable *table, json_t *entry,
                    uint64_t frames, json_t *action, json_t *match)
{
    json_array_append_new(
        rows, json_pack("{so si so sI so so}", "table",
                        json_sprintf("0x%x", table->object.number), "level",
                        table->level, "entry", entry, "frames",
                        (json_int_t)frames, "action", action, "match", match));
}

static gboolean add_entry(void *key, void *value, void *rows)
{
    const Mlx5FlowEntry *entry = value;

    add_row(rows, entry->group->table, json_sprintf("%u", entry->index),
            entry->hits, describe_action(entry), describe_match(entry));
    return json_array_size(rows) >= MAX_ROWS;
}

void mlx5_list_flows(RdmaAdapter *adapter, json_t *rows)
{
    Mlx5 *mlx5 = mlx5_of(adapter);

    for (const Mlx5Object *object = mlx5_next_object(mlx5, MLX5_FLOW_TABLE, 0);
         object && json_array_size(rows) < MAX_ROWS;
         object = mlx5_next_object(mlx5, MLX5_FLOW_TABLE, object->number + 1)) {
        const Mlx5FlowTable *table = (const Mlx5FlowTable *)object;

        g_tree_foreach(table->entries, add_entry, rows);
        add_row(rows, table, json_string("miss"), table->misses,
                table->miss ? json_sprintf("flow table 0x%x",
                                           table->miss->object.number)
                            : json_string("drop"),
                json_string("the rest"));
    }
}
