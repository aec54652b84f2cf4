# shellcheck shell=bash disable=SC2034,SC2154
# What the iWARP scenarios share.
# SPDX-License-Identifier: GPL-2.0-or-later

data_tests=(data/rc/{send,write,read}{,-large} data/rc/{send,write}-inline
    order/rc/{fence,many-reads,solicited,full-queues})
provoked_warnings+=("${terminate_warnings[@]}")

check_iwarp() {
    check_rping
    verbs "${data_tests[@]}" 'iwarp/*'
}
