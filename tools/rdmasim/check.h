/*
 * What the parts of rdmasim check share.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_CHECK_H
#define RDMASIM_CHECK_H

#include "cluster.h"
#include "report.h"
#include "scenario.h"

/* One scenario on one choice of devices. */
typedef struct Trial {
    const Scenario *scenario;
    char *target; /* such as "mlx4-sim/cx3/ib" */
    char *name;
    GStrv devices;
    char *skip_reason; /* if it cannot run at all */
} Trial;

typedef struct Check {
    GuestOptions options;
    gboolean all;
    gboolean list;
    gboolean verbose;
    int repeat;
    GStrv only;
    char *junit;
    char *coverage;
    char *results;
    char *own_scenarios;

    GPtrArray *scenarios;
    GPtrArray *trials; /* those that can share a boot are adjacent */
    Report report;
    unsigned boots;
    int signal;
} Check;

/* check-plan.c */
bool check_select(Check *check, GError **error);
bool check_plan(Check *check, GError **error);
bool trials_can_share_boot(const Trial *a, const Trial *b);

/* check-run.c: returns false if it had to give up. */
bool check_run(Check *check);

#endif
