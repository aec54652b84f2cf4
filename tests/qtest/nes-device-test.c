/*
 * nes-sim without a connection: probing, interrupts, commands and the NIC.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "nes-peer.h"
#include "qemu/bswap.h"

#define PORT_RESET 0x1d
#define TAG        0x6005
#define TAG_AT     12
#define TAG_SIZE   4

static uint16_t read_eeprom(Driver *driver, unsigned offset)
{
    write_register(driver, NES_EEPROM_COMMAND, NES_EEPROM_READ | offset / 2);
    g_assert_false(read_register(driver, NES_EEPROM_COMMAND) & NES_EEPROM_READ);
    return qpci_io_readw(driver->machine.device, driver->registers,
                         NES_EEPROM_DATA);
}

static void test_eeprom(void)
{
    static const uint16_t signatures[] = { 0x5746, 0x5753, 0x414d, 0x4f52,
                                           0x5746, 0x5753, 0x414d, 0x464e };
    g_autoptr(Driver) driver = driver_new_cold(",fw-version=3.17.0");
    unsigned sections[ARRAY_SIZE(signatures)];
    unsigned at = 2 + 8 * (read_eeprom(driver, 0) & 0x7f);

    g_assert_cmphex(qpci_config_readl(driver->machine.device, PCI_VENDOR_ID),
                    ==, 0x01001678);
    for (size_t i = 0; i < ARRAY_SIZE(signatures); i++) {
        sections[i] = at;
        g_assert_cmphex(read_eeprom(driver, at + 4), ==, signatures[i]);
        at += 8 * (read_eeprom(driver, at + 2) & 0xff);
    }
    g_assert_cmphex(read_eeprom(driver, sections[1] + 10), ==, OWN_MAC >> 32);
    g_assert_cmphex(read_eeprom(driver, sections[1] + 14), ==,
                    (uint16_t)OWN_MAC);
    g_assert_cmphex(read_eeprom(driver, sections[7] + 8), ==, 0x0311);
}

static void test_pau_handshake(void)
{
    for (int off = 0; off < 2; off++) {
        g_autoptr(Driver) driver = driver_new_cold(off ? ",caps-off=pau" : "");

        g_assert_cmpint(driver_enable_pau(driver), ==, !off);
    }
}

static void remove_driver(Driver *driver)
{
    command_post(driver, command_new(NES_DESTROY_AEQ));
    command_post(driver, command_new(NES_DESTROY_CEQ));
    command_post(driver, cq_command(NES_DESTROY_CQ, &driver->control_cq));
    command_post(driver, qp_command(NES_DESTROY_QP, NES_QP_CONTROL, 0));
    g_assert_cmphex(read_indexed(driver, NES_QUEUES_READY), ==, 0);
    g_assert_false(ring_take(driver, &driver->control_cq));
}

static void test_probe_and_remove(void)
{
    g_autoptr(Driver) driver = driver_new_cold("");

    driver_probe(driver);
    write_register(driver, NES_RESET, PORT_RESET);
    accelerate_port(driver, OWN_PORT);
    remove_driver(driver);

    driver_start(driver);
    remove_driver(driver);
    machine_expect(&driver->machine, "destroyed with 5 QPs alive");
    machine_expect(&driver->machine, "destroyed with 6 CQs alive");
    machine_expect(&driver->machine, "destroyed with 1 STag alive");
}

static bool line_is_up(Driver *driver)
{
    return qpci_config_readw(driver->machine.device, PCI_STATUS) &
           PCI_STATUS_INTERRUPT;
}

static void cause_command_event(Driver *driver)
{
    arm_cq(driver, &driver->control_cq);
    accelerate_port(driver, OWN_PORT);
    g_assert_true(ring_take(driver, &driver->ceq));
    ASSERT_FIELD(driver->ceq.entry, nes_ceqe.cookie,
                 driver->control_cq.address);
}

static void test_intx(void)
{
    g_autoptr(Driver) driver = driver_new("");

    cause_command_event(driver);
    g_assert_false(line_is_up(driver));
    write_register(driver, NES_INTERRUPT_MASK, NES_INTERRUPT_ENABLE);
    g_assert_true(line_is_up(driver));

    /* A claim lowers the line until the mask is written. */
    g_assert_true(read_register(driver, NES_INTERRUPT_PENDING));
    g_assert_false(line_is_up(driver));
    write_register(driver, NES_INTERRUPT_MASK, NES_INTERRUPT_ENABLE);
    g_assert_true(line_is_up(driver));
    write_register(driver, NES_INTERRUPT_STATUS, NES_INTERRUPT_CEQ(0));
    g_assert_false(line_is_up(driver));
    g_assert_false(read_register(driver, NES_INTERRUPT_PENDING));

    write_indexed(driver, NES_MAC_STATUS, UINT32_MAX);
    write_indexed(driver, NES_MAC_MASK, ~NES_MAC_LINK_CHANGE);
    qtest_qmp_assert_success(driver->machine.qts,
                             "{'execute': 'set_link', 'arguments': "
                             "{'name': 'adapter', 'up': false}}");
    WAIT_FOR(line_is_up(driver));
    g_assert_cmphex(read_register(driver, NES_INTERRUPT_STATUS), ==,
                    NES_INTERRUPT_MAC);
    g_assert_false(read_indexed(driver, NES_PCS_STATUS) & NES_PCS_LINK_BITS);
}

static void test_msi(void)
{
    g_autoptr(Driver) driver = driver_new("");
    QPCIDevice *device = driver->machine.device;
    QTestState *qts = driver->machine.qts;
    uint8_t msi = qpci_find_capability(device, PCI_CAP_ID_MSI, 0);

    qpci_config_writel(device, msi + PCI_MSI_ADDRESS_LO, driver->memory);
    qpci_config_writew(device, msi + PCI_MSI_DATA_64, 0x4321);
    qpci_config_writew(device, msi + PCI_MSI_FLAGS, PCI_MSI_FLAGS_ENABLE);
    write_register(driver, NES_INTERRUPT_MASK, NES_INTERRUPT_ENABLE);
    cause_command_event(driver);
    g_assert_cmphex(qtest_readl(qts, driver->memory), ==, 0x4321);
    g_assert_false(line_is_up(driver));

    /* The next message waits for the end of the handler. */
    qtest_writel(qts, driver->memory, 0);
    cause_command_event(driver);
    g_assert_cmphex(qtest_readl(qts, driver->memory), ==, 0);
    write_register(driver, NES_INTERRUPT_MASK, NES_INTERRUPT_ENABLE);
    g_assert_cmphex(qtest_readl(qts, driver->memory), ==, 0x4321);
}

static void refused(Driver *driver, Wqe command, NesStatus status,
                    const char *reason)
{
    g_assert_cmpint(command_try(driver, command), ==, status);
    machine_expect(&driver->machine, reason);
    machine_ignore_log(&driver->machine);
}

static void test_refusals(void)
{
    g_autoptr(Driver) driver =
        driver_new(",fault=fail-command:MANAGE_APBVT:times=1");
    Wqe unlisted = stag_command(0x200, 0, 2 * MACHINE_PAGE);
    Wqe start;
    Qp qp;

    refused(driver, command_new(NES_MANAGE_APBVT), NES_INTERNAL_ERROR,
            "MANAGE_APBVT failed*fault 1");
    refused(driver, command_new(0x3f), NES_BAD_OPCODE, "0x3f");
    refused(driver, cq_command(NES_CREATE_CQ, &driver->cq), NES_IN_USE,
            "CQ 0x40 exists already");
    refused(driver, cq_command(NES_DESTROY_CQ, &driver->nic.cq), NES_IN_USE,
            "still has its NIC QP");
    refused(driver, qp_command(NES_DESTROY_QP, NES_QP_IWARP, 99),
            NES_BAD_OBJECT, "no QP 0x63");
    refused(driver, stag_command(0x42, 0, 1), NES_BAD_PARAMETER,
            "index of STag 0x42");
    rdma_set(&unlisted, nes_stag_command.list_count, 1);
    rdma_set(&unlisted, nes_stag_command.list_bytes, sizeof(uint64_t));
    refused(driver, unlisted, NES_BAD_PARAMETER, "has 2 pages, and its list 1");

    qp_create(driver, &qp);
    qp_describe(&qp, PEER_ADDRESS, OWN_PORT, PEER_PORT, 0);
    rdma_set(qp.context, nes_qp_context.arp_index, PEER_ARP + 1);
    start = qp_context_command(driver, &qp, NES_MODIFY_QP);
    rdma_set(&start, nes_qp_command.state, NES_STATE_RTS);
    refused(driver, start, NES_BAD_PARAMETER, "ARP entry is not valid");
    command_run(driver, qp_modify_command(&qp, NES_STATE_ERROR));
    refused(driver, start, NES_BAD_STATE, "failed before it was connected");
}

static void test_doorbell_rules(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Qp qp;

    qp_create(driver, &qp);
    qpci_io_writel(driver->machine.device, driver->doorbells,
                   (uint64_t)DRIVER_PD * NES_PAGE_SIZE, qp.sq.number);
    machine_expect(&driver->machine, "of PD 0x15, came from the page of PD");
    ring_doorbell(driver, &qp.rq, false, DRIVER_WQ_SIZE + 1);
    machine_expect(&driver->machine, "33 WQEs wait in a ring of 32");
    ring_doorbell(driver, &(Ring){ .number = 99 }, true, 1);
    machine_expect(&driver->machine, "names QP 0x63, which does not exist");
}

/* As two fragments: the headers, without checksums, and the payload. */
static void transmit(Driver *driver, Bytes frame, Wqe wqe)
{
    uint8_t *lengths = wqe.bytes + nes_nic_send.lengths.offset;
    uint8_t *addresses = wqe.bytes + nes_nic_send.addresses.offset;
    const uint8_t *cqe;

    rdma_set(frame.data, segment.ip_checksum, 0);
    rdma_set(frame.data, segment.checksum, 0);
    qtest_memwrite(driver->machine.qts, driver->memory, frame.data, frame.size);
    stw_le_p(lengths, segment_size);
    stw_le_p(lengths + sizeof(uint16_t), frame.size - segment_size);
    stq_le_p(addresses, driver->memory);
    stq_le_p(addresses + sizeof(uint64_t), driver->memory + segment_size);
    rdma_set(&wqe, nes_nic_send.length, frame.size);
    rdma_set(&wqe, nes_nic_send.signaled, true);
    ring_write(driver, &driver->nic.sq, &wqe);
    ring_doorbell(driver, &driver->nic.sq, true, 1);
    cqe = wait_for_cqe(driver, &driver->nic.cq);
    ASSERT_FIELD(cqe, nes_nic_cqe.send, true);
    ASSERT_FIELD(cqe, nes_nic_cqe.bad_wqe, false);
}

static Bytes sample(Driver *driver, size_t size)
{
    Peer peer = peer_new(driver);
    Bytes payload;

    for (size_t i = 0; i < size; i++) {
        payload.data[i] = i % 251;
    }
    return peer_build(&peer, 0, payload.data, size);
}

static Bytes tagged(Bytes frame)
{
    memmove(frame.data + TAG_AT + TAG_SIZE, frame.data + TAG_AT,
            frame.size - TAG_AT);
    stl_be_p(frame.data + TAG_AT, 0x81000000 | TAG);
    frame.size += TAG_SIZE;
    return frame;
}

static void test_transmit(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Bytes wanted = tagged(sample(driver, 101));
    Bytes large = sample(driver, 2500);
    Wqe wqe = { 0 };
    Bytes found;

    rdma_set(&wqe, nes_nic_send.insert_tag, true);
    rdma_set(&wqe, nes_nic_send.tag, TAG);
    transmit(driver, sample(driver, 101), wqe);
    cable_receive(driver, &found);
    g_assert_cmpmem(found.data, found.size, wanted.data, wanted.size);

    wqe = (Wqe){ 0 };
    rdma_set(&wqe, nes_nic_send.no_checksums, true);
    transmit(driver, sample(driver, 101), wqe);
    cable_receive(driver, &found);
    ASSERT_FIELD(found.data, segment.checksum, 0);

    wqe = (Wqe){ 0 };
    rdma_set(&wqe, nes_nic_send.segment, true);
    rdma_set(&wqe, nes_nic_send.mss, 1000);
    rdma_set(&wqe, nes_nic_send.tcp_offset, segment.from_port.offset);
    rdma_set(&wqe, nes_nic_send.tcp_words, 5);
    transmit(driver, large, wqe);
    for (uint32_t at = 0; at < 2500; at += 1000) {
        cable_receive(driver, &found);
        assert_checksums(&found);
        ASSERT_FIELD(found.data, segment.sequence, FIRST_SEQUENCE + at);
        g_assert_cmpmem(found.data + segment_size, payload_size(&found),
                        large.data + segment_size + at, MIN(1000, 2500 - at));
    }
    g_assert_cmpuint(read_indexed(driver, NES_SENT_FRAMES), ==, 5);
    g_assert_cmpuint(read_indexed(driver, NES_SENT_FRAMES), ==, 0);
}

static const uint8_t *deliver(Driver *driver, Bytes sent, Bytes wanted)
{
    const uint8_t *cqe;
    Bytes found;

    cable_send(driver, &sent);
    cqe = nic_receive(driver, &driver->nic);
    ASSERT_FIELD(cqe, nes_nic_cqe.length, wanted.size);
    qtest_memread(driver->machine.qts, driver->nic.frame, found.data,
                  wanted.size);
    g_assert_cmpmem(found.data, wanted.size, wanted.data, wanted.size);
    return cqe;
}

static void test_receive(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Bytes plain = sample(driver, 101);
    Bytes giant = sample(driver, DRIVER_FRAME_ROOM);
    Bytes foreign = plain;
    Bytes spoilt = plain;
    const uint8_t *cqe;

    rdma_set(foreign.data, segment.destination, PEER_MAC);
    cable_send(driver, &foreign);
    cable_send(driver, &giant);
    cqe = deliver(driver, plain, plain);
    ASSERT_FIELD(cqe, nes_nic_cqe.type, NES_PACKET_TCP);
    ASSERT_FIELD(cqe, nes_nic_cqe.bad_checksum, false);
    g_assert_cmpuint(read_indexed(driver, NES_MAC_OVERSIZED), ==, 1);
    write_indexed(driver, NES_ALL_UNICAST, 1);
    deliver(driver, foreign, foreign);

    spoilt.data[spoilt.size - 1]++;
    cqe = deliver(driver, spoilt, spoilt);
    ASSERT_FIELD(cqe, nes_nic_cqe.bad_checksum, true);
    ASSERT_FIELD(cqe, nes_nic_cqe.bad_ip_checksum, false);

    accelerate_port(driver, OWN_PORT);
    cqe = deliver(driver, spoilt, spoilt);
    ASSERT_FIELD(cqe, nes_nic_cqe.type, NES_PACKET_TCP);
    cqe = deliver(driver, tagged(plain), plain);
    ASSERT_FIELD(cqe, nes_nic_cqe.type, NES_PACKET_ACCELERATED);
    ASSERT_FIELD(cqe, nes_nic_cqe.has_tag, true);
    ASSERT_FIELD(cqe, nes_nic_cqe.tag, TAG);
    write_indexed(driver, NES_DIAGNOSTICS, NES_KEEP_VLAN_TAGS);
    cqe = deliver(driver, tagged(plain), tagged(plain));
    ASSERT_FIELD(cqe, nes_nic_cqe.has_tag, false);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/nes/eeprom", test_eeprom);
    g_test_add_func("/nes/pau-handshake", test_pau_handshake);
    g_test_add_func("/nes/probe-and-remove", test_probe_and_remove);
    g_test_add_func("/nes/intx", test_intx);
    g_test_add_func("/nes/msi", test_msi);
    g_test_add_func("/nes/refusals", test_refusals);
    g_test_add_func("/nes/doorbell-rules", test_doorbell_rules);
    g_test_add_func("/nes/nic/transmit", test_transmit);
    g_test_add_func("/nes/nic/receive", test_receive);
    return g_test_run();
}
