#!/bin/bash
# qperf's tests of reliable connections.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware ib
# tier: full

. ./lib.sh
. ./traffic.sh

tests=(
    rc_{bw,bi_bw,lat} rc_rdma_{read,write}_{bw,lat} rc_rdma_write_poll_lat
    ver_rc_{compare_swap,fetch_add}
)

if is_server; then
    qperf &
    eventually listens_on_tcp 19765
    rdmasim-barrier
    wait $! || true
else
    rdmasim-barrier
    counted capture qperf "$server-rdma" --use_cm 1 --time 1 --timeout 60 \
        "${tests[@]}" quit
    cat "$output"
    expect '^ +(bw|latency|msg_rate) += +[1-9]' ${#tests[@]}
    expect_rdma RC qperf $((4 << 20))
fi
