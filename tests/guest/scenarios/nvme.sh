#!/bin/bash
# Verified direct I/O through NVMe over RDMA.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware fast-registration

. ./lib.sh
. ./nvme.sh

start_nvme 120
exercise "$disk" '[rdma_cm]'
stop_nvme
