#!/bin/bash
# 64 MiB arrive intact over links that lose, reorder and duplicate packets.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware ib-transport
# tier: full

. ./lib.sh

. ./faults.sh

spoil="service=rc rate=5% seed=$((RDMASIM_NODE + 1))"
rdmasim-inject "drop-packet $spoil + reorder-packet $spoil +" \
    "duplicate-packet $spoil" >/dev/null
rdmasim-barrier
verbs lossy/64-mib
# Each side sends at least a third of the data: 5,000 packets or more.
for action in drop reorder duplicate; do
    has_fired "$action-packet" 150 || fail "too few faults: $(rdmasim-inject)"
done
rdmasim-inject --clear
