/*
 * mlx5-sim's QPs, WQEs, shared receive queues, groups and Q counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/ib-node.h"
#include "hw/rdma/mad.h"
#include "mlx5-queues.h"
#include "qemu/bswap.h"

#define QPC(name) mlx5_qp.name

#define SIZE      100
#define GRH_SIZE  40
#define GROUP_LID 0xc001

typedef struct BadField {
    RdmaField field;
    uint64_t value;
    Mlx5Status status;
    const char *reason;
} BadField;

static void expect_bad_fields(Driver *driver, Message message,
                              const BadField *cases, size_t count)
{
    const void *good = message.input;

    for (size_t i = 0; i < count; i++) {
        g_autofree uint8_t *input = g_memdup2(good, message.input_size);

        rdma_set(input, cases[i].field, cases[i].value);
        message.input = input;
        g_assert_cmphex(mlx5_execute(driver, &message), ==, cases[i].status);
        machine_expect(&driver->machine, cases[i].reason);
    }
}

#define EXPECT_BAD_FIELDS(driver, name, cases, ...)                            \
    expect_bad_fields(driver,                                                  \
                      (Message){ .opcode = MLX5_OP_##name, __VA_ARGS__ },      \
                      cases, ARRAY_SIZE(cases))

/* WQEs of up to 16 blocks, so that some wrap at each place in the ring. */
static void test_wrapping(void)
{
    uint32_t key;
    g_autoptr(Driver) driver = driver_with_key("", &key);
    Machine *machine = &driver->machine;
    uint64_t source = machine_alloc(machine, MACHINE_PAGE);
    uint64_t room = machine_alloc(machine, MACHINE_PAGE);
    Qp qp = qp_open(driver, MLX5_SERVICE_RC);
    uint8_t
        data[MLX5_MAX_SEND_WQE - mlx5_control_size - MELLANOX_INLINE_HEADER];

    for (int size = sizeof(data); size > 0; size -= 29) {
        Wqe wqe = qp_begin(&qp, MELLANOX_WQE_SEND_IMMEDIATE, size);
        const uint8_t *cqe;

        machine_fill(machine, source, size, size);
        qtest_bufread(machine->qts, source, data, size);
        wqe_add_inline(&wqe, data, size);
        qp_post_receive(driver, &qp, key, room, size);
        qp_run(driver, &qp, &wqe);
        cqe = mlx5_expect_cqe(driver, &driver->receive_cq,
                              MLX5_CQE_SEND_IMMEDIATE);
        ASSERT_FIELD(cqe, mlx5_cqe.wqe_counter, qp.receives - 1);
        ASSERT_FIELD(cqe, mlx5_cqe.byte_count, size);
        ASSERT_FIELD(cqe, mlx5_cqe.immediate, size);
        machine_check(machine, room, size, size);
    }
}

static void test_malformed(void)
{
    const struct {
        RdmaField field;
        uint32_t value;
        const char *reason;
    } cases[] = {
        { mlx5_control.opcode, 0x03, "unknown opcode 0x3" },
        { mlx5_control.opcode, MELLANOX_WQE_BIND, "does not advertise" },
        { mlx5_control.opcode, MELLANOX_WQE_FETCH_ADD, "does not advertise" },
        { mlx5_control.opcode, MLX5_WQE_UMR, "for a mlx5_umr segment" },
        { mlx5_control.index, 9, "calls itself WQE 9" },
        { mlx5_control.number, 1, "of queue 0x1" },
        { mlx5_control.units, 1, "for a mellanox_remote segment" },
        { mlx5_control.units, 5, "has 2 blocks, but only 1 are posted" },
        { mlx5_control.units, 255, "has 4080 bytes" },
    };
    uint32_t key;
    g_autoptr(Driver) driver = driver_with_key(",caps-off=atomics", &key);
    Qp qp = qp_open(driver, MLX5_SERVICE_RC);

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Wqe wqe = qp_begin(&qp, MELLANOX_WQE_WRITE, 0);

        wqe_add_remote(&wqe, key, 0);
        rdma_set(wqe.bytes, cases[i].field, cases[i].value);
        qp_fail(driver, &qp, &wqe, MELLANOX_LOCAL_QP_OP_ERR, cases[i].reason);
    }
}

static void test_doorbells(void)
{
    uint32_t key;
    g_autoptr(Driver) driver = driver_with_key("", &key);
    Qp qp = qp_describe(driver, MLX5_SERVICE_RC);
    Wqe wqe;

    qp_create(driver, &qp);
    wqe = qp_begin(&qp, MELLANOX_WQE_NOP, 0);
    qp_post(driver, &qp, &wqe);
    machine_expect(&driver->machine, "dead-doorbell*is in RESET");

    qp_recover(driver, &qp);
    qp.send_blocks = 1 << QP_LOG_SIZE;
    qp_post(driver, &qp, &wqe);
    machine_expect(&driver->machine, "queue-overrun*counts 33 blocks");

    qp = qp_describe(driver, MLX5_SERVICE_RC);
    rdma_set(qp.message, QPC(record_address), MACHINE_NOWHERE);
    qp_create(driver, &qp);
    qp_connect(driver, &qp, qp.number);
    qp_post(driver, &qp, &wqe);
    machine_expect(&driver->machine, "unmapped-dma");
    ASSERT_FIELD(
        mlx5_expect_event(driver, &driver->eq, MELLANOX_EVENT_QP_FATAL),
        mlx5_queue_eqe.number, qp.number);
    /* Until then it looks in the same record for receives to flush. */
    ACCEPTED(driver, DESTROY_QP, .number = qp.number);
    machine_ignore_log(&driver->machine);
}

static void test_bad_contexts(void)
{
    const BadField creation[] = {
        { QPC(service), 5, MLX5_BAD_PARAM, "service type 0x5" },
        { QPC(service), MLX5_SERVICE_XRC, MLX5_BAD_RESOURCE, "no XRC domain" },
        { QPC(pd), 0x777, MLX5_BAD_RESOURCE, "no PD 0x777" },
        { QPC(uar), 0x777, MLX5_BAD_RESOURCE, "no UAR 0x777" },
        { QPC(receive_cqn), 0x777, MLX5_BAD_RESOURCE, "no CQ 0x777" },
        { QPC(receive_type), 1, MLX5_BAD_RESOURCE, "no RMP" },
        { QPC(receive_type), 2, MLX5_BAD_PARAM, "queues of type 2" },
        { QPC(rq_log_stride), 7, MLX5_BAD_PARAM, "stride is 2048" },
        { QPC(sq_log_size), 15, MLX5_BAD_INPUT_LEN, "CREATE_QP" },
    };
    const BadField to_init[] = {
        { QPC(port), 2, MLX5_BAD_PARAM, "port is 2" },
        { QPC(pkey_index), 128, MLX5_BAD_PARAM, "pkey_index is 128" },
        { QPC(counter), 9, MLX5_BAD_RESOURCE, "no Q counter 0x9" },
    };
    const BadField to_rtr[] = {
        { QPC(optional_parameters), 1 << MELLANOX_SET_PATH, MLX5_BAD_PARAM,
          "optional parameters 0x80" },
        { QPC(mtu), 6, MLX5_BAD_PARAM, "mtu is 6" },
        { QPC(log_reads_in), 5, MLX5_BAD_PARAM, "log_reads_in is 5" },
    };
    g_autoptr(Driver) driver = mlx5_new("");
    Qp qp = qp_describe(driver, MLX5_SERVICE_RC);

    EXPECT_BAD_FIELDS(driver, CREATE_QP, creation, MAILBOX(qp.message));
    qp_create(driver, &qp);
    EXPECT_BAD_FIELDS(driver, RST2INIT_QP, to_init, .number = qp.number,
                      MAILBOX(qp.message));
    ACCEPTED(driver, RST2INIT_QP, .number = qp.number, MAILBOX(qp.message));
    EXPECT_BAD_FIELDS(driver, INIT2RTR_QP, to_rtr, .number = qp.number,
                      MAILBOX(qp.message));
    DENIED(BAD_QP_STATE, driver, RTR2RTS_QP, .number = qp.number,
           MAILBOX(qp.message));
    machine_expect(&driver->machine, "wrong-state*is in INIT, not in RTR");

    /* No refused QP still holds the CQ. */
    DENIED(BAD_RES_STATE, driver, DESTROY_CQ, .number = driver->send_cq.number);
    ACCEPTED(driver, DESTROY_QP, .number = qp.number);
    ACCEPTED(driver, DESTROY_CQ, .number = driver->send_cq.number);
}

static void modify(Driver *driver, Qp *qp, unsigned parameter)
{
    rdma_set(qp->message, QPC(optional_parameters), 1U << parameter);
    ACCEPTED(driver, RTS2RTS_QP, .number = qp->number, MAILBOX(qp->message));
    ACCEPTED(driver, QUERY_QP, .number = qp->number);
}

static void test_migration(void)
{
    const unsigned other_sl = 7;
    uint32_t key;
    g_autoptr(Driver) driver = driver_with_key("", &key);
    Qp qp = qp_open(driver, MLX5_SERVICE_RC);
    Wqe wqe = qp_begin(&qp, MELLANOX_WQE_WRITE, 0);

    rdma_set(qp.message, QPC(sl), other_sl);
    rdma_set_bytes(qp.message, QPC(alternate_path),
                   qp.message + MLX5_PRIMARY_PATH_OFFSET);
    modify(driver, &qp, MELLANOX_SET_ALTERNATE_PATH);
    ASSERT_FIELD(driver->reply, QPC(sl), 0);
    rdma_set(qp.message, QPC(migration_state), MELLANOX_PATH_REARM);
    modify(driver, &qp, MELLANOX_SET_MIGRATION_STATE);

    /* Traffic arms both ends. */
    wqe_add_remote(&wqe, key, 0);
    qp_run(driver, &qp, &wqe);
    ACCEPTED(driver, QUERY_QP, .number = qp.number);
    ASSERT_FIELD(driver->reply, QPC(migration_state), MELLANOX_PATH_ARMED);
    rdma_set(qp.message, QPC(migration_state), MELLANOX_PATH_MIGRATED);
    modify(driver, &qp, MELLANOX_SET_MIGRATION_STATE);
    ASSERT_FIELD(driver->reply, QPC(sl), other_sl);
    mlx5_expect_event(driver, &driver->eq, MELLANOX_EVENT_PATH_MIGRATED);
}

/* With a short address, unless it goes to a group. */
static void send_datagram(Driver *driver, Qp *qp, uint32_t qpn,
                          const uint8_t *group)
{
    Wqe wqe = qp_begin(qp, MELLANOX_WQE_SEND, 0);
    uint8_t *address = wqe_add(&wqe, mlx5_address_size);

    rdma_set(address, mlx5_address.qkey, QP_QKEY);
    rdma_set(address, mlx5_address.qpn, qpn);
    rdma_set(address, mlx5_address.dlid, group ? GROUP_LID : PORT_LID);
    if (group) {
        uint8_t *route = wqe_add(&wqe, mlx5_route_size);

        rdma_set(address, mlx5_address.extended, true);
        rdma_set(route, mlx5_route.has_grh, true);
        rdma_set_bytes(route, mlx5_route.dgid, group + mlx5_group.gid.offset);
    }
    qp_run(driver, qp, &wqe);
}

static void expect_datagram(Driver *driver, const Qp *to, const Qp *from)
{
    const uint8_t *cqe =
        mlx5_expect_cqe(driver, &driver->receive_cq, MLX5_CQE_SEND);

    ASSERT_FIELD(cqe, mlx5_cqe.qpn, to->number);
    ASSERT_FIELD(cqe, mlx5_cqe.source_qpn, from->number);
    ASSERT_FIELD(cqe, mlx5_cqe.slid, PORT_LID);
    ASSERT_FIELD(cqe, mlx5_cqe.byte_count, GRH_SIZE);
}

static bool link_is_up(Driver *driver)
{
    uint8_t info[IB_SMP_DATA_SIZE] = {};

    qtest_clock_step(driver->machine.qts, IB_LINK_TRAINING_TIME);
    mlx5_local_smp(driver, IB_METHOD_GET, IB_SMP_PORT_INFO, 1, info);
    return rdma_get(info, ib_port_info.state) != IB_PORT_DOWN;
}

static void activate_port(Driver *driver)
{
    Qp other = qp_describe(driver, MLX5_SERVICE_SMI);

    g_assert_false(link_is_up(driver));
    qp_open(driver, MLX5_SERVICE_SMI);
    WAIT_FOR(link_is_up(driver));

    /* Another QP 0 is refused, and its end leaves the link alone. */
    qp_create(driver, &other);
    ACCEPTED(driver, RST2INIT_QP, .number = other.number,
             MAILBOX(other.message));
    DENIED(BAD_QP_STATE, driver, INIT2RTR_QP, .number = other.number,
           MAILBOX(other.message));
    ACCEPTED(driver, DESTROY_QP, .number = other.number);
    g_assert_true(link_is_up(driver));

    mlx5_set_port_info(driver, ib_port_info.state, IB_PORT_ARMED);
    mlx5_set_port_info(driver, ib_port_info.state, IB_PORT_ACTIVE);
}

static void test_groups(void)
{
    uint32_t key;
    g_autoptr(Driver) driver = driver_with_key("", &key);
    uint64_t room = machine_alloc(&driver->machine, SIZE);
    Qp sender = qp_describe(driver, MLX5_SERVICE_UD);
    Qp member = qp_open(driver, MLX5_SERVICE_UD);
    Qp connected = qp_open(driver, MLX5_SERVICE_RC);
    uint8_t group[mlx5_group_size] = { [MLX5_HEADER_SIZE] = 0xff };

    activate_port(driver);
    rdma_set(sender.message, QPC(block_loopback), true);
    qp_create(driver, &sender);
    qp_connect(driver, &sender, 0);
    DENIED(BAD_PARAM, driver, ATTACH_TO_MCG, .number = connected.number,
           MAILBOX(group));
    ACCEPTED(driver, ATTACH_TO_MCG, .number = sender.number, MAILBOX(group));
    for (int twice = 0; twice < 2; twice++) {
        ACCEPTED(driver, ATTACH_TO_MCG, .number = member.number,
                 MAILBOX(group));
        qp_post_receive(driver, &member, key, room, SIZE);
    }
    qp_post_receive(driver, &sender, key, room, SIZE);
    send_datagram(driver, &sender, IB_QPN_MULTICAST, group);
    expect_datagram(driver, &member, &sender);

    DENIED(BAD_RES_STATE, driver, DESTROY_QP, .number = member.number);
    ACCEPTED(driver, DETACH_FROM_MCG, .number = member.number, MAILBOX(group));
    DENIED(BAD_PARAM, driver, DETACH_FROM_MCG, .number = member.number,
           MAILBOX(group));
    send_datagram(driver, &member, IB_QPN_MULTICAST, group);
    expect_datagram(driver, &sender, &member);
    g_assert_false(mlx5_poll(driver, &driver->receive_cq));
    ACCEPTED(driver, DESTROY_QP, .number = member.number);
    mlx5_reset(driver);
}

static void test_shared_queue(void)
{
    const BadField cases[] = {
        { mlx5_rmp.log_stride, 3, MLX5_BAD_PARAM, "log_stride is 3" },
        { mlx5_rmp.log_stride, 10, MLX5_BAD_PARAM, "log_stride is 10" },
        { mlx5_rmp.log_size, 31, MLX5_BAD_PARAM, "log_size is 31" },
        { mlx5_rmp.limit, 5, MLX5_BAD_PARAM, "limit is 5" },
        { mlx5_rmp.cyclic, 1, MLX5_BAD_PARAM, "cyclic is 1" },
    };
    uint32_t key;
    g_autoptr(Driver) driver = driver_with_key("", &key);
    QTestState *qts = driver->machine.qts;
    uint8_t rmp[mlx5_rmp_size + sizeof(uint64_t)] = {};
    uint64_t list = mlx5_list_pages(driver, rmp + mlx5_rmp_size, MACHINE_PAGE);
    uint64_t record = machine_alloc(&driver->machine, SIZE);
    Qp qp = qp_describe(driver, MLX5_SERVICE_UD);
    Qp sender = qp_open(driver, MLX5_SERVICE_UD);
    uint32_t number;
    Wqe wqe = {};

    rdma_set(rmp, mlx5_rmp.state, MLX5_RMP_READY);
    rdma_set(rmp, mlx5_rmp.pd, driver->pd);
    rdma_set(rmp, mlx5_rmp.log_size, 2);
    rdma_set(rmp, mlx5_rmp.log_stride, 5);
    rdma_set(rmp, mlx5_rmp.limit, 1);
    rdma_set(rmp, mlx5_rmp.record_address, record);
    EXPECT_BAD_FIELDS(driver, CREATE_RMP, cases, MAILBOX(rmp));
    ACCEPTED(driver, CREATE_RMP, MAILBOX(rmp));
    number = mlx5_created_number(driver);
    rdma_set(qp.message, QPC(receive_type), MLX5_RECEIVE_SHARED);
    rdma_set(qp.message, QPC(srqn), number);
    qp_create(driver, &qp);
    qp_connect(driver, &qp, 0);

    /* A link that points outside the list wraps to its last WQE. */
    rdma_set(wqe_add(&wqe, mellanox_srq_link_size),
             mellanox_srq_link.next_index, UINT16_MAX);
    wqe_add_data(&wqe, key, list + MACHINE_PAGE / 2, SIZE);
    qtest_writel(qts, record, bswap32(2));
    for (unsigned index = 0; index <= 3; index += 3) {
        g_assert_false(mlx5_poll(driver, &driver->eq));
        qtest_bufwrite(qts, list + index * wqe.size, wqe.bytes, wqe.size);
        send_datagram(driver, &sender, qp.number, NULL);
        expect_datagram(driver, &qp, &sender);
        ASSERT_FIELD(driver->receive_cq.entry, mlx5_cqe.wqe_counter, index);
    }
    mlx5_expect_event(driver, &driver->eq, MELLANOX_EVENT_SRQ_LIMIT);
    ACCEPTED(driver, QUERY_RMP, .number = number);
    ASSERT_FIELD(driver->reply, mlx5_rmp.limit, 0);
    DENIED(BAD_RES_STATE, driver, DESTROY_RMP, .number = number);
}

static uint64_t count(Driver *driver, uint32_t counter, RdmaField field,
                      bool clear)
{
    uint8_t query[mlx5_counter_query_size] = {};

    rdma_set(query, mlx5_counter_query.counter, counter);
    rdma_set(query, mlx5_counter_query.clear, clear);
    ACCEPTED(driver, QUERY_Q_COUNTER, MAILBOX(query));
    return rdma_get(driver->reply, field);
}

static void write_nothing(Driver *driver, Qp *qp)
{
    Wqe wqe = qp_begin(qp, MELLANOX_WQE_WRITE, 0);

    wqe_add_remote(&wqe, 0, 0);
    qp_run(driver, qp, &wqe);
}

static void test_counters(void)
{
    uint32_t key;
    g_autoptr(Driver) driver = driver_with_key("", &key);
    Qp qp = qp_open(driver, MLX5_SERVICE_RC);
    uint32_t counters[2];
    Wqe wqe;

    for (unsigned i = 0; i < 2; i++) {
        ACCEPTED(driver, ALLOC_Q_COUNTER);
        counters[i] = mlx5_created_number(driver);
        write_nothing(driver, &qp);
        rdma_set(qp.message, QPC(counter), counters[i]);
        modify(driver, &qp, MLX5_SET_COUNTER);
        write_nothing(driver, &qp);
    }
    g_assert_cmpuint(count(driver, counters[0], mlx5_counts.writes, false), ==,
                     2);
    g_assert_cmpuint(count(driver, counters[1], mlx5_counts.writes, true), ==,
                     1);
    g_assert_cmpuint(count(driver, counters[1], mlx5_counts.writes, false), ==,
                     0);

    wqe = qp_begin(&qp, MELLANOX_WQE_SEND, 0);
    wqe_add_data(&wqe, key + 1, 0, SIZE);
    qp_fail(driver, &qp, &wqe, MELLANOX_LOCAL_PROT_ERR, "a gather");
    g_assert_cmpuint(
        count(driver, counters[1], mlx5_counts.send_protection_errors, false),
        ==, 1);
    ACCEPTED(driver, DEALLOC_Q_COUNTER, .number = counters[1]);
    write_nothing(driver, &qp);
    ACCEPTED(driver, DESTROY_QP, .number = qp.number);
}

/* Whatever a context and a WQE say, the device survives. */
static void test_random(void)
{
    static const Mlx5Opcode steps[] = { MLX5_OP_CREATE_QP, MLX5_OP_RST2INIT_QP,
                                        MLX5_OP_INIT2RTR_QP,
                                        MLX5_OP_RTR2RTS_QP };
    static const Mlx5Service services[] = { MLX5_SERVICE_RC, MLX5_SERVICE_UC,
                                            MLX5_SERVICE_UD, MLX5_SERVICE_GSI };
    uint32_t key;
    g_autoptr(Driver) driver = driver_with_key("", &key);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t memory = machine_alloc(&driver->machine, MACHINE_PAGE);
    Qp qp;

    for (unsigned round = 0; round < 100; round++) {
        unsigned step = 0;
        Wqe wqe;

        qp = qp_describe(driver, services[round % ARRAY_SIZE(services)]);
        for (; step < ARRAY_SIZE(steps); step++) {
            flip_bits(random, qp.message + MLX5_HEADER_SIZE,
                      QPC(record_address).offset - MLX5_HEADER_SIZE);
            if (mlx5_execute(driver, &(Message){ steps[step], 0, qp.number,
                                                 MAILBOX(qp.message) })) {
                break;
            }
            qp.number = qp.number ?: mlx5_created_number(driver);
            rdma_set(qp.message, QPC(remote_qpn), qp.number);
        }
        wqe = qp_begin(&qp, MELLANOX_WQE_SEND, 0);
        wqe_add_data(&wqe, key, memory, SIZE);
        flip_bits(random, wqe.bytes, wqe.size);
        qp_post_receive(driver, &qp, key, memory, SIZE);
        qp_post(driver, &qp, &wqe);
        if (step) {
            ACCEPTED(driver, DESTROY_QP, .number = qp.number);
        }
    }
    mlx5_create_cq(driver, &driver->send_cq, QP_LOG_SIZE);
    mlx5_create_cq(driver, &driver->receive_cq, QP_LOG_SIZE);
    qp = qp_open(driver, MLX5_SERVICE_RC);
    write_nothing(driver, &qp);
    machine_ignore_log(&driver->machine);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx5/qp/wrapping", test_wrapping);
    g_test_add_func("/mlx5/qp/malformed", test_malformed);
    g_test_add_func("/mlx5/qp/doorbells", test_doorbells);
    g_test_add_func("/mlx5/qp/bad-contexts", test_bad_contexts);
    g_test_add_func("/mlx5/qp/migration", test_migration);
    g_test_add_func("/mlx5/qp/groups", test_groups);
    g_test_add_func("/mlx5/qp/shared-queue", test_shared_queue);
    g_test_add_func("/mlx5/qp/counters", test_counters);
    g_test_add_func("/mlx5/qp/random", test_random);
    return g_test_run();
}
