#!/bin/bash
# What iw_nes and its programs see of injected faults.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: nes-sim

. ./lib.sh
. ./faults.sh
. ./reload.sh

provoked_warnings+=('async_event_id=0x0700' 'Remote IP addr' 'Critical Error reported')

# A short run within this node, whose output is kept whatever its status.
try_rping() {
    local options=(-a "$own_address" -p $((7200 + ++runs)) -C 10 -V -v)
    timeout 30 rping -s "${options[@]}" >/dev/null 2>&1 &
    eventually listens_on_cm rping
    "$@" >/dev/null
    timeout 30 rping -c "${options[@]}" >"$output" 2>&1 || true
    rdmasim-inject --clear >/dev/null
    kill $! 2>/dev/null || true
    wait
}
runs=0

try_rping rdmasim-inject limit regions max=0
expect 'reg_mr failed'
try_rping rdmasim-inject fail-command CREATE_QP
expect 'setup_qp failed'
try_rping rdmasim-inject qp-error any nth=6
expect 'DISCONNECT EVENT'
expect 'rdma-ping-9' 0
logged 'async_event_id=0x0700 IB_EVENT_QP_FATAL' || fail "no QP failed"
try_rping rdmasim-inject delay-command any for=5ms
expect 'ping data: rdma-ping-' 10

# The driver cannot recover by itself.
rdmasim-barrier
rdmasim-inject firmware-error >/dev/null
eventually logged 'Critical Error reported by device'
reload_drivers 1
