# shellcheck shell=bash disable=SC2016,SC2154
# Each way for a run to fail has its message and its status.
# SPDX-License-Identifier: GPL-2.0-or-later

test_first_failure_ends_the_run() {
    refused 1 "node1: the command exited with status 7" \
        run --nodes 2 --no-load -- \
        sh -c '[ $RDMASIM_NODE = 0 ] && sleep infinity; exit 7'
}

test_missing_command() {
    refused 1 "no-such-tool: command not found" run --no-load -- no-such-tool
}

test_abandoned_barrier() {
    refused 1 "node0 waits in rdmasim-barrier, but node1 has finished" \
        run --nodes 2 --no-load -- \
        sh -c '[ $RDMASIM_NODE = 1 ] || rdmasim-barrier'
}

test_panic() {
    refused 1 "node0: the kernel panicked" run --no-load -- \
        sh -c 'echo c >/proc/sysrq-trigger'
    has err "sysrq triggered crash" "Call Trace"
}

test_unannounced_reset() {
    refused 1 "node0 reset itself" run --no-load -- \
        sh -c 'echo b >/proc/sysrq-trigger'
}

# A stock kernel has no way to WARN on request, so these write its first line.
test_warning_fails_unless_ignored() {
    local warn='echo "WARNING: CPU: 0 PID: 1 at $0" >/dev/kmsg'
    refused 1 "reported: WARNING: CPU: 0 PID: 1 at new.c" \
        run --no-load --ignore-warning 'old\.c' -- \
        sh -c "dmesg -n 1; $warn" new.c
    expect 0 run --no-load --ignore-warning 'old\.c' -- sh -c "$warn" old.c
}

test_boot_failures_are_untested() {
    refused 125 "the kernel panicked" run --append rdinit=/absent -- true
    refused 125 "timed out after 1 s; node0 is still booting" \
        run --timeout 1 --qemu-arg -S -- true
}

test_driver_that_does_not_load() {
    refused 1 "loading the driver failed" \
        run --append mlx4_core.log_num_mac=99 -- true
    has err "bad num_mac: 99"
}
