#!/bin/bash
# No PAU, firmware without virtual work queues, MSI, moderation and MPA 2.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: nes-sim
# device: caps-off=pau,fw-version=2.21.0
# append: iw_nes.nes_drv_opt=0x410 iw_nes.mpa_version=2

. ./lib.sh
. ./nes.sh

capture_probe
expect 'Firmware version 2\.21$'
expect 'PAU is not supported\.$'

check_iperf3 --parallel 4
check_traffic
capture interrupt_line
expect 'PCI-MSI'
