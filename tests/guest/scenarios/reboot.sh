#!/bin/bash
# A guest reboots; the model probes with a clean log, and works.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware
# tier: core

. ./lib.sh

if ((RDMASIM_BOOT == 0)); then
    check_traffic
fi
if ! is_server; then
    ((RDMASIM_BOOT > 0)) || rdmasim-reboot
    pci=/sys/class/infiniband/$RDMASIM_DEVICE/device
    log_start=$(basename "$(readlink "$pci/driver")")
    capture dmesg
    expect "$log_start"
    capture lspci -n -s "$(basename "$(readlink "$pci")")"
    expect " ${pci_ids[$RDMASIM_MODEL]}"
fi
rdmasim-barrier
check_traffic
