#!/bin/bash
# Verified direct I/O through the SCSI RDMA Protocol.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware ib
# tier: full

. ./lib.sh
. ./storage.sh

# ib_srp says these on an adapter without fast registration.
provoked_warnings+=('enabling unsafe global rkey' 'FR is not supported')
# ib_srpt halves its send queue until it fits, and mlx5_ib logs each try.
provoked_warnings+=('create_qp:.*Create QP type 2 failed')

gid=$(<"$port_folder/gids/0")
group=$configfs/target/srpt/0x${gid//:/}/tpgt_1
disk=

# The subnet manager learns of the target by a trap.
discover_target() {
    ibsrpdm -c >"$output" && [[ -s $output ]]
}

if is_server; then
    need_modules ib_srpt target_core_file
    add_scsi_target "$group"
    # SRP has no open door: the client is known by its port's GID.
    client_gid=$(ssh node1 cat '/sys/class/infiniband/*/ports/1/gids/0')
    access=$group/acls/0x${client_gid//:/}
    mkdir -p "$access/lun_0"
    ln -s "$group/lun/lun_0" "$access/lun_0/disk"
    echo 1 >"$group/enable"
    rdmasim-barrier
else
    need_modules ib_srp sd_mod
    rdmasim-barrier
    eventually discover_target
    echo "$(<"$output"),initiator_ext=$(cut -c -19 <<<"$gid" | tr -d :)" \
        >"/sys/class/infiniband_srp/srp-$RDMASIM_DEVICE-1/add_target"
    eventually find_scsi_disk
fi

if is_server; then
    exercise '' '[ib_srpt]'
    rdmasim-barrier
    rm "$access/lun_0/disk"
    rmdir "$access/lun_0" "$access"
    remove_scsi_target "$group"
else
    exercise "$disk" '[ib_srp]'
    echo 1 | tee /sys/class/srp_remote_ports/*/delete >/dev/null
    rdmasim-barrier
fi
unload_modules
