/*
 * QP state transitions, and which parameters each takes from its message.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/rdma.h"
#include "hw/rdma/transport.h"

#define QPC(name)                  mlx5_qp.name
#define SET(name)                  BIT_ULL(MELLANOX_SET_##name)
#define PARAMETER(parameter, name) { MELLANOX_SET_##parameter, &QPC(name) }

/* What RST2INIT_QP takes. */
#define INITIAL                                                                \
    (SET(PKEY_INDEX) | SET(QKEY) | SET(REMOTE_READ) | SET(REMOTE_WRITE) |      \
     SET(REMOTE_ATOMIC) | SET(MIGRATION_STATE) | BIT_ULL(MLX5_SET_COUNTER))

/* What the mask of any other transition may add. */
#define OPTIONAL                                                               \
    (INITIAL | SET(ALTERNATE_PATH) | SET(RNR_TIMER) | SET(SCHEDULE_QUEUE))

/* Besides the fields that all families share. */
static const MellanoxQpField parameters[] = {
    PARAMETER(PATH, has_grh),
    PARAMETER(PATH, path_bits),
    PARAMETER(PATH, dlid),
    PARAMETER(PATH, gid_index),
    PARAMETER(PATH, static_rate),
    PARAMETER(PATH, hop_limit),
    PARAMETER(PATH, traffic_class),
    PARAMETER(PATH, flow_label),
    PARAMETER(PATH, dgid),
    PARAMETER(PATH, dscp),
    PARAMETER(PATH, udp_source_port),
    PARAMETER(PATH, priority),
    PARAMETER(PATH, sl),
    PARAMETER(PATH, destination_mac),
    PARAMETER(ALTERNATE_PATH, alternate_path),
    PARAMETER(PKEY_INDEX, pkey_index),
    PARAMETER(REMOTE_ATOMIC, atomic_mode),
    PARAMETER(RNR_RETRY, rnr_retry),
    PARAMETER(ACK_TIMEOUT, ack_timeout),
    { (MellanoxParameter)MLX5_SET_COUNTER, &QPC(counter) },
    {},
};

void mlx5_migrate_context(uint8_t *context)
{
    rdma_get_bytes(context, QPC(alternate_path),
                   context + MLX5_PRIMARY_PATH_OFFSET);
}

static RdmaPath path_of(const uint8_t *context)
{
    RdmaPath path = {
        .port = rdma_get(context, QPC(port)),
        .sl = rdma_get(context, QPC(sl)),
        .dlid = rdma_get(context, QPC(dlid)),
        .path_bits = rdma_get(context, QPC(path_bits)),
        .has_grh = rdma_get(context, QPC(has_grh)),
        .gid_index = rdma_get(context, QPC(gid_index)),
        .traffic_class = rdma_get(context, QPC(traffic_class)),
        .hop_limit = rdma_get(context, QPC(hop_limit)),
        .flow_label = rdma_get(context, QPC(flow_label)),
        .ethernet.destination = rdma_get(context, QPC(destination_mac)),
        .ethernet.udp_source_port = rdma_get(context, QPC(udp_source_port)),
        .ethernet.tag = rdma_get(context, QPC(priority))
                        << RDMA_TAG_PRIORITY_SHIFT,
    };

    rdma_get_bytes(context, QPC(dgid), &path.dgid);
    return path;
}

static RdmaQpAttributes attributes_of(const uint8_t *context)
{
    uint8_t migrated[mlx5_qp_size];
    RdmaQpAttributes attributes = {
        .path = path_of(context),
        .pkey_index = rdma_get(context, QPC(pkey_index)),
        .ack_timeout = rdma_get(context, QPC(ack_timeout)),
        .rnr_retry = rdma_get(context, QPC(rnr_retry)),
    };

    mellanox_qp_parse(context + MLX5_HEADER_SIZE, &attributes);
    attributes.max_message =
        MIN(attributes.max_message, BIT(MLX5_LOG_MAX_MESSAGE));
    memcpy(migrated, context, sizeof(migrated));
    mlx5_migrate_context(migrated);
    attributes.alternate.path = path_of(migrated);
    attributes.alternate.pkey_index = rdma_get(migrated, QPC(pkey_index));
    attributes.alternate.ack_timeout = rdma_get(migrated, QPC(ack_timeout));
    return attributes;
}

static bool check_limits(RdmaAdapter *adapter, RdmaCall *call, const RdmaQp *qp,
                         uint64_t taken)
{
    uint64_t optional = rdma_get(call->input, QPC(optional_parameters));
    const struct {
        bool applies;
        RdmaField field;
        unsigned least;
        unsigned most;
    } limits[] = {
        { qp->state == RDMA_QP_RESET || optional & SET(SCHEDULE_QUEUE),
          QPC(port), MLX5_PORT, MLX5_PORT },
        { taken & SET(PKEY_INDEX), QPC(pkey_index), 0,
          adapter->model->pkey_count - 1 },
        { taken & SET(RESPONDER), QPC(mtu), MELLANOX_MTU_256,
          ctz32(adapter->model->max_mtu / MELLANOX_MTU_UNIT) },
        { taken & SET(READS_IN), QPC(log_reads_in), 0, MLX5_LOG_MAX_READS },
        { taken & SET(READS_OUT), QPC(log_reads_out), 0, MLX5_LOG_MAX_READS },
        { taken & SET(REMOTE_ATOMIC), QPC(remote_atomic), 0,
          !!(mlx5_of(adapter)->features & MLX5_HAS_ATOMICS) },
    };

    if (optional & ~OPTIONAL) {
        rdma_call_refuse(adapter, call, MLX5_BAD_PARAM,
                         "no transition takes the optional parameters 0x%llx",
                         optional & ~OPTIONAL);
        return false;
    }
    for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
        if (limits[i].applies &&
            !rdma_call_check_field(adapter, call, limits[i].field,
                                   limits[i].least, limits[i].most)) {
            return false;
        }
    }
    return true;
}

/* A connection keeps the source that it had when it got its path. */
static bool add_roce(Mlx5 *mlx5, RdmaCall *call, const RdmaQp *qp,
                     uint64_t taken, RdmaPath *path)
{
    if (!mlx5_is_ethernet(mlx5) || rdma_qp_is_datagram(qp)) {
        return true;
    }
    if (taken & SET(ALTERNATE_PATH)) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                         "an Ethernet port takes no alternate path");
    } else if (!(taken & SET(PATH))) {
        path->framing = qp->attributes.path.framing;
        path->ethernet = qp->attributes.path.ethernet;
    } else if (!mlx5_resolve_roce_source(mlx5, path)) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                         "RoCE address %u is not set, or RoCE is off",
                         path->gid_index);
    }
    return !call->status;
}

static void merge(const Mlx5Qp *qp, const uint8_t *message, uint64_t taken,
                  uint8_t *context)
{
    const RdmaQp *base = &qp->rings.queue.base;

    memcpy(context, qp->context, sizeof(qp->context));
    mellanox_merge_common(base, context + MLX5_HEADER_SIZE,
                          message + MLX5_HEADER_SIZE, taken);
    mellanox_copy_parameters(context, message, parameters, taken);
    rdma_set(context, QPC(port), MLX5_PORT);
}

static void enter(Mlx5 *mlx5, RdmaCall *call, Mlx5Qp *qp, RdmaQpState state,
                  const uint8_t *context, const RdmaQpAttributes *attributes)
{
    RdmaQp *base = &qp->rings.queue.base;
    uint8_t previous[mlx5_qp_size];

    /* The new context comes first, because the transition may migrate it. */
    memcpy(previous, qp->context, sizeof(previous));
    memcpy(qp->context, context, sizeof(qp->context));
    if (!rdma_qp_modify(base, state, attributes)) {
        memcpy(qp->context, previous, sizeof(qp->context));
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_QP_STATE,
                         "%s QP 0x%x cannot go from %s to %s",
                         rdma_qp_type_name(base->type), base->number,
                         rdma_qp_state_name(base->state),
                         rdma_qp_state_name(state));
        return;
    }
    if (base->type == RDMA_QP_SMI && state == RDMA_QP_RTS) {
        /* No command opens the port, and without QP 0 none could manage it. */
        rdma_adapter_set_port_open(&mlx5->adapter, MLX5_PORT, true);
        qp->holds_port = true;
    }
}

static Mlx5Qp *require_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    return mlx5_require(mlx5_of(adapter), call, MLX5_QP, mlx5_number(call));
}

static void transit(RdmaAdapter *adapter, RdmaCall *call, RdmaQpState from,
                    RdmaQpState to)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Qp *qp = require_qp(adapter, call);
    Mlx5Queue *queue = qp ? &qp->rings.queue : NULL;
    uint64_t taken = from == RDMA_QP_RESET
                         ? INITIAL
                         : mellanox_required_parameters(from, to) |
                               rdma_get(call->input, QPC(optional_parameters));
    bool counts = taken & BIT_ULL(MLX5_SET_COUNTER);
    uint8_t context[mlx5_qp_size];
    RdmaQpAttributes attributes;
    unsigned counter;

    if (!qp || !mellanox_check_qp_state(adapter, call, &queue->base, from) ||
        !check_limits(adapter, call, &queue->base, taken)) {
        return;
    }
    merge(qp, call->input, taken, context);
    attributes = attributes_of(context);
    counter = rdma_get(context, QPC(counter));
    if (!add_roce(mlx5, call, &queue->base, taken, &attributes.path) ||
        (counts && counter &&
         !mlx5_require(mlx5, call, MLX5_Q_COUNTER, counter))) {
        return;
    }
    enter(mlx5, call, qp, to, context, &attributes);
    if (counts && !call->status) {
        mlx5_bind_counter(mlx5, call, queue, counter);
    }
}

static void modify_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    static const struct {
        Mlx5Opcode opcode;
        RdmaQpState from;
        RdmaQpState to;
    } transitions[] = {
        { MLX5_OP_RST2INIT_QP, RDMA_QP_RESET, RDMA_QP_INIT },
        { MLX5_OP_INIT2INIT_QP, RDMA_QP_INIT, RDMA_QP_INIT },
        { MLX5_OP_INIT2RTR_QP, RDMA_QP_INIT, RDMA_QP_RTR },
        { MLX5_OP_RTR2RTS_QP, RDMA_QP_RTR, RDMA_QP_RTS },
        { MLX5_OP_RTS2RTS_QP, RDMA_QP_RTS, RDMA_QP_RTS },
        { MLX5_OP_SQERR2RTS_QP, RDMA_QP_SQE, RDMA_QP_RTS },
    };

    for (size_t i = 0; i < ARRAY_SIZE(transitions); i++) {
        if (transitions[i].opcode == call->opcode) {
            transit(adapter, call, transitions[i].from, transitions[i].to);
        }
    }
}

static void fail_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5Qp *qp = require_qp(adapter, call);

    if (qp) {
        rdma_qp_modify(&qp->rings.queue.base, RDMA_QP_ERROR, NULL);
    }
}

void mlx5_reset_qp(Mlx5 *mlx5, Mlx5Qp *qp)
{
    rdma_qp_modify(&qp->rings.queue.base, RDMA_QP_RESET, NULL);
    mlx5_rings_rewind(&qp->rings);
    if (qp->holds_port) {
        qp->holds_port = false;
        rdma_adapter_set_port_open(&mlx5->adapter, MLX5_PORT, false);
    }
}

static void reset_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5Qp *qp = require_qp(adapter, call);

    if (qp) {
        mlx5_reset_qp(mlx5_of(adapter), qp);
    }
}

const RdmaCommand mlx5_transition_commands[] = {
    { MLX5_COMMAND(RST2INIT_QP, modify_qp), .input = &mlx5_qp_layout },
    { MLX5_COMMAND(INIT2INIT_QP, modify_qp), .input = &mlx5_qp_layout },
    { MLX5_COMMAND(INIT2RTR_QP, modify_qp), .input = &mlx5_qp_layout },
    { MLX5_COMMAND(RTR2RTS_QP, modify_qp), .input = &mlx5_qp_layout },
    { MLX5_COMMAND(RTS2RTS_QP, modify_qp), .input = &mlx5_qp_layout },
    { MLX5_COMMAND(SQERR2RTS_QP, modify_qp), .input = &mlx5_qp_layout },
    { MLX5_COMMAND(2ERR_QP, fail_qp) },
    { MLX5_COMMAND(2RST_QP, reset_qp) },
    {},
};
