/*
 * Random messages over a link that drops, duplicates and reorders, with every
 * byte and completion checked. 'engine-property-test --seed' replays a run.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rig.h"

#define FLOWS      4
#define DEPTH      12
#define MAX_LENGTH 40000
#define MAX_PIECES 5
#define MAX_GAP    9
#define AREA       (MAX_LENGTH + (MAX_PIECES + 1) * MAX_GAP)
#define COUNTERS   (RIG_MEMORY - FLOWS * sizeof(uint64_t))
#define MIB        (1 << 20)

/* One end of a message: its pieces, and all bytes of the area around them. */
typedef struct Area {
    RigNode *node;
    uint64_t offset;
    RdmaSge sges[MAX_PIECES];
    unsigned count;
    uint32_t size;
    uint8_t expected[AREA];
} Area;

typedef struct Message {
    RdmaSendRequest request;
    uint32_t length;
    bool needs_receive;
    Area local;
    Area remote;
} Message;

/* One direction of a connection. */
typedef struct Flow {
    GRand *random;
    RigQp *from;
    RigQp *to;
    unsigned index;
    uint64_t counter;
    uint64_t posted;
    uint64_t offered; /* its receive, if it needs one, is posted */
    uint64_t done;
    Message messages[DEPTH];
} Flow;

static unsigned pick(Flow *flow, unsigned limit)
{
    return g_rand_int_range(flow->random, 0, limit);
}

static uint32_t pick_length(Flow *flow)
{
    uint32_t mtu = flow->from->qp.attributes.mtu;

    switch (pick(flow, 4)) {
    case 0:
        return pick(flow, 70);
    case 1:
        return mtu * (1 + pick(flow, 4)) - 1 + pick(flow, 3);
    default:
        return pick(flow, MAX_LENGTH);
    }
}

/* Cuts @length into unaligned pieces, with guard bytes around each. */
static void lay_out(Flow *flow, Area *area, RigNode *node, unsigned slot,
                    uint32_t length, unsigned pieces)
{
    area->node = node;
    area->offset = (uint64_t)(flow->index * DEPTH * 2 + slot) * AREA;
    area->count = pieces;
    area->size = 0;
    for (unsigned i = 0; i < pieces; i++) {
        uint32_t piece = i + 1 == pieces ? length : pick(flow, length + 1);

        area->size += 1 + pick(flow, MAX_GAP);
        area->sges[i] = rig_sge(area->offset + area->size, piece);
        area->size += piece;
        length -= piece;
    }
    area->size += MAX_GAP;
    rig_pattern(area->expected, area->size, g_rand_int(flow->random));
    rig_write(node, area->offset, area->expected, area->size);
}

static void move_pieces(Area *area, uint8_t *data, bool into_area)
{
    for (RdmaSge *sge = area->sges; sge < area->sges + area->count; sge++) {
        uint8_t *piece =
            area->expected + (sge->address - RIG_START - area->offset);

        memcpy(into_area ? piece : data, into_area ? data : piece, sge->length);
        data += sge->length;
    }
}

static void check_area(const Area *area)
{
    uint8_t actual[AREA];

    rig_read(area->node, area->offset, actual, area->size);
    g_assert_cmpmem(actual, area->size, area->expected, area->size);
}

/* An atomic that ran twice, or not at all, shows in the next one's result. */
static void predict_atomic(Flow *flow, RdmaSendRequest *request, uint8_t *data)
{
    IbAtomic *atomic = &request->remote.atomic;
    uint64_t original = GUINT64_TO_LE(flow->counter);

    memcpy(data, &original, sizeof(original));
    request->remote.address =
        RIG_START + COUNTERS + flow->index * sizeof(uint64_t);
    atomic->swap_add = g_rand_int(flow->random);
    atomic->compare = flow->counter + pick(flow, 2);
    if (request->opcode == RDMA_OP_FETCH_ADD) {
        flow->counter += atomic->swap_add;
    } else if (atomic->compare == flow->counter) {
        flow->counter = atomic->swap_add;
    }
}

static void post_message(Flow *flow)
{
    unsigned slot = flow->posted % DEPTH;
    Message *message = &flow->messages[slot];
    RdmaSendRequest *request = &message->request;
    bool iwarp = flow->from->node->iwarp;
    RdmaOpcode opcode =
        pick(flow, (iwarp ? RDMA_OP_READ : RDMA_OP_FETCH_ADD) + 1);
    bool pushes = opcode <= RDMA_OP_WRITE;
    bool atomic = opcode >= RDMA_OP_COMPARE_SWAP;
    /* The last of a full queue is signalled, or nothing would complete. */
    bool signaled = slot % 4 == 3 || pick(flow, 2);
    uint8_t data[MAX_LENGTH];

    message->length = atomic ? sizeof(uint64_t) : pick_length(flow);
    lay_out(flow, &message->local, flow->from->node, 2 * slot, message->length,
            iwarp && !pushes ? 1 : 1 + pick(flow, MAX_PIECES));
    lay_out(flow, &message->remote, flow->to->node, 2 * slot + 1,
            message->length,
            opcode == RDMA_OP_SEND ? 1 + pick(flow, MAX_PIECES) : 1);
    *request = (RdmaSendRequest){
        .tag = flow->posted++,
        .opcode = opcode,
        .flags = (signaled ? RDMA_SIGNALED : 0) |
                 (pick(flow, 8) ? 0 : RDMA_FENCE) |
                 (pushes && !iwarp && pick(flow, 2) ? RDMA_WITH_IMMEDIATE : 0),
        .immediate = g_rand_int(flow->random),
        .remote = { .address = message->remote.sges[0].address,
                    .key = RIG_KEY },
        .sges = message->local.sges,
        .sge_count = message->local.count,
    };
    message->needs_receive =
        opcode == RDMA_OP_SEND || request->flags & RDMA_WITH_IMMEDIATE;
    if (atomic) {
        predict_atomic(flow, request, data);
    } else {
        move_pieces(pushes ? &message->local : &message->remote, data, false);
    }
    move_pieces(pushes ? &message->remote : &message->local, data, true);
    if (pushes && message->length <= RDMA_MAX_INLINE && pick(flow, 2)) {
        request->inline_data = data;
        request->inline_size = message->length;
        request->sge_count = 0;
    }
    rig_post_send(flow->from, request);
}

static void offer_receives(Flow *flow)
{
    flow->offered = MAX(flow->offered, flow->done);
    for (; flow->offered < flow->posted; flow->offered++) {
        Message *message = &flow->messages[flow->offered % DEPTH];

        if (message->needs_receive) {
            rig_post_receive(&flow->to->receives, flow->offered,
                             message->remote.sges, message->remote.count);
        }
    }
}

static void check_message(Flow *flow, const Message *message)
{
    const RdmaSendRequest *request = &message->request;

    check_area(&message->local);
    check_area(&message->remote);
    if (message->needs_receive) {
        RdmaCompletion completion =
            rig_expect(&flow->to->receive_cq, request->tag, RDMA_SUCCESS);
        unsigned immediate = request->flags & RDMA_WITH_IMMEDIATE;

        g_assert_cmpuint(completion.opcode, ==, request->opcode);
        g_assert_cmpuint(completion.byte_count, ==, message->length);
        g_assert_cmpuint(completion.flags, ==, RDMA_RECEIVE | immediate);
        g_assert_cmpuint(completion.immediate, ==,
                         immediate ? request->immediate : 0);
    }
}

/* Returns the bytes that completed. */
static uint64_t reap(Flow *flow)
{
    RdmaCompletion completion;
    uint64_t bytes = 0;

    while (rig_poll(&flow->from->send_cq, &completion)) {
        const Message *message;

        if (completion.status) {
            g_error("%s", flow->from->node->reasons->str);
        }
        do {
            g_assert_cmpuint(flow->done, <, flow->posted);
            message = &flow->messages[flow->done++ % DEPTH];
            check_message(flow, message);
            bytes += message->length;
        } while (!(message->request.flags & RDMA_SIGNALED));
        g_assert_cmpuint(completion.tag, ==, message->request.tag);
        g_assert_cmpuint(completion.opcode, ==, message->request.opcode);
    }
    return bytes;
}

static void connect_iwarp(Rig *rig, RigQp **qps)
{
    /* Windows from less than one segment to the card's own. */
    uint32_t window = 500 << g_rand_int_range(rig->random, 0, 10);

    rig_iwarp_pair(qps[0], qps[1], g_rand_int_range(rig->random, 536, 8961));
    for (unsigned i = 0; i < 2; i++) {
        qps[i]->connection.send_window = window;
        qps[i]->connection.receive_window = window;
        rig_iwarp_start(qps[i]);
    }
}

static void connect_ib(Rig *rig, RigQp **qps)
{
    uint32_t mtu = 256 << g_rand_int_range(rig->random, 0, 5);
    bool global = g_rand_boolean(rig->random);

    for (unsigned i = 0; i < 2; i++) {
        RdmaQpAttributes attributes = rig_attributes(qps[!i]);
        IbPort *peer = qps[!i]->node->port;
        uint64_t gid[] = { GUINT64_TO_BE(peer->gid_prefix),
                           GUINT64_TO_BE(peer->guids[0]) };

        attributes.mtu = mtu;
        if (!rig->framing) {
            attributes.path.has_grh = global;
            memcpy(&attributes.path.dgid, gid, sizeof(gid));
        }
        rig_qp_start(qps[i], &attributes);
    }
}

static void connect_flows(Rig *rig, Flow *pair, unsigned index)
{
    RigQp *qps[] = { rig_qp_new(&rig->nodes[0], RDMA_QP_RC, NULL),
                     rig_qp_new(&rig->nodes[1], RDMA_QP_RC, NULL) };

    (rig->nodes->iwarp ? connect_iwarp : connect_ib)(rig, qps);
    for (unsigned i = 0; i < 2; i++) {
        pair[i].random = rig->random;
        pair[i].from = qps[i];
        pair[i].to = qps[!i];
        pair[i].index = index + i;
    }
}

static void move_messages(Rig *rig, double trouble, uint64_t bytes)
{
    g_autofree Flow *flows = g_new0(Flow, FLOWS);
    int64_t last_progress = rig->now;
    uint64_t moved = 0;
    uint64_t retransmissions = 0;
    bool busy = true;

    rig->loss = rig->duplication = rig->reordering = trouble;
    for (unsigned i = 0; i < FLOWS; i += 2) {
        connect_flows(rig, flows + i, i);
    }
    while (busy) {
        busy = false;
        for (Flow *flow = flows; flow < flows + FLOWS; flow++) {
            uint64_t done = flow->done;

            while (flow->posted - flow->done < DEPTH &&
                   (moved < bytes || flow->posted % DEPTH)) {
                post_message(flow);
            }
            /* Sometimes late, which causes RNR NAKs. */
            if (rig->nodes->iwarp || pick(flow, 3)) {
                offer_receives(flow);
            }
            moved += reap(flow);
            last_progress = flow->done > done ? rig->now : last_progress;
            busy |= moved < bytes || flow->done < flow->posted ||
                    flow->posted % DEPTH;
        }
        rig_step(rig, rig->now + RDMA_SECOND);
        g_assert_cmpint(rig->now - last_progress, <, 120 * RDMA_SECOND);
    }
    rig_run(rig, 10 * RDMA_SECOND);
    for (Flow *flow = flows; flow < flows + FLOWS; flow++) {
        g_assert_cmpuint(flow->from->qp.state, ==, RDMA_QP_RTS);
        g_assert_cmpuint(flow->from->send_cq.entries.length, ==, 0);
        g_assert_cmpuint(flow->to->receive_cq.entries.length, ==, 0);
        retransmissions += flow->from->qp.counters.retransmissions;
    }
    g_assert_true(!trouble || retransmissions);
}

/* Returns the history of the packets. */
static uint32_t move_reliably(uint32_t seed, double trouble, uint64_t bytes)
{
    g_autoptr(Rig) rig = rig_new(seed);

    if (g_rand_boolean(rig->random)) {
        rig_use_roce(rig,
                     g_rand_int_range(rig->random, IB_FRAMING_ROCE_V1,
                                      IB_FRAMING_ROCE_V2 + 1),
                     g_rand_boolean(rig->random));
    }
    move_messages(rig, trouble, bytes);
    return rig->history;
}

typedef struct Weather {
    double trouble;
    double recutting;
} Weather;

static void test_iwarp(const void *data)
{
    const Weather *weather = data;

    for (unsigned i = 0; i < (g_test_slow() ? 100 : 8); i++) {
        g_autoptr(Rig) rig = rig_new(g_test_rand_int());

        rig_use_iwarp(rig);
        rig->recutting = weather->recutting;
        for (unsigned side = 0; side < 2; side++) {
            iwarp_set_diverting(rig->nodes[side].iwarp, true);
        }
        move_messages(rig, weather->trouble, 4 * MIB);
        g_assert_cmpint(rig->downloads > 0, ==, weather->recutting > 0);
        for (unsigned j = 0; j < FLOWS; j++) {
            RigQp *qp = rig->nodes[j % 2].qps->pdata[j / 2];

            rig_expect_events(qp, "");
            g_assert_true(weather->trouble || !qp->qp.counters.retransmissions);
        }
    }
}

static void test_clean_link(void)
{
    move_reliably(g_test_rand_int(), 0, 32 * MIB);
}

static void test_bad_link(void)
{
    for (unsigned i = 0; i < 8; i++) {
        move_reliably(g_test_rand_int(), 0.02, 8 * MIB);
    }
}

/* The seed is fixed: at this rate, eight losses in a row can happen. */
static void test_gibibyte(void)
{
    move_reliably(1, 0.05, UINT64_C(1024) * MIB);
}

static void test_replay(void)
{
    uint32_t history = move_reliably(2, 0.05, 4 * MIB);

    g_assert_cmpuint(move_reliably(2, 0.05, 4 * MIB), ==, history);
    g_assert_cmpuint(move_reliably(3, 0.05, 4 * MIB), !=, history);
}

/* A message may be lost or come twice, but what arrives is whole. */
static void test_unreliable(const void *data)
{
    enum {
        MESSAGES = 3000,
        SOURCE = MIB,
    };
    g_autoptr(Rig) rig = rig_new(g_test_rand_int());
    RdmaQpType type = GPOINTER_TO_UINT(data);
    RigQp *from = rig_qp_new(&rig->nodes[0], type, NULL);
    RigQp *to = rig_qp_new(&rig->nodes[1], type, NULL);
    uint32_t limit = type == RDMA_QP_UD ? RIG_MTU : 5 * RIG_MTU;
    uint32_t skipped = type == RDMA_QP_UD ? ib_grh_size : 0;
    uint8_t expected[5 * RIG_MTU];
    uint8_t actual[5 * RIG_MTU];
    unsigned arrived = 0;

    rig_connect(from, to);
    rig->loss = rig->duplication = rig->reordering = 0.05;
    for (uint32_t number = 0; number < MESSAGES; number++) {
        RdmaSge source = rig_sge(SOURCE + 1, number * 37 % limit);
        RdmaSge target = rig_sge(3, skipped + limit);
        RdmaCompletion completion;

        while (to->receives.length < 2) {
            rig_post_receive(&to->receives, 0, &target, 1);
        }
        rig_pattern(expected, source.length, number);
        rig_write(from->node, SOURCE + 1, expected, source.length);
        rig_post_send(from, &(RdmaSendRequest){
                                .flags = RDMA_SIGNALED | RDMA_WITH_IMMEDIATE,
                                .immediate = number,
                                .datagram = { rig_attributes(to).path,
                                              to->qp.number, RIG_QKEY },
                                .sges = &source,
                                .sge_count = 1,
                            });
        rig_run(rig, RDMA_MS);
        rig_expect(&from->send_cq, 0, RDMA_SUCCESS);
        arrived += !!to->receive_cq.entries.length;
        while (rig_poll(&to->receive_cq, &completion)) {
            g_assert_cmpuint(completion.status, ==, RDMA_SUCCESS);
            g_assert_cmpuint(completion.immediate, ==, number);
            rig_read(to->node, 3 + skipped, actual, source.length);
            g_assert_cmpmem(actual, completion.byte_count - skipped, expected,
                            source.length);
        }
    }
    g_assert_cmpuint(arrived, >, MESSAGES / 2);
    g_assert_cmpuint(arrived, <, MESSAGES);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/property/rc/clean-link", test_clean_link);
    g_test_add_func("/property/rc/bad-link", test_bad_link);
    g_test_add_func("/property/rc/replay", test_replay);
    if (g_test_slow()) {
        g_test_add_func("/property/rc/gibibyte", test_gibibyte);
    }
    g_test_add_data_func("/property/iwarp/clean-link", &(Weather){ 0, 0 },
                         test_iwarp);
    g_test_add_data_func("/property/iwarp/bad-link", &(Weather){ 0.02, 0 },
                         test_iwarp);
    g_test_add_data_func("/property/iwarp/recut", &(Weather){ 0, 1 },
                         test_iwarp);
    g_test_add_data_func("/property/iwarp/recut-on-bad-link",
                         &(Weather){ 0.02, 0.3 }, test_iwarp);
    g_test_add_data_func("/property/uc", GUINT_TO_POINTER(RDMA_QP_UC),
                         test_unreliable);
    g_test_add_data_func("/property/ud", GUINT_TO_POINTER(RDMA_QP_UD),
                         test_unreliable);
    return g_test_run();
}
