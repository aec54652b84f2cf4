/*
 * The commands for queue pairs. A QP exists here only while it is not in RESET.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"

#define QPC(name) mthca_qp_context.name
#define PARAMETER(parameter, name)                                             \
    { (MellanoxParameter)MELLANOX_SET_##parameter, &QPC(name) }

/* What a transition can change, besides the fields of mellanox_qp_context. */
static const MellanoxQpField parameters[] = {
    PARAMETER(PORT_NUMBER, port),
    PARAMETER(PKEY_INDEX, pkey_index),
    PARAMETER(PATH, dlid),
    PARAMETER(PATH, path_bits),
    PARAMETER(PATH, sl),
    PARAMETER(PATH, static_rate),
    PARAMETER(PATH, has_grh),
    PARAMETER(PATH, gid_index),
    PARAMETER(PATH, hop_limit),
    PARAMETER(PATH, traffic_class),
    PARAMETER(PATH, flow_label),
    PARAMETER(PATH, dgid),
    PARAMETER(ALTERNATE_PATH, alternate_path),
    PARAMETER(SCHEDULE_QUEUE, schedule_queue),
    PARAMETER(SCHEDULE_QUEUE, tavor_schedule_queue),
    PARAMETER(READS_OUT, may_read),
    PARAMETER(READS_OUT, may_do_atomics),
    PARAMETER(REQUESTER, rnr_retry),
    PARAMETER(PRIMARY_RNR_RETRY, rnr_retry),
    PARAMETER(ACK_TIMEOUT, ack_timeout),
    {},
};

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
    };

    rdma_get_bytes(context, QPC(dgid), &path.dgid);
    return path;
}

static bool enter_state(MellanoxHca *hca, RdmaCall *call, MthcaQp *qp,
                        RdmaQpState state)
{
    const uint8_t *alternate = qp->context + MTHCA_PATH_SIZE;
    RdmaQpAttributes attributes = {
        .path = path_of(qp->context),
        .pkey_index = rdma_get(qp->context, QPC(pkey_index)),
        .ack_timeout = rdma_get(qp->context, QPC(ack_timeout)),
        .rnr_retry = rdma_get(qp->context, QPC(rnr_retry)),
        .alternate.path = path_of(alternate),
        .alternate.pkey_index = rdma_get(alternate, QPC(pkey_index)),
        .alternate.ack_timeout = rdma_get(alternate, QPC(ack_timeout)),
    };

    mellanox_qp_parse(qp->context, &attributes);
    return mellanox_qp_enter(hca, call, &qp->base, state, &attributes);
}

/* After a migration, the context's primary path is the one in use. */
void mthca_raise_event(RdmaEngine *engine, RdmaEvent event, uint32_t number)
{
    if (event == RDMA_EVENT_PATH_MIGRATED) {
        MthcaQp *qp =
            mellanox_lookup(&mthca_of_engine(engine)->hca, MELLANOX_QP, number);

        rdma_get_bytes(qp->context, QPC(alternate_path),
                       qp->context + MTHCA_PATH_OFFSET);
        rdma_set(qp->context, QPC(rnr_retry), qp->base.attributes.rnr_retry);
    }
    mellanox_raise_event(engine, event, number);
}

static bool choose_type(Mthca *mthca, RdmaCall *call, RdmaQp *qp)
{
    const uint32_t *bases = mthca->state.special_qpns;

    if (rdma_get(call->input, QPC(service)) != MELLANOX_SERVICE_MLX) {
        return mellanox_qp_choose_type(&mthca->hca, call, qp);
    }
    for (MthcaSpecialQp i = 0; i < MTHCA_SPECIAL_COUNT; i++) {
        if (bases[i] && qp->number - bases[i] < IB_MAX_ADAPTER_PORTS) {
            qp->type = i == MTHCA_SPECIAL_SMI ? RDMA_QP_SMI : RDMA_QP_GSI;
            return true;
        }
    }
    rdma_call_refuse(&mthca->hca.adapter, call, MELLANOX_BAD_PARAM,
                     "QP 0x%x uses the MLX transport, but CONF_SPECIAL_QP put "
                     "the special QPs at 0x%x and 0x%x",
                     qp->number, bases[MTHCA_SPECIAL_SMI],
                     bases[MTHCA_SPECIAL_GSI]);
    return false;
}

static bool place_queues(Mthca *mthca, RdmaCall *call, MthcaQp *qp)
{
    MellanoxHca *hca = &mthca->hca;
    MellanoxWorkQueue *receive = &qp->receive.counts;
    const uint8_t *context = qp->context;

    receive->record_place = MELLANOX_NO_RECORD;
    if (!mthca->memfree) {
        return true;
    }
    qp->send.counts.offset = rdma_get(context, QPC(sq_offset));
    if (!qp->base.srq) {
        qp->receive.next.address = rdma_get(context, QPC(rq_offset));
        receive->record_place = MELLANOX_RECORD_IN_ICM;
        receive->record_address =
            mthca_record_address(mthca, rdma_get(context, QPC(uar)),
                                 rdma_get(context, QPC(rq_record)));
    }
    return mellanox_qp_size_queue(hca, call, &qp->send.counts, QPC(sq_log_size),
                                  QPC(sq_log_stride), MTHCA_MAX_STRIDE) &&
           mellanox_qp_size_queue(hca, call, receive, QPC(rq_log_size),
                                  QPC(rq_log_stride), MTHCA_MAX_STRIDE);
}

static bool check_not_ee(RdmaAdapter *adapter, RdmaCall *call)
{
    if (mellanox_in_modifier(call) & MTHCA_MODIFIER_EE) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_OP,
                         "this adapter does not advertise reliable datagrams");
    }
    return call->status == MELLANOX_OK;
}

static void rst2init_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Mthca *mthca = mthca_of(adapter);
    MellanoxHca *hca = &mthca->hca;
    g_autofree MthcaQp *qp = g_new0(MthcaQp, 1);
    uint32_t qpn = mellanox_number(call);

    memcpy(qp->context, call->input, sizeof(qp->context));
    qp->base.number = qpn;
    qp->base.pd = qp->region.pd = rdma_get(qp->context, QPC(pd));
    qp->region.key = rdma_get(qp->context, QPC(key));
    qp->region.base = rdma_get(qp->context, QPC(base_high)) << 32;
    if (!check_not_ee(adapter, call) ||
        !mellanox_check_vacant(hca, call, MELLANOX_QP, qpn) ||
        !rdma_call_check_field(&hca->adapter, call, QPC(uar), 0,
                               MTHCA_UARS - 1) ||
        !choose_type(mthca, call, &qp->base) ||
        !mellanox_qp_find_queues(hca, call, &qp->base) ||
        !place_queues(mthca, call, qp)) {
        return;
    }
    rdma_qp_add(&adapter->engine, &qp->base);
    if (enter_state(hca, call, qp, RDMA_QP_INIT)) {
        mellanox_insert(hca, MELLANOX_QP, qpn, g_steal_pointer(&qp));
    } else {
        rdma_qp_remove(&qp->base);
    }
}

/* The context changes first: entering RTS may send, or migrate, at once. */
static void modify_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    MthcaQp *qp =
        mellanox_require(hca, call, MELLANOX_QP, mellanox_number(call));
    uint8_t before[mthca_qp_context_size];
    RdmaQpState state;

    if (!qp) {
        return;
    }
    memcpy(before, qp->context, sizeof(before));
    if (!mellanox_merge_transition(
            hca, call, &qp->base, parameters,
            rdma_get(call->input, QPC(optional_parameters)), qp->context,
            &state) ||
        !enter_state(hca, call, qp, state)) {
        memcpy(qp->context, before, sizeof(before));
    }
}

/* The reply stays zero, which says RESET, for a QP that does not exist. */
static void query_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    MthcaQp *qp = mellanox_lookup(mellanox_hca(adapter), MELLANOX_QP,
                                  mellanox_number(call));

    if (qp) {
        memcpy(call->output, qp->context, sizeof(qp->context));
        mellanox_qp_describe(&qp->base, call->output);
        rdma_set(call->output, QPC(sq_fetched), qp->send.counts.fetched);
        rdma_set(call->output, QPC(rq_fetched), qp->receive.counts.fetched);
    }
}

void mthca_destroy_qp(MellanoxHca *hca, void *object)
{
    rdma_qp_remove(object);
    g_free(object);
}

static void reset_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    query_qp(adapter, call);
    mellanox_destroy(mellanox_hca(adapter), MELLANOX_QP, mellanox_number(call));
}

static void choose_reset_layouts(RdmaCall *call)
{
    if (!(mellanox_op_modifier(call) & MTHCA_RESET_WITHOUT_OUTPUT)) {
        call->output_layout = &mthca_qp_context_layout;
    }
}

static void conf_special_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    unsigned type = mellanox_op_modifier(call);
    uint32_t base = mellanox_number(call);

    if (type >= MTHCA_SPECIAL_COUNT) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_PARAM,
                         "this adapter does not advertise raw QPs (type %u)",
                         type);
    } else if (base % IB_MAX_ADAPTER_PORTS) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_PARAM,
                         "the base 0x%x is odd", base);
    } else {
        mthca_of(adapter)->state.special_qpns[type] = base;
    }
}

const RdmaCommand mthca_qp_commands[] = {
    { MELLANOX_COMMAND(RST2INIT_QP, rst2init_qp, MELLANOX_IF_OPEN),
      .creates = RDMA_RESOURCE_QP, .input = &mthca_qp_context_layout },
    MELLANOX_MODIFY_COMMANDS(modify_qp, mthca_qp_context_layout),
    { MELLANOX_COMMAND(2RST_QP, reset_qp, MELLANOX_IF_OPEN),
      .choose_layouts = choose_reset_layouts },
    { MELLANOX_COMMAND(QUERY_QP, query_qp, MELLANOX_IF_OPEN),
      .output = &mthca_qp_context_layout },
    { MELLANOX_COMMAND(CONF_SPECIAL_QP, conf_special_qp, MELLANOX_IF_OPEN) },
    {},
};
