/*
 * Memory keys, from the entries of the protection table (MPTs).
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox-objects.h"

#define MIN_PAGE_SHIFT MELLANOX_PAGE_SHIFT
#define MAX_PAGE_SHIFT 63

static const struct {
    const RdmaField *field;
    RdmaAccess right;
} rights[] = {
    { &mellanox_mpt.local_read, RDMA_LOCAL_READ },
    { &mellanox_mpt.local_write, RDMA_LOCAL_WRITE },
    { &mellanox_mpt.remote_read, RDMA_REMOTE_READ },
    { &mellanox_mpt.remote_write, RDMA_REMOTE_WRITE },
    { &mellanox_mpt.remote_atomic, RDMA_REMOTE_ATOMIC },
    { &mellanox_mpt.bind, RDMA_WINDOW_BIND },
};

static RdmaKeyKind kind_of(const uint8_t *mpt)
{
    if (!rdma_get(mpt, mellanox_mpt.region)) {
        return RDMA_KEY_WINDOW;
    }
    return rdma_get(mpt, mellanox_mpt.physical) ? RDMA_KEY_PHYSICAL
                                                : RDMA_KEY_PAGED;
}

RdmaKey mellanox_key_parse(const uint8_t *mpt)
{
    RdmaKey key = {
        .value = rdma_get(mpt, mellanox_mpt.key_index)
                     << MELLANOX_KEY_INDEX_SHIFT |
                 rdma_get(mpt, mellanox_mpt.key_tag),
        .kind = kind_of(mpt),
        .pd = rdma_get(mpt, mellanox_mpt.pd),
        .start = rdma_get(mpt, mellanox_mpt.start),
        .length = rdma_get(mpt, mellanox_mpt.length),
    };

    for (size_t i = 0; i < ARRAY_SIZE(rights); i++) {
        key.access |= rdma_flag_if(mpt, *rights[i].field, rights[i].right);
    }
    return key;
}

void mellanox_key_describe_rights(const RdmaKey *key, uint8_t *mpt)
{
    for (size_t i = 0; i < ARRAY_SIZE(rights); i++) {
        rdma_set(mpt, *rights[i].field, !!(key->access & rights[i].right));
    }
}

bool mellanox_mpt_belongs(MellanoxHca *hca, const uint8_t *mpt, uint32_t index)
{
    return !((rdma_get(mpt, mellanox_mpt.key_index) ^ index) &
             (hca->tables[MELLANOX_MPT].count - 1));
}

bool mellanox_check_new_mpt(MellanoxHca *hca, RdmaCall *call)
{
    uint32_t index = mellanox_number(call);

    if (mellanox_check_vacant(hca, call, MELLANOX_MPT, index) &&
        !mellanox_mpt_belongs(hca, call->input, index)) {
        rdma_call_refuse(&hca->adapter, call, MELLANOX_BAD_PARAM,
                         "key index 0x%" PRIx64 " does not belong in MPT 0x%x",
                         rdma_get(call->input, mellanox_mpt.key_index), index);
    }
    return call->status == MELLANOX_OK;
}

bool mellanox_key_place_pages(MellanoxHca *hca, RdmaCall *call, RdmaKey *key)
{
    RdmaBuffer *buffer = &key->buffer;

    if (!rdma_call_check_range(&hca->adapter, call, "page_shift",
                               buffer->page_shift, MIN_PAGE_SHIFT,
                               MAX_PAGE_SHIFT)) {
        return false;
    }
    if (key->length == 0) {
        return true;
    }
    if (key->length - 1 > UINT64_MAX - key->start) {
        rdma_call_refuse(&hca->adapter, call, MELLANOX_BAD_PARAM,
                         "region 0x%x, of 0x%" PRIx64 " bytes at 0x%" PRIx64
                         ", wraps around",
                         key->value, key->length, key->start);
        return false;
    }
    buffer->offset = extract64(key->start, 0, buffer->page_shift);
    buffer->page_count =
        ((buffer->offset + key->length - 1) >> buffer->page_shift) + 1;
    return true;
}

void mellanox_destroy_mpt(MellanoxHca *hca, void *object)
{
    rdma_key_remove(&hca->adapter.engine, object);
    g_free(object);
}
