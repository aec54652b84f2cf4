/*
 * Memory keys: their commands, contexts and translations.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/rdma.h"

#define KEY(name) mlx5_key_context.name

#define BLOCK_OCTOWORDS    4
#define PAGES_PER_OCTOWORD (MLX5_OCTOWORD / sizeof(uint64_t))
#define WORDS_PER_PIECE    (sizeof(RdmaKeyPiece) / sizeof(uint64_t))

#define NO_MEMORY "the device has no memory left for translations"

void mlx5_key_apply(Mlx5Key *key)
{
    static const RdmaKeyKind kinds[] = {
        [MLX5_KEY_PHYSICAL] = RDMA_KEY_PHYSICAL,
        [MLX5_KEY_PAGES] = RDMA_KEY_PAGED,
        [MLX5_KEY_PIECES] = RDMA_KEY_INDIRECT,
    };
    const uint8_t *context = key->context;
    RdmaKey *base = &key->base;

    base->value = key->object.number << MELLANOX_KEY_INDEX_SHIFT |
                  rdma_get(context, KEY(tag));
    base->kind = kinds[rdma_get(context, KEY(mode))];
    base->pd = rdma_get(context, KEY(pd));
    base->access =
        rdma_flag_if(context, KEY(local_read), RDMA_LOCAL_READ) |
        rdma_flag_if(context, KEY(local_write), RDMA_LOCAL_WRITE) |
        rdma_flag_if(context, KEY(remote_read), RDMA_REMOTE_READ) |
        rdma_flag_if(context, KEY(remote_write), RDMA_REMOTE_WRITE) |
        rdma_flag_if(context, KEY(remote_atomic), RDMA_REMOTE_ATOMIC);
    base->start = rdma_get(context, KEY(start));
    base->length = rdma_get(context, KEY(all_addresses))
                       ? UINT64_MAX
                       : rdma_get(context, KEY(length));
    base->free = rdma_get(context, KEY(free));
    base->registrable = true;
    base->irrevocable = !rdma_get(context, KEY(remote_invalidation));
    base->qpn = rdma_get(context, KEY(qpn));
    base->binds_to_qp = base->qpn != MLX5_ANY_QP;
    base->buffer.page_shift = rdma_get(context, KEY(page_shift));
    base->buffer.offset = base->start & (BIT_ULL(base->buffer.page_shift) - 1);
}

const char *mlx5_key_check(Mlx5 *mlx5, const uint8_t *context)
{
    uint64_t length = rdma_get(context, KEY(length));

    if (rdma_get(context, KEY(free))) {
        return NULL;
    }
    if (rdma_get(context, KEY(mode)) == MLX5_KEY_PAGES &&
        rdma_get(context, KEY(page_shift)) < MELLANOX_PAGE_SHIFT) {
        return "its pages are smaller than 4 KiB";
    }
    if (length && length - 1 > UINT64_MAX - rdma_get(context, KEY(start))) {
        return "its addresses wrap around";
    }
    return mlx5_lookup(mlx5, MLX5_PD, rdma_get(context, KEY(pd)))
               ? NULL
               : "its PD does not exist";
}

/* Linux makes thousands of keys in advance, so lists grow only when written. */
static void *grow_list(Mlx5 *mlx5, RdmaBuffer *buffer, uint64_t words)
{
    return mlx5_buffer_reserve(mlx5, buffer, MAX(words, buffer->page_count));
}

static const char *load_pages(Mlx5 *mlx5, RdmaKey *key, uint64_t first,
                              uint32_t count, const uint8_t *list)
{
    uint64_t *pages = grow_list(mlx5, &key->buffer, first + count);

    if (!pages) {
        return NO_MEMORY;
    }
    /* The low bits are rights, which only on-demand paging heeds. */
    for (uint32_t i = 0; i < count; i++) {
        pages[first + i] = ROUND_DOWN(ldq_be_p(list + i * sizeof(uint64_t)),
                                      MELLANOX_PAGE_SIZE);
    }
    return NULL;
}

/* A piece that was never written names a key that cannot exist. */
static const char *load_pieces(Mlx5 *mlx5, RdmaKey *key, uint64_t first,
                               uint32_t count, const uint8_t *list)
{
    RdmaKeyPiece *pieces =
        grow_list(mlx5, &key->buffer, (first + count) * WORDS_PER_PIECE);
    uint32_t unchanged = MIN(first, key->piece_count);

    if (!pieces) {
        return NO_MEMORY;
    }
    for (uint32_t i = 0; i < count; i++, list += MLX5_OCTOWORD) {
        pieces[first + i].range = (RdmaSge){
            .address = rdma_get(list, mlx5_piece.address),
            .length = rdma_get(list, mlx5_piece.length),
            .key = rdma_get(list, mlx5_piece.key),
        };
    }
    key->pieces = pieces;
    key->piece_count = MAX(key->piece_count, first + count);
    for (uint32_t i = unchanged; i < key->piece_count; i++) {
        pieces[i].end = (i ? pieces[i - 1].end : 0) + pieces[i].range.length;
    }
    return NULL;
}

const char *mlx5_key_translate(Mlx5 *mlx5, Mlx5Key *key, uint64_t first,
                               uint32_t count, const uint8_t *translations)
{
    unsigned mode = rdma_get(key->context, KEY(mode));

    if (!count) {
        return NULL;
    }
    if (mode == MLX5_KEY_PHYSICAL ||
        first + count >
            ROUND_UP(rdma_get(key->context, KEY(room)), BLOCK_OCTOWORDS)) {
        return "it has no room for these translations";
    }
    return mode == MLX5_KEY_PAGES
               ? load_pages(mlx5, &key->base, first * PAGES_PER_OCTOWORD,
                            count * PAGES_PER_OCTOWORD, translations)
               : load_pieces(mlx5, &key->base, first, count, translations);
}

static bool check_mode(Mlx5 *mlx5, RdmaCall *call)
{
    RdmaAdapter *adapter = &mlx5->adapter;

    return rdma_call_check_field(adapter, call, mlx5_mkey.extended_mode, 0,
                                 0) &&
           rdma_call_check_field(adapter, call, mlx5_mkey.signature, 0, 0) &&
           rdma_call_check_field(adapter, call, mlx5_mkey.mode,
                                 MLX5_KEY_PHYSICAL, MLX5_KEY_PIECES) &&
           (rdma_get(call->input, mlx5_mkey.mode) != MLX5_KEY_PIECES ||
            (mlx5_check_feature(mlx5, call, MLX5_HAS_WINDOWS,
                                "indirect keys") &&
             rdma_call_check_field(adapter, call, mlx5_mkey.room, 0,
                                   BIT(MLX5_LOG_MAX_PIECES))));
}

static void free_key(Mlx5 *mlx5, void *object)
{
    Mlx5Key *key = object;

    rdma_key_remove(&mlx5->adapter.engine, &key->base);
    mlx5_buffer_free(mlx5, &key->base.buffer);
}

/* A UMR can move a key to another PD, so it does not hold its PD. */
static void create_mkey(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    uint32_t count = rdma_get(call->input, mlx5_mkey.octowords);
    const uint8_t *list = mlx5_input_at(mlx5, call, mlx5_mkey_size,
                                        (uint64_t)count * MLX5_OCTOWORD);
    const char *obstacle;
    Mlx5Key *key;

    if (!list || !check_mode(mlx5, call) ||
        !mlx5_require(mlx5, call, MLX5_PD,
                      rdma_get(call->input, mlx5_mkey.pd))) {
        return;
    }
    key = mlx5_create(mlx5, call, MLX5_MKEY, sizeof(*key));
    if (!key) {
        return;
    }
    memcpy(key->context, call->input + MLX5_HEADER_SIZE, sizeof(key->context));
    mlx5_key_apply(key);
    rdma_key_add(&adapter->engine, &key->base);
    key->object.destroy = free_key;
    obstacle = mlx5_key_check(mlx5, key->context)
                   ?: mlx5_key_translate(mlx5, key, 0, count, list);
    if (obstacle) {
        rdma_call_refuse(adapter, call, MLX5_BAD_PARAM,
                         "the key cannot be made: %s", obstacle);
        mlx5_destroy(mlx5, key);
    }
}

static void query_mkey(RdmaAdapter *adapter, RdmaCall *call)
{
    const Mlx5Key *key =
        mlx5_require(mlx5_of(adapter), call, MLX5_MKEY, mlx5_number(call));

    if (key) {
        memcpy(call->output + MLX5_HEADER_SIZE, key->context,
               sizeof(key->context));
        rdma_set(call->output, mlx5_mkey.free, key->base.free);
    }
}

static void destroy_mkey(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call, MLX5_MKEY);
}

const RdmaCommand mlx5_key_commands[] = {
    { MLX5_COMMAND(CREATE_MKEY, create_mkey), .input = &mlx5_mkey_layout,
      .output = &mlx5_created_layout, .creates = RDMA_RESOURCE_KEY },
    { MLX5_COMMAND(QUERY_MKEY, query_mkey), .output = &mlx5_mkey_layout },
    { MLX5_COMMAND(DESTROY_MKEY, destroy_mkey) },
    {},
};
