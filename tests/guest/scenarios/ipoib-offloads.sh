#!/bin/bash
# IPoIB's checksum offloads and large sends, with the other node's kernel as the
# judge of each.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: mlx4-sim ib

. ./lib.sh

statistics=/sys/class/net/$RDMASIM_NETDEV/statistics
port=5300
bytes=$((4 << 20))

content() {
    python3 -c "import random, sys
sys.stdout.buffer.write(random.Random(1).randbytes($bytes))"
}

counter() {
    nstat --ignore --noupdate --zeros "$1" | awk '!/^#/ { print $2 }'
}

capture ethtool --show-features "$RDMASIM_NETDEV"
expect '^([rt]x-checksumming|tcp-segmentation-offload): on' 3

errors=$(counter TcpInCsumErrors)
if is_server; then
    ethtool --features "$RDMASIM_NETDEV" rx off
    busybox nc -l -p $port -e dd of=/tmp/received status=none &
    eventually listens_on_tcp $port
    rdmasim-barrier
    wait $!
    content | cmp - /tmp/received
    (($(counter TcpInCsumErrors) == errors)) || fail "checksums were wrong"
    ethtool --features "$RDMASIM_NETDEV" rx on
else
    before=$(<"$statistics/tx_packets")
    rdmasim-barrier
    content >"/dev/tcp/$server_address/$port"
fi
rdmasim-barrier
if ! is_server; then
    sends=$(($(<"$statistics/tx_packets") - before))
    echo "$bytes bytes took $sends sends"
    ((sends * $(<"$statistics/../mtu") < bytes)) || fail "no send was large"
fi

verbs 'ipoib/*'
