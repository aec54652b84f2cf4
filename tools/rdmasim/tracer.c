/*
 * Follows the traces of several adapters from the main loop, merged by time.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <glib-unix.h>

#include "tracer.h"

/* An adapter that is silent for longer is stopped, and not waited for. */
#define SILENCE (10 * RDMA_SECOND)

enum {
    /* Beyond this, a source is left unread until the others have caught up. */
    MAX_WAITING = 20000,
    FINAL_READS = 64, /* more than an adapter and its socket hold */
};

typedef struct Source {
    Tracer *tracer;
    Control *control;
    guint reader;
    bool ended;
    bool said_goodbye;
    int64_t time;  /* of its latest message: it sends nothing earlier */
    int64_t heard; /* when that came */
    GQueue waiting;
} Source;

struct Tracer {
    GPtrArray *sources;
    TraceSink *sink;
    void *opaque;
    guint clock;
};

static int64_t now(void)
{
    return g_get_monotonic_time() * RDMA_US;
}

static void enqueue(Source *source, json_t *record)
{
    g_queue_push_tail(&source->waiting,
                      endpoint_label(source->control->endpoint, record));
}

static void take_messages(Source *source)
{
    json_t *message;

    while ((message = control_next(source->control))) {
        const char *kind = rdma_json_member(message, "kind");

        source->time = MAX(source->time, record_time(message));
        source->heard = now();
        source->said_goodbye = g_str_equal(kind, "end");
        if (source->said_goodbye || g_str_equal(kind, "tick")) {
            json_decref(message);
        } else {
            enqueue(source, message);
        }
    }
}

static void read_source(Source *source)
{
    source->ended = !control_read(source->control);
    take_messages(source);
    if (source->ended && !source->said_goodbye) {
        enqueue(source,
                json_pack("{sI ss}", "time", source->time, "kind", "lost"));
    }
}

/* The time up to which every source has spoken. */
static int64_t horizon(const Tracer *tracer)
{
    int64_t earliest = RDMA_NEVER;

    for (guint i = 0; i < tracer->sources->len; i++) {
        const Source *source = tracer->sources->pdata[i];

        if (!source->ended && now() - source->heard < SILENCE) {
            earliest = MIN(earliest, source->time);
        }
    }
    return earliest;
}

static Source *earliest_source(const Tracer *tracer, int64_t limit)
{
    Source *earliest = NULL;

    for (guint i = tracer->sources->len; i-- > 0;) {
        Source *source = tracer->sources->pdata[i];

        if (source->waiting.head &&
            record_time(source->waiting.head->data) <= limit) {
            limit = record_time(source->waiting.head->data);
            earliest = source;
        }
    }
    return earliest;
}

static void deliver(Tracer *tracer, int64_t limit)
{
    Source *source;

    while ((source = earliest_source(tracer, limit))) {
        g_autoptr(json_t) record = g_queue_pop_head(&source->waiting);

        tracer->sink(record, tracer->opaque);
    }
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer opaque)
{
    Source *source = opaque;

    read_source(source);
    if (source->ended || source->waiting.length > MAX_WAITING) {
        g_clear_handle_id(&source->reader, g_source_remove);
    }
    return G_SOURCE_CONTINUE;
}

static void start_reading(Source *source)
{
    if (!source->reader && !source->ended &&
        source->waiting.length <= MAX_WAITING) {
        source->reader =
            g_unix_fd_add(source->control->fd, G_IO_IN, on_readable, source);
    }
}

static gboolean on_clock(gpointer opaque)
{
    Tracer *tracer = opaque;
    int64_t start = now();

    deliver(tracer, horizon(tracer));
    for (guint i = 0; i < tracer->sources->len; i++) {
        Source *source = tracer->sources->pdata[i];

        /* Time spent waiting for our own output is not the source's silence. */
        source->heard += now() - start;
        start_reading(source);
    }
    return G_SOURCE_CONTINUE;
}

Tracer *tracer_new(TraceSink *sink, void *opaque)
{
    enum {
        DELIVERY_MS = 20
    };
    Tracer *tracer = g_new(Tracer, 1);

    *tracer = (Tracer){ g_ptr_array_new(), sink, opaque,
                        g_timeout_add(DELIVERY_MS, on_clock, tracer) };
    return tracer;
}

bool tracer_add(Tracer *tracer, const Endpoint *endpoint, const char *filter,
                GError **error)
{
    g_autoptr(Control) control = control_open(endpoint, error);
    g_autoptr(json_t) reply = NULL;
    Source *source;

    reply = control ? control_ask(control,
                                  json_pack("{ss so}", "request", "trace",
                                            "filter", rdma_json_text(filter)),
                                  error)
                    : NULL;
    if (!reply) {
        return false;
    }
    source = g_new(Source, 1);
    *source = (Source){ tracer, g_steal_pointer(&control), .heard = now() };
    g_ptr_array_add(tracer->sources, source);
    take_messages(source);
    start_reading(source);
    return true;
}

bool tracer_is_live(const Tracer *tracer)
{
    for (guint i = 0; i < tracer->sources->len; i++) {
        if (!((const Source *)tracer->sources->pdata[i])->ended) {
            return true;
        }
    }
    return false;
}

void tracer_catch_up(Tracer *tracer)
{
    int64_t goal = now();

    while (horizon(tracer) < goal) {
        g_main_context_iteration(NULL, true);
    }
    deliver(tracer, horizon(tracer));
}

void tracer_finish(Tracer *tracer)
{
    for (guint i = 0; i < tracer->sources->len; i++) {
        Source *source = tracer->sources->pdata[i];

        for (int n = 0; n < FINAL_READS && !source->ended; n++) {
            read_source(source);
        }
    }
    deliver(tracer, RDMA_NEVER);
    for (guint i = 0; i < tracer->sources->len; i++) {
        Source *source = tracer->sources->pdata[i];

        g_clear_handle_id(&source->reader, g_source_remove);
        control_close(source->control);
        g_free(source);
    }
    g_source_remove(tracer->clock);
    g_ptr_array_unref(tracer->sources);
    g_free(tracer);
}

static void append_loss(GString *line, const json_t *record)
{
    const json_t *count = json_object_get(record, "count");

    if (count) {
        g_string_append_printf(line,
                               " %lld records: the reader fell behind, so "
                               "narrow the filter",
                               json_integer_value(count));
    } else {
        g_string_append(line, " any last records: the adapter went abruptly");
    }
}

static void append_members(GString *line, json_t *record)
{
    static const char *const placed[] = { "time", "node",   "kind", "name",
                                          "side", "opcode", "code", NULL };
    const char *text = json_string_value(json_object_get(record, "text"));
    const char *key;
    json_t *value;

    g_string_append_printf(line, " %s", rdma_json_member(record, "name"));
    if (text) {
        g_string_append_printf(line, ": %s", text);
        return;
    }
    json_object_foreach(record, key, value) {
        g_autofree char *shown = rdma_format(value);

        if (!g_strv_contains(placed, key) && !g_str_equal(shown, "{}")) {
            g_string_append_printf(line, " %s=%s", key, shown);
        }
    }
}

void trace_print(json_t *record, void *opaque)
{
    const TracePrinter *printer = opaque;
    const char *kind = rdma_json_member(record, "kind");
    const char *node = rdma_json_member(record, "node");
    g_autoptr(GString) line = g_string_new(NULL);

    if (printer->json) {
        g_autofree char *text = json_dumps(record, JSON_COMPACT);

        g_string_append(line, text);
    } else {
        g_string_printf(
            line, "%11.6f %s%s%-9s",
            (double)(record_time(record) - printer->start * RDMA_US) /
                RDMA_SECOND,
            node, *node ? " " : "",
            g_str_equal(rdma_json_member(record, "side"), "reply") ? "reply"
                                                                   : kind);
        if (g_str_equal(kind, "lost")) {
            append_loss(line, record);
        } else {
            append_members(line, record);
        }
    }
    g_string_append_c(line, '\n');
    fputs(line->str, printer->out);
}
