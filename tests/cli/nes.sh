# shellcheck shell=bash disable=SC2016,SC2154
# nes-sim, whose driver is only in a guest that the user supplies.
# SPDX-License-Identifier: GPL-2.0-or-later

# Sets $guest to the options that name it.
need_nes_guest() {
    [[ ${RDMASIM_NES_KERNEL-} && ${RDMASIM_NES_IMAGE-} ]] ||
        skip "RDMASIM_NES_KERNEL and RDMASIM_NES_IMAGE name no guest with iw_nes"
    guest=(--kernel "$RDMASIM_NES_KERNEL" --image "$RDMASIM_NES_IMAGE")
}

test_nes_without_its_driver() {
    refused 125 'lacks CONFIG_INFINIBAND_NES' run --device nes-sim -- true
    expect 125 check --all --device nes-sim --only nes-probe
    has out '# SKIP' CONFIG_INFINIBAND_NES
}

# rdma-core 26 ends at these versions. A later symbol stops the whole program.
test_verbs_test_loads_with_nes_libraries() {
    objdump -T "$built/guest-files/bin/rdmasim-verbs" >symbols
    has symbols IBVERBS_1.1 RDMACM_1.0
    ! grep -E 'IBVERBS_1\.([89]|[1-9][0-9])|RDMACM_1\.[3-9]' symbols ||
        fail "rdma-core 26 lacks those symbols"
}

test_nes_dhcp_through_slirp() {
    need_nes_guest
    download_through_slirp nes-sim,strict=on "${guest[@]}"
}

test_nes_scenarios() {
    need_nes_guest
    expect 0 check --device nes-sim "${guest[@]}" \
        --only nes-probe,rping,reload
    has out '3 passed'
}

# check_iwarp_capture FILE: each FPDU has a good CRC, and each kind is there.
check_iwarp_capture() {
    local opcode good
    fields "$1" iwarp_rdma iwarp_rdma.opcode | sort -u >opcodes
    for opcode in 0x0{0,1,2,3}; do
        has opcodes "$opcode"
    done
    fields "$1" 'iwarp_mpa.req || iwarp_mpa.rep' iwarp_mpa.crc_flag >flags
    [[ $(sort -u flags) =~ ^(1|True)$ ]] || fail "CRCs were not agreed on"
    tshark -n -r "$1" -O iwarp_mpa >decoded 2>tshark.err
    lacks decoded 'Bad CRC32'
    good=$(grep -c 'Good CRC32' decoded)
    ((good > 100)) || fail "only $good FPDUs were decoded"
}

test_nes_capture_is_decoded_by_tshark() {
    need_nes_guest
    expect 0 run --nodes 2 --device nes-sim "${guest[@]}" --capture a.pcapng \
        --share "$built/guest-files" -- bash -c '. ./lib.sh; . ./iwarp.sh
            verbs data/rc/{send,write,read} iwarp/{abort,terminate/key}'
    check_iwarp_capture a.pcapng
    has opcodes 0x07
    fields a.pcapng 'tcp.flags.reset == 1' tcp.flags >resets
    has resets 0x0014
}

# Debian's kernels lack siw.
test_nes_with_soft_iwarp() {
    need_nes_guest
    [[ ${RDMASIM_SIW_KERNEL-} ]] ||
        skip "RDMASIM_SIW_KERNEL names no kernel with siw"
    expect 0 run --nodes 2 --device 0:rxe --kernel "0:$RDMASIM_SIW_KERNEL" \
        --device 1:nes-sim,strict=on --kernel "1:$RDMASIM_NES_KERNEL" \
        --image "1:$RDMASIM_NES_IMAGE" --capture a.pcapng \
        --share "$built/guest-files" -- bash soft-iwarp-peer.sh
    has out '[node1] 1..4'
    check_iwarp_capture a.pcapng
}

test_nes_trace_and_inspect() {
    need_nes_guest
    start_idle_run --device nes-sim "${guest[@]}" --trace=command
    has idle.err CREATE_CEQ MANAGE_ARP_CACHE
    expect 0 inspect qps
    has out 0x10 0x24 0/512 0/32
}
