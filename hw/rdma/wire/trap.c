/*
 * Traps. An adapter sends them, or hands them to its driver to send on.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/wire/agent.h"

uint8_t *ib_trap_prepare(IbPort *port, uint8_t *mad, uint64_t transaction,
                         unsigned type, unsigned number)
{
    IbManagedPort *managed = ib_managed(port);
    bool baseboard = number == IB_TRAP_BAD_BKEY;
    uint8_t *notice = mad + IB_MAD_DATA;

    rdma_set(mad, ib_mad.base_version, IB_MAD_VERSION);
    rdma_set(mad, ib_mad.class,
             baseboard ? IB_CLASS_BASEBOARD : IB_CLASS_SUBNET);
    rdma_set(mad, ib_mad.class_version, IB_MAD_VERSION);
    rdma_set(mad, ib_mad.method, IB_METHOD_TRAP);
    rdma_set(mad, ib_mad.transaction, transaction);
    rdma_set(mad, ib_mad.attribute, IB_SMP_NOTICE);
    rdma_set(mad, ib_mad.mkey, baseboard ? 0 : managed->mkey.value);
    rdma_set(notice, ib_notice.generic, true);
    rdma_set(notice, ib_notice.type, type);
    rdma_set(notice, ib_notice.producer, port->node->type);
    rdma_set(notice, ib_notice.trap, number);
    rdma_set(notice, ib_notice.issuer_lid, port->lid);
    return notice;
}

void ib_node_set_trap_handler(IbNode *node, IbTrapHandler *handler,
                              void *opaque)
{
    node->trap_handler = handler;
    node->trap_opaque = opaque;
}

static bool has_manager(const IbPort *port)
{
    return port->node->trap_handler && port->state != IB_PORT_DOWN &&
           port->sm_lid;
}

static void send_trap(RdmaTimer *timer)
{
    IbTrap *trap = RDMA_CONTAINER(timer, IbTrap, timer);
    IbNode *node = trap->port->node;

    if (has_manager(trap->port)) {
        rdma_timer_start(timer, IB_TRAP_INTERVAL);
        node->trap_handler(node->trap_opaque, trap->port, trap->mad);
    }
}

void ib_traps_init(IbPort *port)
{
    for (IbTrapKind kind = 0; kind < IB_TRAP_KIND_COUNT; kind++) {
        IbTrap *trap = &ib_managed(port)->traps[kind];

        trap->port = port;
        rdma_timer_init(&trap->timer, port->node->config.host, send_trap);
    }
}

void ib_traps_destroy(IbPort *port)
{
    for (IbTrapKind kind = 0; kind < IB_TRAP_KIND_COUNT; kind++) {
        rdma_timer_destroy(&ib_managed(port)->traps[kind].timer);
    }
}

/* Replaces any trap of its kind, and returns the notice. */
static uint8_t *start_trap(IbPort *port, IbTrapKind kind, unsigned type,
                           unsigned number)
{
    IbTrap *trap = &ib_managed(port)->traps[kind];

    memset(trap->mad, 0, sizeof(trap->mad));
    rdma_timer_start(&trap->timer, 0);
    return ib_trap_prepare(port, trap->mad, ++port->node->trap_transaction,
                           type, number);
}

void ib_trap_repress(IbPort *port, const uint8_t *mad)
{
    for (IbTrapKind kind = 0; kind < IB_TRAP_KIND_COUNT; kind++) {
        IbTrap *trap = &ib_managed(port)->traps[kind];

        if (rdma_get(mad, ib_mad.class) == rdma_get(trap->mad, ib_mad.class) &&
            rdma_get(mad, ib_mad.transaction) ==
                rdma_get(trap->mad, ib_mad.transaction)) {
            rdma_timer_stop(&trap->timer);
        }
    }
}

void ib_port_set_capabilities(IbPort *port, uint32_t mask)
{
    bool changed = mask != port->capability_mask;
    uint8_t *notice;

    port->capability_mask = mask;
    if (changed && has_manager(port)) {
        notice = start_trap(port, IB_TRAP_KIND_CAPABILITIES,
                            IB_NOTICE_INFORMATION, IB_TRAP_CAPABILITIES);
        rdma_set(notice, ib_capability_notice.lid, port->lid);
        rdma_set(notice, ib_capability_notice.capability_mask, mask);
    }
}

static void describe_route(uint8_t *notice, const uint8_t *smp)
{
    unsigned hops = rdma_get(smp, ib_mad.hop_count);
    RdmaField path = ib_mkey_notice.return_path;

    rdma_set(notice, ib_mkey_notice.directed, true);
    rdma_set(notice, ib_mkey_notice.directed_slid,
             rdma_get(smp, ib_mad.directed_slid));
    rdma_set(notice, ib_mkey_notice.hop_count, hops);
    rdma_set(notice, ib_mkey_notice.truncated, hops >= path.size);
    rdma_set_bytes(notice, path, smp + IB_SMP_RETURN_PATH);
}

static void describe_smp(uint8_t *notice, const IbMadSource *source,
                         const uint8_t *smp)
{
    rdma_set(notice, ib_mkey_notice.lid, source->slid);
    rdma_set(notice, ib_mkey_notice.method, rdma_get(smp, ib_mad.method));
    rdma_set(notice, ib_mkey_notice.attribute, rdma_get(smp, ib_mad.attribute));
    rdma_set(notice, ib_mkey_notice.modifier, rdma_get(smp, ib_mad.modifier));
    rdma_set(notice, ib_mkey_notice.key, rdma_get(smp, ib_mad.mkey));
    if (rdma_get(smp, ib_mad.class) == IB_CLASS_DIRECTED) {
        describe_route(notice, smp);
    }
}

static void describe_baseboard_mad(uint8_t *notice, const IbMadSource *source,
                                   const uint8_t *mad)
{
    rdma_set(notice, ib_bkey_notice.lid, source->slid);
    rdma_set(notice, ib_bkey_notice.method, rdma_get(mad, ib_mad.method));
    rdma_set(notice, ib_bkey_notice.attribute, rdma_get(mad, ib_mad.attribute));
    rdma_set(notice, ib_bkey_notice.modifier, rdma_get(mad, ib_mad.modifier));
    rdma_set(notice, ib_bkey_notice.qpn, source->qpn);
    rdma_set(notice, ib_bkey_notice.key, rdma_get(mad, ib_mad.mkey));
    rdma_set_bytes(notice, ib_bkey_notice.gid, &source->gid);
}

/* Until a trap is repressed, further offences are only counted. */
void ib_trap_bad_key(IbPort *port, const IbMadSource *source,
                     const uint8_t *mad)
{
    bool baseboard = rdma_get(mad, ib_mad.class) == IB_CLASS_BASEBOARD;
    IbTrapKind kind = baseboard ? IB_TRAP_KIND_BKEY : IB_TRAP_KIND_MKEY;

    if (!has_manager(port) ||
        rdma_timer_running(&ib_managed(port)->traps[kind].timer)) {
        return;
    }
    if (baseboard) {
        describe_baseboard_mad(
            start_trap(port, kind, IB_NOTICE_SECURITY, IB_TRAP_BAD_BKEY),
            source, mad);
    } else {
        describe_smp(
            start_trap(port, kind, IB_NOTICE_SECURITY, IB_TRAP_BAD_MKEY),
            source, mad);
    }
}
