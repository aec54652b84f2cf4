#!/bin/bash
# Full-sized pings and TCP over IPoIB, in connected and datagram mode.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: ib
# tier: core

. ./lib.sh

link=/sys/class/net/$RDMASIM_NETDEV
partner=node$((RDMASIM_NODE ^ 1))-rdma
ip_and_icmp_headers=28

set_mode() {
    echo "$1" >"$link/mode"
    echo "$2" >"$link/mtu"
    rdmasim-barrier
    ip neighbour flush dev "$RDMASIM_NETDEV"
    rdmasim-barrier
}

exercise() {
    capture ping -c 5 -i 0.02 -w 30 -M 'do' -p 5aa5c33c \
        -s $(($(<"$link/mtu") - ip_and_icmp_headers)) "$partner"
    expect ' [5-9] received'
    expect 'wrong data' 0
    if is_server; then
        serve 'listens_on_tcp 5201' iperf3 --server --one-off
    else
        call iperf3 --client "$partner" --bytes 16M
        expect ' [0-9.]+ MBytes .* receiver$'
    fi
}

# Connected mode has an RC QP for each direction.
connections() {
    rdma resource show qp | grep -c 'type RC state RTS.* comm \[' || true
}

datagram_mtu=$(<"$link/mtu")
exercise
set_mode connected 65520
exercise
(($(connections) > 0)) || fail "connected mode made no connection"
set_mode datagram "$datagram_mtu"
