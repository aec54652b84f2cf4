#!/bin/bash
# Flow steering: raw packet QPs and their checksums, ethtool's rules, filters.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: eth flow-steering
# tier: full
# append: mlx4_core.log_num_mgm_entry_size=-1

. ./lib.sh
. ./ethernet.sh

if [[ $RDMASIM_MODEL == cx2 ]]; then
    capture ethtool -k "$link"
    expect '^ntuple-filters: off \[fixed\]'
    exit
fi

meet
verbs 'raw/*' multicast/ud
check_filters
is_server || RDMA_CORE_TESTS='test_flow.*_eth_spec_*' RDMASIM_NODE=0 \
    RDMASIM_NODES=1 python3 rdma-core/run.py

mac=$(<"/sys/class/net/$link/address")
ethtool -K "$link" ntuple on
ethtool -N "$link" flow-type tcp4 dst-mac "$mac" dst-port 5300 action -1 loc 1
partner_drops 5300
ethtool -N "$link" delete 1
copy_over_tcp "$server_address"
