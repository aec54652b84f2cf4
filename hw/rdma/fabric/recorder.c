/*
 * The reading side of taps: merges their packets by time.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/recorder.h"
#include "hw/rdma/fabric/tap.h"

#define BATCH_PACKETS 256

typedef struct Source {
    RdmaChannel channel;
    RdmaRecorder *recorder;
    char *name;
    bool hung_up;
    uint64_t lost; /* as far as the packets handed over tell */

    uint64_t end; /* the index at which reading stops */
    bool has_next;
    RdmaRecord next;
    RdmaTapHeader header;
} Source;

struct RdmaRecorder {
    RdmaHost *host;
    const RdmaRecorderOps *ops;
    void *opaque;
    RdmaConnection connection;
    bool welcomed;
    char *refusal;
    GPtrArray *sources;
    RdmaTask reader;
    uint64_t lost; /* by sources that are gone */
};

static void free_source(void *data)
{
    Source *source = data;

    source->recorder->lost += atomic_load(&source->channel.in.control->lost);
    rdma_channel_close(&source->channel);
    g_free(source->name);
    g_free(source);
}

/* True if a record has turned up. */
static bool look_ahead(Source *source)
{
    if (source->has_next || source->channel.broken ||
        source->channel.in.index >= source->end ||
        !rdma_channel_peek(&source->channel, &source->next)) {
        return false;
    }
    if (source->next.size < sizeof(source->header)) {
        source->channel.broken = true;
        return false;
    }
    memcpy(&source->header, source->next.data, sizeof(source->header));
    source->has_next = true;
    return true;
}

/*
 * An answer may turn up in one ring just after another was seen without the
 * request, so look until a whole round finds nothing new.
 */
static Source *earliest(RdmaRecorder *recorder)
{
    Source *first;
    bool found;

    do {
        first = NULL;
        found = false;
        for (unsigned i = 0; i < recorder->sources->len; i++) {
            Source *source = recorder->sources->pdata[i];

            found |= look_ahead(source);
            if (source->has_next &&
                (!first || source->header.time < first->header.time)) {
                first = source;
            }
        }
    } while (found);
    return first;
}

static void hand_over(Source *source)
{
    RdmaRecorder *recorder = source->recorder;
    const RdmaRecord *record = &source->next;
    RdmaCaptured packet = {
        .time = source->header.time,
        .type = record->flags & RDMA_TAP_ETHERNET ? RDMA_LINK_ETHERNET
                                                  : RDMA_LINK_INFINIBAND,
        .outbound = record->flags & RDMA_TAP_OUTBOUND,
        .corrupt = record->flags & RDMA_TAP_CORRUPT,
        .data = record->data + sizeof(source->header),
        .size = record->size - sizeof(source->header),
    };

    recorder->ops->packet(recorder->opaque, source->name, &packet,
                          source->header.lost - source->lost);
    source->lost = source->header.lost;
    source->has_next = false;
    rdma_channel_consume(&source->channel, record);
    rdma_channel_release(&source->channel);
}

/* False if there is more to read after all. */
static bool go_to_sleep(RdmaRecorder *recorder)
{
    bool asleep = true;

    for (unsigned i = recorder->sources->len; i--;) {
        Source *source = recorder->sources->pdata[i];

        if (!source->channel.broken && !rdma_channel_sleep(&source->channel)) {
            asleep = false;
        } else if (source->hung_up || source->channel.broken) {
            g_ptr_array_remove_index(recorder->sources, i);
        }
    }
    return asleep;
}

static void run_reader(RdmaTask *task)
{
    RdmaRecorder *recorder = RDMA_CONTAINER(task, RdmaRecorder, reader);

    /* A port's tap is announced before the port can send anything. */
    if (rdma_connection_is_open(&recorder->connection)) {
        rdma_connection_receive(&recorder->connection);
    }
    for (unsigned i = 0; i < BATCH_PACKETS; i++) {
        Source *source = earliest(recorder);

        if (source) {
            hand_over(source);
        } else if (go_to_sleep(recorder)) {
            recorder->ops->idle(recorder->opaque);
            return;
        }
    }
    rdma_task_schedule(task);
}

static void woken(RdmaChannel *channel, bool hung_up)
{
    Source *source = RDMA_CONTAINER(channel, Source, channel);

    source->hung_up |= hung_up;
    rdma_task_schedule(&source->recorder->reader);
}

static bool add_source(RdmaRecorder *recorder, const RdmaMessage *message)
{
    const RdmaTapMessage *body = RDMA_MESSAGE_BODY(message, RdmaTapMessage);
    Source *source = g_new0(Source, 1);

    if (!body ||
        !rdma_channel_open(&source->channel, recorder->host, message,
                           RDMA_TAP_READER, RDMA_TAP_RING_SIZE, woken)) {
        g_free(source);
        return false;
    }
    source->recorder = recorder;
    source->end = UINT64_MAX;
    source->name = g_strndup(body->name, sizeof(body->name));
    g_ptr_array_add(recorder->sources, source);
    rdma_task_schedule(&recorder->reader);
    return true;
}

static bool handle_message(RdmaConnection *connection,
                           const RdmaMessage *message)
{
    RdmaRecorder *recorder =
        RDMA_CONTAINER(connection, RdmaRecorder, connection);

    switch (message->type) {
    case RDMA_MESSAGE_WELCOME:
        recorder->welcomed = true;
        return true;
    case RDMA_MESSAGE_REFUSED:
        g_free(recorder->refusal);
        recorder->refusal = g_utf8_make_valid(message->body, message->size);
        return true;
    case RDMA_MESSAGE_TAP:
        return add_source(recorder, message);
    default:
        return false;
    }
}

static void handle_closed(RdmaConnection *connection, const char *problem)
{
    RdmaRecorder *recorder =
        RDMA_CONTAINER(connection, RdmaRecorder, connection);

    if (problem || recorder->refusal) {
        rdma_report(recorder->host, RDMA_REPORT_FABRIC, RDMA_NO_QP,
                    "the capture lost the switch: %s",
                    problem ?: recorder->refusal);
    }
    rdma_connection_close(connection);
    recorder->ops->ended(recorder->opaque);
}

static void free_recorder(RdmaRecorder *recorder)
{
    rdma_connection_close(&recorder->connection);
    rdma_task_cancel(&recorder->reader);
    g_ptr_array_unref(recorder->sources);
    g_free(recorder->refusal);
    g_free(recorder);
}

static bool subscribe(RdmaRecorder *recorder, const char *path, uint64_t guid,
                      GError **error)
{
    static const RdmaConnectionOps ops = { handle_message, NULL,
                                           handle_closed };
    RdmaConnection *connection = &recorder->connection;
    RdmaRequest request = { .version = RDMA_PROTOCOL_VERSION, .guid = guid };
    int fd = rdma_socket_connect(path, SOCK_SEQPACKET, "fabric", error);

    if (fd < 0 ||
        !rdma_connection_open(connection, recorder->host, fd, &ops, error)) {
        return false;
    }
    rdma_connection_send(connection, RDMA_MESSAGE_RECORD, &request,
                         sizeof(request));
    if (!rdma_await_answer(fd, path, error)) {
        return false;
    }
    rdma_connection_receive(connection);
    return recorder->welcomed ||
           rdma_fabric_fail(error, 0, "the fabric '%s' refused the capture: %s",
                            path,
                            recorder->refusal ?: "it closed the connection");
}

RdmaRecorder *rdma_recorder_new(RdmaHost *host, const char *path, uint64_t guid,
                                const RdmaRecorderOps *ops, void *opaque,
                                GError **error)
{
    RdmaRecorder *recorder = g_new0(RdmaRecorder, 1);

    recorder->host = host;
    recorder->ops = ops;
    recorder->opaque = opaque;
    recorder->sources = g_ptr_array_new_with_free_func(free_source);
    rdma_task_init(&recorder->reader, host, run_reader);
    if (!subscribe(recorder, path, guid, error)) {
        free_recorder(recorder);
        return NULL;
    }
    return recorder;
}

uint64_t rdma_recorder_finish(RdmaRecorder *recorder)
{
    int64_t end = rdma_now(recorder->host);
    Source *source;
    uint64_t lost;

    if (rdma_connection_is_open(&recorder->connection)) {
        rdma_connection_receive(&recorder->connection);
    }
    /* A port could go on for ever with packets that claim to be earlier. */
    for (unsigned i = 0; i < recorder->sources->len; i++) {
        source = recorder->sources->pdata[i];
        source->end = source->channel.in.index + RDMA_TAP_RING_SIZE;
    }
    while ((source = earliest(recorder)) && source->header.time <= end) {
        hand_over(source);
    }
    g_ptr_array_set_size(recorder->sources, 0);
    lost = recorder->lost;
    free_recorder(recorder);
    return lost;
}
