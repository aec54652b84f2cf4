/*
 * Commands and their fields, by name.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/decode.h"

#include <fnmatch.h>

/* Byte strings longer than this lose the zeros at their ends. */
#define WHOLE_BYTES 16

static json_t *decode_bytes(const uint8_t *data, RdmaField field)
{
    const uint8_t *bytes = data + field.offset;
    size_t size = field.size;

    while (size > WHOLE_BYTES && !bytes[size - 1]) {
        size--;
    }
    return rdma_json_bytes(bytes, size);
}

json_t *rdma_decode(const RdmaLayout *layout, const void *data)
{
    json_t *fields = json_object();

    for (size_t i = 0; i < layout->field_count; i++) {
        RdmaField field = layout->fields[i];

        json_object_set_new(fields, field.name,
                            field.kind == RDMA_FIELD_BYTES
                                ? decode_bytes(data, field)
                                : rdma_json_hex(rdma_get(data, field)));
    }
    return fields;
}

const RdmaCommand *rdma_command_by_opcode(const RdmaFirmware *firmware,
                                          unsigned opcode)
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

bool rdma_command_matches(const char *pattern, const char *name)
{
    return !g_ascii_strcasecmp(pattern, "any") ||
           !fnmatch(pattern, name, FNM_CASEFOLD);
}

static int compare_opcodes(const void *a, const void *b)
{
    return (*(const RdmaCommand *const *)a)->opcode -
           (*(const RdmaCommand *const *)b)->opcode;
}

GPtrArray *rdma_commands_matching(const RdmaFirmware *firmware,
                                  const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();

    for (const RdmaCommand *const *table = firmware->tables; *table; table++) {
        for (const RdmaCommand *row = *table; row->name; row++) {
            /* An earlier table may have replaced the row. */
            if (rdma_command_matches(pattern, row->name) &&
                rdma_command_by_opcode(firmware, row->opcode) == row) {
                g_ptr_array_add(found, (void *)row);
            }
        }
    }
    if (!found->len) {
        rdma_reject(error, "the firmware has no such command; 'rdmasim "
                           "command' lists them");
        return NULL;
    }
    g_ptr_array_sort(found, compare_opcodes);
    return g_steal_pointer(&found);
}

void rdma_call_prepare(RdmaCall *call, const RdmaCommand *command)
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

static void free_setting(void *data)
{
    RdmaSetting *setting = data;

    g_free(setting->name);
    g_free(setting->value);
    g_free(setting);
}

GPtrArray *rdma_settings_new(void)
{
    return g_ptr_array_new_with_free_func(free_setting);
}

bool rdma_settings_add(GPtrArray *settings, const char *text, GError **error)
{
    const char *equals = strchr(text, '=');
    RdmaSetting *setting;

    if (!equals) {
        return rdma_reject(error, "expected FIELD=VALUE");
    }
    setting = g_new(RdmaSetting, 1);
    setting->name = g_strndup(text, equals - text);
    setting->value = g_strdup(equals + 1);
    g_ptr_array_add(settings, setting);
    return true;
}

/* The arguments or a mailbox. */
typedef struct Part {
    const char *prefix;
    const RdmaLayout *layout;
    uint8_t *data;
} Part;

static const RdmaField *find_field(const Part *part, const char *name)
{
    if (!g_ascii_strncasecmp(name, part->prefix, strlen(part->prefix))) {
        name += strlen(part->prefix);
    }
    for (size_t i = 0; part->layout && i < part->layout->field_count; i++) {
        if (!g_ascii_strcasecmp(part->layout->fields[i].name, name)) {
            return &part->layout->fields[i];
        }
    }
    return NULL;
}

static void list_fields(GString *list, const Part *part)
{
    for (size_t i = 0; part->layout && i < part->layout->field_count; i++) {
        rdma_list_add(list, part->layout->fields[i].name);
    }
}

/* A string shorter than its field sets the first bytes. */
static bool store_bytes(uint8_t *data, const RdmaField *field, const char *text,
                        GError **error)
{
    const char *digits = g_ascii_strncasecmp(text, "0x", 2) ? text : text + 2;
    size_t count = strlen(digits);

    if (!count || count % 2 || count / 2 > field->size ||
        digits[strspn(digits, "0123456789abcdefABCDEF")]) {
        return rdma_reject(error,
                           "expected 1 to %u bytes, as two hexadecimal digits "
                           "each",
                           field->size);
    }
    for (size_t i = 0; i < count / 2; i++) {
        data[field->offset + i] = g_ascii_xdigit_value(digits[2 * i]) << 4 |
                                  g_ascii_xdigit_value(digits[2 * i + 1]);
    }
    return true;
}

static bool store(uint8_t *data, const RdmaField *field, const char *text,
                  GError **error)
{
    uint64_t value;

    if (field->kind == RDMA_FIELD_BYTES) {
        return store_bytes(data, field, text, error);
    }
    if (!rdma_parse_number(text, rdma_field_mask(*field), &value, error)) {
        return false;
    }
    rdma_set(data, *field, value);
    return true;
}

static Part arguments_of(const RdmaFirmware *firmware, RdmaCall *call)
{
    return (Part){ "arguments.", firmware->arguments, call->arguments };
}

static bool assign(const RdmaFirmware *firmware, RdmaCall *call, RdmaSide side,
                   const RdmaSetting *setting, GError **error)
{
    Part arguments = arguments_of(firmware, call);
    Part mailbox = side == RDMA_REQUEST
                       ? (Part){ "input.", call->input_layout, call->input }
                       : (Part){ "output.", call->output_layout, call->output };
    const RdmaField *argument = find_field(&arguments, setting->name);
    const RdmaField *field = find_field(&mailbox, setting->name);
    g_autoptr(GString) known = NULL;

    if (argument && field) {
        return rdma_reject(error, "say %s%s or %s%s", arguments.prefix,
                           argument->name, mailbox.prefix, field->name);
    }
    if (argument || field) {
        return store(field ? mailbox.data : arguments.data, field ?: argument,
                     setting->value, error);
    }
    known = g_string_new(NULL);
    list_fields(known, &arguments);
    list_fields(known, &mailbox);
    return rdma_reject(error, "the fields of %s's %s are %s",
                       call->command ? call->command->name : "this command",
                       side == RDMA_REQUEST ? "request" : "reply", known->str);
}

bool rdma_call_assign(const RdmaFirmware *firmware, RdmaCall *call,
                      RdmaSide side, const GPtrArray *settings, GError **error)
{
    for (unsigned i = 0; i < settings->len; i++) {
        const RdmaSetting *setting = settings->pdata[i];

        if (!assign(firmware, call, side, setting, error)) {
            g_prefix_error(error, "'%.64s=%.64s': ", setting->name,
                           setting->value);
            return false;
        }
    }
    return true;
}

bool rdma_call_build(const RdmaFirmware *firmware, RdmaCall *call,
                     const RdmaCommand *command, const GPtrArray *settings,
                     GError **error)
{
    Part arguments = arguments_of(firmware, call);

    for (unsigned i = 0; i < settings->len; i++) {
        const RdmaSetting *setting = settings->pdata[i];
        const RdmaField *field = find_field(&arguments, setting->name);

        if (field) {
            store(call->arguments, field, setting->value, NULL);
        }
    }
    rdma_call_prepare(call, command);
    return rdma_call_assign(firmware, call, RDMA_REQUEST, settings, error);
}

bool rdma_call_has(const RdmaFirmware *firmware, RdmaCall *call,
                   const GPtrArray *settings)
{
    g_autofree RdmaCall *copy = g_memdup2(call, sizeof(*call));

    /* It has the values if setting them changes nothing. */
    return rdma_call_assign(firmware, copy, RDMA_REQUEST, settings, NULL) &&
           !memcmp(copy->arguments, call->arguments, sizeof(call->arguments)) &&
           !memcmp(copy->input, call->input, sizeof(call->input));
}
