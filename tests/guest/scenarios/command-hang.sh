#!/bin/bash
# DUMP_ETH_STATS hangs under traffic. The driver gives up on it after a minute
# and starts afresh. The load is not NFS, on which Linux 6.12 then WARNs; see
# docs/faults.md.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: cx3pro eth
# tier: full

. ./lib.sh

. ./faults.sh

if ! is_server; then
    ping -q -i 0.2 -s 8000 "$server_address" &>/dev/null &
    rdmasim-inject hang-command DUMP_ETH_STATS nth=4 >/dev/null
    eventually has_fired hang-command
fi
recovers "${command_hang_log[@]}"
