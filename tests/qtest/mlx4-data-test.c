/*
 * Data through mlx4-sim's queues, with no guest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx4-driver.h"

/* Offsets in the driver's region. */
#define SOURCE 0x1003
#define TARGET 0x10ffd

#define IMMEDIATE 0xfeedf00d
#define QPC(name) mlx4_qp_context.name

static void fill(Driver *driver, uint32_t offset, size_t size, uint32_t seed)
{
    machine_fill(&driver->hca.machine, driver->region.start + offset, size,
                 seed);
}

static void check(Driver *driver, uint32_t offset, size_t size, uint32_t seed)
{
    machine_check(&driver->hca.machine, driver->region.start + offset, size,
                  seed);
}

static void add_pieces(Driver *driver, Wqe *wqe, uint32_t offset, uint32_t size,
                       unsigned pieces)
{
    for (unsigned i = 0; i < pieces; i++) {
        uint32_t from = size * i / pieces;

        wqe_add_data(wqe, driver->region.key,
                     driver->region.start + offset + from,
                     size * (i + 1) / pieces - from);
    }
}

/* Sends a message from @a and checks that @b, which has a receive, gets it. */
static const uint8_t *transfer(Driver *driver, Queue *a, Queue *b,
                               uint32_t size, unsigned pieces)
{
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_SEND);
    uint32_t index = a->sent;
    const uint8_t *cqe;

    fill(driver, SOURCE, size, index);
    add_pieces(driver, &wqe, SOURCE, size, pieces);
    mlx4_post_send(driver, a, wqe);
    cqe = mlx4_expect_cqe(driver, &driver->send_cq, a, MELLANOX_WQE_SEND);
    ASSERT_FIELD(cqe, mlx4_cqe.wqe_index, index);
    cqe = mlx4_expect_cqe(driver, &driver->receive_cq, b, MLX4_CQE_SEND);
    ASSERT_FIELD(cqe, mlx4_cqe.byte_count, size);
    check(driver, TARGET, size, index);
    return cqe;
}

/* From port to port through the switch, until every ring has wrapped. */
static void test_rings_wrap(const void *properties)
{
    g_autoptr(Driver) driver = mlx4_new(properties);
    Queue a, b;

    mlx4_activate_ports(driver);
    mlx4_describe_qp(driver, &a, MELLANOX_SERVICE_RC);
    mlx4_describe_qp(driver, &b, MELLANOX_SERVICE_RC);
    rdma_set(b.context, QPC(port_index), 1);
    mlx4_connect(driver, &a, &b);
    for (uint32_t i = 0; i <= 2 * driver->send_cq.size; i++) {
        uint32_t size = 16 + 41 * i;
        Wqe list = {};

        add_pieces(driver, &list, TARGET, size, 1 + i % 4);
        mlx4_post_scatter(driver, &b, list);
        ASSERT_FIELD(transfer(driver, &a, &b, size, 1 + i % 7), mlx4_cqe.slid,
                     1);
        machine_check_zero(&driver->hca.machine,
                           driver->region.start + TARGET + size, 8);
    }
    g_assert_false(mlx4_poll(driver, &driver->send_cq));
    g_assert_false(mlx4_poll(driver, &driver->receive_cq));
}

/* The first WQE fills one slot, so the next long ones straddle the end. */
static void test_wqe_of_many_slots(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_UC);
    for (unsigned i = 0; i < 3; i++) {
        mlx4_post_receive(driver, &b, TARGET, 3000);
        transfer(driver, &a, &b, 3000, i ? 31 : 1);
        /* As drivers do: what was a body must not look like a posted WQE. */
        for (unsigned slot = 0; slot < DRIVER_WQ_SIZE; slot++) {
            uint32_t index = a.sent + slot;

            qtest_writeb(driver->hca.machine.qts,
                         a.send_address +
                             index % DRIVER_WQ_SIZE * DRIVER_SEND_STRIDE,
                         index & DRIVER_WQ_SIZE ? 0x7f : 0xff);
        }
    }
    g_assert_cmpuint(a.sent, >, DRIVER_WQ_SIZE);
}

static void test_batch(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Region *region = &driver->region;
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    for (unsigned lap = 0; lap < 3; lap++) {
        fill(driver, SOURCE, 600, lap);
        for (unsigned i = 0; i < 6; i++) {
            Wqe wqe = mlx4_rdma_wqe(driver, MELLANOX_WQE_WRITE, region->key,
                                    region->start + TARGET + 100 * i,
                                    SOURCE + 100 * i, 100);

            rdma_set(wqe.bytes, mlx4_control.signaled, i == 5 ? 3 : 0);
            mlx4_write_send(driver, &a, wqe);
        }
        mlx4_ring_send(driver, a.number, DRIVER_UAR);
        ASSERT_FIELD(
            mlx4_expect_cqe(driver, &driver->send_cq, &a, MELLANOX_WQE_WRITE),
            mlx4_cqe.wqe_index, a.sent - 1);
        check(driver, TARGET, 600, lap);
    }
}

static void test_write_and_read(void)
{
    enum {
        SIZE = 20000,
        COPY = 0x8001
    };
    g_autoptr(Driver) driver = mlx4_new("");
    uint64_t target = driver->region.start + TARGET;
    uint32_t key = driver->region.key;
    Wqe wqe = mlx4_rdma_wqe(driver, MELLANOX_WQE_WRITE_IMMEDIATE, key, target,
                            SOURCE, SIZE);
    const uint8_t *cqe;
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    fill(driver, SOURCE, SIZE, 1);
    rdma_set(wqe.bytes, mlx4_control.immediate, IMMEDIATE);
    mlx4_post_scatter(driver, &b, (Wqe){});
    mlx4_post_send(driver, &a, wqe);
    mlx4_post_send(
        driver, &a,
        mlx4_rdma_wqe(driver, MELLANOX_WQE_READ, key, target, COPY, SIZE));
    cqe = mlx4_expect_cqe(driver, &driver->receive_cq, &b,
                          MLX4_CQE_WRITE_IMMEDIATE);
    ASSERT_FIELD(cqe, mlx4_cqe.immediate, IMMEDIATE);
    ASSERT_FIELD(cqe, mlx4_cqe.byte_count, SIZE);
    mlx4_expect_cqe(driver, &driver->send_cq, &a, MELLANOX_WQE_WRITE_IMMEDIATE);
    cqe = mlx4_expect_cqe(driver, &driver->send_cq, &a, MELLANOX_WQE_READ);
    ASSERT_FIELD(cqe, mlx4_cqe.byte_count, SIZE);
    check(driver, TARGET, SIZE, 1);
    check(driver, COPY, SIZE, 1);
}

static void test_inline(void)
{
    static const char text[] = "inline data, in two segments and an empty one";
    g_autoptr(Driver) driver = mlx4_new("");
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_SEND_IMMEDIATE);
    char received[sizeof(text)];
    const uint8_t *cqe;
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    rdma_set(wqe.bytes, mlx4_control.immediate, IMMEDIATE);
    wqe_add_inline(&wqe, text, 13);
    wqe_add_inline(&wqe, text, 0);
    wqe_add_inline(&wqe, text + 13, sizeof(text) - 13);
    mlx4_post_receive(driver, &b, TARGET, 100);
    mlx4_post_send(driver, &a, wqe);
    cqe = mlx4_expect_cqe(driver, &driver->receive_cq, &b,
                          MLX4_CQE_SEND_IMMEDIATE);
    ASSERT_FIELD(cqe, mlx4_cqe.immediate, IMMEDIATE);
    ASSERT_FIELD(cqe, mlx4_cqe.byte_count, sizeof(text));
    qtest_memread(driver->hca.machine.qts, driver->region.start + TARGET,
                  received, sizeof(received));
    g_assert_cmpstr(received, ==, text);
}

static void test_atomics(void)
{
    static const struct {
        MellanoxSendOpcode opcode;
        uint64_t swap_add, compare, swap_mask, compare_mask, result;
    } steps[] = {
        { MELLANOX_WQE_FETCH_ADD, 0x1ff, 0, 0, 0, 0x1ff },
        { MELLANOX_WQE_COMPARE_SWAP, 5, 0x1fe, 0, 0, 0x1ff },
        { MELLANOX_WQE_COMPARE_SWAP, 0x3ff, 0x1ff, 0, 0, 0x3ff },
        /* The carry stops at the top of the low byte. */
        { MELLANOX_WQE_MASKED_FETCH_ADD, 0x102, 0x80, 0, 0, 0x401 },
        { MELLANOX_WQE_MASKED_COMPARE_SWAP, 0xabcd, 0x901, 0xf0f0, 0xff,
          0xa4c1 },
    };
    g_autoptr(Driver) driver = mlx4_new("");
    QTestState *qts = driver->hca.machine.qts;
    Region *region = &driver->region;
    uint64_t value = 0;
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        Wqe wqe = mlx4_wqe(steps[i].opcode);

        wqe_add_remote(&wqe, region->key, region->start);
        wqe_add_atomic(&wqe, steps[i].swap_add, steps[i].compare);
        if (steps[i].opcode == MELLANOX_WQE_MASKED_COMPARE_SWAP) {
            wqe_add_atomic(&wqe, steps[i].swap_mask, steps[i].compare_mask);
        }
        wqe_add_data(&wqe, region->key, region->start + 8, 8);
        mlx4_post_send(driver, &a, wqe);
        mlx4_expect_cqe(driver, &driver->send_cq, &a, steps[i].opcode);
        g_assert_cmphex(qtest_readq(qts, region->start + 8), ==, value);
        value = steps[i].result;
        g_assert_cmphex(qtest_readq(qts, region->start), ==, value);
    }
}

static void write_group(Driver *driver, uint32_t index, uint32_t next,
                        const uint8_t *gid, const Queue *first,
                        const Queue *second)
{
    uint8_t group[mellanox_group_size] = {};
    uint8_t *members = group + mellanox_group.members.offset;

    rdma_set(group, mellanox_group.next_index, next);
    rdma_set_bytes(group, mellanox_group.gid, gid);
    rdma_set(group, mellanox_group.member_count, 2);
    rdma_set(members, mlx4_group_member.qpn, first->number);
    rdma_set(members, mlx4_group_member.block_loopback, true);
    rdma_set(members + mlx4_group_member_size, mlx4_group_member.qpn,
             second->number);
    RUN(&driver->hca, WRITE_MCG, .modifier = index, MAILBOX(group));
    RUN(&driver->hca, READ_MCG, .modifier = index);
    g_assert_cmpmem(driver->hca.reply, sizeof(group), group, sizeof(group));
}

static void post_datagram(Driver *driver, Queue *qp, uint32_t qpn,
                          const uint8_t *gid)
{
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_SEND);
    uint8_t *address =
        wqe_add_datagram(&wqe, 1, gid ? IB_LID_MULTICAST : 1, qpn, DRIVER_QKEY);

    rdma_set(address, mellanox_datagram.sl, 3);
    if (gid) {
        rdma_set(address, mellanox_datagram.has_grh, true);
        rdma_set_bytes(address, mellanox_datagram.dgid, gid);
    }
    add_pieces(driver, &wqe, SOURCE, 200, 2);
    mlx4_post_send(driver, qp, wqe);
    mlx4_expect_cqe(driver, &driver->send_cq, qp, MELLANOX_WQE_SEND);
}

static void expect_datagram(Driver *driver, Queue *from, Queue *to,
                            bool has_grh)
{
    const uint8_t *cqe =
        mlx4_expect_cqe(driver, &driver->receive_cq, to, MLX4_CQE_SEND);

    ASSERT_FIELD(cqe, mlx4_cqe.source_qpn, from->number);
    ASSERT_FIELD(cqe, mlx4_cqe.has_grh, has_grh);
    ASSERT_FIELD(cqe, mlx4_cqe.sl, 3);
    ASSERT_FIELD(cqe, mlx4_cqe.byte_count, ib_grh_size + 200);
    check(driver, TARGET + ib_grh_size, 200, 1);
}

static void test_multicast(void)
{
    enum {
        CHAINED = (1 << DRIVER_LOG_MCGS) - 1
    };
    static const uint8_t gid[mellanox_mgid_size] = { 0xff, 0x12, [15] = 1 };
    static const uint8_t other[mellanox_mgid_size] = { 0xff, 0x12, [15] = 2 };
    g_autoptr(Driver) driver = mlx4_new("");
    Queue a, b;

    mlx4_activate_ports(driver);
    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_UD);
    fill(driver, SOURCE, 200, 1);
    mlx4_post_receive(driver, &a, TARGET, 1000);
    mlx4_post_receive(driver, &b, TARGET, 1000);
    RUN(&driver->hca, MGID_HASH, MAILBOX(gid));
    write_group(driver, driver->hca.result, CHAINED, other, &b, &a);
    write_group(driver, CHAINED, 0, gid, &a, &b);
    post_datagram(driver, &a, IB_QPN_MULTICAST, gid);
    expect_datagram(driver, &a, &b, true);

    /* A chain that loops finds nobody; nor did a get its own multicast. */
    write_group(driver, CHAINED, CHAINED, other, &a, &b);
    post_datagram(driver, &b, IB_QPN_MULTICAST, gid);
    post_datagram(driver, &b, a.number, NULL);
    expect_datagram(driver, &b, &a, false);
}

static void test_srq(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    uint16_t indexes[3];
    Queue a, b, srq;

    mlx4_create_srq(driver, &srq, NULL);
    mlx4_describe_qp(driver, &a, MELLANOX_SERVICE_RC);
    mlx4_describe_qp(driver, &b, MELLANOX_SERVICE_RC);
    mlx4_use_srq(&b, &srq);
    mlx4_connect(driver, &a, &b);
    for (unsigned round = 0; round < 4; round++) {
        for (unsigned i = 0; i < 3; i++) {
            indexes[i] = mlx4_post_shared(driver, &srq, TARGET, 100);
        }
        RUN(&driver->hca, ARM_SRQ, .modifier = srq.number, .in_param = 2);
        for (unsigned i = 0; i < 3; i++) {
            ASSERT_FIELD(transfer(driver, &a, &b, 100, 1), mlx4_cqe.wqe_index,
                         indexes[i]);
            if (i == 1) {
                mlx4_expect_queue_event(driver, MELLANOX_EVENT_SRQ_LIMIT,
                                        srq.number);
            }
            g_assert_false(mlx4_poll(driver, &driver->eq));
            RUN(&driver->hca, QUERY_SRQ, .modifier = srq.number);
            ASSERT_FIELD(driver->hca.reply, mlx4_srq_context.limit, i ? 0 : 2);
        }
    }
    RUN(&driver->hca, 2ERR_QP, .modifier = b.number);
    mlx4_expect_queue_event(driver, MELLANOX_EVENT_LAST_WQE, b.number);
}

static void test_xrc(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Wqe wqe = mlx4_send_wqe(driver, SOURCE, 2000);
    Queue a, b, srq;
    Ring cq;

    mlx4_create_cq(driver, &cq, 2);
    mlx4_create_srq(driver, &srq, &cq);
    mlx4_describe_qp(driver, &a, MELLANOX_SERVICE_XRC);
    mlx4_describe_qp(driver, &b, MELLANOX_SERVICE_XRC);
    /* As Linux makes a target. */
    b.number |= 1 << 23;
    rdma_set(b.context, QPC(sq_log_stride), 1);
    mlx4_connect(driver, &a, &b);
    fill(driver, SOURCE, 2000, 1);
    mlx4_post_shared(driver, &srq, TARGET, 2000);
    rdma_set(wqe.bytes, mlx4_control.srqn, srq.number);
    mlx4_post_send(driver, &a, wqe);
    ASSERT_FIELD(mlx4_expect_cqe(driver, &cq, &b, MLX4_CQE_SEND),
                 mlx4_cqe.source_qpn, srq.number);
    check(driver, TARGET, 2000, 1);
}

static void test_drain_and_query(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    const uint8_t *reply = driver->hca.reply;
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    /* With no receive posted, the send stays under way. */
    mlx4_post_send(driver, &a, mlx4_send_wqe(driver, SOURCE, 10));
    RUN(&driver->hca, RTS2SQD_QP, .modifier = a.number | MELLANOX_MODIFIER_FLAG,
        MAILBOX(a.context));
    g_assert_cmpint(mlx4_query_qp(driver, &a), ==, MELLANOX_QP_DRAINING);
    mlx4_post_receive(driver, &b, TARGET, 10);
    mlx4_expect_queue_event(driver, MELLANOX_EVENT_SQ_DRAINED, a.number);

    /* Only what the mask names changes. */
    rdma_set(a.context, QPC(optional_parameters), 1 << MELLANOX_SET_RNR_TIMER);
    rdma_set(a.context, QPC(min_rnr_timer), 9);
    rdma_set(a.context, QPC(dlid), 9);
    RUN(&driver->hca, SQD2SQD_QP, .modifier = a.number, MAILBOX(a.context));
    mlx4_post_send(driver, &a, mlx4_wqe(MELLANOX_WQE_NOP));
    g_assert_cmpint(mlx4_query_qp(driver, &a), ==, MELLANOX_QP_SQD);
    ASSERT_FIELD(reply, QPC(min_rnr_timer), 9);
    ASSERT_FIELD(reply, QPC(dlid), 1);
    ASSERT_FIELD(reply, QPC(sq_fetched), 1);
    ASSERT_FIELD(reply, QPC(send_psn), rdma_get(a.context, QPC(send_psn)) + 1);
    RUN(&driver->hca, SQD2RTS_QP, .modifier = a.number, MAILBOX(a.context));
    mlx4_expect_cqe(driver, &driver->send_cq, &a, MELLANOX_WQE_SEND);
    mlx4_expect_cqe(driver, &driver->send_cq, &a, MELLANOX_WQE_NOP);
    RUN(&driver->hca, 2RST_QP, .modifier = a.number);
    g_assert_cmpint(mlx4_query_qp(driver, &a), ==, MELLANOX_QP_RESET);
}

static void test_traffic_counters(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Hca *hca = &driver->hca;
    Queue a, b;

    mlx4_describe_qp(driver, &a, MELLANOX_SERVICE_UC);
    mlx4_describe_qp(driver, &b, MELLANOX_SERVICE_UC);
    rdma_set(b.context, QPC(counter), 5);
    mlx4_connect(driver, &a, &b);
    mlx4_post_receive(driver, &b, TARGET, 3000);
    transfer(driver, &a, &b, 3000, 1);
    RUN(hca, 2RST_QP, .modifier = a.number);
    RUN(hca, QUERY_IF_STAT, .modifier = 0);
    ASSERT_FIELD(hca->reply, mlx4_traffic.sent_bytes, 3000);
    ASSERT_FIELD(hca->reply, mlx4_traffic.received_bytes, 0);
    RUN(hca, QUERY_IF_STAT, .modifier = 5 | MELLANOX_MODIFIER_FLAG);
    ASSERT_FIELD(hca->reply, mlx4_traffic.received_packets, 3);
    RUN(hca, QUERY_IF_STAT, .modifier = 5);
    ASSERT_FIELD(hca->reply, mlx4_traffic.received_packets, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/mlx4/rings-wrap/cx2", ",ports=2,model=cx2",
                         test_rings_wrap);
    g_test_add_data_func("/mlx4/rings-wrap/cx3pro", ",ports=2",
                         test_rings_wrap);
    g_test_add_func("/mlx4/wqe-of-many-slots", test_wqe_of_many_slots);
    g_test_add_func("/mlx4/batch", test_batch);
    g_test_add_func("/mlx4/write-and-read", test_write_and_read);
    g_test_add_func("/mlx4/inline", test_inline);
    g_test_add_func("/mlx4/atomics", test_atomics);
    g_test_add_func("/mlx4/multicast", test_multicast);
    g_test_add_func("/mlx4/srq", test_srq);
    g_test_add_func("/mlx4/xrc", test_xrc);
    g_test_add_func("/mlx4/drain-and-query", test_drain_and_query);
    g_test_add_func("/mlx4/traffic-counters", test_traffic_counters);
    return g_test_run();
}
