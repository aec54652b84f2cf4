/*
 * nes-sim's connections: data, the ways they end, and packed or unaligned
 * FPDUs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "nes-peer.h"

#define READ_QUEUE      1
#define TERMINATE_QUEUE 2
#define PEER_STAG       0x12345678
#define DRIVER_CODE     0x80000004 /* the driver's own, for a flush */
#define LOOPBACK        0x7f000001
#define HALF            (DRIVER_REGION_SIZE / 2)

static void send_text(Peer *peer, const char *text)
{
    Bytes stream = { 0 };

    add_send(peer, &stream, text);
    peer_transmit(peer, 0, stream.data, stream.size);
}

static void send_tagged(Peer *peer, PeerOpcode opcode, uint32_t stag,
                        uint64_t address, const char *text)
{
    Bytes stream = { 0 };

    add_tagged(&stream, opcode, stag, address, text);
    peer_transmit(peer, 0, stream.data, stream.size);
}

static void test_inbound(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Peer peer = peer_new(driver);
    uint8_t read[fpdu_size] = { 0 };
    Bytes stream = { 0 };
    const uint8_t *data;
    uint64_t receive;
    Qp qp;

    peer_connect(&peer, &qp);
    receive = post_receive(driver, &qp, 0, 100);
    arm_cq(driver, &driver->cq);
    send_tagged(&peer, PEER_WRITE, driver->stag, driver->memory + 201, "write");
    send_text(&peer, "a send");
    ASSERT_FIELD(expect_cqe(driver, receive, 0), nes_cqe.length, 6);
    assert_memory(driver, 0, "a send");
    assert_memory(driver, 201, "write");
    g_assert_true(ring_take(driver, &driver->ceq));
    ASSERT_FIELD(driver->ceq.entry, nes_ceqe.cookie, driver->cq.address);

    rdma_set(read, fpdu.sink_stag, PEER_STAG);
    rdma_set(read, fpdu.sink_address, 0x5000);
    rdma_set(read, fpdu.read_length, 4);
    rdma_set(read, fpdu.source_stag, driver->stag);
    rdma_set(read, fpdu.source_address, driver->memory + 2);
    add_untagged(&stream, PEER_READ_REQUEST, READ_QUEUE, 1,
                 read + UNTAGGED_SIZE, sizeof(read) - UNTAGGED_SIZE);
    peer_transmit(&peer, 0, stream.data, stream.size);
    data = peer_receive_fpdu(&peer, PEER_READ_RESPONSE);
    ASSERT_FIELD(data, fpdu.stag, PEER_STAG);
    ASSERT_FIELD(data, fpdu.address, 0x5000);
    g_assert_cmpmem(data + TAGGED_SIZE, 4, "send", 4);

    /* The next event waits until the last has been acknowledged. */
    receive = post_receive(driver, &qp, 0, 100);
    arm_cq(driver, &driver->cq);
    send_text(&peer, "another");
    expect_cqe(driver, receive, 0);
    g_assert_false(ring_take(driver, &driver->ceq));
    write_register(driver, NES_CQ_ACKNOWLEDGE, driver->cq.number);
    g_assert_true(ring_take(driver, &driver->ceq));
}

static void answer_read(Peer *peer, const char *text)
{
    const uint8_t *data = peer_receive_fpdu(peer, PEER_READ_REQUEST);

    ASSERT_FIELD(data, fpdu.queue, READ_QUEUE);
    ASSERT_FIELD(data, fpdu.read_length, strlen(text));
    send_tagged(peer, PEER_READ_RESPONSE, rdma_get(data, fpdu.sink_stag),
                rdma_get(data, fpdu.sink_address), text);
}

static void test_outbound(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Peer peer = peer_new(driver);
    Wqe wqe = send_wqe(driver, NES_OP_SEND, 0, 6);
    const uint8_t *data;
    uint64_t cookie;
    Qp qp;

    qp_create(driver, &qp);
    qp_describe(&qp, PEER_ADDRESS, OWN_PORT, PEER_PORT, FIRST_SEQUENCE);
    qp_start(driver, &qp);
    answer_read(&peer, "");

    rdma_set(&wqe, nes_send.is_inline, true);
    memcpy(wqe.bytes + nes_send.inline_data.offset, "inline", 7);
    cookie = post_send(driver, &qp, wqe);
    data = peer_receive_fpdu(&peer, PEER_SEND);
    ASSERT_FIELD(data, fpdu.msn, 1);
    g_assert_cmpmem(data + UNTAGGED_SIZE, 6, "inline", 6);
    ASSERT_FIELD(expect_cqe(driver, cookie, 0), nes_cqe.send, true);

    wqe = with_remote(send_wqe(driver, NES_OP_READ, 10, 7), PEER_STAG, 0x5000);
    cookie = post_send(driver, &qp, wqe);
    answer_read(&peer, "fetched");
    expect_cqe(driver, cookie, 0);
    assert_memory(driver, 10, "fetched");

    wqe = with_remote(send_wqe(driver, NES_OP_WRITE, 10, 5), PEER_STAG, 0x6000);
    cookie = post_send(driver, &qp, wqe);
    data = peer_receive_fpdu(&peer, PEER_WRITE);
    ASSERT_FIELD(data, fpdu.stag, PEER_STAG);
    ASSERT_FIELD(data, fpdu.address, 0x6000);
    g_assert_cmpmem(data + TAGGED_SIZE, 5, "fetch", 5);
    expect_cqe(driver, cookie, 0);
}

/* Lists the region's upper pages from the last one down. */
static uint64_t list_backwards(Driver *driver, size_t count)
{
    uint64_t list = machine_alloc(&driver->machine, count * sizeof(uint64_t));

    for (size_t i = 0; i < count; i++) {
        qtest_writeq(driver->machine.qts, list + i * sizeof(uint64_t),
                     driver->memory + DRIVER_REGION_SIZE -
                         (i + 1) * MACHINE_PAGE);
    }
    return list;
}

/* Writes @count pages to @stag, whose list is backwards, and reads them. */
static void check_listed(Driver *driver, Qp *qp, uint32_t stag, uint64_t start,
                         uint32_t count)
{
    Machine *machine = &driver->machine;
    uint32_t size = count * MACHINE_PAGE;
    Wqe read =
        with_remote(send_wqe(driver, NES_OP_READ, size, size), stag, start);
    Wqe write =
        with_remote(send_wqe(driver, NES_OP_WRITE, 0, size), stag, start);
    uint64_t cookie;

    for (uint64_t i = 0; i < count; i++) {
        machine_fill(machine, driver->memory + i * MACHINE_PAGE, MACHINE_PAGE,
                     stag + i);
    }
    cookie = post_send(driver, qp, write);
    expect_cqe(driver, cookie, 0);
    cookie = post_send(driver, qp, read);
    expect_cqe(driver, cookie, 0);
    for (uint64_t i = 0; i < count; i++) {
        machine_check(machine,
                      driver->memory + DRIVER_REGION_SIZE -
                          (i + 1) * MACHINE_PAGE,
                      MACHINE_PAGE, stag + i);
        machine_check(machine, driver->memory + size + i * MACHINE_PAGE,
                      MACHINE_PAGE, stag + i);
    }
}

static void test_two_level_list(void)
{
    enum {
        STAG = 0x277,
        START = 0x70000000,
        PAGES = 40,
        LEAF_BYTES = 256,
    };
    g_autoptr(Driver) driver = driver_new("");
    QTestState *qts = driver->machine.qts;
    Wqe command = stag_command(STAG, START, PAGES * MACHINE_PAGE);
    uint64_t leaves = list_backwards(driver, PAGES);
    uint64_t root = machine_alloc(&driver->machine, MACHINE_PAGE);
    Qp active, passive;

    qtest_writeq(qts, root, leaves);
    qtest_writeq(qts, root + sizeof(root), leaves + LEAF_BYTES);
    rdma_set(&command, nes_stag_command.address, root);
    rdma_set(&command, nes_stag_command.list_count, 2);
    rdma_set(&command, nes_stag_command.list_bytes, PAGES * sizeof(uint64_t));
    command_run(driver, command);
    /* The card has its own copy. */
    qtest_memset(qts, leaves, 0, PAGES * sizeof(uint64_t));
    qp_create_pair(driver, &active, &passive);
    check_listed(driver, &active, STAG, START, PAGES);
}

static void test_fast_registration(void)
{
    enum {
        STAG = 0x300,
        START = 0x70000000,
        PAGES = 3,
    };
    g_autoptr(Driver) driver = driver_new("");
    Wqe allocate = stag_command(STAG, 0, 0);
    Wqe wqe = send_wqe(driver, NES_OP_FAST_REGISTER, 0, 0);
    Qp active, passive;
    uint64_t receive;

    rdma_set(&allocate, nes_command.opcode, NES_ALLOCATE_STAG);
    rdma_set(&allocate, nes_stag_command.list_bytes, PAGES * sizeof(uint64_t));
    command_run(driver, allocate);
    qp_create_pair(driver, &active, &passive);
    rdma_set(&wqe, nes_fast_register.rights, DRIVER_ALL_RIGHTS);
    rdma_set(&wqe, nes_fast_register.stag, STAG + 1);
    rdma_set(&wqe, nes_fast_register.start, START);
    rdma_set(&wqe, nes_fast_register.length, (uint64_t)PAGES * MACHINE_PAGE);
    rdma_set(&wqe, nes_fast_register.list, list_backwards(driver, PAGES));
    rdma_set(&wqe, nes_fast_register.list_bytes, PAGES * sizeof(uint64_t));
    expect_cqe(driver, post_send(driver, &passive, wqe), 0);
    check_listed(driver, &active, STAG + 1, START, PAGES);

    receive = post_receive(driver, &passive, 0, 8);
    wqe = send_wqe(driver, NES_OP_SEND_INVALIDATE, 8, 8);
    rdma_set(&wqe, nes_send.invalidate_stag, STAG + 1);
    rdma_set(&wqe, nes_send.signaled, false);
    post_send(driver, &active, wqe);
    ASSERT_FIELD(expect_cqe(driver, receive, 0), nes_cqe.invalidated_stag,
                 STAG + 1);
    post_send(
        driver, &active,
        with_remote(send_wqe(driver, NES_OP_READ, 0, 8), STAG + 1, START));
    expect_event(driver, &passive, NES_AE_INVALID_STAG);
}

static void test_rings_wrap(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Wqe wqe = send_wqe(driver, NES_OP_SEND, 0, 5000);
    Qp active, passive;

    qp_create_pair(driver, &active, &passive);
    rdma_set(&wqe, nes_send.signaled, false);
    for (unsigned i = 0; i < driver->cq.size + 2; i++) {
        uint64_t receive = post_receive(driver, &passive, HALF, 5000);

        qtest_writel(driver->machine.qts, driver->memory + 4996, i);
        post_send(driver, &active, wqe);
        ASSERT_FIELD(expect_cqe(driver, receive, 0), nes_cqe.length, 5000);
        g_assert_cmpuint(
            qtest_readl(driver->machine.qts, driver->memory + HALF + 4996), ==,
            i);
    }
}

static void test_close(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Peer peer = peer_new(driver);
    const uint8_t *event;
    uint64_t oldest;
    Qp qp;

    peer_connect(&peer, &qp);
    oldest = post_receive(driver, &qp, 0, 8);
    post_receive(driver, &qp, 0, 8);
    peer_transmit(&peer, TCP_FIN, NULL, 0);
    event = expect_event(driver, &qp, NES_AE_FIN_RECEIVED);
    ASSERT_FIELD(event, nes_aeqe.tcp_state, NES_TCP_CLOSE_WAIT);
    command_run(driver, qp_modify_command(&qp, NES_STATE_CLOSING));
    g_assert_true(rdma_get(peer_receive(&peer), segment.flags) & TCP_FIN);
    event = peek_event(driver, qp.sq.number, NES_AE_CLOSE_COMPLETE);
    ASSERT_FIELD(event, nes_aeqe.tcp_state, NES_TCP_CLOSED);
    ASSERT_FIELD(event, nes_aeqe.state, NES_STATE_IDLE);

    /* One entry for the RQ, and none for the SQ's slot 0. */
    qp_flush(driver, &qp, 0);
    expect_cqe(driver, oldest, NES_CQE_FLUSHED);
    g_assert_false(ring_take(driver, &driver->cq));

    /* The QP lives until the driver has seen its last event. */
    command_post(driver,
                 qp_command(NES_DESTROY_QP, NES_QP_IWARP, qp.sq.number));
    g_assert_false(ring_take(driver, &driver->control_cq));
    credit_event(driver);
    g_assert_cmpint(command_wait(driver), ==, NES_OK);
}

/* As when the driver's close timer fires while a Send is still under way. */
static void test_slow_close(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Peer peer = peer_new(driver);
    Wqe flush = command_new(NES_FLUSH_WQES);
    uint64_t receive, send;
    Qp qp;

    peer_connect(&peer, &qp);
    receive = post_receive(driver, &qp, 0, 8);
    send = post_send(driver, &qp, send_wqe(driver, NES_OP_SEND, 0, 8));
    command_run(driver, qp_modify_command(&qp, NES_STATE_CLOSING));
    rdma_set(&flush, nes_flush.qp, qp.sq.number);
    rdma_set(&flush, nes_flush.rq, true);
    command_run(driver, flush);
    expect_cqe(driver, receive, NES_CQE_FLUSHED);
    send_tagged(&peer, PEER_WRITE, 0, 0, "");
    peer_receive_fpdu(&peer, PEER_SEND);
    expect_cqe(driver, send, 0);
}

static void test_read_out_of_bounds(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Qp active, passive;

    qp_create_pair(driver, &active, &passive);
    post_send(driver, &active,
              with_remote(send_wqe(driver, NES_OP_READ, 0, 8), driver->stag,
                          driver->memory - 1));
    ASSERT_FIELD(expect_event(driver, &passive, NES_AE_BOUNDS_VIOLATION),
                 nes_aeqe.has_fpdu, false);
}

static void test_abort(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Peer peer = peer_new(driver);
    Qp qp, active, passive;
    uint64_t unsent;
    Wqe command;

    peer_connect(&peer, &qp);
    unsent = post_send(driver, &qp, send_wqe(driver, NES_OP_SEND, 0, 8));
    command = qp_modify_command(&qp, NES_STATE_ERROR);
    rdma_set(&command, nes_qp_command.reset, true);
    command_run(driver, command);
    g_assert_true(rdma_get(peer_receive(&peer), segment.flags) & TCP_RST);
    expect_event(driver, &qp, NES_AE_RESET_SENT);
    qp_flush(driver, &qp, 0);
    ASSERT_FIELD(expect_cqe(driver, unsent, NES_CQE_FLUSHED), nes_cqe.send,
                 true);

    qp_create_pair(driver, &active, &passive);
    command_run(driver,
                qp_command(NES_DESTROY_QP, NES_QP_IWARP, active.sq.number));
    ASSERT_FIELD(expect_event(driver, &passive, NES_AE_CONNECTION_RESET),
                 nes_aeqe.state, NES_STATE_ERROR);
}

static void test_terminate(void)
{
    static const uint8_t body[] = { 0x11, 0x01, 0, 0 };
    g_autoptr(Driver) driver = driver_new("");
    Peer peer = peer_new(driver);
    uint8_t offender[TAGGED_SIZE];
    const uint8_t *data;
    uint64_t receive;
    Wqe command;
    Qp qp;

    peer_connect(&peer, &qp);
    receive = post_receive(driver, &qp, 0, 8);
    send_tagged(&peer, PEER_WRITE, driver->stag,
                driver->memory + DRIVER_REGION_SIZE - 2, "too far");
    data = expect_event(driver, &qp, NES_AE_BOUNDS_VIOLATION);
    ASSERT_FIELD(data, nes_aeqe.inbound_rdma, true);
    ASSERT_FIELD(data, nes_aeqe.has_fpdu, true);
    qtest_memread(driver->machine.qts, qp.q2 + NES_Q2_FPDU_OFFSET, offender,
                  sizeof(offender));
    ASSERT_FIELD(offender, fpdu.stag, driver->stag);
    assert_memory(driver, DRIVER_REGION_SIZE - 2, "");

    qtest_memwrite(driver->machine.qts, qp.q2, body, sizeof(body));
    command = qp_modify_command(&qp, NES_STATE_TERMINATE);
    rdma_set(&command, nes_qp_command.no_fin, true);
    rdma_set(&command, nes_qp_command.terminate_words, 1);
    command_run(driver, command);
    data = peer_receive_fpdu(&peer, PEER_TERMINATE);
    ASSERT_FIELD(data, fpdu.queue, TERMINATE_QUEUE);
    g_assert_cmpmem(data + UNTAGGED_SIZE, sizeof(body), body, sizeof(body));
    expect_event(driver, &qp, NES_AE_TERMINATE_SENT);

    command = qp_modify_command(&qp, NES_STATE_TERMINATE);
    rdma_set(&command, nes_qp_command.no_terminate, true);
    command_run(driver, command);
    g_assert_true(rdma_get(peer_receive(&peer), segment.flags) & TCP_FIN);
    peer_transmit(&peer, TCP_FIN, NULL, 0);
    ASSERT_FIELD(expect_event(driver, &qp, NES_AE_CLOSE_COMPLETE),
                 nes_aeqe.state, NES_STATE_ERROR);
    qp_flush(driver, &qp, DRIVER_CODE);
    expect_cqe(driver, receive, DRIVER_CODE);
}

static void test_cq_overrun(void)
{
    g_autoptr(Driver) driver = driver_new("");
    Qp active, passive;

    driver->cq = ring_new(driver, DRIVER_FIRST_QUEUE + 1, 5, nes_cqe_size);
    command_run(driver, cq_command(NES_CREATE_CQ, &driver->cq));
    qp_create_pair(driver, &active, &passive);
    for (unsigned i = 0; i < driver->cq.size; i++) {
        post_send(driver, &active, send_wqe(driver, NES_OP_WRITE, 0, 0));
    }
    ASSERT_FIELD(peek_event(driver, driver->cq.number, NES_AE_CQ_ERROR),
                 nes_aeqe.token, driver->cq.address);
}

static void test_qp_fault(void)
{
    g_autoptr(Driver) driver = driver_new(",fault=qp-error:any:nth=1");
    Peer peer = peer_new(driver);
    uint64_t cookie;
    Qp qp;

    peer_connect(&peer, &qp);
    send_tagged(&peer, PEER_WRITE, 0, 0, "");
    cookie = post_send(driver, &qp,
                       with_remote(send_wqe(driver, NES_OP_READ, 0, 8), 1, 0));
    expect_event(driver, &qp, NES_AE_CATASTROPHIC);
    g_assert_false(ring_take(driver, &driver->cq));
    qp_flush(driver, &qp, 0);
    expect_cqe(driver, cookie, NES_CQE_FLUSHED);
}

/* Hands back one FPDU, under the headers of @frame, as the driver does. */
static void download(Driver *driver, uint64_t frame, uint32_t sequence,
                     const uint64_t addresses[2], const size_t lengths[2])
{
    uint64_t copy = machine_alloc(&driver->machine, segment_size);
    size_t size = segment_size + lengths[0] + lengths[1];
    Wqe command = command_new(NES_DOWNLOAD_SEGMENT);
    uint8_t headers[segment_size];

    qtest_memread(driver->machine.qts, frame, headers, sizeof(headers));
    rdma_set(headers, segment.from, LOOPBACK);
    rdma_set(headers, segment.ip_length, size - ETHERNET_SIZE);
    rdma_set(headers, segment.sequence, sequence);
    qtest_memwrite(driver->machine.qts, copy, headers, sizeof(headers));
    rdma_set(&command, nes_download.length, size);
    rdma_set(&command, nes_download.header_length, segment_size);
    rdma_set(&command, nes_download.header, copy);
    rdma_set(&command, nes_download.length1, lengths[0]);
    rdma_set(&command, nes_download.address1, addresses[0]);
    rdma_set(&command, nes_download.length2, lengths[1]);
    rdma_set(&command, nes_download.address2, addresses[1]);
    /* The driver leaves rubbish in the fragments that it does not use. */
    rdma_set(&command, nes_download.length3, 0x1234);
    rdma_set(&command, nes_download.address3, MACHINE_NOWHERE);
    command_run(driver, command);
}

static void change_quad_hash(Driver *driver, Qp *qp, uint32_t receive_next)
{
    Wqe command = qp_context_command(driver, qp, NES_MANAGE_QUAD_HASH);

    rdma_set(&command, nes_qp_command.delete_hash, true);
    command_run(driver, command);
    rdma_set(qp->context, nes_qp_context.remote_address, LOOPBACK);
    rdma_set(qp->context, nes_qp_context.rcv_nxt, receive_next);
    command_run(driver, qp_context_command(driver, qp, NES_MANAGE_QUAD_HASH));
}

static void test_pau(void)
{
    enum {
        HEAD = 9 /* of the second FPDU, packed behind the first */
    };
    g_autoptr(Driver) driver = driver_new("");
    Peer peer = peer_new(driver);
    uint64_t receives[3], packed, rest, cookie;
    Bytes stream = { 0 };
    const uint8_t *cqe;
    Nic *manager;
    uint32_t next;
    size_t first;
    Qp qp;

    peer_connect(&peer, &qp);
    manager = &driver->managers[qp.sq.number % DRIVER_MANAGERS];
    for (size_t i = 0; i < ARRAY_SIZE(receives); i++) {
        receives[i] = post_receive(driver, &qp, 100 * i, 100);
    }
    send_text(&peer, "aligned");
    expect_cqe(driver, receives[0], 0);

    next = peer.send_next;
    add_send(&peer, &stream, "packed");
    first = stream.size;
    add_send(&peer, &stream, "split in two segments");
    peer_transmit(&peer, 0, stream.data, first + HEAD);
    cqe = nic_receive(driver, manager);
    ASSERT_FIELD(cqe, nes_nic_cqe.has_qp, true);
    ASSERT_FIELD(cqe, nes_nic_cqe.qp, qp.sq.number);
    ASSERT_FIELD(cqe, nes_nic_cqe.rcv_nxt, next);
    ASSERT_FIELD(cqe, nes_nic_cqe.length, segment_size + first + HEAD);
    g_assert_false(ring_take(driver, &driver->cq));
    packed = manager->frame;

    change_quad_hash(driver, &qp, next);
    peer_transmit(&peer, 0, stream.data + first + HEAD,
                  stream.size - first - HEAD);
    ASSERT_FIELD(nic_receive(driver, &driver->nic), nes_nic_cqe.type,
                 NES_PACKET_ACCELERATED);
    rest = driver->nic.frame;
    download(driver, packed, next, (uint64_t[]){ packed + segment_size, 0 },
             (size_t[]){ first, 0 });
    download(driver, packed, next + first,
             (uint64_t[]){ packed + segment_size + first, rest + segment_size },
             (size_t[]){ HEAD, stream.size - first - HEAD });
    expect_cqe(driver, receives[1], 0);
    expect_cqe(driver, receives[2], 0);
    assert_memory(driver, 100, "packed");
    assert_memory(driver, 200, "split in two segments");

    /* It still sends to the peer, whose ACK now goes through the driver. */
    cookie = post_send(driver, &qp, send_wqe(driver, NES_OP_SEND, 0, 7));
    peer_receive_fpdu(&peer, PEER_SEND);
    ASSERT_FIELD(peer.frame.data, segment.acknowledged, peer.send_next);
    nic_receive(driver, &driver->nic);
    download(driver, driver->nic.frame, peer.send_next, (uint64_t[]){ 0, 0 },
             (size_t[]){ 0, 0 });
    expect_cqe(driver, cookie, 0);
}

static void test_without_pau(void)
{
    g_autoptr(Driver) driver = driver_new(",caps-off=pau");
    Peer peer = peer_new(driver);
    Bytes stream = { 0 };
    Qp qp;

    peer_connect(&peer, &qp);
    post_receive(driver, &qp, 0, 100);
    add_send(&peer, &stream, "packed");
    add_send(&peer, &stream, "together");
    peer_transmit(&peer, 0, stream.data, stream.size);
    expect_event(driver, &qp, NES_AE_SEGMENT_TOO_LARGE);
    g_assert_false(ring_take(driver, &driver->cq));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/nes/data/inbound", test_inbound);
    g_test_add_func("/nes/data/outbound", test_outbound);
    g_test_add_func("/nes/data/two-level-list", test_two_level_list);
    g_test_add_func("/nes/data/fast-registration", test_fast_registration);
    g_test_add_func("/nes/data/rings-wrap", test_rings_wrap);
    g_test_add_func("/nes/end/close", test_close);
    g_test_add_func("/nes/end/slow-close", test_slow_close);
    g_test_add_func("/nes/end/read-out-of-bounds", test_read_out_of_bounds);
    g_test_add_func("/nes/end/abort", test_abort);
    g_test_add_func("/nes/end/terminate", test_terminate);
    g_test_add_func("/nes/end/cq-overrun", test_cq_overrun);
    g_test_add_func("/nes/end/qp-fault", test_qp_fault);
    g_test_add_func("/nes/pau/on", test_pau);
    g_test_add_func("/nes/pau/off", test_without_pau);
    return g_test_run();
}
