/*
 * Keys that change: memory windows, invalidation and re-registration.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "work.h"

enum {
    BY_DEALLOCATION,
    BY_LOCAL_INVALIDATION,
    BY_REMOTE_INVALIDATION,
};

/* The requester writes to the place that the responder names. */
static void write_to(Endpoint *endpoint, RemoteBuffer *remote, uint32_t seed,
                     enum ibv_wc_status status)
{
    peer_swap(remote, sizeof(*remote));
    if (is_requester()) {
        Buffer *source = buffer_new(SMALL, 1);

        buffer_fill(source, seed);
        post(endpoint, (Work){ .opcode = IBV_WR_RDMA_WRITE,
                               .buffer = source,
                               .remote = *remote });
        expect_completion(endpoint->send_cq, source, status);
    }
    peer_barrier();
}

static void execute(Endpoint *endpoint, struct ibv_send_wr request)
{
    struct ibv_send_wr *refused;

    request.send_flags = IBV_SEND_SIGNALED;
    CHECK_CALL(ibv_post_send(endpoint->qp, &request, &refused));
    expect_sent(endpoint, NULL);
}

/* Returns the key. The region itself gives no remote access. */
static uint32_t bind_window(Endpoint *endpoint, struct ibv_mw *window,
                            Buffer *target)
{
    struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED };
    uint32_t key = ibv_inc_rkey(window->rkey);

    buffer_register(target, device.pd,
                    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
    bind.bind_info =
        (struct ibv_mw_bind_info){ target->mr, target->pieces[0].addr, SMALL,
                                   IBV_ACCESS_REMOTE_WRITE };
    if (window->type == IBV_MW_TYPE_1) {
        CHECK_CALL(ibv_bind_mw(endpoint->qp, window, &bind));
        CHECK_EQUAL(expect_sent(endpoint, NULL).opcode, IBV_WC_BIND_MW);
        return window->rkey;
    }
    execute(endpoint,
            (struct ibv_send_wr){ .opcode = IBV_WR_BIND_MW,
                                  .bind_mw = { window, key, bind.bind_info } });
    return key;
}

static void invalidate_remotely(Endpoint *endpoint, uint32_t key)
{
    Buffer *room = post_room(endpoint);
    struct ibv_wc completion;

    peer_barrier();
    if (is_requester()) {
        execute(endpoint, (struct ibv_send_wr){ .opcode = IBV_WR_SEND_WITH_INV,
                                                .invalidate_rkey = key });
        return;
    }
    completion = expect_received(endpoint, room, 0, 0);
    CHECK(completion.wc_flags & IBV_WC_WITH_INV);
    CHECK_EQUAL(completion.invalidated_rkey, key);
}

/* A window lets one write in, and after its end not another. */
static void test_window(const Test *test)
{
    bool type_1 = test->variant == BY_DEALLOCATION;
    Buffer *target = buffer_new(SMALL, 1);
    RemoteBuffer place = { target->pieces[0].addr, 0 };
    RemoteBuffer remote;
    struct ibv_mw *window;
    Endpoint *endpoint;

    require(device.attr.device_cap_flags &
                (type_1 ? IBV_DEVICE_MEM_WINDOW
                        : IBV_DEVICE_MEM_WINDOW_TYPE_2A |
                              IBV_DEVICE_MEM_WINDOW_TYPE_2B),
            "this type of memory window");
    endpoint = endpoint_open(IBV_QPT_RC);
    window = ibv_alloc_mw(device.pd, type_1 ? IBV_MW_TYPE_1 : IBV_MW_TYPE_2);
    CHECK(window);
    place.key = bind_window(endpoint, window, target);
    remote = place;
    write_to(endpoint, &remote, 1, IBV_WC_SUCCESS);

    if (type_1) {
        CHECK_CALL(ibv_dealloc_mw(window));
    } else if (test->variant == BY_LOCAL_INVALIDATION) {
        execute(endpoint, (struct ibv_send_wr){ .opcode = IBV_WR_LOCAL_INV,
                                                .invalidate_rkey = place.key });
    } else {
        invalidate_remotely(endpoint, is_requester() ? remote.key : place.key);
    }
    write_to(endpoint, &place, 2, IBV_WC_REM_ACCESS_ERR);
    if (!is_requester()) {
        buffer_check(target, 1);
    }
    /* At exit the kernel would try the region first, and log the refusal. */
    if (!type_1) {
        CHECK_CALL(ibv_dealloc_mw(window));
    }
}

static void write_through(Endpoint *endpoint, const struct ibv_mr *region,
                          const Buffer *target, uint32_t seed,
                          enum ibv_wc_status status)
{
    RemoteBuffer remote = { target->pieces[0].addr, region->rkey };

    write_to(endpoint, &remote, seed, status);
}

/* A region moves to other memory, and then loses its remote rights. */
static void test_reregistration(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Buffer *first = buffer_new(SMALL, 1);
    Buffer *second = buffer_new(SMALL, 1);
    struct ibv_mr *region = first->mr;

    write_through(endpoint, region, first, 1, IBV_WC_SUCCESS);
    CHECK_CALL(ibv_rereg_mr(region, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
                            second->mr->addr, second->mr->length, 0));
    write_through(endpoint, region, second, 2, IBV_WC_SUCCESS);
    CHECK_CALL(ibv_rereg_mr(region, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
                            IBV_ACCESS_LOCAL_WRITE));
    write_through(endpoint, region, second, 3, IBV_WC_REM_ACCESS_ERR);
    if (!is_requester()) {
        buffer_check(first, 1);
        buffer_check(second, 2);
    }
}

const Test key_tests[] = {
    { "key/window-1", test_window, .variant = BY_DEALLOCATION },
    { "key/window-2/local-invalidation", test_window,
      .variant = BY_LOCAL_INVALIDATION },
    { "key/window-2/remote-invalidation", test_window,
      .variant = BY_REMOTE_INVALIDATION },
    { "key/reregistration", test_reregistration, .transport = IBV_QPT_RC },
    { 0 },
};
