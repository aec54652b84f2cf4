#!/bin/bash
# Data, closes, rejects, an abort and Terminates between two iWARP nodes.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: iwarp

. ./lib.sh
. ./iwarp.sh

check_iwarp
