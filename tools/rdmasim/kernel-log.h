/*
 * Records a kernel's messages and spots its oops, BUG and WARN reports.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_KERNEL_LOG_H
#define RDMASIM_KERNEL_LOG_H

#include <glib.h>
#include <stdio.h>

typedef struct KernelLog {
    char *path;
    FILE *file;
    GStrv ignore;    /* patterns of reports that do not count */
    char *headline;  /* of the first report that counts, or NULL */
    GString *report; /* that report and what followed it */
    bool panicked;
    GQueue recent;
} KernelLog;

/* Takes over @path. */
KernelLog *kernel_log_new(char *path, GStrv ignore);
void kernel_log_free(KernelLog *log);

/* @line is as the console shows it. */
void kernel_log_add_line(KernelLog *log, const char *line);
/* @records is as /dev/kmsg gives them. */
void kernel_log_add_records(KernelLog *log, const char *records, size_t length);

/* Appends the latest lines to @text. */
void kernel_log_append_recent(const KernelLog *log, GString *text);

#endif
