#!/bin/bash
# Retries, access errors and CQ overrun end as they do on real adapters.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware ib-transport

. ./lib.sh

provoked_warnings=('CQ overrun on CQN' 'CQ error on CQN 0x[0-9a-f]+, syndrome 0x1$')
verbs 'error/*'
