#!/bin/bash
# Wrong P_Keys and two limited members cannot talk, and are counted.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: ib

. ./lib.sh

partitions=/run/rdmasim/partitions.conf

set_partitions() {
    if ((RDMASIM_NODE == 0)); then
        echo "$1" >"$partitions"
        pkill -HUP -x opensm
    fi
}

has_partition() {
    grep -qx "0x[08]0$1" "$port_folder"/pkeys/?
}

usual=$(cat "$partitions" 2>/dev/null || true)
set_partitions "$usual
AllLimited=0x11:ALL=limited;
AllFull=0x12:ALL=full;
OneFull=0x13:ALL=limited,SELF=full;"
for partition in 11 12 13; do
    eventually has_partition "$partition"
done
rdmasim-barrier
verbs 'pkey/*'
set_partitions "$usual"
