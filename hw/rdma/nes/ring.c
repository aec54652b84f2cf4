/*
 * Page lists, which the card copies into its own memory, and rings.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

/* The driver shares the blocks out; the model only bounds their sum. */
#define MAX_LISTED_PAGES                                                       \
    ((NES_SMALL_PBL_PAGES << NES_LOG_SMALL_PBLS) +                             \
     (NES_LARGE_PBL_PAGES << NES_LOG_LARGE_PBLS))

/* One page of this size is all the memory from its address on. */
#define ENDLESS_PAGE_SHIFT 63

bool nes_list_reserve(Nes *nes, RdmaCall *call, NesPageList *list,
                      uint64_t count)
{
    uint32_t left = MAX_LISTED_PAGES - nes->state.listed_pages;

    if (count > left) {
        rdma_call_refuse(&nes->adapter, call, NES_NO_RESOURCES,
                         "it lists %" PRIu64 " pages, and there is room for %u",
                         count, left);
        return false;
    }
    *list = (NesPageList){ g_new0(uint64_t, count), count };
    nes->state.listed_pages += count;
    return true;
}

void nes_list_release(Nes *nes, NesPageList *list)
{
    nes->state.listed_pages -= list->room;
    g_free(list->pages);
    *list = (NesPageList){ 0 };
}

bool nes_read_pages(Nes *nes, uint64_t address, uint64_t *pages, size_t count)
{
    if (count &&
        !rdma_dma_read(&nes->adapter, address, pages, count * sizeof(*pages))) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        pages[i] = QEMU_ALIGN_DOWN(le64_to_cpu(pages[i]), NES_PAGE_SIZE);
    }
    return true;
}

void nes_buffer_set_contiguous(RdmaBuffer *buffer, NesPageList *list,
                               uint64_t address)
{
    *list = (NesPageList){ .pages = g_memdup2(&address, sizeof(address)) };
    *buffer = (RdmaBuffer){ .pages = list->pages,
                            .page_count = 1,
                            .page_shift = ENDLESS_PAGE_SHIFT };
}

uint32_t nes_ring_size(unsigned code)
{
    static const uint32_t sizes[] = { 4, 32, 128, 512 };

    return sizes[code];
}

void nes_ring_set_contiguous(NesRing *ring, uint64_t address, uint32_t size)
{
    nes_buffer_set_contiguous(&ring->buffer, &ring->list, address);
    ring->size = size;
}

bool nes_ring_load(Nes *nes, RdmaCall *call, NesRing *ring, uint64_t address,
                   uint32_t size, size_t entry_size)
{
    size_t count = DIV_ROUND_UP(size * entry_size, NES_PAGE_SIZE);

    if (!nes_list_reserve(nes, call, &ring->list, count)) {
        return false;
    }
    if (!nes_read_pages(nes, address, ring->list.pages, count)) {
        nes_list_release(nes, &ring->list);
        rdma_call_refuse(&nes->adapter, call, NES_BAD_PARAMETER,
                         "its page list cannot be read");
        return false;
    }
    ring->buffer = (RdmaBuffer){ .list = address,
                                 .pages = ring->list.pages,
                                 .page_count = count,
                                 .page_shift = NES_PAGE_SHIFT };
    ring->size = size;
    return true;
}

void nes_ring_release(Nes *nes, NesRing *ring)
{
    nes_list_release(nes, &ring->list);
    *ring = (NesRing){ 0 };
}

bool nes_ring_read(Nes *nes, const NesRing *ring, uint64_t count, void *entry,
                   size_t size)
{
    return rdma_buffer_read(&nes->adapter.engine, &ring->buffer,
                            count % ring->size * size, entry, size);
}

bool nes_ring_publish(Nes *nes, const NesRing *ring, uint64_t count,
                      const void *entry, size_t size)
{
    return rdma_buffer_publish(&nes->adapter.engine, &ring->buffer,
                               count % ring->size * size, entry, size);
}

RdmaFetch nes_fetch(Nes *nes, NesWorkQueue *queue, void *wqe, size_t size)
{
    if (queue->fetched >= queue->posted) {
        return RDMA_EMPTY;
    }
    if (!nes_ring_read(nes, &queue->ring, queue->fetched, wqe, size)) {
        return RDMA_UNREADABLE;
    }
    queue->fetched++;
    return RDMA_FETCHED;
}
