# Packet headers, CRCs, MADs and management agents.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'packet.c',
)
