/*
 * What all of mlx5's commands have in common, and its queue entries.
 *
 * A command's layouts count from the start of its message, header included.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_FORMATS_H
#define HW_RDMA_MLX5_FORMATS_H

#include "hw/rdma/command.h"
#include "hw/rdma/mellanox-formats.h"

#define MLX5_HEADER_SIZE 0x10

/* A field of the context, register or page that follows the header. */
#define MLX5_BODY(offset, high, low)                                           \
    RDMA_BE32(MLX5_HEADER_SIZE + (offset), high, low)
#define MLX5_BODY64(offset) RDMA_BE64(MLX5_HEADER_SIZE + (offset), 63, 0)
#define MLX5_BODY_BYTES(offset, size)                                          \
    RDMA_BYTES(MLX5_HEADER_SIZE + (offset), size)

typedef enum Mlx5Status {
    MLX5_OK = 0x00,
    MLX5_INTERNAL_ERR = 0x01,
    MLX5_BAD_OP = 0x02,
    MLX5_BAD_PARAM = 0x03,
    MLX5_BAD_SYS_STATE = 0x04,
    MLX5_BAD_RESOURCE = 0x05,
    MLX5_RESOURCE_BUSY = 0x06,
    MLX5_EXCEED_LIM = 0x08,
    MLX5_BAD_RES_STATE = 0x09,
    MLX5_BAD_INDEX = 0x0a,
    MLX5_NO_RESOURCES = 0x0f,
    MLX5_BAD_QP_STATE = 0x10,
    MLX5_BAD_PKT = 0x30,
    MLX5_BAD_SIZE = 0x40,
    MLX5_BAD_INPUT_LEN = 0x50,
    MLX5_BAD_OUTPUT_LEN = 0x51,
} Mlx5Status;

/* The header of a request. The number is that of an object or a register. */
#define MLX5_ARGUMENTS_FIELDS(F)                                               \
    F(uid, RDMA_BE32(0x00, 15, 0))                                             \
    F(op_mod, RDMA_BE32(0x04, 15, 0))                                          \
    F(number, RDMA_BE32(0x08, 23, 0))
RDMA_LAYOUT(mlx5_arguments, MLX5_HEADER_SIZE, MLX5_ARGUMENTS_FIELDS);

/* The reply of a command that makes an object. */
#define MLX5_CREATED_FIELDS(F) F(created, RDMA_BE32(0x08, 23, 0))
RDMA_LAYOUT(mlx5_created, MLX5_HEADER_SIZE, MLX5_CREATED_FIELDS);

/* A send ring counts blocks, and a WQE takes as many as it needs. */
#define MLX5_SEND_BLOCK   64
#define MLX5_MAX_SEND_WQE 1024

/* Besides the MellanoxSendOpcodes. */
#define MLX5_WQE_LSO 0x0e
#define MLX5_WQE_UMR 0x25

#define MLX5_CONTROL_FIELDS(F)                                                 \
    F(opcode_modifier, RDMA_BE32(0x00, 31, 24))                                \
    F(index, RDMA_BE32(0x00, 23, 8))                                           \
    F(opcode, RDMA_BE32(0x00, 7, 0))                                           \
    F(number, RDMA_BE32(0x04, 31, 8))                                          \
    F(units, RDMA_BE32(0x04, 7, 0))                                            \
    F(fence, RDMA_U8(0x0b, 7, 5))                                              \
    F(signaled, RDMA_U8(0x0b, 3, 3))                                           \
    F(solicited, RDMA_U8(0x0b, 1, 1))                                          \
    F(immediate, RDMA_BE32(0x0c, 31, 0))
RDMA_LAYOUT(mlx5_control, 0x10, MLX5_CONTROL_FIELDS);

/* A send doorbell: the first eight bytes of the last WQE posted. */
#define MLX5_SEND_DOORBELL_FIELDS(F)                                           \
    F(index, RDMA_BE32(0x00, 23, 8))                                           \
    F(opcode, RDMA_BE32(0x00, 7, 0))                                           \
    F(number, RDMA_BE32(0x04, 31, 8))
RDMA_LAYOUT(mlx5_send_doorbell, 8, MLX5_SEND_DOORBELL_FIELDS);

typedef enum Mlx5CqeOpcode {
    MLX5_CQE_REQUESTER = 0x0,
    MLX5_CQE_WRITE_IMMEDIATE = 0x1,
    MLX5_CQE_SEND = 0x2,
    MLX5_CQE_SEND_IMMEDIATE = 0x3,
    MLX5_CQE_SEND_INVALIDATE = 0x4,
    MLX5_CQE_RESIZE = 0x5,
    MLX5_CQE_REQUESTER_ERROR = 0xd,
    MLX5_CQE_RESPONDER_ERROR = 0xe,
    MLX5_CQE_INVALID = 0xf,
} Mlx5CqeOpcode;

/* An error's two codes lie over the timestamp. */
#define MLX5_CQE_FIELDS(F)                                                     \
    F(rss_hash, RDMA_BE32(0x0c, 31, 0))                                        \
    F(rss_hash_type, RDMA_U8(0x10, 7, 0))                                      \
    F(path_bits, RDMA_U8(0x11, 6, 0))                                          \
    F(checksum, RDMA_BE16(0x14, 15, 0))                                        \
    F(slid, RDMA_BE16(0x16, 15, 0))                                            \
    F(grh, RDMA_BE32(0x18, 29, 28))                                            \
    F(sl, RDMA_BE32(0x18, 27, 24))                                             \
    F(source_qpn, RDMA_BE32(0x18, 23, 0))                                      \
    F(l4_ok, RDMA_U8(0x1c, 2, 2))                                              \
    F(l3_ok, RDMA_U8(0x1c, 1, 1))                                              \
    F(l2_ok, RDMA_U8(0x1c, 0, 0))                                              \
    F(ip_fragment, RDMA_U8(0x1d, 7, 7))                                        \
    F(l4_type, RDMA_U8(0x1d, 6, 4))                                            \
    F(l3_type, RDMA_U8(0x1d, 3, 2))                                            \
    F(has_vlan, RDMA_U8(0x1d, 0, 0))                                           \
    F(vlan, RDMA_BE16(0x1e, 15, 0))                                            \
    F(user_index, RDMA_BE32(0x20, 23, 0))                                      \
    F(immediate, RDMA_BE32(0x24, 31, 0))                                       \
    F(byte_count, RDMA_BE32(0x2c, 31, 0))                                      \
    F(timestamp, RDMA_BE64(0x30, 63, 0))                                       \
    F(vendor_error, RDMA_U8(0x36, 7, 0))                                       \
    F(syndrome, RDMA_U8(0x37, 7, 0))                                           \
    F(wqe_opcode, RDMA_BE32(0x38, 31, 24))                                     \
    F(qpn, RDMA_BE32(0x38, 23, 0))                                             \
    F(wqe_counter, RDMA_BE16(0x3c, 15, 0))                                     \
    F(opcode, RDMA_U8(0x3f, 7, 4))                                             \
    F(solicited, RDMA_U8(0x3f, 1, 1))                                          \
    F(owner, RDMA_U8(0x3f, 0, 0))
RDMA_LAYOUT(mlx5_cqe, 0x40, MLX5_CQE_FIELDS);

#endif
