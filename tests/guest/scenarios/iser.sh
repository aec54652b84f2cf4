#!/bin/bash
# Verified direct I/O through the iSCSI Extensions for RDMA.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware fast-registration ib
# tier: full

. ./lib.sh
. ./storage.sh

iqn=iqn.2025-01.test:disk
group=$configfs/target/iscsi/$iqn/tpgt_1
portal=$group/np/$server_address:3260
disk=

manage_session() {
    capture iscsiadm --mode node --targetname $iqn --portal "$server_address" \
        --interface iser "$@"
}

if is_server; then
    need_modules ib_isert iscsi_target_mod target_core_file
    add_scsi_target $group
    echo 0 >$group/attrib/authentication
    echo 0 >$group/attrib/demo_mode_write_protect
    echo 1 >$group/attrib/generate_node_acls
    mkdir "$portal"
    echo 1 >"$portal/iser"
    echo 1 >$group/enable
    rdmasim-barrier
else
    need_modules ib_iser sd_mod
    mkdir -p /run/lock
    # It signals its whole process group when it ends.
    setsid iscsid --foreground &>/tmp/iscsid.log &
    daemon=$!
    manage_session --op new
    rdmasim-barrier
    manage_session --login
    eventually find_scsi_disk
fi

exercise "$disk" '[rdma_cm]'

if is_server; then
    rdmasim-barrier
    rmdir "$portal"
    remove_scsi_target $group
else
    # Linux 6.12's iSCSI worker can WARN if the disk is left for it to remove.
    echo 1 >"/sys/block/${disk##*/}/device/delete"
    manage_session --logout
    manage_session --op delete
    iscsiadm --killiscsid 0
    wait "$daemon"
    rdmasim-barrier
fi
unload_modules
