/*
 * mlx4-sim's firmware, registers, interrupts and properties.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx4-driver.h"
#include "hw/pci/pci_regs.h"
#include "qemu/bswap.h"
#include "qobject/qdict.h"

#define TOKEN 0x1234

typedef struct Model {
    const char *properties;
    uint16_t device_id;
    unsigned ports;
    unsigned minor_version;
    bool large_entries;
} Model;

static void test_model(const void *data)
{
    const Model *model = data;
    g_autoptr(Driver) driver = mlx4_new(model->properties);
    QPCIDevice *device = driver->hca.machine.device;
    uint8_t node[IB_SMP_DATA_SIZE] = {};

    g_assert_cmphex(qpci_config_readw(device, PCI_VENDOR_ID), ==, 0x15b3);
    g_assert_cmphex(qpci_config_readw(device, PCI_DEVICE_ID), ==,
                    model->device_id);
    ASSERT_FIELD(driver->caps, mlx4_device_caps.ports, model->ports);
    ASSERT_FIELD(driver->caps, mlx4_device_caps.cqe_64, model->large_entries);
    RUN(&driver->hca, QUERY_FW);
    ASSERT_FIELD(driver->hca.reply, mlx4_firmware.minor, model->minor_version);
    hca_local_smp(&driver->hca, 1, IB_METHOD_GET, IB_SMP_NODE_INFO, 0, node);
    ASSERT_FIELD(node, ib_node_info.device_id, model->device_id);
    REFUSED(BAD_PARAM, &driver->hca, QUERY_PORT, .modifier = model->ports + 1);
}

static void test_hidden_capabilities(void)
{
    g_autoptr(Driver) driver = mlx4_new(",caps-off=xrc:atomics");
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_FETCH_ADD);
    Queue a, b;

    ASSERT_FIELD(driver->caps, mlx4_device_caps.xrc, false);
    ASSERT_FIELD(driver->caps, mlx4_device_caps.atomics, false);
    ASSERT_FIELD(driver->caps, mlx4_device_caps.windows, true);
    mlx4_describe_qp(driver, &a, MELLANOX_SERVICE_XRC);
    g_assert_cmphex(mlx4_modify_qp(driver, &a, MELLANOX_RST2INIT_QP), ==,
                    MELLANOX_BAD_PARAM);
    machine_expect(&driver->hca.machine, "does not advertise XRC");
    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    mlx4_post_send(driver, &a, wqe);
    mlx4_expect_error(driver, &driver->send_cq, &a, MELLANOX_LOCAL_QP_OP_ERR,
                      0x70);
    machine_expect(&driver->hca.machine,
                   "opcode 0x12, which this adapter does not");
}

static void test_unknown_command(void)
{
    g_autoptr(Driver) driver = mlx4_new("");

    g_assert_cmphex(hca_execute(&driver->hca, &(Command){ .opcode = 0x777 }),
                    ==, MELLANOX_BAD_OP);
    machine_expect(&driver->hca.machine, "0x777 is not implemented");
}

static void test_command_events(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    uint8_t gid[mellanox_mgid_size] = { 0xff, 0x12 };
    const uint8_t *eqe;

    /* Enough of them to wrap the ring twice. */
    for (unsigned i = 1; i <= 2 * driver->eq.size + 1; i++) {
        gid[sizeof(gid) - 1] = i;
        RUN(&driver->hca, MGID_HASH, .token = i, MAILBOX(gid));
        eqe = mlx4_expect_event(driver, MELLANOX_EVENT_COMMAND);
        ASSERT_FIELD(eqe, mellanox_command_eqe.token, i);
        ASSERT_FIELD(eqe, mellanox_command_eqe.out_param, driver->hca.result);
        g_assert_cmpuint(driver->hca.result, <, 1 << (DRIVER_LOG_MCGS - 1));
    }
    REFUSED(BAD_PARAM, &driver->hca, INIT_PORT, .token = TOKEN);
    eqe = mlx4_expect_event(driver, MELLANOX_EVENT_COMMAND);
    ASSERT_FIELD(eqe, mellanox_command_eqe.status, MELLANOX_BAD_PARAM);
    g_assert_false(mlx4_poll(driver, &driver->eq));
}

static bool intx_is_asserted(Driver *driver)
{
    return qpci_config_readw(driver->hca.machine.device, PCI_STATUS) &
           PCI_STATUS_INTERRUPT;
}

static bool take_intx(Driver *driver)
{
    bool asserted = intx_is_asserted(driver);

    qpci_io_writel(driver->hca.machine.device, driver->hca.registers,
                   MLX4_CLEAR_INTERRUPT_OFFSET + 4, bswap32(1));
    g_assert_false(intx_is_asserted(driver));
    return asserted;
}

/* The messages go to the input mailbox, which these commands do not use. */
static bool take_message(Driver *driver)
{
    QTestState *qts = driver->hca.machine.qts;
    bool sent = qtest_readl(qts, driver->hca.in_mailbox) == TOKEN;

    qtest_writel(qts, driver->hca.in_mailbox, 0);
    g_assert_false(intx_is_asserted(driver));
    return sent;
}

static void check_interrupts(Driver *driver, bool (*take)(Driver *))
{
    g_assert_false(take(driver));
    RUN(&driver->hca, NOP, .token = TOKEN);
    g_assert_true(take(driver));

    /* It has fired, and fires again on arming while an entry waits. */
    RUN(&driver->hca, NOP, .token = TOKEN);
    g_assert_false(take(driver));
    mlx4_expect_event(driver, MELLANOX_EVENT_COMMAND);
    mlx4_update_eq(driver, &driver->eq, true);
    g_assert_true(take(driver));

    mlx4_expect_event(driver, MELLANOX_EVENT_COMMAND);
    mlx4_update_eq(driver, &driver->eq, true);
    g_assert_false(take(driver));
    RUN(&driver->hca, NOP, .token = TOKEN);
    g_assert_true(take(driver));
}

static void test_intx(void)
{
    g_autoptr(Driver) driver = mlx4_new("");

    check_interrupts(driver, take_intx);
}

static void test_msix(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    QPCIDevice *device = driver->hca.machine.device;
    QPCIBar bar = driver->hca.registers;
    unsigned entry =
        MLX4_MSIX_TABLE_OFFSET + driver->eq.number * PCI_MSIX_ENTRY_SIZE;

    qpci_config_writew(device,
                       qpci_find_capability(device, PCI_CAP_ID_MSIX, 0) +
                           PCI_MSIX_FLAGS,
                       PCI_MSIX_FLAGS_ENABLE);
    qpci_io_writel(device, bar, entry + PCI_MSIX_ENTRY_LOWER_ADDR,
                   driver->hca.in_mailbox);
    qpci_io_writel(device, bar, entry + PCI_MSIX_ENTRY_DATA, TOKEN);
    qpci_io_writel(device, bar, entry + PCI_MSIX_ENTRY_VECTOR_CTRL, 0);
    check_interrupts(driver, take_message);
}

static void test_port_events(void)
{
    g_autoptr(Driver) driver = mlx4_new(",ports=2");
    uint8_t pkeys[IB_SMP_DATA_SIZE] = { 0x80, 0x01 };
    const uint8_t *eqe;

    mlx4_activate_ports(driver);
    hca_set_port_info(&driver->hca, 2, ib_port_info.lid, 0x123);
    eqe = mlx4_expect_event(driver, MLX4_EVENT_PORT_MANAGEMENT);
    ASSERT_FIELD(eqe, mlx4_port_info_eqe.port, 2);
    ASSERT_FIELD(eqe, mlx4_port_info_eqe.lid, 0x123);
    ASSERT_FIELD(eqe, mlx4_port_info_eqe.lid_changed, true);
    ASSERT_FIELD(eqe, mlx4_port_info_eqe.sm_lid_changed, false);
    hca_local_smp(&driver->hca, 1, IB_METHOD_SET, IB_SMP_PKEY_TABLE, 0, pkeys);
    eqe = mlx4_expect_event(driver, MLX4_EVENT_PORT_MANAGEMENT);
    ASSERT_FIELD(eqe, mlx4_port_table_eqe.subtype, MLX4_PKEYS_CHANGED);
    RUN(&driver->hca, CLOSE_PORT, .modifier = 2);
    eqe = mlx4_expect_event(driver, MELLANOX_EVENT_PORT_CHANGE);
    ASSERT_FIELD(eqe, mellanox_port_eqe.subtype, MELLANOX_PORT_DOWN);
    ASSERT_FIELD(eqe, mellanox_port_eqe.port, 2);
}

static void test_port_settings(void)
{
    g_autoptr(Driver) driver = mlx4_new(",model=cx2");
    uint8_t settings[mlx4_port_settings_size] = {};
    uint8_t description[mlx4_node_size] = "a node";
    uint8_t info[IB_SMP_DATA_SIZE] = {};

    rdma_set(settings, mlx4_port_settings.set_mtu, true);
    rdma_set(settings, mlx4_port_settings.mtu, 4);
    rdma_set(settings, mlx4_port_settings.capability_mask, 0x0251086a);
    RUN(&driver->hca, SET_PORT, .modifier = 1, MAILBOX(settings));
    hca_local_smp(&driver->hca, 1, IB_METHOD_GET, IB_SMP_PORT_INFO, 1, info);
    ASSERT_FIELD(info, ib_port_info.mtu_cap, 4);
    ASSERT_FIELD(info, ib_port_info.capability_mask, 0x0251086a);
    RUN(&driver->hca, SET_NODE, .modifier = 1, MAILBOX(description));
    hca_local_smp(&driver->hca, 1, IB_METHOD_GET, IB_SMP_NODE_DESCRIPTION, 0,
                  info);
    g_assert_cmpstr((char *)info, ==, "a node");
}

static void test_close_and_reopen(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Hca *hca = &driver->hca;

    RUN(hca, HW2SW_MPT, .modifier = mlx4_mpt_index(&driver->region));
    ASSERT_FIELD(hca->reply, mlx4_mpt.start, driver->region.start);
    RUN(hca, HW2SW_CQ, .modifier = driver->send_cq.number);
    RUN(hca, HW2SW_CQ, .modifier = driver->receive_cq.number);
    RUN(hca, HW2SW_EQ, .modifier = driver->eq.number);
    RUN(hca, CLOSE_HCA);
    RUN(hca, UNMAP_ICM,
        .modifier = DRIVER_ICM(TABLE_COUNT) / MELLANOX_PAGE_SIZE);
    RUN(hca, UNMAP_ICM_AUX);
    machine_expect(&hca->machine,
                   "leaked-object: UNMAP_ICM_AUX: 128 pages of ICM");
    RUN(hca, UNMAP_FA);
    mlx4_open(driver);
}

static void test_internal_error(void)
{
    g_autoptr(Driver) driver = mlx4_new(",fault=firmware-error:NOP:nth=1");
    Hca *hca = &driver->hca;
    QPCIDevice *device = hca->machine.device;

    g_assert_cmphex(
        qpci_io_readl(device, hca->registers, MLX4_ERROR_BUFFER_OFFSET), ==, 0);
    hca_post(hca, &(Command){ .opcode = MELLANOX_NOP });
    g_assert_cmphex(
        qpci_io_readl(device, hca->registers, MLX4_ERROR_BUFFER_OFFSET), !=, 0);
    /* That command still holds the register. */
    qpci_io_writel(device, hca->registers, MELLANOX_HCR_OFFSET, 0);
    machine_expect(&hca->machine,
                   "wrong-state: * 0x31 still had its go bit set");
    hca_reset(hca);
    g_assert_cmphex(
        qpci_io_readl(device, hca->registers, MLX4_ERROR_BUFFER_OFFSET), ==, 0);
    mlx4_open(driver);
    RUN(hca, NOP);
}

static void check_refusal(QDict *response, const char *text)
{
    g_assert_nonnull(strstr(qdict_get_str(response, "desc"), text));
    qobject_unref(response);
}

static void test_wrong_properties(void)
{
    static const char *const cases[][3] = {
        { "model", "cx9", "the models are cx3pro, cx3, cx2" },
        { "link", "token-ring", "link=token-ring" },
        { "guid", "0xnot", "guid=0xnot is not a GUID" },
        { "fw-version", "2.42", "fw-version=2.42 is not three numbers" },
        { "caps-off", "xrc:magic", "'magic' is unknown" },
        { "fabric", "/nonexistent/fabric", "/nonexistent/fabric" },
    };
    g_autoptr(Driver) driver = mlx4_start("");
    QTestState *qts = driver->hca.machine.qts;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        check_refusal(qtest_qmp_assert_failure_ref(
                          qts,
                          "{'execute': 'device_add', 'arguments': "
                          "{'driver': 'mlx4-sim', %s: %s}}",
                          cases[i][0], cases[i][1]),
                      cases[i][2]);
    }
    check_refusal(qtest_qmp_assert_failure_ref(
                      qts, "{'execute': 'device_add', 'arguments': "
                           "{'driver': 'mlx4-sim', 'ports': 3}}"),
                  "ports=3 is out of range");
    qtest_qmp_device_add(qts, "mlx4-sim", "second", "{'model': 'CX3'}");
}

static void test_no_migration(void)
{
    static const char reason[] = "mlx4-sim cannot be migrated or saved";
    g_autoptr(Driver) driver = mlx4_start("");
    QTestState *qts = driver->hca.machine.qts;
    g_autofree char *snapshot = qtest_hmp(qts, "savevm now");

    g_assert_nonnull(strstr(snapshot, reason));
    check_refusal(
        qtest_qmp_assert_failure_ref(
            qts,
            "{'execute': 'migrate', 'arguments': {'uri': 'file:/dev/null'}}"),
        reason);
}

int main(int argc, char **argv)
{
    static const Model cx2 = { ",model=cx2", 0x673c, 1, 9, false };
    static const Model cx3 = { ",model=cx3,ports=2", 0x1003, 2, 42, true };
    static const Model cx3pro = { ",fw-version=2.30.8000", 0x1007, 1, 30,
                                  true };

    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/mlx4/model/cx2", &cx2, test_model);
    g_test_add_data_func("/mlx4/model/cx3", &cx3, test_model);
    g_test_add_data_func("/mlx4/model/cx3pro", &cx3pro, test_model);
    g_test_add_func("/mlx4/hidden-capabilities", test_hidden_capabilities);
    g_test_add_func("/mlx4/unknown-command", test_unknown_command);
    g_test_add_func("/mlx4/command-events", test_command_events);
    g_test_add_func("/mlx4/intx", test_intx);
    g_test_add_func("/mlx4/msix", test_msix);
    g_test_add_func("/mlx4/port-events", test_port_events);
    g_test_add_func("/mlx4/port-settings", test_port_settings);
    g_test_add_func("/mlx4/close-and-reopen", test_close_and_reopen);
    g_test_add_func("/mlx4/wrong-properties", test_wrong_properties);
    g_test_add_func("/mlx4/no-migration", test_no_migration);
    g_test_add_func("/mlx4/internal-error", test_internal_error);
    return g_test_run();
}
