/*
 * The commands for QPs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"

#define MIN_MTU      256
#define MAX_MTU_CODE 4
#define RETRY_MASK   7
#define MAX_MESSAGE  (UINT32_C(1) << 30)

#define CREATE(field)  rdma_get(call->input, rcfw_create_qp.field)
#define CONTEXT(field) rdma_get(context, rcfw_modify_qp.field)

#define RING_FIELDS(queue)                                                     \
    (&(BnxtRingFields){                                                        \
        rcfw_create_qp.queue##_pages, rcfw_create_qp.queue##_levels,           \
        rcfw_create_qp.queue##_page_size, rcfw_create_qp.queue##_entries })

/* What MODIFY_QP can change, and where QUERY_QP shows it. */
typedef struct Attribute {
    RcfwChange change;
    const RdmaField *given;
    const RdmaField *shown;
} Attribute;

#define ATTRIBUTE(change, field)                                               \
    { RCFW_CHANGE_##change, &rcfw_modify_qp.field, &rcfw_qp_state.field }

static const Attribute attributes[] = {
    ATTRIBUTE(NOTIFY, notify_drained),
    ATTRIBUTE(ACCESS, access),
    ATTRIBUTE(PKEY, pkey),
    ATTRIBUTE(QKEY, qkey),
    ATTRIBUTE(DGID, dgid),
    { RCFW_CHANGE_DGID, &rcfw_modify_qp.network, NULL },
    ATTRIBUTE(FLOW_LABEL, flow_label),
    ATTRIBUTE(GID_INDEX, gid_index),
    ATTRIBUTE(HOP_LIMIT, hop_limit),
    ATTRIBUTE(TRAFFIC_CLASS, traffic_class),
    ATTRIBUTE(DMAC, dmac),
    ATTRIBUTE(MTU, mtu),
    ATTRIBUTE(ACK_TIMEOUT, ack_timeout),
    ATTRIBUTE(RETRY_COUNT, retry_count),
    ATTRIBUTE(RNR_RETRY, rnr_retry),
    ATTRIBUTE(RNR_TIMER, rnr_timer),
    ATTRIBUTE(RECEIVE_PSN, receive_psn),
    ATTRIBUTE(SEND_PSN, send_psn),
    ATTRIBUTE(READS_OUT, read_slots_out),
    ATTRIBUTE(READS_IN, read_slots_in),
    ATTRIBUTE(REMOTE_QP, remote_qp),
};

#define CHANGE(name) BIT(RCFW_CHANGE_##name)
#define FIXED_IN_RTR                                                           \
    (CHANGE(PKEY) | CHANGE(DGID) | CHANGE(FLOW_LABEL) | CHANGE(GID_INDEX) |    \
     CHANGE(HOP_LIMIT) | CHANGE(TRAFFIC_CLASS) | CHANGE(DMAC) | CHANGE(MTU) |  \
     CHANGE(RECEIVE_PSN) | CHANGE(RNR_TIMER) | CHANGE(READS_IN) |              \
     CHANGE(REMOTE_QP))

/* The driver's count of slots for a number of reads, with spares. */
#define SLOTS_OUT(reads) ((reads) + 1)
#define SLOTS_IN(reads)  (2 * (reads) + 2)

static bool choose_type(Bnxt *bnxt, RdmaCall *call, RdmaQp *qp)
{
    RcfwQpType type = CREATE(type);
    bool p5 = bnxt_is_p5(bnxt);

    qp->gets_frames = call->opcode == BNXT_RCFW_OPCODE(RCFW_CREATE_QP1);
    if (qp->gets_frames ? type == RCFW_QP_RAW_GSI && !p5
                        : type == RCFW_QP_GSI && p5) {
        qp->type = RDMA_QP_GSI;
    } else if (!qp->gets_frames && (type == RCFW_QP_RC || type == RCFW_QP_UD)) {
        qp->type = type == RCFW_QP_RC ? RDMA_QP_RC : RDMA_QP_UD;
    } else {
        rdma_call_refuse(&bnxt->adapter, call, RCFW_INVALID_PARAMETER,
                         "on the %s it makes no QP of type %u",
                         bnxt->adapter.model->name, type);
    }
    return !call->status;
}

static bool find_queues(Bnxt *bnxt, RdmaCall *call, BnxtQp *qp)
{
    RdmaQp *base = &qp->base;

    base->send_cq =
        bnxt_roce_named(bnxt, call, RDMA_RESOURCE_CQ, rcfw_create_qp.send_cq);
    if (!base->send_cq) {
        return false;
    }
    base->receive_cq = bnxt_roce_named(bnxt, call, RDMA_RESOURCE_CQ,
                                       rcfw_create_qp.receive_cq);
    if (!base->receive_cq) {
        return false;
    }
    qp->sq.size =
        bnxt_roce_open_ring(bnxt, call, &qp->sq.buffer, RING_FIELDS(sq),
                            BNXT_WQE_SIZE, BNXT_MAX_RING);
    if (!qp->sq.size) {
        return false;
    }
    if (CREATE(has_srq)) {
        base->srq =
            bnxt_roce_named(bnxt, call, RDMA_RESOURCE_SRQ, rcfw_create_qp.srq);
        return base->srq;
    }
    qp->rq.size =
        bnxt_roce_open_ring(bnxt, call, &qp->rq.buffer, RING_FIELDS(rq),
                            BNXT_WQE_SIZE, BNXT_MAX_RING);
    return qp->rq.size;
}

static uint32_t choose_number(Bnxt *bnxt, RdmaCall *call, RdmaQpType type)
{
    if (type != RDMA_QP_GSI) {
        return bnxt_roce_allocate(bnxt, call);
    }
    if (rdma_qp_find(&bnxt->adapter.engine, BNXT_GSI_QPN)) {
        rdma_call_refuse(&bnxt->adapter, call, RCFW_RESOURCES,
                         "QP 1 exists already");
        return 0;
    }
    rdma_set(call->output, rcfw_created.xid, BNXT_GSI_QPN);
    return BNXT_GSI_QPN;
}

static void create_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    g_autofree BnxtQp *qp = g_new0(BnxtQp, 1);

    if (!choose_type(bnxt, call, &qp->base) || !find_queues(bnxt, call, qp) ||
        !rdma_call_check_field(adapter, call, rcfw_create_qp.sq_sges, 0,
                               BNXT_MAX_SGES) ||
        !rdma_call_check_field(adapter, call, rcfw_create_qp.rq_sges, 0,
                               BNXT_MAX_SGES) ||
        !bnxt_roce_check_doorbell_page(bnxt, call,
                                       rcfw_create_qp.doorbell_page)) {
        return;
    }
    qp->base.number = choose_number(bnxt, call, qp->base.type);
    if (!qp->base.number) {
        return;
    }
    qp->base.pd = CREATE(pd);
    qp->handle = CREATE(handle);
    qp->doorbell_page = CREATE(doorbell_page);
    qp->send_flags = CREATE(signal_all) ? RDMA_SIGNALED : 0;
    /* Linux asks for both rights for the QPs of programs too. */
    qp->base.privileged = CREATE(reserved_key) && !qp->doorbell_page;
    qp->may_register = CREATE(fast_registration);
    rdma_qp_add(&adapter->engine, &g_steal_pointer(&qp)->base);
}

static void destroy_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtQp *qp = bnxt_roce_named(bnxt, call, RDMA_RESOURCE_QP, rcfw_object.xid);

    if (qp) {
        bnxt_roce_destroy(bnxt, RDMA_RESOURCE_QP, qp);
    }
}

static void copy_field(uint8_t *to, RdmaField place, const uint8_t *from,
                       RdmaField field)
{
    if (field.kind == RDMA_FIELD_BYTES) {
        rdma_set_bytes(to, place, from + field.offset);
    } else {
        rdma_set(to, place, rdma_get(from, field));
    }
}

static bool merge(RdmaAdapter *adapter, RdmaCall *call, uint8_t *context)
{
    uint32_t mask = rdma_get(call->input, rcfw_modify_qp.mask);
    /* The VLAN is always that of the source GID. */
    uint32_t rest = mask & ~(CHANGE(STATE) | CHANGE(VLAN));

    for (const Attribute *each = attributes;
         each < attributes + ARRAY_SIZE(attributes); each++) {
        if (mask & BIT(each->change)) {
            copy_field(context, *each->given, call->input, *each->given);
            rest &= ~BIT(each->change);
        }
    }
    if (rest) {
        rdma_call_refuse(adapter, call, RCFW_NOT_IMPLEMENTED,
                         "the attributes with mask 0x%x cannot be changed",
                         rest);
        return false;
    }
    return rdma_call_check_range(adapter, call, "mtu", CONTEXT(mtu), 0,
                                 MAX_MTU_CODE);
}

/* Linux works around each of these, and says that the firmware insists. */
static bool check_mask(RdmaAdapter *adapter, RdmaCall *call, RdmaQpState from,
                       RdmaQpState to)
{
    uint32_t mask = rdma_get(call->input, rcfw_modify_qp.mask);
    bool to_rtr = from == RDMA_QP_INIT && to == RDMA_QP_RTR;
    bool to_rts = from == RDMA_QP_RTR && to == RDMA_QP_RTS;

    if (to_rtr && !(mask & CHANGE(GID_INDEX))) {
        rdma_call_refuse(adapter, call, RCFW_INVALID_PARAMETER,
                         "going to RTR needs a source GID");
        return false;
    }
    if (to_rts && mask & FIXED_IN_RTR) {
        rdma_call_refuse(
            adapter, call, RCFW_INVALID_PARAMETER,
            "going to RTS cannot change the attributes with mask 0x%lx",
            mask & FIXED_IN_RTR);
        return false;
    }
    return (!(mask & CHANGE(READS_IN)) ||
            rdma_call_check_field(adapter, call, rcfw_modify_qp.read_slots_in,
                                  SLOTS_IN(to_rtr),
                                  SLOTS_IN(BNXT_MAX_READS))) &&
           (!(mask & CHANGE(READS_OUT)) ||
            rdma_call_check_field(adapter, call, rcfw_modify_qp.read_slots_out,
                                  SLOTS_OUT(to_rts),
                                  SLOTS_OUT(BNXT_MAX_READS)));
}

static unsigned remote_access(Bnxt *bnxt, unsigned bits)
{
    bool atomics =
        bits & RCFW_QP_REMOTE_ATOMIC && bnxt->capabilities & BNXT_CAP_ATOMICS;

    return (bits & RCFW_QP_REMOTE_WRITE ? RDMA_REMOTE_WRITE : 0) |
           (bits & RCFW_QP_REMOTE_READ ? RDMA_REMOTE_READ : 0) |
           (atomics ? RDMA_REMOTE_ATOMIC : 0);
}

static RdmaQpAttributes decode(Bnxt *bnxt, const uint8_t *context)
{
    return (RdmaQpAttributes){
        .qkey = CONTEXT(qkey),
        .remote_qpn = CONTEXT(remote_qp) & IB_QPN_MULTICAST,
        .mtu = MIN_MTU << CONTEXT(mtu),
        .max_message = MAX_MESSAGE,
        .access = remote_access(bnxt, CONTEXT(access)),
        .receive_psn = CONTEXT(receive_psn),
        .send_psn = CONTEXT(send_psn),
        .max_reads_out = MAX(CONTEXT(read_slots_out), 1) - 1,
        .max_reads_in = MAX(CONTEXT(read_slots_in) / 2, 1) - 1,
        .ack_timeout = CONTEXT(ack_timeout),
        .retry_count = CONTEXT(retry_count) & RETRY_MASK,
        .rnr_retry = CONTEXT(rnr_retry) & RETRY_MASK,
        .min_rnr_timer = CONTEXT(rnr_timer),
    };
}

static bool decode_path(Bnxt *bnxt, RdmaCall *call, const BnxtQp *qp,
                        const uint8_t *context, RdmaPath *path)
{
    path->hop_limit = CONTEXT(hop_limit);
    path->traffic_class = CONTEXT(traffic_class);
    path->flow_label = CONTEXT(flow_label);
    path->ethernet.destination = rdma_get(context, rcfw_modify_qp.dmac);
    rdma_get_bytes(context, rcfw_modify_qp.dgid, &path->dgid);
    if (!bnxt_check_path(bnxt, call, path, CONTEXT(network),
                         CONTEXT(gid_index))) {
        return false;
    }
    bnxt_complete_path(bnxt, path, qp->base.number, CONTEXT(remote_qp));
    return true;
}

/* The QP may have failed without the driver's knowledge. */
static void refuse_transition(RdmaAdapter *adapter, RdmaCall *call,
                              const RdmaQp *qp, RdmaQpState state)
{
    g_autofree char *why = g_strdup_printf(
        "QP 0x%x cannot go from %s to %s", qp->number,
        rdma_qp_state_name(qp->state), rdma_qp_state_name(state));

    if (qp->state == RDMA_QP_ERROR || qp->state == state) {
        rdma_call_refuse(adapter, call, RCFW_INVALID_PARAMETER, "%s", why);
    } else {
        rdma_call_refuse_misuse(adapter, call, RCFW_INVALID_PARAMETER,
                                RDMA_RULE_WRONG_STATE, "%s", why);
    }
}

static void clear(BnxtQp *qp)
{
    qp->sq.producer = qp->sq.consumer = qp->reported = 0;
    qp->rq.producer = qp->rq.consumer = 0;
    qp->requester_reason = BNXT_REQUESTER_FINE;
    qp->responder_reason = BNXT_RESPONDER_FINE;
    memset(qp->context, 0, sizeof(qp->context));
}

static void modify_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtQp *qp =
        bnxt_roce_named(bnxt, call, RDMA_RESOURCE_QP, rcfw_modify_qp.xid);
    uint32_t mask = rdma_get(call->input, rcfw_modify_qp.mask);
    uint8_t context[sizeof(qp->context)];
    RdmaQpAttributes wanted;
    RdmaQpState state;

    if (!qp || !rdma_call_check_field(adapter, call, rcfw_modify_qp.state, 0,
                                      RDMA_QP_ERROR)) {
        return;
    }
    state = mask & CHANGE(STATE) ? rdma_get(call->input, rcfw_modify_qp.state)
                                 : qp->base.state;
    memcpy(context, qp->context, sizeof(context));
    if (!check_mask(adapter, call, qp->base.state, state) ||
        !merge(adapter, call, context)) {
        return;
    }
    wanted = decode(bnxt, context);
    wanted.path = qp->base.attributes.path;
    wanted.path.port = BNXT_PORT;
    if (qp->base.type == RDMA_QP_RC &&
        (state == RDMA_QP_RTR || mask & CHANGE(DGID)) &&
        !decode_path(bnxt, call, qp, context, &wanted.path)) {
        return;
    }
    if (!rdma_qp_modify(&qp->base, state, &wanted)) {
        refuse_transition(adapter, call, &qp->base, state);
    } else if (state == RDMA_QP_RESET) {
        clear(qp);
    } else {
        memcpy(qp->context, context, sizeof(context));
    }
}

static void query_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    BnxtQp *qp = bnxt_roce_named(bnxt_of(adapter), call, RDMA_RESOURCE_QP,
                                 rcfw_object.xid);
    uint8_t *output = call->output;
    const IbEthernet *ethernet;
    RdmaQpStatus status;

    if (!qp) {
        return;
    }
    for (const Attribute *each = attributes;
         each < attributes + ARRAY_SIZE(attributes); each++) {
        if (each->shown) {
            copy_field(output, *each->shown, qp->context, *each->given);
        }
    }
    status = rdma_qp_status(&qp->base);
    ethernet = &qp->base.attributes.path.ethernet;
    rdma_set(output, rcfw_qp_state.xid, qp->base.number);
    rdma_set(output, rcfw_qp_state.state, qp->base.state);
    rdma_set(output, rcfw_qp_state.send_psn, status.send_psn);
    rdma_set(output, rcfw_qp_state.receive_psn, status.receive_psn);
    rdma_set(output, rcfw_qp_state.sq_entries, qp->sq.size);
    rdma_set(output, rcfw_qp_state.rq_entries, qp->rq.size);
    rdma_set(output, rcfw_qp_state.sq_sges, BNXT_MAX_SGES);
    rdma_set(output, rcfw_qp_state.rq_sges, BNXT_MAX_SGES);
    rdma_set(output, rcfw_qp_state.max_inline, BNXT_MAX_INLINE);
    rdma_set(output, rcfw_qp_state.tag, ethernet->tag);
    rdma_set(output, rcfw_qp_state.smac, ethernet->source);
}

uint32_t bnxt_roce_qp_of(const RdmaCall *call)
{
    switch (call->opcode) {
    case BNXT_RCFW_OPCODE(RCFW_CREATE_QP):
    case BNXT_RCFW_OPCODE(RCFW_CREATE_QP1):
        return rdma_get(call->output, rcfw_created.xid) ?: RDMA_NO_QP;
    case BNXT_RCFW_OPCODE(RCFW_MODIFY_QP):
        return rdma_get(call->input, rcfw_modify_qp.xid);
    case BNXT_RCFW_OPCODE(RCFW_QUERY_QP):
    case BNXT_RCFW_OPCODE(RCFW_DESTROY_QP):
        return rdma_get(call->input, rcfw_object.xid);
    default:
        return RDMA_NO_QP;
    }
}

const RdmaCommand bnxt_roce_qp_commands[] = {
    { RCFW_ROW(CREATE_QP), create_qp, .input = &rcfw_create_qp_layout,
      .output = &rcfw_created_layout, .creates = RDMA_RESOURCE_QP },
    { RCFW_ROW(CREATE_QP1), create_qp, .input = &rcfw_create_qp_layout,
      .output = &rcfw_created_layout, .creates = RDMA_RESOURCE_QP },
    { RCFW_ROW(MODIFY_QP), modify_qp, .input = &rcfw_modify_qp_layout },
    { RCFW_ROW(QUERY_QP), query_qp, .input = &rcfw_object_layout,
      .output = &rcfw_qp_state_layout },
    { RCFW_ROW(DESTROY_QP), destroy_qp, .input = &rcfw_object_layout },
    {},
};
