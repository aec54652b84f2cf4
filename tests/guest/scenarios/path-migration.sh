#!/bin/bash
# A connection moves to the second ports when a link is lost, and back.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: two-ports ib
# device: ports=2
# tier: full

. ./lib.sh

verbs 'migration/*'
