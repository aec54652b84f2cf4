/*
 * The port on which a guest asks for faults in its own adapters.
 * The guest is untrusted: it gets to inject, list and clear, and nothing else.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli.h"
#include "cluster-debug.h"
#include "inject.h"
#include "table.h"

enum {
    /* A guest that reads no replies gets no more. */
    MAX_UNREAD = 1024 * 1024,
    TAG_DIGITS = 16,
};

static json_t *perform(const Node *node, char **words, GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    uint64_t device = 0;
    uint64_t id = 0;
    json_t *request;

    if (!g_strcmp0(words[0], "--device") && words[1]) {
        if (!rdma_parse_number(words[1], G_MAXINT, &device, error)) {
            g_prefix_error(error, "--device: ");
            return NULL;
        }
        words += 2;
    }
    if (device >= node->endpoints->len) {
        cli_fail(error, "this node has no simulated adapter %d", (int)device);
        return NULL;
    }
    if (!g_strcmp0(words[0], "--clear") && !words[1]) {
        request = clear_request(0);
    } else if (!g_strcmp0(words[0], "--remove") && words[1] && !words[2] &&
               rdma_parse_number(words[1], G_MAXINT, &id, NULL) && id) {
        request = clear_request((int)id);
    } else if (words[0] && *words[0] == '-') {
        cli_fail(error, "expected [--device N], then faults, --clear or "
                        "--remove ID");
        return NULL;
    } else {
        request = inject_request(words);
    }
    g_ptr_array_add(chosen, node->endpoints->pdata[device]);
    return endpoints_get_rows(chosen, request, error);
}

static void reply(Node *node, const char *tag, char kind, const char *text)
{
    g_autofree char *line =
        g_strdup_printf("%.*s %c%s\n", TAG_DIGITS, tag, kind, text);

    stream_write(node->fault_port, line, strlen(line));
}

static void answer(Node *node, char *request)
{
    g_auto(GStrv) words = g_strsplit(g_strchomp(request), "\t", -1);
    g_autoptr(GString) table = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) rows = words[0] ? perform(node, words + 1, &error) : NULL;
    GString *line;

    if (error) {
        reply(node, words[0], FAULT_FAILED,
              g_strdelimit(error->message, "\n", ' '));
    }
    if (!rows) {
        return;
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_object_del(json_array_get(rows, i), "node");
    }
    table_append(table, rows);
    while ((line = stream_take_line(table))) {
        reply(node, words[0], FAULT_OUTPUT, g_strchomp(line->str));
        g_string_free(line, true);
    }
    reply(node, words[0], FAULT_DONE, "");
}

void node_on_fault_request(GString *input, void *opaque)
{
    Node *node = opaque;
    GString *line;

    while ((line = stream_take_line(input))) {
        if (stream_backlog(node->fault_port) < MAX_UNREAD) {
            answer(node, line->str);
        }
        g_string_free(line, true);
    }
}
