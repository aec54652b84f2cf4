#!/bin/bash
# Behind a strict IOMMU, the adapter works and touches nothing that is unmapped.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware
# tier: full
# qemu-arg: -device intel-iommu
# append: intel_iommu=on iommu.strict=1 intel_iommu=strict iommu.passthrough=0

. ./lib.sh

. ./reload.sh

# Without translation, the rest would pass and prove nothing.
group=/sys/class/infiniband/$RDMASIM_DEVICE/device/iommu_group
[[ -d $group ]] || fail "the adapter is not behind an IOMMU"
if [[ $(<"$group/type") != unknown ]]; then
    capture cat "$group/type"
    expect '^DMA$'
else
    # Linux 4.19 says so only in its log.
    capture dmesg
    expect 'Disable batched IOTLB flush'
fi

check_traffic
verbs data/rc/write
check_rping
# The network drivers map and unmap for each packet.
partner=node$((RDMASIM_NODE ^ 1))-rdma
eventually ping -c 1 -W 1 "$partner" >/dev/null
capture ping -c 10 -A -s 30000 -p a55a "$partner"
expect ' 0% packet loss'
expect 'wrong data' 0
reload_drivers 1

capture dmesg
expect 'DMAR: .*[Ff]ault (addr|status)' 0
