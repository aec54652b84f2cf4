#!/bin/bash
# perftest on each transport, at every size that it allows.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware ib
# tier: full
# timeout: 900

. ./lib.sh

. ./perftest.sh

# The sizes are the powers of two from 2 bytes to 8 MiB, or to the MTU for UD.
all_sizes=23
ud_mtu=2048 ud_sizes=11

for kind in bw lat; do
    for operation in send write read; do
        perftest "ib_${operation}_$kind" "$all_sizes" --all --iters=5
    done
    for operation in FETCH_AND_ADD CMP_AND_SWAP; do
        perftest "ib_atomic_$kind" 1 --iters=20 -A "$operation"
    done
done
perftest ib_send_bw "$all_sizes" --all --iters=5 -c UC
perftest ib_send_bw "$ud_sizes" --all --iters=5 -c UD --mtu=$ud_mtu
