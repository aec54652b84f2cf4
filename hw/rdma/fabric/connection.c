/*
 * Messages with descriptors over a SOCK_SEQPACKET socket, without blocking.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_BACKLOG        4096
#define MAX_BACKLOG_FDS    256
#define MESSAGES_PER_BATCH 64

typedef union Descriptors {
    struct cmsghdr header;
    char space[CMSG_SPACE(RDMA_MESSAGE_MAX_FDS * sizeof(int))];
} Descriptors;

static void close_descriptors(RdmaMessage *message)
{
    for (unsigned i = 0; i < message->fd_count; i++) {
        rdma_close(&message->fds[i]);
    }
}

static void free_queued(void *message)
{
    close_descriptors(message);
    g_free(message);
}

static void fail(RdmaConnection *connection, const char *problem)
{
    connection->problem = connection->problem ?: problem;
    connection->finishing = true;
    rdma_task_schedule(&connection->closer);
}

static void run_closer(RdmaTask *task)
{
    RdmaConnection *connection = RDMA_CONTAINER(task, RdmaConnection, closer);

    connection->ops->closed(connection, connection->problem);
}

/* False if the message has to wait. */
static bool transmit(RdmaConnection *connection, const RdmaMessage *message)
{
    size_t fd_bytes = message->fd_count * sizeof(int);
    Descriptors control = { .space = { 0 } };
    struct iovec parts[] = {
        { (void *)&message->type, sizeof(message->type) },
        { (void *)message->body, message->size },
    };
    struct msghdr header = { .msg_iov = parts,
                             .msg_iovlen = G_N_ELEMENTS(parts) };

    if (fd_bytes) {
        control.header.cmsg_len = CMSG_LEN(fd_bytes);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), message->fds, fd_bytes);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(fd_bytes);
    }
    if (sendmsg(connection->watch.fd, &header, MSG_DONTWAIT | MSG_NOSIGNAL) >=
        0) {
        return true;
    }
    if (errno == EAGAIN) {
        return false;
    }
    /* If the far end has left, its last messages are still to be read. */
    if (errno != EPIPE && errno != ECONNRESET) {
        fail(connection, g_strerror(errno));
    }
    return true;
}

static void update_events(RdmaConnection *connection)
{
    rdma_watch_change(&connection->watch,
                      (connection->paused ? 0 : EPOLLIN) |
                          (connection->backlog.head ? EPOLLOUT : 0));
}

void rdma_connection_pause(RdmaConnection *connection, bool paused)
{
    connection->paused = paused;
    update_events(connection);
}

static void enqueue(RdmaConnection *connection, const RdmaMessage *message)
{
    RdmaMessage *copy = g_malloc(sizeof(*copy) + message->size);

    *copy = *message;
    if (message->size) {
        copy->body = memcpy(copy + 1, message->body, message->size);
    }
    for (unsigned i = 0; i < copy->fd_count; i++) {
        copy->fds[i] = fcntl(message->fds[i], F_DUPFD_CLOEXEC, 0);
    }
    connection->backlog_fds += copy->fd_count;
    g_queue_push_tail(&connection->backlog, copy);
    if (connection->backlog.length == 1) {
        update_events(connection);
    }
}

void rdma_connection_send_message(RdmaConnection *connection,
                                  const RdmaMessage *message)
{
    if (!rdma_connection_is_open(connection) || connection->finishing) {
        return;
    }
    if (connection->backlog.length >= MAX_BACKLOG ||
        connection->backlog_fds + message->fd_count > MAX_BACKLOG_FDS) {
        fail(connection, "it does not read its messages");
    } else if (connection->backlog.length || !transmit(connection, message)) {
        enqueue(connection, message);
    }
}

void rdma_connection_send(RdmaConnection *connection, uint32_t type,
                          const void *body, size_t size)
{
    rdma_connection_send_message(
        connection, &(RdmaMessage){ .type = type, .body = body, .size = size });
}

static void send_backlog(RdmaConnection *connection)
{
    bool was_congested = rdma_connection_congested(connection);
    GQueue *backlog = &connection->backlog;

    while (backlog->head && transmit(connection, backlog->head->data)) {
        RdmaMessage *sent = g_queue_pop_head(backlog);

        connection->backlog_fds -= sent->fd_count;
        free_queued(sent);
    }
    if (!backlog->head) {
        update_events(connection);
        if (connection->finishing) {
            rdma_task_schedule(&connection->closer);
        }
    }
    if (was_congested && !rdma_connection_congested(connection) &&
        connection->ops->drained) {
        connection->ops->drained(connection);
    }
}

static void take_descriptors(RdmaMessage *message, struct msghdr *header)
{
    struct cmsghdr *control = CMSG_FIRSTHDR(header);

    if (control && control->cmsg_type == SCM_RIGHTS) {
        message->fd_count = (control->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(message->fds, CMSG_DATA(control),
               message->fd_count * sizeof(int));
    }
}

static bool receive_one(RdmaConnection *connection)
{
    uint64_t body[RDMA_MESSAGE_MAX_BODY / sizeof(uint64_t)];
    RdmaMessage message = { .body = body };
    Descriptors control;
    struct iovec parts[] = {
        { &message.type, sizeof(message.type) },
        { body, sizeof(body) },
    };
    struct msghdr header = {
        .msg_iov = parts,
        .msg_iovlen = G_N_ELEMENTS(parts),
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };
    ssize_t size =
        recvmsg(connection->watch.fd, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

    if (size < 0) {
        /* A reset is reported once, ahead of messages that came before it. */
        if (errno != EAGAIN && errno != ECONNRESET) {
            fail(connection, g_strerror(errno));
        }
        return errno == ECONNRESET;
    }
    take_descriptors(&message, &header);
    message.size = size - sizeof(message.type);
    if (size == 0) {
        fail(connection, NULL);
    } else if (header.msg_flags & MSG_CTRUNC) {
        fail(connection, "it sent more descriptors than can be opened here");
    } else if ((size_t)size < sizeof(message.type) ||
               header.msg_flags & MSG_TRUNC ||
               (!connection->finishing &&
                !connection->ops->message(connection, &message))) {
        fail(connection, "it sent a message that breaks the protocol");
    }
    close_descriptors(&message);
    return !connection->finishing;
}

void rdma_connection_receive(RdmaConnection *connection)
{
    unsigned count = 0;

    while (receive_one(connection) && !connection->paused &&
           ++count < MESSAGES_PER_BATCH) {
        /* The watch fires again for the rest. */
    }
}

static void ready(RdmaWatch *watch, uint32_t events)
{
    RdmaConnection *connection = RDMA_CONTAINER(watch, RdmaConnection, watch);

    if (events & EPOLLOUT) {
        send_backlog(connection);
    }
    if (events & ~EPOLLOUT) {
        rdma_connection_receive(connection);
    }
}

bool rdma_connection_open(RdmaConnection *connection, RdmaHost *host, int fd,
                          const RdmaConnectionOps *ops, GError **error)
{
    *connection = (RdmaConnection){ .ops = ops };
    rdma_task_init(&connection->closer, host, run_closer);
    if (!rdma_watch_start(&connection->watch, host, fd, EPOLLIN, ready)) {
        rdma_fabric_fail(error, errno, "cannot watch the fabric's socket");
        close(fd);
        return false;
    }
    return true;
}

void rdma_connection_finish(RdmaConnection *connection)
{
    connection->finishing = true;
    if (!connection->backlog.head) {
        rdma_task_schedule(&connection->closer);
    }
}

void rdma_connection_close(RdmaConnection *connection)
{
    if (rdma_connection_is_open(connection)) {
        rdma_watch_stop(&connection->watch);
        close(connection->watch.fd);
        rdma_task_cancel(&connection->closer);
        g_queue_clear_full(&connection->backlog, free_queued);
    }
}
