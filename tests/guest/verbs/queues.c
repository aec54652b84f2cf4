/*
 * Optional features of queues: XRC, resizing, moderation, timestamps and
 * BlueFlame.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <sys/param.h>

#include "work.h"

enum {
    XRC_SRQS = 2,
    PENDING = 20,
    MODERATION_MICROSECONDS = 60000,
    /* What fits half a BlueFlame register, after the segments' headers. */
    BLUEFLAME_BYTES = 220,
};

static struct ibv_cq *cq_new(void)
{
    struct ibv_cq *cq =
        ibv_create_cq(device.context, QUEUE_DEPTH, NULL, NULL, 0);

    CHECK(cq);
    return cq;
}

static void create_qp(Endpoint *endpoint, struct ibv_qp_init_attr_ex init)
{
    init.send_cq = endpoint->send_cq;
    init.recv_cq = endpoint->receive_cq;
    init.cap.max_send_wr = QUEUE_DEPTH;
    init.cap.max_send_sge = 1;
    init.pd = device.pd;
    init.comp_mask = init.xrcd ? IBV_QP_INIT_ATTR_XRCD : IBV_QP_INIT_ATTR_PD;
    endpoint->qp = ibv_create_qp_ex(device.context, &init);
    CHECK(endpoint->qp);
}

static void send_by_xrc(Endpoint *endpoint)
{
    uint32_t numbers[XRC_SRQS] = { 0 };

    endpoint->send_cq = cq_new();
    create_qp(endpoint,
              (struct ibv_qp_init_attr_ex){ .qp_type = IBV_QPT_XRC_SEND });
    /* It takes UC's attributes for receiving, and RC's for sending. */
    endpoint->transport = IBV_QPT_UC;
    endpoint_to_init(endpoint);
    endpoint_to_rtr(endpoint);
    endpoint->transport = IBV_QPT_RC;
    endpoint_to_rts(endpoint);
    peer_swap(numbers, sizeof(numbers));
    for (int i = XRC_SRQS; i--;) {
        Buffer *message = buffer_new(SMALL, 1);
        struct ibv_send_wr *refused;
        struct ibv_send_wr request = {
            .sg_list = message->pieces,
            .num_sge = 1,
            .opcode = IBV_WR_SEND,
            .send_flags = IBV_SEND_SIGNALED,
            .qp_type.xrc.remote_srqn = numbers[i],
        };

        buffer_fill(message, i);
        CHECK_CALL(ibv_post_send(endpoint->qp, &request, &refused));
        expect_sent(endpoint, NULL);
    }
}

static struct ibv_srq *xrc_srq_new(struct ibv_xrcd *domain, struct ibv_cq *cq)
{
    struct ibv_srq_init_attr_ex init = {
        .attr = { .max_wr = QUEUE_DEPTH, .max_sge = 1 },
        .comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
                     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
        .srq_type = IBV_SRQT_XRC,
        .pd = device.pd,
        .xrcd = domain,
        .cq = cq,
    };
    struct ibv_srq *srq = ibv_create_srq_ex(device.context, &init);

    CHECK(srq);
    return srq;
}

static void receive_by_xrc(Endpoint *endpoint)
{
    struct ibv_xrcd_init_attr init = {
        IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT
    };
    struct ibv_xrcd *domain = ibv_open_xrcd(device.context, &init);
    struct ibv_cq *cqs[XRC_SRQS];
    uint32_t numbers[XRC_SRQS];
    Buffer *rooms[XRC_SRQS];

    CHECK(domain);
    create_qp(endpoint, (struct ibv_qp_init_attr_ex){
                            .qp_type = IBV_QPT_XRC_RECV, .xrcd = domain });
    endpoint_to_init(endpoint);
    endpoint_to_rtr(endpoint);
    for (int i = 0; i < XRC_SRQS; i++) {
        cqs[i] = cq_new();
        endpoint->settings.srq = xrc_srq_new(domain, cqs[i]);
        CHECK_CALL(ibv_get_srq_num(endpoint->settings.srq, &numbers[i]));
        rooms[i] = post_room(endpoint);
    }
    peer_swap(numbers, sizeof(numbers));
    for (int i = 0; i < XRC_SRQS; i++) {
        endpoint->receive_cq = cqs[i];
        expect_received(endpoint, rooms[i], i, SMALL);
    }
}

/* One connection reaches two SRQs, each with its own CQ. */
static void test_xrc(const Test *test)
{
    require(device.attr.device_cap_flags & IBV_DEVICE_XRC, "XRC");
    (is_requester() ? send_by_xrc
                    : receive_by_xrc)(endpoint_new(test->transport));
}

/* Entries that wait in a CQ survive its growing and its shrinking. */
static void test_resize(const Test *test)
{
    static const int sizes[] = { 1000, PENDING + 2, PENDING + 1, 300, 40 };
    Endpoint *endpoint = endpoint_open(test->transport);
    Buffer *rooms[PENDING];

    for (size_t lap = 0; lap < ARRAY_SIZE(sizes); lap++) {
        set_context("resizing to %d", sizes[lap]);
        for (int i = 0; i < PENDING; i++) {
            rooms[i] = post_room(endpoint);
        }
        peer_barrier();
        for (int i = 0; i < PENDING; i++) {
            expect_sent(endpoint, post_message(endpoint, lap + i));
        }
        peer_barrier();
        CHECK_CALL(ibv_resize_cq(endpoint->receive_cq, sizes[lap]));
        CHECK(endpoint->receive_cq->cqe >= sizes[lap]);
        for (int i = 0; i < PENDING; i++) {
            expect_received(endpoint, rooms[i], lap + i, SMALL);
        }
    }
    expect_no_completion(endpoint->receive_cq);
}

static uint16_t moderation_period(void)
{
    struct ibv_device_attr_ex attr;

    CHECK_CALL(ibv_query_device_ex(device.context, NULL, &attr));
    require(attr.cq_mod_caps.max_cq_period, "CQ moderation");
    return MIN(attr.cq_mod_caps.max_cq_period, MODERATION_MICROSECONDS);
}

/* A lone completion is announced, but not before the period has passed. */
static void test_moderation(const Test *test)
{
    uint16_t microseconds = moderation_period();
    Endpoint *endpoint = endpoint_open(test->transport);
    struct ibv_modify_cq_attr attr = {
        .attr_mask = IBV_CQ_ATTR_MODERATE,
        .moderate = { PENDING, microseconds },
    };
    Buffer *room = post_room(endpoint);
    double start;

    CHECK_CALL(ibv_modify_cq(endpoint->receive_cq, &attr));
    CHECK_CALL(ibv_req_notify_cq(endpoint->receive_cq, false));
    peer_barrier();
    start = now_seconds();
    peer_barrier();
    expect_sent(endpoint, post_message(endpoint, 1));
    CHECK(becomes_readable(endpoint->channel->fd, PATIENCE_SECONDS));
    CHECK(now_seconds() - start > microseconds / 2e6);
    expect_received(endpoint, room, 1, SMALL);
}

static uint64_t read_clock(void)
{
    struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

    CHECK_CALL(ibv_query_rt_values_ex(device.context, &values));
    return values.raw_clock.tv_nsec;
}

/* The margins allow for a guest whose own clock is badly calibrated. */
static void check_clock_rate(uint64_t kilohertz)
{
    double outer = now_seconds();
    uint64_t first = read_clock();
    double inner = now_seconds();
    double measured;

    settle();
    inner = now_seconds() - inner;
    measured = (read_clock() - first) / (kilohertz * 1e3);
    outer = now_seconds() - outer;
    CHECK(measured > inner / 2 && measured < outer * 2);
}

static uint64_t next_timestamp(struct ibv_cq_ex *cq)
{
    double deadline = now_seconds() + PATIENCE_SECONDS;
    struct ibv_poll_cq_attr attr = { 0 };
    uint64_t timestamp;

    while (ibv_start_poll(cq, &attr) != 0) {
        CHECK(now_seconds() < deadline);
    }
    CHECK_EQUAL(cq->status, IBV_WC_SUCCESS);
    timestamp = ibv_wc_read_completion_ts(cq);
    ibv_end_poll(cq);
    return timestamp;
}

static void test_timestamps(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);
    struct ibv_cq_init_attr_ex init = {
        .cqe = QUEUE_DEPTH,
        .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP,
    };
    struct ibv_device_attr_ex attr;
    struct ibv_cq_ex *cq;
    uint64_t earlier;

    CHECK_CALL(ibv_query_device_ex(device.context, NULL, &attr));
    require(attr.hca_core_clock, "completion timestamps");
    check_clock_rate(attr.hca_core_clock);
    cq = ibv_create_cq_ex(device.context, &init);
    CHECK(cq);
    endpoint->send_cq = endpoint->receive_cq = ibv_cq_ex_to_cq(cq);
    create_qp(endpoint, (struct ibv_qp_init_attr_ex){
                            .qp_type = test->transport,
                            .cap = { .max_recv_wr = 1, .max_recv_sge = 1 } });
    endpoint_connect(endpoint);
    post_room(endpoint);
    earlier = read_clock();
    peer_barrier();
    post_message(endpoint, 1);
    for (int completions = 0; completions < 2; completions++) {
        uint64_t timestamp = next_timestamp(cq);

        CHECK(earlier <= timestamp && timestamp <= read_clock());
        earlier = timestamp;
    }
}

/* The mlx4 provider maps the second page of its device only for BlueFlame. */
static bool has_blueflame_page(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[KIB];
    bool found = false;

    CHECK(maps);
    while (fgets(line, sizeof(line), maps)) {
        found |= strstr(line, " -w-s 00001000 ") && strstr(line, "uverbs");
    }
    fclose(maps);
    return found;
}

/* With that page, it posts a lone inline send there and rings no doorbell. */
static void test_blueflame(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);

    require(has_blueflame_page(), "BlueFlame");
    endpoint->settings.inline_size = BLUEFLAME_BYTES;
    endpoint_connect(endpoint);
    for (uint32_t size = 1; size <= BLUEFLAME_BYTES; size += 3) {
        Buffer *message = buffer_new(size, 1);
        Buffer *room = buffer_new(size, 1);

        set_context("%u bytes", size);
        buffer_fill(message, size);
        post_receive(endpoint, room);
        post(endpoint, (Work){ .opcode = IBV_WR_SEND,
                               .buffer = message,
                               .flags = IBV_SEND_INLINE });
        expect_sent(endpoint, message);
        expect_received(endpoint, room, size, size);
    }
}

const Test queue_tests[] = {
    { "queue/xrc", test_xrc, .transport = IBV_QPT_RC },
    { "queue/resize", test_resize, .transport = IBV_QPT_RC },
    { "queue/moderation", test_moderation, .transport = IBV_QPT_RC },
    { "queue/timestamps", test_timestamps, .transport = IBV_QPT_RC },
    { "queue/blueflame", test_blueflame, .transport = IBV_QPT_RC },
    { 0 },
};
