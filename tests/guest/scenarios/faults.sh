#!/bin/bash
# Programs see injected faults as they would see real ones.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware ib-transport

. ./lib.sh

. ./faults.sh

provoked_warnings+=("${recovery_warnings[@]}" 'SW2HW_MPT failed')
verbs 'fault/*'

rdmasim-inject delay-packet service=rc every=3 for=2ms >/dev/null
rdmasim-barrier
check_traffic
has_fired delay-packet || fail "no packet was delayed"
rdmasim-inject --clear >/dev/null
rdmasim-barrier

if ((RDMASIM_NODE == 1)); then
    rdmasim-inject link-down port=1 >/dev/null
    eventually grep -q DOWN "$port_folder/state"
    rdmasim-inject link-up >/dev/null
    rdmasim-up
fi
rdmasim-barrier
check_traffic
