#!/bin/bash
# Several queues: RSS spreads flows over them, and each of them sends.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: eth channels
# tier: full
# cpus: 2

. ./lib.sh
. ./ethernet.sh

send_flows() {
    local cpu
    for cpu in 0 1; do
        # shellcheck disable=SC2016
        taskset -c "$cpu" bash -c \
            'for port in {6000..6031}; do echo >"/dev/udp/$1/$port"; done' \
            - "$partner_address"
    done
}

capture ethtool -l "$link"
expect '^([RT]X|Combined):[[:space:]]+2$'
meet
counted {rx,tx}{0,1}_packets -- send_flows
copy_over_tcp "$server_address"
