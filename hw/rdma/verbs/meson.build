# Queue pairs, completion queues, memory keys and protection.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources += files(
  'buffer.c',
  'cq.c',
  'engine.c',
  'indirect.c',
  'key.c',
  'memory.c',
  'names.c',
  'qp.c',
  'receive-queue.c',
  'send-queue.c',
  'srq.c',
)
