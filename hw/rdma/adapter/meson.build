# What all PCI models share.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_device_sources += files(
  'adapter.c',
  'ask.c',
  'command.c',
  'control.c',
  'dma.c',
  'ethernet.c',
  'faults.c',
  'frame.c',
  'ipoib.c',
  'inspect.c',
  'link-faults.c',
  'netdev.c',
  'observer.c',
  'pci.c',
  'ports.c',
  'properties.c',
  'raw-packet.c',
  'thread.c',
  'tunnel.c',
  'vpd.c',
)
