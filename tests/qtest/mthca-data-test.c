/*
 * Data, ring wraps, CQ resizing and commands on both designs of mthca-sim.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mthca-driver.h"
#include "qemu/bswap.h"
#include "qemu/units.h"

#define MESSAGE 3000 /* two packets */
#define SLOT    4096
#define TARGETS (CARD_MEMORY_SIZE / 2)
#define BATCH   3

/* Tavor's rings need not be a power of two. */
static uint32_t ring_size(const Card *card)
{
    return card->memfree ? 8 : 7;
}

static void write_message(Card *card, CardQp *qp, uint32_t seed)
{
    uint64_t source = card->memory + (uint64_t)(seed % 8) * SLOT;
    Wqe wqe = card_wqe(true);

    machine_fill(&card->hca.machine, source, MESSAGE, seed);
    card_post_receive(card, qp, source + TARGETS, SLOT);
    wqe_add_data(&wqe, card->key, source, MESSAGE);
    card_write_send(card, qp, MELLANOX_WQE_SEND, wqe);
}

static void expect_message(Card *card, CardQp *qp, uint32_t seed)
{
    uint32_t offset = seed % qp->size * CARD_STRIDE;
    const uint8_t *cqe = card_expect_cqe(card, &card->receive_cq, qp,
                                         IB_SERVICE_RC | IB_SEND_LAST);

    ASSERT_FIELD(cqe, mthca_cqe.byte_count, MESSAGE);
    g_assert_cmpuint(ROUND_DOWN(rdma_get(cqe, mthca_cqe.wqe), CARD_STRIDE), ==,
                     qp->size * CARD_STRIDE + offset);
    machine_check(&card->hca.machine,
                  card->memory + TARGETS + (uint64_t)(seed % 8) * SLOT, MESSAGE,
                  seed);
    cqe = card_expect_cqe(card, &card->send_cq, qp, MELLANOX_WQE_SEND);
    ASSERT_FIELD(cqe, mthca_cqe.is_send, true);
    ASSERT_FIELD(cqe, mthca_cqe.wqe, offset | 2);
}

static void test_wrap(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    CardQp qp;

    card_start_qp(card, &qp, MELLANOX_SERVICE_RC, ring_size(card));
    for (uint32_t first = 0; first < 3 << CARD_LOG_RING; first += BATCH) {
        for (uint32_t i = 0; i < BATCH; i++) {
            write_message(card, &qp, first + i);
        }
        card_announce(card, &qp);
        for (uint32_t i = 0; i < BATCH; i++) {
            expect_message(card, &qp, first + i);
        }
    }
}

/* Doorbells that pile up lead to each WQE once, and to none not announced. */
static void test_waiting_doorbells(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    uint32_t seed = 0;
    CardQp qp;

    card_describe_qp(card, &qp, MELLANOX_SERVICE_RC, ring_size(card));
    card_ready_qp(card, &qp);
    for (unsigned length = 1; length <= BATCH; length++) {
        for (unsigned i = 0; i < length; i++) {
            write_message(card, &qp, seed++);
        }
        card_announce(card, &qp);
    }
    write_message(card, &qp, seed);
    card_modify_qp(card, &qp, MELLANOX_RTR2RTS_QP);
    for (uint32_t i = 0; i < seed; i++) {
        expect_message(card, &qp, i);
    }
    RUN(&card->hca, QUERY_QP, .modifier = qp.number);
    ASSERT_FIELD(card->hca.reply, mthca_qp_context.sq_fetched, seed);
    card_announce(card, &qp);
    expect_message(card, &qp, seed);
}

static void remote_operation(Card *card, CardQp *qp, unsigned opcode,
                             uint32_t key, uint64_t local, uint32_t size)
{
    Wqe wqe = card_wqe(true);

    wqe_add_remote(&wqe, key, 0);
    if (opcode == MELLANOX_WQE_FETCH_ADD) {
        wqe_add_atomic(&wqe, 5, 0);
    }
    wqe_add_data(&wqe, card->key, local, size);
    card_post_send(card, qp, opcode, wqe);
    card_expect_cqe(card, &card->send_cq, qp, opcode);
}

static void test_rdma(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    Machine *machine = &card->hca.machine;
    uint32_t size = 3 * SLOT;
    uint64_t remote = machine_alloc(machine, size);
    uint32_t key = card_register(card, remote, size);
    uint64_t copy = card->memory + TARGETS;
    CardQp qp;

    card_start_qp(card, &qp, MELLANOX_SERVICE_RC, ring_size(card));
    machine_fill(machine, card->memory, size, 1);
    remote_operation(card, &qp, MELLANOX_WQE_WRITE, key, card->memory, size);
    machine_check(machine, remote, size, 1);
    remote_operation(card, &qp, MELLANOX_WQE_READ, key, copy, size);
    machine_check(machine, copy, size, 1);
    qtest_writeq(machine->qts, remote, 37);
    remote_operation(card, &qp, MELLANOX_WQE_FETCH_ADD, key, copy,
                     sizeof(uint64_t));
    g_assert_cmpuint(qtest_readq(machine->qts, copy), ==, 37);
    g_assert_cmpuint(qtest_readq(machine->qts, remote), ==, 42);
}

/* Tavor's address vector is put in the DDR, as Linux does. */
static void test_datagram(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    Machine *machine = &card->hca.machine;
    uint64_t in_ddr = 64 * MiB;
    Wqe wqe = card_wqe(false);
    uint8_t *segment;
    CardQp qp;

    card_start_qp(card, &qp, MELLANOX_SERVICE_UD, ring_size(card));
    segment = wqe_add_datagram(&wqe, 1, CARD_LID, qp.number, CARD_QKEY);
    if (!card->memfree) {
        qpci_memwrite(machine->device, card->ddr, in_ddr, segment,
                      mellanox_address_size);
        memset(segment, 0, mellanox_address_size);
        rdma_set(segment, mthca_tavor_datagram.key, card->key);
        rdma_set(segment, mthca_tavor_datagram.address,
                 card->context_memory + in_ddr);
    }
    machine_fill(machine, card->memory, 100, 2);
    wqe_add_data(&wqe, card->key, card->memory, 100);
    card_post_receive(card, &qp, card->memory + TARGETS, SLOT);
    card_post_send(card, &qp, MELLANOX_WQE_SEND, wqe);
    ASSERT_FIELD(card_expect_cqe(card, &card->receive_cq, &qp,
                                 IB_SERVICE_UD | IB_SEND_ONLY),
                 mthca_cqe.slid, CARD_LID);
    machine_check(machine, card->memory + TARGETS + ib_grh_size, 100, 2);
}

static void complete_nop(Card *card, CardQp *qp)
{
    card_post_send(card, qp, MELLANOX_WQE_NOP, card_wqe(true));
    card_expect_cqe(card, &card->send_cq, qp, MELLANOX_WQE_NOP);
}

static void test_resize(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    uint8_t context[mthca_cq_context_size] = {};
    CardRing *cq = &card->send_cq;
    uint32_t old_size = cq->size;
    CardRing tiny;
    CardQp qp;

    card_start_qp(card, &qp, MELLANOX_SERVICE_RC, ring_size(card));
    while (cq->consumed < old_size + BATCH) {
        complete_nop(card, &qp);
    }
    card_place_ring(card, cq, CARD_LOG_RING + 1, context);
    RUN(&card->hca, RESIZE_CQ, .modifier = cq->number,
        .op_modifier = MTHCA_CQ_RESIZE, MAILBOX(context));
    if (!card->memfree) {
        cq->consumed %= old_size;
    }
    complete_nop(card, &qp);

    card_post_send(card, &qp, MELLANOX_WQE_NOP, card_wqe(true));
    card_place_ring(card, &tiny, 0, context);
    REFUSED(BAD_SIZE, &card->hca, RESIZE_CQ, .modifier = cq->number,
            .op_modifier = MTHCA_CQ_RESIZE, MAILBOX(context));
    card_expect_cqe(card, cq, &qp, MELLANOX_WQE_NOP);
}

static void test_command_doorbell(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    Hca *hca = &card->hca;
    uint8_t words[MTHCA_COMMAND_DOORBELL_WORDS * sizeof(uint32_t)] = {};
    uint8_t limits[mthca_limits_size];
    const uint8_t *eqe;

    RUN(hca, QUERY_FW);
    ASSERT_FIELD(hca->reply, mthca_firmware.command_doorbells, true);
    rdma_set(words, mellanox_hcr.out_param, card->memory);
    rdma_set(words, mellanox_hcr.token, 0x1234);
    rdma_set(words, mellanox_hcr.opcode, MELLANOX_QUERY_DEV_LIM);
    rdma_set(words, mellanox_hcr.event, true);
    rdma_set(words, mellanox_hcr.go, true);
    /* An application's own page must not run commands. */
    for (int uar = CARD_UAR; uar >= 0; uar--) {
        for (size_t i = 0; i < MTHCA_COMMAND_DOORBELL_WORDS; i++) {
            g_assert_false(card_poll(card, &card->eq));
            hca_write_uar(hca, uar,
                          rdma_get(hca->reply, mthca_firmware.doorbell_base) +
                              lduw_be_p(hca->reply +
                                        mthca_firmware.doorbell_offsets.offset +
                                        2 * i),
                          words + i * sizeof(uint32_t), sizeof(uint32_t));
        }
    }
    eqe = card_expect_event(card, MELLANOX_EVENT_COMMAND);
    ASSERT_FIELD(eqe, mellanox_command_eqe.token, 0x1234);
    ASSERT_FIELD(eqe, mellanox_command_eqe.status, MELLANOX_OK);
    qtest_memread(hca->machine.qts, card->memory, limits, sizeof(limits));
    ASSERT_FIELD(limits, mthca_limits.log_gids, 5);
}

static uint64_t resident_bytes(const char *model)
{
    g_autoptr(Card) card = card_new(model);
    g_autofree char *path =
        g_strdup_printf("/proc/%d/status", qtest_pid(card->hca.machine.qts));
    g_autofree char *status = NULL;

    g_assert_true(g_file_get_contents(path, &status, NULL, NULL));
    return g_ascii_strtoull(strstr(status, "RssAnon:") + strlen("RssAnon:"),
                            NULL, 10) *
           KiB;
}

static void test_ddr_is_lazy(void)
{
    g_assert_cmpuint(resident_bytes("tavor"), <,
                     resident_bytes("arbel") + 32 * MiB);
}

/* Drivers make its ring twice as large, for the sake of one spare WQE. */
static void test_largest_srq(void)
{
    g_autoptr(Card) card = card_new("arbel");
    uint8_t context[mthca_memfree_srq_size] = {};
    uint32_t srqn = 100;
    unsigned log_size;

    RUN(&card->hca, QUERY_DEV_LIM);
    log_size = rdma_get(card->hca.reply, mthca_limits.log_max_srq_size) + 1;
    rdma_set(context, mthca_memfree_srq.log_size, log_size);
    RUN(&card->hca, SW2HW_SRQ, .modifier = srqn, MAILBOX(context));
    RUN(&card->hca, QUERY_SRQ, .modifier = srqn);
    ASSERT_FIELD(card->hca.reply, mthca_memfree_srq.log_size, log_size);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    card_add_test("wrap", test_wrap);
    card_add_test("waiting-doorbells", test_waiting_doorbells);
    card_add_test("rdma", test_rdma);
    card_add_test("datagram", test_datagram);
    card_add_test("resize", test_resize);
    card_add_test("command-doorbell", test_command_doorbell);
    g_test_add_func("/mthca/arbel/largest-srq", test_largest_srq);
    g_test_add_func("/mthca/tavor/ddr-is-lazy", test_ddr_is_lazy);
    return g_test_run();
}
