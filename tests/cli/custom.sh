# shellcheck shell=bash disable=SC2016,SC2154
# Users' own kernels and roots.
# SPDX-License-Identifier: GPL-2.0-or-later

# make_tree FOLDER: lays out the image's kernel as a built tree.
make_tree() {
    local kernel=$built/guest/kernel modules
    modules=$(echo "$kernel"/lib/modules/*)
    mkdir -p "$1/arch/x86/boot"
    cp "$kernel/vmlinuz" "$1/arch/x86/boot/bzImage"
    cp "$kernel/config" "$1/.config"
    cp "$modules"/modules.builtin{,.modinfo} "$1"
    grep -E '/(virtio_(blk|net|console|pci)|ext4|9p|9pnet_virtio|crc32c_generic|dummy)\.ko:' \
        "$modules/modules.dep" | tr -d : | tr ' ' '\n' | sort -u |
        sed 's,^kernel/,,' >"$1/modules.order"
    (cd "$modules/kernel" && xargs cp --parents -t "$1") <"$1/modules.order"
}

test_kernel_tree() {
    make_tree "$PWD/my tree"
    expect 0 run --nodes 2 --no-load --kernel "1:my tree" -- \
        sh -c 'modprobe dummy && echo "vfat: $(modinfo -n vfat)"'
    has out "[node0] vfat: /lib/modules"
    lacks out "[node1] vfat: /"
    refused 125 "the module mlx4_ib (CONFIG_MLX4_INFINIBAND=m)" \
        run --kernel "my tree/arch/x86/boot/bzImage" -- true
    lacks err preparing

    expect 125 check --all --kernel "my tree"
    has out "# SKIP the kernel" CONFIG_MLX4_INFINIBAND
    refused 125 CONFIG_GCOV_KERNEL check --kernel "my tree" --coverage data

    sed -i '/^CONFIG_DEVTMPFS=/d' "my tree/.config"
    refused 125 "lacks CONFIG_DEVTMPFS" run --kernel "my tree" -- true
}

# As Linux 4.19 writes modules.order.
test_tree_of_an_old_kernel() {
    local module
    export XDG_CACHE_HOME=$PWD/cache
    make_tree "$PWD/old"
    sed -i 's,^,kernel/,' old/modules.order
    expect 0 check --list --kernel old
    module=$(grep '/dummy.ko$' old/modules.order)
    cmp "old/${module#kernel/}" "$XDG_CACHE_HOME"/rdmasim/*/lib/modules/*/"$module"
    touch "old/${module#kernel/}"
    expect 0 check --list --kernel old
    has err "preparing the kernel"
}

test_kernel_package() {
    local release
    release=$(cat "$built/guest/kernel/release")
    mkdir -p package/{DEBIAN,boot} "package/lib/modules/$release"
    chmod 755 package/DEBIAN
    make_tree "$PWD/package/lib/modules/$release/kernel"
    cp "$built/guest/kernel/vmlinuz" "package/boot/vmlinuz-$release"
    printf '%s\n' "Package: linux-image-test" "Version: 1" "Architecture: all" \
        "Maintainer: none" "Description: test" >package/DEBIAN/control
    dpkg-deb -Znone --build package kernel.deb
    expect 0 run --no-load --kernel kernel.deb -- modprobe dummy
}

test_bad_kernels() {
    refused 125 "no kernel at $PWD/absent" run --kernel absent -- true
    echo text >text
    refused 125 "not a built Linux tree" run --kernel text -- true
    mkdir unbuilt
    refused 125 "build the kernel first" run --kernel unbuilt -- true
    cp "$built/guest/kernel/vmlinuz" bare
    refused 125 "the kernel needs CONFIG_VIRTIO_" run --kernel bare -- true
}

test_root_folder_and_tarball() {
    mkdir root
    refused 125 "not a root file system" run --image root -- true
    { echo /bin/sh && ldd /bin/sh | grep -o '/[^ ]*'; } |
        xargs cp --parents -L -t root
    refused 125 "lacks modprobe (Debian's package kmod), opensm" \
        run --image root -- true

    echo first >root/note
    tar -czf root.tgz -C root .
    echo second >root/note
    expect 0 run --nodes 2 --no-load --image 0:root.tgz --image 1:root -- \
        sh -c 'read -r note </note; echo "$note"'
    has out "[node0] first" "[node1] second"
}
