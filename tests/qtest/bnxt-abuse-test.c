/*
 * bnxt-sim's Ethernet half under a hostile guest, and unplugged at work.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "bnxt-driver.h"
#include "qemu/bswap.h"
#include "sample-frame.h"

/* The device is as good as new after a reset. */
static void check_recovery(Card *card)
{
    uint8_t completion[bnxt_rx_completion_size];

    card_register(card);
    machine_ignore_log(&card->machine);
    card_open(card);
    HWRM(card, PORT_MAC_CFG, { hwrm_set_mac.set_loopback, true },
         { hwrm_set_mac.loopback, HWRM_LOOPBACK_LOCAL });
    card_post_buffer(card, &card->receiver.rx, CARD_BUFFER_SIZE);
    card_send(card, headers, sizeof(headers), SETTINGS());
    card_receive(card, &card->receiver, completion);
    ASSERT_FIELD(completion, bnxt_rx_completion.length, 60);
}

/* Its words are small numbers, so that many of them name objects. */
static void run_mutant_command(Card *card, GRand *random)
{
    static const HwrmOpcode opcodes[] = {
        HWRM_FUNC_CFG,
        HWRM_PORT_PHY_CFG,
        HWRM_VNIC_ALLOC,
        HWRM_VNIC_FREE,
        HWRM_VNIC_CFG,
        HWRM_VNIC_RSS_CFG,
        HWRM_VNIC_PLCMODES_CFG,
        HWRM_RING_ALLOC,
        HWRM_RING_FREE,
        HWRM_RING_CMPL_RING_CFG_AGGINT_PARAMS,
        HWRM_RING_GRP_ALLOC,
        HWRM_RING_GRP_FREE,
        HWRM_VNIC_RSS_COS_LB_CTX_ALLOC,
        HWRM_VNIC_RSS_COS_LB_CTX_FREE,
        HWRM_CFA_L2_FILTER_ALLOC,
        HWRM_CFA_L2_FILTER_FREE,
        HWRM_CFA_L2_SET_RX_MASK,
        HWRM_CFA_NTUPLE_FILTER_ALLOC,
        HWRM_TUNNEL_DST_PORT_ALLOC,
        HWRM_STAT_CTX_FREE,
        HWRM_PORT_QSTATS_EXT,
    };
    uint8_t request[CARD_REQUEST_SIZE] = {};

    for (size_t at = 0; at < sizeof(request); at += sizeof(uint16_t)) {
        if (g_rand_boolean(random)) {
            stw_le_p(request + at,
                     card->events.id + g_rand_int_range(random, -1, 12));
        }
    }
    flip_bits(random, request, sizeof(request));
    rdma_set(request, hwrm_request.opcode,
             opcodes[g_rand_int_range(random, 0, ARRAY_SIZE(opcodes))]);
    card_post(card, request, sizeof(request));
    g_assert_true(card_has_reply(card));
}

/* Damaged headers, some of them a tunnel's, with offloads of any kind. */
static void send_mutant(Card *card, GRand *random)
{
    static const uint8_t protocols[] = { 4, 6, 6, 17, 41, 47 };
    size_t size = g_rand_int_range(random, sizeof(headers), 600);
    uint8_t frame[600] = {};
    bool large = !g_rand_int_range(random, 0, 12);

    memcpy(frame, headers, sizeof(headers));
    stw_be_p(frame + IP_LENGTH, size - 14);
    frame[IP_PROTOCOL] =
        protocols[g_rand_int_range(random, 0, ARRAY_SIZE(protocols))];
    flip_bits(random, frame + 12, 64);
    card_send(card, frame, size,
              SETTINGS({ bnxt_tx_offloads.transport_checksum, true },
                       { bnxt_tx_offloads.action, g_rand_boolean(random) },
                       { bnxt_tx_offloads.large_send, large },
                       { bnxt_tx_offloads.header_words,
                         g_rand_int_range(random, 20, 40) },
                       { bnxt_tx_offloads.segment_size,
                         g_rand_int_range(random, 0, 300) }));
}

/* Each round damages a working set-up at random. The seeds are fixed. */
static void test_mutations(const void *model)
{
    g_autoptr(Card) card = card_new(model);

    for (unsigned seed = 0; seed < (g_test_slow() ? 300 : 20); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);

        for (unsigned step = 0; step < 25; step++) {
            card_post_buffer(card, &card->receiver.rx,
                             g_rand_int_range(random, 1, 700));
            card_post_buffer(card, &card->receiver.aggregation,
                             g_rand_int_range(random, 1, 300));
            send_mutant(card, random);
            run_mutant_command(card, random);
        }
        check_recovery(card);
    }
}

static void test_odd_accesses(const void *model)
{
    static const unsigned places[] = { 8, HWRM_MAILBOX_SIZE, HWRM_TRIGGER,
                                       BNXT_STATUS_REGISTER };
    g_autoptr(Card) card = card_new(model);
    QPCIDevice *device = card->machine.device;

    for (int offset = -8; offset < 24; offset++) {
        for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
            qpci_io_readq(device, card->registers, places[i] + offset);
            qpci_io_writeb(device, card->registers, places[i] + offset, 0xff);
            qpci_io_writeq(device, card->registers, places[i] + offset,
                           UINT64_MAX);
        }
        for (uint64_t type = 0; type < 16; type++) {
            qpci_io_writel(device, card->doorbells, BNXT_NARROW_STRIDE + offset,
                           type << 28 | 0xfffffff);
            qpci_io_writeq(device, card->doorbells, CARD_WIDE_DOORBELL + offset,
                           type << 60 | 1ULL << 56 |
                               (uint64_t)card->tx.id << 32 | UINT32_MAX);
        }
    }
    check_recovery(card);
}

/* An application can write its own page of doorbells. */
static void test_foreign_doorbell(void)
{
    g_autoptr(Card) card = card_new("bcm57508");

    card_push(card, &card->tx, SETTINGS({ bnxt_tx_bd.count, 1 }));
    qpci_io_writeq(card->machine.device, card->doorbells,
                   CARD_WIDE_DOORBELL + MACHINE_PAGE,
                   1ULL << 56 | (uint64_t)card->tx.id << 32 | 1);
    machine_expect(&card->machine, "is no doorbell");
    g_assert_false(card_poll(card, &card->tx_completions));
}

static void test_unplug_under_traffic(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    Machine *machine = &card->machine;
    uint8_t frame[60000] = {};

    /* A million segments for nobody. */
    memcpy(frame, headers, sizeof(headers));
    frame[5]++;
    for (unsigned i = 0; i < 17; i++) {
        card_send(
            card, frame, sizeof(frame),
            SETTINGS({ bnxt_tx_offloads.large_send, true },
                     { bnxt_tx_offloads.header_words, sizeof(headers) / 2 },
                     { bnxt_tx_offloads.segment_size, 1 }));
    }
    machine_replug(machine, "bnxt-sim", model);
    card_map(card);
    check_recovery(card);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    card_add_test("abuse/mutations", test_mutations);
    card_add_test("abuse/odd-accesses", test_odd_accesses);
    card_add_test("abuse/unplug-under-traffic", test_unplug_under_traffic);
    g_test_add_func("/bnxt/abuse/foreign-doorbell", test_foreign_doorbell);
    return g_test_run();
}
