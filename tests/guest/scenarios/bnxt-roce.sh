#!/bin/bash
# A NetXtreme-E's RoCE counters, and the resizing of its CQs.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: bnxt-sim

. ./lib.sh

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
