/*
 * The functions that QEMU generates from trace-events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "trace/trace-hw_rdma_adapter.h"
