/*
 * Names for traces, reasons and inspection.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/verbs.h"

const char *rdma_opcode_name(RdmaOpcode opcode)
{
    static const char *const names[] = {
        [RDMA_OP_SEND] = "SEND",
        [RDMA_OP_WRITE] = "RDMA WRITE",
        [RDMA_OP_READ] = "RDMA READ",
        [RDMA_OP_COMPARE_SWAP] = "COMPARE SWAP",
        [RDMA_OP_FETCH_ADD] = "FETCH ADD",
        [RDMA_OP_PACKET] = "PACKET",
        [RDMA_OP_NOP] = "NOP",
        [RDMA_OP_INVALIDATE] = "INVALIDATE",
        [RDMA_OP_REGISTER] = "REGISTER",
        [RDMA_OP_BIND] = "BIND",
    };

    return names[opcode];
}

const char *rdma_status_name(RdmaStatus status)
{
    static const char *const names[RDMA_STATUS_COUNT] = {
        [RDMA_SUCCESS] = "success",
        [RDMA_LOCAL_LENGTH_ERROR] = "local-length-error",
        [RDMA_LOCAL_OPERATION_ERROR] = "local-operation-error",
        [RDMA_LOCAL_PROTECTION_ERROR] = "local-protection-error",
        [RDMA_FLUSHED] = "flushed",
        [RDMA_BIND_ERROR] = "bind-error",
        [RDMA_BAD_RESPONSE] = "bad-response",
        [RDMA_LOCAL_ACCESS_ERROR] = "local-access-error",
        [RDMA_REMOTE_INVALID_REQUEST] = "remote-invalid-request",
        [RDMA_REMOTE_ACCESS_ERROR] = "remote-access-error",
        [RDMA_REMOTE_OPERATION_ERROR] = "remote-operation-error",
        [RDMA_RETRY_EXCEEDED] = "retry-exceeded",
        [RDMA_RNR_RETRY_EXCEEDED] = "rnr-retry-exceeded",
    };

    return names[status];
}

const char *rdma_event_name(RdmaEvent event)
{
    static const char *const names[RDMA_EVENT_COUNT] = {
        [RDMA_EVENT_ESTABLISHED] = "established",
        [RDMA_EVENT_SQ_DRAINED] = "sq-drained",
        [RDMA_EVENT_LAST_WQE] = "last-wqe",
        [RDMA_EVENT_PATH_MIGRATED] = "path-migrated",
        [RDMA_EVENT_PATH_MIGRATION_FAILED] = "path-migration-failed",
        [RDMA_EVENT_QP_FATAL] = "qp-fatal",
        [RDMA_EVENT_QP_REQUEST_ERROR] = "qp-request-error",
        [RDMA_EVENT_QP_ACCESS_ERROR] = "qp-access-error",
        [RDMA_EVENT_CQ_OVERRUN] = "cq-overrun",
        [RDMA_EVENT_CQ_ACCESS_ERROR] = "cq-access-error",
        [RDMA_EVENT_SRQ_LIMIT] = "srq-limit",
        [RDMA_EVENT_SRQ_ERROR] = "srq-error",
    };

    return names[event];
}

const char *rdma_qp_type_name(RdmaQpType type)
{
    static const char *const names[] = {
        [RDMA_QP_RC] = "RC",
        [RDMA_QP_UC] = "UC",
        [RDMA_QP_UD] = "UD",
        [RDMA_QP_XRC] = "XRC",
        [RDMA_QP_SMI] = "SMI",
        [RDMA_QP_GSI] = "GSI",
        [RDMA_QP_RAW_PACKET] = "raw packet",
        [RDMA_QP_RAW_ETHERTYPE] = "raw Ethertype",
        [RDMA_QP_LOCAL] = "local",
    };

    return names[type];
}

const char *rdma_qp_state_name(RdmaQpState state)
{
    static const char *const names[] = {
        [RDMA_QP_RESET] = "RESET", [RDMA_QP_INIT] = "INIT",
        [RDMA_QP_RTR] = "RTR",     [RDMA_QP_RTS] = "RTS",
        [RDMA_QP_SQD] = "SQD",     [RDMA_QP_SQE] = "SQE",
        [RDMA_QP_ERROR] = "ERROR",
    };

    return names[state];
}
