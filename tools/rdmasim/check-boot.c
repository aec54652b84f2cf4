/*
 * Runs trials in one boot, and keeps the evidence of failures.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "check.h"
#include "cli.h"
#include "node.h"

enum {
    OUTPUT_BYTES = 8 * 1024 * 1024, /* the latest are kept */
    COVERAGE_TIMEOUT_SECONDS = 600,
};

/* The guests of one boot. */
typedef struct Boot {
    const Check *check;
    unsigned number;
    ResultSink *sink;
    void *opaque;
    GuestOptions options; /* owns only append, qemu_args and shares */
    Cluster *cluster;
    GString *output; /* of the current trial */
    FILE *stream;    /* that appends to it */
} Boot;

static ssize_t collect_output(void *opaque, const char *data, size_t length)
{
    GString *output = opaque;

    if (output->len > OUTPUT_BYTES) {
        g_string_erase(output, 0, OUTPUT_BYTES / 2);
    }
    for (size_t i = 0; i < length; i++) {
        g_string_append_c(output, data[i] ?: '?');
    }
    return (ssize_t)length;
}

/* The strings of @list between @first and @second, which may be NULL. */
static GStrv extend(const char *first, GStrv list, const char *second)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();

    g_strv_builder_add_many(all, first, NULL);
    if (list) {
        g_strv_builder_addv(all, (const char **)list);
    }
    g_strv_builder_add_many(all, second, NULL);
    return g_strv_builder_end(all);
}

static void boot_start(Boot *boot, const Trial *trial)
{
    const Check *check = boot->check;
    const Scenario *scenario = trial->scenario;
    GuestOptions *options = &boot->options;

    *options = check->options;
    options->strict = true;
    options->keep_last_packets = true;
    options->nodes = scenario->nodes;
    options->devices = trial->devices;
    options->append = extend(scenario->append, options->append, NULL);
    options->qemu_args = extend(scenario->qemu_arg, options->qemu_args, NULL);
    options->shares =
        extend(check->own_scenarios, options->shares, check->coverage);
    options->memory = options->memory ?: scenario->memory;
    options->cpus = MAX(options->cpus, scenario->cpus);
    options->no_wait |= scenario->no_wait;

    boot->output = g_string_new(NULL);
    boot->stream = fopencookie(
        boot->output, "w", (cookie_io_functions_t){ .write = collect_output });
    boot->cluster = cluster_new(options);
    boot->cluster->out = boot->cluster->err = boot->stream;
    cluster_start(boot->cluster);
}

static void boot_end(Boot *boot)
{
    g_clear_pointer(&boot->cluster, cluster_free);
    fclose(boot->stream);
    g_string_free(boot->output, true);
    g_strfreev(boot->options.append);
    g_strfreev(boot->options.qemu_args);
    g_strfreev(boot->options.shares);
}

static void run_scenario(Boot *boot, const Scenario *scenario)
{
    g_autofree char *script = g_strdup_printf(
        "%s/%s.sh", boot->check->own_scenarios ?: GUEST_FILES "/scenarios",
        scenario->name);
    const char *argv[] = { "bash", script, NULL };
    const char *env[] = { "RDMASIM_CHECKS=" GUEST_FILES, NULL };
    const Job job = { "the scenario", argv,
                      boot->check->own_scenarios ?: GUEST_FILES, env,
                      .may_skip = true };

    cluster_sweep(boot->cluster);
    cluster_limit_job(boot->cluster, scenario->timeout);
    cluster_run(boot->cluster, &job);
}

static void export_coverage(Boot *boot)
{
    g_autofree char *prefix =
        g_strdup_printf("%s/boot%u-node", boot->check->coverage, boot->number);
    const char *argv[] = { "bash", "-c", "rdmasim-coverage \"$0$RDMASIM_NODE\"",
                           prefix, NULL };
    const Job job = { "exporting the coverage", argv, .is_setup = true };

    cluster_set_timeout(boot->cluster, COVERAGE_TIMEOUT_SECONDS);
    cluster_run(boot->cluster, &job);
}

static bool save_text(const char *folder, const char *name, const char *text,
                      GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_set_contents(path, text, -1, error);
}

/* Whatever else records a run need only leave a .log or .pcap file there. */
static bool save_logs(const RunDir *dir, const char *folder, GError **error)
{
    g_autoptr(GDir) files = g_dir_open(dir->path, 0, NULL);
    const char *name;

    while (files && (name = g_dir_read_name(files))) {
        g_autoptr(GFile) from =
            g_file_new_build_filename(dir->path, name, NULL);
        g_autoptr(GFile) to = g_file_new_build_filename(folder, name, NULL);

        if ((g_str_has_suffix(name, ".log") || strstr(name, ".pcap")) &&
            !g_file_copy(from, to, G_FILE_COPY_OVERWRITE, NULL, NULL, NULL,
                         error)) {
            return false;
        }
    }
    return true;
}

/* Returns the folder, or NULL. */
static char *keep_evidence(const Boot *boot, const Trial *trial)
{
    const Cluster *cluster = boot->cluster;
    g_autofree char *name = g_strjoin("-", trial->target, trial->name, NULL);
    g_autofree char *folder = g_build_filename(
        boot->check->results, g_strdelimit(name, "/", '-'), NULL);
    g_autofree char *reason =
        g_strconcat(cluster->failure, "\n", cluster->evidence->str, NULL);
    g_autoptr(GError) error = NULL;

    g_mkdir_with_parents(folder, 0777);
    if (save_text(folder, "reason.txt", reason, &error) &&
        save_text(folder, "output.txt", boot->output->str, &error) &&
        (!cluster->dir || save_logs(cluster->dir, folder, &error))) {
        return g_steal_pointer(&folder);
    }
    cli_message("cannot keep the logs: %s", error->message);
    return NULL;
}

static void report_trial(Boot *boot, const Trial *trial, const char *skipped,
                         gint64 start)
{
    const Cluster *cluster = boot->cluster;
    g_autofree char *output =
        g_strconcat(boot->output->str, cluster->evidence->str, NULL);
    g_autofree char *logs =
        cluster->failure ? keep_evidence(boot, trial) : NULL;
    Result result = {
        trial->target,
        trial->name,
        skipped ? VERDICT_SKIPPED : VERDICT_PASSED,
        cluster->failure ?: skipped,
        output,
        (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC,
        logs,
    };

    if (cluster->failure) {
        result.verdict = cluster->status == EXIT_UNTESTED ? VERDICT_UNTESTED
                                                          : VERDICT_FAILED;
    }
    boot->sink(&result, boot->opaque);
}

/* The same boot would fail again, perhaps after a long wait each time. */
static void fail_rest_of_boot(Boot *boot, guint count)
{
    const Result result = { .verdict = VERDICT_FAILED,
                            .reason = boot->cluster->failure };

    while (count--) {
        boot->sink(&result, boot->opaque);
    }
}

void check_boot(const Check *check, unsigned number, guint first, guint end,
                ResultSink *sink, void *opaque)
{
    gint64 start = g_get_monotonic_time();
    Boot boot = {
        .check = check, .number = number, .sink = sink, .opaque = opaque
    };
    bool came_up;

    boot_start(&boot, check->trials->pdata[first]);
    came_up = cluster_is_clean(boot.cluster);
    for (guint i = first; !boot.cluster->stopping; i++) {
        const Trial *trial = check->trials->pdata[i];
        bool is_last = i + 1 == end;
        g_autofree char *skipped = NULL;

        if (came_up) {
            run_scenario(&boot, trial->scenario);
            skipped = g_strdup(boot.cluster->skip_reason);
        }
        if (is_last && check->coverage && cluster_is_clean(boot.cluster)) {
            export_coverage(&boot);
        }
        /* Stopping can fail too, so it comes before the last verdict. */
        if (is_last || !cluster_is_clean(boot.cluster)) {
            cluster_stop(boot.cluster);
        }
        report_trial(&boot, trial, skipped, start);
        g_string_truncate(boot.output, 0);
        start = g_get_monotonic_time();
    }
    if (!came_up && boot.cluster->status == EXIT_FAILURE &&
        !boot.cluster->signal) {
        fail_rest_of_boot(&boot, end - first - 1);
    }
    boot_end(&boot);
}
