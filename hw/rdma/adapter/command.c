/*
 * The dispatcher of firmware commands: checks, traces and faults.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "trace.h"

#define SYNDROMES 0xffffff

/* What the faults have decided for one call. */
typedef struct Fate {
    const RdmaFault *refusal;
    const RdmaFault *death;
    bool hangs;
    bool muted;
    int64_t delay;
    const RdmaFault *patches[RDMA_MAX_FAULTS];
    unsigned patch_count;
} Fate;

/* A call whose reply comes late, or never. */
typedef struct HeldCall {
    RdmaAdapter *adapter;
    RdmaCall *call;
    bool muted;
    RdmaTimer timer;
} HeldCall;

const char *rdma_call_name(const RdmaCall *call)
{
    return call->command ? call->command->name : "UNKNOWN";
}

static const char *status_name(const RdmaAdapter *adapter, unsigned status)
{
    return rdma_value_name(adapter->firmware->statuses, status);
}

/* The same for every refusal that differs only in its numbers. */
static uint32_t derive_syndrome(const RdmaCall *call, const char *why)
{
    g_autoptr(GString) words = g_string_new(rdma_call_name(call));
    bool in_number = false;

    for (const char *at = why; *at; at++) {
        in_number = in_number ? g_ascii_isalnum(*at) : g_ascii_isdigit(*at);
        if (!in_number) {
            g_string_append_c(words, *at);
        }
    }
    return g_string_hash(words) % SYNDROMES + 1;
}

void rdma_call_refuse(RdmaAdapter *adapter, RdmaCall *call, unsigned status,
                      const char *format, ...)
{
    g_autofree char *why = NULL;
    g_autofree char *syndrome = NULL;
    va_list arguments;

    va_start(arguments, format);
    why = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (adapter->firmware->status_for) {
        status = adapter->firmware->status_for(call, status);
    }
    call->status = status;
    if (adapter->firmware->has_syndromes) {
        call->syndrome = derive_syndrome(call, why);
        syndrome = g_strdup_printf(", syndrome 0x%x", call->syndrome);
    }
    rdma_report(&adapter->host, RDMA_REPORT_REFUSED, RDMA_NO_QP,
                "%s failed with %s (0x%x)%s: %s", rdma_call_name(call),
                status_name(adapter, status), status, syndrome ?: "", why);
}

void rdma_call_refuse_misuse(RdmaAdapter *adapter, RdmaCall *call,
                             unsigned status, RdmaRule rule, const char *format,
                             ...)
{
    g_autofree char *reason = NULL;
    va_list arguments;

    va_start(arguments, format);
    reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    rdma_call_refuse(adapter, call, status, "%s", reason);
    if (!adapter->debug.asking) {
        rdma_report_rule(&adapter->host, rule, RDMA_NO_QP, "%s: %s",
                         rdma_call_name(call), reason);
    }
}

bool rdma_call_check_range(RdmaAdapter *adapter, RdmaCall *call,
                           const char *name, uint64_t value, uint64_t least,
                           uint64_t most)
{
    if (value >= least && value <= most) {
        return true;
    }
    rdma_call_refuse(adapter, call, adapter->firmware->bad_parameter_status,
                     "%s is %" PRIu64 ", outside %" PRIu64 " to %" PRIu64, name,
                     value, least, most);
    return false;
}

bool rdma_call_check_field(RdmaAdapter *adapter, RdmaCall *call,
                           RdmaField field, uint64_t least, uint64_t most)
{
    return rdma_call_check_range(adapter, call, field.name,
                                 rdma_get(call->input, field), least, most);
}

void rdma_call_check_reserved(RdmaAdapter *adapter, const RdmaCall *call,
                              const RdmaLayout *layout, const uint8_t *data)
{
    g_autofree uint8_t *stray = g_memdup2(data, layout->size);
    bool little = false;

    for (size_t i = 0; i < layout->field_count; i++) {
        RdmaField field = layout->fields[i];

        little |= field.kind == RDMA_FIELD_LE;
        if (field.kind == RDMA_FIELD_BYTES) {
            memset(stray + field.offset, 0, field.size);
        } else {
            rdma_set(stray, field, 0);
        }
    }
    for (size_t offset = 0; offset < layout->size; offset += sizeof(uint32_t)) {
        uint32_t bits =
            little ? ldl_le_p(stray + offset) : ldl_be_p(stray + offset);

        if (bits) {
            rdma_report_rule(&adapter->host, RDMA_RULE_RESERVED_BITS,
                             RDMA_NO_QP,
                             "%s: reserved bits 0x%08x are set in the word at "
                             "0x%zx of %s",
                             call->command->name, bits, offset, layout->name);
            return;
        }
    }
}

json_t *rdma_call_describe(RdmaAdapter *adapter, const RdmaCall *call,
                           RdmaSide side)
{
    json_t *arguments =
        rdma_decode(adapter->firmware->arguments, call->arguments);

    if (side == RDMA_REQUEST) {
        return json_pack(
            "{ss so so so*}", "side", "request", "opcode",
            rdma_json_hex(call->opcode), "arguments", arguments, "input",
            call->input_layout ? rdma_decode(call->input_layout, call->input)
                               : NULL);
    }
    return json_pack("{ss ss so so so*}", "side", "reply", "status",
                     status_name(adapter, call->status), "code",
                     rdma_json_hex(call->status), "arguments", arguments,
                     "output",
                     call->output_layout && !call->status
                         ? rdma_decode(call->output_layout, call->output)
                         : NULL);
}

static void trace_fields(RdmaAdapter *adapter, const RdmaCall *call,
                         RdmaSide side)
{
    g_autoptr(json_t) members = rdma_call_describe(adapter, call, side);
    const char *part;
    json_t *fields;

    json_object_foreach(members, part, fields) {
        if (json_is_object(fields)) {
            g_autofree char *text = rdma_format(fields);

            trace_rdma_command_fields(adapter->name, rdma_call_name(call), part,
                                      text);
        }
    }
}

static void trace_call(RdmaAdapter *adapter, const RdmaCall *call,
                       RdmaSide side)
{
    const RdmaFirmware *firmware = adapter->firmware;
    RdmaControl *control = &adapter->debug.control;
    RdmaTopic topic = { RDMA_TRACE_COMMAND, RDMA_NO_QP, rdma_call_name(call) };
    json_t *record;

    if (side == RDMA_REQUEST) {
        trace_rdma_command(adapter->name, topic.name, call->opcode);
    } else {
        trace_rdma_command_done(adapter->name, topic.name,
                                status_name(adapter, call->status),
                                call->status);
    }
    if (trace_event_get_state_backends(TRACE_RDMA_COMMAND_FIELDS)) {
        trace_fields(adapter, call, side);
    }
    if (!rdma_control_traces(control, RDMA_TRACE_COMMAND)) {
        return;
    }
    if (call->command && firmware->qp_of) {
        topic.qpn = firmware->qp_of(call);
    }
    record = rdma_control_begin(control, &topic);
    if (record) {
        json_object_update_new(record, rdma_call_describe(adapter, call, side));
        if (adapter->debug.asking) {
            json_object_set_new(record, "from", json_string("user"));
        }
        rdma_control_publish(control, record);
    }
}

static void check(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaFirmware *firmware = adapter->firmware;
    const RdmaCommand *command = call->command;

    if (!command) {
        rdma_adapter_warn(adapter, "command 0x%x is not implemented",
                          call->opcode);
        rdma_call_refuse(adapter, call, firmware->bad_opcode_status,
                         "opcode 0x%x is not implemented", call->opcode);
    } else if (command->states &&
               !(command->states & BIT(adapter->firmware_state))) {
        const char *state =
            rdma_value_name(firmware->states, adapter->firmware_state);

        rdma_report_rule(&adapter->host, RDMA_RULE_WRONG_STATE, RDMA_NO_QP,
                         "%s was issued while the firmware is in state %s",
                         command->name, state);
        rdma_call_refuse(adapter, call, firmware->bad_state_status,
                         "the firmware is in state %s", state);
    }
}

static void note_fault(RdmaAdapter *adapter, const RdmaCall *call,
                       const RdmaFault *fault, Fate *fate)
{
    const char *effect;

    switch (fault->action) {
    case RDMA_FAIL_COMMAND:
    case RDMA_LIMIT:
        fate->refusal = fate->refusal ?: fault;
        return;
    case RDMA_FIRMWARE_ERROR:
        fate->death = fault;
        effect = "meets a fatal firmware error";
        break;
    case RDMA_FIRMWARE_STOP:
        fate->death = fault;
        effect = "stops the firmware";
        break;
    case RDMA_HANG_COMMAND:
        fate->hangs = true;
        effect = "will never complete";
        break;
    case RDMA_DELAY_COMMAND:
        fate->delay += fault->duration;
        effect = "completes late";
        break;
    case RDMA_LOSE_INTERRUPT:
        fate->muted = true;
        effect = "completes without an interrupt";
        break;
    case RDMA_PATCH_REPLY:
        fate->patches[fate->patch_count++] = fault;
        effect = "has its reply changed";
        break;
    default:
        rdma_fault_pause_guest(adapter, fault);
        effect = "pauses the guest";
    }
    rdma_fault_report(adapter, fault, "%s %s", rdma_call_name(call), effect);
}

static void consult_faults(RdmaAdapter *adapter, RdmaCall *call, Fate *fate)
{
    RdmaResource resource = call->command->creates;
    RdmaOccasion occasion = {
        .site = RDMA_SITE_COMMAND,
        .firmware = adapter->firmware,
        .call = call,
        .existing = resource ? g_hash_table_size(
                                   rdma_adapter_objects(adapter, resource))
                             : 0,
    };
    const RdmaFault *fault;
    unsigned index = 0;

    while (
        (fault = rdma_faults_next(&adapter->debug.faults, &occasion, &index))) {
        note_fault(adapter, call, fault, fate);
    }
}

static void finish(RdmaAdapter *adapter, RdmaCall *call, bool muted)
{
    trace_call(adapter, call, RDMA_REPLY);
    adapter->debug.muted = muted;
    adapter->firmware->finish(adapter, call);
    adapter->debug.muted = false;
}

static void forget(HeldCall *held)
{
    g_queue_remove(&held->adapter->debug.held_calls, held);
    rdma_timer_destroy(&held->timer);
    g_free(held);
}

static void finish_late(RdmaTimer *timer)
{
    HeldCall *held = container_of(timer, HeldCall, timer);
    HeldCall copy = *held;

    if (!copy.adapter->unresponsive) {
        forget(held);
        finish(copy.adapter, copy.call, copy.muted);
    }
}

static RdmaTimer *hold(RdmaAdapter *adapter, RdmaCall *call, bool muted)
{
    HeldCall *held = g_new(HeldCall, 1);

    *held = (HeldCall){ .adapter = adapter, .call = call, .muted = muted };
    rdma_timer_init(&held->timer, &adapter->host, finish_late);
    g_queue_push_tail(&adapter->debug.held_calls, held);
    return &held->timer;
}

/* A guest may start a new command in the slot of one that it gave up on. */
static void forget_slot(RdmaAdapter *adapter, const RdmaCall *call)
{
    for (GList *item = adapter->debug.held_calls.head; item;
         item = item->next) {
        if (((HeldCall *)item->data)->call == call) {
            forget(item->data);
            return;
        }
    }
}

void rdma_adapter_cancel_calls(RdmaAdapter *adapter)
{
    while (adapter->debug.held_calls.head) {
        forget(adapter->debug.held_calls.head->data);
    }
}

json_t *rdma_adapter_held_calls(RdmaAdapter *adapter)
{
    json_t *names = json_array();

    for (GList *item = adapter->debug.held_calls.head; item;
         item = item->next) {
        const HeldCall *held = item->data;

        json_array_append_new(names, json_string(rdma_call_name(held->call)));
    }
    return names;
}

static void run_with_faults(RdmaAdapter *adapter, RdmaCall *call)
{
    Fate fate = { 0 };

    consult_faults(adapter, call, &fate);
    if (fate.hangs || fate.death) {
        hold(adapter, call, false);
        if (fate.death) {
            rdma_fault_kill_firmware(adapter, fate.death);
        }
        return;
    }
    if (fate.refusal) {
        rdma_call_refuse(adapter, call, fate.refusal->status,
                         "fault %u is '%s'", fate.refusal->id,
                         fate.refusal->text);
    } else {
        call->command->handler(adapter, call);
    }
    for (unsigned i = 0; i < fate.patch_count; i++) {
        g_autoptr(GError) error = NULL;

        if (!rdma_call_assign(adapter->firmware, call, RDMA_REPLY,
                              fate.patches[i]->patches, &error)) {
            rdma_fault_report(adapter, fate.patches[i], "%s", error->message);
        }
    }
    if (fate.delay) {
        rdma_timer_start(hold(adapter, call, fate.muted), fate.delay);
    } else {
        finish(adapter, call, fate.muted);
    }
}

void rdma_call_execute(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaFirmware *firmware = adapter->firmware;

    forget_slot(adapter, call);
    adapter->debug.commands++;
    rdma_call_prepare(call, rdma_command_by_opcode(firmware, call->opcode));
    if (call->command) {
        firmware->load(adapter, call);
    }
    trace_call(adapter, call, RDMA_REQUEST);
    if (adapter->unresponsive) {
        hold(adapter, call, false);
        return;
    }
    if (!call->status) {
        check(adapter, call);
    }
    if (!call->status &&
        rdma_faults_watch(&adapter->debug.faults, RDMA_SITE_COMMAND)) {
        run_with_faults(adapter, call);
        return;
    }
    if (!call->status) {
        call->command->handler(adapter, call);
    }
    finish(adapter, call, false);
}

void rdma_call_execute_for_user(RdmaAdapter *adapter, RdmaCall *call)
{
    adapter->debug.asking = true;
    trace_call(adapter, call, RDMA_REQUEST);
    check(adapter, call);
    if (!call->status) {
        call->command->handler(adapter, call);
    }
    trace_call(adapter, call, RDMA_REPLY);
    adapter->debug.asking = false;
}
