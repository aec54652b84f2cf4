/*
 * Send and receive rings, as QPs, SQs and RQs all have them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_QUEUES_H
#define HW_RDMA_MLX5_QUEUES_H

#include "hw/rdma/mlx5/mlx5.h"

/* A send ring counts blocks, and a WQE takes as many as it needs. */
#define MLX5_SEND_BLOCK         64
#define MLX5_MAX_SEND_WQE       1024
#define MLX5_MAX_RECEIVE_STRIDE 512

/* Besides the MellanoxSendOpcodes. */
#define MLX5_WQE_LSO 0x0e
#define MLX5_WQE_UMR 0x25

#define MLX5_CONTROL_FIELDS(F)                                                 \
    F(opcode_modifier, RDMA_BE32(0x00, 31, 24))                                \
    F(index, RDMA_BE32(0x00, 23, 8))                                           \
    F(opcode, RDMA_BE32(0x00, 7, 0))                                           \
    F(number, RDMA_BE32(0x04, 31, 8))                                          \
    F(units, RDMA_BE32(0x04, 5, 0))                                            \
    F(fence, RDMA_U8(0x0b, 7, 5))                                              \
    F(signaled, RDMA_U8(0x0b, 3, 3))                                           \
    F(solicited, RDMA_U8(0x0b, 1, 1))                                          \
    F(immediate, RDMA_BE32(0x0c, 31, 0))
RDMA_LAYOUT(mlx5_control, 0x10, MLX5_CONTROL_FIELDS);

typedef struct Mlx5SendRing {
    uint32_t offset; /* in the buffer */
    uint32_t size;   /* in blocks; 0 if there is none */
    uint16_t fetched;
    uint16_t posted;   /* as the record said at the last doorbell */
    uint16_t released; /* by a CQE */
} Mlx5SendRing;

typedef struct Mlx5QueueOps {
    /*
     * Turns the segments that follow @control into wqe->request, or rejects.
     * The request has the immediate and the flags of the control segment.
     */
    bool (*parse)(MellanoxWqe *wqe, const uint8_t *control);
    /*
     * Adds to or corrects the CQE of a good receive, which has the opcode, QPN,
     * user index, WQE counter, byte count, immediate and solicited bit.
     */
    void (*describe_receive)(uint8_t *cqe, const RdmaCompletion *completion);
} Mlx5QueueOps;

/* The start of every QP, SQ and RQ. Every RdmaQp of the engine is in one. */
typedef struct Mlx5Queue {
    Mlx5Object object;
    RdmaQp base;

    /* Its maker sets these, and the rings' places and sizes. */
    const Mlx5QueueOps *ops;
    uint32_t uar;
    uint32_t user_index;
    RdmaBuffer buffer;
    Mlx5SendRing send;
    /* Its record_address is that of the record that both rings share. */
    MellanoxWorkQueue receive;
    bool signed_receives; /* each begins with a signature segment */

    /* private */
    uint8_t counter_set;
    RdmaQpCounters credited; /* to counter sets */
} Mlx5Queue;

static inline Mlx5Queue *mlx5_queue_of(const RdmaQp *qp)
{
    return container_of((RdmaQp *)qp, Mlx5Queue, base);
}

/* A request's tag is its WQE's counter; a send's has two more parts. */
#define MLX5_TAG_OPCODE_SHIFT 16
#define MLX5_TAG_END_SHIFT    24 /* where the next WQE begins */

/* counter.c */

/* Makes it count in set @number; 0 is none. False after refusing @call. */
bool mlx5_queue_set_counter(Mlx5 *mlx5, RdmaCall *call, Mlx5Queue *queue,
                            uint32_t number);
/* Moves what the queue has counted to its set. */
void mlx5_queue_credit(Mlx5Queue *queue);
void mlx5_count_error(const RdmaCompletion *completion);

/* rings.c */

/* Gives @queue its object's number, and adds it to the engine, in RESET. */
void mlx5_queue_add(Mlx5 *mlx5, Mlx5Queue *queue);
/* An Mlx5Destroy for the buffer and, if it was added, the engine's QP. */
void mlx5_queue_destroy(Mlx5 *mlx5, void *object);
/* To RESET, and back to the first WQEs. */
void mlx5_queue_reset(Mlx5Queue *queue);

/* For RdmaFrontOps and RdmaAdapterClass. */
RdmaFetch mlx5_fetch_send(RdmaQp *qp, RdmaSendRequest *request);
RdmaFetch mlx5_fetch_receive(RdmaQp *qp, RdmaReceiveRequest *request);
void mlx5_describe_qp(RdmaQp *qp, json_t *row);

/*
 * An Ethernet segment: the checksums to add, the headers that it holds, and if
 * @large, how to cut the rest.
 */
bool mlx5_take_ethernet(MellanoxWqe *wqe, bool large);

#endif
