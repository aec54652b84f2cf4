/*
 * A small driver for mlx4-sim: QPs, SRQs, and a subnet manager's first sweep.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx4-driver.h"
#include "qemu/host-utils.h"

#define RECEIVE_STRIDE 64
#define FIRST_PSN      0xfffffd /* so that PSNs wrap */
#define MTU_1024       3
#define RETRY_FOREVER  7
#define SIGNALED       3

#define QPC(name) mlx4_qp_context.name

static unsigned log_stride(unsigned stride)
{
    return ctz32(stride / MELLANOX_SEGMENT_UNIT);
}

void mlx4_describe_qp(Driver *driver, Queue *qp, MellanoxService service)
{
    Machine *machine = &driver->hca.machine;
    size_t send_size = DRIVER_WQ_SIZE * DRIVER_SEND_STRIDE;
    size_t size = send_size + DRIVER_WQ_SIZE * RECEIVE_STRIDE;
    uint8_t *context = qp->context;

    *qp = (Queue){ .number = driver->next_number++ };
    qp->record = machine_alloc(machine, mellanox_receive_record_size);
    qp->send_address = machine_alloc(machine, size);
    qp->receive_address = qp->send_address + send_size;
    /* The owner bits of the first lap say that nothing is posted. */
    qtest_memset(machine->qts, qp->send_address, 0xff, send_size);
    rdma_set(context, QPC(service), service);
    rdma_set(context, QPC(pd), DRIVER_PD);
    rdma_set(context, QPC(migration_state), MELLANOX_PATH_MIGRATED);
    rdma_set(context, QPC(uar), DRIVER_UAR);
    rdma_set(context, QPC(mtu), MTU_1024);
    rdma_set(context, QPC(log_max_message), 30);
    rdma_set(context, QPC(sq_log_size), DRIVER_LOG_WQ_SIZE);
    rdma_set(context, QPC(rq_log_size), DRIVER_LOG_WQ_SIZE);
    rdma_set(context, QPC(sq_log_stride), log_stride(DRIVER_SEND_STRIDE));
    rdma_set(context, QPC(rq_log_stride), log_stride(RECEIVE_STRIDE));
    rdma_set(context, QPC(mtt_offset),
             mlx4_map_pages(driver, qp->send_address, size));
    rdma_set(context, QPC(record_address), qp->record);
    rdma_set(context, QPC(send_cqn), driver->send_cq.number);
    rdma_set(context, QPC(receive_cqn), driver->receive_cq.number);
    rdma_set(context, QPC(qkey), DRIVER_QKEY);
    rdma_set(context, QPC(send_psn), FIRST_PSN);
    rdma_set(context, QPC(receive_psn), FIRST_PSN);
    rdma_set(context, QPC(remote_read), true);
    rdma_set(context, QPC(remote_write), true);
    rdma_set(context, QPC(remote_atomic), true);
    rdma_set(context, QPC(log_reads_in), 2);
    rdma_set(context, QPC(log_reads_out), 2);
    rdma_set(context, QPC(min_rnr_timer), 1);
    rdma_set(context, QPC(rnr_retry), RETRY_FOREVER);
}

void mlx4_use_srq(Queue *qp, const Queue *srq)
{
    rdma_set(qp->context, QPC(has_srq), true);
    rdma_set(qp->context, QPC(srqn), srq->number);
}

unsigned mlx4_modify_qp(Driver *driver, Queue *qp, MellanoxOpcode transition)
{
    return hca_execute(&driver->hca, &(Command){ .opcode = transition,
                                                 .modifier = qp->number,
                                                 MAILBOX(qp->context) });
}

void mlx4_start_qp(Driver *driver, Queue *qp, const Queue *peer)
{
    static const MellanoxOpcode steps[] = { MELLANOX_RST2INIT_QP,
                                            MELLANOX_INIT2RTR_QP,
                                            MELLANOX_RTR2RTS_QP };

    if (peer) {
        rdma_set(qp->context, QPC(remote_qpn), peer->number);
        rdma_set(qp->context, QPC(dlid),
                 1 + rdma_get(peer->context, QPC(port_index)));
    }
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        g_assert_cmphex(mlx4_modify_qp(driver, qp, steps[i]), ==, MELLANOX_OK);
    }
}

void mlx4_connect(Driver *driver, Queue *a, Queue *b)
{
    mlx4_start_qp(driver, a, b);
    mlx4_start_qp(driver, b, a);
}

void mlx4_create_pair(Driver *driver, Queue *a, Queue *b,
                      MellanoxService service)
{
    mlx4_describe_qp(driver, a, service);
    mlx4_describe_qp(driver, b, service);
    mlx4_connect(driver, a, b);
}

MellanoxQpState mlx4_query_qp(Driver *driver, const Queue *qp)
{
    RUN(&driver->hca, QUERY_QP, .modifier = qp->number);
    return rdma_get(driver->hca.reply, QPC(state));
}

void mlx4_create_srq(Driver *driver, Queue *srq, const Ring *cq)
{
    Machine *machine = &driver->hca.machine;
    size_t size = DRIVER_WQ_SIZE * RECEIVE_STRIDE;
    uint8_t *context = srq->context;

    *srq = (Queue){ .number = driver->next_number++ };
    srq->record = machine_alloc(machine, mellanox_receive_record_size);
    srq->receive_address = machine_alloc(machine, size);
    rdma_set(context, mlx4_srq_context.srqn, srq->number);
    rdma_set(context, mlx4_srq_context.log_size, DRIVER_LOG_WQ_SIZE);
    rdma_set(context, mlx4_srq_context.log_stride, log_stride(RECEIVE_STRIDE));
    rdma_set(context, mlx4_srq_context.pd, DRIVER_PD);
    rdma_set(context, mlx4_srq_context.cqn, cq ? cq->number : 0);
    rdma_set(context, mlx4_srq_context.record_address, srq->record);
    rdma_set(context, mlx4_srq_context.mtt_offset,
             mlx4_map_pages(driver, srq->receive_address, size));
    RUN(&driver->hca, SW2HW_SRQ, .modifier = srq->number,
        MAILBOX(srq->context));
}

Wqe mlx4_wqe(MellanoxSendOpcode opcode)
{
    Wqe wqe = {};
    uint8_t *control = wqe_add(&wqe, mlx4_control_size);

    rdma_set(control, mlx4_control.opcode, opcode);
    rdma_set(control, mlx4_control.signaled, SIGNALED);
    return wqe;
}

static void add_own(Driver *driver, Wqe *wqe, uint32_t offset, uint32_t size)
{
    wqe_add_data(wqe, driver->region.key, driver->region.start + offset, size);
}

Wqe mlx4_send_wqe(Driver *driver, uint32_t offset, uint32_t size)
{
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_SEND);

    add_own(driver, &wqe, offset, size);
    return wqe;
}

Wqe mlx4_rdma_wqe(Driver *driver, MellanoxSendOpcode opcode, uint32_t key,
                  uint64_t address, uint32_t offset, uint32_t size)
{
    Wqe wqe = mlx4_wqe(opcode);

    wqe_add_remote(&wqe, key, address);
    add_own(driver, &wqe, offset, size);
    return wqe;
}

/* The first slot, with the owner bit, is written last. */
void mlx4_write_send(Driver *driver, Queue *qp, Wqe wqe)
{
    unsigned slots = MAX(DIV_ROUND_UP(wqe.size, DRIVER_SEND_STRIDE), 1);

    rdma_set(wqe.bytes, mlx4_control.units, wqe.size / MELLANOX_SEGMENT_UNIT);
    rdma_set(wqe.bytes, mlx4_control.owner, !!(qp->sent & DRIVER_WQ_SIZE));
    for (unsigned i = slots; i--;) {
        qtest_bufwrite(driver->hca.machine.qts,
                       qp->send_address +
                           (qp->sent + i) % DRIVER_WQ_SIZE * DRIVER_SEND_STRIDE,
                       wqe.bytes + i * DRIVER_SEND_STRIDE, DRIVER_SEND_STRIDE);
    }
    qp->sent += slots;
}

void mlx4_ring_send(Driver *driver, uint32_t qpn, unsigned uar)
{
    uint8_t doorbell[mlx4_send_doorbell_size] = {};

    rdma_set(doorbell, mlx4_send_doorbell.qpn, qpn);
    mlx4_ring_doorbell(driver, uar, MLX4_SEND_DOORBELL, doorbell,
                       sizeof(doorbell));
}

void mlx4_post_send(Driver *driver, Queue *qp, Wqe wqe)
{
    mlx4_write_send(driver, qp, wqe);
    mlx4_ring_send(driver, qp->number, DRIVER_UAR);
}

static void post_at(Driver *driver, Queue *queue, unsigned index, Wqe *wqe)
{
    QTestState *qts = driver->hca.machine.qts;
    uint8_t record[mellanox_receive_record_size] = {};

    wqe_add_data(wqe, MELLANOX_END_OF_LIST, 0, 0);
    qtest_bufwrite(qts, queue->receive_address + index * RECEIVE_STRIDE,
                   wqe->bytes, RECEIVE_STRIDE);
    rdma_set(record, mellanox_receive_record.posted, ++queue->posted);
    qtest_memwrite(qts, queue->record, record, sizeof(record));
}

void mlx4_post_scatter(Driver *driver, Queue *qp, Wqe list)
{
    post_at(driver, qp, qp->posted % DRIVER_WQ_SIZE, &list);
}

void mlx4_post_receive(Driver *driver, Queue *qp, uint32_t offset,
                       uint32_t size)
{
    Wqe list = {};

    add_own(driver, &list, offset, size);
    mlx4_post_scatter(driver, qp, list);
}

uint16_t mlx4_post_shared(Driver *driver, Queue *srq, uint32_t offset,
                          uint32_t size)
{
    uint16_t index = -srq->posted % DRIVER_WQ_SIZE;
    Wqe wqe = {};

    rdma_set(wqe_add(&wqe, mellanox_srq_link_size),
             mellanox_srq_link.next_index, (index - 1U) % DRIVER_WQ_SIZE);
    add_own(driver, &wqe, offset, size);
    post_at(driver, srq, index, &wqe);
    return index;
}

static Wqe smp_wqe(Driver *driver)
{
    enum {
        DETH = 8,
        HEADERS = ib_lrh_size + ib_bth_size + DETH
    };
    static const uint8_t icrc[IB_ICRC_SIZE];
    Wqe wqe = mlx4_wqe(MELLANOX_WQE_SEND);
    uint8_t headers[HEADERS] = {};

    rdma_set(wqe.bytes, mlx4_control.keep_slid, true);
    rdma_set(headers, ib_lrh.vl, IB_VL_MANAGEMENT);
    rdma_set(headers, ib_lrh.next_header, IB_NEXT_BTH);
    rdma_set(headers, ib_lrh.dlid, IB_LID_PERMISSIVE);
    rdma_set(headers, ib_lrh.slid, IB_LID_PERMISSIVE);
    rdma_set(headers, ib_lrh.words, (HEADERS + IB_MAD_SIZE + IB_ICRC_SIZE) / 4);
    rdma_set(headers + ib_lrh_size, ib_bth.opcode,
             IB_SERVICE_UD | IB_SEND_ONLY);
    rdma_set(headers + ib_lrh_size, ib_bth.pkey, IB_PKEY_DEFAULT);
    wqe_add_inline(&wqe, headers, sizeof(headers));
    add_own(driver, &wqe, 0, IB_MAD_SIZE);
    wqe_add_inline(&wqe, icrc, sizeof(icrc));
    return wqe;
}

/* An SMP through QP 0 to the switch; @data is the attribute, both ways. */
static void switch_smp(Driver *driver, Queue *smi, unsigned method,
                       unsigned attribute, uint32_t modifier, uint8_t *data)
{
    QTestState *qts = driver->hca.machine.qts;
    uint8_t mad[IB_MAD_SIZE] = {};

    hca_prepare_smp(mad, method, attribute, modifier,
                    smi->number - DRIVER_SPECIAL_QPN + 1);
    memcpy(mad + IB_MAD_DATA, data, IB_SMP_DATA_SIZE);
    qtest_bufwrite(qts, driver->region.start, mad, sizeof(mad));
    mlx4_post_receive(driver, smi, IB_MAD_SIZE, ib_grh_size + IB_MAD_SIZE);
    mlx4_post_send(driver, smi, smp_wqe(driver));
    mlx4_expect_cqe(driver, &driver->send_cq, smi, MELLANOX_WQE_SEND);
    mlx4_expect_cqe(driver, &driver->receive_cq, smi, MLX4_CQE_SEND);
    qtest_bufread(qts, driver->region.start + IB_MAD_SIZE + ib_grh_size, mad,
                  sizeof(mad));
    ASSERT_FIELD(mad, ib_mad.method, IB_METHOD_GET_RESPONSE);
    ASSERT_FIELD(mad, ib_mad.status, IB_MAD_OK);
    memcpy(data, mad + IB_MAD_DATA, IB_SMP_DATA_SIZE);
}

static bool link_is_up(Driver *driver, unsigned port)
{
    RUN(&driver->hca, QUERY_PORT, .modifier = port);
    return rdma_get(driver->hca.reply, mlx4_port.link_up);
}

unsigned mlx4_activate_port(Driver *driver, unsigned port, unsigned lid)
{
    Queue *smi = &driver->smi;
    uint8_t node[IB_SMP_DATA_SIZE] = {};
    const uint8_t *eqe;

    mlx4_describe_qp(driver, smi, MELLANOX_SERVICE_MLX);
    smi->number = DRIVER_SPECIAL_QPN + port - 1;
    RUN(&driver->hca, 2RST_QP, .modifier = smi->number);
    mlx4_start_qp(driver, smi, NULL);
    RUN(&driver->hca, INIT_PORT, .modifier = port);
    WAIT_FOR(link_is_up(driver, port));
    switch_smp(driver, smi, IB_METHOD_GET, IB_SMP_NODE_INFO, 0, node);
    ASSERT_FIELD(node, ib_node_info.type, IB_NODE_SWITCH);
    for (IbPortState state = IB_PORT_ARMED; state <= IB_PORT_ACTIVE; state++) {
        uint8_t info[IB_SMP_DATA_SIZE] = {};

        rdma_set(info, ib_port_info.state, state);
        switch_smp(driver, smi, IB_METHOD_SET, IB_SMP_PORT_INFO,
                   rdma_get(node, ib_node_info.local_port), info);
        hca_set_port_info(&driver->hca, port, ib_port_info.state, state);
    }
    eqe = mlx4_expect_event(driver, MELLANOX_EVENT_PORT_CHANGE);
    ASSERT_FIELD(eqe, mellanox_port_eqe.subtype, MELLANOX_PORT_ACTIVE);
    ASSERT_FIELD(eqe, mellanox_port_eqe.port, port);
    hca_set_port_info(&driver->hca, port, ib_port_info.lid, lid);
    return rdma_get(node, ib_node_info.local_port);
}

void mlx4_set_routes(Driver *driver, const uint8_t *ports, unsigned last_lid)
{
    uint8_t routes[IB_SMP_DATA_SIZE] = {};
    uint8_t info[IB_SMP_DATA_SIZE] = {};

    memcpy(routes, ports, last_lid + 1);
    rdma_set(info, ib_switch_info.linear_top, last_lid);
    switch_smp(driver, &driver->smi, IB_METHOD_SET, IB_SMP_SWITCH_INFO, 0,
               info);
    switch_smp(driver, &driver->smi, IB_METHOD_SET, IB_SMP_LINEAR_FORWARDING, 0,
               routes);
}

void mlx4_activate_fabric(Driver **drivers, size_t count)
{
    uint8_t routes[IB_SMP_DATA_SIZE] = {};
    Driver *driver = NULL;
    unsigned lid = 0;

    for (size_t i = 0; i < count; i++) {
        driver = drivers[i];
        for (unsigned port = 1;
             port <= rdma_get(driver->caps, mlx4_device_caps.ports); port++) {
            lid++;
            routes[lid] = mlx4_activate_port(driver, port, lid);
        }
    }
    mlx4_set_routes(driver, routes, lid);
}

void mlx4_activate_ports(Driver *driver)
{
    mlx4_activate_fabric(&driver, 1);
}
