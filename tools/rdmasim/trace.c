/*
 * rdmasim trace: prints what running adapters do.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <glib-unix.h>

#include "cli.h"
#include "table.h"
#include "tracer.h"

static const char summary[] =
    "Prints what the adapters do, merged by time, until they go or until\n"
    "Ctrl-C.  A FILTER is command=NAME, qp=NUMBER, or a kind of record:\n"
    "command, doorbell, wqe, cqe, event, interrupt, state, reason, rule or\n"
    "fault.\n\n" TARGET_HELP;

static gboolean on_signal(gpointer stop)
{
    *(bool *)stop = true;
    return G_SOURCE_CONTINUE;
}

int trace_main(int argc, char **argv)
{
    gboolean json = false;
    const GOptionEntry entries[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON Lines", NULL },
        { 0 },
    };
    g_autoptr(GPtrArray) endpoints = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *filter = NULL;
    TracePrinter printer = { stdout, .start = g_get_monotonic_time() };
    Tracer *tracer = tracer_new(trace_print, &printer);
    bool stop = false;

    cli_parse(&argc, &argv, "[TARGET] [FILTER...]", summary, entries, NULL);
    endpoints = target_take(&argc, &argv);
    filter = g_strjoinv(" ", argv + 1);
    printer.json = json;
    g_unix_signal_add(SIGINT, on_signal, &stop);
    g_unix_signal_add(SIGTERM, on_signal, &stop);
    for (guint i = 0; i < endpoints->len && !error; i++) {
        tracer_add(tracer, endpoints->pdata[i], filter, &error);
    }
    if (!error) {
        /* Scripts wait for this line. */
        cli_message("tracing %u adapter%s", endpoints->len,
                    endpoints->len > 1 ? "s" : "");
    }
    while (!error && !stop && tracer_is_live(tracer) && fflush(stdout) == 0) {
        g_main_context_iteration(NULL, true);
    }
    tracer_catch_up(tracer);
    tracer_finish(tracer);
    return conclude_output(error);
}
