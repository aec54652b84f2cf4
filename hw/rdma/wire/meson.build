# Packet headers, CRCs, MADs and management agents.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'baseboard-agent.c',
  'capture.c',
  'checksum.c',
  'crc.c',
  'loopback.c',
  'mad.c',
  'node.c',
  'packet.c',
  'pcapng.c',
  'performance-agent.c',
  'port-info.c',
  'roce.c',
  'spoiler.c',
  'subnet-agent.c',
  'tcp.c',
  'trap.c',
  'wrapper.c',
)
