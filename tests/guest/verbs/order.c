/*
 * Atomics, fences, solicited events, and queues that fill and wrap.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "work.h"

enum {
    LAPS = 9,
    SIGNAL_EVERY = 8,
    FENCED_LENGTH = 256 * KIB + 1,
};

static uint64_t *word_of(const Buffer *buffer)
{
    return buffer_start(buffer);
}

/* Checks the word, then overwrites it so that the guards can be checked. */
static void check_word(Buffer *buffer, uint64_t expected)
{
    CHECK_EQUAL(*word_of(buffer), expected);
    buffer_fill(buffer, 0);
    buffer_check(buffer, 0);
}

static void test_atomics(const Test *test)
{
    static const uint64_t first = 0x01020304fffffffe;
    static const struct {
        enum ibv_wr_opcode opcode;
        uint64_t compare_or_add, swap, found;
    } steps[] = {
        { IBV_WR_ATOMIC_FETCH_AND_ADD, 3, 0, first },
        { IBV_WR_ATOMIC_CMP_AND_SWP, first, 1, first + 3 },
        { IBV_WR_ATOMIC_CMP_AND_SWP, first + 3, UINT64_MAX - 1, first + 3 },
        { IBV_WR_ATOMIC_FETCH_AND_ADD, first + 2, 0, UINT64_MAX - 1 },
        { IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 0, first },
    };
    Buffer *results[ARRAY_SIZE(steps)];
    Endpoint *endpoint;
    RemoteBuffer remote;
    Buffer *target;

    require_atomics();
    endpoint = endpoint_open(test->transport);
    target = buffer_new_word();
    *word_of(target) = first;
    remote = buffer_swap(target);
    if (!is_requester()) {
        peer_barrier();
        check_word(target, first + 1);
        return;
    }
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        results[i] = buffer_new_word();
        post(endpoint, (Work){ .opcode = steps[i].opcode,
                               .buffer = results[i],
                               .remote = remote,
                               .compare_or_add = steps[i].compare_or_add,
                               .swap = steps[i].swap });
    }
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        bool adding = steps[i].opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;

        set_context("step %zu", i);
        CHECK_EQUAL(expect_sent(endpoint, results[i]).opcode,
                    adding ? IBV_WC_FETCH_ADD : IBV_WC_COMP_SWAP);
        check_word(results[i], steps[i].found);
    }
    peer_barrier();
}

/* Sends back what a read is still fetching, which only a fence makes safe. */
static void test_fence(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Buffer *buffer = buffer_new(FENCED_LENGTH, 1);

    if (is_requester()) {
        post(endpoint, (Work){ .opcode = IBV_WR_RDMA_READ,
                               .buffer = buffer,
                               .remote = buffer_swap(buffer),
                               .unsignalled = true });
        post(endpoint, (Work){ .opcode = IBV_WR_SEND,
                               .buffer = buffer,
                               .flags = IBV_SEND_FENCE });
        CHECK_EQUAL(expect_sent(endpoint, buffer).opcode, IBV_WC_SEND);
    } else {
        Buffer *echo = buffer_new(FENCED_LENGTH, MAX_PIECES);

        buffer_fill(buffer, 1);
        post_receive(endpoint, echo);
        buffer_swap(buffer);
        expect_received(endpoint, echo, 1, FENCED_LENGTH);
    }
}

static void check_notified(Endpoint *endpoint, bool expected)
{
    struct ibv_cq *cq;
    void *unused;

    if (!expected) {
        settle();
        CHECK(!becomes_readable(endpoint->channel->fd, 0));
        return;
    }
    CHECK(becomes_readable(endpoint->channel->fd, PATIENCE_SECONDS));
    CHECK_CALL(ibv_get_cq_event(endpoint->channel, &cq, &unused));
    CHECK(cq == endpoint->receive_cq);
    ibv_ack_cq_events(cq, 1);
}

static void test_notification(const Test *test)
{
    static const struct {
        enum {
            LEAVE,
            ARM_SOLICITED,
            ARM_ANY
        } arm;
        int flags;
        bool notifies;
    } steps[] = {
        { ARM_SOLICITED, 0, false },
        { LEAVE, IBV_SEND_SOLICITED, true },
        { LEAVE, IBV_SEND_SOLICITED, false },
        { ARM_ANY, 0, true },
        { ARM_ANY, IBV_SEND_SOLICITED, true },
    };
    Endpoint *endpoint = endpoint_open(test->transport);
    Buffer *message = buffer_new(SMALL, 1);

    buffer_fill(message, 1);
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        Buffer *room;

        set_context("step %zu", i);
        if (is_requester()) {
            peer_barrier();
            post(endpoint, (Work){ .opcode = IBV_WR_SEND,
                                   .buffer = message,
                                   .flags = steps[i].flags });
            expect_sent(endpoint, message);
            continue;
        }
        room = post_room(endpoint);
        if (steps[i].arm != LEAVE) {
            CHECK_CALL(ibv_req_notify_cq(endpoint->receive_cq,
                                         steps[i].arm == ARM_SOLICITED));
        }
        peer_barrier();
        expect_received(endpoint, room, 1, SMALL);
        check_notified(endpoint, steps[i].notifies);
    }
}

static void send_lap(Endpoint *endpoint, Buffer **buffers, uint32_t seed)
{
    for (int i = 0; i < QUEUE_DEPTH; i++) {
        buffer_fill(buffers[i], seed + i);
        post(endpoint, (Work){ .opcode = IBV_WR_SEND,
                               .buffer = buffers[i],
                               .unsignalled = (i + 1) % SIGNAL_EVERY != 0 });
    }
    for (int i = SIGNAL_EVERY - 1; i < QUEUE_DEPTH; i += SIGNAL_EVERY) {
        expect_sent(endpoint, buffers[i]);
    }
}

/* Both sides fill their queues at once, until every ring has wrapped. */
static void test_full_queues(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);
    Buffer *messages[QUEUE_DEPTH], *rooms[QUEUE_DEPTH];

    endpoint->settings.send_cq_size = 2 * QUEUE_DEPTH / SIGNAL_EVERY;
    endpoint->settings.srq = test->variant ? srq_new() : NULL;
    endpoint_connect(endpoint);
    for (int i = 0; i < QUEUE_DEPTH; i++) {
        uint32_t length = test->transport == IBV_QPT_UD ? i + 1 : 1 + i * 151;

        messages[i] = buffer_new(length, 1 + i % MAX_PIECES);
        rooms[i] = buffer_new(endpoint_header_size(endpoint) + length, 2);
    }
    for (int lap = 0; lap < LAPS; lap++) {
        set_context("lap %d", lap);
        for (int i = 0; i < QUEUE_DEPTH; i++) {
            post_receive(endpoint, rooms[i]);
        }
        peer_barrier();
        send_lap(endpoint, messages, lap * QUEUE_DEPTH);
        for (int i = 0; i < QUEUE_DEPTH; i++) {
            expect_received(endpoint, rooms[i], lap * QUEUE_DEPTH + i,
                            messages[i]->length);
        }
    }
    expect_no_completion(endpoint->send_cq);
}

/* More reads than the responder has resources for, so that some must wait. */
static void test_many_reads(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Buffer *source = buffer_new(3 * endpoint->mtu_bytes + 1, 1);
    Buffer *copies[QUEUE_DEPTH];
    RemoteBuffer remote;

    buffer_fill(source, is_requester());
    for (int i = 0; i < QUEUE_DEPTH; i++) {
        copies[i] = buffer_new(source->length - i, 1);
    }
    remote = buffer_swap(source);
    for (int i = 0; i < QUEUE_DEPTH; i++) {
        post(endpoint, (Work){ .opcode = IBV_WR_RDMA_READ,
                               .buffer = copies[i],
                               .remote = remote });
    }
    for (int i = 0; i < QUEUE_DEPTH; i++) {
        expect_sent(endpoint, copies[i]);
        buffer_check(copies[i], !is_requester());
    }
}

const Test order_tests[] = {
    { "order/rc/atomics", test_atomics, .transport = IBV_QPT_RC },
    { "order/rc/fence", test_fence, .transport = IBV_QPT_RC },
    { "order/rc/many-reads", test_many_reads, .transport = IBV_QPT_RC },
    { "order/rc/solicited", test_notification, .transport = IBV_QPT_RC },
    { "order/uc/solicited", test_notification, .transport = IBV_QPT_UC },
    { "order/ud/solicited", test_notification, .transport = IBV_QPT_UD },
    { "order/rc/full-queues", test_full_queues, .transport = IBV_QPT_RC },
    { "order/rc/full-srq", test_full_queues, IBV_QPT_RC, .variant = true },
    { "order/ud/full-queues", test_full_queues, .transport = IBV_QPT_UD },
    { 0 },
};
