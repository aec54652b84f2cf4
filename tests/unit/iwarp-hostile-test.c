/*
 * An iWARP peer that sends anything, or takes nothing.
 * 'iwarp-hostile-test --seed' replays a run.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rig-pair.h"
#include "hw/rdma/iwarp/internal.h"

#define PAYLOAD 28
#define MIB     (1 << 20)
/* All that the peer may touch. */
#define OPEN_KEY    0x2200
#define OPEN_LENGTH 4096

/* Only b is started, so that the test is its peer. */
static Pair alone(uint32_t seed)
{
    Pair pair = pair_new_iwarp(seed);

    pair.rig->loss = 1;
    rig_iwarp_start(pair.b);
    return pair;
}

/* A good first message; returns where its payload ends. */
static uint32_t make_fpdu(uint8_t *fpdu, RdmapOpcode opcode)
{
    bool tagged = rdmap_is_tagged(opcode);

    memset(fpdu, 0, rdmap_read_size);
    rdma_set(fpdu, iwarp_fpdu.tagged, tagged);
    rdma_set(fpdu, iwarp_fpdu.last, true);
    rdma_set(fpdu, iwarp_fpdu.ddp_version, DDP_VERSION);
    rdma_set(fpdu, iwarp_fpdu.rdmap_version, RDMAP_VERSION);
    rdma_set(fpdu, iwarp_fpdu.opcode, opcode);
    if (!tagged) {
        rdma_set(fpdu, ddp_untagged.queue, rdmap_queue(opcode));
        rdma_set(fpdu, ddp_untagged.msn, 1);
    }
    return (tagged ? ddp_tagged_size : ddp_untagged_size) + PAYLOAD;
}

static void inject(RigQp *qp, const uint8_t *data, uint32_t size,
                   unsigned flags)
{
    RdmaTcpSegment segment = rig_iwarp_forge(qp, data, size);

    segment.flags |= flags;
    rig_iwarp_inject(qp, &segment);
}

static void test_bad_headers(void)
{
    const struct {
        const char *event;
        RdmaField field;
        uint32_t value;
        RdmapOpcode opcode;
    } cases[] = {
        { "", ddp_untagged.msn, 1, RDMAP_SEND },
        { "DDP_VERSION", iwarp_fpdu.ddp_version, 0, RDMAP_SEND },
        { "RDMAP_VERSION", iwarp_fpdu.rdmap_version, 2, RDMAP_SEND },
        { "OPCODE", iwarp_fpdu.opcode, 8, RDMAP_SEND },
        { "OPCODE", iwarp_fpdu.tagged, 1, RDMAP_SEND },
        { "QUEUE_NUMBER", ddp_untagged.queue, 3, RDMAP_SEND },
        { "MSN", ddp_untagged.msn, 2, RDMAP_SEND },
        { "MESSAGE_OFFSET", ddp_untagged.offset, 4, RDMAP_SEND },
        { "CANNOT_INVALIDATE", ddp_untagged.invalidate_key, RIG_KEY,
          RDMAP_SEND_INVALIDATE },
        { "STALE_KEY", ddp_untagged.invalidate_key, RIG_KEY + 1,
          RDMAP_SEND_INVALIDATE },
        { "BAD_READ", iwarp_fpdu.last, 0, RDMAP_READ_REQUEST },
        { "BAD_TAGGED", ddp_tagged.key, RIG_KEY, RDMAP_READ_RESPONSE },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Pair) pair = alone(1);
        uint8_t fpdu[64];
        uint32_t end = make_fpdu(fpdu, cases[i].opcode);

        post_receive(&pair.b->receives, 1, PAYLOAD);
        rdma_set(fpdu, cases[i].field, cases[i].value);
        inject(pair.b, fpdu, mpa_seal(fpdu, end), 0);
        rig_expect_events(pair.b, cases[i].event);
        g_assert_cmpuint(pair.b->receive_cq.entries.length, ==,
                         !*cases[i].event);
    }
}

static void test_bad_framing(void)
{
    static const char *const events[] = { "SEGMENT_TOO_SMALL", "CRC",
                                          "SEGMENT_TOO_LARGE" };

    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        g_auto(Pair) pair = alone(1);
        uint8_t fpdu[64] = { 0 };
        uint32_t size = mpa_seal(fpdu, make_fpdu(fpdu, RDMAP_SEND));

        fpdu[ddp_untagged_size] ^= 1;
        inject(pair.b, fpdu, size + i - 1, 0);
        rig_expect_events(pair.b, events[i]);
    }
}

static void close_within(RdmapOpcode opcode)
{
    g_auto(Pair) pair = alone(1);
    uint8_t fpdu[64];
    uint32_t end = make_fpdu(fpdu, opcode);

    post_receive(&pair.b->receives, 1, 100);
    if (opcode == RDMAP_WRITE) {
        rdma_set(fpdu, ddp_tagged.key, RIG_KEY);
        rdma_set(fpdu, ddp_tagged.address, RIG_START);
    }
    rdma_set(fpdu, iwarp_fpdu.last, false);
    inject(pair.b, fpdu, mpa_seal(fpdu, end), RDMA_TCP_FIN);
    rig_expect_events(pair.b, "BAD_CLOSE");
}

static void test_close_within_message(void)
{
    close_within(RDMAP_SEND);
    close_within(RDMAP_WRITE);
}

static void test_bad_tcp(void)
{
    g_auto(Pair) pair = alone(1);
    RdmaTcpSegment reset = rig_iwarp_forge(pair.b, NULL, 0);
    RdmaTcpSegment early = reset;
    uint8_t frame[RDMA_TCP_MAX_HEADERS] = { 0 };

    early.acknowledged++;
    rig_iwarp_inject(pair.b, &early);
    rig_expect_reason(pair.b->node, "acknowledges what was never sent");

    reset.flags = RDMA_TCP_RST;
    rdma_tcp_build(&reset, frame);
    frame[RDMA_TCP_HEADERS - 1] ^= 1;
    rig_iwarp_receive(pair.b->node, frame, sizeof(frame));
    rig_expect_reason(pair.b->node, "checksum is wrong");

    reset.sequence--;
    rig_iwarp_inject(pair.b, &reset);
    reset.sequence += MIB;
    rig_iwarp_inject(pair.b, &reset);
    rig_expect_events(pair.b, "");
    g_assert_false(iwarp_download(pair.b->node->iwarp, frame, sizeof(frame)));
}

static unsigned pick(Pair *pair, unsigned limit)
{
    return g_rand_int_range(pair->rig->random, 0, limit);
}

/* Nearly right, since what is wholly wrong gets no further than the CRC. */
static uint32_t make_random_fpdu(Pair *pair, uint8_t *fpdu)
{
    static const RdmapOpcode usual[] = { RDMAP_WRITE, RDMAP_READ_REQUEST,
                                         RDMAP_SEND };
    const IwarpQp *iw = iwarp_qp(&pair->b->qp);
    RdmapOpcode opcode = pick(pair, 20) ? usual[pick(pair, 3)] : pick(pair, 8);
    uint32_t end = make_fpdu(fpdu, opcode);
    uint64_t address = RIG_START + pick(pair, OPEN_LENGTH);

    if (rdmap_is_tagged(opcode)) {
        rdma_set(fpdu, ddp_tagged.key, OPEN_KEY);
        rdma_set(fpdu, ddp_tagged.address, address);
        memset(fpdu + ddp_tagged_size, UINT8_MAX, PAYLOAD);
    } else {
        rdma_set(fpdu, ddp_untagged.msn,
                 iw->responder.messages[rdmap_queue(opcode)] + 1);
        rdma_set(fpdu, rdmap_read.source_key, OPEN_KEY);
        rdma_set(fpdu, rdmap_read.source_address, address);
        rdma_set(fpdu, rdmap_read.length, pick(pair, 50));
    }
    if (!pick(pair, 20)) {
        fpdu[pick(pair, end)] ^= 1 << pick(pair, 8);
    }
    return mpa_seal(fpdu, pick(pair, 50) ? end : 2 + pick(pair, end));
}

static void send_random_segment(Pair *pair)
{
    RigQp *qp = pair->b;
    uint8_t fpdu[64] = { 0 };
    uint8_t frame[RDMA_TCP_HEADERS + sizeof(fpdu)];
    RdmaTcpSegment segment = rig_iwarp_forge(
        qp, fpdu, pick(pair, 4) ? make_random_fpdu(pair, fpdu) : 0);
    size_t size = rdma_tcp_frame_size(&segment);
    g_autofree uint8_t *exact = NULL;

    segment.acknowledged = rdma_qp_status(&qp->qp).send_psn;
    segment.acknowledged += pick(pair, 4) ? 0 : pick(pair, 200) - 150;
    segment.sequence += pick(pair, 8) ? 0 : pick(pair, 200) - 100;
    segment.window = pick(pair, 4) ? segment.window : pick(pair, 100);
    segment.flags ^= pick(pair, 30) ? 0 : 1 << pick(pair, 8);
    rdma_tcp_build(&segment, frame);
    if (!pick(pair, 10)) {
        frame[pick(pair, RDMA_TCP_HEADERS)] = pick(pair, 256);
    }
    size = pick(pair, 20) ? size : 1 + pick(pair, size);
    exact = g_memdup2(frame, size);
    if (!iwarp_receive_frame(qp->node->iwarp, exact, size)) {
        iwarp_download(qp->node->iwarp, exact, size);
    }
}

static void act_as_driver(Pair *pair)
{
    RigQp *qp = pair->b;
    RdmaSge sge = rig_sge(0, pick(pair, OPEN_LENGTH));

    rig_post_receive(&qp->receives, 0, &sge, 1);
    switch (pick(pair, 100)) {
    case 0:
        iwarp_close(&qp->qp);
        break;
    case 1:
        iwarp_terminate(&qp->qp, qp->fpdu, pick(pair, sizeof(qp->fpdu)));
        break;
    case 2:
        iwarp_rehash(&qp->qp, qp->connection.remote_address,
                     rdma_qp_status(&qp->qp).receive_psn);
        break;
    case 3 ... 30:
        rig_post_send(
            qp, &(RdmaSendRequest){ .opcode = pick(pair, RDMA_OP_READ + 1),
                                    .sges = &sge,
                                    .sge_count = 1 });
        break;
    default:
        break;
    }
}

/* A connection has one error at most, and nothing follows its end. */
static bool check_events(RigQp *qp)
{
    g_auto(GStrv) names = g_strsplit(g_strchomp(qp->events->str), " ", -1);
    unsigned errors = 0;

    for (char **name = names; *name; name++) {
        if (g_str_equal(*name, "CLOSED") || g_str_equal(*name, "RESET")) {
            g_assert_null(name[1]);
        } else if (!g_str_equal(*name, "FIN_RECEIVED") &&
                   !g_str_equal(*name, "TERMINATE_SENT")) {
            errors++;
        }
    }
    g_assert_cmpuint(errors, <=, 1);
    g_string_truncate(qp->events, 0);
    return errors;
}

static void test_random_segments(void)
{
    static const uint8_t zeros[OPEN_LENGTH];
    g_auto(Pair) pair = alone(g_test_rand_int());
    RigNode *node = pair.b->node;
    RdmaKey key = node->key;
    unsigned rounds = g_test_slow() ? 100000 : 4000;
    unsigned failed = 0;

    key.value = OPEN_KEY;
    key.length = OPEN_LENGTH;
    g_assert_true(rdma_key_add(&node->engine, &key));
    node->key.access = RDMA_LOCAL_READ | RDMA_LOCAL_WRITE;
    pair.rig->recutting = 0.2;
    for (unsigned i = 0; i < rounds; i++) {
        for (unsigned j = 0; j < 30; j++) {
            act_as_driver(&pair);
            send_random_segment(&pair);
            rig_run(pair.rig, (int64_t)pick(&pair, 3) * 20 * RDMA_MS);
        }
        failed += check_events(pair.b);
        g_assert_true(rdma_qp_modify(&pair.b->qp, RDMA_QP_RESET, NULL));
        g_assert_cmpuint(node->iwarp->segment_count, ==, 0);
        g_queue_clear_full(&pair.b->sends, g_free);
        g_queue_clear_full(&pair.b->receives, g_free);
        g_queue_clear_full(&pair.b->receive_cq.entries, g_free);
        rig_iwarp_start(pair.b);
    }
    g_assert_cmpuint(failed, >, rounds / 10);
    g_assert_cmpuint(pair.b->qp.counters.writes, >, rounds);
    g_assert_cmpuint(pair.b->qp.counters.reads, >, rounds);
    rig_write(node, 0, zeros, sizeof(zeros));
    expect_untouched(node);
    rdma_key_remove(&node->engine, &key);
}

/* Each peer asks for all memory, and acknowledges nothing. */
static void test_bounded_memory(void)
{
    enum {
        PEERS = 400,
    };
    g_auto(Pair) pair = alone(1);
    RigNode *node = pair.b->node;
    uint8_t fpdu[64];
    uint32_t end = make_fpdu(fpdu, RDMAP_READ_REQUEST);

    rdma_set(fpdu, rdmap_read.source_key, RIG_KEY);
    rdma_set(fpdu, rdmap_read.source_address, RIG_START);
    rdma_set(fpdu, rdmap_read.length, RIG_MEMORY);
    mpa_seal(fpdu, end);
    for (unsigned i = 0; i < PEERS; i++) {
        RigQp *qp = rig_qp_new(node, RDMA_QP_RC, NULL);

        rig_iwarp_pair(qp, rig_qp_new(node->peer, RDMA_QP_RC, NULL), RIG_MTU);
        qp->connection.send_scale = UINT8_MAX;
        rig_iwarp_start(qp);
        inject(qp, fpdu, mpa_size(end), 0);
        rig_run(pair.rig, RDMA_US);
        /* Nor may they starve one another. */
        g_assert_cmpuint(qp->qp.counters.sent_bytes, >, 0);
    }
    g_assert_cmpuint(node->iwarp->segment_count * sizeof(IwarpSegment), <,
                     48 * MIB);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/iwarp/hostile/bad-headers", test_bad_headers);
    g_test_add_func("/iwarp/hostile/bad-framing", test_bad_framing);
    g_test_add_func("/iwarp/hostile/close-within-message",
                    test_close_within_message);
    g_test_add_func("/iwarp/hostile/bad-tcp", test_bad_tcp);
    g_test_add_func("/iwarp/hostile/random-segments", test_random_segments);
    g_test_add_func("/iwarp/hostile/bounded-memory", test_bounded_memory);
    return g_test_run();
}
