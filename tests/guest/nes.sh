# shellcheck shell=bash disable=SC2034,SC2154
# What the scenarios for nes-sim share.
# SPDX-License-Identifier: GPL-2.0-or-later

# Keeps the log since the last probe for `expect`, and has it checked at the end.
capture_probe() {
    local first
    first=$(dmesg | grep 'NetEffect RNIC driver v' | tail -n 1)
    log_start=${first:1:12}
    capture sed -n "\\|$log_start|,\$p" <(dmesg)
    grep iw_nes "$output"
    expect 'RNIC driver successfully loaded' 1
}

# Prints the line of /proc/interrupts, once it has counted some.
interrupt_line() {
    awk '/iw_nes/ && $2 > 0' /proc/interrupts
}

# check_iperf3 OPTION...: a second of TCP, from the client or with -R to it.
check_iperf3() {
    if is_server; then
        serve 'listens_on_tcp 5201' iperf3 --server --one-off
    else
        call iperf3 --client "$server_address" --time 1 "$@"
        expect ' [1-9][0-9.]* [MG]Bytes .* receiver$'
        grep receiver "$output"
    fi
}
