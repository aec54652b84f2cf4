/*
 * Memory regions, and the rings that lie in them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"
#include "hw/rdma/transport.h"

typedef struct MthcaKey {
    RdmaKey base;
    uint8_t mpt[mthca_mpt_size];
} MthcaKey;

/* Tavor's driver keeps address vectors in the DDR, under a physical key. */
static bool read_checked(Mthca *mthca, const RdmaMemoryRequest *request,
                         void *data)
{
    size_t size = request->range.length;
    const uint8_t *attached;
    RdmaSpan span;

    if (!rdma_memory_check(request, &span)) {
        return false;
    }
    attached =
        span.buffer ? NULL : mellanox_ddr_at(&mthca->hca, span.offset, size);
    if (attached) {
        memcpy(data, attached, size);
    }
    return attached || rdma_span_read(&span, data, size);
}

static RdmaMemoryRequest request_for(RdmaEngine *engine, const char *what,
                                     const MthcaRegion *region,
                                     RdmaAccess access, uint64_t offset,
                                     size_t size)
{
    return (RdmaMemoryRequest){
        .what = what,
        .engine = engine,
        .pd = region->pd,
        .access = access,
        .range = { region->base + offset, size, region->key },
    };
}

bool mthca_read(RdmaQp *qp, const char *what, const MthcaRegion *region,
                uint64_t offset, void *data, size_t size)
{
    RdmaMemoryRequest request =
        request_for(qp->engine, what, region, RDMA_LOCAL_READ, offset, size);

    request.qp = qp;
    return read_checked(mthca_of_engine(qp->engine), &request, data);
}

bool mthca_read_shared(MthcaSrq *srq, uint32_t offset, void *data, size_t size)
{
    RdmaEngine *engine = srq->base.engine;
    RdmaMemoryRequest request = request_for(
        engine, "an SRQ's WQE", &srq->region, RDMA_LOCAL_READ, offset, size);

    return read_checked(mthca_of_engine(engine), &request, data);
}

bool mthca_publish(Mthca *mthca, const char *what, const MthcaRegion *region,
                   uint32_t slot, const uint8_t *entry)
{
    RdmaMemoryRequest request =
        request_for(&mthca->hca.adapter.engine, what, region, RDMA_LOCAL_WRITE,
                    (uint64_t)slot * MTHCA_ENTRY_SIZE, MTHCA_ENTRY_SIZE);
    RdmaSpan span;

    return rdma_memory_check(&request, &span) &&
           rdma_span_publish(&span, entry, MTHCA_ENTRY_SIZE);
}

/* As on the card, a wrong key shows only when the first entry is written. */
bool mthca_open_ring(Mthca *mthca, RdmaCall *call, uint32_t pd,
                     unsigned log_max_size, MthcaRegion *region)
{
    *region = (MthcaRegion){
        .key = rdma_get(call->input, mthca_ring_context.key),
        .pd = pd,
        .base = rdma_get(call->input, mthca_ring_context.start),
    };
    return rdma_call_check_field(&mthca->hca.adapter, call,
                                 mthca_ring_context.log_size, 0,
                                 log_max_size) &&
           rdma_call_check_field(&mthca->hca.adapter, call,
                                 mthca_ring_context.uar, 0, MTHCA_UARS - 1);
}

uint64_t mthca_record_address(Mthca *mthca, uint32_t uar, uint32_t index)
{
    const uint8_t *parameters = mthca->state.parameters;
    unsigned shift = MELLANOX_PAGE_SHIFT +
                     rdma_get(parameters, mthca_hca.log_uar_context_pages);

    /* No index reaches the records of another UAR. */
    return rdma_get(parameters, mthca_hca.uar_context_base) +
           ((uint64_t)uar << shift) +
           extract64((uint64_t)index * MTHCA_RECORD_SIZE, 0, shift);
}

static bool check_key(Mthca *mthca, RdmaCall *call, RdmaKey *key)
{
    const uint8_t *mpt = call->input;

    if (key->kind == RDMA_KEY_WINDOW) {
        rdma_call_refuse(&mthca->hca.adapter, call, MELLANOX_BAD_PARAM,
                         "this adapter does not advertise windows");
        return false;
    }
    if (rdma_get(mthca->state.parameters, mthca_hca.sinai_keys) &&
        rdma_get(mpt, mthca_sinai_key.copy) !=
            rdma_get(mpt, mthca_sinai_key.original)) {
        rdma_call_refuse(&mthca->hca.adapter, call, MELLANOX_BAD_PARAM,
                         "bit 23 of key index 0x%" PRIx64
                         " differs from bit 3, against INIT_HCA's promise",
                         rdma_get(mpt, mthca_mpt.key_index));
        return false;
    }
    return key->kind == RDMA_KEY_PHYSICAL ||
           mellanox_key_place_pages(&mthca->hca, call, key);
}

static void sw2hw_mpt(RdmaAdapter *adapter, RdmaCall *call)
{
    Mthca *mthca = mthca_of(adapter);
    g_autofree MthcaKey *key = g_new0(MthcaKey, 1);
    RdmaKey *base = &key->base;

    memcpy(key->mpt, call->input, sizeof(key->mpt));
    *base = mellanox_key_parse(key->mpt);
    if (!mthca->memfree) {
        base->value = ror32(base->value, MELLANOX_KEY_INDEX_SHIFT);
    }
    base->buffer.list = rdma_get(key->mpt, mthca_mpt.mtt_address);
    base->buffer.page_shift =
        MELLANOX_PAGE_SHIFT + rdma_get(key->mpt, mthca_mpt.log_pages);
    if (mellanox_check_new_mpt(&mthca->hca, call) &&
        check_key(mthca, call, base)) {
        rdma_key_add(&adapter->engine, base);
        mellanox_insert(&mthca->hca, MELLANOX_MPT, mellanox_number(call),
                        g_steal_pointer(&key));
    }
}

static void query_mpt(RdmaAdapter *adapter, RdmaCall *call)
{
    MthcaKey *key = mellanox_require(mellanox_hca(adapter), call, MELLANOX_MPT,
                                     mellanox_number(call));

    if (key) {
        memcpy(call->output, key->mpt, sizeof(key->mpt));
        rdma_set(call->output, mthca_mpt.status, 0);
    }
}

static void hw2sw_mpt(RdmaAdapter *adapter, RdmaCall *call)
{
    query_mpt(adapter, call);
    rdma_set(call->output, mthca_mpt.status, MELLANOX_MPT_SOFTWARE);
    mellanox_destroy(mellanox_hca(adapter), MELLANOX_MPT,
                     mellanox_number(call));
}

static void choose_hw2sw_layouts(RdmaCall *call)
{
    call->output_layout = mellanox_op_modifier(call) ? NULL : &mthca_mpt_layout;
}

static void write_mtt(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    RdmaField entries = mthca_mtt_update.entries;
    uint64_t address = rdma_get(call->input, mthca_mtt_update.address);
    size_t count = mellanox_in_modifier(call);

    if (rdma_call_check_range(&hca->adapter, call, "the number of entries",
                              count, 1, entries.size / mellanox_mtt_size) &&
        !mellanox_icm_write(hca, "MTT", address, call->input + entries.offset,
                            count * mellanox_mtt_size)) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_SEG_PARAM,
                         "%zu entries at 0x%" PRIx64 " cannot be written",
                         count, address);
    }
}

static void sync_tpt(RdmaAdapter *adapter, RdmaCall *call)
{
    GHashTableIter keys;
    RdmaKey *key;

    g_hash_table_iter_init(&keys, adapter->engine.keys);
    while (g_hash_table_iter_next(&keys, NULL, (void **)&key)) {
        rdma_buffer_activate(&adapter->engine, &key->buffer);
    }
}

const RdmaCommand mthca_memory_commands[] = {
    { MELLANOX_COMMAND(SW2HW_MPT, sw2hw_mpt, MELLANOX_IF_OPEN),
      .creates = RDMA_RESOURCE_KEY, .input = &mthca_mpt_layout },
    { MELLANOX_COMMAND(QUERY_MPT, query_mpt, MELLANOX_IF_OPEN),
      .output = &mthca_mpt_layout },
    { MELLANOX_COMMAND(HW2SW_MPT, hw2sw_mpt, MELLANOX_IF_OPEN),
      .choose_layouts = choose_hw2sw_layouts },
    { MELLANOX_COMMAND(WRITE_MTT, write_mtt, MELLANOX_IF_OPEN),
      .input = &mthca_mtt_update_layout },
    { MELLANOX_COMMAND(SYNC_TPT, sync_tpt, MELLANOX_IF_OPEN) },
    {},
};
