#!/bin/bash
# Many rdma_cm connections at once, with traffic and disconnection.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2

. ./lib.sh

options=(-c 16 -C 10 -S 1000)
if is_server; then
    serve 'listens_on_cm ucmatose' ucmatose -b "$own_address" "${options[@]}"
else
    call ucmatose -s "$server_address" "${options[@]}"
fi
expect '^data transfers complete'
expect '^return status 0'
