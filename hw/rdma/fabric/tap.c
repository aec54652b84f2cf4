/*
 * The writing side of taps.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/tap.h"

/* Twice the switch's limit, as a recorder's end is noticed a little late. */
#define MAX_TAPS (2 * RDMA_MAX_RECORDERS)

typedef struct Tap {
    RdmaChannel channel;
    RdmaTaps *owner;
    bool inbound_too;
    uint64_t lost;
} Tap;

static void update_sink(RdmaTaps *taps)
{
    if (taps->capture) {
        rdma_capture_set_sink(taps->capture,
                              taps->taps.head ? rdma_taps_write : NULL, taps);
    }
}

static void free_tap(Tap *tap)
{
    g_queue_remove(&tap->owner->taps, tap);
    update_sink(tap->owner);
    rdma_channel_close(&tap->channel);
    g_free(tap);
}

static void woken(RdmaChannel *channel, bool hung_up)
{
    if (hung_up) {
        free_tap(RDMA_CONTAINER(channel, Tap, channel));
    }
}

bool rdma_taps_add(RdmaTaps *taps, const RdmaMessage *message)
{
    const RdmaTapMessage *body = RDMA_MESSAGE_BODY(message, RdmaTapMessage);
    Tap *tap;

    if (!body) {
        return false;
    }
    /* A capture that cannot start is no reason to leave the fabric. */
    tap = g_new0(Tap, 1);
    if (taps->taps.length >= MAX_TAPS ||
        !rdma_channel_open(&tap->channel, taps->host, message, RDMA_TAP_WRITER,
                           RDMA_TAP_RING_SIZE, woken)) {
        rdma_report(taps->host, RDMA_REPORT_FABRIC, RDMA_NO_QP,
                    "cannot open a ring for a capture beside %u others",
                    taps->taps.length);
        g_free(tap);
        return true;
    }
    tap->owner = taps;
    tap->inbound_too = body->inbound_too;
    g_queue_push_tail(&taps->taps, tap);
    update_sink(taps);
    return true;
}

void rdma_taps_clear(RdmaTaps *taps)
{
    while (taps->taps.head) {
        free_tap(taps->taps.head->data);
    }
}

static void write_record(Tap *tap, const RdmaCaptured *packet)
{
    RdmaChannel *channel = &tap->channel;
    RdmaTapHeader header = { packet->time, tap->lost };
    size_t size = sizeof(header) + packet->size;
    uint8_t *room;

    if (!rdma_channel_fits(channel, size)) {
        atomic_store(&channel->out.control->lost, ++tap->lost);
        return;
    }
    room = rdma_channel_reserve(channel, size);
    memcpy(room, &header, sizeof(header));
    memcpy(room + sizeof(header), packet->data, packet->size);
    rdma_channel_commit(
        channel, size,
        (packet->type == RDMA_LINK_ETHERNET ? RDMA_TAP_ETHERNET : 0) |
            (packet->outbound ? RDMA_TAP_OUTBOUND : 0) |
            (packet->corrupt ? RDMA_TAP_CORRUPT : 0));
    rdma_channel_announce(channel);
}

void rdma_taps_write(void *taps, const RdmaCaptured *packet)
{
    for (GList *item = ((RdmaTaps *)taps)->taps.head; item; item = item->next) {
        Tap *tap = item->data;

        if (packet->outbound || tap->inbound_too) {
            write_record(tap, packet);
        }
    }
}
