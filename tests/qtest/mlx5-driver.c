/*
 * A small driver for mlx5-sim: its command queue, probe, CQs and EQs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx5-driver.h"
#include "hw/rdma/mad.h"
#include "qemu/bswap.h"

#define WORD          4
#define CHAIN_SIZE    (2 * DRIVER_MAX_MESSAGE)
#define LOG_RING_SIZE 6
#define UNWRITTEN     0xff

Driver *mlx5_start(const char *properties)
{
    g_autofree char *device = g_strconcat("mlx5-sim", properties, NULL);
    Driver *driver = g_new0(Driver, 1);
    Machine *machine = &driver->machine;

    machine_start(machine, device);
    driver->bar = qpci_iomap(machine->device, 0, NULL);
    driver->queue = machine_alloc(machine, MACHINE_PAGE);
    driver->input_chain = machine_alloc(machine, CHAIN_SIZE);
    driver->output_chain = machine_alloc(machine, CHAIN_SIZE);
    return driver;
}

void mlx5_free(Driver *driver)
{
    machine_stop(&driver->machine);
    g_free(driver);
}

uint64_t mlx5_get_segment(Driver *driver, RdmaField field)
{
    uint8_t segment[mlx5_segment_size];

    for (unsigned at = field.offset & -WORD; at < field.offset + field.size;
         at += WORD) {
        stl_le_p(segment + at,
                 qpci_io_readl(driver->machine.device, driver->bar, at));
    }
    return rdma_get(segment, field);
}

void mlx5_ring_doorbell(Driver *driver, uint32_t uar, unsigned offset,
                        const uint8_t *doorbell, size_t size)
{
    for (size_t at = 0; at < size; at += WORD) {
        qpci_io_writel(driver->machine.device, driver->bar,
                       (uint64_t)uar * MELLANOX_PAGE_SIZE + offset + at,
                       ldl_le_p(doorbell + at));
    }
}

void mlx5_set_segment(Driver *driver, RdmaField field, uint64_t value)
{
    uint8_t segment[mlx5_segment_size] = {};

    rdma_set(segment, field, value);
    mlx5_ring_doorbell(driver, 0, field.offset, segment + field.offset,
                       field.size);
}

void mlx5_reset(Driver *driver)
{
    mlx5_set_segment(driver, mlx5_segment.interface, MLX5_INTERFACE_RESET);
    g_assert_cmpuint(mlx5_get_segment(driver, mlx5_segment.interface), ==,
                     MLX5_INTERFACE_DISABLED);
}

static size_t count_blocks(size_t size)
{
    g_assert_cmpuint(size, <=, DRIVER_MAX_MESSAGE);
    return DIV_ROUND_UP(MAX(size, MLX5_HEADER_SIZE) - MLX5_HEADER_SIZE,
                        MLX5_BLOCK_DATA);
}

static void write_chain(Driver *driver, uint64_t chain, const uint8_t *message,
                        size_t size)
{
    uint8_t blocks[CHAIN_SIZE] = {};
    size_t count = count_blocks(size);

    for (size_t i = 0; i < count; i++) {
        size_t offset = MLX5_HEADER_SIZE + i * MLX5_BLOCK_DATA;
        uint8_t *block = blocks + i * DRIVER_BLOCK_STRIDE;
        uint8_t *link = block + MLX5_BLOCK_DATA;

        memcpy(block, message + offset, MIN(size - offset, MLX5_BLOCK_DATA));
        rdma_set(link, mlx5_link.next, chain + (i + 1) * DRIVER_BLOCK_STRIDE);
        rdma_set(link, mlx5_link.number, i);
        rdma_set(link, mlx5_link.token, DRIVER_TOKEN);
    }
    if (count) {
        qtest_bufwrite(driver->machine.qts, chain, blocks,
                       count * DRIVER_BLOCK_STRIDE);
    }
}

void mlx5_prepare(Driver *driver, const Message *message)
{
    size_t input_size = message->input_size ?: MLX5_HEADER_SIZE;
    size_t output_size =
        message->output_size ?: MLX5_HEADER_SIZE + MLX5_BLOCK_DATA;
    uint8_t input[DRIVER_MAX_MESSAGE] = {};
    uint8_t *slot = driver->slot;

    g_assert_cmpuint(input_size, <=, sizeof(input));
    if (message->input) {
        memcpy(input, message->input, input_size);
    }
    rdma_set(input, mlx5_arguments.op_mod, message->op_mod);
    if (message->number) {
        rdma_set(input, mlx5_arguments.number, message->number);
    }
    write_chain(driver, driver->input_chain, input, input_size);
    memset(driver->reply, UNWRITTEN, sizeof(driver->reply));
    write_chain(driver, driver->output_chain, driver->reply, output_size);

    memset(slot, 0, mlx5_slot_size);
    rdma_set(slot, mlx5_slot.type, MLX5_PCI_COMMAND);
    rdma_set_bytes(slot, mlx5_slot.input, input);
    rdma_set(slot, mlx5_slot.opcode, message->opcode);
    rdma_set(slot, mlx5_slot.input_length, input_size);
    rdma_set(slot, mlx5_slot.input_pointer, driver->input_chain);
    rdma_set(slot, mlx5_slot.output_length, output_size);
    rdma_set(slot, mlx5_slot.output_pointer, driver->output_chain);
    rdma_set(slot, mlx5_slot.token, DRIVER_TOKEN);
    rdma_set(slot, mlx5_slot.owned_by_device, true);
}

static uint64_t slot_address(const Driver *driver, unsigned index)
{
    return driver->queue + (uint64_t)index * mlx5_slot_size;
}

void mlx5_post(Driver *driver, unsigned index)
{
    qtest_bufwrite(driver->machine.qts, slot_address(driver, index),
                   driver->slot, mlx5_slot_size);
    mlx5_set_segment(driver, mlx5_segment.doorbell, 1U << index);
}

bool mlx5_is_done(Driver *driver, unsigned index)
{
    qtest_bufread(driver->machine.qts, slot_address(driver, index),
                  driver->slot, mlx5_slot_size);
    return !rdma_get(driver->slot, mlx5_slot.owned_by_device);
}

static void read_reply(Driver *driver)
{
    size_t size = rdma_get(driver->slot, mlx5_slot.output_length);
    size_t count = count_blocks(size);
    uint8_t blocks[CHAIN_SIZE];

    rdma_get_bytes(driver->slot, mlx5_slot.output, driver->reply);
    if (count) {
        qtest_bufread(driver->machine.qts, driver->output_chain, blocks,
                      count * DRIVER_BLOCK_STRIDE);
    }
    for (size_t i = 0; i < count; i++) {
        size_t offset = MLX5_HEADER_SIZE + i * MLX5_BLOCK_DATA;

        memcpy(driver->reply + offset, blocks + i * DRIVER_BLOCK_STRIDE,
               MIN(size - offset, MLX5_BLOCK_DATA));
    }
}

unsigned mlx5_execute(Driver *driver, const Message *message)
{
    mlx5_prepare(driver, message);
    mlx5_post(driver, 0);
    WAIT_FOR(mlx5_is_done(driver, 0));
    ASSERT_FIELD(driver->slot, mlx5_slot.delivery, MLX5_DELIVERED);
    read_reply(driver);
    return rdma_get(driver->slot, mlx5_slot.status);
}

uint32_t mlx5_created_number(const Driver *driver)
{
    return rdma_get(driver->reply, mlx5_created.created);
}

uint64_t mlx5_list_pages(Driver *driver, uint8_t *list, size_t size)
{
    uint64_t address = machine_alloc(&driver->machine, size);

    for (size_t i = 0; i * MELLANOX_PAGE_SIZE < size; i++) {
        stq_be_p(list + i * sizeof(uint64_t), address + i * MELLANOX_PAGE_SIZE);
    }
    return address;
}

uint64_t mlx5_give_pages(Driver *driver, uint32_t count)
{
    size_t size = MLX5_HEADER_SIZE + count * sizeof(uint64_t);
    g_autofree uint8_t *input = g_malloc0(size);
    uint64_t address = mlx5_list_pages(driver, input + MLX5_HEADER_SIZE,
                                       (size_t)count * MELLANOX_PAGE_SIZE);

    rdma_set(input, mlx5_page_count.pages, count);
    ACCEPTED(driver, MANAGE_PAGES, .op_mod = MLX5_GIVE, .input = input,
             .input_size = size);
    return address;
}

void mlx5_enable(Driver *driver)
{
    mlx5_set_segment(driver, mlx5_segment.queue_page,
                     driver->queue / MELLANOX_PAGE_SIZE);
    ACCEPTED(driver, ENABLE_HCA);
    ACCEPTED(driver, SET_ISSI, .number = 1);
}

void mlx5_open(Driver *driver)
{
    mlx5_enable(driver);
    ACCEPTED(driver, QUERY_PAGES, .op_mod = MLX5_INIT_PAGES);
    mlx5_give_pages(driver, rdma_get(driver->reply, mlx5_page_count.pages));
    ACCEPTED(driver, INIT_HCA);
    ACCEPTED(driver, ALLOC_UAR);
    driver->uar = mlx5_created_number(driver);
    ACCEPTED(driver, ALLOC_PD);
    driver->pd = mlx5_created_number(driver);
    mlx5_create_eq(driver, &driver->eq, LOG_RING_SIZE,
                   ~((UINT64_C(1) << MELLANOX_EVENT_COMMAND) |
                     (UINT64_C(1) << MLX5_EVENT_PAGE_REQUEST)));
    mlx5_create_cq(driver, &driver->send_cq, LOG_RING_SIZE);
    mlx5_create_cq(driver, &driver->receive_cq, LOG_RING_SIZE);
}

Driver *mlx5_new(const char *properties)
{
    Driver *driver = mlx5_start(properties);

    mlx5_open(driver);
    return driver;
}

/* Entries start invalid, and with the owner bit of the second lap. */
static RingMessage describe_ring(Driver *driver, Ring *ring, unsigned log_size)
{
    size_t size = (size_t)mlx5_cqe_size << log_size;
    RingMessage message = {};

    g_assert_cmpuint(size / MELLANOX_PAGE_SIZE * sizeof(uint64_t), <=,
                     sizeof(message) - MLX5_RING_MESSAGE_SIZE);
    *ring = (Ring){
        .size = 1 << log_size,
        .stride = mlx5_cqe_size,
        .address = mlx5_list_pages(
            driver, message.bytes + MLX5_RING_MESSAGE_SIZE, size),
    };
    qtest_memset(driver->machine.qts, ring->address, UNWRITTEN, size);
    rdma_set(message.bytes, mlx5_eq.log_size, log_size);
    rdma_set(message.bytes, mlx5_eq.uar, driver->uar);
    return message;
}

RingMessage mlx5_describe_eq(Driver *driver, Ring *eq, unsigned log_size,
                             uint64_t events)
{
    RingMessage message = describe_ring(driver, eq, log_size);

    rdma_set(message.bytes, mlx5_eq.events, events);
    return message;
}

RingMessage mlx5_describe_cq(Driver *driver, Ring *cq, unsigned log_size)
{
    RingMessage message = describe_ring(driver, cq, log_size);

    cq->record = machine_alloc(&driver->machine, sizeof(uint64_t));
    rdma_set(message.bytes, mlx5_cq.eqn, driver->eq.number);
    rdma_set(message.bytes, mlx5_cq.record_address, cq->record);
    return message;
}

void mlx5_create_eq(Driver *driver, Ring *eq, unsigned log_size,
                    uint64_t events)
{
    RingMessage message = mlx5_describe_eq(driver, eq, log_size, events);

    ACCEPTED(driver, CREATE_EQ, MAILBOX(message.bytes));
    eq->number = mlx5_created_number(driver);
}

void mlx5_create_cq(Driver *driver, Ring *cq, unsigned log_size)
{
    RingMessage message = mlx5_describe_cq(driver, cq, log_size);

    ACCEPTED(driver, CREATE_CQ, MAILBOX(message.bytes));
    cq->number = mlx5_created_number(driver);
}

bool mlx5_poll(Driver *driver, Ring *ring)
{
    QTestState *qts = driver->machine.qts;
    uint64_t slot = ring->consumed & (ring->size - 1);
    uint8_t entry[sizeof(ring->entry)];

    qtest_bufread(qts,
                  ring->address + (slot + 1) * ring->stride - sizeof(entry),
                  entry, sizeof(entry));
    if (rdma_get(entry, mlx5_cqe.owner) != !!(ring->consumed & ring->size) ||
        rdma_get(entry, mlx5_cqe.opcode) == MLX5_CQE_INVALID) {
        return false;
    }
    memcpy(ring->entry, entry, sizeof(entry));
    ring->consumed++;
    if (ring->record) {
        qtest_writel(qts, ring->record, bswap32(ring->consumed));
    }
    return true;
}

const uint8_t *mlx5_expect_cqe(Driver *driver, Ring *cq, Mlx5CqeOpcode opcode)
{
    WAIT_FOR(mlx5_poll(driver, cq));
    ASSERT_FIELD(cq->entry, mlx5_cqe.opcode, opcode);
    return cq->entry;
}

const uint8_t *mlx5_expect_event(Driver *driver, Ring *eq, unsigned type)
{
    WAIT_FOR(mlx5_poll(driver, eq));
    ASSERT_FIELD(eq->entry, mlx5_eqe.type, type);
    mlx5_ring_eq(driver, eq, false);
    return eq->entry;
}

void mlx5_generate_event(Driver *driver, const Ring *eq)
{
    uint8_t input[mlx5_generated_size] = {};

    rdma_set(input + mlx5_generated.eqe.offset, mlx5_eqe.type, DRIVER_EVENT);
    ACCEPTED(driver, GEN_EQE, .number = eq->number, MAILBOX(input));
}

void mlx5_ring_eq(Driver *driver, const Ring *eq, bool arm)
{
    uint8_t doorbell[mlx5_eq_doorbell_size] = {};

    rdma_set(doorbell, mlx5_eq_doorbell.eqn, eq->number);
    rdma_set(doorbell, mlx5_eq_doorbell.consumed, eq->consumed);
    mlx5_ring_doorbell(driver, driver->uar,
                       arm ? MLX5_EQ_ARM_DOORBELL : MLX5_EQ_UPDATE_DOORBELL,
                       doorbell, sizeof(doorbell));
}

void mlx5_ring_cq(Driver *driver, const Ring *cq, bool solicited_only,
                  unsigned sequence)
{
    uint8_t doorbell[mlx5_cq_doorbell_size] = {};

    rdma_set(doorbell, mlx5_cq_doorbell.sequence, sequence);
    rdma_set(doorbell, mlx5_cq_doorbell.solicited_only, solicited_only);
    rdma_set(doorbell, mlx5_cq_doorbell.consumed, cq->consumed);
    rdma_set(doorbell, mlx5_cq_doorbell.cqn, cq->number);
    mlx5_ring_doorbell(driver, driver->uar, MLX5_CQ_DOORBELL, doorbell,
                       sizeof(doorbell));
}

void mlx5_local_smp(Driver *driver, unsigned method, unsigned attribute,
                    uint32_t modifier, uint8_t *data)
{
    size_t offset = mlx5_mad.mad.offset + IB_MAD_DATA;
    uint8_t input[mlx5_mad_size] = {};

    rdma_set(input, mlx5_mad.port, 1);
    hca_prepare_smp(input + mlx5_mad.mad.offset, method, attribute, modifier,
                    0);
    memcpy(input + offset, data, IB_SMP_DATA_SIZE);
    ACCEPTED(driver, MAD_IFC, .op_mod = MELLANOX_MAD_IGNORE_MKEY,
             MAILBOX(input));
    ASSERT_FIELD(driver->reply, mlx5_mad.mad_status, IB_MAD_OK);
    memcpy(data, driver->reply + offset, IB_SMP_DATA_SIZE);
}

void mlx5_set_port_info(Driver *driver, RdmaField field, uint64_t value)
{
    uint8_t info[IB_SMP_DATA_SIZE] = {};

    mlx5_local_smp(driver, IB_METHOD_GET, IB_SMP_PORT_INFO, 1, info);
    hca_change_port_info(info, field, value);
    mlx5_local_smp(driver, IB_METHOD_SET, IB_SMP_PORT_INFO, 1, info);
}
