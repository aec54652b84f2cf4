# Ports, rings and the rendezvous protocol.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'channel.c',
  'connection.c',
  'pacer.c',
  'peer.c',
  'port.c',
  'recorder.c',
  'system.c',
  'tap.c',
  'topology.c',
  'transmit.c',
)
