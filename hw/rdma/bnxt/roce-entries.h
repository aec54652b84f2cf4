/*
 * RoCE's work requests, completions and events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_BNXT_ROCE_ENTRIES_H
#define HW_RDMA_BNXT_ROCE_ENTRIES_H

#include "hw/rdma/bnxt/hwrm.h"

/* A WQE is two slots of header, then SGEs or inline data. */
#define BNXT_WQE_SIZE        128
#define BNXT_WQE_HEADER_SIZE 32
#define BNXT_MAX_INLINE      (BNXT_WQE_SIZE - BNXT_WQE_HEADER_SIZE)
#define BNXT_MAX_SGES        (BNXT_MAX_INLINE / bnxt_sge_size)
#define BNXT_RESERVED_KEY    0xffffffff

typedef enum BnxtWqeType {
    BNXT_WQE_SEND = 0x0,
    BNXT_WQE_SEND_IMMEDIATE = 0x1,
    BNXT_WQE_SEND_INVALIDATE = 0x2,
    BNXT_WQE_WRITE = 0x4,
    BNXT_WQE_WRITE_IMMEDIATE = 0x5,
    BNXT_WQE_READ = 0x6,
    BNXT_WQE_COMPARE_SWAP = 0x8,
    BNXT_WQE_FETCH_ADD = 0xb,
    BNXT_WQE_INVALIDATE = 0xc,
    BNXT_WQE_REGISTER = 0xd,
    BNXT_WQE_BIND = 0xe,
    BNXT_WQE_RECEIVE = 0x80,
} BnxtWqeType;

#define BNXT_SGE_FIELDS(F)                                                     \
    F(address, BNXT_U64(0))                                                    \
    F(key, BNXT_U32(8))                                                        \
    F(length, BNXT_U32(12))
RDMA_LAYOUT(bnxt_sge, 16, BNXT_SGE_FIELDS);

#define BNXT_WQE_FIELDS(F)                                                     \
    F(type, BNXT_U8(0))                                                        \
    F(signaled, BNXT_BIT(0, 8))                                                \
    F(read_fence, BNXT_BIT(0, 9))                                              \
    F(full_fence, BNXT_BIT(0, 10))                                             \
    F(solicited, BNXT_BIT(0, 11))                                              \
    F(is_inline, BNXT_BIT(0, 12))                                              \
    F(slots, BNXT_U8(2))                                                       \
    F(immediate, BNXT_U32(4))                                                  \
    F(length, BNXT_U32(8))
RDMA_LAYOUT(bnxt_wqe, 32, BNXT_WQE_FIELDS);

#define BNXT_DATAGRAM_WQE_FIELDS(F)                                            \
    F(qkey, BNXT_U32(12))                                                      \
    F(qpn, RDMA_LE32(16, 23, 0))                                               \
    F(ah, RDMA_LE32(20, 19, 0))
RDMA_LAYOUT(bnxt_datagram_wqe, 32, BNXT_DATAGRAM_WQE_FIELDS);

#define BNXT_FRAME_WQE_FIELDS(F) F(add_icrc, BNXT_BIT(4, 8))
RDMA_LAYOUT(bnxt_frame_wqe, 32, BNXT_FRAME_WQE_FIELDS);

#define BNXT_RDMA_WQE_FIELDS(F)                                                \
    F(address, BNXT_U64(16))                                                   \
    F(key, BNXT_U32(24))
RDMA_LAYOUT(bnxt_rdma_wqe, 32, BNXT_RDMA_WQE_FIELDS);

/* One SGE follows. */
#define BNXT_ATOMIC_WQE_FIELDS(F)                                              \
    F(key, BNXT_U32(4))                                                        \
    F(address, BNXT_U64(8))                                                    \
    F(swap_add, BNXT_U64(16))                                                  \
    F(compare, BNXT_U64(24))
RDMA_LAYOUT(bnxt_atomic_wqe, 32, BNXT_ATOMIC_WQE_FIELDS);

/* Its page sizes are 4 KiB times a power of two. */
#define BNXT_REGISTER_WQE_FIELDS(F)                                            \
    F(access, BNXT_U8(2))                                                      \
    F(page_order, RDMA_U8(3, 4, 0))                                            \
    F(zero_based, RDMA_U8(3, 5, 5))                                            \
    F(key, BNXT_U32(4))                                                        \
    F(length, RDMA_LE64(8, 39, 0))                                             \
    F(table_order, RDMA_U8(15, 4, 0))                                          \
    F(levels, RDMA_U8(15, 7, 6))                                               \
    F(pages, BNXT_U64(16))                                                     \
    F(start, BNXT_U64(24))
RDMA_LAYOUT(bnxt_register_wqe, 32, BNXT_REGISTER_WQE_FIELDS);

#define BNXT_BIND_WQE_FIELDS(F)                                                \
    F(access, BNXT_U8(2))                                                      \
    F(zero_based, BNXT_BIT(4, 0))                                              \
    F(type_2, BNXT_BIT(4, 1))                                                  \
    F(region_key, BNXT_U32(8))                                                 \
    F(key, BNXT_U32(12))                                                       \
    F(start, BNXT_U64(16))                                                     \
    F(length, RDMA_LE64(24, 39, 0))
RDMA_LAYOUT(bnxt_bind_wqe, 32, BNXT_BIND_WQE_FIELDS);

#define BNXT_RECEIVE_WQE_FIELDS(F) F(tag, RDMA_LE32(8, 19, 0))
RDMA_LAYOUT(bnxt_receive_wqe, 32, BNXT_RECEIVE_WQE_FIELDS);

typedef enum BnxtCqeType {
    BNXT_CQE_SEND = 0x0,
    BNXT_CQE_CONNECTED = 0x1,
    BNXT_CQE_DATAGRAM = 0x2,
    BNXT_CQE_FRAME = 0x3,
    BNXT_CQE_TERMINAL = 0xe,
    BNXT_CQE_CUT_OFF = 0xf,
} BnxtCqeType;

/* The phase is 1 on the first lap. */
#define BNXT_CQE_FIELDS(F)                                                     \
    F(phase, RDMA_U8(24, 0, 0))                                                \
    F(type, RDMA_U8(24, 4, 1))                                                 \
    F(status, BNXT_U8(25))
RDMA_LAYOUT(bnxt_cqe, 32, BNXT_CQE_FIELDS);

/* Also the terminal entry. An index is that of the first WQE not complete. */
#define BNXT_SEND_CQE_FIELDS(F)                                                \
    F(handle, BNXT_U64(0))                                                     \
    F(sq_index, BNXT_U16(8))                                                   \
    F(rq_index, BNXT_U16(10))
RDMA_LAYOUT(bnxt_send_cqe, 32, BNXT_SEND_CQE_FIELDS);
#define BNXT_NO_INDEX 0xffff

#define BNXT_RECEIVE_CQE_FIELDS(F)                                             \
    F(length, BNXT_U32(0))                                                     \
    F(immediate, BNXT_U32(4))                                                  \
    F(handle, BNXT_U64(8))                                                     \
    F(from_srq, BNXT_BIT(24, 16))                                              \
    F(has_immediate, BNXT_BIT(24, 17))                                         \
    F(invalidated, BNXT_BIT(24, 18))                                           \
    F(written, BNXT_BIT(24, 19))                                               \
    F(tag, RDMA_LE32(28, 19, 0))
RDMA_LAYOUT(bnxt_receive_cqe, 32, BNXT_RECEIVE_CQE_FIELDS);

#define BNXT_DATAGRAM_CQE_FIELDS(F)                                            \
    F(vlan_tag, BNXT_U16(2))                                                   \
    F(smac, BNXT_MAC(16))                                                      \
    F(source_low, BNXT_U16(22))                                                \
    F(network, RDMA_LE16(26, 5, 4))                                            \
    F(tagged, BNXT_BIT(24, 22))                                                \
    F(source_high, BNXT_U8(31))
RDMA_LAYOUT(bnxt_datagram_cqe, 32, BNXT_DATAGRAM_CQE_FIELDS);

#define BNXT_FRAME_CQE_FIELDS(F)                                               \
    F(kind, RDMA_LE16(2, 9, 6))                                                \
    F(has_checksums, RDMA_LE32(16, 1, 0))                                      \
    F(tagged, BNXT_BIT(16, 4))                                                 \
    F(over_ipv6, BNXT_BIT(16, 8))                                              \
    F(vlan_tag, BNXT_U16(20))                                                  \
    F(tag_type, BNXT_U16(22))
RDMA_LAYOUT(bnxt_frame_cqe, 32, BNXT_FRAME_CQE_FIELDS);
#define BNXT_FRAME_ROCE       5
#define BNXT_FRAME_IP_AND_UDP 3

/* Why a QP has stopped, as its requester and its responder see it. */
typedef enum BnxtRequesterReason {
    BNXT_REQUESTER_FINE = 0x00,
    BNXT_REQUESTER_RETRIES = 0x02,
    BNXT_REQUESTER_RNR_RETRIES = 0x03,
    BNXT_REQUESTER_NAK_INVALID = 0x04,
    BNXT_REQUESTER_NAK_ACCESS = 0x05,
    BNXT_REQUESTER_NAK_OPERATION = 0x06,
    BNXT_REQUESTER_MEMORY = 0x09,
    BNXT_REQUESTER_BAD_RESPONSE = 0x0b,
    BNXT_REQUESTER_BIND = 0x0c,
    BNXT_REQUESTER_REGISTER = 0x0d,
    BNXT_REQUESTER_INVALIDATE = 0x0e,
    BNXT_REQUESTER_COMPLETION = 0x0f,
    BNXT_REQUESTER_MALFORMED = 0x11,
    BNXT_REQUESTER_NO_AH = 0x13,
    BNXT_REQUESTER_AH_DOMAIN = 0x14,
} BnxtRequesterReason;

typedef enum BnxtResponderReason {
    BNXT_RESPONDER_FINE = 0x00,
    BNXT_RESPONDER_SHORT_RECEIVE = 0x03,
    BNXT_RESPONDER_INVALID = 0x04,
    /* Each of these two is the first of four, in the order of RdmaDenial. */
    BNXT_RESPONDER_WRITE_DENIED = 0x06,
    BNXT_RESPONDER_READ_DENIED = 0x0a,
    BNXT_RESPONDER_INVALIDATE = 0x11,
    BNXT_RESPONDER_MEMORY = 0x12,
    BNXT_RESPONDER_SRQ = 0x13,
    BNXT_RESPONDER_COMPLETION = 0x14,
    BNXT_RESPONDER_MALFORMED = 0x16,
    BNXT_RESPONDER_REASONS,
} BnxtResponderReason;

/* On the response ring. */
#define BNXT_QP_ERROR_FIELDS(F)                                                \
    F(type, RDMA_U8(0, 5, 0))                                                  \
    F(requester_reason, BNXT_U8(3))                                            \
    F(xid, BNXT_U32(4))                                                        \
    F(event, BNXT_U8(9))                                                       \
    F(responder_reason, BNXT_U8(11))                                           \
    F(sq_index, BNXT_U16(12))                                                  \
    F(rq_index, BNXT_U16(14))
RDMA_LAYOUT(bnxt_qp_error, 16, BNXT_QP_ERROR_FIELDS);
#define BNXT_QP_ERROR_EVENT 0xc0

#define BNXT_SRQ_EVENT_FIELDS(F)                                               \
    F(type, RDMA_U8(0, 5, 0))                                                  \
    F(below_limit, BNXT_BIT(0, 8))                                             \
    F(handle_low, BNXT_U32(4))                                                 \
    F(handle_high, BNXT_U32(12))
RDMA_LAYOUT(bnxt_srq_event, 16, BNXT_SRQ_EVENT_FIELDS);

#endif
