# What the Mellanox adapters share.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_device_sources += files(
  'cq.c',
  'eq.c',
  'event.c',
  'firmware.c',
  'hcr.c',
  'icm.c',
  'inspect.c',
  'mad.c',
  'mpt.c',
  'multicast.c',
  'port.c',
  'qp.c',
  'receive.c',
  'table.c',
  'transition.c',
  'wqe.c',
)
