/*
 * An adapter's subnet and performance management agents.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric-rig.h"

#define MKEY UINT64_C(0x1122334455667788)

static uint8_t mad[IB_MAD_SIZE];
static uint8_t *const data = mad + IB_MAD_DATA;

static void subnet(IbMadMethod method, uint16_t attribute, uint32_t modifier)
{
    mad_init(mad, IB_CLASS_SUBNET, method, attribute, modifier);
}

/* The status, or -1 without an answer. */
static int ask(End *end)
{
    IbMadSource source = { .check_mkey = true, .slid = 9 };

    if (!ib_port_process_mad(end->port, &source, mad, mad)) {
        return -1;
    }
    g_assert_cmpuint(rdma_get(mad, ib_mad.method), ==, IB_METHOD_GET_RESPONSE);
    return rdma_get(mad, ib_mad.status);
}

static uint64_t get_port(End *end, RdmaField field)
{
    subnet(IB_METHOD_GET, IB_SMP_PORT_INFO, 0);
    g_assert_cmpint(ask(end), ==, IB_MAD_OK);
    return rdma_get(data, field);
}

static int set_port(End *end, RdmaField field, uint64_t value)
{
    subnet(IB_METHOD_SET, IB_SMP_PORT_INFO, 1);
    rdma_set(data, field, value);
    return ask(end);
}

static void test_identity(Rig *rig)
{
    static const uint8_t node_info[] = {
        1,    1,  1,    1, 0, 2,    0xc9, 3, 0,    0, 0, 0x10, 0, 2,
        0xc9, 3,  0,    0, 0, 0x10, 0,    2, 0xc9, 3, 0, 0,    0, 0x11,
        0,    40, 0x10, 3, 0, 0,    0,    0, 1,    0, 2, 0xc9,
    };
    End *end = rig_add_end(rig, 1, NULL);
    g_autofree char *long_name = g_strnfill(IB_DESCRIPTION_SIZE + 9, 'x');

    subnet(IB_METHOD_GET, IB_SMP_NODE_INFO, 0);
    g_assert_cmpint(ask(end), ==, IB_MAD_OK);
    g_assert_cmpmem(data, sizeof(node_info), node_info, sizeof(node_info));

    ib_node_set_description(end->node, long_name);
    subnet(IB_METHOD_GET, IB_SMP_NODE_DESCRIPTION, 0);
    g_assert_cmpint(ask(end), ==, IB_MAD_OK);
    g_assert_cmpuint(strlen((char *)data), ==, IB_DESCRIPTION_SIZE);
    ib_node_reset(end->node);
    subnet(IB_METHOD_GET, IB_SMP_NODE_DESCRIPTION, 0);
    g_assert_cmpint(ask(end), ==, IB_MAD_OK);
    g_assert_cmpstr((char *)data, ==, "an adapter");
}

static void test_errors(Rig *rig)
{
    static const struct {
        unsigned class, method, attribute, modifier;
        int status;
    } cases[] = {
        { IB_CLASS_SUBNET, IB_METHOD_SET, IB_SMP_NODE_INFO, 0,
          IB_MAD_BAD_ATTRIBUTE },
        { IB_CLASS_SUBNET, IB_METHOD_GET, IB_SMP_SWITCH_INFO, 0,
          IB_MAD_BAD_ATTRIBUTE },
        { IB_CLASS_SUBNET, 0x12, IB_SMP_NODE_INFO, 0, IB_MAD_BAD_METHOD },
        { IB_CLASS_SUBNET, IB_METHOD_GET, IB_SMP_PORT_INFO, 2,
          IB_MAD_BAD_VALUE },
        { IB_CLASS_SUBNET, IB_METHOD_SET, IB_SMP_GUID_INFO, 2,
          IB_MAD_BAD_VALUE },
        { IB_CLASS_SUBNET, IB_METHOD_SET, IB_SMP_GUID_INFO, 1U << 29,
          IB_MAD_BAD_VALUE },
        { IB_CLASS_SUBNET, IB_METHOD_SET, IB_SMP_PKEY_TABLE, 2,
          IB_MAD_BAD_VALUE },
        { IB_CLASS_SUBNET, IB_METHOD_GET, IB_SMP_VL_ARBITRATION, 2 << 16,
          IB_MAD_BAD_VALUE },
        { IB_CLASS_SUBNET, IB_METHOD_GET, IB_SMP_MELLANOX_PORT_INFO, 1,
          IB_MAD_OK },
        { IB_CLASS_SUBNET, IB_METHOD_TRAP_REPRESS, IB_SMP_NOTICE, 0, -1 },
        { IB_CLASS_SUBNET, IB_METHOD_GET_RESPONSE, IB_SMP_NODE_INFO, 0, -1 },
        { IB_CLASS_PERFORMANCE, IB_METHOD_GET, 0x15, 0, IB_MAD_BAD_ATTRIBUTE },
        { 0x0a, IB_METHOD_GET, IB_SMP_NODE_INFO, 0, IB_MAD_BAD_ATTRIBUTE },
    };
    End *end = rig_add_end(rig, 1, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        mad_init(mad, cases[i].class, cases[i].method, cases[i].attribute,
                 cases[i].modifier);
        g_assert_cmpint(ask(end), ==, cases[i].status);
    }
    subnet(IB_METHOD_GET, IB_SMP_NODE_INFO, 0);
    rdma_set(mad, ib_mad.class_version, 2);
    g_assert_cmpint(ask(end), ==, IB_MAD_BAD_VERSION);
}

static void test_states(Rig *rig)
{
    End *end = rig_add_end(rig, 1, NULL);

    g_assert_cmpuint(get_port(end, ib_port_info.state), ==, IB_PORT_INIT);
    g_assert_cmpint(set_port(end, ib_port_info.state, IB_PORT_ACTIVE), ==,
                    IB_MAD_BAD_VALUE);
    g_assert_cmpuint(rdma_get(data, ib_port_info.state), ==, IB_PORT_INIT);
    g_assert_cmpint(set_port(end, ib_port_info.state, IB_PORT_ARMED), ==, 0);
    g_assert_cmpint(set_port(end, ib_port_info.state, IB_PORT_ACTIVE), ==, 0);
    g_assert_cmpint(end->port->state, ==, IB_PORT_ACTIVE);
    g_assert_cmpint(set_port(end, ib_port_info.state, IB_PORT_INIT), ==,
                    IB_MAD_BAD_VALUE);
    g_assert_cmpint(set_port(end, ib_port_info.state, IB_PORT_DOWN), ==, 0);
    rig_settle(rig);
    g_assert_cmpint(end->port->state, ==, IB_PORT_INIT);

    g_assert_cmpint(
        set_port(end, ib_port_info.physical_state, IB_PHYSICAL_DISABLED), ==,
        0);
    rig_settle(rig);
    g_assert_cmpuint(get_port(end, ib_port_info.physical_state), ==,
                     IB_PHYSICAL_DISABLED);
    g_assert_cmpint(end->port->state, ==, IB_PORT_DOWN);
    g_assert_cmpint(set_port(end, ib_port_info.state, IB_PORT_INIT), ==,
                    IB_MAD_BAD_VALUE);
    g_assert_cmpint(
        set_port(end, ib_port_info.physical_state, IB_PHYSICAL_POLLING), ==, 0);
    rig_settle(rig);
    g_assert_cmpuint(get_port(end, ib_port_info.physical_state), ==,
                     IB_PHYSICAL_LINK_UP);
}

static void test_changes(Rig *rig)
{
    End *end = rig_add_end(rig, 1, NULL);

    end->changes = 0;
    get_port(end, ib_port_info.lid);
    rdma_set(mad, ib_mad.method, IB_METHOD_SET);
    rdma_set(data, ib_port_info.physical_state, 0);
    rdma_set(data, ib_port_info.lid, 8);
    rdma_set(data, ib_port_info.lmc, 2);
    rdma_set(data, ib_port_info.sm_lid, 3);
    rdma_set(data, ib_port_info.neighbor_mtu, 3);
    rdma_set(data, ib_port_info.reregister, true);
    g_assert_cmpint(ask(end), ==, IB_MAD_OK);
    g_assert_cmphex(end->changes, ==,
                    IB_CHANGE_LID | IB_CHANGE_SM | IB_CHANGE_REREGISTER);
    g_assert_cmpuint(end->port->lmc, ==, 2);
    g_assert_cmpuint(end->port->mtu, ==, 1024);

    /* A refused Set changes nothing. */
    g_assert_cmpint(set_port(end, ib_port_info.neighbor_mtu, 6), ==,
                    IB_MAD_BAD_VALUE);
    g_assert_cmpint(set_port(end, ib_port_info.lid, IB_LID_MULTICAST), ==,
                    IB_MAD_BAD_VALUE);
    g_assert_cmpint(set_port(end, ib_port_info.extended_enabled, 2), ==,
                    IB_MAD_BAD_VALUE);
    g_assert_cmpuint(end->port->lid, ==, 8);
}

static void test_tables(Rig *rig)
{
    End *end = rig_add_end(rig, 1, NULL);

    end->changes = 0;
    subnet(IB_METHOD_SET, IB_SMP_GUID_INFO, 0);
    memset(data, 0x11, IB_SMP_DATA_SIZE);
    g_assert_cmpint(ask(end), ==, IB_MAD_OK);
    g_assert_cmphex(end->port->guids[0], ==, RIG_GUID(1) + 1);
    g_assert_cmphex(end->port->guids[7], ==, 0x1111111111111111);

    /* The last block is only partly there. */
    subnet(IB_METHOD_SET, IB_SMP_PKEY_TABLE, 1);
    memset(data, 0x82, IB_SMP_DATA_SIZE);
    g_assert_cmpint(ask(end), ==, IB_MAD_OK);
    g_assert_cmphex(end->port->pkeys[39], ==, 0x8282);
    g_assert_cmphex(end->port->pkeys[40], ==, 0);
    g_assert_cmphex(rdma_get(data, ib_table_entry(8, 2)), ==, 0);

    subnet(IB_METHOD_SET, IB_SMP_SL_TO_VL, 0);
    data[0] = 0x3f;
    g_assert_cmpint(ask(end), ==, IB_MAD_OK);
    g_assert_cmpuint(end->port->sl_to_vl[0], ==, 3);
    g_assert_cmpuint(end->port->sl_to_vl[1], ==, 15);
    g_assert_cmphex(data[0], ==, 0x3f);
    g_assert_cmphex(end->changes, ==,
                    IB_CHANGE_GID | IB_CHANGE_PKEY | IB_CHANGE_SL_TO_VL);

    subnet(IB_METHOD_SET, IB_SMP_VL_ARBITRATION, 3 << 16);
    data[1] = 64;
    g_assert_cmpint(ask(end), ==, IB_MAD_OK);
    g_assert_cmpuint(data[1], ==, 64);
    subnet(IB_METHOD_GET, IB_SMP_VL_ARBITRATION, 1 << 16);
    g_assert_cmpint(ask(end), ==, IB_MAD_OK);
    g_assert_cmpuint(data[1], ==, 0);
}

static void protect(End *end, unsigned level)
{
    subnet(IB_METHOD_SET, IB_SMP_PORT_INFO, 0);
    rdma_set(mad, ib_mad.mkey, MKEY);
    rdma_set(data, ib_port_info.mkey, MKEY);
    rdma_set(data, ib_port_info.mkey_lease, 60);
    rdma_set(data, ib_port_info.mkey_protection, level);
    g_assert_cmpint(ask(end), ==, IB_MAD_OK);
}

static void test_mkey(Rig *rig)
{
    End *end = rig_add_end(rig, 1, NULL);

    protect(end, 0);
    g_assert_cmphex(get_port(end, ib_port_info.mkey), ==, MKEY);
    g_assert_cmpint(set_port(end, ib_port_info.lid, 5), ==, -1);
    rig_assert_reported(rig, "from LID 0x9: its M_Key 0x0 is wrong");
    g_assert_cmpuint(get_port(end, ib_port_info.mkey_violations), ==, 1);
    protect(end, 1);
    g_assert_cmphex(get_port(end, ib_port_info.mkey), ==, 0);

    protect(end, 2);
    subnet(IB_METHOD_GET, IB_SMP_NODE_INFO, 0);
    g_assert_cmpint(ask(end), ==, -1);
    g_assert_true(
        ib_port_process_mad(end->port, &(IbMadSource){ 0 }, mad, mad));

    /* The key's owner stops the lease; without it the protection lapses. */
    rig_advance(rig, 59 * RDMA_SECOND);
    protect(end, 2);
    rig_advance(rig, 59 * RDMA_SECOND);
    subnet(IB_METHOD_GET, IB_SMP_NODE_INFO, 0);
    g_assert_cmpint(ask(end), ==, -1);
    rig_advance(rig, 59 * RDMA_SECOND);
    g_assert_cmpint(ask(end), ==, -1);
    rig_advance(rig, RDMA_SECOND);
    /* The driver, which needs no key, sees that first. */
    subnet(IB_METHOD_GET, IB_SMP_PORT_INFO, 0);
    g_assert_true(
        ib_port_process_mad(end->port, &(IbMadSource){ 0 }, mad, mad));
    g_assert_cmpuint(rdma_get(data, ib_port_info.mkey_protection), ==, 0);
    g_assert_cmphex(get_port(end, ib_port_info.mkey), ==, MKEY);
}

static int counters(End *end, IbMadMethod method, uint16_t attribute,
                    unsigned port, uint16_t select)
{
    mad_init(mad, IB_CLASS_PERFORMANCE, method, attribute, 0);
    rdma_set(data, ib_counters.port, port);
    rdma_set(data, ib_counters.select, select);
    return ask(end);
}

static void test_counters(Rig *rig)
{
    const uint64_t many = UINT64_C(5) << 32;
    End *end;

    rig_bring_up(rig, 2);
    end = rig->ends[2];
    end_send(end, 1, 0, 1000);
    end_send(end, 1, 1, 0);
    g_assert_cmpint(counters(end, IB_METHOD_GET, IB_PMA_PORT_COUNTERS, 1, 0),
                    ==, 0);
    g_assert_cmpuint(rdma_get(data, ib_counters.sent_packets), ==, 2);
    /* Each has an LRH, a BTH and an ICRC. */
    g_assert_cmpuint(rdma_get(data, ib_counters.sent_words), ==, 250 + 2 * 6);

    end->link->counters->send_discards = many;
    end->link->counters->sent_packets += many;
    g_assert_cmpint(counters(end, IB_METHOD_GET, IB_PMA_PORT_COUNTERS, 1, 0),
                    ==, 0);
    g_assert_cmpuint(rdma_get(data, ib_counters.sent_packets), ==, UINT32_MAX);
    g_assert_cmpint(
        counters(end, IB_METHOD_SET, IB_PMA_PORT_COUNTERS, 1, 1 << 14), ==, 0);
    g_assert_cmpuint(rdma_get(data, ib_counters.sent_packets), ==, 0);
    g_assert_cmpuint(rdma_get(data, ib_counters.send_discards), ==, UINT16_MAX);
    g_assert_cmpint(
        counters(end, IB_METHOD_GET, IB_PMA_PORT_COUNTERS_EXTENDED, 1, 0), ==,
        0);
    g_assert_cmpuint(rdma_get(data, ib_extended_counters.sent_unicast), ==,
                     many + 2);
    g_assert_cmpint(counters(end, IB_METHOD_GET, IB_PMA_PORT_COUNTERS, 2, 0),
                    ==, IB_MAD_BAD_VALUE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add_test("/agent/identity", test_identity);
    rig_add_test("/agent/errors", test_errors);
    rig_add_test("/agent/states", test_states);
    rig_add_test("/agent/changes", test_changes);
    rig_add_test("/agent/tables", test_tables);
    rig_add_test("/agent/mkey", test_mkey);
    rig_add_test("/agent/counters", test_counters);
    return g_test_run();
}
