#!/bin/bash
# A switch port is traced through, disabled, and retrained at another width.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: ib

. ./lib.sh

# One lane below QDR is too slow for IPoIB's broadcast group.
provoked_warnings+=('multicast join failed for .* status -22')

state_is() {
    [[ $(<"$port_folder/state") == *"$1" ]]
}

# on_node1 COMMAND...: runs it between node 0's steps.
on_node1() {
    rdmasim-barrier
    ((RDMASIM_NODE == 0)) || "$@"
    rdmasim-barrier
}

# set_port ARGUMENT...: node 0 changes the switch port that leads to node 1.
set_port() {
    ((RDMASIM_NODE == 1)) ||
        capture ibportstate --Direct 0,1 "$switch_port" "$@"
}

if ((RDMASIM_NODE == 0)); then
    other=$(($(ssh node1 'cat /sys/class/infiniband/*/ports/1/lid')))
    capture ibtracert "$(($(<"$port_folder/lid")))" "$other"
    expect '-> switch port .*"rdmasim switch"' 1
    expect "^To ca .* lid $other-$other " 1
    switch_port=$(sed -En 's/^\[([0-9]+)\] -> ca port.*/\1/p' "$output")
fi

set_port disable
on_node1 eventually state_is DOWN
for width in 1:1X 3:4X; do
    set_port width "${width%:*}"
    set_port reset
    on_node1 eventually grep -q "(${width#*:}" "$port_folder/rate"
    on_node1 eventually state_is ACTIVE
done
eventually ping -c 1 -W 1 "node$((1 - RDMASIM_NODE))-rdma" >/dev/null
