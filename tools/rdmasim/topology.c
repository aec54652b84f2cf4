/*
 * The fabrics that adapters are on, as JSON, a table or a graph.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>

#include "hw/rdma/fabric.h"
#include "topology.h"

static const char *const cable_lists[] = { "ports", "ethernet" };

/* Adds the adapter's switch unless @seen has its path. */
static bool add_switch(const json_t *adapter, json_t *seen, json_t *switches,
                       GError **error)
{
    const char *path =
        rdma_json_member(json_object_get(adapter, "details"), "fabric");
    json_t *topology;

    if (json_object_get(seen, path)) {
        return true;
    }
    json_object_set_new(seen, path, json_true());
    topology = rdma_fabric_topology(path, error);
    return topology && json_array_append_new(switches, topology) == 0;
}

static void label_cables(json_t *cables, const json_t *labels)
{
    for (size_t i = 0; i < json_array_size(cables); i++) {
        json_t *cable = json_array_get(cables, i);
        json_t *label =
            json_object_get(labels, rdma_json_member(cable, "node_guid"));

        if (label) {
            json_object_set(cable, "node", label);
        }
    }
}

json_t *topology_fetch(const GPtrArray *endpoints, GError **error)
{
    g_autoptr(json_t) adapters =
        endpoints_get_rows(endpoints, request_for_table("adapter"), error);
    g_autoptr(json_t) switches = json_array();
    g_autoptr(json_t) seen = json_object();
    g_autoptr(json_t) labels = json_object();

    for (guint i = 0; i < endpoints->len; i++) {
        const json_t *adapter = json_array_get(adapters, i);

        if (!adapters || !add_switch(adapter, seen, switches, error)) {
            return NULL;
        }
        json_object_set(labels, rdma_json_member(adapter, "guid"),
                        json_object_get(adapter, "node"));
    }
    for (size_t i = 0; i < json_array_size(switches); i++) {
        for (size_t n = 0; n < G_N_ELEMENTS(cable_lists); n++) {
            label_cables(
                json_object_get(json_array_get(switches, i), cable_lists[n]),
                labels);
        }
    }
    return g_steal_pointer(&switches);
}

json_t *topology_rows(json_t *switches)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < json_array_size(switches); i++) {
        const json_t *topology = json_array_get(switches, i);
        json_t *guid =
            json_object_get(json_object_get(topology, "switch"), "guid");

        for (size_t n = 0; n < G_N_ELEMENTS(cable_lists); n++) {
            const json_t *cables = json_object_get(topology, cable_lists[n]);

            for (size_t c = 0; c < json_array_size(cables); c++) {
                json_t *row = json_pack("{sO ss}", "switch", guid, "link",
                                        n ? "eth" : "ib");

                json_object_update(row, json_array_get(cables, c));
                json_array_append_new(rows, row);
            }
        }
    }
    return rows;
}

/* Those of the members that the row has, a line each, quoted for Graphviz. */
static char *caption(json_t *row, const char *const *keys)
{
    GString *text = g_string_new(NULL);

    for (; *keys; keys++) {
        json_t *value = json_object_get(row, *keys);

        if (value && !json_is_null(value)) {
            g_autofree char *shown = rdma_format(value);
            g_autofree char *escaped = g_strescape(shown, NULL);
            bool is_number = json_is_integer(value);

            g_string_append_printf(text, "%s%s%s%s", text->len ? "\\n" : "",
                                   is_number ? *keys : "", is_number ? " " : "",
                                   escaped);
        }
    }
    return g_string_free(text, false);
}

void topology_print_dot(json_t *switches)
{
    static const char *const of_switch[] = { "switch", NULL };
    static const char *const of_node[] = { "node", "node_guid", "macs", NULL };
    static const char *const of_cable[] = { "link",  "port",  "lid", "state",
                                            "width", "speed", NULL };
    g_autoptr(json_t) rows = topology_rows(switches);

    puts("graph fabric {");
    for (size_t i = 0; i < json_array_size(switches); i++) {
        const char *guid = rdma_json_member(
            json_object_get(json_array_get(switches, i), "switch"), "guid");

        printf("    \"%s\" [shape=box, label=\"switch\\n%s\"];\n", guid, guid);
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        g_autofree char *hub = caption(row, of_switch);
        g_autofree char *node = caption(row, of_node);
        g_autofree char *cable = caption(row, of_cable);
        const char *guid = rdma_json_member(row, "node_guid");
        g_autofree char *id =
            *guid ? g_strdup(guid) : g_strdup_printf("card %zu", i);

        printf("    \"%s\" [label=\"%s\"];\n", id, *node ? node : id);
        printf("    \"%s\" -- \"%s\" [label=\"%s\"];\n", hub, id, cable);
    }
    puts("}");
}
