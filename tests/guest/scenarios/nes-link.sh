#!/bin/bash
# nes-sim's filters, MTU, interrupt timer and link events.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: nes-sim
# tier: full

. ./lib.sh
. ./ethernet.sh

meet
check_filters

! is_server || ip link set "$link" mtu 1500
meet
if is_server; then
    counted 'Rx Oversized Frames' -- rdmasim-barrier
    ip link set "$link" mtu 9000
else
    rdmasim-barrier
    ! answers -M 'do' -s 4000 "$partner_address" || fail "a giant got through"
    rdmasim-barrier
fi
meet

# Answers wait for the next tick of the timer, so some wait for most of one.
if ! is_server; then
    ethtool -C "$link" rx-usecs-irq 100000
    capture ping -c 12 -i 0.03 -w 30 "$partner_address"
    expect 'min/avg/max/mdev = [0-9.]+/[0-9.]+/([5-9][0-9]|[0-9]{3,})\.'
    ethtool -C "$link" rx-usecs-irq 0
fi
meet

rdmasim-inject link-down
eventually is_port 0 DOWN
rdmasim-inject link-up
eventually is_port 1 ACTIVE
meet
check_traffic
