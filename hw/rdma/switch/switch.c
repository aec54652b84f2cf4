/*
 * The switch's life, and the clients of its socket.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/port.h"
#include "hw/rdma/switch/internal.h"

#define MAX_CLIENTS 256

/* QEMU's locally administered prefix. */
#define VENDOR_ID 0x525400

static void free_client(SwitchClient *client)
{
    if (client->port) {
        switch_port_detach(client->port);
    }
    rdma_connection_close(&client->connection);
    g_queue_unlink(&client->sw->clients, &client->link);
    g_free(client);
}

void switch_refuse(SwitchClient *client, const char *reason)
{
    rdma_report(client->sw->host, RDMA_REPORT_FABRIC, RDMA_NO_QP,
                "refused process %d: %s",
                rdma_socket_peer(client->connection.watch.fd).pid, reason);
    rdma_connection_send(&client->connection, RDMA_MESSAGE_REFUSED, reason,
                         strlen(reason));
    rdma_connection_finish(&client->connection);
}

static bool join(SwitchClient *client, const RdmaMessage *message)
{
    const RdmaHello *hello = RDMA_MESSAGE_BODY(message, RdmaHello);
    g_autoptr(GError) error = NULL;
    RdmaFabricIdentity identity;
    RdmaPortStatus *status;
    SwitchPort *port;

    if (!hello || message->fd_count != 1) {
        return false;
    }
    identity = (RdmaFabricIdentity){
        .type = hello->type,
        .node_guid = hello->node_guid,
        .port_number = hello->port_number,
        .port_guid = hello->port_guid,
    };
    port = switch_choose_port(client->sw, &identity, &error);
    if (!port) {
        switch_refuse(client, error->message);
        return true;
    }
    status = rdma_shared_map(message->fds[0], sizeof(*status));
    if (!status) {
        return false;
    }
    rdma_connection_send(&client->connection, RDMA_MESSAGE_WELCOME, NULL, 0);
    switch_port_attach(port, client, &identity, status);
    return true;
}

static bool handle_message(RdmaConnection *connection,
                           const RdmaMessage *message)
{
    SwitchClient *client = RDMA_CONTAINER(connection, SwitchClient, connection);
    const RdmaRequest *request = RDMA_MESSAGE_BODY(message, RdmaRequest);
    const uint32_t *version = message->body;

    if (client->port) {
        return switch_port_handle(client->port, message);
    }
    if (client->is_recorder || message->size < sizeof(*version)) {
        return false;
    }
    if (*version != RDMA_PROTOCOL_VERSION) {
        switch_refuse(client, "the switch is from another version of rdmasim");
        return true;
    }
    if (message->type == RDMA_MESSAGE_TOPOLOGY && request) {
        switch_send_topology(client);
        return true;
    }
    if (message->type == RDMA_MESSAGE_RECORD && request) {
        switch_add_recorder(client, request->guid);
        return true;
    }
    return message->type == RDMA_MESSAGE_HELLO && join(client, message);
}

static void handle_closed(RdmaConnection *connection, const char *problem)
{
    SwitchClient *client = RDMA_CONTAINER(connection, SwitchClient, connection);

    if (problem) {
        rdma_report(client->sw->host, RDMA_REPORT_FABRIC, RDMA_NO_QP,
                    "disconnected process %d: %s",
                    rdma_socket_peer(connection->watch.fd).pid, problem);
    }
    free_client(client);
}

static bool add_client(RdmaSwitch *sw, int fd, GError **error)
{
    static const RdmaConnectionOps ops = { handle_message, NULL,
                                           handle_closed };
    SwitchClient *client = g_new0(SwitchClient, 1);

    if (!rdma_connection_open(&client->connection, sw->host, fd, &ops, error)) {
        g_free(client);
        return false;
    }
    client->sw = sw;
    client->link.data = client;
    g_queue_push_tail_link(&sw->clients, &client->link);
    if (sw->clients.length > MAX_CLIENTS) {
        switch_refuse(client, "the switch has " G_STRINGIFY(
                                  MAX_CLIENTS) " connections already");
    }
    return true;
}

static void accept_client(void *sw, int fd)
{
    add_client(sw, fd, NULL);
}

RdmaSwitch *rdma_switch_new(RdmaHost *host)
{
    RdmaSwitch *sw = g_new0(RdmaSwitch, 1);
    const IbNodeConfig config = {
        .host = host,
        .guid = (uint64_t)VENDOR_ID << 40 | (uint64_t)g_random_int() << 8,
        .vendor_id = VENDOR_ID,
        .description = "rdmasim switch",
        .port_count = SWITCH_PORTS,
        .guid_count = 1,
        .pkey_count = 8,
        .max_mtu = IB_MAX_MTU,
        .speed = IB_SPEED_EDR,
        .port_changed = switch_port_changed,
        .opaque = sw,
    };

    sw->host = host;
    sw->taps.host = host;
    sw->node = ib_switch_node_new(&config, switch_attributes);
    memset(sw->linear, SWITCH_NO_PORT, sizeof(sw->linear));
    rdma_timer_init(&sw->trap_timer, host, switch_send_trap);
    sw->addresses =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    switch_init_ports(sw);
    return sw;
}

void rdma_switch_stop_listening(RdmaSwitch *sw)
{
    g_clear_pointer(&sw->listener, rdma_listener_free);
    g_clear_pointer(&sw->ethernet, ethernet_switch_free);
}

void rdma_switch_free(RdmaSwitch *sw)
{
    rdma_switch_stop_listening(sw);
    while (sw->clients.head) {
        free_client(sw->clients.head->data);
    }
    rdma_taps_clear(&sw->taps);
    rdma_timer_destroy(&sw->trap_timer);
    ib_node_free(sw->node);
    g_hash_table_unref(sw->addresses);
    g_free(sw);
}

bool rdma_switch_listen(RdmaSwitch *sw, const char *path, GError **error)
{
    g_autofree char *ethernet_path = g_strconcat(path, ".eth", NULL);

    sw->listener = rdma_listener_new(sw->host, path, SOCK_SEQPACKET,
                                     accept_client, sw, error);
    if (!sw->listener) {
        return false;
    }
    sw->ethernet = ethernet_switch_new(sw, ethernet_path, error);
    if (!sw->ethernet) {
        g_clear_pointer(&sw->listener, rdma_listener_free);
    }
    return sw->ethernet;
}

int switch_dial(void *sw, GError **error)
{
    int fds[2];

    if (!rdma_socket_pair(SOCK_SEQPACKET, fds, error)) {
        return -1;
    }
    if (!add_client(sw, fds[0], error)) {
        rdma_close(&fds[1]);
    }
    return fds[1];
}

RdmaLink *rdma_switch_join(RdmaSwitch *sw, const RdmaFabricIdentity *identity,
                           GError **error)
{
    RdmaPort *port;
    SwitchClient *client;

    if (!switch_choose_port(sw, identity, error)) {
        return NULL;
    }
    port = rdma_port_join(sw->host, switch_dial, sw, identity, error);
    if (!port) {
        return NULL;
    }
    /* Its hello takes the switch port now, before another can ask for it. */
    client = g_queue_peek_tail(&sw->clients);
    rdma_connection_receive(&client->connection);
    return port->taps.capture;
}
