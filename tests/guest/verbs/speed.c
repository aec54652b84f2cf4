/*
 * Measures bandwidth and latency, and checks the data that it moved.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "work.h"

#define MEASURE_SECONDS 0.5

enum {
    BULK_SIZE = 64 * KIB,
    IN_FLIGHT = QUEUE_DEPTH / 2,
    CREDITS_PER_GRANT = QUEUE_DEPTH / 4,
    PING_SIZE = 2,
    MAX_PINGS = 20000,
};

/* Unlike expect_completion() this never sleeps, nor reads the clock. */
static struct ibv_wc spin(struct ibv_cq *cq)
{
    struct ibv_wc completion;

    while (ibv_poll_cq(cq, 1, &completion) == 0) {
    }
    CHECK_EQUAL(completion.status, IBV_WC_SUCCESS);
    return completion;
}

static bool is_last(struct ibv_wc completion)
{
    return completion.byte_len == 0;
}

/* An empty message ends a measurement. */
static void send_last(Endpoint *endpoint)
{
    Buffer *empty = buffer_new(0, 1);

    post(endpoint, (Work){ .opcode = IBV_WR_SEND, .buffer = empty });
    expect_sent(endpoint, empty);
}

/*
 * On iWARP a Send that meets no receive ends the connection, so the responder
 * grants credits. It does under --cm too, so that the figures compare.
 */
static struct {
    Buffer *grant; /* NULL if there are no credits */
    int left;
} credits;

static void post_with_credit(Endpoint *endpoint, Work work)
{
    if (credits.grant && !credits.left--) {
        spin(endpoint->receive_cq);
        post_receive(endpoint, credits.grant);
        credits.left += CREDITS_PER_GRANT;
    }
    post(endpoint, work);
}

static void absorb(Endpoint *endpoint, Buffer *room)
{
    struct ibv_wc sent;

    for (long count = 1; !is_last(spin(endpoint->receive_cq)); count++) {
        post_receive(endpoint, room);
        if (credits.grant && count % CREDITS_PER_GRANT == 0) {
            post(endpoint,
                 (Work){ .opcode = IBV_WR_SEND, .buffer = credits.grant });
            while (ibv_poll_cq(endpoint->send_cq, 1, &sent) > 0) {
                CHECK_EQUAL(sent.status, IBV_WC_SUCCESS);
            }
        }
    }
}

static double stream(Endpoint *endpoint, Work work)
{
    double start = now_seconds();
    long done = 0;

    for (int i = 0; i < IN_FLIGHT; i++) {
        post_with_credit(endpoint, work);
    }
    while (done % IN_FLIGHT || now_seconds() - start < MEASURE_SECONDS) {
        spin(endpoint->send_cq);
        post_with_credit(endpoint, work);
        done++;
    }
    for (int i = 0; i < IN_FLIGHT; i++, done++) {
        spin(endpoint->send_cq);
    }
    return (double)done * BULK_SIZE / MIB / (now_seconds() - start);
}

static void test_bandwidth(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Work work = { .opcode = test->opcode, .buffer = buffer_new(BULK_SIZE, 1) };
    bool sending = test->opcode == IBV_WR_SEND;

    alarm(PATIENCE_SECONDS);
    if (is_requester() != (test->opcode == IBV_WR_RDMA_READ)) {
        buffer_fill(work.buffer, 1);
    }
    if (sending && options.use_cm) {
        credits.grant = buffer_new(0, 1);
        /* One receive is kept for the last message. */
        credits.left = QUEUE_DEPTH - 1;
    }
    for (int i = 0; sending && i < QUEUE_DEPTH; i++) {
        post_receive(endpoint, work.buffer);
    }
    work.remote = buffer_swap(work.buffer);
    if (is_requester()) {
        printf("# %s %.0f MiB/s\n", test->name, stream(endpoint, work));
    }
    if (sending && is_requester()) {
        send_last(endpoint);
    } else if (sending) {
        absorb(endpoint, work.buffer);
    } else if (device_is_iwarp()) {
        pass_message(endpoint, is_requester(), 1);
    }
    peer_barrier();
    buffer_check(work.buffer, 1);
}

static int compare_doubles(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;

    return (difference > 0) - (difference < 0);
}

static void send_ping(Endpoint *endpoint, Buffer *ping)
{
    post(endpoint, (Work){ .opcode = IBV_WR_SEND,
                           .buffer = ping,
                           .flags = IBV_SEND_INLINE });
}

static void echo_pings(Endpoint *endpoint, Buffer *room)
{
    while (!is_last(spin(endpoint->receive_cq))) {
        send_ping(endpoint, room);
        post_receive(endpoint, room);
        spin(endpoint->send_cq);
    }
}

/* Returns the median time that a ping takes to come back. */
static double time_pings(Endpoint *endpoint, Buffer *room)
{
    static double times[MAX_PINGS];
    Buffer *ping = buffer_new(PING_SIZE, 1);
    double end = now_seconds() + MEASURE_SECONDS;
    uint16_t count = 0;
    double start;

    do {
        memcpy(buffer_start(ping), &count, PING_SIZE);
        start = now_seconds();
        send_ping(endpoint, ping);
        spin(endpoint->receive_cq);
        times[count] = now_seconds() - start;
        CHECK(memcmp(buffer_start(room), &count, PING_SIZE) == 0);
        post_receive(endpoint, room);
        spin(endpoint->send_cq);
    } while (++count < MAX_PINGS && start < end);
    send_last(endpoint);
    qsort(times, count, sizeof(*times), compare_doubles);
    return times[count / 2];
}

static void test_latency(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);
    Buffer *room = buffer_new(PING_SIZE, 1);

    alarm(PATIENCE_SECONDS);
    endpoint->settings.inline_size = PING_SIZE;
    endpoint_connect(endpoint);
    for (int i = 0; i < IN_FLIGHT; i++) {
        post_receive(endpoint, room);
    }
    peer_barrier();
    if (is_requester()) {
        printf("# %s %.1f us\n", test->name,
               time_pings(endpoint, room) / 2 * 1e6);
    } else {
        echo_pings(endpoint, room);
    }
}

const Test speed_tests[] = {
    { "speed/write", test_bandwidth, IBV_QPT_RC, IBV_WR_RDMA_WRITE, 0 },
    { "speed/read", test_bandwidth, IBV_QPT_RC, IBV_WR_RDMA_READ, 0 },
    { "speed/send", test_bandwidth, IBV_QPT_RC, IBV_WR_SEND, 0 },
    { "speed/latency", test_latency, .transport = IBV_QPT_RC },
    { 0 },
};
