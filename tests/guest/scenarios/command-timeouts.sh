#!/bin/bash
# After a minute, the driver gives up on a command that hangs, but finds the
# answer to one that only lost its interrupt. The kernel argument gives it a boot
# of its own: with a slot leaked, the driver cannot be unloaded.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: mlx5-sim ib
# tier: full
# append: rdmasim.timeouts=1

. ./lib.sh

. ./faults.sh

provoked_warnings+=("${recovery_warnings[@]}")
# On Ethernet, the interface would read these counters first.
counter=$port_folder/hw_counters/out_of_buffer
command='QUERY_Q_COUNTER\(0x773\)'

if is_server; then
    rdmasim-inject hang-command QUERY_Q_COUNTER nth=1 >/dev/null
    ! cat "$counter" || fail "a command that hangs gave a result"
    logged "$command timeout. Will cause a leak" || fail "$(dmesg | tail)"
else
    rdmasim-inject lose-interrupt QUERY_Q_COUNTER nth=1 >/dev/null
    capture cat "$counter"
    expect '^[0-9]+$' 1
    logged 'Recovered [0-9]+ EQEs on cmd_eq' "$command recovered after timeout" ||
        fail "$(dmesg | tail)"
    ! logged 'Will cause a leak' || fail "$(dmesg | tail)"
fi
rdmasim-barrier
check_traffic
