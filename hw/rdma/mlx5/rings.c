/*
 * Reading WQEs from send and receive rings.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet-formats.h"
#include "hw/rdma/mlx5/queues.h"

/* The only mode but "none" that does not wait for earlier reads. */
#define SMALL_FENCE 1

/* A send's tag also says where the next WQE begins. */
#define TAG_END_SHIFT 24

#define RECORD_FIELDS(F)                                                       \
    F(receives, RDMA_BE32(0x00, 15, 0))                                        \
    F(send_blocks, RDMA_BE32(0x04, 15, 0))
RDMA_LAYOUT(mlx5_record, 8, RECORD_FIELDS);

void mlx5_rings_doorbell(Mlx5Queue *queue, const uint8_t *doorbell)
{
    Mlx5Rings *rings = mlx5_rings_of(queue);
    Mlx5SendRing *ring = &rings->send;
    RdmaQp *qp = &queue->base;
    RdmaAdapter *adapter = rdma_engine_adapter(qp->engine);
    uint8_t record[mlx5_record_size];
    uint16_t in_use;

    if (!ring->size || qp->state == RDMA_QP_RESET) {
        rdma_report_rule(&adapter->host, RDMA_RULE_DEAD_DOORBELL, qp->number,
                         "a send doorbell rang, but it %s",
                         ring->size ? "is in RESET" : "has no send queue");
        return;
    }
    if (!rdma_dma_read(adapter, rings->receive.record_address, record,
                       sizeof(record))) {
        rdma_qp_fail(qp, RDMA_EVENT_QP_FATAL);
        return;
    }
    ring->posted = rdma_get(record, mlx5_record.send_blocks);
    in_use = ring->posted - ring->released;
    if (in_use > ring->size) {
        rdma_report_rule(&adapter->host, RDMA_RULE_QUEUE_OVERRUN, qp->number,
                         "its doorbell record counts %u blocks that no CQE has "
                         "released, in a send queue of %u",
                         in_use, ring->size);
    }
    rdma_qp_doorbell(qp);
}

/* A WQE may wrap around the ring's end between any two of its blocks. */
static bool read_blocks(Mlx5Rings *rings, uint16_t index, uint32_t count,
                        uint8_t *data)
{
    const Mlx5SendRing *ring = &rings->send;

    while (count) {
        uint32_t slot = index & (ring->size - 1);
        uint32_t run = MIN(count, ring->size - slot);

        if (!rdma_buffer_read(rings->queue.base.engine, &rings->buffer,
                              ring->offset + slot * MLX5_SEND_BLOCK, data,
                              run * MLX5_SEND_BLOCK)) {
            return false;
        }
        data += run * MLX5_SEND_BLOCK;
        index += run;
        count -= run;
    }
    return true;
}

/* A stale or half-written WQE shows in the words that name it. */
static bool take_control(MellanoxWqe *wqe, const uint8_t *control)
{
    RdmaSendRequest *request = wqe->request;
    uint32_t index = rdma_get(control, mlx5_control.index);
    uint32_t number = rdma_get(control, mlx5_control.number);

    if (!mellanox_wqe_take(wqe, &mlx5_control_layout)) {
        return false;
    }
    if (index != wqe->index || number != wqe->qp->number) {
        return mellanox_wqe_reject(wqe, "calls itself WQE %u of queue 0x%x",
                                   index, number);
    }
    request->flags =
        rdma_flag_if(control, mlx5_control.signaled, RDMA_SIGNALED) |
        rdma_flag_if(control, mlx5_control.solicited, RDMA_SOLICITED) |
        (rdma_get(control, mlx5_control.fence) > SMALL_FENCE ? RDMA_FENCE : 0);
    request->immediate = rdma_get(control, mlx5_control.immediate);
    return true;
}

RdmaFetch mlx5_rings_fetch_send(Mlx5Queue *queue, RdmaSendRequest *request,
                                Mlx5Parse *parse)
{
    Mlx5Rings *rings = mlx5_rings_of(queue);
    Mlx5SendRing *ring = &rings->send;
    uint16_t waiting = ring->posted - ring->fetched;
    uint8_t data[MLX5_MAX_SEND_WQE] RDMA_UNINITIALIZED;
    MellanoxWqe wqe = {
        .qp = &queue->base,
        .index = ring->fetched,
        .next = data,
        .request = request,
    };
    uint32_t blocks;
    size_t size;

    if (!waiting) {
        return RDMA_EMPTY;
    }
    if (!read_blocks(rings, wqe.index, 1, data)) {
        return RDMA_UNREADABLE;
    }
    size = rdma_get(data, mlx5_control.units) * MELLANOX_SEGMENT_UNIT;
    blocks = MAX(DIV_ROUND_UP(size, MLX5_SEND_BLOCK), 1);
    wqe.end = data + MIN(size, sizeof(data));
    if (size > sizeof(data)) {
        mellanox_wqe_reject(&wqe, "has %zu bytes, and the limit is %zu", size,
                            sizeof(data));
    } else if (blocks > MIN(waiting, ring->size)) {
        mellanox_wqe_reject(&wqe, "has %u blocks, but only %u are posted",
                            blocks, MIN(waiting, ring->size));
    } else if (!read_blocks(rings, wqe.index + 1, blocks - 1,
                            data + MLX5_SEND_BLOCK)) {
        return RDMA_UNREADABLE;
    } else if (take_control(&wqe, data)) {
        parse(&wqe, data);
    }
    ring->fetched += MIN(blocks, waiting);
    request->tag = mlx5_tag(wqe.index, rdma_get(data, mlx5_control.opcode)) |
                   (uint64_t)ring->fetched << TAG_END_SHIFT;
    return RDMA_FETCHED;
}

void mlx5_rings_complete(Mlx5Queue *queue, const RdmaCompletion *completion)
{
    if (!(completion->flags & RDMA_RECEIVE)) {
        mlx5_rings_of(queue)->send.released = completion->tag >> TAG_END_SHIFT;
    }
}

RdmaFetch mlx5_rings_fetch_receive(Mlx5Queue *queue,
                                   RdmaReceiveRequest *request)
{
    Mlx5Rings *rings = mlx5_rings_of(queue);

    return mellanox_fetch_receive(
        &queue->base, &rings->buffer, &rings->receive,
        rings->signed_receives ? MELLANOX_SEGMENT_UNIT : 0, request);
}

void mlx5_rings_rewind(Mlx5Rings *rings)
{
    rings->send.fetched = 0;
    rings->send.posted = 0;
    rings->send.released = 0;
    rings->receive.fetched = 0;
    rings->receive.posted = 0;
}

void mlx5_rings_describe(Mlx5Queue *queue, json_t *row)
{
    const Mlx5Rings *rings = mlx5_rings_of(queue);

    rdma_describe_ring(row, "sq", rings->send.fetched, rings->send.size);
    rdma_describe_ring(row, "rq", rings->receive.fetched, rings->receive.size);
}

bool mlx5_take_ethernet(MellanoxWqe *wqe, bool large)
{
    RdmaSendRequest *request = wqe->request;
    RdmaOffloads *offloads = &request->offloads;
    const uint8_t *segment =
        mellanox_wqe_take(wqe, &mlx5_ethernet_segment_layout);
    size_t start = mlx5_ethernet_segment.headers.offset;
    size_t size;

    if (!segment) {
        return false;
    }
    if (rdma_get(segment, mlx5_ethernet_segment.insert_tag)) {
        return mellanox_wqe_reject(
            wqe, "asks for a VLAN tag, which this adapter cannot insert");
    }
    size = rdma_get(segment, mlx5_ethernet_segment.header_size);
    if (start + size > (size_t)(wqe->end - segment)) {
        return mellanox_wqe_reject(wqe,
                                   "has %zu bytes of headers where %td fit",
                                   size, wqe->end - segment - start);
    }
    memcpy(request->inline_data, segment + start, size);
    request->inline_size = size;
    wqe->next = segment + ROUND_UP(start + size, MELLANOX_SEGMENT_UNIT);
    offloads->network_checksum =
        rdma_get(segment, mlx5_ethernet_segment.network_checksum);
    offloads->transport_checksum =
        rdma_get(segment, mlx5_ethernet_segment.transport_checksum);
    if (!large) {
        return true;
    }
    request->flags |= RDMA_SEGMENTED;
    offloads->header_size = size;
    offloads->segment_size =
        rdma_get(segment, mlx5_ethernet_segment.segment_size);
    return (size && offloads->segment_size) ||
           mellanox_wqe_reject(
               wqe, "asks LSO for %zu bytes of headers and segments of %u",
               size, offloads->segment_size);
}
