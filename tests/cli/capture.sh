# shellcheck shell=bash disable=SC2016,SC2154
# Captures, as tshark reads them.
# SPDX-License-Identifier: GPL-2.0-or-later

# fields FILE FILTER FIELD...: a line for each packet that matches. Wireshark
# guesses at what RDMA payloads hold, and calls its wrong guesses malformed.
fields() {
    local file=$1 filter=$2 field arguments=()
    for field in "${@:3}"; do
        arguments+=(-e "$field")
    done
    tshark -n -r "$file" --disable-protocol rpcordma -Y "$filter" \
        -T fields -E occurrence=f "${arguments[@]}" 2>tshark.err ||
        fail "tshark cannot read $file: $(cat tshark.err)"
}

# The pingpong's 4 messages of 3 packets run on from the PSN that it printed.
check_pingpong() {
    local qpn psn i opcode packet_qpn packet_psn
    qpn=$(sed -n 's/.*node0.*remote address.*QPN \(0x[^,]*\),.*/\1/p' out)
    psn=$(sed -n 's/.*node0.*local address.*PSN \(0x[^,]*\),.*/\1/p' out)
    for ((i = 0; i < 12; i++)); do
        echo "$((i % 3)) $((qpn)) $(((psn + i) % (1 << 24)))"
    done >expected
    while read -r _ slid opcode packet_qpn packet_psn _; do
        # OpenSM gives its own port LID 1.
        if ((slid == 1 && opcode < 3 && packet_qpn == qpn)); then
            echo "$opcode $((packet_qpn)) $packet_psn"
        fi
    done <packets | awk '!seen[$0]++' | head -n 12 >seen
    diff expected seen || fail "the pingpong's packets differ"
}

test_capture_is_decoded_by_tshark() {
    local opcode attribute
    expect 0 run --nodes 2 --capture 'a, b.pcapng' -- bash -c '
        set -e
        pingpong=(ibv_rc_pingpong --events --iters=4 --size=3000 --mtu=1024)
        rping=(rping -a node0-rdma -C 3 -S 5000 -V)
        if ((RDMASIM_NODE == 0)); then
            "${pingpong[@]}"
            "${rping[@]}" -s
        else
            peer=(--connect node0)
            until "${pingpong[@]}" node0; do sleep 0.1; done
            until "${rping[@]}" -c; do sleep 0.1; done
        fi
        rdmasim-barrier
        rdmasim-verbs "${peer[@]}" data/rc/{send,write}-immediate \
            data/rc/{write,read} order/rc/atomics'
    lacks err "the capture lacks"
    fields 'a, b.pcapng' 'not infiniband.bth or _ws.malformed' frame.number >bad
    [[ ! -s bad ]] || fail "packets $(head -n 5 bad | xargs) are not decoded"
    fields 'a, b.pcapng' frame frame.interface_name infiniband.lrh.slid \
        infiniband.bth.{opcode,destqp,psn} \
        infiniband.mad.{mgmtclass,method,attributeid,transactionid} >packets

    check_pingpong
    # Every RC operation from SEND First to FetchAdd, and UD SEND Only.
    cut -f 3 packets | sort -nu >opcodes
    for opcode in {0..20} 100; do
        grep -qx "$opcode" opcodes || fail "no packet has opcode $opcode"
    done
    # REQ, REP, RTU, DREQ and DREP, on QP 1.
    for attribute in 10 13 14 15 16; do
        grep -qP "\t0x000001\t\d+\t0x07\t0x03\t0x00$attribute\t" packets ||
            fail "rdma_cm's message 0x$attribute is missing"
    done
    # The first packet is OpenSM's first to the switch, and the next its answer.
    head -n 2 packets | cut -f 1,4,6-8 | sed 's/^0x[^\t]*/port/' >first
    printf '%s\t0x000000\t0x81\t%s\t0x0011\n' port 0x01 switch 0x81 |
        diff - first || fail "the capture does not start with the discovery"
}

# start_capture FILE ARGUMENT...: sets $capturing to its process.
start_capture() {
    "$rdmasim" capture --output "$@" 2>"$1.err" &
    capturing=$!
    eventually grep -qs -e capturing -e cannot -e refused "$1.err"
    has "$1.err" capturing
}

has_packets() {
    [[ $(fields "$@" frame.number) ]]
}

test_capture_of_one_port_and_of_ethernet() {
    "$rdmasim" run --name captured --nodes 2 --device 1:rxe --timeout "$patience" \
        --no-wait -- sh -c 'echo started; [ $RDMASIM_NODE = 1 ] ||
            while sleep 0.2; do smpquery -D nodeinfo 0,1 || true; done >/dev/null 2>&1
            ping -i 0.2 -b 255.255.255.255 -I "$RDMASIM_NETDEV" >/dev/null 2>&1' \
        >idle.out 2>idle.err &
    pid=$!
    eventually idle_run_has_started
    refused 1 "has no port 2; its last is 1" capture captured:0 --port 2 -o port
    refused 1 "the only run is 'captured'" inspect captive:0 ports
    refused 1 "the only run is 'captured'" inject captive link-down
    refused 1 "the tables are" inspect captured qp
    lacks err "the only run"
    refused 1 "not interchangeable" inspect "$XDG_RUNTIME_DIR/rdmasim/captured/fabric"
    [[ ! -e port ]] || fail "a refused capture made its file"
    refused 2 "one adapter" capture captured --port 1 -o port
    refused 1 "No space left" capture captured -o /dev/full

    start_capture port captured:0 --port 1
    eventually has_packets port 'frame.packet_flags_direction == 1 and infiniband.nodeinfo.nodetype == 2'
    kill "$capturing"
    ends_with 0 "$capturing"
    has_packets port 'frame.packet_flags_direction == 2' || fail "none was sent"
    ! has_packets port eth || fail "it has another node's frames"

    start_capture whole captured
    eventually has_packets whole icmp
    kill "$pid"
    ends_with 0 "$capturing"
}

test_capture_of_a_private_switch() {
    "$rdmasim" qemu -nodefaults -display none -S \
        -device "mlx4-sim,control=$PWD/control" &
    pid=$!
    eventually test -S control
    start_capture file "$PWD/control"
    kill "$pid"
    ends_with 0 "$capturing"
    wait "$pid"
    fields file frame frame.number >packets
    [[ ! -e control.fabric ]] || fail "the switch's socket is left"
}

# Each model sends on RC and UD, for each network type, with and without a VLAN.
test_capture_of_address_handles() {
    local opcode vlan kind
    expect 0 run --nodes 2 --capture ah.pcapng --trace=command=CREATE_AH \
        --device 0:bnxt-sim,strict=on,mac=02:00:00:00:00:a0 \
        --device 1:bnxt-sim,strict=on,mac=02:00:00:00:00:a1,model=bcm57414 \
        --share "$built/guest-files" -- bash scenarios/address-handles.sh
    # The driver sets the cookie's top bit where it cannot sleep.
    for kind in node0 node1; do
        grep -qE "$kind command +CREATE_AH .*sequence=0x8[0-9a-f]{3}\b" err ||
            fail "$kind made no handle in atomic context"
    done
    for kind in 'ip.ttl == 37 && ip.dsfield == 0x68' \
        'ipv6.hlim == 37 && ipv6.tclass == 0x68 && ipv6.flow == 0xabcde' \
        'infiniband.grh.hoplmt == 37 && infiniband.grh.tclass == 0x68 &&
            infiniband.grh.flowlabel == 0xabcde'; do
        fields ah.pcapng "${kind//$'\n'/} && infiniband.bth.opcode in {4, 100}" \
            eth.src infiniband.bth.opcode vlan.id | sort -u >seen
        for opcode in 4 100; do
            for vlan in '' 5; do
                printf "02:00:00:00:00:%s\t$opcode\t$vlan\n" a0 a1
            done
        done | sort | diff - seen || fail "packets are missing with $kind"
    done
}
