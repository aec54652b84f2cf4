/*
 * mlx4-sim's keys: page lists, windows, fast registration and re-registration.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx4-driver.h"

#define PAGE    MELLANOX_PAGE_SIZE
#define SIZE    100
#define VIRTUAL UINT64_C(0x7f1234560000)

/* Writes the first bytes of the driver's region, and checks where they land. */
static void write_through(Driver *driver, Queue *qp, uint32_t key,
                          uint64_t address, uint64_t dma_address)
{
    machine_fill(&driver->hca.machine, driver->region.start, SIZE, qp->sent);
    mlx4_post_send(
        driver, qp,
        mlx4_rdma_wqe(driver, MELLANOX_WQE_WRITE, key, address, 0, SIZE));
    mlx4_expect_cqe(driver, &driver->send_cq, qp, MELLANOX_WQE_WRITE);
    machine_check(&driver->hca.machine, dma_address, SIZE, qp->sent - 1);
}

static void fail_to_write(Driver *driver, Queue *qp, uint32_t key,
                          uint64_t address)
{
    mlx4_post_send(
        driver, qp,
        mlx4_rdma_wqe(driver, MELLANOX_WQE_WRITE, key, address, 0, SIZE));
    mlx4_expect_error(driver, &driver->send_cq, qp, MELLANOX_REMOTE_ACCESS_ERR,
                      0x88);
}

static void run_local(Driver *driver, Queue *qp, Wqe wqe)
{
    mlx4_post_send(driver, qp, wqe);
    mlx4_expect_cqe(driver, &driver->send_cq, qp,
                    rdma_get(wqe.bytes, mlx4_control.opcode));
}

static Wqe invalidation(uint32_t key)
{
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_LOCAL_INVALIDATE);

    rdma_set(wqe_add(&wqe, mlx4_invalidate_size), mlx4_invalidate.key, key);
    return wqe;
}

static void enable(Driver *driver, Region *region)
{
    g_assert_cmphex(mlx4_enable_region(driver, region), ==, MELLANOX_OK);
}

/* Two pages of 64 KiB in reverse order, and a start inside the first. */
static void test_large_pages(void)
{
    enum {
        SHIFT = 16,
        LARGE = 1 << SHIFT,
        INTO = 0x1234
    };
    g_autoptr(Driver) driver = mlx4_new("");
    Region region;
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    mlx4_describe_region(driver, &region, 2 * LARGE);
    rdma_set(region.mpt, mlx4_mpt.mtt_offset,
             mlx4_map_pages(driver, region.start + LARGE, 1));
    mlx4_map_pages(driver, region.start, 1);
    rdma_set(region.mpt, mlx4_mpt.page_shift, SHIFT);
    rdma_set(region.mpt, mlx4_mpt.start, VIRTUAL + INTO);
    rdma_set(region.mpt, mlx4_mpt.length, LARGE);
    enable(driver, &region);
    write_through(driver, &a, region.key, VIRTUAL + INTO,
                  region.start + LARGE + INTO);
    write_through(driver, &a, region.key, VIRTUAL + LARGE + 1,
                  region.start + 1);
    fail_to_write(driver, &a, region.key, VIRTUAL + INTO - 1);
}

static void test_reserved_key(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    uint64_t source = machine_alloc(&driver->hca.machine, SIZE);
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_WRITE);
    Queue kernel, user;

    mlx4_describe_qp(driver, &kernel, MELLANOX_SERVICE_RC);
    mlx4_describe_qp(driver, &user, MELLANOX_SERVICE_RC);
    rdma_set(kernel.context, mlx4_qp_context.reserved_lkey, true);
    mlx4_connect(driver, &kernel, &user);
    machine_fill(&driver->hca.machine, source, SIZE, 1);
    wqe_add_remote(&wqe, driver->region.key, driver->region.start);
    wqe_add_data(&wqe, rdma_get(driver->caps, mlx4_device_caps.reserved_lkey),
                 source, SIZE);
    run_local(driver, &kernel, wqe);
    machine_check(&driver->hca.machine, driver->region.start, SIZE, 1);
    mlx4_post_send(driver, &user, wqe);
    mlx4_expect_error(driver, &driver->send_cq, &user, MELLANOX_LOCAL_PROT_ERR,
                      0);
}

static Wqe binding(uint32_t key, const Region *region, bool type_2)
{
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_BIND);
    uint8_t *segment = wqe_add(&wqe, mlx4_bind_size);

    rdma_set(segment, mlx4_bind.remote_write, true);
    rdma_set(segment, mlx4_bind.type_2, type_2);
    rdma_set(segment, mlx4_bind.zero_based, type_2);
    rdma_set(segment, mlx4_bind.key, key);
    rdma_set(segment, mlx4_bind.region_key, region->key);
    rdma_set(segment, mlx4_bind.start, region->start + PAGE);
    rdma_set(segment, mlx4_bind.length, SIZE);
    return wqe;
}

static void create_window(Driver *driver, Region *window, bool type_2)
{
    mlx4_describe_region(driver, window, PAGE);
    rdma_set(window->mpt, mlx4_mpt.region, false);
    rdma_set(window->mpt, mlx4_mpt.binds_to_qp, type_2);
    rdma_set(window->mpt, mlx4_mpt.invalidation, type_2 ? UINT64_MAX : 0);
    enable(driver, window);
}

static void test_type_1_window(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Region *region = &driver->region;
    uint64_t start = region->start + PAGE;
    Region window;
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    create_window(driver, &window, false);
    run_local(driver, &b, binding(window.key + 1, region, false));
    write_through(driver, &a, window.key + 1, start, start);
    REFUSED(REG_BOUND, &driver->hca, HW2SW_MPT,
            .modifier = mlx4_mpt_index(region));
    fail_to_write(driver, &a, window.key + 1, start + 1);
    RUN(&driver->hca, HW2SW_MPT, .modifier = mlx4_mpt_index(&window));
    RUN(&driver->hca, HW2SW_MPT, .modifier = mlx4_mpt_index(region));
}

static void test_type_2_window(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    Region window;
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    create_window(driver, &window, true);
    run_local(driver, &b, binding(window.key, &driver->region, true));
    write_through(driver, &a, window.key, 0, driver->region.start + PAGE);
    run_local(driver, &b, invalidation(window.key));
    fail_to_write(driver, &a, window.key, 0);
}

static Wqe registration(Driver *driver, uint32_t key, uint64_t pages,
                        unsigned count)
{
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_FAST_REGISTER);
    uint8_t *segment = wqe_add(&wqe, mlx4_fast_register_size);

    rdma_set(segment, mlx4_fast_register.remote_write, true);
    rdma_set(segment, mlx4_fast_register.local_write, true);
    rdma_set(segment, mlx4_fast_register.key, key);
    rdma_set(segment, mlx4_fast_register.page_list,
             driver->tables[TABLE_MTT] +
                 mlx4_map_pages(driver, pages, count * PAGE));
    rdma_set(segment, mlx4_fast_register.start, VIRTUAL);
    rdma_set(segment, mlx4_fast_register.length, count * PAGE);
    rdma_set(segment, mlx4_fast_register.page_shift, MELLANOX_PAGE_SHIFT);
    return wqe;
}

/* Only @b may register memory. */
static void connect_registrar(Driver *driver, Queue *a, Queue *b)
{
    mlx4_describe_qp(driver, a, MELLANOX_SERVICE_RC);
    mlx4_describe_qp(driver, b, MELLANOX_SERVICE_RC);
    rdma_set(b->context, mlx4_qp_context.reserved_lkey, true);
    rdma_set(b->context, mlx4_qp_context.fast_registration, true);
    mlx4_connect(driver, a, b);
}

static void describe_fast_region(Driver *driver, Region *region)
{
    mlx4_describe_region(driver, region, 2 * PAGE);
    rdma_set(region->mpt, mlx4_mpt.status, MLX4_MPT_FREE);
    rdma_set(region->mpt, mlx4_mpt.fast_registration, true);
    rdma_set(region->mpt, mlx4_mpt.remote_access, true);
    rdma_set(region->mpt, mlx4_mpt.invalidation, UINT64_MAX);
    rdma_set(region->mpt, mlx4_mpt.page_shift, 0);
    rdma_set(region->mpt, mlx4_mpt.mtt_count, 2);
}

static void test_withheld_rights(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    uint64_t page = machine_alloc(&driver->hca.machine, PAGE);
    Region local, permanent;
    Queue a, b;

    describe_fast_region(driver, &local);
    rdma_set(local.mpt, mlx4_mpt.remote_access, false);
    enable(driver, &local);
    connect_registrar(driver, &a, &b);
    mlx4_post_send(driver, &b, registration(driver, local.key, page, 1));
    mlx4_expect_error(driver, &driver->send_cq, &b, MELLANOX_MW_BIND_ERR, 0);

    describe_fast_region(driver, &permanent);
    rdma_set(permanent.mpt, mlx4_mpt.invalidation, 0);
    enable(driver, &permanent);
    connect_registrar(driver, &a, &b);
    run_local(driver, &b, registration(driver, permanent.key, page, 1));
    mlx4_post_send(driver, &b, invalidation(permanent.key));
    mlx4_expect_error(driver, &driver->send_cq, &b, MELLANOX_MW_BIND_ERR, 0);
}

static void test_fast_registration(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    uint64_t pages = machine_alloc(&driver->hca.machine, 8 * PAGE);
    Wqe send = mlx4_wqe(MELLANOX_WQE_SEND_INVALIDATE);
    Region region;
    Queue a, b;

    connect_registrar(driver, &a, &b);
    describe_fast_region(driver, &region);
    enable(driver, &region);

    run_local(driver, &b, registration(driver, region.key, pages, 2));
    write_through(driver, &a, region.key, VIRTUAL + PAGE - 1, pages + PAGE - 1);
    run_local(driver, &b, invalidation(region.key));
    run_local(driver, &b,
              registration(driver, region.key + 1, pages + 4 * PAGE, 1));
    write_through(driver, &a, region.key + 1, VIRTUAL, pages + 4 * PAGE);

    rdma_set(send.bytes, mlx4_control.immediate, region.key + 1);
    mlx4_post_receive(driver, &b, 0, 1);
    run_local(driver, &a, send);
    ASSERT_FIELD(mlx4_expect_cqe(driver, &driver->receive_cq, &b,
                                 MLX4_CQE_SEND_INVALIDATE),
                 mlx4_cqe.immediate, region.key + 1);
    RUN(&driver->hca, QUERY_MPT, .modifier = mlx4_mpt_index(&region));
    ASSERT_FIELD(driver->hca.reply, mlx4_mpt.status, MLX4_MPT_FREE);

    /* More pages than it has MTTs; and on a QP without the right. */
    mlx4_post_send(driver, &b, registration(driver, region.key, pages, 3));
    mlx4_expect_error(driver, &driver->send_cq, &b, MELLANOX_MW_BIND_ERR, 0);
    mlx4_post_send(driver, &a, registration(driver, region.key, pages, 1));
    mlx4_expect_error(driver, &driver->send_cq, &a, MELLANOX_LOCAL_QP_OP_ERR,
                      0x70);
}

static void test_reregistration(void)
{
    g_autoptr(Driver) driver = mlx4_new("");
    QTestState *qts = driver->hca.machine.qts;
    uint64_t moved = machine_alloc(&driver->hca.machine, PAGE);
    uint8_t mpt[mlx4_mpt_size];
    uint64_t entry;
    Region region;
    Queue a, b;

    mlx4_create_pair(driver, &a, &b, MELLANOX_SERVICE_RC);
    mlx4_describe_region(driver, &region, PAGE);
    enable(driver, &region);
    write_through(driver, &a, region.key, region.start, region.start);
    RUN(&driver->hca, HW2SW_MPT, .modifier = mlx4_mpt_index(&region),
        .op_modifier = 1);
    entry =
        driver->tables[TABLE_DMPT] + mlx4_mpt_index(&region) * mlx4_mpt_size;
    qtest_memread(qts, entry, mpt, sizeof(mpt));
    ASSERT_FIELD(mpt, mlx4_mpt.status, MELLANOX_MPT_SOFTWARE);
    rdma_set(mpt, mlx4_mpt.start, VIRTUAL);
    rdma_set(mpt, mlx4_mpt.mtt_offset, mlx4_map_pages(driver, moved, PAGE));
    rdma_set(mpt, mlx4_mpt.status, MLX4_MPT_VALID);
    qtest_memwrite(qts, entry, mpt, sizeof(mpt));
    RUN(&driver->hca, SYNC_TPT);
    write_through(driver, &a, region.key, VIRTUAL, moved);

    /* An entry that nobody marks valid stays gone. */
    RUN(&driver->hca, HW2SW_MPT, .modifier = mlx4_mpt_index(&region),
        .op_modifier = 1);
    RUN(&driver->hca, SYNC_TPT);
    fail_to_write(driver, &a, region.key, VIRTUAL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx4/large-pages", test_large_pages);
    g_test_add_func("/mlx4/reserved-key", test_reserved_key);
    g_test_add_func("/mlx4/type-1-window", test_type_1_window);
    g_test_add_func("/mlx4/type-2-window", test_type_2_window);
    g_test_add_func("/mlx4/fast-registration", test_fast_registration);
    g_test_add_func("/mlx4/reregistration", test_reregistration);
    g_test_add_func("/mlx4/memory/withheld-rights", test_withheld_rights);
    return g_test_run();
}
