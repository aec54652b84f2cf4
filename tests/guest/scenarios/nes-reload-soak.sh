#!/bin/bash
# iw_nes survives twenty reloads.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: nes-sim
# tier: full
# timeout: 900

. ./lib.sh

. ./reload.sh

reload_drivers 20
