# shellcheck shell=bash disable=SC2154
# Installs the host's packages, and fetches those of a newer Debian release
# without touching the system's apt configuration.
# SPDX-License-Identifier: GPL-2.0-or-later

qemu_suite=trixie
private_apt_dir=$build/apt

# Installs those of the named packages that are missing.
need_packages() {
    local missing sudo=()
    command -v dpkg-query >/dev/null ||
        die "setup needs Debian 12 or later; use a container on other systems"
    mapfile -t missing < <(printf '%s\n' "$@" | grep -vxFf <(
        dpkg-query -W -f '${db:Status-Status} ${Package}\n' |
            sed -n 's/^installed //p'))
    if ((${#missing[@]} == 0)); then
        return
    fi
    echo "==> Installing ${missing[*]}" >&2
    if ((EUID != 0)); then
        sudo=(sudo)
        sudo true || die "as root, run: apt-get install ${missing[*]}"
    fi
    logged apt-update "${sudo[@]}" apt-get update
    logged packages "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

# Prints the mirror that this machine takes its own release from.
debian_mirror() {
    # shellcheck disable=SC1091,SC2016
    apt-get indextargets --no-release-info --format '$(REPO_URI)' \
        "Release: $(. /etc/os-release && echo "$VERSION_CODENAME")" \
        'Component: main' 'Identifier: Packages' | grep -m 1 /debian/ ||
        die "apt's sources name no Debian mirror; set RDMASIM_MIRROR"
}

private_apt() {
    apt-get -o Dir::Etc::SourceList="$private_apt_dir/sources.list" \
        -o Dir::Etc::SourceParts=- \
        -o Dir::State="$private_apt_dir" -o Dir::Cache="$private_apt_dir" \
        -o Dir::State::Lists="$private_apt_dir/lists" \
        -o Dir::State::Status=/dev/null -o APT::Sandbox::User="$(id -un)" \
        -o Acquire::Languages=none -o Acquire::Retries=3 "$@"
}

private_apt_update() {
    local mirror keyring=/usr/share/keyrings/debian-archive-keyring.gpg
    mirror=${RDMASIM_MIRROR:-$(debian_mirror)}
    mkdir -p "$private_apt_dir/lists/partial"
    printf "%s [signed-by=$keyring] %s $qemu_suite main\n" \
        deb "$mirror" deb-src "$mirror" >"$private_apt_dir/sources.list"
    private_apt --error-on=any update
}

# unpack_packages DIRECTORY PACKAGE...: puts their files under DIRECTORY.
unpack_packages() (
    rm -rf "$1"
    mkdir -p "$1"
    cd "$1" || exit
    shift
    private_apt download "$@"
    for package in *.deb; do
        dpkg-deb --extract "$package" .
        rm "$package"
    done
)

# unpack_source DIRECTORY PACKAGE: puts its patched source in DIRECTORY.
unpack_source() (
    rm -rf "$1" "$1.download"
    mkdir -p "$1.download"
    cd "$1.download" || exit
    private_apt source --download-only "$2"
    dpkg-source --no-copy --extract ./*.dsc "$1"
    rm -r "$1.download"
)
