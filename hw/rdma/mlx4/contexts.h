/*
 * The contexts by which the driver describes ConnectX's queues and keys.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX4_CONTEXTS_H
#define HW_RDMA_MLX4_CONTEXTS_H

#include "hw/rdma/mellanox-contexts.h"

/*
 * An mtt_offset counts bytes from the start of the MTT table, a log_pages
 * counts pages of 4 KiB, and a log_stride counts units of 16 bytes.
 */

/* The state of an EQ or a CQ. */
#define MLX4_ARMED_SOLICITED 6
#define MLX4_ARMED           9
#define MLX4_FIRED           10
#define MLX4_ALWAYS_ARMED    11

#define MLX4_EQ_CONTEXT_FIELDS(F)                                              \
    MELLANOX_RING_FIELDS(F)                                                    \
    F(state, RDMA_BE32(0x00, 11, 8))                                           \
    F(vector, RDMA_BE16(0x16, 9, 0))                                           \
    F(log_pages, RDMA_U8(0x18, 5, 0))                                          \
    F(mtt_offset, RDMA_BE64(0x18, 39, 0))
RDMA_LAYOUT(mlx4_eq_context, 0x40, MLX4_EQ_CONTEXT_FIELDS);

/* Operation modifiers of SW2HW_CQ and of MODIFY_CQ. */
#define MLX4_CQ_INITIALISED 1
#define MLX4_CQ_RESIZE      0
#define MLX4_CQ_MODERATE    1

#define MLX4_CQ_CONTEXT_FIELDS(F)                                              \
    MELLANOX_RING_FIELDS(F)                                                    \
    F(timestamps, RDMA_BE32(0x00, 19, 19))                                     \
    F(collapsed, RDMA_BE32(0x00, 18, 18))                                      \
    F(ignore_overrun, RDMA_BE32(0x00, 17, 17))                                 \
    F(state, RDMA_BE32(0x00, 11, 8))                                           \
    F(uar, RDMA_BE32(0x0c, 23, 0))                                             \
    F(moderation_period, RDMA_BE16(0x10, 15, 0))                               \
    F(moderation_count, RDMA_BE16(0x12, 15, 0))                                \
    F(eqn, RDMA_U8(0x17, 7, 0))                                                \
    F(log_pages, RDMA_U8(0x18, 5, 0))                                          \
    F(mtt_offset, RDMA_BE64(0x18, 39, 0))                                      \
    F(record_address, RDMA_BE64(0x38, 63, 0))
RDMA_LAYOUT(mlx4_cq_context, 0x40, MLX4_CQ_CONTEXT_FIELDS);

#define MLX4_SRQ_FAILED 1 /* a state */

#define MLX4_SRQ_CONTEXT_FIELDS(F)                                             \
    F(state, RDMA_BE32(0x00, 31, 28))                                          \
    F(log_size, RDMA_BE32(0x00, 27, 24))                                       \
    F(srqn, RDMA_BE32(0x00, 23, 0))                                            \
    F(log_stride, RDMA_U8(0x04, 2, 0))                                         \
    F(xrc_domain, RDMA_BE16(0x06, 15, 0))                                      \
    F(cqn, RDMA_BE32(0x08, 23, 0))                                             \
    F(log_pages, RDMA_U8(0x10, 5, 0))                                          \
    F(mtt_offset, RDMA_BE64(0x10, 39, 0))                                      \
    F(pd, RDMA_BE32(0x18, 23, 0))                                              \
    F(limit, RDMA_BE16(0x1c, 15, 0))                                           \
    F(waiting, RDMA_BE16(0x1e, 15, 0))                                         \
    F(fetched, RDMA_BE16(0x22, 15, 0))                                         \
    F(record_address, RDMA_BE64(0x28, 63, 0))
RDMA_LAYOUT(mlx4_srq_context, 0x40, MLX4_SRQ_CONTEXT_FIELDS);

/*
 * With the mask that precedes it in a mailbox. For a QP without a receive
 * queue, Linux fills the three rq_ fields with the bits of -4.
 */
#define MLX4_QP_CONTEXT_FIELDS(F)                                              \
    MELLANOX_QP_CONTEXT_FIELDS(F)                                              \
    F(pd, RDMA_BE32(0x0c, 23, 0))                                              \
    F(rss, RDMA_BE32(0x08, 13, 13))                                            \
    F(rq_unused, RDMA_U8(0x11, 7, 7))                                          \
    F(sq_no_prefetch, RDMA_U8(0x12, 7, 7))                                     \
    F(roce_mode, RDMA_U8(0x13, 7, 6))                                          \
    F(reserved_lkey, RDMA_U8(0x13, 4, 4))                                      \
    F(tagged, RDMA_U8(0x20, 6, 6))                                             \
    F(pkey_index, RDMA_U8(0x23, 6, 0))                                         \
    F(counter, RDMA_U8(0x24, 7, 0))                                            \
    F(has_grh, RDMA_U8(0x25, 7, 7))                                            \
    F(path_bits, RDMA_U8(0x25, 6, 0))                                          \
    F(dlid, RDMA_BE16(0x26, 15, 0))                                            \
    F(ack_timeout, RDMA_U8(0x28, 7, 3))                                        \
    F(link_type, RDMA_U8(0x28, 2, 0))                                          \
    F(gid_index, RDMA_U8(0x29, 6, 0))                                          \
    F(static_rate, RDMA_U8(0x2a, 3, 0))                                        \
    F(hop_limit, RDMA_U8(0x2b, 7, 0))                                          \
    /* mlx4_ib does not mask the flow label, and UCX sets all of its 32 bits.  \
     */                                                                        \
    F(ignored_flow_bits, RDMA_BE32(0x2c, 31, 28))                              \
    F(traffic_class, RDMA_BE32(0x2c, 27, 20))                                  \
    F(flow_label, RDMA_BE32(0x2c, 19, 0))                                      \
    F(dgid, RDMA_BYTES(0x30, 16))                                              \
    F(data_queue, RDMA_U8(0x40, 7, 7))                                         \
    F(port_index, RDMA_U8(0x40, 6, 6))                                         \
    F(sl, RDMA_U8(0x40, 5, 2))                                                 \
    F(schedule_policy, RDMA_U8(0x40, 1, 0))                                    \
    F(priority, RDMA_U8(0x40, 5, 3))                                           \
    F(vlan_index, RDMA_U8(0x41, 6, 0))                                         \
    F(force_tag, RDMA_U8(0x42, 7, 3))                                          \
    F(rss_table, RDMA_BE32(0x44, 27, 0))                                       \
    F(destination_mac, RDMA_BE64(0x44, 47, 0))                                 \
    F(alternate_path, RDMA_BYTES(0x4c, 44))                                    \
    F(rss_udp_base, RDMA_BE32(0x78, 23, 0))                                    \
    F(rnr_retry, RDMA_BE32(0x78, 15, 13))                                      \
    F(fast_registration, RDMA_BE32(0x78, 11, 11))                              \
    F(udp_source_port, RDMA_BE16(0x88, 15, 0))                                 \
    F(xrc_domain, RDMA_BE32(0xa0, 15, 0))                                      \
    F(record_address, RDMA_BE64(0xa8, 63, 0))                                  \
    F(keep_tag, RDMA_BE32(0xc8, 30, 30))                                       \
    F(keep_fcs, RDMA_BE32(0xc8, 29, 29))                                       \
    F(inline_receive, RDMA_BE32(0xc8, 25, 25))                                 \
    F(log_pages, RDMA_U8(0xd0, 5, 0))                                          \
    F(mtt_offset, RDMA_BE64(0xd0, 39, 0))
RDMA_LAYOUT(mlx4_qp_context, 0x100, MLX4_QP_CONTEXT_FIELDS);

/* The alternate path is laid out like the primary one, which starts here. */
#define MLX4_PRIMARY_PATH_OFFSET 0x20

/*
 * From CONF_SPECIAL_QP's base: QP 0 of both ports, then QP 1 of both, then with
 * this operation modifier their raw Ethertype QPs.
 */
#define MLX4_WITH_RAW_QPS      4
#define MLX4_SPECIAL_ALIGNMENT 8

/* The status of an MPT. */
#define MLX4_MPT_VALID 0x0
#define MLX4_MPT_FREE  0x3

#define MLX4_MPT_FIELDS(F)                                                     \
    MELLANOX_MPT_FIELDS(F)                                                     \
    F(qpn, RDMA_BE32(0x04, 31, 8))                                             \
    F(binds_to_qp, RDMA_BE32(0x04, 7, 7))                                      \
    F(remote_access, RDMA_BE32(0x0c, 28, 28))                                  \
    F(fast_registration, RDMA_BE32(0x0c, 27, 27))                              \
    F(invalidation, RDMA_BE32(0x0c, 25, 24))                                   \
    F(region_key, RDMA_BE32(0x20, 31, 0))                                      \
    F(window_count, RDMA_BE32(0x24, 23, 0))                                    \
    F(mtt_offset, RDMA_BE64(0x2c, 39, 0))                                      \
    F(mtt_count, RDMA_BE32(0x34, 31, 0))                                       \
    F(page_shift, RDMA_BE32(0x38, 5, 0))
RDMA_LAYOUT(mlx4_mpt, 0x40, MLX4_MPT_FIELDS);

#define MLX4_GROUP_MEMBER_FIELDS(F)                                            \
    F(block_loopback, RDMA_BE32(0x00, 30, 30))                                 \
    F(qpn, RDMA_BE32(0x00, 23, 0))
RDMA_LAYOUT(mlx4_group_member, 4, MLX4_GROUP_MEMBER_FIELDS);

#endif
