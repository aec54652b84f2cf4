/*
 * The messages about QPs, keys, shared receive queues and their counters, and
 * the WQE segments of RDMA.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_CONTEXTS_H
#define HW_RDMA_MLX5_CONTEXTS_H

#include "hw/rdma/mellanox-contexts.h"
#include "hw/rdma/mlx5/formats.h"

/* Each of the messages that make an object has its list from here on. */
#define MLX5_CONTEXT_MESSAGE_SIZE 0x110

/* Queue pairs */

typedef enum Mlx5Service {
    MLX5_SERVICE_RC = 0x0,
    MLX5_SERVICE_UC = 0x1,
    MLX5_SERVICE_UD = 0x2,
    MLX5_SERVICE_XRC = 0x3,
    MLX5_SERVICE_SMI = 0x7,
    MLX5_SERVICE_GSI = 0x8,
    MLX5_SERVICE_UMR = 0xc,
} Mlx5Service;

typedef enum Mlx5ReceiveType {
    MLX5_RECEIVE_OWN = 0,
    MLX5_RECEIVE_SHARED = 1,
    MLX5_RECEIVE_NONE = 3,
} Mlx5ReceiveType;

/* A bit of the optional parameters, besides the MellanoxParameters. */
#define MLX5_SET_COUNTER 25

#define MLX5_PRIMARY_PATH_OFFSET (MLX5_HEADER_SIZE + 0x20)

#define MLX5_QP_FIELDS(F)                                                      \
    MELLANOX_QP_FIELDS_AT(F, MLX5_HEADER_SIZE)                                 \
    F(service, MLX5_BODY(0x08, 23, 16))                                        \
    F(signed_wqes, MLX5_BODY(0x0c, 31, 31))                                    \
    F(block_loopback, MLX5_BODY(0x0c, 30, 30))                                 \
    F(latency_sensitive, MLX5_BODY(0x0c, 28, 28))                              \
    F(pd, MLX5_BODY(0x0c, 23, 0))                                              \
    F(no_sq, MLX5_BODY(0x10, 15, 15))                                          \
    F(reserved_lkey, MLX5_BODY(0x10, 4, 4))                                    \
    F(counter, MLX5_BODY(0x14, 31, 24))                                        \
    F(user_index, MLX5_BODY(0x18, 23, 0))                                      \
    F(log_page_size, MLX5_BODY(0x1c, 28, 24))                                  \
    F(pkey_index, MLX5_BODY(0x20, 15, 0))                                      \
    F(has_grh, MLX5_BODY(0x24, 23, 23))                                        \
    F(path_bits, MLX5_BODY(0x24, 22, 16))                                      \
    F(dlid, MLX5_BODY(0x24, 15, 0))                                            \
    F(ack_timeout, MLX5_BODY(0x28, 31, 27))                                    \
    F(gid_index, MLX5_BODY(0x28, 23, 16))                                      \
    F(static_rate, MLX5_BODY(0x28, 11, 8))                                     \
    F(hop_limit, MLX5_BODY(0x28, 7, 0))                                        \
    F(traffic_class, MLX5_BODY(0x2c, 27, 20))                                  \
    F(flow_label, MLX5_BODY(0x2c, 19, 0))                                      \
    F(dgid, MLX5_BODY_BYTES(0x30, 16))                                         \
    F(dscp, MLX5_BODY(0x40, 21, 16))                                           \
    F(udp_source_port, MLX5_BODY(0x40, 15, 0))                                 \
    F(priority, MLX5_BODY(0x44, 30, 28))                                       \
    F(sl, MLX5_BODY(0x44, 27, 24))                                             \
    F(port, MLX5_BODY(0x44, 23, 16))                                           \
    F(destination_mac, RDMA_BE64(MLX5_HEADER_SIZE + 0x44, 47, 0))              \
    F(alternate_path, MLX5_BODY_BYTES(0x4c, 0x2c))                             \
    F(rnr_retry, MLX5_BODY(0x78, 15, 13))                                      \
    F(fast_registration, MLX5_BODY(0x78, 11, 11))                              \
    F(atomic_mode, MLX5_BODY(0x98, 19, 16))                                    \
    F(page_offset, MLX5_BODY(0x98, 11, 6))                                     \
    F(xrc_domain, MLX5_BODY(0xa0, 23, 0))                                      \
    F(record_address, MLX5_BODY64(0xa8))                                       \
    F(receive_type, MLX5_BODY(0xb4, 26, 24))                                   \
    F(sq_fetched, MLX5_BODY(0xbc, 31, 16))                                     \
    F(sq_posted, MLX5_BODY(0xbc, 15, 0))                                       \
    F(rq_fetched, MLX5_BODY(0xc0, 31, 0))
RDMA_LAYOUT(mlx5_qp, MLX5_CONTEXT_MESSAGE_SIZE, MLX5_QP_FIELDS);

#define MLX5_GROUP_FIELDS(F) F(gid, MLX5_BODY_BYTES(0x00, 16))
RDMA_LAYOUT(mlx5_group, 0x20, MLX5_GROUP_FIELDS);

/* Memory keys */

typedef enum Mlx5KeyMode {
    MLX5_KEY_PHYSICAL,
    MLX5_KEY_PAGES,  /* its translations are page addresses (MTTs) */
    MLX5_KEY_PIECES, /* they are pieces of other keys (KLMs) */
} Mlx5KeyMode;

/* Translations are counted in these many bytes, and move in blocks of four. */
#define MLX5_OCTOWORD 16
#define MLX5_ANY_QP   0xffffff

#define MLX5_KEY_FIELDS_AT(F, at)                                              \
    F(free, RDMA_BE32((at) + 0x00, 30, 30))                                    \
    F(small_fence, RDMA_BE32((at) + 0x00, 16, 16))                             \
    F(changeable, RDMA_BE32((at) + 0x00, 15, 15))                              \
    F(remote_atomic, RDMA_BE32((at) + 0x00, 14, 14))                           \
    F(remote_write, RDMA_BE32((at) + 0x00, 13, 13))                            \
    F(remote_read, RDMA_BE32((at) + 0x00, 12, 12))                             \
    F(local_write, RDMA_BE32((at) + 0x00, 11, 11))                             \
    F(local_read, RDMA_BE32((at) + 0x00, 10, 10))                              \
    F(mode, RDMA_BE32((at) + 0x00, 9, 8))                                      \
    F(qpn, RDMA_BE32((at) + 0x04, 31, 8))                                      \
    F(tag, RDMA_BE32((at) + 0x04, 7, 0))                                       \
    F(all_addresses, RDMA_BE32((at) + 0x0c, 31, 31))                           \
    F(remote_invalidation, RDMA_BE32((at) + 0x0c, 24, 24))                     \
    F(pd, RDMA_BE32((at) + 0x0c, 23, 0))                                       \
    F(start, RDMA_BE64((at) + 0x10, 63, 0))                                    \
    F(length, RDMA_BE64((at) + 0x18, 63, 0))                                   \
    F(room, RDMA_BE32((at) + 0x34, 31, 0))                                     \
    F(page_shift, RDMA_BE32((at) + 0x38, 5, 0))

#define MLX5_KEY_CONTEXT_FIELDS(F) MLX5_KEY_FIELDS_AT(F, 0)
RDMA_LAYOUT(mlx5_key_context, 0x40, MLX5_KEY_CONTEXT_FIELDS);

#define MLX5_MKEY_FIELDS(F)                                                    \
    MLX5_KEY_FIELDS_AT(F, MLX5_HEADER_SIZE)                                    \
    F(extended_mode, MLX5_BODY(0x00, 28, 26))                                  \
    F(signature, MLX5_BODY(0x0c, 30, 30))                                      \
    F(octowords, MLX5_BODY(0x50, 31, 0))
RDMA_LAYOUT(mlx5_mkey, MLX5_CONTEXT_MESSAGE_SIZE, MLX5_MKEY_FIELDS);

/* Unlike a data segment's, its length has all 32 bits. */
#define MLX5_PIECE_FIELDS(F)                                                   \
    F(length, RDMA_BE32(0x00, 31, 0))                                          \
    F(key, RDMA_BE32(0x04, 31, 0))                                             \
    F(address, RDMA_BE64(0x08, 63, 0))
RDMA_LAYOUT(mlx5_piece, MLX5_OCTOWORD, MLX5_PIECE_FIELDS);

/* Shared receive queues */

#define MLX5_XRC_SRQ_FIELDS(F)                                                 \
    F(failed, MLX5_BODY(0x00, 31, 28))                                         \
    F(log_size, MLX5_BODY(0x00, 27, 24))                                       \
    F(signed_wqes, MLX5_BODY(0x04, 31, 31))                                    \
    F(log_stride, MLX5_BODY(0x04, 26, 24))                                     \
    F(xrc_domain, MLX5_BODY(0x04, 23, 0))                                      \
    F(page_offset, MLX5_BODY(0x08, 31, 26))                                    \
    F(cqn, MLX5_BODY(0x08, 23, 0))                                             \
    F(log_page_size, MLX5_BODY(0x10, 29, 24))                                  \
    F(user_index, MLX5_BODY(0x10, 23, 0))                                      \
    F(pd, MLX5_BODY(0x18, 23, 0))                                              \
    F(limit, MLX5_BODY(0x1c, 31, 16))                                          \
    F(waiting, MLX5_BODY(0x1c, 15, 0))                                         \
    F(record_address, MLX5_BODY64(0x28))
RDMA_LAYOUT(mlx5_xrc_srq, MLX5_CONTEXT_MESSAGE_SIZE, MLX5_XRC_SRQ_FIELDS);

#define MLX5_ARM_SRQ_FIELDS(F) F(limit, RDMA_BE32(0x0c, 15, 0))
RDMA_LAYOUT(mlx5_arm_srq, MLX5_HEADER_SIZE, MLX5_ARM_SRQ_FIELDS);

#define MLX5_RMP_READY  1
#define MLX5_RMP_FAILED 3

/* A receive memory pool: an SRQ without XRC. Its stride counts bytes. */
#define MLX5_RMP_FIELDS(F)                                                     \
    F(old_state, RDMA_BE32(0x08, 31, 28))                                      \
    F(set_limit, MLX5_BODY(0x04, 0, 0))                                        \
    F(state, MLX5_BODY(0x10, 23, 20))                                          \
    F(cyclic, MLX5_BODY(0x40, 31, 28))                                         \
    F(signed_wqes, MLX5_BODY(0x40, 27, 27))                                    \
    F(page_offset, MLX5_BODY(0x44, 20, 16))                                    \
    F(limit, MLX5_BODY(0x44, 15, 0))                                           \
    F(pd, MLX5_BODY(0x48, 23, 0))                                              \
    F(record_address, MLX5_BODY64(0x50))                                       \
    F(log_stride, MLX5_BODY(0x60, 19, 16))                                     \
    F(log_page_size, MLX5_BODY(0x60, 12, 8))                                   \
    F(log_size, MLX5_BODY(0x60, 4, 0))
RDMA_LAYOUT(mlx5_rmp, MLX5_CONTEXT_MESSAGE_SIZE, MLX5_RMP_FIELDS);

/* Counters */

#define MLX5_COUNTER_QUERY_FIELDS(F)                                           \
    F(clear, MLX5_BODY(0x08, 31, 31))                                          \
    F(counter, MLX5_BODY(0x0c, 7, 0))
RDMA_LAYOUT(mlx5_counter_query, 0x20, MLX5_COUNTER_QUERY_FIELDS);

#define MLX5_COUNTS_FIELDS(F)                                                  \
    F(writes, RDMA_BE32(0x10, 31, 0))                                          \
    F(reads, RDMA_BE32(0x18, 31, 0))                                           \
    F(atomics, RDMA_BE32(0x20, 31, 0))                                         \
    F(out_of_buffer, RDMA_BE32(0x30, 31, 0))                                   \
    F(out_of_sequence, RDMA_BE32(0x38, 31, 0))                                 \
    F(duplicates, RDMA_BE32(0x40, 31, 0))                                      \
    F(rnr_naks, RDMA_BE32(0x48, 31, 0))                                        \
    F(sequence_naks, RDMA_BE32(0x50, 31, 0))                                   \
    F(implied_naks, RDMA_BE32(0x58, 31, 0))                                    \
    F(ack_timeouts, RDMA_BE32(0x60, 31, 0))                                    \
    F(rnr_retries_exceeded, RDMA_BE32(0x70, 31, 0))                            \
    F(receive_length_errors, RDMA_BE32(0x78, 31, 0))                           \
    F(send_length_errors, RDMA_BE32(0x7c, 31, 0))                              \
    F(receive_operation_errors, RDMA_BE32(0x80, 31, 0))                        \
    F(send_operation_errors, RDMA_BE32(0x84, 31, 0))                           \
    F(receive_protection_errors, RDMA_BE32(0x88, 31, 0))                       \
    F(send_protection_errors, RDMA_BE32(0x8c, 31, 0))                          \
    F(receive_errors, RDMA_BE32(0x90, 31, 0))                                  \
    F(send_errors, RDMA_BE32(0x94, 31, 0))                                     \
    F(bind_errors, RDMA_BE32(0x98, 31, 0))                                     \
    F(bad_responses, RDMA_BE32(0x9c, 31, 0))                                   \
    F(invalid_requests_sent, RDMA_BE32(0xa0, 31, 0))                           \
    F(invalid_requests_received, RDMA_BE32(0xa4, 31, 0))                       \
    F(access_errors_sent, RDMA_BE32(0xa8, 31, 0))                              \
    F(access_errors_received, RDMA_BE32(0xac, 31, 0))                          \
    F(remote_operation_errors, RDMA_BE32(0xb0, 31, 0))                         \
    F(retries_exceeded, RDMA_BE32(0xb4, 31, 0))                                \
    F(receive_flushes, RDMA_BE32(0xbc, 31, 0))                                 \
    F(send_flushes, RDMA_BE32(0xc0, 31, 0))
RDMA_LAYOUT(mlx5_counts, 0x100, MLX5_COUNTS_FIELDS);

/* Segments of send WQEs */

#define MLX5_XRC_SEGMENT_FIELDS(F) F(srqn, RDMA_BE32(0x00, 23, 0))
RDMA_LAYOUT(mlx5_xrc_segment, 0x10, MLX5_XRC_SEGMENT_FIELDS);

/* On RoCE the SL is a priority shifted left, and the DLID a UDP source port. */
#define MLX5_ADDRESS_FIELDS(F)                                                 \
    F(qkey, RDMA_BE32(0x00, 31, 0))                                            \
    F(extended, RDMA_BE32(0x08, 31, 31))                                       \
    F(qpn, RDMA_BE32(0x08, 23, 0))                                             \
    F(sl, RDMA_U8(0x0c, 3, 0))                                                 \
    F(path_bits, RDMA_U8(0x0d, 6, 0))                                          \
    F(dlid, RDMA_BE16(0x0e, 15, 0))
RDMA_LAYOUT(mlx5_address, 0x10, MLX5_ADDRESS_FIELDS);

/* Follows an address that is extended. */
#define MLX5_ROUTE_FIELDS(F)                                                   \
    F(destination_mac, RDMA_BE64(0x02, 47, 0))                                 \
    F(traffic_class, RDMA_U8(0x0a, 7, 0))                                      \
    F(hop_limit, RDMA_U8(0x0b, 7, 0))                                          \
    F(has_grh, RDMA_BE32(0x0c, 30, 30))                                        \
    F(gid_index, RDMA_BE32(0x0c, 27, 20))                                      \
    F(flow_label, RDMA_BE32(0x0c, 19, 0))                                      \
    F(dgid, RDMA_BYTES(0x10, 16))
RDMA_LAYOUT(mlx5_route, 0x20, MLX5_ROUTE_FIELDS);

/* The bits of a UMR's mask: which fields of its context the key takes. */
typedef enum Mlx5KeyParameter {
    MLX5_UMR_LENGTH = 0,
    MLX5_UMR_PAGE_SHIFT = 1,
    MLX5_UMR_START = 6,
    MLX5_UMR_PD = 7,
    MLX5_UMR_REMOTE_INVALIDATION = 8,
    MLX5_UMR_TAG = 13,
    MLX5_UMR_QPN = 14,
    MLX5_UMR_LOCAL_READ = 17,
    MLX5_UMR_LOCAL_WRITE = 18,
    MLX5_UMR_REMOTE_READ = 19,
    MLX5_UMR_REMOTE_WRITE = 20,
    MLX5_UMR_REMOTE_ATOMIC = 21,
    MLX5_UMR_SMALL_FENCE = 23,
    MLX5_UMR_FREE = 29,
} Mlx5KeyParameter;

/* An mlx5_key_context follows, then translations or a pointer to them. */
#define MLX5_UMR_FIELDS(F)                                                     \
    F(is_inline, RDMA_U8(0x00, 7, 7))                                          \
    F(needs_valid, RDMA_U8(0x00, 6, 6))                                        \
    F(needs_free, RDMA_U8(0x00, 5, 5))                                         \
    F(has_offset, RDMA_U8(0x00, 4, 4))                                         \
    F(needs_qpn, RDMA_U8(0x00, 3, 3))                                          \
    F(octowords, RDMA_BE16(0x04, 15, 0))                                       \
    F(offset, RDMA_BE16(0x06, 15, 0))                                          \
    F(mask, RDMA_BE64(0x08, 63, 0))                                            \
    F(offset_high, RDMA_BE32(0x10, 31, 0))
RDMA_LAYOUT(mlx5_umr, 0x30, MLX5_UMR_FIELDS);

#endif
