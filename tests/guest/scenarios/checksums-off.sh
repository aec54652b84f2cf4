#!/bin/bash
# Without the capability, a raw packet QP refuses IBV_SEND_IP_CSUM.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: mlx5-sim eth
# tier: full
# device: caps-off=checksum
# wait: no

. ./lib.sh

# The Ethernet driver does not start without it, so the port stays down.
capture dmesg
expect 'Missing csum_cap capability'
verbs --down 'no-checksums/*'
