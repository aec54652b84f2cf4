/*
 * Option parsing and messages for all subcommands.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>

#include "cli.h"

void cli_message(const char *format, ...)
{
    g_autofree char *text = NULL;
    va_list args;

    va_start(args, format);
    text = g_strdup_vprintf(format, args);
    va_end(args);
    fflush(stdout);
    fprintf(stderr, "rdmasim: %s\n", text);
}

bool cli_fail(GError **error, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_propagate_error(error,
                      g_error_new_valist(g_quark_from_static_string("rdmasim"),
                                         0, format, args));
    va_end(args);
    return false;
}

void cli_parse(int *argc, char ***argv, const char *operands,
               const char *summary, const GOptionEntry *entries,
               const GOptionEntry *more)
{
    g_autoptr(GOptionContext) context = g_option_context_new(operands);
    g_autoptr(GError) error = NULL;

    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, entries, NULL);
    if (more) {
        g_option_context_add_main_entries(context, more, NULL);
    }
    if (!g_option_context_parse(context, argc, argv, &error)) {
        bool takes_command = operands && strstr(operands, "-- ") &&
                             error->code == G_OPTION_ERROR_UNKNOWN_OPTION;

        cli_message("%s; %ssee '%s --help'", error->message,
                    takes_command ? "put -- before a command with options, or "
                                  : "",
                    g_get_prgname());
        exit(EXIT_USAGE);
    }
    /* GLib keeps the separator when an operand starts with a dash. */
    if (*argc > 1 && g_str_equal((*argv)[1], "--")) {
        (*argv)[1] = (*argv)[0];
        (*argv)++;
        (*argc)--;
    }
}
