/*
 * The commands of the RoCE firmware, RCFW, and their queue.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_BNXT_ROCE_COMMANDS_H
#define HW_RDMA_BNXT_ROCE_COMMANDS_H

#include "hw/rdma/bnxt/hwrm.h"

/* Registers, from BNXT_RCFW_OFFSET on. */
#define RCFW_REGISTERS_FIELDS(F)                                               \
    F(queue, BNXT_U64(0))                                                      \
    F(levels, RDMA_LE16(8, 1, 0))                                              \
    F(slots, RDMA_LE16(8, 15, 2))                                              \
    F(response_ring, BNXT_U16(10))                                             \
    F(producer, BNXT_U16(12))                                                  \
    F(restart, BNXT_BIT(12, 31))
RDMA_LAYOUT(rcfw_registers, 16, RCFW_REGISTERS_FIELDS);
#define RCFW_TRIGGER 0x100

#define RCFW_SLOT_SIZE 16

typedef enum RcfwOpcode {
    RCFW_CREATE_QP = 0x01,
    RCFW_DESTROY_QP = 0x02,
    RCFW_MODIFY_QP = 0x03,
    RCFW_QUERY_QP = 0x04,
    RCFW_CREATE_SRQ = 0x05,
    RCFW_DESTROY_SRQ = 0x06,
    RCFW_QUERY_SRQ = 0x08,
    RCFW_CREATE_CQ = 0x09,
    RCFW_DESTROY_CQ = 0x0a,
    RCFW_RESIZE_CQ = 0x0c,
    RCFW_ALLOCATE_MRW = 0x0d,
    RCFW_DEALLOCATE_KEY = 0x0e,
    RCFW_REGISTER_MR = 0x0f,
    RCFW_DEREGISTER_MR = 0x10,
    RCFW_ADD_GID = 0x11,
    RCFW_DELETE_GID = 0x12,
    RCFW_CREATE_QP1 = 0x13,
    RCFW_CREATE_AH = 0x15,
    RCFW_DESTROY_AH = 0x16,
    RCFW_MODIFY_GID = 0x17,
    RCFW_INITIALIZE_FW = 0x80,
    RCFW_DEINITIALIZE_FW = 0x81,
    RCFW_QUERY_FUNC = 0x83,
    RCFW_SET_FUNC_RESOURCES = 0x84,
    RCFW_QUERY_VERSION = 0x8b,
    RCFW_MODIFY_ROCE_CC = 0x8c,
    RCFW_QUERY_ROCE_CC = 0x8d,
    RCFW_QUERY_ROCE_STATS = 0x8e,
} RcfwOpcode;

/* As RdmaCall has them. The driver gets the low byte. */
typedef enum RcfwStatus {
    RCFW_FAIL = 0x101,
    RCFW_RESOURCES = 0x102,
    RCFW_INVALID_CMD = 0x103,
    RCFW_NOT_IMPLEMENTED = 0x104,
    RCFW_INVALID_PARAMETER = 0x105,
    RCFW_HARDWARE_ERROR = 0x106,
    RCFW_INTERNAL_ERROR = 0x107,
} RcfwStatus;

/* Every command starts so. Its other layouts have only the flags. */
#define RCFW_HEADER_FIELDS(F)                                                  \
    F(opcode, BNXT_U8(0))                                                      \
    F(slots, BNXT_U8(1))                                                       \
    F(flags, BNXT_U16(2))                                                      \
    F(cookie, BNXT_U16(4))                                                     \
    F(reply_slots, BNXT_U8(6))                                                 \
    F(reply_address, BNXT_U64(8))
RDMA_LAYOUT(rcfw_header, 16, RCFW_HEADER_FIELDS);

/* One slot that may come before the header. Its size covers extensions too. */
#define RCFW_WRAPPER_FIELDS(F)                                                 \
    F(signature, BNXT_U16(0))                                                  \
    F(slots, BNXT_U8(8))
RDMA_LAYOUT(rcfw_wrapper, 16, RCFW_WRAPPER_FIELDS);
#define RCFW_WRAPPER_SIGNATURE 0x8000

typedef enum RcfwEntryType {
    RCFW_ENTRY_SRQ_EVENT = 0x32,
    RCFW_ENTRY_RESPONSE = 0x38,
} RcfwEntryType;

/*
 * An entry of the response ring. An output layout of this size is part of the
 * entry; a longer one goes to the reply address.
 */
#define RCFW_RESPONSE_FIELDS(F)                                                \
    F(type, RDMA_U8(0, 5, 0))                                                  \
    F(status, BNXT_U8(1))                                                      \
    F(cookie, BNXT_U16(2))                                                     \
    F(xid, BNXT_U32(4))                                                        \
    F(opcode, BNXT_U8(9))
RDMA_LAYOUT(rcfw_response, 16, RCFW_RESPONSE_FIELDS);

#define RCFW_CREATED_FIELDS(F) F(xid, BNXT_U32(4))
RDMA_LAYOUT(rcfw_created, 16, RCFW_CREATED_FIELDS);

/* For the commands that only name an object. */
#define RCFW_OBJECT_FIELDS(F) F(xid, BNXT_U32(16))
RDMA_LAYOUT(rcfw_object, 20, RCFW_OBJECT_FIELDS);

/* The firmware */

#define RCFW_VERSION_FIELDS(F)                                                 \
    F(major, BNXT_U8(4))                                                       \
    F(minor, BNXT_U8(5))                                                       \
    F(build, BNXT_U8(6))
RDMA_LAYOUT(rcfw_version, 16, RCFW_VERSION_FIELDS);

#define RCFW_FUNCTION_FIELDS(F)                                                \
    F(max_region_size, BNXT_U64(8))                                            \
    F(max_qps, BNXT_U32(16))                                                   \
    F(max_wqes, BNXT_U16(20))                                                  \
    F(max_cqs, BNXT_U32(24))                                                   \
    F(max_cqes, BNXT_U32(28))                                                  \
    F(max_pds, BNXT_U32(32))                                                   \
    F(max_sges, BNXT_U8(36))                                                   \
    F(max_srq_sges, BNXT_U8(37))                                               \
    F(max_reads_in, BNXT_U8(38))                                               \
    F(max_reads_out, BNXT_U8(39))                                              \
    F(max_regions, BNXT_U32(40))                                               \
    F(max_windows, BNXT_U32(44))                                               \
    F(max_ahs, BNXT_U32(52))                                                   \
    F(max_srq_wqes, BNXT_U32(60))                                              \
    F(max_pkeys, BNXT_U32(64))                                                 \
    F(max_inline, BNXT_U32(68))                                                \
    F(last_ethernet_page, BNXT_U8(73))                                         \
    F(max_srqs, BNXT_U16(74))                                                  \
    F(max_gids, BNXT_U32(76))                                                  \
    F(max_doorbell_pages, BNXT_U32(128))
RDMA_LAYOUT(rcfw_function, 144, RCFW_FUNCTION_FIELDS);

/* The older generation's context tables are the driver's memory. */
#define RCFW_INITIALIZE_FIELDS(F)                                              \
    F(flags, BNXT_U16(2))                                                      \
    F(table_formats, RDMA_BYTES(16, 6))                                        \
    F(doorbell_page_order, RDMA_LE16(22, 3, 0))                                \
    F(tables, RDMA_BYTES(24, 48))                                              \
    F(qps, BNXT_U32(72))                                                       \
    F(keys, BNXT_U32(76))                                                      \
    F(srqs, BNXT_U32(80))                                                      \
    F(cqs, BNXT_U32(84))                                                       \
    F(per_vf, RDMA_BYTES(88, 20))                                              \
    F(statistics, BNXT_U32(108))
RDMA_LAYOUT(rcfw_initialize, 112, RCFW_INITIALIZE_FIELDS);

#define RCFW_RESOURCES_FIELDS(F)                                               \
    F(qps, BNXT_U32(16))                                                       \
    F(keys, BNXT_U32(20))                                                      \
    F(srqs, BNXT_U32(24))                                                      \
    F(cqs, BNXT_U32(28))                                                       \
    F(per_vf, RDMA_BYTES(32, 20))                                              \
    F(statistics, BNXT_U32(52))
RDMA_LAYOUT(rcfw_resources, 56, RCFW_RESOURCES_FIELDS);

#define RCFW_CONGESTION_FIELDS(F)                                              \
    F(mask, BNXT_U32(16))                                                      \
    F(enable, BNXT_U8(20))                                                     \
    F(gain, BNXT_U8(21))                                                       \
    F(phases, BNXT_U8(22))                                                     \
    F(phase_packets, BNXT_U8(23))                                              \
    F(current_rate, BNXT_U16(24))                                              \
    F(target_rate, BNXT_U16(26))                                               \
    F(ecn, RDMA_U8(28, 1, 0))                                                  \
    F(dscp, RDMA_U8(28, 7, 2))                                                 \
    F(other_priority, BNXT_U8(29))                                             \
    F(other_dscp, BNXT_U16(30))                                                \
    F(round_trip, BNXT_U16(32))                                                \
    F(tcp_probability, BNXT_U16(34))                                           \
    F(mode, BNXT_U8(36))                                                       \
    F(tx_queue, BNXT_U8(37))                                                   \
    F(inactivity, BNXT_U16(38))                                                \
    F(phase_time, BNXT_U8(40))
RDMA_LAYOUT(rcfw_congestion, 44, RCFW_CONGESTION_FIELDS);

/* On the 575xx, a wrapper's slot comes before it. */
#define RCFW_CONGESTION_STATE_FIELDS(F)                                        \
    F(enable, BNXT_U8(8))                                                      \
    F(ecn, RDMA_U8(9, 1, 0))                                                   \
    F(dscp, RDMA_U8(9, 7, 2))                                                  \
    F(gain, BNXT_U8(10))                                                       \
    F(phases, BNXT_U8(11))                                                     \
    F(current_rate, BNXT_U16(12))                                              \
    F(target_rate, BNXT_U16(14))                                               \
    F(other_priority, BNXT_U8(16))                                             \
    F(other_dscp, BNXT_U8(17))                                                 \
    F(mode, BNXT_U8(18))                                                       \
    F(tx_queue, BNXT_U8(19))                                                   \
    F(round_trip, BNXT_U16(20))                                                \
    F(tcp_probability, BNXT_U16(22))                                           \
    F(inactivity, BNXT_U16(24))                                                \
    F(phase_packets, BNXT_U8(26))                                              \
    F(phase_time, BNXT_U8(27))
RDMA_LAYOUT(rcfw_congestion_state, 32, RCFW_CONGESTION_STATE_FIELDS);

#define RCFW_STATISTICS_FIELDS(F)                                              \
    F(timeouts, BNXT_U64(16))                                                  \
    F(sequence_naks, BNXT_U64(24))                                             \
    F(retries_exceeded, BNXT_U64(32))                                          \
    F(rnr_naks, BNXT_U64(40))                                                  \
    F(missing_responses, BNXT_U64(48))                                         \
    F(bad_responses, BNXT_U64(64))                                             \
    F(local_operation_errors, BNXT_U64(72))                                    \
    F(local_protection_errors, BNXT_U64(80))                                   \
    F(key_change_errors, BNXT_U64(88))                                         \
    F(remote_invalid_requests, BNXT_U64(96))                                   \
    F(remote_access_errors, BNXT_U64(104))                                     \
    F(remote_operation_errors, BNXT_U64(112))                                  \
    F(duplicates, BNXT_U64(120))                                               \
    F(short_receives, BNXT_U64(144))                                           \
    F(invalid_requests, BNXT_U64(152))                                         \
    F(write_key_errors, BNXT_U64(160))                                         \
    F(write_pd_errors, BNXT_U64(168))                                          \
    F(write_right_errors, BNXT_U64(176))                                       \
    F(write_range_errors, BNXT_U64(184))                                       \
    F(read_key_errors, BNXT_U64(192))                                          \
    F(read_pd_errors, BNXT_U64(200))                                           \
    F(read_right_errors, BNXT_U64(208))                                        \
    F(read_range_errors, BNXT_U64(216))                                        \
    F(invalidation_errors, BNXT_U64(248))                                      \
    F(memory_errors, BNXT_U64(256))                                            \
    F(srq_errors, BNXT_U64(264))                                               \
    F(completion_errors, BNXT_U64(272))                                        \
    F(malformed_receives, BNXT_U64(288))                                       \
    F(out_of_sequence, BNXT_U64(328))
RDMA_LAYOUT(rcfw_statistics, 368, RCFW_STATISTICS_FIELDS);

/* Addresses */

typedef enum RcfwNetwork {
    RCFW_ROCE_V1 = 0,
    RCFW_ROCE_V2_IPV4 = 2,
    RCFW_ROCE_V2_IPV6 = 3,
} RcfwNetwork;

/* The GID's bytes are in reverse; the MAC address is three numbers. */
#define RCFW_GID_FIELDS(F)                                                     \
    F(reversed_gid, RDMA_BYTES(16, 16))                                        \
    F(mac_high, BNXT_U16(32))                                                  \
    F(mac_middle, BNXT_U16(34))                                                \
    F(mac_low, BNXT_U16(36))                                                   \
    F(vlan, RDMA_LE16(38, 11, 0))                                              \
    F(tag_type, RDMA_LE16(38, 14, 12))                                         \
    F(tagged, RDMA_LE16(38, 15, 15))                                           \
    F(index, BNXT_U16(42))
RDMA_LAYOUT(rcfw_gid, 44, RCFW_GID_FIELDS);
#define RCFW_TAG_CUSTOMER 1

/* Here both are in wire order. */
#define RCFW_CREATE_AH_FIELDS(F)                                               \
    F(handle, BNXT_U64(16))                                                    \
    F(dgid, RDMA_BYTES(24, 16))                                                \
    F(network, BNXT_U8(40))                                                    \
    F(hop_limit, BNXT_U8(41))                                                  \
    F(gid_index, BNXT_U16(42))                                                 \
    F(flow_label, RDMA_LE32(44, 19, 0))                                        \
    F(vlan, RDMA_LE32(44, 31, 20))                                             \
    F(pd, BNXT_U32(48))                                                        \
    F(dmac, BNXT_MAC(56))                                                      \
    F(traffic_class, BNXT_U8(62))
RDMA_LAYOUT(rcfw_create_ah, 64, RCFW_CREATE_AH_FIELDS);

/* Keys */

typedef enum RcfwKeyType {
    RCFW_KEY_REGION,
    RCFW_KEY_PHYSICAL_REGION,
    RCFW_KEY_WINDOW_1,
    RCFW_KEY_WINDOW_2A,
    RCFW_KEY_WINDOW_2B,
} RcfwKeyType;

typedef enum RcfwAccess {
    RCFW_LOCAL_WRITE = 1 << 0,
    RCFW_REMOTE_READ = 1 << 1,
    RCFW_REMOTE_WRITE = 1 << 2,
    RCFW_REMOTE_ATOMIC = 1 << 3,
    RCFW_WINDOW_BIND = 1 << 4,
    RCFW_ZERO_BASED = 1 << 5,
} RcfwAccess;

#define RCFW_ALLOCATE_KEY_FIELDS(F)                                            \
    F(handle, BNXT_U64(16))                                                    \
    F(type, RDMA_U8(24, 3, 0))                                                 \
    F(driver_owns_tag, RDMA_U8(25, 5, 5))                                      \
    F(pd, BNXT_U32(28))
RDMA_LAYOUT(rcfw_allocate_key, 32, RCFW_ALLOCATE_KEY_FIELDS);

#define RCFW_DEALLOCATE_KEY_FIELDS(F)                                          \
    F(type, RDMA_U8(16, 3, 0))                                                 \
    F(key, BNXT_U32(20))
RDMA_LAYOUT(rcfw_deallocate_key, 24, RCFW_DEALLOCATE_KEY_FIELDS);

#define RCFW_REGISTER_FIELDS(F)                                                \
    F(levels, RDMA_U8(16, 1, 0))                                               \
    F(page_shift, RDMA_U8(16, 6, 2))                                           \
    F(access, BNXT_U8(17))                                                     \
    F(table_shift, RDMA_LE16(18, 4, 0))                                        \
    F(key, BNXT_U32(20))                                                       \
    F(pages, BNXT_U64(24))                                                     \
    F(start, BNXT_U64(32))                                                     \
    F(length, BNXT_U64(40))
RDMA_LAYOUT(rcfw_register, 48, RCFW_REGISTER_FIELDS);

/* CQs and SRQs */

#define RCFW_CREATE_CQ_FIELDS(F)                                               \
    F(ignore_overrun, BNXT_BIT(0, 16))                                         \
    F(handle, BNXT_U64(16))                                                    \
    F(levels, RDMA_LE32(24, 1, 0))                                             \
    F(page_size, RDMA_LE32(24, 4, 2))                                          \
    F(nq, RDMA_LE32(28, 11, 0))                                                \
    F(doorbell_page, BNXT_U32(32))                                             \
    F(entries, BNXT_U32(36))                                                   \
    F(pages, BNXT_U64(40))
RDMA_LAYOUT(rcfw_create_cq, 48, RCFW_CREATE_CQ_FIELDS);

#define RCFW_RESIZE_CQ_FIELDS(F)                                               \
    F(xid, BNXT_U32(16))                                                       \
    F(levels, RDMA_LE32(20, 1, 0))                                             \
    F(page_size, RDMA_LE32(20, 4, 2))                                          \
    F(entries, RDMA_LE32(20, 28, 5))                                           \
    F(pages, BNXT_U64(24))
RDMA_LAYOUT(rcfw_resize_cq, 32, RCFW_RESIZE_CQ_FIELDS);

#define RCFW_DESTROYED_CQ_FIELDS(F) F(notifications, BNXT_U16(12))
RDMA_LAYOUT(rcfw_destroyed_cq, 16, RCFW_DESTROYED_CQ_FIELDS);

#define RCFW_CREATE_SRQ_FIELDS(F)                                              \
    F(handle, BNXT_U64(16))                                                    \
    F(levels, RDMA_LE16(24, 1, 0))                                             \
    F(page_size, RDMA_LE16(24, 4, 2))                                          \
    F(nq, RDMA_LE16(26, 11, 0))                                                \
    F(entries, BNXT_U16(28))                                                   \
    F(doorbell_page, BNXT_U32(32))                                             \
    F(pd, BNXT_U32(36))                                                        \
    F(pages, BNXT_U64(40))
RDMA_LAYOUT(rcfw_create_srq, 48, RCFW_CREATE_SRQ_FIELDS);

#define RCFW_SRQ_STATE_FIELDS(F)                                               \
    F(xid, BNXT_U32(8))                                                        \
    F(limit, BNXT_U16(12))
RDMA_LAYOUT(rcfw_srq_state, 32, RCFW_SRQ_STATE_FIELDS);

/* QPs */

typedef enum RcfwQpType {
    RCFW_QP_RAW_GSI = 1, /* CREATE_QP1's only type */
    RCFW_QP_RC = 2,
    RCFW_QP_UD = 4,
    RCFW_QP_GSI = 7,
} RcfwQpType;

/* CREATE_QP goes on with buffers for reads, which the model does without. */
#define RCFW_CREATE_QP_FIELDS(F)                                               \
    F(handle, BNXT_U64(16))                                                    \
    F(has_srq, BNXT_BIT(24, 0))                                                \
    F(signal_all, BNXT_BIT(24, 1))                                             \
    F(reserved_key, BNXT_BIT(24, 2))                                           \
    F(fast_registration, BNXT_BIT(24, 3))                                      \
    F(type, BNXT_U8(28))                                                       \
    F(sq_levels, RDMA_U8(29, 3, 0))                                            \
    F(sq_page_size, RDMA_U8(29, 7, 4))                                         \
    F(rq_levels, RDMA_U8(30, 3, 0))                                            \
    F(rq_page_size, RDMA_U8(30, 7, 4))                                         \
    F(doorbell_page, BNXT_U32(32))                                             \
    F(sq_entries, BNXT_U32(36))                                                \
    F(rq_entries, BNXT_U32(40))                                                \
    F(sq_sges, RDMA_LE16(44, 3, 0))                                            \
    F(rq_sges, RDMA_LE16(46, 3, 0))                                            \
    F(send_cq, BNXT_U32(48))                                                   \
    F(receive_cq, BNXT_U32(52))                                                \
    F(srq, BNXT_U32(56))                                                       \
    F(pd, BNXT_U32(60))                                                        \
    F(sq_pages, BNXT_U64(64))                                                  \
    F(rq_pages, BNXT_U64(72))
RDMA_LAYOUT(rcfw_create_qp, 80, RCFW_CREATE_QP_FIELDS);

/* Bit numbers in MODIFY_QP's mask. */
typedef enum RcfwChange {
    RCFW_CHANGE_STATE = 0,
    RCFW_CHANGE_NOTIFY = 1,
    RCFW_CHANGE_ACCESS = 2,
    RCFW_CHANGE_PKEY = 3,
    RCFW_CHANGE_QKEY = 4,
    RCFW_CHANGE_DGID = 5,
    RCFW_CHANGE_FLOW_LABEL = 6,
    RCFW_CHANGE_GID_INDEX = 7,
    RCFW_CHANGE_HOP_LIMIT = 8,
    RCFW_CHANGE_TRAFFIC_CLASS = 9,
    RCFW_CHANGE_DMAC = 10,
    RCFW_CHANGE_MTU = 12,
    RCFW_CHANGE_ACK_TIMEOUT = 13,
    RCFW_CHANGE_RETRY_COUNT = 14,
    RCFW_CHANGE_RNR_RETRY = 15,
    RCFW_CHANGE_RECEIVE_PSN = 16,
    RCFW_CHANGE_READS_OUT = 17,
    RCFW_CHANGE_RNR_TIMER = 18,
    RCFW_CHANGE_SEND_PSN = 19,
    RCFW_CHANGE_READS_IN = 20,
    RCFW_CHANGE_REMOTE_QP = 26,
    RCFW_CHANGE_VLAN = 28,
} RcfwChange;

/* Unlike a key's, in which the first two are swapped. */
typedef enum RcfwQpAccess {
    RCFW_QP_REMOTE_WRITE = 1 << 1,
    RCFW_QP_REMOTE_READ = 1 << 2,
    RCFW_QP_REMOTE_ATOMIC = 1 << 3,
} RcfwQpAccess;

/* States are numbered as RdmaQpState. The MTU is 256 << mtu. */
#define RCFW_MODIFY_QP_FIELDS(F)                                               \
    F(mask, BNXT_U32(16))                                                      \
    F(xid, BNXT_U32(20))                                                       \
    F(state, RDMA_U8(24, 3, 0))                                                \
    F(notify_drained, RDMA_U8(24, 4, 4))                                       \
    F(network, RDMA_U8(24, 7, 6))                                              \
    F(access, BNXT_U8(25))                                                     \
    F(pkey, BNXT_U16(26))                                                      \
    F(qkey, BNXT_U32(28))                                                      \
    F(dgid, RDMA_BYTES(32, 16))                                                \
    F(flow_label, BNXT_U32(48))                                                \
    F(gid_index, BNXT_U16(52))                                                 \
    F(hop_limit, BNXT_U8(54))                                                  \
    F(traffic_class, BNXT_U8(55))                                              \
    F(dmac, BNXT_MAC(56))                                                      \
    F(mtu, RDMA_U8(63, 7, 4))                                                  \
    F(ack_timeout, BNXT_U8(64))                                                \
    F(retry_count, BNXT_U8(65))                                                \
    F(rnr_retry, BNXT_U8(66))                                                  \
    F(rnr_timer, BNXT_U8(67))                                                  \
    F(receive_psn, BNXT_U32(68))                                               \
    F(send_psn, BNXT_U32(72))                                                  \
    F(read_slots_out, BNXT_U8(76))                                             \
    F(read_slots_in, BNXT_U8(77))                                              \
    F(sq_entries, BNXT_U32(80))                                                \
    F(rq_entries, BNXT_U32(84))                                                \
    F(sq_sges, BNXT_U16(88))                                                   \
    F(rq_sges, BNXT_U16(90))                                                   \
    F(max_inline, BNXT_U32(92))                                                \
    F(remote_qp, BNXT_U32(96))                                                 \
    F(tag, BNXT_U16(110))
RDMA_LAYOUT(rcfw_modify_qp, 112, RCFW_MODIFY_QP_FIELDS);

#define RCFW_QP_STATE_FIELDS(F)                                                \
    F(xid, BNXT_U32(8))                                                        \
    F(state, RDMA_U8(12, 3, 0))                                                \
    F(notify_drained, RDMA_U8(12, 4, 4))                                       \
    F(access, BNXT_U8(13))                                                     \
    F(pkey, BNXT_U16(14))                                                      \
    F(qkey, BNXT_U32(16))                                                      \
    F(dgid, RDMA_BYTES(24, 16))                                                \
    F(flow_label, BNXT_U32(40))                                                \
    F(gid_index, BNXT_U16(44))                                                 \
    F(hop_limit, BNXT_U8(46))                                                  \
    F(traffic_class, BNXT_U8(47))                                              \
    F(dmac, BNXT_MAC(48))                                                      \
    F(mtu, RDMA_LE16(54, 15, 12))                                              \
    F(ack_timeout, BNXT_U8(56))                                                \
    F(retry_count, BNXT_U8(57))                                                \
    F(rnr_retry, BNXT_U8(58))                                                  \
    F(rnr_timer, BNXT_U8(59))                                                  \
    F(receive_psn, BNXT_U32(60))                                               \
    F(send_psn, BNXT_U32(64))                                                  \
    F(read_slots_out, BNXT_U8(68))                                             \
    F(read_slots_in, BNXT_U8(69))                                              \
    F(sq_entries, BNXT_U32(72))                                                \
    F(rq_entries, BNXT_U32(76))                                                \
    F(sq_sges, BNXT_U16(80))                                                   \
    F(rq_sges, BNXT_U16(82))                                                   \
    F(max_inline, BNXT_U32(84))                                                \
    F(remote_qp, BNXT_U32(88))                                                 \
    F(smac, BNXT_MAC(96))                                                      \
    F(tag, BNXT_U16(102))
RDMA_LAYOUT(rcfw_qp_state, 104, RCFW_QP_STATE_FIELDS);

#endif
