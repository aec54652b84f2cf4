#!/bin/bash
# An iWARP adapter on node 1 calls Soft-iWARP on node 0, which boots as rxe.
# SPDX-License-Identifier: GPL-2.0-or-later

. ./lib.sh
. ./iwarp.sh

if is_server; then
    # A longer FPDU may leave in more pieces than iw_nes can put together.
    ip link set "$RDMASIM_NETDEV" mtu 1500
    rdma link delete "$RDMASIM_DEVICE"
    RDMASIM_DEVICE=siw0
    rdma link add "$RDMASIM_DEVICE" type siw netdev "$RDMASIM_NETDEV"
fi
rdmasim-barrier
# Not rping: siw may overlook what a caller sends at once, until more follows.
# Nor short Reads: siw answers one that crosses a page with the wrong bytes.
verbs data/rc/{send,write} order/rc/{fence,many-reads}
is_server || ethtool -S "$RDMASIM_NETDEV" | grep "${statistic_names[recut]}"
