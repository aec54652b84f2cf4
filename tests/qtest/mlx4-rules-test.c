/*
 * Mistakes of a driver that mlx4-sim's checker reports.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx4-driver.h"

#define QPC(name) mlx4_qp_context.name

static void expect(Driver *driver, const char *pattern)
{
    machine_expect(&driver->hca.machine, pattern);
}

static void test_wrong_state(void)
{
    g_autoptr(Driver) driver = mlx4_start("");
    Queue qp;

    REFUSED(BAD_SYS_STATE, &driver->hca, QUERY_QP);
    expect(driver, "wrong-state: QUERY_QP was issued while the firmware is in "
                   "state stopped");
    REFUSED(BAD_SYS_STATE, &driver->hca, RUN_FW);
    expect(driver, "wrong-state: RUN_FW: MAP_FA gave 0 of the");
    mlx4_open(driver);
    mlx4_describe_qp(driver, &qp, MELLANOX_SERVICE_RC);
    RUN(&driver->hca, RST2INIT_QP, .modifier = qp.number, MAILBOX(qp.context));
    REFUSED(BAD_QP_STATE, &driver->hca, RTR2RTS_QP, .modifier = qp.number,
            MAILBOX(qp.context));
    expect(driver, "wrong-state: RTR2RTS_QP: QP 0x* is in INIT, not in RTR");
    g_assert_cmphex(mlx4_enable_region(driver, &driver->region), ==,
                    MELLANOX_BAD_RES_STATE);
    expect(driver, "wrong-state: SW2HW_MPT: MPT 0x* exists already");

    /* No driver can know that a QP has just failed, so this breaks no rule. */
    RUN(&driver->hca, 2ERR_QP, .modifier = qp.number);
    REFUSED(BAD_QP_STATE, &driver->hca, INIT2RTR_QP, .modifier = qp.number,
            MAILBOX(qp.context));
}

static void test_use_after_teardown(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Queue a, b;

    mlx4_describe_qp(driver, &a, MELLANOX_SERVICE_RC);
    mlx4_describe_qp(driver, &b, MELLANOX_SERVICE_RC);
    mlx4_start_qp(driver, &a, &b);
    RUN(&driver->hca, HW2SW_CQ, .modifier = driver->send_cq.number);
    expect(driver,
           "use-after-teardown: HW2SW_CQ: 1 queues still complete on CQ");
    mlx4_expect_queue_event(driver, MELLANOX_EVENT_QP_FATAL, a.number);
    mlx4_post_send(driver, &a, mlx4_wqe(MELLANOX_WQE_NOP));
    REFUSED(BAD_RES_STATE, &driver->hca, RST2INIT_QP, .modifier = b.number,
            MAILBOX(b.context));
    expect(driver,
           "use-after-teardown: RST2INIT_QP: CQ 0x* has been torn down");
    RUN(&driver->hca, HW2SW_EQ, .modifier = driver->eq.number);
    RUN(&driver->hca, NOP, .token = 1);
    expect(driver, "use-after-teardown: an event of type 0xa is lost");
}

static void unmap_table(Driver *driver, DriverTable table)
{
    RUN(&driver->hca, UNMAP_ICM, .in_param = DRIVER_ICM(table),
        .modifier = DRIVER_TABLE_SIZE / MELLANOX_PAGE_SIZE);
}

static void test_unmapped_icm(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    uint8_t context[mlx4_cq_context_size];
    Queue qp;
    Ring cq;

    unmap_table(driver, TABLE_ALTC);
    mlx4_describe_qp(driver, &qp, MELLANOX_SERVICE_RC);
    REFUSED(ICM_ERROR, &driver->hca, RST2INIT_QP, .modifier = qp.number,
            MAILBOX(qp.context));
    expect(driver,
           "unmapped-icm: RST2INIT_QP: the ALTC of QP 0x*is not mapped");
    unmap_table(driver, TABLE_DMPT);
    expect(driver, "unmapped-icm: UNMAP_ICM: * holds the context of live MPT");
    unmap_table(driver, TABLE_MTT);
    mlx4_describe_cq(driver, &cq, 2, context);
    REFUSED(BAD_PARAM, &driver->hca, SW2HW_CQ, .modifier = cq.number,
            MAILBOX(context));
    expect(driver, "unmapped-icm: the MTT at ICM address");
}

static void test_reserved_bits(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Queue qp;

    mlx4_describe_qp(driver, &qp, MELLANOX_SERVICE_RC);
    qp.context[0x7d] = 0x10;
    RUN(&driver->hca, RST2INIT_QP, .modifier = qp.number, MAILBOX(qp.context));
    expect(driver,
           "reserved-bits: RST2INIT_QP: reserved bits 0x00100000 * at 0x7c");
    mlx4_arm_cq(driver, &driver->send_cq, 5, 1);
    expect(driver,
           "reserved-bits: a doorbell for CQ 0x* has the reserved command 5");
}

static void test_dead_doorbell(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    mlx4_write_send(driver, &a, mlx4_wqe(MELLANOX_WQE_NOP));
    mlx4_ring_send(driver, a.number, DRIVER_UAR + 1);
    expect(
        driver,
        "dead-doorbell: * rang on UAR 129, but the queue belongs to UAR 128");
    mlx4_query_qp(driver, &a);
    ASSERT_FIELD(driver->hca.reply, QPC(sq_fetched), 0);
    RUN(&driver->hca, 2RST_QP, .modifier = a.number);
    mlx4_ring_send(driver, a.number, DRIVER_UAR);
    expect(driver, "dead-doorbell: * QP 0x*, which has been torn down");
    mlx4_arm_cq(driver, &(Ring){ .number = 300 }, MELLANOX_ARM_ANY, 1);
    expect(driver, "dead-doorbell: * CQ 0x12c, which was never created");
    g_assert_false(mlx4_poll(driver, &driver->send_cq));
}

/* An interrupt handler may still be running, but only one. */
static void test_late_arming(const void *twice)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    mlx4_post_send(driver, &a, mlx4_wqe(MELLANOX_WQE_NOP));
    RUN(&driver->hca, 2RST_QP, .modifier = a.number);
    RUN(&driver->hca, 2RST_QP, .modifier = b.number);
    RUN(&driver->hca, HW2SW_CQ, .modifier = driver->send_cq.number,
        .op_modifier = 1);
    mlx4_arm_cq(driver, &driver->send_cq, MELLANOX_ARM_ANY, 1);
    if (twice) {
        mlx4_arm_cq(driver, &driver->send_cq, MELLANOX_ARM_ANY, 2);
        expect(driver, "dead-doorbell: * CQ 0x*, which has been torn down");
    }
}

static void test_send_overrun(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Wqe unsignaled = mlx4_wqe(MELLANOX_WQE_NOP);
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    rdma_set(unsignaled.bytes, mlx4_control.signaled, 0);
    mlx4_post_send(driver, &a, mlx4_wqe(MELLANOX_WQE_NOP));
    mlx4_expect_cqe(driver, &driver->send_cq, &a, MELLANOX_WQE_NOP);
    for (unsigned i = 0; i <= DRIVER_WQ_SIZE; i++) {
        mlx4_post_send(driver, &a, unsignaled);
    }
    expect(driver, "queue-overrun: * send WQE 9 took the slot of WQE 1");
}

static void test_receive_overrun(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    for (unsigned i = 0; i <= DRIVER_WQ_SIZE; i++) {
        mlx4_post_receive(driver, &b, 0, 8);
    }
    mlx4_post_send(driver, &a, mlx4_send_wqe(driver, 0, 8));
    expect(driver, "queue-overrun: * counts 9 receives in a queue of 8");
}

static void test_event_overrun(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    uint8_t context[mlx4_eq_context_size];
    Ring eq;

    mlx4_describe_eq(driver, &eq, driver->eq.number + 1, 1, context);
    RUN(&driver->hca, SW2HW_EQ, .modifier = eq.number, MAILBOX(context));
    RUN(&driver->hca, MAP_EQ, .modifier = eq.number,
        .in_param = 1 << MELLANOX_EVENT_COMMAND);
    for (unsigned token = 1; token <= eq.size + 1; token++) {
        RUN(&driver->hca, NOP, .token = token);
    }
    expect(driver, "queue-overrun: EQ 0x5 has 2 entries unconsumed");
    mlx4_expect_queue_event(driver, MELLANOX_EVENT_EQ_OVERFLOW, eq.number);
    RUN(&driver->hca, QUERY_EQ, .modifier = eq.number);
    ASSERT_FIELD(driver->hca.reply, mlx4_eq_context.status,
                 MELLANOX_OVERFLOWED);
    g_assert_true(mlx4_poll(driver, &eq));
    ASSERT_FIELD(eq.entry, mellanox_command_eqe.token, 1);
}

static void test_unmapped_dma(void)
{
    g_autoptr(Driver) driver = mlx4_new("");

    REFUSED(BAD_PARAM, &driver->hca, MGID_HASH, .in_param = MACHINE_NOWHERE);
    expect(driver, "unmapped-dma: a DMA read of 16 bytes at 0x7000000000");
    /* Registers are not memory. */
    REFUSED(BAD_PARAM, &driver->hca, MGID_HASH,
            .in_param = driver->hca.registers.addr + MELLANOX_HCR_OFFSET);
    expect(driver, "unmapped-dma: a DMA read of 16 bytes");
}

static void test_leaked_objects(void)
{
    g_autoptr(Driver) driver = mlx4_new("");

    RUN(&driver->hca, CLOSE_HCA);
    expect(driver,
           "leaked-object: CLOSE_HCA: CQ 0x80 is still alive (2 in all)");
    expect(driver, "leaked-object: CLOSE_HCA: MPT 0x82");
    expect(driver, "leaked-object: CLOSE_HCA: EQ 0x4");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx4/wrong-state", test_wrong_state);
    g_test_add_func("/mlx4/use-after-teardown", test_use_after_teardown);
    g_test_add_func("/mlx4/unmapped-icm", test_unmapped_icm);
    g_test_add_func("/mlx4/reserved-bits", test_reserved_bits);
    g_test_add_func("/mlx4/dead-doorbell", test_dead_doorbell);
    g_test_add_data_func("/mlx4/late-arming/once", nullptr, test_late_arming);
    g_test_add_data_func("/mlx4/late-arming/twice", "", test_late_arming);
    g_test_add_func("/mlx4/send-overrun", test_send_overrun);
    g_test_add_func("/mlx4/receive-overrun", test_receive_overrun);
    g_test_add_func("/mlx4/event-overrun", test_event_overrun);
    g_test_add_func("/mlx4/unmapped-dma", test_unmapped_dma);
    g_test_add_func("/mlx4/leaked-objects", test_leaked_objects);
    return g_test_run();
}
