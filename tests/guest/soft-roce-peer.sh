#!/bin/bash
# RoCE v2 between an adapter and a Soft-RoCE node, with each as the server.
# SPDX-License-Identifier: GPL-2.0-or-later

. ./lib.sh
. ./perftest.sh

mapfile -t gid < <(gid_option)

exchange() {
    local options=(-a "$server_address" -C 5 -S 5000 -V -v)
    if is_server; then
        serve 'listens_on_cm rping' rping -s "${options[@]}"
    else
        call rping -c "${options[@]}"
    fi
    expect 'ping data: rdma-ping-' 5

    tcp_pair ibv_ud_pingpong -d "$RDMASIM_DEVICE" "${gid[@]}" --iters=10 \
        --chk --events
    expect '^10 iters in'
    expect 'invalid data' 0

    options=(--gid-index="${gid[0]#*=}" --size=65536 --iters=32)
    perftest ib_write_bw 1 "${options[@]}"
    perftest ib_send_bw 1 "${options[@]}"
    # Each side takes its peer's limit on reads, which may exceed its own.
    perftest ib_read_bw 1 "${options[@]}" --outs=4
}

is_server() {
    [[ $server == "node$RDMASIM_NODE" ]]
}

for server in node0 node1; do
    server_address=$(address_of "$server-rdma")
    exchange
    echo "served by $server"
done
