#!/bin/bash
# rdma-core's pingpongs, polling and with events.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: ib-transport

. ./lib.sh

mapfile -t gid < <(gid_option)
for transport in rc uc ud srq; do
    pair_has "$transport" || continue
    for events in '' --events; do
        tcp_pair "ibv_${transport}_pingpong" -d "$RDMASIM_DEVICE" "${gid[@]}" \
            --iters=20 --chk ${events:+"$events"}
        expect '^20 iters in'
        expect 'invalid data' 0
    done
done
