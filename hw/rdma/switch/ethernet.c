/*
 * A learning Ethernet switch for QEMU's stream netdevs, which send each frame
 * after its length as a big-endian 32-bit number.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/switch/internal.h"

#include <errno.h>
#include <net/ethernet.h>
#include <unistd.h>

#define MAX_STREAMS   256
#define MAX_ADDRESSES 16384
#define MAX_FRAME     (68 * 1024) /* QEMU's own limit */
#define LENGTH_SIZE   sizeof(uint32_t)
#define INPUT_SIZE    (2 * MAX_FRAME)
#define QUEUE_LIMIT   (2 << 20)

/* A sender is held back this long for a receiver that takes nothing. */
#define PATIENCE (500 * RDMA_MS)

#define GROUP_ADDRESS (UINT64_C(1) << 40)

#define FRAME_FIELDS(F)                                                        \
    F(destination, RDMA_BE64(0, 63, 16))                                       \
    F(source, RDMA_BE64(4, 47, 0))
RDMA_LAYOUT(frame_header, ETHER_HDR_LEN, FRAME_FIELDS);

typedef struct Stream {
    EthernetSwitch *ethernet;
    RdmaWatch watch;
    uint32_t events;
    GList link;
    pid_t pid;
    uint64_t sent_frames;
    uint64_t received_frames;
    uint64_t dropped_frames;

    /* Its next frame is for this full stream, so its input is left unread. */
    struct Stream *held_by;
    RdmaTask reader;
    size_t input_size;
    uint8_t input[INPUT_SIZE];

    GByteArray *queue;
    size_t written; /* of the queue */
    RdmaTask writer;
    RdmaTimer patience;
    bool stuck;
} Stream;

typedef struct Address {
    uint64_t mac;
    Stream *stream;
} Address;

struct EthernetSwitch {
    RdmaSwitch *sw;
    RdmaListener *listener;
    GQueue streams;
    GHashTable *addresses;
};

static size_t queued(const Stream *stream)
{
    return stream->queue->len - stream->written;
}

static void update_events(Stream *stream)
{
    /* Edge-triggered while held, since a hang-up cannot be masked. */
    uint32_t events =
        (stream->held_by ? EPOLLET : EPOLLIN) | (queued(stream) ? EPOLLOUT : 0);

    if (events != stream->events) {
        stream->events = events;
        rdma_watch_change(&stream->watch, events);
    }
}

static void release_senders(Stream *receiver)
{
    for (GList *item = receiver->ethernet->streams.head; item;
         item = item->next) {
        Stream *sender = item->data;

        if (sender->held_by == receiver) {
            sender->held_by = NULL;
            rdma_task_schedule(&sender->reader);
        }
    }
    rdma_timer_stop(&receiver->patience);
}

static void lose_patience(RdmaTimer *timer)
{
    Stream *stream = RDMA_CONTAINER(timer, Stream, patience);

    stream->stuck = true;
    release_senders(stream);
}

static gboolean is_at(void *key, void *address, void *stream)
{
    return ((Address *)address)->stream == stream;
}

static void free_stream(Stream *stream)
{
    EthernetSwitch *ethernet = stream->ethernet;

    g_queue_unlink(&ethernet->streams, &stream->link);
    release_senders(stream);
    g_hash_table_foreach_remove(ethernet->addresses, is_at, stream);
    rdma_task_cancel(&stream->reader);
    rdma_task_cancel(&stream->writer);
    rdma_timer_destroy(&stream->patience);
    rdma_watch_stop(&stream->watch);
    close(stream->watch.fd);
    g_byte_array_unref(stream->queue);
    g_free(stream);
}

static void write_queue(RdmaTask *task)
{
    Stream *stream = RDMA_CONTAINER(task, Stream, writer);
    ssize_t size = send(stream->watch.fd, stream->queue->data + stream->written,
                        queued(stream), MSG_DONTWAIT | MSG_NOSIGNAL);

    /* A client that has gone is freed once its input has been read. */
    if (size < 0 && errno != EAGAIN) {
        size = queued(stream);
    }
    if (size > 0) {
        stream->written += size;
        stream->stuck = false;
        if (stream->written >= queued(stream)) {
            g_byte_array_remove_range(stream->queue, 0, stream->written);
            stream->written = 0;
        }
        release_senders(stream);
    }
    update_events(stream);
}

static void enqueue(Stream *stream, const uint8_t *frame, size_t size)
{
    if (queued(stream) >= QUEUE_LIMIT) {
        stream->dropped_frames++;
        rdma_report(stream->watch.host, RDMA_REPORT_DROP, RDMA_NO_QP,
                    "dropped an Ethernet frame of %zu bytes for process %d, "
                    "which has %zu bytes unread",
                    size, stream->pid, queued(stream));
        return;
    }
    stream->received_frames++;
    g_byte_array_append(stream->queue, frame - LENGTH_SIZE, LENGTH_SIZE + size);
    if (!(stream->events & EPOLLOUT)) {
        rdma_task_schedule(&stream->writer);
    }
}

static void learn(Stream *stream, uint64_t mac)
{
    GHashTable *addresses = stream->ethernet->addresses;
    Address *address = g_hash_table_lookup(addresses, &mac);

    if (!address) {
        if (g_hash_table_size(addresses) >= MAX_ADDRESSES) {
            g_hash_table_remove_all(addresses);
        }
        address = g_new(Address, 1);
        address->mac = mac;
        g_hash_table_add(addresses, address);
    }
    address->stream = stream;
}

/* False if the frame has to wait. Floods never do. */
static bool forward(Stream *source, const uint8_t *frame, size_t size)
{
    EthernetSwitch *ethernet = source->ethernet;
    uint64_t mac = rdma_get(frame, frame_header.destination);
    Address *address = mac & GROUP_ADDRESS
                           ? NULL
                           : g_hash_table_lookup(ethernet->addresses, &mac);
    Stream *target = address ? address->stream : NULL;

    /* Unicast waits at half the limit, which leaves room for floods. */
    if (target && target != source && queued(target) >= QUEUE_LIMIT / 2 &&
        !target->stuck) {
        if (!rdma_timer_running(&target->patience)) {
            rdma_timer_start(&target->patience, PATIENCE);
        }
        source->held_by = target;
        return false;
    }
    learn(source, rdma_get(frame, frame_header.source));
    source->sent_frames++;
    switch_record(ethernet->sw, RDMA_LINK_ETHERNET, frame, size);
    if (!target) {
        for (GList *item = ethernet->streams.head; item; item = item->next) {
            if (item->data != source) {
                enqueue(item->data, frame, size);
            }
        }
    } else if (target != source) {
        enqueue(target, frame, size);
    }
    return true;
}

/* False if the input is not a stream of frames. */
static bool forward_input(Stream *stream)
{
    RdmaHost *host = stream->watch.host;
    const uint8_t *next = stream->input;
    size_t left = stream->input_size;

    while (left >= LENGTH_SIZE) {
        size_t size = rdma_get(next, ib_table_entry(0, LENGTH_SIZE));

        if (size > MAX_FRAME) {
            rdma_report(host, RDMA_REPORT_FABRIC, RDMA_NO_QP,
                        "disconnected process %d: it announced an Ethernet "
                        "frame of %zu bytes",
                        stream->pid, size);
            return false;
        }
        if (left < LENGTH_SIZE + size) {
            break;
        }
        if (size < frame_header_size) {
            rdma_report(host, RDMA_REPORT_DROP, RDMA_NO_QP,
                        "dropped an Ethernet frame of only %zu bytes from "
                        "process %d",
                        size, stream->pid);
        } else if (!forward(stream, next + LENGTH_SIZE, size)) {
            break;
        }
        next += LENGTH_SIZE + size;
        left -= LENGTH_SIZE + size;
    }
    memmove(stream->input, next, left);
    stream->input_size = left;
    return true;
}

static void read_input(RdmaTask *task)
{
    Stream *stream = RDMA_CONTAINER(task, Stream, reader);
    size_t room = INPUT_SIZE - stream->input_size;
    ssize_t size = recv(stream->watch.fd, stream->input + stream->input_size,
                        room, MSG_DONTWAIT);
    bool ended = room && (size == 0 || (size < 0 && errno != EAGAIN));

    stream->input_size += MAX(size, 0);
    if (!forward_input(stream) || (ended && !stream->held_by)) {
        free_stream(stream);
    } else {
        update_events(stream);
    }
}

static void ready(RdmaWatch *watch, uint32_t events)
{
    Stream *stream = RDMA_CONTAINER(watch, Stream, watch);

    if (events & EPOLLOUT) {
        write_queue(&stream->writer);
    }
    if (events & ~EPOLLOUT && !stream->held_by) {
        read_input(&stream->reader);
    }
}

static void accept_stream(void *opaque, int fd)
{
    EthernetSwitch *ethernet = opaque;
    RdmaHost *host = ethernet->sw->host;
    Stream *stream = g_new0(Stream, 1);

    stream->pid = rdma_socket_peer(fd).pid;
    stream->events = EPOLLIN;
    if (ethernet->streams.length >= MAX_STREAMS ||
        !rdma_watch_start(&stream->watch, host, fd, stream->events, ready)) {
        rdma_report(host, RDMA_REPORT_FABRIC, RDMA_NO_QP,
                    "refused process %d: the switch has %u Ethernet clients "
                    "already",
                    stream->pid, ethernet->streams.length);
        close(fd);
        g_free(stream);
        return;
    }
    stream->ethernet = ethernet;
    stream->queue = g_byte_array_new();
    rdma_task_init(&stream->reader, host, read_input);
    rdma_task_init(&stream->writer, host, write_queue);
    rdma_timer_init(&stream->patience, host, lose_patience);
    stream->link.data = stream;
    g_queue_push_tail_link(&ethernet->streams, &stream->link);
}

EthernetSwitch *ethernet_switch_new(RdmaSwitch *sw, const char *path,
                                    GError **error)
{
    g_autofree EthernetSwitch *ethernet = g_new0(EthernetSwitch, 1);

    ethernet->sw = sw;
    ethernet->listener = rdma_listener_new(sw->host, path, SOCK_STREAM,
                                           accept_stream, ethernet, error);
    if (!ethernet->listener) {
        return NULL;
    }
    ethernet->addresses =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return g_steal_pointer(&ethernet);
}

json_t *ethernet_switch_json(EthernetSwitch *ethernet)
{
    json_t *streams = json_array();

    for (GList *item = ethernet->streams.head; item; item = item->next) {
        Stream *stream = item->data;

        json_array_append_new(
            streams,
            json_pack("{si sI sI sI}", "pid", stream->pid, "sent_frames",
                      (json_int_t)stream->sent_frames, "received_frames",
                      (json_int_t)stream->received_frames, "dropped_frames",
                      (json_int_t)stream->dropped_frames));
    }
    return streams;
}

void ethernet_switch_free(EthernetSwitch *ethernet)
{
    rdma_listener_free(ethernet->listener);
    while (ethernet->streams.head) {
        free_stream(ethernet->streams.head->data);
    }
    g_hash_table_unref(ethernet->addresses);
    g_free(ethernet);
}
