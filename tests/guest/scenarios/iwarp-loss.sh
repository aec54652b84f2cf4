#!/bin/bash
# iWARP over links that lose one frame in fifty.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: iwarp
# tier: full

. ./lib.sh
. ./iwarp.sh
. ./faults.sh

rdmasim-inject "drop-packet rate=2% seed=$((RDMASIM_NODE + 1))" >/dev/null
rdmasim-barrier
check_iwarp
has_fired drop-packet 50 || fail "too few faults: $(rdmasim-inject)"
rdmasim-inject --clear
