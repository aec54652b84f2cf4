/*
 * How iWARP connections begin and end: rejects, closes, aborts and Terminates.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "work.h"

enum {
    CONNECTIONS = 200,
    REJECTS = 5,
    RESET_SECONDS = 5,
};

enum Violation {
    BAD_KEY,
    PAST_END,
    NO_RIGHT,
};

static void require_iwarp(void)
{
    require(device_is_iwarp(), "iWARP");
}

static void expect_disconnected(Endpoint *endpoint)
{
    struct rdma_event_channel *channel = endpoint->id->channel;
    struct rdma_cm_event *event;

    CHECK(becomes_readable(channel->fd, PATIENCE_SECONDS));
    CHECK_CALL(rdma_get_cm_event(channel, &event));
    CHECK_EQUAL(event->event, RDMA_CM_EVENT_DISCONNECTED);
    CHECK_CALL(rdma_ack_cm_event(event));
}

static void expect_flushed(Endpoint *endpoint, Buffer *room)
{
    expect_completion(endpoint->receive_cq, room, IBV_WC_WR_FLUSH_ERR);
    buffer_check_untouched(room);
    buffer_free(room);
}

/* The sides take turns to close. */
static void test_reconnect(const Test *test)
{
    require_iwarp();
    for (int i = 0; i < CONNECTIONS; i++) {
        Endpoint *endpoint;
        Buffer *room;

        set_context("connection %d", i);
        endpoint = endpoint_open(test->transport);
        pass_message(endpoint, is_requester(), i);
        pass_message(endpoint, !is_requester(), i);
        room = post_room(endpoint);
        peer_barrier();
        if (is_requester() == i % 2) {
            CHECK_CALL(rdma_disconnect(endpoint->id));
        } else {
            expect_disconnected(endpoint);
        }
        expect_flushed(endpoint, room);
        peer_barrier();
        endpoint_free(endpoint);
    }
}

/* Within one card, iw_nes reads a reject's private data from the wrong place.
 */
static bool is_looped(const Endpoint *endpoint)
{
    return memcmp(&endpoint->peer.gid, &device.gid, sizeof(device.gid)) == 0;
}

static void test_reject(const Test *test)
{
    static const char reason[] = "not now";

    require_iwarp();
    for (int i = 0; i < REJECTS; i++) {
        Endpoint *endpoint = endpoint_new(test->transport);

        endpoint_find_peer(endpoint);
        if (is_requester()) {
            const struct rdma_conn_param *reply;

            CHECK_EQUAL(endpoint_handshake(endpoint), ECONNREFUSED);
            reply = &endpoint->id->event->param.conn;
            CHECK_EQUAL(reply->private_data_len, sizeof(reason));
            CHECK(is_looped(endpoint) ||
                  memcmp(reply->private_data, reason, sizeof(reason)) == 0);
        } else {
            CHECK_CALL(rdma_reject(endpoint->id, reason, sizeof(reason)));
        }
        peer_barrier();
        endpoint_free(endpoint);
    }
    pass_message(endpoint_open(test->transport), is_requester(), 1);
}

static void test_abort(const Test *test)
{
    Endpoint *endpoint;
    Buffer *room;

    require_iwarp();
    endpoint = endpoint_open(test->transport);
    pass_message(endpoint, is_requester(), 1);
    room = post_room(endpoint);
    peer_barrier();
    if (is_requester()) {
        endpoint_set_state(endpoint, IBV_QPS_ERR);
    } else {
        /* A RST is sent once. If it is lost, only traffic brings another. */
        if (!becomes_readable(endpoint->id->channel->fd, RESET_SECONDS)) {
            post_message(endpoint, 1);
        }
        expect_disconnected(endpoint);
    }
    expect_flushed(endpoint, room);
    endpoint_free(endpoint);
}

/* Only the Terminate tells the requester that something was wrong. */
static void test_terminate(const Test *test)
{
    Buffer *buffer, *room;
    Endpoint *endpoint;
    RemoteBuffer remote;

    require_iwarp();
    endpoint = endpoint_open(test->transport);
    buffer = buffer_new(SMALL, 1);
    room = post_room(endpoint);
    if (is_requester() != (test->opcode == IBV_WR_RDMA_READ)) {
        buffer_fill(buffer, 1);
    }
    if (test->variant == NO_RIGHT && !is_requester()) {
        buffer_register(buffer, device.pd, IBV_ACCESS_LOCAL_WRITE);
    }
    remote = buffer_swap(buffer);
    remote.key ^= test->variant == BAD_KEY;
    remote.address += test->variant == PAST_END ? buffer->size : 0;
    if (is_requester()) {
        post(endpoint, (Work){ test->opcode, buffer, .remote = remote });
    }
    expect_event(is_requester() ? IBV_EVENT_QP_FATAL : IBV_EVENT_QP_ACCESS_ERR,
                 endpoint->qp);
    expect_disconnected(endpoint);
    expect_flushed(endpoint, room);
    if (is_requester() && test->opcode == IBV_WR_RDMA_READ) {
        expect_completion(endpoint->send_cq, buffer, IBV_WC_WR_FLUSH_ERR);
    }
    if (is_requester() == (test->opcode == IBV_WR_RDMA_READ)) {
        buffer_check_untouched(buffer);
    }
}

#define WRITE IBV_WR_RDMA_WRITE
#define READ  IBV_WR_RDMA_READ

const Test iwarp_tests[] = {
    { "iwarp/200-connections", test_reconnect, .transport = IBV_QPT_RC },
    { "iwarp/reject", test_reject, .transport = IBV_QPT_RC },
    { "iwarp/abort", test_abort, .transport = IBV_QPT_RC },
    { "iwarp/terminate/key", test_terminate, IBV_QPT_RC, READ, BAD_KEY },
    { "iwarp/terminate/bounds", test_terminate, IBV_QPT_RC, WRITE, PAST_END },
    { "iwarp/terminate/rights", test_terminate, IBV_QPT_RC, WRITE, NO_RIGHT },
    { 0 },
};
