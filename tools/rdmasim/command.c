/*
 * rdmasim command: issues one firmware command and prints the reply.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli.h"
#include "control.h"
#include "table.h"

enum {
    WORD_DIGITS = 8,
    LINE_DIGITS = 4 * WORD_DIGITS,
};

static const char summary[] =
    "Issues a firmware command, by name or opcode, and prints the status and\n"
    "the reply.  Fields that are not given are zero.  The exit status is 1 if\n"
    "the firmware refuses.  Without a NAME, lists the "
    "commands.\n\n" TARGET_HELP;

/* A part of a call is an object of values, or an array of names. */
static void print_part(const char *part, json_t *fields)
{
    const char *name;
    json_t *value;

    if (json_object_size(fields) || json_array_size(fields)) {
        printf("%s:\n", part);
    }
    json_object_foreach(fields, name, value) {
        printf("  %-28s %s\n", name, json_string_value(value));
    }
    for (size_t i = 0; i < json_array_size(fields); i++) {
        printf("  %s\n", json_string_value(json_array_get(fields, i)));
    }
}

static void print_parts(const json_t *call)
{
    static const char *const parts[] = { "arguments", "input", "output" };

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        print_part(parts[i], json_object_get(call, parts[i]));
    }
}

/* A star stands for lines of zeros. */
static void print_hex(const char *digits)
{
    size_t count = strlen(digits);
    bool skipping = false;

    for (size_t at = 0; at < count; at += LINE_DIGITS) {
        size_t end = MIN(at + LINE_DIGITS, count);
        bool blank = at && end < count && strspn(digits + at, "0") >= end - at;

        if (!blank) {
            printf("%s  %04zx:", at ? "" : "bytes:\n", at / 2);
            for (size_t word = at; word < end; word += WORD_DIGITS) {
                printf(" %.*s", WORD_DIGITS, digits + word);
            }
            putchar('\n');
        } else if (!skipping) {
            puts("  *");
        }
        skipping = blank;
    }
}

static void print_reply(const json_t *reply)
{
    const json_t *reasons = json_object_get(reply, "reasons");

    printf("%s: %s (%s)\n", rdma_json_member(reply, "name"),
           rdma_json_member(reply, "status"), rdma_json_member(reply, "code"));
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        printf("reason: %s\n",
               rdma_json_member(json_array_get(reasons, i), "text"));
    }
    print_parts(reply);
    print_hex(rdma_json_member(reply, "bytes"));
}

static void print_list(json_t *rows, bool with_fields)
{
    if (!with_fields) {
        table_print(rows);
        return;
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);

        printf("%s%s (opcode %s)\n", i ? "\n" : "",
               rdma_json_member(row, "name"), rdma_json_member(row, "opcode"));
        print_parts(json_object_get(row, "fields"));
    }
}

static json_t *build_request(char **operands, bool listing)
{
    json_t *fields;

    if (listing) {
        return json_pack("{ss so}", "request", "commands", "name",
                         rdma_json_text(*operands ?: "any"));
    }
    fields = json_array();
    for (char **word = operands + 1; *word; word++) {
        json_array_append_new(fields, rdma_json_text(*word));
    }
    return json_pack("{ss so so}", "request", "command", "name",
                     rdma_json_text(*operands), "fields", fields);
}

int command_main(int argc, char **argv)
{
    gboolean json = false;
    gboolean fields = false;
    const GOptionEntry entries[] = {
        { "fields", 0, 0, G_OPTION_ARG_NONE, &fields,
          "Only list the command's fields", NULL },
        { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL },
        { 0 },
    };
    g_autoptr(GPtrArray) endpoints = NULL;
    g_autoptr(Control) control = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) reply = NULL;
    bool listing;

    cli_parse(&argc, &argv, "[TARGET] [NAME [FIELD=VALUE...]]", summary,
              entries, NULL);
    endpoints = target_take(&argc, &argv);
    listing = fields || argc < 2;
    if (endpoints->len > 1 && !listing) {
        cli_message("there are %u adapters; choose one with "
                    "NAME:NODE[:DEVICE]",
                    endpoints->len);
        return EXIT_USAGE;
    }
    control = control_open(endpoints->pdata[0], &error);
    reply = control
                ? control_ask(control, build_request(argv + 1, listing), &error)
                : NULL;
    if (reply && json) {
        print_json(listing ? json_object_get(reply, "rows") : reply);
    } else if (reply && listing) {
        print_list(json_object_get(reply, "rows"), fields);
    } else if (reply) {
        print_reply(reply);
    }
    return conclude_output(error) ||
           (!listing && !g_str_equal(rdma_json_member(reply, "code"), "0x0"));
}
