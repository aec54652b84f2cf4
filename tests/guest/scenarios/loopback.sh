#!/bin/bash
# Two programs on one node talk through the same port.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: ib-transport

. ./lib.sh

tests=(data/{rc,ud}/send data/rc/{write,read} order/rc/{atomics,fence})
verbs_side "${tests[@]}" &
verbs_side --connect localhost "${tests[@]}"
wait $!
