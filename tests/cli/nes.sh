# shellcheck shell=bash disable=SC2016,SC2154
# nes-sim, whose driver is only in a guest that the user supplies.
# SPDX-License-Identifier: GPL-2.0-or-later

# Sets $guest to the options that name it.
need_nes_guest() {
    [[ ${RDMASIM_NES_KERNEL-} && ${RDMASIM_NES_IMAGE-} ]] ||
        skip "RDMASIM_NES_KERNEL and RDMASIM_NES_IMAGE name no guest with iw_nes"
    guest=(--kernel "$RDMASIM_NES_KERNEL" --image "$RDMASIM_NES_IMAGE")
}

test_nes_without_its_driver() {
    refused 125 'lacks CONFIG_INFINIBAND_NES' run --device nes-sim -- true
    expect 125 check --all --device nes-sim --only nes-probe
    has out '# SKIP' CONFIG_INFINIBAND_NES
}

test_nes_dhcp_through_slirp() {
    need_nes_guest
    download_through_slirp nes-sim,strict=on "${guest[@]}"
}

test_nes_scenarios() {
    need_nes_guest
    expect 0 check --device nes-sim "${guest[@]}" \
        --only nes-probe,rping,reload
    has out '3 passed'
}

test_nes_trace_and_inspect() {
    need_nes_guest
    start_idle_run --device nes-sim "${guest[@]}" --trace=command
    has idle.err CREATE_CEQ MANAGE_ARP_CACHE
    expect 0 inspect qps
    has out 0x10 0x24 0/512 0/32
}
