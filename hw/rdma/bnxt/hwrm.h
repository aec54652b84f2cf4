/*
 * HWRM, the firmware's command channel: registers, opcodes and statuses.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_BNXT_HWRM_H
#define HW_RDMA_BNXT_HWRM_H

#include "hw/rdma/field.h"

#define BNXT_U8(offset)       RDMA_U8(offset, 7, 0)
#define BNXT_U16(offset)      RDMA_LE16(offset, 15, 0)
#define BNXT_U32(offset)      RDMA_LE32(offset, 31, 0)
#define BNXT_U64(offset)      RDMA_LE64(offset, 63, 0)
#define BNXT_MAC(offset)      RDMA_BE64(offset, 63, 16)
#define BNXT_BIT(offset, bit) RDMA_LE32(offset, bit, bit)

#define BNXT_REGISTER_BAR 0
#define BNXT_DOORBELL_BAR 2
#define BNXT_MSIX_BAR     4

#define HWRM_MAILBOX_SIZE 128
#define HWRM_TRIGGER      0x100
#define HWRM_MAX_REQUEST  512
#define HWRM_MAX_RESPONSE 704

/* The driver learns of all but the first from ERROR_RECOVERY_QCFG. */
#define BNXT_STATUS_REGISTER      0x520
#define BNXT_HEARTBEAT_REGISTER   0x524
#define BNXT_RESET_COUNT_REGISTER 0x528
#define BNXT_RESETTING_REGISTER   0x52c
#define BNXT_RESET_REGISTER       0x530
#define BNXT_RESET_REQUEST        1

#define BNXT_STATUS_HEALTHY 0x8000
#define BNXT_STATUS_CRASHED 0x28001 /* an error code, and "recoverable" */

/* In a field for an identifier: none, or for a function, the caller's. */
#define HWRM_NONE 0xffff

/* In place of a request in the mailbox, it says where to find one. */
#define HWRM_SHORT_SIGNATURE 0x4321
#define HWRM_SHORT_FIELDS(F)                                                   \
    F(opcode, BNXT_U16(0))                                                     \
    F(signature, BNXT_U16(2))                                                  \
    F(size, BNXT_U16(6))                                                       \
    F(address, BNXT_U64(8))
RDMA_LAYOUT(hwrm_short, 16, HWRM_SHORT_FIELDS);

/* How each request and each response begins. A response ends in a byte of 1. */
#define HWRM_REQUEST_FIELDS(F)                                                 \
    F(opcode, BNXT_U16(0))                                                     \
    F(cmpl_ring, BNXT_U16(2))                                                  \
    F(sequence, BNXT_U16(4))                                                   \
    F(target, BNXT_U16(6))                                                     \
    F(response_address, BNXT_U64(8))
RDMA_LAYOUT(hwrm_request, 16, HWRM_REQUEST_FIELDS);

#define HWRM_RESPONSE_FIELDS(F)                                                \
    F(status, BNXT_U16(0))                                                     \
    F(opcode, BNXT_U16(2))                                                     \
    F(sequence, BNXT_U16(4))                                                   \
    F(size, BNXT_U16(6))
RDMA_LAYOUT(hwrm_response, 16, HWRM_RESPONSE_FIELDS);

typedef enum HwrmStatus {
    HWRM_SUCCESS = 0x0,
    HWRM_FAIL = 0x1,
    HWRM_INVALID_PARAMS = 0x2,
    HWRM_ACCESS_DENIED = 0x3,
    HWRM_ALLOC_ERROR = 0x4,
    HWRM_INVALID_FLAGS = 0x5,
    HWRM_INVALID_ENABLES = 0x6,
    HWRM_NO_BUFFER = 0x8,
    HWRM_HOT_RESET_PROGRESS = 0xa,
    HWRM_INTERNAL_ERROR = 0xf,
    HWRM_BUSY = 0x10,
    HWRM_NOT_SUPPORTED = 0xffff,
} HwrmStatus;

typedef enum HwrmOpcode {
    HWRM_VER_GET = 0x0,
    HWRM_ERROR_RECOVERY_QCFG = 0xc,
    HWRM_FUNC_DRV_IF_CHANGE = 0xd,
    HWRM_FUNC_RESET = 0x11,
    HWRM_FUNC_QCAPS = 0x15,
    HWRM_FUNC_QCFG = 0x16,
    HWRM_FUNC_CFG = 0x17,
    HWRM_FUNC_DRV_UNRGTR = 0x1a,
    HWRM_FUNC_DRV_RGTR = 0x1d,
    HWRM_PORT_PHY_CFG = 0x20,
    HWRM_PORT_MAC_CFG = 0x21,
    HWRM_PORT_QSTATS = 0x23,
    HWRM_PORT_PHY_QCFG = 0x27,
    HWRM_PORT_PHY_QCAPS = 0x2a,
    HWRM_PORT_LED_QCAPS = 0x2f,
    HWRM_QUEUE_QPORTCFG = 0x30,
    HWRM_QUEUE_PRI2COS_QCFG = 0x37,
    HWRM_QUEUE_DSCP_QCAPS = 0x3b,
    HWRM_VNIC_ALLOC = 0x40,
    HWRM_VNIC_FREE = 0x41,
    HWRM_VNIC_CFG = 0x42,
    HWRM_VNIC_TPA_CFG = 0x44,
    HWRM_VNIC_RSS_CFG = 0x46,
    HWRM_VNIC_PLCMODES_CFG = 0x48,
    HWRM_VNIC_QCAPS = 0x4a,
    HWRM_RING_ALLOC = 0x50,
    HWRM_RING_FREE = 0x51,
    HWRM_RING_CMPL_RING_CFG_AGGINT_PARAMS = 0x53,
    HWRM_RING_AGGINT_QCAPS = 0x54,
    HWRM_RING_RESET = 0x5e,
    HWRM_RING_GRP_ALLOC = 0x60,
    HWRM_RING_GRP_FREE = 0x61,
    HWRM_VNIC_RSS_COS_LB_CTX_ALLOC = 0x70,
    HWRM_VNIC_RSS_COS_LB_CTX_FREE = 0x71,
    HWRM_CFA_L2_FILTER_ALLOC = 0x90,
    HWRM_CFA_L2_FILTER_FREE = 0x91,
    HWRM_CFA_L2_SET_RX_MASK = 0x93,
    HWRM_CFA_NTUPLE_FILTER_ALLOC = 0x99,
    HWRM_CFA_NTUPLE_FILTER_FREE = 0x9a,
    HWRM_TUNNEL_DST_PORT_ALLOC = 0xa1,
    HWRM_TUNNEL_DST_PORT_FREE = 0xa2,
    HWRM_STAT_CTX_ALLOC = 0xb0,
    HWRM_STAT_CTX_FREE = 0xb1,
    HWRM_STAT_CTX_CLR_STATS = 0xb3,
    HWRM_PORT_QSTATS_EXT = 0xb4,
    HWRM_FW_RESET = 0xc0,
    HWRM_FW_SET_TIME = 0xc8,
    HWRM_TEMP_MONITOR_QUERY = 0xe0,
    HWRM_FUNC_RESOURCE_QCAPS = 0x190,
    HWRM_FUNC_BACKING_STORE_QCAPS = 0x192,
    HWRM_SELFTEST_QLIST = 0x200,
    HWRM_SELFTEST_EXEC = 0x201,
    HWRM_SELFTEST_IRQ = 0x202,
    HWRM_QUEUE_PFCWD_TIMEOUT_QCAPS = 0x261,
    HWRM_UNASSIGNED = 0x3fff,
    HWRM_NVM_GET_VARIABLE = 0xfff1,
    HWRM_NVM_GET_DEV_INFO = 0xfff6,
} HwrmOpcode;

#endif
