# shellcheck shell=bash disable=SC2034
# What every scenario sources. Nodes work in pairs: 0 serves 1, 2 serves 3.
# SPDX-License-Identifier: GPL-2.0-or-later

set -Eeuo pipefail
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR

# What is expected of one adapter in particular; its file overrides these.
vendor_errors=()
verbs_skips=()
verbs_options=()
lacks=() # words for pair_has
declare -A pci_ids=() roce_versions=()
firmware_error_log=()
command_hang_log=()
recovery_warnings=()
terminate_warnings=()
usual_warnings=() # when a test asks for what the adapter lacks
# By the scenarios' name for a count: a regular expression for the names in
# `ethtool -S` that add up to it, or '' if the driver has no such count.
declare -A statistic_names=()
statistics_lag=0 # seconds until sysfs has counted a frame
has_raw_qps=true
removal_waits_for_programs=false
long_moderation=60000 # microseconds that an interrupt can be told to wait
self_test_passes=('^Loopback Test[[:space:]]+0')
self_test_needs_unloaded=()
# shellcheck source=tests/guest/adapters/mlx4-sim.sh
. "./adapters/$RDMASIM_ADAPTER.sh"

# In a mixed pair, what the partner's adapter lacks cannot be tested either.
read -ra adapters <<<"$RDMASIM_ADAPTERS"
partner_adapter=${adapters[RDMASIM_NODE ^ 1]-}
if [[ $partner_adapter && $partner_adapter != "${adapters[RDMASIM_NODE]}" ]]; then
    eval "$(
        # shellcheck disable=SC1090
        RDMASIM_MODEL=${partner_adapter#*/} . "./adapters/${partner_adapter%/*}.sh"
        echo "verbs_skips+=(${verbs_skips[*]@Q}) lacks+=(${lacks[*]@Q})"
    )"
fi

# pair_has FEATURE: says so if not.
pair_has() {
    [[ " ${lacks[*]} " != *" $1 "* ]] || ! echo "skipped: an adapter lacks $1"
}

server=node$((RDMASIM_NODE & ~1))
port_folder=/sys/class/infiniband/$RDMASIM_DEVICE/ports/1
output=/tmp/scenario-output

fail() {
    echo "$*" >&2
    exit 1
}

fail_with_output() {
    cat "$output"
    fail "$@"
}

is_server() {
    ((RDMASIM_NODE % 2 == 0))
}

address_of() {
    awk -v name="$1" '$2 == name { print $1 }' /etc/hosts
}

own_address=$(address_of "node$RDMASIM_NODE-rdma")
server_address=$(address_of "$server-rdma")

# eventually COMMAND...: waits until COMMAND succeeds.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "still not true after a minute: $*"
        sleep 0.05
    done
}

# capture COMMAND...: runs it, and keeps what it prints for `expect`.
capture() {
    echo "\$ $*"
    "$@" >"$output" 2>&1 || fail_with_output "$1 ended with status $?"
}

# expect REGEX [COUNT]: some captured lines, or exactly COUNT, must match.
expect() {
    local found
    found=$(grep -cE -- "$1" "$output" || true)
    ((found == ${2:-found} && (found > 0 || $# == 2))) ||
        fail_with_output "$found lines match, not ${2:-some}: $1"
}

listens_on_tcp() {
    grep -qE ":$(printf %04X "$1") 0+:0000 0A " /proc/net/tcp /proc/net/tcp6
}

listens_on_cm() {
    [[ $(rdma resource show cm_id) == *'state LISTEN'*" comm $1"* ]]
}

# serve READY COMMAND...: lets the client go once the command READY succeeds.
serve() {
    local ready=$1
    shift
    capture "$@" &
    # shellcheck disable=SC2086
    eventually $ready
    rdmasim-barrier
    wait $!
}

call() {
    rdmasim-barrier
    capture "$@"
}

# tcp_pair COMMAND...: for pingpongs and perftest, which meet over TCP.
tcp_pair() {
    if is_server; then
        serve 'listens_on_tcp 18515' "$@"
    else
        call "$@" "$server"
    fi
}

# Prints the option with which a pingpong finds its GID, if it needs one.
gid_option() {
    [[ $RDMASIM_LINK == ib ]] ||
        ibv_devinfo -v -d "$RDMASIM_DEVICE" -i 1 |
        sed -n "s/.*GID\[ *\([0-9]*\)\].*:$own_address,.*/--gid-idx=\1/p" |
            tail -n 1
}

# verbs_side ARGUMENT...: one side of our verbs test. No skip may be a surprise.
verbs_side() {
    local line name pattern
    rdmasim-verbs --device "$RDMASIM_DEVICE" --address "$own_address" \
        "${vendor_errors[@]/#/--vendor-error=}" "${verbs_options[@]}" "$@" |
        while read -r line; do
            echo "$line"
            [[ $line =~ ^ok.*\ -\ (.*)\ \#\ SKIP ]] || continue
            name=${BASH_REMATCH[1]}
            for pattern in "${verbs_skips[@]}"; do
                # shellcheck disable=SC2053
                [[ $name != $pattern ]] || continue 2
            done
            fail "$name must not be skipped on $RDMASIM_ADAPTER"
        done
}

verbs() {
    provoked_warnings+=("${usual_warnings[@]}")
    if is_server; then
        verbs_side "$@"
    else
        verbs_side --connect "$server" "$@"
    fi
}

# A short proof that the adapter works, after something was done to it.
check_traffic() {
    verbs data/rc/{send,read}
}

check_rping() {
    local options=(-a "$server_address" -C 20 -S 5000 -V -v)
    if is_server; then
        serve 'listens_on_cm rping' rping -s "${options[@]}"
    else
        call rping -c "${options[@]}"
    fi
    expect 'ping data: rdma-ping-' 20
}

# IPoIB leaves its groups slowly if the subnet manager has gone first.
unload_drivers() {
    rdmasim-barrier
    ip link set "$RDMASIM_NETDEV" down || true
    rdmasim-barrier
    rdmasim-down
}

# Kernel messages count from the line that matches this.
log_start="rdmasim scenario $$ $EPOCHREALTIME"
echo "<6>$log_start" >/dev/kmsg
# Patterns for the warnings that a scenario provokes on purpose.
provoked_warnings=()

check_kernel_log() {
    local warnings
    warnings=$(dmesg --raw | sed -En "\\|$log_start|,\$ { /^<[0-4]>/p }" |
        grep -vEf <(grep -vE '^(#|$)' allowed-warnings.txt &&
            printf '%s\n' '^$' "${provoked_warnings[@]}") || true)
    [[ -z $warnings ]] || fail "the kernel log is not clean:"$'\n'"$warnings"
}
trap '(($? != 0)) || check_kernel_log' EXIT
