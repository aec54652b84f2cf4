# shellcheck shell=bash disable=SC2034
# What the scenarios expect of nes-sim.
# SPDX-License-Identifier: GPL-2.0-or-later

pci_ids=([ne020]=1678:0100)
has_raw_qps=false
removal_waits_for_programs=true

# The card does not count by priority; its totals stand in.
statistic_names=(
    [rx_csum_good]='' [tso_packets]='' [rx_broadcast_packets]=''
    [tx_broadcast_packets]='' [rx_errors]='Rx (Length|Symbol) Errors'
    [rx_prio_3_packets]='Endnode Rx Frames' [tx_prio_3_packets]='Endnode Tx Frames'
    [tx_errors]='Tx Errors' [rx_crc_errors]='Rx CRC Errors'
    [recut]='PAU CreateQPs'
)
terminate_warnings=('iw_nes: QP\[[0-9]+\] async_event_id=.*IB_EVENT_QP_ACCESS_ERR')
