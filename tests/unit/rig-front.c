/*
 * The rig's front end, whose rings are queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rig.h"

#define PAGE_SHUFFLE 0x15

typedef struct Posted {
    RdmaSendRequest request;
    RdmaSge sges[RDMA_MAX_SGES];
    uint8_t inline_data[RDMA_MAX_INLINE];
} Posted;

static RigQp *rig_qp(RdmaQp *qp)
{
    return RDMA_CONTAINER(qp, RigQp, qp);
}

static RigCq *rig_cq(RdmaCq *cq)
{
    return RDMA_CONTAINER(cq, RigCq, cq);
}

static GQueue *shared_ring(RdmaSrq *srq)
{
    return &RDMA_CONTAINER(srq, RigSrq, srq)->receives;
}

static RigNode *rig_node(RdmaEngine *engine)
{
    return RDMA_CONTAINER(engine, RigNode, engine);
}

static void copy_arrays(const RdmaSendRequest *from, RdmaSge *sges,
                        uint8_t *inline_data)
{
    for (unsigned i = 0; i < from->sge_count; i++) {
        sges[i] = from->sges[i];
    }
    for (unsigned i = 0; i < from->inline_size; i++) {
        inline_data[i] = from->inline_data[i];
    }
}

static void post(GQueue *ring, const RdmaSendRequest *request)
{
    Posted *posted = g_new(Posted, 1);

    copy_arrays(request, posted->sges, posted->inline_data);
    posted->request = *request;
    posted->request.sges = posted->sges;
    posted->request.inline_data = posted->inline_data;
    g_queue_push_tail(ring, posted);
}

void rig_post_send(RigQp *qp, const RdmaSendRequest *request)
{
    post(&qp->sends, request);
    rdma_qp_doorbell(&qp->qp);
}

void rig_post_receive(GQueue *ring, uint64_t tag, const RdmaSge *sges,
                      unsigned count)
{
    post(ring, &(RdmaSendRequest){
                   .tag = tag, .sges = (RdmaSge *)sges, .sge_count = count });
}

static RdmaFetch fetch_send(RdmaQp *qp, RdmaSendRequest *request)
{
    g_autofree Posted *posted = g_queue_pop_head(&rig_qp(qp)->sends);

    if (!posted) {
        return RDMA_EMPTY;
    }
    copy_arrays(&posted->request, request->sges, request->inline_data);
    posted->request.sges = request->sges;
    posted->request.inline_data = request->inline_data;
    *request = posted->request;
    return RDMA_FETCHED;
}

static RdmaFetch fetch_from(GQueue *ring, RdmaReceiveRequest *request)
{
    g_autofree Posted *posted = g_queue_pop_head(ring);

    if (!posted) {
        return RDMA_EMPTY;
    }
    request->tag = posted->request.tag;
    request->sge_count = posted->request.sge_count;
    memcpy(request->sges, posted->sges, request->sge_count * sizeof(RdmaSge));
    return RDMA_FETCHED;
}

static RdmaFetch fetch_receive(RdmaQp *qp, RdmaReceiveRequest *request)
{
    return fetch_from(&rig_qp(qp)->receives, request);
}

static RdmaFetch fetch_shared(RdmaSrq *srq, RdmaReceiveRequest *request)
{
    return fetch_from(shared_ring(srq), request);
}

static uint32_t count_shared(RdmaSrq *srq)
{
    return shared_ring(srq)->length;
}

static bool write_completion(RdmaCq *cq, const RdmaCompletion *completion)
{
    g_queue_push_tail(&rig_cq(cq)->entries,
                      g_memdup2(completion, sizeof(*completion)));
    return true;
}

static uint32_t count_consumed(RdmaCq *cq)
{
    return cq->produced - rig_cq(cq)->entries.length;
}

static void notify(RdmaCq *cq)
{
    rig_cq(cq)->notifications++;
}

static void raise_event(RdmaEngine *engine, RdmaEvent event, uint32_t number)
{
    rig_node(engine)->events[event]++;
}

uint64_t rig_page_address(uint64_t index)
{
    return (index ^ PAGE_SHUFFLE) << RIG_PAGE_SHIFT;
}

/* A list's name is the index of its first page in the node's region. */
static void read_pages(RdmaEngine *engine, const RdmaBuffer *buffer,
                       uint64_t first, unsigned count, uint64_t *pages)
{
    for (unsigned i = 0; i < count; i++) {
        pages[i] = rig_page_address(buffer->list + first + i);
    }
}

static bool load_pages(RdmaEngine *engine, RdmaKey *key,
                       const RdmaKeyChange *change, uint64_t count)
{
    key->buffer.list = change->page_list;
    key->buffer.page_count = count;
    return true;
}

static unsigned list_group(RdmaEngine *engine, unsigned port, const IbGid *gid,
                           RdmaGroupMember *members)
{
    GPtrArray *qps = rig_node(engine)->qps;
    unsigned count = 0;

    for (unsigned i = 0; i < qps->len; i++) {
        RigQp *qp = qps->pdata[i];

        if (qp->in_group) {
            members[count++] =
                (RdmaGroupMember){ qp->qp.number, qp->block_loopback };
        }
    }
    return count;
}

const RdmaFrontOps rig_front = {
    .fetch_send = fetch_send,
    .fetch_receive = fetch_receive,
    .fetch_shared = fetch_shared,
    .count_shared = count_shared,
    .write_completion = write_completion,
    .count_consumed = count_consumed,
    .notify = notify,
    .raise_event = raise_event,
    .read_pages = read_pages,
    .load_pages = load_pages,
    .list_group = list_group,
};
