/*
 * A test's driver for bnxt-sim: HWRM, rings, and one network interface.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "bnxt-driver.h"
#include "hw/pci/pci_regs.h"
#include "qemu/bswap.h"

#define VECTORS  16
#define RESERVED 16

/* Of 64-bit doorbells. */
#define TYPE_SQ     0x0
#define TYPE_SRQ    0x2
#define TYPE_CQ     0x4
#define TYPE_CQ_ARM 0x6
#define TYPE_NQ     0xa
#define TYPE_NQ_ARM 0xb

void card_apply(uint8_t *buffer, const Setting *settings)
{
    for (; settings->field.name; settings++) {
        rdma_set(buffer, settings->field, settings->value);
    }
}

void card_add_test(const char *name, void (*test)(const void *model))
{
    static const char *const models[] = { "bcm57508", "bcm57414" };

    for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
        g_autofree char *path = g_strdup_printf("/bnxt/%s/%s", name, models[i]);

        g_test_add_data_func(path, models[i], test);
    }
}

void card_map(Card *card)
{
    QPCIDevice *device = card->machine.device;

    card->registers = qpci_iomap(device, BNXT_REGISTER_BAR, NULL);
    card->doorbells = qpci_iomap(device, BNXT_DOORBELL_BAR, NULL);
    qpci_msix_enable(device);
    for (size_t i = 0; i < VECTORS; i++) {
        uint64_t entry = device->msix_table_off + i * PCI_MSIX_ENTRY_SIZE;

        qpci_io_writel(device, device->msix_table_bar, entry,
                       card->messages + i * sizeof(uint32_t));
        qpci_io_writel(device, device->msix_table_bar,
                       entry + PCI_MSIX_ENTRY_DATA, 1);
        qpci_io_writel(device, device->msix_table_bar,
                       entry + PCI_MSIX_ENTRY_VECTOR_CTRL, 0);
    }
}

Card *card_start(const char *model, const char *properties)
{
    g_autofree char *device = g_strdup_printf(
        "bnxt-sim,model=%s,mac=02:00:00:00:00:01%s", model, properties);
    Card *card = g_new0(Card, 1);

    machine_start(&card->machine, device);
    card->p5 = g_str_equal(model, "bcm57508");
    card->request = machine_alloc(&card->machine, MACHINE_PAGE);
    card->response = machine_alloc(&card->machine, MACHINE_PAGE);
    card->messages = machine_alloc(&card->machine, MACHINE_PAGE);
    card_map(card);
    return card;
}

void card_free(Card *card)
{
    machine_stop(&card->machine);
    g_free(card);
}

void card_post(Card *card, uint8_t *request, unsigned size)
{
    Machine *machine = &card->machine;
    uint8_t pointer[hwrm_short_size] = {};

    rdma_set(request, hwrm_request.sequence, ++card->sequence);
    rdma_set(request, hwrm_request.response_address, card->response);
    qtest_memset(machine->qts, card->response, 0, sizeof(card->reply));
    qtest_bufwrite(machine->qts, card->request, request, CARD_REQUEST_SIZE);
    card_apply(pointer, SETTINGS({ hwrm_short.signature, HWRM_SHORT_SIGNATURE },
                                 { hwrm_short.size, size },
                                 { hwrm_short.address, card->request }));
    for (size_t at = 0; at < sizeof(pointer); at += sizeof(uint64_t)) {
        qpci_io_writeq(machine->device, card->registers, at,
                       ldq_le_p(pointer + at));
    }
    qpci_io_writel(machine->device, card->registers, HWRM_TRIGGER, 1);
}

bool card_has_reply(Card *card)
{
    size_t size;

    qtest_bufread(card->machine.qts, card->response, card->reply,
                  sizeof(card->reply));
    size = rdma_get(card->reply, hwrm_response.size);
    if (size) {
        g_assert_cmpuint(size, <=, sizeof(card->reply));
        g_assert_cmpuint(card->reply[size - 1], ==, 1);
        ASSERT_FIELD(card->reply, hwrm_response.sequence, card->sequence);
    }
    return size;
}

static unsigned execute(Card *card, unsigned opcode, const Setting *usual,
                        const Setting *settings)
{
    uint8_t request[CARD_REQUEST_SIZE] = {};

    rdma_set(request, hwrm_request.opcode, opcode);
    rdma_set(request, hwrm_request.cmpl_ring, HWRM_NONE);
    card_apply(request, usual);
    card_apply(request, settings);
    card_post(card, request, sizeof(request));
    WAIT_FOR(card_has_reply(card));
    ASSERT_FIELD(card->reply, hwrm_response.opcode, opcode);
    return rdma_get(card->reply, hwrm_response.status);
}

unsigned card_command(Card *card, unsigned opcode, const Setting *settings)
{
    return execute(card, opcode, SETTINGS(), settings);
}

uint16_t card_create(Card *card, unsigned opcode, const Setting *settings)
{
    g_assert_cmphex(card_command(card, opcode, settings), ==, HWRM_SUCCESS);
    return rdma_get(card->reply, hwrm_created.id);
}

unsigned card_try_ring(Card *card, Ring *ring, HwrmRingType type,
                       const Setting *settings)
{
    uint64_t address =
        machine_alloc(&card->machine, (size_t)CARD_RING_SIZE * bnxt_entry_size);
    unsigned status = execute(
        card, HWRM_RING_ALLOC,
        SETTINGS({ hwrm_ring.type, type }, { hwrm_ring.address, address },
                 { hwrm_ring.length, CARD_RING_SIZE },
                 { hwrm_ring.logical_id, card->next_logical_id },
                 { hwrm_ring.interrupt_mode, HWRM_INTERRUPT_MSIX },
                 { hwrm_ring.nq, card->events.id },
                 { hwrm_ring.handle, address },
                 { hwrm_ring.completion_ring, card->tx_completions.id },
                 { hwrm_ring.statistics, card->statistics }),
        settings);

    *ring = (Ring){ .type = type,
                    .id = rdma_get(card->reply, hwrm_created.id),
                    .logical_id = card->next_logical_id,
                    .address = address };
    card->next_logical_id += !status;
    return status;
}

static void open_ring(Card *card, Ring *ring, HwrmRingType type,
                      uint16_t rx_ring)
{
    g_assert_cmphex(card_try_ring(card, ring, type,
                                  SETTINGS({ hwrm_ring.rx_ring, rx_ring })),
                    ==, HWRM_SUCCESS);
}

void card_open_nq(Card *card, Ring *ring)
{
    open_ring(card, ring,
              card->p5 ? HWRM_RING_NOTIFICATION : HWRM_RING_COMPLETION, 0);
}

void card_open_tx(Card *card, Ring *ring)
{
    open_ring(card, ring, HWRM_RING_TX, 0);
}

void card_open_receiver(Card *card, Receiver *receiver)
{
    open_ring(card, &receiver->completions, HWRM_RING_COMPLETION, 0);
    open_ring(card, &receiver->rx, HWRM_RING_RX, 0);
    open_ring(card, &receiver->aggregation,
              card->p5 ? HWRM_RING_AGGREGATION : HWRM_RING_RX, receiver->rx.id);
    receiver->aggregation.type = HWRM_RING_AGGREGATION;
    if (!card->p5) {
        receiver->group = HWRM_CREATE(
            card, RING_GRP_ALLOC,
            { hwrm_ring_group.completion_ring, receiver->completions.id },
            { hwrm_ring_group.rx_ring, receiver->rx.id },
            { hwrm_ring_group.aggregation_ring, receiver->aggregation.id },
            { hwrm_ring_group.statistics, card->statistics });
    }
}

void card_register(Card *card)
{
    HWRM(card, FUNC_RESET);
    HWRM(
        card, FUNC_DRV_RGTR, { hwrm_register.set_os, true },
        { hwrm_register.hot_reset, true },
        { hwrm_register.error_recovery, true },
        { hwrm_register.set_events, true },
        { hwrm_register.events, 1 << BNXT_EVENT_LINK | 1 << BNXT_EVENT_RESET });
    card->next_logical_id = 0;
    card_open_nq(card, &card->events);
    HWRM(card, FUNC_CFG, { hwrm_configure.fid, HWRM_NONE },
         { hwrm_configure.set_tx_rings, true },
         { hwrm_configure.tx_rings, RESERVED },
         { hwrm_configure.set_rx_rings, true },
         { hwrm_configure.rx_rings, RESERVED },
         { hwrm_configure.set_vnics, true }, { hwrm_configure.vnics, RESERVED },
         { hwrm_configure.set_ring_groups, !card->p5 },
         { hwrm_configure.ring_groups, RESERVED },
         { hwrm_configure.set_event_ring, true },
         { hwrm_configure.event_ring, card->events.id });
}

void card_open(Card *card)
{
    Receiver *receiver = &card->receiver;

    card->counters = machine_alloc(&card->machine, bnxt_counters_size);
    card->statistics = HWRM_CREATE(card, STAT_CTX_ALLOC,
                                   { hwrm_statistics.address, card->counters },
                                   { hwrm_statistics.period_ms, 100 });
    open_ring(card, &card->tx_completions, HWRM_RING_COMPLETION, 0);
    card_open_tx(card, &card->tx);
    card_open_receiver(card, receiver);
    card->vnic = HWRM_CREATE(card, VNIC_ALLOC);
    HWRM(card, VNIC_CFG, { hwrm_vnic.id, card->vnic },
         { hwrm_vnic.strips_tags, true },
         { hwrm_vnic.set_ring_group, !card->p5 },
         { hwrm_vnic.ring_group, receiver->group },
         { hwrm_vnic.set_rx_ring, card->p5 },
         { hwrm_vnic.set_completion_ring, card->p5 }, { hwrm_vnic.roce, true },
         { hwrm_vnic.rx_ring, receiver->rx.id },
         { hwrm_vnic.completion_ring, receiver->completions.id });
    card->filter = HWRM_CREATE(
        card, CFA_L2_FILTER_ALLOC, { hwrm_l2_filter.receives, true },
        { hwrm_l2_filter.set_mac, true }, { hwrm_l2_filter.mac, CARD_MAC },
        { hwrm_l2_filter.set_vnic, true }, { hwrm_l2_filter.vnic, card->vnic });
}

Card *card_new(const char *model)
{
    Card *card = card_start(model, "");

    card_register(card);
    card_open(card);
    HWRM(card, PORT_MAC_CFG, { hwrm_set_mac.set_loopback, true },
         { hwrm_set_mac.loopback, HWRM_LOOPBACK_LOCAL });
    return card;
}

void card_ring(Card *card, const Ring *ring, bool arm)
{
    bool sends = ring->type == HWRM_RING_TX;
    bool receives =
        ring->type == HWRM_RING_RX || ring->type == HWRM_RING_AGGREGATION;
    uint8_t word[bnxt_doorbell_size] = {};

    rdma_set(word, bnxt_doorbell.index, ring->index % CARD_RING_SIZE);
    if (!card->p5) {
        rdma_set(word, bnxt_narrow_doorbell.key,
                 sends      ? BNXT_KEY_TX
                 : receives ? BNXT_KEY_RX
                            : BNXT_KEY_COMPLETION);
        rdma_set(word, bnxt_narrow_doorbell.has_index, !sends && !receives);
        rdma_set(word, bnxt_narrow_doorbell.masked,
                 !sends && !receives && !arm);
        qpci_io_writel(card->machine.device, card->doorbells,
                       (uint64_t)ring->logical_id * BNXT_NARROW_STRIDE,
                       ldl_le_p(word));
        return;
    }
    rdma_set(word, bnxt_doorbell.xid, ring->id);
    rdma_set(word, bnxt_doorbell.ethernet, true);
    rdma_set(word, bnxt_doorbell.type,
             sends      ? TYPE_SQ
             : receives ? TYPE_SRQ
             : ring->type == HWRM_RING_COMPLETION
                 ? (arm ? TYPE_CQ_ARM : TYPE_CQ)
                 : (arm ? TYPE_NQ_ARM : TYPE_NQ));
    qpci_io_writeq(card->machine.device, card->doorbells, CARD_WIDE_DOORBELL,
                   ldq_le_p(word));
}

static uint64_t next_slot(const Ring *ring)
{
    return ring->address +
           (uint64_t)(ring->index % CARD_RING_SIZE) * bnxt_entry_size;
}

void card_push(Card *card, Ring *ring, const Setting *settings)
{
    uint8_t entry[bnxt_entry_size] = {};

    card_apply(entry, settings);
    qtest_bufwrite(card->machine.qts, next_slot(ring), entry, sizeof(entry));
    ring->index++;
}

bool card_poll(Card *card, Ring *ring)
{
    qtest_bufread(card->machine.qts, next_slot(ring), ring->entry,
                  sizeof(ring->entry));
    if (rdma_get(ring->entry, bnxt_entry.valid) ==
        ring->index / CARD_RING_SIZE % 2) {
        return false;
    }
    ring->index++;
    card_ring(card, ring, false);
    return true;
}

bool card_interrupted(Card *card, const Ring *ring)
{
    uint64_t message = card->messages + ring->logical_id * sizeof(uint32_t);
    bool fired = qtest_readl(card->machine.qts, message);

    if (fired) {
        qtest_writel(card->machine.qts, message, 0);
    }
    return fired;
}

uint64_t card_post_buffer(Card *card, Ring *ring, unsigned size)
{
    uint64_t buffer = machine_alloc(&card->machine, size);

    card_push(card, ring,
              SETTINGS({ bnxt_rx_bd.type, ring->type == HWRM_RING_RX
                                              ? BNXT_BD_RX
                                              : BNXT_BD_AGGREGATION },
                       { bnxt_rx_bd.length, size },
                       { bnxt_rx_bd.opaque, ring->index },
                       { bnxt_rx_bd.address, buffer }));
    card_ring(card, ring, false);
    return buffer;
}

void card_send(Card *card, const uint8_t *frame, size_t size,
               const Setting *offloads)
{
    uint64_t buffer = machine_alloc(&card->machine, size);

    qtest_bufwrite(card->machine.qts, buffer, frame, size);
    card_push(card, &card->tx,
              SETTINGS({ bnxt_tx_bd.type, BNXT_BD_TX_LONG },
                       { bnxt_tx_bd.count, 2 }, { bnxt_tx_bd.last, true },
                       { bnxt_tx_bd.length, size },
                       { bnxt_tx_bd.length_hint, BNXT_HINT_LONGEST },
                       { bnxt_tx_bd.opaque, card->tx.index },
                       { bnxt_tx_bd.address, buffer }));
    card_push(card, &card->tx, offloads);
    card_ring(card, &card->tx, false);
}

void card_receive(Card *card, Receiver *receiver,
                  uint8_t completion[bnxt_rx_completion_size])
{
    for (size_t at = 0; at < bnxt_rx_completion_size; at += bnxt_entry_size) {
        WAIT_FOR(card_poll(card, &receiver->completions));
        memcpy(completion + at, receiver->completions.entry, bnxt_entry_size);
    }
    ASSERT_FIELD(completion, bnxt_rx_completion.type, BNXT_ENTRY_RX);
}
