#!/bin/bash
# The Ethernet driver: jumbo frames, checksums, TSO, VLANs and statistics.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: eth hardware

. ./lib.sh
. ./ethernet.sh

add_networks

capture ping -c 3 -i 0.02 -w 30 -M 'do' -p 5aa5c33c -s 8972 "$partner_address"
expect ' [3-9] received'
expect 'wrong data' 0

# copy_with_offloads ADDRESS: the adapter checks what it has segmented.
copy_with_offloads() {
    if is_server; then
        counted rx_csum_good -- copy_over_tcp "$1"
    else
        counted tso_packets -- copy_over_tcp "$1"
    fi
}

copy_with_offloads "$server_address"
copy_with_offloads fd00::1
counted rx_prio_3_packets tx_prio_3_packets -- copy_over_tcp 10.205.0.1

# Linux now checks the adapter's sums and tags, and the adapter Linux's.
! is_server || ethtool -K "$link" rx off tx off rxvlan off txvlan off >/dev/null
meet
checked=()
is_server || checked=(rx_csum_good)
counted "${checked[@]}" -- copy_over_tcp "$server_address"
copy_over_tcp fd05::1
capture nstat --ignore --zeros --noupdate TcpInCsumErrors IpExtInCsumErrors
expect 'CsumErrors +0 ' 2
rdmasim-barrier
! is_server || ethtool -K "$link" rx on tx on rxvlan on txvlan on >/dev/null
meet

counted rx_broadcast_packets tx_broadcast_packets -- \
    eval 'answers -b -I vlan5 10.205.0.255 || true'
for name in {rx,tx,rx_crc}_errors; do
    has_statistic "$name" || continue
    errors=$(statistic "$name")
    ((errors == 0)) || fail "$name is $errors"
done

! "$has_raw_qps" || verbs raw/to-socket
remove_networks
