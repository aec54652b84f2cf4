/*
 * What the parts of rdmasim check share.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_CHECK_H
#define RDMASIM_CHECK_H

#include "cluster.h"
#include "report.h"
#include "scenario.h"

enum {
    MAX_JOBS = 256,
};

/* One scenario on one choice of devices. */
typedef struct Trial {
    const Scenario *scenario;
    char *target; /* such as "mlx4-sim/cx3/ib" */
    char *name;
    GStrv devices;
    char *skip_reason; /* if it cannot run at all */
    bool is_taken;     /* by a boot */
    GVariant *outcome; /* until its turn in the report */
} Trial;

typedef struct Check {
    GuestOptions options;
    gboolean all;
    gboolean list;
    gboolean verbose;
    int repeat;
    int jobs;
    GStrv only;
    GStrv except;
    char *junit;
    char *coverage;
    char *results;
    char *own_scenarios;

    GPtrArray *scenarios;
    GPtrArray *trials; /* those that can share a boot are adjacent */
    Report report;
    int signal;
} Check;

/* check-plan.c */
bool check_select(Check *check, GError **error);
bool check_plan(Check *check, GError **error);
bool trials_can_share_boot(const Trial *a, const Trial *b);

/*
 * check-boot.c: runs the trials from @first to before @end in one boot, as far
 * as the first failure, and gives @sink their results in that order.
 */
typedef void ResultSink(const Result *result, void *opaque);
void check_boot(const Check *check, unsigned number, guint first, guint end,
                ResultSink *sink, void *opaque);

/* check-run.c: returns false if it had to give up. */
bool check_run(Check *check);

#endif
