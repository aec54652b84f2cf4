# shellcheck shell=bash disable=SC2154
# Proof that a program's own QPs carried its data, and that IP did not.
# SPDX-License-Identifier: GPL-2.0-or-later

# A QP's packet sequence numbers count its packets in each direction. The kernel
# asks the adapter for them, and knows which program or module owns the QP.
samples=/tmp/qp-samples

sample_qps() {
    rdma resource show qp >>"$samples"
}

ip_bytes() {
    awk '$1 == "IpExt:" && $2 ~ /^[0-9]/ { print $in_column + $out_column }
        $1 == "IpExt:" { for (i = 2; i <= NF; i++) {
            if ($i == "InOctets") in_column = i
            if ($i == "OutOctets") out_column = i } }' /proc/net/netstat
}

start_counting() {
    : >"$samples"
    ip_bytes_before=$(ip_bytes)
    sample_qps
}

# counted COMMAND...: for a command whose QPs end with it.
counted() {
    local job
    start_counting
    "$@" &
    job=$!
    while kill -0 "$job" 2>/dev/null; do
        sample_qps
        sleep 0.05
    done
    wait "$job"
}

# qp_packets TYPE OWNER: what such QPs moved from their first to last sample.
# OWNER may be several names, with | between them.
qp_packets() {
    awk -v type="$1" -v owner="$2" '
        function advance(name) {
            if ((qp, name) in last)
                sum += (field[name] - last[qp, name] + 2 ^ 24) % 2 ^ 24
            last[qp, name] = field[name]
        }
        # Linux 5.10 names the module that owns the PD instead of rdma_cm.
        function is_owner(name) {
            return index("|" owner "|", "|" name "|") ||
                owner == "[rdma_cm]" && name ~ /^\[/ && name != "[ib_ipoib]"
        }
        { delete field; for (i = 1; i < NF; i += 2) field[$i] = $(i + 1) }
        field["type"] == type && field["state"] == "RTS" &&
        is_owner(field["comm"]) {
            qp = field["lqpn"] " " field["rqpn"]
            advance("sq-psn")
            advance("rq-psn")
        }
        END { print sum + 0 }' "$samples"
}

# expect_rdma TYPE OWNER BYTES: they moved packets enough for that much data.
expect_rdma() {
    local largest_mtu=4096 packets by_ip=$(($(ip_bytes) - ip_bytes_before))
    sample_qps
    packets=$(qp_packets "$1" "$2")
    echo "$1 QPs of $2 moved $packets packets; IP moved $by_ip bytes"
    ((packets * largest_mtu >= $3)) || fail "that is too few for $3 bytes"
    ((by_ip < $3 / 4)) || fail "IP carried too much"
}
