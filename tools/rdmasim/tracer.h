/*
 * Follows the traces of several adapters from the main loop, merged by time.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_TRACER_H
#define RDMASIM_TRACER_H

#include <stdio.h>

#include "control.h"

typedef struct Tracer Tracer;

typedef void TraceSink(json_t *record, void *opaque);

Tracer *tracer_new(TraceSink *sink, void *opaque);
/* Once this returns, nothing that the adapter does is missed unnoticed. */
bool tracer_add(Tracer *tracer, const Endpoint *endpoint, const char *filter,
                GError **error);
/* Whether any adapter is still there. */
bool tracer_is_live(const Tracer *tracer);
/* Waits until the sink has had all that has happened so far. */
void tracer_catch_up(Tracer *tracer);
/* Passes on what has arrived, and frees the tracer. */
void tracer_finish(Tracer *tracer);

/* A sink's state for printing records. */
typedef struct TracePrinter {
    FILE *out;
    bool json;
    gint64 start; /* of the readable log's clock, as g_get_monotonic_time() */
} TracePrinter;

void trace_print(json_t *record, void *printer);

#endif
