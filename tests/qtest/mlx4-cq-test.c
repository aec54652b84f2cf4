/*
 * mlx4-sim's completion queues: arming, moderation, resizing and overrun.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx4-driver.h"

typedef struct Fixture {
    Driver *driver;
    Ring cq;
    Queue qp;
} Fixture;

/* A QP that sends to itself, and completes both queues on a CQ of four. */
static void start(Fixture *f, bool ignore_overrun)
{
    uint8_t context[mlx4_cq_context_size];

    f->driver = mlx4_new("");
    mlx4_describe_cq(f->driver, &f->cq, 2, context);
    rdma_set(context, mlx4_cq_context.ignore_overrun, ignore_overrun);
    RUN(&f->driver->hca, SW2HW_CQ, .modifier = f->cq.number, MAILBOX(context));
    mlx4_describe_qp(f->driver, &f->qp, MELLANOX_SERVICE_UC);
    rdma_set(f->qp.context, mlx4_qp_context.send_cqn, f->cq.number);
    rdma_set(f->qp.context, mlx4_qp_context.receive_cqn, f->cq.number);
    mlx4_start_qp(f->driver, &f->qp, &f->qp);
}

static void stop(Fixture *f)
{
    mlx4_free(f->driver);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, stop)

static uint64_t query(Fixture *f, RdmaField field)
{
    RUN(&f->driver->hca, QUERY_CQ, .modifier = f->cq.number);
    return rdma_get(f->driver->hca.reply, field);
}

static void complete(Fixture *f, unsigned count)
{
    uint32_t goal = query(f, mlx4_cq_context.produced) + count;

    for (unsigned i = 0; i < count; i++) {
        mlx4_post_send(f->driver, &f->qp, mlx4_wqe(MELLANOX_WQE_NOP));
    }
    WAIT_FOR(query(f, mlx4_cq_context.produced) == goal);
}

static void consume(Fixture *f, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        mlx4_expect_cqe(f->driver, &f->cq, &f->qp, MELLANOX_WQE_NOP);
    }
}

static void expect_notification(Fixture *f)
{
    mlx4_expect_queue_event(f->driver, MELLANOX_EVENT_COMPLETION, f->cq.number);
}

static void test_arming(void)
{
    g_auto(Fixture) f;

    start(&f, false);
    mlx4_arm_cq(f.driver, &f.cq, MELLANOX_ARM_ANY, 1);
    g_assert_false(mlx4_poll(f.driver, &f.driver->eq));
    complete(&f, 2);
    expect_notification(&f);

    /* The sequence number that has been answered does not arm it again. */
    mlx4_arm_cq(f.driver, &f.cq, MELLANOX_ARM_ANY, 1);
    g_assert_false(mlx4_poll(f.driver, &f.driver->eq));
    /* A new one is answered at once, as entries are waiting. */
    mlx4_arm_cq(f.driver, &f.cq, MELLANOX_ARM_ANY, 2);
    expect_notification(&f);
    g_assert_false(mlx4_poll(f.driver, &f.driver->eq));
}

static void test_solicited(void)
{
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_SEND);
    g_auto(Fixture) f;

    start(&f, false);
    mlx4_arm_cq(f.driver, &f.cq, MELLANOX_ARM_SOLICITED, 1);
    complete(&f, 1);
    g_assert_cmpuint(query(&f, mlx4_cq_context.state), ==,
                     MLX4_ARMED_SOLICITED);
    g_assert_false(mlx4_poll(f.driver, &f.driver->eq));
    rdma_set(wqe.bytes, mlx4_control.solicited, true);
    mlx4_post_receive(f.driver, &f.qp, 0, 1);
    mlx4_post_send(f.driver, &f.qp, wqe);
    expect_notification(&f);
}

static void test_moderation(void)
{
    uint8_t context[mlx4_cq_context_size] = {};
    int64_t began;
    g_auto(Fixture) f;

    start(&f, false);
    rdma_set(context, mlx4_cq_context.moderation_count, 3);
    rdma_set(context, mlx4_cq_context.moderation_period, UINT16_MAX);
    RUN(&f.driver->hca, MODIFY_CQ, .modifier = f.cq.number,
        .op_modifier = MLX4_CQ_MODERATE, MAILBOX(context));
    complete(&f, 1);
    began = g_get_monotonic_time();
    mlx4_arm_cq(f.driver, &f.cq, MELLANOX_ARM_ANY, 1);
    expect_notification(&f);
    g_assert_cmpint(g_get_monotonic_time() - began, >=, UINT16_MAX);
    complete(&f, 2);
    mlx4_arm_cq(f.driver, &f.cq, MELLANOX_ARM_ANY, 2);
    g_assert_true(mlx4_poll(f.driver, &f.driver->eq));
}

static unsigned resize(Fixture *f, unsigned log_size, Ring *ring)
{
    uint8_t context[mlx4_cq_context_size];

    mlx4_describe_cq(f->driver, ring, log_size, context);
    ring->number = f->cq.number;
    ring->record = f->cq.record;
    return COMMAND(&f->driver->hca, MODIFY_CQ, .modifier = f->cq.number,
                   .op_modifier = MLX4_CQ_RESIZE, MAILBOX(context));
}

/* As Linux does when it meets the marker while polling. */
static void test_resize(void)
{
    static const unsigned log_sizes[] = { 3, 2, 4, 2, 3, 2 };
    g_auto(Fixture) f;
    Ring ring;

    start(&f, false);
    for (size_t i = 0; i < ARRAY_SIZE(log_sizes); i++) {
        complete(&f, 3);
        g_assert_cmphex(resize(&f, 1, &ring), ==, MELLANOX_BAD_SIZE);
        g_assert_cmphex(resize(&f, log_sizes[i], &ring), ==, MELLANOX_OK);
        consume(&f, 3);
        g_assert_true(mlx4_poll(f.driver, &f.cq));
        ASSERT_FIELD(f.cq.entry, mlx4_cqe.opcode, MLX4_CQE_RESIZE);
        ring.consumed = f.cq.consumed;
        f.cq = ring;
        for (unsigned slot = 0; slot <= ring.size; slot++) {
            g_assert_false(mlx4_poll(f.driver, &f.cq));
            complete(&f, 1);
            consume(&f, 1);
        }
    }
}

static void test_overrun(void)
{
    const uint8_t *eqe;
    g_auto(Fixture) f;

    start(&f, false);
    complete(&f, f.cq.size);
    mlx4_post_send(f.driver, &f.qp, mlx4_wqe(MELLANOX_WQE_NOP));
    eqe = mlx4_expect_event(f.driver, MELLANOX_EVENT_CQ_ERROR);
    ASSERT_FIELD(eqe, mellanox_queue_eqe.number, f.cq.number);
    ASSERT_FIELD(eqe, mellanox_queue_eqe.syndrome, MELLANOX_CQ_OVERRUN);
    mlx4_expect_queue_event(f.driver, MELLANOX_EVENT_QP_FATAL, f.qp.number);
    machine_expect(&f.driver->hca.machine, "CQ 0x* overran");
    g_assert_cmpuint(query(&f, mlx4_cq_context.status), ==,
                     MELLANOX_OVERFLOWED);
    consume(&f, f.cq.size);
    g_assert_false(mlx4_poll(f.driver, &f.cq));
    RUN(&f.driver->hca, DIAG_RPRT, .op_modifier = MLX4_DIAGNOSTICS_TRANSPORT);
    ASSERT_FIELD(f.driver->hca.reply, mlx4_diagnostics.cq_overruns, 1);
}

static void test_overrun_ignored(void)
{
    g_auto(Fixture) f;

    start(&f, true);
    complete(&f, f.cq.size + 1);
    g_assert_false(mlx4_poll(f.driver, &f.driver->eq));
    f.cq.consumed = f.cq.size;
    consume(&f, 1);
    ASSERT_FIELD(f.cq.entry, mlx4_cqe.wqe_index, f.cq.size);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx4/arming", test_arming);
    g_test_add_func("/mlx4/solicited", test_solicited);
    g_test_add_func("/mlx4/moderation", test_moderation);
    g_test_add_func("/mlx4/resize", test_resize);
    g_test_add_func("/mlx4/overrun", test_overrun);
    g_test_add_func("/mlx4/overrun-ignored", test_overrun_ignored);
    return g_test_run();
}
