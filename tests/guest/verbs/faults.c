/*
 * What programs see of injected faults. These tests run rdmasim-inject.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "work.h"

enum {
    MOST_PROBES = 12,
    PROBE_SECONDS = 5,
    PROBE_POLL_MICROSECONDS = 200,
    /* Side by side, so that their waits for time-outs overlap. */
    LOSSY_QPS = 64,
    ACK_TIMEOUT_4_MS = 10,
    RETRIES = 2,
    /* A driver may have made keys in advance, which no limit takes away. */
    MOST_REGIONS = 4096,
    STREAM_SIZE = 256 * KIB,
};

static enum ibv_wr_opcode lossy_opcode(int index)
{
    static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND,
                                                  IBV_WR_RDMA_WRITE,
                                                  IBV_WR_RDMA_READ };

    return opcodes[index % ARRAY_SIZE(opcodes)];
}

/* A mebibyte on each QP. The caller has made the links lossy. */
static void test_lossy(const Test *test)
{
    Endpoint *endpoints[LOSSY_QPS];
    Work work[LOSSY_QPS];

    for (int i = 0; i < LOSSY_QPS; i++) {
        endpoints[i] = endpoint_new(test->transport);
        endpoints[i]->settings.timeout = ACK_TIMEOUT_4_MS;
        endpoint_connect(endpoints[i]);
        work[i] = (Work){ lossy_opcode(i), .buffer = buffer_new(MIB, 1) };
        if (is_requester() != (work[i].opcode == IBV_WR_RDMA_READ)) {
            buffer_fill(work[i].buffer, i);
        } else if (work[i].opcode == IBV_WR_SEND) {
            post_receive(endpoints[i], work[i].buffer);
        }
        work[i].remote = buffer_swap(work[i].buffer);
    }
    for (int i = 0; i < LOSSY_QPS && is_requester(); i++) {
        post(endpoints[i], work[i]);
    }
    for (int i = 0; i < LOSSY_QPS; i++) {
        set_context("QP %d", i);
        if (is_requester()) {
            expect_sent(endpoints[i], work[i].buffer);
        }
        peer_barrier();
        if (!is_requester() && work[i].opcode == IBV_WR_SEND) {
            expect_received(endpoints[i], work[i].buffer, i, MIB);
        }
        buffer_check(work[i].buffer, i);
    }
    settle();
    for (int i = 0; i < LOSSY_QPS; i++) {
        struct ibv_wc extra;

        CHECK_EQUAL(ibv_poll_cq(endpoints[i]->send_cq, 1, &extra), 0);
        CHECK_EQUAL(ibv_poll_cq(endpoints[i]->receive_cq, 1, &extra), 0);
    }
}

static void test_qp_error(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Endpoint *bystander = endpoint_open(test->transport);

    if (is_requester()) {
        Buffer *room = post_room(endpoint);

        inject("qp-error ", endpoint->qp->qp_num);
        expect_event(IBV_EVENT_QP_FATAL, endpoint->qp);
        CHECK_EQUAL(endpoint_query(endpoint).qp_state, IBV_QPS_ERR);
        expect_completion(endpoint->receive_cq, room, IBV_WC_WR_FLUSH_ERR);
    }
    pass_message(bystander, is_requester(), 1);
}

static void test_retry_exceeded(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);

    endpoint->settings.timeout = ACK_TIMEOUT_4_MS;
    endpoint->settings.retry_count = RETRIES;
    endpoint_connect(endpoint);
    if (!is_requester()) {
        post_room(endpoint);
        return;
    }
    inject(test->variant ? "corrupt-packet qp=" : "drop-packet qp=",
           endpoint->peer.qpn);
    expect_completion(endpoint->send_cq, post_message(endpoint, 1),
                      IBV_WC_RETRY_EXC_ERR);
    inject("--clear", 0);
}

/* The program gets an error, and carries on once there is room again. */
static void test_limit(const Test *test)
{
    static char memory[SMALL];
    static struct ibv_mr *regions[MOST_REGIONS + 1];
    int count = 0;

    inject("limit regions max=", QUEUE_DEPTH);
    while ((regions[count] = ibv_reg_mr(device.pd, memory, SMALL, 0))) {
        CHECK(++count <= MOST_REGIONS);
    }
    CHECK_EQUAL(errno, options.quirks[REFUSAL_IS_EIO] ? EIO : ENOMEM);
    CHECK(count > 0);
    CHECK_CALL(ibv_dereg_mr(regions[0]));
    CHECK(ibv_reg_mr(device.pd, memory, SMALL, 0));
    inject("--clear", 0);
}

/* The peer finds the adapter dead, though it has a receive posted. */
static void test_device_fatal(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);

    endpoint->settings.timeout = ACK_TIMEOUT_4_MS;
    endpoint->settings.retry_count = RETRIES;
    endpoint_connect(endpoint);
    pass_message(endpoint, is_requester(), 1);
    if (is_requester()) {
        post_room(endpoint);
        inject("firmware-error", 0);
    }
    peer_barrier();
    if (is_requester()) {
        if (options.quirks[FAILS_QPS_FIRST]) {
            expect_event(IBV_EVENT_QP_FATAL, endpoint->qp);
        }
        expect_event(IBV_EVENT_DEVICE_FATAL, NULL);
    } else {
        expect_completion(endpoint->send_cq, post_message(endpoint, 1),
                          IBV_WC_RETRY_EXC_ERR);
    }
}

/*
 * On iWARP, a Read whose request was acknowledged waits for a vanished peer
 * without end. Only more traffic finds out.
 */
static enum ibv_wc_status await_while_probing(Endpoint *endpoint,
                                              RemoteBuffer remote)
{
    struct ibv_wc completion;

    for (int probes = 0; probes < MOST_PROBES; probes++) {
        for (double end = now_seconds() + PROBE_SECONDS; now_seconds() < end;) {
            int count = ibv_poll_cq(endpoint->send_cq, 1, &completion);

            CHECK(count >= 0);
            if (count) {
                return completion.status;
            }
            usleep(PROBE_POLL_MICROSECONDS);
        }
        /* nes never completes what is posted after its flush. */
        if (endpoint->id && becomes_readable(endpoint->id->channel->fd, 0)) {
            puts("# ended by an event of the connection");
            exit(EXIT_SUCCESS);
        }
        post(endpoint, (Work){ IBV_WR_RDMA_WRITE, buffer_new(0, 1), remote,
                               .unsignalled = true });
    }
    return next_completion(endpoint->send_cq).status;
}

/* An error completion ends the test well. No barrier follows: the peer is gone.
 */
static void transfer_or_exit(Endpoint *endpoint, Work work)
{
    enum ibv_wc_status status;

    post(endpoint, work);
    status = await_while_probing(endpoint, work.remote);
    if (status != IBV_WC_SUCCESS) {
        printf("# ended by '%s'\n", ibv_wc_status_str(status));
        exit(EXIT_SUCCESS);
    }
}

/* Both sides write and read back, until the caller breaks an adapter. */
static void test_until_failure(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Buffer *out = buffer_new(STREAM_SIZE, 1);
    Buffer *back = buffer_new(STREAM_SIZE, 1);
    RemoteBuffer remote = buffer_swap(buffer_new(STREAM_SIZE, 1));

    for (uint32_t seed = 1;; seed++) {
        buffer_fill(out, seed);
        transfer_or_exit(endpoint,
                         (Work){ IBV_WR_RDMA_WRITE, out, .remote = remote });
        transfer_or_exit(endpoint,
                         (Work){ IBV_WR_RDMA_READ, back, .remote = remote });
        buffer_check(back, seed);
        if (seed == 1) {
            puts("# flowing");
        }
    }
}

const Test fault_tests[] = {
    { "lossy/64-mib", test_lossy, .transport = IBV_QPT_RC },
    { "fault/qp-error", test_qp_error, .transport = IBV_QPT_RC },
    { "fault/dropped", test_retry_exceeded, .transport = IBV_QPT_RC },
    { "fault/corrupted", test_retry_exceeded, IBV_QPT_RC, .variant = true },
    { "fault/limit", test_limit, .transport = IBV_QPT_RC },
    { "fatal/firmware-error", test_device_fatal, .transport = IBV_QPT_RC },
    { "fatal/until-failure", test_until_failure, .transport = IBV_QPT_RC },
    { 0 },
};
