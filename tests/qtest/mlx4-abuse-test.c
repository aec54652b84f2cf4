/*
 * mlx4-sim under a hostile guest, and reset and unplugged in the middle of
 * work.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "mlx4-driver.h"
#include "qemu/units.h"

#define QPC(name) mlx4_qp_context.name

/* The device is as good as new after a reset. */
static void check_recovery(Driver *driver)
{
    Machine *machine = &driver->hca.machine;
    Queue a, b;

    hca_reset(&driver->hca);
    machine_ignore_log(machine);
    mlx4_open(driver);
    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    machine_fill(machine, driver->region.start, 2000, 1);
    mlx4_post_receive(driver, &b, 2000, 2000);
    mlx4_post_send(driver, &a, mlx4_send_wqe(driver, 0, 2000));
    mlx4_expect_cqe(driver, &driver->receive_cq, &b, MLX4_CQE_SEND);
    machine_check(machine, driver->region.start + 2000, 2000, 1);
}

/* Sends @context with one field at its largest, and expects that to be named.
 */
static void refuse_largest(Driver *driver, MellanoxOpcode opcode,
                           uint32_t number, const uint8_t *context, size_t size,
                           RdmaField field)
{
    g_autofree uint8_t *changed = g_memdup2(context, size);
    Command command = { .opcode = opcode,
                        .modifier = number,
                        .input = changed,
                        .input_size = size };

    rdma_set(changed, field, UINT64_MAX);
    g_assert_cmphex(hca_execute(&driver->hca, &command), ==,
                    MELLANOX_BAD_PARAM);
    machine_expect(&driver->hca.machine, field.name);
}

#define REFUSE_LARGEST(name, number, context, field)                           \
    refuse_largest(driver, MELLANOX_##name, number, context, sizeof(context),  \
                   field)

static void test_table_limits(void)
{
    g_autoptr(Driver) driver = mlx4_start("");
    uint8_t parameters[mlx4_hca_size];
    uint8_t mapping[mellanox_mapping_size] = {};

    mlx4_run_firmware(driver, parameters);
    REFUSE_LARGEST(INIT_HCA, 0, parameters, mlx4_hca.log_qps);
    REFUSE_LARGEST(INIT_HCA, 0, parameters, mlx4_hca.log_mpts);
    REFUSE_LARGEST(INIT_HCA, 0, parameters, mlx4_hca.log_mcg_entry_size);
    REFUSE_LARGEST(INIT_HCA, 0, parameters, mlx4_hca.log_mcg_hash_size);
    REFUSE_LARGEST(INIT_HCA, 0, parameters, mlx4_hca.log_uar_pages);
    REFUSED(BAD_PARAM, &driver->hca, MAP_ICM, .modifier = 257,
            MAILBOX(mapping));
    REFUSED(BAD_PARAM, &driver->hca, UNMAP_ICM, .modifier = UINT32_MAX);
    rdma_set(mapping, mellanox_mapping.icm_address,
             rdma_get(driver->caps, mlx4_device_caps.max_icm_size));
    REFUSED(BAD_PARAM, &driver->hca, MAP_ICM, .modifier = 1, MAILBOX(mapping));
    machine_expect(&driver->hca.machine, "the ICM address is");
    rdma_set(mapping, mellanox_mapping.log_pages, 63);
    REFUSED(EXCEED_LIM, &driver->hca, MAP_ICM, .modifier = 1, MAILBOX(mapping));
    check_recovery(driver);
}

static void test_object_limits(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    uint8_t group[mellanox_group_size] = {};
    uint8_t context[mlx4_cq_context_size];
    Region region;
    Ring ring;
    Queue qp;

    mlx4_describe_cq(driver, &ring, 2, context);
    REFUSE_LARGEST(SW2HW_CQ, ring.number, context, mlx4_cq_context.log_size);
    REFUSE_LARGEST(SW2HW_CQ, ring.number, context, mlx4_cq_context.log_pages);
    REFUSE_LARGEST(SW2HW_CQ, ring.number, context, mlx4_cq_context.uar);
    REFUSED(BAD_RESOURCE, &driver->hca, SW2HW_CQ, .modifier = 1,
            MAILBOX(context));
    mlx4_describe_eq(driver, &ring, 5, 2, context);
    REFUSE_LARGEST(SW2HW_EQ, ring.number, context, mlx4_eq_context.log_size);
    REFUSE_LARGEST(SW2HW_EQ, ring.number, context, mlx4_eq_context.vector);
    mlx4_describe_qp(driver, &qp, MELLANOX_SERVICE_RC);
    REFUSE_LARGEST(RST2INIT_QP, qp.number, qp.context, QPC(service));
    REFUSE_LARGEST(RST2INIT_QP, qp.number, qp.context, QPC(sq_log_size));
    REFUSE_LARGEST(RST2INIT_QP, qp.number, qp.context, QPC(sq_log_stride));
    REFUSE_LARGEST(RST2INIT_QP, qp.number, qp.context, QPC(rq_log_stride));
    RUN(&driver->hca, RST2INIT_QP, .modifier = qp.number, MAILBOX(qp.context));
    REFUSE_LARGEST(INIT2RTR_QP, qp.number, qp.context, QPC(mtu));
    REFUSE_LARGEST(WRITE_MCG, 0, group, mellanox_group.member_count);
    REFUSED(BAD_INDEX, &driver->hca, READ_MCG,
            .modifier = 1 << DRIVER_LOG_MCGS);
    mlx4_describe_region(driver, &region, 1);
    rdma_set(region.mpt, mlx4_mpt.length, UINT64_MAX);
    g_assert_cmphex(mlx4_enable_region(driver, &region), ==,
                    MELLANOX_BAD_PARAM);
    machine_expect(&driver->hca.machine, "wraps around");
}

/* Addresses are left alone: DMA must not hit this driver's own mailboxes. */
static void post_mutant(Driver *driver, GRand *random, Queue *qp)
{
    Wqe wqe = mlx4_wqe(g_rand_int_range(random, 0, MELLANOX_WQE_OPCODE_COUNT));

    if (g_rand_boolean(random)) {
        wqe_add_remote(&wqe, driver->region.key, driver->region.start);
    }
    while (g_rand_int_range(random, 0, 3) && wqe.size < sizeof(wqe.bytes) / 2) {
        wqe_add_data(&wqe, driver->region.key, driver->region.start, 8);
    }
    flip_bits(random, wqe.bytes, wqe.size);
    mlx4_post_send(driver, qp, wqe);
}

static void run_mutant_command(Driver *driver, GRand *random, Queue *qp)
{
    uint8_t context[mlx4_qp_context_size];
    Command command = {
        .opcode =
            g_rand_int_range(random, MELLANOX_INIT_PORT, MELLANOX_SET_NODE + 1),
        .modifier =
            g_rand_boolean(random)
                ? qp->number
                : (uint32_t)g_rand_int_range(random, 0, driver->next_number),
        .op_modifier = g_rand_int_range(random, 0, 3),
        MAILBOX(context),
    };

    memcpy(context, qp->context, sizeof(context));
    rdma_set(context, QPC(optional_parameters), g_rand_int(random));
    flip_bits(random, context, sizeof(context));
    hca_execute(&driver->hca, &command);
}

/* Each round damages a working set-up at random. The seeds are fixed. */
static void test_mutations(void)
{
    static const MellanoxService services[] = { MELLANOX_SERVICE_RC,
                                                MELLANOX_SERVICE_UC,
                                                MELLANOX_SERVICE_UD,
                                                MELLANOX_SERVICE_XRC };

    for (unsigned seed = 0; seed < (g_test_slow() ? 24 : 4); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Driver) driver = mlx4_new("");
        Queue qps[8];

        for (size_t i = 0; i < ARRAY_SIZE(qps); i += 2) {
            mlx4_create_pair(driver, &qps[i], &qps[i + 1], services[i / 2]);
        }
        for (unsigned step = 0; step < 200; step++) {
            Queue *qp = &qps[g_rand_int_range(random, 0, ARRAY_SIZE(qps))];

            mlx4_post_receive(driver, qp, 0, 64);
            post_mutant(driver, random, qp);
            run_mutant_command(driver, random, qp);
        }
        check_recovery(driver);
    }
}

static void test_odd_accesses(void)
{
    static const unsigned places[] = { MELLANOX_HCR_OFFSET,
                                       MLX4_ERROR_BUFFER_OFFSET };
    g_autoptr(Driver) driver = mlx4_new("");
    QPCIDevice *device = driver->hca.machine.device;

    for (int offset = -8; offset < 0x48; offset++) {
        for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
            qpci_io_readq(device, driver->hca.registers, places[i] + offset);
            qpci_io_writeb(device, driver->hca.registers, places[i] + offset,
                           0xff);
            qpci_io_writeq(device, driver->hca.registers, places[i] + offset,
                           UINT64_MAX);
        }
        qpci_io_writeq(device, driver->hca.uars, MELLANOX_PAGE_SIZE + offset,
                       UINT64_MAX);
        qpci_io_writeq(device, driver->hca.uars,
                       MELLANOX_PAGE_SIZE + MLX4_EQ_DOORBELLS + offset,
                       UINT64_MAX);
    }
    check_recovery(driver);
}

/* Long writes between two ports, then a send that retries for ever. */
static void start_traffic(Driver *driver)
{
    enum {
        SIZE = 16 << 20
    };
    Region region;
    Queue a, b;

    mlx4_activate_ports(driver);
    mlx4_describe_region(driver, &region, SIZE);
    g_assert_cmphex(mlx4_enable_region(driver, &region), ==, MELLANOX_OK);
    mlx4_describe_qp(driver, &a, MELLANOX_SERVICE_RC);
    mlx4_describe_qp(driver, &b, MELLANOX_SERVICE_RC);
    rdma_set(b.context, QPC(port_index), 1);
    mlx4_connect(driver, &a, &b);
    for (unsigned i = 1; i < DRIVER_WQ_SIZE; i++) {
        Wqe wqe = mlx4_wqe(MELLANOX_WQE_WRITE);

        wqe_add_remote(&wqe, region.key, region.start);
        wqe_add_data(&wqe, region.key, region.start, SIZE);
        mlx4_write_send(driver, &a, wqe);
    }
    mlx4_post_send(driver, &a, mlx4_wqe(MELLANOX_WQE_SEND));
    mlx4_expect_cqe(driver, &driver->send_cq, &a, MELLANOX_WQE_WRITE);
}

static void test_reset_under_traffic(void)
{
    g_autoptr(Driver) driver = mlx4_new(",ports=2");
    Ring cq;

    start_traffic(driver);
    hca_reset(&driver->hca);
    cq = driver->send_cq;
    qtest_memset(driver->hca.machine.qts, cq.address, 0, cq.size * cq.stride);
    check_recovery(driver);
    machine_check_zero(&driver->hca.machine, cq.address, cq.size * cq.stride);
}

static void test_function_reset_under_traffic(void)
{
    g_autoptr(Driver) driver = mlx4_new(",ports=2");
    QPCIDevice *device = driver->hca.machine.device;
    uint8_t express = qpci_find_capability(device, PCI_CAP_ID_EXP, 0);
    Ring cq;

    start_traffic(driver);
    qpci_config_writew(device, express + PCI_EXP_DEVCTL,
                       PCI_EXP_DEVCTL_BCR_FLR);
    cq = driver->send_cq;
    qtest_memset(driver->hca.machine.qts, cq.address, 0,
                 (size_t)cq.size * cq.stride);
    qpci_device_enable(device);
    hca_attach(&driver->hca);
    /* A probe is refused unless the firmware has stopped. */
    mlx4_open(driver);
    machine_check_zero(&driver->hca.machine, cq.address,
                       (size_t)cq.size * cq.stride);
}

/* A gibibyte, in which each page is the same memory. */
static void add_huge_region(Driver *driver, Region *region)
{
    enum {
        PAGE_SHIFT = 24
    };
    uint64_t page = machine_alloc(&driver->hca.machine, 1 << PAGE_SHIFT);

    mlx4_describe_region(driver, region, 1);
    rdma_set(region->mpt, mlx4_mpt.start, 0);
    rdma_set(region->mpt, mlx4_mpt.length, GiB);
    rdma_set(region->mpt, mlx4_mpt.page_shift, PAGE_SHIFT);
    rdma_set(region->mpt, mlx4_mpt.mtt_offset, mlx4_map_pages(driver, page, 1));
    for (unsigned i = 1; i < GiB >> PAGE_SHIFT; i++) {
        mlx4_map_pages(driver, page, 1);
    }
    g_assert_cmphex(mlx4_enable_region(driver, region), ==, MELLANOX_OK);
}

/* The adapter's thread never runs out of work, and must share the lock. */
static void test_monitor_under_load(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Queue senders[32];
    Region region;
    Queue peer;

    add_huge_region(driver, &region);
    for (Queue *qp = senders; qp < senders + ARRAY_SIZE(senders); qp++) {
        Wqe wqe = mlx4_wqe(MELLANOX_WQE_WRITE);

        mlx4_create_pair(driver, qp, &peer, MELLANOX_SERVICE_RC);
        wqe_add_remote(&wqe, region.key, 0);
        wqe_add_data(&wqe, region.key, 0, GiB);
        mlx4_write_send(driver, qp, wqe);
    }
    for (Queue *qp = senders; qp < senders + ARRAY_SIZE(senders); qp++) {
        mlx4_ring_send(driver, qp->number, DRIVER_UAR);
    }
    for (unsigned i = 0; i < 20; i++) {
        qtest_qmp_assert_success(driver->hca.machine.qts,
                                 "{'execute': 'query-status'}");
    }
    /* The QPs take turns, so none ends before nearly all 32 GiB have moved. */
    g_assert_false(mlx4_poll(driver, &driver->send_cq));
    g_assert_cmpint(mlx4_query_qp(driver, senders), ==, MELLANOX_QP_RTS);
}

static void test_unplug_under_traffic(void)
{
    g_autoptr(Driver) driver = mlx4_new(",ports=2");
    Machine *machine = &driver->hca.machine;

    start_traffic(driver);
    machine_replug(machine, "mlx4-sim", "cx3pro");
    hca_attach(&driver->hca);
    check_recovery(driver);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx4/table-limits", test_table_limits);
    g_test_add_func("/mlx4/object-limits", test_object_limits);
    g_test_add_func("/mlx4/mutations", test_mutations);
    g_test_add_func("/mlx4/odd-accesses", test_odd_accesses);
    g_test_add_func("/mlx4/reset-under-traffic", test_reset_under_traffic);
    g_test_add_func("/mlx4/unplug-under-traffic", test_unplug_under_traffic);
    g_test_add_func("/mlx4/function-reset-under-traffic",
                    test_function_reset_under_traffic);
    g_test_add_func("/mlx4/monitor-under-load", test_monitor_under_load);
    return g_test_run();
}
