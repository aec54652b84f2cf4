/*
 * A link that shows a sink what passes through another.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/capture.h"
#include "hw/rdma/wire/wrapper.h"

typedef struct Capture {
    RdmaWrapper wrapper;
    RdmaHost *host;
    RdmaLinkType type;
    RdmaCaptureSink *sink;
    void *opaque;
    bool up;

    uint8_t *room; /* the inner reservation */
    size_t size;
    uint8_t staging[RDMA_LINK_MAX_PACKET];
} Capture;

static Capture *capture_of(RdmaLink *link)
{
    return RDMA_CONTAINER(link, Capture, wrapper.link);
}

static Capture *client_capture(RdmaLinkClient *client)
{
    return RDMA_CONTAINER(client, Capture, wrapper.client);
}

static void show(Capture *capture, RdmaCaptured packet)
{
    packet.time = rdma_now(capture->host);
    packet.type = capture->type;
    capture->sink(capture->opaque, &packet);
}

static uint8_t *reserve(RdmaLink *link, uint64_t destination, size_t size)
{
    Capture *capture = capture_of(link);
    RdmaLink *inner = capture->wrapper.inner;

    capture->room = inner->ops->reserve(inner, destination, size);
    capture->size = size;
    return capture->room ? capture->staging : NULL;
}

/* Shown first, so that no answer to it can be captured before it. */
static void send_staged(Capture *capture, bool corrupt)
{
    if (capture->up) {
        show(capture, (RdmaCaptured){ .outbound = true,
                                      .corrupt = corrupt,
                                      .data = capture->staging,
                                      .size = capture->size });
    }
    memcpy(capture->room, capture->staging, capture->size);
    rdma_wrapper_commit(&capture->wrapper, corrupt);
}

static void commit(RdmaLink *link)
{
    send_staged(capture_of(link), false);
}

static void commit_corrupt(RdmaLink *link)
{
    send_staged(capture_of(link), true);
}

static void receive(RdmaLinkClient *client, const uint8_t *packet, size_t size)
{
    Capture *capture = client_capture(client);
    RdmaLinkClient *outer = capture->wrapper.link.client;

    show(capture, (RdmaCaptured){ .data = packet, .size = size });
    outer->receive(outer, packet, size);
}

static void receive_corrupt(RdmaLinkClient *client, const uint8_t *packet,
                            size_t size)
{
    Capture *capture = client_capture(client);
    RdmaLinkClient *outer = capture->wrapper.link.client;

    show(capture,
         (RdmaCaptured){ .corrupt = true, .data = packet, .size = size });
    if (outer->corrupt) {
        outer->corrupt(outer, packet, size);
    }
}

static void set_up(RdmaLinkClient *client, bool up)
{
    Capture *capture = client_capture(client);
    RdmaLinkClient *outer = capture->wrapper.link.client;

    capture->up = up;
    outer->set_up(outer, up);
}

void rdma_capture_set_sink(RdmaLink *link, RdmaCaptureSink *sink, void *opaque)
{
    Capture *capture = capture_of(link);
    RdmaWrapper *wrapper = &capture->wrapper;

    capture->sink = sink;
    capture->opaque = opaque;
    rdma_wrapper_pass_packets(wrapper);
    if (sink) {
        wrapper->ops.reserve = reserve;
        wrapper->ops.commit = commit;
        wrapper->ops.commit_corrupt = commit_corrupt;
        wrapper->client.receive = receive;
        wrapper->client.corrupt = receive_corrupt;
    }
}

static void free_capture(RdmaLink *link)
{
    RdmaLink *inner = capture_of(link)->wrapper.inner;

    inner->ops->free(inner);
    g_free(capture_of(link));
}

RdmaLink *rdma_capture_new(RdmaHost *host, RdmaLink *inner, RdmaLinkType type)
{
    Capture *capture = g_new0(Capture, 1);

    rdma_wrapper_init(&capture->wrapper, inner);
    capture->wrapper.ops.free = free_capture;
    capture->wrapper.client.set_up = set_up;
    capture->host = host;
    capture->type = type;
    return &capture->wrapper.link;
}
