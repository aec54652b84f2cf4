/*
 * The part of a test's driver that suits both Mellanox families.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mellanox-driver.h"
#include "hw/rdma/ib-node.h"
#include "hw/rdma/mad.h"
#include "qemu/bswap.h"
#include "qemu/host-utils.h"

void hca_start(Hca *hca, const char *device)
{
    machine_start(&hca->machine, device);
    hca_attach(hca);
}

void hca_attach(Hca *hca)
{
    hca->registers = qpci_iomap(hca->machine.device, 0, NULL);
    hca->uars = qpci_iomap(hca->machine.device, 2, NULL);
    hca->in_mailbox = machine_alloc(&hca->machine, MELLANOX_MAILBOX_SIZE);
    hca->out_mailbox = machine_alloc(&hca->machine, MELLANOX_MAILBOX_SIZE);
    hca->toggle = true;
}

void hca_reset(Hca *hca)
{
    qpci_io_writel(hca->machine.device, hca->registers, MELLANOX_RESET_OFFSET,
                   bswap32(1));
    hca->toggle = true;
}

static void read_hcr(Hca *hca, uint8_t *hcr, RdmaField field)
{
    for (unsigned at = field.offset; at < field.offset + field.size; at += 4) {
        stl_le_p(hcr + at, qpci_io_readl(hca->machine.device, hca->registers,
                                         MELLANOX_HCR_OFFSET + at));
    }
}

static bool is_done(Hca *hca, uint8_t *hcr)
{
    read_hcr(hca, hcr, mellanox_hcr.go);
    return !rdma_get(hcr, mellanox_hcr.go);
}

void hca_post(Hca *hca, const Command *command)
{
    QTestState *qts = hca->machine.qts;
    RdmaField modifier = mellanox_hcr.op_modifier;
    uint8_t hcr[mellanox_hcr_size] = {};

    if (command->input) {
        qtest_memset(qts, hca->in_mailbox, 0, MELLANOX_MAILBOX_SIZE);
        qtest_bufwrite(qts, hca->in_mailbox, command->input,
                       command->input_size);
    }
    rdma_set(hcr, mellanox_hcr.in_param,
             command->input ? hca->in_mailbox : command->in_param);
    rdma_set(hcr, mellanox_hcr.in_modifier, command->modifier);
    rdma_set(hcr, mellanox_hcr.out_param, hca->out_mailbox);
    rdma_set(hcr, mellanox_hcr.token, command->token);
    rdma_set(hcr, mellanox_hcr.event, command->token != 0);
    rdma_set(hcr, mellanox_hcr.toggle, hca->toggle);
    rdma_set(hcr, mellanox_hcr.opcode, command->opcode);
    rdma_set(hcr, mellanox_hcr.go, true);
    /* As in a driver, a modifier that is too large spills over. */
    stl_be_p(hcr + modifier.offset, ldl_be_p(hcr + modifier.offset) |
                                        command->op_modifier << modifier.low);
    for (unsigned at = 0; at < sizeof(hcr); at += 4) {
        qpci_io_writel(hca->machine.device, hca->registers,
                       MELLANOX_HCR_OFFSET + at, ldl_le_p(hcr + at));
    }
}

bool hca_is_busy(Hca *hca)
{
    uint8_t hcr[mellanox_hcr_size];

    return !is_done(hca, hcr);
}

unsigned hca_execute(Hca *hca, const Command *command)
{
    QTestState *qts = hca->machine.qts;
    uint8_t hcr[mellanox_hcr_size] = {};

    hca_post(hca, command);
    WAIT_FOR(is_done(hca, hcr));
    ASSERT_FIELD(hcr, mellanox_hcr.toggle, hca->toggle);
    hca->toggle = !hca->toggle;
    read_hcr(hca, hcr, mellanox_hcr.out_param);
    hca->result = rdma_get(hcr, mellanox_hcr.out_param);
    qtest_bufread(qts, hca->out_mailbox, hca->reply, sizeof(hca->reply));
    if (command->opcode == MELLANOX_INIT_PORT) {
        qtest_clock_step(qts, IB_LINK_TRAINING_TIME);
    }
    return rdma_get(hcr, mellanox_hcr.status);
}

void hca_write_uar(Hca *hca, unsigned uar, unsigned offset,
                   const uint8_t *words, size_t size)
{
    for (size_t at = 0; at < size; at += 4) {
        qpci_io_writel(hca->machine.device, hca->uars,
                       uar * MELLANOX_PAGE_SIZE + offset + at,
                       ldl_le_p(words + at));
    }
}

uint64_t hca_lend(Hca *hca, MellanoxOpcode opcode, uint64_t icm_address,
                  size_t size)
{
    uint64_t address = machine_alloc(&hca->machine, size);
    uint8_t mapping[mellanox_mapping_size] = {};
    Command command = { .opcode = opcode, .modifier = 1, MAILBOX(mapping) };

    rdma_set(mapping, mellanox_mapping.icm_address, icm_address);
    rdma_set(mapping, mellanox_mapping.page_number,
             address / MELLANOX_PAGE_SIZE);
    rdma_set(mapping, mellanox_mapping.log_pages,
             ctz64(size / MELLANOX_PAGE_SIZE));
    g_assert_cmphex(hca_execute(hca, &command), ==, MELLANOX_OK);
    return address;
}

void hca_prepare_smp(uint8_t *mad, unsigned method, unsigned attribute,
                     uint32_t modifier, unsigned port)
{
    rdma_set(mad, ib_mad.base_version, IB_MAD_VERSION);
    rdma_set(mad, ib_mad.class, port ? IB_CLASS_DIRECTED : IB_CLASS_SUBNET);
    rdma_set(mad, ib_mad.class_version, IB_MAD_VERSION);
    rdma_set(mad, ib_mad.method, method);
    rdma_set(mad, ib_mad.attribute, attribute);
    rdma_set(mad, ib_mad.modifier, modifier);
    if (port) {
        rdma_set(mad, ib_mad.hop_count, 1);
        rdma_set(mad, ib_mad.hop_pointer, 1);
        rdma_set(mad, ib_mad.directed_slid, IB_LID_PERMISSIVE);
        rdma_set(mad, ib_mad.directed_dlid, IB_LID_PERMISSIVE);
        mad[IB_SMP_INITIAL_PATH + 1] = port;
    }
}

void hca_local_smp(Hca *hca, unsigned port, unsigned method, unsigned attribute,
                   uint32_t modifier, uint8_t *data)
{
    uint8_t mad[IB_MAD_SIZE] = {};

    hca_prepare_smp(mad, method, attribute, modifier, 0);
    memcpy(mad + IB_MAD_DATA, data, IB_SMP_DATA_SIZE);
    RUN(hca, MAD_IFC, .modifier = port, .op_modifier = MELLANOX_MAD_IGNORE_MKEY,
        MAILBOX(mad));
    ASSERT_FIELD(hca->reply, mellanox_mad.mad_status, IB_MAD_OK);
    memcpy(data, hca->reply + IB_MAD_DATA, IB_SMP_DATA_SIZE);
}

void hca_change_port_info(uint8_t *info, RdmaField field, uint64_t value)
{
    /* Zero leaves either state alone. */
    rdma_set(info, ib_port_info.state, 0);
    rdma_set(info, ib_port_info.physical_state, 0);
    rdma_set(info, field, value);
}

void hca_set_port_info(Hca *hca, unsigned port, RdmaField field, uint64_t value)
{
    uint8_t info[IB_SMP_DATA_SIZE] = {};

    hca_local_smp(hca, port, IB_METHOD_GET, IB_SMP_PORT_INFO, port, info);
    hca_change_port_info(info, field, value);
    hca_local_smp(hca, port, IB_METHOD_SET, IB_SMP_PORT_INFO, port, info);
}

uint8_t *wqe_add(Wqe *wqe, size_t size)
{
    uint8_t *segment = wqe->bytes + wqe->size;

    wqe->size += ROUND_UP(size, MELLANOX_SEGMENT_UNIT);
    g_assert_cmpuint(wqe->size, <=, sizeof(wqe->bytes));
    return segment;
}

void wqe_add_data(Wqe *wqe, uint32_t key, uint64_t address, uint32_t size)
{
    uint8_t *segment = wqe_add(wqe, mellanox_data_size);

    rdma_set(segment, mellanox_data.key, key);
    rdma_set(segment, mellanox_data.address, address);
    rdma_set(segment, mellanox_data.byte_count, size);
}

void wqe_add_inline(Wqe *wqe, const void *data, size_t size)
{
    uint8_t *segment = wqe_add(wqe, MELLANOX_INLINE_HEADER + size);

    rdma_set(segment, mellanox_data.is_inline, true);
    rdma_set(segment, mellanox_data.byte_count, size);
    memcpy(segment + MELLANOX_INLINE_HEADER, data, size);
}

void wqe_add_remote(Wqe *wqe, uint32_t key, uint64_t address)
{
    uint8_t *segment = wqe_add(wqe, mellanox_remote_size);

    rdma_set(segment, mellanox_remote.key, key);
    rdma_set(segment, mellanox_remote.address, address);
}

void wqe_add_atomic(Wqe *wqe, uint64_t swap_add, uint64_t compare)
{
    uint8_t *segment = wqe_add(wqe, mellanox_atomic_size);

    rdma_set(segment, mellanox_atomic.swap_add, swap_add);
    rdma_set(segment, mellanox_atomic.compare, compare);
}

uint8_t *wqe_add_datagram(Wqe *wqe, unsigned port, uint16_t dlid, uint32_t qpn,
                          uint32_t qkey)
{
    uint8_t *segment = wqe_add(wqe, mellanox_datagram_size);

    rdma_set(segment, mellanox_datagram.port, port);
    rdma_set(segment, mellanox_datagram.dlid, dlid);
    rdma_set(segment, mellanox_datagram.qpn, qpn);
    rdma_set(segment, mellanox_datagram.qkey, qkey);
    return segment;
}
