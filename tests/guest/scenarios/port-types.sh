#!/bin/bash
# One port of each kind, and a change of type from the guest.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: ib mlx4-sim
# tier: full
# device: ports=2,link2=eth

. ./lib.sh
. ./ethernet.sh

card=$(realpath "/sys/class/infiniband/$RDMASIM_DEVICE/device")

second_link() {
    local folder
    folder=$(grep -l 1 "$card"/net/*/dev_port)
    basename "${folder%/*}"
}

# check_second_port LINK-LAYER
check_second_port() {
    eventually grep -qsx "$1" "${port_folder%1}2/link_layer"
    if [[ $1 == Ethernet ]]; then
        ip link set "$(second_link)" mtu 9000 up
        ip address add "10.206.0.$own/24" dev "$(second_link)"
        meet "10.206.0.$other"
    fi
    own_address=10.206.0.$own verbs --port 2 data/{rc,ud}/send
}

check_traffic
check_second_port Ethernet

unload_drivers
modprobe mlx4_core
echo ib >"$card/mlx4_port2"
rdmasim-barrier
rdmasim-up
check_second_port InfiniBand

# And back, under the running drivers, which register the whole card anew.
rdmasim-barrier
echo eth >"$card/mlx4_port2"
check_second_port Ethernet
unload_drivers
rdmasim-barrier
rdmasim-up
