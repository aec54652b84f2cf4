# shellcheck shell=bash disable=SC2034
# What the scenarios expect of mlx5-sim.
# SPDX-License-Identifier: GPL-2.0-or-later

# By completion status: remote access, retry exceeded, RNR retry exceeded.
vendor_errors=('10=0x88' '12=0x81' '13=0x87')
pci_ids=([cx4]=15b3:1013)
roce_versions=([cx4]='v1 v2')
# mlx5_ib cannot drain a send queue, and the model has no BlueFlame.
verbs_skips=('state/*/drain*' queue/blueflame)
ucx_transports+=(rc_mlx5 ud_mlx5)

# What the driver logs, in this order, when it recovers from a firmware error.
firmware_error_log=('Fatal error 5 detected' 'synd 0x1: firmware internal error'
    'Issuing FW Reset' 'health recovery succeeded')
# What else it says meanwhile.
recovery_warnings=('mlx5_(core|ib)|infiniband mlx5_|\bib[0-9]+: ')
