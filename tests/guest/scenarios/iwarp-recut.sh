#!/bin/bash
# iWARP with FPDUs that are packed and split, which the driver has to cut.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: iwarp
# tier: full

. ./lib.sh
. ./iwarp.sh

connections_cut() {
    ethtool -S "$RDMASIM_NETDEV" |
        awk -F ': ' -v name="${statistic_names[recut]}" '$1 ~ name { print $2 }'
}

before=$(connections_cut)
rdmasim-inject recut-stream >/dev/null
rdmasim-barrier
check_iwarp
rdmasim-inject --clear
ethtool -S "$RDMASIM_NETDEV" | grep -E "${statistic_names[recut]}"
(($(connections_cut) - before >= 200)) ||
    fail "the driver cut too few connections"
