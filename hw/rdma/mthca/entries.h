/*
 * InfiniHost's doorbells, work queue entries and completions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MTHCA_ENTRIES_H
#define HW_RDMA_MTHCA_ENTRIES_H

#include "hw/rdma/field.h"

/* Doorbells: two words each, at this index times their size in a UAR. */

typedef enum MthcaDoorbell {
    MTHCA_SEND_DOORBELL = 2,
    MTHCA_RECEIVE_DOORBELL, /* Tavor */
    MTHCA_CQ_DOORBELL,
    MTHCA_EQ_DOORBELL, /* Tavor */
    MTHCA_DOORBELL_COUNT,
} MthcaDoorbell;

#define MTHCA_DOORBELL_SIZE 8

/* It describes the first WQE, as each WQE describes the one after it. */
#define MTHCA_SEND_DOORBELL_FIELDS(F)                                          \
    F(fence, RDMA_BE32(0x00, 5, 5))                                            \
    F(opcode, RDMA_BE32(0x00, 4, 0))                                           \
    F(qpn, RDMA_BE32(0x04, 31, 8))                                             \
    F(units, RDMA_BE32(0x04, 5, 0))
RDMA_LAYOUT(mthca_send_doorbell, 8, MTHCA_SEND_DOORBELL_FIELDS);

#define MTHCA_TAVOR_SEND_FIELDS(F)                                             \
    MTHCA_SEND_DOORBELL_FIELDS(F)                                              \
    F(address_by_64, RDMA_BE32(0x00, 31, 6))
RDMA_LAYOUT(mthca_tavor_send, 8, MTHCA_TAVOR_SEND_FIELDS);

#define MTHCA_MEMFREE_SEND_FIELDS(F)                                           \
    MTHCA_SEND_DOORBELL_FIELDS(F)                                              \
    F(count, RDMA_BE32(0x00, 31, 24))                                          \
    F(first, RDMA_BE32(0x00, 23, 8))
RDMA_LAYOUT(mthca_memfree_send, 8, MTHCA_MEMFREE_SEND_FIELDS);

/* Without units, the number is an SRQ's. A count of 0 is the largest. */
#define MTHCA_RECEIVE_DOORBELL_FIELDS(F)                                       \
    F(address_by_64, RDMA_BE32(0x00, 31, 6))                                   \
    F(units, RDMA_BE32(0x00, 5, 0))                                            \
    F(number, RDMA_BE32(0x04, 31, 8))                                          \
    F(count, RDMA_BE32(0x04, 7, 0))
RDMA_LAYOUT(mthca_receive_doorbell, 8, MTHCA_RECEIVE_DOORBELL_FIELDS);

/* Tavor's commands to a CQ or an EQ. */
typedef enum MthcaRingCommand {
    MTHCA_ADD_CONSUMED = 1, /* the parameter is one less than the number */
    MTHCA_ARM = 2,
    MTHCA_CQ_ARM_SOLICITED = 3,
    MTHCA_EQ_DISARM_CQ = 3,
    MTHCA_SET_CONSUMED = 4,
} MthcaRingCommand;

#define MTHCA_RING_DOORBELL_FIELDS(F)                                          \
    F(command, RDMA_BE32(0x00, 27, 24))                                        \
    F(number, RDMA_BE32(0x00, 23, 0))                                          \
    F(parameter, RDMA_BE32(0x04, 31, 0))
RDMA_LAYOUT(mthca_ring_doorbell, 8, MTHCA_RING_DOORBELL_FIELDS);

/* Work queue entries */

#define MTHCA_WQE_ALIGNMENT 64

/* The first segment of every WQE. The MLX transport has keep_slid. */
#define MTHCA_CONTROL_FIELDS(F)                                                \
    F(next_address_by_64, RDMA_BE32(0x00, 31, 6))                              \
    F(next_opcode, RDMA_BE32(0x00, 4, 0))                                      \
    F(next_has_doorbell, RDMA_BE32(0x04, 7, 7))                                \
    F(next_fence, RDMA_BE32(0x04, 6, 6))                                       \
    F(next_units, RDMA_BE32(0x04, 5, 0))                                       \
    F(keep_slid, RDMA_BE32(0x08, 16, 16))                                      \
    F(signaled, RDMA_BE32(0x08, 3, 3))                                         \
    F(solicited, RDMA_BE32(0x08, 1, 1))                                        \
    F(immediate, RDMA_BE32(0x0c, 31, 0))
RDMA_LAYOUT(mthca_control, 0x10, MTHCA_CONTROL_FIELDS);

/* Tavor's datagram segment points to the address that others hold. */
#define MTHCA_TAVOR_DATAGRAM_FIELDS(F)                                         \
    F(key, RDMA_BE32(0x04, 31, 0))                                             \
    F(address, RDMA_BE64(0x08, 63, 0))                                         \
    F(qpn, RDMA_BE32(0x20, 23, 0))                                             \
    F(qkey, RDMA_BE32(0x24, 31, 0))
RDMA_LAYOUT(mthca_tavor_datagram, 0x30, MTHCA_TAVOR_DATAGRAM_FIELDS);

/* Completions. The driver hands an entry back by setting its owner bit. */

#define MTHCA_ENTRY_SIZE 0x20 /* of events too */

#define MTHCA_CQE_RECEIVE_ERROR 0xfe
#define MTHCA_CQE_SEND_ERROR    0xff

#define MTHCA_ANY_CQE_FIELDS(F)                                                \
    F(qpn, RDMA_BE32(0x00, 23, 0))                                             \
    F(wqe, RDMA_BE32(0x18, 31, 0))                                             \
    F(opcode, RDMA_U8(0x1c, 7, 0))                                             \
    F(owner, RDMA_U8(0x1f, 7, 7))

/* A receive's opcode is that of its last packet. */
#define MTHCA_CQE_FIELDS(F)                                                    \
    MTHCA_ANY_CQE_FIELDS(F)                                                    \
    F(source_qpn, RDMA_BE32(0x08, 23, 0))                                      \
    F(sl, RDMA_U8(0x0c, 7, 4))                                                 \
    F(has_grh, RDMA_U8(0x0d, 7, 7))                                            \
    F(path_bits, RDMA_U8(0x0d, 6, 0))                                          \
    F(slid, RDMA_BE16(0x0e, 15, 0))                                            \
    F(immediate, RDMA_BE32(0x10, 31, 0))                                       \
    F(pkey_index, RDMA_BE32(0x10, 31, 16))                                     \
    F(byte_count, RDMA_BE32(0x14, 31, 0))                                      \
    F(is_send, RDMA_U8(0x1d, 7, 7))
RDMA_LAYOUT(mthca_cqe, MTHCA_ENTRY_SIZE, MTHCA_CQE_FIELDS);

/*
 * To Tavor's driver, the counter is how many further doorbells' WQEs it is to
 * flush. A real card was seen to set the mark; no driver reads it.
 */
#define MTHCA_ERROR_CQE_FIELDS(F)                                              \
    MTHCA_ANY_CQE_FIELDS(F)                                                    \
    F(syndrome, RDMA_U8(0x10, 7, 0))                                           \
    F(vendor_error, RDMA_U8(0x11, 7, 0))                                       \
    F(counter, RDMA_BE16(0x12, 15, 0))                                         \
    F(mark, RDMA_U8(0x1d, 4, 4))
RDMA_LAYOUT(mthca_error_cqe, MTHCA_ENTRY_SIZE, MTHCA_ERROR_CQE_FIELDS);

#endif
