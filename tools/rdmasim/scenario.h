/*
 * A guest test: a script whose opening comment says what it needs.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_SCENARIO_H
#define RDMASIM_SCENARIO_H

#include "adapters.h"

typedef struct Scenario {
    char *name;
    bool is_full; /* left out of the default run */
    bool is_core; /* never left out for a twin model */
    GStrv needs;
    int timeout;
    /* The machine it runs on; 0 or NULL where the options decide. */
    int nodes;
    int cpus;
    bool no_wait;
    char *device;
    char *append;
    char *memory;
    char *qemu_arg;
} Scenario;

/* All of @folder's, by name. */
GPtrArray *scenarios_load(const char *folder, GError **error);

bool scenarios_can_share_boot(const Scenario *a, const Scenario *b);

/* What @device lacks for @scenario, or NULL. */
const char *scenario_unmet_need(const Scenario *scenario, const Device *device);

#endif
