# Packet headers, CRCs, MADs and management agents.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'baseboard-agent.c',
  'capture.c',
  'crc.c',
  'mad.c',
  'node.c',
  'packet.c',
  'pcapng.c',
  'performance-agent.c',
  'port-info.c',
  'roce.c',
  'spoiler.c',
  'subnet-agent.c',
  'trap.c',
  'wrapper.c',
)
