#!/bin/bash
# Address handles of each network type, with and without a VLAN; and handles
# that are stale, of another PD, or too many.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: bnxt-sim

. ./lib.sh
. ./ethernet.sh

# The kernel replaces a program's hop limit with that of the route.
set_hop_limit() {
    echo "$1" | tee /proc/sys/net/ipv4/ip_default_ttl \
        /proc/sys/net/ipv6/conf/{"$link",vlan5}/hop_limit >/dev/null
}

add_networks
set_hop_limit 37
for kind in 'v1 fd00:*:' 'v2 *:ffff:0aca:' 'v2 fd00:*:' \
    'v1 fd05:*:' 'v2 *:ffff:0acd:' 'v2 fd05:*:'; do
    read -r version prefix <<<"$kind"
    eventually gid_index "$version" "$prefix" >/dev/null
    verbs --gid-index="$(gid_index "$version" "$prefix")" 'address/*'
done
set_hop_limit 64
remove_networks

# ib_cm makes a handle for each message, where it cannot sleep.
verbs --cm data/rc/send-immediate

provoked_warnings+=('=0x15 status 0x2' 'Failed to allocate HW AH')
verbs 'handle/*'
