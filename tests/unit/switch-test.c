/*
 * The switch as a subnet manager and its users see it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric-rig.h"
#include "hw/rdma/fabric/system.h"

#include <glib/gstdio.h>

static uint8_t mad[IB_MAD_SIZE];
static uint8_t *const data = mad + IB_MAD_DATA;

static uint64_t get(Rig *rig, uint16_t attribute, uint32_t modifier,
                    RdmaField field)
{
    g_assert_cmpint(rig_smp(rig, IB_METHOD_GET, attribute, modifier, data), ==,
                    0);
    return rdma_get(data, field);
}

static void set_port(Rig *rig, unsigned port, RdmaField field, uint64_t value)
{
    memset(data, 0, IB_SMP_DATA_SIZE);
    rdma_set(data, field, value);
    g_assert_cmpint(rig_smp(rig, IB_METHOD_SET, IB_SMP_PORT_INFO, port, data),
                    ==, 0);
}

/* Answers as an adapter's driver does at the end of a directed route. */
static void answer_directed(End *end, uint16_t expected_slid)
{
    IbHeaders headers;

    g_assert_true(end_take_mad(end, mad, &headers));
    g_assert_cmpuint(headers.slid, ==, expected_slid);
    g_assert_cmpuint(rdma_get(mad, ib_mad.hop_pointer), ==,
                     rdma_get(mad, ib_mad.hop_count));
    g_assert_true(
        ib_port_process_mad(end->port, &(IbMadSource){ 0 }, mad, mad));
    rdma_set(mad, ib_mad.returning, true);
    end_send_mad(end, headers.slid, mad);
}

static void test_directed(Rig *rig)
{
    End *manager = rig_add_end(rig, 1, NULL);
    End *other = rig_add_end(rig, 2, NULL);

    g_assert_cmpuint(get(rig, IB_SMP_NODE_INFO, 0, ib_node_info.type), ==,
                     IB_NODE_SWITCH);
    g_assert_cmpuint(rdma_get(data, ib_node_info.local_port), ==, 1);
    g_assert_cmpuint(get(rig, IB_SMP_PORT_INFO, 2, ib_port_info.state), ==,
                     IB_PORT_INIT);
    g_assert_cmpuint(get(rig, IB_SMP_PORT_INFO, 3, ib_port_info.state), ==,
                     IB_PORT_DOWN);

    mad_init(mad, IB_CLASS_DIRECTED, IB_METHOD_GET, IB_SMP_NODE_INFO, 0);
    mad_direct(mad, 2);
    end_send_mad(manager, IB_LID_PERMISSIVE, mad);
    answer_directed(other, IB_LID_PERMISSIVE);
    g_assert_true(end_take_mad(manager, mad, NULL));
    g_assert_cmpuint(rdma_get(mad, ib_mad.hop_pointer), ==, 1);
    g_assert_cmphex(rdma_get(data, ib_node_info.node_guid), ==, RIG_GUID(2));

    mad_init(mad, IB_CLASS_DIRECTED, IB_METHOD_GET, IB_SMP_NODE_INFO, 0);
    mad_direct(mad, 3);
    end_send_mad(manager, IB_LID_PERMISSIVE, mad);
    rig_assert_reported(rig, "switch port 3 is down");
    mad_direct(mad, 200);
    end_send_mad(manager, IB_LID_PERMISSIVE, mad);
    rig_assert_reported(rig, "no port 200");
    rdma_set(mad, ib_mad.hop_count, 255);
    rdma_set(mad, ib_mad.hop_pointer, 254);
    end_send_mad(manager, IB_LID_PERMISSIVE, mad);
    rig_assert_reported(rig, "hop 254 of 255");
    g_assert_false(end_take_mad(manager, mad, NULL));
}

static void test_lid_routed(Rig *rig)
{
    IbHeaders headers;

    rig_bring_up(rig, 3);
    mad_init(mad, IB_CLASS_SUBNET, IB_METHOD_GET, IB_SMP_SWITCH_INFO, 0);
    end_send_mad(rig->ends[2], 3, mad);
    g_assert_true(end_take_mad(rig->ends[3], mad, NULL));
    end_send_mad(rig->ends[2], RIG_SWITCH_LID, mad);
    g_assert_true(end_take_mad(rig->ends[2], mad, &headers));
    g_assert_cmpuint(headers.slid, ==, RIG_SWITCH_LID);
    g_assert_cmpuint(rdma_get(data, ib_switch_info.linear_top), ==,
                     RIG_SWITCH_LID);

    /* By LID to the switch, and directed from there. */
    mad_init(mad, IB_CLASS_DIRECTED, IB_METHOD_GET, IB_SMP_NODE_INFO, 0);
    rdma_set(mad, ib_mad.hop_count, 1);
    rdma_set(mad, ib_mad.directed_slid, 2);
    rdma_set(mad, ib_mad.directed_dlid, IB_LID_PERMISSIVE);
    mad[IB_SMP_INITIAL_PATH + 1] = 3;
    end_send_mad(rig->ends[2], RIG_SWITCH_LID, mad);
    answer_directed(rig->ends[3], RIG_SWITCH_LID);
    g_assert_true(end_take_mad(rig->ends[2], mad, &headers));
    g_assert_cmpuint(headers.dlid, ==, 2);
    g_assert_cmpuint(rdma_get(mad, ib_mad.hop_pointer), ==, 0);
    g_assert_cmphex(rdma_get(data, ib_node_info.node_guid), ==, RIG_GUID(3));
}

static void assert_trap(End *manager)
{
    g_assert_true(end_take_mad(manager, mad, NULL));
    g_assert_cmpuint(rdma_get(mad, ib_mad.method), ==, IB_METHOD_TRAP);
    g_assert_cmpuint(rdma_get(data, ib_notice.trap), ==, IB_TRAP_LINK_STATE);
    g_assert_cmpuint(rdma_get(data, ib_notice.switch_lid), ==, RIG_SWITCH_LID);
}

/* True if the bit is still set. */
static bool clear_state_change(Rig *rig)
{
    get(rig, IB_SMP_SWITCH_INFO, 0, ib_switch_info.port_state_change);
    g_assert_cmpint(rig_smp(rig, IB_METHOD_SET, IB_SMP_SWITCH_INFO, 0, data),
                    ==, 0);
    return rdma_get(data, ib_switch_info.port_state_change);
}

static void test_trap(Rig *rig)
{
    End *manager;

    rig_bring_up(rig, 1);
    manager = rig->ends[1];
    g_assert_false(
        get(rig, IB_SMP_SWITCH_INFO, 0, ib_switch_info.port_state_change));
    rig_add_end(rig, 2, NULL);
    assert_trap(manager);
    rig_advance(rig, RDMA_SECOND);
    assert_trap(manager);
    rdma_set(mad, ib_mad.method, IB_METHOD_TRAP_REPRESS);
    end_send_mad(manager, RIG_SWITCH_LID, mad);
    rig_advance(rig, RDMA_SECOND);
    g_assert_false(end_take_mad(manager, mad, NULL));
    g_assert_true(
        get(rig, IB_SMP_SWITCH_INFO, 0, ib_switch_info.port_state_change));

    /* Until the bit is cleared, more changes need no more traps. */
    rig_add_end(rig, 3, NULL);
    g_assert_false(end_take_mad(manager, mad, NULL));

    /* A port that the manager has not read is not forgotten. */
    get(rig, IB_SMP_PORT_INFO, 2, ib_port_info.state);
    g_assert_true(clear_state_change(rig));
    assert_trap(manager);
    get(rig, IB_SMP_PORT_INFO, 3, ib_port_info.state);
    g_assert_false(clear_state_change(rig));
    rig_advance(rig, RDMA_SECOND);
    g_assert_false(end_take_mad(manager, mad, NULL));

    /* A trap that has no route yet is sent as soon as it has. */
    rig_set_route(rig, 1, 0xff);
    rig_remove_end(rig, 2);
    rig_advance(rig, 60 * RDMA_SECOND);
    g_assert_false(end_take_mad(manager, mad, NULL));
    rig_set_route(rig, 1, 1);
    assert_trap(manager);
}

static void test_training(Rig *rig)
{
    rig_bring_up(rig, 2);
    g_assert_cmpuint(
        get(rig, IB_SMP_PORT_INFO, 2, ib_port_info.extended_active), ==, 1);
    set_port(rig, 2, ib_port_info.physical_state, IB_PHYSICAL_DISABLED);
    g_assert_cmpint(rig->ends[2]->port->state, ==, IB_PORT_DOWN);
    set_port(rig, 2, ib_port_info.width_enabled, 1);
    set_port(rig, 2, ib_port_info.speed_enabled, 3);
    set_port(rig, 2, ib_port_info.extended_enabled, 30);
    set_port(rig, 2, ib_port_info.physical_state, IB_PHYSICAL_POLLING);

    mad_init(mad, IB_CLASS_SUBNET, IB_METHOD_GET, IB_SMP_PORT_INFO, 1);
    g_assert_true(
        ib_port_process_mad(rig->ends[2]->port, &(IbMadSource){ 0 }, mad, mad));
    g_assert_cmpuint(rdma_get(data, ib_port_info.state), ==, IB_PORT_INIT);
    g_assert_cmpuint(rdma_get(data, ib_port_info.width_active), ==, 1);
    g_assert_cmpuint(rdma_get(data, ib_port_info.speed_active), ==, 2);
    g_assert_cmpuint(rdma_get(data, ib_port_info.extended_active), ==, 0);
    g_assert_cmpuint(get(rig, IB_SMP_PORT_INFO, 2, ib_port_info.speed_active),
                     ==, 2);

    /* The manager gets its answer over the very link that it takes down. */
    set_port(rig, 1, ib_port_info.state, IB_PORT_DOWN);
    g_assert_cmpuint(get(rig, IB_SMP_PORT_INFO, 1, ib_port_info.state), ==,
                     IB_PORT_INIT);
}

static void read_counters(Rig *rig, unsigned port)
{
    mad_init(mad, IB_CLASS_PERFORMANCE, IB_METHOD_GET, IB_PMA_PORT_COUNTERS, 0);
    rdma_set(data, ib_counters.port, port);
    end_send_mad(rig->ends[2], RIG_SWITCH_LID, mad);
    g_assert_true(end_take_mad(rig->ends[2], mad, NULL));
    g_assert_cmpuint(rdma_get(mad, ib_mad.status), ==, IB_MAD_OK);
}

static void test_counters(Rig *rig)
{
    rig_bring_up(rig, 4);
    for (unsigned i = 0; i < 5; i++) {
        end_send(rig->ends[3], 4, i, 400);
    }
    read_counters(rig, 3);
    g_assert_cmpuint(rdma_get(data, ib_counters.received_packets), ==, 5);
    g_assert_cmpuint(rdma_get(data, ib_counters.received_words), ==, 5 * 106);
    g_assert_cmpuint(rdma_get(data, ib_counters.sent_packets), ==, 0);

    /* They outlive the adapter. */
    end_send(rig->ends[3], 4, 5, 400);
    rig_remove_end(rig, 4);
    rig_settle(rig);
    read_counters(rig, 4);
    g_assert_cmpuint(rdma_get(data, ib_counters.sent_packets), ==, 6);
    g_assert_cmpuint(rdma_get(data, ib_counters.link_downed), ==, 1);
}

static void assert_failure(GError **error, const char *text)
{
    g_assert_nonnull(*error);
    if (!strstr((*error)->message, text)) {
        g_error("'%s' lacks '%s'", (*error)->message, text);
    }
    g_clear_error(error);
}

static void test_refusals(Rig *rig)
{
    RdmaFabricIdentity twin = rig_identity(1);
    GError *error = NULL;

    rig_add_end(rig, 1, NULL);
    g_assert_null(rig_join(rig, 1, &error));
    assert_failure(&error, "node GUID 0x0002c90300000010 is already in use");
    twin.node_guid++;
    g_assert_null(rdma_switch_join(rig->sw, &twin, &error));
    assert_failure(&error, "port GUID 0x0002c90300000011 is already in use");

    for (unsigned i = 2; i <= 64; i++) {
        rig_add_end(rig, i, NULL);
    }
    g_assert_null(rig_join(rig, 65, &error));
    assert_failure(&error, "all 64 ports");
    rig_stop_switch(rig);
    g_assert_null(rig_join(rig, 65, &error));
    assert_failure(&error, "no fabric listens");
}

static void test_socket_files(Rig *rig)
{
    g_autofree char *long_path = g_strnfill(200, 'x');
    RdmaSwitch *second = rdma_switch_new(&rig->switch_side.host);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    struct sockaddr_un address;
    GError *error = NULL;
    GStatBuf file;

    g_assert_cmpint(g_stat(rig->path, &file), ==, 0);
    g_assert_cmpuint(file.st_mode & 0777, ==, 0600);
    g_assert_false(rdma_switch_listen(second, rig->path, &error));
    assert_failure(&error, "already listens");
    g_assert_false(rdma_switch_listen(second, long_path, &error));
    assert_failure(&error, "has 200 bytes");

    rig_stop_switch(rig);
    g_assert_true(g_file_set_contents(rig->path, "precious", -1, NULL));
    g_assert_false(rdma_switch_listen(second, rig->path, &error));
    assert_failure(&error, "is not a socket");
    g_assert_cmpint(g_unlink(rig->path), ==, 0);
    rdma_switch_free(second);

    rdma_socket_address(&address, rig->path, NULL);
    g_assert_cmpint(bind(fd, (struct sockaddr *)&address, sizeof(address)), ==,
                    0);
    rdma_close(&fd);
    rig_start_switch(rig);
    g_assert_cmpint(rig_add_end(rig, 1, NULL)->port->state, ==, IB_PORT_INIT);
}

static void test_topology(Rig *rig)
{
    json_auto_t *topology = NULL;
    const char *guid, *state, *speed;
    int lid, sm_lid, bytes;

    /* So many that the answer takes several messages. */
    rig_bring_up(rig, 64);
    end_send(rig->ends[2], 3, 0, 16);
    rig_serve(rig);
    topology = rdma_fabric_topology(rig->path, NULL);
    rig_stop_serving(rig);
    g_assert_cmpint(json_unpack(topology, "{s{si} s[{} {ss ss ss si s{si}}]}",
                                "switch", "sm_lid", &sm_lid, "ports",
                                "node_guid", &guid, "state", &state, "speed",
                                &speed, "lid", &lid, "counters", "sent_bytes",
                                &bytes),
                    ==, 0);
    g_assert_cmpuint(json_array_size(json_object_get(topology, "ports")), ==,
                     64);
    g_assert_cmpint(bytes, ==, 42);
    g_assert_cmpint(sm_lid, ==, 1);
    g_assert_cmpstr(guid, ==, "0x0002c90300000020");
    g_assert_cmpstr(state, ==, "active");
    g_assert_cmpstr(speed, ==, "FDR");
    g_assert_cmpint(lid, ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add_test("/switch/directed", test_directed);
    rig_add_test("/switch/lid-routed", test_lid_routed);
    rig_add_test("/switch/trap", test_trap);
    rig_add_test("/switch/training", test_training);
    rig_add_test("/switch/counters", test_counters);
    rig_add_test("/switch/refusals", test_refusals);
    rig_add_test("/switch/socket-files", test_socket_files);
    rig_add_test("/switch/topology", test_topology);
    return g_test_run();
}
