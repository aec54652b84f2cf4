/*
 * Gives each recorder a tap on the ports that it asked for.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/switch/internal.h"

/* Taps @port, or with NULL the packets that enter at the switch itself. */
static void add_tap(SwitchClient *recorder, SwitchPort *port)
{
    RdmaTapMessage body = { .inbound_too = recorder->recorded_guid != 0,
                            .name = "switch" };
    g_autoptr(GError) error = NULL;
    RdmaMessage sides[2];

    if (!rdma_channel_create(RDMA_TAP_RING_SIZE, sides, &error)) {
        switch_refuse(recorder, error->message);
        return;
    }
    if (port) {
        g_snprintf(body.name, sizeof(body.name),
                   "0x%016" G_GINT64_MODIFIER "x/%u", port->identity.node_guid,
                   port->identity.port_number);
    }
    for (unsigned side = 0; side < 2; side++) {
        sides[side].type = RDMA_MESSAGE_TAP;
        sides[side].body = &body;
        sides[side].size = sizeof(body);
    }
    rdma_connection_send_message(&recorder->connection,
                                 &sides[RDMA_TAP_READER]);
    if (port) {
        rdma_connection_send_message(&port->client->connection,
                                     &sides[RDMA_TAP_WRITER]);
    } else {
        rdma_taps_add(&recorder->sw->taps, &sides[RDMA_TAP_WRITER]);
    }
    rdma_channel_close_descriptors(sides);
}

static bool matches(const SwitchPort *port, uint64_t guid)
{
    return port->client && (!guid || guid == port->identity.port_guid ||
                            guid == port->identity.node_guid);
}

void switch_tap_port(SwitchPort *port)
{
    for (GList *item = port->sw->clients.head; item; item = item->next) {
        SwitchClient *client = item->data;

        if (client->is_recorder && matches(port, client->recorded_guid)) {
            add_tap(client, port);
        }
    }
}

static char *objection(RdmaSwitch *sw, uint64_t guid)
{
    unsigned recorders = 0;
    bool found = !guid;

    for (GList *item = sw->clients.head; item; item = item->next) {
        SwitchClient *client = item->data;

        recorders += client->is_recorder;
        found |= client->port && matches(client->port, guid);
    }
    if (recorders >= RDMA_MAX_RECORDERS) {
        return g_strdup_printf("%u captures are running already", recorders);
    }
    return found ? NULL
                 : g_strdup_printf("no port or node has the GUID "
                                   "0x%016" G_GINT64_MODIFIER "x",
                                   guid);
}

void switch_add_recorder(SwitchClient *client, uint64_t guid)
{
    RdmaSwitch *sw = client->sw;
    g_autofree char *reason = objection(sw, guid);

    if (reason) {
        switch_refuse(client, reason);
        return;
    }
    client->is_recorder = true;
    client->recorded_guid = guid;
    rdma_connection_send(&client->connection, RDMA_MESSAGE_WELCOME, NULL, 0);
    if (!guid) {
        add_tap(client, NULL);
    }
    for (GList *item = sw->clients.head; item; item = item->next) {
        SwitchPort *port = ((SwitchClient *)item->data)->port;

        if (port && matches(port, guid)) {
            add_tap(client, port);
        }
    }
}

void switch_record(RdmaSwitch *sw, RdmaLinkType type, const uint8_t *data,
                   size_t size)
{
    if (sw->taps.taps.head) {
        rdma_taps_write(&sw->taps, &(RdmaCaptured){ .time = rdma_now(sw->host),
                                                    .type = type,
                                                    .outbound = true,
                                                    .data = data,
                                                    .size = size });
    }
}
