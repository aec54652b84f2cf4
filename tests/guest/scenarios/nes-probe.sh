#!/bin/bash
# iw_nes probes with a clean log and finds PAU; IP works, by INTx.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: nes-sim
# tier: core

. ./lib.sh
. ./ethernet.sh
. ./nes.sh

capture_probe
expect 'Firmware version 3\.23$'
expect 'PAU is supported\.$'

capture ping -c 3 -i 0.02 -w 30 "$partner_address"
expect ' [3-9] received'
grep received "$output"
check_iperf3
check_iperf3 --reverse
capture interrupt_line
expect 'IO-APIC'
