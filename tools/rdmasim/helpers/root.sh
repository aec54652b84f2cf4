#!/bin/sh
# Makes OUTPUT/root.img and the list OUTPUT/programs from a root folder or
# tarball: root.sh SOURCE OUTPUT
# SPDX-License-Identifier: GPL-2.0-or-later
set -eu

source=$1 output=$2
free_mib=8192

root=$source
if [ ! -d "$source" ]; then
    # Keeps the archive's owners and modes without needing to be root.
    if [ -z "${FAKEROOTKEY-}" ]; then
        exec fakeroot sh "$0" "$@"
    fi
    root=$output/unpacked
    mkdir "$root"
    trap 'rm -rf "$output/unpacked"' EXIT
    tar -xf "$source" -C "$root" --numeric-owner
    # "tar -c rootfs" puts everything under one folder.
    set -- "$root"/*
    if [ $# = 1 ] && [ ! -L "$1" ] && [ -d "$1/etc" ]; then
        root=$1
    fi
fi

for folder in bin sbin usr/bin usr/sbin usr/local/bin usr/local/sbin; do
    if [ -d "$root/$folder" ] && [ ! -L "$root/$folder" ]; then
        ls "$root/$folder"
    fi
done >"$output/programs"
if [ ! -s "$output/programs" ]; then
    echo "rdmasim: $source is not a root file system:" \
        "it has no programs in bin or usr/bin" >&2
    exit 1
fi

# The file is sparse, and guests write to a throwaway layer above it.
used_mib=$(du -sm --apparent-size "$root/" | cut -f 1)
truncate -s "$((2 * used_mib + free_mib))M" "$output/root.img"
mke2fs -q -t ext4 -m 0 -J size=16 -d "$root/" "$output/root.img"
