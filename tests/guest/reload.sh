# shellcheck shell=bash
# Unloads and loads the drivers, for the scenarios that do so.
# SPDX-License-Identifier: GPL-2.0-or-later

# reload_drivers COUNT: the adapter must carry traffic after each time.
reload_drivers() {
    local round
    for ((round = 1; round <= $1; round++)); do
        echo "reload $round"
        unload_drivers
        [[ ! -e /sys/class/infiniband/$RDMASIM_DEVICE ]] ||
            fail "$RDMASIM_DEVICE is still there without its driver"
        rdmasim-barrier
        rdmasim-up
        rdmasim-barrier
        check_traffic
    done
}
