#!/bin/bash
# Without the capability, a UD QP refuses IBV_SEND_IP_CSUM. mlx4_ib claims it
# for raw packet QPs whatever the card says.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: mlx4-sim ib
# tier: full
# device: caps-off=ipoib-offloads

. ./lib.sh

verbs 'no-ipoib-checksums/*'
