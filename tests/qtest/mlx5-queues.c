/*
 * QPs and keys for the tests of mlx5-sim.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx5-queues.h"
#include "hw/rdma/mad.h"
#include "qemu/bswap.h"

#define QPC(name) mlx5_qp.name

#define RING_SIZE   (1 << QP_LOG_SIZE)
#define SEND_OFFSET (RING_SIZE * RECEIVE_STRIDE)
#define MTU_1024    3
#define LOG_MESSAGE 20
#define TAG         0x42

void key_describe(Driver *driver, uint8_t *message, Mlx5KeyMode mode)
{
    const RdmaField granted[] = {
        mlx5_mkey.changeable,  mlx5_mkey.local_read,   mlx5_mkey.local_write,
        mlx5_mkey.remote_read, mlx5_mkey.remote_write, mlx5_mkey.remote_atomic,
    };

    for (size_t i = 0; i < ARRAY_SIZE(granted); i++) {
        rdma_set(message, granted[i], true);
    }
    rdma_set(message, mlx5_mkey.mode, mode);
    rdma_set(message, mlx5_mkey.pd, driver->pd);
    rdma_set(message, mlx5_mkey.qpn, MLX5_ANY_QP);
    rdma_set(message, mlx5_mkey.tag, TAG);
    rdma_set(message, mlx5_mkey.page_shift, MELLANOX_PAGE_SHIFT);
}

uint32_t key_create(Driver *driver, const uint8_t *message, size_t size)
{
    ACCEPTED(driver, CREATE_MKEY, .input = message, .input_size = size);
    return mlx5_created_number(driver) << MELLANOX_KEY_INDEX_SHIFT | TAG;
}

uint32_t key_for_all_memory(Driver *driver)
{
    uint8_t message[mlx5_mkey_size] = {};

    key_describe(driver, message, MLX5_KEY_PHYSICAL);
    rdma_set(message, mlx5_mkey.all_addresses, true);
    rdma_set(message, mlx5_mkey.changeable, false);
    return key_create(driver, message, sizeof(message));
}

Driver *driver_with_key(const char *properties, uint32_t *key)
{
    Driver *driver = mlx5_new(properties);

    mlx5_set_port_info(driver, ib_port_info.lid, PORT_LID);
    mlx5_expect_event(driver, &driver->eq, MELLANOX_EVENT_PORT_CHANGE);
    *key = key_for_all_memory(driver);
    return driver;
}

Qp qp_describe(Driver *driver, Mlx5Service service)
{
    Qp qp = { .record = machine_alloc(&driver->machine, sizeof(uint64_t)) };
    const struct {
        RdmaField field;
        uint64_t value;
    } values[] = {
        { QPC(service), service },
        { QPC(migration_state), MELLANOX_PATH_MIGRATED },
        { QPC(pd), driver->pd },
        { QPC(uar), driver->uar },
        { QPC(send_cqn), driver->send_cq.number },
        { QPC(receive_cqn), driver->receive_cq.number },
        { QPC(sq_log_size), QP_LOG_SIZE },
        { QPC(rq_log_size), QP_LOG_SIZE },
        { QPC(rq_log_stride), 1 },
        { QPC(record_address), qp.record },
        { QPC(fast_registration), true },
        { QPC(port), 1 },
        { QPC(dlid), PORT_LID },
        { QPC(qkey), QP_QKEY },
        { QPC(mtu), MTU_1024 },
        { QPC(log_max_message), LOG_MESSAGE },
        { QPC(remote_read), true },
        { QPC(remote_write), true },
    };

    for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
        rdma_set(qp.message, values[i].field, values[i].value);
    }
    qp.address =
        mlx5_list_pages(driver, qp.message + mlx5_qp_size, MELLANOX_PAGE_SIZE);
    return qp;
}

void qp_create(Driver *driver, Qp *qp)
{
    ACCEPTED(driver, CREATE_QP, MAILBOX(qp->message));
    qp->number = mlx5_created_number(driver);
}

void qp_connect(Driver *driver, Qp *qp, uint32_t peer)
{
    rdma_set(qp->message, QPC(remote_qpn), peer);
    ACCEPTED(driver, RST2INIT_QP, .number = qp->number, MAILBOX(qp->message));
    ACCEPTED(driver, INIT2RTR_QP, .number = qp->number, MAILBOX(qp->message));
    ACCEPTED(driver, RTR2RTS_QP, .number = qp->number, MAILBOX(qp->message));
}

Qp qp_open(Driver *driver, Mlx5Service service)
{
    Qp qp = qp_describe(driver, service);

    qp_create(driver, &qp);
    qp_connect(driver, &qp, qp.number);
    return qp;
}

void qp_recover(Driver *driver, Qp *qp)
{
    ACCEPTED(driver, 2RST_QP, .number = qp->number);
    qtest_writeq(driver->machine.qts, qp->record, 0);
    qp->send_blocks = qp->receives = 0;
    qp_connect(driver, qp, rdma_get(qp->message, QPC(remote_qpn)));
}

Wqe qp_begin(const Qp *qp, unsigned opcode, uint32_t immediate)
{
    Wqe wqe = {};
    uint8_t *control = wqe_add(&wqe, mlx5_control_size);

    rdma_set(control, mlx5_control.opcode, opcode);
    rdma_set(control, mlx5_control.index, qp->send_blocks);
    rdma_set(control, mlx5_control.number, qp->number);
    rdma_set(control, mlx5_control.signaled, true);
    rdma_set(control, mlx5_control.immediate, immediate);
    return wqe;
}

void qp_post(Driver *driver, Qp *qp, Wqe *wqe)
{
    QTestState *qts = driver->machine.qts;
    uint8_t doorbell[mlx5_send_doorbell_size] = {};

    if (!rdma_get(wqe->bytes, mlx5_control.units)) {
        rdma_set(wqe->bytes, mlx5_control.units,
                 wqe->size / MELLANOX_SEGMENT_UNIT);
    }
    for (size_t at = 0; at < wqe->size; at += MLX5_SEND_BLOCK) {
        uint64_t slot = qp->send_blocks++ % RING_SIZE;

        qtest_bufwrite(qts, qp->address + SEND_OFFSET + slot * MLX5_SEND_BLOCK,
                       wqe->bytes + at, MLX5_SEND_BLOCK);
    }
    qtest_writel(qts, qp->record + sizeof(uint32_t), bswap32(qp->send_blocks));
    rdma_set(doorbell, mlx5_send_doorbell.number, qp->number);
    mlx5_ring_doorbell(driver, driver->uar, MLX5_SEND_DOORBELLS, doorbell,
                       sizeof(doorbell));
}

void qp_post_receive(Driver *driver, Qp *qp, uint32_t key, uint64_t address,
                     uint32_t size)
{
    QTestState *qts = driver->machine.qts;
    uint64_t slot = qp->receives++ % RING_SIZE;
    Wqe wqe = {};

    wqe_add_data(&wqe, key, address, size);
    wqe_add_data(&wqe, MELLANOX_END_OF_LIST, 0, 0);
    qtest_bufwrite(qts, qp->address + slot * RECEIVE_STRIDE, wqe.bytes,
                   wqe.size);
    qtest_writel(qts, qp->record, bswap32(qp->receives));
}

static const uint8_t *complete(Driver *driver, Qp *qp, Wqe *wqe,
                               Mlx5CqeOpcode opcode)
{
    uint16_t index = qp->send_blocks;
    const uint8_t *cqe;

    qp_post(driver, qp, wqe);
    cqe = mlx5_expect_cqe(driver, &driver->send_cq, opcode);
    ASSERT_FIELD(cqe, mlx5_cqe.qpn, qp->number);
    ASSERT_FIELD(cqe, mlx5_cqe.wqe_counter, index);
    ASSERT_FIELD(cqe, mlx5_cqe.wqe_opcode,
                 rdma_get(wqe->bytes, mlx5_control.opcode));
    return cqe;
}

void qp_run(Driver *driver, Qp *qp, Wqe *wqe)
{
    complete(driver, qp, wqe, MLX5_CQE_REQUESTER);
}

void qp_fail(Driver *driver, Qp *qp, Wqe *wqe, MellanoxSyndrome syndrome,
             const char *reason)
{
    ASSERT_FIELD(complete(driver, qp, wqe, MLX5_CQE_REQUESTER_ERROR),
                 mlx5_cqe.syndrome, syndrome);
    machine_expect(&driver->machine, reason);
    qp_recover(driver, qp);
}
