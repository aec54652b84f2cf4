#!/bin/bash
# The InfiniBand tools describe a four-node fabric, and count its traffic.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 4
# needs: ib

. ./lib.sh

lid=$(($(<"$port_folder/lid")))
sm_lid=$(($(<"$port_folder/sm_lid")))
node_guid=$(tr -d : <"$port_folder/../../node_guid")
port_guid=$(cut -d : -f 5- "$port_folder/gids/0" | tr -d :)

capture ibstat "$RDMASIM_DEVICE" 1
expect '^State: Active$'
expect '^Physical state: LinkUp$'
expect "^Base lid: $lid\$"
expect "^Port GUID: 0x$port_guid\$"
capture sminfo
expect "sm lid $sm_lid .* SMINFO_MASTER"

capture ibnetdiscover
expect '^Switch' 1
expect '^Ca' "$RDMASIM_NODES"
own_link="^\[([0-9]+)\]\s+\"H-$node_guid\"\[1\].* lid $lid "
expect "$own_link" 1
switch_port=$(sed -En "s/$own_link.*/\1/p" "$output")
switch_lid=$(sed -En 's/^Switch.* lid ([0-9]+) .*/\1/p' "$output")
mapfile -t lids < <(sed -En 's/^\[1\]\(.*# lid ([0-9]+) .*/\1/p' "$output" |
    sort -u)
((${#lids[@]} == RDMASIM_NODES)) || fail_with_output "the LIDs are ${lids[*]}"

capture iblinkinfo --line
expect 'Active/ *LinkUp' $((2 * RDMASIM_NODES))
expect "^0x$port_guid .* $lid +1\[.*Active.* $switch_lid +$switch_port\[" 1

capture saquery NodeRecord
expect 'node_type\.+Channel Adapter' "$RDMASIM_NODES"
capture saquery NodeRecord "$lid"
expect "node_guid\.+0x$node_guid" 1
expect "port_guid\.+0x$port_guid" 1

# The status of ibping is 0 even if nobody answers.
answers_ping() {
    [[ $(ibping -f -c 1 -L "$1") == *', 1 received'* ]]
}

ibping --Server &
rdmasim-barrier
for other in "${lids[@]}"; do
    ((other != lid)) || continue
    capture saquery -p --src-to-dst "$lid:$other"
    expect "dlid\.+$other\$" 1
    eventually answers_ping "$other"
    capture ibping -t 10000 -f -c 5 -L "$other"
    expect '^5 packets transmitted, 5 received'
done

# expect_counter NAME LEAST: headers and management may add a little.
expect_counter() {
    local value
    value=$(sed -n "s/^$1:\.*//p" "$output")
    ((value >= $2 && value <= $2 * 13 / 10)) ||
        fail_with_output "$1 is $value, which is not a little over $2"
}

messages=20 size=131072 mtu=1024
ports=("$lid 1" "$switch_lid $switch_port")
rdmasim-barrier
for port in "${ports[@]}"; do
    # shellcheck disable=SC2086
    capture perfquery --Reset_only $port
done
tcp_pair ibv_rc_pingpong --iters=$messages --size=$size --mtu=$mtu --events
for port in "${ports[@]}"; do
    # shellcheck disable=SC2086
    capture perfquery $port
    for direction in Xmit Rcv; do
        expect_counter "Port${direction}Data" $((messages * size / 4))
        expect_counter "Port${direction}Pkts" $((messages * size / mtu))
    done
    expect '^Port(RcvErrors|XmitDiscards):\.+0$' 2
done
