/*
 * The tables of numbered objects, and which object holds which.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"

typedef struct Kind {
    const char *name;
    const char *plural; /* in inspect; NULL where the engine lists them */
    Mlx5Kind table;
    uint8_t log_max;
    uint16_t first;
} Kind;

/* Past the numbers that mean something else on the wire or in a WQE. */
#define FIRST_QUEUE 0x40
#define FIRST_MKEY  0x10

static const Kind kinds[MLX5_KIND_COUNT] = {
    [MLX5_FLOW_GROUP] = { "flow group", "flow-groups", MLX5_FLOW_GROUP, 16, 1 },
    [MLX5_FLOW_TABLE] = { "flow table", "flow-tables", MLX5_FLOW_TABLE, 12, 1 },
    [MLX5_FLOW_COUNTER] = { "flow counter", "flow-counters", MLX5_FLOW_COUNTER,
                            15, 1 },
    [MLX5_TIR] = { "TIR", "tirs", MLX5_TIR, 16, 1 },
    [MLX5_RQT] = { "RQT", "rqts", MLX5_RQT, 12, 1 },
    [MLX5_SQ] = { "SQ", NULL, MLX5_QP, 18, FIRST_QUEUE },
    [MLX5_RQ] = { "RQ", NULL, MLX5_QP, 18, FIRST_QUEUE },
    [MLX5_QP] = { "QP", NULL, MLX5_QP, 18, FIRST_QUEUE },
    [MLX5_TIS] = { "TIS", "tises", MLX5_TIS, 16, 1 },
    [MLX5_SRQ] = { "SRQ", NULL, MLX5_SRQ, 16, 1 },
    [MLX5_XRC_SRQ] = { "XRC SRQ", NULL, MLX5_SRQ, 16, 1 },
    [MLX5_RMP] = { "RMP", NULL, MLX5_SRQ, 16, 1 },
    [MLX5_MKEY] = { "memory key", NULL, MLX5_MKEY, 20, FIRST_MKEY },
    [MLX5_CQ] = { "CQ", NULL, MLX5_CQ, 18, 1 },
    [MLX5_EQ] = { "EQ", "eqs", MLX5_EQ, 8, 1 },
    [MLX5_Q_COUNTER] = { "Q counter", "q-counters", MLX5_Q_COUNTER, 8, 1 },
    [MLX5_TRANSPORT_DOMAIN] = { "transport domain", "transport-domains",
                                MLX5_TRANSPORT_DOMAIN, 16, 1 },
    [MLX5_XRCD] = { "XRC domain", "xrc-domains", MLX5_XRCD, 16, 1 },
    [MLX5_PD] = { "PD", "pds", MLX5_PD, 18, 1 },
    [MLX5_UAR] = { "UAR", "uars", MLX5_UAR, MLX5_LOG_UARS, MLX5_FIRST_UAR },
};

const char *mlx5_kind_name(Mlx5Kind kind)
{
    return kinds[kind].name;
}

unsigned mlx5_log_max(Mlx5Kind kind)
{
    return kinds[kind].log_max;
}

static Mlx5Table *table_of(Mlx5 *mlx5, Mlx5Kind kind)
{
    return &mlx5->tables[kinds[kind].table];
}

void mlx5_init_tables(Mlx5 *mlx5)
{
    for (Mlx5Kind kind = 0; kind < MLX5_KIND_COUNT; kind++) {
        if (kinds[kind].table == kind) {
            mlx5->tables[kind].objects = g_hash_table_new(NULL, NULL);
            mlx5->tables[kind].taken = bitmap_new(1L << kinds[kind].log_max);
        }
    }
}

void mlx5_free_tables(Mlx5 *mlx5)
{
    for (Mlx5Kind kind = 0; kind < MLX5_KIND_COUNT; kind++) {
        g_clear_pointer(&mlx5->tables[kind].objects, g_hash_table_unref);
        g_clear_pointer(&mlx5->tables[kind].taken, g_free);
    }
}

static uint32_t count_numbers(Mlx5 *mlx5, Mlx5Kind kind)
{
    return BIT(kinds[kind].table == MLX5_QP
                   ? rdma_get(mlx5->current.pages[MLX5_PAGE_GENERAL],
                              mlx5_general_caps.log_max_qp)
                   : kinds[kind].log_max);
}

/* Numbers go round, so that a stale one seldom names a new object. */
void *mlx5_create(Mlx5 *mlx5, RdmaCall *call, Mlx5Kind kind, size_t size)
{
    Mlx5Table *table = table_of(mlx5, kind);
    uint32_t end = count_numbers(mlx5, kind);
    uint32_t first = kinds[kind].first;
    uint32_t number =
        find_next_zero_bit(table->taken, end, MAX(table->next, first));
    Mlx5Object *object;

    if (number >= end) {
        number = find_next_zero_bit(table->taken, end, first);
    }
    if (number >= end) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_EXCEED_LIM,
                         "every %s number below %u is taken", kinds[kind].name,
                         end);
        return NULL;
    }
    object = g_malloc0(size);
    object->kind = kind;
    object->number = number;
    table->next = number + 1;
    table->highest = MAX(table->highest, number);
    set_bit(number, table->taken);
    g_hash_table_insert(table->objects, GUINT_TO_POINTER(number), object);
    mlx5->live[kind]++;
    rdma_set(call->output, mlx5_created.created, number);
    return object;
}

void mlx5_destroy(Mlx5 *mlx5, void *pointer)
{
    Mlx5Object *object = pointer;
    Mlx5Table *table = table_of(mlx5, object->kind);

    if (object->destroy) {
        object->destroy(mlx5, object);
    }
    for (unsigned i = 0; i < MLX5_MAX_USES; i++) {
        mlx5_release(object, object->uses[i]);
    }
    clear_bit(object->number, table->taken);
    g_hash_table_remove(table->objects, GUINT_TO_POINTER(object->number));
    mlx5->live[object->kind]--;
    if (mlx5->remains) {
        g_ptr_array_add(mlx5->remains, object);
    } else {
        g_free(object);
    }
}

static Mlx5Object *find(Mlx5 *mlx5, Mlx5Kind kind, uint32_t number)
{
    return g_hash_table_lookup(table_of(mlx5, kind)->objects,
                               GUINT_TO_POINTER(number));
}

void *mlx5_lookup(Mlx5 *mlx5, Mlx5Kind kind, uint32_t number)
{
    Mlx5Object *object = find(mlx5, kind, number);

    return object && object->kind == kind ? object : NULL;
}

Mlx5Queue *mlx5_lookup_queue(Mlx5 *mlx5, uint32_t number)
{
    return (Mlx5Queue *)find(mlx5, MLX5_QP, number);
}

static bool was_destroyed(Mlx5 *mlx5, Mlx5Kind kind, uint32_t number)
{
    return number >= kinds[kind].first &&
           number <= table_of(mlx5, kind)->highest && !find(mlx5, kind, number);
}

void *mlx5_require(Mlx5 *mlx5, RdmaCall *call, Mlx5Kind kind, uint32_t number)
{
    void *object = mlx5_lookup(mlx5, kind, number);

    if (object) {
        return object;
    }
    if (was_destroyed(mlx5, kind, number)) {
        rdma_call_refuse_misuse(&mlx5->adapter, call, MLX5_BAD_RESOURCE,
                                RDMA_RULE_USE_AFTER_TEARDOWN,
                                "there is no %s 0x%x any more",
                                kinds[kind].name, number);
    } else {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_RESOURCE,
                         "there is no %s 0x%x", kinds[kind].name, number);
    }
    return NULL;
}

static Mlx5Object **find_use(Mlx5Object *user, const Mlx5Object *object)
{
    for (unsigned i = 0; i < MLX5_MAX_USES; i++) {
        if (user->uses[i] == object) {
            return &user->uses[i];
        }
    }
    return NULL;
}

void *mlx5_use(Mlx5 *mlx5, RdmaCall *call, void *user, Mlx5Kind kind,
               uint32_t number)
{
    Mlx5Object *object = mlx5_require(mlx5, call, kind, number);
    Mlx5Object **use = find_use(user, NULL);

    if (object && !use) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_INTERNAL_ERR,
                         "an object cannot hold more than %d others",
                         MLX5_MAX_USES);
    }
    if (!object || !use) {
        return NULL;
    }
    object->users++;
    return *use = object;
}

void mlx5_release(void *user, void *object)
{
    Mlx5Object **use = object ? find_use(user, object) : NULL;

    if (use) {
        (*use)->users--;
        *use = NULL;
    }
}

static void let_go(void *object)
{
    ((Mlx5Object *)object)->users--;
}

GPtrArray *mlx5_new_holder(void)
{
    return g_ptr_array_new_with_free_func(let_go);
}

void *mlx5_hold(Mlx5 *mlx5, RdmaCall *call, GPtrArray *holder, Mlx5Kind kind,
                uint32_t number)
{
    Mlx5Object *object = mlx5_require(mlx5, call, kind, number);

    if (object) {
        object->users++;
        g_ptr_array_add(holder, object);
    }
    return object;
}

void mlx5_destroy_unused(Mlx5 *mlx5, RdmaCall *call, void *pointer)
{
    Mlx5Object *object = pointer;

    if (object->users) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_RES_STATE,
                         "%s 0x%x is still in use by %u objects",
                         kinds[object->kind].name, object->number,
                         object->users);
    } else {
        mlx5_destroy(mlx5, object);
    }
}

void mlx5_destroy_named(Mlx5 *mlx5, RdmaCall *call, Mlx5Kind kind)
{
    void *object = mlx5_require(mlx5, call, kind, mlx5_number(call));

    if (object) {
        mlx5_destroy_unused(mlx5, call, object);
    }
}

Mlx5Object *mlx5_next_object(Mlx5 *mlx5, Mlx5Kind kind, uint32_t number)
{
    const unsigned long *taken = table_of(mlx5, kind)->taken;
    uint32_t end = BIT(kinds[kind].log_max);
    Mlx5Object *object = NULL;

    while (mlx5->live[kind] && !object &&
           (number = find_next_bit(taken, end, number)) < end) {
        object = mlx5_lookup(mlx5, kind, number++);
    }
    return object;
}

/* Nothing is freed until the end, as objects of one kind may hold each other.
 */
void mlx5_destroy_all(Mlx5 *mlx5)
{
    mlx5->remains = g_ptr_array_new_with_free_func(g_free);
    for (Mlx5Kind kind = 0; kind < MLX5_KIND_COUNT; kind++) {
        for (Mlx5Object *object = mlx5_next_object(mlx5, kind, 0); object;
             object = mlx5_next_object(mlx5, kind, object->number)) {
            mlx5_destroy(mlx5, object);
        }
        mlx5->tables[kind].next = mlx5->tables[kind].highest = 0;
    }
    g_clear_pointer(&mlx5->remains, g_ptr_array_unref);
}

void mlx5_report_leaks(Mlx5 *mlx5)
{
    for (Mlx5Kind kind = 0; kind < MLX5_KIND_COUNT; kind++) {
        const Mlx5Object *object = mlx5_next_object(mlx5, kind, 0);

        if (object) {
            rdma_report_rule(
                &mlx5->adapter.host, RDMA_RULE_LEAKED_OBJECT, RDMA_NO_QP,
                "TEARDOWN_HCA: %s 0x%x is still alive (%u in all)",
                kinds[kind].name, object->number, mlx5->live[kind]);
        }
    }
}

void mlx5_list_objects(RdmaAdapter *adapter, json_t *rows)
{
    Mlx5 *mlx5 = mlx5_of(adapter);

    for (Mlx5Kind kind = 0; kind < MLX5_KIND_COUNT; kind++) {
        if (kinds[kind].plural) {
            rdma_describe_objects(rows, kinds[kind].plural, mlx5->live[kind]);
        }
    }
    rdma_describe_objects(rows, "firmware-pages",
                          g_tree_nnodes(mlx5->firmware->pages));
}
