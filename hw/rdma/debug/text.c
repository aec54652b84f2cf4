/*
 * Numbers, names and JSON values as users type and read them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/decode.h"

bool rdma_reject(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(g_quark_from_static_string("rdma"), 0,
                                         format, arguments));
    va_end(arguments);
    return false;
}

bool rdma_parse_number(const char *text, uint64_t max, uint64_t *value,
                       GError **error)
{
    bool hex = !g_ascii_strncasecmp(text, "0x", 2);

    return g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, 0,
                                      max, value, NULL) ||
           rdma_reject(error,
                       hex ? "expected a number up to 0x%" PRIx64
                           : "expected a number up to %" PRIu64,
                       max);
}

void rdma_list_add(GString *list, const char *word)
{
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", word);
}

const char *rdma_value_name(const RdmaNamedValue *names, unsigned value)
{
    while (names->name && names->value != value) {
        names++;
    }
    return names->name ?: "unknown";
}

bool rdma_value_parse(const RdmaNamedValue *names, const char *what,
                      const char *text, unsigned *value, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (; names->name; names++) {
        if (!g_ascii_strcasecmp(names->name, text)) {
            *value = names->value;
            return true;
        }
        rdma_list_add(known, names->name);
    }
    return rdma_reject(error, "the %s are %s", what, known->str);
}

json_t *rdma_json_hex(uint64_t value)
{
    return json_sprintf("0x%" PRIx64, value);
}

json_t *rdma_json_bytes(const void *data, size_t size)
{
    g_autoptr(GString) digits = g_string_sized_new(2 * size);

    for (size_t i = 0; i < size; i++) {
        g_string_append_printf(digits, "%02x", ((const uint8_t *)data)[i]);
    }
    return json_string(digits->str);
}

json_t *rdma_json_flags(const RdmaNamedValue *names, unsigned flags)
{
    json_t *list = NULL;

    for (; names->name; names++) {
        if (flags & names->value) {
            list = list ?: json_array();
            json_array_append_new(list, json_string(names->name));
        }
    }
    return list;
}

json_t *rdma_json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return json_string(valid);
}

const char *rdma_json_member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

static bool is_zero(const json_t *value)
{
    const char *text = json_string_value(value);

    return text && !text[strspn(text, "0x")];
}

static void format_object(GString *out, json_t *object)
{
    const char *separator = "";
    const char *key;
    json_t *value;

    g_string_append_c(out, '{');
    json_object_foreach(object, key, value) {
        if (!is_zero(value)) {
            g_string_append_printf(out, "%s%s=", separator, key);
            rdma_format_value(out, value);
            separator = " ";
        }
    }
    g_string_append_c(out, '}');
}

void rdma_format_value(GString *out, json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        format_object(out, value);
        break;
    case JSON_ARRAY:
        for (size_t i = 0; i < json_array_size(value); i++) {
            g_string_append(out, i ? "," : "");
            rdma_format_value(out, json_array_get(value, i));
        }
        break;
    case JSON_STRING:
        g_string_append(out, json_string_value(value));
        break;
    case JSON_INTEGER:
        g_string_append_printf(out, "%lld", json_integer_value(value));
        break;
    case JSON_TRUE:
    case JSON_FALSE:
        g_string_append(out, json_is_true(value) ? "yes" : "no");
        break;
    default:
        g_string_append_c(out, '-');
    }
}

char *rdma_format(json_t *value)
{
    GString *text = g_string_new(NULL);

    rdma_format_value(text, value);
    return g_string_free(text, false);
}
