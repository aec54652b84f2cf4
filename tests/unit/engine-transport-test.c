/*
 * The transport's errors, timers and QP states, case by case.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rig-pair.h"

#define RNR_CODE_14 (1280 * RDMA_US)

static unsigned sent(RigQp *qp, IbOperation operation)
{
    return qp->node->operations_sent[operation];
}

static void test_rnr_gives_up(void)
{
    g_auto(Pair) pair = pair_new(RDMA_QP_RC);
    int64_t start = pair.rig->now;

    pair.to_b.rnr_retry = 3;
    pair_start(&pair);
    pair_post(&pair, pair_send(&pair, 1), 8);
    rig_run(pair.rig, start + 3 * RNR_CODE_14 - 1 - pair.rig->now);
    g_assert_cmpuint(sent(pair.a, IB_SEND_ONLY), ==, 3);
    expect_empty(&pair.a->send_cq);
    rig_run(pair.rig, 1);
    g_assert_cmpuint(sent(pair.a, IB_SEND_ONLY), ==, 4);
    rig_expect(&pair.a->send_cq, 1, RDMA_RNR_RETRY_EXCEEDED);
    g_assert_cmpuint(pair.b->qp.state, ==, RDMA_QP_RTS);
}

static void test_rnr_forever(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);

    pair_post(&pair, pair_send(&pair, 1), 3000);
    rig_run(pair.rig, 10 * RDMA_SECOND);
    expect_empty(&pair.a->send_cq);
    post_receive(&pair.b->receives, 9, 3000);
    rig_run(pair.rig, RNR_CODE_14);
    rig_expect(&pair.a->send_cq, 1, RDMA_SUCCESS);
    rig_expect(&pair.b->receive_cq, 9, RDMA_SUCCESS);
    expect_pattern(pair.b->node, TARGET, 3000);
}

static void test_never_acknowledged(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);

    pair.rig->loss = 1;
    post_receive(&pair.a->receives, 9, 8);
    for (unsigned tag = 1; tag <= 3; tag++) {
        pair_post(&pair, pair_send(&pair, tag), 8);
    }
    rig_run(pair.rig, 8 * IB_ACK_TIMEOUT_FLOOR - 4 * SETTLE);
    expect_empty(&pair.a->send_cq);
    rig_run(pair.rig, 2 * SETTLE);
    g_assert_cmpuint(sent(pair.a, IB_SEND_ONLY), ==, 3 * 8);
    rig_expect(&pair.a->send_cq, 1, RDMA_RETRY_EXCEEDED);
    rig_expect(&pair.a->send_cq, 2, RDMA_FLUSHED);
    rig_expect(&pair.a->send_cq, 3, RDMA_FLUSHED);
    rig_expect(&pair.a->receive_cq, 9, RDMA_FLUSHED);

    /* What is posted later is flushed too, though a receive rings no bell. */
    pair_post(&pair, pair_send(&pair, 4), 8);
    rig_expect(&pair.a->send_cq, 4, RDMA_FLUSHED);
    rig_run(pair.rig, 60 * RDMA_SECOND);
    post_receive(&pair.a->receives, 10, 8);
    rig_run(pair.rig, RDMA_SECOND);
    rig_expect(&pair.a->receive_cq, 10, RDMA_FLUSHED);
}

static void test_timeout_zero_waits_forever(void)
{
    g_auto(Pair) pair = pair_new(RDMA_QP_RC);

    pair.to_b.ack_timeout = 0;
    pair_start(&pair);
    pair.rig->loss = 1;
    pair_post(&pair, pair_send(&pair, 1), 8);
    rig_run(pair.rig, 3600 * RDMA_SECOND);
    g_assert_cmpuint(sent(pair.a, IB_SEND_ONLY), ==, 1);
    g_assert_cmpstr(rdma_qp_status(&pair.a->qp).waiting_for, ==,
                    "an acknowledgement");
}

static void test_receive_too_short(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);

    post_receive(&pair.b->receives, 9, 2999);
    post_receive(&pair.b->receives, 10, 3000);
    pair_post(&pair, pair_send(&pair, 1), 3000);
    rig_expect(&pair.a->send_cq, 1, RDMA_REMOTE_INVALID_REQUEST);
    rig_expect(&pair.b->receive_cq, 9, RDMA_LOCAL_LENGTH_ERROR);
    rig_expect(&pair.b->receive_cq, 10, RDMA_FLUSHED);
}

static void test_receive_with_bad_key(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);

    rig_post_receive(&pair.b->receives, 9, &(RdmaSge){ RIG_START, 8, 5 }, 1);
    pair_post(&pair, pair_send(&pair, 1), 8);
    rig_expect(&pair.a->send_cq, 1, RDMA_REMOTE_OPERATION_ERROR);
    rig_expect(&pair.b->receive_cq, 9, RDMA_LOCAL_PROTECTION_ERROR);
}

static void test_local_error_waits_its_turn(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);

    pair_post(&pair, pair_send(&pair, 1), 8);
    pair_post(&pair,
              (RdmaSendRequest){ .tag = 2,
                                 .sges = &(RdmaSge){ RIG_START, 8, 5 },
                                 .sge_count = 1 },
              0);
    pair_post(&pair, pair_send(&pair, 3), 8);
    expect_empty(&pair.a->send_cq);
    post_receive(&pair.b->receives, 9, 8);
    rig_run(pair.rig, RDMA_SECOND);
    rig_expect(&pair.a->send_cq, 1, RDMA_SUCCESS);
    rig_expect(&pair.a->send_cq, 2, RDMA_LOCAL_PROTECTION_ERROR);
    rig_expect(&pair.a->send_cq, 3, RDMA_FLUSHED);
}

static void test_invalid_requests(void)
{
    for (unsigned variant = 0; variant < 3; variant++) {
        g_auto(Pair) pair = pair_new(RDMA_QP_RC);
        RdmaOpcode opcode = variant ? RDMA_OP_WRITE : RDMA_OP_FETCH_ADD;

        pair.to_a.access = variant == 1 ? RDMA_REMOTE_READ : RIG_ALL_ACCESS;
        pair.to_a.mtu = variant == 2 ? 256 : RIG_MTU;
        pair_start(&pair);
        pair_post(&pair, remote_request(opcode, RIG_START + 4, RIG_KEY),
                  variant ? 512 : 8);
        rig_expect(&pair.a->send_cq, 0, RDMA_REMOTE_INVALID_REQUEST);
        g_assert_cmpuint(pair.b->node->events[RDMA_EVENT_QP_REQUEST_ERROR], ==,
                         1);
        expect_untouched(pair.b->node);
    }
}

static void test_pkeys(void)
{
    static const struct {
        uint16_t a;
        uint16_t b;
        RdmaStatus status;
    } cases[] = {
        { 0x8001, 0x0001, RDMA_SUCCESS },
        { 0x8001, 0x8002, RDMA_RETRY_EXCEEDED },
        { 0x0001, 0x0001, RDMA_RETRY_EXCEEDED },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Pair) pair = pair_started(RDMA_QP_RC);

        pair.a->node->port->pkeys[0] = cases[i].a;
        pair.b->node->port->pkeys[0] = cases[i].b;
        post_receive(&pair.b->receives, 9, 8);
        pair_post(&pair, pair_send(&pair, 1), 8);
        rig_run(pair.rig, 10 * RDMA_SECOND);
        rig_expect(&pair.a->send_cq, 1, cases[i].status);
        g_assert_cmpuint(pair.b->node->port->pkey_violations, ==,
                         cases[i].status ? 8 : 0);
    }
}

static void test_qkey(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_UD);
    RdmaSendRequest request = pair_send(&pair, 1);

    post_receive(&pair.b->receives, 9, 48);
    request.datagram.qkey++;
    pair_post(&pair, request, 8);
    expect_empty(&pair.b->receive_cq);
    g_assert_cmpuint(pair.b->node->port->qkey_violations, ==, 1);
    /* A controlled Q_Key is replaced by the QP's. */
    request.datagram.qkey = 0x80000000;
    pair_post(&pair, request, 8);
    g_assert_cmpuint(
        rig_expect(&pair.b->receive_cq, 9, RDMA_SUCCESS).source_qpn, ==,
        pair.a->qp.number);
    expect_pattern(pair.b->node, TARGET + ib_grh_size, 8);
}

static void test_send_queue_error(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_UD);

    post_receive(&pair.a->receives, 8, 48);
    post_receive(&pair.b->receives, 9, 48);
    pair_post(&pair, pair_send(&pair, 1), RIG_MTU + 1);
    pair_post(&pair, pair_send(&pair, 2), 8);
    rig_expect(&pair.a->send_cq, 1, RDMA_LOCAL_LENGTH_ERROR);
    rig_expect(&pair.a->send_cq, 2, RDMA_FLUSHED);
    g_assert_cmpuint(pair.a->qp.state, ==, RDMA_QP_SQE);
    expect_empty(&pair.a->receive_cq);
    g_assert_true(rdma_qp_modify(&pair.a->qp, RDMA_QP_RTS, NULL));
    pair_post(&pair, pair_send(&pair, 3), 8);
    rig_expect(&pair.a->send_cq, 3, RDMA_SUCCESS);
    rig_expect(&pair.b->receive_cq, 9, RDMA_SUCCESS);
}

static void test_drain(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);
    unsigned *drained = &pair.a->node->events[RDMA_EVENT_SQ_DRAINED];

    pair_post(&pair, pair_send(&pair, 1), 8);
    pair.to_b.notify_drained = true;
    g_assert_true(rdma_qp_modify(&pair.a->qp, RDMA_QP_SQD, &pair.to_b));
    pair_post(&pair, pair_send(&pair, 2), 8);
    g_assert_true(pair.a->qp.draining && !*drained);
    post_receive(&pair.b->receives, 9, 8);
    post_receive(&pair.b->receives, 10, 8);
    rig_run(pair.rig, RDMA_SECOND);
    rig_expect(&pair.a->send_cq, 1, RDMA_SUCCESS);
    expect_empty(&pair.a->send_cq);
    g_assert_true(!pair.a->qp.draining && *drained == 1);
    g_assert_true(rdma_qp_modify(&pair.a->qp, RDMA_QP_RTS, NULL));
    rig_run(pair.rig, SETTLE);
    rig_expect(&pair.a->send_cq, 2, RDMA_SUCCESS);
}

static void test_transitions(void)
{
    g_auto(Pair) pair = pair_new(RDMA_QP_RC);
    RdmaQp *b = &pair.b->qp;

    g_assert_false(rdma_qp_modify(b, RDMA_QP_RTS, &pair.to_a));
    g_assert_false(rdma_qp_modify(b, RDMA_QP_RTR, &(RdmaQpAttributes){ 0 }));
    g_assert_true(rdma_qp_modify(b, RDMA_QP_RTR, &pair.to_a));
    g_assert_false(rdma_qp_modify(b, RDMA_QP_SQD, NULL));
    rig_qp_start(pair.a, &pair.to_b);
    pair_post(&pair, remote_request(RDMA_OP_WRITE, RIG_START, RIG_KEY), 3000);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    g_assert_cmpuint(pair.b->node->events[RDMA_EVENT_ESTABLISHED], ==, 1);
    g_assert_true(rdma_qp_modify(b, RDMA_QP_ERROR, NULL));
    g_assert_false(rdma_qp_modify(b, RDMA_QP_INIT, NULL));
    g_assert_true(rdma_qp_modify(b, RDMA_QP_RESET, NULL));
}

static void test_acknowledgement_outlives_qp(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);

    post_receive(&pair.b->receives, 9, 8);
    rig_post_send(pair.a, &(RdmaSendRequest){ .flags = RDMA_SIGNALED });
    rdma_host_dispatch(&pair.a->node->host);
    rig_expect(&pair.b->receive_cq, 9, RDMA_SUCCESS);
    g_assert_cmpuint(sent(pair.b, IB_ACKNOWLEDGE), ==, 0);
    g_assert_true(rdma_qp_modify(&pair.b->qp, RDMA_QP_RESET, NULL));
    rig_run(pair.rig, SETTLE);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
}

static void test_fence(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);
    RdmaSendRequest read = remote_request(RDMA_OP_READ, RIG_START, RIG_KEY);
    RdmaSendRequest write = remote_request(RDMA_OP_WRITE, RIG_START, RIG_KEY);
    RdmaSge sge = rig_sge(0, 8);

    read.sges = &sge;
    read.sge_count = 1;
    write.flags = RDMA_FENCE;
    rig_post_send(pair.a, &read);
    rig_post_send(pair.a, &write);
    g_assert_cmpuint(sent(pair.a, IB_WRITE_ONLY), ==, 0);
    rig_run(pair.rig, SETTLE);
    g_assert_cmpuint(sent(pair.a, IB_WRITE_ONLY), ==, 1);
}

static void test_loopback(void)
{
    g_auto(Pair) pair = pair_new(RDMA_QP_RC);
    RigQp *neighbour = rig_qp_new(pair.a->node, RDMA_QP_RC, NULL);

    rig_connect(pair.a, neighbour);
    pair_post(
        &pair,
        remote_request(RDMA_OP_WRITE, RIG_START + RIG_MEMORY / 2, RIG_KEY),
        RIG_MEMORY / 2);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    expect_pattern(pair.a->node, RIG_MEMORY / 2, PATTERN_SIZE);
    g_assert_cmpuint(sent(pair.a, IB_WRITE_FIRST), ==, 0);
}

/* Each port has two LIDs; the alternate path uses the odd ones. */
static void test_migration(const void *by_software)
{
    g_auto(Pair) pair = pair_new(RDMA_QP_RC);
    RdmaSendRequest write = remote_request(RDMA_OP_WRITE, RIG_START, RIG_KEY);
    RdmaQpAttributes *ends[] = { &pair.to_a, &pair.to_b };

    for (unsigned i = 0; i < 2; i++) {
        IbPort *port = pair.rig->nodes[i].port;

        port->lmc = 1;
        port->lid = ends[i]->path.dlid = 2 * port->lid;
        ends[i]->migration = RDMA_REARM;
        ends[i]->alternate.path =
            (RdmaPath){ .port = 1, .dlid = port->lid + 1, .path_bits = 1 };
    }
    pair_start(&pair);
    pair_post(&pair, write, 8);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    g_assert_cmpuint(pair.a->qp.attributes.migration, ==, RDMA_MIGRATION_ARMED);
    if (by_software) {
        pair.to_b.migration = RDMA_MIGRATED;
    } else {
        pair.to_b.migration = RDMA_MIGRATION_ARMED;
        pair.to_b.path.dlid = 99;
    }
    g_assert_true(rdma_qp_modify(&pair.a->qp, RDMA_QP_RTS, &pair.to_b));
    pair_post(&pair, write, 8);
    rig_run(pair.rig, by_software ? 0 : 10 * RDMA_SECOND);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    g_assert_cmpuint(pair.a->node->events[RDMA_EVENT_PATH_MIGRATED], ==, 1);
    g_assert_cmpuint(pair.b->node->events[RDMA_EVENT_PATH_MIGRATED], ==, 1);
    g_assert_cmpuint(pair.b->qp.attributes.path.dlid, ==, 3);
}

static void test_multicast(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_UD);
    RigQp *neighbour = rig_qp_new(pair.a->node, RDMA_QP_UD, NULL);
    RigQp *members[] = { pair.a, pair.b, neighbour };
    RdmaSendRequest request = pair_send(&pair, 1);

    rig_qp_start(neighbour, &pair.to_b);
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        members[i]->in_group = members[i]->block_loopback = true;
        post_receive(&members[i]->receives, 9, 48);
    }
    request.datagram.qpn = IB_QPN_MULTICAST;
    request.datagram.path = (RdmaPath){ .dlid = IB_LID_MULTICAST,
                                        .has_grh = true,
                                        .dgid = { { 0xff, 0x12 } } };
    pair_post(&pair, request, 8);
    expect_empty(&pair.a->receive_cq);
    for (size_t i = 1; i < G_N_ELEMENTS(members); i++) {
        g_assert_true(
            rig_expect(&members[i]->receive_cq, 9, RDMA_SUCCESS).flags &
            RDMA_WITH_GRH);
        expect_pattern(members[i]->node, TARGET + ib_grh_size, 8);
    }
}

static void test_oversized_mad(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_UD);
    RigQp *gsi = rig_qp_new(pair.b->node, RDMA_QP_GSI, NULL);
    RdmaSendRequest send = pair_send(&pair, 0);

    rig_qp_start(gsi, &pair.to_a);
    post_receive(&gsi->receives, 9, ib_grh_size + IB_MAD_SIZE);
    send.datagram.qpn = 1;
    send.datagram.qkey = IB_QKEY_GSI;
    pair.a->qp.attributes.qkey = IB_QKEY_GSI;
    pair_post(&pair, send, IB_MAD_SIZE + 1);
    expect_empty(&gsi->receive_cq);
    pair_post(&pair, send, IB_MAD_SIZE);
    rig_expect(&gsi->receive_cq, 9, RDMA_SUCCESS);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rc/rnr-gives-up", test_rnr_gives_up);
    g_test_add_func("/rc/rnr-forever", test_rnr_forever);
    g_test_add_func("/rc/never-acknowledged", test_never_acknowledged);
    g_test_add_func("/rc/timeout-zero", test_timeout_zero_waits_forever);
    g_test_add_func("/rc/receive-too-short", test_receive_too_short);
    g_test_add_func("/rc/receive-with-bad-key", test_receive_with_bad_key);
    g_test_add_func("/rc/local-error", test_local_error_waits_its_turn);
    g_test_add_func("/rc/invalid-requests", test_invalid_requests);
    g_test_add_func("/rc/pkeys", test_pkeys);
    g_test_add_func("/rc/drain", test_drain);
    g_test_add_func("/rc/transitions", test_transitions);
    g_test_add_func("/rc/last-ack", test_acknowledgement_outlives_qp);
    g_test_add_func("/rc/fence", test_fence);
    g_test_add_func("/rc/loopback", test_loopback);
    g_test_add_data_func("/rc/migration/on-failure", NULL, test_migration);
    g_test_add_data_func("/rc/migration/by-software", "", test_migration);
    g_test_add_func("/ud/qkey", test_qkey);
    g_test_add_func("/ud/send-queue-error", test_send_queue_error);
    g_test_add_func("/ud/multicast", test_multicast);
    g_test_add_func("/ud/oversized-mad", test_oversized_mad);
    return g_test_run();
}
