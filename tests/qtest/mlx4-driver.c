/*
 * A small driver for mlx4-sim: the probe, regions, and the CQs and EQs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx4-driver.h"
#include "qemu/bswap.h"

#define CMPT_BASE     (UINT64_C(1) << 32)
#define CMPT_PARTS    4
#define FIRST_NUMBER  128 /* above all that the firmware reserves */
#define FIRST_MTT     16
#define FIRST_EQN     4
#define LOG_RING      6
#define LOG_MCG_ENTRY 7
#define KEY_TAG       0x5a

Driver *mlx4_start(const char *properties)
{
    g_autofree char *device = g_strconcat("mlx4-sim", properties, NULL);
    Driver *driver = g_new0(Driver, 1);

    hca_start(&driver->hca, device);
    return driver;
}

void mlx4_free(Driver *driver)
{
    machine_stop(&driver->hca.machine);
    g_free(driver);
}

static void describe_hca(Driver *driver, uint8_t *parameters)
{
    static const RdmaField *const bases[TABLE_COUNT] = {
        [TABLE_QPC] = &mlx4_hca.qpc_base_by_256,
        [TABLE_AUXC] = &mlx4_hca.auxc_base,
        [TABLE_ALTC] = &mlx4_hca.altc_base,
        [TABLE_RDMARC] = &mlx4_hca.rdmarc_base_by_256,
        [TABLE_SRQC] = &mlx4_hca.srqc_base_by_256,
        [TABLE_CQC] = &mlx4_hca.cqc_base_by_256,
        [TABLE_EQC] = &mlx4_hca.eqc_base_by_256,
        [TABLE_DMPT] = &mlx4_hca.dmpt_base,
        [TABLE_MTT] = &mlx4_hca.mtt_base,
        [TABLE_MCG] = &mlx4_hca.mcg_base,
    };

    memset(parameters, 0, mlx4_hca_size);
    for (DriverTable table = 0; table < TABLE_COUNT; table++) {
        rdma_set(parameters, *bases[table],
                 DRIVER_ICM(table) >> bases[table]->low);
    }
    rdma_set(parameters, mlx4_hca.version, 2);
    rdma_set(parameters, mlx4_hca.address_port_check, true);
    rdma_set(parameters, mlx4_hca.windows, true);
    rdma_set(parameters, mlx4_hca.cmpt_base, CMPT_BASE);
    rdma_set(parameters, mlx4_hca.log_qps, DRIVER_LOG_OBJECTS);
    rdma_set(parameters, mlx4_hca.log_srqs, DRIVER_LOG_OBJECTS);
    rdma_set(parameters, mlx4_hca.log_cqs, DRIVER_LOG_OBJECTS);
    rdma_set(parameters, mlx4_hca.log_mpts, DRIVER_LOG_OBJECTS);
    rdma_set(parameters, mlx4_hca.log_eqs, DRIVER_LOG_EQS);
    rdma_set(parameters, mlx4_hca.log_mcgs, DRIVER_LOG_MCGS);
    rdma_set(parameters, mlx4_hca.log_mcg_hash_size, DRIVER_LOG_MCGS - 1);
    rdma_set(parameters, mlx4_hca.log_mcg_entry_size, LOG_MCG_ENTRY);
    rdma_set(parameters, mlx4_hca.cqe_64,
             rdma_get(driver->caps, mlx4_device_caps.cqe_64));
    rdma_set(parameters, mlx4_hca.eqe_64,
             rdma_get(driver->caps, mlx4_device_caps.eqe_64));
}

void mlx4_run_firmware(Driver *driver, uint8_t *parameters)
{
    Hca *hca = &driver->hca;
    uint64_t part;

    RUN(hca, QUERY_FW);
    hca_lend(hca, MELLANOX_MAP_FA, 0,
             rdma_get(hca->reply, mlx4_firmware.pages) * MELLANOX_PAGE_SIZE);
    RUN(hca, RUN_FW);
    RUN(hca, QUERY_DEV_CAP);
    memcpy(driver->caps, hca->reply, sizeof(driver->caps));
    part = MLX4_CMPT_PART *
           rdma_get(driver->caps, mlx4_device_caps.cmpt_entry_size);
    RUN(hca, SET_ICM_SIZE, .in_param = CMPT_BASE + CMPT_PARTS * part);
    hca_lend(hca, MELLANOX_MAP_ICM_AUX, 0, hca->result * MELLANOX_PAGE_SIZE);
    for (DriverTable table = 0; table < TABLE_COUNT; table++) {
        driver->tables[table] = hca_lend(hca, MELLANOX_MAP_ICM,
                                         DRIVER_ICM(table), DRIVER_TABLE_SIZE);
    }
    for (unsigned i = 0; i < CMPT_PARTS; i++) {
        hca_lend(hca, MELLANOX_MAP_ICM, CMPT_BASE + i * part,
                 DRIVER_TABLE_SIZE);
    }
    driver->next_mtt = FIRST_MTT;
    driver->next_number = FIRST_NUMBER;
    describe_hca(driver, parameters);
}

void mlx4_open(Driver *driver)
{
    Hca *hca = &driver->hca;
    uint8_t parameters[mlx4_hca_size];
    uint8_t eq_context[mlx4_eq_context_size];

    mlx4_run_firmware(driver, parameters);
    RUN(hca, INIT_HCA, MAILBOX(parameters));
    RUN(hca, CONF_SPECIAL_QP, .modifier = DRIVER_SPECIAL_QPN);
    for (unsigned port = 1;
         port <= rdma_get(driver->caps, mlx4_device_caps.ports); port++) {
        hca_set_port_info(hca, port, ib_port_info.lid, port);
    }
    mlx4_describe_eq(driver, &driver->eq, FIRST_EQN, LOG_RING, eq_context);
    RUN(hca, SW2HW_EQ, .modifier = FIRST_EQN, MAILBOX(eq_context));
    RUN(hca, MAP_EQ, .modifier = FIRST_EQN, .in_param = UINT64_MAX);
    mlx4_create_cq(driver, &driver->send_cq, LOG_RING);
    mlx4_create_cq(driver, &driver->receive_cq, LOG_RING);
    mlx4_describe_region(driver, &driver->region, DRIVER_REGION_SIZE);
    g_assert_cmphex(mlx4_enable_region(driver, &driver->region), ==,
                    MELLANOX_OK);
}

Driver *mlx4_new(const char *properties)
{
    Driver *driver = mlx4_start(properties);

    mlx4_open(driver);
    return driver;
}

uint64_t mlx4_map_pages(Driver *driver, uint64_t address, size_t size)
{
    uint64_t offset = driver->next_mtt * mellanox_mtt_size;
    unsigned count = DIV_ROUND_UP(size, MELLANOX_PAGE_SIZE);
    g_autofree uint64_t *list = g_new0(uint64_t, count);

    for (unsigned i = 0; i < count; i++) {
        rdma_set(&list[i], mellanox_mtt.address_by_8,
                 (address + i * MELLANOX_PAGE_SIZE) / 8);
        rdma_set(&list[i], mellanox_mtt.present, true);
    }
    qtest_bufwrite(driver->hca.machine.qts, driver->tables[TABLE_MTT] + offset,
                   list, count * mellanox_mtt_size);
    driver->next_mtt += count;
    return offset;
}

void mlx4_ring_doorbell(Driver *driver, unsigned uar, unsigned offset,
                        const uint8_t *doorbell, size_t size)
{
    hca_write_uar(&driver->hca, uar, offset, doorbell, size);
}

/* Returns the offset of its MTTs. */
static uint64_t allocate_ring(Driver *driver, Ring *ring, unsigned log_size,
                              RdmaField large)
{
    *ring = (Ring){
        .size = 1 << log_size,
        .stride = mlx4_cqe_size << rdma_get(driver->caps, large),
    };
    ring->address =
        machine_alloc(&driver->hca.machine, ring->size * ring->stride);
    return mlx4_map_pages(driver, ring->address, ring->size * ring->stride);
}

void mlx4_describe_eq(Driver *driver, Ring *eq, uint32_t eqn, unsigned log_size,
                      uint8_t *context)
{
    memset(context, 0, mlx4_eq_context_size);
    rdma_set(context, mlx4_eq_context.mtt_offset,
             allocate_ring(driver, eq, log_size, mlx4_device_caps.eqe_64));
    rdma_set(context, mlx4_eq_context.log_size, log_size);
    rdma_set(context, mlx4_eq_context.state, MLX4_ARMED);
    rdma_set(context, mlx4_eq_context.vector, eqn);
    eq->number = eqn;
}

void mlx4_describe_cq(Driver *driver, Ring *cq, unsigned log_size,
                      uint8_t *context)
{
    memset(context, 0, mlx4_cq_context_size);
    rdma_set(context, mlx4_cq_context.mtt_offset,
             allocate_ring(driver, cq, log_size, mlx4_device_caps.cqe_64));
    cq->number = driver->next_number++;
    cq->record = machine_alloc(&driver->hca.machine, mellanox_cq_record_size);
    rdma_set(context, mlx4_cq_context.log_size, log_size);
    rdma_set(context, mlx4_cq_context.uar, DRIVER_UAR);
    rdma_set(context, mlx4_cq_context.eqn, driver->eq.number);
    rdma_set(context, mlx4_cq_context.record_address, cq->record);
}

void mlx4_create_cq(Driver *driver, Ring *cq, unsigned log_size)
{
    uint8_t context[mlx4_cq_context_size];

    mlx4_describe_cq(driver, cq, log_size, context);
    RUN(&driver->hca, SW2HW_CQ, .modifier = cq->number, MAILBOX(context));
}

void mlx4_describe_region(Driver *driver, Region *region, size_t size)
{
    static const RdmaField *const flags[] = {
        &mlx4_mpt.region,      &mlx4_mpt.local_read,   &mlx4_mpt.local_write,
        &mlx4_mpt.remote_read, &mlx4_mpt.remote_write, &mlx4_mpt.remote_atomic,
        &mlx4_mpt.bind,
    };
    uint32_t index = driver->next_number++;
    uint8_t *mpt = region->mpt;

    *region = (Region){
        .key = index << MELLANOX_KEY_INDEX_SHIFT | KEY_TAG,
        .start = machine_alloc(&driver->hca.machine, size),
    };
    for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
        rdma_set(mpt, *flags[i], true);
    }
    rdma_set(mpt, mlx4_mpt.key_index, index);
    rdma_set(mpt, mlx4_mpt.key_tag, KEY_TAG);
    rdma_set(mpt, mlx4_mpt.pd, DRIVER_PD);
    rdma_set(mpt, mlx4_mpt.start, region->start);
    rdma_set(mpt, mlx4_mpt.length, size);
    rdma_set(mpt, mlx4_mpt.page_shift, MELLANOX_PAGE_SHIFT);
    rdma_set(mpt, mlx4_mpt.mtt_offset,
             mlx4_map_pages(driver, region->start, size));
}

uint32_t mlx4_mpt_index(const Region *region)
{
    return region->key >> MELLANOX_KEY_INDEX_SHIFT;
}

unsigned mlx4_enable_region(Driver *driver, const Region *region)
{
    return COMMAND(&driver->hca, SW2HW_MPT, .modifier = mlx4_mpt_index(region),
                   MAILBOX(region->mpt));
}

bool mlx4_poll(Driver *driver, Ring *ring)
{
    QTestState *qts = driver->hca.machine.qts;
    uint32_t slot = ring->consumed % ring->size;
    uint8_t record[mellanox_cq_record_size] = {};

    qtest_memread(qts,
                  ring->address + (slot + 1) * ring->stride - mlx4_cqe_size,
                  ring->entry, mlx4_cqe_size);
    if (rdma_get(ring->entry, mlx4_cqe.owner) !=
        !!(ring->consumed & ring->size)) {
        return false;
    }
    ring->consumed++;
    if (ring->record) {
        rdma_set(record, mellanox_cq_record.consumed, ring->consumed);
        qtest_memwrite(qts, ring->record, record, sizeof(record));
    }
    return true;
}

static void expect_entry(Driver *driver, Ring *cq, const Queue *qp,
                         unsigned syndrome, unsigned opcode)
{
    WAIT_FOR(mlx4_poll(driver, cq));
    ASSERT_FIELD(cq->entry, mlx4_cqe.syndrome, syndrome);
    ASSERT_FIELD(cq->entry, mlx4_cqe.opcode, opcode);
    ASSERT_FIELD(cq->entry, mlx4_cqe.qpn, qp->number);
    if (cq == &driver->send_cq || cq == &driver->receive_cq) {
        ASSERT_FIELD(cq->entry, mlx4_cqe.is_send, cq == &driver->send_cq);
    }
}

const uint8_t *mlx4_expect_cqe(Driver *driver, Ring *cq, const Queue *qp,
                               unsigned opcode)
{
    expect_entry(driver, cq, qp, 0, opcode);
    return cq->entry;
}

void mlx4_expect_error(Driver *driver, Ring *cq, const Queue *qp,
                       unsigned syndrome, unsigned vendor_error)
{
    expect_entry(driver, cq, qp, syndrome, MLX4_CQE_ERROR);
    ASSERT_FIELD(cq->entry, mlx4_cqe.vendor_error, vendor_error);
}

void mlx4_update_eq(Driver *driver, const Ring *eq, bool arm)
{
    uint8_t doorbell[mlx4_eq_doorbell_size] = {};

    rdma_set(doorbell, mlx4_eq_doorbell.arm, arm);
    rdma_set(doorbell, mlx4_eq_doorbell.consumed, eq->consumed);
    mlx4_ring_doorbell(driver, eq->number / MLX4_EQS_PER_UAR,
                       MLX4_EQ_DOORBELLS + eq->number % MLX4_EQS_PER_UAR *
                                               MLX4_EQ_DOORBELL_STRIDE,
                       doorbell, sizeof(doorbell));
}

const uint8_t *mlx4_expect_event(Driver *driver, unsigned type)
{
    WAIT_FOR(mlx4_poll(driver, &driver->eq));
    ASSERT_FIELD(driver->eq.entry, mellanox_eqe.type, type);
    mlx4_update_eq(driver, &driver->eq, false);
    return driver->eq.entry;
}

void mlx4_expect_queue_event(Driver *driver, unsigned type, uint32_t number)
{
    ASSERT_FIELD(mlx4_expect_event(driver, type), mellanox_queue_eqe.number,
                 number);
}

void mlx4_arm_cq(Driver *driver, const Ring *cq, unsigned command,
                 unsigned sequence)
{
    uint8_t doorbell[mellanox_cq_doorbell_size] = {};

    rdma_set(doorbell, mellanox_cq_doorbell.sequence, sequence);
    rdma_set(doorbell, mellanox_cq_doorbell.command, command);
    rdma_set(doorbell, mellanox_cq_doorbell.cqn, cq->number);
    rdma_set(doorbell, mellanox_cq_doorbell.consumed, cq->consumed);
    mlx4_ring_doorbell(driver, DRIVER_UAR, MLX4_CQ_DOORBELL, doorbell,
                       sizeof(doorbell));
}
