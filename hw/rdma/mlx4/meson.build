# The ConnectX-2 and ConnectX-3 model.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_device_sources += files(
  'clock.c',
  'completion.c',
  'counters.c',
  'cq.c',
  'device.c',
  'doorbell.c',
  'eq.c',
  'ethernet-port.c',
  'firmware.c',
  'frames.c',
  'mpt.c',
  'port.c',
  'qp.c',
  'ring.c',
  'rules.c',
  'send.c',
  'srq.c',
  'steering.c',
)
