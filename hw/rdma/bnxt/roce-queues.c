/*
 * The commands for CQs and SRQs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"

#define RING_FIELDS(layout)                                                    \
    (&(BnxtRingFields){ (layout).pages, (layout).levels, (layout).page_size,   \
                        (layout).entries })

static bool check_nq(Bnxt *bnxt, RdmaCall *call, uint32_t nq)
{
    if (!bnxt_has_nq(bnxt, nq)) {
        rdma_call_refuse(&bnxt->adapter, call, RCFW_INVALID_PARAMETER,
                         "notification ring 0x%x does not exist", nq);
        return false;
    }
    return true;
}

/* An index cannot tell a full ring from an empty one, so one slot is spare. */
static void start_ring(BnxtCq *cq, const RdmaBuffer *buffer, uint32_t size)
{
    cq->buffer = *buffer;
    cq->size = size;
    cq->slot = 0;
    cq->odd_lap = false;
    cq->base.capacity = size - 1;
    cq->base.consumed = cq->base.produced;
}

static void create_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint8_t *input = call->input;
    uint32_t nq = rdma_get(input, rcfw_create_cq.nq);
    RdmaBuffer buffer;
    uint32_t size =
        bnxt_roce_open_ring(bnxt, call, &buffer, RING_FIELDS(rcfw_create_cq),
                            bnxt_cqe_size, BNXT_MAX_CQES);
    BnxtCq *cq;

    if (!size || !check_nq(bnxt, call, nq) ||
        !bnxt_roce_check_doorbell_page(bnxt, call,
                                       rcfw_create_cq.doorbell_page) ||
        !bnxt_roce_allocate(bnxt, call)) {
        return;
    }
    cq = g_new0(BnxtCq, 1);
    cq->base.number = rdma_get(call->output, rcfw_created.xid);
    cq->base.ignore_overrun = rdma_get(input, rcfw_create_cq.ignore_overrun);
    cq->doorbell_page = rdma_get(input, rcfw_create_cq.doorbell_page);
    start_ring(cq, &buffer, size);
    bnxt_init_cq_notifier(cq, nq, rdma_get(input, rcfw_create_cq.handle));
    rdma_cq_add(&adapter->engine, &cq->base);
}

/* What waits in the old ring stays there, before an entry that marks its end.
 */
static void resize_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtCq *cq =
        bnxt_roce_named(bnxt, call, RDMA_RESOURCE_CQ, rcfw_resize_cq.xid);
    uint8_t cut_off[bnxt_cqe_size] = { 0 };
    RdmaBuffer buffer;
    uint32_t size;

    if (!cq) {
        return;
    }
    if (cq->resizing || cq->base.failed) {
        rdma_call_refuse(adapter, call, RCFW_FAIL, "CQ 0x%x %s",
                         cq->base.number,
                         cq->resizing ? "is being resized" : "has failed");
        return;
    }
    size = bnxt_roce_open_ring(bnxt, call, &buffer, RING_FIELDS(rcfw_resize_cq),
                               bnxt_cqe_size, BNXT_MAX_CQES);
    if (!size) {
        return;
    }
    if (!bnxt_write_cqe(cq, BNXT_CQE_CUT_OFF, cut_off)) {
        rdma_call_refuse(adapter, call, RCFW_HARDWARE_ERROR,
                         "the old ring cannot be written");
        rdma_cq_fail(&cq->base, RDMA_EVENT_CQ_ACCESS_ERROR);
        return;
    }
    start_ring(cq, &buffer, size);
    cq->resizing = true;
}

static void destroy_cq(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtCq *cq = bnxt_roce_named(bnxt, call, RDMA_RESOURCE_CQ, rcfw_object.xid);

    if (cq && bnxt_roce_check_unused(bnxt, call, cq->base.users)) {
        rdma_set(call->output, rcfw_destroyed_cq.notifications,
                 cq->notifier.sent);
        bnxt_roce_destroy(bnxt, RDMA_RESOURCE_CQ, cq);
    }
}

static void create_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint8_t *input = call->input;
    uint32_t nq = rdma_get(input, rcfw_create_srq.nq);
    BnxtWorkRing ring = {};
    BnxtSrq *srq;

    ring.size = bnxt_roce_open_ring(bnxt, call, &ring.buffer,
                                    RING_FIELDS(rcfw_create_srq), BNXT_WQE_SIZE,
                                    BNXT_MAX_WQES);
    if (!ring.size || !check_nq(bnxt, call, nq) ||
        !bnxt_roce_check_doorbell_page(bnxt, call,
                                       rcfw_create_srq.doorbell_page) ||
        !bnxt_roce_allocate(bnxt, call)) {
        return;
    }
    srq = g_new0(BnxtSrq, 1);
    srq->base.number = rdma_get(call->output, rcfw_created.xid);
    srq->base.pd = rdma_get(input, rcfw_create_srq.pd);
    srq->ring = ring;
    srq->doorbell_page = rdma_get(input, rcfw_create_srq.doorbell_page);
    bnxt_init_srq_notifier(srq, nq, rdma_get(input, rcfw_create_srq.handle));
    rdma_srq_add(&adapter->engine, &srq->base);
}

static void query_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    RdmaSrq *srq = bnxt_roce_named(bnxt_of(adapter), call, RDMA_RESOURCE_SRQ,
                                   rcfw_object.xid);

    if (srq) {
        rdma_set(call->output, rcfw_srq_state.xid, srq->number);
        rdma_set(call->output, rcfw_srq_state.limit, srq->limit);
    }
}

static void destroy_srq(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    RdmaSrq *srq =
        bnxt_roce_named(bnxt, call, RDMA_RESOURCE_SRQ, rcfw_object.xid);

    if (srq && bnxt_roce_check_unused(bnxt, call, srq->users)) {
        bnxt_roce_destroy(bnxt, RDMA_RESOURCE_SRQ, srq);
    }
}

const RdmaCommand bnxt_roce_queue_commands[] = {
    { RCFW_ROW(CREATE_CQ), create_cq, .input = &rcfw_create_cq_layout,
      .output = &rcfw_created_layout, .creates = RDMA_RESOURCE_CQ },
    { RCFW_ROW(RESIZE_CQ), resize_cq, .input = &rcfw_resize_cq_layout },
    { RCFW_ROW(DESTROY_CQ), destroy_cq, .input = &rcfw_object_layout,
      .output = &rcfw_destroyed_cq_layout },
    { RCFW_ROW(CREATE_SRQ), create_srq, .input = &rcfw_create_srq_layout,
      .output = &rcfw_created_layout, .creates = RDMA_RESOURCE_SRQ },
    { RCFW_ROW(QUERY_SRQ), query_srq, .input = &rcfw_object_layout,
      .output = &rcfw_srq_state_layout },
    { RCFW_ROW(DESTROY_SRQ), destroy_srq, .input = &rcfw_object_layout },
    {},
};
