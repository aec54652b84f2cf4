/*
 * Codes and formats that the mlx4 and mthca families have in common.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MELLANOX_FORMATS_H
#define HW_RDMA_MELLANOX_FORMATS_H

#include "hw/rdma/field.h"

#define MELLANOX_VENDOR_ID 0x15b3
#define MELLANOX_OUI       0x0002c9

/* In BAR 0. */
#define MELLANOX_HCR_OFFSET   0x80680
#define MELLANOX_RESET_OFFSET 0xf0010

#define MELLANOX_PAGE_SHIFT   12
#define MELLANOX_PAGE_SIZE    (1 << MELLANOX_PAGE_SHIFT)
#define MELLANOX_MAILBOX_SIZE 4096

/* Commands */

typedef enum MellanoxOpcode {
    MELLANOX_QUERY_DEV_CAP = 0x03,
    MELLANOX_QUERY_FW = 0x04,
    MELLANOX_QUERY_ADAPTER = 0x06,
    MELLANOX_INIT_HCA = 0x07,
    MELLANOX_CLOSE_HCA = 0x08,
    MELLANOX_INIT_PORT = 0x09,
    MELLANOX_CLOSE_PORT = 0x0a,
    MELLANOX_QUERY_HCA = 0x0b,
    MELLANOX_SET_PORT = 0x0c,
    MELLANOX_SW2HW_MPT = 0x0d,
    MELLANOX_QUERY_MPT = 0x0e,
    MELLANOX_HW2SW_MPT = 0x0f,
    MELLANOX_MAP_EQ = 0x12,
    MELLANOX_SW2HW_EQ = 0x13,
    MELLANOX_HW2SW_EQ = 0x14,
    MELLANOX_QUERY_EQ = 0x15,
    MELLANOX_SW2HW_CQ = 0x16,
    MELLANOX_HW2SW_CQ = 0x17,
    MELLANOX_QUERY_CQ = 0x18,
    MELLANOX_RST2INIT_QP = 0x19,
    MELLANOX_INIT2RTR_QP = 0x1a,
    MELLANOX_RTR2RTS_QP = 0x1b,
    MELLANOX_RTS2RTS_QP = 0x1c,
    MELLANOX_SQERR2RTS_QP = 0x1d,
    MELLANOX_2ERR_QP = 0x1e,
    MELLANOX_RTS2SQD_QP = 0x1f,
    MELLANOX_SQD2RTS_QP = 0x20,
    MELLANOX_2RST_QP = 0x21,
    MELLANOX_QUERY_QP = 0x22,
    MELLANOX_CONF_SPECIAL_QP = 0x23,
    MELLANOX_MAD_IFC = 0x24,
    MELLANOX_READ_MCG = 0x25,
    MELLANOX_WRITE_MCG = 0x26,
    MELLANOX_MGID_HASH = 0x27,
    MELLANOX_MODIFY_CQ = 0x2c,
    MELLANOX_INIT2INIT_QP = 0x2d,
    MELLANOX_SYNC_TPT = 0x2f,
    MELLANOX_DIAG_RPRT = 0x30,
    MELLANOX_NOP = 0x31,
    MELLANOX_MOD_STAT_CFG = 0x34,
    MELLANOX_SW2HW_SRQ = 0x35,
    MELLANOX_HW2SW_SRQ = 0x36,
    MELLANOX_QUERY_SRQ = 0x37,
    MELLANOX_SQD2SQD_QP = 0x38,
    MELLANOX_ARM_SRQ = 0x40,
    MELLANOX_RUN_FW = 0xff6,
    MELLANOX_UNMAP_ICM = 0xff9,
    MELLANOX_MAP_ICM = 0xffa,
    MELLANOX_UNMAP_ICM_AUX = 0xffb,
    MELLANOX_MAP_ICM_AUX = 0xffc,
    MELLANOX_SET_ICM_SIZE = 0xffd,
    MELLANOX_UNMAP_FA = 0xffe,
    MELLANOX_MAP_FA = 0xfff,
} MellanoxOpcode;

typedef enum MellanoxStatus {
    MELLANOX_OK = 0x00,
    MELLANOX_INTERNAL_ERR = 0x01,
    MELLANOX_BAD_OP = 0x02,
    MELLANOX_BAD_PARAM = 0x03,
    MELLANOX_BAD_SYS_STATE = 0x04,
    MELLANOX_BAD_RESOURCE = 0x05,
    MELLANOX_RESOURCE_BUSY = 0x06,
    MELLANOX_EXCEED_LIM = 0x08,
    MELLANOX_BAD_RES_STATE = 0x09,
    MELLANOX_BAD_INDEX = 0x0a,
    MELLANOX_BAD_NVMEM = 0x0b,
    MELLANOX_ICM_ERROR = 0x0c,
    MELLANOX_BAD_QP_STATE = 0x10,
    MELLANOX_BAD_SEG_PARAM = 0x20,
    MELLANOX_REG_BOUND = 0x21,
    MELLANOX_LAM_NOT_PRE = 0x22,
    MELLANOX_BAD_PKT = 0x30,
    MELLANOX_BAD_SIZE = 0x40,
} MellanoxStatus;

/* The part of the command register that a command's handler sees. */
#define MELLANOX_ARGUMENTS_FIELDS(F)                                           \
    F(in_param, RDMA_BE64(0x00, 63, 0))                                        \
    F(in_modifier, RDMA_BE32(0x08, 31, 0))                                     \
    F(out_param, RDMA_BE64(0x0c, 63, 0))                                       \
    F(op_modifier, RDMA_BE32(0x18, 15, 12))
RDMA_LAYOUT(mellanox_arguments, 0x1c, MELLANOX_ARGUMENTS_FIELDS);

#define MELLANOX_HCR_FIELDS(F)                                                 \
    MELLANOX_ARGUMENTS_FIELDS(F)                                               \
    F(token, RDMA_BE32(0x14, 31, 16))                                          \
    F(status, RDMA_BE32(0x18, 31, 24))                                         \
    F(go, RDMA_BE32(0x18, 23, 23))                                             \
    F(event, RDMA_BE32(0x18, 22, 22))                                          \
    F(toggle, RDMA_BE32(0x18, 21, 21))                                         \
    F(opcode, RDMA_BE32(0x18, 11, 0))
RDMA_LAYOUT(mellanox_hcr, 0x1c, MELLANOX_HCR_FIELDS);

/* In an input modifier: unmap events, report draining, or clear a counter. */
#define MELLANOX_MODIFIER_FLAG (1U << 31)
#define MELLANOX_NUMBER_MASK   0xffffff

#define MELLANOX_MAPPING_FIELDS(F)                                             \
    F(icm_address, RDMA_BE64(0x00, 63, 0))                                     \
    F(page_number, RDMA_BE64(0x08, 63, 12))                                    \
    F(log_pages, RDMA_BE64(0x08, 5, 0))
RDMA_LAYOUT(mellanox_mapping, 0x10, MELLANOX_MAPPING_FIELDS);

/* The input modifier counts the mappings. */
#define MELLANOX_MAPPINGS_FIELDS(F)                                            \
    MELLANOX_MAPPING_FIELDS(F)                                                 \
    F(more_mappings, RDMA_BYTES(0x10, MELLANOX_MAILBOX_SIZE - 0x10))
RDMA_LAYOUT(mellanox_mappings, MELLANOX_MAILBOX_SIZE, MELLANOX_MAPPINGS_FIELDS);

#define MELLANOX_MTT_FIELDS(F)                                                 \
    F(address_by_8, RDMA_BE64(0x00, 63, 3))                                    \
    F(present, RDMA_BE64(0x00, 0, 0))
RDMA_LAYOUT(mellanox_mtt, 8, MELLANOX_MTT_FIELDS);

#define MELLANOX_ADAPTER_FIELDS(F)                                             \
    F(inta_pin, RDMA_U8(0x10, 7, 0))                                           \
    F(board_id, RDMA_BYTES(0xf0, 16))
RDMA_LAYOUT(mellanox_adapter, 0x100, MELLANOX_ADAPTER_FIELDS);

#define MELLANOX_MAD_FIELDS(F)                                                 \
    F(base_version, RDMA_U8(0x00, 7, 0))                                       \
    F(management_class, RDMA_U8(0x01, 7, 0))                                   \
    F(class_version, RDMA_U8(0x02, 7, 0))                                      \
    F(method, RDMA_U8(0x03, 7, 0))                                             \
    F(mad_status, RDMA_BE16(0x04, 15, 0))                                      \
    F(class_specific, RDMA_BE16(0x06, 15, 0))                                  \
    F(transaction, RDMA_BE64(0x08, 63, 0))                                     \
    F(attribute, RDMA_BE16(0x10, 15, 0))                                       \
    F(additional_status, RDMA_BE16(0x12, 15, 0))                               \
    F(attribute_modifier, RDMA_BE32(0x14, 31, 0))                              \
    F(class_header, RDMA_BYTES(0x18, 0x28))                                    \
    F(data, RDMA_BYTES(0x40, 0xc0))
RDMA_LAYOUT(mellanox_mad, 0x100, MELLANOX_MAD_FIELDS);

/* A MAD, and the completion that it came with. */
#define MELLANOX_RECEIVED_MAD_FIELDS(F)                                        \
    MELLANOX_MAD_FIELDS(F)                                                     \
    F(local_qpn, RDMA_BE32(0x100, 23, 0))                                      \
    F(remote_qpn, RDMA_BE32(0x108, 23, 0))                                     \
    F(sl, RDMA_U8(0x10c, 7, 4))                                                \
    F(has_grh, RDMA_U8(0x10d, 7, 7))                                           \
    F(path_bits, RDMA_U8(0x10d, 6, 0))                                         \
    F(remote_lid, RDMA_BE16(0x10e, 15, 0))                                     \
    F(pkey_index, RDMA_BE16(0x112, 15, 0))                                     \
    F(grh, RDMA_BYTES(0x140, 40))
RDMA_LAYOUT(mellanox_received_mad, 0x200, MELLANOX_RECEIVED_MAD_FIELDS);

/* Where the mthca driver first put them, in January 2005. */
#define MELLANOX_MAD_2005_FIELDS(F)                                            \
    MELLANOX_MAD_FIELDS(F)                                                     \
    F(local_qpn, RDMA_BE32(0x100, 23, 0))                                      \
    F(remote_qpn, RDMA_BE32(0x104, 23, 0))                                     \
    F(sl, RDMA_U8(0x108, 7, 4))                                                \
    F(remote_lid, RDMA_BE16(0x10a, 15, 0))                                     \
    F(pkey_index, RDMA_BE16(0x10e, 15, 0))                                     \
    F(grh, RDMA_BYTES(0x140, 40))
RDMA_LAYOUT(mellanox_mad_2005, 0x200, MELLANOX_MAD_2005_FIELDS);

/* That driver's operation modifier 0x10 does not fit the field. */
#define MELLANOX_MODIFIER_2005_FIELDS(F) F(received, RDMA_BE32(0x18, 16, 16))
RDMA_LAYOUT(mellanox_modifier_2005, 0x1c, MELLANOX_MODIFIER_2005_FIELDS);

/* MAD_IFC's input modifier. */
#define MELLANOX_MAD_PORT_MASK  0xff
#define MELLANOX_MAD_SLID_SHIFT 16

/* MAD_IFC's operation modifier. */
#define MELLANOX_MAD_IGNORE_MKEY (1 << 0)
#define MELLANOX_MAD_IGNORE_BKEY (1 << 1)
#define MELLANOX_MAD_RECEIVED    (1 << 2)

#define MELLANOX_MGID_FIELDS(F) F(gid, RDMA_BYTES(0x00, 16))
RDMA_LAYOUT(mellanox_mgid, 0x10, MELLANOX_MGID_FIELDS);

/* Only mlx4 counts the members and names a protocol. */
#define MELLANOX_GROUP_FIELDS(F)                                               \
    F(next_index, RDMA_BE32(0x00, 31, 6))                                      \
    F(protocol, RDMA_BE32(0x04, 31, 30))                                       \
    F(member_count, RDMA_BE32(0x04, 23, 0))                                    \
    F(gid, RDMA_BYTES(0x10, 16))                                               \
    F(members, RDMA_BYTES(0x20, MELLANOX_MAILBOX_SIZE - 0x20))
RDMA_LAYOUT(mellanox_group, MELLANOX_MAILBOX_SIZE, MELLANOX_GROUP_FIELDS);

/* Queue pairs */

typedef enum MellanoxQpState {
    MELLANOX_QP_RESET,
    MELLANOX_QP_INIT,
    MELLANOX_QP_RTR,
    MELLANOX_QP_RTS,
    MELLANOX_QP_SQE,
    MELLANOX_QP_SQD,
    MELLANOX_QP_ERROR,
    MELLANOX_QP_DRAINING,
} MellanoxQpState;

typedef enum MellanoxService {
    MELLANOX_SERVICE_RC = 0,
    MELLANOX_SERVICE_UC = 1,
    MELLANOX_SERVICE_UD = 3,
    MELLANOX_SERVICE_XRC = 6,
    MELLANOX_SERVICE_MLX = 7,
} MellanoxService;

/* The bits of a transition's mask of optional parameters. */
typedef enum MellanoxParameter {
    MELLANOX_SET_ALTERNATE_PATH = 0,
    MELLANOX_SET_REMOTE_READ = 1,
    MELLANOX_SET_REMOTE_ATOMIC = 2,
    MELLANOX_SET_REMOTE_WRITE = 3,
    MELLANOX_SET_PKEY_INDEX = 4,
    MELLANOX_SET_QKEY = 5,
    MELLANOX_SET_RNR_TIMER = 6,
    MELLANOX_SET_PATH = 7,
    MELLANOX_SET_READS_OUT = 8,
    MELLANOX_SET_READS_IN = 9,
    MELLANOX_SET_MIGRATION_STATE = 10,
    MELLANOX_SET_RETRY_COUNT = 12,
    MELLANOX_SET_RNR_RETRY = 13,
    MELLANOX_SET_ACK_TIMEOUT = 14,
    MELLANOX_SET_SCHEDULE_QUEUE = 16,
    MELLANOX_SET_COUNTER = 20,
    /* Past the mask: only a transition itself asks for these. */
    MELLANOX_SET_RESPONDER = 32,
    MELLANOX_SET_REQUESTER = 33,
} MellanoxParameter;

/* Work queue entries */

typedef enum MellanoxSendOpcode {
    MELLANOX_WQE_NOP = 0x00,
    MELLANOX_WQE_SEND_INVALIDATE = 0x01,
    MELLANOX_WQE_WRITE = 0x08,
    MELLANOX_WQE_WRITE_IMMEDIATE = 0x09,
    MELLANOX_WQE_SEND = 0x0a,
    MELLANOX_WQE_SEND_IMMEDIATE = 0x0b,
    MELLANOX_WQE_READ = 0x10,
    MELLANOX_WQE_COMPARE_SWAP = 0x11,
    MELLANOX_WQE_FETCH_ADD = 0x12,
    MELLANOX_WQE_MASKED_COMPARE_SWAP = 0x14,
    MELLANOX_WQE_MASKED_FETCH_ADD = 0x15,
    MELLANOX_WQE_BIND = 0x18,
    MELLANOX_WQE_FAST_REGISTER = 0x19,
    MELLANOX_WQE_LOCAL_INVALIDATE = 0x1b,
    MELLANOX_WQE_OPCODE_COUNT = 0x20,
} MellanoxSendOpcode;

/* Every segment is a multiple of this, and WQE sizes count them. */
#define MELLANOX_SEGMENT_UNIT 16
#define MELLANOX_END_OF_LIST  0x100 /* as a key */

#define MELLANOX_DATA_FIELDS(F)                                                \
    F(is_inline, RDMA_BE32(0x00, 31, 31))                                      \
    F(byte_count, RDMA_BE32(0x00, 30, 0))                                      \
    F(key, RDMA_BE32(0x04, 31, 0))                                             \
    F(address, RDMA_BE64(0x08, 63, 0))
RDMA_LAYOUT(mellanox_data, 0x10, MELLANOX_DATA_FIELDS);

/* Inline bytes follow the first word of a data segment. */
#define MELLANOX_INLINE_HEADER 4

#define MELLANOX_REMOTE_FIELDS(F)                                              \
    F(address, RDMA_BE64(0x00, 63, 0))                                         \
    F(key, RDMA_BE32(0x08, 31, 0))
RDMA_LAYOUT(mellanox_remote, 0x10, MELLANOX_REMOTE_FIELDS);

/* A masked addition has its field boundaries in place of compare. */
#define MELLANOX_ATOMIC_FIELDS(F)                                              \
    F(swap_add, RDMA_BE64(0x00, 63, 0))                                        \
    F(compare, RDMA_BE64(0x08, 63, 0))
RDMA_LAYOUT(mellanox_atomic, 0x10, MELLANOX_ATOMIC_FIELDS);

/* Follows the atomic segment of a masked compare and swap. */
#define MELLANOX_MASKS_FIELDS(F)                                               \
    F(swap_mask, RDMA_BE64(0x00, 63, 0))                                       \
    F(compare_mask, RDMA_BE64(0x08, 63, 0))
RDMA_LAYOUT(mellanox_masks, 0x10, MELLANOX_MASKS_FIELDS);

#define MELLANOX_ADDRESS_FIELDS(F)                                             \
    F(port, RDMA_BE32(0x00, 25, 24))                                           \
    F(pd, RDMA_BE32(0x00, 23, 0))                                              \
    F(has_grh, RDMA_U8(0x05, 7, 7))                                            \
    F(path_bits, RDMA_U8(0x05, 6, 0))                                          \
    F(dlid, RDMA_BE16(0x06, 15, 0))                                            \
    F(gid_index, RDMA_U8(0x09, 6, 0))                                          \
    F(static_rate, RDMA_U8(0x0a, 3, 0))                                        \
    F(hop_limit, RDMA_U8(0x0b, 7, 0))                                          \
    F(sl, RDMA_BE32(0x0c, 31, 28))                                             \
    F(traffic_class, RDMA_BE32(0x0c, 27, 20))                                  \
    F(flow_label, RDMA_BE32(0x0c, 19, 0))                                      \
    F(dgid, RDMA_BYTES(0x10, 16))
RDMA_LAYOUT(mellanox_address, 0x20, MELLANOX_ADDRESS_FIELDS);

#define MELLANOX_DATAGRAM_FIELDS(F)                                            \
    MELLANOX_ADDRESS_FIELDS(F)                                                 \
    F(qpn, RDMA_BE32(0x20, 23, 0))                                             \
    F(qkey, RDMA_BE32(0x24, 31, 0))
RDMA_LAYOUT(mellanox_datagram, 0x30, MELLANOX_DATAGRAM_FIELDS);

/* From ConnectX on, an SRQ's WQEs form a linked list. */
#define MELLANOX_SRQ_LINK_FIELDS(F) F(next_index, RDMA_BE16(0x02, 15, 0))
RDMA_LAYOUT(mellanox_srq_link, 0x10, MELLANOX_SRQ_LINK_FIELDS);

/* Completions */

typedef enum MellanoxSyndrome {
    MELLANOX_LOCAL_LENGTH_ERR = 0x01,
    MELLANOX_LOCAL_QP_OP_ERR = 0x02,
    MELLANOX_LOCAL_PROT_ERR = 0x04,
    MELLANOX_WR_FLUSH_ERR = 0x05,
    MELLANOX_MW_BIND_ERR = 0x06,
    MELLANOX_BAD_RESP_ERR = 0x10,
    MELLANOX_LOCAL_ACCESS_ERR = 0x11,
    MELLANOX_REMOTE_INVAL_REQ_ERR = 0x12,
    MELLANOX_REMOTE_ACCESS_ERR = 0x13,
    MELLANOX_REMOTE_OP_ERR = 0x14,
    MELLANOX_RETRY_EXC_ERR = 0x15,
    MELLANOX_RNR_RETRY_EXC_ERR = 0x16,
} MellanoxSyndrome;

/* Events */

typedef enum MellanoxEvent {
    MELLANOX_EVENT_COMPLETION = 0x00,
    MELLANOX_EVENT_PATH_MIGRATED = 0x01,
    MELLANOX_EVENT_ESTABLISHED = 0x02,
    MELLANOX_EVENT_SQ_DRAINED = 0x03,
    MELLANOX_EVENT_CQ_ERROR = 0x04,
    MELLANOX_EVENT_QP_FATAL = 0x05,
    MELLANOX_EVENT_PATH_MIGRATION_FAILED = 0x07,
    MELLANOX_EVENT_PORT_CHANGE = 0x09,
    MELLANOX_EVENT_COMMAND = 0x0a,
    MELLANOX_EVENT_EQ_OVERFLOW = 0x0f,
    MELLANOX_EVENT_QP_REQUEST_ERROR = 0x10,
    MELLANOX_EVENT_QP_ACCESS_ERROR = 0x11,
    MELLANOX_EVENT_SRQ_ERROR = 0x12,
    MELLANOX_EVENT_LAST_WQE = 0x13,
    MELLANOX_EVENT_SRQ_LIMIT = 0x14,
    MELLANOX_EVENT_COUNT = 0x40,
} MellanoxEvent;

#define MELLANOX_PORT_DOWN       1 /* subtypes */
#define MELLANOX_PORT_ACTIVE     4
#define MELLANOX_CQ_OVERRUN      1 /* syndromes */
#define MELLANOX_CQ_ACCESS_ERROR 2

#define MELLANOX_EQE_FIELDS(F)                                                 \
    F(type, RDMA_U8(0x01, 7, 0))                                               \
    F(subtype, RDMA_U8(0x03, 7, 0))                                            \
    F(owner, RDMA_U8(0x1f, 7, 7))
RDMA_LAYOUT(mellanox_eqe, 0x20, MELLANOX_EQE_FIELDS);

/* The number is that of a QP, CQ, SRQ or EQ. */
#define MELLANOX_QUEUE_EQE_FIELDS(F)                                           \
    MELLANOX_EQE_FIELDS(F)                                                     \
    F(number, RDMA_BE32(0x04, 23, 0))                                          \
    F(syndrome, RDMA_U8(0x0f, 7, 0))
RDMA_LAYOUT(mellanox_queue_eqe, 0x20, MELLANOX_QUEUE_EQE_FIELDS);

#define MELLANOX_COMMAND_EQE_FIELDS(F)                                         \
    MELLANOX_EQE_FIELDS(F)                                                     \
    F(token, RDMA_BE16(0x06, 15, 0))                                           \
    F(status, RDMA_U8(0x0f, 7, 0))                                             \
    F(out_param, RDMA_BE64(0x10, 63, 0))
RDMA_LAYOUT(mellanox_command_eqe, 0x20, MELLANOX_COMMAND_EQE_FIELDS);

#define MELLANOX_PORT_EQE_FIELDS(F)                                            \
    MELLANOX_EQE_FIELDS(F)                                                     \
    F(port, RDMA_BE32(0x0c, 31, 28))
RDMA_LAYOUT(mellanox_port_eqe, 0x20, MELLANOX_PORT_EQE_FIELDS);

#endif
