/*
 * RX rings: placing a frame in its buffers, and describing it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"
#include "net/eth.h"

#define RX_ENTRIES (bnxt_rx_completion_size / BNXT_ENTRY_SIZE)

/* A frame, less the tag that its VNIC strips, on its way into a ring. */
typedef struct Delivery {
    const BnxtVnic *vnic;
    const RdmaFrame *frame;
    size_t gap;
    size_t size;
    size_t placed;
    unsigned buffers; /* taken from the aggregation ring */
    uint8_t entries[(RX_ENTRIES + BNXT_MAX_AGGREGATION) * BNXT_ENTRY_SIZE];
} Delivery;

/* A write that fails is reported, and the card would not notice. */
static void place(Delivery *delivery, uint64_t address, size_t size)
{
    RdmaAdapter *adapter = &delivery->vnic->object.bnxt->adapter;
    const uint8_t *data = delivery->frame->data + delivery->placed;
    size_t head = 0;

    if (delivery->gap && delivery->placed < RDMA_TAG_OFFSET) {
        head = MIN(size, RDMA_TAG_OFFSET - delivery->placed);
        rdma_dma_write(adapter, address, data, head);
    }
    rdma_dma_write(adapter, address + head, data + head + delivery->gap,
                   size - head);
    delivery->placed += size;
}

/* Where the payload of TCP or UDP begins in the ring's copy, or 0. */
static size_t payload_offset(const Delivery *delivery)
{
    const RdmaFrame *frame = delivery->frame;
    const uint8_t *flags =
        frame->data + frame->transport + offsetof(tcp_header, th_offset_flags);
    size_t header = frame->flow.protocol == IP_PROTO_TCP
                        ? (*flags >> 4) * sizeof(uint32_t)
                        : sizeof(udp_header);

    return frame->flow.protocol
               ? MIN(frame->transport + header - delivery->gap, delivery->size)
               : 0;
}

/* How much goes into the first buffer, if aggregation buffers can follow. */
static size_t choose_split(Delivery *delivery, size_t room)
{
    const uint8_t *modes = delivery->vnic->placement;
    size_t headers = payload_offset(delivery);
    size_t jumbo = MIN(room, rdma_get(modes, hwrm_placement.jumbo_threshold));
    bool splits = delivery->frame->ipv4
                      ? rdma_get(modes, hwrm_placement.split_ipv4)
                      : rdma_get(modes, hwrm_placement.split_ipv6);

    if (splits && headers && headers <= MIN(room, UINT8_MAX) &&
        delivery->size > rdma_get(modes, hwrm_placement.split_threshold)) {
        rdma_set(delivery->entries, bnxt_rx_completion.placement,
                 BNXT_PLACED_SPLIT);
        rdma_set(delivery->entries, bnxt_rx_completion.payload_offset, headers);
        return headers;
    }
    if (rdma_get(modes, hwrm_placement.jumbo) && delivery->size > jumbo) {
        rdma_set(delivery->entries, bnxt_rx_completion.placement,
                 BNXT_PLACED_JUMBO);
        return jumbo;
    }
    return delivery->size;
}

static void fail(Delivery *delivery, const BnxtRing *ring, BnxtRxError error,
                 const char *why)
{
    rdma_report(&ring->object.bnxt->adapter.host, RDMA_REPORT_ERROR, RDMA_NO_QP,
                "a frame of %zu bytes failed at RX ring 0x%x: %s",
                delivery->size, ring->object.id, why);
    rdma_set(delivery->entries, bnxt_rx_completion.failed, true);
    rdma_set(delivery->entries, bnxt_rx_completion.buffer_error, error);
}

/* False if the ring runs out. */
static bool fill_aggregation(Delivery *delivery, const BnxtRing *ring)
{
    while (delivery->placed < delivery->size) {
        uint8_t *entry =
            delivery->entries +
            (size_t)(RX_ENTRIES + delivery->buffers) * BNXT_ENTRY_SIZE;
        uint8_t descriptor[bnxt_rx_bd_size];
        size_t size;

        if (delivery->buffers == BNXT_MAX_AGGREGATION) {
            fail(delivery, ring, BNXT_RX_DID_NOT_FIT,
                 "it needs too many aggregation buffers");
            break;
        }
        if (delivery->buffers == bnxt_ring_used(ring) ||
            !bnxt_ring_peek(ring, delivery->buffers, descriptor)) {
            return false;
        }
        delivery->buffers++;
        size = MIN(delivery->size - delivery->placed,
                   rdma_get(descriptor, bnxt_rx_bd.length));
        memset(entry, 0, BNXT_ENTRY_SIZE);
        rdma_set(entry, bnxt_aggregation.type, BNXT_ENTRY_AGGREGATION);
        rdma_set(entry, bnxt_aggregation.length, size);
        rdma_set(entry, bnxt_aggregation.opaque,
                 rdma_get(descriptor, bnxt_rx_bd.opaque));
        if (rdma_get(descriptor, bnxt_rx_bd.type) != BNXT_BD_AGGREGATION) {
            fail(delivery, ring, BNXT_RX_BAD_FORMAT,
                 "an aggregation descriptor is of another type");
            break;
        }
        place(delivery, rdma_get(descriptor, bnxt_rx_bd.address), size);
    }
    return true;
}

/* False if there are too few buffers. */
static bool fill(Delivery *delivery, const BnxtRing *ring,
                 const BnxtRing *aggregation)
{
    uint8_t descriptor[bnxt_rx_bd_size];
    size_t padding;
    size_t room;
    size_t first;

    if (!bnxt_ring_used(ring) || !bnxt_ring_peek(ring, 0, descriptor)) {
        return false;
    }
    padding = rdma_get(descriptor, bnxt_rx_bd.padded) ? BNXT_RX_PADDING : 0;
    room = MAX(rdma_get(descriptor, bnxt_rx_bd.length), padding) - padding;
    first = aggregation ? choose_split(delivery, room) : delivery->size;
    rdma_set(delivery->entries, bnxt_rx_completion.opaque,
             rdma_get(descriptor, bnxt_rx_bd.opaque));
    if (rdma_get(descriptor, bnxt_rx_bd.type) != BNXT_BD_RX) {
        fail(delivery, ring, BNXT_RX_BAD_FORMAT,
             "the descriptor is of another type");
        return true;
    }
    if (first > room) {
        fail(delivery, ring, BNXT_RX_DID_NOT_FIT, "the buffer is too small");
        return true;
    }
    rdma_set(delivery->entries, bnxt_rx_completion.length, first);
    place(delivery, rdma_get(descriptor, bnxt_rx_bd.address) + padding, first);
    return !aggregation || fill_aggregation(delivery, aggregation);
}

static void describe(Delivery *delivery, bool hashed)
{
    const RdmaFrame *frame = delivery->frame;
    unsigned protocol = frame->flow.protocol;
    uint8_t *entry = delivery->entries;

    rdma_set(entry, bnxt_rx_completion.type, BNXT_ENTRY_RX);
    rdma_set(entry, bnxt_rx_completion.buffers, delivery->buffers);
    rdma_set(entry, bnxt_rx_completion.packet_type,
             protocol == IP_PROTO_TCP     ? BNXT_PACKET_TCP
             : protocol == IP_PROTO_UDP   ? BNXT_PACKET_UDP
             : frame->ipv4 || frame->ipv6 ? BNXT_PACKET_IP
                                          : BNXT_PACKET_OTHER);
    rdma_set(entry, bnxt_rx_completion.has_hash, hashed);
    rdma_set(entry, bnxt_rx_completion.hash, frame->hash);
    rdma_set(entry, bnxt_rx_completion.ipv6, frame->ipv6);
    rdma_set(entry, bnxt_rx_completion.network_checked, frame->ipv4);
    rdma_set(entry, bnxt_rx_completion.network_bad,
             frame->ipv4 && !frame->network_good);
    rdma_set(entry, bnxt_rx_completion.transport_checked, protocol != 0);
    rdma_set(entry, bnxt_rx_completion.transport_bad,
             protocol && !frame->transport_good);
    if (delivery->gap) {
        rdma_set(entry, bnxt_rx_completion.has_tag, true);
        rdma_set(entry, bnxt_rx_completion.tag, frame->flow.tag);
        rdma_set(entry, bnxt_rx_completion.tag_type, frame->tag_type);
    }
}

static void drop(const BnxtRing *ring, const RdmaFrame *frame, const char *why)
{
    rdma_report(&ring->object.bnxt->adapter.host, RDMA_REPORT_DROP, RDMA_NO_QP,
                "a frame of %zu bytes was dropped at RX ring 0x%x: %s",
                frame->size, ring->object.id, why);
}

static void deliver(Delivery *delivery, BnxtRxRing *rx,
                    BnxtCompletionRing *completions, BnxtTraffic *traffic,
                    bool hashed)
{
    const RdmaFrame *frame = delivery->frame;
    BnxtRing *aggregation =
        rx->aggregation_ring
            ? bnxt_follow(&rx->ring.object, BNXT_RX, rx->aggregation_ring)
            : NULL;

    if (frame->size > delivery->vnic->mru) {
        traffic->errors++;
        drop(&rx->ring, frame, "it is longer than the VNIC's MRU");
    } else if (!fill(delivery, &rx->ring, aggregation)) {
        traffic->discards++;
        drop(&rx->ring, frame, "too few buffers are posted");
    } else if (!bnxt_has_room(completions, RX_ENTRIES + delivery->buffers)) {
        traffic->discards++;
    } else {
        bnxt_ring_consume(&rx->ring, 1);
        if (aggregation) {
            bnxt_ring_consume(aggregation, delivery->buffers);
        }
        if (rdma_get(delivery->entries, bnxt_rx_completion.failed)) {
            traffic->errors++;
        } else {
            bnxt_count(traffic, frame->flow.destination, frame->size);
        }
        describe(delivery, hashed);
        bnxt_complete(completions, delivery->entries,
                      RX_ENTRIES + delivery->buffers);
    }
}

void bnxt_receive(const BnxtVnic *vnic, BnxtDestination destination,
                  const RdmaFrame *frame, bool hashed)
{
    const BnxtObject *user = &vnic->object;
    BnxtRxRing *rx = bnxt_follow(user, BNXT_RX, destination.rx_ring);
    BnxtCompletionRing *completions = bnxt_follow(
        user, bnxt_completion_kind(user->bnxt), destination.completion_ring);
    BnxtCounters *counters = rx ? bnxt_counters_of(&rx->ring) : NULL;
    size_t gap = vnic->strips_tags && frame->tag_type ? RDMA_TAG_SIZE : 0;
    Delivery delivery = {
        .vnic = vnic,
        .frame = frame,
        .gap = gap,
        .size = frame->size - gap,
    };

    if (counters && completions) {
        deliver(&delivery, rx, completions, &counters->received, hashed);
    }
}
