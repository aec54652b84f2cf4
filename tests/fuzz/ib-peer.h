/*
 * Two engines with a connected QP of each type, and packets forged between.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_FUZZ_IB_PEER_H
#define TESTS_FUZZ_IB_PEER_H

#include "arena.h"

/* On InfiniBand or RoCE, as @rig is set up. Frees it. */
void ib_peer_fuzz(Rig *rig, FuzzInput *input);

#endif
