/*
 * An adapter's Ethernet ports, and the QPs that send and receive whole frames.
 *
 * A port gives RoCE frames for its addresses to the engine, and the rest to
 * RdmaAdapterClass.steer_frame, which chooses the queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_ETHERNET_H
#define HW_RDMA_ETHERNET_H

#include "hw/rdma/frame.h"
#include "hw/rdma/ib.h"

#define RDMA_ETHERNET_ADDRESSES 128
/* The longest large send, with its headers, unless a port says otherwise. */
#define RDMA_MAX_LARGE_SEND (128 * 1024)

/* Traffic is counted by the priority of its tag; untagged traffic last. */
#define RDMA_UNTAGGED        8
#define RDMA_TRAFFIC_CLASSES (RDMA_UNTAGGED + 1)

typedef struct RdmaAdapter RdmaAdapter;

typedef enum RdmaFramePath {
    RDMA_FRAME_RECEIVED,
    RDMA_FRAME_LOOPED,
    /* Copies of all that crosses the cable, RoCE too, on a mirrored port. */
    RDMA_FRAME_MIRRORED_IN,
    RDMA_FRAME_MIRRORED_OUT,
} RdmaFramePath;

typedef struct RdmaEthernetTraffic {
    uint64_t frames;
    uint64_t bytes; /* with the FCS */
    uint64_t multicast;
    uint64_t broadcast;
    uint64_t too_long; /* dropped, and in none of the above */
} RdmaEthernetTraffic;

typedef enum RdmaCast {
    RDMA_UNICAST,
    RDMA_MULTICAST,
    RDMA_BROADCAST,
    RDMA_CAST_COUNT,
} RdmaCast;

typedef struct RdmaFrameCount {
    uint64_t frames;
    uint64_t bytes; /* with the FCS */
} RdmaFrameCount;

typedef struct RdmaCastCounts {
    RdmaFrameCount all[RDMA_CAST_COUNT];
    RdmaFrameCount not_roce[RDMA_CAST_COUNT];
} RdmaCastCounts;

/* Of all that crosses the cable, RoCE too. */
typedef struct RdmaEthernetStatistics {
    RdmaCastCounts received_by_cast;
    RdmaCastCounts sent_by_cast;
    RdmaEthernetTraffic received[RDMA_TRAFFIC_CLASSES];
    RdmaEthernetTraffic sent[RDMA_TRAFFIC_CLASSES];
    uint64_t bad_fcs;
    uint64_t runts;
    uint64_t no_buffer;
    uint64_t unsent; /* while the link was down */
} RdmaEthernetStatistics;

typedef struct RdmaEthernetPort {
    RdmaAdapter *adapter;
    uint8_t number;
    uint64_t mac;       /* the card's own */
    bool is_default;    /* the port is Ethernet after a reset */
    bool ethernet_only; /* it is on a netdev */
    bool selected;      /* see rdma_adapter_set_port_type() */

    /* The front end sets these, and RoCE's GIDs and version. A reset undoes. */
    RocePort roce;
    size_t max_frame;                            /* without the FCS */
    uint64_t addresses[RDMA_ETHERNET_ADDRESSES]; /* 0 where unused */
    unsigned address_count;
    bool mirrored;
    uint32_t max_large_send;
    RdmaEthernetStatistics statistics;

    /* private, readable */
    RdmaQp *sender; /* of the frame that is being looped back */

    /* private */
    bool mid_send; /* it is mirroring a frame that a QP is still sending */
} RdmaEthernetPort;

/* Ports count from 1. NULL if there is no such port, or it has no Ethernet. */
RdmaEthernetPort *rdma_ethernet_port(RdmaAdapter *adapter, unsigned number);
bool rdma_ethernet_owns(const RdmaEthernetPort *port, uint64_t mac);

/*
 * Tags, pads and sends a frame, or loops it back, as @offloads says. False
 * while the link is full. @data has RDMA_TAG_SIZE bytes of room before it, and
 * RDMA_FRAME_MIN_SIZE at least from there. Any QP may have failed on return.
 */
bool rdma_ethernet_send(RdmaEthernetPort *port, uint8_t *data, size_t size,
                        const RdmaOffloads *offloads);

/* Completes a receive of an RDMA_QP_RAW_PACKET, or reports why not. */
void rdma_ethernet_deliver(RdmaEthernetPort *port, RdmaQp *qp,
                           const RdmaFrame *frame, bool strip_tag);

#endif
