# Ports, rings and the rendezvous protocol.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'channel.c',
  'connection.c',
  'peer.c',
  'port.c',
  'system.c',
  'transmit.c',
)
