/*
 * The formats of the initialisation segment, the command queue and events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_INTERFACE_H
#define HW_RDMA_MLX5_INTERFACE_H

#include "hw/rdma/mlx5/formats.h"

/* The BAR: the segment, the MSI-X tables, and then UAR n at page n. */
#define MLX5_MSIX_TABLE_OFFSET 0x2000
#define MLX5_MSIX_PBA_OFFSET   0x3000
#define MLX5_FIRST_UAR         4
#define MLX5_LOG_UARS          13

typedef enum Mlx5Interface {
    MLX5_INTERFACE_FULL = 0,
    MLX5_INTERFACE_DISABLED = 1,
    MLX5_INTERFACE_RESET = 7,
} Mlx5Interface;

#define MLX5_SEGMENT_FIELDS(F)                                                 \
    F(minor, RDMA_BE32(0x00, 31, 16))                                          \
    F(major, RDMA_BE32(0x00, 15, 0))                                           \
    F(command_revision, RDMA_BE32(0x04, 31, 16))                               \
    F(patch, RDMA_BE32(0x04, 15, 0))                                           \
    F(queue_page, RDMA_BE64(0x10, 63, 12))                                     \
    F(interface, RDMA_BE32(0x14, 10, 8))                                       \
    F(log_slots, RDMA_BE32(0x14, 7, 4))                                        \
    F(log_stride, RDMA_BE32(0x14, 3, 0))                                       \
    F(doorbell, RDMA_BE32(0x18, 31, 0))                                        \
    F(can_reset, RDMA_BE32(0x1fc, 30, 30))                                     \
    F(health_version, RDMA_BE32(0x230, 31, 0))                                 \
    F(health_device, RDMA_BE32(0x234, 31, 0))                                  \
    F(wants_reset, RDMA_U8(0x238, 7, 7))                                       \
    F(health_syndrome, RDMA_U8(0x23d, 7, 0))                                   \
    F(clock, RDMA_BE64(0x1000, 63, 0))                                         \
    F(health_counter, RDMA_BE32(0x1010, 23, 0))
RDMA_LAYOUT(mlx5_segment, 0x1018, MLX5_SEGMENT_FIELDS);

typedef enum Mlx5Delivery {
    MLX5_DELIVERED = 0x00,
    MLX5_BAD_TOKEN = 0x02,
    MLX5_BAD_BLOCK_NUMBER = 0x03,
    MLX5_BAD_OUTPUT_POINTER = 0x04,
    MLX5_BAD_INPUT_POINTER = 0x05,
    MLX5_BAD_INPUT_LENGTH = 0x07,
    MLX5_BAD_OUTPUT_LENGTH = 0x08,
    MLX5_BAD_DESCRIPTOR = 0x10,
} Mlx5Delivery;

#define MLX5_PCI_COMMAND 7 /* a slot's type */

#define MLX5_SLOT_FIELDS(F)                                                    \
    F(type, RDMA_U8(0x00, 7, 0))                                               \
    F(input_length, RDMA_BE32(0x04, 31, 0))                                    \
    F(input_pointer, RDMA_BE64(0x08, 63, 0))                                   \
    F(input, RDMA_BYTES(0x10, MLX5_HEADER_SIZE))                               \
    F(opcode, RDMA_BE16(0x10, 15, 0))                                          \
    F(output, RDMA_BYTES(0x20, MLX5_HEADER_SIZE))                              \
    F(status, RDMA_U8(0x20, 7, 0))                                             \
    F(syndrome, RDMA_BE32(0x24, 31, 0))                                        \
    F(output_pointer, RDMA_BE64(0x30, 63, 0))                                  \
    F(output_length, RDMA_BE32(0x38, 31, 0))                                   \
    F(token, RDMA_U8(0x3c, 7, 0))                                              \
    F(delivery, RDMA_U8(0x3f, 7, 1))                                           \
    F(owned_by_device, RDMA_U8(0x3f, 0, 0))
RDMA_LAYOUT(mlx5_slot, 0x40, MLX5_SLOT_FIELDS);

#define MLX5_BLOCK_DATA 512

/* What follows the data of each block of a chain. */
#define MLX5_LINK_FIELDS(F)                                                    \
    F(next, RDMA_BE64(0x30, 63, 0))                                            \
    F(number, RDMA_BE32(0x38, 31, 0))                                          \
    F(token, RDMA_U8(0x3d, 7, 0))
RDMA_LAYOUT(mlx5_link, 0x40, MLX5_LINK_FIELDS);

/* In a UAR. */
#define MLX5_CQ_DOORBELL        0x20
#define MLX5_EQ_ARM_DOORBELL    0x40
#define MLX5_EQ_UPDATE_DOORBELL 0x48
#define MLX5_SEND_DOORBELLS     0x800
#define MLX5_LOG_SEND_REGISTER  9
/* Each register has two halves, which a driver uses in turn. */
#define MLX5_SEND_DOORBELL_STRIDE (1 << (MLX5_LOG_SEND_REGISTER - 1))

#define MLX5_CQ_DOORBELL_FIELDS(F)                                             \
    F(sequence, RDMA_BE32(0x00, 29, 28))                                       \
    F(solicited_only, RDMA_BE32(0x00, 24, 24))                                 \
    F(consumed, RDMA_BE32(0x00, 23, 0))                                        \
    F(cqn, RDMA_BE32(0x04, 23, 0))
RDMA_LAYOUT(mlx5_cq_doorbell, 8, MLX5_CQ_DOORBELL_FIELDS);

#define MLX5_EQ_DOORBELL_FIELDS(F)                                             \
    F(eqn, RDMA_BE32(0x00, 31, 24))                                            \
    F(consumed, RDMA_BE32(0x00, 23, 0))
RDMA_LAYOUT(mlx5_eq_doorbell, 4, MLX5_EQ_DOORBELL_FIELDS);

/* What the contexts of CQs and EQs have in common. */
#define MLX5_RING_FIELDS(F)                                                    \
    F(ring_status, MLX5_BODY(0x00, 31, 28))                                    \
    F(ignore_overrun, MLX5_BODY(0x00, 17, 17))                                 \
    F(arming, MLX5_BODY(0x00, 11, 8))                                          \
    F(page_offset, MLX5_BODY(0x08, 11, 6))                                     \
    F(log_size, MLX5_BODY(0x0c, 28, 24))                                       \
    F(uar, MLX5_BODY(0x0c, 23, 0))                                             \
    F(log_page_size, MLX5_BODY(0x18, 28, 24))                                  \
    F(consumed, MLX5_BODY(0x28, 23, 0))                                        \
    F(produced, MLX5_BODY(0x2c, 23, 0))
/* Their page lists follow. */
#define MLX5_RING_MESSAGE_SIZE 0x110

typedef enum Mlx5Arming {
    MLX5_ARMED_SOLICITED = 0x6,
    MLX5_ARMED = 0x9,
    MLX5_FIRED = 0xa,
} Mlx5Arming;

/* Besides the MellanoxEvents. */
#define MLX5_EVENT_PAGE_REQUEST 0x0b

#define MLX5_EQE_FIELDS(F)                                                     \
    F(type, RDMA_U8(0x01, 7, 0))                                               \
    F(subtype, RDMA_U8(0x03, 7, 0))                                            \
    F(owner, RDMA_U8(0x3f, 0, 0))
RDMA_LAYOUT(mlx5_eqe, 0x40, MLX5_EQE_FIELDS);

#define MLX5_QUEUE_EQE_FIELDS(F)                                               \
    MLX5_EQE_FIELDS(F)                                                         \
    F(queue_type, RDMA_U8(0x34, 7, 0))                                         \
    F(number, RDMA_BE32(0x38, 23, 0))
RDMA_LAYOUT(mlx5_queue_eqe, 0x40, MLX5_QUEUE_EQE_FIELDS);

#define MLX5_CQ_ERROR_EQE_FIELDS(F)                                            \
    MLX5_EQE_FIELDS(F)                                                         \
    F(cqn, RDMA_BE32(0x20, 23, 0))                                             \
    F(syndrome, RDMA_U8(0x2b, 7, 0))
RDMA_LAYOUT(mlx5_cq_error_eqe, 0x40, MLX5_CQ_ERROR_EQE_FIELDS);

#define MLX5_COMMAND_EQE_FIELDS(F)                                             \
    MLX5_EQE_FIELDS(F)                                                         \
    F(slots, RDMA_BE32(0x20, 31, 0))
RDMA_LAYOUT(mlx5_command_eqe, 0x40, MLX5_COMMAND_EQE_FIELDS);

#define MLX5_PORT_EQE_FIELDS(F)                                                \
    MLX5_EQE_FIELDS(F)                                                         \
    F(port, RDMA_U8(0x28, 7, 4))
RDMA_LAYOUT(mlx5_port_eqe, 0x40, MLX5_PORT_EQE_FIELDS);

/* A negative count offers pages back. */
#define MLX5_PAGE_EQE_FIELDS(F)                                                \
    MLX5_EQE_FIELDS(F)                                                         \
    F(pages, RDMA_BE32(0x24, 31, 0))
RDMA_LAYOUT(mlx5_page_eqe, 0x40, MLX5_PAGE_EQE_FIELDS);

#endif
