/*
 * One end of a cable: all that an adapter knows of the fabric. A fabric port
 * is a link; so are loopback, and the wrappers that capture or spoil packets.
 *
 * An InfiniBand packet runs from its LRH to its padding: the CRCs are left
 * out, though the LRH's length counts the ICRC. An Ethernet frame has no FCS.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_LINK_H
#define HW_RDMA_LINK_H

#include "hw/rdma/host.h"

#define RDMA_LINK_MAX_PACKET 10240

typedef enum RdmaLinkType {
    RDMA_LINK_INFINIBAND,
    RDMA_LINK_ETHERNET,
} RdmaLinkType;

/* A destination is a LID, a MAC address as a number, or this, for VL15. */
#define RDMA_TO_SWITCH UINT64_MAX

typedef struct RdmaLink RdmaLink;
typedef struct RdmaLinkClient RdmaLinkClient;

/* Called only from rdma_host_dispatch(), never from within a link operation. */
struct RdmaLinkClient {
    /*
     * @packet may be in memory that a hostile peer is still writing: copy
     * before checking. The client does not transmit from here.
     */
    void (*receive)(RdmaLinkClient *client, const uint8_t *packet, size_t size);
    /* A reservation that failed is worth trying again. */
    void (*writable)(RdmaLinkClient *client);
    /* The link is up while it is enabled and its far end is there. */
    void (*set_up)(RdmaLinkClient *client, bool up);
    /* Optional: a packet that the link discarded for its bad CRC. */
    void (*corrupt)(RdmaLinkClient *client, const uint8_t *packet, size_t size);
};

typedef struct RdmaLinkOps {
    /*
     * Room for one packet, or NULL while the way to @destination is full or
     * being looked up. A packet that cannot be delivered still gets room, and
     * is dropped and counted. A reservation without a commit is forgotten.
     * The room may be shared with the peer: write it, never read it back.
     */
    uint8_t *(*reserve)(RdmaLink *link, uint64_t destination, size_t size);
    void (*commit)(RdmaLink *link);
    /* Optional: commits with a bad CRC, so that the receiver discards it. */
    void (*commit_corrupt)(RdmaLink *link);
    /* Ends a run of packets and wakes their receivers. Cheap if none. */
    void (*flush)(RdmaLink *link);
    /* Links start disabled. Off and at once on again retrains both ends. */
    void (*set_enabled)(RdmaLink *link, bool enabled);
    void (*free)(RdmaLink *link);
} RdmaLinkOps;

/* Since the link was made; bytes as on the wire, with CRCs. */
typedef struct RdmaLinkCounters {
    uint64_t sent_packets;
    uint64_t sent_multicast;
    uint64_t sent_bytes;
    uint64_t send_discards;
    uint64_t send_waits;
    uint64_t received_packets;
    uint64_t received_multicast;
    uint64_t received_bytes;
    uint64_t receive_errors;
} RdmaLinkCounters;

/* The speeds and widths that each end offers. Links only carry them. */
typedef struct RdmaLinkTraining {
    uint32_t local;  /* read when the link is enabled */
    uint32_t remote; /* valid while it is up */
} RdmaLinkTraining;

struct RdmaLink {
    const RdmaLinkOps *ops;
    RdmaLinkClient *client;     /* set by the user, before any dispatch */
    RdmaLinkCounters *counters; /* a wrapper shares those of what it wraps */
    RdmaLinkTraining *training; /* likewise; NULL if the far end takes any */
};

#endif
