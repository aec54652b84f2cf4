/*
 * A listening Unix socket that only its owner can use.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_SWITCH_LISTENER_H
#define HW_RDMA_SWITCH_LISTENER_H

#include "hw/rdma/host.h"

typedef struct RdmaListener RdmaListener;

/* Takes a non-blocking socket. */
typedef void RdmaAccept(void *opaque, int fd);

/* Replaces a socket file that nobody listens on, and nothing else. */
RdmaListener *rdma_listener_new(RdmaHost *host, const char *path, int type,
                                RdmaAccept *accept, void *opaque,
                                GError **error);
/* Removes the file. */
void rdma_listener_free(RdmaListener *listener);

#endif
