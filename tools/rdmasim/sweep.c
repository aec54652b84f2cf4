/*
 * rdmasim sweep: fails each firmware command of a driver load in turn.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli.h"
#include "cluster-debug.h"
#include "inject.h"
#include "table.h"
#include "tracer.h"

enum {
    DEFAULT_CALLS = 3,
    LOAD_TIMEOUT_SECONDS = 120,
};

static const char summary[] =
    "Loads the driver once to learn which firmware commands that takes, then\n"
    "loads it again for each of them, with that command failing.  The status\n"
    "is 1 if the driver leaked objects, broke a rule, crashed or hung.";

/* The driver's probe may fail while loading its module succeeds. */
static const char load_script[] = "rdmasim-up --load-only\n"
                                  "set -- /sys/class/infiniband/*\n"
                                  "test -e \"$1\" && echo yes || echo no";

typedef enum Outcome {
    UNWOUND,
    TOLERATED,
    NOT_REACHED,
    /* Those from here on are findings. */
    LEAKED,
    BROKE_RULE,
    CRASHED,
    HUNG,
    OUTCOME_COUNT,
} Outcome;

static const char *const outcome_names[OUTCOME_COUNT] = {
    "unwound", "tolerated", "unreached", "leaked", "misused", "crashed", "hung",
};

typedef struct Sweep {
    GuestOptions options;
    GStrv only;
    char *status;
    int calls;
    gboolean all;

    Cluster *cluster;
    FILE *discard;
    json_t *counts; /* each command's calls, in the order of the first */
    unsigned totals[OUTCOME_COUNT];
} Sweep;

/* What one load and unload of the driver came to. */
typedef struct Trial {
    Outcome outcome;
    GString *detail;
} Trial;

static bool boot(Sweep *sweep)
{
    g_autoptr(GPtrArray) endpoints = NULL;

    sweep->cluster = cluster_new(&sweep->options);
    if (!cluster_start(sweep->cluster)) {
        return false;
    }
    sweep->cluster->out = sweep->cluster->err = sweep->discard;
    endpoints = cluster_endpoints(sweep->cluster);
    if (endpoints->len != 1) {
        cluster_fail(sweep->cluster, "a sweep needs one simulated adapter");
    }
    return endpoints->len == 1;
}

static Node *node_of(const Sweep *sweep)
{
    return sweep->cluster->nodes->pdata[0];
}

/* The reply's rows; none after failing the cluster. */
static json_t *ask(Sweep *sweep, json_t *request)
{
    g_autoptr(GError) error = NULL;
    json_t *rows =
        endpoints_get_rows(node_of(sweep)->endpoints, request, &error);

    if (!rows) {
        cluster_fail(sweep->cluster, "%s", error->message);
    }
    return rows ?: json_array();
}

static bool run_script(Sweep *sweep, const char *title, const char *script)
{
    const char *argv[] = { "sh", "-c", script, NULL };
    const Job job = { .title = title, .argv = argv };

    cluster_limit_job(sweep->cluster, LOAD_TIMEOUT_SECONDS);
    return cluster_is_clean(sweep->cluster) &&
           cluster_run(sweep->cluster, &job);
}

/* Whether the driver registered an RDMA device. */
static bool load(Sweep *sweep)
{
    return run_script(sweep, "loading the driver", load_script) &&
           g_str_has_prefix(node_of(sweep)->last_line->str, "yes");
}

static void find_leftovers(Sweep *sweep, gint64 start, Trial *trial)
{
    g_autoptr(json_t) objects = ask(sweep, request_for_table("objects"));
    g_autoptr(json_t) reasons = ask(sweep, request_for_table("reasons"));

    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *row = json_array_get(objects, i);
        g_autofree char *left =
            g_strdup_printf("%s: %lld", rdma_json_member(row, "kind"),
                            json_integer_value(json_object_get(row, "count")));

        rdma_list_add(trial->detail, left);
        trial->outcome = LEAKED;
    }
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const json_t *row = json_array_get(reasons, i);
        const char *rule = rdma_json_member(row, "rule");

        if (*rule && record_time(row) >= start * RDMA_US) {
            rdma_list_add(trial->detail, rdma_json_member(row, "text"));
            if (g_str_equal(rule, rdma_rule_name(RDMA_RULE_LEAKED_OBJECT))) {
                trial->outcome = LEAKED;
            } else if (trial->outcome != LEAKED) {
                trial->outcome = BROKE_RULE;
            }
            break;
        }
    }
}

static void unload(Sweep *sweep, gint64 start, Trial *trial)
{
    if (run_script(sweep, "unloading the driver", "rdmasim-down")) {
        find_leftovers(sweep, start, trial);
    }
    if (!cluster_is_clean(sweep->cluster)) {
        bool timed_out = sweep->cluster->timeout > 0 && !sweep->cluster->timer;

        cluster_stop(sweep->cluster);
        trial->outcome =
            timed_out && !node_crash(node_of(sweep)) ? HUNG : CRASHED;
        g_string_assign(trial->detail, sweep->cluster->failure);
    }
}

static void count_call(json_t *record, void *opaque)
{
    Sweep *sweep = opaque;
    const char *name = rdma_json_member(record, "name");

    if (g_str_equal(rdma_json_member(record, "kind"), "lost")) {
        cluster_fail(sweep->cluster, "part of the driver's load was not seen");
    } else if (g_str_equal(rdma_json_member(record, "side"), "request")) {
        json_object_set_new(
            sweep->counts, name,
            json_integer(
                json_integer_value(json_object_get(sweep->counts, name)) + 1));
    }
}

static char *filter_for(GStrv only)
{
    g_autofree char *joined = only ? g_strjoinv(",", only) : g_strdup("any");
    GString *filter = g_string_new(joined);

    g_string_replace(filter, ",", " command=", 0);
    return g_string_free(g_string_prepend(filter, "command="), false);
}

/* A load without faults, which must go well for the others to mean anything. */
static bool learn(Sweep *sweep)
{
    Cluster *cluster = sweep->cluster;
    Tracer *tracer = tracer_new(count_call, sweep);
    g_autofree char *filter = filter_for(sweep->only);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) detail = g_string_new(NULL);
    Trial trial = { TOLERATED, detail };
    gint64 start = g_get_monotonic_time();

    if (!tracer_add(tracer, node_of(sweep)->endpoints->pdata[0], filter,
                    &error)) {
        cluster_fail(cluster, "--only: %s", error->message);
    } else if (!load(sweep)) {
        cluster_fail(cluster, "the driver does not load even without a fault");
    }
    tracer_catch_up(tracer);
    tracer_finish(tracer);
    unload(sweep, start, &trial);
    if (trial.outcome != TOLERATED) {
        cluster_fail(cluster, "without any fault, the driver %s: %s",
                     outcome_names[trial.outcome], detail->str);
    } else if (!json_object_size(sweep->counts)) {
        cluster_fail(cluster, "loading the driver takes no such command");
    }
    return !cluster->failure;
}

static void print_row(const char *command, const char *call,
                      const char *outcome, const char *detail)
{
    g_autofree char *row =
        g_strdup_printf("%-18s %-9s %-10s %s", command, call, outcome, detail);

    puts(g_strchomp(row));
    fflush(stdout);
}

static int first_row(const json_t *rows, const char *column)
{
    return (int)json_integer_value(
        json_object_get(json_array_get(rows, 0), column));
}

/* False if the sweep cannot go on. */
static bool try_call(Sweep *sweep, const char *name, int nth, int count)
{
    g_autofree char *fault =
        g_strdup_printf("fail-command %s nth=%d %s%s", name, nth,
                        sweep->status ? "status=" : "", sweep->status ?: "");
    g_autofree char *call = g_strdup_printf("%d/%d", nth, count);
    g_autoptr(GString) detail = g_string_new(NULL);
    g_autoptr(json_t) injected = NULL;
    g_autoptr(json_t) cleared = NULL;
    Trial trial = { .detail = detail };
    gint64 start;

    if (sweep->cluster->failure) {
        cluster_free(sweep->cluster);
        if (!boot(sweep)) {
            return false;
        }
    }
    start = g_get_monotonic_time();
    injected = ask(sweep, inject_request((char *[]){ fault, NULL }));
    if (sweep->cluster->failure) {
        return false;
    }
    trial.outcome = load(sweep) ? TOLERATED : UNWOUND;
    cleared = ask(sweep, clear_request(first_row(injected, "id")));
    if (!first_row(cleared, "fired")) {
        trial.outcome = NOT_REACHED;
    }
    unload(sweep, start, &trial);
    if (sweep->cluster->signal) {
        return false;
    }
    sweep->totals[trial.outcome]++;
    print_row(name, call, outcome_names[trial.outcome], detail->str);
    fputs(sweep->cluster->evidence->str, stderr);
    return true;
}

/* The calls that are tried spread evenly from the first to the last. */
static bool try_all(Sweep *sweep, unsigned *untried)
{
    const char *name;
    json_t *value;

    print_row("COMMAND", "CALL", "DRIVER", "DETAIL");
    json_object_foreach(sweep->counts, name, value) {
        int count = (int)json_integer_value(value);
        int tries = sweep->all ? count : MIN(count, sweep->calls);

        for (int i = 0; i < tries; i++) {
            if (!try_call(sweep, name, 1 + i * (count - 1) / MAX(tries - 1, 1),
                          count)) {
                return false;
            }
        }
        *untried += count - tries;
    }
    return true;
}

static int conclude(const Sweep *sweep, unsigned untried)
{
    g_autoptr(GString) totals = g_string_new(NULL);
    bool found = false;

    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        g_autofree char *total = g_strdup_printf(
            "%u %s", sweep->totals[outcome], outcome_names[outcome]);

        rdma_list_add(totals, total);
        found |= outcome >= LEAKED && sweep->totals[outcome];
    }
    printf("\n%zu commands: %s\n", json_object_size(sweep->counts),
           totals->str);
    if (untried) {
        printf("%u more calls of these commands were not tried; see --all\n",
               untried);
    }
    return conclude_output(NULL) || found;
}

int sweep_main(int argc, char **argv)
{
    Sweep sweep = { .calls = DEFAULT_CALLS, .counts = json_object() };
    const GOptionEntry entries[] = {
        { "only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &sweep.only,
          "Only these commands; * and ? match", "NAME,..." },
        { "calls", 0, 0, G_OPTION_ARG_INT, &sweep.calls,
          "Calls of each command to try (default 3)", "N" },
        { "all", 0, 0, G_OPTION_ARG_NONE, &sweep.all, "Try every call", NULL },
        { "status", 0, 0, G_OPTION_ARG_FILENAME, &sweep.status,
          "Status to fail with (default: an internal error)", "STATUS" },
        { 0 },
    };
    g_autoptr(GError) error = NULL;
    unsigned untried = 0;
    int status;

    guest_options_parse(&sweep.options, &argc, &argv, NULL, summary, entries);
    if (argc > 1 || sweep.calls < 1 || sweep.options.nodes > 1 ||
        !guest_options_check_nodes(&sweep.options, 1, &error)) {
        cli_message("a sweep takes one node, no operand, and --calls from 1");
        return EXIT_USAGE;
    }
    sweep.options.nodes = 1;
    sweep.options.no_load = true;
    sweep.discard = fopen("/dev/null", "we");
    if (boot(&sweep) && learn(&sweep) && try_all(&sweep, &untried)) {
        cluster_free(sweep.cluster);
        status = conclude(&sweep, untried);
    } else {
        status = cluster_conclude(sweep.cluster);
    }
    fclose(sweep.discard);
    json_decref(sweep.counts);
    g_strfreev(sweep.only);
    g_free(sweep.status);
    guest_options_clear(&sweep.options);
    return status;
}
