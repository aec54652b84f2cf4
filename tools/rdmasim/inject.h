/*
 * rdmasim inject, for users on the host and scripts in a guest.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_INJECT_H
#define RDMASIM_INJECT_H

#include "control.h"

/* Adds the faults that @words describe; without any, lists those there are. */
json_t *inject_request(char *const *words);
/* Removes one fault, or all for 0. */
json_t *clear_request(int id);

#endif
