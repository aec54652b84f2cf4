/*
 * mlx5-sim under a hostile guest, and reset and unplugged with objects alive.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "hw/rdma/mlx5/contexts.h"
#include "mlx5-driver.h"
#include "qemu/bswap.h"

#define WORD 4

/* The device is as good as new after a reset. */
static void check_recovery(Driver *driver)
{
    mlx5_reset(driver);
    machine_ignore_log(&driver->machine);
    mlx5_open(driver);
    g_assert_cmpuint(driver->pd, ==, 1);
    mlx5_generate_event(driver, &driver->eq);
    mlx5_expect_event(driver, &driver->eq, DRIVER_EVENT);
}

static void refuse_largest(Driver *driver, Mlx5Opcode opcode,
                           RingMessage message, RdmaField field,
                           Mlx5Status status, const char *reason)
{
    rdma_set(message.bytes, field, UINT64_MAX);
    g_assert_cmphex(mlx5_execute(driver, &(Message){ .opcode = opcode,
                                                     MAILBOX(message.bytes) }),
                    ==, status);
    machine_expect(&driver->machine, reason ?: field.name);
}

#define REFUSE_LARGEST(name, field, status, reason)                            \
    refuse_largest(driver, MLX5_OP_##name, message, field, MLX5_##status,      \
                   reason)

static void test_ring_limits(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    Ring ring;
    RingMessage message = mlx5_describe_cq(driver, &ring, 2);

    REFUSE_LARGEST(CREATE_CQ, mlx5_arguments.uid, BAD_PARAM, NULL);
    REFUSE_LARGEST(CREATE_CQ, mlx5_cq.log_size, BAD_PARAM, NULL);
    REFUSE_LARGEST(CREATE_CQ, mlx5_cq.entry_size, BAD_PARAM, NULL);
    REFUSE_LARGEST(CREATE_CQ, mlx5_cq.collapsed, BAD_PARAM, NULL);
    REFUSE_LARGEST(CREATE_CQ, mlx5_cq.compressed, BAD_PARAM, NULL);
    REFUSE_LARGEST(CREATE_CQ, mlx5_cq.eqn, BAD_RESOURCE, "there is no EQ");
    REFUSE_LARGEST(CREATE_CQ, mlx5_cq.uar, BAD_RESOURCE, "there is no UAR");
    rdma_set(message.bytes, mlx5_cq.log_size, 22);
    DENIED(BAD_INPUT_LEN, driver, CREATE_CQ, MAILBOX(message.bytes));
    machine_expect(&driver->machine, "needs 524288 from offset 0x110");

    message = mlx5_describe_eq(driver, &ring, 2, 0);
    REFUSE_LARGEST(CREATE_EQ, mlx5_eq.log_size, BAD_PARAM, NULL);
    REFUSE_LARGEST(CREATE_EQ, mlx5_eq.vector, BAD_PARAM, NULL);
    REFUSE_LARGEST(CREATE_EQ, mlx5_eq.uar, BAD_RESOURCE, "there is no UAR");
    for (unsigned i = 2; i < 256; i++) {
        ACCEPTED(driver, CREATE_EQ, MAILBOX(message.bytes));
    }
    DENIED(EXCEED_LIM, driver, CREATE_EQ, MAILBOX(message.bytes));

    /* No refused CQ still holds the first EQ, and its number is used again. */
    ACCEPTED(driver, DESTROY_CQ, .number = driver->send_cq.number);
    ACCEPTED(driver, DESTROY_CQ, .number = driver->receive_cq.number);
    ACCEPTED(driver, DESTROY_EQ, .number = driver->eq.number);
    ACCEPTED(driver, CREATE_EQ, MAILBOX(message.bytes));
    g_assert_cmpuint(mlx5_created_number(driver), ==, driver->eq.number);
}

/* Only this context has room for pages of more than 2^64 bytes. */
static void test_xrc_srq_page_size(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    RingMessage message = {};

    ACCEPTED(driver, ALLOC_XRCD);
    rdma_set(message.bytes, mlx5_xrc_srq.xrc_domain,
             mlx5_created_number(driver));
    rdma_set(message.bytes, mlx5_xrc_srq.pd, driver->pd);
    rdma_set(message.bytes, mlx5_xrc_srq.cqn, driver->receive_cq.number);
    mlx5_list_pages(driver, message.bytes + mlx5_xrc_srq_size, MACHINE_PAGE);
    REFUSE_LARGEST(CREATE_XRC_SRQ, mlx5_xrc_srq.log_page_size, BAD_PARAM, NULL);
    ACCEPTED(driver, CREATE_XRC_SRQ, MAILBOX(message.bytes));
}

static unsigned set_source(Driver *driver, unsigned index, uint64_t mac)
{
    static const uint8_t gid[16] = { 0xfe, 0x80 };
    uint8_t input[mlx5_roce_address_size] = {};

    rdma_set(input, mlx5_roce_address.index, index);
    rdma_set_bytes(input, mlx5_roce_address.gid, gid);
    rdma_set(input, mlx5_roce_address.mac, mac);
    return mlx5_execute(driver, &(Message){ .opcode = MLX5_OP_SET_ROCE_ADDRESS,
                                            MAILBOX(input) });
}

/* The port holds 128 MAC addresses, and one of them is the netdev's. */
static void test_source_mac_limit(void)
{
    g_autoptr(Driver) driver = mlx5_new(",link=eth");
    const uint64_t first = UINT64_C(0x020000000100);
    const unsigned last = 127;

    for (unsigned index = 0; index < last; index++) {
        g_assert_cmphex(set_source(driver, index, first + index), ==, MLX5_OK);
    }
    g_assert_cmphex(set_source(driver, last, first + last), ==,
                    MLX5_NO_RESOURCES);
    machine_expect(&driver->machine, "room for 127 MAC addresses");
    g_assert_cmphex(set_source(driver, 0, first + last), ==, MLX5_OK);
    g_assert_cmphex(set_source(driver, last, first + last), ==, MLX5_OK);
}

static void test_page_limits(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    uint8_t input[MLX5_HEADER_SIZE + sizeof(uint64_t)] = {};

    rdma_set(input, mlx5_page_count.pages, UINT32_MAX);
    DENIED(BAD_INPUT_LEN, driver, MANAGE_PAGES, .op_mod = MLX5_GIVE,
           MAILBOX(input));
    mlx5_give_pages(driver, 8);
    ACCEPTED(driver, MANAGE_PAGES, .op_mod = MLX5_TAKE, MAILBOX(input),
             .output_size = sizeof(input));
    ASSERT_FIELD(driver->reply, mlx5_returned_pages.returned, 1);

    rdma_set(input, mlx5_page_count.pages, 1);
    stq_be_p(input + MLX5_HEADER_SIZE, MACHINE_NOWHERE);
    DENIED(BAD_PARAM, driver, MANAGE_PAGES, .op_mod = MLX5_GIVE,
           MAILBOX(input));
    machine_expect(&driver->machine, "unmapped-dma");
    machine_expect(&driver->machine, "is out of reach");
}

/*
 * Mostly zeros and the numbers of the first objects, so that some commands get
 * past their checks. No address made of these hits the driver's own memory.
 */
static uint32_t plausible_word(GRand *random)
{
    static const uint32_t words[] = {
        1, 1, 1, 2, MLX5_FIRST_UAR, 0x40, 0x41, 0xffffff, UINT32_MAX
    };

    return g_rand_boolean(random)
               ? 0
               : words[g_rand_int_range(random, 0, ARRAY_SIZE(words))];
}

static void test_every_opcode(const void *properties)
{
    static const unsigned families[][2] = {
        { MLX5_OP_CREATE_MKEY, 4 },    { MLX5_OP_CREATE_EQ, 4 },
        { MLX5_OP_CREATE_CQ, 4 },      { MLX5_OP_CREATE_QP, 0x10 },
        { MLX5_OP_CREATE_XRC_SRQ, 4 }, { MLX5_OP_QUERY_VPORT_STATE, 0x24 },
        { MLX5_OP_ALLOC_PD, 0x2c },    { MLX5_OP_CREATE_TIR, 0x3d },
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Driver) driver = mlx5_new(properties);
    uint8_t input[2 * MLX5_BLOCK_DATA];
    unsigned accepted = 0;

    for (unsigned round = 0; round < (g_test_slow() ? 40 : 3); round++) {
        for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
            for (unsigned step = 0; step < families[i][1]; step++) {
                for (size_t at = 2 * WORD; at < sizeof(input); at += WORD) {
                    stl_be_p(input + at, plausible_word(random));
                }
                stq_be_p(input, 0);
                accepted += !mlx5_execute(
                    driver, &(Message){ .opcode = families[i][0] + step,
                                        .op_mod = g_rand_int(random) % 3 / 2,
                                        MAILBOX(input),
                                        .output_size = sizeof(input) });
            }
        }
    }
    g_assert_cmpuint(accepted, >, 0);
    check_recovery(driver);
}

static void test_odd_accesses(void)
{
    g_autoptr(Driver) driver = mlx5_new("");
    QPCIDevice *device = driver->machine.device;
    unsigned gateway = qpci_find_capability(device, PCI_CAP_ID_VNDR, 0);
    unsigned uar = driver->uar * MELLANOX_PAGE_SIZE;
    /* The segment's start is last: writing there resets the device. */
    const uint64_t places[] = {
        uar + MLX5_CQ_DOORBELL,
        uar + MLX5_EQ_ARM_DOORBELL,
        uar + MLX5_SEND_DOORBELLS,
        uar + MELLANOX_PAGE_SIZE,
        (MELLANOX_PAGE_SIZE << MLX5_LOG_UARS) - 0x18,
        mlx5_segment_size,
        mlx5_segment.queue_page.offset,
    };

    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        for (int offset = -8; offset <= 0x10; offset++) {
            qpci_io_readq(device, driver->bar, places[i] + offset);
            qpci_io_writeb(device, driver->bar, places[i] + offset, 0xff);
            qpci_io_writeq(device, driver->bar, places[i] + offset, UINT64_MAX);
        }
    }
    for (unsigned offset = 0; offset < 0x20; offset += WORD) {
        qpci_config_writel(device, gateway + offset, UINT32_MAX);
    }
    mlx5_set_segment(driver, mlx5_segment.queue_page,
                     MACHINE_NOWHERE / MELLANOX_PAGE_SIZE);
    mlx5_set_segment(driver, mlx5_segment.doorbell, UINT32_MAX);
    check_recovery(driver);
}

/* A late reply must not land in memory that the driver has taken back. */
static void test_reset_with_a_command(void)
{
    g_autoptr(Driver) driver =
        mlx5_new(",fault=delay-command:NOP:for=300ms:times=2");

    mlx5_prepare(driver, &(Message){ .opcode = MLX5_OP_NOP });
    mlx5_post(driver, 7);
    check_recovery(driver);
    ACCEPTED(driver, NOP);
    g_assert_false(mlx5_is_done(driver, 7));
}

static void test_unplug(void)
{
    g_autoptr(Driver) driver = mlx5_new(",fault=hang-command:NOP");
    Machine *machine = &driver->machine;

    mlx5_prepare(driver, &(Message){ .opcode = MLX5_OP_NOP });
    mlx5_post(driver, 0);
    machine_replug(machine, "mlx5-sim", "cx4");
    driver->bar = qpci_iomap(machine->device, 0, NULL);
    check_recovery(driver);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx5/ring-limits", test_ring_limits);
    g_test_add_func("/mlx5/xrc-srq-page-size", test_xrc_srq_page_size);
    g_test_add_func("/mlx5/source-mac-limit", test_source_mac_limit);
    g_test_add_func("/mlx5/page-limits", test_page_limits);
    g_test_add_data_func("/mlx5/every-opcode/ib", "", test_every_opcode);
    g_test_add_data_func("/mlx5/every-opcode/eth", ",link=eth",
                         test_every_opcode);
    g_test_add_func("/mlx5/odd-accesses", test_odd_accesses);
    g_test_add_func("/mlx5/reset-with-a-command", test_reset_with_a_command);
    g_test_add_func("/mlx5/unplug", test_unplug);
    return g_test_run();
}
