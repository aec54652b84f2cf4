/*
 * nes-sim's iWARP QPs, as a driver and its library use them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "nes-driver.h"

#define SET(qp, field, value)                                                  \
    rdma_set((qp)->context, nes_qp_context.field, value)

#define Q2_SIZE 256
#define WINDOW  60000
#define MSS     1460

Wqe qp_context_command(Driver *driver, Qp *qp, NesOpcode opcode)
{
    Wqe command = qp_command(opcode, NES_QP_IWARP, qp->sq.number);

    qtest_memwrite(driver->machine.qts, qp->context_address, qp->context,
                   sizeof(qp->context));
    rdma_set(&command, nes_qp_command.load_context, true);
    rdma_set(&command, nes_qp_command.context, qp->context_address);
    return command;
}

Wqe qp_modify_command(const Qp *qp, NesQpState state)
{
    Wqe command = qp_command(NES_MODIFY_QP, NES_QP_IWARP, qp->sq.number);

    rdma_set(&command, nes_qp_command.state, state);
    return command;
}

void qp_create(Driver *driver, Qp *qp)
{
    uint32_t number = driver->next_qp++;

    *qp = (Qp){
        .sq = ring_new(driver, number, DRIVER_WQ_SIZE, NES_WQE_SIZE),
        .rq = ring_new(driver, number, DRIVER_WQ_SIZE, NES_WQE_SIZE),
        .q2 = machine_alloc(&driver->machine, Q2_SIZE + sizeof(qp->context)),
    };
    qp->context_address = qp->q2 + Q2_SIZE;
    SET(qp, sq, qp->sq.address);
    SET(qp, rq, qp->rq.address);
    SET(qp, sq_size, 1);
    SET(qp, rq_size, 1);
    SET(qp, send_cq, driver->cq.number);
    SET(qp, receive_cq, driver->cq.number);
    SET(qp, pd, DRIVER_PD);
    SET(qp, q2, qp->q2);
    SET(qp, token, qp->q2);
    SET(qp, fast_register, true);
    SET(qp, privileged, true);
    command_run(driver, qp_context_command(driver, qp, NES_CREATE_QP));
}

void qp_describe(Qp *qp, uint32_t address, uint16_t local_port,
                 uint16_t remote_port, uint32_t sequence)
{
    SET(qp, ipv4, true);
    SET(qp, accept_writes, true);
    SET(qp, accept_reads, true);
    SET(qp, ttl, 64);
    SET(qp, local_port, local_port);
    SET(qp, remote_port, remote_port);
    SET(qp, remote_address, address);
    SET(qp, mss, MSS);
    SET(qp, arp_index, PEER_ARP);
    SET(qp, tcp_state, NES_TCP_ESTABLISHED);
    SET(qp, snd_nxt, sequence);
    SET(qp, rcv_nxt, sequence);
    SET(qp, snd_wnd, WINDOW);
    SET(qp, rcv_wnd, WINDOW);
    SET(qp, ord, 4);
    SET(qp, ird_size, 3);
}

void qp_start(Driver *driver, Qp *qp)
{
    Wqe command = qp_context_command(driver, qp, NES_MODIFY_QP);

    if (rdma_get(qp->context, nes_qp_context.passive)) {
        qp->sq.count = 1;
    } else {
        Wqe read = with_remote(send_wqe(driver, NES_OP_READ, 0, 0), 1, 1);

        rdma_set(&read, nes_send.signaled, false);
        rdma_set(read.bytes + nes_send.sges.offset, nes_sge.stag, 1);
        post_send(driver, qp, read);
    }
    rdma_set(&command, nes_qp_command.state, NES_STATE_RTS);
    command_run(driver, command);
}

void qp_create_pair(Driver *driver, Qp *active, Qp *passive)
{
    qp_create(driver, active);
    qp_create(driver, passive);
    qp_describe(active, OWN_ADDRESS, active->sq.number, passive->sq.number, 0);
    qp_describe(passive, OWN_ADDRESS, passive->sq.number, active->sq.number, 0);
    SET(passive, passive, true);
    SET(passive, wait_for_peer, true);
    qp_start(driver, passive);
    qp_start(driver, active);
}

void qp_flush(Driver *driver, const Qp *qp, uint32_t rq_code)
{
    Wqe command = command_new(NES_FLUSH_WQES);

    rdma_set(&command, nes_flush.qp, qp->sq.number);
    rdma_set(&command, nes_flush.sq, true);
    rdma_set(&command, nes_flush.rq, true);
    rdma_set(&command, nes_flush.has_codes, rq_code != 0);
    rdma_set(&command, nes_flush.sq_code, NES_CQE_FLUSHED);
    rdma_set(&command, nes_flush.rq_code, rq_code);
    command_run(driver, command);
}

static Wqe wqe_with_sge(Driver *driver, RdmaField sges, uint32_t offset,
                        uint32_t length)
{
    Wqe wqe = { 0 };
    uint8_t *sge = wqe.bytes + sges.offset;

    rdma_set(&wqe, nes_wqe.length, length);
    rdma_set(sge, nes_sge.address, driver->memory + offset);
    rdma_set(sge, nes_sge.length, length);
    rdma_set(sge, nes_sge.stag, driver->stag);
    return wqe;
}

Wqe send_wqe(Driver *driver, NesSendOpcode opcode, uint32_t offset,
             uint32_t length)
{
    Wqe wqe = wqe_with_sge(driver, nes_send.sges, offset, length);

    rdma_set(&wqe, nes_send.opcode, opcode);
    rdma_set(&wqe, nes_send.signaled, true);
    return wqe;
}

Wqe with_remote(Wqe wqe, uint32_t stag, uint64_t address)
{
    rdma_set(&wqe, nes_send.remote_stag, stag);
    rdma_set(&wqe, nes_send.remote_address, address);
    rdma_set(&wqe, nes_send.remote_length, rdma_get(&wqe, nes_wqe.length));
    return wqe;
}

static uint64_t post(Driver *driver, Ring *ring, bool send, Wqe wqe)
{
    uint64_t cookie =
        ring->address + (uint64_t)(ring->count % ring->size) * ring->stride;

    rdma_set(&wqe, nes_wqe.cookie, cookie);
    ring_write(driver, ring, &wqe);
    ring_doorbell(driver, ring, send, 1);
    return cookie;
}

uint64_t post_send(Driver *driver, Qp *qp, Wqe wqe)
{
    return post(driver, &qp->sq, true, wqe);
}

uint64_t post_receive(Driver *driver, Qp *qp, uint32_t offset, uint32_t length)
{
    return post(driver, &qp->rq, false,
                wqe_with_sge(driver, nes_receive.sges, offset, length));
}

const uint8_t *expect_cqe(Driver *driver, uint64_t cookie, uint32_t code)
{
    const uint8_t *cqe = wait_for_cqe(driver, &driver->cq);

    ASSERT_FIELD(cqe, nes_cqe.cookie, cookie);
    ASSERT_FIELD(cqe, nes_cqe.code, code);
    return cqe;
}

const uint8_t *peek_event(Driver *driver, uint32_t number, NesEvent event)
{
    WAIT_FOR(ring_take(driver, &driver->aeq));
    ASSERT_FIELD(driver->aeq.entry, nes_aeqe.event, event);
    ASSERT_FIELD(driver->aeq.entry, nes_aeqe.number, number);
    return driver->aeq.entry;
}

void credit_event(Driver *driver)
{
    write_register(driver, NES_AEQ_DOORBELL, 1 << NES_AEQ_CREDIT_SHIFT);
}

const uint8_t *expect_event(Driver *driver, const Qp *qp, NesEvent event)
{
    const uint8_t *entry = peek_event(driver, qp->sq.number, event);

    ASSERT_FIELD(entry, nes_aeqe.of_qp, true);
    ASSERT_FIELD(entry, nes_aeqe.token, qp->q2);
    credit_event(driver);
    return entry;
}
