/*
 * STags: regions, with their page lists, and windows.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

/* The root of a two-level list has at most this many leaves. */
#define MAX_LEAVES 1024

typedef struct NesStag {
    RdmaKey key;
    NesPageList list;
} NesStag;

static NesStag *stag_of(RdmaKey *key)
{
    return container_of(key, NesStag, key);
}

static RdmaKey *find_stag(Nes *nes, uint32_t value)
{
    return g_hash_table_lookup(nes->adapter.engine.keys,
                               GUINT_TO_POINTER(value & NES_STAG_INDEX_MASK));
}

unsigned nes_access(unsigned rights)
{
    return (rights & NES_LOCAL_READ ? RDMA_LOCAL_READ : 0) |
           (rights & NES_LOCAL_WRITE ? RDMA_LOCAL_WRITE : 0) |
           (rights & NES_REMOTE_READ ? RDMA_REMOTE_READ : 0) |
           (rights & NES_REMOTE_WRITE ? RDMA_REMOTE_WRITE : 0) |
           (rights & NES_WINDOW_BIND ? RDMA_WINDOW_BIND : 0);
}

static NesStag *new_stag(Nes *nes, RdmaCall *call)
{
    uint32_t value = rdma_get(call->input, nes_stag_command.stag);
    uint32_t index = (value & NES_STAG_INDEX_MASK) >> NES_STAG_KEY_BITS;
    NesStag *stag;

    if (!index || index >> NES_LOG_STAGS) {
        rdma_call_refuse(&nes->adapter, call, NES_BAD_PARAMETER,
                         "the index of STag 0x%x is out of range", value);
        return NULL;
    }
    if (find_stag(nes, value)) {
        rdma_call_refuse_misuse(&nes->adapter, call, NES_IN_USE,
                                RDMA_RULE_WRONG_STATE,
                                "the index of STag 0x%x is taken", value);
        return NULL;
    }
    stag = g_new0(NesStag, 1);
    stag->key.value = value;
    stag->key.pd = rdma_get(call->input, nes_stag_command.pd);
    return stag;
}

static void add_or_free(Nes *nes, RdmaCall *call, NesStag *stag)
{
    if (call->status) {
        nes_list_release(nes, &stag->list);
        g_free(stag);
    } else {
        rdma_key_add(&nes->adapter.engine, &stag->key);
    }
}

static void allocate_stag(RdmaAdapter *adapter, RdmaCall *call)
{
    Nes *nes = nes_of(adapter);
    NesStag *stag = new_stag(nes, call);

    if (!stag) {
        return;
    }
    stag->key.free = true;
    if (rdma_get(call->input, nes_stag_command.region)) {
        stag->key.registrable = true;
        if (rdma_call_check_field(adapter, call, nes_stag_command.list_bytes, 0,
                                  NES_LARGE_PBL_PAGES * sizeof(uint64_t))) {
            nes_list_reserve(
                nes, call, &stag->list,
                rdma_get(call->input, nes_stag_command.list_bytes) /
                    sizeof(uint64_t));
        }
    } else {
        stag->key.kind = RDMA_KEY_WINDOW;
    }
    add_or_free(nes, call, stag);
}

static bool read_two_levels(Nes *nes, uint64_t root, uint32_t leaf_pages,
                            const NesPageList *list)
{
    for (uint32_t done = 0; done < list->room; done += leaf_pages) {
        uint64_t leaf;

        if (!rdma_dma_read(&nes->adapter,
                           root + done / leaf_pages * sizeof(leaf), &leaf,
                           sizeof(leaf)) ||
            !nes_read_pages(nes, le64_to_cpu(leaf), list->pages + done,
                            MIN(leaf_pages, list->room - done))) {
            return false;
        }
    }
    return true;
}

/* The driver frees its copy as soon as the command has completed. */
static void copy_list(Nes *nes, RdmaCall *call, NesStag *stag)
{
    const uint8_t *command = call->input;
    uint64_t address = rdma_get(command, nes_stag_command.address);
    uint32_t leaves = rdma_get(command, nes_stag_command.list_count);
    uint32_t leaf_pages = rdma_get(command, nes_stag_command.large_lists)
                              ? NES_LARGE_PBL_PAGES
                              : NES_SMALL_PBL_PAGES;
    uint32_t count =
        rdma_get(command, nes_stag_command.list_bytes) / sizeof(uint64_t);
    uint64_t offset = stag->key.start % NES_PAGE_SIZE;
    uint64_t needed = DIV_ROUND_UP(offset + stag->key.length, NES_PAGE_SIZE);

    if (leaves > MAX_LEAVES || count > leaves * leaf_pages || count < needed) {
        rdma_call_refuse(&nes->adapter, call, NES_BAD_PARAMETER,
                         "the region has %" PRIu64 " pages, and its list %u in "
                         "%u blocks of %u",
                         needed, count, leaves, leaf_pages);
        return;
    }
    if (!nes_list_reserve(nes, call, &stag->list, count)) {
        return;
    }
    if (leaves == 1 ? !nes_read_pages(nes, address, stag->list.pages, count)
                    : !read_two_levels(nes, address, leaf_pages, &stag->list)) {
        rdma_call_refuse(&nes->adapter, call, NES_BAD_PARAMETER,
                         "its page list cannot be read");
    }
    stag->key.buffer = (RdmaBuffer){ .list = address,
                                     .pages = stag->list.pages,
                                     .page_count = count,
                                     .page_shift = NES_PAGE_SHIFT };
}

static void register_stag(RdmaAdapter *adapter, RdmaCall *call)
{
    Nes *nes = nes_of(adapter);
    const uint8_t *command = call->input;
    NesStag *stag = new_stag(nes, call);
    RdmaKey *key;
    uint64_t offset;

    if (!stag) {
        return;
    }
    key = &stag->key;
    key->access = nes_access(rdma_get(command, nes_stag_command.rights));
    if (!rdma_get(command, nes_stag_command.remote_access)) {
        key->access &= ~(RDMA_REMOTE_READ | RDMA_REMOTE_WRITE);
    }
    key->start = rdma_get(command, nes_stag_command.start);
    key->length = rdma_get(command, nes_stag_command.length_high) << 32 |
                  rdma_get(command, nes_stag_command.length);
    offset = key->start % NES_PAGE_SIZE;
    if (rdma_get(command, nes_stag_command.list_count)) {
        copy_list(nes, call, stag);
    } else {
        nes_buffer_set_contiguous(
            &key->buffer, &stag->list,
            QEMU_ALIGN_DOWN(rdma_get(command, nes_stag_command.address),
                            NES_PAGE_SIZE));
    }
    key->buffer.offset = offset;
    if (!rdma_get(command, nes_stag_command.virtual_addresses)) {
        key->start = 0;
    }
    add_or_free(nes, call, stag);
}

void nes_remove_stag(Nes *nes, RdmaKey *key)
{
    rdma_key_remove(&nes->adapter.engine, key);
    nes_list_release(nes, &stag_of(key)->list);
    g_free(stag_of(key));
}

static void deallocate_stag(RdmaAdapter *adapter, RdmaCall *call)
{
    uint32_t value = rdma_get(call->input, nes_stag_command.stag);
    RdmaKey *key = find_stag(nes_of(adapter), value);

    if (key) {
        nes_remove_stag(nes_of(adapter), key);
    } else {
        rdma_call_refuse_misuse(adapter, call, NES_BAD_OBJECT,
                                RDMA_RULE_USE_AFTER_TEARDOWN,
                                "STag 0x%x does not exist", value);
    }
}

bool nes_load_pages(RdmaEngine *engine, RdmaKey *key,
                    const RdmaKeyChange *change, uint64_t count)
{
    const NesPageList *list = &stag_of(key)->list;

    if (count > list->room ||
        !nes_read_pages(nes_of_engine(engine), change->page_list, list->pages,
                        count)) {
        return false;
    }
    key->buffer.list = change->page_list;
    key->buffer.pages = list->pages;
    key->buffer.page_count = count;
    return true;
}

const RdmaCommand nes_stag_commands[] = {
    { NES_COMMAND(ALLOCATE_STAG, allocate_stag, nes_stag_command),
      .creates = RDMA_RESOURCE_KEY },
    { NES_COMMAND(REGISTER_STAG, register_stag, nes_stag_command),
      .creates = RDMA_RESOURCE_KEY },
    { NES_COMMAND(DEALLOCATE_STAG, deallocate_stag, nes_stag_command) },
    {},
};
