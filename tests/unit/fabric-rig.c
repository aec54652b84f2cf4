/*
 * A switch and adapters' ports on a virtual clock, with a minimal subnet
 * manager.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric-rig.h"

#include "hw/rdma/fabric/pacer.h"

#include <glib/gstdio.h>

static int64_t now(RdmaHost *host)
{
    return RDMA_CONTAINER(host, RigHost, host)->rig->now;
}

static void report(RdmaHost *host, const RdmaReport *what)
{
    Rig *rig = RDMA_CONTAINER(host, RigHost, host)->rig;

    g_mutex_lock(&rig->reports_lock);
    g_string_append_printf(rig->reports, "%s\n", what->text);
    g_mutex_unlock(&rig->reports_lock);
}

void rig_assert_reported(Rig *rig, const char *text)
{
    if (!strstr(rig->reports->str, text)) {
        g_error("no report has '%s':\n%s", text, rig->reports->str);
    }
    g_string_truncate(rig->reports, 0);
}

void rig_start_switch(Rig *rig)
{
    rig->sw = rdma_switch_new(&rig->switch_side.host);
    g_assert_true(rdma_switch_listen(rig->sw, rig->path, NULL));
}

void rig_stop_switch(Rig *rig)
{
    g_clear_pointer(&rig->sw, rdma_switch_free);
}

static unsigned open_descriptors(void)
{
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    unsigned count = 0;

    while (g_dir_read_name(folder)) {
        count++;
    }
    return count;
}

void rig_play(void (*play)(Rig *rig, void *opaque), void *opaque)
{
    static const RdmaHostOps ops = { .now = now, .report = report };
    unsigned descriptors = open_descriptors();
    Rig rig = {
        .switch_side.rig = &rig,
        .port_side.rig = &rig,
        .recorder_side.rig = &rig,
        .now = RDMA_SECOND,
        .reports = g_string_new(NULL),
        .folder = g_dir_make_tmp("rdmasim-XXXXXX", NULL),
    };

    g_mutex_init(&rig.reports_lock);
    rig.path = g_build_filename(rig.folder, "a, b", NULL);
    g_assert_true(rdma_host_init(&rig.switch_side.host, &ops, NULL));
    g_assert_true(rdma_host_init(&rig.port_side.host, &ops, NULL));
    g_assert_true(rdma_host_init(&rig.recorder_side.host, &ops, NULL));
    play(&rig, opaque);
    for (unsigned i = 0; i < RIG_MAX_ENDS; i++) {
        if (rig.ends[i]) {
            rig_remove_end(&rig, i);
        }
    }
    rig_stop_switch(&rig);
    rdma_host_destroy(&rig.switch_side.host);
    rdma_host_destroy(&rig.port_side.host);
    rdma_host_destroy(&rig.recorder_side.host);

    /* No socket file or descriptor is left behind. */
    g_assert_cmpint(g_rmdir(rig.folder), ==, 0);
    g_assert_cmpuint(open_descriptors(), ==, descriptors);
    g_string_free(rig.reports, true);
    g_mutex_clear(&rig.reports_lock);
    g_free(rig.folder);
    g_free(rig.path);
}

static void play_test(Rig *rig, void *test)
{
    rig_start_switch(rig);
    ((void (*)(Rig *))test)(rig);
}

static void run_test(const void *test)
{
    rig_play(play_test, (void *)test);
}

void rig_add_test(const char *name, void (*test)(Rig *rig))
{
    g_test_add_data_func(name, test, run_test);
}

static void *serve(void *opaque)
{
    Rig *rig = opaque;
    RdmaHost *host = &rig->switch_side.host;

    for (;;) {
        bool idle = rdma_host_dispatch(host);

        if (g_atomic_int_get(&rig->stop_server)) {
            return NULL;
        }
        rdma_host_wait(host, idle);
    }
}

void rig_serve(Rig *rig)
{
    rig->stop_server = false;
    rig->server = g_thread_new("switch", serve, rig);
}

void rig_stop_serving(Rig *rig)
{
    g_atomic_int_set(&rig->stop_server, true);
    rdma_host_kick(&rig->switch_side.host);
    g_thread_join(rig->server);
}

bool rig_run(RigHost *side)
{
    RdmaHost *host = &side->host;
    bool worked = false;

    for (;;) {
        rdma_host_wait(host, false);
        if (!host->ready_count && !host->tasks.head &&
            rdma_host_next_deadline(host) > side->rig->now) {
            return worked;
        }
        rdma_host_dispatch(host);
        worked = true;
    }
}

void rig_settle(Rig *rig)
{
    bool worked;

    do {
        worked = rig_run(&rig->port_side);
        worked |= rig_run(&rig->switch_side);
        if (!worked && rdma_host_next_deadline(&rig->port_side.host) <=
                           rig->now + RDMA_NAP) {
            rig->now += RDMA_NAP;
            worked = true;
        }
    } while (worked);
}

void rig_advance(Rig *rig, int64_t time)
{
    rig->now += time;
    rig_settle(rig);
}

static void receive(RdmaLinkClient *client, const uint8_t *packet, size_t size)
{
    g_queue_push_tail(&RDMA_CONTAINER(client, End, client)->received,
                      g_bytes_new(packet, size));
}

static void writable(RdmaLinkClient *client)
{
    RDMA_CONTAINER(client, End, client)->writable_calls++;
}

static void set_up(RdmaLinkClient *client, bool up)
{
    ib_port_set_link_up(RDMA_CONTAINER(client, End, client)->port, up);
}

static void port_changed(void *end, IbPort *port, unsigned changes)
{
    ((End *)end)->changes |= changes;
}

RdmaFabricIdentity rig_identity(unsigned number)
{
    return (RdmaFabricIdentity){ RDMA_LINK_INFINIBAND, RIG_GUID(number), 1,
                                 RIG_GUID(number) + 1 };
}

RdmaLink *rig_join(Rig *rig, unsigned number, GError **error)
{
    RdmaFabricIdentity identity = rig_identity(number);
    RdmaLink *link;

    rig_serve(rig);
    link = rdma_fabric_join(&rig->port_side.host, rig->path, &identity, error);
    rig_stop_serving(rig);
    return link;
}

End *rig_add_end(Rig *rig, unsigned number, RdmaLink *link)
{
    End *end = g_new0(End, 1);

    link = link ?: rig_join(rig, number, NULL);
    g_assert_nonnull(link);
    end->rig = rig;
    end->number = number;
    end->node = ib_node_new(&(IbNodeConfig){
        .host = &rig->port_side.host,
        .guid = RIG_GUID(number),
        .vendor_id = 0x0002c9,
        .device_id = 0x1003,
        .description = "an adapter",
        .port_count = 1,
        .guid_count = 12,
        .pkey_count = 40,
        .max_mtu = IB_MAX_MTU,
        .speed = IB_SPEED_FDR,
        .port_changed = port_changed,
        .opaque = end,
    });
    end->port = ib_node_port(end->node, 1);
    end->link = end->port->link = rdma_spoiler_new(&rig->port_side.host, link);
    end->client = (RdmaLinkClient){ receive, writable, set_up, NULL };
    end->link->client = &end->client;
    rig->ends[number] = end;
    ib_port_set_open(end->port, true);
    rig_settle(rig);
    return end;
}

void rig_remove_end(Rig *rig, unsigned number)
{
    End *end = g_steal_pointer(&rig->ends[number]);

    end->link->ops->free(end->link);
    ib_node_free(end->node);
    g_queue_clear_full(&end->received, (GDestroyNotify)g_bytes_unref);
    g_free(end);
}

void mad_init(uint8_t *mad, IbMadClass class, IbMadMethod method,
              uint16_t attribute, uint32_t modifier)
{
    memset(mad, 0, IB_MAD_SIZE);
    rdma_set(mad, ib_mad.base_version, IB_MAD_VERSION);
    rdma_set(mad, ib_mad.class, class);
    rdma_set(mad, ib_mad.class_version, IB_MAD_VERSION);
    rdma_set(mad, ib_mad.method, method);
    rdma_set(mad, ib_mad.attribute, attribute);
    rdma_set(mad, ib_mad.modifier, modifier);
}

void mad_direct(uint8_t *mad, unsigned next_port)
{
    rdma_set(mad, ib_mad.hop_pointer, 1);
    rdma_set(mad, ib_mad.hop_count, next_port ? 2 : 1);
    rdma_set(mad, ib_mad.directed_slid, IB_LID_PERMISSIVE);
    rdma_set(mad, ib_mad.directed_dlid, IB_LID_PERMISSIVE);
    mad[IB_SMP_INITIAL_PATH + 1] = 1;
    mad[IB_SMP_INITIAL_PATH + 2] = next_port;
}

static bool try_send(End *end, const IbHeaders *headers, const void *payload)
{
    RdmaLink *link = end->link;
    uint8_t *room = link->ops->reserve(
        link, headers->vl == IB_VL_MANAGEMENT ? RDMA_TO_SWITCH : headers->dlid,
        ib_packet_size(headers));

    if (room) {
        memcpy(ib_packet_build(headers, room), payload, headers->payload_size);
        link->ops->commit(link);
    }
    link->ops->flush(link);
    return room;
}

void end_send_mad(End *end, uint16_t dlid, const uint8_t *mad)
{
    bool general = rdma_get(mad, ib_mad.class) == IB_CLASS_PERFORMANCE;
    IbHeaders headers = {
        .vl = general ? 0 : IB_VL_MANAGEMENT,
        .dlid = dlid,
        .slid = dlid == IB_LID_PERMISSIVE ? dlid : end->number,
        .service = IB_SERVICE_UD,
        .operation = IB_SEND_ONLY,
        .pkey = IB_PKEY_DEFAULT,
        .qpn = general,
        .source_qpn = general,
        .qkey = general ? IB_QKEY_GSI : 0,
        .payload_size = IB_MAD_SIZE,
    };

    if (!try_send(end, &headers, mad)) {
        rig_settle(end->rig);
        g_assert_true(try_send(end, &headers, mad));
    }
    rig_settle(end->rig);
}

static GBytes *take(End *end, IbPacket *packet)
{
    GBytes *bytes = g_queue_pop_head(&end->received);

    if (bytes) {
        g_assert_null(ib_packet_parse(packet, g_bytes_get_data(bytes, NULL),
                                      g_bytes_get_size(bytes)));
    }
    return bytes;
}

bool end_take_mad(End *end, uint8_t *mad, IbHeaders *headers)
{
    IbPacket packet;
    g_autoptr(GBytes) bytes = take(end, &packet);

    if (!bytes) {
        return false;
    }
    g_assert_cmpuint(packet.headers.payload_size, ==, IB_MAD_SIZE);
    memcpy(mad, packet.payload, IB_MAD_SIZE);
    if (headers) {
        *headers = packet.headers;
    }
    return true;
}

IbMadStatus rig_smp(Rig *rig, IbMadMethod method, uint16_t attribute,
                    uint32_t modifier, uint8_t *data)
{
    uint8_t mad[IB_MAD_SIZE];

    mad_init(mad, IB_CLASS_DIRECTED, method, attribute, modifier);
    mad_direct(mad, 0);
    memcpy(mad + IB_MAD_DATA, data, IB_SMP_DATA_SIZE);
    end_send_mad(rig->ends[1], IB_LID_PERMISSIVE, mad);
    do {
        g_assert_true(end_take_mad(rig->ends[1], mad, NULL));
    } while (rdma_get(mad, ib_mad.method) == IB_METHOD_TRAP);
    g_assert_true(rdma_get(mad, ib_mad.returning));
    memcpy(data, mad + IB_MAD_DATA, IB_SMP_DATA_SIZE);
    return rdma_get(mad, ib_mad.status);
}

static void set(Rig *rig, uint16_t attribute, uint32_t modifier,
                RdmaField field, uint64_t value)
{
    uint8_t data[IB_SMP_DATA_SIZE] = { 0 };

    g_assert_cmpint(rig_smp(rig, IB_METHOD_GET, attribute, modifier, data), ==,
                    IB_MAD_OK);
    if (attribute == IB_SMP_PORT_INFO) {
        rdma_set(data, ib_port_info.physical_state, 0);
    }
    rdma_set(data, field, value);
    g_assert_cmpint(rig_smp(rig, IB_METHOD_SET, attribute, modifier, data), ==,
                    IB_MAD_OK);
}

void rig_set_route(Rig *rig, uint16_t lid, uint8_t port)
{
    set(rig, IB_SMP_LINEAR_FORWARDING, lid / IB_SMP_DATA_SIZE,
        ib_table_entry(lid % IB_SMP_DATA_SIZE, 1), port);
}

void rig_set_group(Rig *rig, uint16_t lid, uint16_t ports)
{
    set(rig, IB_SMP_MULTICAST_FORWARDING, 0,
        ib_table_entry(lid - IB_LID_MULTICAST, sizeof(ports)), ports);
}

void rig_activate(Rig *rig, unsigned number)
{
    rig_set_route(rig, number, number);
    set(rig, IB_SMP_PORT_INFO, number, ib_port_info.state, IB_PORT_ARMED);
    set(rig, IB_SMP_PORT_INFO, number, ib_port_info.state, IB_PORT_ACTIVE);
}

void rig_bring_up(Rig *rig, unsigned count)
{
    for (unsigned i = 1; i <= count; i++) {
        if (!rig->ends[i]) {
            rig_add_end(rig, i, NULL);
        }
    }
    /* Having read the ports, it also clears PortStateChange. */
    for (unsigned i = 1; i <= count; i++) {
        set(rig, IB_SMP_PORT_INFO, i, ib_port_info.state, 0);
    }
    set(rig, IB_SMP_SWITCH_INFO, 0, ib_switch_info.linear_top, RIG_SWITCH_LID);
    set(rig, IB_SMP_PORT_INFO, 0, ib_port_info.lid, RIG_SWITCH_LID);
    set(rig, IB_SMP_PORT_INFO, 0, ib_port_info.sm_lid, 1);
    rig_set_route(rig, RIG_SWITCH_LID, 0);
    for (unsigned i = 1; i <= count; i++) {
        rig_activate(rig, i);
    }
}

static void fill(uint8_t *payload, size_t size, uint32_t psn)
{
    for (size_t i = 0; i < size; i++) {
        payload[i] = psn + 7 * i + (i >> 8);
    }
}

bool end_try_send(End *end, uint16_t dlid, uint32_t psn, size_t payload)
{
    uint8_t data[IB_MAX_MTU];

    fill(data, payload, psn);
    return try_send(end,
                    &(IbHeaders){ .dlid = dlid,
                                  .slid = end->number,
                                  .service = IB_SERVICE_UC,
                                  .operation = IB_SEND_ONLY,
                                  .pkey = IB_PKEY_DEFAULT,
                                  .psn = psn,
                                  .payload_size = payload },
                    data);
}

void end_send(End *end, uint16_t dlid, uint32_t psn, size_t payload)
{
    unsigned calls = end->writable_calls;

    if (!end_try_send(end, dlid, psn, payload)) {
        rig_settle(end->rig);
        g_assert_cmpuint(end->writable_calls, >, calls);
        g_assert_true(end_try_send(end, dlid, psn, payload));
    }
    rig_settle(end->rig);
}

int end_take(End *end)
{
    uint8_t expected[IB_MAX_MTU];
    IbPacket packet;
    g_autoptr(GBytes) bytes = take(end, &packet);

    if (!bytes) {
        return -1;
    }
    fill(expected, packet.headers.payload_size, packet.headers.psn);
    g_assert_cmpmem(packet.payload, packet.headers.payload_size, expected,
                    packet.headers.payload_size);
    return packet.headers.psn;
}
