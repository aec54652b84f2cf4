/*
 * A small driver for mthca-sim: QPs and their chains of WQEs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mthca-driver.h"
#include "qemu/host-utils.h"

#define QPC(name) mthca_qp_context.name
#define MTU_2048  4

void card_describe_qp(Card *card, CardQp *qp, MellanoxService service,
                      uint32_t size)
{
    static const RdmaField *const flags[] = {
        &QPC(may_read),    &QPC(may_write),    &QPC(may_do_atomics), &QPC(port),
        &QPC(remote_read), &QPC(remote_write), &QPC(remote_atomic),
    };
    size_t bytes = (size_t)2 * size * CARD_STRIDE;
    uint8_t *context = qp->context;

    *qp = (CardQp){
        .number = card->next_number++,
        .address = machine_alloc(&card->hca.machine, bytes),
        .size = size,
        .record =
            card->records + (uint64_t)card->next_record * MTHCA_RECORD_SIZE,
    };
    for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
        rdma_set(context, *flags[i], 1);
    }
    rdma_set(context, QPC(service), service);
    rdma_set(context, QPC(migration_state), MELLANOX_PATH_MIGRATED);
    rdma_set(context, QPC(mtu), MTU_2048);
    rdma_set(context, QPC(log_max_message), 31);
    rdma_set(context, QPC(uar), CARD_UAR);
    rdma_set(context, QPC(pd), CARD_PD);
    rdma_set(context, QPC(key), card_register(card, qp->address, bytes));
    rdma_set(context, QPC(dlid), CARD_LID);
    rdma_set(context, QPC(qkey), CARD_QKEY);
    rdma_set(context, QPC(send_cqn), card->send_cq.number);
    rdma_set(context, QPC(receive_cqn), card->receive_cq.number);
    if (card->memfree) {
        rdma_set(context, QPC(sq_log_size), ctz32(size));
        rdma_set(context, QPC(rq_log_size), ctz32(size));
        rdma_set(context, QPC(sq_log_stride),
                 ctz32(CARD_STRIDE / MELLANOX_SEGMENT_UNIT));
        rdma_set(context, QPC(rq_log_stride),
                 ctz32(CARD_STRIDE / MELLANOX_SEGMENT_UNIT));
        rdma_set(context, QPC(rq_offset), bytes / 2);
        rdma_set(context, QPC(rq_record), card->next_record++);
    }
}

void card_modify_qp(Card *card, CardQp *qp, MellanoxOpcode transition)
{
    Command command = { .opcode = transition,
                        .modifier = qp->number,
                        MAILBOX(qp->context) };

    g_assert_cmphex(hca_execute(&card->hca, &command), ==, MELLANOX_OK);
}

void card_ready_qp(Card *card, CardQp *qp)
{
    rdma_set(qp->context, QPC(remote_qpn), qp->number);
    card_modify_qp(card, qp, MELLANOX_RST2INIT_QP);
    card_modify_qp(card, qp, MELLANOX_INIT2RTR_QP);
}

void card_start_qp(Card *card, CardQp *qp, MellanoxService service,
                   uint32_t size)
{
    card_describe_qp(card, qp, service, size);
    card_ready_qp(card, qp);
    card_modify_qp(card, qp, MELLANOX_RTR2RTS_QP);
}

Wqe card_wqe(bool signaled)
{
    Wqe wqe = {};

    rdma_set(wqe_add(&wqe, mthca_control_size), mthca_control.signaled,
             signaled);
    return wqe;
}

static uint32_t send_offset(const CardQp *qp, uint32_t count)
{
    return count % qp->size * CARD_STRIDE;
}

static uint32_t receive_offset(const CardQp *qp, uint32_t count)
{
    return qp->size * CARD_STRIDE + send_offset(qp, count);
}

/* Writes the two words by which the WQE at @from describes the next. */
static void link_wqe(Card *card, CardQp *qp, uint32_t from, uint32_t to,
                     unsigned opcode, size_t size, bool has_doorbell)
{
    uint8_t link[mthca_control_size] = {};

    rdma_set(link, mthca_control.next_address_by_64, to / MTHCA_WQE_ALIGNMENT);
    rdma_set(link, mthca_control.next_opcode, opcode);
    rdma_set(link, mthca_control.next_units, size / MELLANOX_SEGMENT_UNIT);
    rdma_set(link, mthca_control.next_has_doorbell, has_doorbell);
    qtest_memwrite(card->hca.machine.qts, qp->address + from, link,
                   mthca_control.signaled.offset);
}

void card_write_send(Card *card, CardQp *qp, unsigned opcode, Wqe wqe)
{
    uint32_t offset = send_offset(qp, qp->written);
    bool first = qp->written == qp->announced;

    qtest_memwrite(card->hca.machine.qts, qp->address + offset, wqe.bytes,
                   wqe.size);
    link_wqe(card, qp, send_offset(qp, qp->written + qp->size - 1), offset,
             opcode, wqe.size, first || card->memfree);
    if (first) {
        rdma_set(qp->doorbell, mthca_send_doorbell.opcode, opcode);
        rdma_set(qp->doorbell, mthca_send_doorbell.units,
                 wqe.size / MELLANOX_SEGMENT_UNIT);
    }
    qp->written++;
}

void card_announce(Card *card, CardQp *qp)
{
    rdma_set(qp->doorbell, mthca_send_doorbell.qpn, qp->number);
    if (card->memfree) {
        rdma_set(qp->doorbell, mthca_memfree_send.first, qp->announced);
        rdma_set(qp->doorbell, mthca_memfree_send.count,
                 qp->written - qp->announced);
    } else {
        rdma_set(qp->doorbell, mthca_tavor_send.address_by_64,
                 send_offset(qp, qp->announced) / MTHCA_WQE_ALIGNMENT);
    }
    qp->announced = qp->written;
    card_ring(card, MTHCA_SEND_DOORBELL, qp->doorbell);
}

void card_post_send(Card *card, CardQp *qp, unsigned opcode, Wqe wqe)
{
    card_write_send(card, qp, opcode, wqe);
    card_announce(card, qp);
}

void card_post_receive(Card *card, CardQp *qp, uint64_t address, uint32_t size)
{
    QTestState *qts = card->hca.machine.qts;
    uint32_t offset = receive_offset(qp, qp->posted++);
    uint8_t words[MTHCA_DOORBELL_SIZE] = {};
    Wqe wqe = card_wqe(false);

    wqe_add_data(&wqe, card->key, address, size);
    qtest_memwrite(qts, qp->address + offset, wqe.bytes, CARD_STRIDE);
    link_wqe(card, qp, offset, receive_offset(qp, qp->posted), 0, wqe.size,
             true);
    if (card->memfree) {
        rdma_set(words, mellanox_receive_record.posted, qp->posted);
        qtest_memwrite(qts, qp->record, words, sizeof(words));
        return;
    }
    rdma_set(words, mthca_receive_doorbell.address_by_64,
             offset / MTHCA_WQE_ALIGNMENT);
    rdma_set(words, mthca_receive_doorbell.units,
             wqe.size / MELLANOX_SEGMENT_UNIT);
    rdma_set(words, mthca_receive_doorbell.number, qp->number);
    rdma_set(words, mthca_receive_doorbell.count, 1);
    card_ring(card, MTHCA_RECEIVE_DOORBELL, words);
}
