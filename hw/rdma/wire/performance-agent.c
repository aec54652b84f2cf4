/*
 * The performance management agent: a port's counters, read from its link.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/wire/agent.h"

/* CounterSelect2 continues CounterSelect. */
#define SELECT2_SHIFT 16

typedef struct Counter {
    const RdmaField *field;
    unsigned select_bit;
    uint64_t total;
} Counter;

typedef struct CounterSet {
    Counter counters[IB_MAX_COUNTERS]; /* unused ones have no field */
    uint64_t *cleared;
} CounterSet;

typedef CounterSet CounterReader(IbPort *port);

static RdmaLinkCounters link_counters(const IbPort *port)
{
    return port->link ? *port->link->counters : (RdmaLinkCounters){ 0 };
}

/* Data is counted in four-byte words, without the VCRC. */
static uint64_t words(uint64_t bytes, uint64_t packets)
{
    return (bytes - packets * IB_VCRC_SIZE) / sizeof(uint32_t);
}

static CounterSet read_basic(IbPort *port)
{
    RdmaLinkCounters link = link_counters(port);

    return (CounterSet){
        .counters = {
            { &ib_counters.link_downed, 2, ib_managed(port)->link_downed },
            { &ib_counters.receive_errors, 3, link.receive_errors },
            { &ib_counters.send_discards, 6, link.send_discards },
            { &ib_counters.vl15_dropped, 11, port->vl15_dropped },
            { &ib_counters.sent_words, 12,
              words(link.sent_bytes, link.sent_packets) },
            { &ib_counters.received_words, 13,
              words(link.received_bytes, link.received_packets) },
            { &ib_counters.sent_packets, 14, link.sent_packets },
            { &ib_counters.received_packets, 15, link.received_packets },
            { &ib_counters.send_waits, SELECT2_SHIFT, link.send_waits },
        },
        .cleared = ib_managed(port)->cleared,
    };
}

static CounterSet read_extended(IbPort *port)
{
    RdmaLinkCounters link = link_counters(port);

    return (CounterSet){
        .counters = {
            { &ib_extended_counters.sent_words, 0,
              words(link.sent_bytes, link.sent_packets) },
            { &ib_extended_counters.received_words, 1,
              words(link.received_bytes, link.received_packets) },
            { &ib_extended_counters.sent_packets, 2, link.sent_packets },
            { &ib_extended_counters.received_packets, 3,
              link.received_packets },
            { &ib_extended_counters.sent_unicast, 4,
              link.sent_packets - link.sent_multicast },
            { &ib_extended_counters.received_unicast, 5,
              link.received_packets - link.received_multicast },
            { &ib_extended_counters.sent_multicast, 6, link.sent_multicast },
            { &ib_extended_counters.received_multicast, 7,
              link.received_multicast },
        },
        .cleared = ib_managed(port)->cleared_extended,
    };
}

static void clear(CounterSet set, uint32_t select)
{
    for (unsigned i = 0; i < IB_MAX_COUNTERS && set.counters[i].field; i++) {
        if (select >> set.counters[i].select_bit & 1) {
            set.cleared[i] = set.counters[i].total;
        }
    }
}

void ib_port_clear_counters(IbPort *port)
{
    clear(read_basic(port), UINT32_MAX);
    clear(read_extended(port), UINT32_MAX);
}

static void add(CounterSet set, uint8_t *out)
{
    for (unsigned i = 0; i < IB_MAX_COUNTERS && set.counters[i].field; i++) {
        RdmaField field = *set.counters[i].field;

        ib_set_saturated(out, field,
                         rdma_get(out, field) + set.counters[i].total -
                             set.cleared[i]);
    }
}

static bool is_selected(const IbMadCall *call, IbPort *port)
{
    unsigned number = rdma_get(call->in, ib_counters.port);

    if (number == IB_PMA_ALL_PORTS) {
        return port->number != 0;
    }
    return port == ib_call_port(call, number);
}

static IbMadStatus get_counters(const IbMadCall *call, CounterReader *reader)
{
    IbMadStatus status = IB_MAD_BAD_VALUE;

    rdma_set(call->out, ib_counters.port, rdma_get(call->in, ib_counters.port));
    rdma_set(call->out, ib_counters.select,
             rdma_get(call->in, ib_counters.select));
    for (unsigned i = 0; i <= call->node->config.port_count; i++) {
        IbPort *port = &call->node->ports[i].port;

        if (is_selected(call, port)) {
            add(reader(port), call->out);
            status = IB_MAD_OK;
        }
    }
    return status;
}

static IbMadStatus set_counters(const IbMadCall *call, CounterReader *reader)
{
    uint32_t select = rdma_get(call->in, ib_counters.select) |
                      rdma_get(call->in, ib_counters.select2) << SELECT2_SHIFT;

    for (unsigned i = 0; i <= call->node->config.port_count; i++) {
        IbPort *port = &call->node->ports[i].port;

        if (is_selected(call, port)) {
            clear(reader(port), select);
        }
    }
    return IB_MAD_OK;
}

static IbMadStatus get_basic(const IbMadCall *call)
{
    return get_counters(call, read_basic);
}

static IbMadStatus set_basic(const IbMadCall *call)
{
    return set_counters(call, read_basic);
}

static IbMadStatus get_extended(const IbMadCall *call)
{
    return get_counters(call, read_extended);
}

static IbMadStatus set_extended(const IbMadCall *call)
{
    return set_counters(call, read_extended);
}

static IbMadStatus get_class_port_info(const IbMadCall *call)
{
    ib_describe_class(call->out, IB_PMA_HAS_ALL_PORTS | IB_PMA_HAS_EXTENDED |
                                     IB_PMA_HAS_SEND_WAITS);
    return IB_MAD_OK;
}

const IbAttribute ib_performance_attributes[] = {
    { IB_PMA_CLASS_PORT_INFO, get_class_port_info, NULL },
    { IB_PMA_PORT_COUNTERS, get_basic, set_basic },
    { IB_PMA_PORT_COUNTERS_EXTENDED, get_extended, set_extended },
    { 0 },
};
