/*
 * The fabric's means of transport: private Unix sockets and sealed memory.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_FABRIC_SYSTEM_H
#define HW_RDMA_FABRIC_SYSTEM_H

#include "hw/rdma/host.h"

#include <sys/socket.h>
#include <sys/un.h>

/* Sets @error, with the text of @number after a colon unless it is 0. */
bool rdma_fabric_fail(GError **error, int number, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

bool rdma_socket_address(struct sockaddr_un *address, const char *path,
                         GError **error);
/* These give non-blocking sockets. Messages call the listener @noun. */
int rdma_socket_connect(const char *path, int type, const char *noun,
                        GError **error);
bool rdma_socket_pair(int type, int fds[2], GError **error);
struct ucred rdma_socket_peer(int fd);
/* Blocks for a bounded time until the fabric at @path has sent something. */
bool rdma_await_answer(int fd, const char *path, GError **error);
/* Closes *@fd unless it is negative, and makes it so. */
void rdma_close(int *fd);

/* Zeroed memory that nobody can resize. */
int rdma_shared_new(const char *name, size_t size, GError **error);
/* NULL unless @fd is such memory, so that no access to it can fault. */
void *rdma_shared_map(int fd, size_t size);

#endif
