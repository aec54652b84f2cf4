/*
 * InfiniBand packets for QPs of every type.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ib-peer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ib_peer_fuzz(arena_new(), &(FuzzInput){ data, size });
    return 0;
}
