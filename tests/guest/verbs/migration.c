/*
 * Automatic path migration between the two ports of each side.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <spawn.h>
#include <sys/wait.h>

#include "work.h"

enum {
    ACK_TIMEOUT_537_MS = 17,
    RETRIES = 3,
};

static struct ibv_port_attr query_port(uint8_t number)
{
    struct ibv_port_attr port;

    CHECK_CALL(ibv_query_port(device.context, number, &port));
    return port;
}

static void exchange_messages(Endpoint *endpoint)
{
    static uint32_t seed;

    pass_message(endpoint, is_requester(), ++seed);
    pass_message(endpoint, !is_requester(), ++seed);
    peer_barrier();
}

/* Returns the peer's LID on that port. */
static uint16_t arm(Endpoint *endpoint, uint8_t port)
{
    uint16_t lid = query_port(port).lid;
    struct ibv_qp_attr attr = {
        .path_mig_state = IBV_MIG_REARM,
        .alt_port_num = port,
        .alt_timeout = endpoint->settings.timeout,
        .alt_ah_attr.port_num = port,
    };

    peer_swap(&lid, sizeof(lid));
    attr.alt_ah_attr.dlid = lid;
    CHECK_CALL(ibv_modify_qp(endpoint->qp, &attr,
                             IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE));
    CHECK_EQUAL(endpoint_query(endpoint).path_mig_state, IBV_MIG_REARM);
    exchange_messages(endpoint);
    CHECK_EQUAL(endpoint_query(endpoint).path_mig_state, IBV_MIG_ARMED);
    peer_barrier();
    return lid;
}

static void expect_migration(Endpoint *endpoint, uint8_t port, uint16_t lid)
{
    struct ibv_async_event event;
    struct ibv_qp_attr attr;

    exchange_messages(endpoint);
    /* The events of the ports are in the way. */
    do {
        CHECK(becomes_readable(device.context->async_fd, PATIENCE_SECONDS));
        CHECK_CALL(ibv_get_async_event(device.context, &event));
        ibv_ack_async_event(&event);
        CHECK(event.event_type != IBV_EVENT_PATH_MIG_ERR);
    } while (event.event_type != IBV_EVENT_PATH_MIG);
    CHECK(event.element.qp == endpoint->qp);
    attr = endpoint_query(endpoint);
    CHECK_EQUAL(attr.path_mig_state, IBV_MIG_MIGRATED);
    CHECK_EQUAL(attr.port_num, port);
    CHECK_EQUAL(attr.ah_attr.dlid, lid);
}

static void set_first_link(const char *fault, enum ibv_port_state state)
{
    const char *words[] = { "rdmasim-inject", fault, NULL };
    double deadline = now_seconds() + 2 * PATIENCE_SECONDS;
    pid_t child;
    int status;

    CHECK_CALL(
        posix_spawnp(&child, words[0], NULL, NULL, (char **)words, environ));
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    while (query_port(1).state != state) {
        CHECK(now_seconds() < deadline);
        settle();
    }
}

/* A lost link moves the connection to port 2, and software moves it back. */
static void test_migration(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);
    struct ibv_qp_attr migrate = { .path_mig_state = IBV_MIG_MIGRATED };
    uint16_t lid;

    require(device.attr.device_cap_flags & IBV_DEVICE_AUTO_PATH_MIG &&
                device.attr.phys_port_cnt == 2 && options.port == 1,
            "path migration from port 1 to port 2");
    endpoint->settings.timeout = ACK_TIMEOUT_537_MS;
    endpoint->settings.retry_count = RETRIES;
    endpoint_connect(endpoint);

    set_context("after the link was lost");
    lid = arm(endpoint, 2);
    if (is_requester()) {
        set_first_link("link-down port=1", IBV_PORT_DOWN);
    }
    expect_migration(endpoint, 2, lid);

    set_context("going back");
    if (is_requester()) {
        set_first_link("link-up port=1", IBV_PORT_ACTIVE);
    }
    peer_barrier();
    lid = arm(endpoint, 1);
    if (is_requester()) {
        CHECK_CALL(
            ibv_modify_qp(endpoint->qp, &migrate, IBV_QP_PATH_MIG_STATE));
    }
    expect_migration(endpoint, 1, lid);
}

const Test migration_tests[] = {
    { "migration/rc", test_migration, .transport = IBV_QPT_RC },
    { 0 },
};
