/*
 * The engines' rig for fuzzing: a little memory behind keys of each kind, and a
 * guest that posts work. It aborts on DMA that no key or request allows, and on
 * completions that are repeated, out of order or longer than their request.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_FUZZ_ARENA_H
#define TESTS_FUZZ_ARENA_H

#include "fuzz.h"
#include "tests/unit/rig.h"

/* One at a time. */
Rig *arena_new(void);
/* Checks the completions of every QP first. */
void arena_free(Rig *rig);

uint32_t arena_length(FuzzInput *input);
/* Mostly inside the memory of some key that peers know. */
RdmaSge arena_remote_range(FuzzInput *input, uint32_t length);

/* Fills in the tag and the buffers. */
void arena_post_send(RigQp *qp, RdmaSendRequest request, uint32_t length);
void arena_post_receive(GQueue *ring, uint32_t length);
/* Any request that a program could post, but for its address. */
RdmaSendRequest arena_request(FuzzInput *input);

/* Lets the nodes work and time pass, for a bounded number of rounds. */
void arena_run(Rig *rig, FuzzInput *input);
void arena_drop_in_flight(RigNode *node);
/* Makes the cable lossy, full or good again. */
void arena_change_link(Rig *rig, FuzzInput *input);

#endif
