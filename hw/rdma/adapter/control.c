/*
 * The requests of the control socket.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "qapi/error.h"
#include "system/system.h"

/* For subscribers to read the end of the trace when QEMU exits. */
#define EXIT_PATIENCE RDMA_SECOND

typedef struct Request {
    RdmaAdapter *adapter;
    RdmaSession *session;
    json_t *members;
    GError **error;
} Request;

/* A missing or mistyped member must not pass for an empty one. */
G_GNUC_WARN_UNUSED_RESULT
static bool unpack(const Request *request, const char *format, ...)
{
    json_error_t problem;
    va_list arguments;
    int result;

    va_start(arguments, format);
    result = json_vunpack_ex(request->members, &problem, JSON_STRICT, format,
                             arguments);
    va_end(arguments);
    return result == 0 || rdma_reject(request->error, "%s", problem.text);
}

static json_t *as_rows(json_t *rows)
{
    return rows ? json_pack("{so}", "rows", rows) : NULL;
}

static json_t *inspect(const Request *request)
{
    const char *table;

    return unpack(request, "{ss}", "table", &table)
               ? rdma_adapter_inspect(request->adapter, request->session, table,
                                      request->error)
               : NULL;
}

static json_t *more(const Request *request)
{
    return rdma_adapter_inspect(request->adapter, request->session, NULL,
                                request->error);
}

static json_t *inject(const Request *request)
{
    const char *text;

    return unpack(request, "{ss}", "faults", &text)
               ? as_rows(rdma_adapter_inject(request->adapter, text, false,
                                             request->error))
               : NULL;
}

static json_t *clear(const Request *request)
{
    RdmaFaultSet *set = &request->adapter->debug.faults;
    g_autoptr(json_t) rows = json_array();
    json_int_t id = 0;

    if (!unpack(request, "{s?I}", "id", &id)) {
        return NULL;
    }
    for (unsigned i = set->count; i-- > 0;) {
        if (!id || set->faults[i]->id == id) {
            json_array_insert_new(rows, 0, rdma_describe_fault(set->faults[i]));
            rdma_faults_remove(set, i);
        }
    }
    if (!id) {
        rdma_adapter_force_down(request->adapter, RDMA_FAULT_ANY, false, 0);
    } else if (!json_array_size(rows)) {
        rdma_reject(request->error, "there is no fault %lld", id);
        return NULL;
    }
    rdma_adapter_update_link_faults(request->adapter);
    return as_rows(g_steal_pointer(&rows));
}

static json_t *trace(const Request *request)
{
    RdmaTraceFilter *filter;
    const char *text = "";

    if (!unpack(request, "{s?s}", "filter", &text)) {
        return NULL;
    }
    filter =
        rdma_trace_filter_new(text, request->adapter->firmware, request->error);
    if (!filter) {
        return NULL;
    }
    g_clear_pointer(&request->session->filter, rdma_trace_filter_free);
    request->session->filter = filter;
    return json_object();
}

static json_t *command(const Request *request)
{
    g_autoptr(GPtrArray) settings = rdma_settings_new();
    json_t *fields = NULL;
    const char *name;

    if (!unpack(request, "{ss s?o}", "name", &name, "fields", &fields)) {
        return NULL;
    }
    if (fields && !json_is_array(fields)) {
        rdma_reject(request->error, "fields must be an array");
        return NULL;
    }
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const char *text = json_string_value(json_array_get(fields, i)) ?: "";

        if (!rdma_settings_add(settings, text, request->error)) {
            g_prefix_error(request->error, "'%.64s': ", text);
            return NULL;
        }
    }
    return rdma_adapter_ask(request->adapter, name, settings, request->error);
}

static json_t *commands(const Request *request)
{
    const char *pattern = "any";

    return unpack(request, "{s?s}", "name", &pattern)
               ? as_rows(rdma_adapter_list_commands(request->adapter, pattern,
                                                    request->error))
               : NULL;
}

static json_t *handle(RdmaControl *control, RdmaSession *session,
                      json_t *members, GError **error)
{
    static const struct {
        const char *name;
        json_t *(*handle)(const Request *request);
    } requests[] = {
        { "inspect", inspect },   { "more", more },   { "inject", inject },
        { "clear", clear },       { "trace", trace }, { "command", command },
        { "commands", commands },
    };
    const Request request = { container_of(control, RdmaAdapter, debug.control),
                              session, members, error };
    const char *name = rdma_json_member(members, "request");
    g_autoptr(GString) known = g_string_new(NULL);

    for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
        if (g_str_equal(name, requests[i].name)) {
            json_object_del(members, "request");
            return requests[i].handle(&request);
        }
        rdma_list_add(known, requests[i].name);
    }
    rdma_reject(error, "\"request\" must be one of %s", known->str);
    return NULL;
}

static void on_exit_of_qemu(Notifier *notifier, void *data)
{
    rdma_control_close(&container_of(notifier, RdmaDebug, exit)->control,
                       EXIT_PATIENCE);
}

bool rdma_adapter_start_debugging(RdmaAdapter *adapter, Error **errp)
{
    const RdmaAdapterProperties *given = &adapter->properties;
    RdmaDebug *debug = &adapter->debug;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) rows = NULL;

    debug->exit.notify = on_exit_of_qemu;
    qemu_add_exit_notifier(&debug->exit);
    rdma_adapter_init_faults(adapter);
    rows = rdma_adapter_inject(adapter, given->fault ?: "", true, &error);
    if (!rows) {
        error_setg(errp, "fault=: %s", error->message);
        return false;
    }
    if (given->control && !rdma_control_open(&debug->control, &adapter->host,
                                             given->control, handle, &error)) {
        error_setg(errp, "control=: %s", error->message);
        return false;
    }
    return true;
}

void rdma_adapter_stop_debugging(RdmaAdapter *adapter)
{
    RdmaDebug *debug = &adapter->debug;

    if (debug->exit.notify) {
        qemu_remove_exit_notifier(&debug->exit);
        debug->exit.notify = NULL;
        rdma_control_close(&debug->control, 0);
        rdma_adapter_destroy_faults(adapter);
    }
}
