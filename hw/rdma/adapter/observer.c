/*
 * Turns what the engine and the front ends observe into traces and logs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "hw/rdma/transport.h"
#include "qemu/error-report.h"
#include "qemu/log.h"
#include "system/runstate.h"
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

/* NULL unless a client of the control socket wants it. */
static inline json_t *begin(RdmaAdapter *adapter, RdmaTraceKind kind,
                            uint32_t qpn, const char *name)
{
    RdmaControl *control = &adapter->debug.control;

    return rdma_control_traces(control, kind)
               ? rdma_control_begin(control, &(RdmaTopic){ kind, qpn, name })
               : NULL;
}

static void publish(RdmaAdapter *adapter, json_t *record, json_t *members)
{
    json_object_update_new(record, members);
    rdma_control_publish(&adapter->debug.control, record);
}

static void end_strict_run(RdmaAdapter *adapter, const RdmaReport *report)
{
    if (!adapter->debug.ending) {
        adapter->debug.ending = true;
        error_report("%s: %s: %s (fatal with strict=on)", adapter->name,
                     rdma_rule_name(report->rule), report->text);
    }
    qemu_system_shutdown_request_with_code(SHUTDOWN_CAUSE_HOST_ERROR,
                                           RDMA_STRICT_STATUS);
}

static void log_report(RdmaAdapter *adapter, const RdmaReport *report)
{
    const char *rule = rdma_rule_name(report->rule);

    if (report->kind == RDMA_REPORT_RULE) {
        trace_rdma_ub_rule(adapter->name, rule, report->text);
        if (adapter->properties.strict) {
            end_strict_run(adapter, report);
        } else {
            rdma_adapter_warn(adapter, "%s: %s", rule, report->text);
        }
        return;
    }
    trace_rdma_err_reason(adapter->name, rdma_report_kind_name(report->kind),
                          report->text);
    if (report->kind == RDMA_REPORT_FABRIC) {
        rdma_adapter_warn(adapter, "%s", report->text);
    } else {
        qemu_log_mask(LOG_GUEST_ERROR, "%s: %s\n", adapter->name, report->text);
    }
}

void rdma_adapter_report(RdmaHost *host, const RdmaReport *original)
{
    RdmaAdapter *adapter = rdma_host_adapter(host);
    RdmaReport report = *original;
    const char *name;
    RdmaTraceKind kind = RDMA_TRACE_REASON;
    json_t *record;

    /* The driver is not to blame for what the user asks. */
    if (report.kind == RDMA_REPORT_RULE && adapter->debug.asking) {
        report.kind = RDMA_REPORT_ERROR;
    }
    name = rdma_report_kind_name(report.kind);
    if (report.kind == RDMA_REPORT_RULE) {
        kind = RDMA_TRACE_RULE;
        name = rdma_rule_name(report.rule);
    } else if (report.kind == RDMA_REPORT_FAULT) {
        kind = RDMA_TRACE_FAULT;
        name = "injected";
    }
    log_report(adapter, &report);
    rdma_reasons_add(&adapter->debug.reasons, rdma_now(host), &report);
    record = begin(adapter, kind, report.qpn, name);
    if (record) {
        publish(adapter, record,
                json_pack("{so}", "text", rdma_json_text(report.text)));
    }
}

void rdma_trace_state(RdmaAdapter *adapter, const char *name, json_t *members)
{
    json_t *record = begin(adapter, RDMA_TRACE_STATE, RDMA_NO_QP, name);

    if (record) {
        publish(adapter, record, json_incref(members));
    }
    json_decref(members);
}

void rdma_trace_interrupt(RdmaAdapter *adapter, const char *name,
                          unsigned vector)
{
    json_t *record = begin(adapter, RDMA_TRACE_INTERRUPT, RDMA_NO_QP, name);

    if (record) {
        publish(adapter, record, json_pack("{si}", "vector", vector));
    }
}

void rdma_trace_doorbell(RdmaAdapter *adapter, const char *queue,
                         uint32_t number, uint64_t value)
{
    json_t *record;
    bool of_qp;

    trace_rdma_doorbell(adapter->name, queue, number, value);
    if (!rdma_control_traces(&adapter->debug.control, RDMA_TRACE_DOORBELL)) {
        return;
    }
    of_qp = g_str_equal(queue, "send") || g_str_equal(queue, "receive");
    record =
        begin(adapter, RDMA_TRACE_DOORBELL, of_qp ? number : RDMA_NO_QP, queue);
    if (record) {
        publish(adapter, record,
                json_pack("{so* so}", "number",
                          of_qp ? NULL : rdma_json_hex(number), "value",
                          rdma_json_hex(value)));
    }
}

void rdma_trace_entry(RdmaAdapter *adapter, uint32_t queue,
                      const RdmaLayout *layout, const void *entry)
{
    json_t *record = begin(adapter, RDMA_TRACE_EVENT, RDMA_NO_QP, layout->name);

    if (trace_event_get_state_backends(TRACE_RDMA_ENTRY)) {
        g_autoptr(json_t) fields = rdma_decode(layout, entry);
        g_autofree char *text = rdma_format(fields);

        trace_rdma_entry(adapter->name, queue, layout->name, text);
    }
    if (record) {
        publish(adapter, record,
                json_pack("{so so}", "queue", rdma_json_hex(queue), "fields",
                          rdma_decode(layout, entry)));
    }
}

/* NULL if there are none. */
static json_t *describe_flags(unsigned flags)
{
    static const RdmaNamedValue names[] = {
        { "signaled", RDMA_SIGNALED },
        { "solicited", RDMA_SOLICITED },
        { "fence", RDMA_FENCE },
        { "full-fence", RDMA_FULL_FENCE },
        { "immediate", RDMA_WITH_IMMEDIATE },
        { "invalidate", RDMA_WITH_INVALIDATE },
        { "masked", RDMA_MASKED },
        { "receive", RDMA_RECEIVE },
        { "grh", RDMA_WITH_GRH },
        { 0 },
    };

    return rdma_json_flags(names, flags);
}

static json_t *describe_immediate(unsigned flags, uint32_t immediate)
{
    return flags & (RDMA_WITH_IMMEDIATE | RDMA_WITH_INVALIDATE)
               ? rdma_json_hex(immediate)
               : NULL;
}

static json_t *describe_sges(const RdmaSge *sges, uint32_t count)
{
    json_t *list = count ? json_array() : NULL;

    for (uint32_t i = 0; i < MIN(count, RDMA_MAX_SGES); i++) {
        json_array_append_new(list,
                              json_pack("{so sI so}", "address",
                                        rdma_json_hex(sges[i].address),
                                        "length", (json_int_t)sges[i].length,
                                        "key", rdma_json_hex(sges[i].key)));
    }
    return list;
}

/* What the opcode and the QP's type add to a request. */
static json_t *describe_target(const RdmaQp *qp, const RdmaSendRequest *request)
{
    const RdmaKeyChange *change = &request->change;

    switch (request->opcode) {
    case RDMA_OP_SEND:
        return rdma_qp_is_datagram(qp)
                   ? json_pack("{so so so}", "lid",
                               rdma_json_hex(request->datagram.path.dlid), "qp",
                               rdma_json_hex(request->datagram.qpn), "qkey",
                               rdma_json_hex(request->datagram.qkey))
                   : NULL;
    case RDMA_OP_WRITE:
    case RDMA_OP_READ:
    case RDMA_OP_COMPARE_SWAP:
    case RDMA_OP_FETCH_ADD:
        return json_pack("{so so}", "address",
                         rdma_json_hex(request->remote.address), "key",
                         rdma_json_hex(request->remote.key));
    case RDMA_OP_REGISTER:
    case RDMA_OP_BIND:
        return json_pack("{so so so}", "key", rdma_json_hex(change->key),
                         "start", rdma_json_hex(change->start), "length",
                         rdma_json_hex(change->length));
    case RDMA_OP_INVALIDATE:
        return json_pack("{so}", "key", rdma_json_hex(request->immediate));
    default:
        return NULL;
    }
}

static json_t *describe_malformed(RdmaStatus status)
{
    return status ? json_string(rdma_status_name(status)) : NULL;
}

/* The functions below run for every request, so they look before they work. */

static void send_fetched(RdmaQp *qp, const RdmaSendRequest *request)
{
    RdmaAdapter *adapter = rdma_engine_adapter(qp->engine);
    json_t *record;

    if (trace_event_get_state_backends(TRACE_RDMA_SEND_WQE)) {
        trace_rdma_send_wqe(adapter->name, qp->number, request->tag,
                            rdma_opcode_name(request->opcode), request->flags,
                            request->inline_size, request->sge_count);
    }
    record = rdma_control_traces(&adapter->debug.control, RDMA_TRACE_WQE)
                 ? begin(adapter, RDMA_TRACE_WQE, qp->number,
                         rdma_opcode_name(request->opcode))
                 : nullptr;
    if (record) {
        publish(adapter, record,
                json_pack(
                    "{so so* so* so* so* so* so*}", "wqe",
                    rdma_json_hex(request->tag), "malformed",
                    describe_malformed(request->status), "flags",
                    describe_flags(request->flags), "immediate",
                    describe_immediate(request->flags, request->immediate),
                    "target", describe_target(qp, request), "inline",
                    request->inline_size ? json_integer(request->inline_size)
                                         : NULL,
                    "sges", describe_sges(request->sges, request->sge_count)));
    }
    if (rdma_faults_watch(&adapter->debug.faults, RDMA_SITE_SEND_WQE)) {
        rdma_fault_count_work(adapter, RDMA_SITE_SEND_WQE, qp->number);
    }
}

static void receive_fetched(RdmaQp *qp, const RdmaReceiveRequest *request)
{
    RdmaAdapter *adapter = rdma_engine_adapter(qp->engine);
    json_t *record = begin(adapter, RDMA_TRACE_WQE, qp->number, "RECEIVE");

    trace_rdma_receive_wqe(adapter->name, qp->number, request->tag,
                           request->sge_count);
    if (record) {
        publish(adapter, record,
                json_pack("{so so* so*}", "wqe", rdma_json_hex(request->tag),
                          "malformed", describe_malformed(request->status),
                          "sges",
                          describe_sges(request->sges, request->sge_count)));
    }
}

static void completed(RdmaCq *cq, const RdmaCompletion *completion)
{
    RdmaAdapter *adapter = rdma_engine_adapter(cq->engine);
    json_t *record;

    if (trace_event_get_state_backends(TRACE_RDMA_CQE)) {
        trace_rdma_cqe(adapter->name, cq->number, completion->qp->number,
                       completion->tag, rdma_opcode_name(completion->opcode),
                       rdma_status_name(completion->status),
                       completion->byte_count);
    }
    record = rdma_control_traces(&adapter->debug.control, RDMA_TRACE_CQE)
                 ? begin(adapter, RDMA_TRACE_CQE, completion->qp->number,
                         rdma_opcode_name(completion->opcode))
                 : nullptr;
    if (record) {
        publish(adapter, record,
                json_pack("{so so ss sI so* so*}", "cq",
                          rdma_json_hex(cq->number), "wqe",
                          rdma_json_hex(completion->tag), "status",
                          rdma_status_name(completion->status), "bytes",
                          (json_int_t)completion->byte_count, "flags",
                          describe_flags(completion->flags), "immediate",
                          describe_immediate(completion->flags,
                                             completion->immediate)));
    }
    if (unlikely(adapter->debug.faults.count)) {
        rdma_fault_count_work(adapter, RDMA_SITE_CQE, cq->number);
        if (completion->srq) {
            rdma_fault_count_work(adapter, RDMA_SITE_SRQ_WQE,
                                  completion->srq->number);
        }
    }
}

static void event_raised(RdmaEngine *engine, RdmaEvent event, uint32_t number)
{
    RdmaAdapter *adapter = rdma_engine_adapter(engine);
    bool of_qp = event < RDMA_EVENT_CQ_OVERRUN;
    json_t *record = begin(adapter, RDMA_TRACE_EVENT,
                           of_qp ? number : RDMA_NO_QP, rdma_event_name(event));

    trace_rdma_event(adapter->name, rdma_event_name(event), number);
    if (record) {
        publish(adapter, record,
                json_pack("{so*}", event < RDMA_EVENT_SRQ_LIMIT ? "cq" : "srq",
                          of_qp ? NULL : rdma_json_hex(number)));
    }
}

const RdmaObserver rdma_adapter_observer = {
    .send_fetched = send_fetched,
    .receive_fetched = receive_fetched,
    .completed = completed,
    .event_raised = event_raised,
};
