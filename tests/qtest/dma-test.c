/*
 * DMA reaches only RAM that the IOMMU and the bus-master bit allow. All
 * adapters share that path; mlx4-sim stands in for them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "mlx4-driver.h"
#include "qemu/bswap.h"
#include "qemu/units.h"

/* From Intel's VT-d specification. */
#define VTD_BASE             0xfed90000
#define VTD_COMMAND          (VTD_BASE + 0x18)
#define VTD_ROOT             (VTD_BASE + 0x20)
#define VTD_IOTLB            (VTD_BASE + 0xf8)
#define VTD_FAULT_ADDRESS    (VTD_BASE + 0x220)
#define VTD_FAULT_INFO       (VTD_BASE + 0x228)
#define VTD_TRANSLATE        (UINT32_C(1) << 31)
#define VTD_SET_ROOT         (UINT32_C(1) << 30)
#define VTD_FLUSH_ALL        (UINT64_C(9) << 60)
#define VTD_FAULTED          (UINT64_C(1) << 63)
#define VTD_FAULT_IS_READ    (UINT64_C(1) << 62)
#define VTD_CONTEXT_SIZE     16
#define VTD_PRESENT          1
#define VTD_THREE_LEVELS     1
#define VTD_READ             1
#define VTD_WRITE            2
#define VTD_PAGES_IN_A_TABLE 512

#define MAPPED_PAGES (64 * MiB / MACHINE_PAGE)
#define SOURCE       0
#define TARGET       MACHINE_PAGE
#define SIZE         MACHINE_PAGE

/* The leaves of the page table, which lie in a row. */
static uint64_t leaves;

/* A table of @count entries for the pages from @first on. */
static uint64_t new_table(Machine *machine, uint64_t first, size_t count)
{
    g_autofree uint64_t *entries = g_new(uint64_t, count);
    uint64_t table = machine_alloc(machine, count * sizeof(*entries));

    for (size_t i = 0; i < count; i++) {
        stq_le_p(&entries[i], first + i * MACHINE_PAGE + VTD_READ + VTD_WRITE);
    }
    qtest_bufwrite(machine->qts, table, entries, count * sizeof(*entries));
    return table;
}

/* Maps each page to itself. */
static Driver *start_behind_iommu(void)
{
    uint64_t directory, contexts, context, root;
    Machine *machine;
    Driver *driver;

    machine_add_iommu();
    driver = mlx4_start("");
    machine = &driver->hca.machine;
    leaves = new_table(machine, 0, MAPPED_PAGES);
    directory = new_table(machine, leaves, MAPPED_PAGES / VTD_PAGES_IN_A_TABLE);
    contexts = machine_alloc(machine, MACHINE_PAGE);
    context = contexts + (uint64_t)machine->device->devfn * VTD_CONTEXT_SIZE;
    root = machine_alloc(machine, MACHINE_PAGE);
    qtest_writeq(machine->qts, context,
                 new_table(machine, directory, 1) | VTD_PRESENT);
    qtest_writeq(machine->qts, context + sizeof(uint64_t), VTD_THREE_LEVELS);
    qtest_writeq(machine->qts, root, contexts | VTD_PRESENT);
    qtest_writeq(machine->qts, VTD_ROOT, root);
    qtest_writel(machine->qts, VTD_COMMAND, VTD_SET_ROOT);
    qtest_writel(machine->qts, VTD_COMMAND, VTD_TRANSLATE);
    mlx4_open(driver);
    return driver;
}

static void remap(Machine *machine, uint64_t page, unsigned rights)
{
    qtest_writeq(machine->qts, leaves + page / MACHINE_PAGE * sizeof(uint64_t),
                 rights ? page | rights : 0);
    qtest_writeq(machine->qts, VTD_IOTLB, VTD_FLUSH_ALL);
}

static void expect_fault(Machine *machine, uint64_t page, bool read)
{
    g_assert_cmphex(qtest_readq(machine->qts, VTD_FAULT_INFO) &
                        (VTD_FAULTED | VTD_FAULT_IS_READ),
                    ==, VTD_FAULTED | (read ? VTD_FAULT_IS_READ : 0));
    g_assert_cmphex(qtest_readq(machine->qts, VTD_FAULT_ADDRESS), ==, page);
    machine_expect(machine, read ? "unmapped-dma: a DMA read"
                                 : "unmapped-dma: a DMA write");
}

static void post_write(Driver *driver, Queue *qp, const Region *target,
                       uint32_t offset)
{
    mlx4_post_send(driver, qp,
                   mlx4_rdma_wqe(driver, MELLANOX_WQE_WRITE, target->key,
                                 target->start + offset, SOURCE, SIZE));
}

/* A write that works fills every cache on the way. It is then undone. */
static void warm_up(Driver *driver, Queue *qp)
{
    Machine *machine = &driver->hca.machine;
    uint64_t start = driver->region.start;
    Queue peer;

    mlx4_create_pair(driver, qp, &peer, MELLANOX_SERVICE_RC);
    machine_fill(machine, start + SOURCE, SIZE, 1);
    post_write(driver, qp, &driver->region, TARGET);
    mlx4_expect_cqe(driver, &driver->send_cq, qp, MELLANOX_WQE_WRITE);
    machine_check(machine, start + TARGET, SIZE, 1);
    qtest_memset(machine->qts, start + TARGET, 0, SIZE);
}

static void expect_failure(Driver *driver, MellanoxSyndrome syndrome)
{
    WAIT_FOR(mlx4_poll(driver, &driver->send_cq));
    ASSERT_FIELD(driver->send_cq.entry, mlx4_cqe.syndrome, syndrome);
    machine_check_zero(&driver->hca.machine, driver->region.start + TARGET,
                       SIZE);
}

static void test_unmapped_source(void)
{
    g_autoptr(Driver) driver = start_behind_iommu();
    Machine *machine = &driver->hca.machine;
    Queue qp;

    warm_up(driver, &qp);
    remap(machine, driver->region.start + SOURCE, 0);
    post_write(driver, &qp, &driver->region, TARGET);
    expect_failure(driver, MELLANOX_LOCAL_PROT_ERR);
    expect_fault(machine, driver->region.start + SOURCE, true);
}

static void test_protected_target(const void *rights)
{
    g_autoptr(Driver) driver = start_behind_iommu();
    Machine *machine = &driver->hca.machine;
    Queue qp;

    warm_up(driver, &qp);
    remap(machine, driver->region.start + TARGET, GPOINTER_TO_UINT(rights));
    post_write(driver, &qp, &driver->region, TARGET);
    expect_failure(driver, MELLANOX_REMOTE_ACCESS_ERR);
    expect_fault(machine, driver->region.start + TARGET, false);
}

static void test_unmapped_ring(void)
{
    g_autoptr(Driver) driver = start_behind_iommu();
    Machine *machine = &driver->hca.machine;
    Queue qp;

    warm_up(driver, &qp);
    remap(machine, qp.send_address, 0);
    post_write(driver, &qp, &driver->region, TARGET);
    mlx4_expect_queue_event(driver, MELLANOX_EVENT_QP_FATAL, qp.number);
    expect_fault(machine, qp.send_address, true);
}

static void test_no_bus_master(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Machine *machine = &driver->hca.machine;
    Queue qp;

    warm_up(driver, &qp);
    qpci_config_writew(machine->device, PCI_COMMAND, PCI_COMMAND_MEMORY);
    post_write(driver, &qp, &driver->region, TARGET);
    machine_expect(machine, "a DMA read *: bus mastering is off");
    machine_expect(machine, "a DMA write *: bus mastering is off");
    qpci_device_enable(machine->device);
    machine_ignore_log(machine);
    g_assert_false(mlx4_poll(driver, &driver->send_cq));
    machine_check_zero(machine, driver->region.start + TARGET, SIZE);
}

/* The data would reset the adapter in the middle of its own work. */
static void test_write_to(const void *own_register)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Machine *machine = &driver->hca.machine;
    uint64_t reset = driver->hca.registers.addr + MELLANOX_RESET_OFFSET;
    Region region;
    Queue qp;

    warm_up(driver, &qp);
    qtest_writel(machine->qts, driver->region.start + SOURCE, bswap32(1));
    mlx4_describe_region(driver, &region, 1);
    rdma_set(region.mpt, mlx4_mpt.physical, true);
    rdma_set(region.mpt, mlx4_mpt.start, 0);
    rdma_set(region.mpt, mlx4_mpt.length, UINT64_MAX);
    g_assert_cmphex(mlx4_enable_region(driver, &region), ==, MELLANOX_OK);
    region.start = own_register ? reset : MACHINE_NOWHERE;
    post_write(driver, &qp, &region, 0);
    expect_failure(driver, MELLANOX_REMOTE_ACCESS_ERR);
    machine_expect(machine, "a DMA write *: no memory is mapped there");
    g_assert_cmpint(mlx4_query_qp(driver, &qp), ==, MELLANOX_QP_ERROR);
}

static void test_mailboxes_in_a_bar(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Hca *hca = &driver->hca;
    uint64_t hcr = hca->registers.addr + MELLANOX_HCR_OFFSET;

    REFUSED(BAD_PARAM, hca, MGID_HASH, .in_param = hcr);
    machine_expect(&hca->machine, "unmapped-dma: a DMA read");
    hca->out_mailbox = hcr;
    REFUSED(BAD_PARAM, hca, QUERY_FW);
    machine_expect(&hca->machine, "unmapped-dma: a DMA write");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dma/iommu/unmapped-source", test_unmapped_source);
    g_test_add_data_func("/dma/iommu/unmapped-target", NULL,
                         test_protected_target);
    g_test_add_data_func("/dma/iommu/read-only-target",
                         GUINT_TO_POINTER(VTD_READ), test_protected_target);
    g_test_add_func("/dma/iommu/unmapped-ring", test_unmapped_ring);
    g_test_add_func("/dma/no-bus-master", test_no_bus_master);
    g_test_add_data_func("/dma/write-to-a-bar", GUINT_TO_POINTER(true),
                         test_write_to);
    g_test_add_data_func("/dma/write-to-nothing", NULL, test_write_to);
    g_test_add_func("/dma/mailboxes-in-a-bar", test_mailboxes_in_a_bar);
    return g_test_run();
}
