/*
 * The rendezvous protocol: what ports and observers say to the switch over
 * its SOCK_SEQPACKET socket. Both ends share a host, and so a byte order.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_FABRIC_PROTOCOL_H
#define HW_RDMA_FABRIC_PROTOCOL_H

#include "hw/rdma/fabric.h"

#include <stdatomic.h>

#define RDMA_PROTOCOL_VERSION 1

/* A peer is named by its switch port. Peer 0 is the switch itself. */
#define RDMA_PEER_SWITCH 0
#define RDMA_MAX_PEERS   128
/* The receiving side of a channel from a port to itself. */
#define RDMA_PEER_SELF (RDMA_MAX_PEERS - 1)

#define RDMA_MAX_RECORDERS 4

#define RDMA_PEER_RING_SIZE (2 << 20)

/* How long a packet may wait for a way that makes no progress. */
#define RDMA_HEAD_OF_QUEUE_LIFE (2 * RDMA_SECOND)

typedef enum RdmaMessageType {
    /* The switch's last word: text. Its number never changes. */
    RDMA_MESSAGE_REFUSED,
    /* RdmaHello and the memory of an RdmaPortStatus. */
    RDMA_MESSAGE_HELLO,
    RDMA_MESSAGE_WELCOME,
    /* RdmaLinkMessage, either way. Enabling an enabled link retrains it. */
    RDMA_MESSAGE_LINK,
    /* A packet to, from or through the switch itself. */
    RDMA_MESSAGE_PACKET,
    RDMA_MESSAGE_CORRUPT_PACKET,
    /* An RdmaRoute with only a destination, and the completed one. */
    RDMA_MESSAGE_QUERY,
    RDMA_MESSAGE_ROUTE,
    /* RdmaPeerMessage and a channel's descriptors, before a route uses it. */
    RDMA_MESSAGE_PEER,
    /* An RdmaRequest, in place of a hello. TEXT messages carry the answer. */
    RDMA_MESSAGE_TOPOLOGY,
    RDMA_MESSAGE_TEXT,
    /* An RdmaRequest, in place of a hello, that makes a recorder. */
    RDMA_MESSAGE_RECORD,
    /* RdmaTapMessage and a channel's descriptors, to a port and a recorder. */
    RDMA_MESSAGE_TAP,

    /* A MAC address, as a uint64_t, that an Ethernet port is sending from. */
    RDMA_MESSAGE_SOURCE,
} RdmaMessageType;

/* A connection's first message starts with the version. */
typedef struct RdmaHello {
    uint32_t version;
    uint16_t type;
    uint16_t port_number;
    uint64_t node_guid;
    uint64_t port_guid;
} RdmaHello;

typedef struct RdmaRequest {
    uint32_t version;
    uint32_t reserved;
    uint64_t guid; /* of the port or node to record, or 0 for all */
} RdmaRequest;

typedef struct RdmaTapMessage {
    uint32_t inbound_too;
    char name[28];
} RdmaTapMessage;

typedef struct RdmaLinkMessage {
    uint32_t enabled;
    uint32_t offer;
} RdmaLinkMessage;

typedef enum RdmaRouteVerdict {
    RDMA_ROUTE_UNICAST,
    RDMA_ROUTE_MULTICAST,
    RDMA_ROUTE_UNKNOWN,
    RDMA_ROUTE_SOURCE_INACTIVE,
    RDMA_ROUTE_TARGET_INACTIVE,
    RDMA_ROUTE_NO_RESOURCES,
    RDMA_ROUTE_VERDICTS,
} RdmaRouteVerdict;

typedef struct RdmaRoute {
    uint64_t destination;
    uint64_t generation;
    uint32_t verdict;
    uint32_t peer_count;
    uint8_t peers[RDMA_MAX_PEERS];
} RdmaRoute;

typedef struct RdmaPeerMessage {
    uint32_t peer;
    uint32_t side;
} RdmaPeerMessage;

/* Shared by a port and the switch, so that neither has to tell the other. */
typedef struct RdmaPortStatus {
    /*
     * Routes of any other generation are void. The switch advances it before
     * it answers the SMP that changed them, so no stale route is ever used.
     */
    _Atomic uint64_t generation;
    RdmaLinkCounters counters;
} RdmaPortStatus;

#endif
