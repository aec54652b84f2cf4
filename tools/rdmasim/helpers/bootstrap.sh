#!/bin/sh
# Builds a guest image: bootstrap.sh SUITE PACKAGES MIRROR OUTPUT
# SPDX-License-Identifier: GPL-2.0-or-later
set -eu

suite=$1 packages=$2 mirror=${3:-${RDMASIM_MIRROR-}} output=$4
helpers=$(dirname "$0")

if [ -z "$mirror" ]; then
    # shellcheck disable=SC2016 # apt's own syntax
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' |
        head -n 1)
fi

# The kernel is downloaded, not installed: it needs no initramfs generator.
# shellcheck disable=SC2016 # expanded by the hook's shell
fetch_kernel='mkdir "$1/kernel-packages" && cd "$1/kernel-packages" &&
    export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" &&
    apt-cache depends --recurse --important linux-image-amd64 |
        grep -E "^linux-(image|base|binary|modules)-[0-9]" |
        xargs apt-get -o APT::Sandbox::User=root download'

echo "rdmasim: [1/3] installing Debian $suite" >&2
# shellcheck disable=SC2016 # expanded by the hook's shell
mmdebstrap --variant=apt --architectures=amd64 --include="$packages" \
    --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' \
    --customize-hook="$fetch_kernel" \
    --customize-hook='rm -f "$1"/etc/ssh/ssh_host_*' \
    --format=tar "$suite" - ${mirror:+"$mirror"} >"$output/root.tar"
tar -xf "$output/root.tar" -C "$output" ./kernel-packages

echo "rdmasim: [2/3] unpacking the kernel" >&2
mkdir "$output/kernel"
sh "$helpers/kernel.sh" "$output"/kernel-packages/linux-image-*.deb \
    "$output/kernel"

echo "rdmasim: [3/3] making the root disk" >&2
TAR_OPTIONS=--exclude=./kernel-packages \
    sh "$helpers/root.sh" "$output/root.tar" "$output"
rm -r "$output/root.tar" "$output/kernel-packages"
