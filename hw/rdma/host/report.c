/*
 * Reasons and rule violations, as sentences.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/host.h"

#define MAX_SENTENCE 320

G_GNUC_PRINTF(3, 0)
static void report(RdmaHost *host, RdmaReport what, const char *format,
                   va_list arguments)
{
    char text[MAX_SENTENCE];
    int prefix = 0;

    if (what.qpn != RDMA_NO_QP) {
        prefix = g_snprintf(text, sizeof(text), "QP 0x%x: ", what.qpn);
    }
    g_vsnprintf(text + prefix, sizeof(text) - prefix, format, arguments);
    what.text = text;
    host->ops->report(host, &what);
}

void rdma_report(RdmaHost *host, RdmaReportKind kind, uint32_t qpn,
                 const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    report(host, (RdmaReport){ .kind = kind, .qpn = qpn }, format, arguments);
    va_end(arguments);
}

void rdma_vreport(RdmaHost *host, RdmaReportKind kind, uint32_t qpn,
                  const char *reason, va_list reason_arguments,
                  const char *prefix, ...)
{
    char start[MAX_SENTENCE];
    char end[MAX_SENTENCE];
    va_list arguments;

    va_start(arguments, prefix);
    g_vsnprintf(start, sizeof(start), prefix, arguments);
    va_end(arguments);
    g_vsnprintf(end, sizeof(end), reason, reason_arguments);
    rdma_report(host, kind, qpn, "%s%s", start, end);
}

void rdma_report_rule(RdmaHost *host, RdmaRule rule, uint32_t qpn,
                      const char *format, ...)
{
    RdmaReport what = { .kind = RDMA_REPORT_RULE, .rule = rule, .qpn = qpn };
    va_list arguments;

    va_start(arguments, format);
    report(host, what, format, arguments);
    va_end(arguments);
}

void rdma_report_leak(RdmaHost *host, const char *occasion, const char *kind,
                      unsigned count)
{
    if (count) {
        rdma_report_rule(host, RDMA_RULE_LEAKED_OBJECT, RDMA_NO_QP,
                         "%s and left %u %s%s", occasion, count, kind,
                         count == 1 ? "" : "s");
    }
}

const char *rdma_report_kind_name(RdmaReportKind kind)
{
    static const char *const names[] = {
        [RDMA_REPORT_REFUSED] = "refused", [RDMA_REPORT_ERROR] = "error",
        [RDMA_REPORT_DROP] = "drop",       [RDMA_REPORT_RULE] = "rule",
        [RDMA_REPORT_FABRIC] = "fabric",   [RDMA_REPORT_FAULT] = "fault",
    };

    return names[kind];
}

const char *rdma_rule_name(RdmaRule rule)
{
    static const char *const names[] = {
        [RDMA_RULE_NONE] = "",
        [RDMA_RULE_WRONG_STATE] = "wrong-state",
        [RDMA_RULE_USE_AFTER_TEARDOWN] = "use-after-teardown",
        [RDMA_RULE_UNMAPPED_ICM] = "unmapped-icm",
        [RDMA_RULE_RESERVED_BITS] = "reserved-bits",
        [RDMA_RULE_DEAD_DOORBELL] = "dead-doorbell",
        [RDMA_RULE_QUEUE_OVERRUN] = "queue-overrun",
        [RDMA_RULE_UNMAPPED_DMA] = "unmapped-dma",
        [RDMA_RULE_LEAKED_OBJECT] = "leaked-object",
    };

    return names[rule];
}
