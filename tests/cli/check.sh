# shellcheck shell=bash disable=SC2016,SC2154
# rdmasim check, on scenarios whose verdicts are known.
# SPDX-License-Identifier: GPL-2.0-or-later

scenario() {
    mkdir -p own
    printf '%s\n' "${@:2}" >"own/$1.sh"
}

test_check_selects() {
    scenario plain true
    scenario slow "# tier: full" true
    scenario infiniband "# Needs: IB, hardware," true
    expect 0 check --scenarios own --list
    printf 'mlx4-sim/cx3pro/ib %s\n' infiniband plain | cmp - out
    expect 0 check --scenarios own --list --device rxe --repeat 2
    printf 'rxe %s\n' plain.1 plain.2 | cmp - out
    expect 0 check --scenarios own --list --all
    has out "mlx4-sim/cx3pro/eth slow" "mthca-sim/tavor/ib infiniband"
    lacks out "mthca-sim/tavor/ib slow"
    lacks out "mlx4-sim/cx3/ib infiniband"
    expect 0 check --scenarios own --list --all --except mthca-sim
    has out "mlx4-sim/cx3pro/eth slow"
    lacks out mthca-sim
    refused 2 "'mthca' is not an adapter's name" check --all --except mthca
    refused 2 "goes with --all" check --except mthca-sim
    expect 0 check --scenarios own --list --all --device mlx4-sim
    has out "mlx4-sim/cx2/ib slow"
    expect 0 check --scenarios own --list --only 'S*,plain'
    printf 'mlx4-sim/cx3pro/ib %s\n' plain slow | cmp - out
    expect 0 check --scenarios own --list --only plain,infiniband \
        --device mlx4-sim,model=CX2,link=ETH
    echo 'mlx4-sim/cx2/eth plain' | cmp - out
    has err "infiniband would be skipped: needs ib"

    expect 125 check --scenarios own --device rxe --only infiniband
    has out "# SKIP needs ib"
    refused 2 "no scenario matches 'typo'" check --scenarios own --only typo
    refused 2 "--jobs must be" check --jobs 0
    scenario wrong "# needs: magic" true
    refused 2 "wrong.sh: needs: no adapter offers 'magic'" check --scenarios own
}

test_check_names_mistakes() {
    mkdir own
    refused 2 "has no file NAME.sh" check --scenarios own
    scenario one "# tier: full"
    refused 2 "give --all or --only" check --scenarios own
    scenario one $'true\r'
    refused 2 CRLF check --scenarios own
    scenario one $'\xef\xbb\xbf# nodes: 1'
    refused 2 "byte order mark" check --scenarios own
    scenario one "# memory: lots"
    refused 2 "memory: 'lots' is not a size" check --scenarios own
    scenario one "# timeout: 10s"
    refused 2 "timeout: '10s' is not a number" check --scenarios own
    refused 125 "no kernel at" check --list --kernel absent
    [[ ! -s out ]] || fail "a list has $(cat out)"
    mkdir -p data/boot2-node0
    refused 2 "an earlier run's coverage" check --coverage data
}

test_check_verdicts() {
    scenario 1-passes "touch /tmp/same-boot" "timeout 999 sleep 999 &"
    scenario 2-skips '((RDMASIM_NODE)) && rdmasim-barrier' "echo why" "exit 77"
    scenario 3-is-alone "test -e /tmp/same-boot && ! pgrep sleep"
    scenario 4-fails 'printf "<&\1\377>\n"' "exit 3"
    scenario 5-hangs "# timeout: 1" "test -e /tmp/same-boot || sleep 999"
    scenario 6-warns 'echo "BUG: planted" >/dev/kmsg'
    expect 1 check --scenarios own --device rxe --junit junit.xml --results kept
    grep -aE '^(1\.\.|ok|not ok)' out | cmp - <(printf '%s\n' 1..6 \
        "ok 1 - rxe 1-passes" "ok 2 - rxe 2-skips # SKIP why" \
        "ok 3 - rxe 3-is-alone" "not ok 4 - rxe 4-fails" \
        "not ok 5 - rxe 5-hangs" "not ok 6 - rxe 6-warns")
    has kept/rxe-4-fails/reason.txt "exited with status 3"
    has kept/rxe-5-hangs/reason.txt "timed out after 1 s"
    cat kept/rxe-6-warns/node?.kernel.log >log
    has log "Linux version" "BUG: planted"
    xmllint --xpath 'concat(//@tests, "/", count(//failure), "/",
        //skipped/@message)' junit.xml >summary
    has summary 6/3/why
}

test_check_keeps_a_capture_and_reasons() {
    scenario fails "# nodes: 1" "exit 1"
    expect 1 check --scenarios own --results kept
    tshark -r kept/*/fabric.pcapng >packets
    has packets "SubnGet(NodeInfo)"
    [[ -e $(echo kept/*/reasons.log) ]] || fail "it kept only $(ls kept/*)"
}

test_check_reboots_in_every_round() {
    scenario reboots 'echo "boot $RDMASIM_BOOT"' \
        '((RDMASIM_BOOT)) || rdmasim-reboot'
    expect 0 check --scenarios own --nodes 1 --device rxe --repeat 2 --verbose
    grep '^# boot' out | cmp - <(printf '# boot %s\n' 0 1 0 1)
}

test_check_skips_a_kernel_that_does_not_boot() {
    scenario one true
    scenario two true
    scenario two-apart "# append: apart" true
    expect 125 check --scenarios own --nodes 1 --append rdinit=/absent \
        --junit junit.xml --jobs 2
    has out "not ok 1" "Bail out!"
    has junit.xml 'tests="1"' 'errors="1"'
}

# The first can only end after the last, and the third needs a fresh boot.
test_check_jobs_keep_the_order() {
    scenario 1-waits "# append: apart" "until [ -e done ]; do sleep 1; done"
    scenario 2-fails "touch /tmp/same-boot" 'printf "a\t\"\47\\ b\n"' "exit 3"
    scenario 3-passes "touch done" "! test -e /tmp/same-boot"
    scenario 4-cannot "# needs: ib" true
    expect 1 check --scenarios own --only '*' --nodes 1 --device rxe --jobs 2 \
        --junit junit.xml --results kept
    sed '$d' out | cmp - <(printf '%s\n' "TAP version 13" 1..4 \
        "ok 1 - rxe 1-waits" "not ok 2 - rxe 2-fails" $'# a\t"\'\\ b' \
        "# node0: the scenario exited with status 3" \
        "# the logs are in kept/rxe-2-fails" "ok 3 - rxe 3-passes" \
        "ok 4 - rxe 4-cannot # SKIP needs ib")
    xmllint --xpath '//testcase/@name' junit.xml | cut -d'"' -f2 |
        cmp - <(printf '%s\n' 1-waits 2-fails 3-passes 4-cannot)
}

test_check_jobs_are_interrupted() {
    local pid worker process processes=()
    scenario 1-hangs "touch first" "sleep infinity"
    scenario 2-never-runs true
    scenario 3-passes "# append: apart" true
    scenario 4-hangs "# append: apart" "touch second" "sleep infinity"
    "$rdmasim" check --scenarios own --nodes 1 --device rxe --jobs 2 \
        --name pair --results kept >out 2>err &
    pid=$!
    eventually test -e own/first -a -e own/second
    [[ -d $XDG_RUNTIME_DIR/rdmasim/pair-2 ]] || fail "no run is named pair-2"
    for worker in $(children_of "$pid"); do
        for process in "$worker" $(children_of "$worker"); do
            processes+=("$process")
        done
    done
    kill -INT "$pid"
    ends_with 130 "$pid"
    grep -E '^(ok|not ok|Bail)' out | cmp - <(printf '%s\n' \
        "not ok 1 - rxe 1-hangs" "ok 3 - rxe 3-passes" \
        "not ok 4 - rxe 4-hangs" "Bail out! Interrupted.")
    ((${#processes[@]} > 4)) || fail "it had only ${processes[*]}"
    for process in "${processes[@]}"; do
        is_gone "$process" || fail "process $process is left"
    done
    [[ -z $(ls "$XDG_RUNTIME_DIR/rdmasim") ]] || fail "a run's folder is left"
}
