/*
 * A fabric port's peers, and the packets that come from them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/port.h"

/* The host's lock is held for one batch. */
#define BATCH_BYTES   (128 * 1024)
#define BATCH_PACKETS 128

void rdma_port_deliver(RdmaPort *port, const RdmaRecord *packet)
{
    RdmaLinkCounters *counters = port->link.counters;
    RdmaLinkClient *client = port->link.client;

    if (!port->up) {
        rdma_port_report(port, RDMA_REPORT_DROP,
                         "dropped an incoming packet of %u bytes: its link is "
                         "down",
                         packet->size);
    } else if (packet->flags & RDMA_PACKET_CORRUPT) {
        counters->receive_errors++;
        rdma_port_report(port, RDMA_REPORT_DROP,
                         "dropped an incoming packet of %u bytes: its CRC is "
                         "wrong",
                         packet->size);
        if (client->corrupt) {
            client->corrupt(client, packet->data, packet->size);
        }
    } else {
        counters->received_packets++;
        counters->received_multicast += packet->flags & RDMA_PACKET_MULTICAST;
        counters->received_bytes += packet->size + port->crc_size;
        client->receive(client, packet->data, packet->size);
    }
}

static void free_peer(RdmaPeer *peer)
{
    RdmaPort *port = peer->port;

    /* Nothing may point to it any more. */
    rdma_port_flush(&port->link);
    port->last_peer = NULL;
    port->peers[peer->number] = NULL;
    rdma_task_cancel(&peer->receiver);
    rdma_timer_destroy(&peer->nap);
    rdma_timer_destroy(&peer->wait.timer);
    rdma_channel_close(&peer->channel);
    g_free(peer);
}

static void remove_peer(RdmaPeer *peer)
{
    RdmaLinkClient *client = peer->port->link.client;
    bool awaited = rdma_timer_running(&peer->wait.timer);

    free_peer(peer);
    if (awaited) {
        client->writable(client);
    }
}

void rdma_port_remove_peers(RdmaPort *port)
{
    for (unsigned i = 0; i < RDMA_MAX_PEERS; i++) {
        if (port->peers[i]) {
            free_peer(port->peers[i]);
        }
    }
}

/* True if the ring is empty. */
static bool receive_batch(RdmaPeer *peer)
{
    RdmaChannel *channel = &peer->channel;
    uint64_t start = channel->in.index;
    unsigned count = 0;
    RdmaRecord packet;
    bool more;

    while ((more = rdma_channel_peek(channel, &packet)) &&
           count < BATCH_PACKETS && channel->in.index - start < BATCH_BYTES) {
        if (packet.size > RDMA_LINK_MAX_PACKET) {
            channel->broken = true;
            break;
        }
        rdma_port_deliver(peer->port, &packet);
        rdma_channel_consume(channel, &packet);
        count++;
    }
    if (count) {
        rdma_channel_release(channel);
    }
    return !more;
}

/* False if a packet has come already. */
static bool await_packets(RdmaPeer *peer)
{
    RdmaChannel *channel = &peer->channel;

    if (peer->hung_up) {
        return rdma_channel_sleep(channel);
    }
    if (rdma_timer_running(&peer->nap)) {
        return true;
    }
    if (!rdma_pacer_should_nap(&peer->pacer, rdma_now(peer->port->host),
                               channel->in.index,
                               atomic_load(&channel->in.control->runs))) {
        return rdma_channel_sleep(channel);
    }
    rdma_channel_drain_wakes(channel);
    rdma_timer_start(&peer->nap, RDMA_NAP);
    return true;
}

static void serve(RdmaPeer *peer)
{
    RdmaChannel *channel = &peer->channel;
    bool idle = receive_batch(peer) && await_packets(peer);

    if (channel->broken) {
        peer->port->link.counters->receive_errors++;
        rdma_port_report(peer->port, RDMA_REPORT_FABRIC,
                         "cut off its peer at switch port %u, which damaged "
                         "their ring",
                         peer->number);
    }
    if (channel->broken || (idle && peer->hung_up)) {
        remove_peer(peer);
        return;
    }
    if (!idle) {
        rdma_task_schedule(&peer->receiver);
    }
    /* Unless the peer has taken our request, it will still wake us. */
    if (rdma_timer_running(&peer->wait.timer) &&
        !atomic_load(&channel->out.control->sender_waiting) &&
        !rdma_channel_await_room(channel, RDMA_LINK_MAX_PACKET)) {
        rdma_wait_end(&peer->wait);
    }
}

static void run_receiver(RdmaTask *task)
{
    serve(RDMA_CONTAINER(task, RdmaPeer, receiver));
}

static void end_nap(RdmaTimer *timer)
{
    serve(RDMA_CONTAINER(timer, RdmaPeer, nap));
}

/* Receiving at once lets the tasks that it schedules run in this dispatch. */
static void woken(RdmaChannel *channel, bool hung_up)
{
    RdmaPeer *peer = RDMA_CONTAINER(channel, RdmaPeer, channel);

    peer->hung_up |= hung_up;
    rdma_task_cancel(&peer->receiver);
    serve(peer);
}

bool rdma_port_add_peer(RdmaPort *port, const RdmaMessage *message)
{
    const RdmaPeerMessage *body = RDMA_MESSAGE_BODY(message, RdmaPeerMessage);
    RdmaPeer *peer;

    if (!body || body->peer >= RDMA_MAX_PEERS) {
        return false;
    }
    if (port->peers[body->peer]) {
        remove_peer(port->peers[body->peer]);
    }
    peer = g_new0(RdmaPeer, 1);
    if (!rdma_channel_open(&peer->channel, port->host, message, body->side,
                           RDMA_PEER_RING_SIZE, woken)) {
        g_free(peer);
        return false;
    }
    peer->port = port;
    peer->number = body->peer;
    rdma_wait_init(&peer->wait, port);
    rdma_timer_init(&peer->nap, port->host, end_nap);
    peer->nap.prompt = true;
    rdma_task_init(&peer->receiver, port->host, run_receiver);
    rdma_task_schedule(&peer->receiver);
    port->peers[body->peer] = peer;
    return true;
}
