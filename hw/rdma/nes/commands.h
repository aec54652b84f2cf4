/*
 * The WQEs of the control QP, and the contexts that they point at.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_NES_COMMANDS_H
#define HW_RDMA_NES_COMMANDS_H

#include "hw/rdma/nes/registers.h"

#define NES_COMMAND_SIZE 64

typedef enum NesOpcode {
    NES_CREATE_QP = 0x00,
    NES_MODIFY_QP = 0x01,
    NES_DESTROY_QP = 0x02,
    NES_CREATE_CQ = 0x03,
    NES_DESTROY_CQ = 0x05,
    NES_ALLOCATE_STAG = 0x09,
    NES_REGISTER_STAG = 0x0a,
    NES_DEALLOCATE_STAG = 0x0d,
    NES_MANAGE_ARP_CACHE = 0x0f,
    NES_DOWNLOAD_SEGMENT = 0x10,
    NES_CREATE_CEQ = 0x16,
    NES_DESTROY_CEQ = 0x18,
    NES_CREATE_AEQ = 0x19,
    NES_DESTROY_AEQ = 0x1b,
    NES_FLUSH_WQES = 0x22,
    NES_MANAGE_APBVT = 0x23,
    NES_MANAGE_QUAD_HASH = 0x25,
} NesOpcode;

/* Minor codes. The card's own are not public: drivers test the major code. */
#define NES_COMMAND_FAILED 0xffff
typedef enum NesStatus {
    NES_OK,
    NES_INTERNAL_ERROR,
    NES_BAD_OPCODE,
    NES_BAD_PARAMETER,
    NES_BAD_STATE,
    NES_BAD_OBJECT,
    NES_IN_USE,
    NES_NO_RESOURCES,
} NesStatus;

#define NES_COMMAND_FIELDS(F)                                                  \
    F(opcode, NES_BITS(0, 5, 0))                                               \
    F(download_cookie, NES_PAIR(1))                                            \
    F(cookie, NES_PAIR(2))
RDMA_LAYOUT(nes_command, NES_COMMAND_SIZE, NES_COMMAND_FIELDS);

/* What is left of a WQE for RdmaCall.arguments. */
#define NES_ARGUMENTS_FIELDS(F) F(cookie, NES_PAIR(0))
RDMA_LAYOUT(nes_arguments, 8, NES_ARGUMENTS_FIELDS);

typedef enum NesQpType {
    NES_QP_IWARP = 1,
    NES_QP_CONTROL = 4,
    NES_QP_NIC = 5,
} NesQpType;

typedef enum NesQpState {
    NES_STATE_UNCHANGED = 0,
    NES_STATE_IDLE = 1,
    NES_STATE_RTS = 2,
    NES_STATE_CLOSING = 3,
    NES_STATE_TERMINATE = 5,
    NES_STATE_ERROR = 6,
} NesQpState;

/* Also of MANAGE_QUAD_HASH. Words that a command has no use for are stale. */
#define NES_QP_COMMAND_FIELDS(F)                                               \
    F(load_context, NES_BIT(0, 10))                                            \
    F(virtual_rings, NES_BIT(0, 13))                                           \
    F(delete_hash, NES_BIT(0, 14))                                             \
    F(type, NES_BITS(0, 18, 16))                                               \
    F(no_fin, NES_BIT(0, 24))                                                  \
    F(no_terminate, NES_BIT(0, 25))                                            \
    F(state, NES_BITS(0, 30, 28))                                              \
    F(reset, NES_BIT(0, 31))                                                   \
    F(qp, NES_WORD(1))                                                         \
    F(context, NES_PAIR(6))                                                    \
    F(terminate_words, NES_BITS(15, 31, 28))
RDMA_LAYOUT(nes_qp_command, NES_COMMAND_SIZE, NES_QP_COMMAND_FIELDS);

#define NES_FLUSH_FIELDS(F)                                                    \
    F(has_codes, NES_BIT(0, 28))                                               \
    F(sq, NES_BIT(0, 30))                                                      \
    F(rq, NES_BIT(0, 31))                                                      \
    F(qp, NES_WORD(1))                                                         \
    F(sq_code, NES_WORD(8))                                                    \
    F(rq_code, NES_WORD(9))
RDMA_LAYOUT(nes_flush, NES_COMMAND_SIZE, NES_FLUSH_FIELDS);

#define NES_CQ_COMMAND_FIELDS(F)                                               \
    F(needs_acknowledge, NES_BIT(0, 9))                                        \
    F(has_ceq, NES_BIT(0, 10))                                                 \
    F(check_overflow, NES_BIT(0, 12))                                          \
    F(large_list, NES_BIT(0, 14))                                              \
    F(virtual_ring, NES_BIT(0, 15))                                            \
    F(entries, NES_BITS(0, 31, 16))                                            \
    F(cq, NES_BITS(1, 15, 0))                                                  \
    F(ceq, NES_BITS(1, 31, 16))                                                \
    F(address, NES_PAIR(6))                                                    \
    F(event_cookie, NES_PAIR(8))                                               \
    F(doorbell_pd, NES_WORD(10))
RDMA_LAYOUT(nes_cq_command, NES_COMMAND_SIZE, NES_CQ_COMMAND_FIELDS);

#define NES_EQ_COMMAND_FIELDS(F)                                               \
    F(eq, NES_BITS(0, 11, 8))                                                  \
    F(virtual_ring, NES_BIT(0, 15))                                            \
    F(entries, NES_WORD(1))                                                    \
    F(address, NES_PAIR(6))
RDMA_LAYOUT(nes_eq_command, NES_COMMAND_SIZE, NES_EQ_COMMAND_FIELDS);

typedef enum NesRight {
    NES_LOCAL_READ = 1 << 0,
    NES_LOCAL_WRITE = 1 << 1,
    NES_REMOTE_READ = 1 << 2,
    NES_REMOTE_WRITE = 1 << 3,
    NES_WINDOW_BIND = 1 << 4,
} NesRight;

#define NES_STAG_COMMAND_FIELDS(F)                                             \
    F(virtual_addresses, NES_BIT(0, 9))                                        \
    F(large_lists, NES_BIT(0, 11))                                             \
    F(region, NES_BIT(0, 13))                                                  \
    F(rights, NES_BITS(0, 20, 16))                                             \
    F(remote_access, NES_BIT(0, 21))                                           \
    F(list_count, NES_WORD(1))                                                 \
    F(pd, NES_BITS(6, 14, 0))                                                  \
    F(length_high, NES_BITS(6, 31, 24))                                        \
    F(length, NES_WORD(7))                                                     \
    F(stag, NES_WORD(8))                                                       \
    F(start, NES_PAIR(10))                                                     \
    F(address, NES_PAIR(12))                                                   \
    F(list_bytes, NES_WORD(14))
RDMA_LAYOUT(nes_stag_command, NES_COMMAND_SIZE, NES_STAG_COMMAND_FIELDS);

#define NES_ARP_FIELDS(F)                                                      \
    F(valid, NES_BIT(0, 8))                                                    \
    F(index, NES_WORD(1))                                                      \
    F(mac, RDMA_LE64(24, 47, 0))
RDMA_LAYOUT(nes_arp, NES_COMMAND_SIZE, NES_ARP_FIELDS);

/* The accelerated port bit vector table: the driver's own TCP ports. */
#define NES_APBVT_FIELDS(F)                                                    \
    F(add, NES_BIT(0, 15))                                                     \
    F(port, NES_BITS(1, 15, 0))
RDMA_LAYOUT(nes_apbvt, NES_COMMAND_SIZE, NES_APBVT_FIELDS);

/* Its fragments lie where those of a NIC send do; the first is the headers. */
#define NES_DOWNLOAD_FIELDS(F)                                                 \
    F(length, NES_BITS(3, 15, 0))                                              \
    F(header_length, NES_BITS(3, 31, 16))                                      \
    F(length1, NES_BITS(4, 15, 0))                                             \
    F(length2, NES_BITS(4, 31, 16))                                            \
    F(length3, NES_BITS(5, 15, 0))                                             \
    F(length4, NES_BITS(5, 31, 16))                                            \
    F(header, NES_PAIR(6))                                                     \
    F(address1, NES_PAIR(8))                                                   \
    F(address2, NES_PAIR(10))                                                  \
    F(address3, NES_PAIR(12))                                                  \
    F(address4, NES_PAIR(14))
RDMA_LAYOUT(nes_download, NES_COMMAND_SIZE, NES_DOWNLOAD_FIELDS);

/* Rings have 4 entries at size code 0, and 32, 128 or 512 at the others. */
#define NES_CONTROL_CONTEXT_FIELDS(F)                                          \
    F(sq_size, NES_BITS(0, 11, 10))                                            \
    F(sq, NES_PAIR(2))
RDMA_LAYOUT(nes_control_context, 16, NES_CONTROL_CONTEXT_FIELDS);

#define NES_RING_CONTEXT_FIELDS(F)                                             \
    NES_CONTROL_CONTEXT_FIELDS(F)                                              \
    F(rq_size, NES_BITS(0, 9, 8))                                              \
    F(rq, NES_PAIR(4))
RDMA_LAYOUT(nes_nic_context, 24, NES_RING_CONTEXT_FIELDS);

/* With virtual rings, rq points at the RQ's pages and then the SQ's. */
#define NES_PAGES_PER_RING 16

#define NES_QP_CONTEXT_FIELDS(F)                                               \
    NES_RING_CONTEXT_FIELDS(F)                                                 \
    F(ipv4, NES_BIT(0, 3))                                                     \
    F(insert_vlan, NES_BIT(0, 5))                                              \
    F(scale_windows, NES_BIT(0, 19))                                           \
    F(accept_writes, NES_BIT(0, 23))                                           \
    F(accept_reads, NES_BIT(0, 24))                                            \
    F(fast_register, NES_BIT(0, 29))                                           \
    F(privileged, NES_BIT(0, 30))                                              \
    F(send_cq, NES_BITS(1, 15, 0))                                             \
    F(receive_cq, NES_BITS(1, 31, 16))                                         \
    F(ttl, NES_BITS(6, 7, 0))                                                  \
    F(nic, NES_BITS(6, 15, 10))                                                \
    F(tos, NES_BITS(6, 31, 24))                                                \
    F(local_port, NES_BITS(7, 15, 0))                                          \
    F(remote_port, NES_BITS(7, 31, 16))                                        \
    F(remote_address, NES_WORD(8))                                             \
    F(mss, NES_BITS(12, 31, 16))                                               \
    F(vlan, NES_BITS(13, 15, 0))                                               \
    F(arp_index, NES_BITS(13, 31, 16))                                         \
    F(tcp_state, NES_BITS(14, 31, 28))                                         \
    F(receive_scale, NES_BITS(15, 3, 0))                                       \
    F(send_scale, NES_BITS(15, 11, 8))                                         \
    F(pd, NES_BITS(15, 30, 16))                                                \
    F(snd_nxt, NES_WORD(19))                                                   \
    F(snd_wnd, NES_WORD(20))                                                   \
    F(rcv_nxt, NES_WORD(21))                                                   \
    F(rcv_wnd, NES_WORD(22))                                                   \
    F(q2, NES_PAIR(36))                                                        \
    F(ord, NES_BITS(40, 6, 0))                                                 \
    F(ird_size, NES_BITS(40, 17, 16))                                          \
    F(wait_for_peer, NES_BIT(40, 25))                                          \
    F(has_reply, NES_BIT(40, 26))                                              \
    F(passive, NES_BIT(40, 27))                                                \
    F(ignore_crc, NES_BIT(40, 31))                                             \
    F(token, NES_PAIR(42))
RDMA_LAYOUT(nes_qp_context, 176, NES_QP_CONTEXT_FIELDS);

/* Q2, a QP's scratch area: a Terminate to send, then an offending FPDU. */
#define NES_Q2_FPDU_OFFSET 64
#define NES_Q2_FPDU_ROOM   192

#endif
