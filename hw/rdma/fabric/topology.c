/*
 * Asks a fabric's switch for its topology.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/connection.h"

#define MAX_TEXT (4 << 20)

static GString *read_text(int fd, const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct {
        uint32_t type;
        char body[RDMA_MESSAGE_MAX_BODY];
    } message;

    while (text->len < MAX_TEXT) {
        ssize_t size;

        if (!rdma_await_answer(fd, path, error)) {
            return NULL;
        }
        size = recv(fd, &message, sizeof(message), 0) - sizeof(message.type);
        if (size < 0) {
            break;
        }
        if (message.type != RDMA_MESSAGE_TEXT) {
            rdma_fabric_fail(error, 0, "the fabric '%s' refused: %.*s", path,
                             (int)size, message.body);
            return NULL;
        }
        g_string_append_len(text, message.body, size);
    }
    return g_steal_pointer(&text);
}

json_t *rdma_fabric_topology(const char *path, GError **error)
{
    const uint32_t type = RDMA_MESSAGE_TOPOLOGY;
    const RdmaRequest request = { .version = RDMA_PROTOCOL_VERSION };
    uint8_t message[sizeof(type) + sizeof(request)];
    int fd = rdma_socket_connect(path, SOCK_SEQPACKET, "fabric", error);
    g_autoptr(GString) text = NULL;
    json_t *topology;

    if (fd < 0) {
        return NULL;
    }
    memcpy(message, &type, sizeof(type));
    memcpy(message + sizeof(type), &request, sizeof(request));
    send(fd, message, sizeof(message), MSG_NOSIGNAL);
    text = read_text(fd, path, error);
    rdma_close(&fd);
    if (!text) {
        return NULL;
    }
    topology = json_loadb(text->str, text->len, 0, NULL);
    if (!topology) {
        rdma_fabric_fail(error, 0, "the fabric '%s' broke off its answer",
                         path);
    }
    return topology;
}
