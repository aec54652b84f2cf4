/*
 * A fabric port's way out: routes, back-pressure and discards.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/port.h"
#include "hw/rdma/frame.h"

/* One for each LID. */
#define MAX_ROUTES 0x10000

/* Verdicts that the port reaches by itself. */
enum {
    ROUTE_ASKED = RDMA_ROUTE_VERDICTS,
    ROUTE_LINK_DOWN,
    ROUTE_SWITCH_SILENT,
    ROUTE_PEER_GONE,
    ROUTE_PEER_STUCK,
};

static const char *const drop_reasons[] = {
    [RDMA_ROUTE_UNKNOWN] = "the switch has no route to it",
    [RDMA_ROUTE_SOURCE_INACTIVE] = "no subnet manager has activated this link",
    [RDMA_ROUTE_TARGET_INACTIVE] = "the link to it is not active",
    [RDMA_ROUTE_NO_RESOURCES] = "the switch could not make a ring to it",
    [ROUTE_LINK_DOWN] = "the link is down",
    [ROUTE_SWITCH_SILENT] = "the switch has stopped answering",
    [ROUTE_PEER_GONE] = "the receiver has left the fabric",
    [ROUTE_PEER_STUCK] =
        "the receiver took nothing for the head-of-queue lifetime",
};

static void notify_writable(RdmaPort *port)
{
    port->link.client->writable(port->link.client);
}

static void expire(RdmaTimer *timer)
{
    RdmaWait *wait = RDMA_CONTAINER(timer, RdmaWait, timer);

    wait->expired = true;
    notify_writable(wait->port);
}

void rdma_wait_init(RdmaWait *wait, RdmaPort *port)
{
    wait->port = port;
    rdma_timer_init(&wait->timer, port->host, expire);
}

void rdma_wait_end(RdmaWait *wait)
{
    wait->expired = false;
    if (rdma_timer_running(&wait->timer)) {
        rdma_timer_stop(&wait->timer);
        notify_writable(wait->port);
    }
}

/* False once packets are to be dropped instead. */
static bool keep_waiting(RdmaWait *wait)
{
    if (wait->expired) {
        return false;
    }
    if (!rdma_timer_running(&wait->timer)) {
        rdma_timer_start(&wait->timer, RDMA_HEAD_OF_QUEUE_LIFE);
    }
    return true;
}

void rdma_port_forget_routes(RdmaPort *port)
{
    port->last_peer = NULL;
    g_hash_table_remove_all(port->routes);
    port->last_source = 0;
    g_hash_table_remove_all(port->sources);
}

static bool routes_are_current(const RdmaPort *port)
{
    return port->generation == atomic_load_explicit(&port->status->generation,
                                                    memory_order_acquire);
}

static void expire_routes(RdmaPort *port)
{
    if (!routes_are_current(port) ||
        g_hash_table_size(port->routes) > MAX_ROUTES) {
        port->generation = atomic_load(&port->status->generation);
        rdma_port_forget_routes(port);
    }
}

static const RdmaRoute *remember(RdmaPort *port, const RdmaRoute *route)
{
    RdmaRoute *copy = g_memdup2(route, sizeof(*route));

    g_hash_table_replace(port->routes, &copy->destination, copy);
    return copy;
}

static bool is_valid(const RdmaRoute *route)
{
    if (!route || route->verdict >= RDMA_ROUTE_VERDICTS ||
        route->peer_count > RDMA_MAX_PEERS) {
        return false;
    }
    /* Unused entries too, so that any can serve as an index. */
    for (unsigned i = 0; i < RDMA_MAX_PEERS; i++) {
        if (route->peers[i] >= RDMA_MAX_PEERS ||
            (i < route->peer_count &&
             memchr(route->peers, route->peers[i], i))) {
            return false;
        }
    }
    return route->verdict != RDMA_ROUTE_UNICAST || route->peer_count == 1;
}

bool rdma_port_learn_route(RdmaPort *port, const RdmaMessage *message)
{
    const RdmaRoute *route = RDMA_MESSAGE_BODY(message, RdmaRoute);

    if (!is_valid(route)) {
        return false;
    }
    expire_routes(port);
    port->last_peer = NULL;
    if (route->generation == port->generation) {
        remember(port, route);
    } else {
        g_hash_table_remove(port->routes, &route->destination);
    }
    rdma_wait_end(&port->switch_wait);
    return true;
}

static const RdmaRoute *undeliverable(RdmaPort *port, uint64_t destination,
                                      unsigned verdict)
{
    port->unrouted.destination = destination;
    port->unrouted.verdict = verdict;
    return &port->unrouted;
}

/* NULL while the switch is being asked. */
static const RdmaRoute *find_route(RdmaPort *port, uint64_t destination)
{
    static const RdmaRoute to_switch = {
        .destination = RDMA_TO_SWITCH,
        .verdict = RDMA_ROUTE_UNICAST,
        .peer_count = 1,
        .peers = { RDMA_PEER_SWITCH },
    };
    const RdmaRoute *route;

    if (!port->up || !port->enabled) {
        return undeliverable(port, destination, ROUTE_LINK_DOWN);
    }
    if (destination == RDMA_TO_SWITCH) {
        return &to_switch;
    }
    expire_routes(port);
    route = g_hash_table_lookup(port->routes, &destination);
    if (!route && !rdma_connection_congested(&port->connection)) {
        route = remember(port, &(RdmaRoute){ .destination = destination,
                                             .verdict = ROUTE_ASKED });
        rdma_port_tell(port, RDMA_MESSAGE_QUERY, route, sizeof(*route));
    }
    if (route && route->verdict != ROUTE_ASKED) {
        return route;
    }
    return keep_waiting(&port->switch_wait)
               ? NULL
               : undeliverable(port, destination, ROUTE_SWITCH_SILENT);
}

static bool must_wait(RdmaPort *port, unsigned number, size_t size)
{
    RdmaPeer *peer = port->peers[number];

    if (number == RDMA_PEER_SWITCH) {
        return rdma_connection_congested(&port->connection) &&
               keep_waiting(&port->switch_wait);
    }
    if (!peer) {
        return false;
    }
    /* The lifetime starts anew if the ring has moved since it expired. */
    if (peer->wait.expired &&
        rdma_channel_room(&peer->channel) >= rdma_record_span(size)) {
        peer->wait.expired = false;
    }
    if (rdma_channel_fits(&peer->channel, size) || peer->wait.expired ||
        !rdma_channel_await_room(&peer->channel, size)) {
        return false;
    }
    port->link.counters->send_waits++;
    /* The lifetime is for a ring that does not move, not for one kept full. */
    if (peer->full_at != peer->channel.out.index) {
        peer->full_at = peer->channel.out.index;
        rdma_timer_stop(&peer->wait.timer);
    }
    return keep_waiting(&peer->wait);
}

static uint8_t *reserve_in_ring(RdmaPort *port, RdmaPeer *peer, size_t size)
{
    port->reserved_peer = peer;
    port->reserved_size = size;
    return rdma_channel_reserve(&peer->channel, size);
}

G_GNUC_NO_INLINE
static uint8_t *reserve_slowly(RdmaPort *port, uint64_t destination,
                               size_t size)
{
    const RdmaRoute *route = find_route(port, destination);
    RdmaPeer *peer;

    if (!route) {
        return NULL;
    }
    for (unsigned i = 0; i < route->peer_count; i++) {
        if (must_wait(port, route->peers[i], size)) {
            return NULL;
        }
    }
    peer = port->peers[route->peers[0]];
    if (route->verdict == RDMA_ROUTE_UNICAST && peer && !peer->wait.expired &&
        rdma_channel_fits(&peer->channel, size)) {
        port->last_destination = destination;
        port->last_peer = peer;
        return reserve_in_ring(port, peer, size);
    }
    port->last_peer = NULL;
    port->reserved_peer = NULL;
    port->reserved_route = route;
    port->reserved_size = size;
    return port->staging;
}

uint8_t *rdma_port_reserve(RdmaLink *link, uint64_t destination, size_t size)
{
    RdmaPort *port = RDMA_CONTAINER(link, RdmaPort, link);
    RdmaPeer *peer = port->last_peer;

    g_assert(size <= RDMA_LINK_MAX_PACKET);
    if (G_LIKELY(peer && destination == port->last_destination &&
                 routes_are_current(port) &&
                 peer->channel.out.limit - peer->channel.out.index >=
                     rdma_record_span(size))) {
        return reserve_in_ring(port, peer, size);
    }
    return reserve_slowly(port, destination, size);
}

static void commit_to_ring(RdmaPort *port, RdmaPeer *peer, uint32_t flags)
{
    rdma_channel_commit(&peer->channel, port->reserved_size, flags);
    rdma_channel_prefetch_room(&peer->channel, port->reserved_size);
    if (!peer->to_flush) {
        peer->to_flush = true;
        peer->next_to_flush = port->to_flush;
        port->to_flush = peer;
    }
}

static void count_sent(RdmaPort *port)
{
    port->link.counters->sent_packets++;
    port->link.counters->sent_bytes += port->reserved_size + port->crc_size;
}

static void discard(RdmaPort *port, unsigned verdict)
{
    uint64_t destination = port->reserved_route->destination;
    char name[sizeof("MAC address ") + 2 * sizeof(destination)] = "the switch";

    if (destination != RDMA_TO_SWITCH) {
        g_snprintf(name, sizeof(name),
                   port->identity.type == RDMA_LINK_INFINIBAND
                       ? "LID 0x%" G_GINT64_MODIFIER "x"
                       : "MAC address %012" G_GINT64_MODIFIER "x",
                   destination);
    }
    port->link.counters->send_discards++;
    rdma_port_report(port, RDMA_REPORT_DROP,
                     "dropped a packet of %zu bytes for %s: %s",
                     port->reserved_size, name, drop_reasons[verdict]);
}

static bool copy_to(RdmaPort *port, unsigned number, uint32_t flags)
{
    RdmaPeer *peer = port->peers[number];
    size_t size = port->reserved_size;

    if (number == RDMA_PEER_SWITCH) {
        if (rdma_connection_congested(&port->connection)) {
            discard(port, ROUTE_SWITCH_SILENT);
            return false;
        }
        rdma_port_tell(port,
                       flags & RDMA_PACKET_CORRUPT ? RDMA_MESSAGE_CORRUPT_PACKET
                                                   : RDMA_MESSAGE_PACKET,
                       port->staging, size);
        return true;
    }
    if (!peer || !rdma_channel_fits(&peer->channel, size)) {
        discard(port, peer ? ROUTE_PEER_STUCK : ROUTE_PEER_GONE);
        return false;
    }
    memcpy(rdma_channel_reserve(&peer->channel, size), port->staging, size);
    commit_to_ring(port, peer, flags);
    return true;
}

G_GNUC_NO_INLINE static void commit_staged(RdmaPort *port, uint32_t flags)
{
    const RdmaRoute *route = port->reserved_route;

    if (route->verdict == RDMA_ROUTE_MULTICAST) {
        for (unsigned i = 0; i < route->peer_count; i++) {
            copy_to(port, route->peers[i], flags | RDMA_PACKET_MULTICAST);
        }
        port->link.counters->sent_multicast++;
        count_sent(port);
    } else if (route->verdict != RDMA_ROUTE_UNICAST) {
        discard(port, route->verdict);
    } else if (copy_to(port, route->peers[0], flags)) {
        count_sent(port);
    }
}

/*
 * The switch does not see the frame, so it is told what it would learn. A peer
 * that changes the ring gains nothing: it could claim any address itself.
 */
static void announce_source(RdmaPort *port)
{
    const uint8_t *frame =
        port->reserved_peer
            ? rdma_channel_reserve(&port->reserved_peer->channel,
                                   port->reserved_size)
            : port->staging;
    uint64_t source = rdma_get(frame, rdma_ethernet.source);

    if (source == port->last_source || !port->up || !port->enabled ||
        rdma_connection_congested(&port->connection)) {
        return;
    }
    port->last_source = source;
    if (g_hash_table_size(port->sources) > MAX_ROUTES) {
        g_hash_table_remove_all(port->sources);
    }
    if (g_hash_table_add(port->sources, g_memdup2(&source, sizeof(source)))) {
        rdma_port_tell(port, RDMA_MESSAGE_SOURCE, &source, sizeof(source));
    }
}

static inline void commit(RdmaLink *link, uint32_t flags)
{
    RdmaPort *port = RDMA_CONTAINER(link, RdmaPort, link);

    if (port->identity.type == RDMA_LINK_ETHERNET &&
        port->reserved_size >= rdma_ethernet_size) {
        announce_source(port);
    }
    if (G_LIKELY(port->reserved_peer)) {
        commit_to_ring(port, port->reserved_peer, flags);
        count_sent(port);
    } else {
        commit_staged(port, flags);
    }
}

void rdma_port_commit(RdmaLink *link)
{
    commit(link, 0);
}

void rdma_port_commit_corrupt(RdmaLink *link)
{
    commit(link, RDMA_PACKET_CORRUPT);
}

void rdma_port_flush(RdmaLink *link)
{
    RdmaPort *port = RDMA_CONTAINER(link, RdmaPort, link);

    while (port->to_flush) {
        RdmaPeer *peer = port->to_flush;

        port->to_flush = peer->next_to_flush;
        peer->to_flush = false;
        atomic_store_explicit(&peer->channel.out.control->runs,
                              ++peer->runs_sent, memory_order_relaxed);
        rdma_channel_announce(&peer->channel);
    }
}
