#!/bin/bash
# Verified direct I/O through NFS over RDMA, also across a link flap.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware fast-registration
# tier: full

. ./lib.sh
. ./nfs.sh

start_nfs
exercise "$disk" '[rdma_cm]'
exercise_across_flap "$disk" '[rdma_cm]'
stop_nfs
