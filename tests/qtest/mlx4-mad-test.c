/*
 * MAD_IFC's keys, traps and layouts on mlx4-sim.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mellanox-mad.h"
#include "mlx4-driver.h"

static Driver *driver;
static Queue qps[2];

static Hca *start(void)
{
    driver = mlx4_new("");
    for (unsigned qpn = 0; qpn < ARRAY_SIZE(qps); qpn++) {
        mlx4_describe_qp(driver, &qps[qpn], MELLANOX_SERVICE_MLX);
        qps[qpn].number = DRIVER_SPECIAL_QPN + 2 * qpn;
        mlx4_start_qp(driver, &qps[qpn], NULL);
    }
    RUN(&driver->hca, INIT_PORT, .modifier = 1);
    return &driver->hca;
}

static void stop(void)
{
    mlx4_free(driver);
}

static void receive_trap(unsigned qpn, uint8_t *mad)
{
    mlx4_post_receive(driver, &qps[qpn], 0, ib_grh_size + IB_MAD_SIZE);
    ASSERT_FIELD(
        mlx4_expect_cqe(driver, &driver->receive_cq, &qps[qpn], MLX4_CQE_SEND),
        mlx4_cqe.slid, 0);
    qtest_memread(driver->hca.machine.qts, driver->region.start + ib_grh_size,
                  mad, IB_MAD_SIZE);
}

static void set_capabilities(uint32_t mask)
{
    uint8_t settings[mlx4_port_settings_size] = {};

    rdma_set(settings, mlx4_port_settings.capability_mask, mask);
    RUN(&driver->hca, SET_PORT, .modifier = 1, MAILBOX(settings));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    return mad_run_tests(
        "mlx4", &(MadDriver){ start, stop, receive_trap, set_capabilities });
}
