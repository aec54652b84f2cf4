/*
 * The rig's nodes, clock and memory.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rig.h"

#define PAGE         (1u << RIG_PAGE_SHIFT)
#define FIRST_QPN    0x40
#define CQ_CAPACITY  1024
#define KEPT_REASONS 8192
/* Close to the end of the PSN space, so that every test wraps it. */
#define FIRST_PSN (IB_PSN_MASK - 2)

static RigNode *node_of(RdmaHost *host)
{
    return RDMA_CONTAINER(host, RigNode, host);
}

static int64_t now(RdmaHost *host)
{
    return node_of(host)->rig->now;
}

static void report(RdmaHost *host, const RdmaReport *what)
{
    GString *reasons = node_of(host)->reasons;

    if (reasons->len > 2 * KEPT_REASONS) {
        g_string_erase(reasons, 0, KEPT_REASONS);
    }
    g_string_append_printf(reasons, "%s\n", what->text);
}

static bool in_memory(uint64_t address, size_t size)
{
    return address <= RIG_MEMORY && size <= RIG_MEMORY - address;
}

static bool dma_read(RdmaHost *host, uint64_t address, void *data, size_t size)
{
    return in_memory(address, size) &&
           memcpy(data, node_of(host)->memory + address, size);
}

static bool dma_write(RdmaHost *host, uint64_t address, const void *data,
                      size_t size)
{
    return in_memory(address, size) &&
           memcpy(node_of(host)->memory + address, data, size);
}

static void port_changed(void *opaque, IbPort *port, unsigned changes)
{
}

static void node_init(RigNode *node, uint16_t lid)
{
    static const RdmaHostOps ops = { now, report, dma_read, dma_write };

    g_assert_true(rdma_host_init(&node->host, &ops, NULL));
    node->memory = g_malloc0(RIG_MEMORY);
    node->qps = g_ptr_array_new();
    node->reasons = g_string_new(NULL);
    node->engine = (RdmaEngine){
        .host = &node->host,
        .front = &rig_front,
        .key_index_mask = ~0xffu,
    };
    rdma_engine_init(&node->engine);
    node->node = ib_node_new(&(IbNodeConfig){
        .host = &node->host,
        .guid = lid << 8,
        .description = "rig",
        .port_count = 1,
        .guid_count = 1,
        .pkey_count = IB_MAX_PKEYS,
        .max_mtu = IB_MAX_MTU,
        .port_changed = port_changed,
    });
    rig_link_init(node);
    node->port = ib_node_port(node->node, 1);
    node->port->link = &node->link;
    node->port->state = IB_PORT_ACTIVE;
    node->port->lid = lid;
    node->port->mtu = IB_MAX_MTU;
    node->transport = ib_transport_new(&node->engine, node->node);
    node->key = (RdmaKey){
        .value = RIG_KEY,
        .pd = RIG_PD,
        .access = RIG_ALL_ACCESS,
        .start = RIG_START,
        .length = RIG_MEMORY,
        .buffer = { .page_count = RIG_MEMORY / PAGE,
                    .page_shift = RIG_PAGE_SHIFT },
    };
    g_assert_true(rdma_key_add(&node->engine, &node->key));
}

Rig *rig_new(uint32_t seed)
{
    Rig *rig = g_new0(Rig, 1);

    rig->random = g_rand_new_with_seed(seed);
    rig->now = RDMA_SECOND;
    for (unsigned i = 0; i < 2; i++) {
        rig->nodes[i].rig = rig;
        rig->nodes[i].peer = &rig->nodes[!i];
        node_init(&rig->nodes[i], i + 1);
    }
    return rig;
}

static void cq_destroy(RigCq *cq)
{
    rdma_cq_remove(&cq->cq);
    g_queue_clear_full(&cq->entries, g_free);
}

static void qp_free(void *pointer, void *unused)
{
    RigQp *qp = pointer;

    rdma_qp_remove(&qp->qp);
    rig_iwarp_forget(qp);
    cq_destroy(&qp->send_cq);
    cq_destroy(&qp->receive_cq);
    g_queue_clear_full(&qp->sends, g_free);
    g_queue_clear_full(&qp->receives, g_free);
    g_free(qp);
}

void rig_free(Rig *rig)
{
    for (RigNode *node = rig->nodes; node < rig->nodes + 2; node++) {
        g_ptr_array_foreach(node->qps, qp_free, NULL);
        g_ptr_array_unref(node->qps);
        g_clear_pointer(&node->iwarp, iwarp_transport_free);
        ib_transport_free(node->transport);
        ib_node_free(node->node);
        rdma_engine_destroy(&node->engine);
        rig_link_destroy(node);
        rdma_host_destroy(&node->host);
        g_string_free(node->reasons, true);
        g_free(node->memory);
    }
    g_rand_free(rig->random);
    g_free(rig);
}

void rig_step(Rig *rig, int64_t until)
{
    RdmaHost *a = &rig->nodes[0].host;
    RdmaHost *b = &rig->nodes[1].host;

    if (!a->tasks.length && !b->tasks.length) {
        int64_t next =
            MIN(rdma_host_next_deadline(a), rdma_host_next_deadline(b));

        rig->now = CLAMP(next, rig->now, until);
    }
    rdma_host_dispatch(a);
    rdma_host_dispatch(b);
}

void rig_run(Rig *rig, int64_t duration)
{
    int64_t until = rig->now + duration;

    do {
        rig_step(rig, until);
    } while (rig->now < until || rig->nodes[0].host.tasks.length ||
             rig->nodes[1].host.tasks.length);
}

static RdmaCq *cq_init(RigNode *node, RigCq *cq)
{
    cq->cq.number = g_hash_table_size(node->engine.cqs);
    cq->cq.capacity = CQ_CAPACITY;
    rdma_cq_add(&node->engine, &cq->cq);
    return &cq->cq;
}

RigQp *rig_qp_new(RigNode *node, RdmaQpType type, RigSrq *srq)
{
    RigQp *qp = g_new0(RigQp, 1);

    qp->node = node;
    qp->qp = (RdmaQp){
        .number = FIRST_QPN * node->port->lid + node->qps->len,
        .type = type,
        .pd = RIG_PD,
        .srq = srq ? &srq->srq : NULL,
        .privileged = true,
    };
    qp->qp.send_cq = cq_init(node, &qp->send_cq);
    qp->qp.receive_cq = cq_init(node, &qp->receive_cq);
    g_assert_true(rdma_qp_add(&node->engine, &qp->qp));
    g_assert_true(rdma_qp_modify(&qp->qp, RDMA_QP_INIT, NULL));
    g_ptr_array_add(node->qps, qp);
    return qp;
}

RdmaQpAttributes rig_attributes(RigQp *peer)
{
    return (RdmaQpAttributes){
        .path = { .port = 1,
                  .dlid = peer->node->port->lid,
                  .dgid = peer->node->roce.gids[0],
                  .framing = peer->node->rig->framing,
                  .ethernet = { .destination = rig_mac(peer->node),
                                .source = rig_mac(peer->node->peer) } },
        .qkey = RIG_QKEY,
        .remote_qpn = peer->qp.number,
        .mtu = RIG_MTU,
        .max_message = UINT32_MAX,
        .access = RIG_ALL_ACCESS,
        .receive_psn = FIRST_PSN,
        .send_psn = FIRST_PSN,
        .max_reads_out = 4,
        .max_reads_in = 4,
        .ack_timeout = 14,
        .retry_count = 7,
        .rnr_retry = 7,
        .min_rnr_timer = 14,
    };
}

void rig_qp_start(RigQp *qp, const RdmaQpAttributes *attributes)
{
    g_assert_true(rdma_qp_modify(&qp->qp, RDMA_QP_RTR, attributes));
    g_assert_true(rdma_qp_modify(&qp->qp, RDMA_QP_RTS, attributes));
}

void rig_connect(RigQp *a, RigQp *b)
{
    RdmaQpAttributes to_a = rig_attributes(a);
    RdmaQpAttributes to_b = rig_attributes(b);

    rig_qp_start(a, &to_b);
    rig_qp_start(b, &to_a);
}

bool rig_poll(RigCq *cq, RdmaCompletion *completion)
{
    g_autofree RdmaCompletion *entry = g_queue_pop_head(&cq->entries);

    if (entry) {
        *completion = *entry;
    }
    return entry;
}

RdmaCompletion rig_expect(RigCq *cq, uint64_t tag, RdmaStatus status)
{
    RdmaCompletion completion = { 0 };

    g_assert_true(rig_poll(cq, &completion));
    g_assert_cmpstr(rdma_status_name(completion.status), ==,
                    rdma_status_name(status));
    g_assert_cmpuint(completion.tag, ==, tag);
    return completion;
}

void rig_expect_reason(RigNode *node, const char *text)
{
    if (!strstr(node->reasons->str, text)) {
        g_error("no reason says \"%s\" among:\n%s", text, node->reasons->str);
    }
}

static void copy(RigNode *node, uint64_t offset, uint8_t *data, size_t size,
                 bool writes)
{
    while (size) {
        size_t piece = MIN(size, PAGE - offset % PAGE);
        uint8_t *memory =
            node->memory + rig_page_address(offset / PAGE) + offset % PAGE;

        memcpy(writes ? memory : data, writes ? data : memory, piece);
        offset += piece;
        data += piece;
        size -= piece;
    }
}

void rig_write(RigNode *node, uint64_t offset, const void *data, size_t size)
{
    copy(node, offset, (uint8_t *)data, size, true);
}

void rig_read(RigNode *node, uint64_t offset, void *data, size_t size)
{
    copy(node, offset, data, size, false);
}

void rig_pattern(uint8_t *data, size_t size, uint32_t seed)
{
    uint64_t word = seed;

    for (size_t i = 0; i < size; i += sizeof(word)) {
        word = word * UINT64_C(6364136223846793005) + 1;
        memcpy(data + i, &word, MIN(sizeof(word), size - i));
    }
}
