#!/bin/bash
# After a firmware error, programs are told and the driver starts afresh.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: recovery

. ./lib.sh

. ./faults.sh

verbs fatal/firmware-error
recovers "${firmware_error_log[@]}"
