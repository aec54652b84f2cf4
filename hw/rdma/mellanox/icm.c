/*
 * Host memory lent to the firmware: its own area, and the sparse address space
 * of context memory (ICM) with the page lists (MTTs) in it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox.h"

/* One auxiliary page describes this much ICM. */
#define AUXILIARY_SHIFT 26

/* hca->icm maps a page's number to its DMA address with this bit set. */
#define MAPPED 1

static gpointer page_key(uint64_t address)
{
    return GSIZE_TO_POINTER(address >> MELLANOX_PAGE_SHIFT);
}

uint8_t *mellanox_ddr_at(MellanoxHca *hca, uint64_t address, size_t size)
{
    const MellanoxDdr *ddr = &hca->ddr;
    uint64_t offset = address - ddr->start;

    return offset < ddr->size && size <= ddr->size - offset ? ddr->data + offset
                                                            : NULL;
}

bool mellanox_icm_is_mapped(MellanoxHca *hca, uint64_t address)
{
    return mellanox_ddr_at(hca, address, 1) ||
           g_hash_table_contains(hca->icm, page_key(address));
}

/* Gives the DMA address of @address, and trims @size to the page. */
static bool translate(MellanoxHca *hca, const char *what, uint64_t address,
                      size_t *size, uint64_t *dma_address)
{
    uint64_t offset = address % MELLANOX_PAGE_SIZE;
    gpointer page = g_hash_table_lookup(hca->icm, page_key(address));

    if (!page) {
        rdma_report_rule(&hca->adapter.host, RDMA_RULE_UNMAPPED_ICM, RDMA_NO_QP,
                         "the %s at ICM address 0x%" PRIx64 " is not mapped",
                         what, address);
        return false;
    }
    *dma_address = GPOINTER_TO_SIZE(page) - MAPPED + offset;
    *size = MIN(*size, MELLANOX_PAGE_SIZE - offset);
    return true;
}

bool mellanox_icm_read(MellanoxHca *hca, const char *what, uint64_t address,
                       void *data, size_t size)
{
    const uint8_t *attached = mellanox_ddr_at(hca, address, size);

    if (attached) {
        memcpy(data, attached, size);
        return true;
    }
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t from;

        part = size - done;
        if (!translate(hca, what, address + done, &part, &from) ||
            !rdma_dma_read(&hca->adapter, from, data + done, part)) {
            memset(data + done, 0, size - done);
            return false;
        }
    }
    return true;
}

bool mellanox_icm_write(MellanoxHca *hca, const char *what, uint64_t address,
                        const void *data, size_t size)
{
    uint8_t *attached = mellanox_ddr_at(hca, address, size);

    if (attached) {
        memcpy(attached, data, size);
        return true;
    }
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t to;

        part = size - done;
        if (!translate(hca, what, address + done, &part, &to) ||
            !rdma_dma_write(&hca->adapter, to, data + done, part)) {
            return false;
        }
    }
    return true;
}

void mellanox_read_pages(RdmaEngine *engine, const RdmaBuffer *buffer,
                         uint64_t first, unsigned count, uint64_t *pages)
{
    MellanoxHca *hca = mellanox_hca(rdma_engine_adapter(engine));
    uint64_t list = hca->mtt_base + buffer->list;

    /* Entries that cannot be read come as zeros, which are not present. */
    mellanox_icm_read(hca, "MTT", list + first * mellanox_mtt_size, pages,
                      count * mellanox_mtt_size);
    for (unsigned i = 0; i < count; i++) {
        pages[i] = rdma_get(&pages[i], mellanox_mtt.present)
                       ? rdma_get(&pages[i], mellanox_mtt.address_by_8) * 8
                       : RDMA_NO_PAGE;
    }
}

static uint64_t mapping_pages(const uint8_t *mapping)
{
    return BIT_ULL(rdma_get(mapping, mellanox_mapping.log_pages));
}

/* Adds the mailbox's pages to @total, or refuses the call. */
static bool count_pages(MellanoxHca *hca, RdmaCall *call, uint64_t *total)
{
    uint32_t count = mellanox_in_modifier(call);
    uint64_t sum = *total;

    if (!rdma_call_check_range(
            &hca->adapter, call, "the number of mappings", count, 1,
            mellanox_mappings_size / mellanox_mapping_size)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *mapping = call->input + i * mellanox_mapping_size;
        uint64_t first = rdma_get(mapping, mellanox_mapping.page_number);
        uint64_t pages = mapping_pages(mapping);

        if (first % pages) {
            rdma_call_refuse(&hca->adapter, call, MELLANOX_BAD_PARAM,
                             "mapping %u, of %" PRIu64 " pages at 0x%" PRIx64
                             ", is not aligned to its size",
                             i, pages, first << MELLANOX_PAGE_SHIFT);
            return false;
        }
        sum += pages;
        if (sum > MELLANOX_MAX_ICM_PAGES) {
            rdma_call_refuse(&hca->adapter, call, MELLANOX_EXCEED_LIM,
                             "mapping %u brings the total to %" PRIu64
                             " pages, over the limit of %u",
                             i, sum, MELLANOX_MAX_ICM_PAGES);
            return false;
        }
    }
    *total = sum;
    return true;
}

static void map_fa(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);

    count_pages(hca, call, &hca->firmware_pages);
}

static void drop_icm(MellanoxHca *hca, RdmaCall *call)
{
    unsigned pages = g_hash_table_size(hca->icm);

    if (pages) {
        rdma_report_rule(&hca->adapter.host, RDMA_RULE_LEAKED_OBJECT,
                         RDMA_NO_QP, "%s: %u pages of ICM are still mapped",
                         call->command->name, pages);
    }
    g_hash_table_remove_all(hca->icm);
    hca->auxiliary_pages = 0;
}

static void unmap_fa(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);

    drop_icm(hca, call);
    hca->auxiliary_pages_needed = 0;
    hca->firmware_pages = 0;
    adapter->firmware_state = MELLANOX_STOPPED;
}

static void set_icm_size(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    uint64_t size = mellanox_in_param(call);

    if (rdma_call_check_range(&hca->adapter, call, "the size", size, 1,
                              MELLANOX_MAX_ICM_SIZE)) {
        hca->auxiliary_pages_needed =
            DIV_ROUND_UP(size, BIT_ULL(AUXILIARY_SHIFT));
        rdma_set(call->arguments, mellanox_arguments.out_param,
                 hca->auxiliary_pages_needed);
    }
}

static void map_icm_aux(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);

    count_pages(hca, call, &hca->auxiliary_pages);
}

static void unmap_icm_aux(RdmaAdapter *adapter, RdmaCall *call)
{
    drop_icm(mellanox_hca(adapter), call);
}

static bool check_auxiliary_pages(MellanoxHca *hca, RdmaCall *call)
{
    if (!hca->auxiliary_pages_needed) {
        rdma_call_refuse_misuse(&hca->adapter, call, MELLANOX_BAD_SYS_STATE,
                                RDMA_RULE_WRONG_STATE,
                                "SET_ICM_SIZE has not been issued");
    } else if (hca->auxiliary_pages < hca->auxiliary_pages_needed) {
        rdma_call_refuse_misuse(
            &hca->adapter, call, MELLANOX_BAD_SYS_STATE, RDMA_RULE_WRONG_STATE,
            "MAP_ICM_AUX gave %" PRIu64 " of the %" PRIu64 " pages needed",
            hca->auxiliary_pages, hca->auxiliary_pages_needed);
    }
    return call->status == MELLANOX_OK;
}

/*
 * Linux maps past the size that it announced, so only the device's is a bound.
 * Without one, a guest could make all keys of hca->icm collide.
 */
static bool check_addresses(MellanoxHca *hca, RdmaCall *call)
{
    for (uint32_t i = 0; i < mellanox_in_modifier(call) && !call->status; i++) {
        const uint8_t *mapping = call->input + i * mellanox_mapping_size;

        rdma_call_check_range(&hca->adapter, call, "the ICM address",
                              rdma_get(mapping, mellanox_mapping.icm_address),
                              0,
                              MELLANOX_MAX_ICM_SIZE -
                                  mapping_pages(mapping) * MELLANOX_PAGE_SIZE);
    }
    return call->status == MELLANOX_OK;
}

static void map_icm(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    uint64_t total = g_hash_table_size(hca->icm);

    if (!check_auxiliary_pages(hca, call) || !count_pages(hca, call, &total) ||
        !check_addresses(hca, call)) {
        return;
    }
    for (uint32_t i = 0; i < mellanox_in_modifier(call); i++) {
        const uint8_t *mapping = call->input + i * mellanox_mapping_size;
        uint64_t address = rdma_get(mapping, mellanox_mapping.icm_address);
        uint64_t first = rdma_get(mapping, mellanox_mapping.page_number);

        for (uint64_t page = 0; page < mapping_pages(mapping); page++) {
            g_hash_table_insert(
                hca->icm, page_key(address + page * MELLANOX_PAGE_SIZE),
                GSIZE_TO_POINTER((first + page) * MELLANOX_PAGE_SIZE + MAPPED));
        }
    }
}

/* Linux unmaps whole chunks of which it mapped a part, so holes are fine. */
static void unmap_icm(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    uint64_t start = mellanox_in_param(call);
    uint64_t count = mellanox_in_modifier(call);

    if (!rdma_call_check_range(&hca->adapter, call, "the number of pages",
                               count, 1, MELLANOX_MAX_ICM_PAGES)) {
        return;
    }
    mellanox_check_unmapping(hca, start, start + count * MELLANOX_PAGE_SIZE);
    for (uint64_t page = 0; page < count; page++) {
        g_hash_table_remove(hca->icm,
                            page_key(start + page * MELLANOX_PAGE_SIZE));
    }
}

const RdmaCommand mellanox_icm_commands[] = {
    { MELLANOX_COMMAND(MAP_FA, map_fa, MELLANOX_IF_STOPPED),
      .input = &mellanox_mappings_layout },
    { MELLANOX_COMMAND(UNMAP_FA, unmap_fa,
                       MELLANOX_IF_STOPPED | MELLANOX_IF_RUNNING) },
    { MELLANOX_COMMAND(SET_ICM_SIZE, set_icm_size, MELLANOX_IF_RUNNING) },
    { MELLANOX_COMMAND(MAP_ICM_AUX, map_icm_aux, MELLANOX_IF_RUNNING),
      .input = &mellanox_mappings_layout },
    { MELLANOX_COMMAND(UNMAP_ICM_AUX, unmap_icm_aux, MELLANOX_IF_RUNNING) },
    { MELLANOX_COMMAND(MAP_ICM, map_icm, MELLANOX_IF_STARTED),
      .input = &mellanox_mappings_layout },
    { MELLANOX_COMMAND(UNMAP_ICM, unmap_icm, MELLANOX_IF_STARTED) },
    {},
};
