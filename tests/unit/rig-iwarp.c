/*
 * The rig on iWARP, with a driver that cuts a diverted stream into FPDUs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rig.h"
#include "hw/rdma/iwarp/formats.h"

#define NETWORK          0xc0000200
#define DOWNLOAD_ADDRESS 0x7f000001
#define WINDOW           256960
#define WINDOW_SCALE     2
/* Close to the end of the sequence space, so that every test wraps it. */
#define FIRST_SEQUENCE (UINT32_MAX - 40)
#define MAX_PIECES     4

typedef struct Piece {
    RdmaTcpSegment segment;
    uint8_t frame[];
} Piece;

/* Like the NE020's driver, it answers nothing and drops duplicates unseen. */
typedef struct RigCutter {
    RigQp *qp;
    RdmaTask task;
    bool switched;
    uint32_t next; /* of the bytes that follow @stream */
    GByteArray *stream;
    unsigned pieces; /* of the FPDU that @stream begins */
    GQueue waiting;  /* by sequence number */
} RigCutter;

static RigQp *rig_qp(RdmaQp *qp)
{
    return RDMA_CONTAINER(qp, RigQp, qp);
}

static GBytes *build(const RdmaTcpSegment *segment)
{
    size_t size = rdma_tcp_frame_size(segment);
    uint8_t *frame = g_malloc(size);

    rdma_tcp_build(segment, frame);
    return g_bytes_new_take(frame, size);
}

static void download(RigCutter *cutter, RdmaTcpSegment segment, uint32_t size)
{
    g_autoptr(GBytes) frame = NULL;

    segment.flow.source = DOWNLOAD_ADDRESS;
    segment.sequence = cutter->next - cutter->stream->len;
    segment.payload = cutter->stream->data;
    segment.size = size;
    frame = build(&segment);
    cutter->qp->node->rig->downloads +=
        iwarp_download(cutter->qp->node->iwarp, g_bytes_get_data(frame, NULL),
                       g_bytes_get_size(frame));
    g_byte_array_remove_range(cutter->stream, 0, size);
}

static void take(RigCutter *cutter, const RdmaTcpSegment *segment)
{
    GByteArray *stream = cutter->stream;

    if (!segment->size) {
        if (!stream->len) {
            download(cutter, *segment, 0);
            cutter->next += !!(segment->flags & RDMA_TCP_FIN);
        }
        return;
    }
    g_byte_array_append(stream, segment->payload, segment->size);
    cutter->next += segment->size;
    cutter->pieces++;
    g_assert_cmpuint(cutter->pieces, <=, MAX_PIECES);
    while (stream->len >= iwarp_fpdu_size &&
           stream->len >= mpa_size(mpa_payload_end(stream->data))) {
        download(cutter, *segment, mpa_size(mpa_payload_end(stream->data)));
        cutter->pieces = stream->len != 0;
    }
    /* The driver reads an FPDU's length from one piece. */
    g_assert_cmpuint(stream->len, !=, 1);
}

static void cut(RdmaTask *task)
{
    RigCutter *cutter = RDMA_CONTAINER(task, RigCutter, task);
    Piece *piece;

    if (!cutter->switched) {
        cutter->switched = true;
        iwarp_unhash(&cutter->qp->qp);
        g_assert_true(
            iwarp_rehash(&cutter->qp->qp, DOWNLOAD_ADDRESS, cutter->next));
    }
    while ((piece = g_queue_peek_head(&cutter->waiting)) &&
           (int32_t)(piece->segment.sequence - cutter->next) <= 0) {
        if (piece->segment.sequence == cutter->next) {
            take(cutter, &piece->segment);
        }
        g_free(g_queue_pop_head(&cutter->waiting));
    }
}

/* A new piece goes behind those with the same number. */
static int compare(const void *queued, const void *new, void *unused)
{
    int32_t ahead = ((const Piece *)queued)->segment.sequence -
                    ((const Piece *)new)->segment.sequence;

    return ahead > 0 ? 1 : -1;
}

static void hand_over(RigCutter *cutter, const uint8_t *frame, size_t size)
{
    Piece *piece = g_malloc(sizeof(*piece) + size);

    memcpy(piece->frame, frame, size);
    g_assert_true(rdma_tcp_parse(&piece->segment, piece->frame, size));
    g_queue_insert_sorted(&cutter->waiting, piece, compare, NULL);
    rdma_task_schedule(&cutter->task);
}

static void divert(RdmaQp *base, uint8_t *frame, size_t size,
                   uint32_t receive_next)
{
    RigQp *qp = rig_qp(base);

    if (!qp->cutter) {
        qp->cutter = g_new0(RigCutter, 1);
        qp->cutter->qp = qp;
        qp->cutter->next = receive_next;
        qp->cutter->stream = g_byte_array_new();
        rdma_task_init(&qp->cutter->task, &qp->node->host, cut);
    }
    hand_over(qp->cutter, frame, size);
}

void rig_iwarp_receive(RigNode *node, const uint8_t *frame, size_t size)
{
    RdmaTcpSegment segment;
    RdmaQp *qp;

    if (iwarp_receive_frame(node->iwarp, frame, size) ||
        !rdma_tcp_parse(&segment, frame, size)) {
        return;
    }
    qp = rdma_qp_find(&node->engine, segment.flow.destination_port);
    if (qp && rig_qp(qp)->cutter) {
        hand_over(rig_qp(qp)->cutter, frame, size);
    }
}

static void raise_event(RdmaQp *base, const IwarpEvent *event)
{
    RigQp *qp = rig_qp(base);

    g_string_append_printf(qp->events, "%s ", iwarp_event_name(event->kind));
    if (event->kind > IWARP_EVENT_TERMINATE_RECEIVED) {
        qp->origin = event->origin;
    }
    if (event->fpdu_size) {
        memcpy(qp->fpdu, event->fpdu, MIN(event->fpdu_size, sizeof(qp->fpdu)));
    }
}

void rig_expect_events(RigQp *qp, const char *names)
{
    g_assert_cmpstr(g_strchomp(qp->events->str), ==, names);
    g_string_truncate(qp->events, 0);
}

static bool judge(void *opaque, RdmaQp *qp, uint32_t sequence)
{
    Rig *rig = opaque;

    return g_rand_double(rig->random) < rig->recutting;
}

void rig_use_iwarp(Rig *rig)
{
    static const IwarpFrontOps front = { raise_event, divert };

    for (RigNode *node = rig->nodes; node < rig->nodes + 2; node++) {
        node->iwarp = iwarp_transport_new(&node->engine, &front, &node->link);
        iwarp_set_recut_judge(node->iwarp, judge, rig);
    }
}

/* A QP's number is its port. */
static void lead_to(RigQp *qp, RigQp *peer, uint16_t mss)
{
    qp->events = g_string_new(NULL);
    qp->connection = (IwarpConnection){
        .local_mac = rig_mac(qp->node),
        .remote_mac = rig_mac(peer->node),
        .local_address = NETWORK + qp->node->port->lid,
        .remote_address = NETWORK + peer->node->port->lid,
        .local_port = qp->qp.number,
        .remote_port = peer->qp.number,
        .mss = mss,
        .send_next = FIRST_SEQUENCE,
        .receive_next = FIRST_SEQUENCE,
        .send_window = WINDOW,
        .receive_window = WINDOW,
        .send_scale = WINDOW_SCALE,
        .receive_scale = WINDOW_SCALE,
        .access = RIG_ALL_ACCESS,
        .max_reads_out = 4,
        .max_reads_in = 4,
    };
}

void rig_iwarp_pair(RigQp *a, RigQp *b, uint16_t mss)
{
    lead_to(a, b, mss);
    lead_to(b, a, mss);
}

void rig_iwarp_start(RigQp *qp)
{
    g_assert_true(iwarp_start(&qp->qp, &qp->connection));
}

RdmaTcpSegment rig_iwarp_forge(RigQp *qp, const uint8_t *payload, size_t size)
{
    const IwarpConnection *connection = &qp->connection;
    RdmaQpStatus status = rdma_qp_status(&qp->qp);

    return (RdmaTcpSegment){
        .destination_mac = connection->local_mac,
        .flow = { connection->remote_address, connection->local_address,
                  connection->remote_port, connection->local_port },
        .sequence = status.receive_psn,
        .acknowledged = status.unacked_psn,
        .window = WINDOW >> WINDOW_SCALE,
        .flags = RDMA_TCP_ACK,
        .payload = payload,
        .size = size,
    };
}

void rig_iwarp_inject(RigQp *qp, const RdmaTcpSegment *segment)
{
    g_autoptr(GBytes) frame = build(segment);

    rig_iwarp_receive(qp->node, g_bytes_get_data(frame, NULL),
                      g_bytes_get_size(frame));
}

void rig_iwarp_forget(RigQp *qp)
{
    if (qp->events) {
        g_string_free(qp->events, true);
    }
    if (qp->cutter) {
        rdma_task_cancel(&qp->cutter->task);
        g_queue_clear_full(&qp->cutter->waiting, g_free);
        g_byte_array_unref(qp->cutter->stream);
        g_free(qp->cutter);
    }
}
