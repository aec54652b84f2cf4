# Queue pairs, completion queues, memory keys and protection.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
)
