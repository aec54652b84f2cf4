# shellcheck shell=bash disable=SC2034
# What the scenarios expect of mlx5-sim.
# SPDX-License-Identifier: GPL-2.0-or-later

# By completion status: remote access, retry exceeded, RNR retry exceeded.
vendor_errors=('10=0x88' '12=0x81' '13=0x87')
pci_ids=([cx4]=15b3:1013)
roce_versions=([cx4]='v1 v2')
# mlx5_ib cannot drain a send queue, and the model has no BlueFlame.
verbs_skips=('state/*/drain*' queue/blueflame)

# What the driver logs, in this order, when it recovers from a firmware error.
firmware_error_log=('Fatal error 5 detected' 'synd 0x1: firmware internal error'
    'Issuing FW Reset' 'health recovery succeeded')
# What else it says meanwhile.
recovery_warnings=('mlx5_(core|ib)|infiniband mlx5_|\bib[0-9]+: ')

long_moderation=4095
statistic_names=(
    [rx_csum_good]='rx_csum_(complete|unnecessary)' [tso_packets]=tx_tso_packets
    [rx_prio_0_packets]=rx_vport_rdma_unicast_packets
    [rx_prio_3_packets]=rx_prio3_packets [tx_prio_3_packets]=tx_prio3_packets
    [rx_broadcast_packets]=rx_vport_broadcast_packets
    [tx_broadcast_packets]=tx_vport_broadcast_packets
    [rx_errors]='rx_(oversize_pkts_phy|wqe_err)'
    [tx_errors]='tx_(errors_phy|cqe_err)' [rx_crc_errors]=rx_crc_errors_phy
)
