# shellcheck shell=bash disable=SC2154
# Sets up NVMe over RDMA, and takes it down again.
# SPDX-License-Identifier: GPL-2.0-or-later

. ./storage.sh

nqn=nqn.2025-01.test:disk
subsystem=$configfs/nvmet/subsystems/$nqn
namespace=$subsystem/namespaces/1
target_port=$configfs/nvmet/ports/1

start_target() {
    need_modules nvmet_rdma
    mkdir -p $namespace $target_port
    echo 1 >$subsystem/attr_allow_any_host
    echo $backing >$namespace/device_path
    echo 1 >$namespace/buffered_io
    echo 1 >$namespace/enable
    echo rdma >$target_port/addr_trtype
    echo ipv4 >$target_port/addr_adrfam
    echo "$server_address" >$target_port/addr_traddr
    echo 4420 >$target_port/addr_trsvcid
    ln -s $subsystem $target_port/subsystems/
}

find_namespace() {
    disk=$(compgen -G '/dev/nvme*n1')
}

start_nvme() {
    disk=
    if is_server; then
        start_target
        rdmasim-barrier
    else
        need_modules nvme_rdma
        call nvme connect --transport rdma --traddr "$server_address" \
            --nqn $nqn --reconnect-delay 1 --keep-alive-tmo "$1"
        eventually find_namespace
    fi
}

stop_nvme() {
    is_server || capture nvme disconnect --nqn $nqn
    rdmasim-barrier
    if is_server; then
        rm $target_port/subsystems/$nqn
        rmdir $target_port $namespace $subsystem
    fi
    unload_modules
}
