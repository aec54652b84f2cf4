#!/bin/bash
# rping, with its data validated.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2

. ./lib.sh

check_rping
