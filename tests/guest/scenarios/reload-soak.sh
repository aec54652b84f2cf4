#!/bin/bash
# The drivers survive twenty reloads.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware models ib
# tier: full
# timeout: 900

. ./lib.sh

. ./reload.sh

reload_drivers 20
