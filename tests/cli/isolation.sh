# shellcheck shell=bash disable=SC2154
# Another user of the host gets nothing from a fabric or a run.
# SPDX-License-Identifier: GPL-2.0-or-later

other_user=65534
as_other=(setpriv --reuid="$other_user" --regid="$other_user" --clear-groups)

# Moves to a folder that all may use, as /tmp, with programs that all may run.
enter_public_folder() {
    "${as_other[@]}" true 2>/dev/null || skip "only root can become another user"
    public=$(mktemp -d /tmp/rdmasim-public.XXXXXX)
    trap 'end_jobs; rm -rf "$public"' EXIT
    chmod 1777 "$public"
    cd "$public" || exit
    install -m 755 "$rdmasim" tool
    umask 0
    "${as_other[@]}" ./tool --help >out
}

# denied MESSAGE COMMAND...
denied() {
    ! timeout "$patience" "${as_other[@]}" "${@:2}" >out 2>err ||
        fail "the other user could run '${*:2}'"
    has err "$1"
}

test_other_user_cannot_join_a_fabric() {
    local join=(./qemu -nodefaults -display none -S -bios bios
        -global apic-common.vapic=off)
    enter_public_folder
    install -m 755 "$built/qemu/qemu-system-x86_64" qemu
    truncate -s 64K bios
    "$rdmasim" fabric --verbose fabric >fabric.log 2>&1 &
    eventually grep -qs listening fabric.log
    [[ $(stat -c %a fabric fabric.eth) == $'600\n600' ]] || fail "wrong modes"
    denied 'Permission denied' "${join[@]}" -device mlx4-sim,fabric=fabric
    denied 'Permission denied' ./tool capture --fabric fabric -o -
    denied 'belongs to user' ./tool fabric fabric

    # Wrong modes do not open it either: the switch checks who calls.
    chmod 666 fabric fabric.eth
    denied 'belongs to user' "${join[@]}" -device mlx4-sim,fabric=fabric
    eventually grep -q "to 'fabric' from user $other_user" fabric.log
    "${as_other[@]}" "${join[@]}" \
        -netdev stream,id=cable,addr.type=unix,addr.path=fabric.eth &
    eventually grep -q "to 'fabric.eth' from user $other_user" fabric.log
}

test_other_user_cannot_lay_a_trap() {
    enter_public_folder
    "${as_other[@]}" ./tool fabric trap >fabric.log 2>&1 &
    eventually grep -qs listening fabric.log
    refused 1 "belongs to user $other_user" "${plain_qemu[@]}" \
        -device mlx4-sim,fabric=trap
    "${as_other[@]}" mkdir -m 700 rdmasim
    XDG_RUNTIME_DIR=$PWD refused 125 'not a folder private' run -- true
}

test_other_user_cannot_read_a_run() {
    local pid folder child descriptor shared=0
    enter_public_folder
    export XDG_RUNTIME_DIR=$PWD
    folder=$PWD/rdmasim/private
    "$rdmasim" run --name private --qemu-arg -S \
        --device "mlx4-sim,control=$PWD/control" -- true >run.log 2>&1 &
    pid=$!
    eventually "$rdmasim" inspect "$PWD/control" topology >out 2>err

    denied 'Permission denied' ls "$folder"
    denied 'Permission denied' cat "$folder/node0.console.log"
    denied 'Permission denied' ./tool capture --fabric "$folder/fabric" -o -
    denied 'Permission denied' ./tool inspect "$PWD/control" qps
    chmod 666 control
    denied 'belongs to user' ./tool inspect "$PWD/control" qps
    eventually grep -q "control' from user $other_user" run.log

    # Rings and status pages have no name but these.
    for child in $(children_of "$pid"); do
        for descriptor in "/proc/$child"/fd/*; do
            [[ $(readlink "$descriptor") == /memfd:rdmasim* ]] || continue
            denied 'Permission denied' cat "$descriptor"
            shared=$((shared + 1))
        done
    done
    ((shared)) || fail "no shared memory was found"
}
