/*
 * Starting nes-sim: registers, rings, commands and the NIC's queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "nes-driver.h"
#include "qemu/bswap.h"

#define FULL_RESET     0x0d
#define SIZE_CODE_32   1
#define CQ_SIZE        128
#define VALID          0x80 /* in an entry's last byte */
#define COMMAND_COOKIE UINT64_C(0xffff888012345678)

uint32_t read_register(Driver *driver, NesRegister offset)
{
    return qpci_io_readl(driver->machine.device, driver->registers, offset);
}

void write_register(Driver *driver, NesRegister offset, uint32_t value)
{
    qpci_io_writel(driver->machine.device, driver->registers, offset, value);
}

uint32_t read_indexed(Driver *driver, uint32_t index)
{
    write_register(driver, NES_INDEX, index);
    return read_register(driver, NES_INDEXED_DATA);
}

void write_indexed(Driver *driver, uint32_t index, uint32_t value)
{
    write_register(driver, NES_INDEX, index);
    write_register(driver, NES_INDEXED_DATA, value);
}

bool driver_enable_pau(Driver *driver)
{
    write_indexed(driver, NES_GPR2, NES_GPR_ENABLE_PAU);
    write_indexed(driver, NES_GPR_TRIGGER, 1);
    return !read_indexed(driver, NES_GPR2);
}

Ring ring_new(Driver *driver, uint32_t number, uint32_t size, uint32_t stride)
{
    return (Ring){
        .number = number,
        .address = machine_alloc(&driver->machine, (size_t)size * stride),
        .size = size,
        .stride = stride,
    };
}

static uint64_t next_slot(const Ring *ring)
{
    return ring->address + (uint64_t)(ring->count % ring->size) * ring->stride;
}

void ring_write(Driver *driver, Ring *ring, const Wqe *wqe)
{
    qtest_memwrite(driver->machine.qts, next_slot(ring), wqe, ring->stride);
    ring->count++;
}

void ring_doorbell(Driver *driver, const Ring *ring, bool send, unsigned count)
{
    uint8_t doorbell[nes_wq_doorbell_size] = { 0 };

    rdma_set(doorbell, nes_wq_doorbell.qp, ring->number);
    rdma_set(doorbell, nes_wq_doorbell.send, send);
    rdma_set(doorbell, nes_wq_doorbell.count, count);
    write_register(driver, NES_WQ_DOORBELL, ldl_le_p(doorbell));
}

bool ring_take(Driver *driver, Ring *ring)
{
    QTestState *qts = driver->machine.qts;
    uint64_t slot = next_slot(ring);

    if (!(qtest_readb(qts, slot + ring->stride - 1) & VALID)) {
        return false;
    }
    qtest_memread(qts, slot, ring->entry, ring->stride);
    qtest_writeb(qts, slot + ring->stride - 1, 0);
    ring->count++;
    return true;
}

static void ring_cq(Driver *driver, const Ring *cq, RdmaField field)
{
    uint8_t doorbell[nes_cq_doorbell_size] = { 0 };

    rdma_set(doorbell, nes_cq_doorbell.cq, cq->number);
    rdma_set(doorbell, field, 1);
    write_register(driver, NES_CQ_DOORBELL, ldl_le_p(doorbell));
}

const uint8_t *wait_for_cqe(Driver *driver, Ring *cq)
{
    WAIT_FOR(ring_take(driver, cq));
    ring_cq(driver, cq, nes_cq_doorbell.consumed);
    return cq->entry;
}

void arm_cq(Driver *driver, const Ring *cq)
{
    ring_cq(driver, cq, nes_cq_doorbell.arm);
}

Wqe command_new(NesOpcode opcode)
{
    Wqe command = { 0 };

    rdma_set(&command, nes_command.opcode, opcode);
    if (opcode == NES_DOWNLOAD_SEGMENT) {
        rdma_set(&command, nes_command.download_cookie, COMMAND_COOKIE);
    } else {
        rdma_set(&command, nes_command.cookie, COMMAND_COOKIE);
    }
    return command;
}

void command_post(Driver *driver, Wqe command)
{
    ring_write(driver, &driver->control, &command);
    ring_doorbell(driver, &driver->control, true, 1);
}

NesStatus command_wait(Driver *driver)
{
    const uint8_t *cqe = wait_for_cqe(driver, &driver->control_cq);
    NesStatus status = rdma_get(cqe, nes_cqe.minor_code);

    ASSERT_FIELD(cqe, nes_cqe.cookie, COMMAND_COOKIE);
    ASSERT_FIELD(cqe, nes_cqe.major_code, status ? NES_COMMAND_FAILED : 0);
    return status;
}

NesStatus command_try(Driver *driver, Wqe command)
{
    command_post(driver, command);
    return command_wait(driver);
}

void command_run(Driver *driver, Wqe command)
{
    g_assert_cmpint(command_try(driver, command), ==, NES_OK);
}

Wqe cq_command(NesOpcode opcode, const Ring *cq)
{
    Wqe command = command_new(opcode);

    rdma_set(&command, nes_cq_command.cq, cq->number);
    rdma_set(&command, nes_cq_command.entries, cq->size);
    rdma_set(&command, nes_cq_command.address, cq->address);
    rdma_set(&command, nes_cq_command.event_cookie, cq->address);
    rdma_set(&command, nes_cq_command.has_ceq, true);
    if (cq->number >= DRIVER_FIRST_QUEUE) {
        rdma_set(&command, nes_cq_command.check_overflow, true);
        rdma_set(&command, nes_cq_command.needs_acknowledge, true);
        rdma_set(&command, nes_cq_command.doorbell_pd, DRIVER_PD);
    }
    return command;
}

Wqe eq_command(NesOpcode opcode, const Ring *eq)
{
    Wqe command = command_new(opcode);

    rdma_set(&command, nes_eq_command.entries, eq->size);
    rdma_set(&command, nes_eq_command.address, eq->address);
    return command;
}

Wqe qp_command(NesOpcode opcode, NesQpType type, uint32_t number)
{
    Wqe command = command_new(opcode);

    rdma_set(&command, nes_qp_command.type, type);
    rdma_set(&command, nes_qp_command.qp, number);
    return command;
}

Wqe stag_command(uint32_t stag, uint64_t start, uint32_t length)
{
    Wqe command = command_new(NES_REGISTER_STAG);

    rdma_set(&command, nes_stag_command.virtual_addresses, true);
    rdma_set(&command, nes_stag_command.region, true);
    rdma_set(&command, nes_stag_command.rights, DRIVER_ALL_RIGHTS);
    rdma_set(&command, nes_stag_command.remote_access, true);
    rdma_set(&command, nes_stag_command.pd, DRIVER_PD);
    rdma_set(&command, nes_stag_command.stag, stag);
    rdma_set(&command, nes_stag_command.start, start);
    rdma_set(&command, nes_stag_command.address, start);
    rdma_set(&command, nes_stag_command.length, length);
    return command;
}

static uint64_t write_context(Driver *driver, const Ring *sq, const Ring *rq)
{
    uint8_t context[nes_nic_context_size] = { 0 };
    uint64_t address = machine_alloc(&driver->machine, sizeof(context));

    rdma_set(context, nes_nic_context.sq_size, SIZE_CODE_32);
    rdma_set(context, nes_nic_context.sq, sq->address);
    rdma_set(context, nes_nic_context.rq_size, SIZE_CODE_32);
    rdma_set(context, nes_nic_context.rq, rq ? rq->address : 0);
    qtest_memwrite(driver->machine.qts, address, context, sizeof(context));
    return address;
}

void driver_probe(Driver *driver)
{
    write_register(driver, NES_RESET, FULL_RESET);
    g_assert_true(read_register(driver, NES_RESET) & NES_RESET_DONE);
    g_assert_cmphex(read_indexed(driver, NES_QUEUES_READY), ==, 0);
    driver->control = ring_new(driver, 0, DRIVER_WQ_SIZE, NES_COMMAND_SIZE);
    driver->control_cq = ring_new(driver, 0, CQ_SIZE, nes_cqe_size);
    driver->ceq = ring_new(driver, 0, CQ_SIZE, nes_ceqe_size);
    driver->aeq = ring_new(driver, 0, CQ_SIZE, nes_aeqe_size);
    write_indexed(driver, NES_CQP_CONTEXT_HIGH, 0);
    write_indexed(driver, NES_CQP_CONTEXT_LOW,
                  write_context(driver, &driver->control, NULL));
    g_assert_cmphex(read_indexed(driver, NES_QUEUES_READY), ==, NES_READY_CQP);

    command_post(driver, cq_command(NES_CREATE_CQ, &driver->control_cq));
    g_assert_false(ring_take(driver, &driver->control_cq));
    command_run(driver, eq_command(NES_CREATE_CEQ, &driver->ceq));
    command_run(driver, eq_command(NES_CREATE_AEQ, &driver->aeq));
    g_assert_cmphex(read_indexed(driver, NES_QUEUES_READY), ==,
                    NES_READY_CQP | NES_READY_CQ | NES_READY_CEQ |
                        NES_READY_AEQ);
}

static void create_nic(Driver *driver, Nic *nic, uint32_t number)
{
    Wqe command = qp_command(NES_CREATE_QP, NES_QP_NIC, number);

    *nic = (Nic){
        .sq = ring_new(driver, number, DRIVER_WQ_SIZE, NES_NIC_WQE_SIZE),
        .rq = ring_new(driver, number, DRIVER_WQ_SIZE, NES_NIC_WQE_SIZE),
        .cq = ring_new(driver, number, CQ_SIZE, nes_nic_cqe_size),
        .buffers = machine_alloc(&driver->machine,
                                 (size_t)DRIVER_WQ_SIZE * DRIVER_FRAME_ROOM),
    };
    command_run(driver, cq_command(NES_CREATE_CQ, &nic->cq));
    rdma_set(&command, nes_qp_command.context,
             write_context(driver, &nic->sq, &nic->rq));
    command_run(driver, command);
    for (size_t i = 0; i < DRIVER_WQ_SIZE - 1; i++) {
        Wqe wqe = { 0 };

        stw_le_p(wqe.bytes + nes_nic_receive.lengths.offset, DRIVER_FRAME_ROOM);
        stq_le_p(wqe.bytes + nes_nic_receive.addresses.offset,
                 nic->buffers + i * DRIVER_FRAME_ROOM);
        ring_write(driver, &nic->rq, &wqe);
    }
    ring_doorbell(driver, &nic->rq, false, nic->rq.count);
}

const uint8_t *nic_receive(Driver *driver, Nic *nic)
{
    const uint8_t *cqe = wait_for_cqe(driver, &nic->cq);

    ASSERT_FIELD(cqe, nes_nic_cqe.send, false);
    nic->frame = nic->buffers + (uint64_t)nic->received++ * DRIVER_FRAME_ROOM;
    return cqe;
}

void accelerate_port(Driver *driver, uint16_t port)
{
    Wqe command = command_new(NES_MANAGE_APBVT);

    rdma_set(&command, nes_apbvt.add, true);
    rdma_set(&command, nes_apbvt.port, port);
    command_run(driver, command);
}

static void open_interface(Driver *driver)
{
    Wqe arp = command_new(NES_MANAGE_ARP_CACHE);

    create_nic(driver, &driver->nic, DRIVER_NIC);
    for (unsigned i = 0; i < DRIVER_MANAGERS; i++) {
        create_nic(driver, &driver->managers[i], DRIVER_MANAGEMENT + i);
    }
    write_indexed(driver, NES_NIC_ACTIVE, 1);
    write_indexed(driver, NES_BROADCAST_ON, 1);
    write_indexed(driver, NES_FILTERS, (uint32_t)OWN_MAC);
    write_indexed(driver, NES_FILTERS + 4, OWN_MAC >> 32 | NES_FILTER_VALID);
    write_indexed(driver, NES_LOCAL_ADDRESS, OWN_ADDRESS);
    rdma_set(&arp, nes_arp.valid, true);
    rdma_set(&arp, nes_arp.index, PEER_ARP);
    rdma_set(&arp, nes_arp.mac, PEER_MAC);
    command_run(driver, arp);
    WAIT_FOR((read_indexed(driver, NES_PCS_STATUS) & NES_PCS_LINK_BITS) ==
             NES_PCS_LINK_UP);
}

void driver_start(Driver *driver)
{
    driver_probe(driver);
    driver_enable_pau(driver);
    open_interface(driver);
    driver->next_qp = DRIVER_FIRST_QUEUE;
    driver->cq = ring_new(driver, DRIVER_FIRST_QUEUE, CQ_SIZE, nes_cqe_size);
    command_run(driver, cq_command(NES_CREATE_CQ, &driver->cq));
    driver->stag = 0x30000142;
    driver->memory = machine_alloc(&driver->machine, DRIVER_REGION_SIZE);
    command_run(driver,
                stag_command(driver->stag, driver->memory, DRIVER_REGION_SIZE));
}

void driver_map_bars(Driver *driver)
{
    QPCIDevice *device = driver->machine.device;

    driver->registers = qpci_iomap(device, NES_REGISTER_BAR, NULL);
    driver->doorbells = qpci_iomap(device, NES_DOORBELL_BAR, NULL);
    qpci_device_enable(device);
}

Driver *driver_new_cold(const char *properties)
{
    Driver *driver = g_new0(Driver, 1);
    g_autofree char *device = g_strconcat(
        "nes-sim,netdev=cable,mac=02:00:00:00:00:01", properties, NULL);
    g_autofree char *netdev = NULL;
    int ends[2];

    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    netdev = g_strdup_printf("-netdev socket,id=cable,fd=%d", ends[1]);
    machine_add_options(netdev);
    machine_start(&driver->machine, device);
    close(ends[1]);
    driver->cable = ends[0];
    driver_map_bars(driver);
    return driver;
}

Driver *driver_new(const char *properties)
{
    Driver *driver = driver_new_cold(properties);

    driver_start(driver);
    return driver;
}

void driver_free(Driver *driver)
{
    machine_stop(&driver->machine);
    close(driver->cable);
    g_free(driver);
}
