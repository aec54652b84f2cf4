# The InfiniHost and InfiniHost III model.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_device_sources += files(
  'chain.c',
  'completion.c',
  'cq.c',
  'device.c',
  'doorbell.c',
  'eq.c',
  'firmware.c',
  'memory.c',
  'port.c',
  'qp.c',
  'receive.c',
  'send.c',
  'srq.c',
)
