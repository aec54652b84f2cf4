/*
 * MAD_IFC's keys, traps and layouts on mthca-sim.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mellanox-mad.h"
#include "mthca-driver.h"

static Card *card;
static CardQp qps[MTHCA_SPECIAL_COUNT];

static Hca *start(void)
{
    uint8_t port[mthca_port_size] = {};

    card = card_new("arbel");
    for (MthcaSpecialQp type = 0; type < MTHCA_SPECIAL_COUNT; type++) {
        card_describe_qp(card, &qps[type], MELLANOX_SERVICE_MLX, 4);
        qps[type].number = CARD_SPECIAL_QPN + 2 * type;
        card_ready_qp(card, &qps[type]);
    }
    rdma_set(port, mthca_port.mtu, MELLANOX_MTU_256);
    RUN(&card->hca, INIT_IB, .modifier = 1, MAILBOX(port));
    return &card->hca;
}

static void stop(void)
{
    card_free(card);
}

static void receive_trap(unsigned qpn, uint8_t *mad)
{
    card_post_receive(card, &qps[qpn], card->memory, ib_grh_size + IB_MAD_SIZE);
    ASSERT_FIELD(card_expect_cqe(card, &card->receive_cq, &qps[qpn],
                                 IB_SERVICE_UD | IB_SEND_ONLY),
                 mthca_cqe.slid, 0);
    qtest_memread(card->hca.machine.qts, card->memory + ib_grh_size, mad,
                  IB_MAD_SIZE);
}

static void set_capabilities(uint32_t mask)
{
    uint8_t settings[mthca_port_settings_size] = {};

    rdma_set(settings, mthca_port_settings.capability_mask, mask);
    RUN(&card->hca, SET_IB, .modifier = 1, MAILBOX(settings));
}

/* Today's modifier does not hide the old offsets, nor they a missing modifier.
 */
static void test_half_corrected(void)
{
    Hca *hca = start();
    uint32_t modifier = MAD_OFFENDER << MELLANOX_MAD_SLID_SHIFT | 1;
    uint8_t mailbox[mellanox_received_mad_size] = {};

    mad_prepare_received(mailbox);
    RUN(hca, MAD_IFC, .modifier = modifier, MAILBOX(mailbox));
    machine_expect(&hca->machine, "does not announce the extended information");
    rdma_set(mailbox, mellanox_received_mad.remote_lid, 0);
    rdma_set(mailbox, mellanox_mad_2005.remote_lid, MAD_OFFENDER);
    RUN(hca, MAD_IFC, .modifier = modifier,
        .op_modifier = MELLANOX_MAD_RECEIVED, MAILBOX(mailbox));
    machine_expect(&hca->machine, "is at offset 0x10a, as in the 2005 layout");
    stop();
}

static void test_datagram_for_lost_ring(void)
{
    Hca *hca = mad_start();
    uint32_t key = rdma_get(qps[0].context, mthca_qp_context.key);

    card_post_receive(card, &qps[0], card->memory, ib_grh_size + IB_MAD_SIZE);
    RUN(hca, HW2SW_MPT, .modifier = key >> MELLANOX_KEY_INDEX_SHIFT);
    set_capabilities(MAD_IS_SM);
    machine_expect(&hca->machine, "its receive queue cannot be read");
    RUN(hca, NOP);
    stop();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mthca/mad/half-corrected", test_half_corrected);
    g_test_add_func("/mthca/mad/datagram-for-lost-ring",
                    test_datagram_for_lost_ring);
    return mad_run_tests(
        "mthca", &(MadDriver){ start, stop, receive_trap, set_capabilities });
}
