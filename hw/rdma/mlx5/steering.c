/*
 * The way of a frame through the flow tables, and from a TIR to an RQ.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet.h"
#include "net/eth.h"

#define MATCH(name) mlx5_match.name

/* Bounds the work that one frame can cause. */
#define MAX_COPIES 256

enum {
    HASH_SOURCE_IP = 1 << 0,
    HASH_DESTINATION_IP = 1 << 1,
    HASH_SOURCE_PORT = 1 << 2,
    HASH_DESTINATION_PORT = 1 << 3,
};

/* What a CQE says was hashed. */
enum {
    HASHED_IPV4 = 1 << 2,
    HASHED_IPV6 = 2 << 2,
    HASHED_TCP = 1 << 6,
    HASHED_UDP = 2 << 6,
};

typedef struct Walk {
    RdmaEthernetPort *port;
    RdmaFrame *frame;
    const Mlx5Object *domain; /* of the SQ that looped the frame back */
    uint32_t flow_tag;
    unsigned copies;
} Walk;

/* An IPv4 address lies at the end of its field. */
static void read_network(uint8_t *match, const RdmaFrame *frame)
{
    size_t size = frame->address_size;
    size_t gap = MATCH(source_ip).size - size;

    memcpy(match + MATCH(source_ip).offset + gap, frame->addresses, size);
    memcpy(match + MATCH(destination_ip).offset + gap, frame->addresses + size,
           size);
    rdma_set(match, MATCH(ip_version),
             frame->ipv4 ? IP_HEADER_VERSION_4 : IP_HEADER_VERSION_6);
    rdma_set(match, MATCH(ip_protocol), frame->ip_protocol);
    rdma_set(match, MATCH(fragment), frame->fragment);
    rdma_set(match, MATCH(traffic_class), frame->traffic_class);
    rdma_set(match, MATCH(hop_limit), frame->hop_limit);
    rdma_set(match, MATCH(flow_label), frame->flow_label);
}

static void read_headers(uint8_t *match, const RdmaFrame *frame)
{
    const RdmaFlow *flow = &frame->flow;

    rdma_set(match, MATCH(source_mac), flow->source);
    rdma_set(match, MATCH(destination_mac), flow->destination);
    rdma_set(match, MATCH(ethertype), flow->type);
    rdma_set(match, MATCH(vlan_tag), flow->tag);
    rdma_set(match, MATCH(customer_tagged),
             frame->tag_type == RDMA_TAG_CUSTOMER);
    rdma_set(match, MATCH(service_tagged), frame->tag_type == RDMA_TAG_SERVICE);
    if (frame->ipv4 || frame->ipv6) {
        read_network(match, frame);
    }
    if (flow->protocol == IP_PROTO_TCP) {
        rdma_set(match, MATCH(tcp_source), flow->source_port);
        rdma_set(match, MATCH(tcp_destination), flow->destination_port);
        rdma_set(match, MATCH(tcp_flags), frame->tcp_flags);
    } else {
        rdma_set(match, MATCH(udp_source), flow->source_port);
        rdma_set(match, MATCH(udp_destination), flow->destination_port);
    }
}

/* The TIR's fields that the frame has. */
static unsigned choose_fields(const uint8_t *tir, const RdmaFrame *frame)
{
    unsigned fields = rdma_get(tir, mlx5_tir.hash_fields);
    unsigned protocol =
        rdma_get(tir, mlx5_tir.hash_udp) ? IP_PROTO_UDP : IP_PROTO_TCP;
    unsigned present = 0;

    if (rdma_get(tir, mlx5_tir.hash_ipv6) ? frame->ipv6 : frame->ipv4) {
        present |= HASH_SOURCE_IP | HASH_DESTINATION_IP;
    }
    if (frame->flow.protocol == protocol) {
        present |= HASH_SOURCE_PORT | HASH_DESTINATION_PORT;
    }
    return rdma_get(tir, mlx5_tir.hash_function) ? fields & present : 0;
}

/* A symmetric hash takes the lower endpoint first. Returns the size. */
static size_t gather_fields(uint8_t *input, const RdmaFrame *frame,
                            unsigned fields, bool symmetric)
{
    const uint8_t *ports = frame->data + frame->transport;
    size_t size = frame->address_size;
    int order = memcmp(frame->addresses, frame->addresses + size, size);
    bool turned =
        symmetric &&
        (order ?: frame->flow.source_port - frame->flow.destination_port) > 0;
    const size_t ends[] = { turned, !turned };
    uint8_t *next = input;

    for (unsigned i = 0; i < ARRAY_SIZE(ends); i++) {
        if (fields & HASH_SOURCE_IP << ends[i]) {
            next = mempcpy(next, frame->addresses + ends[i] * size, size);
        }
    }
    for (unsigned i = 0; i < ARRAY_SIZE(ends); i++) {
        if (fields & HASH_SOURCE_PORT << ends[i]) {
            next = mempcpy(next, ports + ends[i] * sizeof(uint16_t),
                           sizeof(uint16_t));
        }
    }
    return next - input;
}

/* Sets the frame's hash, and returns its place in a table of @size. */
static uint32_t spread(const uint8_t *tir, RdmaFrame *frame, unsigned fields,
                       uint32_t size)
{
    uint8_t input[RDMA_RSS_KEY_SIZE];
    size_t length =
        gather_fields(input, frame, fields, rdma_get(tir, mlx5_tir.symmetric));

    if (rdma_get(tir, mlx5_tir.hash_function) == MLX5_HASH_TOEPLITZ) {
        frame->hash = rdma_toeplitz(tir + mlx5_tir.key.offset, input, length);
        return frame->hash % size;
    }
    for (size_t i = 0; i < length; i++) {
        frame->hash ^= input[i];
    }
    return (uint64_t)revbit32(frame->hash) * size >> 32;
}

static uint8_t hash_type(const RdmaFrame *frame, unsigned fields)
{
    uint8_t type = 0;

    if (fields & (HASH_SOURCE_IP | HASH_DESTINATION_IP)) {
        type |= frame->ipv4 ? HASHED_IPV4 : HASHED_IPV6;
    }
    if (fields & (HASH_SOURCE_PORT | HASH_DESTINATION_PORT)) {
        type |= frame->flow.protocol == IP_PROTO_TCP ? HASHED_TCP : HASHED_UDP;
    }
    return type;
}

static bool blocks_loopback(const Walk *walk, const Mlx5Tir *tir)
{
    return tir->domain == walk->domain &&
           !rdma_get(tir->context,
                     rdma_mac_is_group(walk->frame->flow.destination)
                         ? mlx5_tir.own_multicast
                         : mlx5_tir.own_unicast);
}

static void deliver(const Walk *walk, const Mlx5Tir *tir)
{
    RdmaFrame *frame = walk->frame;
    Mlx5RawQueue *rq = tir->queue;
    unsigned fields = rq ? 0 : choose_fields(tir->context, frame);

    frame->hash = 0;
    if (!rq) {
        const GPtrArray *queues = tir->table->queues;

        rq = queues->pdata[fields ? spread(tir->context, frame, fields,
                                           queues->len)
                                  : 0];
    }
    rq->flow_tag = walk->flow_tag;
    rq->hash_type = hash_type(frame, fields);
    rdma_ethernet_deliver(walk->port, &rq->rings.queue.base, frame,
                          mlx5_strips_tag(rq, frame));
}

static void count(const Walk *walk, const Mlx5FlowEntry *entry)
{
    for (unsigned i = 0; i < entry->counters->len; i++) {
        Mlx5FlowCounter *counter = entry->counters->pdata[i];

        counter->count.frames++;
        counter->count.bytes += walk->frame->size;
    }
}

/* Returns the table that is next, if any. */
static Mlx5FlowTable *follow(Walk *walk, Mlx5FlowEntry *entry)
{
    Mlx5FlowTable *next = NULL;

    entry->hits++;
    walk->flow_tag = entry->flow_tag ?: walk->flow_tag;
    if (entry->actions & MLX5_ACTION_COUNT) {
        count(walk, entry);
    }
    if (!(entry->actions & MLX5_ACTION_FORWARD) || !entry->destinations->len) {
        rdma_report(
            &walk->port->adapter->host, RDMA_REPORT_DROP, RDMA_NO_QP,
            "a frame of %zu bytes was dropped by entry %u of flow table 0x%x",
            walk->frame->size, entry->index,
            entry->group->table->object.number);
        return NULL;
    }
    for (unsigned i = 0; i < entry->destinations->len; i++) {
        void *destination = entry->destinations->pdata[i];

        if (((const Mlx5Object *)destination)->kind == MLX5_FLOW_TABLE) {
            next = destination;
        } else if (++walk->copies > MAX_COPIES) {
            rdma_report(&walk->port->adapter->host, RDMA_REPORT_DROP,
                        RDMA_NO_QP,
                        "a frame goes no further than flow table 0x%x: it has "
                        "had %d copies",
                        entry->group->table->object.number, MAX_COPIES);
            return NULL;
        } else if (!blocks_loopback(walk, destination)) {
            deliver(walk, destination);
        }
    }
    return next;
}

void mlx5_steer_frame(RdmaEthernetPort *port, RdmaFrame *frame,
                      RdmaFramePath path)
{
    static const Mlx5TableType types[] = {
        [RDMA_FRAME_RECEIVED] = MLX5_TABLE_RECEIVE,
        [RDMA_FRAME_LOOPED] = MLX5_TABLE_RECEIVE,
        [RDMA_FRAME_MIRRORED_IN] = MLX5_TABLE_SNIFF_IN,
        [RDMA_FRAME_MIRRORED_OUT] = MLX5_TABLE_SNIFF_OUT,
    };
    const Mlx5Ethernet *ethernet = mlx5_of(port->adapter)->state.ethernet;
    Mlx5FlowTable *table = ethernet ? ethernet->roots[types[path]] : NULL;
    Walk walk = { .port = port, .frame = frame };
    Mlx5Match headers = {};

    if (path == RDMA_FRAME_LOOPED) {
        walk.domain =
            mlx5_raw_queue_of(mlx5_queue_of(port->sender))->tis->domain;
    }
    read_headers(headers.bytes, frame);
    while (table) {
        Mlx5FlowEntry *entry = mlx5_match_entry(table, &headers);

        /* Any segment carries multicast that nobody has asked for. */
        if (!entry && !table->miss && path == RDMA_FRAME_RECEIVED &&
            !rdma_mac_is_group(frame->flow.destination)) {
            rdma_report(&port->adapter->host, RDMA_REPORT_DROP, RDMA_NO_QP,
                        "a frame of %zu bytes for %012" PRIx64
                        " was dropped: no entry of the flow tables takes it",
                        frame->size, frame->flow.destination);
        }
        table->misses += !entry;
        table = entry ? follow(&walk, entry) : table->miss;
    }
}
