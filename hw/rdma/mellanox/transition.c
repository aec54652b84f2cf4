/*
 * QP state transitions, and which parameters each takes from its mailbox.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox-objects.h"

#define PARAMETER(name) BIT_ULL(MELLANOX_SET_##name)

#define RECEIVING                                                              \
    (PARAMETER(RESPONDER) | PARAMETER(PATH) | PARAMETER(SCHEDULE_QUEUE) |      \
     PARAMETER(READS_IN) | PARAMETER(RNR_TIMER))
#define SENDING                                                                \
    (PARAMETER(REQUESTER) | PARAMETER(ACK_TIMEOUT) | PARAMETER(RETRY_COUNT) |  \
     PARAMETER(RNR_RETRY) | PARAMETER(READS_OUT))

typedef struct Transition {
    MellanoxOpcode opcode;
    RdmaQpState from;
    RdmaQpState to;
    uint64_t required;
} Transition;

static const Transition transitions[] = {
    { MELLANOX_INIT2INIT_QP, RDMA_QP_INIT, RDMA_QP_INIT, 0 },
    { MELLANOX_INIT2RTR_QP, RDMA_QP_INIT, RDMA_QP_RTR, RECEIVING },
    { MELLANOX_RTR2RTS_QP, RDMA_QP_RTR, RDMA_QP_RTS, SENDING },
    { MELLANOX_RTS2RTS_QP, RDMA_QP_RTS, RDMA_QP_RTS, 0 },
    { MELLANOX_SQERR2RTS_QP, RDMA_QP_SQE, RDMA_QP_RTS, 0 },
    { MELLANOX_RTS2SQD_QP, RDMA_QP_RTS, RDMA_QP_SQD, 0 },
    { MELLANOX_SQD2SQD_QP, RDMA_QP_SQD, RDMA_QP_SQD, 0 },
    { MELLANOX_SQD2RTS_QP, RDMA_QP_SQD, RDMA_QP_RTS, 0 },
};

#define COMMON(parameter, name)                                                \
    {                                                                          \
        MELLANOX_SET_##parameter, &mellanox_qp_context.name                    \
    }

static const MellanoxQpField common_fields[] = {
    COMMON(RESPONDER, remote_qpn),
    COMMON(RESPONDER, receive_psn),
    COMMON(RESPONDER, mtu),
    COMMON(RESPONDER, log_max_message),
    COMMON(REQUESTER, send_psn),
    COMMON(MIGRATION_STATE, migration_state),
    COMMON(REMOTE_READ, remote_read),
    COMMON(REMOTE_WRITE, remote_write),
    COMMON(REMOTE_ATOMIC, remote_atomic),
    COMMON(QKEY, qkey),
    COMMON(RNR_TIMER, min_rnr_timer),
    COMMON(READS_OUT, log_reads_out),
    COMMON(READS_IN, log_reads_in),
    COMMON(RETRY_COUNT, retry_count),
    {},
};

static const Transition *find_transition(unsigned opcode)
{
    for (size_t i = 0; i < ARRAY_SIZE(transitions); i++) {
        if (transitions[i].opcode == opcode) {
            return &transitions[i];
        }
    }
    g_assert_not_reached();
}

static void refuse_state(MellanoxHca *hca, RdmaCall *call, const RdmaQp *qp,
                         RdmaQpState wanted)
{
    g_autofree char *reason = g_strdup_printf(
        "QP 0x%x is in %s, not in %s", qp->number,
        rdma_qp_state_name(qp->state), rdma_qp_state_name(wanted));

    /* A driver cannot know that the hardware has just failed the QP. */
    if (qp->state == RDMA_QP_ERROR || qp->state == RDMA_QP_SQE) {
        rdma_call_refuse(&hca->adapter, call, MELLANOX_BAD_QP_STATE, "%s",
                         reason);
    } else {
        rdma_call_refuse_misuse(&hca->adapter, call, MELLANOX_BAD_QP_STATE,
                                RDMA_RULE_WRONG_STATE, "%s", reason);
    }
}

static void copy_field(uint8_t *to, const uint8_t *from, RdmaField field)
{
    if (field.kind == RDMA_FIELD_BYTES) {
        rdma_set_bytes(to, field, from + field.offset);
    } else {
        rdma_set(to, field, rdma_get(from, field));
    }
}

static void copy_fields(uint8_t *to, const uint8_t *from,
                        const MellanoxQpField *fields, uint64_t parameters)
{
    for (; fields->field; fields++) {
        if (parameters & BIT_ULL(fields->parameter)) {
            copy_field(to, from, *fields->field);
        }
    }
}

bool mellanox_merge_transition(MellanoxHca *hca, RdmaCall *call,
                               const RdmaQp *qp, const MellanoxQpField *fields,
                               uint32_t optional, uint8_t *context,
                               RdmaQpState *state)
{
    const Transition *transition = find_transition(call->opcode);
    uint64_t parameters = transition->required | optional;

    if (qp->state != transition->from) {
        refuse_state(hca, call, qp, transition->from);
        return false;
    }
    if (transition->to == RDMA_QP_RTR && qp->type != RDMA_QP_RAW_PACKET &&
        !rdma_call_check_field(
            &hca->adapter, call, mellanox_qp_context.mtu, MELLANOX_MTU_256,
            ctz32(hca->adapter.model->max_mtu / MELLANOX_MTU_UNIT))) {
        return false;
    }
    /* The hardware moves this state on by itself. */
    rdma_set(context, mellanox_qp_context.migration_state,
             mellanox_qp_migration(qp));
    copy_fields(context, call->input, common_fields, parameters);
    copy_fields(context, call->input, fields, parameters);
    *state = transition->to;
    return true;
}
