#!/bin/bash
# The same checks on connections that rdma_cm made.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: ib-transport

. ./lib.sh

verbs --cm data/rc/{send,write,read} order/rc/{atomics,many-reads}
