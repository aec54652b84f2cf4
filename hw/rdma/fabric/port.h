/*
 * A fabric port: its session with the switch, its routes and its peers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_FABRIC_PORT_H
#define HW_RDMA_FABRIC_PORT_H

#include "hw/rdma/fabric/pacer.h"
#include "hw/rdma/fabric/tap.h"

/* The flags of a packet's record. */
enum {
    RDMA_PACKET_MULTICAST = 1 << 0,
    RDMA_PACKET_CORRUPT = 1 << 1,
};

typedef struct RdmaPort RdmaPort;

/* The head-of-queue lifetime of the way to a peer or the switch. */
typedef struct RdmaWait {
    RdmaPort *port;
    RdmaTimer timer; /* runs while a packet waits */
    bool expired;    /* packets are dropped until the way moves */
} RdmaWait;

typedef struct RdmaPeer {
    RdmaChannel channel;
    RdmaPort *port;
    unsigned number;
    RdmaWait wait;
    uint64_t full_at; /* the outgoing index when the ring was last full */
    RdmaTask receiver;
    RdmaPacer pacer;
    RdmaTimer nap;
    uint32_t runs_sent;
    bool hung_up;
    bool to_flush;
    struct RdmaPeer *next_to_flush;
} RdmaPeer;

/* Returns a new connection to the switch, without blocking. */
typedef int RdmaDial(void *target, GError **error);

struct RdmaPort {
    RdmaLink link;
    RdmaHost *host;
    RdmaFabricIdentity identity;
    RdmaPortStatus *status;
    unsigned crc_size;
    RdmaTaps taps; /* their capture link is the one that the adapter gets */

    /* The last destination that was a single peer, which may be NULL. */
    RdmaPeer *last_peer;
    uint64_t last_destination;
    uint64_t generation;
    GHashTable *routes;
    /* Of Ethernet: the source addresses that the switch has heard of. */
    GHashTable *sources;
    uint64_t last_source;

    /* The reservation: in a peer's ring, or else in @staging. */
    RdmaPeer *reserved_peer;
    const RdmaRoute *reserved_route;
    size_t reserved_size;
    RdmaRoute unrouted;

    RdmaPeer *to_flush;
    RdmaPeer *peers[RDMA_MAX_PEERS];

    RdmaDial *dial;
    void *target;
    char *path; /* NULL for a switch on the same host */
    int status_fd;
    RdmaConnection connection;
    RdmaWait switch_wait;
    RdmaTimer redial;
    char *refusal;
    bool joined;
    bool lost; /* and reported */

    RdmaLinkTraining training;
    RdmaTask notifier;
    bool enabled;
    bool far_enabled;
    bool switch_outdated; /* it has yet to hear of @enabled */
    bool interrupted;     /* the client has yet to hear of a break */
    bool up;              /* as the client knows it */

    uint8_t staging[RDMA_LINK_MAX_PACKET];
};

/* Starts to join, and goes on in the host's dispatch. */
RdmaPort *rdma_port_join(RdmaHost *host, RdmaDial *dial, void *target,
                         const RdmaFabricIdentity *identity, GError **error);
/* Sends to the switch, after any news of the link that it has yet to hear. */
void rdma_port_tell(RdmaPort *port, uint32_t type, const void *body,
                    size_t size);
/* Reports "port N ..." */
void rdma_port_report(RdmaPort *port, RdmaReportKind kind, const char *format,
                      ...) G_GNUC_PRINTF(3, 4);

/* transmit.c */
uint8_t *rdma_port_reserve(RdmaLink *link, uint64_t destination, size_t size);
void rdma_port_commit(RdmaLink *link);
void rdma_port_commit_corrupt(RdmaLink *link);
void rdma_port_flush(RdmaLink *link);
bool rdma_port_learn_route(RdmaPort *port, const RdmaMessage *message);
void rdma_port_forget_routes(RdmaPort *port);
void rdma_wait_init(RdmaWait *wait, RdmaPort *port);
/* The way has moved, or is gone: tells a client that was waiting for it. */
void rdma_wait_end(RdmaWait *wait);

/* peer.c */
bool rdma_port_add_peer(RdmaPort *port, const RdmaMessage *message);
/* Tells the client nothing. */
void rdma_port_remove_peers(RdmaPort *port);
void rdma_port_deliver(RdmaPort *port, const RdmaRecord *packet);

#endif
