/*
 * rdmasim inspect: shows the state of running adapters and their fabric.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli.h"
#include "control.h"
#include "table.h"
#include "topology.h"

#define TOPOLOGY "topology"

static const char summary[] =
    "Shows the state of the adapters, also when the guest is hung or stopped.\n"
    "The TABLEs are adapter, ports, qps, cqs, srqs, regions, objects,\n"
    "counters, faults and reasons, all of which are the default, and\n"
    "ahs, flows and topology.\n\n" TARGET_HELP;

static const char *const default_tables[] = {
    "adapter", "ports",    "qps",    "cqs",     "srqs", "regions",
    "objects", "counters", "faults", "reasons", NULL,
};

static json_t *fetch(const GPtrArray *endpoints, const char *const *names,
                     GError **error)
{
    g_autoptr(json_t) tables = json_object();

    for (; *names; names++) {
        g_autofree char *valid = g_utf8_make_valid(*names, -1);
        g_autofree char *name = g_ascii_strdown(valid, -1);
        json_t *rows =
            g_str_equal(name, TOPOLOGY)
                ? topology_fetch(endpoints, error)
                : endpoints_get_rows(endpoints, request_for_table(name), error);

        if (!rows) {
            return NULL;
        }
        json_object_set_new(tables, name, rows);
    }
    return g_steal_pointer(&tables);
}

/* An age says more than a reading of the host's clock. */
static json_t *with_ages(json_t *reasons)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < json_array_size(reasons); i++) {
        json_t *reason = json_array_get(reasons, i);
        double age =
            (double)(g_get_monotonic_time() * RDMA_US - record_time(reason));

        json_array_append_new(
            rows, json_pack("{sO* so sO sO sO}", "node",
                            json_object_get(reason, "node"), "age",
                            json_sprintf("%.3fs", age / RDMA_SECOND), "kind",
                            json_object_get(reason, "rule")
                                ?: json_object_get(reason, "kind"),
                            "count", json_object_get(reason, "count"), "text",
                            json_object_get(reason, "text")));
    }
    return rows;
}

static void print_tables(json_t *tables)
{
    const char *separator = "";
    const char *name;
    json_t *rows;

    json_object_foreach(tables, name, rows) {
        g_autoptr(json_t) shown =
            g_str_equal(name, TOPOLOGY)    ? topology_rows(rows)
            : g_str_equal(name, "reasons") ? with_ages(rows)
                                           : json_incref(rows);

        if (json_object_size(tables) > 1 || !json_array_size(shown)) {
            printf("%s%s:%s\n", separator, name,
                   json_array_size(shown) ? "" : " none");
        }
        table_print(shown);
        separator = "\n";
    }
}

int inspect_main(int argc, char **argv)
{
    gboolean json = false;
    gboolean dot = false;
    const GOptionEntry entries[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &json,
          "Print JSON, with more details", NULL },
        { "dot", 0, 0, G_OPTION_ARG_NONE, &dot,
          "Print the topology for Graphviz", NULL },
        { 0 },
    };
    const char *const only_topology[] = { TOPOLOGY, NULL };
    g_autoptr(GPtrArray) endpoints = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) tables = NULL;

    cli_parse(&argc, &argv, "[TARGET] [TABLE...]", summary, entries, NULL);
    endpoints = target_take(&argc, &argv);
    if (dot && (json || argc > 2 ||
                (argc == 2 && g_ascii_strcasecmp(argv[1], TOPOLOGY)))) {
        cli_message("--dot prints the topology and nothing else");
        return EXIT_USAGE;
    }
    tables = fetch(endpoints,
                   dot        ? only_topology
                   : argc > 1 ? (const char *const *)argv + 1
                              : default_tables,
                   &error);
    if (tables && dot) {
        topology_print_dot(json_object_get(tables, TOPOLOGY));
    } else if (tables && json) {
        print_json(tables);
    } else if (tables) {
        print_tables(tables);
    }
    return conclude_output(error);
}
