/*
 * Checks a management datagram and hands it to its attribute's handlers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/wire/agent.h"

IbPort *ib_call_port(const IbMadCall *call, uint32_t number)
{
    if (number == 0 && call->node->type == IB_NODE_ADAPTER) {
        return call->arrival;
    }
    return ib_node_port(call->node, number);
}

void ib_describe_class(uint8_t *attribute, uint16_t capabilities)
{
    rdma_set(attribute, ib_class_port_info.base_version, IB_MAD_VERSION);
    rdma_set(attribute, ib_class_port_info.class_version, IB_MAD_VERSION);
    rdma_set(attribute, ib_class_port_info.capability_mask, capabilities);
    rdma_set(attribute, ib_class_port_info.response_time, IB_RESPONSE_TIME);
}

/* A lease lets a new manager in once the one that knew the key is gone. */
static void expire_lease(RdmaHost *host, IbManagementKey *key)
{
    if (key->expiry != RDMA_NEVER && rdma_now(host) >= key->expiry) {
        key->protection = IB_KEY_READABLE;
        key->expiry = RDMA_NEVER;
    }
}

static bool key_admits(IbMadCall *call, IbManagementKey *key,
                       const uint8_t *mad)
{
    RdmaHost *host = call->node->config.host;

    if (!key->value || rdma_get(mad, ib_mad.mkey) == key->value) {
        key->expiry = RDMA_NEVER;
        return true;
    }
    if (rdma_get(mad, ib_mad.method) == IB_METHOD_GET &&
        key->protection < IB_KEY_PRIVATE) {
        call->hide_mkey = key->protection == IB_KEY_HIDDEN;
        return true;
    }
    key->violations++;
    if (key->lease && key->expiry == RDMA_NEVER) {
        key->expiry = rdma_now(host) + key->lease * RDMA_SECOND;
    }
    return false;
}

static bool is_smp(const uint8_t *mad)
{
    unsigned class = rdma_get(mad, ib_mad.class);

    return class == IB_CLASS_SUBNET || class == IB_CLASS_DIRECTED;
}

static bool check_key(IbMadCall *call, const IbMadSource *source,
                      const uint8_t *mad)
{
    IbManagedPort *port = ib_managed(ib_end_port(call->arrival));
    bool smp = is_smp(mad);
    IbManagementKey *key = smp ? &port->mkey : &port->bkey;
    bool checked = smp ? source->check_mkey
                       : source->check_bkey &&
                             rdma_get(mad, ib_mad.class) == IB_CLASS_BASEBOARD;

    expire_lease(call->node->config.host, key);
    if (!checked || key_admits(call, key, mad)) {
        return true;
    }
    rdma_report(call->node->config.host, RDMA_REPORT_DROP, RDMA_NO_QP,
                "port %u dropped %s for attribute 0x%" PRIx64
                " from LID 0x%x: its %s 0x%" PRIx64 " is wrong",
                call->arrival->number, smp ? "an SMP" : "a baseboard MAD",
                rdma_get(mad, ib_mad.attribute), source->slid,
                smp ? "M_Key" : "B_Key", rdma_get(mad, ib_mad.mkey));
    if (source->identified) {
        ib_trap_bad_key(call->arrival, source, mad);
    }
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
    case IB_CLASS_BASEBOARD:
        return node->type == IB_NODE_ADAPTER
                   ? find_in(ib_baseboard_attributes, id)
                   : NULL;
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
    unsigned method = rdma_get(request, ib_mad.method);
    IbMadCall call = {
        .node = port->node,
        .arrival = port,
        .modifier = rdma_get(request, ib_mad.modifier),
        .in = mad + IB_MAD_DATA,
        .out = response + IB_MAD_DATA,
    };

    memcpy(mad, request, IB_MAD_SIZE);
    if (method == IB_METHOD_TRAP_REPRESS && check_key(&call, source, mad)) {
        ib_trap_repress(port, mad);
    }
    if (!expects_response(method) || !check_key(&call, source, mad)) {
        return false;
    }
    memcpy(response, mad, IB_MAD_SIZE);
    memset(call.out, 0,
           is_smp(mad) ? IB_SMP_DATA_SIZE : IB_MAD_SIZE - IB_MAD_DATA);
    rdma_set(response, ib_mad.method, IB_METHOD_GET_RESPONSE);
    rdma_set(response, ib_mad.status, serve(&call, mad));
    return true;
}
