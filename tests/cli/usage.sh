# shellcheck shell=bash disable=SC2016,SC2154
# Help, and mistakes that are caught before any guest boots.
# SPDX-License-Identifier: GPL-2.0-or-later

test_help() {
    local subcommand
    expect 0 --help
    has out run check image fabric qemu
    for subcommand in run check image fabric; do
        expect 0 "$subcommand" --help
        has out "rdmasim $subcommand"
    done
    expect 0 qemu -device help
    has out mlx4-sim
    expect 0 qemu -device mlx4-sim,help
    has out netdev2= "MAC address of the second port"
    expect 0 qemu -device mthca-sim,help
    lacks out netdev
    refused 2 "no subcommand 'rum'" rum
}

test_bad_options() {
    refused 2 --frobnicate run --frobnicate
    refused 2 "--nodes must be" run --nodes 0 -- true
    refused 2 "--cpus must be" run --cpus -1 -- true
    refused 2 "--timeout must be" run --timeout -3 -- true
    refused 2 "'lots'" run --memory lots -- true
    refused 2 "'2' is only 2 MiB" run --memory 2 -- true
    refused 2 "put -- before a command" run ls -l
    refused 2 "'1:-S' names a node" run --qemu-arg 1:-S -- true
    refused 125 "-absent: invalid option" run --qemu-arg node0:-absent -- true
    lacks err node0:-absent
    refused 2 "'../x'" run --name ../x -- true
    refused 2 "'absent' is not a folder" run --share absent -- true
    refused 2 "'NO_SUCH_VARIABLE'" run --env NO_SUCH_VARIABLE -- true
    refused 2 "'2:rxe' names a node" run --nodes 2 --device 2:rxe -- true
    refused 2 --ignore-warning run --ignore-warning '(' -- true
    refused 125 "rxe takes no properties" run --device rxe,ports=2 -- true
}

test_wrong_properties() {
    refused 125 colour run --device mlx4-sim,colour=red -- true
    refused 125 cx9 run --nodes 2 --device 1:mlx4-sim,model=cx9 -- true
    has err "node1: QEMU exited"
    refused 125 mlx9-sim run --device mlx9-sim -- true
}

test_image_spares_other_folders() {
    mkdir precious
    echo data >precious/file
    refused 1 "is not an image" image --output precious
    has precious/file data
}

test_failed_image_leaves_nothing() {
    refused 1 "cannot build the image" image --output new \
        --mirror "copy://$PWD/no-mirror"
    [[ $(ls) == $'err\nout' ]] || fail "it left $(ls)"
}

test_image_is_reused() {
    expect 0 image
    has err "up to date"
}
