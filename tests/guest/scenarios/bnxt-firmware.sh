#!/bin/bash
# What ethtool and devlink tell of a NetXtreme-E, and its firmware's restarts.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: bnxt-sim models
# tier: full

. ./lib.sh
. ./ethernet.sh
. ./faults.sh

handle=pci/$(basename "$(readlink "/sys/class/net/$link/device")")
chip=${pci_ids[$RDMASIM_MODEL]#*:}

capture ethtool -i "$link"
expect '^firmware-version: 226\.0\.145\.0/pkg '
capture devlink dev info "$handle"
expect "asic.id ${chip^^}\$"
expect "board.id BCM9${RDMASIM_MODEL#bcm}\$"
expect 'fw.mgmt 226\.0\.145\.0$' 2

runs_at() {
    [[ $(<"/sys/class/net/$link/speed") == "$1" ]]
}

fastest=$(<"/sys/class/net/$link/speed")
ethtool -s "$link" autoneg off speed 10000 duplex full
eventually runs_at 10000
ethtool -s "$link" autoneg on
eventually runs_at "$fastest"
meet

resets() {
    devlink health diagnose "$handle" reporter fw | sed -E 's/.*Resets: ([0-9]+).*/\1/'
}

before=$(resets)
is_server || capture devlink dev reload "$handle" action fw_activate
recovers 'Solicited firmware reset event' 'Device resume completed'

# The driver gives up on one command, and carries on.
is_server || rdmasim-inject hang-command PORT_QSTATS nth=1 >/dev/null
recovers 'Error \(timeout: [0-9]+\) msg \{0x23 '

# Only the heartbeat shows this.
is_server || rdmasim-inject firmware-stop >/dev/null
recovers "${firmware_error_log[@]}"

is_server || (($(resets) == before + 2)) || fail "$(resets) resets were counted"
