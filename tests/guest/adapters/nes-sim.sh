# shellcheck shell=bash disable=SC2034
# What the scenarios expect of nes-sim.
# SPDX-License-Identifier: GPL-2.0-or-later

pci_ids=([ne020]=1678:0100)
