/*
 * What a QP does in each state, and the events that go with them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "work.h"

enum {
    BATCH = 5,
    SRQ_LIMIT = 3,
};

#define CHECK_STATE(endpoint, state)                                           \
    CHECK_EQUAL(endpoint_query(endpoint).qp_state, state)

static void expect_state_event(enum ibv_event_type type,
                               const Endpoint *endpoint)
{
    if (options.quirks[NO_STATE_EVENTS]) {
        expect_no_event();
    } else {
        expect_event(type, endpoint->qp);
    }
}

/* The second lap shows that Reset leaves nothing behind. */
static void test_walk(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);

    for (int lap = 0; lap < 2; lap++) {
        Buffer *room;

        endpoint_to_init(endpoint);
        CHECK_STATE(endpoint, IBV_QPS_INIT);
        room = post_room(endpoint);
        endpoint_to_rtr(endpoint);
        CHECK_STATE(endpoint, IBV_QPS_RTR);
        endpoint_to_rts(endpoint);
        CHECK_STATE(endpoint, IBV_QPS_RTS);
        peer_barrier();
        expect_sent(endpoint, post_message(endpoint, lap));
        expect_received(endpoint, room, lap, SMALL);
        post_room(endpoint);
        peer_barrier();
        endpoint_set_state(endpoint, IBV_QPS_RESET);
        CHECK_STATE(endpoint, IBV_QPS_RESET);
    }
    expect_no_completion(endpoint->receive_cq);
}

static void test_query(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);
    struct ibv_qp_attr attr;

    require_own_attributes();
    endpoint->settings.retry_count = 5;
    endpoint->settings.rnr_retry = 6;
    endpoint_connect(endpoint);
    attr = endpoint_query(endpoint);
    CHECK_EQUAL(attr.port_num, options.port);
    CHECK_EQUAL(attr.path_mtu, options.quirks[QUERIES_LEAST_MTU]
                                   ? IBV_MTU_256
                                   : endpoint->peer.mtu);
    CHECK_EQUAL(attr.dest_qp_num, endpoint->peer.qpn);
    CHECK_EQUAL(attr.rq_psn, endpoint->peer.psn);
    CHECK_EQUAL(attr.ah_attr.dlid, endpoint->peer.lid);
    CHECK_EQUAL(attr.timeout, endpoint->settings.timeout);
    CHECK_EQUAL(attr.retry_cnt, endpoint->settings.retry_count);
    CHECK_EQUAL(attr.rnr_retry, endpoint->settings.rnr_retry);
    CHECK_EQUAL(attr.min_rnr_timer, endpoint->settings.rnr_timer);
    CHECK_EQUAL(attr.max_rd_atomic, endpoint->peer.max_reads);
}

/* Nothing is received in Init; the sender's retry arrives in RTR. */
static void test_late_responder(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);
    Buffer *buffer;

    endpoint_to_init(endpoint);
    if (is_requester()) {
        endpoint_to_rtr(endpoint);
        endpoint_to_rts(endpoint);
        buffer = post_message(endpoint, 1);
        peer_barrier();
        expect_sent(endpoint, buffer);
    } else {
        buffer = post_room(endpoint);
        peer_barrier();
        expect_no_completion(endpoint->receive_cq);
        endpoint_to_rtr(endpoint);
        expect_received(endpoint, buffer, 1, SMALL);
        expect_state_event(IBV_EVENT_COMM_EST, endpoint);
    }
}

static void require_draining(const Test *test)
{
    struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD };
    Endpoint *probe;

    require_own_attributes();
    probe = endpoint_open(test->transport);
    require(!ibv_modify_qp(probe->qp, &attr, IBV_QP_STATE), "the SQD state");
}

static void start_draining(Endpoint *endpoint)
{
    struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD,
                                .en_sqd_async_notify = true };

    CHECK_CALL(ibv_modify_qp(endpoint->qp, &attr,
                             IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
}

static void test_drained(const Test *test)
{
    Endpoint *endpoint;
    Buffer *held = NULL;

    require_draining(test);
    endpoint = endpoint_open(test->transport);
    if (is_requester()) {
        start_draining(endpoint);
        expect_state_event(IBV_EVENT_SQ_DRAINED, endpoint);
        CHECK_STATE(endpoint, IBV_QPS_SQD);
        held = post_message(endpoint, 1);
    }
    pass_message(endpoint, !is_requester(), 2);
    if (is_requester()) {
        expect_no_completion(endpoint->send_cq);
        peer_barrier();
        endpoint_set_state(endpoint, IBV_QPS_RTS);
        expect_sent(endpoint, held);
    } else {
        Buffer *room = post_room(endpoint);

        expect_no_completion(endpoint->receive_cq);
        peer_barrier();
        expect_received(endpoint, room, 1, SMALL);
    }
}

/* A send that waits for a receive keeps the queue draining until it ends. */
static void test_draining(const Test *test)
{
    Endpoint *endpoint;

    require_draining(test);
    require(!options.quirks[NO_STATE_EVENTS], "news of a draining queue");
    endpoint = endpoint_open(test->transport);
    if (is_requester()) {
        Buffer *message = post_message(endpoint, 1);

        settle();
        start_draining(endpoint);
        expect_no_event();
        CHECK(endpoint_query(endpoint).sq_draining);
        peer_barrier();
        expect_sent(endpoint, message);
        expect_event(IBV_EVENT_SQ_DRAINED, endpoint->qp);
        CHECK(!endpoint_query(endpoint).sq_draining);
    } else {
        peer_barrier();
        expect_received(endpoint, post_room(endpoint), 1, SMALL);
    }
}

/* An unreliable QP survives a send error, and goes on receiving meanwhile. */
static void test_send_queue_error(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    bool stops = options.quirks[NO_SQE];

    if (is_requester()) {
        Buffer *bad = buffer_new(SMALL, 1);
        Buffer *next;

        bad->pieces[0].lkey++;
        post(endpoint, (Work){ .opcode = IBV_WR_SEND, .buffer = bad });
        next = post_message(endpoint, 1);
        expect_completion(endpoint->send_cq, bad, IBV_WC_LOC_PROT_ERR);
        expect_completion(endpoint->send_cq, next, IBV_WC_WR_FLUSH_ERR);
        CHECK_STATE(endpoint, stops ? IBV_QPS_ERR : IBV_QPS_SQE);
        peer_swap(&(bool){ stops }, sizeof(stops));
    } else {
        peer_swap(&stops, sizeof(stops));
    }
    if (stops) {
        return;
    }
    pass_message(endpoint, !is_requester(), 2);
    if (is_requester()) {
        endpoint_set_state(endpoint, IBV_QPS_RTS);
    }
    pass_message(endpoint, is_requester(), 3);
}

/* The sends are stuck, since the peer has no receive for them. */
static void test_flush(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Buffer *sends[BATCH], *rooms[BATCH];

    if (!is_requester()) {
        return;
    }
    for (int i = 0; i < BATCH; i++) {
        rooms[i] = post_room(endpoint);
        sends[i] = buffer_new(SMALL, 1);
        post(endpoint, (Work){ .opcode = IBV_WR_SEND,
                               .buffer = sends[i],
                               .unsignalled = i % 2 });
    }
    endpoint_set_state(endpoint, IBV_QPS_ERR);
    CHECK_STATE(endpoint, IBV_QPS_ERR);
    for (int i = 0; i < BATCH; i++) {
        expect_completion(endpoint->send_cq, sends[i], IBV_WC_WR_FLUSH_ERR);
        expect_completion(endpoint->receive_cq, rooms[i], IBV_WC_WR_FLUSH_ERR);
        buffer_check_untouched(rooms[i]);
    }
    set_context("posted in the error state");
    expect_completion(endpoint->send_cq, post_message(endpoint, 1),
                      IBV_WC_WR_FLUSH_ERR);
    expect_completion(endpoint->receive_cq, post_room(endpoint),
                      IBV_WC_WR_FLUSH_ERR);
}

static Endpoint *open_with_srq(const Test *test, struct ibv_srq *srq)
{
    Endpoint *endpoint = endpoint_new(test->transport);

    endpoint->settings.srq = srq;
    endpoint_connect(endpoint);
    return endpoint;
}

/* A failed QP leaves the shared queue's buffers to the other QPs. */
static void test_last_wqe(const Test *test)
{
    struct ibv_srq *srq = srq_new();
    Endpoint *failing = open_with_srq(test, srq);
    Endpoint *other = open_with_srq(test, srq);
    Buffer *room = post_room(failing);

    endpoint_set_state(failing, IBV_QPS_ERR);
    expect_event(IBV_EVENT_QP_LAST_WQE_REACHED, failing->qp);
    if (!options.quirks[CRASHES_FLUSHING_SRQ]) {
        expect_no_completion(failing->receive_cq);
    }
    peer_barrier();
    expect_sent(other, post_message(other, 1));
    expect_received(other, room, 1, SMALL);
}

static uint32_t srq_limit(struct ibv_srq *srq)
{
    struct ibv_srq_attr attr;

    CHECK_CALL(ibv_query_srq(srq, &attr));
    return attr.srq_limit;
}

static void empty_srq(Endpoint *endpoint, bool armed)
{
    struct ibv_srq *srq = endpoint->settings.srq;
    struct ibv_srq_attr attr = { .srq_limit = SRQ_LIMIT };
    Buffer *rooms[BATCH];

    for (int i = 0; i < BATCH; i++) {
        rooms[i] = post_room(endpoint);
    }
    if (armed) {
        CHECK_CALL(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT));
        CHECK_EQUAL(srq_limit(srq), SRQ_LIMIT);
    }
    for (int i = 0; i < BATCH; i++) {
        int left = BATCH - 1 - i;

        set_context("%s, %d receives left", armed ? "armed" : "not armed",
                    left);
        peer_barrier();
        expect_sent(endpoint, post_message(endpoint, i));
        expect_received(endpoint, rooms[i], i, SMALL);
        if (armed && left == SRQ_LIMIT - 1) {
            expect_event(IBV_EVENT_SRQ_LIMIT_REACHED, srq);
            CHECK_EQUAL(srq_limit(srq), 0);
        } else if (armed || !left) {
            expect_no_event();
        }
    }
}

static void test_srq_limit(const Test *test)
{
    Endpoint *endpoint = open_with_srq(test, srq_new());

    empty_srq(endpoint, false);
    empty_srq(endpoint, true);
}

const Test state_tests[] = {
    { "state/rc/walk", test_walk, .transport = IBV_QPT_RC },
    { "state/uc/walk", test_walk, .transport = IBV_QPT_UC },
    { "state/ud/walk", test_walk, .transport = IBV_QPT_UD },
    { "state/rc/query", test_query, .transport = IBV_QPT_RC },
    { "state/rc/late-responder", test_late_responder, .transport = IBV_QPT_RC },
    { "state/rc/drained", test_drained, .transport = IBV_QPT_RC },
    { "state/ud/drained", test_drained, .transport = IBV_QPT_UD },
    { "state/rc/draining", test_draining, .transport = IBV_QPT_RC },
    { "state/uc/send-error", test_send_queue_error, .transport = IBV_QPT_UC },
    { "state/ud/send-error", test_send_queue_error, .transport = IBV_QPT_UD },
    { "state/rc/flush", test_flush, .transport = IBV_QPT_RC },
    { "state/rc/last-wqe", test_last_wqe, .transport = IBV_QPT_RC },
    { "state/rc/srq-limit", test_srq_limit, .transport = IBV_QPT_RC },
    { 0 },
};
