#!/bin/bash
# An Open MPI all-to-all with checked results, on UCX's rc and ud transports.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 4
# needs: ucx
# tier: full

. ./lib.sh
. ./traffic.sh

pair_has ucx-datagrams || exit 77

# What each rank sends to the three others, at least.
bytes=$((6 << 20))

launch() {
    capture mpirun --allow-run-as-root --host node0,node1,node2,node3 \
        --mca pml ucx --mca btl self --mca osc ucx \
        --mca pml_ucx_tls any --mca pml_ucx_devices any \
        -x "UCX_TLS=$1,self" -x UCX_MODULES=ib,mlx5 \
        -x "UCX_NET_DEVICES=$RDMASIM_DEVICE:1" \
        python3 "$PWD/all-to-all.py" "$samples"
    expect '^rank [0-3] of 4: every block is right$' 4
}

for transport in rc ud; do
    start_counting
    rdmasim-barrier
    ((RDMASIM_NODE > 0)) || launch $transport
    rdmasim-barrier
    # UCX's own thread makes the QP if the peer asks to connect first.
    expect_rdma "${transport^^}" 'python3|async' $bytes
done
