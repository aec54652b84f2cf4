# Decoding, faults, trace filters and the control socket.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'control.c',
  'decode.c',
  'fault-grammar.c',
  'fault-set.c',
  'reasons.c',
  'text.c',
  'trace-filter.c',
)
