/*
 * The rig's unreliable cable.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rig.h"
#include "hw/rdma/crc.h"

#define CAPACITY      48
#define BATCH         16
#define MAX_OVERTAKEN 6

static RigNode *node_of(RdmaLink *link)
{
    return RDMA_CONTAINER(link, RigNode, link);
}

static bool happens(Rig *rig, double probability)
{
    return g_rand_double(rig->random) < probability;
}

static uint8_t *reserve(RdmaLink *link, uint64_t destination, size_t size)
{
    RigNode *node = node_of(link);

    if (node->in_flight.length >= CAPACITY) {
        return NULL;
    }
    return g_byte_array_set_size(node->reserved, size)->data;
}

static void launch(RigNode *node)
{
    Rig *rig = node->rig;
    int place = node->in_flight.length;

    if (happens(rig, rig->loss)) {
        return;
    }
    if (happens(rig, rig->reordering)) {
        place -= g_rand_int_range(rig->random, 1, MAX_OVERTAKEN);
    }
    g_queue_push_nth(&node->in_flight,
                     g_bytes_new(node->reserved->data, node->reserved->len),
                     MAX(place, 0));
    rdma_task_schedule(&node->deliver);
}

static const uint8_t *find_payload(RigNode *node)
{
    const GByteArray *bytes = node->reserved;
    RdmaTcpSegment segment;
    IbPacket packet;

    if (node->iwarp) {
        g_assert_true(rdma_tcp_parse(&segment, bytes->data, bytes->len));
        return segment.payload;
    }
    g_assert_null((node->rig->framing ? roce_packet_parse : ib_packet_parse)(
        &packet, bytes->data, bytes->len));
    node->operations_sent[packet.headers.operation]++;
    return packet.payload;
}

static void commit(RdmaLink *link)
{
    RigNode *node = node_of(link);
    Rig *rig = node->rig;

    rig->history = rdma_crc32(rig->history, node->reserved->data,
                              find_payload(node) - node->reserved->data);
    rig->history =
        rdma_crc32(rig->history, (void *)&rig->now, sizeof(rig->now));
    launch(node);
    if (happens(rig, rig->duplication)) {
        launch(node);
    }
}

static void deliver(RdmaTask *task)
{
    RigNode *node = RDMA_CONTAINER(task, RigNode, deliver);
    RdmaLinkClient *receiver = node->peer->link.client;

    for (unsigned i = 0; i < BATCH && node->in_flight.length; i++) {
        g_autoptr(GBytes) packet = g_queue_pop_head(&node->in_flight);
        size_t size;
        const uint8_t *data = g_bytes_get_data(packet, &size);

        if (node->iwarp) {
            rig_iwarp_receive(node->peer, data, size);
        } else if (node->rig->framing) {
            g_assert_true(ib_transport_receive_frame(node->peer->transport, 1,
                                                     data, size));
        } else {
            receiver->receive(receiver, data, size);
        }
    }
    if (node->in_flight.length) {
        rdma_task_schedule(task);
    }
    node->link.client->writable(node->link.client);
}

static void flush(RdmaLink *link)
{
}

static void set_enabled(RdmaLink *link, bool enabled)
{
}

uint64_t rig_mac(RigNode *node)
{
    return UINT64_C(0x020000000000) + node->port->lid;
}

static bool owns_address(RocePort *port, uint64_t mac)
{
    return mac == rig_mac(RDMA_CONTAINER(port, RigNode, roce));
}

void rig_use_roce(Rig *rig, IbFraming framing, bool over_ipv4)
{
    static const IbGid ipv4 = { { [10] = 0xff, 0xff, 192, 0, 2 } };
    static const IbGid ipv6 = { { 0xfe, 0x80 } };

    rig->framing = framing;
    for (RigNode *node = rig->nodes; node < rig->nodes + 2; node++) {
        node->roce = (RocePort){ .link = &node->link,
                                 .up = true,
                                 .takes_v2 = true,
                                 .gids = { over_ipv4 ? ipv4 : ipv6 },
                                 .owns_address = owns_address };
        node->roce.gids[0].bytes[15] = node->port->lid;
        ib_transport_set_roce(node->transport, 1, &node->roce);
    }
}

void rig_link_init(RigNode *node)
{
    static const RdmaLinkOps ops = {
        .reserve = reserve,
        .commit = commit,
        .flush = flush,
        .set_enabled = set_enabled,
    };

    node->link = (RdmaLink){ .ops = &ops, .counters = &node->counters };
    node->reserved = g_byte_array_new();
    rdma_task_init(&node->deliver, &node->host, deliver);
}

void rig_link_destroy(RigNode *node)
{
    g_byte_array_unref(node->reserved);
    g_queue_clear_full(&node->in_flight, (GDestroyNotify)g_bytes_unref);
}
