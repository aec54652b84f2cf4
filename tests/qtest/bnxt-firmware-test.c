/*
 * bnxt-sim's HWRM: what a probe asks, refusals, the checker, and restarts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "bnxt-driver.h"
#include "hw/pci/pci_regs.h"

#define OWN { hwrm_function.fid, HWRM_NONE }

static uint32_t read_register(Card *card, unsigned offset)
{
    return qpci_io_readl(card->machine.device, card->registers, offset);
}

static void test_identity(const void *model)
{
    g_autoptr(Card) card =
        card_start(model, ",fw-version=230.1.7,caps-off=roce");
    QPCIDevice *device = card->machine.device;
    unsigned chip = card->p5 ? 0x1750 : 0x16d7;

    g_assert_cmphex(qpci_config_readw(device, PCI_VENDOR_ID), ==, 0x14e4);
    g_assert_cmphex(qpci_config_readw(device, PCI_DEVICE_ID), ==, chip);
    /* Linux sends this first one through the mailbox itself. */
    qpci_io_writel(device, card->registers, 0,
                   (uint32_t)HWRM_NONE << 16 | HWRM_VER_GET);
    qpci_io_writeq(device, card->registers,
                   hwrm_request.response_address.offset, card->response);
    qpci_io_writel(device, card->registers, HWRM_TRIGGER, 1);
    g_assert_true(card_has_reply(card));
    ASSERT_FIELD(card->reply, hwrm_version.chip, chip);
    g_assert_cmpstr((char *)card->reply + hwrm_version.package.offset, ==,
                    "230.1.7.0");
    HWRM(card, FUNC_QCAPS, OWN);
    ASSERT_FIELD(card->reply, hwrm_capabilities.mac, CARD_MAC);
    ASSERT_FIELD(card->reply, hwrm_capabilities.roce_v2, false);
    ASSERT_FIELD(card->reply, hwrm_capabilities.error_recovery, true);
}

static void test_reservations(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    Ring ring;

    HWRM(card, FUNC_CFG, OWN, { hwrm_configure.set_tx_rings, true },
         { hwrm_configure.tx_rings, 1 });
    HWRM(card, FUNC_CFG, OWN, { hwrm_configure.set_tx_rings, true },
         { hwrm_configure.tx_rings, 9 }, { hwrm_configure.tests, 1 });
    HWRM_REFUSED(ALLOC_ERROR, card, FUNC_CFG, OWN,
                 { hwrm_configure.set_tx_rings, true },
                 { hwrm_configure.tx_rings, UINT16_MAX });
    HWRM(card, FUNC_QCFG, OWN);
    ASSERT_FIELD(card->reply, hwrm_configuration.tx_rings, 1);
    g_assert_cmphex(card_try_ring(card, &ring, HWRM_RING_TX, SETTINGS()), ==,
                    HWRM_ALLOC_ERROR);
    machine_expect(&card->machine,
                   "no TX ring is left of the 1 that FUNC_CFG reserved");
}

static void test_bad_requests(const void *model)
{
    static const unsigned sizes[] = { 0, hwrm_request_size, UINT16_MAX };
    g_autoptr(Card) card = card_start(model, "");
    Machine *machine = &card->machine;

    HWRM_REFUSED(ACCESS_DENIED, card, VNIC_ALLOC);
    machine_expect(machine, "wrong-state: VNIC_ALLOC");
    HWRM_REFUSED(NOT_SUPPORTED, card, UNASSIGNED);
    machine_expect(machine, "warning:*not implemented");
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        uint8_t request[CARD_REQUEST_SIZE] = {};

        card_apply(request,
                   SETTINGS({ hwrm_request.opcode, HWRM_FUNC_QCAPS },
                            { hwrm_request.cmpl_ring, HWRM_NONE }, OWN));
        card_post(card, request, sizes[i]);
        g_assert_true(card_has_reply(card));
        ASSERT_FIELD(card->reply, hwrm_response.status, HWRM_INVALID_PARAMS);
    }
    card_register(card);
    card_open(card);
    HWRM_REFUSED(INVALID_PARAMS, card, FUNC_QCFG, { hwrm_function.fid, 7 });
    HWRM_REFUSED(INVALID_ENABLES, card, FUNC_CFG, OWN,
                 { hwrm_configure.enables, 1U << 31 });
    HWRM_REFUSED(INVALID_PARAMS, card, VNIC_FREE,
                 { hwrm_object.id, card->filter });
    HWRM_REFUSED(INVALID_PARAMS, card, RING_FREE,
                 { hwrm_free_ring.type, HWRM_RING_RX },
                 { hwrm_free_ring.id, card->tx.id });
    HWRM_REFUSED(INVALID_PARAMS, card, PORT_PHY_CFG,
                 { hwrm_set_phy.force, true },
                 { hwrm_set_phy.forced_speed, 7 });
    HWRM_REFUSED(ALLOC_ERROR, card, CFA_L2_SET_RX_MASK,
                 { hwrm_rx_mask.vnic, card->vnic },
                 { hwrm_rx_mask.multicast, true },
                 { hwrm_rx_mask.count, UINT32_MAX });
    HWRM_REFUSED(INVALID_PARAMS, card, PORT_QSTATS,
                 { hwrm_port_query.tx_address, MACHINE_NOWHERE });
    machine_expect(machine, "unmapped-dma");
}

static void test_bad_rings(const void *model)
{
    const RdmaField fields[] = {
        hwrm_ring.type,       hwrm_ring.address,    hwrm_ring.levels,
        hwrm_ring.length,     hwrm_ring.logical_id, hwrm_ring.completion_ring,
        hwrm_ring.statistics,
    };
    g_autoptr(Card) card = card_new(model);
    Ring ring;

    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        g_assert_cmphex(card_try_ring(card, &ring, HWRM_RING_TX,
                                      SETTINGS({ fields[i], UINT64_MAX })),
                        ==, HWRM_INVALID_PARAMS);
        machine_expect(&card->machine,
                       fields[i].offset == hwrm_ring.address.offset
                           ? "no table at"
                           : fields[i].name);
    }
}

static void test_checker(const void *model)
{
    g_autoptr(Card) card = card_new(model);
    Machine *machine = &card->machine;
    Ring *completions = &card->tx_completions;

    completions->index++;
    card_ring(card, completions, false);
    machine_expect(machine, "queue-overrun: a doorbell moves the consumer");
    completions->index--;

    HWRM(card, RING_FREE, { hwrm_request.cmpl_ring, completions->id },
         { hwrm_free_ring.type, HWRM_RING_TX },
         { hwrm_free_ring.id, card->tx.id });
    g_assert_true(card_poll(card, completions));
    ASSERT_FIELD(completions->entry, bnxt_hwrm_done.type, BNXT_ENTRY_HWRM_DONE);
    ASSERT_FIELD(completions->entry, bnxt_hwrm_done.sequence, card->sequence);
    card_ring(card, &card->tx, false);
    machine_expect(machine, "dead-doorbell");

    /* An index that is merely out of date is no offence. */
    completions->index--;
    card_ring(card, completions, false);

    HWRM(card, FUNC_DRV_UNRGTR);
    machine_expect(machine, "leaked-object: *notification ring");
    machine_ignore_log(machine);
}

static void check_restarted(Card *card)
{
    g_assert_cmphex(read_register(card, BNXT_STATUS_REGISTER), ==,
                    BNXT_STATUS_HEALTHY);
    g_assert_cmpuint(read_register(card, BNXT_RESET_COUNT_REGISTER), ==, 1);
    HWRM(card, FUNC_DRV_IF_CHANGE, { hwrm_if_change.up, true });
    ASSERT_FIELD(card->reply, hwrm_if_changed.reset_done, true);
    HWRM_REFUSED(INVALID_PARAMS, card, RING_FREE,
                 { hwrm_free_ring.type, card->events.type },
                 { hwrm_free_ring.id, card->events.id });
}

static void test_graceful_reset(const void *model)
{
    g_autoptr(Card) card = card_new(model);

    HWRM(card, FW_RESET, { hwrm_reset.processor, HWRM_PROCESSOR_CHIP },
         { hwrm_reset.graceful, true });
    g_assert_true(card_poll(card, &card->events));
    ASSERT_FIELD(card->events.entry, bnxt_event.event, BNXT_EVENT_RESET);
    g_assert_cmpuint(read_register(card, BNXT_RESET_COUNT_REGISTER), ==, 0);
    HWRM(card, FUNC_DRV_UNRGTR);
    check_restarted(card);
}

static bool heart_beats(Card *card)
{
    uint32_t before = read_register(card, BNXT_HEARTBEAT_REGISTER);

    return read_register(card, BNXT_HEARTBEAT_REGISTER) != before;
}

static void test_crash(const void *model)
{
    static const unsigned opcodes[] = { HWRM_FW_SET_TIME, HWRM_VER_GET };
    g_autoptr(Card) card =
        card_start(model, ",fault=firmware-error:FW_SET_TIME");

    card_register(card);
    g_assert_true(heart_beats(card));
    for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
        uint8_t request[CARD_REQUEST_SIZE] = {};

        rdma_set(request, hwrm_request.opcode, opcodes[i]);
        card_post(card, request, sizeof(request));
        g_assert_false(card_has_reply(card));
    }
    g_assert_false(heart_beats(card));
    g_assert_cmphex(read_register(card, BNXT_STATUS_REGISTER), ==,
                    BNXT_STATUS_CRASHED);
    qpci_io_writel(card->machine.device, card->registers, BNXT_RESET_REGISTER,
                   BNXT_RESET_REQUEST);
    check_restarted(card);
    g_assert_true(heart_beats(card));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    card_add_test("firmware/identity", test_identity);
    card_add_test("firmware/reservations", test_reservations);
    card_add_test("firmware/bad-requests", test_bad_requests);
    card_add_test("firmware/bad-rings", test_bad_rings);
    card_add_test("firmware/checker", test_checker);
    card_add_test("firmware/graceful-reset", test_graceful_reset);
    card_add_test("firmware/crash", test_crash);
    return g_test_run();
}
