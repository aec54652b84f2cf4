/*
 * Between a QP's context and the engine's QP.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox-objects.h"

#define QPC(name) mellanox_qp_context.name

bool mellanox_qp_choose_type(MellanoxHca *hca, RdmaCall *call, RdmaQp *qp)
{
    unsigned service = rdma_get(call->input, QPC(service));

    switch (service) {
    case MELLANOX_SERVICE_RC:
        qp->type = RDMA_QP_RC;
        return true;
    case MELLANOX_SERVICE_UC:
        qp->type = RDMA_QP_UC;
        return true;
    case MELLANOX_SERVICE_UD:
        qp->type = RDMA_QP_UD;
        return true;
    default:
        rdma_call_refuse(&hca->adapter, call, MELLANOX_BAD_PARAM,
                         "QP 0x%x has the unknown service type %u", qp->number,
                         service);
        return false;
    }
}

static void *find(MellanoxHca *hca, RdmaCall *call, MellanoxKind kind,
                  RdmaField number)
{
    return call->status ? NULL
                        : mellanox_require(hca, call, kind,
                                           rdma_get(call->input, number));
}

bool mellanox_qp_find_queues(MellanoxHca *hca, RdmaCall *call, RdmaQp *qp)
{
    qp->send_cq = find(hca, call, MELLANOX_CQ, QPC(send_cqn));
    qp->receive_cq = find(hca, call, MELLANOX_CQ, QPC(receive_cqn));
    if (rdma_get(call->input, QPC(has_srq))) {
        qp->srq = find(hca, call, MELLANOX_SRQ, QPC(srqn));
    }
    return call->status == MELLANOX_OK;
}

bool mellanox_qp_size_queue(MellanoxHca *hca, RdmaCall *call,
                            MellanoxWorkQueue *queue, RdmaField log_size,
                            RdmaField log_stride, uint32_t most_stride)
{
    queue->size = BIT(rdma_get(call->input, log_size));
    queue->stride = MELLANOX_SEGMENT_UNIT << rdma_get(call->input, log_stride);
    return rdma_call_check_field(&hca->adapter, call, log_size, 0,
                                 MELLANOX_LOG_MAX_WQ_SIZE) &&
           rdma_call_check_field(&hca->adapter, call, log_stride, 0,
                                 ctz32(most_stride / MELLANOX_SEGMENT_UNIT));
}

static RdmaMigration parse_migration(const uint8_t *context)
{
    switch (rdma_get(context, QPC(migration_state))) {
    case MELLANOX_PATH_ARMED:
        return RDMA_MIGRATION_ARMED;
    case MELLANOX_PATH_REARM:
        return RDMA_REARM;
    default:
        return RDMA_MIGRATED;
    }
}

MellanoxMigration mellanox_qp_migration(const RdmaQp *qp)
{
    static const MellanoxMigration states[] = {
        [RDMA_MIGRATED] = MELLANOX_PATH_MIGRATED,
        [RDMA_REARM] = MELLANOX_PATH_REARM,
        [RDMA_MIGRATION_ARMED] = MELLANOX_PATH_ARMED,
    };

    return states[qp->attributes.migration];
}

void mellanox_qp_parse(const uint8_t *context, RdmaQpAttributes *attributes)
{
    attributes->qkey = rdma_get(context, QPC(qkey));
    attributes->remote_qpn = rdma_get(context, QPC(remote_qpn));
    attributes->mtu = MELLANOX_MTU_UNIT << rdma_get(context, QPC(mtu));
    attributes->max_message = BIT(rdma_get(context, QPC(log_max_message)));
    attributes->access =
        rdma_flag_if(context, QPC(remote_read), RDMA_REMOTE_READ) |
        rdma_flag_if(context, QPC(remote_write), RDMA_REMOTE_WRITE) |
        rdma_flag_if(context, QPC(remote_atomic), RDMA_REMOTE_ATOMIC);
    attributes->receive_psn = rdma_get(context, QPC(receive_psn));
    attributes->send_psn = rdma_get(context, QPC(send_psn));
    attributes->max_reads_out = BIT(rdma_get(context, QPC(log_reads_out)));
    attributes->max_reads_in = BIT(rdma_get(context, QPC(log_reads_in)));
    attributes->retry_count = rdma_get(context, QPC(retry_count));
    attributes->min_rnr_timer = rdma_get(context, QPC(min_rnr_timer));
    attributes->migration = parse_migration(context);
}

bool mellanox_qp_enter(MellanoxHca *hca, RdmaCall *call, RdmaQp *qp,
                       RdmaQpState state, RdmaQpAttributes *attributes)
{
    if (!mellanox_require_port(hca, call, attributes->path.port)) {
        return false;
    }
    attributes->notify_drained =
        mellanox_in_modifier(call) & MELLANOX_MODIFIER_FLAG;
    if (!rdma_qp_modify(qp, state, attributes)) {
        rdma_call_refuse(&hca->adapter, call, MELLANOX_BAD_QP_STATE,
                         "%s QP 0x%x on port %u cannot go from %s to %s",
                         rdma_qp_type_name(qp->type), qp->number,
                         attributes->path.port, rdma_qp_state_name(qp->state),
                         rdma_qp_state_name(state));
        return false;
    }
    return true;
}

static MellanoxQpState state_of(const RdmaQp *qp)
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

void mellanox_qp_describe(const RdmaQp *qp, uint8_t *context)
{
    RdmaQpStatus status = rdma_qp_status(qp);

    rdma_set(context, QPC(optional_parameters), 0);
    rdma_set(context, QPC(state), state_of(qp));
    rdma_set(context, QPC(migration_state), mellanox_qp_migration(qp));
    if (qp->state >= RDMA_QP_RTR) {
        rdma_set(context, QPC(receive_psn), status.receive_psn);
    }
    if (qp->state >= RDMA_QP_RTS) {
        rdma_set(context, QPC(send_psn), status.send_psn);
        rdma_set(context, QPC(acked_psn), status.unacked_psn - 1);
    }
}

static void fail_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    RdmaQp *qp = mellanox_require(mellanox_hca(adapter), call, MELLANOX_QP,
                                  mellanox_number(call));

    if (qp) {
        rdma_qp_modify(qp, RDMA_QP_ERROR, NULL);
    }
}

const RdmaCommand mellanox_qp_commands[] = {
    { MELLANOX_COMMAND(2ERR_QP, fail_qp, MELLANOX_IF_OPEN) },
    {},
};
