# shellcheck shell=bash disable=SC2034
# What the scenarios expect of bnxt-sim.
# SPDX-License-Identifier: GPL-2.0-or-later

pci_ids=([bcm57508]=14e4:1750 [bcm57414]=14e4:16d7)
roce_versions=([bcm57508]='v1 v2' [bcm57414]='v1 v2')
has_raw_qps=false

# The vendor error is the status in the CQE.
vendor_errors=('10=0x7' '12=0xa' '13=0x9')
lacks=(uc)
verbs_skips=('*/uc/*' 'multicast/*' state/rc/draining)
if [[ $RDMASIM_MODEL == bcm57414 ]]; then
    lacks+=(atomics)
    verbs_skips+=(order/rc/atomics 'error/atomic/*')
fi
verbs_options=(--max-inline=96
    --quirk={no-state-events,no-cq-event,no-sqe,refusal-is-eio}
    --quirk={queries-least-mtu,crashes-flushing-srq,fails-qps-first})
usual_warnings=('QP type 0x[0-9a-f]+ not supported')

statistic_names=(
    [rx_csum_good]='' [tso_packets]='' [rx_prio_0_packets]=''
    [rx_prio_3_packets]=rx_tagged_frames [tx_prio_3_packets]=tx_good_vlan_frames
    [rx_broadcast_packets]=rx_bcast_frames [tx_broadcast_packets]=tx_bcast_frames
    [rx_errors]='\[[0-9]+\]: rx_(l4_csum_|buf_)?errors'
    [tx_errors]='\[[0-9]+\]: tx_errors' [rx_crc_errors]=rx_fcs_err_frames
    [rx0_packets]='\[0\]: rx_ucast_packets' [tx0_packets]='\[0\]: tx_ucast_packets'
    [rx1_packets]='\[1\]: rx_ucast_packets' [tx1_packets]='\[1\]: tx_ucast_packets'
)
statistics_lag=1.2
self_test_passes=({'Mac loopback','Phy loopback',Interrupt}'.test.*[[:space:]]0$')
self_test_needs_unloaded=(bnxt_re)

# What the driver logs, in this order, when it recovers.
firmware_error_log=('Detected firmware fatal condition' 'Device resume completed')
# What else it says meanwhile.
recovery_warnings=('bnxt_(en|re)')
