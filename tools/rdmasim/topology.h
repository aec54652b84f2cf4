/*
 * The fabrics that adapters are on, as JSON, a table or a graph.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_TOPOLOGY_H
#define RDMASIM_TOPOLOGY_H

#include "control.h"

/* An array with each switch's topology; the endpoints' ports are labelled. */
json_t *topology_fetch(const GPtrArray *endpoints, GError **error);
/* A row for each cable. */
json_t *topology_rows(json_t *switches);
void topology_print_dot(json_t *switches);

#endif
