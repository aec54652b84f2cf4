/*
 * The contexts by which the driver describes InfiniHost's queues and keys.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MTHCA_CONTEXTS_H
#define HW_RDMA_MTHCA_CONTEXTS_H

#include "hw/rdma/mellanox-contexts.h"

/*
 * Every ring lies in a memory region, named by a key and a PD. A record is the
 * index of a doorbell record in the context memory of the queue's UAR.
 */
#define MTHCA_RECORD_SIZE 8

#define MTHCA_RING_FIELDS(F)                                                   \
    MELLANOX_RING_FIELDS(F)                                                    \
    F(translated, RDMA_BE32(0x00, 18, 18))                                     \
    F(ignore_overrun, RDMA_BE32(0x00, 17, 17))                                 \
    F(state, RDMA_BE32(0x00, 11, 8))                                           \
    F(start, RDMA_BE64(0x04, 63, 0))                                           \
    F(uar, RDMA_BE32(0x0c, 23, 0))                                             \
    F(pd, RDMA_BE32(0x18, 23, 0))                                              \
    F(key, RDMA_BE32(0x1c, 31, 0))
RDMA_LAYOUT(mthca_ring_context, 0x40, MTHCA_RING_FIELDS);

/* An EQ's interrupt is a pin, or an MSI-X vector counted from here. */
#define MTHCA_FIRST_VECTOR 128

#define MTHCA_EQ_CONTEXT_FIELDS(F)                                             \
    MTHCA_RING_FIELDS(F)                                                       \
    F(owner, RDMA_BE32(0x00, 27, 24))                                          \
    F(tavor_pd, RDMA_BE32(0x10, 23, 0))                                        \
    F(interrupt, RDMA_U8(0x17, 7, 0))
RDMA_LAYOUT(mthca_eq_context, 0x40, MTHCA_EQ_CONTEXT_FIELDS);

/* The state of a CQ. */
#define MTHCA_CQ_DISARMED        0
#define MTHCA_CQ_ARMED           1
#define MTHCA_CQ_ARMED_SOLICITED 4
#define MTHCA_CQ_FIRED           10

#define MTHCA_CQ_RESIZE 1 /* RESIZE_CQ's operation modifier */

#define MTHCA_CQ_CONTEXT_FIELDS(F)                                             \
    MTHCA_RING_FIELDS(F)                                                       \
    F(error_eqn, RDMA_U8(0x13, 7, 0))                                          \
    F(eqn, RDMA_U8(0x17, 7, 0))                                                \
    F(cqn, RDMA_BE32(0x30, 23, 0))                                             \
    F(consumed_record, RDMA_BE32(0x34, 31, 0))                                 \
    F(arm_record, RDMA_BE32(0x38, 31, 0))
RDMA_LAYOUT(mthca_cq_context, 0x40, MTHCA_CQ_CONTEXT_FIELDS);

#define MTHCA_TAVOR_SRQ_FIELDS(F)                                              \
    F(base_high, RDMA_BE32(0x00, 31, 0))                                       \
    F(units, RDMA_BE32(0x04, 5, 0))                                            \
    F(failed, RDMA_BE32(0x08, 28, 28))                                         \
    F(pd, RDMA_BE32(0x08, 23, 0))                                              \
    F(key, RDMA_BE32(0x0c, 31, 0))                                             \
    F(uar, RDMA_BE32(0x10, 23, 0))                                             \
    F(limit, RDMA_BE16(0x14, 15, 0))                                           \
    F(waiting, RDMA_BE16(0x16, 15, 0))
RDMA_LAYOUT(mthca_tavor_srq, 0x20, MTHCA_TAVOR_SRQ_FIELDS);

#define MTHCA_MEMFREE_SRQ_FIELDS(F)                                            \
    F(failed, RDMA_BE32(0x00, 28, 28))                                         \
    F(log_size, RDMA_BE32(0x00, 27, 24))                                       \
    F(srqn, RDMA_BE32(0x00, 23, 0))                                            \
    F(key, RDMA_BE32(0x04, 31, 0))                                             \
    F(record, RDMA_BE32(0x08, 31, 0))                                          \
    F(log_stride, RDMA_BE32(0x0c, 31, 29))                                     \
    F(uar, RDMA_BE32(0x0c, 23, 0))                                             \
    F(base_high, RDMA_BE32(0x10, 31, 0))                                       \
    F(base_low, RDMA_BE32(0x14, 31, 0))                                        \
    F(eqn, RDMA_BE32(0x18, 31, 24))                                            \
    F(pd, RDMA_BE32(0x18, 23, 0))                                              \
    F(limit, RDMA_BE16(0x1c, 15, 0))                                           \
    F(waiting, RDMA_BE16(0x1e, 15, 0))                                         \
    F(fetched, RDMA_BE16(0x22, 15, 0))
RDMA_LAYOUT(mthca_memfree_srq, 0x30, MTHCA_MEMFREE_SRQ_FIELDS);

/* The optional parameters that mlx4 lacks. */
enum {
    MELLANOX_SET_PORT_NUMBER = 11,
    MELLANOX_SET_PRIMARY_RNR_RETRY = 15,
};

/* The alternate path has the fields of the primary one, this much later. */
#define MTHCA_PATH_OFFSET 0x28
#define MTHCA_PATH_SIZE   0x20

/* The sizes, offsets and records of the queues are not Tavor's. */
#define MTHCA_QP_CONTEXT_FIELDS(F)                                             \
    MELLANOX_QP_CONTEXT_FIELDS(F)                                              \
    F(descriptor_events, RDMA_BE32(0x08, 8, 8))                                \
    F(tavor_schedule_queue, RDMA_BE32(0x0c, 3, 0))                             \
    F(schedule_queue, RDMA_U8(0x13, 3, 0))                                     \
    F(port, RDMA_BE32(0x28, 25, 24))                                           \
    F(pkey_index, RDMA_BE32(0x28, 6, 0))                                       \
    F(rnr_retry, RDMA_U8(0x2c, 7, 5))                                          \
    F(has_grh, RDMA_U8(0x2d, 7, 7))                                            \
    F(path_bits, RDMA_U8(0x2d, 6, 0))                                          \
    F(dlid, RDMA_BE16(0x2e, 15, 0))                                            \
    F(ack_timeout, RDMA_U8(0x30, 7, 3))                                        \
    F(gid_index, RDMA_U8(0x31, 5, 0))                                          \
    F(static_rate, RDMA_U8(0x32, 3, 0))                                        \
    F(hop_limit, RDMA_U8(0x33, 7, 0))                                          \
    F(sl, RDMA_BE32(0x34, 31, 28))                                             \
    F(traffic_class, RDMA_BE32(0x34, 27, 20))                                  \
    F(flow_label, RDMA_BE32(0x34, 19, 0))                                      \
    F(dgid, RDMA_BYTES(0x38, 16))                                              \
    F(alternate_path,                                                          \
      RDMA_BYTES(MTHCA_PATH_OFFSET + MTHCA_PATH_SIZE, MTHCA_PATH_SIZE))        \
    F(pd, RDMA_BE32(0x6c, 23, 0))                                              \
    F(base_high, RDMA_BE32(0x70, 31, 0))                                       \
    F(key, RDMA_BE32(0x74, 31, 0))                                             \
    F(flight_limit, RDMA_BE32(0x78, 27, 24))                                   \
    F(may_read, RDMA_BE32(0x78, 15, 15))                                       \
    F(may_write, RDMA_BE32(0x78, 14, 14))                                      \
    F(may_do_atomics, RDMA_BE32(0x78, 13, 13))                                 \
    F(signal_all, RDMA_BE32(0x78, 3, 3))                                       \
    F(sq_offset, RDMA_BE32(0x88, 31, 0))                                       \
    F(sq_record, RDMA_BE32(0x8c, 31, 0))                                       \
    F(complete_receives, RDMA_BE32(0x98, 3, 3))                                \
    F(rdb_address, RDMA_BE32(0xa0, 31, 0))                                     \
    F(rq_offset, RDMA_BE32(0xa8, 31, 0))                                       \
    F(rq_record, RDMA_BE32(0xac, 31, 0))
RDMA_LAYOUT(mthca_qp_context, 0x200, MTHCA_QP_CONTEXT_FIELDS);

/* In the input modifier of a QP's command: an end-to-end context is meant. */
#define MTHCA_MODIFIER_EE (1U << 24)

/* In 2RST_QP's operation modifier. */
#define MTHCA_RESET_WITHOUT_OUTPUT 1

/* CONF_SPECIAL_QP's operation modifier. Its base is the QP of port 1. */
typedef enum MthcaSpecialQp {
    MTHCA_SPECIAL_SMI,
    MTHCA_SPECIAL_GSI,
    MTHCA_SPECIAL_COUNT,
} MthcaSpecialQp;

/* Tavor's key is the whole word of key_tag and key_index. */
#define MTHCA_MPT_FIELDS(F)                                                    \
    MELLANOX_MPT_FIELDS(F)                                                     \
    F(log_pages, RDMA_BE32(0x04, 4, 0))                                        \
    F(mtt_address, RDMA_BE64(0x2c, 63, 0))
RDMA_LAYOUT(mthca_mpt, 0x40, MTHCA_MPT_FIELDS);

/* With INIT_HCA's sinai_keys, these two bits of an MPT agree. */
#define MTHCA_SINAI_KEY_FIELDS(F)                                              \
    F(copy, RDMA_BE32(0x08, 23, 23))                                           \
    F(original, RDMA_BE32(0x08, 3, 3))
RDMA_LAYOUT(mthca_sinai_key, 0x0c, MTHCA_SINAI_KEY_FIELDS);

#define MTHCA_GROUP_MEMBER_FIELDS(F)                                           \
    F(valid, RDMA_BE32(0x00, 31, 31))                                          \
    F(qpn, RDMA_BE32(0x00, 23, 0))
RDMA_LAYOUT(mthca_group_member, 4, MTHCA_GROUP_MEMBER_FIELDS);

#endif
