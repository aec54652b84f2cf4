/*
 * A test's driver for bnxt-sim's RoCE half. Its QPs talk to themselves.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "bnxt-roce-driver.h"
#include "qemu/bswap.h"

#define MESSAGE     3000
#define STATUS_BASE (RCFW_FAIL - 1)

static void write_register(Roce *roce, unsigned offset, uint32_t value)
{
    qpci_io_writel(roce->machine->device, roce->card->registers, 0x600 + offset,
                   value);
}

void roce_restart(Roce *roce)
{
    uint8_t registers[rcfw_registers_size] = {};

    card_register(roce->card);
    card_open(roce->card);
    card_open_nq(roce->card, &roce->responses);
    card_open_nq(roce->card, &roce->notifications);
    roce->producer = 0;
    memset(roce->error, 0, sizeof(roce->error));
    card_apply(registers,
               SETTINGS({ rcfw_registers.queue, roce->commands },
                        { rcfw_registers.slots, ROCE_SLOTS },
                        { rcfw_registers.response_ring, roce->responses.id }));
    for (size_t at = 0; at < sizeof(registers); at += sizeof(uint32_t)) {
        write_register(roce, at, ldl_le_p(registers + at));
    }
}

Roce *roce_start(const char *model, const char *properties)
{
    Roce *roce = g_new0(Roce, 1);

    roce->card = card_start(model, properties);
    roce->machine = &roce->card->machine;
    roce->commands = machine_alloc(roce->machine, MACHINE_PAGE);
    roce->side_buffer = machine_alloc(roce->machine, MACHINE_PAGE);
    roce_restart(roce);
    return roce;
}

/* GID 0 is ::1. */
void roce_initialize(Roce *roce)
{
    RCFW(roce, INITIALIZE_FW,
         { rcfw_initialize.statistics, roce->card->statistics });
    g_assert_cmpuint(
        RCFW(roce, ADD_GID,
             { { "gid", BNXT_U8(rcfw_gid.reversed_gid.offset) }, 1 },
             { rcfw_gid.mac_high, CARD_MAC >> 32 },
             { rcfw_gid.mac_low, CARD_MAC & UINT16_MAX }),
        ==, 0);
    roce->key = RCFW(roce, ALLOCATE_MRW, { rcfw_allocate_key.pd, ROCE_PD },
                     { rcfw_allocate_key.type, RCFW_KEY_PHYSICAL_REGION });
    RCFW(roce, REGISTER_MR, { rcfw_register.key, roce->key },
         { rcfw_register.access, ROCE_ALL_ACCESS },
         { rcfw_register.length, UINT64_MAX });
}

Roce *roce_new(const char *model)
{
    Roce *roce = roce_start(model, "");

    roce_initialize(roce);
    return roce;
}

void roce_free(Roce *roce)
{
    card_free(roce->card);
    g_free(roce);
}

void roce_post(Roce *roce, const uint8_t *command, size_t size)
{
    uint32_t restart = roce->producer ? 0 : BIT(31);

    while (size) {
        size_t slot = roce->producer % ROCE_SLOTS;
        size_t piece = MIN(size, (ROCE_SLOTS - slot) * RCFW_SLOT_SIZE);

        qtest_bufwrite(roce->machine->qts,
                       roce->commands + slot * RCFW_SLOT_SIZE, command, piece);
        roce->producer += piece / RCFW_SLOT_SIZE;
        command += piece;
        size -= piece;
    }
    write_register(roce, rcfw_registers.producer.offset,
                   (roce->producer & UINT16_MAX) | restart);
    write_register(roce, RCFW_TRIGGER, 1);
}

void roce_build(Roce *roce, uint8_t command[ROCE_COMMAND_SIZE], unsigned opcode,
                const Setting *settings)
{
    memset(command, 0, ROCE_COMMAND_SIZE);
    card_apply(
        command,
        SETTINGS(
            { rcfw_header.opcode, opcode },
            { rcfw_header.slots, ROCE_COMMAND_SIZE / RCFW_SLOT_SIZE },
            { rcfw_header.cookie, ++roce->cookie },
            { rcfw_header.reply_slots, sizeof(roce->reply) / RCFW_SLOT_SIZE },
            { rcfw_header.reply_address, roce->side_buffer }));
    card_apply(command, settings);
}

bool roce_has_response(Roce *roce)
{
    const uint8_t *entry = roce->responses.entry;

    while (card_poll(roce->card, &roce->responses)) {
        ASSERT_FIELD(entry, rcfw_response.type, RCFW_ENTRY_RESPONSE);
        if (rdma_get(entry, rcfw_response.opcode) != BNXT_QP_ERROR_EVENT) {
            return true;
        }
        memcpy(roce->error, entry, sizeof(roce->error));
    }
    return false;
}

unsigned roce_command(Roce *roce, unsigned opcode, const Setting *settings)
{
    const uint8_t *entry = roce->responses.entry;
    uint8_t command[ROCE_COMMAND_SIZE];
    unsigned status;

    roce_build(roce, command, opcode, settings);
    roce_post(roce, command,
              rdma_get(command, rcfw_header.slots) * RCFW_SLOT_SIZE);
    g_assert_true(roce_has_response(roce));
    ASSERT_FIELD(entry, rcfw_response.opcode, opcode);
    ASSERT_FIELD(entry, rcfw_response.cookie, roce->cookie);
    qtest_bufread(roce->machine->qts, roce->side_buffer, roce->reply,
                  sizeof(roce->reply));
    status = rdma_get(entry, rcfw_response.status);
    return status ? STATUS_BASE + status : 0;
}

uint32_t roce_create(Roce *roce, unsigned opcode, const Setting *settings)
{
    g_assert_cmphex(roce_command(roce, opcode, settings), ==, 0);
    return rdma_get(roce->responses.entry, rcfw_created.xid);
}

void roce_ring(Roce *roce, unsigned page, unsigned type, uint32_t xid,
               uint32_t index)
{
    uint8_t word[bnxt_doorbell_size] = {};

    card_apply(word, SETTINGS({ bnxt_doorbell.type, type },
                              { bnxt_doorbell.xid, xid },
                              { bnxt_doorbell.index, index }));
    qpci_io_writeq(roce->machine->device, roce->card->doorbells,
                   CARD_WIDE_DOORBELL + (uint64_t)page * MACHINE_PAGE,
                   ldq_le_p(word));
}

static Queue queue_new(Roce *roce, unsigned doorbell, uint32_t size)
{
    return (Queue){ .address = machine_alloc(roce->machine,
                                             (size_t)size * BNXT_WQE_SIZE),
                    .size = size,
                    .doorbell = doorbell };
}

Queue roce_cq_new(Roce *roce, uint32_t size)
{
    Queue cq = queue_new(roce, DB_CQ, size);

    cq.xid = RCFW(roce, CREATE_CQ, { rcfw_create_cq.handle, cq.address },
                  { rcfw_create_cq.pages, cq.address },
                  { rcfw_create_cq.entries, size },
                  { rcfw_create_cq.nq, roce->notifications.id });
    return cq;
}

Queue roce_srq_new(Roce *roce)
{
    Queue srq = queue_new(roce, DB_SRQ, ROCE_WQES);

    srq.xid = RCFW(roce, CREATE_SRQ, { rcfw_create_srq.handle, srq.address },
                   { rcfw_create_srq.pages, srq.address },
                   { rcfw_create_srq.entries, srq.size },
                   { rcfw_create_srq.pd, ROCE_PD },
                   { rcfw_create_srq.nq, roce->notifications.id });
    return srq;
}

Qp roce_qp_new(Roce *roce, RcfwQpType type, const Setting *settings)
{
    Qp qp = { .type = type,
              .sq = queue_new(roce, DB_SQ, ROCE_WQES),
              .rq = queue_new(roce, DB_RQ, ROCE_WQES),
              .send_cq = roce_cq_new(roce, ROCE_CQES),
              .receive_cq = roce_cq_new(roce, ROCE_CQES) };
    uint8_t command[ROCE_COMMAND_SIZE];

    roce_build(roce, command,
               type == RCFW_QP_RAW_GSI ? RCFW_CREATE_QP1 : RCFW_CREATE_QP,
               SETTINGS({ rcfw_create_qp.handle, qp.sq.address },
                        { rcfw_create_qp.type, type },
                        { rcfw_create_qp.reserved_key, true },
                        { rcfw_create_qp.fast_registration, true },
                        { rcfw_create_qp.pd, ROCE_PD },
                        { rcfw_create_qp.sq_entries, ROCE_WQES },
                        { rcfw_create_qp.rq_entries, ROCE_WQES },
                        { rcfw_create_qp.sq_pages, qp.sq.address },
                        { rcfw_create_qp.rq_pages, qp.rq.address },
                        { rcfw_create_qp.send_cq, qp.send_cq.xid },
                        { rcfw_create_qp.receive_cq, qp.receive_cq.xid }));
    card_apply(command, settings);
    roce_post(roce, command, sizeof(command));
    g_assert_true(roce_has_response(roce));
    ASSERT_FIELD(roce->responses.entry, rcfw_response.status, 0);
    qp.sq.xid = qp.rq.xid = rdma_get(roce->responses.entry, rcfw_created.xid);
    qp.sq.page = qp.rq.page = rdma_get(command, rcfw_create_qp.doorbell_page);
    return qp;
}

void roce_move(Roce *roce, Qp *qp, unsigned state)
{
    RCFW(roce, MODIFY_QP, { rcfw_modify_qp.xid, qp->sq.xid },
         { rcfw_modify_qp.mask, BIT(RCFW_CHANGE_STATE) },
         { rcfw_modify_qp.state, state });
}

void roce_connect(Roce *roce, Qp *qp)
{
    roce_move(roce, qp, STATE_INIT);
    RCFW(roce, MODIFY_QP, { rcfw_modify_qp.xid, qp->sq.xid },
         { rcfw_modify_qp.mask,
           BIT(RCFW_CHANGE_STATE) | BIT(RCFW_CHANGE_ACCESS) |
               BIT(RCFW_CHANGE_QKEY) | BIT(RCFW_CHANGE_GID_INDEX) |
               BIT(RCFW_CHANGE_DGID) | BIT(RCFW_CHANGE_DMAC) |
               BIT(RCFW_CHANGE_MTU) | BIT(RCFW_CHANGE_REMOTE_QP) },
         { rcfw_modify_qp.state, STATE_RTR },
         { rcfw_modify_qp.access, ROCE_ALL_ACCESS },
         { rcfw_modify_qp.qkey, ROCE_QKEY },
         { GID_LAST_BYTE(rcfw_modify_qp.dgid), 1 },
         { rcfw_modify_qp.dmac, CARD_MAC }, { rcfw_modify_qp.mtu, 2 },
         { rcfw_modify_qp.remote_qp, qp->sq.xid });
    roce_move(roce, qp, STATE_RTS);
}

Qp roce_qp_open(Roce *roce, RcfwQpType type)
{
    Qp qp = roce_qp_new(roce, type, SETTINGS());

    roce_connect(roce, &qp);
    return qp;
}

uint32_t roce_ah_new(Roce *roce, uint32_t pd)
{
    return RCFW(roce, CREATE_AH, { GID_LAST_BYTE(rcfw_create_ah.dgid), 1 },
                { rcfw_create_ah.dmac, CARD_MAC }, { rcfw_create_ah.pd, pd });
}

void roce_push(Roce *roce, Queue *queue, const uint8_t wqe[BNXT_WQE_SIZE])
{
    uint64_t slot = queue->index++ % queue->size;

    qtest_bufwrite(roce->machine->qts, queue->address + slot * BNXT_WQE_SIZE,
                   wqe, BNXT_WQE_SIZE);
    roce_ring(roce, queue->page, queue->doorbell, queue->xid,
              queue->index % queue->size);
}

static void build_wqe(Roce *roce, uint8_t *wqe, BnxtWqeType type,
                      uint64_t address, uint32_t length)
{
    card_apply(wqe, SETTINGS({ bnxt_wqe.type, type }, { bnxt_wqe.slots, 3 }));
    card_apply(wqe + BNXT_WQE_HEADER_SIZE,
               SETTINGS({ bnxt_sge.address, address },
                        { bnxt_sge.length, length },
                        { bnxt_sge.key, roce->key }));
}

void roce_send(Roce *roce, Qp *qp, BnxtWqeType type, uint64_t address,
               uint32_t length, const Setting *settings)
{
    uint8_t wqe[BNXT_WQE_SIZE] = {};

    build_wqe(roce, wqe, type, address, length);
    card_apply(wqe, SETTINGS({ bnxt_wqe.signaled, true },
                             { bnxt_wqe.length, length }));
    card_apply(wqe, settings);
    roce_push(roce, &qp->sq, wqe);
}

uint64_t roce_receive(Roce *roce, Queue *queue, uint32_t length)
{
    uint64_t buffer = machine_alloc(roce->machine, length);
    uint8_t wqe[BNXT_WQE_SIZE] = {};

    build_wqe(roce, wqe, BNXT_WQE_RECEIVE, buffer, length);
    rdma_set(wqe, bnxt_receive_wqe.tag, queue->index);
    roce_push(roce, queue, wqe);
    return buffer;
}

bool roce_has_cqe(Roce *roce, const Queue *cq, uint8_t cqe[bnxt_cqe_size])
{
    qtest_bufread(roce->machine->qts,
                  cq->address +
                      (uint64_t)(cq->index % cq->size) * bnxt_cqe_size,
                  cqe, bnxt_cqe_size);
    return rdma_get(cqe, bnxt_cqe.phase) != cq->index / cq->size % 2;
}

void roce_expect(Roce *roce, Qp *qp, Queue *cq, BnxtCqeType type,
                 unsigned status)
{
    bool of_send = type == BNXT_CQE_SEND || type == BNXT_CQE_TERMINAL;

    WAIT_FOR(roce_has_cqe(roce, cq, qp->cqe));
    ASSERT_FIELD(qp->cqe, bnxt_cqe.type, type);
    ASSERT_FIELD(qp->cqe, bnxt_cqe.status, status);
    ASSERT_FIELD(qp->cqe,
                 of_send ? bnxt_send_cqe.handle : bnxt_receive_cqe.handle,
                 qp->sq.address);
    roce_ring(roce, 0, DB_CQ, cq->xid, ++cq->index % cq->size);
}

void roce_expect_sent(Roce *roce, Qp *qp, unsigned status)
{
    roce_expect(roce, qp, &qp->send_cq, BNXT_CQE_SEND, status);
    ASSERT_FIELD(qp->cqe, bnxt_send_cqe.sq_index, qp->sq.index % qp->sq.size);
}

void roce_expect_error(Roce *roce, const Qp *qp, unsigned requester,
                       unsigned responder)
{
    WAIT_FOR(!roce_has_response(roce) &&
             rdma_get(roce->error, bnxt_qp_error.type));
    ASSERT_FIELD(roce->error, bnxt_qp_error.xid, qp->sq.xid);
    ASSERT_FIELD(roce->error, bnxt_qp_error.requester_reason, requester);
    ASSERT_FIELD(roce->error, bnxt_qp_error.responder_reason, responder);
    memset(roce->error, 0, sizeof(roce->error));
}

void roce_check_traffic(Roce *roce, Qp *qp)
{
    uint32_t tag = qp->rq.index;
    uint64_t source = machine_alloc(roce->machine, MESSAGE);
    uint64_t room = roce_receive(roce, &qp->rq, MESSAGE);

    machine_fill(roce->machine, source, MESSAGE, tag);
    roce_send(roce, qp, BNXT_WQE_SEND, source, MESSAGE, SETTINGS());
    roce_expect_sent(roce, qp, 0);
    roce_expect(roce, qp, &qp->receive_cq, BNXT_CQE_CONNECTED, 0);
    ASSERT_FIELD(qp->cqe, bnxt_receive_cqe.length, MESSAGE);
    ASSERT_FIELD(qp->cqe, bnxt_receive_cqe.tag, tag);
    machine_check(roce->machine, room, MESSAGE, tag);
}
