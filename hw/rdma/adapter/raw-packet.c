/*
 * The transport of raw packet QPs: the queues of an Ethernet driver, or of a
 * program that builds its own frames.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "hw/rdma/crc.h"
#include "hw/rdma/transport.h"

/* A frame that loops back is steered and received within the same turn. */
#define LOOPBACK_COST (16 * RDMA_WORK_COST)

typedef enum Step {
    STEP_DONE, /* or failed, as the request's status says */
    STEP_MORE,
    STEP_BLOCKED,
} Step;

static RdmaEthernetPort *port_of(RdmaQp *qp, const RdmaQpAttributes *attributes)
{
    return rdma_ethernet_port(rdma_engine_adapter(qp->engine),
                              attributes->path.port);
}

static bool check_length(RdmaQp *qp, RdmaSend *send)
{
    const RdmaOffloads *offloads = &send->request.offloads;
    uint32_t least = MAX(offloads->header_size, rdma_ethernet_size);
    uint32_t most = offloads->header_size
                        ? port_of(qp, &qp->attributes)->max_large_send
                        : RDMA_LINK_MAX_PACKET;

    if (send->length < least || send->length > most) {
        rdma_send_fail(qp, send, RDMA_LOCAL_LENGTH_ERROR,
                       "of %u bytes is not between %u and %u", send->length,
                       least, most);
    } else if (offloads->header_size &&
               (offloads->header_size < rdma_ethernet_size ||
                !offloads->segment_size ||
                offloads->header_size + offloads->segment_size >
                    RDMA_LINK_MAX_PACKET)) {
        rdma_send_fail(qp, send, RDMA_LOCAL_OPERATION_ERROR,
                       "asks for frames with %u bytes of headers and %u of "
                       "payload",
                       offloads->header_size, offloads->segment_size);
    }
    return !send->request.status;
}

/* Builds the frame with the payload from send->begin on; 0 if that fails. */
static size_t build_frame(RdmaQp *qp, RdmaSend *send, uint8_t *data)
{
    const RdmaOffloads *offloads = &send->request.offloads;
    uint32_t headers = offloads->header_size;
    uint32_t left = send->length - headers - send->begin;
    uint32_t payload = headers ? MIN(left, offloads->segment_size) : left;

    if ((headers && !rdma_send_gather(qp, send, 0, data, headers)) ||
        !rdma_send_gather(qp, send, headers + send->begin, data + headers,
                          payload)) {
        return 0;
    }
    if (!headers) {
        rdma_frame_add_checksums(data, payload, offloads);
    } else if (!rdma_frame_make_segment(data, headers + payload, offloads,
                                        send->begin, payload == left)) {
        rdma_send_fail(qp, send, RDMA_LOCAL_OPERATION_ERROR,
                       "is a large send, but its first %u bytes are not the "
                       "headers of TCP over IP",
                       headers);
        return 0;
    }
    return headers + payload;
}

static Step send_frame(RdmaQp *qp, RdmaSend *send, int *budget)
{
    RDMA_UNINITIALIZED uint8_t buffer[RDMA_TAG_SIZE + RDMA_LINK_MAX_PACKET];
    uint8_t *data = buffer + RDMA_TAG_SIZE;
    /* A copy: a frame that loops back can fail the QP, and free @send. */
    RdmaOffloads offloads = send->request.offloads;
    size_t size = check_length(qp, send) ? build_frame(qp, send, data) : 0;
    RdmaEthernetPort *port = port_of(qp, &qp->attributes);
    bool sent;

    if (!size) {
        return STEP_DONE;
    }
    port->sender = qp;
    sent = rdma_ethernet_send(port, data, size, &offloads);
    port->sender = NULL;
    if (!sent) {
        return STEP_BLOCKED;
    }
    qp->counters.sent_packets++;
    qp->counters.sent_bytes += size;
    *budget -= size + (offloads.loopback ? LOOPBACK_COST : 0);
    if (!rdma_qp_can_send(qp)) {
        return STEP_MORE;
    }
    send->begin += size - offloads.header_size;
    return offloads.header_size + send->begin < send->length ? STEP_MORE
                                                             : STEP_DONE;
}

static RdmaProgress transmit(RdmaQp *qp, int *budget)
{
    while (*budget > 0) {
        RdmaSend *send = rdma_qp_can_send(qp)
                             ? qp->queues->oldest ?: rdma_send_fetch(qp)
                             : NULL;
        Step step = STEP_DONE;

        if (!send) {
            return RDMA_IDLE;
        }
        *budget -= RDMA_WORK_COST;
        if (!send->request.status && send->request.opcode == RDMA_OP_PACKET) {
            step = send_frame(qp, send, budget);
        }
        if (step == STEP_BLOCKED) {
            return RDMA_BLOCKED;
        }
        if (step == STEP_DONE) {
            rdma_send_complete(qp);
        }
    }
    return RDMA_MORE;
}

static bool accepts(RdmaQp *qp, const RdmaQpAttributes *attributes)
{
    RdmaEthernetPort *port = port_of(qp, attributes);

    if (!port || !port->selected) {
        rdma_report(qp->engine->host, RDMA_REPORT_ERROR, qp->number,
                    "port %u is not an Ethernet port", attributes->path.port);
    }
    return port && port->selected;
}

/* The engine's queues hold all the state that these QPs have. */
static void keep_nothing(RdmaQp *qp)
{
}

static void enter(RdmaQp *qp, RdmaQpState state)
{
}

static void describe(const RdmaQp *qp, RdmaQpStatus *status)
{
}

/* There is no flush: the engine's own transport flushes every port's link. */
const RdmaTransportOps rdma_raw_packet_ops = {
    .attach = keep_nothing,
    .detach = keep_nothing,
    .accepts = accepts,
    .enter = enter,
    .transmit = transmit,
    .describe = describe,
};

static const char *obstacle(RdmaEthernetPort *port, RdmaQp *qp)
{
    if (qp->type != RDMA_QP_RAW_PACKET) {
        return "it is not a raw packet QP";
    }
    if (!rdma_qp_can_receive(qp)) {
        return "its state does not allow receiving";
    }
    if (qp->attributes.path.port != port->number) {
        return "it is on the other port";
    }
    /* A failure of the SRQ would fail the sender under the transport's feet. */
    if (port->mid_send && qp->srq) {
        return "a sniffer with an SRQ gets no outgoing frames";
    }
    if (!rdma_receive_hold(qp, qp->srq)) {
        port->statistics.no_buffer++;
        qp->counters.without_receive++;
        return "no receive is posted";
    }
    return NULL;
}

void rdma_ethernet_deliver(RdmaEthernetPort *port, RdmaQp *qp,
                           const RdmaFrame *frame, bool strip_tag)
{
    const char *why = obstacle(port, qp);
    size_t gap = strip_tag && frame->tag_type ? RDMA_TAG_SIZE : 0;
    size_t head = gap ? RDMA_TAG_OFFSET : 0;
    RdmaCompletion completion = {
        .opcode = RDMA_OP_SEND,
        .byte_count = frame->size - gap,
        .frame = frame,
    };

    if (why) {
        rdma_report(qp->engine->host, RDMA_REPORT_DROP, qp->number,
                    "a frame of %zu bytes was dropped at port %u: %s",
                    frame->size, port->number, why);
        return;
    }
    completion.status = rdma_receive_scatter(qp, head, frame->data + head + gap,
                                             frame->size - head - gap);
    if (!completion.status && head) {
        completion.status = rdma_receive_scatter(qp, 0, frame->data, head);
    }
    if (!completion.status && qp->attributes.keeps_fcs) {
        uint32_t fcs = cpu_to_le32(rdma_crc32(0, frame->data, frame->size));

        completion.status =
            rdma_receive_scatter(qp, completion.byte_count, &fcs, sizeof(fcs));
        completion.byte_count += sizeof(fcs);
    }
    qp->counters.received_packets++;
    qp->counters.received_bytes += frame->size;
    rdma_receive_complete(qp, &completion);
}
