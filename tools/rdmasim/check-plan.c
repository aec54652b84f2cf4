/*
 * Decides which scenarios run on which devices, and in what order.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "check.h"
#include "cli.h"
#include "node.h"

enum {
    DEFAULT_NODES = 2,
};

static const KernelPart gcov = { NULL, "CONFIG_GCOV_KERNEL" };

static void trial_free(Trial *trial)
{
    g_free(trial->target);
    g_free(trial->name);
    g_strfreev(trial->devices);
    g_free(trial->skip_reason);
    g_clear_pointer(&trial->outcome, g_variant_unref);
    g_free(trial);
}

bool trials_can_share_boot(const Trial *a, const Trial *b)
{
    return !a->skip_reason && !b->skip_reason &&
           g_str_equal(a->target, b->target) &&
           scenarios_can_share_boot(a->scenario, b->scenario);
}

static bool mark_matches(const GPtrArray *scenarios, const char *pattern,
                         GHashTable *chosen, GError **error)
{
    g_autofree char *folded = g_ascii_strdown(pattern, -1);
    g_autoptr(GString) names = g_string_new(NULL);
    bool found = false;

    for (guint i = 0; i < scenarios->len; i++) {
        const Scenario *scenario = scenarios->pdata[i];
        g_autofree char *name = g_ascii_strdown(scenario->name, -1);

        g_string_append_printf(names, " %s", scenario->name);
        if (g_pattern_match_simple(g_strstrip(folded), name)) {
            g_hash_table_add(chosen, scenarios->pdata[i]);
            found = true;
        }
    }
    return found ||
           cli_fail(error, "--only: no scenario matches '%s'; there are:%s",
                    pattern, names->str);
}

static bool check_exceptions(const Check *check, GError **error)
{
    if (check->except && (!check->all || check->options.devices)) {
        return cli_fail(error, "--except goes with --all, and no --device");
    }
    for (char **name = check->except; name && *name; name++) {
        g_autoptr(Device) device = device_new(*name);

        if (!device->adapter || !g_str_equal(device->adapter->name, *name)) {
            return cli_fail(error, "--except: '%s' is not an adapter's name",
                            *name);
        }
    }
    return true;
}

bool check_select(Check *check, GError **error)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    g_autofree char *joined = check->only ? g_strjoinv(",", check->only) : NULL;
    g_auto(GStrv) patterns = g_strsplit(joined ?: "", ",", -1);
    int most_nodes = MAX(check->options.nodes, DEFAULT_NODES);

    if (!check->scenarios->len) {
        return cli_fail(error, "the folder of scenarios has no file NAME.sh");
    }
    for (char **pattern = patterns; *pattern; pattern++) {
        if (**pattern &&
            !mark_matches(check->scenarios, *pattern, chosen, error)) {
            return false;
        }
    }
    for (guint i = check->scenarios->len; i-- > 0;) {
        Scenario *scenario = check->scenarios->pdata[i];

        if (check->only ? !g_hash_table_contains(chosen, scenario)
                        : scenario->is_full && !check->all) {
            g_ptr_array_remove_index(check->scenarios, i);
            continue;
        }
        if (!scenario->nodes) {
            scenario->nodes =
                check->options.nodes > 0 ? check->options.nodes : DEFAULT_NODES;
        }
        most_nodes = MAX(most_nodes, scenario->nodes);
    }
    if (!check->scenarios->len) {
        return cli_fail(
            error,
            check->only
                ? "--only names no scenario"
                : "every scenario is slow (tier: full); give --all or --only");
    }
    if (check->all && check->options.devices &&
        (check->options.devices[1] ||
         g_ascii_isdigit(check->options.devices[0][0]))) {
        return cli_fail(error, "--all takes at most one --device, for all "
                               "nodes");
    }
    return check_exceptions(check, error) &&
           guest_options_check_nodes(&check->options, most_nodes, error);
}

static char *describe(const Device *device)
{
    const Adapter *adapter = device->adapter;
    const char *model = device_property(device, "model") ?: adapter->models[0];

    return model ? g_strjoin("/", adapter->name, model,
                             device_first_link(device), NULL)
                 : g_strdup(adapter->name);
}

/* With --all, a driver that the kernel lacks is a skip and not an error. */
static bool check_kernel(const Check *check, int node, const Device *device,
                         Trial *trial, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_autoptr(GError) lack = NULL;
    const Kernel *kernel = node_choose_kernel(&check->options, node, error);

    /* The root too is prepared here, once for all boots. */
    if (!kernel ||
        (!check->list && !node_choose_root(&check->options, node, error))) {
        return false;
    }
    if (check->coverage) {
        g_ptr_array_add(parts, (gpointer)&gcov);
    }
    if (!kernel_require(kernel, parts, error)) {
        return false;
    }
    device_add_kernel_parts(device, parts);
    if (check->all && !trial->skip_reason &&
        !kernel_require(kernel, parts, &lack)) {
        trial->skip_reason = g_strdup(lack->message);
    }
    return true;
}

/* Fills in the devices, node by node; gives a need that they do not meet. */
static bool equip(const Check *check, Trial *trial, GStrv specs,
                  const char **unmet, GError **error)
{
    const char *properties = trial->scenario->device;
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();

    for (int node = 0; node < trial->scenario->nodes; node++) {
        g_autoptr(GPtrArray) devices = node_choose_devices(specs, node);

        for (guint i = 0; i < devices->len; i++) {
            const Device *device = devices->pdata[i];
            bool extend = device->adapter && properties;
            g_autofree char *spec =
                g_strdup_printf("%d:%s%s%s", node, device->spec,
                                extend ? "," : "", extend ? properties : "");

            g_strv_builder_add(all, spec);
            if (!device->adapter) {
                continue;
            }
            trial->target = trial->target ?: describe(device);
            *unmet = *unmet ?: scenario_unmet_need(trial->scenario, device);
            if (!check_kernel(check, node, device, trial, error)) {
                return false;
            }
        }
    }
    trial->devices = g_strv_builder_end(all);
    return true;
}

static void insert_by_boot(GPtrArray *trials, Trial *trial)
{
    guint at = trials->len;

    while (at > 0 && !trials_can_share_boot(trials->pdata[at - 1], trial)) {
        at--;
    }
    g_ptr_array_insert(trials, at ? (int)at : -1, trial);
}

static bool add_trial(Check *check, const Scenario *scenario, int round,
                      GStrv specs, GError **error)
{
    Trial *trial = g_new0(Trial, 1);
    const char *unmet = NULL;
    bool equipped;

    trial->scenario = scenario;
    trial->name = check->repeat > 1
                      ? g_strdup_printf("%s.%d", scenario->name, round)
                      : g_strdup(scenario->name);
    equipped = equip(check, trial, specs, &unmet, error);
    if (!equipped || (unmet && !check->only)) {
        trial_free(trial);
        return equipped;
    }
    if (unmet && !trial->skip_reason) {
        trial->skip_reason = g_strdup_printf("needs %s", unmet);
    }
    insert_by_boot(check->trials, trial);
    return true;
}

static bool needs_each_model(const Scenario *scenario, const char *model)
{
    const char *const *needs = (const char *const *)scenario->needs;

    return needs &&
           (g_strv_contains(needs, "models") || g_strv_contains(needs, model));
}

/*
 * A bare --all spares a twin model all but the core scenarios, and runs the
 * slow ones on an adapter's first model, unless they ask for the others.
 */
static bool is_spared(const Check *check, const Scenario *scenario, GStrv specs)
{
    g_autoptr(Device) device = NULL;
    const char *model;

    if (!check->all || check->options.devices || check->only ||
        scenario->is_core) {
        return false;
    }
    device = device_new(specs[0]);
    model = device_property(device, "model");
    if (!model || g_str_equal(model, device->adapter->models[0])) {
        return false;
    }
    return !needs_each_model(scenario, model) &&
           (scenario->is_full ||
            g_strv_contains(device->adapter->twins, model));
}

static bool add_target(Check *check, GStrv specs, GError **error)
{
    for (guint i = 0; i < check->scenarios->len; i++) {
        if (is_spared(check, check->scenarios->pdata[i], specs)) {
            continue;
        }
        for (int round = 1; round <= check->repeat; round++) {
            if (!add_trial(check, check->scenarios->pdata[i], round, specs,
                           error)) {
                return false;
            }
        }
    }
    return true;
}

/* @spec with each of @values for @property, unless it has one already. */
static GStrv vary(const char *spec, const char *property,
                  const char *const *values)
{
    g_autoptr(GStrvBuilder) variants = g_strv_builder_new();
    g_autoptr(Device) device = device_new(spec);

    if (device_property(device, property) || !values[0] || !values[1]) {
        g_strv_builder_add(variants, spec);
        return g_strv_builder_end(variants);
    }
    for (; *values; values++) {
        g_autofree char *variant =
            g_strdup_printf("%s,%s=%s", spec, property, *values);

        g_strv_builder_add(variants, variant);
    }
    return g_strv_builder_end(variants);
}

static bool add_variants(Check *check, const char *spec, GError **error)
{
    g_autoptr(Device) device = device_new(spec);
    g_auto(GStrv) models = NULL;

    if (!device->adapter) {
        return cli_fail(error, "--all: '%s' is not an adapter", spec);
    }
    models = vary(spec, "model", device->adapter->models);
    for (char **model = models; *model; model++) {
        g_auto(GStrv) links = vary(*model, "link", device->adapter->links);

        for (char **link = links; *link; link++) {
            if (!add_target(check, (char *[]){ *link, NULL }, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool is_excepted(const Check *check, const Adapter *adapter)
{
    return check->except &&
           g_strv_contains((const char *const *)check->except, adapter->name);
}

bool check_plan(Check *check, GError **error)
{
    check->trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
    if (!check->all) {
        return add_target(check, check->options.devices, error);
    }
    if (check->options.devices) {
        return add_variants(check, check->options.devices[0], error);
    }
    for (const Adapter *adapter = adapters; adapter->name; adapter++) {
        if (!adapter->is_software && !is_excepted(check, adapter) &&
            !add_variants(check, adapter->name, error)) {
            return false;
        }
    }
    return true;
}
