# shellcheck shell=bash
# What all scripts share: where things are, progress lines and logs.
# SPDX-License-Identifier: GPL-2.0-or-later

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
build=$root/build
logs=$build/logs
# Debian keeps the file system tools out of an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints the comment at the head of the running script.
usage() {
    sed -n '2,/SPDX/{/SPDX/!s/^# \?//p}' "$0"
}

# Copies standard input to the log $1, and shows each tenth of Ninja's work.
log_with_progress() {
    local line shown=0
    while IFS= read -r line; do
        printf '%s\n' "$line"
        if [[ $line =~ ^\[([0-9]+)/([0-9]{3,})\] ]] &&
            ((BASH_REMATCH[1] * 10 / BASH_REMATCH[2] > shown)); then
            shown=$((BASH_REMATCH[1] * 10 / BASH_REMATCH[2]))
            echo "    ${BASH_REMATCH[1]} of ${BASH_REMATCH[2]} files" >&2
        fi
    done >"$1"
}

# logged NAME COMMAND...: runs COMMAND with its output in a log, whose tail is
# shown on failure. COMMAND stops at its first error, even if it is a function.
logged() {
    local log=$logs/$1.log status
    shift
    mkdir -p "$logs"
    set +e
    (set -e && "$@") 2>&1 | log_with_progress "$log"
    status=$?
    set -e
    if ((status != 0)); then
        tail -n 40 "$log" >&2
        die "that step failed; the whole log is $log"
    fi
}

# step NAME INPUTS MESSAGE COMMAND...: runs COMMAND unless it has already
# succeeded with the same INPUTS, a text that names all it depends on.
step() {
    local name=$1 inputs=$2 message=$3 stamp=$build/stamps/$1
    shift 3
    if [[ -e $stamp && $(<"$stamp") == "$inputs" ]]; then
        return
    fi
    echo "==> $message" >&2
    rm -f "$stamp"
    logged "$name" "$@"
    mkdir -p "${stamp%/*}"
    echo "$inputs" >"$stamp"
}

# Prints a digest of the files under the given paths in the repository.
digest() {
    (cd "$root" && find "$@" -type f -print0 | sort -z | xargs -0 cat) |
        sha256sum
}
