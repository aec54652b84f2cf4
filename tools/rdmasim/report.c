/*
 * Test results, as TAP on standard output and as JUnit XML.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>

#include "report.h"

enum {
    TAP_OUTPUT_LINES = 100,
    JUNIT_OUTPUT_BYTES = 64 * 1024,
    FIRST_NON_CHARACTER = 0xfffe,
    LAST_NON_CHARACTER = 0xffff,
};

static const char *const junit_elements[VERDICT_COUNT] = {
    [VERDICT_FAILED] = "failure",
    [VERDICT_SKIPPED] = "skipped",
    [VERDICT_UNTESTED] = "error",
};

void report_start(Report *report, unsigned planned, bool verbose)
{
    *report = (Report){ .verbose = verbose,
                        .start = g_get_monotonic_time(),
                        .cases = g_string_new(NULL) };
    printf("TAP version 13\n1..%u\n", planned);
    fflush(stdout);
}

static void print_comment(const char *text, unsigned last_lines)
{
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    unsigned count = g_strv_length(lines);

    for (unsigned i = count - MIN(count, last_lines); i < count; i++) {
        if (*lines[i]) {
            printf("# %s\n", lines[i]);
        }
    }
}

static void print_tap(const Report *report, unsigned number,
                      const Result *result)
{
    bool ok =
        result->verdict == VERDICT_PASSED || result->verdict == VERDICT_SKIPPED;
    g_autofree char *title = g_strjoin(" ", result->suite, result->name, NULL);

    printf("%sok %u - %s", ok ? "" : "not ", number,
           g_strdelimit(title, "#\r\n", '_'));
    if (result->verdict == VERDICT_SKIPPED) {
        g_autofree char *reason = g_strdup(result->reason);

        printf(" # SKIP %s", g_strdelimit(reason, "\r\n", ' '));
    }
    putchar('\n');
    if (!ok || report->verbose) {
        print_comment(result->output,
                      report->verbose ? G_MAXUINT : TAP_OUTPUT_LINES);
    }
    if (!ok) {
        print_comment(result->reason, G_MAXUINT);
    } else if (report->verbose) {
        printf("# took %.1f s\n", result->seconds);
    }
    if (result->logs && *result->logs) {
        printf("# the logs are in %s\n", result->logs);
    }
    fflush(stdout);
}

/* XML has no way to write control characters or broken UTF-8. */
static char *xml_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) clean = g_string_new(NULL);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        bool allowed = c >= ' '
                           ? c < FIRST_NON_CHARACTER || c > LAST_NON_CHARACTER
                           : c == '\n' || c == '\t';

        g_string_append_unichar(clean, allowed ? c : '?');
    }
    return g_markup_escape_text(clean->str, -1);
}

static void add_case(GString *xml, const Result *result)
{
    size_t length = strlen(result->output);
    g_autofree char *suite = xml_text(result->suite);
    g_autofree char *name = xml_text(result->name);
    g_autofree char *reason = xml_text(result->reason ?: "");
    g_autofree char *output =
        xml_text(result->output + length - MIN(length, JUNIT_OUTPUT_BYTES));

    g_string_append_printf(
        xml, "<testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">\n", suite,
        name, result->seconds);
    if (junit_elements[result->verdict]) {
        g_string_append_printf(xml, "<%s message=\"%s\"/>\n",
                               junit_elements[result->verdict], reason);
    }
    g_string_append_printf(xml, "<system-out>%s</system-out>\n</testcase>\n",
                           output);
}

void report_add(Report *report, unsigned number, const Result *result)
{
    report->total++;
    report->counts[result->verdict]++;
    print_tap(report, number, result);
    add_case(report->cases, result);
}

bool report_finish(Report *report, const char *junit_path, GError **error)
{
    const unsigned *counts = report->counts;
    double seconds =
        (double)(g_get_monotonic_time() - report->start) / G_USEC_PER_SEC;
    g_autofree char *xml = g_strdup_printf(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "<testsuite name=\"rdmasim\" tests=\"%u\" failures=\"%u\" "
        "errors=\"%u\" skipped=\"%u\" time=\"%.3f\">\n"
        "%s</testsuite>\n</testsuites>\n",
        report->total, counts[VERDICT_FAILED], counts[VERDICT_UNTESTED],
        counts[VERDICT_SKIPPED], seconds, report->cases->str);

    printf("# %u passed, %u failed, %u skipped in %.0f s\n",
           counts[VERDICT_PASSED],
           counts[VERDICT_FAILED] + counts[VERDICT_UNTESTED],
           counts[VERDICT_SKIPPED], seconds);
    fflush(stdout);
    g_string_free(report->cases, true);
    /* Written in place, since the path may be a link or /dev/stderr. */
    return !junit_path ||
           g_file_set_contents_full(junit_path, xml, -1,
                                    G_FILE_SET_CONTENTS_NONE, 0666, error);
}
