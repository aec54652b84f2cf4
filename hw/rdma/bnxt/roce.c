/*
 * The RoCE half as the engine and the device see it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"

/* Doorbells keep the count current. */
static uint32_t count_consumed(RdmaCq *cq)
{
    return cq->consumed;
}

/* No QP can join a multicast group. */
static unsigned list_group(RdmaEngine *engine, unsigned port, const IbGid *gid,
                           RdmaGroupMember *members)
{
    return 0;
}

const RdmaFrontOps bnxt_roce_front = {
    .fetch_send = bnxt_fetch_send,
    .fetch_receive = bnxt_fetch_receive,
    .fetch_shared = bnxt_fetch_shared,
    .count_shared = bnxt_count_shared,
    .write_completion = bnxt_write_completion,
    .is_implied = bnxt_is_implied,
    .qp_stops = bnxt_qp_stops,
    .count_consumed = count_consumed,
    .notify = bnxt_notify_cq,
    .raise_event = bnxt_raise_event,
    .read_pages = bnxt_read_pages,
    .load_pages = bnxt_load_pages,
    .list_group = list_group,
};

void bnxt_roce_init(Bnxt *bnxt)
{
    RdmaEngine *engine = &bnxt->adapter.engine;

    bnxt->roce = g_new0(BnxtRoce, 1);
    bnxt->roce->bnxt = bnxt;
    rdma_task_init(&bnxt->roce->backlog, engine->host, bnxt_serve_backlog);
    engine->key_index_mask = UINT32_MAX << BNXT_KEY_TAG_BITS;
    engine->reserved_key = BNXT_RESERVED_KEY;
    engine->lacks_sqe = true;
}

void bnxt_roce_reset(Bnxt *bnxt)
{
    bnxt_roce_destroy_all(bnxt);
    rdma_task_cancel(&bnxt->roce->backlog);
    memset(&bnxt->roce->channel, 0, sizeof(bnxt->roce->channel));
}

void bnxt_roce_finalize(Bnxt *bnxt)
{
    g_clear_pointer(&bnxt->roce, g_free);
}

void bnxt_roce_describe_qp(RdmaQp *base, json_t *row)
{
    BnxtQp *qp = bnxt_qp(base);

    rdma_describe_ring(row, "sq", qp->sq.consumer, qp->sq.size);
    rdma_describe_ring(row, "rq", qp->rq.consumer, qp->rq.size);
}
