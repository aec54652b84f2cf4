/*
 * An iWARP connection between two engines. Either segments are forged, each
 * starting out as what its QP expects with good checksums and CRC, or the
 * stream is lost, reordered and re-cut on its way to the rig's driver.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "arena.h"
#include "hw/rdma/iwarp/internal.h"

#define RECEIVE_SIZE 5000
#define MAX_PAYLOAD  8192

static RigQp *qps[2];
static bool forging;

/* The rig's driver expects a sane stream, so forged ones go nowhere. */
static void discard(RdmaQp *qp, uint8_t *frame, size_t size, uint32_t next)
{
}

static void start(RigQp *qp, unsigned options)
{
    static const char reply[] = "MPA ID Rep Frame";
    IwarpConnection *connection = &qp->connection;

    connection->max_reads_in = options & 1 ? 1 : 4;
    connection->max_reads_out = options & 2 ? 0 : 4;
    connection->access = options & 4 ? 0 : RIG_ALL_ACCESS;
    connection->ignore_crc = options & 8;
    connection->await_peer = options & 16 && qp == qps[1];
    connection->prelude = reply;
    connection->prelude_size = forging && options & 32 ? strlen(reply) : 0;
    iwarp_set_diverting(qp->node->iwarp, !forging || options & 64);
    rig_iwarp_start(qp);
    for (unsigned i = 0; i < 2; i++) {
        arena_post_receive(&qp->receives, RECEIVE_SIZE);
    }
}

static void forge_tagged(const IwarpQp *iw, uint8_t *fpdu, uint32_t length,
                         FuzzInput *input)
{
    const IwarpRequester *requester = &iw->requester;
    RdmaSge range = arena_remote_range(input, length);

    if (rdma_get(fpdu, iwarp_fpdu.opcode) == RDMAP_READ_RESPONSE &&
        requester->awaited) {
        range = iwarp_sink(requester->awaited);
        range.address += requester->answered;
    }
    rdma_set(fpdu, iwarp_fpdu.tagged, true);
    rdma_set(fpdu, ddp_tagged.key, range.key);
    rdma_set(fpdu, ddp_tagged.address, range.address);
}

static void forge_untagged(const IwarpQp *iw, uint8_t *fpdu, uint32_t length,
                           FuzzInput *input)
{
    DdpQueue queue = rdmap_queue(rdma_get(fpdu, iwarp_fpdu.opcode));
    RdmaSge range = arena_remote_range(input, length);

    rdma_set(fpdu, ddp_untagged.invalidate_key, range.key);
    rdma_set(fpdu, ddp_untagged.queue, queue);
    rdma_set(fpdu, ddp_untagged.msn, iw->responder.messages[queue] + 1);
    rdma_set(fpdu, ddp_untagged.offset,
             queue == DDP_SENDS ? iw->responder.received : 0);
    rdma_set(fpdu, rdmap_read.source_key, range.key);
    rdma_set(fpdu, rdmap_read.source_address, range.address);
    rdma_set(fpdu, rdmap_read.length, range.length);
}

/* Returns its size. */
static uint32_t forge_fpdu(const IwarpQp *iw, uint8_t *fpdu, FuzzInput *input)
{
    RdmapOpcode opcode = fuzz_below(input, RDMAP_TERMINATE + 1);
    uint32_t length = arena_length(input);
    uint32_t end;

    rdma_set(fpdu, iwarp_fpdu.last, !fuzz_below(input, 2));
    rdma_set(fpdu, iwarp_fpdu.ddp_version, DDP_VERSION);
    rdma_set(fpdu, iwarp_fpdu.rdmap_version, RDMAP_VERSION);
    rdma_set(fpdu, iwarp_fpdu.opcode, opcode);
    if (rdmap_is_tagged(opcode)) {
        forge_tagged(iw, fpdu, length, input);
        end = ddp_tagged_size + length;
    } else {
        forge_untagged(iw, fpdu, length, input);
        end = opcode == RDMAP_READ_REQUEST ? rdmap_read_size
                                           : ddp_untagged_size + length;
    }
    fuzz_damage(input, fpdu, end);
    end = fuzz_around(input, end, 1) % MAX_PAYLOAD;
    return mpa_seal(fpdu, MAX(end, MPA_LENGTH_SIZE));
}

static void deliver(RigQp *qp, const RdmaTcpSegment *segment, FuzzInput *input)
{
    size_t size = rdma_tcp_frame_size(segment);
    g_autofree uint8_t *frame = g_malloc(size);

    rdma_tcp_build(segment, frame);
    fuzz_damage(input, frame, size);
    size = fuzz_around(input, size, 1) % (size + 1);
    /* To the exact size, so that reading past it is caught. */
    frame = g_realloc(frame, size ?: 1);
    if (!iwarp_receive_frame(qp->node->iwarp, frame, size)) {
        FUZZ_GOAL(iwarp_download(qp->node->iwarp, frame, size));
    }
}

static void forge(RigQp *qp, bool with_fpdu, FuzzInput *input)
{
    uint8_t fpdu[MAX_PAYLOAD + MPA_ALIGNMENT + MPA_CRC_SIZE] = {};
    uint32_t size = with_fpdu ? forge_fpdu(iwarp_qp(&qp->qp), fpdu, input) : 0;
    RdmaTcpSegment segment =
        rig_iwarp_forge(qp, fpdu, fuzz_around(input, size, 1) % MAX_PAYLOAD);
    RdmaQpCounters before = qp->qp.counters;

    if (fuzz_below(input, 2)) {
        segment.acknowledged = iwarp_qp(&qp->qp)->sender.frontier;
    }
    segment.sequence = fuzz_around(input, segment.sequence, 4);
    segment.acknowledged = fuzz_around(input, segment.acknowledged, 4);
    segment.window = fuzz_around(input, segment.window, 1);
    segment.flags = fuzz_around(input, segment.flags, 1);
    deliver(qp, &segment, input);
    FUZZ_GOAL(qp->qp.counters.reads > before.reads);
    FUZZ_GOAL(qp->qp.counters.writes > before.writes);
}

static void drive(RigQp *qp, FuzzInput *input)
{
    RdmaQp *base = &qp->qp;

    switch (fuzz_below(input, forging ? 7 : 4)) {
    case 0:
        iwarp_close(base);
        break;
    case 1:
        iwarp_terminate(base, qp->fpdu, fuzz_below(input, sizeof(qp->fpdu)));
        break;
    case 2:
        iwarp_abort(base, fuzz_below(input, 2));
        break;
    case 3:
        rdma_qp_modify(base, RDMA_QP_ERROR, NULL);
        break;
    case 4:
        iwarp_unhash(base);
        break;
    case 5:
        iwarp_rehash(base, qp->connection.remote_address,
                     rdma_qp_status(base).receive_psn);
        break;
    default:
        g_assert_true(rdma_qp_modify(base, RDMA_QP_RESET, NULL));
        g_assert_cmpuint(qp->node->iwarp->segment_count, ==, 0);
        start(qp, fuzz_number(input, 1));
    }
}

static void act(Rig *rig, FuzzInput *input)
{
    unsigned choice = fuzz_number(input, 1);
    RigQp *qp = qps[choice % 2];
    RdmaSendRequest request;

    switch (forging ? choice / 2 % 16 : 7 + choice / 2 % 9) {
    case 0 ... 4:
        forge(qp, true, input);
        break;
    case 5 ... 6:
        forge(qp, false, input);
        break;
    case 7 ... 8:
        request = arena_request(input);
        arena_post_send(qp, request, arena_length(input));
        break;
    case 9:
        arena_post_receive(&qp->receives, arena_length(input));
        break;
    case 10 ... 12:
        arena_run(rig, input);
        break;
    case 13:
        arena_drop_in_flight(qp->node);
        break;
    case 14:
        drive(qp, input);
        break;
    default:
        arena_change_link(rig, input);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint16_t segment_sizes[] = { RIG_MTU, 0, 9000 };
    static IwarpFrontOps front;
    FuzzInput input = { data, size };
    unsigned options = fuzz_number(&input, 1);
    RdmaSendRequest read = arena_request(&(FuzzInput){});
    Rig *rig = arena_new();

    forging = !(options & 128);
    rig_use_iwarp(rig);
    front = *rig->nodes[0].iwarp->front;
    front.divert = forging ? discard : front.divert;
    for (unsigned i = 0; i < 2; i++) {
        rig->nodes[i].iwarp->front = &front;
        qps[i] = rig_qp_new(&rig->nodes[i], RDMA_QP_RC, NULL);
    }
    rig_iwarp_pair(qps[0], qps[1], FUZZ_PICK(&input, segment_sizes));
    start(qps[0], options);
    start(qps[1], options);
    read.opcode = RDMA_OP_READ;
    arena_post_send(qps[0], read, RIG_MTU + 8);
    while (input.size) {
        act(rig, &input);
    }
    FUZZ_GOAL(rig->downloads);
    arena_free(rig);
    return 0;
}
