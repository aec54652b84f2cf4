/*
 * Memory keys, completion queues and shared receive queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/transport.h"
#include "rig-pair.h"

#define OTHER_KEY  0x2200
#define ALL_REMOTE (RDMA_REMOTE_READ | RDMA_REMOTE_WRITE | RDMA_REMOTE_ATOMIC)

static void test_remote_access(void)
{
    static const struct {
        int64_t offset;
        uint32_t key;
        uint32_t pd;
        unsigned access;
        const char *reason;
    } cases[] = {
        { 0, OTHER_KEY, RIG_PD, RIG_ALL_ACCESS, "does not exist" },
        { 0, RIG_KEY + 1, RIG_PD, RIG_ALL_ACCESS, "region's key is 0x1100" },
        { 0, RIG_KEY, RIG_PD + 1, RIG_ALL_ACCESS, "of PD 0x8 from PD 0x7" },
        { 0, RIG_KEY, RIG_PD, RDMA_LOCAL_WRITE, "which region 0x1100 lacks" },
        { -8, RIG_KEY, RIG_PD, RIG_ALL_ACCESS, "starts 8 bytes before" },
        { RIG_MEMORY, RIG_KEY, RIG_PD, RIG_ALL_ACCESS, "past region 0x1100" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (RdmaOpcode opcode = RDMA_OP_WRITE; opcode <= RDMA_OP_FETCH_ADD;
             opcode++) {
            g_auto(Pair) pair = pair_started(RDMA_QP_RC);
            RigNode *target = pair.b->node;

            target->key.pd = cases[i].pd;
            target->key.access = cases[i].access;
            pair_post(&pair,
                      remote_request(opcode, RIG_START + cases[i].offset,
                                     cases[i].key),
                      8);
            rig_expect(&pair.a->send_cq, 0, RDMA_REMOTE_ACCESS_ERROR);
            g_assert_cmpuint(target->events[RDMA_EVENT_QP_ACCESS_ERROR], ==, 1);
            g_assert_cmpuint(pair.b->qp.state, ==, RDMA_QP_ERROR);
            rig_expect_reason(target, cases[i].reason);
            expect_untouched(target);
        }
    }
}

static void test_long_write_is_checked_whole(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);

    pair_post(
        &pair,
        remote_request(RDMA_OP_WRITE, RIG_START + RIG_MEMORY - 4999, RIG_KEY),
        5000);
    rig_expect_reason(pair.b->node, "QP 0x80: RDMA WRITE of 5000 bytes at "
                                    "0x7f0000ffec79 ends 1 byte past region");
    expect_untouched(pair.b->node);
}

static void test_empty_access_needs_no_key(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);

    pair_post(&pair, remote_request(RDMA_OP_WRITE, 1, 1), 0);
    pair_post(&pair, remote_request(RDMA_OP_READ, 1, 1), 0);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
}

static uint64_t run_masked(RdmaOpcode opcode, uint64_t word, IbAtomic operands)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);
    RdmaSendRequest request = remote_request(opcode, RIG_START, RIG_KEY);

    word = GUINT64_TO_LE(word);
    rig_write(pair.b->node, 0, &word, sizeof(word));
    request.flags = RDMA_MASKED;
    request.remote.atomic = operands;
    pair_post(&pair, request, sizeof(word));
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    rig_read(pair.b->node, 0, &word, sizeof(word));
    return GUINT64_FROM_LE(word);
}

static void test_masked_atomics(void)
{
    g_assert_cmphex(
        run_masked(RDMA_OP_FETCH_ADD, 0x01ff, (IbAtomic){ 0x0102, 0, 0x80, 0 }),
        ==, 0x0201);
    g_assert_cmphex(run_masked(RDMA_OP_COMPARE_SWAP, 0x1234,
                               (IbAtomic){ 0xabcd, 0x34, 0xff00, 0xff }),
                    ==, 0xab34);
    g_assert_cmphex(run_masked(RDMA_OP_COMPARE_SWAP, 0x1234,
                               (IbAtomic){ 0xabcd, 0x35, 0xff00, 0xff }),
                    ==, 0x1234);
}

static void change_key(Pair *pair, RdmaOpcode opcode, RdmaKeyChange change,
                       RdmaStatus status)
{
    rig_post_send(pair->b, &(RdmaSendRequest){ .opcode = opcode,
                                               .flags = RDMA_SIGNALED,
                                               .change = change });
    rig_expect(&pair->b->send_cq, 0, status);
}

/* Writes through @key to TARGET, revokes it from afar, and tries again. */
static void use_and_invalidate(Pair *pair, uint64_t address, uint32_t key)
{
    RdmaCompletion completion;

    pair_post(pair, remote_request(RDMA_OP_WRITE, address, key), 5000);
    rig_expect(&pair->a->send_cq, 0, RDMA_SUCCESS);
    expect_pattern(pair->b->node, TARGET + 5, 5000);
    post_receive(&pair->b->receives, 9, 8);
    pair_post(
        pair,
        (RdmaSendRequest){ .flags = RDMA_WITH_INVALIDATE, .immediate = key },
        8);
    rig_expect(&pair->a->send_cq, 0, RDMA_SUCCESS);
    completion = rig_expect(&pair->b->receive_cq, 9, RDMA_SUCCESS);
    g_assert_true(completion.flags & RDMA_WITH_INVALIDATE);
    g_assert_cmphex(completion.immediate, ==, key);
    pair_post(pair, remote_request(RDMA_OP_WRITE, address, key), 8);
    rig_expect(&pair->a->send_cq, 0, RDMA_REMOTE_ACCESS_ERROR);
}

static void test_fast_registration(void)
{
    for (unsigned twice = 0; twice < 2; twice++) {
        RdmaKey key = {
            .value = OTHER_KEY, .pd = RIG_PD, .free = true, .registrable = true
        };
        g_auto(Pair) pair = pair_started(RDMA_QP_RC);
        RdmaKeyChange change = {
            .key = OTHER_KEY + 1,
            .access = RIG_ALL_ACCESS,
            .start = 0x5005,
            .length = 5000,
            .page_list = TARGET >> RIG_PAGE_SHIFT,
            .page_shift = RIG_PAGE_SHIFT,
        };

        g_assert_true(rdma_key_add(&pair.b->node->engine, &key));
        change_key(&pair, RDMA_OP_REGISTER, change, RDMA_SUCCESS);
        if (twice) {
            change_key(&pair, RDMA_OP_REGISTER, change, RDMA_BIND_ERROR);
        } else {
            use_and_invalidate(&pair, change.start, change.key);
        }
    }
}

static void test_windows(void)
{
    RdmaKey window = { .value = OTHER_KEY,
                       .kind = RDMA_KEY_WINDOW,
                       .pd = RIG_PD,
                       .free = true,
                       .binds_to_qp = true };
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);
    RdmaKeyChange change = {
        .key = OTHER_KEY + 1,
        .access = ALL_REMOTE,
        .start = RIG_START + TARGET + 5,
        .length = 5000,
        .region_key = RIG_KEY,
        .to_qp = true,
        .zero_based = true,
    };

    g_assert_true(rdma_key_add(&pair.b->node->engine, &window));
    change_key(&pair, RDMA_OP_BIND, change, RDMA_SUCCESS);
    g_assert_cmpuint(pair.b->node->key.windows.length, ==, 1);
    use_and_invalidate(&pair, 0, change.key);
    g_assert_cmpuint(pair.b->node->key.windows.length, ==, 0);
}

static void test_window_stays_inside_region(void)
{
    RdmaKey window = { .value = OTHER_KEY,
                       .kind = RDMA_KEY_WINDOW,
                       .pd = RIG_PD };
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);

    g_assert_true(rdma_key_add(&pair.b->node->engine, &window));
    change_key(&pair, RDMA_OP_BIND,
               (RdmaKeyChange){ .key = OTHER_KEY,
                                .start = RIG_START + 1,
                                .length = RIG_MEMORY,
                                .region_key = RIG_KEY },
               RDMA_BIND_ERROR);
    rig_expect_reason(pair.b->node, "reaches outside the region");
}

static void test_cq_overrun(const void *ignored)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);
    unsigned *events = pair.a->node->events;

    pair.a->send_cq.cq.capacity = 2;
    pair.a->send_cq.cq.ignore_overrun = ignored;
    for (unsigned i = 0; i < 3; i++) {
        pair_post(&pair, remote_request(RDMA_OP_WRITE, RIG_START, RIG_KEY), 8);
    }
    g_assert_cmpuint(pair.a->send_cq.entries.length, ==, ignored ? 3 : 2);
    g_assert_cmpuint(events[RDMA_EVENT_CQ_OVERRUN], ==, !ignored);
    g_assert_cmpuint(events[RDMA_EVENT_QP_FATAL], ==, !ignored);
    g_assert_cmpuint(pair.a->qp.state, ==,
                     ignored ? RDMA_QP_RTS : RDMA_QP_ERROR);
}

static void test_arming(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);
    RigCq *cq = &pair.b->receive_cq;

    post_receive(&pair.b->receives, 1, 8);
    post_receive(&pair.b->receives, 2, 8);
    rdma_cq_arm(&cq->cq, RDMA_ARMED_SOLICITED, 0);
    pair_post(&pair, pair_send(&pair, 0), 8);
    g_assert_cmpuint(cq->notifications, ==, 0);
    pair_post(&pair, (RdmaSendRequest){ .flags = RDMA_SOLICITED }, 8);
    g_assert_cmpuint(cq->notifications, ==, 1);
    rdma_cq_arm(&cq->cq, RDMA_ARMED_SOLICITED, 1);
    g_assert_cmpuint(cq->notifications, ==, 2);
    rdma_cq_arm(&cq->cq, RDMA_ARMED, 1);
    g_assert_cmpuint(cq->notifications, ==, 3);
    rdma_cq_arm(&cq->cq, RDMA_ARMED, 2);
    g_assert_cmpuint(cq->notifications, ==, 3);
}

/* As mlx4_en's interrupt handler does while its port is down. */
static void test_arming_without_consuming(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);
    RigCq *cq = &pair.a->send_cq;
    unsigned handled;

    pair_post(&pair, remote_request(RDMA_OP_WRITE, RIG_START, RIG_KEY), 8);
    do {
        handled = cq->notifications;
        g_assert_cmpuint(handled, <, 100);
        rdma_cq_arm(&cq->cq, RDMA_ARMED, 0);
    } while (cq->notifications > handled);
    rig_run(pair.rig, RDMA_MS);
    g_assert_cmpuint(cq->notifications, ==, handled + 1);
}

static void test_moderation(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);
    RdmaSendRequest write = remote_request(RDMA_OP_WRITE, RIG_START, RIG_KEY);
    RigCq *cq = &pair.a->send_cq;

    cq->cq.moderation_count = 3;
    cq->cq.moderation_us = 10 * SETTLE / RDMA_US;
    rdma_cq_arm(&cq->cq, RDMA_ARMED, 0);
    for (unsigned i = 0; i < 3; i++) {
        g_assert_cmpuint(cq->notifications, ==, 0);
        pair_post(&pair, write, 8);
    }
    g_assert_cmpuint(cq->notifications, ==, 1);
    rdma_cq_arm(&cq->cq, RDMA_ARMED, 2);
    rig_run(pair.rig, 10 * SETTLE - 1);
    g_assert_cmpuint(cq->notifications, ==, 1);
    rig_run(pair.rig, 1);
    g_assert_cmpuint(cq->notifications, ==, 2);
}

static void test_srq(void)
{
    RigSrq srq = { .srq = { .pd = RIG_PD, .limit = 2 } };
    g_auto(Pair) pair = pair_new(RDMA_QP_RC);
    RigNode *node = pair.b->node;
    RigQp *user;

    rdma_srq_add(&node->engine, &srq.srq);
    user = rig_qp_new(node, RDMA_QP_RC, &srq);
    rig_connect(pair.a, user);
    for (unsigned tag = 0; tag < 3; tag++) {
        post_receive(&srq.receives, tag, 8);
    }
    for (unsigned tag = 0; tag < 3; tag++) {
        pair_post(&pair, pair_send(&pair, 0), 8);
        rig_expect(&user->receive_cq, tag, RDMA_SUCCESS);
        g_assert_cmpuint(node->events[RDMA_EVENT_SRQ_LIMIT], ==, tag > 0);
    }
    g_assert_cmpuint(srq.srq.limit, ==, 0);
    rdma_srq_remove(&srq.srq);
    g_assert_cmpuint(node->events[RDMA_EVENT_QP_FATAL], ==, 1);
    g_assert_cmpuint(node->events[RDMA_EVENT_LAST_WQE], ==, 1);
    g_assert_null(user->qp.srq);
}

static void test_xrc(void)
{
    RigSrq srq = { .srq = { .number = 5, .pd = RIG_PD } };
    g_auto(Pair) pair = pair_started(RDMA_QP_XRC);

    srq.srq.cq = &pair.b->send_cq.cq;
    rdma_srq_add(&pair.b->node->engine, &srq.srq);
    post_receive(&srq.receives, 9, 3000);
    pair_post(&pair, (RdmaSendRequest){ .srqn = 5 }, 3000);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    g_assert_true(rig_expect(&pair.b->send_cq, 9, RDMA_SUCCESS).srq ==
                  &srq.srq);
    expect_pattern(pair.b->node, TARGET, 3000);
    srq.srq.xrc_domain = 1;
    pair_post(&pair, (RdmaSendRequest){ .srqn = 5 }, 8);
    rig_expect(&pair.a->send_cq, 0, RDMA_REMOTE_INVALID_REQUEST);
    rdma_srq_remove(&srq.srq);
}

static void test_xrc_overrun(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_XRC);
    RigNode *node = pair.b->node;
    RigCq *cq = &rig_qp_new(node, RDMA_QP_RC, NULL)->send_cq;
    RigSrq srq = { .srq = { .number = 5, .pd = RIG_PD, .cq = &cq->cq } };

    cq->cq.capacity = 1;
    rdma_srq_add(&node->engine, &srq.srq);
    for (unsigned tag = 0; tag < 3; tag++) {
        post_receive(&srq.receives, tag, 8);
        pair_post(&pair, (RdmaSendRequest){ .srqn = 5 }, 8);
    }
    g_assert_cmpuint(node->events[RDMA_EVENT_SRQ_ERROR], ==, 1);
    g_assert_cmpuint(pair.b->qp.state, ==, RDMA_QP_ERROR);
    g_assert_cmpuint(pair.a->send_cq.entries.length, ==, 2);
    rdma_srq_remove(&srq.srq);
    g_queue_clear_full(&srq.receives, g_free);
}

static void test_requests_are_bounded(void)
{
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);
    RdmaSendRequest write = { .opcode = RDMA_OP_WRITE, .flags = RDMA_SIGNALED };
    RdmaQpAttributes nowhere = pair.to_b;

    nowhere.remote_qpn++;
    nowhere.ack_timeout = 0;
    for (unsigned held = 0; held < RDMA_MAX_OUTSTANDING_IN_ALL;) {
        RigQp *stuck = rig_qp_new(pair.a->node, RDMA_QP_RC, NULL);

        rig_qp_start(stuck, &nowhere);
        for (unsigned i = 0; i < RDMA_MAX_OUTSTANDING; i++, held++) {
            rig_post_send(stuck, &write);
        }
        rig_run(pair.rig, SETTLE);
    }
    rig_post_send(pair.a, &write);
    rig_post_send(pair.a, &write);
    g_assert_cmpuint(rdma_qp_status(&pair.a->qp).outstanding, ==, 1);
    rig_run(pair.rig, SETTLE);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
    rig_expect(&pair.a->send_cq, 0, RDMA_SUCCESS);
}

static void test_region_removal(void)
{
    RdmaKey windows[2];
    g_auto(Pair) pair = pair_started(RDMA_QP_RC);
    RigNode *node = pair.b->node;

    for (unsigned i = 0; i < G_N_ELEMENTS(windows); i++) {
        windows[i] = (RdmaKey){ .value = OTHER_KEY << i,
                                .kind = RDMA_KEY_WINDOW,
                                .pd = RIG_PD };
        g_assert_true(rdma_key_add(&node->engine, &windows[i]));
        change_key(&pair, RDMA_OP_BIND,
                   (RdmaKeyChange){ .key = windows[i].value,
                                    .start = RIG_START,
                                    .length = 8,
                                    .region_key = RIG_KEY },
                   RDMA_SUCCESS);
    }
    rdma_key_remove(&node->engine, &node->key);
    for (unsigned i = 0; i < G_N_ELEMENTS(windows); i++) {
        g_assert_true(windows[i].free);
        g_assert_null(windows[i].region);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/keys/remote-access", test_remote_access);
    g_test_add_func("/keys/long-write", test_long_write_is_checked_whole);
    g_test_add_func("/keys/empty-access", test_empty_access_needs_no_key);
    g_test_add_func("/keys/masked-atomics", test_masked_atomics);
    g_test_add_func("/keys/fast-registration", test_fast_registration);
    g_test_add_func("/keys/windows", test_windows);
    g_test_add_func("/keys/window-range", test_window_stays_inside_region);
    g_test_add_data_func("/cq/overrun", NULL, test_cq_overrun);
    g_test_add_data_func("/cq/overrun-ignored", "", test_cq_overrun);
    g_test_add_func("/cq/arming", test_arming);
    g_test_add_func("/cq/arming-without-consuming",
                    test_arming_without_consuming);
    g_test_add_func("/cq/moderation", test_moderation);
    g_test_add_func("/srq/limit-and-removal", test_srq);
    g_test_add_func("/srq/xrc", test_xrc);
    g_test_add_func("/srq/xrc-overrun", test_xrc_overrun);
    g_test_add_func("/qp/requests-are-bounded", test_requests_are_bounded);
    g_test_add_func("/keys/region-removal", test_region_removal);
    return g_test_run();
}
