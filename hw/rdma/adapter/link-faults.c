/*
 * Faults in the packets that ports send, and links that are taken down.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "hw/rdma/iwarp.h"
#include "hw/rdma/spoiler.h"

static void report(RdmaAdapter *adapter, const RdmaFault *fault,
                   const RdmaOccasion *occasion, const IbHeaders *headers,
                   const char *effect)
{
    if (!headers) {
        rdma_fault_report(adapter, fault, "a packet from port %u is %s",
                          occasion->port, effect);
        return;
    }
    rdma_fault_report(adapter, fault,
                      "%s with PSN 0x%x from port %u to QP 0x%x is %s",
                      ib_operation_name(headers->operation), headers->psn,
                      occasion->port, headers->qpn, effect);
}

static RdmaVerdict judge(void *opaque, const uint8_t *data, size_t size,
                         int64_t *delay)
{
    static const struct {
        RdmaVerdict verdict;
        const char *effect;
    } outcomes[] = {
        [RDMA_DROP_PACKET] = { RDMA_VERDICT_DROP, "dropped" },
        [RDMA_CORRUPT_PACKET] = { RDMA_VERDICT_CORRUPT, "corrupted" },
        [RDMA_DUPLICATE_PACKET] = { RDMA_VERDICT_DUPLICATE, "duplicated" },
        [RDMA_DELAY_PACKET] = { RDMA_VERDICT_DELAY, "delayed" },
        [RDMA_REORDER_PACKET] = { RDMA_VERDICT_REORDER, "held back" },
    };
    const RdmaPortFaults *port = opaque;
    RdmaAdapter *adapter = port->adapter;
    RdmaOccasion occasion = { .site = RDMA_SITE_PACKET,
                              .port = port->number,
                              .number = RDMA_FAULT_ANY,
                              .opcode = RDMA_FAULT_ANY };
    const IbHeaders *headers = NULL;
    const RdmaFault *fault;
    unsigned index = 0;
    IbPacket packet;

    if (adapter->engine.dead) {
        rdma_report(&adapter->host, RDMA_REPORT_DROP, RDMA_NO_QP,
                    "a packet was not sent from port %u: the firmware is dead",
                    port->number);
        return RDMA_VERDICT_DROP;
    }
    if (rdma_adapter_port_type(adapter, port->number) == RDMA_LINK_ETHERNET
            ? !roce_packet_parse(&packet, data, size)
            : !ib_packet_parse(&packet, data, size)) {
        headers = &packet.headers;
        occasion.number = headers->qpn;
        occasion.opcode = headers->service | headers->operation;
    }
    fault = rdma_faults_next(&adapter->debug.faults, &occasion, &index);
    if (!fault) {
        return RDMA_VERDICT_PASS;
    }
    report(adapter, fault, &occasion, headers, outcomes[fault->action].effect);
    *delay = fault->duration;
    return outcomes[fault->action].verdict;
}

static bool judge_fpdu(void *opaque, RdmaQp *qp, uint32_t sequence)
{
    RdmaAdapter *adapter = opaque;
    RdmaOccasion occasion = { .site = RDMA_SITE_FPDU, .number = qp->number };
    unsigned index = 0;
    const RdmaFault *fault =
        rdma_faults_next(&adapter->debug.faults, &occasion, &index);

    if (fault) {
        rdma_fault_report(adapter, fault,
                          "the FPDU at 0x%x from QP 0x%x is re-cut", sequence,
                          qp->number);
    }
    return fault;
}

static void set_judge(RdmaAdapter *adapter, unsigned index, RdmaJudge *function)
{
    RdmaPortFaults *port = &adapter->debug.ports[index];

    rdma_spoiler_set_judge(adapter->links[index], function, port);
    if (adapter->ethernet_links[index]) {
        rdma_spoiler_set_judge(adapter->ethernet_links[index], function, port);
    }
}

void rdma_adapter_update_link_faults(RdmaAdapter *adapter)
{
    bool wanted = adapter->engine.dead ||
                  rdma_faults_watch(&adapter->debug.faults, RDMA_SITE_PACKET);

    for (unsigned i = 0; i < adapter->port_count; i++) {
        set_judge(adapter, i, wanted ? judge : NULL);
    }
    if (adapter->iwarp) {
        wanted = rdma_faults_watch(&adapter->debug.faults, RDMA_SITE_FPDU);
        iwarp_set_recut_judge(adapter->iwarp, wanted ? judge_fpdu : NULL,
                              adapter);
    }
}

static void set_down(RdmaPortFaults *port, bool down)
{
    RdmaLink *ethernet = port->adapter->ethernet_links[port->number - 1];

    port->down = down;
    rdma_timer_stop(&port->up_timer);
    rdma_spoiler_set_forced_down(port->adapter->links[port->number - 1], down);
    if (ethernet) {
        rdma_spoiler_set_forced_down(ethernet, down);
    }
}

static void bring_up(RdmaTimer *timer)
{
    set_down(container_of(timer, RdmaPortFaults, up_timer), false);
}

void rdma_adapter_force_down(RdmaAdapter *adapter, uint64_t number, bool down,
                             int64_t duration)
{
    for (unsigned i = 0; i < adapter->port_count; i++) {
        RdmaPortFaults *port = &adapter->debug.ports[i];

        if (number == RDMA_FAULT_ANY || number == port->number) {
            set_down(port, down);
            if (duration) {
                rdma_timer_start(&port->up_timer, duration);
            }
        }
    }
}

void rdma_adapter_init_link_faults(RdmaAdapter *adapter)
{
    for (unsigned i = 0; i < adapter->port_count; i++) {
        RdmaPortFaults *port = &adapter->debug.ports[i];

        *port = (RdmaPortFaults){ .adapter = adapter, .number = i + 1 };
        rdma_timer_init(&port->up_timer, &adapter->host, bring_up);
    }
}

void rdma_adapter_destroy_link_faults(RdmaAdapter *adapter)
{
    for (unsigned i = 0; i < adapter->port_count; i++) {
        set_judge(adapter, i, NULL);
        rdma_timer_destroy(&adapter->debug.ports[i].up_timer);
    }
}
