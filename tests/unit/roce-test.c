/*
 * RoCE framing, against frames of real adapters and between two engines.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rig-pair.h"

/* Both were published in Scapy's tests (test/contrib/roce.uts). */
static const uint8_t v1_acknowledge[] = {
    0x7c, 0xfe, 0x90, 0x75, 0x3c, 0xd8, 0x7c, 0xfe, 0x90, 0x75, 0x3c,
    0xd8, 0x89, 0x15, 0x60, 0x20, 0x00, 0x00, 0x00, 0x14, 0x1b, 0x40,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0xff,
    0xff, 0x0f, 0x00, 0x00, 0x02, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x00, 0x00, 0xff, 0xff, 0x0f, 0x00, 0x00, 0x02, 0x11,
    0x40, 0xff, 0xff, 0x00, 0x00, 0x01, 0x09, 0x00, 0xa7, 0x88, 0xc0,
    0x00, 0x00, 0x00, 0x05, 0x25, 0xf0, 0xc0, 0x38,
};
static const uint8_t v2_congestion[] = {
    0xe4, 0x1d, 0x2d, 0xab, 0x2b, 0xc2, 0x7c, 0xfe, 0x90, 0x64, 0x3b,
    0x32, 0x08, 0x00, 0x45, 0xc2, 0x00, 0x3c, 0x71, 0x8c, 0x40, 0x00,
    0x40, 0x11, 0x91, 0x61, 0x0a, 0x00, 0x11, 0x01, 0x0a, 0x00, 0x12,
    0x01, 0x00, 0x00, 0x12, 0xb7, 0x00, 0x28, 0x00, 0x00, 0x81, 0x00,
    0xff, 0xff, 0x40, 0x00, 0x01, 0x18, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x00, 0x00, 0x82, 0xfd, 0x00, 0x2a,
};

static void check_icrc(const uint8_t *real, size_t size)
{
    g_autofree uint8_t *frame = g_memdup2(real, size);
    uint8_t *icrc = frame + size - IB_ICRC_SIZE;
    IbPacket packet;

    g_assert_null(roce_packet_parse(&packet, frame, size));
    icrc[-1] ^= 1;
    g_assert_cmpstr(roce_packet_parse(&packet, frame, size), ==,
                    "its ICRC is wrong");
    icrc[-1] ^= 1;

    memset(icrc, 0, IB_ICRC_SIZE);
    roce_seal(frame, size);
    g_assert_cmpmem(frame, size, real, size);

    memset(icrc, 0, IB_ICRC_SIZE);
    roce_admit(frame, size);
    g_assert_nonnull(roce_packet_parse(&packet, frame, size));

    for (size_t cut = 0; cut < size; cut++) {
        g_autofree uint8_t *stump = memcpy(g_malloc(cut + 1), real, cut);

        g_assert_nonnull(roce_packet_parse(&packet, stump, cut));
    }
}

static void test_real_frames(void)
{
    uint8_t rebuilt[sizeof(v1_acknowledge)];
    IbPacket packet;

    check_icrc(v1_acknowledge, sizeof(v1_acknowledge));
    check_icrc(v2_congestion, sizeof(v2_congestion));
    g_assert_null(roce_packet_parse(&packet, v1_acknowledge, sizeof(rebuilt)));
    g_assert_cmpuint(packet.headers.msn, ==, 5);
    g_assert_cmpuint(ib_packet_size(&packet.headers), ==, sizeof(rebuilt));
    ib_packet_build(&packet.headers, rebuilt);
    roce_seal(rebuilt, sizeof(rebuilt));
    g_assert_cmpmem(rebuilt, sizeof(rebuilt), v1_acknowledge, sizeof(rebuilt));
}

static void test_datagram_over_ipv4(void)
{
    static const uint8_t header[] = {
        0x45, 0,    0,   60, 0, 0, 0x40, 0, 9, 17,
        0xed, 0xad, 192, 0,  2, 1, 192,  0, 2, 2
    };
    g_auto(Pair) pair = pair_new(RDMA_QP_UD);
    uint8_t received[sizeof(header)];
    RdmaCompletion completion;

    rig_use_roce(pair.rig, IB_FRAMING_ROCE_V2, true);
    pair.to_b = rig_attributes(pair.b);
    pair.to_b.path.hop_limit = 9;
    pair.to_b.path.ethernet.tagged = true;
    pair.to_b.path.ethernet.tag = 0x6005;
    pair_start(&pair);
    post_receive(&pair.b->receives, 9, 48);
    pair_post(&pair, pair_send(&pair, 1), 7);
    completion = rig_expect(&pair.b->receive_cq, 9, RDMA_SUCCESS);
    g_assert_cmpuint(completion.byte_count, ==, 47);
    g_assert_cmphex(completion.ethernet.source, ==, rig_mac(pair.a->node));
    g_assert_cmphex(completion.ethernet.tag, ==, 0x6005);
    rig_read(pair.b->node, TARGET + 20, received, sizeof(received));
    g_assert_cmpmem(received, sizeof(received), header, sizeof(header));
    expect_pattern(pair.b->node, TARGET + ib_grh_size, 7);
}

static void check_stranger(IbFraming framing, bool over_ipv4, RdmaQpType type)
{
    g_auto(Pair) pair = pair_new(type);
    IbGid *gid = &pair.a->node->roce.gids[0];

    rig_use_roce(pair.rig, framing, over_ipv4);
    pair.to_a = rig_attributes(pair.a);
    pair.to_b = rig_attributes(pair.b);
    pair_start(&pair);
    gid->bytes[15] ^= 0x80;
    pair_post(&pair, remote_request(RDMA_OP_WRITE, RIG_START, RIG_KEY), 8);
    rig_expect_reason(pair.b->node, "connected to another GID");
    expect_untouched(pair.b->node);

    gid->bytes[15] ^= 0x80;
    pair_post(&pair, remote_request(RDMA_OP_WRITE, RIG_START, RIG_KEY), 8);
    rig_run(pair.rig, RDMA_SECOND);
    expect_pattern(pair.b->node, 0, 8);
}

static void test_stranger(void)
{
    check_stranger(IB_FRAMING_ROCE_V1, false, RDMA_QP_RC);
    check_stranger(IB_FRAMING_ROCE_V2, false, RDMA_QP_UC);
    check_stranger(IB_FRAMING_ROCE_V2, true, RDMA_QP_RC);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/roce/real-frames", test_real_frames);
    g_test_add_func("/roce/datagram-over-ipv4", test_datagram_over_ipv4);
    g_test_add_func("/roce/stranger", test_stranger);
    return g_test_run();
}
