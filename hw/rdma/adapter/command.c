/*
 * The dispatcher of firmware commands.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "trace.h"

static const char *name_of(const RdmaNamedValue *names, unsigned value)
{
    while (names->name && names->value != value) {
        names++;
    }
    return names->name ?: "unknown";
}

static const RdmaCommand *find_command(const RdmaFirmware *firmware,
                                       uint16_t opcode)
{
    for (const RdmaCommand *const *table = firmware->tables; *table; table++) {
        for (const RdmaCommand *row = *table; row->name; row++) {
            if (row->opcode == opcode) {
                return row;
            }
        }
    }
    return NULL;
}

static const char *call_name(const RdmaCall *call)
{
    return call->command ? call->command->name : "UNKNOWN";
}

void rdma_call_refuse(RdmaAdapter *adapter, RdmaCall *call, unsigned status,
                      const char *format, ...)
{
    g_autofree char *why = NULL;
    va_list arguments;

    va_start(arguments, format);
    why = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    call->status = status;
    rdma_report(&adapter->host, RDMA_REPORT_REFUSED, RDMA_NO_QP,
                "%s failed with %s (0x%x): %s", call_name(call),
                name_of(adapter->class->firmware->statuses, status), status,
                why);
}

static void prepare(RdmaCall *call, const RdmaCommand *command)
{
    call->command = command;
    call->status = 0;
    call->input_layout = command ? command->input : NULL;
    call->output_layout = command ? command->output : NULL;
    memset(call->input, 0, sizeof(call->input));
    memset(call->output, 0, sizeof(call->output));
    if (command && command->choose_layouts) {
        command->choose_layouts(call);
    }
}

static void check(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaFirmware *firmware = adapter->class->firmware;
    const RdmaCommand *command = call->command;

    if (!command) {
        rdma_adapter_warn(adapter, "command 0x%x is not implemented",
                          call->opcode);
        rdma_call_refuse(adapter, call, firmware->bad_opcode_status,
                         "opcode 0x%x is not implemented", call->opcode);
    } else if (command->states &&
               !(command->states & BIT(adapter->firmware_state))) {
        const char *state = name_of(firmware->states, adapter->firmware_state);

        rdma_report_rule(&adapter->host, RDMA_RULE_WRONG_STATE, RDMA_NO_QP,
                         "%s was issued while the firmware is in state %s",
                         command->name, state);
        rdma_call_refuse(adapter, call, firmware->bad_state_status,
                         "the firmware is in state %s", state);
    }
}

void rdma_call_execute(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaFirmware *firmware = adapter->class->firmware;

    prepare(call, find_command(firmware, call->opcode));
    trace_rdma_command(adapter->name, call_name(call), call->opcode);
    check(adapter, call);
    if (!call->status) {
        firmware->load(adapter, call);
    }
    if (!call->status) {
        call->command->handler(adapter, call);
    }
    trace_rdma_command_done(adapter->name, call_name(call),
                            name_of(firmware->statuses, call->status),
                            call->status);
    firmware->finish(adapter, call);
}
