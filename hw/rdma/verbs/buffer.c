/*
 * Memory behind page lists, through a cache of fixed size.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/verbs/internal.h"

#define LINE_PAGES  16
#define CACHE_LINES 8192
/* Odd and large, so that buffers made in a row do not share lines. */
#define IDENTITY_STRIDE 2531

typedef struct CacheLine {
    uint64_t identity;
    uint64_t first;
    uint64_t pages[LINE_PAGES];
} CacheLine;

/* Identities are never reused, so nothing is ever invalidated. */
typedef struct RdmaPageCache {
    uint64_t last_identity;
    CacheLine lines[CACHE_LINES];
} RdmaPageCache;

RdmaPageCache *rdma_page_cache_new(void)
{
    return g_new0(RdmaPageCache, 1);
}

void rdma_buffer_activate(RdmaEngine *engine, RdmaBuffer *buffer)
{
    buffer->identity = ++engine->page_cache->last_identity;
}

static uint64_t find_page(RdmaEngine *engine, const RdmaBuffer *buffer,
                          uint64_t index)
{
    uint64_t first = index - index % LINE_PAGES;
    uint64_t slot = buffer->identity * IDENTITY_STRIDE + index / LINE_PAGES;
    CacheLine *line = &engine->page_cache->lines[slot % CACHE_LINES];

    if (index < buffer->page_count && buffer->pages) {
        return buffer->pages[index];
    }
    if (index >= buffer->page_count || !buffer->identity) {
        return RDMA_NO_PAGE;
    }
    if (line->identity != buffer->identity || line->first != first ||
        line->pages[index - first] == RDMA_NO_PAGE) {
        line->identity = buffer->identity;
        line->first = first;
        engine->front->read_pages(engine, buffer, first,
                                  MIN(LINE_PAGES, buffer->page_count - first),
                                  line->pages);
    }
    return line->pages[index - first];
}

static bool copy(RdmaEngine *engine, const RdmaBuffer *buffer, uint64_t offset,
                 uint8_t *data, size_t size, bool to_guest)
{
    RdmaHost *host = engine->host;
    uint64_t page_size = UINT64_C(1) << buffer->page_shift;

    for (offset += buffer->offset; size;) {
        uint64_t index = offset >> buffer->page_shift;
        uint64_t page = find_page(engine, buffer, index);
        uint64_t within = offset & (page_size - 1);
        size_t piece = MIN(size, page_size - within);

        if (page == RDMA_NO_PAGE) {
            rdma_report(host, RDMA_REPORT_ERROR, RDMA_NO_QP,
                        "page list 0x%" PRIx64 " has no page %" PRIu64,
                        buffer->list, index);
            return false;
        }
        if (to_guest ? !host->ops->dma_write(host, page + within, data, piece)
                     : !host->ops->dma_read(host, page + within, data, piece)) {
            return false;
        }
        offset += piece;
        data += piece;
        size -= piece;
    }
    return true;
}

bool rdma_buffer_read(RdmaEngine *engine, const RdmaBuffer *buffer,
                      uint64_t offset, void *data, size_t size)
{
    return copy(engine, buffer, offset, data, size, false);
}

bool rdma_buffer_write(RdmaEngine *engine, const RdmaBuffer *buffer,
                       uint64_t offset, const void *data, size_t size)
{
    return copy(engine, buffer, offset, (uint8_t *)data, size, true);
}

bool rdma_buffer_publish(RdmaEngine *engine, const RdmaBuffer *buffer,
                         uint64_t offset, const void *data, size_t size)
{
    RdmaSpan span = { .engine = engine, .buffer = buffer, .offset = offset };

    return rdma_span_publish(&span, data, size);
}
