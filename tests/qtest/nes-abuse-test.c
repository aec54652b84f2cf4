/*
 * A guest that breaks nes-sim's rules. A reset must always bring the card back.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "nes-peer.h"

static void check_recovery(Driver *driver)
{
    Qp active, passive;
    uint64_t receive;

    driver_start(driver);
    machine_ignore_log(&driver->machine);
    qp_create_pair(driver, &active, &passive);
    machine_fill(&driver->machine, driver->memory, 3000, 1);
    receive = post_receive(driver, &passive, 3000, 3000);
    post_send(driver, &active, send_wqe(driver, NES_OP_SEND, 0, 3000));
    expect_cqe(driver, receive, 0);
    machine_check(&driver->machine, driver->memory + 3000, 3000, 1);
}

static Wqe mutate(GRand *random, Wqe wqe, int size)
{
    for (int left = g_rand_int_range(random, 0, 4); left; left--) {
        /* The first words choose what the others mean. */
        int at = g_rand_int_range(random, 0, g_rand_boolean(random) ? 8 : size);

        wqe.bytes[at] =
            g_rand_boolean(random)
                ? wqe.bytes[at] ^ 1u << g_rand_int_range(random, 0, 8)
                : g_rand_int(random);
    }
    return wqe;
}

static Wqe any_command(Driver *driver, GRand *random, Qp *qp)
{
    Wqe list = stag_command(0x500, 0, MACHINE_PAGE);
    Wqe flush = qp_command(NES_FLUSH_WQES, 0, qp->sq.number);
    Wqe download = command_new(NES_DOWNLOAD_SEGMENT);
    Wqe start = qp_context_command(driver, qp, NES_MODIFY_QP);

    rdma_set(&list, nes_stag_command.list_count, 1);
    rdma_set(&list, nes_stag_command.list_bytes, 64);
    rdma_set(&flush, nes_flush.sq, true);
    rdma_set(&flush, nes_flush.rq, true);
    rdma_set(&download, nes_download.length, 100);
    rdma_set(&download, nes_download.header_length, segment_size);
    rdma_set(&download, nes_download.header, driver->nic.buffers);
    rdma_set(&download, nes_download.length1, 100);
    rdma_set(&start, nes_qp_command.state, NES_STATE_RTS);
    {
        const Wqe commands[] = {
            list,
            flush,
            download,
            start,
            qp_modify_command(qp, g_rand_int_range(random, 0, 8)),
            qp_context_command(driver, qp, NES_CREATE_QP),
            qp_context_command(driver, qp, NES_MANAGE_QUAD_HASH),
            qp_context_command(driver, qp, NES_DESTROY_QP),
            qp_command(NES_DESTROY_QP, NES_QP_NIC, DRIVER_MANAGEMENT),
            cq_command(NES_CREATE_CQ, &driver->cq),
            cq_command(NES_DESTROY_CQ, &driver->cq),
            eq_command(NES_CREATE_CEQ, &driver->ceq),
            eq_command(NES_DESTROY_CEQ, &driver->ceq),
        };

        return commands[g_rand_int_range(random, 0, ARRAY_SIZE(commands))];
    }
}

static void misbehave(Peer *peer, GRand *random, Qp *qp)
{
    Driver *driver = peer->driver;
    Wqe wqe = with_remote(send_wqe(driver, g_rand_int_range(random, 0, 13), 0,
                                   g_rand_int_range(random, 0, 5000)),
                          driver->stag, driver->memory);
    Bytes stream = { 0 };

    switch (g_rand_int_range(random, 0, 8)) {
    case 0:
        qp->context[g_rand_int_range(random, 0, sizeof(qp->context))] =
            g_rand_int(random);
        break;
    case 1:
        post_receive(driver, qp, g_rand_int_range(random, 0, 2 << 20), 5000);
        break;
    case 2:
        add_send(peer, &stream, "whole, or cut short");
        peer_transmit(peer, 0, stream.data,
                      stream.size - g_rand_int_range(random, 0, 2));
        break;
    case 3:
        wqe = mutate(random, wqe, NES_NIC_WQE_SIZE);
        ring_write(driver, &driver->nic.sq, &wqe);
        ring_doorbell(driver, &driver->nic.sq, true, 1);
        break;
    case 4:
        command_post(driver, mutate(random, any_command(driver, random, qp),
                                    NES_COMMAND_SIZE));
        break;
    case 5:
        credit_event(driver);
        arm_cq(driver, &driver->cq);
        break;
    default:
        post_send(driver, qp, mutate(random, wqe, NES_WQE_SIZE));
    }
}

static void test_mutations(void)
{
    for (uint32_t seed = 1; seed <= (g_test_slow() ? 100 : 6); seed++) {
        g_autoptr(Driver) driver = driver_new("");
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Peer peer = peer_new(driver);
        Qp qps[9];

        g_test_message("seed %u", seed);
        peer_connect(&peer, &qps[0]);
        for (size_t i = 1; i < ARRAY_SIZE(qps); i += 2) {
            qp_create_pair(driver, &qps[i], &qps[i + 1]);
        }
        for (unsigned step = 0; step < 300; step++) {
            misbehave(&peer, random,
                      &qps[g_rand_int_range(random, 0, ARRAY_SIZE(qps))]);
        }
        check_recovery(driver);
    }
}

static void test_odd_accesses(void)
{
    g_autoptr(Driver) driver = driver_new("");
    QPCIDevice *device = driver->machine.device;

    for (uint32_t index = NES_INDEX_END - 8; index < NES_INDEX_END + 8;
         index++) {
        write_indexed(driver, index, UINT32_MAX);
        g_assert_cmphex(read_indexed(driver, index), ==,
                        index < NES_INDEX_END && index % 4 == 0 ? UINT32_MAX
                                                                : 0);
    }
    for (unsigned offset = 0; offset <= NES_INDEXED_DATA + 8; offset++) {
        qpci_io_readq(device, driver->registers, offset);
        qpci_io_writeb(device, driver->registers, offset, UINT8_MAX);
        qpci_io_writel(device, driver->registers, offset, UINT32_MAX);
        qpci_io_writel(device, driver->doorbells, offset, UINT32_MAX);
    }
    check_recovery(driver);
}

static void test_page_list_limit(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Wqe command = stag_command(0x200, 0, 0);

    rdma_set(&command, nes_command.opcode, NES_ALLOCATE_STAG);
    rdma_set(&command, nes_stag_command.list_bytes, UINT32_MAX);
    g_assert_cmpint(command_try(driver, command), ==, NES_BAD_PARAMETER);

    /* The card has room for five regions of the largest size. */
    for (uint32_t i = 0; i < 6; i++) {
        command = stag_command(0x200 + 0x100 * i, driver->memory, 0);
        rdma_set(&command, nes_stag_command.large_lists, true);
        rdma_set(&command, nes_stag_command.list_count, 1024);
        rdma_set(&command, nes_stag_command.list_bytes, 4 << 20);
        g_assert_cmpint(command_try(driver, command), ==,
                        i < 5 ? NES_OK : NES_NO_RESOURCES);
    }
}

/* More than the doorbell's own turn takes. */
static void test_command_backlog(void)
{
    enum {
        COUNT = DRIVER_WQ_SIZE - 1
    };
    g_autoptr(Driver) driver = driver_new("");
    Wqe command = command_new(NES_MANAGE_APBVT);

    for (unsigned i = 0; i < COUNT; i++) {
        ring_write(driver, &driver->control, &command);
    }
    ring_doorbell(driver, &driver->control, true, COUNT);
    for (unsigned i = 0; i < COUNT; i++) {
        g_assert_cmpint(command_wait(driver), ==, NES_OK);
    }
}

static void start_traffic(Driver *driver)
{
    Wqe write =
        with_remote(send_wqe(driver, NES_OP_WRITE, 0, DRIVER_REGION_SIZE),
                    driver->stag, driver->memory);
    Qp active, passive;

    qp_create_pair(driver, &active, &passive);
    for (unsigned i = 1; i < DRIVER_WQ_SIZE - 1; i++) {
        ring_write(driver, &active.sq, &write);
    }
    ring_doorbell(driver, &active.sq, true, DRIVER_WQ_SIZE - 2);
    expect_cqe(driver, 0, 0);
}

static void test_reset_and_unplug(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Machine *machine = &driver->machine;

    start_traffic(driver);
    check_recovery(driver);
    wait_for_cqe(driver, &driver->cq);
    start_traffic(driver);
    machine_replug(machine, "nes-sim", "ne020");
    driver_map_bars(driver);
    check_recovery(driver);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/nes/mutations", test_mutations);
    g_test_add_func("/nes/odd-accesses", test_odd_accesses);
    g_test_add_func("/nes/page-list-limit", test_page_list_limit);
    g_test_add_func("/nes/command-backlog", test_command_backlog);
    g_test_add_func("/nes/reset-and-unplug", test_reset_and_unplug);
    return g_test_run();
}
