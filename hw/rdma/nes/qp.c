/*
 * Creating and destroying QPs: for iWARP, the NIC and management.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

#define MANAGEMENT_RING_SIZE 32

static const RdmaNamedValue state_names[] = {
    { "idle", NES_STATE_IDLE },       { "rts", NES_STATE_RTS },
    { "closing", NES_STATE_CLOSING }, { "terminate", NES_STATE_TERMINATE },
    { "error", NES_STATE_ERROR },     {},
};

NesQp *nes_require_qp(Nes *nes, RdmaCall *call, uint32_t number)
{
    NesQp *qp = nes_find_qp(nes, number);

    if (!qp || nes_is_nic(&qp->base)) {
        rdma_call_refuse_misuse(&nes->adapter, call, NES_BAD_OBJECT,
                                RDMA_RULE_USE_AFTER_TEARDOWN,
                                "there is no iWARP QP 0x%x", number);
        return NULL;
    }
    return qp;
}

bool nes_read_context(Nes *nes, RdmaCall *call, const RdmaLayout *layout,
                      void *context)
{
    if (!rdma_dma_read(&nes->adapter,
                       rdma_get(call->input, nes_qp_command.context), context,
                       layout->size)) {
        rdma_call_refuse(&nes->adapter, call, NES_BAD_PARAMETER,
                         "its context cannot be read");
        return false;
    }
    rdma_trace_entry(&nes->adapter, rdma_get(call->input, nes_qp_command.qp),
                     layout, context);
    return true;
}

/* An iWARP QP cannot share a CQ whose entries have another format. */
static RdmaCq *require_cq(Nes *nes, RdmaCall *call, const NesQp *qp,
                          uint32_t number)
{
    NesCq *cq = nes_find_cq(nes, number);

    if (!cq || (number < NES_FIRST_IWARP && !nes_is_nic(&qp->base))) {
        rdma_call_refuse_misuse(&nes->adapter, call, NES_BAD_OBJECT,
                                RDMA_RULE_USE_AFTER_TEARDOWN,
                                "there is no CQ 0x%x for it", number);
        return NULL;
    }
    return &cq->base;
}

static bool set_up_nic(Nes *nes, RdmaCall *call, NesQp *qp)
{
    RdmaQp *base = &qp->base;
    bool manages = base->number - NES_MANAGEMENT_QUEUE < NES_MANAGEMENT_QUEUES;
    uint8_t context[nes_nic_context_size];

    if (base->number != NES_NIC_QUEUE && !manages) {
        rdma_call_refuse(&nes->adapter, call, NES_BAD_PARAMETER,
                         "NIC QP 0x%x is not one of this function's",
                         base->number);
        return false;
    }
    base->type = RDMA_QP_RAW_PACKET;
    base->privileged = true;
    base->send_cq = base->receive_cq = require_cq(nes, call, qp, base->number);
    if (!base->send_cq ||
        !nes_read_context(nes, call, &nes_nic_context_layout, context)) {
        return false;
    }
    /* A management QP only receives, and has the size code of a longer ring. */
    if (!manages) {
        nes_ring_set_contiguous(
            &qp->send.ring, rdma_get(context, nes_nic_context.sq),
            nes_ring_size(rdma_get(context, nes_nic_context.sq_size)));
    }
    nes_ring_set_contiguous(
        &qp->receive.ring, rdma_get(context, nes_nic_context.rq),
        manages ? MANAGEMENT_RING_SIZE
                : nes_ring_size(rdma_get(context, nes_nic_context.rq_size)));
    return true;
}

static bool set_up_rings(Nes *nes, RdmaCall *call, NesQp *qp,
                         const uint8_t *context)
{
    uint32_t sq_size = nes_ring_size(rdma_get(context, nes_qp_context.sq_size));
    uint32_t rq_size = nes_ring_size(rdma_get(context, nes_qp_context.rq_size));
    uint64_t rq = rdma_get(context, nes_qp_context.rq);

    if (rdma_get(call->input, nes_qp_command.virtual_rings)) {
        return nes_ring_load(nes, call, &qp->receive.ring, rq, rq_size,
                             NES_WQE_SIZE) &&
               nes_ring_load(nes, call, &qp->send.ring,
                             rq + NES_PAGES_PER_RING * sizeof(uint64_t),
                             sq_size, NES_WQE_SIZE);
    }
    nes_ring_set_contiguous(&qp->receive.ring, rq, rq_size);
    nes_ring_set_contiguous(&qp->send.ring,
                            rdma_get(context, nes_qp_context.sq), sq_size);
    return true;
}

static bool set_up_iwarp(Nes *nes, RdmaCall *call, NesQp *qp)
{
    RdmaQp *base = &qp->base;
    uint8_t context[nes_qp_context_size];

    if (!rdma_call_check_field(&nes->adapter, call, nes_qp_command.qp,
                               NES_FIRST_IWARP, BIT(NES_LOG_QPS) - 1) ||
        !nes_read_context(nes, call, &nes_qp_context_layout, context)) {
        return false;
    }
    base->type = RDMA_QP_RC;
    base->pd = rdma_get(context, nes_qp_context.pd);
    base->privileged = rdma_get(context, nes_qp_context.privileged);
    qp->fast_register = rdma_get(context, nes_qp_context.fast_register);
    qp->state = NES_STATE_IDLE;
    qp->context = rdma_get(call->input, nes_qp_command.context);
    qp->q2 = rdma_get(context, nes_qp_context.q2);
    qp->token = rdma_get(context, nes_qp_context.token);
    base->send_cq =
        require_cq(nes, call, qp, rdma_get(context, nes_qp_context.send_cq));
    if (base->send_cq) {
        base->receive_cq = require_cq(
            nes, call, qp, rdma_get(context, nes_qp_context.receive_cq));
    }
    return base->receive_cq && set_up_rings(nes, call, qp, context);
}

static bool set_up(Nes *nes, RdmaCall *call, NesQp *qp)
{
    unsigned type = rdma_get(call->input, nes_qp_command.type);

    if (nes_find_qp(nes, qp->base.number)) {
        rdma_call_refuse_misuse(&nes->adapter, call, NES_IN_USE,
                                RDMA_RULE_WRONG_STATE, "QP 0x%x exists already",
                                qp->base.number);
        return false;
    }
    if (type != NES_QP_IWARP && type != NES_QP_NIC) {
        rdma_call_refuse(&nes->adapter, call, NES_BAD_PARAMETER,
                         "QPs of type %u are not implemented", type);
        return false;
    }
    return type == NES_QP_NIC ? set_up_nic(nes, call, qp)
                              : set_up_iwarp(nes, call, qp);
}

static void free_qp(Nes *nes, NesQp *qp)
{
    nes_ring_release(nes, &qp->send.ring);
    nes_ring_release(nes, &qp->receive.ring);
    g_free(qp);
}

static void create_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaQpAttributes attributes = { .path.port = 1,
                                          .max_message = UINT32_MAX };
    NesQp *qp = g_new0(NesQp, 1);

    qp->base.number = rdma_get(call->input, nes_qp_command.qp);
    if (!set_up(nes_of(adapter), call, qp)) {
        free_qp(nes_of(adapter), qp);
        return;
    }
    rdma_qp_add(&adapter->engine, &qp->base);
    rdma_qp_modify(&qp->base, RDMA_QP_INIT, &attributes);
    if (nes_is_nic(&qp->base)) {
        rdma_qp_modify(&qp->base, RDMA_QP_RTR, NULL);
        rdma_qp_modify(&qp->base, RDMA_QP_RTS, NULL);
    }
}

void nes_remove_qp(Nes *nes, NesQp *qp)
{
    nes->state.past_retransmissions += qp->base.counters.retransmissions;
    rdma_qp_remove(&qp->base);
    free_qp(nes, qp);
}

static void destroy_qp(RdmaAdapter *adapter, RdmaCall *call)
{
    Nes *nes = nes_of(adapter);
    uint32_t number = rdma_get(call->input, nes_qp_command.qp);
    unsigned type = rdma_get(call->input, nes_qp_command.type);
    NesQp *qp = nes_find_qp(nes, number);

    if (type == NES_QP_CONTROL && number == NES_CONTROL_QUEUE) {
        nes_destroy_control_qp(nes);
    } else if (!qp ||
               type != (nes_is_nic(&qp->base) ? NES_QP_NIC : NES_QP_IWARP)) {
        rdma_call_refuse_misuse(adapter, call, NES_BAD_OBJECT,
                                RDMA_RULE_USE_AFTER_TEARDOWN,
                                "there is no QP 0x%x of type %u", number, type);
    } else {
        if (type == NES_QP_IWARP) {
            iwarp_abort(&qp->base, true);
        }
        nes_remove_qp(nes, qp);
    }
}

void nes_describe_qp(RdmaQp *base, json_t *row)
{
    const NesQp *qp = nes_qp_of(base);
    bool nic = nes_is_nic(base);

    rdma_describe_ring(row, "sq", qp->send.fetched, qp->send.ring.size);
    rdma_describe_ring(row, "rq", qp->receive.fetched, qp->receive.ring.size);
    json_object_update_new(
        row,
        json_pack("{ss? ss? sb}", "iwarp",
                  nic ? NULL : rdma_value_name(state_names, qp->state), "tcp",
                  nic ? NULL : iwarp_tcp_state_name(iwarp_tcp_state(base)),
                  "pau", qp->diverted));
}

const RdmaCommand nes_qp_commands[] = {
    { NES_COMMAND(CREATE_QP, create_qp, nes_qp_command),
      .creates = RDMA_RESOURCE_QP },
    { NES_COMMAND(DESTROY_QP, destroy_qp, nes_qp_command) },
    {},
};
