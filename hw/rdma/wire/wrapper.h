/*
 * A link around another, passing on whatever its owner does not override.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_WIRE_WRAPPER_H
#define HW_RDMA_WIRE_WRAPPER_H

#include "hw/rdma/link.h"

typedef struct RdmaWrapper {
    RdmaLink link;
    RdmaLinkOps ops;
    RdmaLink *inner;
    RdmaLinkClient client; /* of @inner */
} RdmaWrapper;

static inline RdmaWrapper *rdma_wrapper_of(RdmaLink *link)
{
    return RDMA_CONTAINER(link, RdmaWrapper, link);
}

/* Leaves ops.free for the owner to set. */
void rdma_wrapper_init(RdmaWrapper *wrapper, RdmaLink *inner);
/* Restores reserve, the commits, receive and corrupt. */
void rdma_wrapper_pass_packets(RdmaWrapper *wrapper);
/* Commits the inner reservation. */
void rdma_wrapper_commit(RdmaWrapper *wrapper, bool corrupt);

#endif
