#!/bin/bash
# A NetXtreme-E segments TCP inside tunnels, and the 574xx steers by n-tuples.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: bnxt-sim models
# tier: full

. ./lib.sh
. ./ethernet.sh

# through TYPE OPTION...: Linux checks the inner sums, which the adapter made.
through() {
    echo "tunnel: $*"
    ip link add tunnel type "$@" remote "$partner_address"
    ip address add "10.206.0.$own/24" dev tunnel
    ip link set tunnel mtu 1400 up
    meet "10.206.0.$other"
    copy_over_tcp 10.206.0.1
    rdmasim-barrier
    ip link delete tunnel
}

meet
nstat --nooutput
through vxlan id 7 dstport 4789 noudpcsum
through vxlan id 7 dstport 4789 udpcsum
through geneve id 7
through gre key 7
through ipip
capture nstat --zeros TcpInCsumErrors UdpInCsumErrors IpExtInCsumErrors
expect 'CsumErrors +0 ' 3

if [[ $RDMASIM_MODEL == bcm57414 ]]; then
    capture ethtool -N "$link" flow-type tcp4 dst-port 5300 action -1
    rule=$(sed -n 's/^Added rule with ID //p' "$output")
    partner_drops 5300
    ethtool -N "$link" delete "$rule"
    copy_over_tcp "$server_address"
fi
