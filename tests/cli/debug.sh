# shellcheck shell=bash disable=SC2016,SC2154
# trace, inspect, inject, command and sweep, and what run does with them.
# SPDX-License-Identifier: GPL-2.0-or-later

# start_adapter [PROPERTIES]: a QEMU of the user's, with no guest, at ./ctl.
start_adapter() {
    "$rdmasim" qemu -nodefaults -display none -S \
        -device "mlx4-sim,control=ctl${1:+,$1}" &
    qemu=$!
    eventually test -S ctl
}

# holds FILE [JQ-OPTION...] CONDITION
holds() {
    jq -e "${@:2}" "$1" >/dev/null || fail "not true of $1: ${*: -1}"
}

test_command_asks_the_firmware() {
    start_adapter fw-version=2.7.300,caps-off=atomics
    expect 0 command ctl query_fw
    has out 'QUERY_FW: OK (0x0)' '0000: 01000002 012c0007'
    expect 1 command ctl QUERY_DEV_CAP
    has out 'BAD_SYS_STATE (0x4)' 'the firmware is in state stopped'
    expect 0 command ctl MAP_FA in_modifier=1 log_pages=8
    expect 0 command ctl RUN_FW
    expect 0 command --json ctl QUERY_DEV_CAP
    holds out '.output | .atomics == "0x0" and .xrc == "0x1"'
    expect 1 command ctl 0x777
    has out BAD_OP
    expect 0 command ctl
    has out SW2HW_MPT
    expect 0 command --fields ctl SW2HW_CQ
    has out input: in_modifier
    refused 1 "'NOPE': the firmware has no such command" command ctl NOPE
    refused 1 "'colour=1': the fields of NOP's" command ctl NOP colour=1
    refused 1 "'op_modifier=16': expected a number up to 15" \
        command ctl NOP op_modifier=16
}

test_inspect_a_plain_qemu() {
    start_adapter ports=2,guid=0x1234500
    expect 0 inspect ctl
    has out stopped 'qps: none' port2.sent_packets
    expect 0 inspect --json ctl Ports topology
    holds out '(.ports | length) == 2 and
        .topology[0].ports[1].node_guid == "0x0000000001234500"'
    expect 0 inspect --dot ctl
    has out 'graph fabric {' '-- "0x0000000001234500"'
    refused 1 "'qp': the tables are" inspect ctl qp
    kill "$qemu"
    wait "$qemu"
    [[ ! -e ctl ]] || fail "the socket is left"
    refused 1 "$PWD/ctl" inspect "$PWD/ctl"
    refused 1 "no 'rdmasim run' is going" inspect
}

test_inject_lists_and_removes() {
    start_adapter fault=hang-command:NOP:nth=2+link-down
    expect 0 inject ctl drop-packet rate=5% + limit qps max=3
    refused 1 "'nth=x'" inject ctl 'corrupt-packet; drop-packet nth=x'
    refused 1 'there is no QP 0x48' inject ctl qp-error 0x48
    expect 0 inject --remove 3 ctl
    expect 0 inject --json ctl
    holds out 'map(.fault) == ["hang-command NOP nth=2", "limit qps max=3"]'
    expect 0 inspect --json ctl ports
    holds out '.ports[0].forced_down'
    expect 0 inject --clear ctl
    expect 0 inspect --json ctl ports faults
    holds out '(.ports[0].forced_down | not) and .faults == []'
    refused 1 'at most 64 faults' inject ctl "$(printf 'drop-packet;%.0s' {1..65})"
}

test_bad_debugging_properties() {
    local start=(qemu -nodefaults -display none -S -device)
    refused 1 "'status=WRONG': the statuses are" \
        "${start[@]}" mlx4-sim,fault=fail-command:NOP:status=WRONG
    refused 1 'would act before the guest starts' \
        "${start[@]}" mlx4-sim,fault=firmware-error
    echo precious >file
    refused 1 'is not a socket' "${start[@]}" mlx4-sim,control=file
    has file precious
    refused 2 "'bogus'" run --trace=cqe,bogus -- true
    refused 125 "'command=NOPE'" run --trace=command=NOPE -- true
}

test_trace_ends_with_qemu() {
    local tracer
    start_adapter
    "$rdmasim" trace ctl command=QUERY_* >log 2>ready &
    tracer=$!
    eventually grep -qs tracing ready
    expect 0 command ctl NOP
    expect 0 command ctl QUERY_FW
    kill "$qemu"
    ends_with 0 "$tracer"
    has log 'command   QUERY_FW' 'reply     QUERY_FW status=OK output={pages=0x100'
    lacks log NOP
    lacks log lost
}

test_qemu_trace_events_decode_mailboxes() {
    "$rdmasim" qemu -nodefaults -display none -S -trace 'rdma_*' -D log \
        -device mlx4-sim,control=ctl &
    eventually test -S ctl
    expect 0 command ctl QUERY_FW
    has log 'rdma_command_fields mlx4-sim QUERY_FW output {pages=0x100 major=0x2'
}

test_run_traces_from_the_first_command() {
    expect 0 run --nodes 2 --trace-json trace -- sh -c \
        'rdmasim-barrier; ping -c 2 -i 0.2 node$((1 - RDMASIM_NODE))-rdma'
    holds trace -s 'map(.time) | . == sort'
    holds trace -s 'map(select(.kind == "command")) | group_by(.node) |
        map(.[0].name) == ["QUERY_FW", "QUERY_FW"]'
    holds trace -s 'map(.kind) | unique ==
        (. + ["command", "doorbell", "wqe", "cqe", "event", "interrupt",
              "state"] - ["lost"] | unique)'
    holds trace -s 'any(.name == "SW2HW_CQ" and .input.log_size > "0x0")'
}

test_failed_run_gives_reasons() {
    refused 1 "refused: SW2HW_CQ failed with EXCEED_LIM (0x8): fault 1 is" \
        run --trace=reason --device mlx4-sim -- sh -c '
        rdmasim-inject fail-command NOPE && exit 0
        rdmasim-inject --device 1 && exit 0
        rdmasim-inject limit cqs max=0 && ibv_rc_pingpong'
    has err "'NOPE': the firmware has no" 'no simulated adapter 1' \
        "latest reasons" 'node0 reason    refused: SW2HW_CQ'
}

# Told that the firmware is smaller, the driver runs it in too little memory.
lie=patch-reply:QUERY_FW:set.pages=64

test_strict_fails_the_run() {
    local load=(--no-load -- rdmasim-up --load-only)
    expect 0 run --device "mlx4-sim,fault=$lie" "${load[@]}"
    has err 'warning: mlx4-sim: wrong-state: RUN_FW'
    refused 1 'the driver broke a rule' \
        run --device "mlx4-sim,fault=$lie,strict=on" "${load[@]}"
    has err 'fatal with strict=on'
}

test_check_is_strict_and_keeps_reasons() {
    mkdir scenarios
    printf '%s\n' '# nodes: 1' 'rdmasim-inject limit cqs max=0' \
        ibv_rc_pingpong >scenarios/a.sh
    printf '%s\n' '# nodes: 1' rdmasim-down "rdmasim-inject $lie" \
        'rdmasim-up --load-only' >scenarios/b.sh
    expect 1 check --scenarios scenarios --results results
    has results/*-a/reasons.log 'SW2HW_CQ failed with EXCEED_LIM'
    has results/*-b/reason.txt 'broke a rule'
    has results/*-b/output.txt 'fatal with strict=on'
}

# The third unload is made to crash, and the fifth to leave the driver loaded.
test_sweep_tells_outcomes_apart() {
    local row
    cat >rdmasim-down <<'END'
#!/bin/sh
echo >>unloads
case $(wc -l <unloads) in
3) echo c >/proc/sysrq-trigger ;;
5) exit ;;
esac
PATH=${PATH#*:} exec rdmasim-down
END
    chmod +x rdmasim-down
    expect 1 sweep --only 'map_fa,RUN_FW,MAP_EQ' --only 'INIT_P*' \
        --share . --env "PATH=$PWD:/usr/local/bin:/usr/sbin:/usr/bin"
    for row in 'MAP_FA +1/1 +unwound' 'RUN_FW +1/1 +crashed .*panic' \
        'MAP_EQ +1/1 +tolerated' 'INIT_PORT +1/1 +leaked .*firmware-pages: 256'; do
        grep -Eq "^$row" out || fail "there is no row '$row'"
    done
}

# rc_qp NODE MEMBER: of that node's only RC QP.
rc_qp() {
    "$rdmasim" inspect --json "stopped:$1" qps |
        jq -er ".qps[] | select(.type == \"RC\") | .$2"
}

receives_more_than() {
    (($(rc_qp 0 details.received_packets) > $1))
}

guest_is() {
    "$rdmasim" inspect stopped:0 adapter | grep -q "$1"
}

test_guest_in_gdb_keeps_its_connections() {
    local debugger
    "$rdmasim" run --nodes 2 --name stopped --gdb --timeout "$patience" -- sh -c '
        write="ib_write_bw --run_infinitely -s 4096 -t 1"
        [ $RDMASIM_NODE = 0 ] && exec $write
        until $write node0; do sleep 0.2; done' >run.out 2>run.err &
    eventually receives_more_than 0 2>/dev/null
    refused 2 'choose one with' command NOP
    refused 1 "'stopped:2' has no simulated adapter" inspect stopped:2

    mkfifo orders
    gdb -nx -q -ex "$(grep -om1 "target remote [^']*node0.gdb" run.err)" \
        <orders >gdb.out 2>&1 &
    debugger=$!
    exec 3>orders
    eventually guest_is stopped
    # Eight time-outs of 250 ms would have ended the connection.
    sleep 3
    eventually receives_more_than "$(rc_qp 0 details.received_packets)"
    guest_is stopped || fail "the guest went on"
    echo detach >&3
    exec 3>&-
    wait "$debugger"
    eventually guest_is running
    eventually receives_more_than "$(rc_qp 0 details.received_packets)"
    [[ $(rc_qp 1 state) == RTS ]] || fail "the writer's QP has failed"
    expect 0 inspect --json counters
    holds out 'all(.counters[] | select(.counter == "reasons.error"); .value == 0)'
}
