# Packet headers, CRCs, MADs and management agents.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'mad.c',
  'node.c',
  'packet.c',
  'performance-agent.c',
  'port-info.c',
  'roce.c',
  'subnet-agent.c',
)
