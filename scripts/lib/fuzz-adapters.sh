# shellcheck shell=bash disable=SC2154
# The part of scripts/fuzz that concerns the adapters, and so needs QEMU.
# SPDX-License-Identifier: GPL-2.0-or-later

# Prints what QEMU is linked from, but for main() and our own objects.
list_qemu_objects() {
    ninja -C "$qemu_build" -t query qemu-system-x86_64 |
        sed -n '/outputs:/q; /librdmasim\|system_main/d; s/^ *|\? *//
                /^\/.*\.so$/p; /^[^/].*\.[oa]$/s|^|'"$qemu_build"'/|p'
}

# build_with_qemu NAME: builds one of tests/qtest/fuzz's two; sets $program.
build_with_qemu() {
    "$root/scripts/setup" host qemu
    mkdir -p "$work"
    ln -sfn "$qemu_home" "$work/qemu-home"
    list_qemu_objects >"$work/qemu-objects"
    build_program "tests/qtest/fuzz/$1"
}

# Runs the qtests on the sanitized QEMU, which records each as a script.
run_qtests() {
    local source name
    build_with_qemu qemu-system-x86_64
    rm -rf "$work/recorded"
    for source in "$root"/tests/qtest/*-test.c; do
        name=$(basename "$source" .c)
        [[ $name != corpus-test ]] || continue
        QTEST_QEMU_BINARY=$program RDMASIM=$build/rdmasim \
            RDMASIM_RECORD=$work/recorded \
            logged "fuzz-$name" "$qemu_build/tests/qtest/rdma/$name" --tap
        echo "$name: $(grep -v '# SKIP' "$logs/fuzz-$name.log" |
            grep -c '^ok') passed"
    done
}

fuzz_adapter() {
    local corpus=$root/tests/qtest/fuzz/corpus/$1.tar.xz inputs=$work/$1/inputs
    local recorded=$work/recorded/$1-sim
    # QEMU frees late, so LeakSanitizer looks only once, at the end.
    local options=(-detect_leaks=0 -max_len=65536)
    build_with_qemu adapter-fuzz
    mkdir -p "$inputs"
    tar -C "$inputs" -xf "$corpus"
    [[ ! -d $recorded ]] || cp "$recorded"/* "$inputs"
    run_fuzzer "$1" "${options[@]}" -use_counters=0 \
        -entropic_scale_per_exec_time=1
    ((saving)) || return 0
    choose_few "$inputs" "${options[@]}"
    # Together they take little room, because they start alike.
    tar -C "$inputs.few" --sort=name --owner=0 --group=0 --numeric-owner \
        --mtime=@0 -cJf "$corpus" .
}
