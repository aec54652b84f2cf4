#!/bin/bash
# A NetXtreme-E's RoCE counters, CQ resizing, and a stall of its RoCE firmware.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: bnxt-sim

. ./lib.sh
. ./faults.sh

counter() {
    cat "$port_folder/hw_counters/$1"
}

has_risen() {
    (($(counter "$1") > ${before[$1]}))
}

declare -A before=()
names=(tx_pkts rx_pkts remote_access_err rnr_naks_rcvd)
! is_server || names=(tx_pkts rx_pkts res_rx_invalid_rkey res_tx_range_err)
for name in "${names[@]}"; do
    before[$name]=$(counter "$name")
done
verbs queue/resize error/{write/wrong-key,read/past-end,rnr-exceeded}
for name in "${names[@]}"; do
    eventually has_risen "$name"
done

unload_drivers
if ! is_server; then
    # The driver waits as long as the firmware says, which is 40 s.
    rdmasim-inject 'patch-reply VER_GET set.max_timeout_s=3 +' \
        'hang-command MODIFY_QP if.xid=1' >/dev/null
    modprobe -a bnxt_en bnxt_re
    eventually logged 'FW STALL Detected. cmdq\[0x[0-9a-f]+\]=0x3 ' \
        'Failed to modify HW QP' "Couldn't start port"
    provoked_warnings+=("${recovery_warnings[@]}" 'infiniband ')
    rdmasim-inject --clear >/dev/null
    rdmasim-down
fi
rdmasim-barrier
rdmasim-up
rdmasim-barrier
check_traffic
