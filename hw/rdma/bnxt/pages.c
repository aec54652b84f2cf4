/*
 * The page tables behind rings and memory regions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"

#define TABLE_ENTRIES (BNXT_PAGE_SIZE / sizeof(uint64_t))
/* RoCE's drivers keep flags there. */
#define ENTRY_FLAGS    ((uint64_t)BNXT_PAGE_SIZE - 1)
#define MAX_PAGE_SHIFT 63

bool bnxt_open_pages(Bnxt *bnxt, RdmaBuffer *buffer, uint64_t address,
                     unsigned levels, unsigned page_shift, uint64_t offset,
                     uint64_t size)
{
    if (levels > BNXT_MAX_LEVELS || page_shift < BNXT_PAGE_SHIFT ||
        page_shift > MAX_PAGE_SHIFT || address & BNXT_LEVEL_MASK ||
        offset + size < offset) {
        return false;
    }
    *buffer = (RdmaBuffer){
        .list = address | levels,
        .page_count = size ? ((offset + size - 1) >> page_shift) + 1 : 0,
        .offset = offset,
        .page_shift = page_shift,
    };
    rdma_buffer_activate(&bnxt->adapter.engine, buffer);
    return true;
}

static void read_table(RdmaAdapter *adapter, uint64_t table, uint64_t first,
                       unsigned count, uint64_t *pages)
{
    bool readable = table != RDMA_NO_PAGE &&
                    rdma_dma_read(adapter, table + first * sizeof(*pages),
                                  pages, count * sizeof(*pages));

    for (unsigned i = 0; i < count; i++) {
        pages[i] = readable && pages[i] ? le64_to_cpu(pages[i]) & ~ENTRY_FLAGS
                                        : RDMA_NO_PAGE;
    }
}

void bnxt_read_pages(RdmaEngine *engine, const RdmaBuffer *buffer,
                     uint64_t first, unsigned count, uint64_t *pages)
{
    RdmaAdapter *adapter = rdma_engine_adapter(engine);
    uint64_t address = buffer->list & ~BNXT_LEVEL_MASK;

    switch (buffer->list & BNXT_LEVEL_MASK) {
    case 0:
        for (unsigned i = 0; i < count; i++) {
            pages[i] = address + ((first + i) << buffer->page_shift);
        }
        break;
    case 1:
        read_table(adapter, address, first, count, pages);
        break;
    default:
        while (count) {
            uint64_t within = first % TABLE_ENTRIES;
            unsigned run = MIN(count, TABLE_ENTRIES - within);
            uint64_t table;

            read_table(adapter, address, first / TABLE_ENTRIES, 1, &table);
            read_table(adapter, table, within, run, pages);
            first += run;
            pages += run;
            count -= run;
        }
    }
}
