#!/bin/bash
# measure.sh RUNS: on two nodes, prints "figure|NAME|UNIT|VALUE" per sample.
# SPDX-License-Identifier: GPL-2.0-or-later

. ./lib.sh
. ./perftest.sh
. ./ethernet.sh

# figure NAME UNIT COLUMN: reports a column of perftest's result.
figure() {
    is_server || awk -v name="$1" -v unit="$2" -v column="$3" \
        '$1 ~ /^[0-9]+$/ { print "figure|" name "|" unit "|" $column }' "$output"
}

# tcp_figures NAME LINK: iperf3 over LINK, in a network of its own.
tcp_figures() {
    local mtu
    ip address add "10.207.0.$((RDMASIM_NODE + 1))/24" dev "$2"
    for mtu in 1500 9000; do
        ip link set "$2" mtu "$mtu" up
        meet "10.207.0.$other"
        if is_server; then
            serve 'listens_on_tcp 5201' iperf3 --server --one-off
        else
            call iperf3 --client 10.207.0.1 --time 2 --omit 1 --format M
            awk -v name="$1, MTU $mtu" '/receiver$/ {
                print "figure|" name "|MiB/s|" $7 }' "$output"
        fi
    done
    rdmasim-barrier
    ip address delete "10.207.0.$((RDMASIM_NODE + 1))/24" dev "$2"
}

# The baseline for TCP is an e1000e, which Soft-RoCE's guests have as well.
measure_tcp() {
    local card
    if [[ $RDMASIM_ADAPTER != rxe ]]; then
        tcp_figures TCP "$RDMASIM_NETDEV"
    elif modprobe e1000e; then
        card=$(echo /sys/bus/pci/drivers/e1000e/*/net/*)
        tcp_figures TCP "${card##*/}"
    fi
}

measure_perftest() {
    local operation
    for operation in write read send; do
        perftest "ib_${operation}_bw" 1 --size=65536 --duration=2
        figure "64 KiB $operation, perftest" MiB/s 4
    done
    perftest ib_write_bw 1 --size=64 --duration=2
    figure "64 B writes, perftest" M/s 5
    for operation in write send; do
        perftest "ib_${operation}_lat" 1 --size=2 --iters=2000
        figure "2 B $operation latency, median, perftest" us 5
        figure "2 B $operation latency, 99%, perftest" us 8
    done
}

for ((run = 0; run < $1; run++)); do
    # The old libraries that nes needs cannot run Debian's perftest.
    ! command -v ib_write_bw || measure_perftest
    verbs 'speed/*' | sed -E \
        -e 's,^# speed/latency (.*) us,figure|2 B send latency\, median\, verified|us|\1,' \
        -e 's,^# speed/(.*) (.*) MiB/s,figure|64 KiB \1\, verified|MiB/s|\2,'
done
# Last, because iw_nes takes no connections once an address has been deleted.
for ((run = 0; run < $1; run++)); do
    [[ $RDMASIM_LINK != eth ]] || measure_tcp
done

is_server || echo idle
until [[ -e bench/idle-measured ]]; do
    sleep 7
done
