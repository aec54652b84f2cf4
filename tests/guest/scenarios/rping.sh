#!/bin/bash
# rping, with its data validated.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2

. ./lib.sh

options=(-a "$server_address" -C 20 -S 5000 -V -v)
if is_server; then
    serve 'listens_on_cm rping' rping -s "${options[@]}"
else
    call rping -c "${options[@]}"
fi
expect 'ping data: rdma-ping-' 20
