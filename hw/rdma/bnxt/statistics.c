/*
 * Statistics: the contexts that reach memory each period, and the port
 * counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"

#define MIN_PERIOD (100 * RDMA_MS)

typedef struct Context {
    BnxtObject object;
    uint64_t address;
    int64_t period;
    RdmaTimer timer;
    BnxtCounters counters;
} Context;

bool bnxt_has_statistics(Bnxt *bnxt, uint32_t context)
{
    return bnxt_find(bnxt, BNXT_STATISTICS, context);
}

BnxtCounters *bnxt_counters_of(const BnxtRing *ring)
{
    Context *context =
        bnxt_follow(&ring->object, BNXT_STATISTICS, ring->statistics);

    return context ? &context->counters : NULL;
}

void bnxt_count(BnxtTraffic *traffic, uint64_t destination, size_t size)
{
    BnxtCast cast = destination == RDMA_MAC_BROADCAST ? BNXT_BROADCAST
                    : rdma_mac_is_group(destination)  ? BNXT_MULTICAST
                                                      : BNXT_UNICAST;

    traffic->packets[cast]++;
    traffic->bytes[cast] += size;
}

static void set_casts(uint8_t *block, RdmaField field, const uint64_t *counts)
{
    for (size_t cast = 0; cast < BNXT_CASTS; cast++) {
        stq_le_p(block + field.offset + cast * sizeof(*counts), counts[cast]);
    }
}

static void publish(RdmaTimer *timer)
{
    Context *context = container_of(timer, Context, timer);
    Bnxt *bnxt = context->object.bnxt;
    BnxtCounters counters = context->counters;
    uint8_t block[bnxt_counters_size] = { 0 };

    bnxt_roce_count(bnxt, context->object.id, &counters);
    set_casts(block, bnxt_counters.rx_packets, counters.received.packets);
    set_casts(block, bnxt_counters.rx_bytes, counters.received.bytes);
    rdma_set(block, bnxt_counters.rx_discards, counters.received.discards);
    rdma_set(block, bnxt_counters.rx_errors, counters.received.errors);
    set_casts(block, bnxt_counters.tx_packets, counters.sent.packets);
    set_casts(block, bnxt_counters.tx_bytes, counters.sent.bytes);
    rdma_set(block, bnxt_counters.tx_discards, counters.sent.discards);
    rdma_set(block, bnxt_counters.tx_errors, counters.sent.errors);
    if (rdma_dma_write(&bnxt->adapter, context->address, block,
                       sizeof(block))) {
        rdma_timer_start(timer, context->period);
    } else {
        rdma_timer_stop(timer);
    }
}

static void release(BnxtObject *object)
{
    rdma_timer_destroy(&container_of(object, Context, object)->timer);
}

static void allocate_context(RdmaAdapter *adapter, RdmaCall *call)
{
    int64_t period = rdma_get(call->input, hwrm_statistics.period_ms) * RDMA_MS;
    unsigned size = rdma_get(call->input, hwrm_statistics.size);
    Context *context;

    /* Old drivers give no size. */
    if (size && size < bnxt_counters_size) {
        rdma_call_refuse(adapter, call, HWRM_INVALID_PARAMS,
                         "size is %u, and the counters take %u", size,
                         bnxt_counters_size);
        return;
    }
    context =
        bnxt_create(bnxt_of(adapter), call, BNXT_STATISTICS, sizeof(*context));
    if (!context) {
        return;
    }
    context->object.release = release;
    context->address = rdma_get(call->input, hwrm_statistics.address);
    context->period = MAX(period, MIN_PERIOD);
    rdma_timer_init(&context->timer, &adapter->host, publish);
    if (period) {
        rdma_timer_start(&context->timer, context->period);
    }
}

static void free_context(RdmaAdapter *adapter, RdmaCall *call)
{
    bnxt_destroy_named(bnxt_of(adapter), call, BNXT_STATISTICS, hwrm_object.id);
}

static void clear_context(RdmaAdapter *adapter, RdmaCall *call)
{
    Context *context =
        bnxt_named(bnxt_of(adapter), call, BNXT_STATISTICS, hwrm_object.id);

    if (context) {
        context->counters = (BnxtCounters){};
    }
}

static RdmaEthernetTraffic sum(const RdmaEthernetTraffic *classes)
{
    RdmaEthernetTraffic total = { 0 };

    for (unsigned i = 0; i < RDMA_TRAFFIC_CLASSES; i++) {
        total.frames += classes[i].frames;
        total.bytes += classes[i].bytes;
        total.multicast += classes[i].multicast;
        total.broadcast += classes[i].broadcast;
        total.too_long += classes[i].too_long;
    }
    return total;
}

/* The two directions have these counters in different places. */
#define SET_TRAFFIC(block, layout, classes)                                    \
    do {                                                                       \
        RdmaEthernetTraffic all = sum(classes);                                \
        uint64_t tagged = all.frames - (classes)[RDMA_UNTAGGED].frames;        \
                                                                               \
        rdma_set(block, (layout).total, all.frames + all.too_long);            \
        rdma_set(block, (layout).good, all.frames);                            \
        rdma_set(block, (layout).unicast,                                      \
                 all.frames - all.multicast - all.broadcast);                  \
        rdma_set(block, (layout).multicast, all.multicast);                    \
        rdma_set(block, (layout).broadcast, all.broadcast);                    \
        rdma_set(block, (layout).too_long, all.too_long);                      \
        rdma_set(block, (layout).tagged, tagged);                              \
        rdma_set(block, (layout).good_tagged, tagged);                         \
        rdma_set(block, (layout).bytes, all.bytes);                            \
    } while (0)

static void give(RdmaAdapter *adapter, RdmaCall *call, RdmaField address,
                 RdmaField size_field, const uint8_t *block, size_t size)
{
    uint64_t start = rdma_get(call->input, address);

    rdma_set(call->output, size_field, size);
    if (size && !call->status && !rdma_dma_write(adapter, start, block, size)) {
        rdma_call_refuse(adapter, call, HWRM_INVALID_PARAMS,
                         "%s is 0x%" PRIx64 ", which cannot be written",
                         address.name, start);
    }
}

static void query_port(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaEthernetStatistics *port =
        &bnxt_port(bnxt_of(adapter))->statistics;
    uint8_t sent[bnxt_sent_size] = { 0 };
    uint8_t received[bnxt_received_size] = { 0 };

    SET_TRAFFIC(sent, bnxt_sent, port->sent);
    SET_TRAFFIC(received, bnxt_received, port->received);
    rdma_set(sent, bnxt_sent.discards, port->unsent);
    rdma_set(received, bnxt_received.bad_fcs, port->bad_fcs);
    rdma_set(received, bnxt_received.runts, port->runts);
    give(adapter, call, hwrm_port_query.tx_address, hwrm_port_sizes.tx_size,
         sent, sizeof(sent));
    give(adapter, call, hwrm_port_query.rx_address, hwrm_port_sizes.rx_size,
         received, sizeof(received));
}

/* All traffic takes the first queue. */
static void query_queues(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    RdmaEthernetTraffic out = sum(bnxt_port(bnxt)->statistics.sent);
    RdmaEthernetTraffic in = sum(bnxt_port(bnxt)->statistics.received);
    uint8_t sent[bnxt_sent_by_queue_size] = { 0 };
    uint8_t received[bnxt_received_by_queue_size] = { 0 };

    rdma_set(sent, bnxt_sent_by_queue.bytes, out.bytes);
    rdma_set(sent, bnxt_sent_by_queue.frames, out.frames);
    rdma_set(received, bnxt_received_by_queue.bytes, in.bytes);
    rdma_set(received, bnxt_received_by_queue.frames, in.frames);
    rdma_set(received, bnxt_received_by_queue.link_downs,
             bnxt->function->state.phy.link_downs);
    give(adapter, call, hwrm_port_query.tx_address, hwrm_port_sizes.tx_size,
         sent,
         MIN(sizeof(sent), rdma_get(call->input, hwrm_port_query.tx_size)));
    give(adapter, call, hwrm_port_query.rx_address, hwrm_port_sizes.rx_size,
         received,
         MIN(sizeof(received), rdma_get(call->input, hwrm_port_query.rx_size)));
}

const RdmaCommand bnxt_statistics_commands[] = {
    { BNXT_ROW(STAT_CTX_ALLOC), allocate_context, BNXT_NEEDS_DRIVER,
      &hwrm_statistics_layout, &hwrm_created_layout },
    { BNXT_ROW(STAT_CTX_FREE), free_context, .input = &hwrm_object_layout },
    { BNXT_ROW(STAT_CTX_CLR_STATS), clear_context,
      .input = &hwrm_object_layout },
    { BNXT_ROW(PORT_QSTATS), query_port, .input = &hwrm_port_query_layout,
      .output = &hwrm_port_sizes_layout },
    { BNXT_ROW(PORT_QSTATS_EXT), query_queues, .input = &hwrm_port_query_layout,
      .output = &hwrm_port_sizes_layout },
    {},
};
