/*
 * A channel joins two processes with one shared-memory ring each way, and a
 * socket for wake-ups. Each side keeps its own indices and bounds the other's.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_FABRIC_CHANNEL_H
#define HW_RDMA_FABRIC_CHANNEL_H

#include "hw/rdma/fabric/connection.h"

#define RDMA_CACHE_LINE 64

/* The most a record holds: room for any frame that a stream netdev sends. */
#define RDMA_RECORD_MAX (72 * 1024)

/* Within a long run, the receiver is told after this many bytes. */
#define RDMA_RING_WAKE_BYTES (32 * 1024)

/* Indices count bytes and never wrap. */
typedef struct RdmaRingControl {
    alignas(2 * RDMA_CACHE_LINE) _Atomic uint64_t produced;
    _Atomic uint32_t receiver_asleep;
    _Atomic uint32_t runs; /* of packets; a hint for the receiver's pacer */
    alignas(2 * RDMA_CACHE_LINE) _Atomic uint64_t consumed;
    _Atomic uint32_t sender_waiting;
    _Atomic uint64_t lost; /* records, for a sender that never waits */
} RdmaRingControl;

/*
 * A record fills whole cache lines. It starts with this header and ends with
 * its data, so that a full payload is aligned whatever headers precede it.
 * The last record of a lap runs on into slack after the ring.
 */
typedef struct RdmaRecordHeader {
    _Atomic uint32_t size;
    _Atomic uint32_t flags;
} RdmaRecordHeader;

typedef struct RdmaRecord {
    const uint8_t *data;
    uint32_t size;
    uint32_t flags;
} RdmaRecord;

typedef struct RdmaRing {
    RdmaRingControl *control;
    uint8_t *data;
    uint64_t index; /* ours */
    uint64_t limit; /* how far it may go, as last seen */
} RdmaRing;

typedef struct RdmaChannel RdmaChannel;

/* @hung_up: the other side is gone, though its last records remain. */
typedef void RdmaChannelWoken(RdmaChannel *channel, bool hung_up);

struct RdmaChannel {
    RdmaRing out;
    RdmaRing in;
    size_t ring_size;
    uint64_t announced; /* out.index when the receiver was last checked */
    unsigned requested_wakes;
    bool broken; /* the other side wrote nonsense */
    void *memory;
    RdmaWatch watch;
    RdmaChannelWoken *woken;
};

/* Makes the descriptors for both sides, in two messages. */
bool rdma_channel_create(size_t ring_size, RdmaMessage sides[2],
                         GError **error);
void rdma_channel_close_descriptors(RdmaMessage sides[2]);

/* The new side counts as awake: it must look for records, then sleep. */
bool rdma_channel_open(RdmaChannel *channel, RdmaHost *host,
                       const RdmaMessage *message, unsigned side,
                       size_t ring_size, RdmaChannelWoken *woken);
void rdma_channel_close(RdmaChannel *channel);

/* Looks again at how much room there is. */
size_t rdma_channel_room(RdmaChannel *channel);
/* Asks to be woken at half empty. False if there is room for @size by now. */
bool rdma_channel_await_room(RdmaChannel *channel, size_t size);
/* Shows the receiver what was committed, and wakes it if it is asleep. */
void rdma_channel_announce(RdmaChannel *channel);

/*
 * Starts to take the head of a later record, probably of @size too, from the
 * other side's cache. Headers are read back as soon as they are written.
 */
void rdma_channel_prefetch_room(RdmaChannel *channel, size_t size);

/* False if there is none, or if the channel is broken. */
bool rdma_channel_peek(RdmaChannel *channel, RdmaRecord *record);
/* Ends a batch, waking a sender that waits if there is enough room. */
void rdma_channel_release(RdmaChannel *channel);
/*
 * Asks to be woken by the next record; false if it has come already. May
 * swallow a wake-up for room, so look for room afterwards.
 */
bool rdma_channel_sleep(RdmaChannel *channel);
/* For a side that waits without sleeping; may swallow one as well. */
void rdma_channel_drain_wakes(RdmaChannel *channel);

static inline size_t rdma_record_span(size_t size)
{
    return (sizeof(RdmaRecordHeader) + size + RDMA_CACHE_LINE - 1) &
           -(size_t)RDMA_CACHE_LINE;
}

static inline uint8_t *rdma_channel_position(const RdmaChannel *channel,
                                             const RdmaRing *ring)
{
    return ring->data + (ring->index & (channel->ring_size - 1));
}

static inline bool rdma_channel_fits(RdmaChannel *channel, size_t size)
{
    size_t span = rdma_record_span(size);

    return channel->out.limit - channel->out.index >= span ||
           rdma_channel_room(channel) >= span;
}

/* Where the data of the next record goes, given that it fits. */
static inline uint8_t *rdma_channel_reserve(RdmaChannel *channel, size_t size)
{
    return rdma_channel_position(channel, &channel->out) +
           rdma_record_span(size) - size;
}

static inline void rdma_channel_commit(RdmaChannel *channel, size_t size,
                                       uint32_t flags)
{
    RdmaRing *ring = &channel->out;
    RdmaRecordHeader *header = (void *)rdma_channel_position(channel, ring);

    atomic_store_explicit(&header->size, size, memory_order_relaxed);
    atomic_store_explicit(&header->flags, flags, memory_order_relaxed);
    ring->index += rdma_record_span(size);
    if (ring->index - channel->announced >= RDMA_RING_WAKE_BYTES) {
        rdma_channel_announce(channel);
    }
}

/* Steps past the record that was peeked at. */
static inline void rdma_channel_consume(RdmaChannel *channel,
                                        const RdmaRecord *record)
{
    channel->in.index += rdma_record_span(record->size);
}

#endif
