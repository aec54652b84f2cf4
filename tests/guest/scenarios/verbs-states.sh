#!/bin/bash
# QP states, flushes, SRQ limits and their events.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware ib-transport

. ./lib.sh

verbs 'state/*'
