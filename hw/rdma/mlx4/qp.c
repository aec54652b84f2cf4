/*
 * The commands for queue pairs. A QP exists here only while it is not in RESET.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

#define QPC(name)                  mlx4_qp_context.name
#define PARAMETER(parameter, name) { MELLANOX_SET_##parameter, &QPC(name) }

/* What a transition can change, besides the fields of mellanox_qp_context. */
static const MellanoxQpField parameters[] = {
    PARAMETER(PATH, dlid),
    PARAMETER(PATH, path_bits),
    PARAMETER(PATH, static_rate),
    PARAMETER(PATH, has_grh),
    PARAMETER(PATH, gid_index),
    PARAMETER(PATH, hop_limit),
    PARAMETER(PATH, traffic_class),
    PARAMETER(PATH, flow_label),
    PARAMETER(PATH, dgid),
    PARAMETER(PATH, link_type),
    PARAMETER(PATH, tagged),
    PARAMETER(PATH, vlan_index),
    PARAMETER(PATH, force_tag),
    PARAMETER(PATH, destination_mac),
    PARAMETER(RESPONDER, roce_mode),
    PARAMETER(REQUESTER, udp_source_port),
    PARAMETER(SCHEDULE_QUEUE, data_queue),
    PARAMETER(SCHEDULE_QUEUE, port_index),
    PARAMETER(SCHEDULE_QUEUE, sl),
    PARAMETER(SCHEDULE_QUEUE, schedule_policy),
    PARAMETER(ALTERNATE_PATH, alternate_path),
    PARAMETER(PKEY_INDEX, pkey_index),
    PARAMETER(RNR_RETRY, rnr_retry),
    PARAMETER(ACK_TIMEOUT, ack_timeout),
    PARAMETER(COUNTER, counter),
    {},
};

static unsigned port_of(const RdmaQp *qp, const uint8_t *context)
{
    bool special = qp->type == RDMA_QP_SMI || qp->type == RDMA_QP_GSI ||
                   qp->type == RDMA_QP_RAW_ETHERTYPE;

    return 1 + (special ? qp->number % IB_MAX_ADAPTER_PORTS
                        : rdma_get(context, QPC(port_index)));
}

static RdmaQpAttributes attributes_of(const RdmaQp *qp, const uint8_t *context)
{
    RdmaQpAttributes attributes = {
        .path.port = port_of(qp, context),
        .path.sl = rdma_get(context, QPC(sl)),
        .path.dlid = rdma_get(context, QPC(dlid)),
        .path.path_bits = rdma_get(context, QPC(path_bits)),
        .path.has_grh = rdma_get(context, QPC(has_grh)),
        .path.gid_index = rdma_get(context, QPC(gid_index)),
        .path.traffic_class = rdma_get(context, QPC(traffic_class)),
        .path.hop_limit = rdma_get(context, QPC(hop_limit)),
        .path.flow_label = rdma_get(context, QPC(flow_label)),
        .pkey_index = rdma_get(context, QPC(pkey_index)),
        .ack_timeout = rdma_get(context, QPC(ack_timeout)),
        .rnr_retry = rdma_get(context, QPC(rnr_retry)),
        .keeps_fcs = rdma_get(context, QPC(keep_fcs)),
    };

    mellanox_qp_parse(context, &attributes);
    attributes.max_message =
        MIN(attributes.max_message, BIT(MLX4_LOG_MAX_MESSAGE));
    rdma_get_bytes(context, QPC(dgid), &attributes.path.dgid);
    return attributes;
}

void mlx4_migrate_context(uint8_t *context)
{
    unsigned counter = rdma_get(context, QPC(counter));

    rdma_get_bytes(context, QPC(alternate_path),
                   context + MLX4_PRIMARY_PATH_OFFSET);
    rdma_set(context, QPC(counter), counter);
}

static void add_alternate_path(const Mlx4Qp *qp, RdmaQpAttributes *attributes)
{
    uint8_t context[mlx4_qp_context_size];
    RdmaQpAttributes migrated;

    memcpy(context, qp->context, sizeof(context));
    mlx4_migrate_context(context);
    migrated = attributes_of(&qp->base, context);
    attributes->alternate.path = migrated.path;
    attributes->alternate.pkey_index = migrated.pkey_index;
    attributes->alternate.ack_timeout = migrated.ack_timeout;
}

static bool enter_state(Mlx4 *mlx4, RdmaCall *call, Mlx4Qp *qp,
                        RdmaQpState state, const uint8_t *context)
{
    RdmaQpAttributes attributes = attributes_of(&qp->base, context);
    uint8_t previous[mlx4_qp_context_size];

    mlx4_add_roce_path(mlx4, context, &attributes.path);
    /* The new context comes first, because the transition may migrate it. */
    memcpy(previous, qp->context, sizeof(previous));
    memcpy(qp->context, context, sizeof(qp->context));
    add_alternate_path(qp, &attributes);
    if (!mellanox_qp_enter(&mlx4->hca, call, &qp->base, state, &attributes)) {
        memcpy(qp->context, previous, sizeof(qp->context));
        return false;
    }
    return true;
}

static bool choose_special_type(Mlx4 *mlx4, RdmaCall *call, RdmaQp *qp)
{
    static const RdmaQpType types[] = { RDMA_QP_SMI, RDMA_QP_GSI,
                                        RDMA_QP_RAW_ETHERTYPE };
    unsigned pairs = ARRAY_SIZE(types) - !mlx4->state.has_raw_qps;
    uint32_t base = mlx4->state.special_qpn;
    uint32_t pair = (qp->number - base) / IB_MAX_ADAPTER_PORTS;

    if (rdma_get(call->input, QPC(link_type)) == MLX4_LINK_ETHERNET) {
        qp->type = RDMA_QP_RAW_PACKET;
        return true;
    }
    /* RoCE v2's management packets leave by a QP with an ordinary number. */
    if (base && qp->number - base >= MLX4_SPECIAL_ALIGNMENT &&
        mlx4->capabilities & MLX4_CAP_ROCE_V2) {
        qp->type = RDMA_QP_UD;
        return true;
    }
    if (!base || pair >= pairs) {
        rdma_call_refuse(
            &mlx4->hca.adapter, call, MELLANOX_BAD_PARAM,
            "QP 0x%x uses the MLX transport, but CONF_SPECIAL_QP put "
            "the %u special QPs at 0x%x",
            qp->number, pairs * IB_MAX_ADAPTER_PORTS, base);
        return false;
    }
    qp->type = types[pair];
    return true;
}

static bool choose_type(Mlx4 *mlx4, RdmaCall *call, RdmaQp *qp)
{
    switch (rdma_get(call->input, QPC(service))) {
    case MELLANOX_SERVICE_XRC:
        qp->type = RDMA_QP_XRC;
        return mlx4_check_capability(mlx4, call, MLX4_CAP_XRC, "XRC");
    case MELLANOX_SERVICE_MLX:
        return choose_special_type(mlx4, call, qp);
    default:
        return mellanox_qp_choose_type(&mlx4->hca, call, qp);
    }
}

/* Both queues share one buffer, the one with the larger stride first. */
static bool place_queues(Mlx4 *mlx4, RdmaCall *call, Mlx4Qp *qp)
{
    MellanoxWorkQueue *send = &qp->send;
    MellanoxWorkQueue *receive = &qp->receive;
    bool receives =
        !qp->base.srq && !qp->rss.size && qp->base.type != RDMA_QP_XRC;

    if (!mellanox_qp_size_queue(&mlx4->hca, call, send, QPC(sq_log_size),
                                QPC(sq_log_stride), MLX4_MAX_SEND_STRIDE) ||
        (receives && !mellanox_qp_size_queue(
                         &mlx4->hca, call, receive, QPC(rq_log_size),
                         QPC(rq_log_stride), MELLANOX_MAX_RECEIVE_STRIDE))) {
        return false;
    }
    if (receive->stride > send->stride) {
        send->offset = receive->size * receive->stride;
    } else {
        receive->offset = send->size * send->stride;
    }
    receive->record_address = rdma_get(call->input, QPC(record_address));
    return mlx4_open_buffer(
        mlx4, call, &qp->buffer, QPC(mtt_offset), QPC(log_pages),
        send->size * send->stride + receive->size * receive->stride);
}

static void rst2init_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4 *mlx4 = mlx4_of(adapter);
    MellanoxHca *hca = &mlx4->hca;
    g_autofree Mlx4Qp *qp = g_new0(Mlx4Qp, 1);
    uint32_t qpn = mellanox_number(call);

    qp->base.number = qpn;
    qp->base.pd = rdma_get(call->input, QPC(pd));
    qp->base.xrc_domain = rdma_get(call->input, QPC(xrc_domain));
    qp->base.privileged = rdma_get(call->input, QPC(reserved_lkey));
    /* Until a doorbell rings, the ring may hold anything. */
    qp->next_send = MLX4_NEXT_ABSENT;
    if (!mellanox_check_vacant(hca, call, MELLANOX_QP, qpn) ||
        !rdma_call_check_field(&hca->adapter, call, QPC(uar), 0,
                               MLX4_UARS - 1) ||
        !choose_type(mlx4, call, &qp->base) ||
        !mlx4_configure_rss(mlx4, call, &qp->rss) ||
        !mellanox_qp_find_queues(hca, call, &qp->base) ||
        !place_queues(mlx4, call, qp)) {
        return;
    }
    /* A vacant slot means that the engine has no QP of this number. */
    rdma_qp_add(&adapter->engine, &qp->base);
    if (enter_state(mlx4, call, qp, RDMA_QP_INIT, call->input)) {
        mellanox_insert(hca, MELLANOX_QP, qpn, g_steal_pointer(&qp));
    } else {
        rdma_qp_remove(&qp->base);
    }
}

static Mlx4Qp *require_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    return mellanox_require(mellanox_hca(adapter), call, MELLANOX_QP,
                            mellanox_number(call));
}

/* Drivers give no alternate path on Ethernet: it has no migration. */
static bool check_roce(Mlx4 *mlx4, RdmaCall *call, const RdmaQp *qp,
                       const uint8_t *context, bool alternate)
{
    RdmaAdapter *adapter = &mlx4->hca.adapter;

    if (qp->type == RDMA_QP_RAW_PACKET ||
        rdma_adapter_port_type(adapter, port_of(qp, context)) !=
            RDMA_LINK_ETHERNET) {
        return true;
    }
    if (alternate) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_PARAM,
                         "an Ethernet port takes no alternate path");
        return false;
    }
    return rdma_get(context, QPC(roce_mode)) == MLX4_ROCE_MODE_V2
               ? mlx4_check_capability(mlx4, call, MLX4_CAP_ROCE_V2, "RoCE v2")
               : mlx4_check_capability(mlx4, call, MLX4_CAP_ROCE, "RoCE");
}

static void modify_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    Mlx4Qp *qp = require_qp(adapter, call);
    uint8_t context[mlx4_qp_context_size];
    uint32_t optional = rdma_get(call->input, QPC(optional_parameters));
    bool alternate = optional & BIT(MELLANOX_SET_ALTERNATE_PATH);
    RdmaQpState state;

    if (!qp || (alternate && !mlx4_check_capability(mlx4_of(adapter), call,
                                                    MLX4_CAP_PATH_MIGRATION,
                                                    "path migration"))) {
        return;
    }
    memcpy(context, qp->context, sizeof(context));
    if (mellanox_merge_transition(hca, call, &qp->base, parameters, optional,
                                  context, &state) &&
        (state == RDMA_QP_INIT ||
         check_roce(mlx4_of(adapter), call, &qp->base, context, alternate))) {
        enter_state(mlx4_of(adapter), call, qp, state, context);
    }
}

RdmaFetch mlx4_fetch_receive(RdmaQp *base, RdmaReceiveRequest *request)
{
    Mlx4Qp *qp = container_of(base, Mlx4Qp, base);

    return mellanox_fetch_receive(base, &qp->buffer, &qp->receive, 0, request);
}

void mlx4_destroy_qp(MellanoxHca *hca, void *object)
{
    Mlx4Qp *qp = object;

    mlx4_retire_traffic(mlx4_of(&hca->adapter), qp);
    rdma_qp_remove(&qp->base);
    g_free(qp);
}

static void reset_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    mellanox_destroy(mellanox_hca(adapter), MELLANOX_QP, mellanox_number(call));
}

/* The reply stays zero, which says RESET, for a QP that does not exist. */
static void query_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4Qp *qp = mellanox_lookup(mellanox_hca(adapter), MELLANOX_QP,
                                 mellanox_number(call));
    uint8_t *context = call->output;

    if (!qp) {
        return;
    }
    memcpy(context, qp->context, sizeof(qp->context));
    mellanox_qp_describe(&qp->base, context);
    rdma_set(context, QPC(sq_fetched), qp->send.fetched);
    rdma_set(context, QPC(rq_fetched), qp->receive.fetched);
}

static void conf_special_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4 *mlx4 = mlx4_of(adapter);
    uint32_t base = mellanox_number(call);
    bool raw = mellanox_op_modifier(call) == MLX4_WITH_RAW_QPS;

    if (raw ? !mlx4_check_capability(mlx4, call, MLX4_CAP_RAW_ETHERTYPE,
                                     "raw Ethertype QPs")
            : !rdma_call_check_range(&mlx4->hca.adapter, call, "op_modifier",
                                     mellanox_op_modifier(call), 0, 0)) {
        return;
    }
    if (base % MLX4_SPECIAL_ALIGNMENT) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_PARAM,
                         "the base 0x%x is not a multiple of %u", base,
                         MLX4_SPECIAL_ALIGNMENT);
        return;
    }
    mlx4->state.special_qpn = base;
    mlx4->state.has_raw_qps = raw;
}

const RdmaCommand mlx4_qp_commands[] = {
    { MELLANOX_COMMAND(RST2INIT_QP, rst2init_qp, MELLANOX_IF_OPEN),
      .input = &mlx4_qp_context_layout, .creates = RDMA_RESOURCE_QP },
    MELLANOX_MODIFY_COMMANDS(modify_qp, mlx4_qp_context_layout),
    { MELLANOX_COMMAND(2RST_QP, reset_qp, MELLANOX_IF_OPEN) },
    { MELLANOX_COMMAND(QUERY_QP, query_qp, MELLANOX_IF_OPEN),
      .output = &mlx4_qp_context_layout },
    { MELLANOX_COMMAND(CONF_SPECIAL_QP, conf_special_qp, MELLANOX_IF_OPEN) },
    {},
};
