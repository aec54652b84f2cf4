# The iWARP transport.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'events.c',
  'flows.c',
  'rdmap-input.c',
  'rdmap-output.c',
  'recut.c',
  'tcp-input.c',
  'tcp-output.c',
  'tcp-reliability.c',
  'transport.c',
)
