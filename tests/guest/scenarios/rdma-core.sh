#!/bin/bash
# rdma-core's own test suite, unchanged; each skip or failure has a known cause.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware
# timeout: 900

. ./lib.sh

python3 rdma-core/run.py rdma-core/{common,"$RDMASIM_ADAPTER-$RDMASIM_LINK"}.txt
