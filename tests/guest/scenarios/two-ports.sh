#!/bin/bash
# Traffic on the second port, and between the two ports.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: two-ports ib
# device: ports=2

. ./lib.sh

sent_by_second_port() {
    cat "${port_folder%1}2/counters/port_xmit_packets"
}

before=$(sent_by_second_port)
verbs --port 2 data/rc/{send,read} data/ud/send
(($(sent_by_second_port) > before + 40)) || fail "port 2 sent too little"
verbs --port $((1 + RDMASIM_NODE)) data/rc/{send,read}

verbs_side --port 1 data/{rc,ud}/send &
verbs_side --port 2 --connect localhost data/{rc,ud}/send
wait $!
