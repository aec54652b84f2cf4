/*
 * Ethernet ports: offloads against published values, and what no driver does.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/ethernet-formats.h"
#include "mlx4-driver.h"
#include "qemu/bswap.h"
#include "sample-frame.h"

#define QPC(name) mlx4_qp_context.name

#define RECEIVE_AT   0x10000
#define RECEIVE_SIZE 2048
#define RAW_MTU      7

static void describe_raw(Driver *driver, Queue *qp)
{
    mlx4_describe_qp(driver, qp, MELLANOX_SERVICE_MLX);
    rdma_set(qp->context, QPC(link_type), MLX4_LINK_ETHERNET);
    rdma_set(qp->context, QPC(mtu), RAW_MTU);
}

static unsigned set_default(Driver *driver, unsigned port, uint32_t qpn,
                            unsigned count)
{
    uint8_t group[mellanox_group_size] = {};

    rdma_set(group, mellanox_group.protocol, MLX4_PROTOCOL_ETHERNET);
    rdma_set(group, mellanox_group.member_count, count);
    rdma_set(group + mellanox_group.members.offset, mlx4_group_member.qpn, qpn);
    return COMMAND(&driver->hca, WRITE_MCG, .op_modifier = 1,
                   .modifier =
                       port << MLX4_DEFAULT_PORT_SHIFT | MLX4_DEFAULT_UNICAST,
                   MAILBOX(group));
}

/* A QP that gets every unicast frame. */
static Driver *start_raw(Queue *qp)
{
    Driver *driver = mlx4_new(",link=eth");

    describe_raw(driver, qp);
    mlx4_start_qp(driver, qp, NULL);
    g_assert_cmphex(set_default(driver, 1, qp->number, 1), ==, MELLANOX_OK);
    return driver;
}

static Wqe looped_wqe(unsigned opcode)
{
    Wqe wqe = mlx4_wqe(opcode);

    rdma_set(wqe.bytes, mlx4_frame_control.force_loopback, true);
    return wqe;
}

static Wqe large_send(Driver *driver, unsigned header_size,
                      unsigned segment_size, uint32_t payload)
{
    Wqe wqe = looped_wqe(MLX4_WQE_LSO);
    uint8_t *segment = wqe_add(
        &wqe, ROUND_UP(mlx4_lso_size + sizeof(headers), MELLANOX_SEGMENT_UNIT));

    rdma_set(segment, mlx4_lso.header_size, header_size);
    rdma_set(segment, mlx4_lso.segment_size, segment_size);
    memcpy(segment + mlx4_lso_size, headers, sizeof(headers));
    wqe_add_data(&wqe, driver->region.key, driver->region.start, payload);
    return wqe;
}

static const uint8_t *expect_frame(Driver *driver, const Queue *qp)
{
    Ring *cq = &driver->receive_cq;

    WAIT_FOR(mlx4_poll(driver, cq));
    ASSERT_FIELD(cq->entry, mlx4_cqe.qpn, qp->number);
    ASSERT_FIELD(cq->entry, mlx4_cqe.opcode, MLX4_CQE_SEND);
    return cq->entry;
}

static void test_segments(void)
{
    static const struct {
        unsigned payload;
        uint8_t flags;
    } segments[] = { { 1001, 0x90 }, { 1001, 0x10 }, { 498, 0x19 } };
    Queue qp;
    g_autoptr(Driver) driver = start_raw(&qp);
    Machine *machine = &driver->hca.machine;
    uint8_t sent[2500];

    machine_fill(machine, driver->region.start, sizeof(sent), 1);
    qtest_memread(machine->qts, driver->region.start, sent, sizeof(sent));
    for (unsigned i = 0; i < ARRAY_SIZE(segments); i++) {
        mlx4_post_receive(driver, &qp, RECEIVE_AT + i * RECEIVE_SIZE,
                          RECEIVE_SIZE);
    }
    mlx4_post_send(driver, &qp,
                   large_send(driver, sizeof(headers), 1001, sizeof(sent)));
    mlx4_expect_cqe(driver, &driver->send_cq, &qp, MLX4_WQE_LSO);
    for (size_t i = 0; i < ARRAY_SIZE(segments); i++) {
        const uint8_t *cqe = expect_frame(driver, &qp);
        size_t payload = segments[i].payload;
        uint8_t frame[RECEIVE_SIZE];

        qtest_memread(machine->qts,
                      driver->region.start + RECEIVE_AT + i * RECEIVE_SIZE,
                      frame, sizeof(frame));
        ASSERT_FIELD(cqe, mlx4_cqe.byte_count, sizeof(headers) + payload);
        ASSERT_FIELD(cqe, mlx4_frame_cqe.network_good, true);
        ASSERT_FIELD(cqe, mlx4_frame_cqe.transport_good, true);
        g_assert_cmpuint(lduw_be_p(frame + IP_LENGTH), ==, 40 + payload);
        g_assert_cmpuint(lduw_be_p(frame + IP_ID), ==, 7 + i);
        g_assert_cmpuint(ldl_be_p(frame + TCP_SEQUENCE), ==, 0x1000 + i * 1001);
        g_assert_cmphex(frame[TCP_FLAGS], ==, segments[i].flags);
        g_assert_cmpmem(frame + sizeof(headers), payload, sent + i * 1001,
                        payload);
    }
}

static void test_fcs(void)
{
    enum {
        PADDED = 60
    };
    g_autoptr(Driver) driver = mlx4_new(",link=eth");
    QTestState *qts = driver->hca.machine.qts;
    Wqe wqe = looped_wqe(MELLANOX_WQE_SEND);
    Queue qp;

    describe_raw(driver, &qp);
    rdma_set(qp.context, QPC(keep_fcs), true);
    mlx4_start_qp(driver, &qp, NULL);
    g_assert_cmphex(set_default(driver, 1, qp.number, 1), ==, MELLANOX_OK);
    qtest_memwrite(qts, driver->region.start, headers, sizeof(headers));
    wqe_add_data(&wqe, driver->region.key, driver->region.start,
                 sizeof(headers));
    mlx4_post_receive(driver, &qp, RECEIVE_AT, RECEIVE_SIZE);
    mlx4_post_send(driver, &qp, wqe);
    ASSERT_FIELD(expect_frame(driver, &qp), mlx4_cqe.byte_count, PADDED + 4);
    /* As zlib computes it. */
    g_assert_cmphex(
        qtest_readl(qts, driver->region.start + RECEIVE_AT + PADDED), ==,
        0x2312471a);
}

static void test_bad_sends(void)
{
    static const struct {
        unsigned header_size;
        unsigned segment_size;
        uint32_t payload;
        unsigned syndrome;
    } cases[] = {
        { 0, 1000, 100, MELLANOX_LOCAL_QP_OP_ERR },
        { 4, 1000, 100, MELLANOX_LOCAL_QP_OP_ERR },
        { sizeof(headers) - 4, 1000, 100, MELLANOX_LOCAL_QP_OP_ERR },
        { UINT16_MAX, 1000, 100, MELLANOX_LOCAL_QP_OP_ERR },
        { sizeof(headers), 0, 100, MELLANOX_LOCAL_QP_OP_ERR },
        { sizeof(headers), UINT16_MAX, 100, MELLANOX_LOCAL_QP_OP_ERR },
        { sizeof(headers), 1, 1 << 29, MELLANOX_LOCAL_LENGTH_ERR },
    };
    g_autoptr(Driver) driver = mlx4_new(",link=eth");

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Queue qp;

        describe_raw(driver, &qp);
        mlx4_start_qp(driver, &qp, NULL);
        mlx4_post_send(driver, &qp,
                       large_send(driver, cases[i].header_size,
                                  cases[i].segment_size, cases[i].payload));
        WAIT_FOR(mlx4_poll(driver, &driver->send_cq));
        ASSERT_FIELD(driver->send_cq.entry, mlx4_cqe.syndrome,
                     cases[i].syndrome);
    }
}

/* The first segment fails the QP that is in the middle of sending it. */
static void test_failure_by_loopback(void)
{
    Queue qp;
    g_autoptr(Driver) driver = start_raw(&qp);

    mlx4_post_receive(driver, &qp, RECEIVE_AT, 100);
    mlx4_post_send(driver, &qp,
                   large_send(driver, sizeof(headers), 1000, 5000));
    mlx4_expect_error(driver, &driver->receive_cq, &qp,
                      MELLANOX_LOCAL_LENGTH_ERR, 0);
    mlx4_expect_error(driver, &driver->send_cq, &qp, MELLANOX_WR_FLUSH_ERR,
                      0xf9);
}

static void check_hash(RdmaField input, uint32_t hash)
{
    g_autoptr(Driver) driver = mlx4_new(",link=eth");
    Wqe wqe = looped_wqe(MELLANOX_WQE_SEND);
    const uint8_t *cqe;
    Queue rings[4];
    Queue spreader;

    for (size_t i = 0; i < ARRAY_SIZE(rings); i++) {
        describe_raw(driver, &rings[i]);
        mlx4_start_qp(driver, &rings[i], NULL);
        mlx4_post_receive(driver, &rings[i], RECEIVE_AT, RECEIVE_SIZE);
    }
    describe_raw(driver, &spreader);
    rdma_set(spreader.context, QPC(rss), true);
    rdma_set(spreader.context, mlx4_rss.log_size, 15);
    rdma_set(spreader.context, mlx4_rss.base, rings[0].number);
    rdma_set(spreader.context, mlx4_rss.toeplitz, true);
    rdma_set(spreader.context, input, true);
    rdma_set_bytes(spreader.context, mlx4_rss.key, rss_key);
    g_assert_cmphex(mlx4_modify_qp(driver, &spreader, MELLANOX_RST2INIT_QP), ==,
                    MELLANOX_BAD_PARAM);
    rdma_set(spreader.context, mlx4_rss.log_size, 2);
    mlx4_start_qp(driver, &spreader, NULL);
    set_default(driver, 1, spreader.number, 1);

    rdma_set(wqe.bytes, mlx4_frame_control.insert_customer_tag, true);
    rdma_set(wqe.bytes, mlx4_frame_control.tag, 0x6005);
    wqe_add_inline(&wqe, headers, sizeof(headers));
    mlx4_post_send(driver, &rings[0], wqe);
    cqe = expect_frame(driver, &rings[hash % ARRAY_SIZE(rings)]);
    ASSERT_FIELD(cqe, mlx4_frame_cqe.hash, hash);
    ASSERT_FIELD(cqe, mlx4_frame_cqe.tag, 0x6005);
    ASSERT_FIELD(cqe, mlx4_cqe.byte_count, 60);
    ASSERT_FIELD(cqe, mlx4_frame_cqe.transport_good, false);
}

static void test_rss(void)
{
    check_hash(mlx4_rss.ipv4, HASH_OF_ADDRESSES);
    check_hash(mlx4_rss.ipv4_tcp, HASH_WITH_PORTS);
}

static void test_bad_settings(void)
{
    g_autoptr(Driver) driver = mlx4_new(",model=cx3");
    Hca *hca = &driver->hca;
    uint8_t general[mlx4_general_settings_size] = {};
    uint8_t rule[mlx4_rule_size] = {};
    Queue qp;

    describe_raw(driver, &qp);
    mlx4_modify_qp(driver, &qp, MELLANOX_RST2INIT_QP);
    g_assert_cmphex(mlx4_modify_qp(driver, &qp, MELLANOX_INIT2RTR_QP), ==,
                    MELLANOX_BAD_QP_STATE);
    machine_expect(&hca->machine, "*port 1 is not an Ethernet port*");

    rdma_set(general, mlx4_general_settings.set_mtu, true);
    rdma_set(general, mlx4_general_settings.mtu, UINT16_MAX);
    REFUSED(BAD_PARAM, hca, SET_PORT, .op_modifier = MLX4_SET_ETHERNET_PORT,
            .modifier = 1, MAILBOX(general));
    rdma_set(general, mlx4_general_settings.mtu, 1526);
    REFUSED(BAD_PARAM, hca, SET_PORT, .op_modifier = MLX4_SET_ETHERNET_PORT,
            .modifier = 2, MAILBOX(general));
    REFUSED(BAD_OP, hca, SET_PORT, .op_modifier = MLX4_SET_ETHERNET_PORT,
            .modifier = 0xff << MLX4_SETTING_SHIFT | 1, MAILBOX(general));
    RUN(hca, SET_PORT, .op_modifier = MLX4_SET_ETHERNET_PORT, .modifier = 1,
        MAILBOX(general));
    g_assert_cmphex(mlx4_modify_qp(driver, &qp, MELLANOX_INIT2RTR_QP), ==,
                    MELLANOX_OK);

    rdma_set(general, mlx4_general_settings.set_roce_mode, true);
    REFUSED(BAD_PARAM, hca, SET_PORT, .op_modifier = MLX4_SET_ETHERNET_PORT,
            .modifier = 1, MAILBOX(general));
    g_assert_cmphex(set_default(driver, 0, qp.number, 1), ==,
                    MELLANOX_BAD_PARAM);
    g_assert_cmphex(set_default(driver, 1, qp.number, 1000), ==,
                    MELLANOX_BAD_PARAM);
    REFUSED(BAD_PARAM, hca, DUMP_ETH_STATS, .modifier = 2);
    REFUSED(BAD_OP, hca, FLOW_STEERING_ATTACH, .modifier = 4, MAILBOX(rule));
}

static void test_rule_bounds(void)
{
    g_autoptr(Driver) driver = mlx4_start(",link=eth");
    Hca *hca = &driver->hca;
    uint8_t parameters[mlx4_hca_size];
    uint8_t rule[mlx4_rule_size] = {};
    uint8_t *match = rule + mlx4_rule.specifications.offset;
    unsigned words = (match - rule + mlx4_match_ipv4_size) / sizeof(uint32_t);

    mlx4_run_firmware(driver, parameters);
    rdma_set(parameters, mlx4_hca.managed_steering, true);
    rdma_set(parameters, mlx4_hca.log_mcg_hash_size, 0);
    REFUSED(BAD_PARAM, hca, INIT_HCA, MAILBOX(parameters));
    rdma_set(parameters, mlx4_hca.log_rule_size, 10);
    rdma_set(parameters, mlx4_hca.log_rules, 1);
    RUN(hca, INIT_HCA, MAILBOX(parameters));

#define ATTACH(status, size)                                                   \
    REFUSED(status, hca, FLOW_STEERING_ATTACH, .modifier = (size),             \
            MAILBOX(rule))
    rdma_set(match, mlx4_match.id, MLX4_MATCH_IPV4);
    rdma_set(rule, mlx4_rule.port, 1);
    ATTACH(BAD_PARAM, words);
    rdma_set(match, mlx4_match.words, mlx4_match_ipv4_size / sizeof(uint32_t));
    ATTACH(BAD_PARAM, words - 1);
    ATTACH(BAD_PARAM, UINT32_MAX);
    ATTACH(OK, words);
    ATTACH(OK, words);
    RUN(hca, FLOW_STEERING_DETACH, .in_param = hca->result);
    ATTACH(OK, words);
    ATTACH(EXCEED_LIM, words);
    REFUSED(BAD_INDEX, hca, FLOW_STEERING_DETACH, .in_param = 0);
}

static void test_roce_refusals(void)
{
    static const struct {
        const char *properties;
        unsigned mode;
        uint32_t optional;
        unsigned status;
    } cases[] = {
        { ",link=eth", MLX4_ROCE_MODE_V2, 0, MELLANOX_OK },
        { ",link=eth,model=cx3", 0, 0, MELLANOX_OK },
        { ",link=eth,model=cx3", MLX4_ROCE_MODE_V2, 0, MELLANOX_BAD_PARAM },
        { ",link=eth,caps-off=roce", 0, 0, MELLANOX_BAD_PARAM },
        { ",link=eth", 0, 1 << MELLANOX_SET_ALTERNATE_PATH,
          MELLANOX_BAD_PARAM },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        g_autoptr(Driver) driver = mlx4_new(cases[i].properties);
        Queue qp;

        mlx4_describe_qp(driver, &qp, MELLANOX_SERVICE_RC);
        mlx4_modify_qp(driver, &qp, MELLANOX_RST2INIT_QP);
        rdma_set(qp.context, QPC(roce_mode), cases[i].mode);
        rdma_set(qp.context, QPC(optional_parameters), cases[i].optional);
        g_assert_cmphex(mlx4_modify_qp(driver, &qp, MELLANOX_INIT2RTR_QP), ==,
                        cases[i].status);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx4/ethernet/segments", test_segments);
    g_test_add_func("/mlx4/ethernet/fcs", test_fcs);
    g_test_add_func("/mlx4/ethernet/bad-sends", test_bad_sends);
    g_test_add_func("/mlx4/ethernet/failure-by-loopback",
                    test_failure_by_loopback);
    g_test_add_func("/mlx4/ethernet/rss", test_rss);
    g_test_add_func("/mlx4/ethernet/bad-settings", test_bad_settings);
    g_test_add_func("/mlx4/ethernet/rule-bounds", test_rule_bounds);
    g_test_add_func("/mlx4/ethernet/roce-refusals", test_roce_refusals);
    return g_test_run();
}
