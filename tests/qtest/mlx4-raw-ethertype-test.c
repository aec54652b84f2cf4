/*
 * Raw Ethertype QPs, driven as by the 2008 patch that added them to mlx4.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx4-driver.h"
#include "qemu/bitops.h"
#include "qemu/bswap.h"
#include "tool.h"

#define FIRST_RAW_QPN (DRIVER_SPECIAL_QPN + 4)
#define HEADERS       12 /* the LRH, and the raw header with the Ethertype */
#define ETHERTYPE     0x88b5
#define SL            5
#define LOG_LIMIT     11
#define ROOM          0x1000 /* the offset and the size of the receive buffer */
#define ODD_SIZE      61

static void allow_raw_qps(Driver *driver)
{
    RUN(&driver->hca, CONF_SPECIAL_QP, .modifier = DRIVER_SPECIAL_QPN,
        .op_modifier = MLX4_WITH_RAW_QPS);
}

static void describe_raw_qp(Driver *driver, Queue *qp, unsigned port)
{
    mlx4_describe_qp(driver, qp, MELLANOX_SERVICE_MLX);
    qp->number = FIRST_RAW_QPN + port - 1;
    rdma_set(qp->context, mlx4_qp_context.log_max_message, LOG_LIMIT);
}

static void start_raw_qp(Driver *driver, Queue *qp, unsigned port)
{
    describe_raw_qp(driver, qp, port);
    mlx4_start_qp(driver, qp, NULL);
}

static void expect_no_raw_qp(Driver *driver, unsigned port, const char *why)
{
    Queue qp;

    describe_raw_qp(driver, &qp, port);
    g_assert_cmphex(mlx4_modify_qp(driver, &qp, MELLANOX_RST2INIT_QP), ==,
                    MELLANOX_BAD_PARAM);
    machine_expect(&driver->hca.machine, why);
}

/* Written out by hand, to check the layouts that the model uses. */
static GByteArray *packet_new(uint8_t slid, uint8_t dlid, size_t size)
{
    size_t words = DIV_ROUND_UP(HEADERS + size, 4);
    const uint8_t headers[HEADERS] = {
        0, SL << 4, 0, dlid, words >> 8,     words,
        0, slid,    0, 0,    ETHERTYPE >> 8, ETHERTYPE & 0xff,
    };
    GByteArray *packet = g_byte_array_new();

    g_byte_array_append(packet, headers, HEADERS);
    for (size_t i = 0; packet->len < words * 4; i++) {
        g_byte_array_append(packet, &(uint8_t){ i < size ? 1 + i % 251 : 0 },
                            1);
    }
    return packet;
}

/* The driver gives no SLID, no padding and no place for an ICRC. */
static Wqe raw_wqe(Driver *driver, uint8_t dlid, size_t size)
{
    g_autoptr(GByteArray) packet = packet_new(0, dlid, size);
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_SEND);

    rdma_set(wqe.bytes, mlx4_control.omit_icrc, true);
    wqe_add_inline(&wqe, packet->data, HEADERS);
    if (size) {
        qtest_bufwrite(driver->hca.machine.qts, driver->region.start,
                       packet->data + HEADERS, size);
        wqe_add_data(&wqe, driver->region.key, driver->region.start, size);
    }
    return wqe;
}

typedef struct End {
    Driver *driver;
    Queue qp;
    uint8_t lid;
} End;

static void send_packet(End *from, uint8_t dlid, size_t size)
{
    Driver *driver = from->driver;

    mlx4_post_send(driver, &from->qp, raw_wqe(driver, dlid, size));
    mlx4_expect_cqe(driver, &driver->send_cq, &from->qp, MELLANOX_WQE_SEND);
}

static void pass_packet(End *from, End *to, size_t size)
{
    g_autoptr(GByteArray) packet = packet_new(from->lid, to->lid, size);
    Driver *driver = to->driver;
    uint8_t received[ROOM];
    const uint8_t *cqe;

    mlx4_post_receive(driver, &to->qp, ROOM, ROOM);
    send_packet(from, to->lid, size);
    cqe = mlx4_expect_cqe(driver, &driver->receive_cq, &to->qp, MLX4_CQE_SEND);
    ASSERT_FIELD(cqe, mlx4_cqe.slid, from->lid);
    ASSERT_FIELD(cqe, mlx4_cqe.sl, SL);
    qtest_bufread(driver->hca.machine.qts, driver->region.start + ROOM,
                  received, ROOM);
    g_assert_cmpmem(received, rdma_get(cqe, mlx4_cqe.byte_count), packet->data,
                    packet->len);
}

/* An ERF header ends in the length on the wire, which has only the VCRC more.
 */
static void check_capture(const char *path, size_t size)
{
    g_autoptr(GByteArray) packet = packet_new(1, 2, size);
    g_autofree char *contents = NULL;
    const char *found;
    size_t length;

    g_assert_true(g_file_get_contents(path, &contents, &length, NULL));
    found = memmem(contents, length, packet->data, packet->len);
    g_assert_nonnull(found);
    g_assert_cmpuint(lduw_be_p(found - 2), ==, packet->len + IB_VCRC_SIZE);
}

static void test_two_adapters(void)
{
    static const size_t sizes[] = { 0, 1, 4, ODD_SIZE,
                                    BIT(LOG_LIMIT) - HEADERS };
    g_autofree char *folder = g_dir_make_tmp("rdmasim-qtest-XXXXXX", NULL);
    g_autofree char *file = g_build_filename(folder, "capture", NULL);
    g_autofree char *joined = g_strdup_printf(",fabric=%s/fabric", folder);
    GPid fabric = tool_start(folder, "fabric fabric");
    GPid capture =
        tool_start(folder, "capture --fabric fabric -o capture --ready-fd 1");
    Driver *drivers[] = { mlx4_new(joined), mlx4_new(joined) };
    End ends[] = { { drivers[0], .lid = 1 }, { drivers[1], .lid = 2 } };

    mlx4_activate_fabric(drivers, ARRAY_SIZE(drivers));
    for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
        allow_raw_qps(drivers[i]);
        start_raw_qp(drivers[i], &ends[i].qp, 1);
    }
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        pass_packet(&ends[0], &ends[1], sizes[i]);
        pass_packet(&ends[1], &ends[0], sizes[i]);
    }
    tool_end(capture, SIGTERM);
    check_capture(file, ODD_SIZE);
    mlx4_free(drivers[0]);
    mlx4_free(drivers[1]);
    tool_end(fabric, SIGTERM);
    unlink(file);
    rmdir(folder);
}

static void test_one_for_each_port(void)
{
    g_autoptr(Driver) driver = mlx4_new(",ports=2");
    End first = { driver, .lid = 1 };
    End second = { driver, .lid = 2 };

    ASSERT_FIELD(driver->caps, mlx4_device_caps.raw_ethertype, true);
    mlx4_activate_ports(driver);
    expect_no_raw_qp(driver, 1, "put the 4 special QPs");
    allow_raw_qps(driver);
    expect_no_raw_qp(driver, 3, "put the 6 special QPs");
    start_raw_qp(driver, &first.qp, 1);
    start_raw_qp(driver, &second.qp, 2);
    pass_packet(&first, &second, ODD_SIZE);
    pass_packet(&second, &first, ODD_SIZE);
    pass_packet(&first, &first, ODD_SIZE);

    mlx4_post_send(driver, &first.qp, raw_wqe(driver, 2, BIT(LOG_LIMIT) + 1));
    mlx4_expect_error(driver, &driver->send_cq, &first.qp,
                      MELLANOX_LOCAL_LENGTH_ERR, 0);

    /* The patch gives the modifier at teardown too. */
    RUN(&driver->hca, 2RST_QP, .modifier = first.qp.number);
    RUN(&driver->hca, 2RST_QP, .modifier = second.qp.number);
    RUN(&driver->hca, CONF_SPECIAL_QP, .op_modifier = MLX4_WITH_RAW_QPS);
}

static void test_capability_off(void)
{
    g_autoptr(Driver) driver = mlx4_new(",caps-off=raw-ethertype");

    ASSERT_FIELD(driver->caps, mlx4_device_caps.raw_ethertype, false);
    REFUSED(BAD_PARAM, &driver->hca, CONF_SPECIAL_QP,
            .modifier = DRIVER_SPECIAL_QPN, .op_modifier = MLX4_WITH_RAW_QPS);
    machine_expect(&driver->hca.machine, "does not advertise raw Ethertype");
    expect_no_raw_qp(driver, 1, "put the 4 special QPs");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx4/raw-ethertype/two-adapters", test_two_adapters);
    g_test_add_func("/mlx4/raw-ethertype/ports", test_one_for_each_port);
    g_test_add_func("/mlx4/raw-ethertype/off", test_capability_off);
    return g_test_run();
}
