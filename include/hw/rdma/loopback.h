/*
 * The link from a port to itself.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_LOOPBACK_H
#define HW_RDMA_LOOPBACK_H

#include "hw/rdma/link.h"

/* It has only reserve, commit and free, and is always up. */
RdmaLink *rdma_loopback_new(RdmaHost *host, RdmaLinkClient *client);

#endif
