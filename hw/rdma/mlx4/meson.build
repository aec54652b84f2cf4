# The ConnectX-2 and ConnectX-3 model.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_device_sources += files(
)
