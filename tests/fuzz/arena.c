/*
 * The engines' rig for fuzzing.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "arena.h"

#define PAGE (1u << RIG_PAGE_SHIFT)
/* Zones are this far apart, and start off a page boundary. */
#define ZONE_STRIDE  0x4000
#define ZONE_SKEW    0x108
#define ZONE_SIZE    0x2000
#define FIRST_KEY    0x2200
#define KEY_STRIDE   0x100
#define TAG_SHIFT    32 /* a serial number, above the request's length */
#define MAX_ROUNDS   16
#define LOCAL_ACCESS (RDMA_LOCAL_READ | RDMA_LOCAL_WRITE)

enum {
    ZONE_OPEN,
    ZONE_REVOCABLE,
    ZONE_READ_ONLY,
    ZONE_OTHER_PD,
    ZONE_PRIVATE,
    ZONE_BUFFERS,
    ZONE_COUNT,
};

static const struct {
    unsigned access;
    bool read;    /* whether DMA may read it */
    bool written; /* or write it */
} zones[ZONE_COUNT] = {
    [ZONE_OPEN] = { RIG_ALL_ACCESS, true, true },
    [ZONE_REVOCABLE] = { RIG_ALL_ACCESS, true, true },
    [ZONE_READ_ONLY] = { RDMA_REMOTE_READ, true, false },
    [ZONE_OTHER_PD] = { RIG_ALL_ACCESS, false, false },
    [ZONE_PRIVATE] = { LOCAL_ACCESS, false, false },
    [ZONE_BUFFERS] = { LOCAL_ACCESS, true, true },
};
static_assert(ZONE_COUNT * ZONE_STRIDE <= RIG_MEMORY);

static RdmaKey keys[2][ZONE_COUNT];
static const RdmaHostOps *rig_ops;
static RdmaHostOps checking_ops;
static const RdmaLinkOps *cable_ops;
static RdmaLinkOps stalling_ops;
static bool stalled;
static uint64_t last_serial;

static RdmaSge zone_range(unsigned zone, uint32_t offset, uint32_t length)
{
    return (RdmaSge){ RIG_START + zone * ZONE_STRIDE + ZONE_SKEW + offset,
                      length, FIRST_KEY + zone * KEY_STRIDE };
}

static void check_byte(uint64_t address, bool writes)
{
    /* Shuffling pages twice puts them back in order. */
    uint64_t offset = rig_page_address(address / PAGE) + address % PAGE;
    uint64_t zone = offset / ZONE_STRIDE;

    g_assert_cmpuint(zone, <, ZONE_COUNT);
    g_assert_cmpuint(offset % ZONE_STRIDE - ZONE_SKEW, <, ZONE_SIZE);
    g_assert_true(writes ? zones[zone].written : zones[zone].read);
}

static void check_dma(uint64_t address, size_t size, bool writes)
{
    if (size) {
        check_byte(address, writes);
        check_byte(address + size - 1, writes);
    }
}

static bool dma_read(RdmaHost *host, uint64_t address, void *data, size_t size)
{
    check_dma(address, size, false);
    return rig_ops->dma_read(host, address, data, size);
}

static bool dma_write(RdmaHost *host, uint64_t address, const void *data,
                      size_t size)
{
    check_dma(address, size, true);
    return rig_ops->dma_write(host, address, data, size);
}

static uint8_t *reserve(RdmaLink *link, uint64_t destination, size_t size)
{
    return stalled ? NULL : cable_ops->reserve(link, destination, size);
}

static void add_key(RigNode *node, RdmaKey *key, unsigned zone)
{
    RdmaSge range = zone_range(zone, 0, ZONE_SIZE);

    *key = (RdmaKey){
        .value = range.key,
        .pd = RIG_PD + (zone == ZONE_OTHER_PD),
        .access = zones[zone].access,
        .start = range.address,
        .length = range.length,
        .registrable = zone == ZONE_REVOCABLE,
        .buffer = { .list = zone * ZONE_STRIDE / PAGE,
                    .page_count = ZONE_STRIDE / PAGE,
                    .offset = ZONE_SKEW,
                    .page_shift = RIG_PAGE_SHIFT },
    };
    g_assert_true(rdma_key_add(&node->engine, key));
}

Rig *arena_new(void)
{
    Rig *rig = rig_new(1);

    rig_ops = rig->nodes[0].host.ops;
    checking_ops = *rig_ops;
    checking_ops.dma_read = dma_read;
    checking_ops.dma_write = dma_write;
    cable_ops = rig->nodes[0].link.ops;
    stalling_ops = *cable_ops;
    stalling_ops.reserve = reserve;
    stalled = false;
    last_serial = 0;
    for (unsigned i = 0; i < G_N_ELEMENTS(keys); i++) {
        RigNode *node = &rig->nodes[i];

        node->host.ops = &checking_ops;
        node->link.ops = &stalling_ops;
        rdma_key_remove(&node->engine, &node->key);
        for (unsigned zone = 0; zone < ZONE_COUNT; zone++) {
            add_key(node, &keys[i][zone], zone);
        }
    }
    return rig;
}

static void check_completions(RigCq *cq)
{
    RdmaCompletion entry;
    uint64_t previous = 0;

    while (rig_poll(cq, &entry)) {
        g_assert_cmpuint(entry.tag, >, previous);
        previous = entry.tag;
        if (entry.status) {
            continue;
        }
        if (entry.opcode != RDMA_OP_WRITE) {
            g_assert_cmpuint(entry.byte_count, <=, (uint32_t)entry.tag);
        }
        FUZZ_GOAL(entry.opcode == RDMA_OP_READ && entry.byte_count > RIG_MTU);
        FUZZ_GOAL(entry.flags & RDMA_RECEIVE && entry.byte_count > RIG_MTU);
    }
}

void arena_free(Rig *rig)
{
    for (RigNode *node = rig->nodes; node < rig->nodes + 2; node++) {
        for (unsigned i = 0; i < node->qps->len; i++) {
            RigQp *qp = node->qps->pdata[i];

            check_completions(&qp->send_cq);
            check_completions(&qp->receive_cq);
        }
    }
    rig_free(rig);
}

uint32_t arena_length(FuzzInput *input)
{
    static const uint32_t lengths[] = {
        8, 0, 1, 256, 452, RIG_MTU, RIG_MTU + 8, 2 * RIG_MTU, 3 * RIG_MTU, 5000,
    };

    return FUZZ_PICK(input, lengths);
}

RdmaSge arena_remote_range(FuzzInput *input, uint32_t length)
{
    static const uint8_t targets[] = {
        ZONE_OPEN,      ZONE_OPEN,      ZONE_OPEN,     ZONE_OPEN,
        ZONE_REVOCABLE, ZONE_READ_ONLY, ZONE_OTHER_PD, ZONE_PRIVATE,
    };
    unsigned zone = FUZZ_PICK(input, targets);
    uint32_t offset = fuzz_below(input, 2) ? ZONE_SIZE - length : 0;
    RdmaSge range = zone_range(zone, offset, length);

    range.address = fuzz_around(input, range.address, sizeof(range.address));
    range.length = fuzz_around(input, length, sizeof(length));
    range.key = fuzz_around(input, range.key, sizeof(range.key));
    return range;
}

static uint64_t new_tag(uint32_t length)
{
    return ++last_serial << TAG_SHIFT | length;
}

/* The second ends with its zone, so that any overrun shows. */
static void split(RdmaSge sges[2], uint32_t length)
{
    uint32_t rest = length - length / 3;

    sges[0] = zone_range(ZONE_BUFFERS, 0, length / 3);
    sges[1] = zone_range(ZONE_BUFFERS, ZONE_SIZE - rest, rest);
}

void arena_post_send(RigQp *qp, RdmaSendRequest request, uint32_t length)
{
    RdmaSge sges[2];

    request.tag = new_tag(length);
    request.sges = sges;
    if (qp->node->iwarp && request.opcode == RDMA_OP_READ) {
        sges[0] = zone_range(ZONE_OPEN, 0, length);
        request.sge_count = 1;
    } else {
        split(sges, length);
        request.sge_count = G_N_ELEMENTS(sges);
    }
    rig_post_send(qp, &request);
}

void arena_post_receive(GQueue *ring, uint32_t length)
{
    RdmaSge sges[2];

    split(sges, length);
    rig_post_receive(ring, new_tag(length), sges, G_N_ELEMENTS(sges));
}

RdmaSendRequest arena_request(FuzzInput *input)
{
    static const RdmaOpcode opcodes[] = {
        RDMA_OP_SEND,         RDMA_OP_WRITE,     RDMA_OP_READ,
        RDMA_OP_COMPARE_SWAP, RDMA_OP_FETCH_ADD, RDMA_OP_NOP,
        RDMA_OP_INVALIDATE
    };
    RdmaSendRequest request = { .opcode = FUZZ_PICK(input, opcodes) };
    RdmaSge range = arena_remote_range(input, sizeof(uint64_t));

    request.flags = fuzz_below(input, 2 * RDMA_MASKED) ^ RDMA_SIGNALED;
    request.immediate = range.key;
    request.remote.address = range.address;
    request.remote.key = range.key;
    return request;
}

void arena_run(Rig *rig, FuzzInput *input)
{
    static const int64_t times[] = { 0, RDMA_MS, RDMA_SECOND,
                                     1000 * RDMA_SECOND };
    int64_t until = rig->now + FUZZ_PICK(input, times);

    for (unsigned rounds = 1 + fuzz_below(input, MAX_ROUNDS); rounds--;) {
        rig_step(rig, until);
    }
}

void arena_change_link(Rig *rig, FuzzInput *input)
{
    unsigned choice = fuzz_number(input, 1);

    rig->loss = choice % 4 == 1 ? 0.5 : choice % 4 == 2;
    stalled = choice % 4 == 3;
    rig->duplication = rig->reordering = choice & 4 ? 0.5 : 0;
    rig->recutting = choice / 8 % 3 / 2.0;
    /* Delivering ends with telling the sender of room. */
    rdma_task_schedule(&rig->nodes[0].deliver);
    rdma_task_schedule(&rig->nodes[1].deliver);
}

void arena_drop_in_flight(RigNode *node)
{
    g_queue_clear_full(&node->in_flight, (GDestroyNotify)g_bytes_unref);
    rdma_task_schedule(&node->deliver);
}
