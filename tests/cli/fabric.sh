# shellcheck shell=bash disable=SC2016,SC2154
# Fabrics that the user runs, and QEMUs that the user starts.
# SPDX-License-Identifier: GPL-2.0-or-later

# start_fabric OPTION...: sets $fabric to its process.
start_fabric() {
    expect 0 fabric --daemon "$@" "$PWD/fabric"
    fabric=$(cat out)
    daemons+=("$fabric")
}

plain_qemu=(qemu -nodefaults -display none -monitor stdio)

test_plain_qemu_refuses_migration() {
    expect 0 "${plain_qemu[@]}" -S -device mlx4-sim <<<'info pci
migrate file:state
quit'
    has out 15b3: migrat
    [[ ! -s state ]] || fail "it migrated"
    expect 0 "${plain_qemu[@]}" -S -device mlx4-sim <<<$'savevm now\nquit'
    has out Error: migrat
}

test_missing_fabric() {
    refused 125 "$PWD/absent" run --device "mlx4-sim,fabric=$PWD/absent" -- true
    refused 1 "$PWD/absent/fabric" fabric --daemon "$PWD/absent/fabric"
}

test_dead_fabric() {
    start_fabric
    kill -KILL "$fabric"
    eventually is_gone "$fabric"
    refused 1 "$PWD/fabric" "${plain_qemu[@]}" \
        -device "mlx4-sim,fabric=$PWD/fabric"
    start_fabric
}

test_duplicate_guid() {
    refused 125 GUID run --nodes 2 --device mlx4-sim,guid=0x1234500 -- true
}

test_fabric_dies_under_a_run() {
    local child
    start_idle_run --no-load
    for child in $(children_of "$pid"); do
        if grep -qaz '/fabric$' "/proc/$child/cmdline"; then
            kill -KILL "$child"
        fi
    done
    ends_with 1 "$pid"
    has idle.err "the fabric was killed by signal 9"
}

test_daemon_starts_once_and_cleans_up() {
    start_fabric
    [[ -S fabric ]] || fail "it returned before it listened"
    refused 1 "$PWD/fabric" fabric --daemon "$PWD/fabric"
    kill "$fabric"
    eventually is_gone "$fabric"
    [[ ! -e fabric ]] || fail "its socket is left"
}

# Makes initrd, a guest with nothing of ours in it, from the image's programs.
make_plain_guest() {
    mkdir plain
    expect 0 run --no-load --share plain -- bash -ec '
        programs=$(which bash mount insmod ip rping grep sleep)
        providers=$(echo /usr/lib/*/libibverbs/libmlx4-*.so /usr/lib/*/libgcc_s.so.1)
        modprobe -a --show-depends mlx4_ib ib_ipoib rdma_ucm |
            awk "!seen[\$2]++ { print \$2 }" >modules
        {
            echo $programs $providers /etc/libibverbs.d/mlx4.driver
            ldd $programs $providers | grep -o "\s/[^ ]*"
            cat modules
        } | xargs -n 1 | sort -u | xargs cp --parents -L -t .'
    mkdir plain/{dev,proc,sys}
    cp "$here/plain-init" plain/init
    (cd plain && find . | cpio --quiet -o -H newc -R 0:0) >initrd
}

test_managed_fabric_serves_plain_guests() {
    local host guests=()
    make_plain_guest
    start_fabric --sm
    for host in 1 2; do
        timeout "$patience" "$rdmasim" qemu -nographic -no-reboot -m 512 \
            -kernel "$built/guest/kernel/vmlinuz" -initrd initrd \
            -append "console=ttyS0 quiet panic=-1 host=$host" \
            -device "mlx4-sim,fabric=$PWD/fabric" >"console$host" 2>&1 &
        guests+=($!)
    done
    ends_with 0 "${guests[0]}"
    ends_with 0 "${guests[1]}"
    cat console1 console2 >out
    has console1 "server ping data: rdma-ping-9" "rping ended with 0"
    has console2 "ping data: rdma-ping-9" "rping ended with 0"
}
