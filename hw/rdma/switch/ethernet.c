/*
 * A learning Ethernet switch for QEMU's stream netdevs, which send each frame
 * after its length as a big-endian 32-bit number.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/frame.h"
#include "hw/rdma/switch/internal.h"

#include <errno.h>
#include <unistd.h>

#define MAX_STREAMS 256
#define MAX_FRAME   (68 * 1024) /* QEMU's own limit */
#define LENGTH_SIZE sizeof(uint32_t)
#define INPUT_SIZE  (2 * MAX_FRAME)
#define QUEUE_LIMIT (2 << 20)

/* A sender is held back this long for a receiver that takes nothing. */
#define PATIENCE (500 * RDMA_MS)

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

struct EthernetSwitch {
    RdmaSwitch *sw;
    RdmaListener *listener;
    GQueue streams;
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
    bridge_release_ports(receiver->ethernet->sw, receiver);
    rdma_timer_stop(&receiver->patience);
}

static void lose_patience(RdmaTimer *timer)
{
    Stream *stream = RDMA_CONTAINER(timer, Stream, patience);

    stream->stuck = true;
    release_senders(stream);
}

static void free_stream(Stream *stream)
{
    EthernetSwitch *ethernet = stream->ethernet;

    g_queue_unlink(&ethernet->streams, &stream->link);
    release_senders(stream);
    bridge_forget(ethernet->sw, (EthernetPlace){ .stream = stream });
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
    uint32_t length = GUINT32_TO_BE(size);

    if (queued(stream) >= QUEUE_LIMIT) {
        stream->dropped_frames++;
        rdma_report(stream->watch.host, RDMA_REPORT_DROP, RDMA_NO_QP,
                    "dropped an Ethernet frame of %zu bytes for process %d, "
                    "which has %zu bytes unread",
                    size, stream->pid, queued(stream));
        return;
    }
    stream->received_frames++;
    g_byte_array_append(stream->queue, (const uint8_t *)&length, LENGTH_SIZE);
    g_byte_array_append(stream->queue, frame, size);
    if (!(stream->events & EPOLLOUT)) {
        rdma_task_schedule(&stream->writer);
    }
}

/* Unicast waits at half the limit, which leaves room for floods. */
static bool must_wait_for(Stream *target)
{
    if (queued(target) < QUEUE_LIMIT / 2 || target->stuck) {
        return false;
    }
    if (!rdma_timer_running(&target->patience)) {
        rdma_timer_start(&target->patience, PATIENCE);
    }
    return true;
}

static void flood(EthernetSwitch *ethernet, const Stream *source,
                  const uint8_t *frame, size_t size)
{
    for (GList *item = ethernet->streams.head; item; item = item->next) {
        if (item->data != source) {
            enqueue(item->data, frame, size);
        }
    }
}

/* False if the frame has to wait. Floods never do. */
static bool forward(Stream *source, const uint8_t *frame, size_t size)
{
    RdmaSwitch *sw = source->ethernet->sw;
    EthernetPlace target =
        bridge_lookup(sw, rdma_get(frame, rdma_ethernet.destination));

    if (target.stream && target.stream != source &&
        must_wait_for(target.stream)) {
        source->held_by = target.stream;
        return false;
    }
    bridge_learn(sw, rdma_get(frame, rdma_ethernet.source),
                 (EthernetPlace){ .stream = source });
    source->sent_frames++;
    switch_record(sw, RDMA_LINK_ETHERNET, frame, size);
    if (!target.stream) {
        bridge_send(sw, target.port, frame, size);
    }
    if (!target.stream && !target.port) {
        flood(source->ethernet, source, frame, size);
    } else if (target.stream && target.stream != source) {
        enqueue(target.stream, frame, size);
    }
    return true;
}

void ethernet_switch_send(EthernetSwitch *ethernet, SwitchPort *source,
                          const uint8_t *frame, size_t size)
{
    EthernetPlace target =
        bridge_lookup(ethernet->sw, rdma_get(frame, rdma_ethernet.destination));

    if (target.stream) {
        enqueue(target.stream, frame, size);
        if (must_wait_for(target.stream)) {
            source->held_by = target.stream;
            rdma_connection_pause(&source->client->connection, true);
        }
    } else if (!target.port) {
        flood(ethernet, NULL, frame, size);
    }
}

bool ethernet_switch_has_streams(const EthernetSwitch *ethernet)
{
    return ethernet && ethernet->streams.head;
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
        if (size < rdma_ethernet_size) {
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
    bridge_void_routes(ethernet->sw);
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
    g_free(ethernet);
}
