/*
 * Flow steering to raw packet QPs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "raw.h"

#define OTHER_PORT (RAW_PORT + 1)

/* Frames arrive in order, so each QP's next one shows what it did not get. */
static void test_priorities(const Test *test)
{
    Raw *narrow = raw_new(RAW_CLASSIC);
    Raw *wide = raw_new(RAW_CLASSIC);
    Raw *rest = raw_new(RAW_CLASSIC);
    struct ibv_flow *flows[] = {
        raw_steer(narrow, IBV_FLOW_ATTR_NORMAL, 1, RAW_PORT),
        raw_steer(wide, IBV_FLOW_ATTR_NORMAL, 2, 0),
    };
    Raw *takers[] = { narrow, wide, rest };

    raw_steer(rest, IBV_FLOW_ATTR_ALL_DEFAULT, 0, 0);
    for (size_t round = 0; round < ARRAY_SIZE(takers); round++) {
        if (is_requester()) {
            raw_send(narrow, frame_new(0, OTHER_PORT + round), 0);
            raw_send(narrow, frame_new(0, RAW_PORT), 0);
        } else {
            raw_expect(round ? takers[round] : wide,
                       frame_new(0, OTHER_PORT + round));
            raw_expect(takers[round], frame_new(0, RAW_PORT));
        }
        if (round < ARRAY_SIZE(flows)) {
            CHECK_CALL(ibv_destroy_flow(flows[round]));
        }
        peer_barrier();
    }
}

static void test_sniffer(const Test *test)
{
    Raw *sniffer = raw_new(RAW_CLASSIC);
    Raw *raw = raw_new(RAW_CLASSIC);

    raw_steer(sniffer, IBV_FLOW_ATTR_SNIFFER, 0, 0);
    raw_steer(raw, IBV_FLOW_ATTR_NORMAL, 0, 0);
    if (is_requester()) {
        raw_send(raw, frame_new(0, RAW_PORT), 0);
    } else {
        raw_expect(raw, frame_new(0, RAW_PORT));
    }
    raw_expect(sniffer, frame_new(0, RAW_PORT));
}

const Test raw_tests[] = {
    { .name = "raw/priorities", .run = test_priorities },
    { .name = "raw/sniffer", .run = test_sniffer },
    { 0 },
};
