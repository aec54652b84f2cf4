/*
 * The entries of work, completion and event queues. The driver clears the valid
 * bit of each entry that it consumes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_NES_ENTRIES_H
#define HW_RDMA_NES_ENTRIES_H

#include "hw/rdma/nes/registers.h"

#define NES_WQE_SIZE     128
#define NES_NIC_WQE_SIZE 64

typedef enum NesSendOpcode {
    NES_OP_WRITE = 0,
    NES_OP_READ = 1,
    NES_OP_SEND = 3,
    NES_OP_SEND_INVALIDATE = 4,
    NES_OP_SEND_SOLICITED = 5,
    NES_OP_SEND_SOLICITED_INVALIDATE = 6,
    NES_OP_FAST_REGISTER = 9,
    NES_OP_INVALIDATE = 10,
    NES_OP_READ_INVALIDATE = 11,
    NES_OP_NOP = 12,
} NesSendOpcode;

/* A WQE has no count of SGEs: they end where its length is reached. */
#define NES_MAX_SGES 4
#define NES_SGE_FIELDS(F)                                                      \
    F(address, NES_PAIR(0))                                                    \
    F(length, NES_WORD(2))                                                     \
    F(stag, NES_WORD(3))
RDMA_LAYOUT(nes_sge, 16, NES_SGE_FIELDS);

#define NES_WQE_FIELDS(F)                                                      \
    F(length, NES_WORD(1))                                                     \
    F(cookie, NES_PAIR(2))
RDMA_LAYOUT(nes_wqe, NES_WQE_SIZE, NES_WQE_FIELDS);

#define NES_RECEIVE_FIELDS(F) F(sges, RDMA_BYTES(32, 64))
RDMA_LAYOUT(nes_receive, NES_WQE_SIZE, NES_RECEIVE_FIELDS);

#define NES_SEND_FIELDS(F)                                                     \
    F(opcode, NES_BITS(0, 5, 0))                                               \
    F(streaming, NES_BIT(0, 23))                                               \
    F(is_inline, NES_BIT(0, 28))                                               \
    F(read_fence, NES_BIT(0, 29))                                              \
    F(local_fence, NES_BIT(0, 30))                                             \
    F(signaled, NES_BIT(0, 31))                                                \
    F(local_stag, NES_WORD(6))                                                 \
    F(invalidate_stag, NES_WORD(7))                                            \
    F(remote_address, NES_PAIR(8))                                             \
    F(remote_length, NES_WORD(10))                                             \
    F(remote_stag, NES_WORD(11))                                               \
    F(inline_data, RDMA_BYTES(48, 64))                                         \
    F(sges, RDMA_BYTES(64, 64))
RDMA_LAYOUT(nes_send, NES_WQE_SIZE, NES_SEND_FIELDS);

#define NES_HUGE_PAGE_SHIFT 21
#define NES_FAST_REGISTER_FIELDS(F)                                            \
    F(zero_based, NES_BIT(0, 6))                                               \
    F(huge_pages, NES_BIT(0, 7))                                               \
    F(rights, NES_BITS(0, 20, 16))                                             \
    F(stag, NES_WORD(7))                                                       \
    F(length, RDMA_LE64(32, 39, 0))                                            \
    F(start, NES_PAIR(10))                                                     \
    F(list, NES_PAIR(12))                                                      \
    F(list_bytes, NES_WORD(14))
RDMA_LAYOUT(nes_fast_register, NES_WQE_SIZE, NES_FAST_REGISTER_FIELDS);

/* Also the control QP's. */
#define NES_CQE_FLUSHED 0x00010001
#define NES_CQE_FIELDS(F)                                                      \
    F(length, NES_WORD(0))                                                     \
    F(cookie, NES_PAIR(2))                                                     \
    F(invalidated_stag, NES_WORD(4))                                           \
    F(qp, NES_WORD(5))                                                         \
    F(code, NES_WORD(6))                                                       \
    F(minor_code, NES_BITS(6, 15, 0))                                          \
    F(major_code, NES_BITS(6, 31, 16))                                         \
    F(invalidated, NES_BIT(7, 6))                                              \
    F(error, NES_BIT(7, 7))                                                    \
    F(send, NES_BIT(7, 8))                                                     \
    F(solicited, NES_BIT(7, 9))                                                \
    F(valid, NES_BIT(7, 31))
RDMA_LAYOUT(nes_cqe, 32, NES_CQE_FIELDS);

/* Up to five fragments, with lengths of 16 bits and addresses of 64. */
#define NES_NIC_FRAGMENTS 5
#define NES_NIC_SEND_FIELDS(F)                                                 \
    F(mss, NES_BITS(0, 15, 0))                                                 \
    F(segment, NES_BIT(0, 22))                                                 \
    F(insert_tag, NES_BIT(0, 23))                                              \
    F(no_checksums, NES_BIT(0, 30))                                            \
    F(signaled, NES_BIT(0, 31))                                                \
    F(length, NES_WORD(1))                                                     \
    F(tcp_words, NES_BITS(2, 3, 0))                                            \
    F(tcp_offset, NES_BITS(2, 15, 4))                                          \
    F(tag, NES_BITS(3, 15, 0))                                                 \
    F(lengths, RDMA_BYTES(14, 10))                                             \
    F(addresses, RDMA_BYTES(24, 40))
RDMA_LAYOUT(nes_nic_send, NES_NIC_WQE_SIZE, NES_NIC_SEND_FIELDS);

#define NES_NIC_RECEIVE_FRAGMENTS 4
#define NES_NIC_RECEIVE_FIELDS(F)                                              \
    F(lengths, RDMA_BYTES(0, 8))                                               \
    F(addresses, RDMA_BYTES(8, 32))
RDMA_LAYOUT(nes_nic_receive, NES_NIC_WQE_SIZE, NES_NIC_RECEIVE_FIELDS);

typedef enum NesPacketType {
    NES_PACKET_OTHER = 0x0000,
    NES_PACKET_IPV4 = 0x0010,
    NES_PACKET_TCP = 0x0110,
    NES_PACKET_UDP = 0x0210,
    NES_PACKET_ACCELERATED = 0xc112, /* TCP to a port in the APBVT */
} NesPacketType;

#define NES_NIC_CQE_FIELDS(F)                                                  \
    F(qp, NES_WORD(0))                                                         \
    F(rcv_nxt, NES_WORD(1))                                                    \
    F(type, NES_BITS(2, 15, 0))                                                \
    F(tag, NES_BITS(2, 31, 16))                                                \
    F(length, NES_BITS(3, 15, 0))                                              \
    F(bad_ip_checksum, NES_BIT(3, 17))                                         \
    F(bad_checksum, NES_BIT(3, 18))                                            \
    F(bad_wqe, NES_BIT(3, 19))                                                 \
    F(send, NES_BIT(3, 24))                                                    \
    F(has_qp, NES_BIT(3, 29))                                                  \
    F(has_tag, NES_BIT(3, 30))                                                 \
    F(valid, NES_BIT(3, 31))
RDMA_LAYOUT(nes_nic_cqe, 16, NES_NIC_CQE_FIELDS);

#define NES_CEQE_FIELDS(F)                                                     \
    F(cookie, RDMA_LE64(0, 62, 0))                                             \
    F(valid, NES_BIT(1, 31))
RDMA_LAYOUT(nes_ceqe, 8, NES_CEQE_FIELDS);

typedef enum NesTcpState {
    NES_TCP_NONE = 0,
    NES_TCP_CLOSED = 1,
    NES_TCP_ESTABLISHED = 5,
    NES_TCP_CLOSE_WAIT = 6,
    NES_TCP_FIN_WAIT_1 = 7,
    NES_TCP_CLOSING = 8,
    NES_TCP_LAST_ACK = 9,
    NES_TCP_FIN_WAIT_2 = 10,
    NES_TCP_TIME_WAIT = 11,
} NesTcpState;

typedef enum NesEvent {
    NES_AE_UNALLOCATED_STAG = 0x0102,
    NES_AE_INVALID_STAG = 0x0103,
    NES_AE_BAD_PD = 0x0105,
    NES_AE_BAD_STAG_KEY = 0x0106,
    NES_AE_BOUNDS_VIOLATION = 0x0108,
    NES_AE_RIGHTS_VIOLATION = 0x0109,
    NES_AE_OFFSET_WRAP = 0x010a,
    NES_AE_REGISTER_VALID_STAG = 0x010c,
    NES_AE_CANNOT_INVALIDATE = 0x0112,
    NES_AE_BAD_CLOSE = 0x0201,
    NES_AE_BAD_LLP_CLOSE = 0x0202,
    NES_AE_CQ_ERROR = 0x0203,
    NES_AE_READ_WHILE_ORD_ZERO = 0x0205,
    NES_AE_MSN_GAP = 0x0301,
    NES_AE_MSN_RANGE = 0x0302,
    NES_AE_MESSAGE_TOO_LONG = 0x0303,
    NES_AE_BAD_DDP_VERSION = 0x0304,
    NES_AE_BAD_MESSAGE_OFFSET = 0x0305,
    NES_AE_NO_BUFFER = 0x0306,
    NES_AE_BAD_QUEUE_NUMBER = 0x0307,
    NES_AE_NO_LAST_FLAG = 0x0308,
    NES_AE_BAD_RDMAP_VERSION = 0x0311,
    NES_AE_UNEXPECTED_OPCODE = 0x0312,
    NES_AE_BAD_READ_REQUEST = 0x0313,
    NES_AE_BAD_WRITE_OR_RESPONSE = 0x0314,
    NES_AE_CLOSE_COMPLETE = 0x0501,
    NES_AE_CONNECTION_RESET = 0x0502,
    NES_AE_FIN_RECEIVED = 0x0503,
    NES_AE_BAD_FRAMING = 0x0504,
    NES_AE_BAD_CRC = 0x0505,
    NES_AE_SEGMENT_TOO_LARGE = 0x0506,
    NES_AE_SEGMENT_TOO_SMALL = 0x0507,
    NES_AE_TERMINATE_RECEIVED = 0x0509,
    NES_AE_TOO_MANY_RETRIES = 0x050a,
    NES_AE_RESET_SENT = 0x0601,
    NES_AE_TERMINATE_SENT = 0x0602,
    NES_AE_CATASTROPHIC = 0x0700,
} NesEvent;

#define NES_AEQE_FIELDS(F)                                                     \
    F(token, NES_PAIR(0))                                                      \
    F(number, NES_WORD(2))                                                     \
    F(event, NES_BITS(3, 15, 0))                                               \
    F(of_qp, NES_BIT(3, 16))                                                   \
    F(of_cq, NES_BIT(3, 17))                                                   \
    F(of_sq, NES_BIT(3, 18))                                                   \
    F(inbound_rdma, NES_BIT(3, 19))                                            \
    F(state, NES_BITS(3, 22, 20))                                              \
    F(tcp_state, NES_BITS(3, 27, 24))                                          \
    F(has_fpdu, NES_BIT(3, 29))                                                \
    F(valid, NES_BIT(3, 31))
RDMA_LAYOUT(nes_aeqe, 16, NES_AEQE_FIELDS);

#endif
