# The host interface: tasks, timers, watches and reports.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'loop.c',
  'report.c',
)
