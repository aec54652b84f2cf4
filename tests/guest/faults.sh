# shellcheck shell=bash disable=SC2154
# For the scenarios that inject faults.
# SPDX-License-Identifier: GPL-2.0-or-later

# fired ACTION: prints how often that fault has fired.
fired() {
    rdmasim-inject | awk -v action="$1" '$4 == action { print $3 }'
}

has_fired() {
    (($(fired "$1") >= ${2:-1}))
}

# logged REGEX...: whether the kernel has logged these lines, in this order.
logged() {
    local line
    while (($#)) && read -r line; do
        [[ ! $line =~ $1 ]] || shift
    done < <(dmesg | sed -n "\\|$log_start|,\$p")
    (($# == 0))
}

# recovers REGEX...: node 1 logs these, and then carries traffic again.
recovers() {
    local deadline=$((SECONDS + 150))
    (($#)) || fail "adapters/$RDMASIM_ADAPTER.sh does not say what to expect"
    provoked_warnings+=("${recovery_warnings[@]}")
    if ((RDMASIM_NODE == 1)); then
        until logged "$@"; do
            ((SECONDS < deadline)) || fail "the driver did not recover: $(dmesg | tail -n 40)"
            sleep 0.5
        done
        rdmasim-inject --clear >/dev/null
        dmesg | grep -E "$(IFS='|' && echo "$*")"
        rdmasim-up
    fi
    rdmasim-barrier
    check_traffic
}
