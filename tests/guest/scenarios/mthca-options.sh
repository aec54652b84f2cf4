#!/bin/bash
# Commands by doorbell, and a Tavor whose DDR has no BAR, so that WRITE_MTT and
# address vectors in host memory take over.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: mthca-sim
# device: caps-off=ddr-bar
# append: ib_mthca.fw_cmd_doorbell=1 ib_mthca.tune_pci=1

. ./lib.sh

[[ $(</sys/module/ib_mthca/parameters/fw_cmd_doorbell) == 1 ]] ||
    fail "the driver does not use command doorbells"
verbs queue/resize data/ud/send
check_traffic
