# shellcheck shell=bash disable=SC2034
# What the scenarios expect of mthca-sim.
# SPDX-License-Identifier: GPL-2.0-or-later

# By completion status: remote access, retry exceeded, RNR retry exceeded.
vendor_errors=('10=0x88' '12=0x81' '13=0x87')
pci_ids=([tavor]=15b3:5a44 ['arbel-compat']=15b3:6278 [arbel]=15b3:6282
    [sinai]=15b3:6274)
removal_waits_for_programs=true

# What the driver logs, in this order, when it recovers from a firmware error.
firmware_error_log=('Catastrophic error detected: internal error' 'buf\[00\]: '
    'ib_mthca: Initializing')
# What else it says meanwhile.
recovery_warnings=('ib_mthca|infiniband mthca|\bib[0-9]+: ')
