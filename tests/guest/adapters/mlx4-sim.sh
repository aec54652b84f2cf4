# shellcheck shell=bash disable=SC2034
# What the scenarios expect of mlx4-sim.
# SPDX-License-Identifier: GPL-2.0-or-later

# By completion status: remote access, retry exceeded, RNR retry exceeded.
vendor_errors=('10=0x88' '12=0x81' '13=0x87')
# Its provider has no ibv_wr_send().
verbs_skips=('raw/checksums-extended-post')
pci_ids=([cx2]=15b3:673c [cx3]=15b3:1003 [cx3pro]=15b3:1007)
roce_versions=([cx2]=v1 [cx3]=v1 [cx3pro]='v1 v2')
lacks=(direct-ucx)

# What the driver logs, in this order, when it recovers from each fault.
recovery_log=('device is going to be reset' 'device was reset successfully'
    'mlx4_restart_one was ended, ret=0')
firmware_error_log=('Internal error detected' 'buf\[00\]: ' "${recovery_log[@]}")
command_hang_log=('timed out \(go bit not cleared\)|cmd_pending failed'
    "${recovery_log[@]}")
# What else it says meanwhile.
recovery_warnings=('mlx4_(core|en|ib)|<mlx4_ib>|infiniband mlx4_|\bib[0-9]+: ')

# UCX takes a completion's SL for its kind of RoCE header, as only mlx5 has it.
# So it misreads this card's IPv4 datagrams, and drops them as not its own.
[[ $RDMASIM_LINK == ib ]] || lacks+=(ucx-datagrams)
