/*
 * A guest test: a script whose opening comment says what it needs.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "scenario.h"
#include "cli.h"
#include "guest-options.h"

#define SUFFIX          ".sh"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    DEFAULT_TIMEOUT_SECONDS = 300,
    MAX_TIMEOUT_SECONDS = 24 * 60 * 60,
};

static const char *const link_types[] = { "ib", "eth", NULL };

static void scenario_free(Scenario *scenario)
{
    g_free(scenario->name);
    g_strfreev(scenario->needs);
    g_free(scenario->device);
    g_free(scenario->append);
    g_free(scenario->memory);
    g_free(scenario->qemu_arg);
    g_free(scenario);
}

static bool adapter_offers(const Adapter *adapter, const char *need)
{
    return g_str_equal(need, adapter->name) ||
           g_str_equal(need, adapter->is_iwarp ? "iwarp" : "ib-transport") ||
           g_strv_contains(adapter->models, need) ||
           g_strv_contains(adapter->features, need);
}

/* A misspelt need would silently keep the scenario from ever running. */
static bool parse_needs(Scenario *scenario, const char *value, GError **error)
{
    g_autofree char *words = g_strdelimit(g_ascii_strdown(value, -1), ",", ' ');

    g_strfreev(scenario->needs);
    scenario->needs =
        g_regex_split_simple("\\s+", g_strstrip(words), G_REGEX_RAW, 0);
    for (char **need = scenario->needs; *need; need++) {
        bool known = g_strv_contains(link_types, *need);

        for (const Adapter *adapter = adapters; adapter->name; adapter++) {
            known |= adapter_offers(adapter, *need);
        }
        if (!known) {
            return cli_fail(error, "no adapter offers '%s'", *need);
        }
    }
    return true;
}

static bool parse_number(int *result, const char *value, int max,
                         GError **error)
{
    gint64 number;

    if (!g_ascii_string_to_signed(value, 10, 1, max, &number, NULL)) {
        return cli_fail(error, "'%s' is not a number from 1 to %d", value, max);
    }
    *result = (int)number;
    return true;
}

static bool parse_text(char **result, const char *value)
{
    g_free(*result);
    *result = g_strdup(value);
    return true;
}

static bool parse_setting(Scenario *scenario, const char *key,
                          const char *value, GError **error)
{
    if (g_str_equal(key, "nodes")) {
        return parse_number(&scenario->nodes, value, MAX_NODES, error);
    }
    if (g_str_equal(key, "cpus")) {
        return parse_number(&scenario->cpus, value, MAX_CPUS, error);
    }
    if (g_str_equal(key, "timeout")) {
        return parse_number(&scenario->timeout, value, MAX_TIMEOUT_SECONDS,
                            error);
    }
    if (g_str_equal(key, "needs")) {
        return parse_needs(scenario, value, error);
    }
    if (g_str_equal(key, "tier")) {
        scenario->is_full = g_ascii_strcasecmp(value, "full") == 0;
        scenario->is_core = g_ascii_strcasecmp(value, "core") == 0;
        return scenario->is_full || scenario->is_core ||
               g_ascii_strcasecmp(value, "quick") == 0 ||
               cli_fail(error, "'%s' is not core, quick or full", value);
    }
    if (g_str_equal(key, "wait")) {
        scenario->no_wait = g_ascii_strcasecmp(value, "no") == 0;
        return scenario->no_wait || g_ascii_strcasecmp(value, "yes") == 0 ||
               cli_fail(error, "'%s' is not yes or no", value);
    }
    if (g_str_equal(key, "device")) {
        return parse_text(&scenario->device, value);
    }
    if (g_str_equal(key, "append")) {
        return parse_text(&scenario->append, value);
    }
    if (g_str_equal(key, "qemu-arg")) {
        return parse_text(&scenario->qemu_arg, value);
    }
    if (g_str_equal(key, "memory")) {
        return parse_text(&scenario->memory, value) &&
               guest_options_check_memory(scenario->memory, error);
    }
    return true; /* prose with a colon */
}

static bool parse_header(Scenario *scenario, const char *text, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    if (g_str_has_prefix(text, BYTE_ORDER_MARK)) {
        return cli_fail(error, "bash cannot run a file with a byte order mark");
    }
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) pair = NULL;
        g_autofree char *key = NULL;

        if (g_str_has_suffix(*line, "\r")) {
            return cli_fail(error, "bash cannot run CRLF line endings");
        }
        if (*g_strstrip(*line) && **line != '#') {
            break;
        }
        pair = g_strsplit(*line + (**line == '#'), ":", 2);
        if (g_strv_length(pair) < 2) {
            continue;
        }
        key = g_ascii_strdown(g_strstrip(pair[0]), -1);
        if (!parse_setting(scenario, key, g_strstrip(pair[1]), error)) {
            g_prefix_error(error, "%s: ", key);
            return false;
        }
    }
    return true;
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp((*(Scenario *const *)a)->name, (*(Scenario *const *)b)->name);
}

GPtrArray *scenarios_load(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) all =
        g_ptr_array_new_with_free_func((GDestroyNotify)scenario_free);
    g_autoptr(GDir) files = g_dir_open(folder, 0, error);
    const char *file;

    if (!files) {
        return NULL;
    }
    while ((file = g_dir_read_name(files))) {
        g_autofree char *path = g_build_filename(folder, file, NULL);
        g_autofree char *text = NULL;
        Scenario *scenario;

        if (*file == '.' || !g_str_has_suffix(file, SUFFIX)) {
            continue;
        }
        scenario = g_new0(Scenario, 1);
        scenario->name = g_strndup(file, strlen(file) - strlen(SUFFIX));
        scenario->timeout = DEFAULT_TIMEOUT_SECONDS;
        g_ptr_array_add(all, scenario);
        if (!g_file_get_contents(path, &text, NULL, error)) {
            return NULL;
        }
        if (!parse_header(scenario, text, error)) {
            g_prefix_error(error, "%s: ", path);
            return NULL;
        }
    }
    g_ptr_array_sort(all, compare_names);
    return g_steal_pointer(&all);
}

bool scenarios_can_share_boot(const Scenario *a, const Scenario *b)
{
    return a->nodes == b->nodes && a->cpus == b->cpus &&
           a->no_wait == b->no_wait && g_strcmp0(a->device, b->device) == 0 &&
           g_strcmp0(a->append, b->append) == 0 &&
           g_strcmp0(a->memory, b->memory) == 0 &&
           g_strcmp0(a->qemu_arg, b->qemu_arg) == 0;
}

static bool model_lacks(const Device *device, const char *need)
{
    const char *model = device_property(device, "model");
    const char *one_port = device->adapter->one_port_model;

    if (g_strv_contains(device->adapter->models, need)) {
        return g_ascii_strcasecmp(model ?: device->adapter->models[0], need);
    }
    return g_str_equal(need, "two-ports") && model && one_port &&
           g_ascii_strcasecmp(model, one_port) == 0;
}

const char *scenario_unmet_need(const Scenario *scenario, const Device *device)
{
    for (char **need = scenario->needs; need && *need; need++) {
        if ((!adapter_offers(device->adapter, *need) ||
             model_lacks(device, *need)) &&
            g_ascii_strcasecmp(*need, device_first_link(device)) != 0) {
            return *need;
        }
    }
    return scenario->device && device->adapter->is_software ? "hardware" : NULL;
}
