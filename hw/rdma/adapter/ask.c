/*
 * Firmware commands that the user issues, and the list to choose from.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"

/* A number need not be the opcode of any command. */
static bool find_opcode(const RdmaFirmware *firmware, const char *name,
                        uint16_t *opcode, GError **error)
{
    g_autoptr(GPtrArray) found = NULL;
    uint64_t number;

    if (rdma_parse_number(name, UINT16_MAX, &number, NULL)) {
        *opcode = number;
        return true;
    }
    found = rdma_commands_matching(firmware, name, error);
    if (found && found->len == 1) {
        *opcode = ((const RdmaCommand *)found->pdata[0])->opcode;
        return true;
    }
    if (found) {
        rdma_reject(error, "%u commands match", found->len);
    }
    g_prefix_error(error, "'%.64s': ", name);
    return false;
}

json_t *rdma_adapter_ask(RdmaAdapter *adapter, const char *name,
                         const GPtrArray *settings, GError **error)
{
    const RdmaFirmware *firmware = adapter->firmware;
    g_autofree RdmaCall *call = g_new0(RdmaCall, 1);
    int64_t start = rdma_now(&adapter->host);
    json_t *reasons;
    json_t *reply;

    if (!find_opcode(firmware, name, &call->opcode, error) ||
        !rdma_call_build(firmware, call,
                         rdma_command_by_opcode(firmware, call->opcode),
                         settings, error)) {
        return NULL;
    }
    rdma_call_execute_for_user(adapter, call);

    reasons = json_array();
    rdma_reasons_list(&adapter->debug.reasons, start, reasons);
    reply = rdma_call_describe(adapter, call, RDMA_REPLY);
    json_object_del(reply, "side");
    json_object_update_new(
        reply,
        json_pack("{ss so so*}", "name", rdma_call_name(call), "reasons",
                  reasons, "bytes",
                  json_object_get(reply, "output")
                      ? rdma_json_bytes(call->output, call->output_layout->size)
                      : NULL));
    return reply;
}

static json_t *list_fields(const RdmaLayout *layout)
{
    json_t *names = json_array();

    for (size_t i = 0; layout && i < layout->field_count; i++) {
        json_array_append_new(names, json_string(layout->fields[i].name));
    }
    return names;
}

json_t *rdma_adapter_list_commands(RdmaAdapter *adapter, const char *pattern,
                                   GError **error)
{
    const RdmaFirmware *firmware = adapter->firmware;
    g_autoptr(GPtrArray) found =
        rdma_commands_matching(firmware, pattern, error);
    json_t *rows = found ? json_array() : NULL;

    for (unsigned i = 0; found && i < found->len; i++) {
        const RdmaCommand *command = found->pdata[i];
        g_autofree RdmaCall *call = g_new0(RdmaCall, 1);

        call->opcode = command->opcode;
        rdma_call_prepare(call, command);
        json_array_append_new(
            rows,
            json_pack("{so ss s{so so so}}", "opcode",
                      rdma_json_hex(command->opcode), "name", command->name,
                      "fields", "arguments", list_fields(firmware->arguments),
                      "input", list_fields(call->input_layout), "output",
                      list_fields(call->output_layout)));
    }
    return rows;
}
