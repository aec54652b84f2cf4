# The ConnectX-4 model.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_device_sources += files(
  'capabilities.c',
  'command.c',
  'completion.c',
  'cq.c',
  'device.c',
  'doorbell.c',
  'eq.c',
  'firmware-pages.c',
  'firmware.c',
  'gateway.c',
  'object.c',
  'pages.c',
  'parts.c',
  'port.c',
  'register.c',
  'rings.c',
  'roce.c',
  'segment.c',
)
