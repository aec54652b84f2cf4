#!/bin/bash
# Each version of RoCE that the port has, over IPv4 and IPv6, and on a VLAN.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: eth hardware ib-transport
# tier: core

. ./lib.sh
. ./ethernet.sh

pingpongs() {
    local index transport
    eventually gid_index "$@" >/dev/null
    index=$(gid_index "$@")
    for transport in rc ud; do
        tcp_pair "ibv_${transport}_pingpong" -d "$RDMASIM_DEVICE" --events \
            --gid-idx="$index" --iters=5 --size=1000 --chk
        expect '^5 iters in'
        expect 'invalid data' 0
    done
}

# rping_over VERSION ADDRESS: rdma_cm's messages take QP 1.
rping_over() {
    local options=(-a "$2" -C 3 -V -v)
    echo "RoCE $1" | sed 's,^RoCE v1,IB/&,' >"$cm/ports/1/default_roce_mode"
    if is_server; then
        serve 'listens_on_cm rping' rping -s "${options[@]}"
    else
        call rping -c "${options[@]}"
    fi
    expect 'ping data: rdma-ping-' 3
}

cm=/sys/kernel/config/rdma_cm/$RDMASIM_DEVICE
mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
mkdir "$cm"
add_networks
for version in ${roce_versions[$RDMASIM_MODEL]}; do
    pingpongs "$version" '*:ffff:0aca:'
    pingpongs "$version" 'fd00:*:'
    pingpongs "$version" 'fd05:*:'
    rping_over "$version" fd00::1
    rping_over "$version" 10.205.0.1
done
[[ $version == v2 ]] || ! gid_index v2 '*' || fail "this model has no RoCE v2"
# Only the pingpongs on the VLAN have priority 0; either alone gives at most 10.
! has_statistic rx_prio_0_packets || eventually exceeds rx_prio_0_packets 10
rmdir "$cm"
remove_networks
