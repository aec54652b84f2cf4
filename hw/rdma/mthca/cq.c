/*
 * The commands that create, resize and destroy completion queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"

/* One slot stays empty, to tell a full ring from an empty one. */
static void take_size(MthcaCq *cq, const uint8_t *context)
{
    cq->size = BIT(rdma_get(context, mthca_cq_context.log_size));
    cq->base.capacity = cq->size - 1;
}

static void sw2hw_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mthca *mthca = mthca_of(adapter);
    MellanoxHca *hca = &mthca->hca;
    g_autofree MthcaCq *cq = g_new0(MthcaCq, 1);
    const uint8_t *context = call->input;
    uint32_t cqn = mellanox_number(call);

    if (!mellanox_check_vacant(hca, call, MELLANOX_CQ, cqn) ||
        !mellanox_require(hca, call, MELLANOX_EQ,
                          rdma_get(context, mthca_cq_context.eqn)) ||
        !rdma_call_check_field(&hca->adapter, call, mthca_cq_context.translated,
                               1, 1) ||
        !mthca_open_ring(mthca, call, rdma_get(context, mthca_cq_context.pd),
                         MTHCA_LOG_MAX_CQ_SIZE, &cq->region)) {
        return;
    }
    memcpy(cq->context, context, sizeof(cq->context));
    take_size(cq, context);
    cq->base.number = cqn;
    cq->base.ignore_overrun =
        rdma_get(context, mthca_cq_context.ignore_overrun);
    rdma_cq_add(&adapter->engine, &cq->base);
    mellanox_insert(hca, MELLANOX_CQ, cqn, g_steal_pointer(&cq));
}

static MthcaCq *require_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    return mellanox_require(mellanox_hca(adapter), call, MELLANOX_CQ,
                            mellanox_number(call));
}

static void query_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    static const uint8_t states[] = {
        [RDMA_DISARMED] = MTHCA_CQ_DISARMED,
        [RDMA_ARMED_SOLICITED] = MTHCA_CQ_ARMED_SOLICITED,
        [RDMA_ARMED] = MTHCA_CQ_ARMED,
    };
    MthcaCq *cq = require_cq(adapter, call);

    if (cq) {
        memcpy(call->output, cq->context, sizeof(cq->context));
        mellanox_cq_describe(&cq->base, call->output);
        rdma_set(call->output, mthca_cq_context.state,
                 cq->fired ? MTHCA_CQ_FIRED : states[cq->base.arm]);
    }
}

void mthca_destroy_cq(MellanoxHca *hca, void *object)
{
    rdma_cq_remove(object);
    g_free(object);
}

static void hw2sw_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);

    query_cq(adapter, call);
    if (call->status == MELLANOX_OK) {
        mellanox_cq_retire(
            hca, mellanox_lookup(hca, MELLANOX_CQ, mellanox_number(call)));
    }
}

static bool check_resize(RdmaAdapter *adapter, RdmaCall *call, MthcaCq *cq)
{
    RdmaCq *base = &cq->base;
    uint32_t waiting = base->produced - mthca_count_consumed(base);
    uint32_t size = BIT(rdma_get(call->input, mthca_cq_context.log_size));

    if (base->failed) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_RES_STATE,
                         "CQ 0x%x has failed", base->number);
    } else if (waiting >= size) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_SIZE,
                         "the %u entries waiting in CQ 0x%x do not fit in %u",
                         waiting, base->number, size - 1);
    }
    return call->status == MELLANOX_OK;
}

/* The driver copies the waiting entries into the new ring. */
static void resize_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mthca *mthca = mthca_of(adapter);
    MthcaCq *cq = require_cq(adapter, call);
    MthcaRegion region;

    if (!cq ||
        !rdma_call_check_range(&mthca->hca.adapter, call, "op_modifier",
                               mellanox_op_modifier(call), MTHCA_CQ_RESIZE,
                               MTHCA_CQ_RESIZE) ||
        !mthca_open_ring(mthca, call, cq->region.pd, MTHCA_LOG_MAX_CQ_SIZE,
                         &region) ||
        !check_resize(adapter, call, cq)) {
        return;
    }
    /* Tavor knows its place only modulo the old size. */
    if (!mthca->memfree) {
        cq->origin =
            mellanox_widen(cq->base.produced, cq->origin, cq->size - 1);
    }
    cq->region = region;
    take_size(cq, call->input);
    rdma_set(cq->context, mthca_cq_context.log_size, ctz32(cq->size));
    rdma_set(cq->context, mthca_cq_context.key, region.key);
    rdma_set(cq->context, mthca_cq_context.start, region.base);
}

const RdmaCommand mthca_cq_commands[] = {
    { MELLANOX_COMMAND(SW2HW_CQ, sw2hw_cq, MELLANOX_IF_OPEN),
      .creates = RDMA_RESOURCE_CQ, .input = &mthca_cq_context_layout },
    { MELLANOX_COMMAND(RESIZE_CQ, resize_cq, MELLANOX_IF_OPEN),
      .input = &mthca_cq_context_layout },
    { MELLANOX_COMMAND(QUERY_CQ, query_cq, MELLANOX_IF_OPEN),
      .output = &mthca_cq_context_layout },
    { MELLANOX_COMMAND(HW2SW_CQ, hw2sw_cq, MELLANOX_IF_OPEN),
      .output = &mthca_cq_context_layout },
    {},
};
