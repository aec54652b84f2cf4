# shellcheck shell=bash disable=SC2016,SC2154
# What rdmasim run promises to a command.
# SPDX-License-Identifier: GPL-2.0-or-later

test_arguments_streams_and_share() {
    local share="$PWD/a b,c" odd=$'\xff\n$x "*'
    mkdir "$share"
    expect 0 run --device rxe --share "$share" --env "ODD=$odd" -- \
        bash -c 'printf "%s|" "$PWD" "$ODD" "$@" "$(ulimit -l)" "$UID"
            echo aside >&2; echo kept >file; touch /etc/thrown-away
            ip route | grep default; sleep infinity &' - "" -- "$odd"
    printf '%s|' "$share" "$odd" "" -- "$odd" unlimited 0 | cmp - out
    echo aside | cmp - err
    has "$share/file" kept
}

test_three_nodes() {
    expect 0 run --nodes 3 --device rxe --share . -- bash -ec '
        next=node$(((RDMASIM_NODE + 1) % RDMASIM_NODES))
        sleep "$RDMASIM_NODE"; touch "arrived.$RDMASIM_NODE"
        rdmasim-barrier
        echo arrived.*
        ping -c 1 -W 60 -M do -s 8000 "$next-rdma" >/dev/null
        printf "next is %s" "$(ssh "$next" "echo \$RDMASIM_NODE")"'
    has out "[node0] arrived.0 arrived.1 arrived.2" "[node0] next is 1" \
        "[node2] next is 0"
}

test_machine_options() {
    expect 0 run --no-load --memory 512MB --cpus 2 --append "a=1 b=2" --net \
        --qemu-arg "-smbios type=1,serial=given" -- sh -c '
        echo "$(nproc) cpus, $(cat /proc/cmdline /sys/class/dmi/id/product_serial)"
        echo "$(($(free -m | awk "/Mem/ { print \$2 }") / 100))00 MB"
        ip route; lsmod; lspci'
    has out "2 cpus" "a=1 b=2" given "400 MB" "default via" Mellanox
    lacks out mlx4_core
}

test_infiniband_comes_up_and_survives_a_reboot() {
    expect 0 run --nodes 2 -- bash -ec '
        if ((RDMASIM_NODE == 1 && RDMASIM_BOOT == 0)); then
            echo before >/tmp/note
            rdmasim-reboot
        fi
        rdmasim-barrier
        ping -c 1 -w 60 -M do -s 4000 node1-rdma >/dev/null
        echo "boot $RDMASIM_BOOT $(cat /tmp/note 2>/dev/null)"
        echo "$RDMASIM_DEVICE $(cat /sys/class/infiniband/*/ports/1/state)"'
    has out "[node0] boot 0" "[node1] boot 1 before" "[node1] mlx4_0 4: ACTIVE"
}

test_shell_reads_its_input() {
    {
        echo 'hostname; head -c 100000 | wc -c; exit 3'
        head -c 100000 /dev/zero
    } >input
    expect 1 run --nodes 2 --device rxe <input
    printf 'node0\n100000\n' | cmp - out
    has err "the shell exited with status 3"
}

test_shell_gets_a_terminal() {
    printf 'tty; exit\n' | SHELL=/bin/sh RDMASIM=$rdmasim timeout "$patience" \
        script -qec '"$RDMASIM" run --no-load' /dev/null >out
    has out /dev/pts/0
}

test_gdb_socket() {
    start_idle_run --no-load --gdb --name debugged
    has idle.err "target remote $XDG_RUNTIME_DIR/rdmasim/debugged/node0.gdb"
    gdb -nx -batch -ex "$(grep -o "target remote [^']*" idle.err)" \
        -ex 'info registers rip' -ex detach >out 2>err
    has out rip
}

# leaves_nothing SIGNAL STATUS
leaves_nothing() {
    local child children
    start_idle_run --no-load --name doomed
    refused 125 "'doomed' is already running" run --name doomed -- true
    read -ra children <<<"$(children_of "$pid")"
    ((${#children[@]} >= 3)) || fail "it has only the children ${children[*]}"
    kill "-$1" "$pid"
    ends_with "$2" "$pid"
    for child in "${children[@]}"; do
        eventually is_gone "$child"
    done
    [[ ! -e $XDG_RUNTIME_DIR/rdmasim/doomed ]] || fail "its folder is left"
}

test_nothing_is_left_after_a_signal() {
    leaves_nothing TERM 143
    leaves_nothing KILL 137
}
