# shellcheck shell=bash disable=SC2034
# What the scenarios expect of mlx4-sim.
# SPDX-License-Identifier: GPL-2.0-or-later

# By completion status: remote access, retry exceeded, RNR retry exceeded.
vendor_errors=('10=0x88' '12=0x81' '13=0x87')
pci_ids=([cx2]=15b3:673c [cx3]=15b3:1003 [cx3pro]=15b3:1007)
roce_versions=([cx2]=v1 [cx3]=v1 [cx3pro]='v1 v2')
