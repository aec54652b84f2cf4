# What the Mellanox adapters share.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_device_sources += files(
  'event.c',
  'firmware.c',
  'hcr.c',
  'icm.c',
  'multicast.c',
  'port.c',
  'table.c',
  'transition.c',
  'wqe.c',
)
