/*
 * The commands for shared receive queues, whose context differs by design.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"

/* Drivers add a spare WQE to what is advertised, and round up. */
#define MAX_SIZE (2 * MTHCA_MAX_WQ_SIZE)

static void add_srq(Mthca *mthca, RdmaCall *call, const MthcaSrq *draft)
{
    MellanoxHca *hca = &mthca->hca;
    uint32_t srqn = mellanox_number(call);
    MthcaSrq *srq;

    if (!mthca_has(mthca, MTHCA_CAP_SRQ)) {
        rdma_call_refuse(&hca->adapter, call, MELLANOX_BAD_OP,
                         "this adapter does not advertise SRQs");
        return;
    }
    if (!mellanox_check_vacant(hca, call, MELLANOX_SRQ, srqn) ||
        !rdma_call_check_range(&hca->adapter, call, "the UAR", draft->uar, 0,
                               MTHCA_UARS - 1) ||
        !rdma_call_check_range(&hca->adapter, call, "the size",
                               draft->queue.counts.size, 1, MAX_SIZE) ||
        !rdma_call_check_range(&hca->adapter, call, "the stride",
                               draft->queue.counts.stride, mthca_control_size,
                               MTHCA_MAX_STRIDE)) {
        return;
    }
    srq = g_memdup2(draft, sizeof(*draft));
    memcpy(srq->context, call->input, sizeof(srq->context));
    srq->base.number = srqn;
    srq->base.pd = srq->region.pd;
    rdma_srq_add(&hca->adapter.engine, &srq->base);
    mellanox_insert(hca, MELLANOX_SRQ, srqn, srq);
}

static void sw2hw_tavor_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    const uint8_t *context = call->input;
    MthcaSrq draft = {
        .base.limit = rdma_get(context, mthca_tavor_srq.limit),
        .region.key = rdma_get(context, mthca_tavor_srq.key),
        .region.pd = rdma_get(context, mthca_tavor_srq.pd),
        .region.base = rdma_get(context, mthca_tavor_srq.base_high) << 32,
        .uar = rdma_get(context, mthca_tavor_srq.uar),
    };

    draft.queue.counts = (MellanoxWorkQueue){
        .size = MTHCA_MAX_WQ_SIZE,
        .stride =
            rdma_get(context, mthca_tavor_srq.units) * MELLANOX_SEGMENT_UNIT,
        .record_place = MELLANOX_NO_RECORD,
    };
    add_srq(mthca_of(adapter), call, &draft);
}

static void sw2hw_memfree_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    Mthca *mthca = mthca_of(adapter);
    const uint8_t *context = call->input;
    MthcaSrq draft = {
        .base.limit = rdma_get(context, mthca_memfree_srq.limit),
        .region.key = rdma_get(context, mthca_memfree_srq.key),
        .region.pd = rdma_get(context, mthca_memfree_srq.pd),
        .region.base = rdma_get(context, mthca_memfree_srq.base_high) << 32,
        .queue.next.address = rdma_get(context, mthca_memfree_srq.base_low),
        .uar = rdma_get(context, mthca_memfree_srq.uar),
    };

    draft.queue.counts = (MellanoxWorkQueue){
        .size = BIT(rdma_get(context, mthca_memfree_srq.log_size)),
        .stride = MELLANOX_SEGMENT_UNIT
                  << rdma_get(context, mthca_memfree_srq.log_stride),
        .record_place = MELLANOX_RECORD_IN_ICM,
        .record_address = mthca_record_address(
            mthca, draft.uar, rdma_get(context, mthca_memfree_srq.record)),
    };
    add_srq(mthca, call, &draft);
}

static MthcaSrq *require_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    return mellanox_require(mellanox_hca(adapter), call, MELLANOX_SRQ,
                            mellanox_number(call));
}

static void query_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    MthcaSrq *srq = require_srq(adapter, call);
    uint8_t *context = call->output;
    uint32_t waiting;

    if (!srq) {
        return;
    }
    memcpy(context, srq->context, sizeof(srq->context));
    waiting = mthca_count_shared(&srq->base);
    if (mthca_of(adapter)->memfree) {
        rdma_set(context, mthca_memfree_srq.failed, srq->base.failed);
        rdma_set(context, mthca_memfree_srq.limit, srq->base.limit);
        rdma_set(context, mthca_memfree_srq.waiting, waiting);
        rdma_set(context, mthca_memfree_srq.fetched, srq->queue.counts.fetched);
    } else {
        rdma_set(context, mthca_tavor_srq.failed, srq->base.failed);
        rdma_set(context, mthca_tavor_srq.limit, srq->base.limit);
        rdma_set(context, mthca_tavor_srq.waiting, waiting);
    }
}

static void arm_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    MthcaSrq *srq = require_srq(adapter, call);
    uint64_t limit = mellanox_in_param(call);

    if (srq && rdma_call_check_range(adapter, call, "the limit", limit, 0,
                                     srq->queue.counts.size)) {
        srq->base.limit = limit;
    }
}

static void hw2sw_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);

    query_srq(adapter, call);
    if (call->status == MELLANOX_OK) {
        mellanox_srq_retire(
            hca, mellanox_lookup(hca, MELLANOX_SRQ, mellanox_number(call)));
    }
}

#define SRQ_COMMANDS(create, layout)                                           \
    {                                                                          \
        { MELLANOX_COMMAND(SW2HW_SRQ, create, MELLANOX_IF_OPEN),               \
          .creates = RDMA_RESOURCE_SRQ, .input = &(layout) },                  \
        { MELLANOX_COMMAND(ARM_SRQ, arm_srq, MELLANOX_IF_OPEN) },              \
        { MELLANOX_COMMAND(QUERY_SRQ, query_srq, MELLANOX_IF_OPEN),            \
          .output = &(layout) },                                               \
        { MELLANOX_COMMAND(HW2SW_SRQ, hw2sw_srq, MELLANOX_IF_OPEN),            \
          .output = &(layout) },                                               \
        {},                                                                    \
    }

const RdmaCommand mthca_tavor_srq_commands[] =
    SRQ_COMMANDS(sw2hw_tavor_srq, mthca_tavor_srq_layout);
const RdmaCommand mthca_memfree_srq_commands[] =
    SRQ_COMMANDS(sw2hw_memfree_srq, mthca_memfree_srq_layout);
