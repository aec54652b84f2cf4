/*
 * The InfiniBand transport: RC, XRC, UC and UD for an engine's QPs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_IB_H
#define HW_RDMA_IB_H

#include "hw/rdma/ib-node.h"
#include "hw/rdma/verbs.h"

#define IB_MAX_ADAPTER_PORTS 2

/*
 * No ACK time-out is shorter. A host that is merely busy must not cause retry
 * errors that hardware would not show.
 */
#define IB_ACK_TIMEOUT_FLOOR (250 * RDMA_MS)

typedef struct IbTransport IbTransport;

/* Becomes the engine's transport, and the client of each port's link. */
IbTransport *ib_transport_new(RdmaEngine *engine, IbNode *node);
void ib_transport_free(IbTransport *transport);

#endif
