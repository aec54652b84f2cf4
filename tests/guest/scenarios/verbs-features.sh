#!/bin/bash
# XRC, windows, invalidation, re-registration, CQ resizing and moderation,
# timestamps and BlueFlame.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: xrc

. ./lib.sh

[[ $RDMASIM_MODEL != cx2 ]] || verbs_skips+=('key/window-2/*' queue/timestamps)
verbs 'key/*' 'queue/*'
