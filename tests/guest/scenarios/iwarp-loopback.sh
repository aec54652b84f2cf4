#!/bin/bash
# The same between two programs on one node.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: iwarp

. ./lib.sh
. ./iwarp.sh

options=(-a "$own_address" -C 20 -S 5000 -V -v)
rping -s "${options[@]}" >/dev/null &
eventually listens_on_cm rping
capture rping -c "${options[@]}"
wait $!
expect 'ping data: rdma-ping-' 20

verbs_side "${data_tests[@]}" 'iwarp/*' &
verbs_side --connect localhost "${data_tests[@]}" 'iwarp/*'
wait $!
