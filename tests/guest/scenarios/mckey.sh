#!/bin/bash
# Multicast through rdma_cm.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: multicast

. ./lib.sh

has_joined() {
    grep -qs '^mckey: joined' "$output"
}

mckey=(stdbuf -oL mckey -m 239.4.5.6 -b "$own_address" -C 20)
# Only IPoIB's groups get a rate and an MTU that suit unlike adapters.
[[ $RDMASIM_LINK != ib ]] || mckey+=(-p 0x2)
rm -f "$output"
if is_server; then
    serve has_joined "${mckey[@]}"
else
    call "${mckey[@]}" -s
fi
expect '^data transfers complete'
expect '^return status 0'
