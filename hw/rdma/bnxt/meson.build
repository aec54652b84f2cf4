# The NetXtreme-E model.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_device_sources += files(
  'completion.c',
  'config.c',
  'device.c',
  'doorbell.c',
  'filters.c',
  'firmware.c',
  'function.c',
  'health.c',
  'hwrm.c',
  'objects.c',
  'pages.c',
  'port.c',
  'receive.c',
  'rings.c',
  'statistics.c',
  'transmit.c',
  'tunnel.c',
  'vnic.c',
)
