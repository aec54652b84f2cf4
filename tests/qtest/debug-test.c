/*
 * Faults, strictness and inspection as a driver meets them, shown on mlx4-sim.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "libqmp.h"
#include "mlx4-driver.h"
#include "qapi/error.h"
#include "qemu/bswap.h"
#include "qemu/sockets.h"
#include "qobject/qdict.h"
#include "qobject/qlist.h"

#define TOKEN       0x1234
#define STRICT_EXIT 3

static char *socket_path;
static int control = -1;

static Driver *start(const char *properties)
{
    g_autofree char *all =
        g_strdup_printf(",control=%s%s", socket_path, properties);
    Driver *driver = mlx4_new(all);

    if (control >= 0) {
        close(control);
    }
    control = unix_connect(socket_path, &error_abort);
    return driver;
}

G_GNUC_PRINTF(1, 2)
static void inject(const char *format, ...)
{
    g_autofree char *text = NULL;
    g_autoptr(QDict) reply = NULL;
    va_list arguments;

    va_start(arguments, format);
    text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    reply = qmp_fd(control, "{'request': 'inject', 'faults': %s}", text);
    g_assert_cmpstr(qdict_get_try_str(reply, "error"), ==, NULL);
}

/* A row of the table's first page. It lasts until the next call. */
static QDict *row_of(const char *table, unsigned index)
{
    static QDict *reply;
    const QListEntry *entry;

    qobject_unref(reply);
    reply = qmp_fd(control, "{'request': 'inspect', 'table': %s}", table);
    entry = qlist_first(qdict_get_qlist(reply, "rows"));
    while (index--) {
        entry = qlist_next(entry);
    }
    g_assert_nonnull(entry);
    return qobject_to(QDict, qlist_entry_obj(entry));
}

static bool row_says(const char *table, const char *column, const char *text)
{
    return g_str_equal(qdict_get_str(row_of(table, 0), column), text);
}

static void assert_counts(unsigned index, int matched, int fired)
{
    QDict *fault = row_of("faults", index);

    g_assert_cmpint(qdict_get_int(fault, "matched"), ==, matched);
    g_assert_cmpint(qdict_get_int(fault, "fired"), ==, fired);
}

static void test_fail_command(void)
{
    g_autoptr(Driver) driver =
        start(",fault=fail-command:NOP:if.in_modifier=7:nth=2:status=0x30");
    Hca *hca = &driver->hca;
    Queue qp;

    RUN(hca, NOP, .modifier = 7);
    RUN(hca, NOP, .modifier = 8);
    REFUSED(BAD_PKT, hca, NOP, .modifier = 7);
    RUN(hca, NOP, .modifier = 7);
    assert_counts(0, 3, 1);
    machine_expect(&hca->machine, "NOP failed with BAD_PKT (0x30): fault 1 is");

    /* A command that fails has no effect. */
    inject("fail-command *_QP times=1");
    mlx4_describe_qp(driver, &qp, MELLANOX_SERVICE_RC);
    g_assert_cmphex(mlx4_modify_qp(driver, &qp, MELLANOX_RST2INIT_QP), ==,
                    MELLANOX_INTERNAL_ERR);
    g_assert_cmpuint(mlx4_query_qp(driver, &qp), ==, MELLANOX_QP_RESET);
}

static void test_delay_command(void)
{
    g_autoptr(Driver) driver = start("");
    int64_t before = g_get_monotonic_time();

    inject("delay-command QUERY_FW for=200ms");
    RUN(&driver->hca, QUERY_FW);
    g_assert_cmpint(g_get_monotonic_time() - before, >=, 200 * 1000);
    ASSERT_FIELD(driver->hca.reply, mlx4_firmware.major, 2);
}

static void test_reset_cancels_held_commands(void)
{
    g_autoptr(Driver) driver = start("");
    Hca *hca = &driver->hca;
    static const char *const faults[] = { "hang-command",
                                          "delay-command for=3600s" };

    for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
        inject("%s NOP nth=1", faults[i]);
        hca_post(hca, &(Command){ .opcode = MELLANOX_NOP });
        g_assert_cmpuint(
            qlist_size(qdict_get_qlist(row_of("adapter", 0), "unanswered")), ==,
            1);
        g_assert_true(hca_is_busy(hca));
        hca_reset(hca);
        g_assert_true(
            qlist_empty(qdict_get_qlist(row_of("adapter", 0), "unanswered")));
        RUN(hca, NOP);
    }
}

static void test_patch_reply(void)
{
    g_autoptr(Driver) driver = start("");

    inject("patch-reply QUERY_FW set.major=9 set.pages=3 nth=1");
    RUN(&driver->hca, QUERY_FW);
    ASSERT_FIELD(driver->hca.reply, mlx4_firmware.major, 9);
    ASSERT_FIELD(driver->hca.reply, mlx4_firmware.pages, 3);
    ASSERT_FIELD(driver->hca.reply, mlx4_firmware.minor, 42);
    RUN(&driver->hca, QUERY_FW);
    ASSERT_FIELD(driver->hca.reply, mlx4_firmware.major, 2);
    inject("patch-reply NOP set.out_param=0xabc");
    RUN(&driver->hca, NOP);
    g_assert_cmphex(driver->hca.result, ==, 0xabc);
}

static void test_pause_guest(void)
{
    g_autoptr(Driver) driver = start("");
    QTestState *qts = driver->hca.machine.qts;

    inject("pause-guest NOP nth=1 + pause-guest QUERY_FW for=10ms");
    g_assert_true(row_says("adapter", "guest", "running"));
    RUN(&driver->hca, NOP);
    qtest_qmp_eventwait(qts, "STOP");
    g_assert_true(row_says("adapter", "guest", "stopped"));
    inject("resume-guest");
    qtest_qmp_eventwait(qts, "RESUME");
    RUN(&driver->hca, QUERY_FW);
    qtest_qmp_eventwait(qts, "STOP");
    qtest_qmp_eventwait(qts, "RESUME");
}

/* The event is queued in any case. */
static bool nop_interrupts(Driver *driver)
{
    QPCIDevice *device = driver->hca.machine.device;
    bool asserted;

    mlx4_update_eq(driver, &driver->eq, true);
    RUN(&driver->hca, NOP, .token = TOKEN);
    mlx4_expect_event(driver, MELLANOX_EVENT_COMMAND);
    asserted = qpci_config_readw(device, PCI_STATUS) & PCI_STATUS_INTERRUPT;
    qpci_io_writel(device, driver->hca.registers, MLX4_CLEAR_INTERRUPT_OFFSET,
                   UINT32_MAX);
    return asserted;
}

static void test_lose_interrupt(void)
{
    g_autoptr(Driver) driver = start("");

    inject("lose-interrupt nth=2 + lose-interrupt NOP nth=4");
    g_assert_true(nop_interrupts(driver));
    g_assert_false(nop_interrupts(driver));
    g_assert_true(nop_interrupts(driver));
    g_assert_false(nop_interrupts(driver));
    g_assert_true(nop_interrupts(driver));
}

static void test_firmware_error_on_a_command(void)
{
    g_autoptr(Driver) driver = start(",fault=firmware-error:NOP:if.in_param=1");
    Hca *hca = &driver->hca;

    RUN(hca, NOP);
    g_assert_cmphex(qpci_io_readl(hca->machine.device, hca->registers,
                                  MLX4_ERROR_BUFFER_OFFSET),
                    ==, 0);
    hca_post(hca, &(Command){ .opcode = MELLANOX_NOP, .in_param = 1 });
    g_assert_true(hca_is_busy(hca));
    g_assert_cmphex(qpci_io_readl(hca->machine.device, hca->registers,
                                  MLX4_ERROR_BUFFER_OFFSET),
                    !=, 0);
}

static void test_dead_firmware(const void *action)
{
    g_autoptr(Driver) driver = start("");
    Machine *machine = &driver->hca.machine;
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_UC);
    machine_fill(machine, driver->region.start, 100, 1);
    mlx4_post_receive(driver, &b, 100, 100);
    inject("%s", (const char *)action);
    g_assert_true(row_says("adapter", "state", "dead"));
    mlx4_post_send(driver, &a, mlx4_send_wqe(driver, 0, 100));
    machine_expect(machine, "dropped at port 1: the firmware is dead");
    machine_check_zero(machine, driver->region.start + 100, 100);
    g_assert_false(mlx4_poll(driver, &driver->receive_cq));
    hca_post(&driver->hca, &(Command){ .opcode = MELLANOX_NOP });
    g_assert_cmpint(hca_is_busy(&driver->hca), ==,
                    g_str_equal(action, "firmware-stop"));

    hca_reset(&driver->hca);
    mlx4_open(driver);
    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_UC);
    mlx4_post_receive(driver, &b, 100, 100);
    mlx4_post_send(driver, &a, mlx4_send_wqe(driver, 0, 100));
    mlx4_expect_cqe(driver, &driver->receive_cq, &b, MLX4_CQE_SEND);
}

static void test_qp_error_on_a_request(void)
{
    g_autoptr(Driver) driver = start("");
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    inject("qp-error %u nth=2", a.number);
    for (int i = 0; i < 2; i++) {
        g_assert_cmpuint(mlx4_query_qp(driver, &a), ==, MELLANOX_QP_RTS);
        mlx4_post_send(driver, &b, mlx4_wqe(MELLANOX_WQE_NOP));
        mlx4_post_send(driver, &a, mlx4_wqe(MELLANOX_WQE_NOP));
    }
    mlx4_expect_queue_event(driver, MELLANOX_EVENT_QP_FATAL, a.number);
    g_assert_cmpuint(mlx4_query_qp(driver, &a), ==, MELLANOX_QP_ERROR);
    g_assert_cmpuint(mlx4_query_qp(driver, &b), ==, MELLANOX_QP_RTS);
    assert_counts(0, 2, 1);
}

static void test_cq_error(const void *trigger)
{
    g_autoptr(Driver) driver = start("");
    Queue qp;

    mlx4_describe_qp(driver, &qp, MELLANOX_SERVICE_RC);
    mlx4_start_qp(driver, &qp, &qp);
    inject("cq-error %u %s", driver->send_cq.number, (const char *)trigger);
    mlx4_post_send(driver, &qp, mlx4_wqe(MELLANOX_WQE_NOP));
    mlx4_expect_queue_event(driver, MELLANOX_EVENT_CQ_ERROR,
                            driver->send_cq.number);
    mlx4_expect_queue_event(driver, MELLANOX_EVENT_QP_FATAL, qp.number);
}

static void test_srq_error(const void *trigger)
{
    g_autoptr(Driver) driver = start("");
    Queue a, b, srq;

    mlx4_create_srq(driver, &srq, NULL);
    mlx4_describe_qp(driver, &a, MELLANOX_SERVICE_RC);
    mlx4_describe_qp(driver, &b, MELLANOX_SERVICE_RC);
    mlx4_use_srq(&b, &srq);
    mlx4_connect(driver, &a, &b);
    mlx4_post_shared(driver, &srq, 0, 8);
    g_assert_cmpint(qdict_get_int(row_of("srqs", 0), "posted"), ==, 1);
    inject("srq-error any %s", (const char *)trigger);
    mlx4_post_send(driver, &a, mlx4_send_wqe(driver, 0, 8));
    mlx4_expect_queue_event(driver, MELLANOX_EVENT_SRQ_ERROR, srq.number);
    mlx4_expect_queue_event(driver, MELLANOX_EVENT_QP_FATAL, b.number);
}

static void test_limit(void)
{
    g_autoptr(Driver) driver = start(",fault=limit:qps:max=2");
    Queue a, b, c;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    mlx4_describe_qp(driver, &c, MELLANOX_SERVICE_RC);
    g_assert_cmphex(mlx4_modify_qp(driver, &c, MELLANOX_RST2INIT_QP), ==,
                    MELLANOX_EXCEED_LIM);
    RUN(&driver->hca, 2RST_QP, .modifier = a.number);
    g_assert_cmphex(mlx4_modify_qp(driver, &c, MELLANOX_RST2INIT_QP), ==,
                    MELLANOX_OK);
}

static void test_link_down_for_a_while(void)
{
    g_autoptr(Driver) driver = start(",ports=2");

    mlx4_activate_ports(driver);
    inject("link-down port=1 for=3600s");
    mlx4_expect_event(driver, MELLANOX_EVENT_PORT_CHANGE);
    g_assert_true(row_says("ports", "state", "DOWN"));
    g_assert_cmpstr(qdict_get_str(row_of("ports", 1), "state"), ==, "ACTIVE");
    inject("link-down port=1 for=10ms");
    WAIT_FOR(row_says("ports", "state", "INIT"));
}

static void test_inspect_shows_the_wait(void)
{
    g_autoptr(Driver) driver = start("");
    Queue a, b;

    mlx4_describe_qp(driver, &a, MELLANOX_SERVICE_RC);
    mlx4_describe_qp(driver, &b, MELLANOX_SERVICE_RC);
    rdma_set(a.context, mlx4_qp_context.rnr_retry, 7);
    mlx4_connect(driver, &a, &b);
    g_assert_true(row_says("qps", "waiting_for", "a doorbell"));
    g_assert_true(row_says("qps", "sq", "0/8"));
    mlx4_post_send(driver, &a, mlx4_send_wqe(driver, 0, 8));
    WAIT_FOR(row_says("qps", "waiting_for", "the peer to post a receive"));
    g_assert_true(row_says("qps", "sq", "1/8"));
    mlx4_post_receive(driver, &b, 8, 8);
    WAIT_FOR(qdict_get_int(row_of("cqs", 0), "produced") == 1);
    g_assert_true(row_says("qps", "waiting_for", "a doorbell"));
}

static void test_tables_come_in_pages(void)
{
    enum {
        CQS = 300
    };
    g_autoptr(Driver) driver = start("");
    unsigned long last = 0;
    unsigned pages = 0;
    unsigned rows = 0;
    bool more = true;

    for (int i = 2; i < CQS; i++) {
        mlx4_create_cq(driver, &(Ring){ 0 }, 1);
    }
    while (more) {
        g_autoptr(QDict) page =
            pages++ ? qmp_fd(control, "{'request': 'more'}")
                    : qmp_fd(control, "{'request': 'inspect', 'table': 'cqs'}");
        const QListEntry *entry;

        QLIST_FOREACH_ENTRY(qdict_get_qlist(page, "rows"), entry)
        {
            const QDict *row = qobject_to(QDict, qlist_entry_obj(entry));
            unsigned long number =
                g_ascii_strtoull(qdict_get_str(row, "cq"), NULL, 0);

            g_assert_cmpuint(number, >, last);
            last = number;
            rows++;
        }
        more = qdict_get_bool(page, "more");
    }
    g_assert_cmpuint(rows, ==, CQS);
    g_assert_cmpuint(pages, >, 1);
}

static void test_strict(void)
{
    g_autoptr(Driver) driver = start(",strict=on");
    QTestState *qts = driver->hca.machine.qts;
    g_autoptr(QDict) reply =
        qmp_fd(control, "{'request': 'command', 'name': 'RUN_FW'}");

    /* The user's mistake is not the driver's. */
    g_assert_cmpstr(qdict_get_str(reply, "status"), ==, "BAD_SYS_STATE");
    RUN(&driver->hca, NOP);

    qtest_set_expected_status(qts, STRICT_EXIT);
    hca_post(&driver->hca, &(Command){ .opcode = MELLANOX_RUN_FW });
    machine_expect(&driver->hca.machine, "wrong-state: RUN_FW*strict=on");
    qtest_wait_qemu(qts);
}

static void test_unplug_with_work_pending(void)
{
    g_autoptr(Driver) driver = start("");
    g_autoptr(QDict) reply = NULL;
    QTestState *qts = driver->hca.machine.qts;
    char byte;

    inject("delay-command NOP for=3600s + link-down for=3600s + drop-packet");
    reply = qmp_fd(control, "{'request': 'trace'}");
    hca_post(&driver->hca, &(Command){ .opcode = MELLANOX_NOP });
    qpci_unplug_acpi_device_test(qts, MACHINE_DEVICE_ID, MACHINE_SLOT);
    g_assert_false(g_file_test(socket_path, G_FILE_TEST_EXISTS));
    WAIT_FOR(read(control, &byte, 1) == 0);
}

static int64_t counter(const char *name)
{
    for (unsigned index = 0;; index++) {
        QDict *row = row_of("counters", index);

        if (g_str_equal(qdict_get_str(row, "counter"), name)) {
            return qdict_get_int(row, "value");
        }
    }
}

static void send_frame(int cable, uint32_t size)
{
    size_t total = sizeof(size) + size;
    g_autofree uint8_t *record = g_malloc0(total);

    stl_be_p(record, size);
    g_assert_cmpint(qemu_write_full(cable, record, total), ==, total);
}

static void test_ethernet_counters(void)
{
    g_autofree char *backend = NULL;
    g_autoptr(Driver) driver = NULL;
    int cable[2];

    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, cable));
    backend = g_strdup_printf("-netdev socket,id=n,fd=%d", cable[1]);
    machine_add_options(backend);
    driver = start(",netdev=n");
    RUN(&driver->hca, INIT_PORT, .modifier = 1);
    WAIT_FOR(row_says("ports", "state", "ACTIVE"));
    send_frame(cable[0], 20000);
    send_frame(cable[0], 100);
    WAIT_FOR(counter("port1.received_packets") == 1);
    g_assert_cmpint(counter("port1.receive_errors"), ==, 1);
    machine_expect(&driver->hca.machine,
                   "a frame of 20000 bytes from netdev 'n' was dropped");
    close(cable[0]);
    close(cable[1]);
}

int main(int argc, char **argv)
{
    g_autofree char *folder = g_dir_make_tmp("rdmasim-debug-XXXXXX", NULL);
    int status;

    socket_path = g_build_filename(folder, "control", NULL);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fault/fail-command", test_fail_command);
    g_test_add_func("/fault/delay-command", test_delay_command);
    g_test_add_func("/fault/reset-cancels-held-commands",
                    test_reset_cancels_held_commands);
    g_test_add_func("/fault/patch-reply", test_patch_reply);
    g_test_add_func("/fault/pause-guest", test_pause_guest);
    g_test_add_func("/fault/lose-interrupt", test_lose_interrupt);
    g_test_add_func("/fault/firmware-error-on-a-command",
                    test_firmware_error_on_a_command);
    g_test_add_data_func("/fault/firmware-error", "firmware-error",
                         test_dead_firmware);
    g_test_add_data_func("/fault/firmware-stop", "firmware-stop",
                         test_dead_firmware);
    g_test_add_func("/fault/qp-error-on-a-request", test_qp_error_on_a_request);
    g_test_add_data_func("/fault/cq-error", "", test_cq_error);
    g_test_add_data_func("/fault/cq-error-on-an-entry", "nth=1", test_cq_error);
    g_test_add_data_func("/fault/srq-error", "", test_srq_error);
    g_test_add_data_func("/fault/srq-error-on-a-receive", "nth=1",
                         test_srq_error);
    g_test_add_func("/fault/limit", test_limit);
    g_test_add_func("/fault/link-down-for-a-while", test_link_down_for_a_while);
    g_test_add_func("/inspect/shows-the-wait", test_inspect_shows_the_wait);
    g_test_add_func("/inspect/pages", test_tables_come_in_pages);
    g_test_add_func("/inspect/ethernet-counters", test_ethernet_counters);
    g_test_add_func("/control/strict", test_strict);
    g_test_add_func("/control/unplug-with-work-pending",
                    test_unplug_with_work_pending);
    status = g_test_run();
    rmdir(folder);
    g_free(socket_path);
    return status;
}
