/*
 * Prints what adapters answer, as tables or as JSON.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>

#include "cli.h"
#include "table.h"
#include "target.h"

static char *cell_text(json_t *row, const char *column)
{
    json_t *value = json_object_get(row, column);

    if (!row) {
        return g_ascii_strup(column, -1);
    }
    if (!value || (json_is_array(value) && !json_array_size(value))) {
        return g_strdup("-");
    }
    return rdma_format(value);
}

/* Each column's name, with its width. */
static json_t *measure(json_t *rows)
{
    json_t *widths = json_object();

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *column;
        json_t *value;

        json_object_foreach(row, column, value) {
            g_autofree char *text = cell_text(row, column);
            size_t width = json_integer_value(json_object_get(widths, column));

            width = MAX(width, MAX(strlen(text), strlen(column)));
            if (!json_is_object(value)) {
                json_object_set_new(widths, column, json_integer(width));
            }
        }
    }
    return widths;
}

/* Without @row, the heading. */
static void append_line(GString *out, json_t *widths, json_t *row)
{
    size_t left = json_object_size(widths);
    const char *column;
    json_t *width;

    json_object_foreach(widths, column, width) {
        g_autofree char *text = cell_text(row, column);

        if (--left) {
            g_string_append_printf(out, "%-*s  ",
                                   (int)json_integer_value(width), text);
        } else {
            g_string_append_printf(out, "%s\n", text);
        }
    }
}

void table_append(GString *out, json_t *rows)
{
    g_autoptr(json_t) widths = measure(rows);

    append_line(out, widths, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        append_line(out, widths, json_array_get(rows, i));
    }
}

void table_print(json_t *rows)
{
    g_autoptr(GString) text = g_string_new(NULL);

    table_append(text, rows);
    fputs(text->str, stdout);
}

void print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2));
    putchar('\n');
}

int conclude_output(const GError *error)
{
    if (error) {
        target_print_error(error->message);
        return EXIT_FAILURE;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cli_message("cannot write the output: %s", g_strerror(errno));
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
