/*
 * Memory regions and windows: the entries of the protection table (MPTs).
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

typedef struct Mlx4Key {
    RdmaKey base;
    uint8_t mpt[mlx4_mpt_size];
} Mlx4Key;

static RdmaKey key_of(const uint8_t *mpt)
{
    RdmaKey key = mellanox_key_parse(mpt);

    key.buffer.list = rdma_get(mpt, mlx4_mpt.mtt_offset);
    key.buffer.page_shift = rdma_get(mpt, mlx4_mpt.page_shift);
    key.registrable = rdma_get(mpt, mlx4_mpt.fast_registration);
    key.binds_to_qp = rdma_get(mpt, mlx4_mpt.binds_to_qp);
    key.local_only = !rdma_get(mpt, mlx4_mpt.remote_access);
    key.irrevocable = !rdma_get(mpt, mlx4_mpt.invalidation);
    key.free = key.kind == RDMA_KEY_WINDOW ||
               rdma_get(mpt, mlx4_mpt.status) == MLX4_MPT_FREE;
    return key;
}

static bool check_key(Mlx4 *mlx4, RdmaCall *call, RdmaKey *key)
{
    if (key->kind == RDMA_KEY_WINDOW && mlx4->capabilities & MLX4_CAP_WINDOWS &&
        !rdma_get(mlx4->state.parameters, mlx4_hca.windows)) {
        rdma_call_refuse(&mlx4->hca.adapter, call, MELLANOX_BAD_PARAM,
                         "INIT_HCA did not enable memory windows");
        return false;
    }
    if (key->kind == RDMA_KEY_WINDOW) {
        return key->binds_to_qp
                   ? mlx4_check_capability(mlx4, call, MLX4_CAP_TYPE_2_WINDOWS,
                                           "windows of type 2")
                   : mlx4_check_capability(mlx4, call, MLX4_CAP_WINDOWS,
                                           "windows");
    }
    if (key->registrable &&
        !mlx4_check_capability(mlx4, call, MLX4_CAP_FAST_REGISTRATION,
                               "fast registration")) {
        return false;
    }
    return key->kind == RDMA_KEY_PHYSICAL || key->free ||
           mellanox_key_place_pages(&mlx4->hca, call, key);
}

static void describe(const Mlx4Key *key, uint8_t *mpt)
{
    const RdmaKey *base = &key->base;

    memcpy(mpt, key->mpt, sizeof(key->mpt));
    rdma_set(mpt, mlx4_mpt.status, base->free ? MLX4_MPT_FREE : MLX4_MPT_VALID);
    rdma_set(mpt, mlx4_mpt.key_index, base->value >> MELLANOX_KEY_INDEX_SHIFT);
    rdma_set(mpt, mlx4_mpt.key_tag, base->value);
    rdma_set(mpt, mlx4_mpt.start, base->start);
    rdma_set(mpt, mlx4_mpt.length, base->length);
    rdma_set(mpt, mlx4_mpt.page_shift, base->buffer.page_shift);
    rdma_set(mpt, mlx4_mpt.window_count, base->windows.length);
    rdma_set(mpt, mlx4_mpt.region_key, base->region ? base->region->value : 0);
    rdma_set(mpt, mlx4_mpt.qpn, base->qpn);
    mellanox_key_describe_rights(base, mpt);
}

static void add_key(Mlx4 *mlx4, RdmaCall *call, uint32_t index,
                    const uint8_t *mpt)
{
    g_autofree Mlx4Key *key = g_new0(Mlx4Key, 1);

    key->base = key_of(mpt);
    memcpy(key->mpt, mpt, sizeof(key->mpt));
    if (check_key(mlx4, call, &key->base)) {
        rdma_key_add(&mlx4->hca.adapter.engine, &key->base);
        mellanox_insert(&mlx4->hca, MELLANOX_MPT, index, g_steal_pointer(&key));
    }
}

static void sw2hw_mpt(RdmaAdapter *adapter, RdmaCall *call)
{
    if (mellanox_check_new_mpt(mellanox_hca(adapter), call)) {
        add_key(mlx4_of(adapter), call, mellanox_number(call), call->input);
    }
}

static void query_mpt(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4Key *key = mellanox_require(mellanox_hca(adapter), call, MELLANOX_MPT,
                                    mellanox_number(call));

    if (key) {
        describe(key, call->output);
    }
}

/* The entry goes back to ICM, where a driver may edit it. */
static void hw2sw_mpt(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    uint32_t index = mellanox_number(call);
    Mlx4Key *key = mellanox_require(hca, call, MELLANOX_MPT, index);

    if (!key) {
        return;
    }
    if (key->base.windows.length) {
        rdma_call_refuse(adapter, call, MELLANOX_REG_BOUND,
                         "region 0x%x has %u windows bound to it",
                         key->base.value, key->base.windows.length);
        return;
    }
    describe(key, call->output);
    rdma_set(call->output, mlx4_mpt.status, MELLANOX_MPT_SOFTWARE);
    mellanox_icm_write(hca, "MPT",
                       mellanox_context_address(hca, MELLANOX_MPT, index),
                       call->output, mlx4_mpt_size);
    mellanox_destroy(hca, MELLANOX_MPT, index);
}

static void choose_hw2sw_layouts(RdmaCall *call)
{
    call->output_layout = mellanox_op_modifier(call) ? NULL : &mlx4_mpt_layout;
}

/* To re-register a region, Linux edits its entry in ICM and marks it valid. */
static void reclaim(Mlx4 *mlx4, RdmaCall *call, uint32_t index)
{
    MellanoxHca *hca = &mlx4->hca;
    uint64_t address = mellanox_context_address(hca, MELLANOX_MPT, index);
    uint8_t mpt[mlx4_mpt_size];

    if (mellanox_icm_is_mapped(hca, address) &&
        mellanox_icm_read(hca, "MPT", address, mpt, sizeof(mpt)) &&
        rdma_get(mpt, mlx4_mpt.status) == MLX4_MPT_VALID &&
        rdma_get(mpt, mlx4_mpt.region) &&
        mellanox_mpt_belongs(hca, mpt, index)) {
        add_key(mlx4, call, index, mpt);
    }
}

static void sync_tpt(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    uint32_t count = hca->tables[MELLANOX_MPT].count;

    for (uint32_t index = 0; index < count && !call->status; index++) {
        Mlx4Key *key = mellanox_lookup(hca, MELLANOX_MPT, index);

        if (key) {
            rdma_buffer_activate(&adapter->engine, &key->base.buffer);
        } else if (mellanox_was_destroyed(hca, MELLANOX_MPT, index)) {
            reclaim(mlx4_of(adapter), call, index);
        }
    }
}

bool mlx4_load_pages(RdmaEngine *engine, RdmaKey *base,
                     const RdmaKeyChange *change, uint64_t count)
{
    MellanoxHca *hca = &mlx4_of_engine(engine)->hca;
    Mlx4Key *key = container_of(base, Mlx4Key, base);
    uint8_t list[MLX4_MAX_FAST_PAGES * mellanox_mtt_size];
    size_t size = count * mellanox_mtt_size;

    if (count >
            MIN(rdma_get(key->mpt, mlx4_mpt.mtt_count), MLX4_MAX_FAST_PAGES) ||
        !rdma_dma_read(&hca->adapter, change->page_list, list, size)) {
        return false;
    }
    base->buffer.page_count = count;
    return mellanox_icm_write(hca, "MTT", hca->mtt_base + base->buffer.list,
                              list, size);
}

const RdmaCommand mlx4_mpt_commands[] = {
    { MELLANOX_COMMAND(SW2HW_MPT, sw2hw_mpt, MELLANOX_IF_OPEN),
      .input = &mlx4_mpt_layout, .creates = RDMA_RESOURCE_KEY },
    { MELLANOX_COMMAND(QUERY_MPT, query_mpt, MELLANOX_IF_OPEN),
      .output = &mlx4_mpt_layout },
    { MELLANOX_COMMAND(HW2SW_MPT, hw2sw_mpt, MELLANOX_IF_OPEN),
      .choose_layouts = choose_hw2sw_layouts },
    { MELLANOX_COMMAND(SYNC_TPT, sync_tpt, MELLANOX_IF_OPEN) },
    {},
};
