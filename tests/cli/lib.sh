# shellcheck shell=bash disable=SC2016,SC2154
# What the tool's tests assert with.
# SPDX-License-Identifier: GPL-2.0-or-later

patience=300
skip_status=77

skip() {
    echo "$*"
    exit "$skip_status"
}

fail() {
    tail -n 15 out err 2>/dev/null || true
    echo "FAILED: $*"
    exit 1
}

# expect STATUS ARGUMENT...: runs rdmasim into the files out and err.
expect() {
    local wanted=$1 status=0
    shift
    timeout -k 20 "$patience" "$rdmasim" "$@" >out 2>err || status=$?
    ((status == wanted)) || fail "'$*' gave status $status, not $wanted"
}

# has FILE TEXT...
has() {
    local file=$1 text
    shift
    for text; do
        grep -qaF -e "$text" "$file" || fail "$file lacks '$text'"
    done
}

lacks() {
    ! grep -qaF -e "$2" "$1" || fail "$1 has '$2'"
}

# refused STATUS MESSAGE ARGUMENT...
refused() {
    expect "$1" "${@:3}"
    has err "$2"
}

eventually() {
    local deadline=$((SECONDS + patience))
    until "$@"; do
        ((SECONDS < deadline)) || fail "'$*' never came true"
        sleep 0.1
    done
}

is_gone() {
    [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"
}

children_of() {
    cat "/proc/$1"/task/*/children
}

# start_idle_run ARGUMENT...: sets $pid once its command is running.
start_idle_run() {
    rm -f idle.out
    "$rdmasim" run --timeout "$patience" "$@" -- \
        sh -c 'echo started; sleep infinity' >idle.out 2>idle.err &
    pid=$!
    eventually idle_run_has_started
}

idle_run_has_started() {
    ! is_gone "$pid" || fail "the run ended: $(cat idle.err)"
    grep -qs started idle.out
}

# ends_with STATUS PID
ends_with() {
    local status=0
    wait "$2" || status=$?
    ((status == $1)) || fail "process $2 gave status $status, not $1"
}

daemons=()

end_jobs() {
    local running
    mapfile -t running < <(jobs -rp)
    kill "${running[@]}" "${daemons[@]}" 2>/dev/null || true
    wait
}
