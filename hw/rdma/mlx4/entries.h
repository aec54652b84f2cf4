/*
 * ConnectX's registers and doorbells, and the entries of its queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX4_ENTRIES_H
#define HW_RDMA_MLX4_ENTRIES_H

#include "hw/rdma/mellanox-formats.h"

/* Registers */

#define MLX4_REGISTER_BAR 0
#define MLX4_UAR_BAR      2

#define MLX4_ERROR_BUFFER_OFFSET    0x1f020
#define MLX4_CLOCK_OFFSET           0x78f50 /* processes map its page */
#define MLX4_MSIX_TABLE_OFFSET      0x7c000
#define MLX4_MSIX_PBA_OFFSET        0x7d000
#define MLX4_CLEAR_INTERRUPT_OFFSET 0xf0058
#define MLX4_CLEAR_INTERRUPT_SIZE   8

/* Drivers only test the first word, and print the rest. */
#define MLX4_ERROR_BUFFER_FIELDS(F)                                            \
    F(syndrome, RDMA_BE32(0x00, 31, 24))                                       \
    F(major, RDMA_BE16(0x22, 15, 0))                                           \
    F(minor, RDMA_BE16(0x24, 15, 0))                                           \
    F(patch, RDMA_BE16(0x26, 15, 0))
RDMA_LAYOUT(mlx4_error_buffer, 0x40, MLX4_ERROR_BUFFER_FIELDS);

#define MLX4_CLOCK_FIELDS(F) F(cycles, RDMA_BE64(0x00, 47, 0))
RDMA_LAYOUT(mlx4_clock, 8, MLX4_CLOCK_FIELDS);

/* Doorbells, by their offset in a UAR page */

#define MLX4_SEND_DOORBELL      0x14
#define MLX4_CQ_DOORBELL        0x20
#define MLX4_EQ_DOORBELLS       0x800
#define MLX4_EQ_DOORBELL_STRIDE 8
#define MLX4_EQS_PER_UAR        4

#define MLX4_SEND_DOORBELL_FIELDS(F) F(qpn, RDMA_BE32(0x00, 31, 8))
RDMA_LAYOUT(mlx4_send_doorbell, 4, MLX4_SEND_DOORBELL_FIELDS);

#define MLX4_EQ_DOORBELL_FIELDS(F)                                             \
    F(arm, RDMA_BE32(0x00, 31, 31))                                            \
    F(consumed, RDMA_BE32(0x00, 23, 0))
RDMA_LAYOUT(mlx4_eq_doorbell, 4, MLX4_EQ_DOORBELL_FIELDS);

/*
 * BlueFlame pages follow the UARs, one for each. A driver copies a WQE to
 * either half of a register; the copy's second word is like a send doorbell.
 */
#define MLX4_LOG_BLUEFLAME_REGISTER 9
#define MLX4_BLUEFLAME_HALF         (1 << (MLX4_LOG_BLUEFLAME_REGISTER - 1))
#define MLX4_BLUEFLAME_DOORBELL     4

/* Work queue entries */

/* keep_slid and omit_icrc are the MLX transport's. */
#define MLX4_CONTROL_FIELDS(F)                                                 \
    F(owner, RDMA_U8(0x00, 7, 7))                                              \
    F(opcode, RDMA_BE32(0x00, 4, 0))                                           \
    F(fence, RDMA_BE32(0x04, 6, 6))                                            \
    F(units, RDMA_BE32(0x04, 5, 0))                                            \
    F(srqn, RDMA_BE32(0x08, 31, 8))                                            \
    F(keep_slid, RDMA_BE32(0x08, 16, 16))                                      \
    F(strong_order, RDMA_BE32(0x08, 7, 7))                                     \
    F(omit_icrc, RDMA_BE32(0x08, 4, 4))                                        \
    F(signaled, RDMA_BE32(0x08, 3, 2))                                         \
    F(solicited, RDMA_BE32(0x08, 1, 1))                                        \
    F(immediate, RDMA_BE32(0x0c, 31, 0))
RDMA_LAYOUT(mlx4_control, 0x10, MLX4_CONTROL_FIELDS);

#define MLX4_RIGHTS_FIELDS(F)                                                  \
    F(remote_atomic, RDMA_BE32(0x00, 31, 31))                                  \
    F(remote_write, RDMA_BE32(0x00, 30, 30))                                   \
    F(remote_read, RDMA_BE32(0x00, 29, 29))

#define MLX4_BIND_FIELDS(F)                                                    \
    MLX4_RIGHTS_FIELDS(F)                                                      \
    F(type_2, RDMA_BE32(0x04, 31, 31))                                         \
    F(zero_based, RDMA_BE32(0x04, 30, 30))                                     \
    F(key, RDMA_BE32(0x08, 31, 0))                                             \
    F(region_key, RDMA_BE32(0x0c, 31, 0))                                      \
    F(start, RDMA_BE64(0x10, 63, 0))                                           \
    F(length, RDMA_BE64(0x18, 63, 0))
RDMA_LAYOUT(mlx4_bind, 0x20, MLX4_BIND_FIELDS);

#define MLX4_FAST_REGISTER_FIELDS(F)                                           \
    MLX4_RIGHTS_FIELDS(F)                                                      \
    F(local_write, RDMA_BE32(0x00, 28, 28))                                    \
    F(local_read, RDMA_BE32(0x00, 27, 27))                                     \
    F(key, RDMA_BE32(0x04, 31, 0))                                             \
    F(page_list, RDMA_BE64(0x08, 63, 0))                                       \
    F(start, RDMA_BE64(0x10, 63, 0))                                           \
    F(length, RDMA_BE64(0x18, 63, 0))                                          \
    F(page_shift, RDMA_BE32(0x24, 5, 0))
RDMA_LAYOUT(mlx4_fast_register, 0x30, MLX4_FAST_REGISTER_FIELDS);

#define MLX4_INVALIDATE_FIELDS(F) F(key, RDMA_BE32(0x08, 31, 0))
RDMA_LAYOUT(mlx4_invalidate, 0x20, MLX4_INVALIDATE_FIELDS);

/* Completion queue entries; a send's has the opcode of its WQE. */

typedef enum Mlx4CqeOpcode {
    MLX4_CQE_WRITE_IMMEDIATE = 0x00,
    MLX4_CQE_SEND = 0x01,
    MLX4_CQE_SEND_IMMEDIATE = 0x02,
    MLX4_CQE_SEND_INVALIDATE = 0x03,
    MLX4_CQE_RESIZE = 0x16,
    MLX4_CQE_ERROR = 0x1e,
} Mlx4CqeOpcode;

/* Without an immediate, that field has the P_Key's index. */
#define MLX4_CQE_FIELDS(F)                                                     \
    F(qpn, RDMA_BE32(0x00, 23, 0))                                             \
    F(immediate, RDMA_BE32(0x04, 31, 0))                                       \
    F(has_grh, RDMA_BE32(0x08, 31, 31))                                        \
    F(path_bits, RDMA_BE32(0x08, 30, 24))                                      \
    F(source_qpn, RDMA_BE32(0x08, 23, 0))                                      \
    F(sl, RDMA_BE16(0x0c, 15, 12))                                             \
    F(slid, RDMA_BE16(0x0e, 15, 0))                                            \
    F(byte_count, RDMA_BE32(0x14, 31, 0))                                      \
    F(wqe_index, RDMA_BE16(0x18, 15, 0))                                       \
    F(vendor_error, RDMA_U8(0x1a, 7, 0))                                       \
    F(syndrome, RDMA_U8(0x1b, 7, 0))                                           \
    F(owner, RDMA_U8(0x1f, 7, 7))                                              \
    F(is_send, RDMA_U8(0x1f, 6, 6))                                            \
    F(opcode, RDMA_U8(0x1f, 4, 0))
RDMA_LAYOUT(mlx4_cqe, 0x20, MLX4_CQE_FIELDS);

/* In a CQ with timestamps; the high part replaces the SL and the SLID. */
#define MLX4_CQE_TIME_FIELDS(F)                                                \
    F(high, RDMA_BE32(0x0c, 31, 0))                                            \
    F(low, RDMA_BE16(0x1d, 15, 0))
RDMA_LAYOUT(mlx4_cqe_time, 0x20, MLX4_CQE_TIME_FIELDS);

/* Event queue entries that mthca lacks */

#define MLX4_EVENT_PORT_MANAGEMENT 0x1d
#define MLX4_GUIDS_CHANGED         0x14 /* subtypes */
#define MLX4_PORT_INFO_CHANGED     0x15
#define MLX4_PKEYS_CHANGED         0x16

#define MLX4_PORT_INFO_EQE_FIELDS(F)                                           \
    MELLANOX_EQE_FIELDS(F)                                                     \
    F(port, RDMA_U8(0x07, 7, 0))                                               \
    F(sm_lid, RDMA_BE16(0x08, 15, 0))                                          \
    F(lid, RDMA_BE16(0x0a, 15, 0))                                             \
    F(sm_sl_changed, RDMA_BE32(0x0c, 4, 4))                                    \
    F(reregister, RDMA_BE32(0x0c, 3, 3))                                       \
    F(lid_changed, RDMA_BE32(0x0c, 2, 2))                                      \
    F(gid_prefix_changed, RDMA_BE32(0x0c, 1, 1))                               \
    F(sm_lid_changed, RDMA_BE32(0x0c, 0, 0))                                   \
    F(sm_sl, RDMA_U8(0x13, 3, 0))                                              \
    F(gid_prefix, RDMA_BE64(0x14, 63, 0))
RDMA_LAYOUT(mlx4_port_info_eqe, 0x20, MLX4_PORT_INFO_EQE_FIELDS);

#define MLX4_PORT_TABLE_EQE_FIELDS(F)                                          \
    MELLANOX_EQE_FIELDS(F)                                                     \
    F(port, RDMA_U8(0x07, 7, 0))                                               \
    F(block, RDMA_BE32(0x08, 31, 0))                                           \
    F(changed_entries, RDMA_BE32(0x0c, 31, 0))
RDMA_LAYOUT(mlx4_port_table_eqe, 0x20, MLX4_PORT_TABLE_EQE_FIELDS);

#endif
