#!/bin/bash
# The health counter freezes, and the driver reports it after three polls.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: mlx5-sim

. ./lib.sh

. ./faults.sh

if ! is_server; then
    pci=$(basename "$(readlink "/sys/class/infiniband/$RDMASIM_DEVICE/device")")
    # Otherwise the driver recovers only once in a minute.
    devlink health set "pci/$pci" reporter fw_fatal grace_period 0
    rdmasim-inject firmware-stop >/dev/null
    eventually logged 'health compromised - reached miss count'
    ! logged 'Fatal error' || fail "a firmware that has stopped reported an error"
    # The driver does no more until the firmware asks for a reset.
    rdmasim-inject firmware-error >/dev/null
fi
recovers "${firmware_error_log[@]}"
