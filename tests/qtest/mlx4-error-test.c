/*
 * Failures known from real ConnectX cards, with their syndromes and vendor
 * errors.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx4-driver.h"

#define QPC(name) mlx4_qp_context.name
#define FLUSH     MELLANOX_WR_FLUSH_ERR, 0xf9

static void describe_pair(Driver *driver, Queue *a, Queue *b)
{
    mlx4_describe_qp(driver, a, MELLANOX_SERVICE_RC);
    mlx4_describe_qp(driver, b, MELLANOX_SERVICE_RC);
}

static uint32_t diagnostic(Driver *driver, RdmaField counter)
{
    RUN(&driver->hca, DIAG_RPRT, .op_modifier = MLX4_DIAGNOSTICS_TRANSPORT);
    return rdma_get(driver->hca.reply, counter);
}

static void test_no_receive(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Queue a, b;

    describe_pair(driver, &a, &b);
    rdma_set(a.context, QPC(rnr_retry), 2);
    mlx4_connect(driver, &a, &b);

    /* This one never gives up. */
    mlx4_post_send(driver, &b, mlx4_send_wqe(driver, 0, 8));
    WAIT_FOR(diagnostic(driver, mlx4_diagnostics.rnr_naks_received) > 8);
    g_assert_cmpuint(diagnostic(driver, mlx4_diagnostics.rnr_naks_sent), >, 8);
    g_assert_false(mlx4_poll(driver, &driver->send_cq));
    mlx4_post_receive(driver, &a, 0, 8);
    mlx4_expect_cqe(driver, &driver->send_cq, &b, MELLANOX_WQE_SEND);

    mlx4_post_send(driver, &a, mlx4_send_wqe(driver, 0, 8));
    mlx4_expect_error(driver, &driver->send_cq, &a, MELLANOX_RNR_RETRY_EXC_ERR,
                      0x87);
    g_assert_cmpuint(diagnostic(driver, mlx4_diagnostics.rnr_retries_exceeded),
                     ==, 1);
}

static void test_gap_and_drop_counters(void)
{
    g_autoptr(Driver) driver =
        mlx4_new(",ports=2,fault=drop-packet:service=rc:nth=1");
    Wqe datagram = mlx4_wqe(MELLANOX_WQE_SEND);
    Queue a, b;

    mlx4_activate_ports(driver);
    describe_pair(driver, &a, &b);
    rdma_set(a.context, QPC(retry_count), 1);
    rdma_set(b.context, QPC(port_index), 1);
    mlx4_connect(driver, &a, &b);
    mlx4_post_receive(driver, &b, 0, 2000);
    mlx4_post_send(driver, &a, mlx4_send_wqe(driver, 0, 2000));
    mlx4_expect_cqe(driver, &driver->send_cq, &a, MELLANOX_WQE_SEND);
    g_assert_cmpuint(
        diagnostic(driver, mlx4_diagnostics.sequence_naks_received), ==, 1);
    ASSERT_FIELD(driver->hca.reply, mlx4_diagnostics.sequence_naks_sent, 1);

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_UD);
    wqe_add_datagram(&datagram, 1, 1, b.number, DRIVER_QKEY);
    mlx4_post_send(driver, &a, datagram);
    WAIT_FOR(diagnostic(driver, mlx4_diagnostics.datagrams_dropped) == 1);
}

static void expect_retries_exceeded(Driver *driver, Queue *qp)
{
    for (unsigned i = 0; i < 3; i++) {
        mlx4_post_send(driver, qp, mlx4_send_wqe(driver, 0, 8));
    }
    mlx4_expect_error(driver, &driver->send_cq, qp, MELLANOX_RETRY_EXC_ERR,
                      0x81);
    for (unsigned i = 1; i < 3; i++) {
        mlx4_expect_error(driver, &driver->send_cq, qp, FLUSH);
        ASSERT_FIELD(driver->send_cq.entry, mlx4_cqe.wqe_index, i);
    }
    g_assert_cmpint(mlx4_query_qp(driver, qp), ==, MELLANOX_QP_ERROR);
}

static void test_never_acknowledged(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Queue a, absent;

    describe_pair(driver, &a, &absent);
    rdma_set(a.context, QPC(ack_timeout), 1);
    mlx4_start_qp(driver, &a, &absent);
    expect_retries_exceeded(driver, &a);

    /* What is posted later is flushed too, a receive without any doorbell. */
    mlx4_post_receive(driver, &a, 0, 8);
    mlx4_expect_error(driver, &driver->receive_cq, &a, FLUSH);
    mlx4_post_send(driver, &a, mlx4_wqe(MELLANOX_WQE_WRITE));
    mlx4_expect_error(driver, &driver->send_cq, &a, FLUSH);
    g_assert_cmpuint(diagnostic(driver, mlx4_diagnostics.send_flushes), ==, 3);
}

static void test_limited_members(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    uint8_t data[IB_SMP_DATA_SIZE] = { 0x7f, 0xff };
    Queue a, b;

    hca_local_smp(&driver->hca, 1, IB_METHOD_SET, IB_SMP_PKEY_TABLE, 0, data);
    describe_pair(driver, &a, &b);
    rdma_set(a.context, QPC(ack_timeout), 1);
    mlx4_connect(driver, &a, &b);
    mlx4_post_receive(driver, &b, 0, 8);
    expect_retries_exceeded(driver, &a);
    g_assert_false(mlx4_poll(driver, &driver->receive_cq));
    hca_local_smp(&driver->hca, 1, IB_METHOD_GET, IB_SMP_PORT_INFO, 1, data);
    g_assert_cmpuint(rdma_get(data, ib_port_info.pkey_violations), >, 0);
}

static void test_remote_access(void)
{
    enum {
        SIZE = 64
    };
    static const struct {
        uint32_t key_change;
        uint32_t offset;
        bool writable;
        uint32_t pd;
    } cases[] = {
        { 1, 0, true, DRIVER_PD },
        { 0, 1, true, DRIVER_PD },
        { 0, 0, false, DRIVER_PD },
        { 0, 0, true, DRIVER_PD + 1 },
    };
    g_autoptr(Driver) driver = mlx4_new("");

    machine_fill(&driver->hca.machine, driver->region.start, SIZE, 1);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Region target;
        Queue a, b;

        mlx4_describe_region(driver, &target, SIZE);
        rdma_set(target.mpt, mlx4_mpt.remote_write, cases[i].writable);
        rdma_set(target.mpt, mlx4_mpt.pd, cases[i].pd);
        g_assert_cmphex(mlx4_enable_region(driver, &target), ==, MELLANOX_OK);
        mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
        mlx4_post_send(driver, &a,
                       mlx4_rdma_wqe(driver, MELLANOX_WQE_WRITE,
                                     target.key + cases[i].key_change,
                                     target.start + cases[i].offset, 0, SIZE));
        mlx4_expect_error(driver, &driver->send_cq, &a,
                          MELLANOX_REMOTE_ACCESS_ERR, 0x88);
        mlx4_expect_queue_event(driver, MELLANOX_EVENT_QP_ACCESS_ERROR,
                                b.number);
        machine_check_zero(&driver->hca.machine, target.start, 2 * SIZE);
    }
    g_assert_cmpuint(
        diagnostic(driver, mlx4_diagnostics.access_errors_received), ==,
        ARRAY_SIZE(cases));
}

static void test_receive_too_short(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    mlx4_post_receive(driver, &b, 0, 8);
    mlx4_post_send(driver, &a, mlx4_send_wqe(driver, 0, 9));
    mlx4_expect_error(driver, &driver->receive_cq, &b,
                      MELLANOX_LOCAL_LENGTH_ERR, 0);
    mlx4_expect_error(driver, &driver->send_cq, &a,
                      MELLANOX_REMOTE_INVAL_REQ_ERR, 0x8a);
}

/* A byte count of 0 stands for 2 GiB. */
static void test_empty_pointer(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Queue a, b;

    describe_pair(driver, &a, &b);
    /* The adapter's own limit holds whatever the context says. */
    rdma_set(a.context, QPC(log_max_message), 31);
    mlx4_connect(driver, &a, &b);
    mlx4_post_send(driver, &a, mlx4_send_wqe(driver, 0, 0));
    mlx4_expect_error(driver, &driver->send_cq, &a, MELLANOX_LOCAL_LENGTH_ERR,
                      0);
}

/* It fails in its turn, even if it is not signalled. */
static void expect_malformed(Driver *driver, MellanoxService service, Wqe wqe,
                             const char *reason)
{
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, service);
    rdma_set(wqe.bytes, mlx4_control.signaled, 0);
    mlx4_write_send(driver, &a, mlx4_wqe(MELLANOX_WQE_NOP));
    mlx4_post_send(driver, &a, wqe);
    mlx4_expect_cqe(driver, &driver->send_cq, &a, MELLANOX_WQE_NOP);
    mlx4_expect_error(driver, &driver->send_cq, &a, MELLANOX_LOCAL_QP_OP_ERR,
                      0x70);
    ASSERT_FIELD(driver->send_cq.entry, mlx4_cqe.wqe_index, 1);
    machine_expect(&driver->hca.machine, reason);
    g_assert_cmpint(mlx4_query_qp(driver, &a), ==,
                    service == MELLANOX_SERVICE_RC ? MELLANOX_QP_ERROR
                                                   : MELLANOX_QP_SQE);
    if (service != MELLANOX_SERVICE_RC) {
        RUN(&driver->hca, SQERR2RTS_QP, .modifier = a.number,
            MAILBOX(a.context));
        mlx4_post_send(driver, &a, mlx4_wqe(MELLANOX_WQE_NOP));
        mlx4_expect_cqe(driver, &driver->send_cq, &a, MELLANOX_WQE_NOP);
    }
}

static void test_malformed(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Wqe wqe;

    expect_malformed(driver, MELLANOX_SERVICE_RC, (Wqe){},
                     "WQE 1 has 0 bytes left");
    expect_malformed(driver, MELLANOX_SERVICE_RC, mlx4_wqe(0x1d),
                     "unknown opcode 0x1d");
    expect_malformed(driver, MELLANOX_SERVICE_UC, mlx4_wqe(MELLANOX_WQE_WRITE),
                     "mellanox_remote segment");
    expect_malformed(driver, MELLANOX_SERVICE_UD, mlx4_wqe(MELLANOX_WQE_READ),
                     "asks a UD QP");

    wqe = mlx4_wqe(MELLANOX_WQE_SEND);
    wqe_add_inline(&wqe, "data", 4);
    rdma_set(wqe.bytes + mlx4_control_size, mellanox_data.byte_count, 13);
    expect_malformed(driver, MELLANOX_SERVICE_RC, wqe, "13 bytes where 12 fit");

    wqe = mlx4_send_wqe(driver, 0, 8);
    wqe_add_inline(&wqe, "data", 4);
    expect_malformed(driver, MELLANOX_SERVICE_RC, wqe, "after a data pointer");

    wqe = mlx4_wqe(MELLANOX_WQE_SEND);
    wqe_add_datagram(&wqe, 2, 1, 1, DRIVER_QKEY);
    expect_malformed(driver, MELLANOX_SERVICE_UD, wqe, "an address for port 2");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx4/no-receive", test_no_receive);
    g_test_add_func("/mlx4/never-acknowledged", test_never_acknowledged);
    g_test_add_func("/mlx4/limited-members", test_limited_members);
    g_test_add_func("/mlx4/remote-access", test_remote_access);
    g_test_add_func("/mlx4/receive-too-short", test_receive_too_short);
    g_test_add_func("/mlx4/empty-pointer", test_empty_pointer);
    g_test_add_func("/mlx4/malformed", test_malformed);
    g_test_add_func("/mlx4/gap-and-drop-counters", test_gap_and_drop_counters);
    return g_test_run();
}
