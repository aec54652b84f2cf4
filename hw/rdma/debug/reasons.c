/*
 * The latest reasons, kept for whoever asks after the fact.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/control.h"

void rdma_reasons_add(RdmaReasons *reasons, int64_t now,
                      const RdmaReport *report)
{
    unsigned *newest = &reasons->newest[report->kind];
    RdmaReason *reason = &reasons->kept[report->kind][*newest];

    if (g_strcmp0(reason->text, report->text)) {
        *newest = (*newest + 1) % RDMA_REASONS_KEPT;
        reason = &reasons->kept[report->kind][*newest];
        g_free(reason->text);
        *reason = (RdmaReason){ .rule = report->rule,
                                .text = g_strdup(report->text) };
    }
    reason->time = now;
    reason->count++;
    reasons->totals[report->kind]++;
}

typedef struct Entry {
    RdmaReportKind kind;
    const RdmaReason *reason;
} Entry;

static int compare_times(const void *a, const void *b)
{
    int64_t first = ((const Entry *)a)->reason->time;
    int64_t second = ((const Entry *)b)->reason->time;

    return (first > second) - (first < second);
}

void rdma_reasons_list(const RdmaReasons *reasons, int64_t since, json_t *rows)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));

    for (RdmaReportKind kind = 0; kind < RDMA_REPORT_KIND_COUNT; kind++) {
        for (unsigned i = 1; i <= RDMA_REASONS_KEPT; i++) {
            unsigned slot = (reasons->newest[kind] + i) % RDMA_REASONS_KEPT;
            Entry entry = { kind, &reasons->kept[kind][slot] };

            if (entry.reason->text && entry.reason->time >= since) {
                g_array_append_val(entries, entry);
            }
        }
    }
    g_array_sort(entries, compare_times);
    for (unsigned i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        const RdmaReason *reason = entry->reason;

        json_array_append_new(
            rows,
            json_pack("{sI ss ss* sI so}", "time", (json_int_t)reason->time,
                      "kind", rdma_report_kind_name(entry->kind), "rule",
                      reason->rule ? rdma_rule_name(reason->rule) : NULL,
                      "count", (json_int_t)reason->count, "text",
                      rdma_json_text(reason->text)));
    }
}

void rdma_reasons_clear(RdmaReasons *reasons)
{
    for (RdmaReportKind kind = 0; kind < RDMA_REPORT_KIND_COUNT; kind++) {
        for (unsigned i = 0; i < RDMA_REASONS_KEPT; i++) {
            g_free(reasons->kept[kind][i].text);
        }
    }
    memset(reasons, 0, sizeof(*reasons));
}
