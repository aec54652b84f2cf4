/*
 * Failures on reliable connections, with the outcomes seen on real adapters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "work.h"

#define RNR_DELAY_SECONDS 0.02048

enum {
    RNR_TIMER_20_MS = 22,
    RNR_RETRIES = 3,
    ACK_TIMEOUT_4_MS = 10,
    FOLLOWERS = 3,
    TINY_CQ = 3,
    SEVERAL_PACKETS = 10 * KIB,
};

typedef enum Mistake {
    WRONG_KEY,
    STALE_KEY,
    PAST_THE_END,
    BEFORE_THE_START,
    NO_RIGHT,
    OTHER_DOMAIN,
} Mistake;

/* Posts @work and more after it: it must fail, and the rest be flushed. */
static void expect_failure(Endpoint *endpoint, Work work,
                           enum ibv_wc_status status)
{
    Buffer *room = post_room(endpoint);
    Buffer *followers[FOLLOWERS];

    /* An error completes even a request that asked for no completion. */
    work.unsignalled = true;
    post(endpoint, work);
    for (int i = 0; i < FOLLOWERS; i++) {
        followers[i] = post_message(endpoint, i);
    }
    expect_completion(endpoint->send_cq, work.buffer, status);
    for (int i = 0; i < FOLLOWERS; i++) {
        expect_completion(endpoint->send_cq, followers[i], IBV_WC_WR_FLUSH_ERR);
    }
    expect_completion(endpoint->receive_cq, room, IBV_WC_WR_FLUSH_ERR);
    CHECK_EQUAL(endpoint_query(endpoint).qp_state, IBV_QPS_ERR);
}

static Work small_send(void)
{
    return (Work){ .opcode = IBV_WR_SEND, .buffer = buffer_new(SMALL, 1) };
}

static void test_rnr_exceeded(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);

    require_own_attributes();
    endpoint->settings.rnr_retry = RNR_RETRIES;
    if (!is_requester()) {
        endpoint->settings.rnr_timer = RNR_TIMER_20_MS;
    }
    endpoint_connect(endpoint);
    if (is_requester()) {
        Work work = small_send();
        double start = now_seconds();

        expect_failure(endpoint, work, IBV_WC_RNR_RETRY_EXC_ERR);
        CHECK(now_seconds() - start >= RNR_RETRIES * RNR_DELAY_SECONDS);
    }
    peer_barrier();
    if (!is_requester()) {
        CHECK_EQUAL(endpoint_query(endpoint).qp_state, IBV_QPS_RTS);
    }
}

/* The pause is long enough for many more than seven retries. */
static void test_rnr_forever(const Test *test)
{
    Endpoint *endpoint;

    require_own_attributes();
    endpoint = endpoint_open(test->transport);
    if (is_requester()) {
        Buffer *message = post_message(endpoint, 1);

        expect_no_completion(endpoint->send_cq);
        peer_barrier();
        expect_sent(endpoint, message);
    } else {
        peer_barrier();
        expect_received(endpoint, post_room(endpoint), 1, SMALL);
    }
}

static void test_retry_exceeded(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);

    require_own_attributes();
    endpoint->settings.timeout = ACK_TIMEOUT_4_MS;
    endpoint->settings.retry_count = 2;
    endpoint_connect(endpoint);
    if (!is_requester()) {
        CHECK_CALL(ibv_destroy_qp(endpoint->qp));
    }
    peer_barrier();
    if (is_requester()) {
        expect_failure(endpoint, small_send(), IBV_WC_RETRY_EXC_ERR);
    }
}

static int right_for(enum ibv_wr_opcode opcode)
{
    if (is_atomic(opcode)) {
        return IBV_ACCESS_REMOTE_ATOMIC;
    }
    return opcode == IBV_WR_RDMA_READ ? IBV_ACCESS_REMOTE_READ
                                      : IBV_ACCESS_REMOTE_WRITE;
}

/* Returns an address and key for @buffer that have one thing wrong. */
static RemoteBuffer spoil(Buffer *buffer, Mistake mistake, int right)
{
    RemoteBuffer wrong = { buffer->pieces[0].addr, buffer->mr->rkey };
    uintptr_t start = (uintptr_t)buffer->mr->addr;

    switch (mistake) {
    case WRONG_KEY:
        wrong.key ^= 1;
        break;
    case STALE_KEY:
        CHECK_CALL(ibv_dereg_mr(buffer->mr));
        break;
    case PAST_THE_END:
        wrong.address = start + buffer->mr->length - buffer->length + 1;
        break;
    case BEFORE_THE_START:
        wrong.address = start - 1;
        break;
    case NO_RIGHT:
        buffer_register(buffer, device.pd,
                        right == IBV_ACCESS_LOCAL_WRITE ? 0
                                                        : ACCESS_ALL & ~right);
        wrong.key = buffer->mr->rkey;
        break;
    case OTHER_DOMAIN:
        buffer_register(buffer, ibv_alloc_pd(device.context), ACCESS_ALL);
        wrong.key = buffer->mr->rkey;
        break;
    }
    return wrong;
}

static Buffer *buffer_for(enum ibv_wr_opcode opcode)
{
    if (is_atomic(opcode)) {
        require_atomics();
        return buffer_new_word();
    }
    return buffer_new(SEVERAL_PACKETS, 1);
}

static void test_remote_access(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Buffer *buffer = buffer_for(test->opcode);
    RemoteBuffer remote = { 0 };

    if (!is_requester()) {
        remote = spoil(buffer, test->variant, right_for(test->opcode));
    }
    peer_swap(&remote, sizeof(remote));
    if (is_requester()) {
        buffer_fill(buffer, 1);
        expect_failure(endpoint,
                       (Work){ .opcode = test->opcode,
                               .buffer = buffer,
                               .remote = remote,
                               .compare_or_add = 1 },
                       IBV_WC_REM_ACCESS_ERR);
        buffer_check(buffer, 1);
    } else {
        expect_event(IBV_EVENT_QP_ACCESS_ERR, endpoint->qp);
        CHECK_EQUAL(endpoint_query(endpoint).qp_state, IBV_QPS_ERR);
        buffer_check_untouched(buffer);
    }
}

static void test_local_access(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Buffer *buffer = buffer_new(SMALL, 1);
    bool reading = test->opcode == IBV_WR_RDMA_READ;
    RemoteBuffer remote;

    if (is_requester() != reading) {
        buffer_fill(buffer, 1);
    }
    remote = buffer_swap(buffer);
    if (is_requester()) {
        RemoteBuffer local =
            spoil(buffer, test->variant, IBV_ACCESS_LOCAL_WRITE);

        buffer->pieces[0].addr = local.address;
        buffer->pieces[0].lkey ^= test->variant == WRONG_KEY;
        expect_failure(endpoint,
                       (Work){ .opcode = test->opcode,
                               .buffer = buffer,
                               .remote = remote },
                       IBV_WC_LOC_PROT_ERR);
    }
    peer_barrier();
    if (is_requester() == reading) {
        buffer_check_untouched(buffer);
    }
}

static void test_misaligned_atomic(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Buffer *buffer = buffer_for(test->opcode);
    Work work = { .opcode = test->opcode,
                  .buffer = buffer,
                  .remote = buffer_swap(buffer),
                  .compare_or_add = 1 };

    if (is_requester()) {
        work.remote.address += sizeof(uint32_t);
        expect_failure(endpoint, work, IBV_WC_REM_INV_REQ_ERR);
    }
    peer_barrier();
    buffer_check_untouched(buffer);
}

/* The receive is one byte short or, in the variant, has a wrong key. */
static void test_bad_receive(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    bool wrong_key = test->variant;
    Buffer *room;

    if (is_requester()) {
        peer_barrier();
        expect_failure(endpoint, small_send(),
                       wrong_key ? IBV_WC_REM_OP_ERR : IBV_WC_REM_INV_REQ_ERR);
        return;
    }
    room = buffer_new(SMALL - !wrong_key, 1);
    room->pieces[0].lkey ^= wrong_key;
    post_receive(endpoint, room);
    peer_barrier();
    expect_completion(endpoint->receive_cq, room,
                      wrong_key ? IBV_WC_LOC_PROT_ERR : IBV_WC_LOC_LEN_ERR);
    CHECK_EQUAL(endpoint_query(endpoint).qp_state, IBV_QPS_ERR);
    /* The room's own bytes are undefined; those around it are not. */
    buffer_check_part(room, 0, room->length, 0);
}

static void test_cq_overrun(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);
    Work work = { .opcode = IBV_WR_RDMA_WRITE, .buffer = buffer_new(SMALL, 1) };
    struct ibv_wc completions[QUEUE_DEPTH];
    int count;

    endpoint->settings.send_cq_size = TINY_CQ;
    endpoint_connect(endpoint);
    work.remote = buffer_swap(work.buffer);
    require(endpoint->send_cq->cqe < QUEUE_DEPTH / 2, "a small CQ");
    if (!is_requester()) {
        return;
    }
    for (int i = 0; i < QUEUE_DEPTH; i++) {
        post(endpoint, work);
    }
    if (!options.quirks[NO_CQ_EVENT]) {
        expect_event(IBV_EVENT_CQ_ERR, endpoint->send_cq);
    }
    expect_event(IBV_EVENT_QP_FATAL, endpoint->qp);
    CHECK_EQUAL(endpoint_query(endpoint).qp_state, IBV_QPS_ERR);
    /* What did not fit is lost. A ring may have one entry to spare. */
    count = ibv_poll_cq(endpoint->send_cq, QUEUE_DEPTH, completions);
    /* A provider that knows of no CQ error makes up flushes for the rest. */
    while (options.quirks[NO_CQ_EVENT] && count > 0 &&
           completions[count - 1].status == IBV_WC_WR_FLUSH_ERR) {
        count--;
    }
    CHECK(count <= endpoint->send_cq->cqe + 1);
    expect_no_completion(endpoint->send_cq);
}

#define RC     IBV_QPT_RC
#define WRITE  IBV_WR_RDMA_WRITE
#define READ   IBV_WR_RDMA_READ
#define ATOMIC IBV_WR_ATOMIC_FETCH_AND_ADD

const Test error_tests[] = {
    { "error/rnr-exceeded", test_rnr_exceeded, .transport = RC },
    { "error/rnr-forever", test_rnr_forever, .transport = RC },
    { "error/retry-exceeded", test_retry_exceeded, .transport = RC },
    { "error/write/wrong-key", test_remote_access, RC, WRITE, WRONG_KEY },
    { "error/write/stale-key", test_remote_access, RC, WRITE, STALE_KEY },
    { "error/write/past-end", test_remote_access, RC, WRITE, PAST_THE_END },
    { "error/write/early", test_remote_access, RC, WRITE, BEFORE_THE_START },
    { "error/write/no-right", test_remote_access, RC, WRITE, NO_RIGHT },
    { "error/write/other-pd", test_remote_access, RC, WRITE, OTHER_DOMAIN },
    { "error/read/wrong-key", test_remote_access, RC, READ, WRONG_KEY },
    { "error/read/past-end", test_remote_access, RC, READ, PAST_THE_END },
    { "error/read/no-right", test_remote_access, RC, READ, NO_RIGHT },
    { "error/atomic/wrong-key", test_remote_access, RC, ATOMIC, WRONG_KEY },
    { "error/atomic/no-right", test_remote_access, RC, ATOMIC, NO_RIGHT },
    { "error/atomic/misaligned", test_misaligned_atomic, RC, ATOMIC, 0 },
    { "error/local/wrong-key", test_local_access, RC, WRITE, WRONG_KEY },
    { "error/local/past-end", test_local_access, RC, WRITE, PAST_THE_END },
    { "error/local/other-pd", test_local_access, RC, WRITE, OTHER_DOMAIN },
    { "error/local/no-right", test_local_access, RC, READ, NO_RIGHT },
    { "error/receive/short", test_bad_receive, RC, .variant = false },
    { "error/receive/wrong-key", test_bad_receive, RC, .variant = true },
    { "error/cq-overrun", test_cq_overrun, .transport = RC },
    { 0 },
};
