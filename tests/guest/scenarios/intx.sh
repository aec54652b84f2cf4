#!/bin/bash
# Completion and asynchronous events arrive without MSI-X.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: intx ib-transport
# append: pci=nomsi

. ./lib.sh

pci=/sys/class/infiniband/$RDMASIM_DEVICE/device

interrupts() {
    awk -v irq="$(<"$pci/irq"):" '$1 == irq { print $2 }' /proc/interrupts
}

# Linux 6.1 makes the folder even when it grants no vector.
if compgen -G "$pci/msi_irqs/*"; then
    fail "the adapter still uses MSI-X"
fi
before=$(interrupts)
mapfile -t gid < <(gid_option)
tcp_pair ibv_rc_pingpong -d "$RDMASIM_DEVICE" "${gid[@]}" --iters=50 --events
(($(interrupts) >= before + 5)) || fail "too few interrupts on the INTx line"
verbs order/rc/solicited state/rc/last-wqe
check_traffic
