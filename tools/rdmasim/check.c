/*
 * rdmasim check: runs the guest scenarios and gives one verdict.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <signal.h>

#include "check.h"
#include "cli.h"
#include "paths.h"

enum {
    MAX_REPEAT = 10000,
};

static const char summary[] =
    "Runs the scenarios that apply to the adapter and prints TAP.  The status\n"
    "is 0 if they pass, 1 if one fails, and 125 if nothing could be tested.\n"
    "--timeout applies to each boot and each scenario.";

static void check_clear(Check *check)
{
    guest_options_clear(&check->options);
    g_strfreev(check->only);
    g_strfreev(check->except);
    g_free(check->junit);
    g_free(check->coverage);
    g_free(check->results);
    g_free(check->own_scenarios);
    g_clear_pointer(&check->trials, g_ptr_array_unref);
    g_clear_pointer(&check->scenarios, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, check_clear)

static void make_absolute(char **path)
{
    g_autofree char *given = *path;

    *path = given ? g_canonicalize_filename(given, NULL) : NULL;
}

static void parse(Check *check, int argc, char **argv)
{
    const GOptionEntry entries[] = {
        { "all", 0, 0, G_OPTION_ARG_NONE, &check->all,
          "Every adapter, model, link type and scenario", NULL },
        { "except", 0, 0, G_OPTION_ARG_STRING_ARRAY, &check->except,
          "Leave this adapter out of --all", "ADAPTER" },
        { "only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &check->only,
          "Only these scenarios; * and ? match", "NAME,..." },
        { "repeat", 0, 0, G_OPTION_ARG_INT, &check->repeat,
          "Run each scenario N times", "N" },
        { "jobs", 'j', 0, G_OPTION_ARG_INT, &check->jobs,
          "Run N boots at once (default 1)", "N" },
        { "junit", 0, 0, G_OPTION_ARG_FILENAME, &check->junit,
          "Also write JUnit XML", "FILE" },
        { "results", 0, 0, G_OPTION_ARG_FILENAME, &check->results,
          "Where failures' logs go (default rdmasim-results/TIME)", "DIR" },
        { "coverage", 0, 0, G_OPTION_ARG_FILENAME, &check->coverage,
          "Export a gcov kernel's data", "DIR" },
        { "scenarios", 0, 0, G_OPTION_ARG_FILENAME, &check->own_scenarios,
          "Run this folder's scenarios instead", "DIR" },
        { "list", 0, 0, G_OPTION_ARG_NONE, &check->list,
          "Only list what would run", NULL },
        { "verbose", 0, 0, G_OPTION_ARG_NONE, &check->verbose,
          "Show all output, and times", NULL },
        { 0 },
    };

    check->repeat = check->jobs = 1;
    guest_options_parse(&check->options, &argc, &argv, NULL, summary, entries);
    if (argc > 1) {
        cli_message("check takes no operand; did you mean --only %s?", argv[1]);
        exit(EXIT_USAGE);
    }
    if (check->repeat < 1 || check->repeat > MAX_REPEAT) {
        cli_message("--repeat must be from 1 to %d", MAX_REPEAT);
        exit(EXIT_USAGE);
    }
    if (check->jobs < 1 || check->jobs > MAX_JOBS) {
        cli_message("--jobs must be from 1 to %d", MAX_JOBS);
        exit(EXIT_USAGE);
    }
    make_absolute(&check->coverage);
    make_absolute(&check->own_scenarios);
    if (!check->results) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();

        check->results =
            g_date_time_format(now, "rdmasim-results/%F-%H%M%S.%f");
    }
}

static bool load(Check *check, GError **error)
{
    g_autofree char *installed = path_in_home("guest-files/scenarios");

    check->scenarios = scenarios_load(check->own_scenarios ?: installed, error);
    return check->scenarios && check_select(check, error);
}

/* A boot that failed left none, so any number may be the first. */
static bool has_coverage(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    const char *name;

    while (folder && (name = g_dir_read_name(folder))) {
        if (g_pattern_match_simple("boot*-node*", name)) {
            return true;
        }
    }
    return false;
}

/* A bad path shows at once, and an earlier run's verdict never survives. */
static bool prepare_outputs(const Check *check, GError **error)
{
    if (check->junit) {
        g_autofree char *folder = g_path_get_dirname(check->junit);

        g_mkdir_with_parents(folder, 0777);
        if (!g_file_set_contents_full(check->junit, "", 0,
                                      G_FILE_SET_CONTENTS_NONE, 0666, error)) {
            return false;
        }
    }
    if (check->coverage && has_coverage(check->coverage)) {
        return cli_fail(error, "%s holds an earlier run's coverage",
                        check->coverage);
    }
    return !check->coverage ||
           g_mkdir_with_parents(check->coverage, 0777) == 0 ||
           cli_fail(error, "cannot make %s: %s", check->coverage,
                    g_strerror(errno));
}

static int list_trials(const Check *check)
{
    for (guint i = 0; i < check->trials->len; i++) {
        const Trial *trial = check->trials->pdata[i];

        if (!trial->skip_reason) {
            printf("%s %s\n", trial->target, trial->name);
        } else if (check->only) {
            cli_message("%s %s would be skipped: %s", trial->target,
                        trial->name, trial->skip_reason);
        }
    }
    return EXIT_SUCCESS;
}

static int conclude(Check *check, bool complete)
{
    const unsigned *counts = check->report.counts;
    g_autoptr(GError) error = NULL;

    if (!complete) {
        printf("Bail out! %s\n",
               check->signal ? "Interrupted." : "The guests did not start.");
    }
    if (!report_finish(&check->report, check->junit, &error)) {
        cli_message("%s", error->message);
        return EXIT_FAILURE;
    }
    if (check->signal) {
        signal(check->signal, SIG_DFL);
        raise(check->signal);
    }
    if (counts[VERDICT_FAILED]) {
        return EXIT_FAILURE;
    }
    if (complete && !counts[VERDICT_PASSED]) {
        cli_message("no scenario applies, so nothing was tested");
    }
    return complete && counts[VERDICT_PASSED] ? EXIT_SUCCESS : EXIT_UNTESTED;
}

int check_main(int argc, char **argv)
{
    g_auto(Check) check = { 0 };
    g_autoptr(GError) error = NULL;

    parse(&check, argc, argv);
    if (!load(&check, &error) ||
        (!check.list && !prepare_outputs(&check, &error))) {
        cli_message("%s", error->message);
        return EXIT_USAGE;
    }
    if (!check_plan(&check, &error)) {
        const Result result = { "rdmasim", "preparation", VERDICT_UNTESTED,
                                error->message, .output = "" };

        cli_message("%s", error->message);
        if (check.list) {
            return EXIT_UNTESTED;
        }
        report_start(&check.report, 1, check.verbose);
        report_add(&check.report, 1, &result);
        return conclude(&check, false);
    }
    if (check.list) {
        return list_trials(&check);
    }
    report_start(&check.report, check.trials->len, check.verbose);
    return conclude(&check, check_run(&check));
}
