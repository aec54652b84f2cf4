/*
 * bnxt-sim's Ethernet rings: offloads, placement, interrupts and bad
 * descriptors.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "bnxt-driver.h"
#include "qemu/bswap.h"
#include "qemu/sockets.h"
#include "sample-frame.h"

#define RX(name) bnxt_rx_completion.name

#define HASH_IPV4     0x1
#define HASH_IPV4_TCP 0x2

/* The sample's headers, and then payload. */
static uint8_t *new_frame(size_t size)
{
    uint8_t *frame = g_malloc(size);

    for (size_t i = 0; i < size; i++) {
        frame[i] = i < sizeof(headers) ? headers[i] : i % 251;
    }
    stw_be_p(frame + IP_LENGTH, size - 14);
    return frame;
}

static void send_large(Card *card, const uint8_t *frame, size_t size,
                       unsigned segment_size)
{
    card_send(card, frame, size,
              SETTINGS({ bnxt_tx_offloads.large_send, true },
                       { bnxt_tx_offloads.header_words, sizeof(headers) / 2 },
                       { bnxt_tx_offloads.segment_size, segment_size }));
}

static void assert_memory(Card *card, uint64_t address, const uint8_t *wanted,
                          size_t size)
{
    g_autofree uint8_t *found = g_malloc(size);

    qtest_bufread(card->machine.qts, address, found, size);
    g_assert_cmpmem(found, size, wanted, size);
}

static void expect_sent(Card *card, unsigned errors)
{
    Ring *ring = &card->tx_completions;

    WAIT_FOR(card_poll(card, ring));
    ASSERT_FIELD(ring->entry, bnxt_tx_completion.type, BNXT_ENTRY_TX);
    ASSERT_FIELD(ring->entry, bnxt_tx_completion.failed, errors != 0);
    g_assert_cmphex(rdma_get(ring->entry, bnxt_tx_completion.errors) & ~1, ==,
                    errors);
}

static void await_count(Card *card, RdmaField field, uint64_t count)
{
    WAIT_FOR(qtest_readq(card->machine.qts, card->counters + field.offset) ==
             count);
}

static void test_segments(const void *model)
{
    static const unsigned payloads[] = { 1001, 1001, 498 };
    g_autoptr(Card) card = card_new(model);
    g_autofree uint8_t *frame = new_frame(sizeof(headers) + 2500);
    uint64_t buffers[ARRAY_SIZE(payloads)];

    for (size_t i = 0; i < ARRAY_SIZE(payloads); i++) {
        buffers[i] =
            card_post_buffer(card, &card->receiver.rx, CARD_BUFFER_SIZE);
    }
    send_large(card, frame, sizeof(headers) + 2500, 1001);
    expect_sent(card, 0);
    for (size_t i = 0; i < ARRAY_SIZE(payloads); i++) {
        uint8_t completion[bnxt_rx_completion_size];

        card_receive(card, &card->receiver, completion);
        ASSERT_FIELD(completion, RX(opaque), i);
        ASSERT_FIELD(completion, RX(length), sizeof(headers) + payloads[i]);
        ASSERT_FIELD(completion, RX(packet_type), BNXT_PACKET_TCP);
        ASSERT_FIELD(completion, RX(transport_checked), true);
        ASSERT_FIELD(completion, RX(transport_bad), false);
        ASSERT_FIELD(completion, RX(network_bad), false);
        g_assert_cmphex(
            bswap32(qtest_readl(card->machine.qts, buffers[i] + TCP_SEQUENCE)),
            ==, 0x1000 + i * 1001);
        assert_memory(card, buffers[i] + sizeof(headers),
                      frame + sizeof(headers) + i * 1001, payloads[i]);
    }
    await_count(card, bnxt_counters.tx_packets, ARRAY_SIZE(payloads));
    await_count(card, bnxt_counters.rx_packets, ARRAY_SIZE(payloads));
}

/* Only the entry that the published hash selects leads to the second ring. */
static void check_hash(Card *card, Receiver *second, uint16_t context,
                       unsigned inputs, uint32_t hash)
{
    uint64_t table = machine_alloc(&card->machine, MACHINE_PAGE);
    uint64_t key = machine_alloc(&card->machine, sizeof(rss_key));
    unsigned size = card->p5 ? HWRM_RSS_PAIRS : HWRM_RSS_GROUPS;
    uint8_t completion[bnxt_rx_completion_size];
    uint16_t ids[HWRM_RSS_GROUPS];
    uint64_t buffer;

    for (size_t i = 0; i < size; i++) {
        const Receiver *receiver = i == hash % size ? second : &card->receiver;

        if (card->p5) {
            ids[2 * i] = cpu_to_le16(receiver->rx.id);
            ids[2 * i + 1] = cpu_to_le16(receiver->completions.id);
        } else {
            ids[i] = cpu_to_le16(receiver->group);
        }
    }
    qtest_bufwrite(card->machine.qts, table, ids, sizeof(ids));
    qtest_bufwrite(card->machine.qts, key, rss_key, sizeof(rss_key));
    HWRM(card, VNIC_RSS_CFG, { hwrm_rss.inputs, inputs },
         { hwrm_rss.vnic, card->vnic }, { hwrm_rss.context, context },
         { hwrm_rss.table_address, table }, { hwrm_rss.key_address, key });
    buffer = card_post_buffer(card, &second->rx, CARD_BUFFER_SIZE);
    card_send(card, headers, sizeof(headers),
              SETTINGS({ bnxt_tx_offloads.action, BNXT_ACTION_INSERT_TAG },
                       { bnxt_tx_offloads.customer_tag, true },
                       { bnxt_tx_offloads.tag, 0x6005 }));
    card_receive(card, second, completion);
    ASSERT_FIELD(completion, RX(has_hash), true);
    ASSERT_FIELD(completion, RX(hash), hash);
    ASSERT_FIELD(completion, RX(has_tag), true);
    ASSERT_FIELD(completion, RX(tag), 0x6005);
    ASSERT_FIELD(completion, RX(tag_type), 0x8100);
    ASSERT_FIELD(completion, RX(length), 60);
    ASSERT_FIELD(completion, RX(transport_bad), true);
    assert_memory(card, buffer, headers, sizeof(headers));
}

static void test_rss(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    uint16_t context = HWRM_CREATE(card, VNIC_RSS_COS_LB_CTX_ALLOC);
    Receiver second;

    card_open_receiver(card, &second);
    HWRM(card, VNIC_CFG, { hwrm_vnic.id, card->vnic },
         { hwrm_vnic.strips_tags, true }, { hwrm_vnic.set_rss, !card->p5 },
         { hwrm_vnic.rss, context });
    check_hash(card, &second, context, HASH_IPV4, HASH_OF_ADDRESSES);
    check_hash(card, &second, context, HASH_IPV4_TCP, HASH_WITH_PORTS);
}

static void test_aggregation(const void *model)
{
    enum {
        SIZE = 5000,
        PIECE = 4096
    };
    g_autoptr(Card) card = card_new(model);
    g_autofree uint8_t *frame = new_frame(SIZE);
    Receiver *receiver = &card->receiver;
    uint64_t head = card_post_buffer(card, &receiver->rx, CARD_BUFFER_SIZE);
    uint64_t pieces[2];
    uint8_t completion[bnxt_rx_completion_size];
    size_t placed = sizeof(headers);

    HWRM(card, VNIC_PLCMODES_CFG, { hwrm_placement.vnic, card->vnic },
         { hwrm_placement.split_ipv4, true },
         { hwrm_placement.split_threshold, 256 });
    pieces[0] = card_post_buffer(card, &receiver->aggregation, PIECE);
    card_send(card, frame, SIZE, SETTINGS());
    machine_expect(&card->machine, "too few buffers are posted");
    await_count(card, bnxt_counters.rx_discards, 1);

    pieces[1] = card_post_buffer(card, &receiver->aggregation, PIECE);
    card_send(card, frame, SIZE, SETTINGS());
    card_receive(card, receiver, completion);
    ASSERT_FIELD(completion, RX(placement), BNXT_PLACED_SPLIT);
    ASSERT_FIELD(completion, RX(length), placed);
    ASSERT_FIELD(completion, RX(buffers), ARRAY_SIZE(pieces));
    assert_memory(card, head, frame, placed);
    for (size_t i = 0; i < ARRAY_SIZE(pieces); i++) {
        size_t size = MIN(PIECE, SIZE - placed);

        g_assert_true(card_poll(card, &receiver->completions));
        ASSERT_FIELD(receiver->completions.entry, bnxt_aggregation.opaque, i);
        ASSERT_FIELD(receiver->completions.entry, bnxt_aggregation.length,
                     size);
        assert_memory(card, pieces[i], frame + placed, size);
        placed += size;
    }
}

static void test_small_buffer(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    uint64_t buffer = card_post_buffer(card, &card->receiver.rx, 32);
    uint8_t completion[bnxt_rx_completion_size];

    card_send(card, headers, sizeof(headers), SETTINGS());
    card_receive(card, &card->receiver, completion);
    ASSERT_FIELD(completion, RX(buffer_error), BNXT_RX_DID_NOT_FIT);
    machine_check_zero(&card->machine, buffer, MACHINE_PAGE);
}

static void test_ring_reset(void)
{
    g_autoptr(Card) card = card_new("bcm57414");
    Receiver *receiver = &card->receiver;
    uint64_t forgotten =
        card_post_buffer(card, &receiver->rx, CARD_BUFFER_SIZE);
    uint8_t completion[bnxt_rx_completion_size];
    uint64_t buffer;

    HWRM(card, RING_RESET, { hwrm_free_ring.type, HWRM_RING_GROUP },
         { hwrm_free_ring.id, receiver->group });
    card_send(card, headers, sizeof(headers), SETTINGS());
    machine_expect(&card->machine, "too few buffers are posted");
    receiver->rx.index = 0;
    buffer = card_post_buffer(card, &receiver->rx, CARD_BUFFER_SIZE);
    card_send(card, headers, sizeof(headers), SETTINGS());
    card_receive(card, receiver, completion);
    assert_memory(card, buffer, headers, sizeof(headers));
    machine_check_zero(&card->machine, forgotten, CARD_BUFFER_SIZE);
}

/* On the 575xx, by way of an entry in the notification ring. */
static bool notified(Card *card, Ring *ring)
{
    if (!card->p5) {
        return card_interrupted(card, ring);
    }
    card_ring(card, &card->events, true);
    if (!card_interrupted(card, &card->events)) {
        return false;
    }
    g_assert_true(card_poll(card, &card->events));
    ASSERT_FIELD(card->events.entry, bnxt_notification.type,
                 BNXT_ENTRY_NOTIFICATION);
    ASSERT_FIELD(card->events.entry, bnxt_notification.handle_low,
                 ring->address);
    return true;
}

/* More than two laps of each ring. */
static void test_arming(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    Ring *ring = &card->tx_completions;

    for (unsigned i = 0; i < CARD_RING_SIZE + 2; i++) {
        card_ring(card, ring, true);
        g_assert_false(notified(card, ring));
        card_send(card, headers, sizeof(headers), SETTINGS());
        g_assert_true(notified(card, ring));
        card_send(card, headers, sizeof(headers), SETTINGS());
        g_assert_false(notified(card, ring));
        expect_sent(card, 0);
        card_ring(card, ring, true);
        g_assert_true(notified(card, ring));
        expect_sent(card, 0);
    }
}

static void test_bad_sends(const void *model)
{
    static const struct {
        unsigned type, count, length, header_words, segment_size;
        bool last;
        BnxtTxError error;
        const char *reason;
    } cases[] = {
        { 0x3f, 2, 100, 0, 0, true, BNXT_TX_BAD_FORMAT, "has type 0x3f" },
        { BNXT_BD_TX_LONG, 1, 100, 0, 0, true, BNXT_TX_BAD_FORMAT,
          "1 descriptors" },
        { BNXT_BD_TX_LONG, 2, 100, 0, 0, false, BNXT_TX_BAD_FORMAT,
          "does not end" },
        { BNXT_BD_TX_LONG, 2, 0, 0, 0, true, BNXT_TX_EMPTY, "has 0 bytes" },
        { BNXT_BD_TX_LONG, 2, 60000, 0, 0, true, BNXT_TX_TOO_LONG,
          "has 60000 bytes" },
        { BNXT_BD_TX_LONG, 2, 512, 0, 0, true, BNXT_TX_HINT_TOO_SHORT,
          "hints at less than 512" },
        { BNXT_BD_TX_LONG, 2, 100, 27, 0, true, BNXT_TX_BAD_FORMAT,
          "0 of payload" },
        { BNXT_BD_TX_LONG, 2, 100, 27, 32000, true, BNXT_TX_BAD_FORMAT,
          "32000 of payload" },
        { BNXT_BD_TX_LONG, 2, 100, 511, 100, true, BNXT_TX_EMPTY,
          "not between 1022" },
        { BNXT_BD_TX_LONG, 2, 100, 27, 100, true, BNXT_TX_BAD_FORMAT,
          "headers of TCP" },
    };
    g_autoptr(Card) card = card_new(model);
    uint64_t zeros = machine_alloc(&card->machine, UINT16_MAX);

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        card_open_tx(card, &card->tx);
        card_push(card, &card->tx,
                  SETTINGS({ bnxt_tx_bd.type, cases[i].type },
                           { bnxt_tx_bd.count, cases[i].count },
                           { bnxt_tx_bd.last, cases[i].last },
                           { bnxt_tx_bd.length, cases[i].length },
                           { bnxt_tx_bd.address, zeros }));
        card_push(
            card, &card->tx,
            SETTINGS(
                { bnxt_tx_offloads.large_send, cases[i].header_words != 0 },
                { bnxt_tx_offloads.header_words, cases[i].header_words },
                { bnxt_tx_offloads.segment_size, cases[i].segment_size }));
        card_ring(card, &card->tx, false);
        expect_sent(card, cases[i].error);
        machine_expect(&card->machine, cases[i].reason);
        card_send(card, headers, sizeof(headers), SETTINGS());
        g_assert_false(card_poll(card, &card->tx_completions));
    }
    await_count(card, bnxt_counters.tx_errors, ARRAY_SIZE(cases));
}

/* The test is the far end of the cable, and reads only once it is full. */
static void test_full_link(const void *model)
{
    enum {
        PACKETS = 20,
        SEGMENTS = 60,
        SEGMENT = 1000
    };
    size_t size = sizeof(headers) + (size_t)SEGMENTS * SEGMENT;
    g_autofree uint8_t *frame = new_frame(size);
    g_autofree char *netdev = NULL;
    g_autoptr(Card) card = NULL;
    unsigned completed = 0;
    int cable[2];

    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, cable));
    netdev = g_strdup_printf("-netdev socket,id=cable,fd=%d", cable[1]);
    machine_add_options(netdev);
    card = card_start(model, ",netdev=cable");
    card_register(card);
    card_open(card);
    HWRM(card, PORT_PHY_CFG);
    WAIT_FOR(card_poll(card, &card->events));
    ASSERT_FIELD(card->events.entry, bnxt_event.event, BNXT_EVENT_LINK);
    ASSERT_FIELD(card->events.entry, bnxt_event.data, 1);

    for (unsigned i = 0; i < PACKETS; i++) {
        send_large(card, frame, size, SEGMENT);
    }
    while (card_poll(card, &card->tx_completions)) {
        completed++;
    }
    g_assert_cmpuint(completed, <, PACKETS);
    for (size_t i = 0; i < (size_t)PACKETS * SEGMENTS; i++) {
        uint8_t record[sizeof(uint32_t) + sizeof(headers) + SEGMENT];

        g_assert_cmpint(recv(cable[0], record, sizeof(record), MSG_WAITALL), ==,
                        sizeof(record));
        g_assert_cmpmem(record + sizeof(record) - SEGMENT, SEGMENT,
                        frame + sizeof(headers) + i % SEGMENTS * SEGMENT,
                        SEGMENT);
    }
    for (; completed < PACKETS; completed++) {
        expect_sent(card, 0);
    }
    close(cable[0]);
    close(cable[1]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    card_add_test("ethernet/segments", test_segments);
    card_add_test("ethernet/rss", test_rss);
    card_add_test("ethernet/aggregation", test_aggregation);
    card_add_test("ethernet/small-buffer", test_small_buffer);
    card_add_test("ethernet/arming", test_arming);
    card_add_test("ethernet/bad-sends", test_bad_sends);
    card_add_test("ethernet/full-link", test_full_link);
    g_test_add_func("/bnxt/ethernet/ring-reset", test_ring_reset);
    return g_test_run();
}
