# shellcheck shell=bash disable=SC2154
# Runs perftest's programs, for the scenarios and the benchmark.
# SPDX-License-Identifier: GPL-2.0-or-later

# perftest PROGRAM ROWS OPTION...: the client must report on ROWS sizes.
perftest() {
    local program=$1 rows=$2
    shift 2
    tcp_pair "$program" -d "$RDMASIM_DEVICE" --CPU-freq "$@"
    is_server || expect '^ *[0-9]+[[:space:]]+[0-9]+[[:space:]]' "$rows"
}
