#!/bin/bash
# NVMe over RDMA loses no data when the link goes down and comes back.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware fast-registration
# tier: full

. ./lib.sh
. ./nvme.sh

start_nvme 120
exercise_across_flap "$disk" '[rdma_cm]'
stop_nvme
