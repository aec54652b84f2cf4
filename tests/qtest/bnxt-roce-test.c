/*
 * bnxt-sim's RoCE half: what a guest's drivers do not reach or cannot see.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "bnxt-roce-driver.h"
#include "qemu/bswap.h"

#define PAGE          ((size_t)MACHINE_PAGE)
#define TABLE_ENTRIES (PAGE / sizeof(uint64_t))
#define VALID         1
#define GRH           40

enum {
    SEND_PROTECTION = 4,
    SEND_OPERATION = 3,
    SEND_KEY_CHANGE = 5,
};

static void test_rings_wrap(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Qp qp = roce_qp_open(roce, RCFW_QP_RC);

    for (int i = 0; i < 2 * ROCE_CQES + 1; i++) {
        roce_check_traffic(roce, &qp);
    }
    roce_move(roce, &qp, STATE_RESET);
    qp.sq.index = qp.rq.index = 0;
    roce_connect(roce, &qp);
    roce_check_traffic(roce, &qp);
}

/* The wrapper's size covers an extension, which must be skipped. */
static void test_wrapped_command(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    uint8_t command[rcfw_wrapper_size + ROCE_COMMAND_SIZE] = {};
    const uint8_t *state;

    card_apply(
        command,
        SETTINGS({ rcfw_wrapper.signature, RCFW_WRAPPER_SIGNATURE },
                 { rcfw_wrapper.slots, sizeof(command) / RCFW_SLOT_SIZE }));
    roce_build(roce, command + rcfw_wrapper_size, RCFW_MODIFY_ROCE_CC,
               SETTINGS({ rcfw_header.slots, 3 }, { rcfw_congestion.mask, 1 },
                        { rcfw_congestion.enable, 1 },
                        { rcfw_congestion.gain, 9 }));
    roce_post(roce, command, sizeof(command));
    g_assert_true(roce_has_response(roce));
    ASSERT_FIELD(roce->responses.entry, rcfw_response.opcode,
                 RCFW_MODIFY_ROCE_CC);
    ASSERT_FIELD(roce->responses.entry, rcfw_response.cookie, roce->cookie);
    ASSERT_FIELD(roce->responses.entry, rcfw_response.status, 0);
    RCFW(roce, QUERY_ROCE_CC);
    state = roce->reply + (roce->card->p5 ? rcfw_wrapper_size : 0);
    ASSERT_FIELD(state, rcfw_congestion_state.enable, 1);
    ASSERT_FIELD(state, rcfw_congestion_state.gain, 0);
}

static void post_command(Roce *roce, unsigned opcode)
{
    uint8_t command[ROCE_COMMAND_SIZE];

    roce_build(roce, command, opcode, SETTINGS());
    roce_post(roce, command, sizeof(command));
}

static void test_stall(const void *model)
{
    g_autoptr(Roce) roce =
        roce_start(model, ",fault=delay-command:QUERY_FUNC:for=20ms+"
                          "hang-command:QUERY_VERSION:nth=2");

    post_command(roce, RCFW_QUERY_FUNC);
    post_command(roce, RCFW_QUERY_VERSION);
    WAIT_FOR(roce_has_response(roce));
    ASSERT_FIELD(roce->responses.entry, rcfw_response.opcode, RCFW_QUERY_FUNC);
    WAIT_FOR(roce_has_response(roce));
    ASSERT_FIELD(roce->responses.entry, rcfw_response.opcode,
                 RCFW_QUERY_VERSION);

    post_command(roce, RCFW_QUERY_VERSION);
    post_command(roce, RCFW_INITIALIZE_FW);
    g_assert_false(roce_has_response(roce));
    roce_restart(roce);
    roce_initialize(roce);
}

static void test_backlog(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    uint8_t batch[CARD_RING_SIZE - 1][rcfw_header_size] = {};

    for (size_t i = 0; i < ARRAY_SIZE(batch); i++) {
        card_apply(batch[i],
                   SETTINGS({ rcfw_header.opcode, RCFW_QUERY_VERSION },
                            { rcfw_header.slots, 1 },
                            { rcfw_header.cookie, i }));
    }
    roce_post(roce, (uint8_t *)batch, sizeof(batch));
    for (size_t i = 0; i < ARRAY_SIZE(batch); i++) {
        WAIT_FOR(roce_has_response(roce));
        ASSERT_FIELD(roce->responses.entry, rcfw_response.cookie, i);
    }
}

/* The two pages on either side of a table's end, in reverse order. */
static void test_two_levels(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Machine *machine = roce->machine;
    Qp qp = roce_qp_open(roce, RCFW_QP_RC);
    uint64_t directory = machine_alloc(machine, PAGE);
    uint64_t tables = machine_alloc(machine, 2 * PAGE);
    uint64_t pages = machine_alloc(machine, 2 * PAGE);
    uint64_t source = machine_alloc(machine, 2 * PAGE);
    uint64_t start = 0x7f0000000123;
    uint32_t key = RCFW(roce, ALLOCATE_MRW, { rcfw_allocate_key.pd, ROCE_PD });

    qtest_writeq(machine->qts, directory, (tables + PAGE) | VALID);
    qtest_writeq(machine->qts, directory + 8, tables | VALID);
    qtest_writeq(machine->qts, tables + 2 * PAGE - 8, (pages + PAGE) | VALID);
    qtest_writeq(machine->qts, tables, pages | VALID);
    RCFW(roce, REGISTER_MR, { rcfw_register.key, key },
         { rcfw_register.levels, 2 }, { rcfw_register.page_shift, 12 },
         { rcfw_register.table_shift, 12 }, { rcfw_register.pages, directory },
         { rcfw_register.start, start },
         { rcfw_register.length, (TABLE_ENTRIES + 1) * PAGE },
         { rcfw_register.access, ROCE_ALL_ACCESS });
    machine_fill(machine, source, PAGE, 1);
    machine_fill(machine, source + PAGE, PAGE, 2);
    roce_send(
        roce, &qp, BNXT_WQE_WRITE, source, 2 * PAGE,
        SETTINGS({ bnxt_rdma_wqe.key, key },
                 { bnxt_rdma_wqe.address,
                   ROUND_DOWN(start, PAGE) + (TABLE_ENTRIES - 1) * PAGE }));
    roce_expect_sent(roce, &qp, 0);
    machine_check(machine, pages + PAGE, PAGE, 1);
    machine_check(machine, pages, PAGE, 2);
}

static void write_through(Roce *roce, Qp *qp, uint32_t key, uint64_t address,
                          bool denied)
{
    uint64_t source = machine_alloc(roce->machine, PAGE);

    machine_fill(roce->machine, source, 100, key);
    roce_send(roce, qp, BNXT_WQE_WRITE, source, 100,
              SETTINGS({ bnxt_rdma_wqe.key, key },
                       { bnxt_rdma_wqe.address, address }));
    if (denied) {
        roce_expect_error(roce, qp, BNXT_REQUESTER_FINE,
                          BNXT_RESPONDER_WRITE_DENIED);
    } else {
        roce_expect_sent(roce, qp, 0);
    }
}

static void register_fast(Roce *roce, Qp *qp, uint32_t key, uint64_t page)
{
    uint64_t table = machine_alloc(roce->machine, PAGE);

    qtest_writeq(roce->machine->qts, table, page | VALID);
    roce_send(roce, qp, BNXT_WQE_REGISTER, 0, 0,
              SETTINGS({ bnxt_register_wqe.key, key },
                       { bnxt_register_wqe.access, ROCE_ALL_ACCESS },
                       { bnxt_register_wqe.levels, 1 },
                       { bnxt_register_wqe.page_order, 1 },
                       { bnxt_register_wqe.pages, table },
                       { bnxt_register_wqe.start, 0x11000 },
                       { bnxt_register_wqe.length, PAGE }));
}

static uint32_t fast_key_new(Roce *roce)
{
    return RCFW(roce, ALLOCATE_MRW, { rcfw_allocate_key.pd, ROCE_PD },
                { rcfw_allocate_key.type, RCFW_KEY_PHYSICAL_REGION },
                { rcfw_allocate_key.driver_owns_tag, true });
}

static void test_fast_registration(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Qp qp = roce_qp_open(roce, RCFW_QP_RC);
    uint64_t page = machine_alloc(roce->machine, 2 * PAGE);
    uint32_t key = fast_key_new(roce);

    for (int remotely = 0; remotely < 2; remotely++) {
        register_fast(roce, &qp, ++key, page);
        roce_expect_sent(roce, &qp, 0);
        write_through(roce, &qp, key, 0x11000, false);
        machine_check(roce->machine, page + PAGE, 100, key);
        roce_receive(roce, &qp.rq, 1);
        roce_send(roce, &qp,
                  remotely ? BNXT_WQE_SEND_INVALIDATE : BNXT_WQE_INVALIDATE, 0,
                  0, SETTINGS({ bnxt_wqe.immediate, key }));
        roce_expect_sent(roce, &qp, 0);
    }
    roce_expect(roce, &qp, &qp.receive_cq, BNXT_CQE_CONNECTED, 0);
    ASSERT_FIELD(qp.cqe, bnxt_receive_cqe.invalidated, true);
    ASSERT_FIELD(qp.cqe, bnxt_receive_cqe.immediate, key);
    write_through(roce, &qp, key, 0x11000, true);
}

/* The send waits for a receive, and the registration for the send. */
static void test_full_fence(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Qp qp = roce_qp_new(roce, RCFW_QP_RC, SETTINGS());
    uint32_t key = fast_key_new(roce);

    roce_connect(roce, &qp);
    RCFW(roce, MODIFY_QP, { rcfw_modify_qp.xid, qp.sq.xid },
         { rcfw_modify_qp.mask,
           BIT(RCFW_CHANGE_RNR_RETRY) | BIT(RCFW_CHANGE_RNR_TIMER) },
         { rcfw_modify_qp.rnr_retry, 7 }, { rcfw_modify_qp.rnr_timer, 14 });
    RCFW(roce, MODIFY_QP, { rcfw_modify_qp.xid, qp.sq.xid },
         { rcfw_modify_qp.mask, BIT(RCFW_CHANGE_STATE) },
         { rcfw_modify_qp.state, STATE_DRAINED });
    roce_send(roce, &qp, BNXT_WQE_SEND, 0, 0,
              SETTINGS({ bnxt_wqe.signaled, false }));
    roce_send(roce, &qp, BNXT_WQE_REGISTER, 0, 0,
              SETTINGS({ bnxt_wqe.full_fence, true },
                       { bnxt_register_wqe.key, key },
                       { bnxt_register_wqe.access, 0 }));
    roce_move(roce, &qp, STATE_RTS);
    RCFW_REFUSED(INVALID_PARAMETER, roce, DEREGISTER_MR,
                 { rcfw_object.xid, key });
    machine_expect(roce->machine, "wrong-state: *no registered region");
    roce_receive(roce, &qp.rq, 1);
    roce_expect_sent(roce, &qp, 0);
    RCFW(roce, DEREGISTER_MR, { rcfw_object.xid, key });
}

static void test_window(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Qp qp = roce_qp_open(roce, RCFW_QP_RC);
    uint64_t page = machine_alloc(roce->machine, PAGE);
    uint32_t key = RCFW(roce, ALLOCATE_MRW, { rcfw_allocate_key.pd, ROCE_PD },
                        { rcfw_allocate_key.type, RCFW_KEY_WINDOW_1 }) +
                   1;

    roce_send(roce, &qp, BNXT_WQE_BIND, 0, 0,
              SETTINGS({ bnxt_bind_wqe.key, key },
                       { bnxt_bind_wqe.region_key, roce->key },
                       { bnxt_bind_wqe.access, RCFW_REMOTE_WRITE },
                       { bnxt_bind_wqe.start, page },
                       { bnxt_bind_wqe.length, PAGE }));
    roce_expect_sent(roce, &qp, 0);
    write_through(roce, &qp, key, page, false);
    machine_check(roce->machine, page, 100, key);
    RCFW_REFUSED(FAIL, roce, DEALLOCATE_KEY,
                 { rcfw_deallocate_key.key, roce->key });
    machine_expect(roce->machine,
                   "use-after-teardown: DEALLOCATE_KEY: *in use");
    RCFW(roce, DEALLOCATE_KEY, { rcfw_deallocate_key.key, key },
         { rcfw_deallocate_key.type, RCFW_KEY_WINDOW_1 });
    write_through(roce, &qp, key, page, true);
}

/* A QP with a program's doorbell page must not reach physical memory. */
static void test_privilege(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    uint64_t page = machine_alloc(roce->machine, 2 * PAGE);

    for (unsigned user = 0; user < 2; user++) {
        const Setting *owner = SETTINGS({ rcfw_create_qp.doorbell_page, user });
        Qp writer = roce_qp_new(roce, RCFW_QP_RC, owner);
        Qp registrar = roce_qp_new(roce, RCFW_QP_RC, owner);

        roce_connect(roce, &writer);
        roce_send(roce, &writer, BNXT_WQE_WRITE, page, 8,
                  SETTINGS({ SGE_KEY, BNXT_RESERVED_KEY },
                           { bnxt_rdma_wqe.key, roce->key },
                           { bnxt_rdma_wqe.address, page }));
        roce_expect_sent(roce, &writer, user ? SEND_PROTECTION : 0);
        roce_connect(roce, &registrar);
        register_fast(roce, &registrar, fast_key_new(roce), page);
        roce_expect_sent(roce, &registrar, user ? SEND_KEY_CHANGE : 0);
    }
}

static void test_atomics(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Qp qp = roce_qp_open(roce, RCFW_QP_RC);
    uint64_t words = machine_alloc(roce->machine, 16);

    qtest_writeq(roce->machine->qts, words, 40);
    roce_send(roce, &qp, BNXT_WQE_FETCH_ADD, words + 8, 8,
              SETTINGS({ bnxt_atomic_wqe.key, roce->key },
                       { bnxt_atomic_wqe.address, words },
                       { bnxt_atomic_wqe.swap_add, 2 }));
    roce_expect_sent(roce, &qp, roce->card->p5 ? 0 : SEND_OPERATION);
    g_assert_cmpuint(qtest_readq(roce->machine->qts, words), ==,
                     roce->card->p5 ? 42 : 40);
}

/* Success for what was unsignalled, the error, a terminal entry, and no more.
 */
static void test_error_sequence(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Qp qp = roce_qp_open(roce, RCFW_QP_RC);

    roce_receive(roce, &qp.rq, 1);
    roce_send(roce, &qp, BNXT_WQE_WRITE, 0, 0,
              SETTINGS({ bnxt_wqe.signaled, false }));
    roce_send(roce, &qp, BNXT_WQE_WRITE, 0, 1,
              SETTINGS({ bnxt_wqe.signaled, false }, { SGE_KEY, 0x777 }));
    roce_send(roce, &qp, BNXT_WQE_WRITE, 0, 0, SETTINGS());
    roce_expect(roce, &qp, &qp.send_cq, BNXT_CQE_SEND, 0);
    ASSERT_FIELD(qp.cqe, bnxt_send_cqe.sq_index, 1);
    roce_expect(roce, &qp, &qp.send_cq, BNXT_CQE_SEND, SEND_PROTECTION);
    ASSERT_FIELD(qp.cqe, bnxt_send_cqe.sq_index, 2);
    roce_expect(roce, &qp, &qp.send_cq, BNXT_CQE_TERMINAL, 0);
    ASSERT_FIELD(qp.cqe, bnxt_send_cqe.sq_index, 2);
    ASSERT_FIELD(qp.cqe, bnxt_send_cqe.rq_index, BNXT_NO_INDEX);
    roce_expect(roce, &qp, &qp.receive_cq, BNXT_CQE_TERMINAL, 0);
    ASSERT_FIELD(qp.cqe, bnxt_send_cqe.sq_index, BNXT_NO_INDEX);
    roce_expect_error(roce, &qp, BNXT_REQUESTER_MEMORY, BNXT_RESPONDER_FINE);
    RCFW(roce, QUERY_ROCE_STATS);
    ASSERT_FIELD(roce->reply, rcfw_statistics.local_protection_errors, 1);
    g_assert_false(roce_has_cqe(roce, &qp.send_cq, qp.cqe));
    g_assert_false(roce_has_cqe(roce, &qp.receive_cq, qp.cqe));
}

static void test_overrun(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Queue cq = roce_cq_new(roce, 3);
    Qp qp = roce_qp_new(roce, RCFW_QP_RC,
                        SETTINGS({ rcfw_create_qp.send_cq, cq.xid }));

    roce_connect(roce, &qp);
    for (int i = 0; i < 3; i++) {
        roce_send(roce, &qp, BNXT_WQE_WRITE, 0, 0, SETTINGS());
    }
    roce_expect_error(roce, &qp, BNXT_REQUESTER_COMPLETION,
                      BNXT_RESPONDER_FINE);
    cq.index = 2;
    g_assert_false(roce_has_cqe(roce, &cq, qp.cqe));
}

static void expect_notification(Roce *roce, const Queue *queue, unsigned type)
{
    g_assert_true(card_poll(roce->card, &roce->notifications));
    ASSERT_FIELD(roce->notifications.entry, bnxt_notification.type, type);
    ASSERT_FIELD(roce->notifications.entry, bnxt_notification.handle_low,
                 queue->address);
}

static void test_notifications(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Qp qp = roce_qp_open(roce, RCFW_QP_RC);
    const Queue *cq = &qp.send_cq;

    roce_ring(roce, 0, DB_CQ_ENABLE, cq->xid, 0);
    roce_ring(roce, 0, DB_CQ_ARM, cq->xid, 0);
    roce_check_traffic(roce, &qp);
    expect_notification(roce, cq, BNXT_ENTRY_NOTIFICATION);
    roce_ring(roce, 0, DB_CQ_ARM, cq->xid, 1);
    roce_check_traffic(roce, &qp);
    g_assert_false(card_poll(roce->card, &roce->notifications));
    roce_ring(roce, 0, DB_CQ_ENABLE, cq->xid, 0);
    expect_notification(roce, cq, BNXT_ENTRY_NOTIFICATION);

    RCFW(roce, DESTROY_QP, { rcfw_object.xid, qp.sq.xid });
    RCFW(roce, DESTROY_CQ, { rcfw_object.xid, cq->xid });
    ASSERT_FIELD(roce->responses.entry, rcfw_destroyed_cq.notifications, 2);
    roce_ring(roce, 0, DB_CQ_ENABLE, cq->xid, 0);
}

static void test_srq(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Queue srq = roce_srq_new(roce);
    Qp qp = roce_qp_new(roce, RCFW_QP_RC,
                        SETTINGS({ rcfw_create_qp.has_srq, true },
                                 { rcfw_create_qp.srq, srq.xid }));

    qp.rq = srq;
    roce_connect(roce, &qp);
    roce_ring(roce, 0, DB_SRQ_ENABLE, srq.xid, 0);
    roce_check_traffic(roce, &qp);
    ASSERT_FIELD(qp.cqe, bnxt_receive_cqe.from_srq, true);
    g_assert_false(card_poll(roce->card, &roce->notifications));
    roce_ring(roce, 0, DB_SRQ_ARM, srq.xid, 1);
    roce_check_traffic(roce, &qp);
    expect_notification(roce, &srq, RCFW_ENTRY_SRQ_EVENT);

    /* An error without a reason says that the last WQE is reached. */
    roce_move(roce, &qp, STATE_ERROR);
    roce_expect(roce, &qp, &qp.receive_cq, BNXT_CQE_TERMINAL, 0);
    roce_expect_error(roce, &qp, BNXT_REQUESTER_FINE, BNXT_RESPONDER_FINE);
}

static void test_resize(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Qp qp = roce_qp_open(roce, RCFW_QP_RC);
    Queue old = qp.send_cq;
    const Setting *resize;

    roce_send(roce, &qp, BNXT_WQE_WRITE, 0, 0, SETTINGS());
    WAIT_FOR(roce_has_cqe(roce, &old, qp.cqe));
    qp.send_cq.address = machine_alloc(roce->machine, PAGE);
    qp.send_cq.size = 3;
    resize = SETTINGS({ rcfw_resize_cq.xid, old.xid },
                      { rcfw_resize_cq.pages, qp.send_cq.address },
                      { rcfw_resize_cq.entries, qp.send_cq.size });
    roce_create(roce, RCFW_RESIZE_CQ, resize);
    g_assert_cmphex(roce_command(roce, RCFW_RESIZE_CQ, resize), ==, RCFW_FAIL);
    roce_expect(roce, &qp, &old, BNXT_CQE_SEND, 0);
    g_assert_true(roce_has_cqe(roce, &old, qp.cqe));
    ASSERT_FIELD(qp.cqe, bnxt_cqe.type, BNXT_CQE_CUT_OFF);
    roce_ring(roce, 0, DB_CQ_RESIZED, old.xid, 0);
    for (int i = 0; i < 7; i++) {
        roce_check_traffic(roce, &qp);
    }
}

/* The older QP 1 gets the frame without its tag, the newer one a datagram. */
static void test_gsi(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    bool p5 = roce->card->p5;
    Qp gsi = roce_qp_open(roce, p5 ? RCFW_QP_GSI : RCFW_QP_RAW_GSI);
    Qp sender = roce_qp_open(roce, RCFW_QP_UD);
    uint64_t source = machine_alloc(roce->machine, PAGE);
    uint64_t room = roce_receive(roce, &gsi.rq, 512);
    uint32_t tagged = RCFW(roce, ADD_GID, { rcfw_gid.mac_low, 0x4242 },
                           { rcfw_gid.vlan, 9 }, { rcfw_gid.tagged, true },
                           { rcfw_gid.tag_type, RCFW_TAG_CUSTOMER });
    uint32_t ah =
        RCFW(roce, CREATE_AH, { GID_LAST_BYTE(rcfw_create_ah.dgid), 1 },
             { rcfw_create_ah.dmac, CARD_MAC }, { rcfw_create_ah.pd, ROCE_PD },
             { rcfw_create_ah.gid_index, tagged },
             { rcfw_create_ah.network, RCFW_ROCE_V2_IPV6 });

    g_assert_cmpuint(gsi.sq.xid, ==, 1);
    machine_fill(roce->machine, source, 256, 1);
    roce_send(roce, &sender, BNXT_WQE_SEND, source, 256,
              SETTINGS({ bnxt_datagram_wqe.ah, ah },
                       { bnxt_datagram_wqe.qpn, 1 },
                       { bnxt_datagram_wqe.qkey, 0x80010000 }));
    /* That Q_Key is controlled, so the sender's own is used. */
    machine_expect(roce->machine, "its Q_Key 0x1234 is not");
    RCFW(roce, MODIFY_QP, { rcfw_modify_qp.xid, sender.sq.xid },
         { rcfw_modify_qp.mask, BIT(RCFW_CHANGE_QKEY) },
         { rcfw_modify_qp.qkey, 0x80010000 });
    roce_send(roce, &sender, BNXT_WQE_SEND, source, 256,
              SETTINGS({ bnxt_datagram_wqe.ah, ah },
                       { bnxt_datagram_wqe.qpn, 1 },
                       { bnxt_datagram_wqe.qkey, 0x80010000 }));
    roce_expect(roce, &gsi, &gsi.receive_cq,
                p5 ? BNXT_CQE_DATAGRAM : BNXT_CQE_FRAME, 0);
    ASSERT_FIELD(gsi.cqe,
                 p5 ? bnxt_datagram_cqe.vlan_tag : bnxt_frame_cqe.vlan_tag, 9);
    if (p5) {
        ASSERT_FIELD(gsi.cqe, bnxt_datagram_cqe.smac, 0x4242);
        ASSERT_FIELD(gsi.cqe, bnxt_datagram_cqe.source_low, sender.sq.xid);
        ASSERT_FIELD(gsi.cqe, bnxt_datagram_cqe.network, RCFW_ROCE_V2_IPV6);
    } else {
        ASSERT_FIELD(gsi.cqe, bnxt_frame_cqe.over_ipv6, true);
    }
    /* Ethernet, IPv6, UDP, the BTH and the DETH. */
    machine_check(roce->machine, room + (p5 ? GRH : 14 + 40 + 8 + 12 + 8), 256,
                  1);
}

/* The driver can lower a limit; a number comes back only after all others. */
static void test_exhaustion(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    uint32_t first = RCFW(roce, ALLOCATE_MRW);

    RCFW(roce, SET_FUNC_RESOURCES, { rcfw_resources.keys, 3 });
    RCFW(roce, DEALLOCATE_KEY, { rcfw_deallocate_key.key, first });
    g_assert_cmphex(RCFW(roce, ALLOCATE_MRW), !=, first);
    g_assert_cmphex(RCFW(roce, ALLOCATE_MRW), ==, first);
    RCFW_REFUSED(RESOURCES, roce, ALLOCATE_MRW);
}

/* In batches, of which only the last response is read. */
static void test_all_handles(const void *model)
{
    enum {
        BATCH = 16
    };
    g_autoptr(Roce) roce = roce_new(model);
    uint8_t batch[BATCH][rcfw_create_ah_size];
    uint8_t command[ROCE_COMMAND_SIZE];
    uint32_t most;

    RCFW(roce, QUERY_FUNC);
    most = rdma_get(roce->reply, rcfw_function.max_ahs);
    roce_build(
        roce, command, RCFW_CREATE_AH,
        SETTINGS({ rcfw_header.slots, rcfw_create_ah_size / RCFW_SLOT_SIZE }));
    for (int i = 0; i < BATCH; i++) {
        memcpy(batch[i], command, sizeof(batch[i]));
    }
    for (uint32_t made = BATCH; made <= most; made += BATCH) {
        roce_post(roce, (uint8_t *)batch, sizeof(batch));
        roce->responses.index += BATCH - 1;
        g_assert_true(roce_has_response(roce));
        ASSERT_FIELD(roce->responses.entry, rcfw_created.xid, made);
    }
    RCFW_REFUSED(RESOURCES, roce, CREATE_AH);
    RCFW(roce, DESTROY_AH, { rcfw_object.xid, 77 });
    g_assert_cmpuint(roce_ah_new(roce, ROCE_PD), ==, 77);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    card_add_test("roce/rings-wrap", test_rings_wrap);
    card_add_test("roce/wrapped-command", test_wrapped_command);
    card_add_test("roce/stall", test_stall);
    card_add_test("roce/backlog", test_backlog);
    card_add_test("roce/full-fence", test_full_fence);
    card_add_test("roce/two-levels", test_two_levels);
    card_add_test("roce/fast-registration", test_fast_registration);
    card_add_test("roce/window", test_window);
    card_add_test("roce/privilege", test_privilege);
    card_add_test("roce/atomics", test_atomics);
    card_add_test("roce/error-sequence", test_error_sequence);
    card_add_test("roce/overrun", test_overrun);
    card_add_test("roce/notifications", test_notifications);
    card_add_test("roce/srq", test_srq);
    card_add_test("roce/resize", test_resize);
    card_add_test("roce/gsi", test_gsi);
    card_add_test("roce/exhaustion", test_exhaustion);
    g_test_add_data_func("/bnxt/roce/all-handles", "bcm57508",
                         test_all_handles);
    return g_test_run();
}
