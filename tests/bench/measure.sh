#!/bin/bash
# measure.sh RUNS: on two nodes, prints "figure|NAME|UNIT|VALUE" per sample.
# SPDX-License-Identifier: GPL-2.0-or-later

. ./lib.sh
. ./perftest.sh

# figure NAME UNIT COLUMN: reports a column of perftest's result.
figure() {
    is_server || awk -v name="$1" -v unit="$2" -v column="$3" \
        '$1 ~ /^[0-9]+$/ { print "figure|" name "|" unit "|" $column }' "$output"
}

for ((run = 0; run < $1; run++)); do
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
    verbs 'speed/*' | sed -E \
        -e 's,^# speed/latency (.*) us,figure|2 B send latency\, median\, verified|us|\1,' \
        -e 's,^# speed/(.*) (.*) MiB/s,figure|64 KiB \1\, verified|MiB/s|\2,'
done

is_server || echo idle
until [[ -e bench/idle-measured ]]; do
    sleep 7
done
