/*
 * Trace filters: kinds of record, command=NAME and qp=NUMBER.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/control.h"

#define SEPARATORS ",:+ \t\r\n"
#define MAX_WORDS  64

static const RdmaNamedValue kinds[] = {
    { "command", RDMA_TRACE_COMMAND }, { "doorbell", RDMA_TRACE_DOORBELL },
    { "wqe", RDMA_TRACE_WQE },         { "cqe", RDMA_TRACE_CQE },
    { "event", RDMA_TRACE_EVENT },     { "interrupt", RDMA_TRACE_INTERRUPT },
    { "state", RDMA_TRACE_STATE },     { "reason", RDMA_TRACE_REASON },
    { "rule", RDMA_TRACE_RULE },       { "fault", RDMA_TRACE_FAULT },
    { "all", RDMA_TRACE_ALL },         { 0 },
};

const char *rdma_trace_kind_name(RdmaTraceKind kind)
{
    return rdma_value_name(kinds, kind);
}

/* What follows @key in @word, or NULL. */
static const char *value_of(const char *word, const char *key)
{
    return g_ascii_strncasecmp(word, key, strlen(key)) ? NULL
                                                       : word + strlen(key);
}

static bool add_kind(RdmaTraceFilter *filter, const char *word, GError **error)
{
    bool plural = g_ascii_tolower(word[strlen(word) - 1]) == 's';
    g_autofree char *singular = g_strndup(word, strlen(word) - plural);
    unsigned kind;

    if (!rdma_value_parse(kinds,
                          "filters are command=NAME, qp=NUMBER and "
                          "kinds, which",
                          singular, &kind, error)) {
        return false;
    }
    filter->kinds |= kind;
    return true;
}

static bool add_word(RdmaTraceFilter *filter, const char *word,
                     const RdmaFirmware *firmware, GError **error)
{
    const char *command = value_of(word, "command=");
    const char *qp = value_of(word, "qp=");
    g_autoptr(GPtrArray) found = NULL;
    uint64_t qpn;

    if (filter->commands->len + filter->qpns->len == MAX_WORDS) {
        return rdma_reject(error, "a filter takes at most %d commands and QPs",
                           MAX_WORDS);
    }
    if (command) {
        g_ptr_array_add(filter->commands, g_strdup(command));
        found =
            firmware ? rdma_commands_matching(firmware, command, error) : NULL;
        return found || !firmware;
    }
    if (!qp) {
        return add_kind(filter, word, error);
    }
    if (!rdma_parse_number(qp, RDMA_NO_QP - 1, &qpn, error)) {
        return false;
    }
    g_array_append_val(filter->qpns, qpn);
    return true;
}

RdmaTraceFilter *rdma_trace_filter_new(const char *text,
                                       const RdmaFirmware *firmware,
                                       GError **error)
{
    g_autoptr(RdmaTraceFilter) filter = g_new0(RdmaTraceFilter, 1);
    g_auto(GStrv) words = g_strsplit_set(text, SEPARATORS, 0);

    filter->commands = g_ptr_array_new_with_free_func(g_free);
    filter->qpns = g_array_new(false, false, sizeof(uint64_t));
    for (char **word = words; *word; word++) {
        if (**word && !add_word(filter, *word, firmware, error)) {
            g_prefix_error(error, "'%.64s': ", *word);
            return NULL;
        }
    }
    if (filter->commands->len) {
        filter->kinds |= RDMA_TRACE_COMMAND;
    }
    filter->kinds = filter->kinds ?: RDMA_TRACE_ALL;
    return g_steal_pointer(&filter);
}

void rdma_trace_filter_free(RdmaTraceFilter *filter)
{
    g_ptr_array_unref(filter->commands);
    g_array_unref(filter->qpns);
    g_free(filter);
}

static bool passes_command(const RdmaTraceFilter *filter, const char *name)
{
    for (unsigned i = 0; i < filter->commands->len; i++) {
        if (rdma_command_matches(filter->commands->pdata[i], name)) {
            return true;
        }
    }
    return !filter->commands->len;
}

static bool passes_qp(const RdmaTraceFilter *filter, uint32_t qpn)
{
    for (unsigned i = 0; i < filter->qpns->len; i++) {
        if (g_array_index(filter->qpns, uint64_t, i) == qpn) {
            return true;
        }
    }
    return !filter->qpns->len;
}

bool rdma_trace_filter_passes(const RdmaTraceFilter *filter,
                              const RdmaTopic *topic)
{
    return filter->kinds & topic->kind && passes_qp(filter, topic->qpn) &&
           (topic->kind != RDMA_TRACE_COMMAND ||
            passes_command(filter, topic->name));
}
