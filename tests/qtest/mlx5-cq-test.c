/*
 * mlx5-sim's completion and event queues, and their interrupts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "mlx5-queues.h"

#define VECTOR  9
#define MESSAGE 0x1234

static void complete(Driver *driver, Qp *qp, unsigned count)
{
    while (count--) {
        Wqe wqe = qp_begin(qp, MELLANOX_WQE_NOP, 0);

        qp_post(driver, qp, &wqe);
    }
}

static void expect_counters(Driver *driver, Ring *cq, unsigned first,
                            unsigned count)
{
    for (unsigned i = first; i < first + count; i++) {
        ASSERT_FIELD(mlx5_expect_cqe(driver, cq, MLX5_CQE_REQUESTER),
                     mlx5_cqe.wqe_counter, i);
    }
}

/* A QP whose sends complete on a new CQ. */
static Qp open_on(Driver *driver, RingMessage message)
{
    ACCEPTED(driver, CREATE_CQ, MAILBOX(message.bytes));
    driver->send_cq.number = mlx5_created_number(driver);
    return qp_open(driver, MLX5_SERVICE_RC);
}

static void test_laps(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    Ring *cq = &driver->send_cq;
    RingMessage message = mlx5_describe_cq(driver, cq, 6);
    Qp qp;

    /* Two large entries, a sixteenth of a page in. */
    rdma_set(message.bytes, mlx5_cq.log_size, 1);
    rdma_set(message.bytes, mlx5_cq.entry_size, MLX5_CQE_128);
    rdma_set(message.bytes, mlx5_cq.page_offset, 4);
    cq->size = 2;
    cq->stride = 2 * mlx5_cqe_size;
    cq->address += MELLANOX_PAGE_SIZE / 16;
    qp = open_on(driver, message);
    for (unsigned lap = 0; lap < 3; lap++) {
        complete(driver, &qp, 2);
        expect_counters(driver, cq, 2 * lap, 2);
        g_assert_false(mlx5_poll(driver, cq));
    }
    qtest_clock_step(driver->machine.qts, RDMA_SECOND);
    complete(driver, &qp, 1);
    ASSERT_FIELD(mlx5_expect_cqe(driver, cq, MLX5_CQE_REQUESTER),
                 mlx5_cqe.timestamp,
                 mlx5_get_segment(driver, mlx5_segment.clock));
}

static bool notifies(Driver *driver)
{
    if (!mlx5_poll(driver, &driver->eq)) {
        return false;
    }
    ASSERT_FIELD(driver->eq.entry, mlx5_eqe.type, MELLANOX_EVENT_COMPLETION);
    ASSERT_FIELD(driver->eq.entry, mlx5_queue_eqe.number,
                 driver->send_cq.number);
    return true;
}

static void test_arming(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    Qp qp = qp_open(driver, MLX5_SERVICE_RC);
    Ring *cq = &driver->send_cq;

    complete(driver, &qp, 1);
    g_assert_false(notifies(driver));
    mlx5_ring_cq(driver, cq, false, 0);
    g_assert_true(notifies(driver));
    /* That sequence number has had its answer. */
    mlx5_ring_cq(driver, cq, false, 0);
    g_assert_false(notifies(driver));

    expect_counters(driver, cq, 0, 1);
    mlx5_ring_cq(driver, cq, false, 1);
    g_assert_false(notifies(driver));
    complete(driver, &qp, 2);
    g_assert_true(notifies(driver));
    mlx5_ring_cq(driver, cq, true, 2);
    g_assert_false(notifies(driver));
    ACCEPTED(driver, QUERY_CQ, .number = cq->number);
    ASSERT_FIELD(driver->reply, mlx5_cq.arming, MLX5_ARMED_SOLICITED);
    ASSERT_FIELD(driver->reply, mlx5_cq.produced, 3);

    ACCEPTED(driver, ALLOC_UAR);
    driver->uar = mlx5_created_number(driver);
    mlx5_ring_cq(driver, cq, false, 2);
    machine_expect(&driver->machine, "dead-doorbell: * belongs to UAR 4");
    g_assert_false(notifies(driver));
}

static void test_overrun(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    Ring *cq = &driver->send_cq;
    Qp qp = open_on(driver, mlx5_describe_cq(driver, cq, 1));
    const uint8_t *event;

    complete(driver, &qp, 3);
    event = mlx5_expect_event(driver, &driver->eq, MELLANOX_EVENT_CQ_ERROR);
    ASSERT_FIELD(event, mlx5_cq_error_eqe.cqn, cq->number);
    ASSERT_FIELD(event, mlx5_cq_error_eqe.syndrome, MELLANOX_CQ_OVERRUN);
    ASSERT_FIELD(
        mlx5_expect_event(driver, &driver->eq, MELLANOX_EVENT_QP_FATAL),
        mlx5_queue_eqe.number, qp.number);
    expect_counters(driver, cq, 0, 2);
    g_assert_false(mlx5_poll(driver, cq));
    ACCEPTED(driver, QUERY_CQ, .number = cq->number);
    ASSERT_FIELD(driver->reply, mlx5_cq.ring_status, MELLANOX_OVERFLOWED);
    machine_ignore_log(&driver->machine);
}

static unsigned resize(Driver *driver, Ring *resized, unsigned log_size)
{
    RingMessage message = mlx5_describe_cq(driver, resized, log_size);

    rdma_set(message.bytes, mlx5_cq.field_select, MLX5_CQ_SELECT_ALL);
    return CALL(driver, MODIFY_CQ, .op_mod = MLX5_CQ_RESIZE,
                .number = driver->send_cq.number, MAILBOX(message.bytes));
}

static void test_resize(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    Ring *cq = &driver->send_cq;
    Qp qp = open_on(driver, mlx5_describe_cq(driver, cq, 2));
    Ring resized;

    complete(driver, &qp, 2);
    g_assert_cmphex(resize(driver, &resized, 1), ==, MLX5_BAD_SIZE);
    g_assert_cmphex(resize(driver, &resized, 4), ==, MLX5_OK);
    complete(driver, &qp, 8);

    /* The old ring ends in a marker, and the count goes on in the new one. */
    expect_counters(driver, cq, 0, 2);
    mlx5_expect_cqe(driver, cq, MLX5_CQE_RESIZE);
    g_assert_false(mlx5_poll(driver, cq));
    resized.consumed = cq->consumed;
    expect_counters(driver, &resized, 2, 8);
}

static void test_capabilities_off(void)
{
    g_autoptr(Driver) driver = mlx5_new(",caps-off=cq-resize:cq-moderation");
    uint8_t input[mlx5_cq_size] = {};
    Ring resized;

    g_assert_cmphex(resize(driver, &resized, 4), ==, MLX5_BAD_PARAM);
    machine_expect(&driver->machine, "the device lacks CQ resizing");
    rdma_set(input, mlx5_cq.field_select, MLX5_CQ_SELECT_COUNT);
    DENIED(BAD_PARAM, driver, MODIFY_CQ, .number = driver->send_cq.number,
           MAILBOX(input));
    machine_expect(&driver->machine, "the device lacks CQ moderation");
}

static bool take_message(Driver *driver, uint64_t address)
{
    bool sent = qtest_readl(driver->machine.qts, address) == MESSAGE;

    qtest_writel(driver->machine.qts, address, 0);
    return sent;
}

static void test_interrupts(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    QPCIDevice *device = driver->machine.device;
    uint64_t address = machine_alloc(&driver->machine, sizeof(uint32_t));
    unsigned entry = MLX5_MSIX_TABLE_OFFSET + VECTOR * PCI_MSIX_ENTRY_SIZE;
    Ring eq;
    RingMessage message = mlx5_describe_eq(driver, &eq, 1, 0);

    qpci_config_writew(device,
                       qpci_find_capability(device, PCI_CAP_ID_MSIX, 0) +
                           PCI_MSIX_FLAGS,
                       PCI_MSIX_FLAGS_ENABLE);
    qpci_io_writel(device, driver->bar, entry + PCI_MSIX_ENTRY_LOWER_ADDR,
                   address);
    qpci_io_writel(device, driver->bar, entry + PCI_MSIX_ENTRY_DATA, MESSAGE);
    qpci_io_writel(device, driver->bar, entry + PCI_MSIX_ENTRY_VECTOR_CTRL, 0);
    rdma_set(message.bytes, mlx5_eq.vector, VECTOR);
    ACCEPTED(driver, CREATE_EQ, MAILBOX(message.bytes));
    eq.number = mlx5_created_number(driver);

    mlx5_ring_eq(driver, &eq, true);
    g_assert_false(take_message(driver, address));
    mlx5_generate_event(driver, &eq);
    g_assert_true(take_message(driver, address));
    /* It has fired, and fires again on arming while an entry waits. */
    mlx5_generate_event(driver, &eq);
    mlx5_generate_event(driver, &eq);
    machine_expect(&driver->machine, "queue-overrun: EQ 0x2 is full at 2");
    mlx5_expect_event(driver, &eq, DRIVER_EVENT);
    g_assert_false(take_message(driver, address));
    mlx5_ring_eq(driver, &eq, true);
    g_assert_true(take_message(driver, address));
    mlx5_expect_event(driver, &eq, DRIVER_EVENT);
    g_assert_false(mlx5_poll(driver, &eq));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx5/cq/laps", test_laps);
    g_test_add_func("/mlx5/cq/arming", test_arming);
    g_test_add_func("/mlx5/cq/overrun", test_overrun);
    g_test_add_func("/mlx5/cq/resize", test_resize);
    g_test_add_func("/mlx5/cq/capabilities-off", test_capabilities_off);
    g_test_add_func("/mlx5/eq/interrupts", test_interrupts);
    return g_test_run();
}
