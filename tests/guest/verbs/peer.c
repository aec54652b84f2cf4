/*
 * The TCP connection over which the two sides keep in step.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "harness.h"

enum {
    RETRY_MICROSECONDS = 20 * 1000,
};

static const int on = 1;
static int listener = -1;
static int connection = -1;

bool is_requester(void)
{
    return options.peer_host != NULL;
}

static struct addrinfo *resolve(void)
{
    struct addrinfo hints = { .ai_flags = AI_PASSIVE,
                              .ai_family = AF_INET,
                              .ai_socktype = SOCK_STREAM };
    struct addrinfo *found;
    int error =
        getaddrinfo(options.peer_host, options.tcp_port, &hints, &found);

    if (error) {
        FAIL("cannot resolve the peer: %s", gai_strerror(error));
    }
    return found;
}

static int new_socket(void)
{
    /* Longer than the peer's own patience, so that it reports first. */
    struct timeval limit = { .tv_sec = 2 * PATIENCE_SECONDS };
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    CHECK(fd >= 0);
    CHECK_CALL(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
    CHECK_CALL(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)));
    CHECK_CALL(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
    return fd;
}

void peer_listen(void)
{
    struct addrinfo *address = resolve();

    listener = new_socket();
    CHECK_CALL(bind(listener, address->ai_addr, address->ai_addrlen));
    CHECK_CALL(listen(listener, 1));
    freeaddrinfo(address);
}

static int dial(void)
{
    struct addrinfo *address = resolve();
    double deadline = now_seconds() + PATIENCE_SECONDS;
    int fd = new_socket();

    while (connect(fd, address->ai_addr, address->ai_addrlen) != 0) {
        if (now_seconds() > deadline) {
            FAIL("cannot reach %s: %s", options.peer_host, strerror(errno));
        }
        usleep(RETRY_MICROSECONDS);
    }
    freeaddrinfo(address);
    return fd;
}

void peer_connect(void)
{
    connection = is_requester() ? dial() : accept(listener, NULL, NULL);
    CHECK(connection >= 0);
}

void peer_swap(void *data, size_t size)
{
    if (send(connection, data, size, MSG_NOSIGNAL) != (ssize_t)size ||
        recv(connection, data, size, MSG_WAITALL) != (ssize_t)size) {
        FAIL("the other side has failed");
    }
}

void peer_barrier(void)
{
    char token = 0;

    peer_swap(&token, sizeof(token));
}
