#!/bin/bash
# An Ethernet port's filters, MTU, self-test, moderation and link events.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: eth hardware ib-transport
# tier: full

. ./lib.sh
. ./ethernet.sh

meet
check_filters

for module in "${self_test_needs_unloaded[@]}"; do
    rmmod "$module"
done
capture ethtool --test "$link" offline
for line in 'result is PASS' "${self_test_passes[@]}"; do
    expect "$line"
done
rdmasim-up
meet

# A port drops and counts what exceeds its MTU.
! is_server || ip link set "$link" mtu 1500
meet
if is_server; then
    counted rx_errors -- rdmasim-barrier
    ip link set "$link" mtu 9000
else
    rdmasim-barrier
    ! answers -M 'do' -s 4000 "$partner_address" || fail "a giant got through"
    rdmasim-barrier
fi
meet

# With no other traffic, each answer waits for the whole period.
if ! is_server; then
    ethtool -C "$link" adaptive-rx off
    ethtool -C "$link" rx-usecs "$long_moderation" rx-frames 1000
    capture ping -c 3 -i 0.2 -w 30 "$partner_address"
    longest=$(awk -F/ '/min.avg.max/ { printf "%d", $6 * 1000 }' "$output")
    ((longest >= long_moderation * 5 / 6)) || fail_with_output "no answer waited"
    ethtool -C "$link" adaptive-rx on rx-usecs 16 rx-frames 44
fi
meet

rdmasim-inject link-down
eventually is_port 0 DOWN
rdmasim-inject link-up
eventually is_port 1 ACTIVE
meet
check_traffic
