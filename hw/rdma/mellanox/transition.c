/*
 * QP state transitions, and which parameters each takes from its mailbox.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox.h"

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
        mellanox_refuse_misuse(hca, call, MELLANOX_BAD_QP_STATE,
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
    for (; fields->field; fields++) {
        if (parameters & BIT_ULL(fields->parameter)) {
            copy_field(context, call->input, *fields->field);
        }
    }
    *state = transition->to;
    return true;
}

MellanoxQpState mellanox_qp_state(const RdmaQp *qp)
{
    static const MellanoxQpState states[] = {
        [RDMA_QP_RESET] = MELLANOX_QP_RESET, [RDMA_QP_INIT] = MELLANOX_QP_INIT,
        [RDMA_QP_RTR] = MELLANOX_QP_RTR,     [RDMA_QP_RTS] = MELLANOX_QP_RTS,
        [RDMA_QP_SQD] = MELLANOX_QP_SQD,     [RDMA_QP_SQE] = MELLANOX_QP_SQE,
        [RDMA_QP_ERROR] = MELLANOX_QP_ERROR,
    };

    return qp->state == RDMA_QP_SQD && qp->draining ? MELLANOX_QP_DRAINING
                                                    : states[qp->state];
}
