#!/bin/bash
# The MTU, rings and channels change under a TCP stream; RDMA goes on working.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: eth channels models
# tier: full
# cpus: 2

. ./lib.sh
. ./ethernet.sh

stop=/tmp/stop-sending

# Sends a numbered stream, which the server can check, until told to stop.
send_stream() {
    local round=0
    until [[ -e $stop ]]; do
        seq $((round * 5000 + 1)) $((++round * 5000))
        sleep 0.01
    done >"/dev/tcp/$server_address/5301"
}

stream_has_grown() {
    (($(stat -c %s /tmp/stream) > $1))
}

# change COMMAND...: both nodes do it, and data must flow again afterwards.
change() {
    echo "$*"
    "$@"
    meet
    # mlx4_en restarts its TX queues without waking them, so what one of them
    # holds waits for that queue's next packet. Each CPU has its own queue.
    taskset 1 ping -c 1 -W 1 "$partner_address" >/dev/null || true
    taskset 2 ping -c 1 -W 1 "$partner_address" >/dev/null || true
    ! is_server || eventually stream_has_grown "$(stat -c %s /tmp/stream)"
}

set_channels() {
    if [[ $(ethtool -l "$link") =~ Combined:[[:space:]]+[1-9] ]]; then
        ethtool -L "$link" combined "$1"
    else
        ethtool -L "$link" rx "$1" tx "$1"
    fi
}

read -ra rings < <(ethtool -g "$link" |
    awk '/^Current/ { on = 1 } on && /^[RT]X:/ { all = all " " $2 } END { print all }')
rm -f "$stop"
meet
if is_server; then
    : >/tmp/stream
    busybox nc -l -p 5301 -e sh -c 'cat >/tmp/stream' &
    eventually listens_on_tcp 5301
    rdmasim-barrier
else
    rdmasim-barrier
    send_stream &
fi
stream=$!

change ip link set "$link" mtu 1500
change ethtool -G "$link" rx 256 tx 128
change set_channels 1
check_traffic
change ip link set "$link" mtu 9000
change ethtool -G "$link" rx "${rings[0]}" tx "${rings[1]}"
change set_channels 2
check_traffic

touch "$stop"
wait "$stream"
! is_server || seq "$(wc -l </tmp/stream)" | cmp - /tmp/stream
rm -f /tmp/stream
