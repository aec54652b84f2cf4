# shellcheck shell=bash disable=SC2154
# Hot-unplug, hot-plug, reboot and function reset, under traffic.
# SPDX-License-Identifier: GPL-2.0-or-later

# when_asked WORD REQUEST: gives QEMU the request once the guest wants it.
when_asked() {
    eventually run_has_asked "$1"
    echo "$2" >monitor.in
}

run_has_asked() {
    ! is_gone "$pid" || fail "the run ended"
    grep -qs "please $1" out
}

# disrupt ADAPTER LINK OPTION...
disrupt() {
    local pid place=bus=bay,id=adapter
    local fabric=$XDG_RUNTIME_DIR/rdmasim/disrupted/fabric
    mkfifo monitor.{in,out}
    cp "$here/disruptions-guest" .
    "$rdmasim" run --name disrupted --nodes 2 --timeout "$patience" --share . \
        --qemu-arg '-device pcie-root-port,id=bay' \
        --qemu-arg "1:-qmp pipe:$PWD/monitor" --device "$1,link=$2,$place" \
        "${@:3}" -- bash disruptions-guest >out 2>err &
    pid=$!
    when_asked unplug '{"execute": "qmp_capabilities"}
        {"execute": "device_del", "arguments": {"id": "adapter"}}'
    when_asked plug "$(jq -nc --arg driver "$1" --arg link "$2" \
        --arg fabric "$fabric" '{execute: "device_add", arguments:
            {$driver, $link, $fabric, bus: "bay", id: "again"}}')"
    ends_with 0 "$pid"
    has out {unplug,reboot,'function reset'}': # ended by'
}

test_disruptions_of_mlx4() {
    disrupt mlx4-sim ib
}

test_disruptions_of_mlx5() {
    disrupt mlx5-sim eth
}

test_disruptions_of_mthca() {
    disrupt mthca-sim ib
}

test_disruptions_of_bnxt() {
    disrupt bnxt-sim eth
}

test_disruptions_of_nes() {
    need_nes_guest
    disrupt nes-sim eth "${guest[@]}"
}
