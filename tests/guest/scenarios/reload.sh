#!/bin/bash
# The drivers unload and load again.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# tier: core

. ./lib.sh

. ./reload.sh

reload_drivers 1
