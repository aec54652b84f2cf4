/*
 * Error completions, flushes and a hostile driver on mthca-sim.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mthca-driver.h"
#include "qemu/bswap.h"

#define UNKNOWN_OPCODE 0x1f

static void expect_send_error(Card *card, CardQp *qp, unsigned syndrome,
                              uint32_t index)
{
    const uint8_t *cqe =
        card_expect_cqe(card, &card->send_cq, qp, MTHCA_CQE_SEND_ERROR);

    ASSERT_FIELD(cqe, mthca_error_cqe.syndrome, syndrome);
    ASSERT_FIELD(cqe, mthca_error_cqe.wqe, index * CARD_STRIDE | 1);
    ASSERT_FIELD(cqe, mthca_error_cqe.counter, card->memfree ? index : 0);
}

/* A real card's entry, for a WQE of 48 bytes in slot 17 after 10001 others. */
static void test_reported_cqe(void)
{
    static const uint32_t reported[] = {
        0x00350406, 0, 0, 0, 0x02702711, 0, 0x00000883, 0xff100000,
    };
    g_autoptr(Card) card = card_new("arbel");
    Wqe malformed = card_wqe(true);
    CardQp qp;

    card_describe_qp(card, &qp, MELLANOX_SERVICE_RC, 256);
    qp.number = reported[0];
    card_ready_qp(card, &qp);
    card_modify_qp(card, &qp, MELLANOX_RTR2RTS_QP);
    /* The slots are written once, and then only announced again. */
    while (qp.written < qp.size) {
        Wqe nop = card_wqe(false);

        rdma_set(nop.bytes, mthca_control.next_units, 1);
        card_post_send(card, &qp, MELLANOX_WQE_NOP, nop);
    }
    while (qp.written < 10001) {
        qp.written = MIN(qp.announced + 100, 10001);
        card_announce(card, &qp);
    }
    wqe_add_remote(&malformed, card->key, card->memory);
    wqe_add_data(&malformed, card->key, card->memory, 1);
    card_post_send(card, &qp, UNKNOWN_OPCODE, malformed);
    WAIT_FOR(card_poll(card, &card->send_cq));
    for (size_t i = 0; i < ARRAY_SIZE(reported); i++) {
        g_assert_cmphex((uint32_t)ldl_be_p(card->send_cq.entry + 4 * i), ==,
                        reported[i]);
    }
    machine_expect(&card->hca.machine,
                   "send WQE 10001 has the unknown opcode 0x1f");
}

/* Tavor's driver flushes the rest of a batch from its first error. */
static void test_flush(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    uint32_t failing = 1;
    uint32_t batch = 4;
    CardQp qp;

    card_describe_qp(card, &qp, MELLANOX_SERVICE_RC, 16);
    card_ready_qp(card, &qp);
    card_post_receive(card, &qp, card->memory, 1);
    card_post_receive(card, &qp, card->memory, 1);
    for (uint32_t i = 0; i < 3 * batch; i++) {
        card_write_send(card, &qp,
                        i == failing ? UNKNOWN_OPCODE : MELLANOX_WQE_NOP,
                        card_wqe(false));
        if (qp.written % batch == 0) {
            card_announce(card, &qp);
        }
    }
    card_modify_qp(card, &qp, MELLANOX_RTR2RTS_QP);
    expect_send_error(card, &qp, MELLANOX_LOCAL_QP_OP_ERR, failing);
    card_post_send(card, &qp, MELLANOX_WQE_NOP, card_wqe(false));
    for (uint32_t i = failing + 1; i < qp.written; i++) {
        if (card->memfree || i % batch == 0) {
            expect_send_error(card, &qp, MELLANOX_WR_FLUSH_ERR, i);
        }
    }
    for (uint32_t i = 0; i < qp.posted; i++) {
        card_expect_cqe(card, &card->receive_cq, &qp, MTHCA_CQE_RECEIVE_ERROR);
    }
    g_assert_false(card_poll(card, &card->send_cq));
}

static void test_circle(void)
{
    g_autoptr(Card) card = card_new("tavor");
    Wqe wqe = card_wqe(false); /* its link leads to itself */
    CardQp qp;

    card_start_qp(card, &qp, MELLANOX_SERVICE_RC, 2);
    rdma_set(wqe.bytes, mthca_control.next_units, 1);
    card_write_send(card, &qp, MELLANOX_WQE_NOP, wqe);
    card_announce(card, &qp);
    machine_expect(&card->hca.machine,
                   "queue-overrun: *their links form a circle");
    ASSERT_FIELD(card_expect_event(card, MELLANOX_EVENT_QP_FATAL),
                 mellanox_queue_eqe.number, qp.number);
}

static void test_ring_without_region(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    uint32_t key;
    CardQp qp;

    card_start_qp(card, &qp, MELLANOX_SERVICE_RC, 4);
    key = rdma_get(qp.context, mthca_qp_context.key);
    RUN(&card->hca, HW2SW_MPT,
        .modifier = card->memfree ? key >> MELLANOX_KEY_INDEX_SHIFT : key);
    card_post_send(card, &qp, MELLANOX_WQE_NOP, card_wqe(true));
    machine_expect(&card->hca.machine,
                   "a send WQE of 16 bytes *, which does not exist");
    card_expect_event(card, MELLANOX_EVENT_QP_FATAL);
}

static void test_foreign_uar(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    CardQp qp;

    card_start_qp(card, &qp, MELLANOX_SERVICE_RC, 4);
    card_post_send(card, &qp, MELLANOX_WQE_NOP, card_wqe(true));
    card_expect_cqe(card, &card->send_cq, &qp, MELLANOX_WQE_NOP);
    hca_write_uar(&card->hca, CARD_UAR + 1,
                  MTHCA_SEND_DOORBELL * MTHCA_DOORBELL_SIZE, qp.doorbell,
                  sizeof(qp.doorbell));
    machine_expect(&card->hca.machine,
                   "rang on UAR 2, but the queue belongs to UAR 1");
    g_assert_false(card_poll(card, &card->send_cq));
}

static void test_overfull_queue(void)
{
    g_autoptr(Card) card = card_new("sinai");
    CardQp qp;

    card_start_qp(card, &qp, MELLANOX_SERVICE_RC, 4);
    qp.written = qp.size + 1;
    card_announce(card, &qp);
    machine_expect(
        &card->hca.machine,
        "queue-overrun: *adds 5 sends to the 0 waiting in a queue of 4");
}

/* Random WQEs and doorbells for live queues leave the card working. */
static void test_noise(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    CardQp qp;

    for (unsigned round = 0; round < 100; round++) {
        uint8_t doorbell[MTHCA_DOORBELL_SIZE];

        card_start_qp(card, &qp,
                      round % 2 ? MELLANOX_SERVICE_RC : MELLANOX_SERVICE_UD,
                      16);
        machine_fill(&card->hca.machine, qp.address,
                     (size_t)2 * qp.size * CARD_STRIDE, round);
        for (MthcaDoorbell index = 0; index < MTHCA_DOORBELL_COUNT; index++) {
            stl_be_p(doorbell,
                     g_rand_int(random) & (card->memfree ? 0x0700001f : 0x7ff));
            stl_be_p(doorbell + 4, g_rand_int(random));
            rdma_set(doorbell, mthca_send_doorbell.qpn, qp.number);
            card_ring(card, index, doorbell);
        }
        RUN(&card->hca, 2ERR_QP, .modifier = qp.number);
        RUN(&card->hca, 2RST_QP, .modifier = qp.number);
        while (card_poll(card, &card->send_cq) ||
               card_poll(card, &card->receive_cq)) {
        }
    }
    RUN(&card->hca, QUERY_FW);
    ASSERT_FIELD(card->hca.reply, mthca_firmware.command_doorbells, true);
    machine_ignore_log(&card->hca.machine);
}

static void test_unplug_under_traffic(const void *model)
{
    enum {
        SIZE = 16 << 20
    };
    g_autoptr(Card) card = card_new(model);
    Machine *machine = &card->hca.machine;
    uint64_t memory = machine_alloc(machine, SIZE);
    CardQp qp;

    card_start_qp(card, &qp, MELLANOX_SERVICE_RC, 64);
    while (qp.written < qp.size - 1) {
        Wqe wqe = card_wqe(!qp.written);

        wqe_add_remote(&wqe, card->key, memory);
        wqe_add_data(&wqe, card->key, memory, SIZE);
        card_write_send(card, &qp, MELLANOX_WQE_WRITE, wqe);
    }
    card_announce(card, &qp);
    card_expect_cqe(card, &card->send_cq, &qp, MELLANOX_WQE_WRITE);
    machine_replug(machine, "mthca-sim", model);

    hca_attach(&card->hca);
    card_open(card);
    card_start_qp(card, &qp, MELLANOX_SERVICE_RC, 4);
    card_post_send(card, &qp, MELLANOX_WQE_NOP, card_wqe(true));
    card_expect_cqe(card, &card->send_cq, &qp, MELLANOX_WQE_NOP);
}

static uint8_t read_error_byte(Hca *hca, unsigned offset)
{
    return qpci_io_readb(hca->machine.device, hca->registers,
                         MTHCA_ERROR_BUFFER_OFFSET + offset);
}

static void test_error_buffer(void)
{
    uint8_t buffer[mthca_error_buffer_size];
    Hca hca = {};

    hca_start(&hca, "mthca-sim,fault=firmware-error:QUERY_FW");
    g_assert_cmphex(read_error_byte(&hca, mthca_error_buffer.valid.offset), ==,
                    0);
    hca_post(&hca, &(Command){ .opcode = MELLANOX_QUERY_FW });
    for (unsigned offset = 0; offset < sizeof(buffer); offset++) {
        buffer[offset] = read_error_byte(&hca, offset);
    }
    ASSERT_FIELD(buffer, mthca_error_buffer.valid, true);
    g_assert_cmphex(read_error_byte(&hca, sizeof(buffer)), ==, 0);
    machine_stop(&hca.machine);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mthca/arbel/reported-cqe", test_reported_cqe);
    g_test_add_func("/mthca/tavor/circle", test_circle);
    g_test_add_func("/mthca/sinai/overfull-queue", test_overfull_queue);
    g_test_add_func("/mthca/error-buffer", test_error_buffer);
    card_add_test("flush", test_flush);
    card_add_test("ring-without-region", test_ring_without_region);
    card_add_test("foreign-uar", test_foreign_uar);
    card_add_test("noise", test_noise);
    card_add_test("unplug-under-traffic", test_unplug_under_traffic);
    return g_test_run();
}
