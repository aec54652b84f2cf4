#!/bin/bash
# A wrong M_Key gets no answer, is counted, and reaches OpenSM as trap 256.
# The kernel argument gives it a boot of its own: the keys stay set.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: ib
# append: rdmasim.keys=1

. ./lib.sh

key=0x1234567890abcdef
# mlx4_core and mlx5_core log every MAD that the firmware discards.
provoked_warnings=('command 0x24 failed: fw status = 0x30'
    'MAD_IFC\(0x50d\) .* bad packet')

# port_says LID FIELD: prints a field of PortInfo.
port_says() {
    smpquery --m_key "$key" portinfo "$1" 1 | sed -n "s/^$2:\.*//p"
}

mkdir -p /etc/opensm
printf '%s\n' "m_key $key" 'm_key_protection_level 2' >/etc/opensm/opensm.conf
unload_drivers
rdmasim-barrier
rdmasim-up
rdmasim-barrier
lid=$(($(<"$port_folder/lid")))
peer_lid=$(($(ssh "node$((RDMASIM_NODE ^ 1))" \
    cat '/sys/class/infiniband/*/ports/1/lid')))
[[ $(port_says "$peer_lid" ProtectBits) == 2 ]] || fail "the peer is unprotected"

before=$(port_says "$peer_lid" MkeyViolations)
! smpquery --m_key 0xbad --timeout 500 nodeinfo "$peer_lid" ||
    fail "a wrong M_Key got an answer"
(($(port_says "$peer_lid" MkeyViolations) > before)) ||
    fail "the violation was not counted"
rdmasim-barrier

if ((RDMASIM_NODE == 0)); then
    for victim in "$lid" "$peer_lid"; do
        eventually grep "num:256 .* from LID:$victim " /var/log/opensm.log
    done
fi
check_traffic
