/*
 * A small driver for mthca-sim: the probe, regions, and the CQs and EQs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mthca-driver.h"
#include "qemu/units.h"

#define LOG_OBJECTS  11
#define LOG_SRQS     7
#define LOG_EQS      5
#define LOG_MCGS     6
#define FIRST_NUMBER 1032 /* above all that the firmware reserves */
#define EQN          1
#define TABLE_SIZE   (512 * KiB)
#define MTT_TABLE    0
#define RECORD_TABLE 1
#define OTHER_TABLES 2
#define ICM_SIZE     (16 * TABLE_SIZE)

static void enable_ddr(Card *card)
{
    card->ddr = qpci_iomap(card->hca.machine.device, MTHCA_DDR_BAR, NULL);
    RUN(&card->hca, SYS_EN);
    RUN(&card->hca, QUERY_DDR);
    card->context_memory = rdma_get(card->hca.reply, mthca_ddr.start);
}

static void lend_icm(Card *card)
{
    Hca *hca = &card->hca;

    REFUSED(LAM_NOT_PRE, hca, ENABLE_LAM);
    RUN(hca, QUERY_FW);
    hca_lend(hca, MELLANOX_MAP_FA, 0,
             rdma_get(hca->reply, mthca_memfree_firmware.pages) *
                 MELLANOX_PAGE_SIZE);
    RUN(hca, RUN_FW);
    RUN(hca, SET_ICM_SIZE, .in_param = ICM_SIZE);
    hca_lend(hca, MELLANOX_MAP_ICM_AUX, 0, hca->result * MELLANOX_PAGE_SIZE);
    card->records = hca_lend(hca, MELLANOX_MAP_ICM, 0, ICM_SIZE) +
                    RECORD_TABLE * TABLE_SIZE + CARD_UAR * MELLANOX_PAGE_SIZE;
}

static void init_hca(Card *card)
{
    static const RdmaField *const bases[] = {
        [MTT_TABLE] = &mthca_hca.mtt_base,
        [RECORD_TABLE] = &mthca_hca.uar_context_base,
        [OTHER_TABLES] = &mthca_hca.qpc_base_by_256,
        &mthca_hca.eqpc_base,
        &mthca_hca.srqc_base_by_256,
        &mthca_hca.cqc_base_by_256,
        &mthca_hca.eqc_base_by_256,
        &mthca_hca.mpt_base,
        &mthca_hca.mcg_base,
    };
    uint8_t parameters[mthca_hca_size] = {};

    for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
        rdma_set(parameters, *bases[i],
                 (card->context_memory + i * TABLE_SIZE) >> bases[i]->low);
    }
    rdma_set(parameters, mthca_hca.address_port_check, true);
    rdma_set(parameters, mthca_hca.log_qps, LOG_OBJECTS);
    rdma_set(parameters, mthca_hca.log_cqs, LOG_OBJECTS);
    rdma_set(parameters, mthca_hca.log_mpts, LOG_OBJECTS);
    rdma_set(parameters, mthca_hca.log_srqs, LOG_SRQS);
    rdma_set(parameters, mthca_hca.log_eqs, LOG_EQS);
    rdma_set(parameters, mthca_hca.log_mcgs, LOG_MCGS);
    rdma_set(parameters, mthca_hca.log_mcg_entry_size, LOG_MCGS);
    rdma_set(parameters, mthca_hca.mcg_hash_size, 1);
    RUN(&card->hca, INIT_HCA, MAILBOX(parameters));
}

static uint64_t write_mtts(Card *card, uint64_t address, size_t size)
{
    uint64_t first = card->context_memory + card->next_mtt * mellanox_mtt_size;
    uint8_t update[mthca_mtt_update_size] = {};
    uint8_t *entry = update + mthca_mtt_update.entries.offset;
    uint32_t count = DIV_ROUND_UP(size, MELLANOX_PAGE_SIZE);

    rdma_set(update, mthca_mtt_update.address, first);
    for (uint64_t i = 0; i < count; i++, entry += mellanox_mtt_size) {
        rdma_set(entry, mellanox_mtt.address_by_8,
                 (address + i * MELLANOX_PAGE_SIZE) / 8);
        rdma_set(entry, mellanox_mtt.present, true);
    }
    RUN(&card->hca, WRITE_MTT, .modifier = count, MAILBOX(update));
    card->next_mtt += count;
    return first;
}

uint32_t card_register(Card *card, uint64_t address, size_t size)
{
    uint32_t index = card->next_number++;
    uint8_t mpt[mthca_mpt_size] = {};

    rdma_set(mpt, mthca_mpt.region, true);
    rdma_set(mpt, mthca_mpt.physical, !size);
    rdma_set(mpt, mthca_mpt.local_read, true);
    rdma_set(mpt, mthca_mpt.local_write, true);
    rdma_set(mpt, mthca_mpt.remote_read, true);
    rdma_set(mpt, mthca_mpt.remote_write, true);
    rdma_set(mpt, mthca_mpt.remote_atomic, true);
    rdma_set(mpt, mthca_mpt.key_index, index);
    rdma_set(mpt, mthca_mpt.pd, CARD_PD);
    rdma_set(mpt, mthca_mpt.length, size ?: UINT64_MAX);
    rdma_set(mpt, mthca_mpt.mtt_address,
             size ? write_mtts(card, address, size) : 0);
    RUN(&card->hca, SW2HW_MPT, .modifier = index, MAILBOX(mpt));
    return card->memfree ? index << MELLANOX_KEY_INDEX_SHIFT : index;
}

static void hand_back(Card *card, const CardRing *ring, uint32_t slot)
{
    uint8_t entry[MTHCA_ENTRY_SIZE] = {};

    rdma_set(entry, mthca_cqe.owner, true);
    qtest_memwrite(card->hca.machine.qts, ring->address + slot * sizeof(entry),
                   entry, sizeof(entry));
}

void card_place_ring(Card *card, CardRing *ring, unsigned log_size,
                     uint8_t *context)
{
    size_t bytes = MTHCA_ENTRY_SIZE << log_size;

    ring->size = 1 << log_size;
    ring->address = machine_alloc(&card->hca.machine, bytes);
    for (uint32_t slot = 0; slot < ring->size; slot++) {
        hand_back(card, ring, slot);
    }
    rdma_set(context, mthca_ring_context.translated, true);
    rdma_set(context, mthca_ring_context.log_size, log_size);
    rdma_set(context, mthca_ring_context.uar, CARD_UAR);
    rdma_set(context, mthca_ring_context.pd, CARD_PD);
    rdma_set(context, mthca_ring_context.key,
             card_register(card, ring->address, bytes));
}

static void create_eq(Card *card)
{
    uint8_t context[mthca_eq_context_size] = {};

    card->eq.number = EQN;
    card_place_ring(card, &card->eq, CARD_LOG_RING, context);
    rdma_set(context, mthca_eq_context.tavor_pd, CARD_PD);
    rdma_set(context, mthca_eq_context.state, MELLANOX_EQ_ARMED);
    RUN(&card->hca, SW2HW_EQ, .modifier = EQN, MAILBOX(context));
    RUN(&card->hca, MAP_EQ, .modifier = EQN, .in_param = UINT64_MAX);
}

static void create_cq(Card *card, CardRing *cq)
{
    uint8_t context[mthca_cq_context_size] = {};

    cq->number = card->next_number++;
    cq->record =
        card->records + (uint64_t)card->next_record * MTHCA_RECORD_SIZE;
    card_place_ring(card, cq, CARD_LOG_RING, context);
    rdma_set(context, mthca_cq_context.eqn, EQN);
    rdma_set(context, mthca_cq_context.consumed_record, card->next_record++);
    RUN(&card->hca, SW2HW_CQ, .modifier = cq->number, MAILBOX(context));
}

Card *card_new(const char *model)
{
    g_autofree char *device = g_strconcat("mthca-sim,model=", model, NULL);
    Card *card = g_new0(Card, 1);

    card->memfree = g_str_equal(model, "arbel") || g_str_equal(model, "sinai");
    hca_start(&card->hca, device);
    card_open(card);
    return card;
}

void card_open(Card *card)
{
    *card = (Card){ .hca = card->hca,
                    .memfree = card->memfree,
                    .next_number = FIRST_NUMBER };
    if (card->memfree) {
        lend_icm(card);
    } else {
        enable_ddr(card);
    }
    init_hca(card);
    for (MthcaSpecialQp type = 0; type < MTHCA_SPECIAL_COUNT; type++) {
        RUN(&card->hca, CONF_SPECIAL_QP, .op_modifier = type,
            .modifier = CARD_SPECIAL_QPN + 2 * type);
    }
    hca_set_port_info(&card->hca, 1, ib_port_info.lid, CARD_LID);
    card->key = card_register(card, 0, 0);
    card->memory = machine_alloc(&card->hca.machine, CARD_MEMORY_SIZE);
    create_eq(card);
    create_cq(card, &card->send_cq);
    create_cq(card, &card->receive_cq);
}

void card_free(Card *card)
{
    machine_stop(&card->hca.machine);
    g_free(card);
}

void card_add_test(const char *name, GTestDataFunc test)
{
    static const char *const models[] = { "tavor", "arbel" };

    for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
        g_autofree char *path =
            g_strdup_printf("/mthca/%s/%s", models[i], name);

        g_test_add_data_func(path, models[i], test);
    }
}

void card_ring(Card *card, MthcaDoorbell index, const uint8_t *doorbell)
{
    hca_write_uar(&card->hca, CARD_UAR, index * MTHCA_DOORBELL_SIZE, doorbell,
                  MTHCA_DOORBELL_SIZE);
}

static void report_consumed(Card *card, const CardRing *cq)
{
    uint8_t words[MTHCA_DOORBELL_SIZE] = {};

    if (card->memfree) {
        rdma_set(words, mellanox_cq_record.consumed, cq->consumed);
        qtest_memwrite(card->hca.machine.qts, cq->record, words, sizeof(words));
    } else {
        rdma_set(words, mthca_ring_doorbell.command, MTHCA_ADD_CONSUMED);
        rdma_set(words, mthca_ring_doorbell.number, cq->number);
        card_ring(card, MTHCA_CQ_DOORBELL, words);
    }
}

bool card_poll(Card *card, CardRing *ring)
{
    uint32_t slot = ring->consumed % ring->size;

    qtest_memread(card->hca.machine.qts,
                  ring->address + slot * sizeof(ring->entry), ring->entry,
                  sizeof(ring->entry));
    if (rdma_get(ring->entry, mthca_cqe.owner)) {
        return false;
    }
    hand_back(card, ring, slot);
    ring->consumed++;
    if (ring != &card->eq) {
        report_consumed(card, ring);
    }
    return true;
}

const uint8_t *card_expect_cqe(Card *card, CardRing *cq, const CardQp *qp,
                               unsigned opcode)
{
    WAIT_FOR(card_poll(card, cq));
    ASSERT_FIELD(cq->entry, mthca_cqe.opcode, opcode);
    ASSERT_FIELD(cq->entry, mthca_cqe.qpn, qp->number);
    return cq->entry;
}

const uint8_t *card_expect_event(Card *card, unsigned type)
{
    WAIT_FOR(card_poll(card, &card->eq));
    ASSERT_FIELD(card->eq.entry, mellanox_eqe.type, type);
    return card->eq.entry;
}
