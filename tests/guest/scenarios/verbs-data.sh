#!/bin/bash
# Every byte arrives, for each opcode, transport, size and buffer shape.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: ib-transport
# tier: core

. ./lib.sh

verbs 'data/*' 'order/*'
