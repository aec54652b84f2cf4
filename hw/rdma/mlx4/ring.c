/*
 * The buffers behind queues, and the rings that CQs and EQs both are.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

#define MAX_LOG_PAGES 31

/* CQEs and EQEs agree in size and in the place of the owner bit. */
#define ENTRY_SIZE mlx4_cqe_size

bool mlx4_open_buffer(Mlx4 *mlx4, RdmaCall *call, RdmaBuffer *buffer,
                      RdmaField mtt_offset, RdmaField log_pages, uint64_t size)
{
    unsigned shift = MELLANOX_PAGE_SHIFT + rdma_get(call->input, log_pages);

    if (!rdma_call_check_field(&mlx4->hca.adapter, call, log_pages, 0,
                               MAX_LOG_PAGES)) {
        return false;
    }
    *buffer = (RdmaBuffer){
        .list = rdma_get(call->input, mtt_offset),
        .page_count = DIV_ROUND_UP(size, BIT_ULL(shift)),
        .page_shift = shift,
    };
    rdma_buffer_activate(&mlx4->hca.adapter.engine, buffer);
    return true;
}

uint32_t mlx4_ring_stride(Mlx4 *mlx4, RdmaField large)
{
    return ENTRY_SIZE << rdma_get(mlx4->state.parameters, large);
}

/* A 64-byte slot has its entry in the second half. */
static uint64_t entry_offset(const Mlx4Ring *ring, uint32_t slot)
{
    return (uint64_t)(slot + 1) * ring->stride - ENTRY_SIZE;
}

static bool fill_slots(Mlx4 *mlx4, const Mlx4Ring *ring, uint32_t first,
                       uint32_t end, bool owner)
{
    uint8_t page[MELLANOX_PAGE_SIZE] = {};
    uint32_t per_page = sizeof(page) / ring->stride;

    for (uint32_t slot = 0; slot < per_page; slot++) {
        rdma_set(page + entry_offset(ring, slot), mlx4_cqe.owner, owner);
    }
    for (uint32_t slot = first; slot < end; slot += per_page) {
        if (!rdma_buffer_write(&mlx4->hca.adapter.engine, &ring->buffer,
                               (uint64_t)slot * ring->stride, page,
                               MIN(per_page, end - slot) * ring->stride)) {
            return false;
        }
    }
    return true;
}

bool mlx4_ring_clear(Mlx4 *mlx4, RdmaCall *call, Mlx4Ring *ring, uint32_t next)
{
    uint32_t slot = next & (ring->size - 1);
    bool lap = next & ring->size;

    if (fill_slots(mlx4, ring, 0, slot, lap) &&
        fill_slots(mlx4, ring, slot, ring->size, !lap)) {
        return true;
    }
    rdma_call_refuse(&mlx4->hca.adapter, call, MELLANOX_BAD_PARAM,
                     "the ring of %u entries behind MTT offset 0x%" PRIx64
                     " cannot be written",
                     ring->size, ring->buffer.list);
    return false;
}

bool mlx4_ring_post(Mlx4 *mlx4, const Mlx4Ring *ring, uint32_t index,
                    uint8_t *entry)
{
    rdma_set(entry, mlx4_cqe.owner, !!(index & ring->size));
    return rdma_buffer_publish(&mlx4->hca.adapter.engine, &ring->buffer,
                               entry_offset(ring, index & (ring->size - 1)),
                               entry, ENTRY_SIZE);
}
