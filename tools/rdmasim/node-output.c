/*
 * Prints a node's output, line by line and prefixed if there are several nodes.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "node.h"

enum {
    LAST_LINE_MAX = 1024,
};

static bool is_prefixed(const Node *node)
{
    const Job *job = node->cluster->job;

    return node->cluster->nodes->len > 1 && !(job && job->input != INPUT_NONE);
}

void node_print_lines(const Node *node, GString *text, FILE *to)
{
    GString *line;

    while ((line = stream_take_line(text))) {
        if (is_prefixed(node)) {
            fprintf(to, "[node%d] ", node->index);
        }
        fwrite(line->str, 1, line->len, to);
        if (line->str[line->len - 1] != '\n') {
            fputc('\n', to);
        }
        g_string_free(line, true);
    }
    fflush(to);
}

static void remember_last_line(GString *line, const char *data, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (data[i] != '\n' && line->len && line->str[line->len - 1] == '\n') {
            g_string_truncate(line, 0);
        }
        if (line->len < LAST_LINE_MAX || data[i] == '\n') {
            g_string_truncate(line, LAST_LINE_MAX);
            g_string_append_c(line, data[i]);
        }
    }
}

void node_print_output(Node *node, bool is_error, const char *data,
                       size_t length)
{
    const Cluster *cluster = node->cluster;
    bool is_setup = cluster->job && cluster->job->is_setup;
    FILE *to = is_error || is_setup ? cluster->err : cluster->out;

    remember_last_line(node->last_line, data, length);
    if (is_prefixed(node)) {
        g_string_append_len(node->unfinished[is_error], data, (gssize)length);
        node_print_lines(node, node->unfinished[is_error], to);
    } else {
        fwrite(data, 1, length, to);
        fflush(to);
    }
    if (ferror(to)) {
        cluster_fail(node->cluster, "cannot write the output");
    }
}

void node_flush_output(Node *node)
{
    for (size_t i = 0; i < G_N_ELEMENTS(node->unfinished); i++) {
        if (node->unfinished[i]->len) {
            node_print_output(node, i, "\n", 1);
        }
    }
}
