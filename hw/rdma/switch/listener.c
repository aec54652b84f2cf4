/*
 * A listening Unix socket that only its owner can use.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/switch/listener.h"
#include "hw/rdma/fabric/system.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define RETRY_DELAY (100 * RDMA_MS)

struct RdmaListener {
    RdmaWatch watch;
    RdmaTimer retry;
    RdmaAccept *accept;
    void *opaque;
    char *path;
    struct stat file;
};

static void resume(RdmaTimer *timer)
{
    rdma_watch_change(&RDMA_CONTAINER(timer, RdmaListener, retry)->watch,
                      EPOLLIN);
}

static void ready(RdmaWatch *watch, uint32_t events)
{
    RdmaListener *listener = RDMA_CONTAINER(watch, RdmaListener, watch);
    int fd = accept4(watch->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (fd < 0) {
        /* Out of descriptors: the client stays queued, so do not spin. */
        if (errno != EAGAIN) {
            rdma_watch_change(watch, 0);
            rdma_timer_start(&listener->retry, RETRY_DELAY);
        }
    } else if (rdma_socket_peer(fd).uid != geteuid()) {
        rdma_report(watch->host, RDMA_REPORT_FABRIC, RDMA_NO_QP,
                    "refused a connection to '%s' from user %u", listener->path,
                    rdma_socket_peer(fd).uid);
        close(fd);
    } else {
        listener->accept(listener->opaque, fd);
    }
}

static bool remove_stale(const char *path, int type, GError **error)
{
    struct sockaddr_un address;
    struct stat file;
    bool stale;
    int fd;

    if (lstat(path, &file)) {
        return true;
    }
    if (!S_ISSOCK(file.st_mode)) {
        return rdma_fabric_fail(error, 0, "'%s' exists and is not a socket",
                                path);
    }
    if (file.st_uid != geteuid()) {
        return rdma_fabric_fail(error, 0, "the socket '%s' belongs to user %u",
                                path, file.st_uid);
    }
    rdma_socket_address(&address, path, NULL);
    fd = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    stale = connect(fd, (struct sockaddr *)&address, sizeof(address)) &&
            errno == ECONNREFUSED;
    rdma_close(&fd);
    if (!stale) {
        return rdma_fabric_fail(
            error, 0, "another process already listens on '%s'", path);
    }
    return unlink(path) == 0 ||
           rdma_fabric_fail(error, errno, "cannot replace '%s'", path);
}

RdmaListener *rdma_listener_new(RdmaHost *host, const char *path, int type,
                                RdmaAccept *accept, void *opaque,
                                GError **error)
{
    g_autofree RdmaListener *listener = g_new0(RdmaListener, 1);
    struct sockaddr_un address;
    int fd;

    if (!rdma_socket_address(&address, path, error) ||
        !remove_stale(path, type, error)) {
        return NULL;
    }
    /* The file takes the socket's mode, so it is private from the start. */
    fd = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || fchmod(fd, S_IRUSR | S_IWUSR) ||
        bind(fd, (struct sockaddr *)&address, sizeof(address)) ||
        listen(fd, SOMAXCONN) || lstat(path, &listener->file) ||
        !rdma_watch_start(&listener->watch, host, fd, EPOLLIN, ready)) {
        rdma_fabric_fail(error, errno, "cannot listen on '%s'", path);
        rdma_close(&fd);
        return NULL;
    }
    rdma_timer_init(&listener->retry, host, resume);
    listener->accept = accept;
    listener->opaque = opaque;
    listener->path = g_strdup(path);
    return g_steal_pointer(&listener);
}

void rdma_listener_free(RdmaListener *listener)
{
    struct stat file;

    /* Another switch may have taken over the name. */
    if (lstat(listener->path, &file) == 0 &&
        file.st_dev == listener->file.st_dev &&
        file.st_ino == listener->file.st_ino) {
        unlink(listener->path);
    }
    rdma_timer_destroy(&listener->retry);
    rdma_watch_stop(&listener->watch);
    close(listener->watch.fd);
    g_free(listener->path);
    g_free(listener);
}
