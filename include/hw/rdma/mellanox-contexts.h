/*
 * The fields that lie in the same place in mlx4's and in mthca's contexts. Each
 * family's layouts start from these lists.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MELLANOX_CONTEXTS_H
#define HW_RDMA_MELLANOX_CONTEXTS_H

#include "hw/rdma/field.h"

/* An MTU is this many bytes, shifted left by its code. */
#define MELLANOX_MTU_UNIT 128
#define MELLANOX_MTU_256  1

/* The status of an EQ or a CQ. */
#define MELLANOX_OVERFLOWED   9
#define MELLANOX_WRITE_FAILED 10

#define MELLANOX_RING_FIELDS(F)                                                \
    F(status, RDMA_BE32(0x00, 31, 28))                                         \
    F(log_size, RDMA_BE32(0x0c, 28, 24))                                       \
    F(consumed, RDMA_BE32(0x28, 23, 0))                                        \
    F(produced, RDMA_BE32(0x2c, 23, 0))
RDMA_LAYOUT(mellanox_ring_context, 0x40, MELLANOX_RING_FIELDS);

typedef enum MellanoxEqArming {
    MELLANOX_EQ_ARMED = 1,
    MELLANOX_EQ_FIRED,
    MELLANOX_EQ_ALWAYS_ARMED,
} MellanoxEqArming;

/* The low bits of an EQ's state. */
#define MELLANOX_EQ_STATE_FIELDS(F) F(arming, RDMA_BE32(0x00, 9, 8))
RDMA_LAYOUT(mellanox_eq_state, 4, MELLANOX_EQ_STATE_FIELDS);

#define MELLANOX_ARM_SOLICITED 1
#define MELLANOX_ARM_ANY       2

#define MELLANOX_CQ_DOORBELL_FIELDS(F)                                         \
    F(sequence, RDMA_BE32(0x00, 29, 28))                                       \
    F(command, RDMA_BE32(0x00, 26, 24))                                        \
    F(cqn, RDMA_BE32(0x00, 23, 0))                                             \
    F(consumed, RDMA_BE32(0x04, 23, 0))
RDMA_LAYOUT(mellanox_cq_doorbell, 8, MELLANOX_CQ_DOORBELL_FIELDS);

#define MELLANOX_CQ_RECORD_FIELDS(F) F(consumed, RDMA_BE32(0x00, 23, 0))
RDMA_LAYOUT(mellanox_cq_record, 4, MELLANOX_CQ_RECORD_FIELDS);

#define MELLANOX_RECEIVE_RECORD_FIELDS(F) F(posted, RDMA_BE32(0x00, 15, 0))
RDMA_LAYOUT(mellanox_receive_record, 4, MELLANOX_RECEIVE_RECORD_FIELDS);

typedef enum MellanoxMigration {
    MELLANOX_PATH_ARMED = 0,
    MELLANOX_PATH_REARM = 1,
    MELLANOX_PATH_MIGRATED = 3,
} MellanoxMigration;

/* What mlx5 has too, from the mask that precedes a context in a mailbox. */
#define MELLANOX_QP_FIELDS_AT(F, at)                                           \
    F(optional_parameters, RDMA_BE32((at) + 0x00, 31, 0))                      \
    F(state, RDMA_BE32((at) + 0x08, 31, 28))                                   \
    F(migration_state, RDMA_BE32((at) + 0x08, 12, 11))                         \
    F(mtu, RDMA_U8((at) + 0x10, 7, 5))                                         \
    F(log_max_message, RDMA_U8((at) + 0x10, 4, 0))                             \
    F(rq_log_size, RDMA_U8((at) + 0x11, 6, 3))                                 \
    F(rq_log_stride, RDMA_U8((at) + 0x11, 2, 0))                               \
    F(sq_log_size, RDMA_U8((at) + 0x12, 6, 3))                                 \
    F(uar, RDMA_BE32((at) + 0x14, 23, 0))                                      \
    F(remote_qpn, RDMA_BE32((at) + 0x1c, 23, 0))                               \
    F(ack_request_frequency, RDMA_BE32((at) + 0x78, 31, 28))                   \
    F(log_reads_out, RDMA_BE32((at) + 0x78, 23, 21))                           \
    F(retry_count, RDMA_BE32((at) + 0x78, 18, 16))                             \
    F(send_psn, RDMA_BE32((at) + 0x80, 23, 0))                                 \
    F(send_cqn, RDMA_BE32((at) + 0x84, 23, 0))                                 \
    F(acked_psn, RDMA_BE32((at) + 0x90, 23, 0))                                \
    F(log_reads_in, RDMA_BE32((at) + 0x98, 23, 21))                            \
    F(remote_read, RDMA_BE32((at) + 0x98, 15, 15))                             \
    F(remote_write, RDMA_BE32((at) + 0x98, 14, 14))                            \
    F(remote_atomic, RDMA_BE32((at) + 0x98, 13, 13))                           \
    F(min_rnr_timer, RDMA_BE32((at) + 0x9c, 28, 24))                           \
    F(receive_psn, RDMA_BE32((at) + 0x9c, 23, 0))                              \
    F(receive_cqn, RDMA_BE32((at) + 0xa4, 23, 0))                              \
    F(qkey, RDMA_BE32((at) + 0xb0, 31, 0))                                     \
    F(srqn, RDMA_BE32((at) + 0xb4, 23, 0))

/* Strides count 16 bytes. */
#define MELLANOX_QP_CONTEXT_FIELDS(F)                                          \
    MELLANOX_QP_FIELDS_AT(F, 0)                                                \
    F(service, RDMA_BE32(0x08, 19, 16))                                        \
    F(sq_log_stride, RDMA_U8(0x12, 2, 0))                                      \
    F(qpn, RDMA_BE32(0x18, 23, 0))                                             \
    F(no_credits, RDMA_BE32(0x98, 4, 4))                                       \
    F(has_srq, RDMA_BE32(0xb4, 24, 24))                                        \
    F(rq_fetched, RDMA_BE16(0xbc, 15, 0))                                      \
    F(sq_fetched, RDMA_BE16(0xbe, 15, 0))
RDMA_LAYOUT(mellanox_qp_context, 0xc0, MELLANOX_QP_CONTEXT_FIELDS);

/* The status of an MPT that the hardware does not own. */
#define MELLANOX_MPT_SOFTWARE 0xf

#define MELLANOX_MPT_FIELDS(F)                                                 \
    F(status, RDMA_BE32(0x00, 31, 28))                                         \
    F(memory_io, RDMA_BE32(0x00, 17, 17))                                      \
    F(bind, RDMA_BE32(0x00, 15, 15))                                           \
    F(remote_atomic, RDMA_BE32(0x00, 14, 14))                                  \
    F(remote_write, RDMA_BE32(0x00, 13, 13))                                   \
    F(remote_read, RDMA_BE32(0x00, 12, 12))                                    \
    F(local_write, RDMA_BE32(0x00, 11, 11))                                    \
    F(local_read, RDMA_BE32(0x00, 10, 10))                                     \
    F(physical, RDMA_BE32(0x00, 9, 9))                                         \
    F(region, RDMA_BE32(0x00, 8, 8))                                           \
    F(key_tag, RDMA_BE32(0x08, 31, 24))                                        \
    F(key_index, RDMA_BE32(0x08, 23, 0))                                       \
    F(pd, RDMA_BE32(0x0c, 23, 0))                                              \
    F(start, RDMA_BE64(0x10, 63, 0))                                           \
    F(length, RDMA_BE64(0x18, 63, 0))
RDMA_LAYOUT(mellanox_mpt, 0x40, MELLANOX_MPT_FIELDS);

/* Except on Tavor, a key is its index shifted left by this, and its tag. */
#define MELLANOX_KEY_INDEX_SHIFT 8

#endif
