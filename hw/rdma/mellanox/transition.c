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
} Transition;

static const Transition transitions[] = {
    { MELLANOX_INIT2INIT_QP, RDMA_QP_INIT, RDMA_QP_INIT },
    { MELLANOX_INIT2RTR_QP, RDMA_QP_INIT, RDMA_QP_RTR },
    { MELLANOX_RTR2RTS_QP, RDMA_QP_RTR, RDMA_QP_RTS },
    { MELLANOX_RTS2RTS_QP, RDMA_QP_RTS, RDMA_QP_RTS },
    { MELLANOX_SQERR2RTS_QP, RDMA_QP_SQE, RDMA_QP_RTS },
    { MELLANOX_RTS2SQD_QP, RDMA_QP_RTS, RDMA_QP_SQD },
    { MELLANOX_SQD2SQD_QP, RDMA_QP_SQD, RDMA_QP_SQD },
    { MELLANOX_SQD2RTS_QP, RDMA_QP_SQD, RDMA_QP_RTS },
};

#define COMMON(parameter, name)                                                \
    { MELLANOX_SET_##parameter, &mellanox_qp_context.name }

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

uint64_t mellanox_required_parameters(RdmaQpState from, RdmaQpState to)
{
    return to == RDMA_QP_RTR ? RECEIVING : from == RDMA_QP_RTR ? SENDING : 0;
}

bool mellanox_check_qp_state(RdmaAdapter *adapter, RdmaCall *call,
                             const RdmaQp *qp, RdmaQpState wanted)
{
    g_autofree char *reason = NULL;

    if (qp->state == wanted) {
        return true;
    }
    reason = g_strdup_printf("QP 0x%x is in %s, not in %s", qp->number,
                             rdma_qp_state_name(qp->state),
                             rdma_qp_state_name(wanted));
    /* A driver cannot know that the hardware has just failed the QP. */
    if (qp->state == RDMA_QP_ERROR || qp->state == RDMA_QP_SQE) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_QP_STATE, "%s", reason);
    } else {
        rdma_call_refuse_misuse(adapter, call, MELLANOX_BAD_QP_STATE,
                                RDMA_RULE_WRONG_STATE, "%s", reason);
    }
    return false;
}

static void copy_field(uint8_t *to, const uint8_t *from, RdmaField field)
{
    if (field.kind == RDMA_FIELD_BYTES) {
        rdma_set_bytes(to, field, from + field.offset);
    } else {
        rdma_set(to, field, rdma_get(from, field));
    }
}

void mellanox_copy_parameters(uint8_t *to, const uint8_t *from,
                              const MellanoxQpField *fields,
                              uint64_t parameters)
{
    for (; fields->field; fields++) {
        if (parameters & BIT_ULL(fields->parameter)) {
            copy_field(to, from, *fields->field);
        }
    }
}

void mellanox_merge_common(const RdmaQp *qp, uint8_t *to, const uint8_t *from,
                           uint64_t parameters)
{
    /* The hardware moves this state on by itself. */
    rdma_set(to, mellanox_qp_context.migration_state,
             mellanox_qp_migration(qp));
    mellanox_copy_parameters(to, from, common_fields, parameters);
}

bool mellanox_merge_transition(MellanoxHca *hca, RdmaCall *call,
                               const RdmaQp *qp, const MellanoxQpField *fields,
                               uint32_t optional, uint8_t *context,
                               RdmaQpState *state)
{
    const Transition *transition = find_transition(call->opcode);
    uint64_t parameters =
        mellanox_required_parameters(transition->from, transition->to) |
        optional;

    if (!mellanox_check_qp_state(&hca->adapter, call, qp, transition->from)) {
        return false;
    }
    if (transition->to == RDMA_QP_RTR && qp->type != RDMA_QP_RAW_PACKET &&
        !rdma_call_check_field(
            &hca->adapter, call, mellanox_qp_context.mtu, MELLANOX_MTU_256,
            ctz32(hca->adapter.model->max_mtu / MELLANOX_MTU_UNIT))) {
        return false;
    }
    mellanox_merge_common(qp, context, call->input, parameters);
    mellanox_copy_parameters(context, call->input, fields, parameters);
    *state = transition->to;
    return true;
}
