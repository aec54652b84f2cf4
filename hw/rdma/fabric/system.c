/*
 * The fabric's means of transport: private Unix sockets and sealed memory.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define ANSWER_SECONDS 10
#define SOCKET_FLAGS   (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define SEALS          (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

bool rdma_fabric_fail(GError **error, int number, const char *format, ...)
{
    g_autofree char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(number), "%s%s%s",
                text, number ? ": " : "", number ? g_strerror(number) : "");
    return false;
}

bool rdma_socket_address(struct sockaddr_un *address, const char *path,
                         GError **error)
{
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    /* An empty one would be an abstract address, which anyone can reach. */
    if (!*path) {
        return rdma_fabric_fail(error, 0, "the socket's path is empty");
    }
    if (g_strlcpy(address->sun_path, path, sizeof(address->sun_path)) >=
        sizeof(address->sun_path)) {
        return rdma_fabric_fail(error, 0,
                                "the path '%s' has %zu bytes, but a Unix "
                                "socket's can have only %zu; use a shorter or "
                                "a relative one",
                                path, strlen(path),
                                sizeof(address->sun_path) - 1);
    }
    return true;
}

int rdma_socket_connect(const char *path, int type, const char *noun,
                        GError **error)
{
    struct sockaddr_un address;
    int fd;

    if (!rdma_socket_address(&address, path, error)) {
        return -1;
    }
    fd = socket(AF_UNIX, type | SOCKET_FLAGS, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address))) {
        if (errno == ENOENT || errno == ECONNREFUSED) {
            rdma_fabric_fail(error, errno, "no %s listens on '%s'", noun, path);
        } else if (errno == EPROTOTYPE) {
            rdma_fabric_fail(error, 0,
                             "no %s listens on '%s': a fabric's socket "
                             "and a device's control= are not interchangeable",
                             noun, path);
        } else {
            rdma_fabric_fail(error, errno, "cannot reach the %s '%s'", noun,
                             path);
        }
        rdma_close(&fd);
    } else if (rdma_socket_peer(fd).uid != geteuid()) {
        rdma_fabric_fail(error, 0, "the %s '%s' belongs to user %u", noun, path,
                         rdma_socket_peer(fd).uid);
        rdma_close(&fd);
    }
    return fd;
}

bool rdma_socket_pair(int type, int fds[2], GError **error)
{
    return socketpair(AF_UNIX, type | SOCKET_FLAGS, 0, fds) == 0 ||
           rdma_fabric_fail(error, errno, "cannot create a socket pair");
}

struct ucred rdma_socket_peer(int fd)
{
    struct ucred peer = { .uid = -1 };
    socklen_t size = sizeof(peer);

    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer;
}

bool rdma_await_answer(int fd, const char *path, GError **error)
{
    struct pollfd answer = { fd, POLLIN, 0 };
    int ready;

    do {
        ready = poll(&answer, 1, ANSWER_SECONDS * 1000);
    } while (ready < 0 && errno == EINTR);
    return ready > 0 ||
           rdma_fabric_fail(error, 0,
                            "the fabric '%s' gave no answer in %d seconds",
                            path, ANSWER_SECONDS);
}

void rdma_close(int *fd)
{
    if (*fd >= 0) {
        close(*fd);
        *fd = -1;
    }
}

int rdma_shared_new(const char *name, size_t size, GError **error)
{
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd < 0 || ftruncate(fd, size) || fcntl(fd, F_ADD_SEALS, SEALS)) {
        rdma_fabric_fail(error, errno, "cannot create shared memory");
        rdma_close(&fd);
    }
    return fd;
}

void *rdma_shared_map(int fd, size_t size)
{
    int seals = fcntl(fd, F_GET_SEALS);
    struct statfs system;
    struct stat file;
    void *memory;

    /* Huge pages can be sealed too, but may run out on a fault. */
    if (seals < 0 || (seals & SEALS) != SEALS || fstatfs(fd, &system) ||
        system.f_type != TMPFS_MAGIC || fstat(fd, &file) ||
        (size_t)file.st_size != size) {
        return NULL;
    }
    memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}
