/*
 * Two engines with a connected QP of each type, and packets forged between.
 * A forged packet starts out as one that its QP expects, with good lengths and
 * CRCs, and the input says what is changed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ib-peer.h"
#include "hw/rdma/ib/internal.h"

#define SRQ_NUMBER     5
#define GROUP_MAC      UINT64_C(0x333300000001)
#define RECEIVE_SIZE   5000
#define FIRST_RECEIVES 2

enum {
    SLOT_RC,
    SLOT_SHARED,
    SLOT_XRC,
    SLOT_UC,
    SLOT_UD,
    SLOT_GSI,
    SLOT_SMI,
    SLOT_RAW,
    SLOT_COUNT,
};

static const RdmaQpType types[SLOT_COUNT] = {
    RDMA_QP_RC, RDMA_QP_RC,  RDMA_QP_XRC, RDMA_QP_UC,
    RDMA_QP_UD, RDMA_QP_GSI, RDMA_QP_SMI, RDMA_QP_RAW_ETHERTYPE,
};

typedef struct Side {
    RigSrq srq;
    RigCq xrc_cq;
    RigQp *qps[SLOT_COUNT];
} Side;

static Side sides[2];

static Side *side_of(const RigNode *node)
{
    return &sides[node - node->rig->nodes];
}

static GQueue *receive_ring(RigQp *qp)
{
    return qp->qp.srq || qp->qp.type == RDMA_QP_XRC
               ? &side_of(qp->node)->srq.receives
               : &qp->receives;
}

static uint32_t wire_number(const RigQp *qp)
{
    RdmaQpType type = qp->qp.type;

    return type == RDMA_QP_SMI ? 0 : type == RDMA_QP_GSI ? 1 : qp->qp.number;
}

static uint32_t qkey_of(const RigQp *qp)
{
    return qp->qp.type == RDMA_QP_GSI ? IB_QKEY_GSI : RIG_QKEY;
}

static void create_qps(RigNode *node, bool gets_frames)
{
    Side *side = side_of(node);

    *side = (Side){
        .xrc_cq.cq = { .number = UINT16_MAX, .capacity = 8 },
        .srq.srq = { .number = SRQ_NUMBER,
                     .pd = RIG_PD,
                     .limit = 1,
                     .cq = &side->xrc_cq.cq },
    };
    rdma_cq_add(&node->engine, &side->xrc_cq.cq);
    rdma_srq_add(&node->engine, &side->srq.srq);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        RigQp *qp = rig_qp_new(node, types[slot],
                               slot == SLOT_SHARED ? &side->srq : NULL);

        qp->in_group = slot == SLOT_UD;
        qp->qp.gets_frames = gets_frames;
        side->qps[slot] = qp;
        for (unsigned i = 0; i < FIRST_RECEIVES; i++) {
            arena_post_receive(receive_ring(qp), RECEIVE_SIZE);
        }
    }
}

static void destroy_shared(Side *side)
{
    rdma_srq_remove(&side->srq.srq);
    rdma_cq_remove(&side->xrc_cq.cq);
    g_queue_clear_full(&side->srq.receives, g_free);
    g_queue_clear_full(&side->xrc_cq.entries, g_free);
}

static void start(RigQp *qp, RigQp *peer, unsigned options)
{
    RdmaQpAttributes attributes = rig_attributes(peer);

    attributes.path.has_grh = options & 1;
    attributes.retry_count = attributes.rnr_retry = options & 2 ? 1 : 7;
    attributes.max_reads_in = options & 4 ? 1 : attributes.max_reads_in;
    attributes.access = options & 8 ? 0 : attributes.access;
    attributes.migration = options & 16 ? RDMA_REARM : RDMA_MIGRATED;
    attributes.alternate.path = attributes.path;
    attributes.alternate.ack_timeout = attributes.ack_timeout;
    attributes.notify_drained = true;
    g_assert_true(rdma_qp_modify(&qp->qp, RDMA_QP_RTR, &attributes));
    if (!(options & 32)) {
        g_assert_true(rdma_qp_modify(&qp->qp, RDMA_QP_RTS, &attributes));
    }
}

static void aim_at_group(IbGid *gid, uint16_t *lid, IbEthernet *ethernet)
{
    *gid = (IbGid){ { 0xff, 0x12 } };
    *lid = IB_LID_MULTICAST;
    ethernet->destination = GROUP_MAC;
}

static void post_send(RigQp *qp, RigQp *peer, FuzzInput *input)
{
    RdmaSendRequest request = arena_request(input);
    RdmaPath *path = &request.datagram.path;

    request.srqn = SRQ_NUMBER;
    if (rdma_qp_is_datagram(&qp->qp)) {
        *path = rig_attributes(peer).path;
        request.datagram.qpn = wire_number(peer);
        request.datagram.qkey = qkey_of(peer);
        if (fuzz_below(input, 2)) {
            aim_at_group(&path->dgid, &path->dlid, &path->ethernet);
            path->has_grh = true;
            request.datagram.qpn = IB_QPN_MULTICAST;
        }
    }
    arena_post_send(qp, request, arena_length(input));
}

static IbGid gid_of(const RigNode *node)
{
    uint64_t halves[] = { GUINT64_TO_BE(node->port->gid_prefix),
                          GUINT64_TO_BE(node->port->guids[0]) };
    IbGid gid;

    memcpy(&gid, halves, sizeof(gid));
    return node->rig->framing ? node->roce.gids[0] : gid;
}

static IbHeaders address_to(RigQp *qp, unsigned options)
{
    RigNode *node = qp->node;
    IbHeaders headers = {
        .framing = node->rig->framing,
        .ethernet = { .destination = rig_mac(node),
                      .source = rig_mac(node->peer),
                      .tagged = options & 1 },
        .vl = qp->qp.type == RDMA_QP_SMI ? IB_VL_MANAGEMENT : 0,
        .dlid = node->port->lid,
        .slid = node->peer->port->lid,
        .has_grh = node->rig->framing || options & 1,
        .sgid = gid_of(node->peer),
        .dgid = gid_of(node),
        .service = ib_service(&qp->qp),
        .solicited = options & 2,
        .migrated = options & 4,
        .ack_request = options & 8,
        .pkey = IB_PKEY_DEFAULT,
        .qpn = wire_number(qp),
        .qkey = qkey_of(qp),
        .srqn = SRQ_NUMBER,
    };

    if (options >= 0xf0) {
        aim_at_group(&headers.dgid, &headers.dlid, &headers.ethernet);
        headers.qpn = IB_QPN_MULTICAST;
    }
    return headers;
}

static IbHeaders forge_headers(RigQp *qp, FuzzInput *input)
{
    IbHeaders headers = address_to(qp, fuzz_number(input, 1));
    RdmaQpStatus status = rdma_qp_status(&qp->qp);
    unsigned traits;
    uint32_t size;

    headers.operation = fuzz_below(input, IB_OPERATION_COUNT);
    traits = ib_traits(headers.service, headers.operation);
    headers.psn = fuzz_around(
        input,
        traits & IB_IS_RESPONSE ? status.unacked_psn : status.receive_psn, 3);
    if (traits & (IB_HAS_RETH | IB_HAS_ATOMIC_ETH | IB_HAS_IETH)) {
        RdmaSge range = arena_remote_range(input, arena_length(input));

        headers.remote_address = range.address;
        headers.dma_length = range.length;
        headers.rkey = headers.immediate = range.key;
    }
    if (traits & IB_HAS_AETH) {
        headers.syndrome = fuzz_number(input, 1);
    }
    size = !(traits & IB_HAS_PAYLOAD) ? 0
           : traits & IB_IS_LAST      ? arena_length(input)
                                      : RIG_MTU;
    headers.payload_size = fuzz_around(input, size, 2) % (2 * IB_MAX_MTU);
    return headers;
}

static void receive(RigNode *node, const uint8_t *data, size_t size)
{
    /* Of the exact size, so that reading past it is caught. */
    g_autofree uint8_t *packet = memcpy(g_malloc(size ?: 1), data, size);

    if (node->rig->framing) {
        ib_transport_receive_frame(node->transport, 1, packet, size);
    } else {
        node->link.client->receive(node->link.client, packet, size);
    }
}

static void forge(RigQp *qp, FuzzInput *input)
{
    static uint8_t packet[RDMA_LINK_MAX_PACKET];
    IbHeaders headers = forge_headers(qp, input);
    RdmaQpCounters before = qp->qp.counters;
    const RdmaQpCounters *after = &qp->qp.counters;
    size_t size = ib_packet_size(&headers);

    memset(ib_packet_build(&headers, packet), 1, headers.payload_size);
    fuzz_damage(input, packet, size);
    if (headers.framing && headers.solicited) {
        roce_seal(packet, size);
        fuzz_damage(input, packet, size);
    }
    receive(qp->node, packet, fuzz_around(input, size, 1) % (size + 1));
    FUZZ_GOAL(after->writes > before.writes);
    FUZZ_GOAL(after->reads > before.reads);
    FUZZ_GOAL(after->atomics > before.atomics);
    FUZZ_GOAL(after->duplicates > before.duplicates);
    FUZZ_GOAL(after->rnr_naks > before.rnr_naks);
}

static void change_state(RigQp *qp, RigQp *peer, FuzzInput *input)
{
    static const RdmaQpState states[] = { RDMA_QP_RTS, RDMA_QP_SQD,
                                          RDMA_QP_ERROR, RDMA_QP_RESET };

    rdma_qp_modify(&qp->qp, FUZZ_PICK(input, states), NULL);
    if (qp->qp.state == RDMA_QP_RESET) {
        g_assert_true(rdma_qp_modify(&qp->qp, RDMA_QP_INIT, NULL));
        start(qp, peer, fuzz_number(input, 1));
    }
}

static void act(Rig *rig, FuzzInput *input)
{
    unsigned who = fuzz_number(input, 1);
    RigQp *qp = sides[who % 2].qps[who / 2 % SLOT_COUNT];
    RigQp *peer = sides[!(who % 2)].qps[who / 2 % SLOT_COUNT];

    switch (who / (2 * SLOT_COUNT)) {
    case 0 ... 7:
        forge(qp, input);
        break;
    case 8 ... 9:
        post_send(qp, peer, input);
        break;
    case 10:
        arena_post_receive(receive_ring(qp), arena_length(input));
        break;
    case 11 ... 12:
        arena_run(rig, input);
        break;
    case 13:
        arena_drop_in_flight(qp->node);
        break;
    case 14:
        change_state(qp, peer, input);
        break;
    default:
        arena_change_link(rig, input);
    }
}

/* So that forged responses have something to answer. */
static void post_first_work(RigQp *qp)
{
    static const struct {
        RdmaOpcode opcode;
        uint32_t length;
    } work[] = { { RDMA_OP_READ, 2 * RIG_MTU + 8 },
                 { RDMA_OP_FETCH_ADD, sizeof(uint64_t) },
                 { RDMA_OP_SEND, RIG_MTU + 8 } };

    for (unsigned i = 0; i < G_N_ELEMENTS(work); i++) {
        RdmaSendRequest request = arena_request(&(FuzzInput){});

        request.opcode = work[i].opcode;
        arena_post_send(qp, request, work[i].length);
    }
}

void ib_peer_fuzz(Rig *rig, FuzzInput *input)
{
    unsigned options = fuzz_number(input, 1);

    create_qps(&rig->nodes[0], false);
    create_qps(&rig->nodes[1], rig->framing);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        start(sides[0].qps[slot], sides[1].qps[slot], options);
        start(sides[1].qps[slot], sides[0].qps[slot], options);
    }
    post_first_work(sides[0].qps[SLOT_RC]);
    while (input->size) {
        act(rig, input);
    }
    destroy_shared(&sides[0]);
    destroy_shared(&sides[1]);
    arena_free(rig);
}
