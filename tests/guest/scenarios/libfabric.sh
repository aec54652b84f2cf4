#!/bin/bash
# libfabric's pingpong on its verbs provider, with the data checked.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware ib
# tier: full

. ./lib.sh
. ./traffic.sh

size=65536
rounds=50
# Probing the other providers and looking for GPUs takes long.
export FI_PROVIDER=verbs FI_HMEM=system
options=(-p verbs -e msg -c -S "$size" -I "$rounds")

if is_server; then
    counted serve 'listens_on_tcp 47592' fi_pingpong "${options[@]}"
else
    counted call fi_pingpong "${options[@]}" "$server-rdma"
fi
cat "$output"
expect "^64k +$rounds +=$rounds "
expect_rdma RC fi_pingpong $((size * rounds / 4))
