#!/bin/bash
# DUMP_ETH_STATS hangs under NFS load. The driver gives up on it after a minute
# and starts afresh, and NFS goes on.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: cx3pro eth
# tier: full

. ./lib.sh

. ./faults.sh
. ./nfs.sh

stop=/tmp/stop-load

write_until_stopped() {
    until [[ -e $stop ]]; do
        dd if=/dev/zero of="$disk" bs=256K count=4 oflag=direct conv=notrunc \
            status=none
        sleep 0.5
    done
}

start_nfs
if ! is_server; then
    write_until_stopped &
    load=$!
    rdmasim-inject hang-command DUMP_ETH_STATS nth=4 >/dev/null
    eventually has_fired hang-command
fi
provoked_warnings+=('rpcrdma: ' 'nfs: server')
recovers "${command_hang_log[@]}"
if ! is_server; then
    touch $stop
    wait "$load"
    rm $stop
fi
exercise "$disk" '[rdma_cm]'
stop_nfs
