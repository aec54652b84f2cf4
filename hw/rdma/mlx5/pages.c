/*
 * The page lists of queues and keys, which the device holds.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"

/* Of all lists together: 128 GiB in small pages. */
#define MAX_LISTED_PAGES (UINT64_C(1) << 25)

#define OFFSET_UNITS_LOG 6
/* All that the field can hold, except in an XRC SRQ's context. */
#define MAX_LOG_PAGE_SIZE 31

/* Since the owner may lower page_count, buffer->list keeps the length. */
uint64_t *mlx5_buffer_reserve(Mlx5 *mlx5, RdmaBuffer *buffer, uint64_t count)
{
    uint64_t others = mlx5->listed_pages - buffer->list;
    uint64_t *pages;

    if (count > MAX_LISTED_PAGES - others) {
        return NULL;
    }
    pages = g_renew(uint64_t, (uint64_t *)buffer->pages, MAX(count, 1));
    for (uint64_t i = buffer->list; i < count; i++) {
        pages[i] = RDMA_NO_PAGE;
    }
    mlx5->listed_pages = others + count;
    buffer->list = buffer->page_count = count;
    buffer->pages = pages;
    return pages;
}

void mlx5_buffer_free(Mlx5 *mlx5, RdmaBuffer *buffer)
{
    mlx5->listed_pages -= buffer->list;
    g_free((uint64_t *)buffer->pages);
    *buffer = (RdmaBuffer){};
}

static bool load_list(Mlx5 *mlx5, RdmaCall *call, RdmaBuffer *buffer,
                      const Mlx5BufferFormat *format, uint64_t size)
{
    unsigned shift =
        MELLANOX_PAGE_SHIFT + rdma_get(call->input, *format->log_page_size);
    uint64_t offset = rdma_get(call->input, *format->page_offset)
                      << (shift - OFFSET_UNITS_LOG);
    uint64_t count = size ? DIV_ROUND_UP(offset + size, BIT_ULL(shift)) : 0;
    const uint8_t *list = mlx5_input_at(mlx5, call, format->list_offset,
                                        count * sizeof(uint64_t));
    uint64_t *pages = list ? mlx5_buffer_reserve(mlx5, buffer, count) : NULL;

    if (list && !pages) {
        rdma_call_refuse(
            &mlx5->adapter, call, MLX5_NO_RESOURCES,
            "the device has no room to list %" PRIu64 " more pages", count);
    }
    if (!pages) {
        return false;
    }
    for (uint64_t i = 0; i < count; i++) {
        /* Linux leaves a key's access bits in some queues' entries. */
        pages[i] = ROUND_DOWN(ldq_be_p(list + i * sizeof(uint64_t)),
                              MELLANOX_PAGE_SIZE);
    }
    buffer->page_shift = shift;
    buffer->offset = offset;
    rdma_buffer_activate(&mlx5->adapter.engine, buffer);
    return true;
}

bool mlx5_buffer_load(Mlx5 *mlx5, RdmaCall *call, RdmaBuffer *buffer,
                      const Mlx5BufferFormat *format, uint64_t size)
{
    return rdma_call_check_field(&mlx5->adapter, call, *format->log_page_size,
                                 0, MAX_LOG_PAGE_SIZE) &&
           load_list(mlx5, call, buffer, format, size);
}
