/*
 * The packets that the switch itself handles: SMPs that it forwards or answers,
 * performance MADs for its own port, and its traps.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/switch/internal.h"

#define TRAP_ATTEMPTS 8

typedef struct Datagram {
    SwitchPort *arrival;
    bool from_switch; /* so no port has recorded it */
    IbHeaders headers;
    uint8_t mad[IB_MAD_SIZE];
} Datagram;

static IbPort *own_port(const Datagram *datagram)
{
    return datagram->arrival->sw->ports[0].ib;
}

void switch_reject(SwitchPort *port, size_t size, const char *reason)
{
    port->counters.receive_errors++;
    rdma_report(port->sw->host, RDMA_REPORT_DROP, RDMA_NO_QP,
                "switch port %u dropped a packet of %zu bytes: %s",
                port->ib->number, size, reason);
}

G_GNUC_PRINTF(2, 3)
static void drop(const Datagram *datagram, const char *format, ...)
{
    SwitchPort *port = datagram->arrival;
    va_list arguments;

    if (datagram->headers.vl == IB_VL_MANAGEMENT) {
        port->ib->vl15_dropped++;
    }
    va_start(arguments, format);
    rdma_vreport(
        port->sw->host, RDMA_REPORT_DROP, RDMA_NO_QP, format, arguments,
        "switch port %u dropped a MAD (class 0x%x, attribute 0x%x) "
        "from LID 0x%x to LID 0x%x: ",
        port->ib->number, (unsigned)rdma_get(datagram->mad, ib_mad.class),
        (unsigned)rdma_get(datagram->mad, ib_mad.attribute),
        datagram->headers.slid, datagram->headers.dlid);
    va_end(arguments);
}

static uint64_t wire_size(const Datagram *datagram)
{
    return ib_packet_size(&datagram->headers) + IB_ICRC_SIZE + IB_VCRC_SIZE;
}

static void send_through(const Datagram *datagram, unsigned number)
{
    RdmaSwitch *sw = datagram->arrival->sw;
    uint8_t packet[IB_MAX_HEADERS + IB_MAD_SIZE];
    size_t size = ib_packet_size(&datagram->headers);
    SwitchPort *port;

    if (number == 0 || number > SWITCH_PORTS) {
        drop(datagram, "the switch has no port %u to send it through", number);
        return;
    }
    port = &sw->ports[number];
    if (port->ib->state == IB_PORT_DOWN) {
        port->counters.send_discards++;
        drop(datagram, "switch port %u is down", number);
    } else if (rdma_connection_congested(&port->client->connection)) {
        port->counters.send_discards++;
        drop(datagram, "the adapter at switch port %u takes no packets",
             number);
    } else {
        memcpy(ib_packet_build(&datagram->headers, packet), datagram->mad,
               IB_MAD_SIZE);
        if (datagram->from_switch) {
            switch_record(sw, RDMA_LINK_INFINIBAND, packet, size);
        }
        rdma_connection_send(&port->client->connection, RDMA_MESSAGE_PACKET,
                             packet, size);
    }
}

static void send_by_lid(const Datagram *datagram)
{
    SwitchPort *port =
        switch_lookup(datagram->arrival->sw, datagram->headers.dlid);

    if (port) {
        send_through(datagram, port->ib->number);
    } else {
        drop(datagram, "the switch has no route to that LID");
    }
}

static void originate(Datagram *datagram)
{
    RdmaLinkCounters *counters = own_port(datagram)->link->counters;

    datagram->from_switch = true;
    counters->sent_packets++;
    counters->sent_bytes += wire_size(datagram);
}

/* Turns the MAD into its response, if it gets one. */
static bool ask_agents(Datagram *datagram)
{
    RdmaSwitch *sw = datagram->arrival->sw;
    IbMadSource source = { .check_mkey = true, .slid = datagram->headers.slid };
    RdmaLinkCounters *counters = &sw->ports[0].counters;
    uint8_t *mad = datagram->mad;

    counters->received_packets++;
    counters->received_bytes += wire_size(datagram);
    if (rdma_get(mad, ib_mad.method) == IB_METHOD_TRAP_REPRESS &&
        rdma_get(mad, ib_mad.transaction) == sw->trap_transaction) {
        sw->traps_left = 0;
    }
    if (!ib_port_process_mad(datagram->arrival->ib, &source, mad, mad)) {
        return false;
    }
    originate(datagram);
    /* The manager may just have made itself reachable. */
    if (sw->traps_left && !rdma_timer_running(&sw->trap_timer)) {
        rdma_timer_start(&sw->trap_timer, 0);
    }
    return true;
}

static void reply_by_lid(Datagram *datagram)
{
    IbHeaders *headers = &datagram->headers;
    IbGid requester = headers->sgid;
    uint32_t qpn = headers->source_qpn;

    headers->dlid = headers->slid;
    headers->slid = own_port(datagram)->lid;
    headers->sgid = headers->dgid;
    headers->dgid = requester;
    headers->source_qpn = headers->qpn;
    headers->qpn = qpn;
    send_by_lid(datagram);
}

/* Takes the directed part of a route one hop further, through @port. */
static void hop(Datagram *smp, unsigned pointer, unsigned port,
                RdmaField origin)
{
    bool from_lid = rdma_get(smp->mad, origin) != IB_LID_PERMISSIVE;

    rdma_set(smp->mad, ib_mad.hop_pointer, pointer);
    smp->headers.dlid = IB_LID_PERMISSIVE;
    smp->headers.slid = from_lid ? own_port(smp)->lid : IB_LID_PERMISSIVE;
    send_through(smp, port);
}

/* Ends the directed part of a route, and goes on to the LID in @end. */
static void leave_directed(Datagram *smp, unsigned pointer, RdmaField end)
{
    rdma_set(smp->mad, ib_mad.hop_pointer, pointer);
    smp->headers.dlid = rdma_get(smp->mad, end);
    smp->headers.slid = own_port(smp)->lid;
    send_by_lid(smp);
}

static void route_returning(Datagram *smp, unsigned pointer)
{
    if (pointer > 1) {
        hop(smp, pointer - 1, smp->mad[IB_SMP_RETURN_PATH + pointer - 1],
            ib_mad.directed_dlid);
    } else {
        leave_directed(smp, 0, ib_mad.directed_slid);
    }
}

static void route_outward(Datagram *smp, unsigned pointer, unsigned count)
{
    uint16_t final = rdma_get(smp->mad, ib_mad.directed_dlid);

    if (pointer > 0) {
        smp->mad[IB_SMP_RETURN_PATH + pointer] = smp->arrival->ib->number;
    }
    if (pointer < count) {
        hop(smp, pointer + 1, smp->mad[IB_SMP_INITIAL_PATH + pointer + 1],
            ib_mad.directed_slid);
    } else if (final != IB_LID_PERMISSIVE && final != own_port(smp)->lid) {
        leave_directed(smp, count + 1, ib_mad.directed_dlid);
    } else if (ask_agents(smp)) {
        rdma_set(smp->mad, ib_mad.returning, true);
        route_returning(smp, count + 1);
    }
}

static void receive_directed(Datagram *smp)
{
    unsigned pointer = rdma_get(smp->mad, ib_mad.hop_pointer);
    unsigned count = rdma_get(smp->mad, ib_mad.hop_count);
    bool returning = rdma_get(smp->mad, ib_mad.returning);

    if (count > IB_SMP_MAX_HOPS || pointer > count + 1 ||
        (returning && pointer == 0)) {
        drop(smp, "hop %u of %u is not on a directed route", pointer, count);
    } else if (returning) {
        route_returning(smp, pointer);
    } else if (pointer <= count) {
        route_outward(smp, pointer, count);
    } else if (ask_agents(smp)) {
        /* It came by LID from the end of its directed part. */
        rdma_set(smp->mad, ib_mad.returning, true);
        reply_by_lid(smp);
    }
}

static bool is_for_switch(const Datagram *datagram)
{
    RdmaSwitch *sw = datagram->arrival->sw;
    uint16_t dlid = datagram->headers.dlid;

    return dlid == IB_LID_PERMISSIVE ||
           (dlid && dlid == own_port(datagram)->lid) ||
           switch_lookup(sw, dlid) == &sw->ports[0];
}

static void receive_smp(Datagram *smp)
{
    unsigned class = rdma_get(smp->mad, ib_mad.class);

    if (!is_for_switch(smp)) {
        send_by_lid(smp);
    } else if (smp->headers.qpn != 0) {
        drop(smp, "it is on VL15 but for QP 0x%x", smp->headers.qpn);
    } else if (class == IB_CLASS_DIRECTED) {
        receive_directed(smp);
    } else if (class != IB_CLASS_SUBNET) {
        drop(smp, "it is on VL15 but is no SMP");
    } else if (ask_agents(smp)) {
        reply_by_lid(smp);
    }
}

/* The entry of the port's own table that admits @pkey, or 0. */
static uint16_t find_pkey(const IbPort *port, uint16_t pkey)
{
    for (unsigned i = 0; i < port->node->config.pkey_count; i++) {
        if (ib_pkeys_match(port->pkeys[i], pkey)) {
            return port->pkeys[i];
        }
    }
    return 0;
}

static void receive_general(Datagram *gmp)
{
    IbHeaders *headers = &gmp->headers;
    IbPort *own = own_port(gmp);
    unsigned class = rdma_get(gmp->mad, ib_mad.class);
    uint16_t pkey = find_pkey(own, headers->pkey);

    if (!is_for_switch(gmp) || headers->qpn != 1 || class == IB_CLASS_SUBNET ||
        class == IB_CLASS_DIRECTED) {
        drop(gmp, "QP 0x%x of the switch does not take it", headers->qpn);
    } else if (!pkey) {
        own->pkey_violations++;
        drop(gmp, "the switch is not in partition 0x%x", headers->pkey);
    } else if (headers->qkey != IB_QKEY_GSI) {
        own->qkey_violations++;
        drop(gmp, "its Q_Key 0x%x is not that of QP 1", headers->qkey);
    } else {
        switch_update_counters(gmp->arrival->sw);
        headers->pkey = pkey;
        if (ask_agents(gmp)) {
            reply_by_lid(gmp);
        }
    }
}

void switch_receive(SwitchPort *port, const uint8_t *data, size_t size)
{
    Datagram datagram = { .arrival = port };
    IbPacket packet = { 0 };
    const char *problem = ib_packet_parse(&packet, data, size);

    if (!problem && (packet.headers.service != IB_SERVICE_UD ||
                     packet.headers.payload_size != IB_MAD_SIZE)) {
        problem = "the switch itself takes only MADs";
    }
    if (problem) {
        switch_reject(port, size, problem);
        return;
    }
    datagram.headers = packet.headers;
    memcpy(datagram.mad, packet.payload, IB_MAD_SIZE);
    if (port->ib->state == IB_PORT_DOWN) {
        drop(&datagram, "the port is down");
    } else if (packet.headers.vl == IB_VL_MANAGEMENT) {
        receive_smp(&datagram);
    } else {
        receive_general(&datagram);
    }
}

void switch_send_trap(RdmaTimer *timer)
{
    RdmaSwitch *sw = RDMA_CONTAINER(timer, RdmaSwitch, trap_timer);
    IbPort *own = sw->ports[0].ib;
    SwitchPort *way = switch_lookup(sw, own->sm_lid);
    Datagram trap = {
        .arrival = &sw->ports[0],
        .headers = {
            .vl = IB_VL_MANAGEMENT,
            .sl = own->sm_sl,
            .dlid = own->sm_lid,
            .slid = own->lid,
            .service = IB_SERVICE_UD,
            .operation = IB_SEND_ONLY,
            .pkey = IB_PKEY_DEFAULT,
            .payload_size = IB_MAD_SIZE,
        },
    };
    uint8_t *notice;

    if (!sw->traps_left || !own->lid || !way ||
        way->ib->state == IB_PORT_DOWN) {
        return;
    }
    notice = ib_trap_prepare(own, trap.mad, sw->trap_transaction,
                             IB_NOTICE_URGENT, IB_TRAP_LINK_STATE);
    rdma_set(notice, ib_notice.switch_lid, own->lid);
    originate(&trap);
    send_by_lid(&trap);
    if (--sw->traps_left) {
        rdma_timer_start(timer, IB_TRAP_INTERVAL);
    }
}

/* One trap for each sweep, since OpenSM ignores a switch that sends many. */
static void announce_state_change(RdmaSwitch *sw)
{
    if (!sw->port_state_change) {
        sw->port_state_change = true;
        sw->traps_left = TRAP_ATTEMPTS;
        sw->trap_transaction++;
        rdma_timer_start(&sw->trap_timer, 0);
    }
}

/*
 * OpenSM clears the bit after it has read the ports. A port that came up in
 * between would never be activated, so its change is announced again.
 */
void switch_clear_state_change(RdmaSwitch *sw)
{
    sw->port_state_change = false;
    sw->traps_left = 0;
    for (unsigned i = 1; i <= SWITCH_PORTS; i++) {
        if (sw->ports[i].change_unread) {
            announce_state_change(sw);
        }
    }
}

void switch_port_changed(void *opaque, IbPort *ib, unsigned changes)
{
    RdmaSwitch *sw = opaque;
    SwitchPort *port = &sw->ports[ib->number];

    if (!(changes & IB_CHANGE_STATE)) {
        return;
    }
    switch_void_routes(sw);
    if (port->was_down != (ib->state == IB_PORT_DOWN)) {
        port->was_down = !port->was_down;
        port->change_unread = true;
        announce_state_change(sw);
    }
}
