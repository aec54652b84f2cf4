/*
 * What stands between queues and the port: transport domains, send interfaces
 * (TIS), receive interfaces (TIR) and tables of RQs (RQT).
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet.h"

/* Of the MODIFY commands. */
#define CHANGE_PRIORITY (1 << 0)
#define CHANGE_LIST     (1 << 0)
#define CHANGE_LRO      (1 << 0)
#define CHANGE_HASH     (1 << 2)
#define CHANGE_LOOPBACK (1 << 4)

static void *require_named(RdmaAdapter *adapter, RdmaCall *call, Mlx5Kind kind)
{
    return mlx5_require(mlx5_of(adapter), call, kind, mlx5_number(call));
}

static void *begin_change(RdmaAdapter *adapter, RdmaCall *call, Mlx5Kind kind,
                          uint64_t known)
{
    return mlx5_check_changes(mlx5_of(adapter), call,
                              rdma_get(call->input, mlx5_tis.changes), known)
               ? require_named(adapter, call, kind)
               : NULL;
}

static void alloc_domain(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);

    if (mlx5_require_ethernet(mlx5, call)) {
        mlx5_create(mlx5, call, MLX5_TRANSPORT_DOMAIN, sizeof(Mlx5Object));
    }
}

static void create_tis(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Tis *tis =
        rdma_call_check_field(adapter, call, mlx5_tis.underlay_qpn, 0, 0)
            ? mlx5_create(mlx5, call, MLX5_TIS, sizeof(*tis))
            : NULL;

    if (!tis) {
        return;
    }
    tis->priority = rdma_get(call->input, mlx5_tis.priority);
    tis->domain = mlx5_use(mlx5, call, tis, MLX5_TRANSPORT_DOMAIN,
                           rdma_get(call->input, mlx5_tis.transport_domain));
    if (!tis->domain) {
        mlx5_destroy(mlx5, tis);
    }
}

static void modify_tis(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5Tis *tis = begin_change(adapter, call, MLX5_TIS, CHANGE_PRIORITY);

    if (tis && rdma_get(call->input, mlx5_tis.changes)) {
        tis->priority = rdma_get(call->input, mlx5_tis.priority);
    }
}

static void query_tis(RdmaAdapter *adapter, RdmaCall *call)
{
    const Mlx5Tis *tis = require_named(adapter, call, MLX5_TIS);

    if (tis) {
        rdma_set(call->output, mlx5_tis_reply.priority, tis->priority);
        rdma_set(call->output, mlx5_tis_reply.transport_domain,
                 tis->domain->number);
    }
}

static bool check_power_of_two(Mlx5 *mlx5, RdmaCall *call, RdmaField field,
                               unsigned most)
{
    uint64_t value = rdma_get(call->input, field);

    if (!is_power_of_2(value) || value > most) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                         "%s is %" PRIu64 ", not a power of two up to %u",
                         field.name, value, most);
    }
    return !call->status;
}

static bool fill_rqt(Mlx5 *mlx5, RdmaCall *call, Mlx5Rqt *rqt)
{
    size_t size = rdma_get(call->input, mlx5_rqt.size);
    const uint8_t *list =
        check_power_of_two(mlx5, call, mlx5_rqt.size, rqt->capacity)
            ? mlx5_input_at(mlx5, call, mlx5_rqt_size, size * sizeof(uint32_t))
            : NULL;
    g_autoptr(GPtrArray) queues = mlx5_new_holder();

    if (!list) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        if (!mlx5_hold(mlx5, call, queues, MLX5_RQ,
                       ldl_be_p(list + i * sizeof(uint32_t)))) {
            return false;
        }
    }
    g_clear_pointer(&rqt->queues, g_ptr_array_unref);
    rqt->queues = g_steal_pointer(&queues);
    return true;
}

static void empty_rqt(Mlx5 *mlx5, void *object)
{
    g_clear_pointer(&((Mlx5Rqt *)object)->queues, g_ptr_array_unref);
}

static void create_rqt(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Rqt *rqt = check_power_of_two(mlx5, call, mlx5_rqt.capacity,
                                      BIT(MLX5_LOG_MAX_RQT_SIZE))
                       ? mlx5_create(mlx5, call, MLX5_RQT, sizeof(*rqt))
                       : NULL;

    if (!rqt) {
        return;
    }
    rqt->object.destroy = empty_rqt;
    rqt->capacity = rdma_get(call->input, mlx5_rqt.capacity);
    if (!fill_rqt(mlx5, call, rqt)) {
        mlx5_destroy(mlx5, rqt);
    }
}

static void modify_rqt(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5Rqt *rqt = begin_change(adapter, call, MLX5_RQT, CHANGE_LIST);

    if (rqt && rdma_get(call->input, mlx5_rqt.changes)) {
        fill_rqt(mlx5_of(adapter), call, rqt);
    }
}

static void query_rqt(RdmaAdapter *adapter, RdmaCall *call)
{
    const Mlx5Rqt *rqt = require_named(adapter, call, MLX5_RQT);

    if (!rqt) {
        return;
    }
    rdma_set(call->output, mlx5_rqt.capacity, rqt->capacity);
    rdma_set(call->output, mlx5_rqt.size, rqt->queues->len);
    for (size_t i = 0; i < rqt->queues->len; i++) {
        const Mlx5Object *queue = rqt->queues->pdata[i];

        stl_be_p(call->output + mlx5_rqt_size + i * sizeof(uint32_t),
                 queue->number);
    }
}

static bool check_tir(RdmaAdapter *adapter, RdmaCall *call)
{
    return rdma_call_check_field(adapter, call, mlx5_tir.indirect, 0, 1) &&
           rdma_call_check_field(adapter, call, mlx5_tir.lro, 0, 0) &&
           rdma_call_check_field(adapter, call, mlx5_tir.tunnels, 0, 0) &&
           rdma_call_check_field(adapter, call, mlx5_tir.hash_function,
                                 MLX5_HASH_NONE, MLX5_HASH_TOEPLITZ);
}

static bool connect_tir(Mlx5 *mlx5, RdmaCall *call, Mlx5Tir *tir)
{
    const uint8_t *in = call->input;

    tir->domain = mlx5_use(mlx5, call, tir, MLX5_TRANSPORT_DOMAIN,
                           rdma_get(in, mlx5_tir.transport_domain));
    if (!tir->domain) {
        return false;
    }
    if (rdma_get(in, mlx5_tir.indirect)) {
        tir->table =
            mlx5_use(mlx5, call, tir, MLX5_RQT, rdma_get(in, mlx5_tir.rqt));
    } else {
        tir->queue =
            mlx5_use(mlx5, call, tir, MLX5_RQ, rdma_get(in, mlx5_tir.rqn));
    }
    memcpy(tir->context + MLX5_CONTEXT_OFFSET, in + MLX5_CONTEXT_OFFSET,
           MLX5_CONTEXT_END - MLX5_CONTEXT_OFFSET);
    return tir->table || tir->queue;
}

static void create_tir(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Tir *tir = check_tir(adapter, call)
                       ? mlx5_create(mlx5, call, MLX5_TIR, sizeof(*tir))
                       : NULL;

    if (tir && !connect_tir(mlx5, call, tir)) {
        mlx5_destroy(mlx5, tir);
    }
}

static void modify_tir(RdmaAdapter *adapter, RdmaCall *call)
{
    static const struct {
        unsigned change;
        const RdmaField *field;
    } settings[] = {
        { CHANGE_LOOPBACK, &mlx5_tir.own_unicast },
        { CHANGE_LOOPBACK, &mlx5_tir.own_multicast },
        { CHANGE_HASH, &mlx5_tir.hash_function },
        { CHANGE_HASH, &mlx5_tir.symmetric },
        { CHANGE_HASH, &mlx5_tir.hash_ipv6 },
        { CHANGE_HASH, &mlx5_tir.hash_udp },
        { CHANGE_HASH, &mlx5_tir.hash_fields },
    };
    const uint8_t *in = call->input;
    uint64_t changes = rdma_get(in, mlx5_tir.changes);
    Mlx5Tir *tir = begin_change(adapter, call, MLX5_TIR,
                                CHANGE_LRO | CHANGE_HASH | CHANGE_LOOPBACK);

    if (!tir || !check_tir(adapter, call)) {
        return;
    }
    for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
        if (changes & settings[i].change) {
            rdma_set(tir->context, *settings[i].field,
                     rdma_get(in, *settings[i].field));
        }
    }
    if (changes & CHANGE_HASH) {
        rdma_set_bytes(tir->context, mlx5_tir.key, in + mlx5_tir.key.offset);
    }
}

static void query_tir(RdmaAdapter *adapter, RdmaCall *call)
{
    const Mlx5Tir *tir = require_named(adapter, call, MLX5_TIR);

    if (tir) {
        memcpy(call->output, tir->context, sizeof(tir->context));
    }
}

static void destroy(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call,
                       call->opcode == MLX5_OP_DESTROY_TIS   ? MLX5_TIS
                       : call->opcode == MLX5_OP_DESTROY_TIR ? MLX5_TIR
                       : call->opcode == MLX5_OP_DESTROY_RQT
                           ? MLX5_RQT
                           : MLX5_TRANSPORT_DOMAIN);
}

const RdmaCommand mlx5_interface_commands[] = {
    { MLX5_COMMAND(ALLOC_TRANSPORT_DOMAIN, alloc_domain),
      .output = &mlx5_created_layout },
    { MLX5_COMMAND(DEALLOC_TRANSPORT_DOMAIN, destroy) },
    { MLX5_COMMAND(CREATE_TIS, create_tis), .input = &mlx5_tis_layout,
      .output = &mlx5_created_layout },
    { MLX5_COMMAND(MODIFY_TIS, modify_tis), .input = &mlx5_tis_layout },
    { MLX5_COMMAND(QUERY_TIS, query_tis), .output = &mlx5_tis_reply_layout },
    { MLX5_COMMAND(DESTROY_TIS, destroy) },
    { MLX5_COMMAND(CREATE_RQT, create_rqt), .input = &mlx5_rqt_layout,
      .output = &mlx5_created_layout },
    { MLX5_COMMAND(MODIFY_RQT, modify_rqt), .input = &mlx5_rqt_layout },
    { MLX5_COMMAND(QUERY_RQT, query_rqt), .output = &mlx5_rqt_layout },
    { MLX5_COMMAND(DESTROY_RQT, destroy) },
    { MLX5_COMMAND(CREATE_TIR, create_tir), .input = &mlx5_tir_layout,
      .output = &mlx5_created_layout },
    { MLX5_COMMAND(MODIFY_TIR, modify_tir), .input = &mlx5_tir_layout },
    { MLX5_COMMAND(QUERY_TIR, query_tir), .output = &mlx5_tir_layout },
    { MLX5_COMMAND(DESTROY_TIR, destroy) },
    {},
};
