#!/bin/sh
# Lays out a built tree, kernel image or Debian package as OUTPUT/vmlinuz,
# release, config (if known) and lib/modules: kernel.sh SOURCE OUTPUT
# SPDX-License-Identifier: GPL-2.0-or-later
set -eu

source=$1 output=$2

fail() {
    echo "rdmasim: $*" >&2
    exit 1
}

# The x86 boot protocol's header points to the version string.
take_image() {
    magic=$(dd if="$1" bs=1 skip=514 count=4 status=none | tr -cd '[:alpha:]')
    [ "$magic" = HdrS ] ||
        fail "$source is not a built Linux tree, an x86 bzImage or a .deb"
    at=$(($(od -An -tu2 -j 526 -N 2 "$1") + 512))
    release=$(dd if="$1" bs=1 skip="$at" count=128 status=none |
        tr '\0' ' ' | head -n 1 | cut -d ' ' -f 1)
    case $release in
    '' | .* | */*) fail "$source has no usable kernel release" ;;
    esac
    echo "$release" >"$output/release"
    cp "$1" "$output/vmlinuz"
    modules=$output/lib/modules/$release
    mkdir -p "$modules"
}

# Before Linux 5.3, modules.order has the installed names, under kernel/.
list_modules() {
    sed 's/\.o$/.ko/' modules.order | while read -r module; do
        [ -f "$module" ] || module=${module#kernel/}
        echo "$module"
    done
}

take_tree() {
    [ -f "$source/arch/x86/boot/bzImage" ] ||
        fail "$source has no arch/x86/boot/bzImage; build the kernel first"
    take_image "$source/arch/x86/boot/bzImage"
    cd "$source"
    cp .config "$output/config"
    grep -q '^CONFIG_MODULES=y' .config || return 0
    mkdir "$modules/kernel"
    if ! list_modules | xargs -r cp --parents -t "$modules/kernel"; then
        fail "$source lacks modules; run 'make modules' there"
    fi
    list_modules | sed 's,^,kernel/,' >"$modules/modules.order"
    cp modules.builtin* "$modules"
}

# An installed image has its configuration and modules nearby.
take_installed() {
    take_image "$1"
    boot=$(dirname "$1")
    for config in "$boot/config-$release" "$boot/config"; do
        if [ -f "$config" ]; then
            cp "$config" "$output/config"
            break
        fi
    done
    for folder in "$boot/../lib/modules" "$boot/../usr/lib/modules" \
        "$boot/lib/modules" "$boot/../../modules"; do
        if [ -d "$folder/$release" ]; then
            cp -R "$folder/$release/." "$modules"
            break
        fi
    done
}

# Recent Debian kernels keep the image and the modules in separate packages.
take_package() {
    unpacked=$output/unpacked
    dpkg-deb -x "$source" "$unpacked"
    version=$(dpkg-deb -f "$source" Version)
    flavour=$(dpkg-deb -f "$source" Package | cut -d - -f 3-)
    if dpkg-deb -f "$source" Depends | grep -qF "linux-base-$flavour"; then
        for part in base binary modules; do
            name=linux-$part-$flavour
            set -- "$(dirname "$source")/${name}_$version"_*.deb
            [ -f "$1" ] || fail "$source needs the package $name beside it"
            dpkg-deb -x "$1" "$unpacked"
        done
    fi
    set -- "$unpacked"/boot/vmlinuz-*
    [ -f "$1" ] || set -- "$unpacked"/usr/lib/modules/*/vmlinuz
    [ -f "$1" ] || fail "the package $source holds no kernel image"
    take_installed "$1"
    rm -rf "$unpacked"
}

if [ -d "$source" ]; then
    take_tree
elif [ "$(head -c 7 "$source" | tr -d '\0')" = '!<arch>' ]; then
    take_package
else
    take_installed "$source"
fi

# Unpacking modules here is many times faster than in an emulated guest.
find "$modules" -name '*.ko.xz' -exec xz -d {} +
find "$modules" -name '*.ko.zst' -exec zstd -dq --rm {} +
find "$modules" -name '*.ko.gz' -exec gzip -d {} +
touch "$modules/modules.order" "$modules/modules.builtin" \
    "$modules/modules.builtin.modinfo"
depmod -b "$output" "$release"
