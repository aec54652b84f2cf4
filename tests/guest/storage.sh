# shellcheck shell=bash disable=SC2154
# What the storage scenarios share. The server exports the file $backing.
# SPDX-License-Identifier: GPL-2.0-or-later

. ./traffic.sh

exported=/dev/shm/exported
backing=$exported/disk
disk_bytes=$((16 << 20))
configfs=/sys/kernel/config

# need_modules MODULE...: loads them. A kernel without them skips the scenario.
need_modules() {
    modules=("$@")
    if ! modprobe --all --dry-run configfs "$@"; then
        echo "the kernel lacks one of $*"
        exit 77
    fi
    modprobe --all configfs "$@"
    mountpoint -q $configfs || mount -t configfs none $configfs
    mkdir -p $exported
    truncate -s $disk_bytes $backing
}

unload_modules() {
    eventually modprobe --quiet --remove "${modules[@]}"
    rm -r $exported
    rdmasim-barrier
}

# run_fio FILE SEED OPTION...: writes all of it, then reads and checks it.
# Each seed cuts the file differently, so what an earlier run left cannot pass.
run_fio() {
    capture fio --name=check --filename="$1" --randseed="$2" \
        --size=$disk_bytes --rw=randwrite --bsrange=4k-512k --ioengine=libaio \
        --iodepth=16 --direct=1 --verify=crc32c --verify_fatal=1 \
        --verify_state_save=0 --eta=never "${@:3}"
    expect 'err= 0'
    expect "READ: .* io=$((disk_bytes >> 20)).0MiB"
}

# exercise FILE OWNER [SEED]: the client runs fio on FILE. Then each node checks
# the counts of OWNER's QPs, and the server its own copy of the data.
exercise() {
    local seed=${3:-1}
    rdmasim-barrier
    start_counting
    rdmasim-barrier
    is_server || run_fio "$1" "$seed"
    rdmasim-barrier
    expect_rdma RC "$2" $((2 * disk_bytes))
    if is_server; then
        run_fio $backing "$seed" --verify_only --direct=0
    fi
    rdmasim-barrier
}

has_traffic() {
    sample_qps
    (($(qp_packets RC "$1") > 100))
}

port_is() {
    grep -q "$1" "$port_folder/state"
}

# exercise_across_flap FILE OWNER: the client's link goes down under fio.
exercise_across_flap() {
    local job stop=/tmp/stop-fio
    if ! is_server; then
        start_counting
        until [[ -e $stop ]]; do run_fio "$1" 2; done &
        job=$!
        eventually has_traffic "$2"
        rdmasim-inject link-down >/dev/null
        eventually port_is DOWN
        sleep 3
        kill -0 $job || fail "fio ended while the link was down"
        rdmasim-inject link-up >/dev/null
        touch $stop
        wait $job
        rm $stop
    fi
    exercise "$1" "$2" 3
}

# The SCSI target, for SRP and iSER

scsi_store=$configfs/target/core/fileio_0/disk

# add_scsi_target GROUP: a portal group with one LUN, open to every initiator.
add_scsi_target() {
    mkdir -p $scsi_store "$1/lun/lun_0"
    echo "fd_dev_name=$backing,fd_dev_size=$disk_bytes,fd_buffered_io=1" \
        >$scsi_store/control
    echo 1 >$scsi_store/enable
    ln -s $scsi_store "$1/lun/lun_0/disk"
}

remove_scsi_target() {
    echo 0 >"$1/enable"
    rm "$1/lun/lun_0/disk"
    rmdir "$1/lun/lun_0" "$1" "${1%/*}" "${1%/*/*}" $scsi_store ${scsi_store%/*}
}

# Sets $disk to the target's LUN, once the client has it.
find_scsi_disk() {
    local vendor
    vendor=$(grep -ls LIO-ORG /sys/block/sd*/device/vendor) || return
    disk=/dev/$(cut -d / -f 4 <<<"$vendor")
    [[ -b $disk ]]
}
