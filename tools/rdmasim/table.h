/*
 * Prints what adapters answer, as tables or as JSON.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_TABLE_H
#define RDMASIM_TABLE_H

#include <stdio.h>

#include "hw/rdma/decode.h"

/* A column for each member of the objects in @rows, except nested objects. */
void table_append(GString *out, json_t *rows);
void table_print(json_t *rows);
void print_json(const json_t *value);

/* The exit status: a failure if @error is set or the output was lost. */
int conclude_output(const GError *error);

#endif
