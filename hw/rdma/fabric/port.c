/*
 * A fabric port's session with the switch: joining, link state and rejoining.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/port.h"
#include "hw/rdma/packet.h"

#include <errno.h>
#include <sys/mman.h>

#define REDIAL_INTERVAL (250 * RDMA_MS)
#define ETHERNET_FCS    4

void rdma_port_report(RdmaPort *port, RdmaReportKind kind, const char *format,
                      ...)
{
    va_list arguments;

    va_start(arguments, format);
    rdma_vreport(port->host, kind, RDMA_NO_QP, format, arguments, "port %u ",
                 port->identity.port_number);
    va_end(arguments);
}

static const char *fabric_name(const RdmaPort *port)
{
    return port->path ?: "of its own";
}

static void update_switch(RdmaPort *port)
{
    RdmaLinkMessage state = { port->enabled, port->training.local };

    if (port->switch_outdated) {
        port->switch_outdated = false;
        rdma_connection_send(&port->connection, RDMA_MESSAGE_LINK, &state,
                             sizeof(state));
    }
}

void rdma_port_tell(RdmaPort *port, uint32_t type, const void *body,
                    size_t size)
{
    update_switch(port);
    rdma_connection_send(&port->connection, type, body, size);
}

static void update_client(RdmaPort *port)
{
    RdmaLinkClient *client = port->link.client;
    bool interrupted = port->interrupted;

    port->interrupted = false;
    if (port->up && interrupted) {
        port->up = false;
        rdma_port_forget_routes(port);
        client->set_up(client, false);
        client->writable(client);
    }
    if (!port->up && port->enabled && port->far_enabled) {
        port->up = true;
        client->set_up(client, true);
    }
}

static void run_notifier(RdmaTask *task)
{
    RdmaPort *port = RDMA_CONTAINER(task, RdmaPort, notifier);

    update_switch(port);
    update_client(port);
}

static void set_enabled(RdmaLink *link, bool enabled)
{
    RdmaPort *port = RDMA_CONTAINER(link, RdmaPort, link);

    if (port->enabled != enabled) {
        port->enabled = enabled;
        port->interrupted |= !enabled;
        port->last_peer = NULL;
        port->switch_outdated = true;
        rdma_task_schedule(&port->notifier);
    }
}

static void set_far_end(RdmaPort *port, const RdmaLinkMessage *state)
{
    port->far_enabled = state->enabled;
    port->training.remote = state->offer;
    port->interrupted = true;
    if (port->enabled || port->up) {
        update_client(port);
    }
}

static void welcome(RdmaPort *port)
{
    if (port->lost) {
        rdma_port_report(port, RDMA_REPORT_FABRIC, "rejoined the fabric %s",
                         fabric_name(port));
    }
    port->joined = true;
    port->lost = false;
    g_clear_pointer(&port->refusal, g_free);
}

static void refused(RdmaPort *port, const RdmaMessage *message)
{
    char *reason = g_utf8_make_valid(message->body, message->size);

    if (port->lost && g_strcmp0(reason, port->refusal)) {
        rdma_port_report(port, RDMA_REPORT_FABRIC,
                         "was refused by the fabric %s: %s", fabric_name(port),
                         reason);
    }
    g_free(port->refusal);
    port->refusal = reason;
}

static bool handle_message(RdmaConnection *connection,
                           const RdmaMessage *message)
{
    RdmaPort *port = RDMA_CONTAINER(connection, RdmaPort, connection);

    switch (message->type) {
    case RDMA_MESSAGE_WELCOME:
        welcome(port);
        return true;
    case RDMA_MESSAGE_REFUSED:
        refused(port, message);
        return true;
    case RDMA_MESSAGE_LINK:
        if (!RDMA_MESSAGE_BODY(message, RdmaLinkMessage)) {
            return false;
        }
        set_far_end(port, message->body);
        return true;
    case RDMA_MESSAGE_PACKET:
        rdma_port_deliver(port,
                          &(RdmaRecord){ message->body, message->size, 0 });
        return true;
    case RDMA_MESSAGE_ROUTE:
        return rdma_port_learn_route(port, message);
    case RDMA_MESSAGE_PEER:
        return rdma_port_add_peer(port, message);
    case RDMA_MESSAGE_TAP:
        return rdma_taps_add(&port->taps, message);
    default:
        return false;
    }
}

static void handle_drained(RdmaConnection *connection)
{
    rdma_wait_end(
        &RDMA_CONTAINER(connection, RdmaPort, connection)->switch_wait);
}

static void handle_closed(RdmaConnection *connection, const char *problem)
{
    RdmaPort *port = RDMA_CONTAINER(connection, RdmaPort, connection);

    if (!port->lost) {
        rdma_port_report(port, RDMA_REPORT_FABRIC,
                         "lost the fabric %s (%s) and is down until it returns",
                         fabric_name(port),
                         problem ?: port->refusal ?: "the switch has gone");
    }
    port->joined = false;
    port->lost = true;
    rdma_connection_close(connection);
    rdma_port_remove_peers(port);
    set_far_end(port, &(RdmaLinkMessage){ .enabled = false });
    rdma_wait_end(&port->switch_wait);
    rdma_timer_start(&port->redial, REDIAL_INTERVAL);
}

static bool say_hello(RdmaPort *port, GError **error)
{
    static const RdmaConnectionOps ops = { handle_message, handle_drained,
                                           handle_closed };
    const RdmaHello hello = {
        .version = RDMA_PROTOCOL_VERSION,
        .type = port->identity.type,
        .port_number = port->identity.port_number,
        .node_guid = port->identity.node_guid,
        .port_guid = port->identity.port_guid,
    };
    const RdmaMessage message = {
        .type = RDMA_MESSAGE_HELLO,
        .body = &hello,
        .size = sizeof(hello),
        .fds = { port->status_fd },
        .fd_count = 1,
    };
    int fd = port->dial(port->target, error);

    if (fd < 0 ||
        !rdma_connection_open(&port->connection, port->host, fd, &ops, error)) {
        return false;
    }
    rdma_connection_send_message(&port->connection, &message);
    port->switch_outdated = port->enabled;
    update_switch(port);
    return true;
}

static void redial(RdmaTimer *timer)
{
    if (!say_hello(RDMA_CONTAINER(timer, RdmaPort, redial), NULL)) {
        rdma_timer_start(timer, REDIAL_INTERVAL);
    }
}

static void free_port(RdmaLink *link)
{
    RdmaPort *port = RDMA_CONTAINER(link, RdmaPort, link);

    rdma_port_remove_peers(port);
    rdma_taps_clear(&port->taps);
    rdma_connection_close(&port->connection);
    rdma_task_cancel(&port->notifier);
    rdma_timer_destroy(&port->redial);
    rdma_timer_destroy(&port->switch_wait.timer);
    g_hash_table_unref(port->routes);
    g_hash_table_unref(port->sources);
    if (port->status) {
        munmap(port->status, sizeof(*port->status));
    }
    rdma_close(&port->status_fd);
    g_free(port->refusal);
    g_free(port->path);
    g_free(port);
}

static bool share_status(RdmaPort *port, GError **error)
{
    port->status_fd =
        rdma_shared_new("rdmasim-port", sizeof(*port->status), error);
    if (port->status_fd < 0) {
        return false;
    }
    port->status = rdma_shared_map(port->status_fd, sizeof(*port->status));
    if (!port->status) {
        return rdma_fabric_fail(error, errno, "cannot map shared memory");
    }
    port->link.counters = &port->status->counters;
    return true;
}

RdmaPort *rdma_port_join(RdmaHost *host, RdmaDial *dial, void *target,
                         const RdmaFabricIdentity *identity, GError **error)
{
    static const RdmaLinkOps ops = {
        .reserve = rdma_port_reserve,
        .commit = rdma_port_commit,
        .commit_corrupt = rdma_port_commit_corrupt,
        .flush = rdma_port_flush,
        .set_enabled = set_enabled,
        .free = free_port,
    };
    RdmaPort *port = g_new0(RdmaPort, 1);

    port->link.ops = &ops;
    port->link.training = &port->training;
    port->host = host;
    port->identity = *identity;
    port->crc_size = identity->type == RDMA_LINK_INFINIBAND
                         ? IB_ICRC_SIZE + IB_VCRC_SIZE
                         : ETHERNET_FCS;
    port->routes =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    port->sources =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    port->dial = dial;
    port->target = target;
    rdma_wait_init(&port->switch_wait, port);
    rdma_timer_init(&port->redial, host, redial);
    rdma_task_init(&port->notifier, host, run_notifier);
    if (!share_status(port, error) || !say_hello(port, error)) {
        free_port(&port->link);
        return NULL;
    }
    port->taps.host = host;
    port->taps.capture = rdma_capture_new(host, &port->link, identity->type);
    return port;
}

static int dial_path(void *path, GError **error)
{
    return rdma_socket_connect(path, SOCK_SEQPACKET, "fabric", error);
}

static bool await_welcome(RdmaPort *port, GError **error)
{
    if (!rdma_await_answer(port->connection.watch.fd, port->path, error)) {
        return false;
    }
    rdma_connection_receive(&port->connection);
    return port->joined ||
           rdma_fabric_fail(error, 0, "the fabric '%s' refused port %u: %s",
                            port->path, port->identity.port_number,
                            port->refusal ?: "it closed the connection");
}

RdmaLink *rdma_fabric_join(RdmaHost *host, const char *path,
                           const RdmaFabricIdentity *identity, GError **error)
{
    char *copy = g_strdup(path);
    RdmaPort *port = rdma_port_join(host, dial_path, copy, identity, error);

    if (!port) {
        g_free(copy);
        return NULL;
    }
    port->path = copy;
    if (!await_welcome(port, error)) {
        port->taps.capture->ops->free(port->taps.capture);
        return NULL;
    }
    return port->taps.capture;
}
