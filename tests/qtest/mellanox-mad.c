/*
 * Tests of MAD_IFC's keys, traps and layouts, for either Mellanox family.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mellanox-mad.h"
#include "hw/rdma/mad.h"

#define KEY           UINT64_C(0x0123456789abcdef)
#define WRONG_KEY     0xbad
#define OFFENDER_QPN  0x4711
#define FROM_OFFENDER (MAD_OFFENDER << MELLANOX_MAD_SLID_SHIFT | 1)

typedef struct Request {
    unsigned class;
    unsigned method;
    unsigned attribute;
    uint64_t key;
    uint64_t transaction;
    unsigned ignore; /* MELLANOX_MAD_IGNORE_* */
    const uint8_t *data;
} Request;

static const IbGid offender_gid = { { 0xfe, 0x80, [15] = 9 } };
static const MadDriver *driver;
static Hca *hca;

void mad_prepare_received(uint8_t mailbox[mellanox_received_mad_size])
{
    hca_prepare_smp(mailbox, IB_METHOD_GET, IB_SMP_NODE_INFO, 0, 0);
    rdma_set(mailbox, mellanox_received_mad.remote_lid, MAD_OFFENDER);
    rdma_set(mailbox, mellanox_received_mad.remote_qpn, OFFENDER_QPN);
    rdma_set(mailbox, mellanox_received_mad.has_grh, true);
    rdma_set_bytes(mailbox + mellanox_received_mad.grh.offset, ib_grh.sgid,
                   &offender_gid);
}

static unsigned submit(Request request)
{
    uint8_t mailbox[mellanox_received_mad_size] = {};

    mad_prepare_received(mailbox);
    rdma_set(mailbox, ib_mad.class, request.class);
    rdma_set(mailbox, ib_mad.method, request.method);
    rdma_set(mailbox, ib_mad.attribute, request.attribute);
    rdma_set(mailbox, ib_mad.mkey, request.key);
    rdma_set(mailbox, ib_mad.transaction, request.transaction);
    if (request.data) {
        memcpy(mailbox + IB_MAD_DATA, request.data, IB_SMP_DATA_SIZE);
    }
    return COMMAND(hca, MAD_IFC, .modifier = FROM_OFFENDER,
                   .op_modifier = MELLANOX_MAD_RECEIVED | request.ignore,
                   MAILBOX(mailbox));
}

#define EXPECT(status, ...)                                                    \
    g_assert_cmphex(submit((Request){ __VA_ARGS__ }), ==, MELLANOX_##status)
#define GET_BKEY                                                               \
    .class = IB_CLASS_BASEBOARD, .method = IB_METHOD_GET,                      \
    .attribute = IB_BMA_BKEY_INFO
#define SET_BKEY                                                               \
    .class = IB_CLASS_BASEBOARD, .method = IB_METHOD_SET,                      \
    .attribute = IB_BMA_BKEY_INFO
#define GET_PORT                                                               \
    .class = IB_CLASS_SUBNET, .method = IB_METHOD_GET,                         \
    .attribute = IB_SMP_PORT_INFO

static const uint8_t *answer(void)
{
    ASSERT_FIELD(hca->reply, mellanox_mad.mad_status, IB_MAD_OK);
    return hca->reply + IB_MAD_DATA;
}

static bool link_is_up(void)
{
    EXPECT(OK, GET_PORT);
    return rdma_get(answer(), ib_port_info.state) != IB_PORT_DOWN;
}

Hca *mad_start(void)
{
    hca = driver->start();
    WAIT_FOR(link_is_up());
    hca_set_port_info(hca, 1, ib_port_info.sm_lid, 5);
    return hca;
}

/* Returns the notice. */
static const uint8_t *expect_trap(uint8_t *mad, unsigned class, unsigned number)
{
    driver->receive_trap(class != IB_CLASS_SUBNET, mad);
    ASSERT_FIELD(mad, ib_mad.class, class);
    ASSERT_FIELD(mad, ib_mad.method, IB_METHOD_TRAP);
    ASSERT_FIELD(mad, ib_mad.attribute, IB_SMP_NOTICE);
    ASSERT_FIELD(mad + IB_MAD_DATA, ib_notice.trap, number);
    ASSERT_FIELD(mad + IB_MAD_DATA, ib_notice.issuer_lid, 1);
    return mad + IB_MAD_DATA;
}

static void test_mkey(void)
{
    Request repress = { IB_CLASS_SUBNET, IB_METHOD_TRAP_REPRESS, IB_SMP_NOTICE,
                        .key = KEY };
    uint8_t mad[IB_MAD_SIZE];
    const uint8_t *notice;

    mad_start();
    hca_set_port_info(hca, 1, ib_port_info.mkey, KEY);
    hca_set_port_info(hca, 1, ib_port_info.mkey_protection, 2);
    EXPECT(OK, GET_PORT, .key = WRONG_KEY, .ignore = MELLANOX_MAD_IGNORE_MKEY);
    EXPECT(BAD_PKT, GET_PORT, .key = WRONG_KEY,
           .ignore = MELLANOX_MAD_IGNORE_BKEY);
    notice = expect_trap(mad, IB_CLASS_SUBNET, IB_TRAP_BAD_MKEY);
    ASSERT_FIELD(notice, ib_mkey_notice.lid, MAD_OFFENDER);
    ASSERT_FIELD(notice, ib_mkey_notice.method, IB_METHOD_GET);
    ASSERT_FIELD(notice, ib_mkey_notice.attribute, IB_SMP_PORT_INFO);
    ASSERT_FIELD(notice, ib_mkey_notice.key, WRONG_KEY);

    /* The same trap comes again until its own transaction is repressed. */
    repress.transaction = rdma_get(mad, ib_mad.transaction) + 1;
    g_assert_cmphex(submit(repress), ==, MELLANOX_OK);
    EXPECT(BAD_PKT, GET_PORT, .key = WRONG_KEY + 1);
    ASSERT_FIELD(expect_trap(mad, IB_CLASS_SUBNET, IB_TRAP_BAD_MKEY),
                 ib_mkey_notice.key, WRONG_KEY);
    repress.transaction--;
    g_assert_cmphex(submit(repress), ==, MELLANOX_OK);
    EXPECT(BAD_PKT, GET_PORT, .key = WRONG_KEY + 2);
    ASSERT_FIELD(expect_trap(mad, IB_CLASS_SUBNET, IB_TRAP_BAD_MKEY),
                 ib_mkey_notice.key, WRONG_KEY + 2);

    EXPECT(OK, GET_PORT, .key = KEY);
    ASSERT_FIELD(answer(), ib_port_info.mkey_violations, 3);
    driver->stop();
}

static void test_bkey(void)
{
    uint8_t info[IB_SMP_DATA_SIZE] = {};
    uint8_t mad[IB_MAD_SIZE];
    const uint8_t *notice;

    mad_start();
    rdma_set(info, ib_bkey_info.key, KEY);
    EXPECT(OK, SET_BKEY, .data = info);
    EXPECT(OK, GET_BKEY, .key = WRONG_KEY);
    EXPECT(BAD_PKT, SET_BKEY, .key = WRONG_KEY, .data = info,
           .ignore = MELLANOX_MAD_IGNORE_MKEY);
    machine_expect(&hca->machine, "from LID 0x2a: its B_Key 0xbad is wrong");
    notice = expect_trap(mad, IB_CLASS_BASEBOARD, IB_TRAP_BAD_BKEY);
    ASSERT_FIELD(notice, ib_bkey_notice.lid, MAD_OFFENDER);
    ASSERT_FIELD(notice, ib_bkey_notice.qpn, OFFENDER_QPN);
    ASSERT_FIELD(notice, ib_bkey_notice.method, IB_METHOD_SET);
    ASSERT_FIELD(notice, ib_bkey_notice.attribute, IB_BMA_BKEY_INFO);
    ASSERT_FIELD(notice, ib_bkey_notice.key, WRONG_KEY);
    g_assert_cmpmem(notice + ib_bkey_notice.gid.offset, sizeof(IbGid),
                    &offender_gid, sizeof(IbGid));
    EXPECT(OK, GET_BKEY, .key = KEY);
    ASSERT_FIELD(answer(), ib_bkey_info.violations, 1);

    rdma_set(info, ib_bkey_info.protect, true);
    rdma_set(info, ib_bkey_info.lease, 1);
    EXPECT(OK, SET_BKEY, .key = KEY, .data = info);
    ASSERT_FIELD(answer(), ib_bkey_info.violations, 0);
    EXPECT(OK, GET_BKEY, .key = WRONG_KEY, .ignore = MELLANOX_MAD_IGNORE_BKEY);
    EXPECT(BAD_PKT, GET_BKEY, .key = WRONG_KEY);
    /* That starts the lease, after which anyone may read the key. */
    g_usleep(G_USEC_PER_SEC);
    WAIT_FOR(submit((Request){ GET_BKEY }) == MELLANOX_OK);
    ASSERT_FIELD(answer(), ib_bkey_info.key, KEY);
    driver->stop();
}

static void test_capability_trap(void)
{
    uint8_t mad[IB_MAD_SIZE];

    mad_start();
    driver->set_capabilities(MAD_IS_SM);
    ASSERT_FIELD(expect_trap(mad, IB_CLASS_SUBNET, IB_TRAP_CAPABILITIES),
                 ib_capability_notice.capability_mask, MAD_IS_SM);
    driver->stop();
}

/* The driver of January 2005: its offsets and modifier, written out. */
static void test_2005_layout(void)
{
    uint8_t mailbox[0x200] = {};

    mad_start();
    hca_prepare_smp(mailbox, IB_METHOD_GET, IB_SMP_NODE_INFO, 0, 0);
    mailbox[0x108] = 3 << 4;       /* SL */
    mailbox[0x10b] = MAD_OFFENDER; /* the low byte of the remote LID */
    RUN(hca, MAD_IFC, .modifier = FROM_OFFENDER, .op_modifier = 0x10,
        MAILBOX(mailbox));
    machine_expect(
        &hca->machine,
        "MAD_IFC: reserved bits 0x00010000 are set in the word at 0x18");
    machine_expect(
        &hca->machine,
        "operation modifier 0x10, as in the 2005 layout, * announced by 0x4");
    machine_expect(&hca->machine, "LID 0x2a is at offset 0x10a, as in the 2005 "
                                  "layout; it belongs at 0x10e");
    driver->stop();
}

static void add_test(const char *family, const char *name, GTestFunc test)
{
    g_autofree char *path = g_strdup_printf("/%s/mad/%s", family, name);

    g_test_add_func(path, test);
}

int mad_run_tests(const char *family, const MadDriver *family_driver)
{
    driver = family_driver;
    add_test(family, "mkey", test_mkey);
    add_test(family, "bkey", test_bkey);
    add_test(family, "capability-trap", test_capability_trap);
    add_test(family, "2005-layout", test_2005_layout);
    return g_test_run();
}
