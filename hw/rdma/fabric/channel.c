/*
 * Shared-memory rings and their wake-ups.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/channel.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* The bytes of a record that are worth fetching ahead. */
#define RECORD_HEAD (UINT64_C(4) * RDMA_CACHE_LINE)

#define PAGE       4096
#define SLACK_SIZE (RDMA_RECORD_MAX + PAGE)

/*
 * A wake-up is one byte on a socket, because MSG_DONTWAIT holds whatever the
 * peer does to shared file flags. The watch is edge-triggered, so the bytes
 * are read only this rarely, which is long before the socket is full.
 */
#define WAKES_PER_DRAIN 32

enum {
    FD_MEMORY,
    FD_WAKE,
    FD_COUNT,
};

static size_t side_size(size_t ring_size)
{
    return PAGE + ring_size + SLACK_SIZE;
}

bool rdma_channel_create(size_t ring_size, RdmaMessage sides[2], GError **error)
{
    int memory =
        rdma_shared_new("rdmasim-rings", 2 * side_size(ring_size), error);
    int sockets[2];

    if (memory < 0 || !rdma_socket_pair(SOCK_STREAM, sockets, error)) {
        rdma_close(&memory);
        return false;
    }
    for (unsigned side = 0; side < 2; side++) {
        sides[side].fds[FD_MEMORY] = memory;
        sides[side].fds[FD_WAKE] = sockets[side];
        sides[side].fd_count = FD_COUNT;
    }
    return true;
}

void rdma_channel_close_descriptors(RdmaMessage sides[2])
{
    close(sides[0].fds[FD_MEMORY]);
    close(sides[0].fds[FD_WAKE]);
    close(sides[1].fds[FD_WAKE]);
}

static void ready(RdmaWatch *watch, uint32_t events)
{
    RdmaChannel *channel = RDMA_CONTAINER(watch, RdmaChannel, watch);

    channel->woken(channel, events & (EPOLLHUP | EPOLLRDHUP | EPOLLERR));
}

static RdmaRing ring_of(const RdmaChannel *channel, unsigned sender)
{
    uint8_t *start =
        (uint8_t *)channel->memory + sender * side_size(channel->ring_size);

    return (RdmaRing){ .control = (void *)start, .data = start + PAGE };
}

bool rdma_channel_open(RdmaChannel *channel, RdmaHost *host,
                       const RdmaMessage *message, unsigned side,
                       size_t ring_size, RdmaChannelWoken *woken)
{
    int fd;

    *channel = (RdmaChannel){ .ring_size = ring_size, .woken = woken };
    if (message->fd_count != FD_COUNT || side > 1) {
        return false;
    }
    channel->memory =
        rdma_shared_map(message->fds[FD_MEMORY], 2 * side_size(ring_size));
    fd = fcntl(message->fds[FD_WAKE], F_DUPFD_CLOEXEC, 0);
    if (!channel->memory ||
        !rdma_watch_start(&channel->watch, host, fd,
                          EPOLLIN | EPOLLRDHUP | EPOLLET, ready)) {
        rdma_close(&fd);
        rdma_channel_close(channel);
        return false;
    }
    channel->out = ring_of(channel, side);
    channel->in = ring_of(channel, !side);
    return true;
}

void rdma_channel_close(RdmaChannel *channel)
{
    if (channel->watch.host) {
        rdma_watch_stop(&channel->watch);
        close(channel->watch.fd);
    }
    if (channel->memory) {
        munmap(channel->memory, 2 * side_size(channel->ring_size));
        channel->memory = NULL;
    }
}

static void wake_if_asked(RdmaChannel *channel, _Atomic uint32_t *request)
{
    if (atomic_load(request) && atomic_exchange(request, 0)) {
        send(channel->watch.fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    }
}

static void ask_for_wake(RdmaChannel *channel, _Atomic uint32_t *request)
{
    channel->requested_wakes += !atomic_exchange(request, 1);
}

size_t rdma_channel_room(RdmaChannel *channel)
{
    RdmaRing *ring = &channel->out;
    uint64_t used = ring->index - atomic_load(&ring->control->consumed);
    size_t room = channel->ring_size - MIN(used, channel->ring_size);

    ring->limit = ring->index + room;
    return room;
}

bool rdma_channel_await_room(RdmaChannel *channel, size_t size)
{
    ask_for_wake(channel, &channel->out.control->sender_waiting);
    rdma_channel_announce(channel);
    return !rdma_channel_fits(channel, size);
}

/* An exchange orders our index before the look at the other side's request. */
void rdma_channel_announce(RdmaChannel *channel)
{
    RdmaRing *ring = &channel->out;

    if (channel->announced != ring->index) {
        channel->announced = ring->index;
        atomic_exchange(&ring->control->produced, ring->index);
        wake_if_asked(channel, &ring->control->receiver_asleep);
    }
}

/* Looks again at how many bytes there are to read. */
static size_t backlog(RdmaChannel *channel)
{
    RdmaRing *ring = &channel->in;
    uint64_t bytes = atomic_load(&ring->control->produced) - ring->index;

    if (bytes > channel->ring_size) {
        channel->broken = true;
        bytes = 0;
    }
    ring->limit = ring->index + bytes;
    return bytes;
}

__attribute__((target("prfchw"))) void
rdma_channel_prefetch_room(RdmaChannel *channel, size_t size)
{
    RdmaRing later = channel->out;

    later.index += rdma_record_span(size);
    if (later.index + RECORD_HEAD <= later.limit) {
        for (unsigned i = 0; i < RECORD_HEAD; i += RDMA_CACHE_LINE) {
            __builtin_prefetch(rdma_channel_position(channel, &later) + i, 1);
        }
    }
}

bool rdma_channel_peek(RdmaChannel *channel, RdmaRecord *record)
{
    RdmaRing *ring = &channel->in;
    uint8_t *start = rdma_channel_position(channel, ring);
    RdmaRecordHeader *header = (void *)start;
    size_t span;

    if (ring->index == ring->limit && !backlog(channel)) {
        return false;
    }
    record->size = atomic_load_explicit(&header->size, memory_order_relaxed);
    record->flags = atomic_load_explicit(&header->flags, memory_order_relaxed);
    span = rdma_record_span(record->size);
    if (record->size > RDMA_RECORD_MAX || span > ring->limit - ring->index) {
        channel->broken = true;
        return false;
    }
    record->data = start + span - record->size;
    if (span + RECORD_HEAD <= ring->limit - ring->index) {
        for (unsigned i = 0; i < RECORD_HEAD; i += RDMA_CACHE_LINE) {
            __builtin_prefetch(start + span + i);
        }
    }
    return true;
}

void rdma_channel_release(RdmaChannel *channel)
{
    RdmaRingControl *control = channel->in.control;

    atomic_exchange(&control->consumed, channel->in.index);
    if (atomic_load(&control->sender_waiting) &&
        backlog(channel) <= channel->ring_size / 2) {
        wake_if_asked(channel, &control->sender_waiting);
    }
}

void rdma_channel_drain_wakes(RdmaChannel *channel)
{
    if (channel->requested_wakes >= WAKES_PER_DRAIN) {
        char bytes[4 * WAKES_PER_DRAIN];

        channel->requested_wakes = 0;
        recv(channel->watch.fd, bytes, sizeof(bytes), MSG_DONTWAIT);
    }
}

bool rdma_channel_sleep(RdmaChannel *channel)
{
    rdma_channel_drain_wakes(channel);
    ask_for_wake(channel, &channel->in.control->receiver_asleep);
    return !backlog(channel);
}
