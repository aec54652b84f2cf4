/*
 * InfiniBand peers that make a responder hold as much as they can.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rig-pair.h"
#include "hw/rdma/ib/internal.h"

/* Another QP beside b, for which the test is the peer. */
static RigQp *add_responder(Pair *pair)
{
    RigQp *qp = rig_qp_new(pair->b->node, RDMA_QP_RC, NULL);
    RdmaQpAttributes attributes = pair->to_a;

    attributes.remote_qpn++;
    attributes.max_reads_in = UINT8_MAX;
    rig_qp_start(qp, &attributes);
    return qp;
}

/* With the PSN that lies @behind the expected one. */
static void request(RigQp *qp, IbOperation operation, uint32_t behind)
{
    RdmaLinkClient *client = qp->node->link.client;
    IbHeaders headers = {
        .dlid = qp->node->port->lid,
        .slid = qp->node->peer->port->lid,
        .operation = operation,
        .pkey = IB_PKEY_DEFAULT,
        .qpn = qp->qp.number,
        .psn = rdma_qp_status(&qp->qp).receive_psn - behind,
        .remote_address = RIG_START,
        .rkey = RIG_KEY,
        .atomic.swap_add = 1,
    };
    uint8_t packet[IB_MAX_HEADERS];

    ib_packet_build(&headers, packet);
    client->receive(client, packet, ib_packet_size(&headers));
}

static uint64_t sum(RigNode *node)
{
    uint64_t word;

    rig_read(node, 0, &word, sizeof(word));
    return GUINT64_FROM_LE(word);
}

static void test_responses_are_bounded(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);
    RigNode *node = pair.b->node;
    RdmaSendRequest add = remote_request(RDMA_OP_FETCH_ADD, RIG_START, RIG_KEY);
    RdmaSge result = rig_sge(0, sizeof(uint64_t));
    RigQp *replayer = add_responder(&pair);
    unsigned hoarders = IB_MAX_RESPONSES_IN_ALL / UINT8_MAX + 10;

    request(replayer, IB_READ_REQUEST, 0);
    request(replayer, IB_READ_REQUEST, 0);
    rig_run(pair.rig, SETTLE);
    /* The node gets no turn to answer any of these. */
    for (unsigned i = 0; i < hoarders; i++) {
        RigQp *qp = add_responder(&pair);

        for (unsigned j = 0; j < UINT8_MAX; j++) {
            request(qp, IB_READ_REQUEST, 0);
        }
        g_assert_cmpuint(qp->qp.counters.reads, >, 0);
    }
    g_assert_cmpuint(node->transport->responses, <=,
                     IB_MAX_RESPONSES_IN_ALL + 10);
    request(replayer, IB_READ_REQUEST, 2);
    request(replayer, IB_READ_REQUEST, 1);
    g_assert_cmpuint(ib_qp(&replayer->qp)->responder.responses.length, ==, 1);

    /* An honest peer is told to wait, and nothing is lost or done twice. */
    add.flags = RDMA_SIGNALED;
    add.remote.atomic.swap_add = 1;
    add.sges = &result;
    add.sge_count = 1;
    rig_post_send(pair.a, &add);
    rig_post_send(pair.a, &add);
    rdma_host_dispatch(&pair.a->node->host);
    g_assert_cmpuint(sum(node), ==, 1);
    rig_expect_reason(node, "owes too many responses");
    for (unsigned i = 1; i < node->qps->len; i++) {
        RigQp *qp = node->qps->pdata[i];

        g_assert_true(rdma_qp_modify(&qp->qp, RDMA_QP_RESET, NULL));
    }
    rig_run(pair.rig, RDMA_SECOND);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    g_assert_cmpuint(pair.a->qp.counters.rnr_naks, ==, 1);
    g_assert_cmpuint(sum(node), ==, 2);
    g_assert_cmpuint(node->transport->responses, ==, 0);
}

/* Of twice as many atomics as a short history holds, the repeats answered. */
static unsigned count_remembered(Pair *pair)
{
    RigQp *qp = add_responder(pair);
    uint64_t expected = sum(qp->node) + 2 * IB_SHORT_HISTORY;

    for (unsigned i = 0; i < 2 * IB_SHORT_HISTORY; i++) {
        request(qp, IB_FETCH_ADD, 0);
    }
    rig_run(pair->rig, SETTLE);
    for (unsigned behind = 2 * IB_SHORT_HISTORY; behind; behind--) {
        request(qp, IB_FETCH_ADD, behind);
    }
    rig_run(pair->rig, SETTLE);
    g_assert_cmpuint(sum(qp->node), ==, expected);
    return qp->qp.counters.sent_packets - 2 * IB_SHORT_HISTORY;
}

static void test_atomic_results_are_bounded(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);

    request(pair.b, IB_FETCH_ADD, 0);
    for (unsigned i = 1; i < IB_MAX_LONG_HISTORIES; i++) {
        request(add_responder(&pair), IB_FETCH_ADD, 0);
    }
    g_assert_cmpuint(count_remembered(&pair), ==, IB_SHORT_HISTORY);
    g_assert_true(rdma_qp_modify(&pair.b->qp, RDMA_QP_RESET, NULL));
    g_assert_cmpuint(count_remembered(&pair), ==, 2 * IB_SHORT_HISTORY);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ib/hostile/responses", test_responses_are_bounded);
    g_test_add_func("/ib/hostile/atomic-results",
                    test_atomic_results_are_bounded);
    return g_test_run();
}
