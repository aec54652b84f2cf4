/*
 * The InfiniBand transport: RC, XRC, UC and UD, on InfiniBand and RoCE.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_IB_H
#define HW_RDMA_IB_H

#include "hw/rdma/ib-node.h"
#include "hw/rdma/roce.h"
#include "hw/rdma/verbs.h"

#define IB_MAX_ADAPTER_PORTS 2

/*
 * No ACK time-out is shorter. A host that is merely busy must not cause retry
 * errors that hardware would not show.
 */
#define IB_ACK_TIMEOUT_FLOOR (250 * RDMA_MS)

typedef struct IbTransport IbTransport;

/*
 * Becomes the engine's transport, the client of each port's link, and the way
 * of the node's traps. The node must not run once the transport is freed.
 */
IbTransport *ib_transport_new(RdmaEngine *engine, IbNode *node);
void ib_transport_free(IbTransport *transport);
/* Subnet traps then go to the subnet manager, not by way of the driver. */
void ib_transport_send_traps(IbTransport *transport);

/* What RoCE needs to know of an Ethernet port; its owner keeps it current. */
typedef struct RocePort {
    RdmaLink *link;
    bool up;
    bool takes_v2;
    IbGid gids[IB_MAX_GUIDS];
    bool (*owns_address)(struct RocePort *port, uint64_t mac);
} RocePort;

/* Makes port @number speak RoCE, or with NULL, InfiniBand again. */
void ib_transport_set_roce(IbTransport *transport, unsigned number,
                           RocePort *roce);
/* For the client of a RocePort's link. False if the frame is not RoCE's. */
bool ib_transport_receive_frame(IbTransport *transport, unsigned number,
                                const uint8_t *frame, size_t size);
/* Likewise, when the link is writable or changes state. */
void ib_transport_unblock(IbTransport *transport);

#endif
