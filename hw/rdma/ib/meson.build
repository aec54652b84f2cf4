# The InfiniBand transports.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'datagram.c',
  'input.c',
  'migration.c',
  'output.c',
  'reliability.c',
  'requester.c',
  'responder.c',
  'response.c',
  'transport.c',
)
