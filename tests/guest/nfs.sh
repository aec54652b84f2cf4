# shellcheck shell=bash disable=SC2034,SC2154
# Sets up NFS over RDMA, and takes it down again.
# SPDX-License-Identifier: GPL-2.0-or-later

. ./storage.sh

nfs_port=20049
mount_point=/tmp/nfs
disk=$mount_point/disk
# The server keeps track of clients in a folder, and comments on it.
provoked_warnings+=('NFSD: .* (recovery|state) directory')

start_server() {
    mount -t nfsd none /proc/fs/nfsd
    exportfs -o rw,fsid=0,no_root_squash,insecure "*:$exported"
    rpc.mountd --foreground --no-nfs-version 3 &>/tmp/mountd.log &
    mount_daemon=$!
    echo -3 >/proc/fs/nfsd/versions
    echo "rdma $nfs_port" >/proc/fs/nfsd/portlist
    echo 2 >/proc/fs/nfsd/threads
    # There are no earlier clients to wait for.
    echo Y >/proc/fs/nfsd/v4_end_grace
}

start_nfs() {
    if is_server; then
        need_modules rpcrdma nfsd
        start_server
        rdmasim-barrier
    else
        need_modules rpcrdma nfsv4
        mkdir -p $mount_point
        call mount -t nfs4 -o "proto=rdma,port=$nfs_port" "$server_address:/" \
            $mount_point
    fi
}

stop_nfs() {
    is_server || umount $mount_point
    rdmasim-barrier
    if is_server; then
        echo 0 >/proc/fs/nfsd/threads
        exportfs -ua
        kill "$mount_daemon"
        wait "$mount_daemon" || true
        umount /proc/fs/nfsd
    fi
    unload_modules
}
