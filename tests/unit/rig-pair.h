/*
 * A connected pair of QPs for tests of single cases.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_UNIT_RIG_PAIR_H
#define TESTS_UNIT_RIG_PAIR_H

#include "rig.h"

#define SETTLE       RDMA_MS
#define PATTERN_SIZE 8192
/* Where b's memory is zero at the start; a's begins with a pattern. */
#define TARGET 0x10000

typedef struct Pair {
    Rig *rig;
    RigQp *a;
    RigQp *b;
    RdmaQpAttributes to_a; /* to change before pair_start() */
    RdmaQpAttributes to_b;
} Pair;

static inline Pair pair_on(Rig *rig, RdmaQpType type)
{
    Pair pair = { .rig = rig };
    uint8_t pattern[PATTERN_SIZE];

    pair.a = rig_qp_new(&pair.rig->nodes[0], type, NULL);
    pair.b = rig_qp_new(&pair.rig->nodes[1], type, NULL);
    pair.to_a = rig_attributes(pair.a);
    pair.to_b = rig_attributes(pair.b);
    rig_pattern(pattern, sizeof(pattern), 1);
    rig_write(pair.a->node, 0, pattern, sizeof(pattern));
    return pair;
}

static inline Pair pair_new(RdmaQpType type)
{
    return pair_on(rig_new(1), type);
}

static inline Pair pair_new_iwarp(uint32_t seed)
{
    Rig *rig = rig_new(seed);
    Pair pair;

    rig_use_iwarp(rig);
    pair = pair_on(rig, RDMA_QP_RC);
    rig_iwarp_pair(pair.a, pair.b, RIG_MTU);
    return pair;
}

static inline void pair_clear(Pair *pair)
{
    rig_free(pair->rig);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_clear)

static inline void pair_start(Pair *pair)
{
    if (pair->a->node->iwarp) {
        rig_iwarp_start(pair->a);
        rig_iwarp_start(pair->b);
    } else {
        rig_qp_start(pair->a, &pair->to_b);
        rig_qp_start(pair->b, &pair->to_a);
    }
}

static inline Pair pair_started(RdmaQpType type)
{
    Pair pair = pair_new(type);

    pair_start(&pair);
    return pair;
}

/* Posts @request on a, signalled, with the start of a's memory as its data. */
static inline void pair_post(Pair *pair, RdmaSendRequest request,
                             uint32_t length)
{
    RdmaSge sge = rig_sge(0, length);

    request.flags |= RDMA_SIGNALED;
    if (!request.sges) {
        request.sges = &sge;
        request.sge_count = 1;
    }
    rig_post_send(pair->a, &request);
    rig_run(pair->rig, SETTLE);
}

static inline RdmaSendRequest pair_send(Pair *pair, uint64_t tag)
{
    RdmaSendRequest request = { .tag = tag };

    request.datagram.path = pair->to_b.path;
    request.datagram.qpn = pair->b->qp.number;
    request.datagram.qkey = RIG_QKEY;
    return request;
}

static inline RdmaSendRequest remote_request(RdmaOpcode opcode,
                                             uint64_t address, uint32_t key)
{
    return (RdmaSendRequest){ .opcode = opcode,
                              .remote = { .address = address, .key = key } };
}

static inline void post_receive(GQueue *ring, uint64_t tag, uint32_t length)
{
    RdmaSge sge = rig_sge(TARGET, length);

    rig_post_receive(ring, tag, &sge, 1);
}

static inline void expect_pattern(RigNode *node, uint64_t offset, size_t size)
{
    uint8_t expected[PATTERN_SIZE];
    uint8_t actual[PATTERN_SIZE];

    rig_pattern(expected, size, 1);
    rig_read(node, offset, actual, size);
    g_assert_cmpmem(actual, size, expected, size);
}

static inline void expect_untouched(RigNode *node)
{
    g_assert_true(!node->memory[0] &&
                  !memcmp(node->memory, node->memory + 1, RIG_MEMORY - 1));
}

static inline void expect_empty(RigCq *cq)
{
    g_assert_cmpuint(cq->entries.length, ==, 0);
}

#endif
