# What all PCI models share.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_device_sources += files(
)
