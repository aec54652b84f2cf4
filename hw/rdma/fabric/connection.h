/*
 * Messages with descriptors over a SOCK_SEQPACKET socket, without blocking.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_FABRIC_CONNECTION_H
#define HW_RDMA_FABRIC_CONNECTION_H

#include "hw/rdma/fabric/protocol.h"
#include "hw/rdma/fabric/system.h"

#define RDMA_MESSAGE_MAX_FDS  2
#define RDMA_MESSAGE_MAX_BODY RDMA_LINK_MAX_PACKET

typedef struct RdmaMessage {
    uint32_t type;
    const void *body; /* aligned for any type when received */
    size_t size;
    /* Borrowed: who wants to keep one duplicates it. */
    int fds[RDMA_MESSAGE_MAX_FDS];
    unsigned fd_count;
} RdmaMessage;

typedef struct RdmaConnection RdmaConnection;

/* Only closed() may close the connection, and it must. */
typedef struct RdmaConnectionOps {
    /* False if the message breaks the protocol. */
    bool (*message)(RdmaConnection *connection, const RdmaMessage *message);
    /* Optional: it is no longer congested. */
    void (*drained)(RdmaConnection *connection);
    /* @problem is what the far end did wrong, or NULL if it just left. */
    void (*closed)(RdmaConnection *connection, const char *problem);
} RdmaConnectionOps;

struct RdmaConnection {
    const RdmaConnectionOps *ops;
    RdmaWatch watch;
    RdmaTask closer;
    GQueue backlog;
    unsigned backlog_fds;
    const char *problem;
    bool finishing;
    bool paused;
};

/* Takes @fd, also on failure. */
bool rdma_connection_open(RdmaConnection *connection, RdmaHost *host, int fd,
                          const RdmaConnectionOps *ops, GError **error);
/* Does nothing on a zeroed or closed connection. */
void rdma_connection_close(RdmaConnection *connection);
/* Ignores further input, and calls closed() once everything is sent. */
void rdma_connection_finish(RdmaConnection *connection);
/* Leaves input unread, which holds the far end back, unless it has gone. */
void rdma_connection_pause(RdmaConnection *connection, bool paused);
/* Handles the messages that have arrived, as a dispatch would. */
void rdma_connection_receive(RdmaConnection *connection);

/* Queues what the socket does not take. Too long a backlog ends it. */
void rdma_connection_send_message(RdmaConnection *connection,
                                  const RdmaMessage *message);
void rdma_connection_send(RdmaConnection *connection, uint32_t type,
                          const void *body, size_t size);

static inline bool rdma_connection_is_open(const RdmaConnection *connection)
{
    return connection->watch.host;
}

/* Packets should wait or be dropped, to leave room for other messages. */
static inline bool rdma_connection_congested(const RdmaConnection *connection)
{
    return connection->backlog.length >= 256;
}

/* The body, if it has exactly the size of a @type. */
#define RDMA_MESSAGE_BODY(message, type)                                       \
    ((message)->size == sizeof(type) ? (const type *)(message)->body : NULL)

#endif
