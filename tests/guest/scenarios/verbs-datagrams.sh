#!/bin/bash
# Multicast, Q_Keys, and messages that find no receive.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware ib-transport

. ./lib.sh

verbs 'multicast/*' 'drop/*'
