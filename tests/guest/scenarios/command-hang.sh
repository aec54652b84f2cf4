#!/bin/bash
# A command hangs under traffic; the driver times out and starts afresh.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: mlx4-sim
# tier: full

. ./lib.sh

. ./faults.sh

if ((RDMASIM_NODE == 1)); then
    eventually ping -q -c 1 -W 1 "$server_address" >/dev/null
    ping -q -i 0.05 -s 8000 "$server_address" >/dev/null 2>&1 &
    rdmasim-inject hang-command "${statistics_command[$RDMASIM_LINK]}" nth=1
    cat "$port_folder/counters/port_xmit_data" >/dev/null 2>&1 &
    eventually has_fired hang-command
fi
recovers "${command_hang_log[@]}"
