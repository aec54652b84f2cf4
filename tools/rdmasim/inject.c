/*
 * rdmasim inject: adds, lists and removes faults.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "inject.h"
#include "cli.h"
#include "table.h"

static const char summary[] =
    "Makes the adapters fail.  Without a FAULT, lists the faults with how\n"
    "often each has matched and fired.  A FAULT is ACTION [SUBJECT]\n"
    "[OPTION=VALUE...]; '+' separates several.\n"
    "\n"
    "  fail-command COMMAND [status=S]    delay-command COMMAND for=TIME\n"
    "  hang-command COMMAND               patch-reply COMMAND set.FIELD=V...\n"
    "  pause-guest [COMMAND] [for=TIME]   resume-guest\n"
    "  firmware-error [COMMAND]           firmware-stop [COMMAND]\n"
    "  lose-interrupt [COMMAND|vector=N]\n"
    "  qp-error|cq-error|srq-error N|any  limit qps|cqs|srqs|regions|ahs "
    "max=N\n"
    "  link-down [port=N] [for=TIME]      link-up [port=N]\n"
    "  drop-packet, corrupt-packet, duplicate-packet, reorder-packet and\n"
    "  delay-packet for=TIME, with [port=N] [qp=N] [service=S] [opcode=N]\n"
    "\n"
    "When: nth=N, every=N or rate=P% [seed=N]; after=N; times=N; and for a\n"
    "command, if.FIELD=VALUE.\n\n" TARGET_HELP;

json_t *inject_request(char *const *words)
{
    g_autofree char *text = g_strjoinv(" ", (char **)words);

    return *words ? json_pack("{ss so}", "request", "inject", "faults",
                              rdma_json_text(text))
                  : request_for_table("faults");
}

json_t *clear_request(int id)
{
    return json_pack("{ss si}", "request", "clear", "id", id);
}

int inject_main(int argc, char **argv)
{
    gboolean json = false;
    gboolean clear = false;
    int id = G_MININT;
    const GOptionEntry entries[] = {
        { "clear", 0, 0, G_OPTION_ARG_NONE, &clear,
          "Remove all faults, and bring links up", NULL },
        { "remove", 0, 0, G_OPTION_ARG_INT, &id, "Remove one fault", "ID" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL },
        { 0 },
    };
    g_autoptr(GPtrArray) endpoints = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) rows = NULL;
    bool removes;

    cli_parse(&argc, &argv, "[TARGET] [FAULT...]", summary, entries, NULL);
    endpoints = target_take(&argc, &argv);
    removes = id != G_MININT;
    if (clear + removes + (argc > 1) > 1 || (removes && id < 1)) {
        cli_message("give faults, or --clear, or --remove with a fault's ID");
        return EXIT_USAGE;
    }
    if (removes && endpoints->len > 1) {
        cli_message("a fault's ID belongs to one adapter; name it as "
                    "NAME:NODE[:DEVICE]");
        return EXIT_USAGE;
    }
    rows = endpoints_get_rows(endpoints,
                              clear || removes ? clear_request(MAX(id, 0))
                                               : inject_request(argv + 1),
                              &error);
    if (rows && json) {
        print_json(rows);
    } else if (rows && json_array_size(rows)) {
        table_print(rows);
    } else if (rows) {
        puts("no faults");
    }
    return conclude_output(error);
}
