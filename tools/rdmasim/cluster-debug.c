/*
 * A run's use of its adapters' control sockets: traces and reasons.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <unistd.h>

#include "cli.h"
#include "cluster-debug.h"
#include "qemu.h"
#include "tracer.h"

enum {
    REASONS_SHOWN = 5,
    SOCKET_POLL_MS = 10,
    COLLECTION_SECONDS = 10, /* QEMUs that are stuck must not hold up the end */
};

void node_add_control(const Node *node, const Device *device, GString *spec)
{
    const char *own = device_property(device, "control");
    int index = (int)node->endpoints->len;
    char *path =
        run_dir_file(node->cluster->dir, CONTROL_SOCKET, node->index, index);
    g_autofree char *escaped = qemu_escape(path);
    g_autofree char *absolute = own ? g_canonicalize_filename(own, NULL) : NULL;

    g_ptr_array_add(node->endpoints, endpoint_new(path, node->index, index));
    if (!own) {
        g_string_append_printf(spec, ",control=%s", escaped);
    } else if (symlink(absolute, path) < 0) {
        cluster_fail(node->cluster, "cannot make %s: %s", path,
                     g_strerror(errno));
    }
    if (node->cluster->options->strict && !device_property(device, "strict")) {
        g_string_append(spec, ",strict=on");
    }
}

GPtrArray *cluster_endpoints(const Cluster *cluster)
{
    GPtrArray *all = g_ptr_array_new();

    for (guint i = 0; i < cluster->nodes->len; i++) {
        const Node *node = cluster->nodes->pdata[i];

        g_ptr_array_extend(all, node->endpoints, NULL, NULL);
    }
    return all;
}

static gboolean on_poll(gpointer unused)
{
    return G_SOURCE_CONTINUE;
}

/* False if the node failed first. */
static bool await_socket(const Node *node, const Endpoint *endpoint)
{
    guint poll = g_timeout_add(SOCKET_POLL_MS, on_poll, NULL);
    g_autoptr(Control) probe = NULL;

    while (node->qemu && !node->cluster->failure &&
           !(probe = control_open(endpoint, NULL))) {
        g_main_context_iteration(NULL, true);
    }
    g_source_remove(poll);
    return probe;
}

static bool user_holds_guest(const GuestOptions *options, int node)
{
    g_auto(GStrv) words = guest_options_qemu_words(options, node);

    return g_strv_contains((const char *const *)words, "-S");
}

bool cluster_start_tracing(Cluster *cluster, GError **error)
{
    const GuestOptions *options = cluster->options;

    if (!options->trace) {
        return true;
    }
    cluster->tracer = tracer_new(trace_print, options->trace_printer);
    for (guint n = 0; n < cluster->nodes->len; n++) {
        Node *node = cluster->nodes->pdata[n];

        for (guint i = 0; i < node->endpoints->len; i++) {
            const Endpoint *endpoint = node->endpoints->pdata[i];

            if (!await_socket(node, endpoint)) {
                return cli_fail(error, "node%u did not start", n);
            }
            if (!tracer_add(cluster->tracer, endpoint, options->trace, error)) {
                g_prefix_error(error, "--trace: ");
                return false;
            }
        }
    }
    for (int n = 0; n < options->nodes; n++) {
        if (!user_holds_guest(options, n)) {
            node_ask_monitor(cluster->nodes->pdata[n], "cont");
        }
    }
    return true;
}

void cluster_stop_tracing(Cluster *cluster)
{
    const TracePrinter *printer = cluster->options->trace_printer;

    if (cluster->tracer) {
        g_clear_pointer(&cluster->tracer, tracer_finish);
        if (fflush(printer->out) != 0 || ferror(printer->out)) {
            cluster_fail(cluster, "cannot write the trace");
        }
    }
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    int64_t first = record_time(*(json_t *const *)a);
    int64_t second = record_time(*(json_t *const *)b);

    return (first > second) - (first < second);
}

static void append_reason(GString *out, const json_t *reason)
{
    json_int_t count = json_integer_value(json_object_get(reason, "count"));
    const char *rule = rdma_json_member(reason, "rule");

    g_string_append_printf(out, "  %s %s: %s", rdma_json_member(reason, "node"),
                           *rule ? rule : rdma_json_member(reason, "kind"),
                           rdma_json_member(reason, "text"));
    if (count > 1) {
        g_string_append_printf(out, " (%lld times)", count);
    }
    g_string_append_c(out, '\n');
}

/* Drops and faults are counted apart, so that a flood hides no error. */
static char *summarise(const GPtrArray *reasons, int64_t since)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    unsigned counts[2] = { 0 };
    GString *text = g_string_new(NULL);

    for (guint i = reasons->len; i-- > 0;) {
        json_t *reason = reasons->pdata[i];
        const char *kind = rdma_json_member(reason, "kind");
        bool floods = g_str_equal(kind, "drop") || g_str_equal(kind, "fault");

        if (record_time(reason) >= since && counts[floods]++ < REASONS_SHOWN) {
            g_ptr_array_insert(chosen, 0, reason);
        }
    }
    for (guint i = 0; i < chosen->len; i++) {
        g_string_append(text, i ? "" : "The adapters' latest reasons:\n");
        append_reason(text, chosen->pdata[i]);
    }
    return g_string_free(text, false);
}

char *cluster_collect_reasons(Cluster *cluster)
{
    g_autoptr(GPtrArray) endpoints = cluster_endpoints(cluster);
    g_autoptr(json_t) request = request_for_table("reasons");
    g_autoptr(json_t) rows = json_array();
    g_autoptr(GPtrArray) reasons = g_ptr_array_new();
    g_autoptr(GString) log = g_string_new(NULL);
    g_autofree char *path = NULL;
    gint64 deadline =
        g_get_monotonic_time() + COLLECTION_SECONDS * G_USEC_PER_SEC;

    if (!endpoints->len) {
        return NULL;
    }
    /* An adapter whose QEMU has ended has none to give. */
    for (guint i = 0; i < endpoints->len && g_get_monotonic_time() < deadline;
         i++) {
        endpoint_get_rows(endpoints->pdata[i], request, rows, NULL);
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_ptr_array_add(reasons, json_array_get(rows, i));
    }
    g_ptr_array_sort(reasons, compare_times);
    for (guint i = 0; i < reasons->len; i++) {
        g_string_append_printf(log, "%+11.6f",
                               (double)(record_time(reasons->pdata[i]) -
                                        cluster->job_start * RDMA_US) /
                                   RDMA_SECOND);
        append_reason(log, reasons->pdata[i]);
    }
    path = run_dir_file(cluster->dir, "reasons.log");
    g_file_set_contents(path, log->str, -1, NULL);
    return summarise(reasons, cluster->job_start * RDMA_US);
}
