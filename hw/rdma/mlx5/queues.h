/*
 * Send and receive rings, as QPs, SQs and RQs all have them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_QUEUES_H
#define HW_RDMA_MLX5_QUEUES_H

#include "hw/rdma/mlx5/mlx5.h"

#define MLX5_MAX_RECEIVE_STRIDE MELLANOX_MAX_RECEIVE_STRIDE

typedef struct Mlx5SendRing {
    uint32_t offset; /* in the buffer */
    uint32_t size;   /* in blocks; 0 if there is none */
    uint16_t fetched;
    uint16_t posted;   /* as the record said at the last doorbell */
    uint16_t released; /* by a CQE */
} Mlx5SendRing;

/* The start of a QP, SQ or RQ. Its maker sets the rings' places and sizes. */
typedef struct Mlx5Rings {
    Mlx5Queue queue;
    RdmaBuffer buffer;
    Mlx5SendRing send;
    /* Its record_address is that of the record that both rings share. */
    MellanoxWorkQueue receive;
    bool signed_receives; /* each begins with a signature segment */
} Mlx5Rings;

static inline Mlx5Rings *mlx5_rings_of(Mlx5Queue *queue)
{
    return container_of(queue, Mlx5Rings, queue);
}

/* rings.c */

/* Three Mlx5QueueOps. */
void mlx5_rings_doorbell(Mlx5Queue *queue, const uint8_t *doorbell);
RdmaFetch mlx5_rings_fetch_receive(Mlx5Queue *queue,
                                   RdmaReceiveRequest *request);
void mlx5_rings_describe(Mlx5Queue *queue, json_t *row);

/* Turns the segments that follow @control into wqe->request, or rejects. */
typedef bool Mlx5Parse(MellanoxWqe *wqe, const uint8_t *control);

/*
 * The body of fetch_send. @parse gets a request with its tag, immediate and the
 * flags of the control segment.
 */
RdmaFetch mlx5_rings_fetch_send(Mlx5Queue *queue, RdmaSendRequest *request,
                                Mlx5Parse *parse);
/* Call it from Mlx5QueueOps.complete, for every completion. */
void mlx5_rings_complete(Mlx5Queue *queue, const RdmaCompletion *completion);
/* Back to the first WQEs, on a return to RESET. */
void mlx5_rings_rewind(Mlx5Rings *rings);

/*
 * An Ethernet segment: the checksums to add, the headers that it holds, and if
 * @large, how to cut the rest.
 */
bool mlx5_take_ethernet(MellanoxWqe *wqe, bool large);

#endif
