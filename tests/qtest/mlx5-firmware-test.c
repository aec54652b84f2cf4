/*
 * mlx5-sim's command queue, life cycle, pages, health and management.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mad.h"
#include "hw/rdma/mlx5/contexts.h"
#include "mlx5-driver.h"
#include "qemu/bswap.h"

#define GENERAL(name) mlx5_general_caps.name
#define CURRENT       1

#define EVENT(type) (UINT64_C(1) << (type))

static void test_probe(void)
{
    g_autoptr(Driver) driver = mlx5_new(",fw-version=12.3.456");

    g_assert_cmphex(qpci_config_readl(driver->machine.device, 0), ==,
                    0x101315b3);
    g_assert_cmpuint(mlx5_get_segment(driver, mlx5_segment.major), ==, 12);
    g_assert_cmpuint(mlx5_get_segment(driver, mlx5_segment.minor), ==, 3);
    g_assert_cmpuint(mlx5_get_segment(driver, mlx5_segment.patch), ==, 456);
    /* The queue's address was written over these. */
    g_assert_cmpuint(mlx5_get_segment(driver, mlx5_segment.log_slots), ==, 5);
    g_assert_cmpuint(mlx5_get_segment(driver, mlx5_segment.log_stride), ==, 6);
    g_assert_cmpuint(driver->uar, >=, MLX5_FIRST_UAR);

    /* A reply that has room to spare ends in zeros. */
    ACCEPTED(driver, QUERY_ADAPTER, .output_size = DRIVER_MAX_MESSAGE);
    ASSERT_FIELD(driver->reply, mlx5_adapter.vendor, MELLANOX_VENDOR_ID);
    for (size_t i = mlx5_adapter_size; i < DRIVER_MAX_MESSAGE; i++) {
        g_assert_cmphex(driver->reply[i], ==, 0);
    }
}

static void test_capabilities(void)
{
    g_autoptr(Driver) driver = mlx5_start(",caps-off=cq-resize");
    uint8_t page[mlx5_general_caps_size];

    mlx5_enable(driver);
    ACCEPTED(driver, QUERY_HCA_CAP, .op_mod = CURRENT);
    memcpy(page, driver->reply, sizeof(page));
    ASSERT_FIELD(page, GENERAL(cq_resize), false);
    ASSERT_FIELD(page, GENERAL(cq_moderation), true);

    rdma_set(page, GENERAL(log_max_qp), 19);
    DENIED(BAD_PARAM, driver, SET_HCA_CAP, MAILBOX(page));
    machine_expect(&driver->machine, "log_max_qp is 19, outside 0 to 18");
    rdma_set(page, GENERAL(log_max_qp), 10);
    rdma_set(page, GENERAL(cq_resize), true);
    ACCEPTED(driver, SET_HCA_CAP, MAILBOX(page));
    ACCEPTED(driver, QUERY_HCA_CAP, .op_mod = CURRENT);
    ASSERT_FIELD(driver->reply, GENERAL(log_max_qp), 10);
    ASSERT_FIELD(driver->reply, GENERAL(cq_resize), false);
    ACCEPTED(driver, QUERY_HCA_CAP);
    ASSERT_FIELD(driver->reply, GENERAL(log_max_qp), 18);

    /* Those of on-demand paging. */
    DENIED(BAD_PARAM, driver, QUERY_HCA_CAP, .op_mod = 2 << 1);
    ACCEPTED(driver, DISABLE_HCA);
    ACCEPTED(driver, ENABLE_HCA);
    ACCEPTED(driver, QUERY_HCA_CAP, .op_mod = CURRENT);
    ASSERT_FIELD(driver->reply, GENERAL(log_max_qp), 18);
    DENIED(BAD_SYS_STATE, driver, INIT_HCA);
    machine_expect(&driver->machine, "SET_ISSI has not chosen");
}

/* Returns the last command's syndrome, which its reason must give. */
static uint32_t expect_reason(Driver *driver, const char *reason)
{
    uint32_t syndrome = rdma_get(driver->slot, mlx5_slot.syndrome);
    g_autofree char *line =
        g_strdup_printf("syndrome 0x%x: %s", syndrome, reason);

    g_assert_cmphex(syndrome, !=, 0);
    machine_expect(&driver->machine, line);
    return syndrome;
}

static void test_refusals(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    uint8_t key[mlx5_mkey_size] = {};
    uint32_t missing;

    DENIED(BAD_RESOURCE, driver, DEALLOC_PD, .number = 0x77);
    missing = expect_reason(driver, "there is no PD 0x77");
    DENIED(BAD_RESOURCE, driver, DEALLOC_PD, .number = 0xabc);
    g_assert_cmphex(expect_reason(driver, "there is no PD 0xabc"), ==, missing);
    DENIED(BAD_RES_STATE, driver, DESTROY_EQ, .number = driver->eq.number);
    g_assert_cmphex(expect_reason(driver, "EQ 0x1 is still in use by 2"), !=,
                    missing);

    DENIED(BAD_INPUT_LEN, driver, CREATE_CQ);
    expect_reason(driver, "the input has 16 bytes, but needs 272");
    DENIED(BAD_OUTPUT_LEN, driver, QUERY_ADAPTER, .output_size = 16);
    expect_reason(driver, "the output has room for 16 bytes, but needs 272");
    DENIED(BAD_PARAM, driver, ACCESS_REG, .op_mod = MLX5_READ_REGISTER,
           .number = 0x9999);
    expect_reason(driver, "register 0x9999 is not implemented");
    DENIED(BAD_OP, driver, SET_ROCE_ADDRESS,
           .input_size = mlx5_roce_address_size);
    expect_reason(driver, "the port has no RoCE");

    rdma_set(key, mlx5_mkey.pd, driver->pd);
    rdma_set(key, mlx5_mkey.qpn, MLX5_ANY_QP);
    ACCEPTED(driver, CREATE_MKEY, MAILBOX(key));
    ACCEPTED(driver, DEALLOC_PD, .number = driver->pd);
    machine_expect(&driver->machine, "use-after-teardown: * valid in PD 0x1");
    DENIED(BAD_RESOURCE, driver, DEALLOC_PD, .number = driver->pd);
    machine_expect(&driver->machine, "use-after-teardown: * PD 0x1 any more");
    DENIED(BAD_SYS_STATE, driver, INIT_HCA);
    machine_expect(&driver->machine, "wrong-state: INIT_HCA * state open");
    g_assert_cmphex(mlx5_execute(driver, &(Message){ .opcode = 0x710 }), ==,
                    MLX5_BAD_OP);
    machine_expect(&driver->machine, "command 0x710 is not implemented");
}

static void expect_undelivered(Driver *driver, Mlx5Delivery delivery,
                               const char *reason)
{
    mlx5_post(driver, 0);
    g_assert_true(mlx5_is_done(driver, 0));
    ASSERT_FIELD(driver->slot, mlx5_slot.delivery, delivery);
    machine_expect(&driver->machine, reason);
}

static void test_delivery(void)
{
    const struct {
        RdmaField field;
        uint64_t value;
        Mlx5Delivery delivery;
        const char *reason;
    } cases[] = {
        { mlx5_slot.type, 3, MLX5_BAD_DESCRIPTOR, "its type is 3" },
        { mlx5_slot.token, 1, MLX5_BAD_TOKEN, "input block 0 has token" },
        { mlx5_slot.input_length, 4, MLX5_BAD_INPUT_LENGTH, "input has 4" },
        { mlx5_slot.input_length, UINT32_MAX, MLX5_BAD_INPUT_LENGTH,
          "input has 4294967295" },
        { mlx5_slot.output_length, UINT32_MAX, MLX5_BAD_OUTPUT_LENGTH,
          "output has 4294967295" },
        { mlx5_slot.input_pointer, 8, MLX5_BAD_INPUT_POINTER, "misaligned" },
        { mlx5_slot.output_pointer, 8, MLX5_BAD_OUTPUT_POINTER, "misaligned" },
    };
    g_autoptr(Driver) driver = mlx5_new("");
    Message message = { MLX5_OP_ALLOC_PD, .input_size = 2 * MLX5_BLOCK_DATA };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        mlx5_prepare(driver, &message);
        rdma_set(driver->slot, cases[i].field, cases[i].value);
        expect_undelivered(driver, cases[i].delivery, cases[i].reason);
    }
    /* A chain that leads back to its start. */
    mlx5_prepare(driver, &message);
    qtest_writeq(driver->machine.qts,
                 driver->input_chain + MLX5_BLOCK_DATA + mlx5_link.next.offset,
                 bswap64(driver->input_chain));
    expect_undelivered(driver, MLX5_BAD_BLOCK_NUMBER,
                       "input block 1 has the number 0");

    /* None of them ran. */
    ACCEPTED(driver, ALLOC_PD);
    g_assert_cmpuint(mlx5_created_number(driver), ==, driver->pd + 1);
    mlx5_set_segment(driver, mlx5_segment.doorbell, 1);
    machine_expect(&driver->machine, "dead-doorbell: * driver still owns it");
}

static void expect_slots(Driver *driver, Ring *eq, uint32_t slots)
{
    ASSERT_FIELD(mlx5_expect_event(driver, eq, MELLANOX_EVENT_COMMAND),
                 mlx5_command_eqe.slots, slots);
}

static void test_command_events(void)
{
    g_autoptr(Driver) driver = mlx5_new(",fault=hang-command:NOP:nth=2");
    Message nop = { .opcode = MLX5_OP_NOP };
    Ring eq;

    mlx5_create_eq(driver, &eq, 1, EVENT(MELLANOX_EVENT_COMMAND));
    g_assert_false(mlx5_poll(driver, &eq));
    ACCEPTED(driver, NOP);
    expect_slots(driver, &eq, 1);

    /* A command that hangs holds its own slot, and no other. */
    mlx5_prepare(driver, &nop);
    mlx5_post(driver, 5);
    for (unsigned slot = 29; slot < 32; slot++) {
        mlx5_post(driver, slot);
        expect_slots(driver, &eq, 1U << slot);
    }
    g_assert_false(mlx5_is_done(driver, 5));
    mlx5_post(driver, 5);
    machine_expect(&driver->machine, "wrong-state: command slot 5 * still in");

    ACCEPTED(driver, DESTROY_EQ, .number = eq.number);
    g_assert_false(mlx5_poll(driver, &eq));
}

static uint32_t take_pages(Driver *driver, uint32_t count)
{
    uint8_t input[mlx5_page_count_size] = {};

    rdma_set(input, mlx5_page_count.pages, count);
    ACCEPTED(driver, MANAGE_PAGES, .op_mod = MLX5_TAKE, MAILBOX(input),
             .output_size = MLX5_HEADER_SIZE + count * sizeof(uint64_t));
    return rdma_get(driver->reply, mlx5_returned_pages.returned);
}

static void test_startup_pages(void)
{
    g_autoptr(Driver) driver = mlx5_start("");
    uint8_t twice[MLX5_HEADER_SIZE + 2 * sizeof(uint64_t)] = {};
    uint64_t first;
    uint32_t count;

    mlx5_enable(driver);
    ACCEPTED(driver, QUERY_PAGES, .op_mod = MLX5_BOOT_PAGES);
    count = rdma_get(driver->reply, mlx5_page_count.pages);
    first = mlx5_give_pages(driver, count);
    DENIED(NO_RESOURCES, driver, INIT_HCA);
    expect_reason(driver, "the firmware has 6 of the * pages it asked for");

    rdma_set(twice, mlx5_page_count.pages, 2);
    mlx5_list_pages(driver, twice + MLX5_HEADER_SIZE, MELLANOX_PAGE_SIZE);
    stq_be_p(twice + MLX5_HEADER_SIZE + sizeof(uint64_t), first);
    DENIED(BAD_PARAM, driver, MANAGE_PAGES, .op_mod = MLX5_GIVE,
           MAILBOX(twice));
    expect_reason(driver, "page * is the firmware's already");

    g_assert_cmpuint(take_pages(driver, count + 2), ==, count);
    for (size_t i = 0; i < count; i++) {
        g_assert_cmphex(
            ldq_be_p(driver->reply + MLX5_HEADER_SIZE + i * sizeof(uint64_t)) -
                first,
            <, (uint64_t)count * MELLANOX_PAGE_SIZE);
    }
    mlx5_give_pages(driver, 3);
    ACCEPTED(driver, DISABLE_HCA);
    machine_expect(&driver->machine, "leaked-object: * still has 3 pages");
}

static int32_t expect_page_request(Driver *driver, Ring *eq)
{
    return rdma_get(mlx5_expect_event(driver, eq, MLX5_EVENT_PAGE_REQUEST),
                    mlx5_page_eqe.pages);
}

static void test_page_requests(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    int32_t count;
    Ring eq;

    mlx5_create_eq(driver, &eq, 2, EVENT(MLX5_EVENT_PAGE_REQUEST));
    g_assert_false(mlx5_poll(driver, &eq));
    g_assert_cmpuint(take_pages(driver, 1), ==, 0);
    for (int i = 0; i < 40; i++) {
        ACCEPTED(driver, ALLOC_PD);
    }
    count = expect_page_request(driver, &eq);
    g_assert_cmpint(count, >, 0);
    g_assert_false(mlx5_poll(driver, &eq));

    mlx5_give_pages(driver, count + 100);
    g_assert_cmpint(expect_page_request(driver, &eq), ==, -100);
    g_assert_cmpuint(take_pages(driver, 100), ==, 100);
    g_assert_false(mlx5_poll(driver, &eq));
}

static void test_teardown(void)
{
    g_autoptr(Driver) driver = mlx5_new("");

    ACCEPTED(driver, DESTROY_CQ, .number = driver->send_cq.number);
    ACCEPTED(driver, TEARDOWN_HCA);
    machine_expect(&driver->machine, "leaked-object: * CQ 0x2 is still alive");
    machine_expect(&driver->machine, "leaked-object: * EQ 0x1 is still alive");
    machine_expect(&driver->machine, "leaked-object: * PD 0x1 is still alive");
    machine_expect(&driver->machine, "leaked-object: * UAR 0x4 is still alive");
    mlx5_reset(driver);
    mlx5_open(driver);
    ACCEPTED(driver, TEARDOWN_HCA, .number = MLX5_TEARDOWN_BY_FORCE);
    mlx5_open(driver);
    /* As a crash kernel does. */
    mlx5_open(driver);
    g_assert_cmpuint(driver->pd, ==, 1);
}

static bool beats(Driver *driver)
{
    uint64_t before = mlx5_get_segment(driver, mlx5_segment.health_counter);

    qtest_clock_step(driver->machine.qts, RDMA_SECOND);
    return mlx5_get_segment(driver, mlx5_segment.health_counter) != before;
}

static void test_death(const void *action)
{
    g_autofree char *fault =
        g_strdup_printf(",fault=%s:NOP:nth=1", (const char *)action);
    g_autoptr(Driver) driver = mlx5_new(fault);
    bool tells = g_str_equal(action, "firmware-error");

    g_assert_true(beats(driver));
    mlx5_prepare(driver, &(Message){ .opcode = MLX5_OP_NOP });
    mlx5_post(driver, 0);
    mlx5_post(driver, 1);
    g_assert_false(mlx5_is_done(driver, 0));
    g_assert_false(mlx5_is_done(driver, 1));
    g_assert_false(beats(driver));
    g_assert_cmpuint(mlx5_get_segment(driver, mlx5_segment.health_syndrome), ==,
                     tells);
    g_assert_cmpuint(mlx5_get_segment(driver, mlx5_segment.wants_reset), ==,
                     tells);

    mlx5_reset(driver);
    g_assert_cmpuint(mlx5_get_segment(driver, mlx5_segment.health_syndrome), ==,
                     0);
    g_assert_true(beats(driver));
    mlx5_open(driver);
}

static void test_clock(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    uint64_t before = mlx5_get_segment(driver, mlx5_segment.clock);

    ACCEPTED(driver, QUERY_HCA_CAP);
    qtest_clock_step(driver->machine.qts, 100 * RDMA_SECOND);
    g_assert_cmpuint(mlx5_get_segment(driver, mlx5_segment.clock) - before, ==,
                     rdma_get(driver->reply, GENERAL(device_frequency_khz)) *
                         100 * 1000);
}

static void test_management(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    uint8_t description[mlx5_node_description_size] = {};
    uint8_t data[IB_SMP_DATA_SIZE] = {};
    const uint8_t *event;

    mlx5_set_port_info(driver, ib_port_info.lid, 9);
    event = mlx5_expect_event(driver, &driver->eq, MELLANOX_EVENT_PORT_CHANGE);
    ASSERT_FIELD(event, mlx5_port_eqe.subtype, MLX5_PORT_LID_CHANGED);
    ASSERT_FIELD(event, mlx5_port_eqe.port, 1);
    ACCEPTED(driver, QUERY_HCA_VPORT_CONTEXT);
    ASSERT_FIELD(driver->reply, mlx5_hca_vport_context.lid, 9);

    memcpy(description + MLX5_HEADER_SIZE, "left", sizeof("left"));
    ACCEPTED(driver, ACCESS_REG, .op_mod = MLX5_WRITE_REGISTER,
             .number = MLX5_NODE_DESCRIPTION, MAILBOX(description));
    mlx5_local_smp(driver, IB_METHOD_GET, IB_SMP_NODE_DESCRIPTION, 0, data);
    g_assert_cmpstr((char *)data, ==, "left");
    DENIED(BAD_PARAM, driver, MAD_IFC, .input_size = mlx5_mad_size);
    expect_reason(driver, "the port is 0, outside 1 to 1");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx5/probe", test_probe);
    g_test_add_func("/mlx5/capabilities", test_capabilities);
    g_test_add_func("/mlx5/refusals", test_refusals);
    g_test_add_func("/mlx5/delivery", test_delivery);
    g_test_add_func("/mlx5/command-events", test_command_events);
    g_test_add_func("/mlx5/startup-pages", test_startup_pages);
    g_test_add_func("/mlx5/page-requests", test_page_requests);
    g_test_add_func("/mlx5/teardown", test_teardown);
    g_test_add_data_func("/mlx5/firmware-error", "firmware-error", test_death);
    g_test_add_data_func("/mlx5/firmware-stop", "firmware-stop", test_death);
    g_test_add_func("/mlx5/clock", test_clock);
    g_test_add_func("/mlx5/management", test_management);
    return g_test_run();
}
