# shellcheck shell=bash disable=SC2154
# Fetches QEMU, lays our folders over its source and builds it.
# SPDX-License-Identifier: GPL-2.0-or-later

# QEMU refuses to build in a path with spaces or colons. Its trees then live in
# the user's cache, and reach the repository through the overlay's links.
qemu_home=$build
if [[ $build == *[[:space:]:]* ]]; then
    qemu_home=${XDG_CACHE_HOME:-$HOME/.cache}/rdmasim/$(
        sha256sum <<<"$build" | cut -c 1-16)
fi
qemu_source=$qemu_home/qemu-source
qemu_build=$qemu_home/qemu
qemu_meson=$qemu_home/meson

qemu_options=(
    --target-list=x86_64-softmmu --python=/usr/bin/python3
    --without-default-features --without-default-devices
    --with-devices-x86_64=rdmasim
    --enable-tcg --enable-kvm --enable-slirp --enable-attr --enable-virtfs
    --enable-vhost-kernel --enable-vhost-net --enable-trace-backends=log
    --enable-coroutine-pool --enable-malloc-trim
    --disable-qom-cast-debug --disable-install-blobs --disable-download
    --disable-werror --disable-fdt
)

fetch_qemu() {
    private_apt_update
    rm -rf "$qemu_build"
    unpack_source "$qemu_source" qemu
    # QEMU needs a newer Meson than Debian 12 has.
    unpack_packages "$qemu_meson" meson
    fetch_firmware
    rm -r "$private_apt_dir"
}

# Debian ships the blobs apart from QEMU's source.
fetch_firmware() {
    local unpacked=$build/firmware.download
    unpack_packages "$unpacked" seabios qemu-system-data ipxe-qemu
    rm -rf "$build/firmware"
    mkdir "$build/firmware"
    cp -L "$unpacked"/usr/share/seabios/*.bin \
        "$unpacked"/usr/share/qemu/{kvmvapic,pvh,linuxboot*,multiboot*}.bin \
        "$unpacked"/usr/share/qemu/{efi,pxe}-*.rom "$build/firmware"
    rm -r "$unpacked"
}

# overlay_link OURS THEIRS: makes a path of ours appear in QEMU's tree.
overlay_link() {
    ln -sfn "$root/$1" "$qemu_source/$2"
}

# overlay_hook FILE LINE [SED-ADDRESS]: adds LINE to one of QEMU's files, once.
overlay_hook() {
    grep -qxF "$2" "$qemu_source/$1" ||
        sed -i "${3:-\$}a $2" "$qemu_source/$1"
    grep -qxF "$2" "$qemu_source/$1" ||
        die "QEMU's $1 has no place for the line: $2"
}

apply_overlay() {
    overlay_link hw/rdma hw/rdma
    overlay_link include/hw/rdma include/hw/rdma
    overlay_link tests/qtest tests/qtest/rdma
    overlay_link scripts/lib/qemu-devices.mak \
        configs/devices/x86_64-softmmu/rdmasim.mak
    overlay_hook hw/meson.build "subdir('rdma')"
    overlay_hook hw/Kconfig "source rdma/Kconfig"
    overlay_hook tests/qtest/meson.build "subdir('rdma')"
    overlay_hook meson.build "'hw/rdma/adapter'," "/^ *'hw\/pci',/"
}

configure_qemu() {
    local modules=$qemu_meson/usr/lib/python3/dist-packages site
    apply_overlay
    rm -rf "$qemu_build"
    mkdir -p "$qemu_build"
    [[ $qemu_home == "$build" ]] || ln -sfn "$qemu_build" "$build/qemu"
    cd "$qemu_build" || exit
    PYTHONPATH=$modules ../qemu-source/configure "${qemu_options[@]}"
    # Lets a plain "ninja" find the same Meson when it has to regenerate.
    for site in pyvenv/lib/python*/site-packages; do
        echo "$modules" >"$site/meson.pth"
    done
}

build_qemu() {
    [[ $qemu_home != *[[:space:]:]* ]] ||
        die "QEMU cannot be built in a path with spaces or colons;" \
            "set XDG_CACHE_HOME to a folder without them"
    [[ -d $qemu_source ]] || rm -f "$build"/stamps/qemu-*
    [[ -d $qemu_build ]] || rm -f "$build"/stamps/qemu-configure
    step qemu-fetch "$qemu_suite $qemu_home" \
        "Fetching QEMU's source and firmware" fetch_qemu
    step qemu-configure "$root $compiler ${qemu_options[*]}" \
        "Configuring QEMU, then compiling it (a few minutes, once)" \
        configure_qemu
    logged qemu ninja -C "$qemu_build" rdmasim
}
