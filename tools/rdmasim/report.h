/*
 * Test results, as TAP on standard output and as JUnit XML.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_REPORT_H
#define RDMASIM_REPORT_H

#include <glib.h>

typedef enum Verdict {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_SKIPPED,
    VERDICT_UNTESTED, /* the guests never got as far as the driver */
    VERDICT_COUNT,
} Verdict;

typedef struct Result {
    const char *suite;
    const char *name;
    Verdict verdict;
    const char *reason; /* unless it passed */
    const char *output;
    double seconds;
    const char *logs; /* the folder of a failure's, if any */
} Result;

typedef struct Report {
    bool verbose;
    unsigned total;
    unsigned counts[VERDICT_COUNT];
    gint64 start;
    GString *cases;
} Report;

void report_start(Report *report, unsigned planned, bool verbose);
/* @number is its place in the plan, from 1. */
void report_add(Report *report, unsigned number, const Result *result);
/* @junit_path may be NULL.  Frees what the report holds. */
bool report_finish(Report *report, const char *junit_path, GError **error);

#endif
