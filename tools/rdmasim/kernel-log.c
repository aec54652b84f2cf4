/*
 * Records a kernel's messages and spots its oops, BUG and WARN reports.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "kernel-log.h"

#define PANIC "Kernel panic"

enum {
    RECENT_LINES = 20,
    REPORT_BYTES = 16 * 1024,
};

/* How the first line of each kind of report starts. */
static const char *const report_starts[] = {
    "BUG:",
    "WARNING:",
    "Oops:",
    "UBSAN:",
    "kernel BUG at",
    "watchdog: BUG:",
    "general protection fault",
    "divide error:",
    "invalid opcode:",
    "stack segment:",
    "PANIC:",
    PANIC,
};

KernelLog *kernel_log_new(char *path, GStrv ignore)
{
    KernelLog *log = g_new0(KernelLog, 1);

    log->path = path;
    log->file = fopen(path, "we");
    if (log->file) {
        setlinebuf(log->file);
    }
    log->ignore = ignore;
    log->report = g_string_new(NULL);
    return log;
}

void kernel_log_free(KernelLog *log)
{
    g_clear_pointer(&log->file, fclose);
    g_queue_clear_full(&log->recent, g_free);
    g_string_free(log->report, true);
    g_free(log->headline);
    g_free(log->path);
    g_free(log);
}

/* Skips "[time]" and "[caller]". */
static const char *message_of(const char *line)
{
    while (*line == '[' && strchr(line, ']')) {
        line = strchr(line, ']') + 1;
    }
    return line + (*line == ' ');
}

static bool starts_report(const char *message)
{
    for (size_t i = 0; i < G_N_ELEMENTS(report_starts); i++) {
        if (g_str_has_prefix(message, report_starts[i])) {
            return true;
        }
    }
    return false;
}

/* A WARN prints its own text just before the headline. */
static bool is_ignored(KernelLog *log, const char *message)
{
    const char *before = message_of(g_queue_peek_tail(&log->recent) ?: "");

    if (!g_str_has_prefix(message, "WARNING:") || starts_report(before)) {
        before = message;
    }
    for (char **pattern = log->ignore; pattern && *pattern; pattern++) {
        if (g_regex_match_simple(*pattern, message, G_REGEX_RAW, 0) ||
            g_regex_match_simple(*pattern, before, G_REGEX_RAW, 0)) {
            return true;
        }
    }
    return false;
}

void kernel_log_add_line(KernelLog *log, const char *line)
{
    /* A panic may interrupt a line that a program is writing. */
    const char *panic = strstr(line, PANIC " - not syncing");
    const char *message = panic ?: message_of(line);

    if (log->file) {
        fprintf(log->file, "%s\n", line);
    }
    log->panicked |= panic != NULL;
    if (!log->headline && starts_report(message) &&
        (panic || !is_ignored(log, message))) {
        const char *before = g_queue_peek_tail(&log->recent);

        log->headline = g_strdup(message);
        if (before) {
            g_string_append_printf(log->report, "%s\n", before);
        }
    }
    if (log->headline && log->report->len < REPORT_BYTES) {
        g_string_append_printf(log->report, "%s\n", line);
    }
    g_queue_push_tail(&log->recent, g_strdup(line));
    if (log->recent.length > RECENT_LINES) {
        g_free(g_queue_pop_head(&log->recent));
    }
}

/* "LEVEL,SEQUENCE,MICROSECONDS,FLAGS;TEXT", then indented detail lines */
static void add_record(KernelLog *log, const char *record)
{
    g_auto(GStrv) fields = g_strsplit(record, ",", 4);
    const char *text = strchr(record, ';');
    g_autoptr(GString) message = NULL;
    g_auto(GStrv) lines = NULL;
    double seconds;

    if (*record == ' ' || !text || g_strv_length(fields) < 4) {
        return;
    }
    seconds = g_ascii_strtod(fields[2], NULL) / G_USEC_PER_SEC;
    message = g_string_new(text + 1);
    g_string_replace(message, "\\x0a", "\n", 0);
    lines = g_strsplit(message->str, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *stamped =
            g_strdup_printf("[%12.6f] %s", seconds, *line);

        kernel_log_add_line(log, stamped);
    }
}

void kernel_log_add_records(KernelLog *log, const char *records, size_t length)
{
    g_autofree char *text = g_strndup(records, length);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line; line++) {
        add_record(log, *line);
    }
}

void kernel_log_append_recent(const KernelLog *log, GString *text)
{
    for (const GList *line = log->recent.head; line; line = line->next) {
        g_string_append_printf(text, "%s\n", (const char *)line->data);
    }
}
