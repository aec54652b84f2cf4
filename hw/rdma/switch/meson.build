# The InfiniBand and Ethernet switch.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'bridge.c',
  'ethernet.c',
  'listener.c',
  'management.c',
  'ports.c',
  'recorders.c',
  'routes.c',
  'switch.c',
  'topology.c',
)
