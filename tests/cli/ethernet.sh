# shellcheck shell=bash disable=SC2016,SC2154
# Ethernet ports with other people's software: Soft-RoCE and libslirp.
# SPDX-License-Identifier: GPL-2.0-or-later

# Soft-RoCE checks every header and ICRC by itself.
test_roce_with_soft_roce() {
    local adapter
    for adapter in mlx4-sim mlx5-sim; do
        expect 0 run --nodes 2 --device "0:$adapter,link=eth,strict=on" \
            --device 1:rxe --share "$built/guest-files" -- bash soft-roce-peer.sh
        has out '[node'{0,1}'] served by node1'
    done
}

# download_through_slirp ADAPTER [OPTION...]: the host's loopback is 10.0.2.2.
download_through_slirp() {
    local port sum
    mkdir -p site
    rm -f server
    head -c 3000000 /dev/urandom >site/file
    sum=$(sha256sum <site/file)
    python3 -u -m http.server --bind 127.0.0.1 --directory site 0 >server 2>&1 &
    eventually grep -qs '^Serving' server
    port=$(sed -n 's/^Serving.* port \([0-9]*\) .*/\1/p' server)
    expect 0 run --qemu-arg '-netdev user,id=outside' "${@:2}" \
        --device "$1,netdev=outside,mac=02:00:00:00:00:42" -- bash -ec '
        ip address flush dev "$RDMASIM_NETDEV"
        ip link set "$RDMASIM_NETDEV" mtu 1500
        udhcpc --now --quit --retries 20 --interface "$RDMASIM_NETDEV"
        ip address show dev "$RDMASIM_NETDEV"
        curl -sS --noproxy "*" "http://10.0.2.2:$0/file" | sha256sum' "$port"
    has out 'inet 10.0.2.15/24' 02:00:00:00:00:42 "$sum"
}

test_dhcp_and_download_through_slirp() {
    download_through_slirp mlx4-sim
    download_through_slirp mlx5-sim
    download_through_slirp bnxt-sim
}

# The driver waits as long as the firmware says. It then cannot destroy QP 1,
# and Linux 6.12 WARNs as it frees that QP's CQ.
test_roce_firmware_stall() {
    local faults=patch-reply:VER_GET:set.max_timeout_s=3+hang-command:MODIFY_QP:if.xid=1
    expect 0 run --no-load --device "bnxt-sim,fault=$faults" \
        --ignore-warning ib_free_cq -- sh -c 'modprobe -a bnxt_en bnxt_re; dmesg'
    grep -qE 'FW STALL Detected. cmdq\[0x[0-9a-f]+\]=0x3 ' out ||
        fail "the driver reported no stall"
    has out 'Failed to modify HW QP' "Couldn't change QP1 state to INIT: -110"
}

test_bad_ethernet_properties() {
    local qemu=(qemu -nodefaults -display none -S -netdev 'hubport,id=n,hubid=0')
    refused 1 'is ib or eth' "${qemu[@]}" -device mlx4-sim,link=fddi
    refused 1 'needs link=eth' "${qemu[@]}" -device mlx4-sim,link=ib,netdev=n
    refused 1 'netdev2= needs ports=2' "${qemu[@]}" -device mlx4-sim,netdev2=n
    refused 1 'the link type is eth' "${qemu[@]}" -device bnxt-sim,link=ib
    refused 1 'multicast' "${qemu[@]}" -device mlx4-sim,mac=01:00:00:00:00:01
}
