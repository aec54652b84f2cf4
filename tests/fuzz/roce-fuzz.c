/*
 * RoCE frames of either version, over IPv4 or IPv6, for QPs of every type.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ib-peer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FuzzInput input = { data, size };
    unsigned kind = fuzz_below(&input, 4);
    Rig *rig = arena_new();

    rig_use_roce(rig, kind & 1 ? IB_FRAMING_ROCE_V1 : IB_FRAMING_ROCE_V2,
                 kind & 2);
    ib_peer_fuzz(rig, &input);
    return 0;
}
