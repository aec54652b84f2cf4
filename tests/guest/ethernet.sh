# shellcheck shell=bash disable=SC2034,SC2154
# What the scenarios for Ethernet ports share.
# SPDX-License-Identifier: GPL-2.0-or-later

link=$RDMASIM_NETDEV
own=$((RDMASIM_NODE + 1))
other=$(((RDMASIM_NODE ^ 1) + 1))
partner_address=$(address_of "node$((RDMASIM_NODE ^ 1))-rdma")

# statistic NAME: a count of ethtool's; the driver fetches them now and then.
statistic() {
    ethtool -S "$link" | grep -E "^ *(${statistic_names[$1]-$1}): " |
        awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

has_statistic() {
    [[ ${statistic_names[$1]-$1} ]]
}

exceeds() {
    (($(statistic "$1") > $2))
}

# counted NAME... -- COMMAND...: the command must raise each of the counts.
counted() {
    local name
    local -A before=()
    while [[ $1 != -- ]]; do
        ! has_statistic "$1" || before[$1]=$(statistic "$1")
        shift
    done
    rdmasim-barrier
    "${@:2}"
    for name in "${!before[@]}"; do
        eventually exceeds "$name" "${before[$name]}"
    done
}

answers() {
    ping -q -c 1 -W 1 "$@" >/dev/null 2>&1
}

# is_port CARRIER STATE
is_port() {
    [[ $(<"/sys/class/net/$link/carrier") == "$1" ]] &&
        grep -q "$2" "$port_folder/state"
}

# Waits until each node reaches the other, as after a change to the link.
meet() {
    rdmasim-barrier
    eventually answers "${1-$partner_address}"
    rdmasim-barrier
}

# Adds fd00::N to the link, and VLAN 5 with 10.205.0.N and fd05::N.
add_networks() {
    ip address add "fd00::$own/64" dev "$link" nodad
    ip link add link "$link" name vlan5 type vlan id 5 egress-qos-map 0:3
    ip address add "10.205.0.$own/24" dev vlan5
    ip address add "fd05::$own/64" dev vlan5 nodad
    ip link set vlan5 up
    meet "10.205.0.$other"
}

remove_networks() {
    rdmasim-barrier
    ip link delete vlan5
    ip address delete "fd00::$own/64" dev "$link"
}

# gid_index VERSION ADDRESS
gid_index() {
    local gid suffix
    printf -v suffix '%04x' "$own"
    for gid in "$port_folder"/gids/{?,1?}; do
        # shellcheck disable=SC2053
        if [[ $(<"$gid") == $2$suffix &&
        $(<"$port_folder/gid_attrs/types/${gid##*/}") == *"RoCE $1" ]]; then
            echo "${gid##*/}"
            return
        fi
    done
    return 1
}

# copy_over_tcp ADDRESS: the client sends a file that both nodes have.
copy_over_tcp() {
    local file=/usr/bin/bash
    if is_server; then
        busybox nc -l -p 5300 -e sh -c 'cat >/tmp/copy' &
        eventually listens_on_tcp 5300
        rdmasim-barrier
        wait $!
        cmp "$file" /tmp/copy
    else
        rdmasim-barrier
        cat "$file" >"/dev/tcp/$1/5300"
    fi
}

# partner_drops PORT: without a rule, it answers at once that nobody listens.
partner_drops() {
    local status=0
    rdmasim-barrier
    timeout 1 bash -c ": >/dev/tcp/$partner_address/$1" 2>/dev/null || status=$?
    ((status == 124)) || fail "the rule to drop let a connection through"
    rdmasim-barrier
}

# hears_stranger MAC: whether frames for that address reach the server.
hears_stranger() {
    local before
    before=$(received_bytes)
    rdmasim-barrier
    if ! is_server; then
        ip neighbour replace 10.202.9.9 lladdr "$1" dev "$link"
        ip route replace 10.202.9.9 dev "$link"
        dd if=/dev/zero bs=8000 count=20 status=none >/dev/udp/10.202.9.9/9
        # The answer to this one shows that those have arrived.
        eventually answers "$partner_address"
    fi
    rdmasim-barrier
    sleep "$statistics_lag"
    (($(received_bytes) - before > 20 * 8000))
}

received_bytes() {
    cat "/sys/class/net/$link/statistics/rx_bytes"
}

# filters TAKEN MAC: only the server judges.
filters() {
    local heard=no
    ! hears_stranger "$2" || heard=yes
    ! is_server || [[ $heard == "$1" ]] || fail "heard $2: $heard, not $1"
}

# Drivers apply filters from a worker, which an idle second lets finish.
set_filter() {
    ip "$@"
    sleep 1
}

# Unicast and multicast addresses, and the two promiscuous modes.
check_filters() {
    local unicast=02:00:00:00:09:09 multicast=01:00:5e:00:09:09
    sleep "$statistics_lag"
    filters no "$unicast"
    filters no "$multicast"
    set_filter maddress add "$multicast" dev "$link"
    filters yes "$multicast"
    set_filter maddress delete "$multicast" dev "$link"
    filters no "$multicast"
    set_filter link set "$link" allmulticast on
    filters yes "$multicast"
    filters no "$unicast"
    set_filter link set "$link" allmulticast off promisc on
    filters yes "$unicast"
    set_filter link set "$link" promisc off
    filters no "$unicast"
}
