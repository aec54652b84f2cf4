# The NetEffect NE020 model.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_device_sources += files(
  'connection.c',
  'control.c',
  'cq.c',
  'device.c',
  'doorbell.c',
  'eeprom.c',
  'eq.c',
  'event.c',
  'indexed.c',
  'interrupt.c',
  'nic.c',
  'pau.c',
  'qp.c',
  'ring.c',
  'stag.c',
  'statistics.c',
  'work.c',
)
