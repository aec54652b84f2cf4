/*
 * Checks a management datagram and hands it to its attribute's handlers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/wire/agent.h"

enum {
    MKEY_HIDDEN = 1, /* anyone may read, but not the key */
    MKEY_PRIVATE = 2,
};

IbPort *ib_call_port(const IbMadCall *call, uint32_t number)
{
    if (number == 0 && call->node->type == IB_NODE_ADAPTER) {
        return call->arrival;
    }
    return ib_node_port(call->node, number);
}

/* A lease lets a new manager in once the one that knew the key is gone. */
static bool mkey_admits(IbMadCall *call, const uint8_t *mad, uint16_t slid)
{
    IbManagedPort *port = ib_managed(ib_end_port(call->arrival));
    RdmaHost *host = call->node->config.host;
    uint64_t mkey = rdma_get(mad, ib_mad.mkey);

    if (port->mkey_expiry != RDMA_NEVER &&
        rdma_now(host) >= port->mkey_expiry) {
        port->mkey_protection = 0;
        port->mkey_expiry = RDMA_NEVER;
    }
    if (!port->mkey || mkey == port->mkey) {
        port->mkey_expiry = RDMA_NEVER;
        return true;
    }
    if (rdma_get(mad, ib_mad.method) == IB_METHOD_GET &&
        port->mkey_protection < MKEY_PRIVATE) {
        call->hide_mkey = port->mkey_protection == MKEY_HIDDEN;
        return true;
    }
    port->mkey_violations++;
    if (port->mkey_lease && port->mkey_expiry == RDMA_NEVER) {
        port->mkey_expiry = rdma_now(host) + port->mkey_lease * RDMA_SECOND;
    }
    rdma_report(host, RDMA_REPORT_DROP, RDMA_NO_QP,
                "port %u dropped an SMP for attribute 0x%x from LID 0x%x: "
                "its M_Key 0x%" G_GINT64_MODIFIER "x is wrong",
                call->arrival->number,
                (unsigned)rdma_get(mad, ib_mad.attribute), slid, mkey);
    return false;
}

static const IbAttribute *find_in(const IbAttribute *table, uint16_t id)
{
    for (; table && table->get; table++) {
        if (table->id == id) {
            return table;
        }
    }
    return NULL;
}

static const IbAttribute *find_attribute(IbNode *node, const uint8_t *mad)
{
    uint16_t id = rdma_get(mad, ib_mad.attribute);

    switch (rdma_get(mad, ib_mad.class)) {
    case IB_CLASS_SUBNET:
    case IB_CLASS_DIRECTED:
        return find_in(node->switch_attributes, id)
                   ?: find_in(ib_subnet_attributes, id);
    case IB_CLASS_PERFORMANCE:
        return find_in(ib_performance_attributes, id);
    default:
        return NULL;
    }
}

static IbMadStatus serve(const IbMadCall *call, const uint8_t *mad)
{
    const IbAttribute *attribute = find_attribute(call->node, mad);
    unsigned method = rdma_get(mad, ib_mad.method);
    IbMadStatus set = IB_MAD_OK;
    IbMadStatus get;

    if (rdma_get(mad, ib_mad.base_version) != IB_MAD_VERSION ||
        rdma_get(mad, ib_mad.class_version) != IB_MAD_VERSION) {
        return IB_MAD_BAD_VERSION;
    }
    if (method != IB_METHOD_GET && method != IB_METHOD_SET) {
        return IB_MAD_BAD_METHOD;
    }
    if (!attribute || (method == IB_METHOD_SET && !attribute->set)) {
        return IB_MAD_BAD_ATTRIBUTE;
    }
    if (method == IB_METHOD_SET) {
        set = attribute->set(call);
    }
    get = attribute->get(call);
    return set ?: get;
}

static bool expects_response(unsigned method)
{
    return !(method & IB_METHOD_RESPONSE) && method != IB_METHOD_SEND &&
           method != IB_METHOD_TRAP && method != IB_METHOD_TRAP_REPRESS;
}

bool ib_port_process_mad(IbPort *port, const IbMadSource *source,
                         const uint8_t request[IB_MAD_SIZE],
                         uint8_t response[IB_MAD_SIZE])
{
    uint8_t mad[IB_MAD_SIZE]; /* the two may be one buffer */
    unsigned class = rdma_get(request, ib_mad.class);
    bool is_smp = class == IB_CLASS_SUBNET || class == IB_CLASS_DIRECTED;
    IbMadCall call = {
        .node = port->node,
        .arrival = port,
        .modifier = rdma_get(request, ib_mad.modifier),
        .in = mad + IB_MAD_DATA,
        .out = response + IB_MAD_DATA,
    };

    memcpy(mad, request, IB_MAD_SIZE);
    if (!expects_response(rdma_get(mad, ib_mad.method)) ||
        (is_smp && source->check_mkey &&
         !mkey_admits(&call, mad, source->slid))) {
        return false;
    }
    memcpy(response, mad, IB_MAD_SIZE);
    memset(call.out, 0, is_smp ? IB_SMP_DATA_SIZE : IB_MAD_SIZE - IB_MAD_DATA);
    rdma_set(response, ib_mad.method, IB_METHOD_GET_RESPONSE);
    rdma_set(response, ib_mad.status, serve(&call, mad));
    return true;
}
