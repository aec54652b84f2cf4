/*
 * An adapter's way onto a fabric.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_FABRIC_H
#define HW_RDMA_FABRIC_H

#include "hw/rdma/link.h"

#include <jansson.h>

typedef struct RdmaFabricIdentity {
    RdmaLinkType type;
    uint64_t node_guid;
    uint8_t port_number;
    uint64_t port_guid;
} RdmaFabricIdentity;

/*
 * Joins the switch that listens on @path. Fails, in bounded time, if none does
 * or if it refuses, as for a GUID that is in use. If the switch goes away
 * later, that is reported, and the link is down until one listens again.
 */
RdmaLink *rdma_fabric_join(RdmaHost *host, const char *path,
                           const RdmaFabricIdentity *identity, GError **error);

/* What rdma_switch_topology() gives at @path. Blocks for a bounded time. */
json_t *rdma_fabric_topology(const char *path, GError **error);

#endif
