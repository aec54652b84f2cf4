/*
 * Single cases of the iWARP transport: start-up, closing, errors and windows.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rig-pair.h"
#include "hw/rdma/iwarp/formats.h"

#define OTHER_KEY 0x2200
#define LONG_WAIT (60 * RDMA_SECOND)

static Pair started(void)
{
    Pair pair = pair_new_iwarp(1);

    pair_start(&pair);
    return pair;
}

static void post_rdma(Pair *pair, RdmaOpcode opcode, uint32_t length)
{
    pair_post(pair, remote_request(opcode, RIG_START + TARGET, RIG_KEY),
              length);
}

static void expect_state(RigQp *qp, IwarpTcpState state)
{
    g_assert_cmpstr(iwarp_tcp_state_name(iwarp_tcp_state(&qp->qp)), ==,
                    iwarp_tcp_state_name(state));
}

static RdmaTcpSegment last_sent(RigNode *node)
{
    RdmaTcpSegment segment;

    g_assert_true(
        rdma_tcp_parse(&segment, node->reserved->data, node->reserved->len));
    return segment;
}

/* The examples of RFC 1071 and RFC 3720, and every size and alignment. */
static void test_sums(void)
{
    static const uint8_t words[] = { 0, 1, 0xf2, 3, 0xf4, 0xf5, 0xf6, 0xf7 };
    uint8_t data[400] = { 0 };

    g_assert_cmphex(rdma_checksum_finish(rdma_checksum_add(words, 8)), ==,
                    0x220d);
    g_assert_cmphex(rdma_crc32c(data, 32), ==, 0x8a9136aa);
    rig_pattern(data, sizeof(data), 1);
    for (size_t size = 0; size < 390; size++) {
        const uint8_t *start = data + size % 7;
        uint32_t sum = 0;

        for (size_t i = 0; i < size; i++) {
            sum += start[i] << (i % 2 ? 0 : 8);
        }
        g_assert_cmphex(rdma_checksum_finish(rdma_checksum_add(start, size)),
                        ==, rdma_checksum_finish(sum));
    }
}

/* A connection's first Send, of 24 bytes, as RFC 5040 and 5041 lay it out. */
static void test_format(void)
{
    static const uint8_t headers[] = {
        0, 0x2a, 0x41, 0x43, [15] = 1, [19] = 0
    };
    g_auto(Pair) pair = started();
    RdmaTcpSegment segment;

    pair.rig->loss = 1;
    pair_post(&pair, pair_send(&pair, 1), 24);
    segment = last_sent(pair.a->node);
    g_assert_cmpmem(segment.payload, sizeof(headers), headers, sizeof(headers));
    g_assert_cmpuint(segment.size, ==, 48);
}

static void test_passive_start(void)
{
    static const char reply[] = "MPA ID Rep Frame....";
    g_auto(Pair) pair = pair_new_iwarp(1);
    RdmaTcpSegment segment;

    pair.a->connection.await_peer = true;
    pair.a->connection.prelude = reply;
    pair.a->connection.prelude_size = strlen(reply);
    pair.b->connection.receive_next += strlen(reply);
    post_rdma(&pair, RDMA_OP_WRITE, 100);
    rig_iwarp_start(pair.a);
    rig_run(pair.rig, SETTLE);
    segment = last_sent(pair.a->node);
    g_assert_cmpmem(segment.payload, segment.size, reply, strlen(reply));

    rig_post_send(pair.b,
                  &(RdmaSendRequest){ .opcode = RDMA_OP_READ,
                                      .flags = RDMA_SIGNALED,
                                      .remote = { .address = 1, .key = 1 } });
    rig_iwarp_start(pair.b);
    rig_run(pair.rig, SETTLE);
    rig_expect(&pair.b->send_cq, 0, RDMA_SUCCESS);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    expect_pattern(pair.b->node, TARGET, 100);
}

static void test_refused_start(void)
{
    g_auto(Pair) pair = started();
    RigQp *second = rig_qp_new(pair.a->node, RDMA_QP_RC, NULL);

    g_assert_false(iwarp_start(&pair.a->qp, &pair.a->connection));
    g_assert_false(iwarp_start(&second->qp, &pair.a->connection));
    rig_expect_reason(pair.a->node, "has that connection");
    g_assert_false(rdma_qp_modify(&second->qp, RDMA_QP_RTR, NULL));
}

static void test_loopback(void)
{
    g_auto(Pair) pair = pair_new_iwarp(1);
    RigQp *from = rig_qp_new(pair.a->node, RDMA_QP_RC, NULL);
    RigQp *to = rig_qp_new(pair.a->node, RDMA_QP_RC, NULL);

    pair.rig->loss = pair.rig->recutting = 1;
    pair.a = from;
    pair.b = to;
    rig_iwarp_pair(from, to, RIG_MTU);
    pair_start(&pair);
    post_rdma(&pair, RDMA_OP_WRITE, PATTERN_SIZE);
    rig_expect(&from->send_cq, 0, RDMA_SUCCESS);
    expect_pattern(to->node, TARGET, PATTERN_SIZE);
}

static void test_close(void)
{
    g_auto(Pair) pair = started();

    pair.rig->loss = 1;
    post_rdma(&pair, RDMA_OP_WRITE, PATTERN_SIZE);
    iwarp_close(&pair.a->qp);
    rig_run(pair.rig, SETTLE);
    pair.rig->loss = 0;
    rig_run(pair.rig, RDMA_SECOND);
    expect_pattern(pair.b->node, TARGET, PATTERN_SIZE);
    rig_expect_events(pair.b, "FIN_RECEIVED");
    expect_state(pair.a, IWARP_TCP_FIN_WAIT_2);
    expect_state(pair.b, IWARP_TCP_CLOSE_WAIT);

    iwarp_close(&pair.b->qp);
    rig_run(pair.rig, SETTLE);
    rig_expect_events(pair.a, "CLOSED");
    rig_expect_events(pair.b, "CLOSED");
    expect_state(pair.a, IWARP_TCP_TIME_WAIT);
    expect_state(pair.b, IWARP_TCP_CLOSED);
}

static void test_close_on_bad_link(void)
{
    for (unsigned i = 0; i < 100; i++) {
        g_auto(Pair) pair = pair_new_iwarp(i);

        pair_start(&pair);
        pair.rig->loss = pair.rig->duplication = pair.rig->reordering = 0.15;
        post_rdma(&pair, RDMA_OP_WRITE, 3000);
        iwarp_close(&pair.a->qp);
        iwarp_close(&pair.b->qp);
        rig_run(pair.rig, LONG_WAIT);
        rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
        rig_expect_events(pair.a, "CLOSED");
        rig_expect_events(pair.b, "CLOSED");
    }
}

static void test_abort(void)
{
    g_auto(Pair) pair = started();

    iwarp_abort(&pair.a->qp, true);
    g_assert_true(rdma_qp_modify(&pair.a->qp, RDMA_QP_RESET, NULL));
    rig_run(pair.rig, SETTLE);
    rig_expect_events(pair.a, "");
    rig_expect_events(pair.b, "RESET");
    expect_state(pair.b, IWARP_TCP_CLOSED);
}

static void test_terminate(void)
{
    static const uint8_t cause[] = { 0x11, 0x01, 0, 0 };
    g_auto(Pair) pair = started();

    pair_post(&pair, remote_request(RDMA_OP_READ, RIG_START - 1, RIG_KEY), 9);
    rig_expect_events(pair.b, "BOUNDS");
    g_assert_cmpuint(rdma_get(pair.b->fpdu, rdmap_read.length), ==, 9);
    iwarp_terminate(&pair.b->qp, cause, sizeof(cause));
    rig_run(pair.rig, SETTLE);
    rig_expect_events(pair.b, "TERMINATE_SENT");
    rig_expect_events(pair.a, "TERMINATE_RECEIVED");
    rig_expect_reason(pair.a->node, "layer 1, error type 1, code 0x1");
    g_assert_cmpuint(rdma_get(pair.a->fpdu, ddp_untagged.queue), ==, 2);
    g_assert_cmpuint(rdma_get(pair.a->fpdu, ddp_untagged.msn), ==, 1);

    iwarp_close(&pair.a->qp);
    iwarp_close(&pair.b->qp);
    rig_run(pair.rig, SETTLE);
    rig_expect_events(pair.a, "CLOSED");
    expect_empty(&pair.a->send_cq);
    g_assert_true(rdma_qp_modify(&pair.a->qp, RDMA_QP_ERROR, NULL));
    rig_expect(&pair.a->send_cq, 0, RDMA_FLUSHED);
}

static void test_access_errors(void)
{
    static const struct {
        const char *event;
        uint32_t used;
        RdmaKey key;
    } cases[] = {
        { "UNKNOWN_KEY", 0x3300, { 0 } },
        { "STALE_KEY", OTHER_KEY + 1, { 0 } },
        { "INVALID_KEY", OTHER_KEY, { .free = true } },
        { "WRONG_PD", OTHER_KEY, { .pd = RIG_PD + 1 } },
        { "RIGHTS", OTHER_KEY, { .pd = RIG_PD } },
        { "BOUNDS", OTHER_KEY, { .pd = RIG_PD, .access = RIG_ALL_ACCESS } },
    };

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        g_auto(Pair) pair = started();
        RdmaKey key = cases[i / 2].key;
        RdmaOpcode opcode = i % 2 ? RDMA_OP_READ : RDMA_OP_WRITE;

        key.value = OTHER_KEY;
        g_assert_true(rdma_key_add(&pair.b->node->engine, &key));
        pair_post(&pair, remote_request(opcode, 0, cases[i / 2].used), 10);
        post_rdma(&pair, RDMA_OP_WRITE, 10);
        rig_expect_events(pair.b, cases[i / 2].event);
        g_assert_cmpuint(pair.b->origin, ==, IWARP_FROM_INBOUND_RDMA);
        expect_untouched(pair.b->node);
        rdma_key_remove(&pair.b->node->engine, &key);
    }
}

static void test_receive_errors(void)
{
    for (unsigned posted = 0; posted < 2; posted++) {
        g_auto(Pair) pair = started();

        if (posted) {
            post_receive(&pair.b->receives, 1, 9);
        }
        pair_post(&pair, pair_send(&pair, 1), 10);
        rig_expect_events(pair.b, posted ? "MESSAGE_TOO_LONG" : "NO_RECEIVE");
        g_assert_cmpuint(pair.b->origin, ==, IWARP_FROM_RECEIVE_QUEUE);
        expect_empty(&pair.b->receive_cq);
    }
}

static void test_local_error_waits_its_turn(void)
{
    g_auto(Pair) pair = started();
    RdmaSge bad = { RIG_START, 10, OTHER_KEY };

    pair.rig->loss = 1;
    post_rdma(&pair, RDMA_OP_WRITE, 10);
    pair_post(&pair, (RdmaSendRequest){ .sges = &bad, .sge_count = 1 }, 0);
    rig_expect_events(pair.a, "");
    pair.rig->loss = 0;
    rig_run(pair.rig, RDMA_SECOND);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    expect_empty(&pair.a->send_cq);
    rig_expect_events(pair.a, "UNKNOWN_KEY");
    g_assert_cmpuint(pair.a->origin, ==, IWARP_FROM_SEND_QUEUE);
}

static void test_read_limits(void)
{
    g_auto(Pair) none = pair_new_iwarp(1);
    g_auto(Pair) many = pair_new_iwarp(1);
    RdmaSge sge = rig_sge(0, 10);
    RdmaSendRequest read = remote_request(RDMA_OP_READ, RIG_START, RIG_KEY);

    none.a->connection.max_reads_out = 0;
    pair_start(&none);
    post_rdma(&none, RDMA_OP_READ, 10);
    rig_expect_events(none.a, "NO_READS_OUT");

    many.b->connection.max_reads_in = 1;
    pair_start(&many);
    read.sges = &sge;
    read.sge_count = 1;
    rig_post_send(many.a, &read);
    post_rdma(&many, RDMA_OP_READ, 10);
    rig_expect_events(many.b, "BAD_READ");
}

static void test_invalidation(void)
{
    g_auto(Pair) pair = started();
    RdmaSendRequest send = { .flags = RDMA_WITH_INVALIDATE | RDMA_SOLICITED,
                             .immediate = RIG_KEY };
    RdmaSendRequest read = remote_request(RDMA_OP_READ, RIG_START, RIG_KEY);
    RdmaCompletion completion;

    pair.a->node->key.registrable = pair.b->node->key.registrable = true;
    read.flags = RDMA_WITH_INVALIDATE;
    read.immediate = RIG_KEY;
    pair_post(&pair, read, 10);
    g_assert_true(pair.a->node->key.free);

    post_receive(&pair.b->receives, 1, 0);
    pair_post(&pair, send, 0);
    completion = rig_expect(&pair.b->receive_cq, 1, RDMA_SUCCESS);
    g_assert_cmphex(completion.flags, ==, RDMA_RECEIVE | send.flags);
    g_assert_cmphex(completion.immediate, ==, RIG_KEY);
    g_assert_true(pair.b->node->key.free);
}

static void test_dead_peer(void)
{
    g_auto(Pair) pair = started();

    pair.rig->loss = 1;
    post_rdma(&pair, RDMA_OP_WRITE, 10);
    rig_run(pair.rig, 15 * RDMA_SECOND);
    rig_expect_events(pair.a, "");
    rig_run(pair.rig, LONG_WAIT);
    rig_expect_events(pair.a, "RETRIES");
}

/* The update that opens the window is lost, so only a probe can find out. */
static void test_shut_window(void)
{
    g_auto(Pair) pair = pair_new_iwarp(1);

    pair.a->connection.send_window = 0;
    pair_start(&pair);
    post_rdma(&pair, RDMA_OP_WRITE, PATTERN_SIZE);
    expect_untouched(pair.b->node);
    rig_run(pair.rig, RDMA_SECOND);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    expect_pattern(pair.b->node, TARGET, PATTERN_SIZE);
}

static void test_recut_without_diverting(void)
{
    g_auto(Pair) pair = started();

    pair.rig->recutting = 1;
    post_rdma(&pair, RDMA_OP_WRITE, 100);
    rig_expect_events(pair.b, "SEGMENT_TOO_SMALL");
    expect_untouched(pair.b->node);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/iwarp/sums", test_sums);
    g_test_add_func("/iwarp/format", test_format);
    g_test_add_func("/iwarp/passive-start", test_passive_start);
    g_test_add_func("/iwarp/refused-start", test_refused_start);
    g_test_add_func("/iwarp/loopback", test_loopback);
    g_test_add_func("/iwarp/close", test_close);
    g_test_add_func("/iwarp/close-on-bad-link", test_close_on_bad_link);
    g_test_add_func("/iwarp/abort", test_abort);
    g_test_add_func("/iwarp/terminate", test_terminate);
    g_test_add_func("/iwarp/access-errors", test_access_errors);
    g_test_add_func("/iwarp/receive-errors", test_receive_errors);
    g_test_add_func("/iwarp/local-error-waits-its-turn",
                    test_local_error_waits_its_turn);
    g_test_add_func("/iwarp/read-limits", test_read_limits);
    g_test_add_func("/iwarp/invalidation", test_invalidation);
    g_test_add_func("/iwarp/dead-peer", test_dead_peer);
    g_test_add_func("/iwarp/shut-window", test_shut_window);
    g_test_add_func("/iwarp/recut-without-diverting",
                    test_recut_without_diverting);
    return g_test_run();
}
