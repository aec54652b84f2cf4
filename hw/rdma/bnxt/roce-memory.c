/*
 * Regions and windows.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"

unsigned bnxt_key_access(unsigned bits)
{
    return RDMA_LOCAL_READ | (bits & RCFW_LOCAL_WRITE ? RDMA_LOCAL_WRITE : 0) |
           (bits & RCFW_REMOTE_READ ? RDMA_REMOTE_READ : 0) |
           (bits & RCFW_REMOTE_WRITE ? RDMA_REMOTE_WRITE : 0) |
           (bits & RCFW_REMOTE_ATOMIC ? RDMA_REMOTE_ATOMIC : 0) |
           (bits & RCFW_WINDOW_BIND ? RDMA_WINDOW_BIND : 0);
}

/* A misaligned address gets more levels than there are. */
uint64_t bnxt_page_list(uint64_t address, unsigned levels)
{
    return address | (address & BNXT_LEVEL_MASK ? BNXT_LEVEL_MASK : levels);
}

bool bnxt_load_pages(RdmaEngine *engine, RdmaKey *key,
                     const RdmaKeyChange *change, uint64_t count)
{
    return bnxt_open_pages(bnxt_of_engine(engine), &key->buffer,
                           change->page_list & ~BNXT_LEVEL_MASK,
                           change->page_list & BNXT_LEVEL_MASK,
                           change->page_shift, 0, count << change->page_shift);
}

static void allocate_key(RdmaAdapter *adapter, RdmaCall *call)
{
    RcfwKeyType type = rdma_get(call->input, rcfw_allocate_key.type);
    RdmaKey key = {
        .kind = type >= RCFW_KEY_WINDOW_1 ? RDMA_KEY_WINDOW : RDMA_KEY_PAGED,
        .pd = rdma_get(call->input, rcfw_allocate_key.pd),
        .free = true,
        .registrable = type == RCFW_KEY_PHYSICAL_REGION &&
                       rdma_get(call->input, rcfw_allocate_key.driver_owns_tag),
        .binds_to_qp = type >= RCFW_KEY_WINDOW_2A,
    };

    if (!rdma_call_check_field(adapter, call, rcfw_allocate_key.type, 0,
                               RCFW_KEY_WINDOW_2B)) {
        return;
    }
    key.value = bnxt_roce_allocate(bnxt_of(adapter), call);
    if (key.value) {
        rdma_key_add(&adapter->engine, g_memdup2(&key, sizeof(key)));
    }
}

static RdmaKey *named_idle_key(Bnxt *bnxt, RdmaCall *call, RdmaField field)
{
    RdmaKey *key = bnxt_roce_named(bnxt, call, RDMA_RESOURCE_KEY, field);

    return key && bnxt_roce_check_unused(bnxt, call, key->windows.length)
               ? key
               : NULL;
}

static void deallocate_key(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    RdmaKey *key = named_idle_key(bnxt, call, rcfw_deallocate_key.key);
    bool window =
        rdma_get(call->input, rcfw_deallocate_key.type) >= RCFW_KEY_WINDOW_1;

    if (key && window != (key->kind == RDMA_KEY_WINDOW)) {
        rdma_call_refuse(adapter, call, RCFW_INVALID_PARAMETER,
                         "key 0x%x is no %s", key->value,
                         window ? "window" : "region");
    } else if (key) {
        bnxt_roce_destroy(bnxt, RDMA_RESOURCE_KEY, key);
    }
}

static RdmaKey *named_region(Bnxt *bnxt, RdmaCall *call, RdmaField field,
                             bool free)
{
    RdmaKey *key = named_idle_key(bnxt, call, field);

    if (key && (key->kind == RDMA_KEY_WINDOW || key->free != free)) {
        rdma_call_refuse_misuse(&bnxt->adapter, call, RCFW_INVALID_PARAMETER,
                                RDMA_RULE_WRONG_STATE,
                                "key 0x%x is no %s region", key->value,
                                free ? "free" : "registered");
        return NULL;
    }
    return key;
}

static void register_region(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint8_t *input = call->input;
    RdmaKey *key = named_region(bnxt, call, rcfw_register.key, true);
    uint64_t pages = rdma_get(input, rcfw_register.pages);
    uint64_t start = rdma_get(input, rcfw_register.start);
    uint64_t length = rdma_get(input, rcfw_register.length);
    unsigned levels = rdma_get(input, rcfw_register.levels);
    unsigned shift = rdma_get(input, rcfw_register.page_shift);
    unsigned access = rdma_get(input, rcfw_register.access);
    bool physical = !pages && !levels;

    if (!key || (levels && !rdma_call_check_field(
                               adapter, call, rcfw_register.table_shift,
                               BNXT_PAGE_SHIFT, BNXT_PAGE_SHIFT))) {
        return;
    }
    if (!physical && !bnxt_open_pages(bnxt, &key->buffer, pages, levels, shift,
                                      start & (BIT_ULL(shift) - 1), length)) {
        rdma_call_refuse(adapter, call, RCFW_INVALID_PARAMETER,
                         "%" PRIu64 " bytes cannot lie in pages of 2^%u behind "
                         "%u levels of tables at 0x%" PRIx64,
                         length, shift, levels, pages);
        return;
    }
    key->kind = physical ? RDMA_KEY_PHYSICAL : RDMA_KEY_PAGED;
    key->access = bnxt_key_access(access);
    key->start = access & RCFW_ZERO_BASED ? 0 : start;
    key->length = length;
    key->free = false;
    rdma_set(call->output, rcfw_created.xid, key->value);
}

static void deregister_region(RdmaAdapter *adapter, RdmaCall *call)
{
    RdmaKey *key = named_region(bnxt_of(adapter), call, rcfw_object.xid, false);

    if (key) {
        key->kind = RDMA_KEY_PAGED;
        key->free = true;
    }
}

const RdmaCommand bnxt_roce_memory_commands[] = {
    { RCFW_ROW(ALLOCATE_MRW), allocate_key, .input = &rcfw_allocate_key_layout,
      .output = &rcfw_created_layout, .creates = RDMA_RESOURCE_KEY },
    { RCFW_ROW(DEALLOCATE_KEY), deallocate_key,
      .input = &rcfw_deallocate_key_layout },
    { RCFW_ROW(REGISTER_MR), register_region, .input = &rcfw_register_layout,
      .output = &rcfw_created_layout },
    { RCFW_ROW(DEREGISTER_MR), deregister_region,
      .input = &rcfw_object_layout },
    {},
};
