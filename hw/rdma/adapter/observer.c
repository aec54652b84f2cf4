/*
 * Turns what the engine and the front ends observe into traces and logs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "qemu/error-report.h"
#include "qemu/log.h"
#include "trace.h"

/* A guest must not be able to fill the host's log. */
#define MAX_WARNINGS 100

void rdma_adapter_warn(RdmaAdapter *adapter, const char *format, ...)
{
    g_autofree char *text = NULL;
    va_list arguments;

    if (adapter->warning_count == MAX_WARNINGS) {
        return;
    }
    va_start(arguments, format);
    text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    warn_report("%s: %s", adapter->name, text);
    if (++adapter->warning_count == MAX_WARNINGS) {
        warn_report("%s: further warnings appear only in traces",
                    adapter->name);
    }
}

void rdma_adapter_report(RdmaHost *host, const RdmaReport *report)
{
    RdmaAdapter *adapter = rdma_host_adapter(host);
    const char *kind = rdma_report_kind_name(report->kind);
    const char *rule = rdma_rule_name(report->rule);

    if (report->kind == RDMA_REPORT_RULE) {
        trace_rdma_ub_rule(adapter->name, rule, report->text);
        rdma_adapter_warn(adapter, "%s: %s", rule, report->text);
        return;
    }
    trace_rdma_err_reason(adapter->name, kind, report->text);
    if (report->kind == RDMA_REPORT_FABRIC) {
        rdma_adapter_warn(adapter, "%s", report->text);
    } else {
        qemu_log_mask(LOG_GUEST_ERROR, "%s: %s\n", adapter->name, report->text);
    }
}

void rdma_trace_doorbell(RdmaAdapter *adapter, const char *queue,
                         uint32_t number, uint64_t value)
{
    trace_rdma_doorbell(adapter->name, queue, number, value);
}

void rdma_trace_entry(RdmaAdapter *adapter, uint32_t queue,
                      const RdmaLayout *layout, const void *entry)
{
    trace_rdma_entry(adapter->name, queue, layout->name);
}

static const char *name_of(RdmaEngine *engine)
{
    return rdma_engine_adapter(engine)->name;
}

static void send_fetched(RdmaQp *qp, const RdmaSendRequest *request)
{
    trace_rdma_send_wqe(name_of(qp->engine), qp->number, request->tag,
                        rdma_opcode_name(request->opcode), request->flags,
                        request->inline_size, request->sge_count);
}

static void receive_fetched(RdmaQp *qp, const RdmaReceiveRequest *request)
{
    trace_rdma_receive_wqe(name_of(qp->engine), qp->number, request->tag,
                           request->sge_count);
}

static void completed(RdmaCq *cq, const RdmaCompletion *completion)
{
    trace_rdma_cqe(name_of(cq->engine), cq->number, completion->qp->number,
                   completion->tag, rdma_opcode_name(completion->opcode),
                   rdma_status_name(completion->status),
                   completion->byte_count);
}

static void event_raised(RdmaEngine *engine, RdmaEvent event, uint32_t number)
{
    trace_rdma_event(name_of(engine), rdma_event_name(event), number);
}

const RdmaObserver rdma_adapter_observer = {
    .send_fetched = send_fetched,
    .receive_fetched = receive_fetched,
    .completed = completed,
    .event_raised = event_raised,
};
