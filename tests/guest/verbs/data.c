/*
 * Moves messages of many sizes and shapes with each opcode and transport.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/param.h>
#include <netinet/ip.h>

#include "work.h"

enum Variant {
    PLAIN,
    INLINE,
    SHARED_QUEUE,
    GLOBAL_ROUTE,
};

enum {
    INLINE_SIZE = 200,
    /* Receive buffers are longer than the message; the rest must stay. */
    SPARE_ROOM = 29,
    LARGE = 8 * MIB + 1,
};

typedef struct Transfer {
    Endpoint *endpoint;
    enum ibv_wr_opcode opcode;
    uint32_t length;
    int flags;
    uint32_t seed;
} Transfer;

static bool is_send(enum ibv_wr_opcode opcode)
{
    return opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;
}

static bool has_immediate(enum ibv_wr_opcode opcode)
{
    return opcode == IBV_WR_SEND_WITH_IMM ||
           opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static uint32_t immediate_of(const Transfer *transfer)
{
    return 0x81726354 + transfer->seed;
}

/* On UC and iWARP, only a send that follows shows that a write has landed. */
static bool needs_marker(const Transfer *transfer)
{
    return (transfer->endpoint->transport == IBV_QPT_UC || device_is_iwarp()) &&
           transfer->opcode == IBV_WR_RDMA_WRITE;
}

static void request(const Transfer *transfer)
{
    Endpoint *endpoint = transfer->endpoint;
    bool reading = transfer->opcode == IBV_WR_RDMA_READ;
    int most_pieces = reading && device.attr.max_sge_rd == 1 ? 1 : MAX_PIECES;
    Buffer *buffer =
        buffer_new(transfer->length, 1 + transfer->seed % most_pieces);
    struct ibv_wc completion;

    if (!reading) {
        buffer_fill(buffer, transfer->seed);
    }
    post(endpoint, (Work){ .opcode = transfer->opcode,
                           .buffer = buffer,
                           .remote = buffer_swap(buffer),
                           .flags = transfer->flags,
                           .immediate = immediate_of(transfer) });
    completion = expect_sent(endpoint, buffer);
    if (reading) {
        CHECK_EQUAL(completion.opcode, IBV_WC_RDMA_READ);
        CHECK_EQUAL(completion.byte_len, transfer->length);
    } else {
        CHECK_EQUAL(completion.opcode, is_send(transfer->opcode)
                                           ? IBV_WC_SEND
                                           : IBV_WC_RDMA_WRITE);
    }
    buffer_check(buffer, transfer->seed);
    if (needs_marker(transfer)) {
        pass_message(endpoint, true, transfer->seed);
    }
    peer_barrier();
    buffer_free(buffer);
}

static void check_immediate(const Transfer *transfer,
                            const struct ibv_wc *completion)
{
    bool present = completion->wc_flags & IBV_WC_WITH_IMM;

    CHECK_EQUAL(present, has_immediate(transfer->opcode));
    if (present) {
        CHECK_EQUAL(ntohl(completion->imm_data), immediate_of(transfer));
    }
}

static void respond_to_send(const Transfer *transfer)
{
    Endpoint *endpoint = transfer->endpoint;
    Buffer *buffer = buffer_new(endpoint_header_size(endpoint) +
                                    transfer->length + SPARE_ROOM,
                                MAX_PIECES - transfer->seed % 3);
    struct ibv_wc completion;

    post_receive(endpoint, buffer);
    buffer_swap(buffer);
    completion =
        expect_received(endpoint, buffer, transfer->seed, transfer->length);
    check_immediate(transfer, &completion);
    if (endpoint->transport == IBV_QPT_UD) {
        CHECK_EQUAL(completion.src_qp, endpoint->peer.qpn);
        CHECK_EQUAL(!!(completion.wc_flags & IBV_WC_GRH),
                    endpoint->settings.global_route);
        if (!device_is_ethernet()) {
            CHECK_EQUAL(completion.slid, endpoint->peer.lid);
        }
    }
    peer_barrier();
    buffer_free(buffer);
}

static void expect_write_notice(const Transfer *transfer, Buffer *notice)
{
    struct ibv_wc completion = expect_completion(transfer->endpoint->receive_cq,
                                                 notice, IBV_WC_SUCCESS);

    CHECK_EQUAL(completion.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
    CHECK_EQUAL(completion.byte_len, transfer->length);
    check_immediate(transfer, &completion);
    buffer_check_untouched(notice);
    buffer_free(notice);
}

static void respond_to_rdma(const Transfer *transfer)
{
    Buffer *buffer = buffer_new(transfer->length, 1);
    Buffer *notice = NULL;

    if (transfer->opcode == IBV_WR_RDMA_READ) {
        buffer_fill(buffer, transfer->seed);
    }
    if (has_immediate(transfer->opcode)) {
        notice = post_room(transfer->endpoint);
    }
    buffer_swap(buffer);
    if (notice) {
        expect_write_notice(transfer, notice);
    }
    if (needs_marker(transfer)) {
        pass_message(transfer->endpoint, false, transfer->seed);
    }
    peer_barrier();
    buffer_check(buffer, transfer->seed);
    buffer_free(buffer);
}

static void move(Transfer *transfer, uint32_t length)
{
    transfer->length = length;
    transfer->seed++;
    set_context("%u bytes, MTU %u", length, transfer->endpoint->mtu_bytes);
    if (is_requester()) {
        request(transfer);
    } else if (is_send(transfer->opcode)) {
        respond_to_send(transfer);
    } else {
        respond_to_rdma(transfer);
    }
}

static void move_around_mtu(Transfer *transfer)
{
    uint32_t mtu = transfer->endpoint->mtu_bytes;
    const uint32_t lengths[] = {
        mtu - 1, mtu,         mtu + 1,     2 * mtu - 1,
        2 * mtu, 2 * mtu + 1, 3 * mtu + 2, 17 * mtu + 3
    };

    for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
        if (transfer->endpoint->transport != IBV_QPT_UD || lengths[i] <= mtu) {
            move(transfer, lengths[i]);
        }
    }
}

static void test_sizes(const Test *test)
{
    /* Every padding, and the edges of the 16- and 64-byte units of WQEs. */
    static const uint32_t lengths[] = { 0,  1,  2,  3,   4,          28,
                                        45, 64, 65, 129, INLINE_SIZE };
    Endpoint *endpoint = endpoint_new(test->transport);
    Transfer transfer = { .endpoint = endpoint, .opcode = test->opcode };
    uint32_t most = INLINE_SIZE;

    if (test->variant == INLINE) {
        most = options.max_inline;
        peer_swap(&most, sizeof(most));
        most = MIN(MIN(most, options.max_inline), INLINE_SIZE);
        endpoint->settings.inline_size = (int)most;
        transfer.flags = IBV_SEND_INLINE;
    } else if (test->variant == SHARED_QUEUE) {
        endpoint->settings.srq = srq_new();
    } else if (test->variant == GLOBAL_ROUTE) {
        require_own_attributes();
        endpoint->settings.global_route = true;
    }
    endpoint_connect(endpoint);
    for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
        move(&transfer, MIN(lengths[i], most));
    }
    if (test->variant != INLINE) {
        move_around_mtu(&transfer);
    }
}

static void test_every_mtu(const Test *test)
{
    Transfer transfer = { .opcode = test->opcode };
    enum ibv_mtu mtu = IBV_MTU_256;

    require_own_attributes();
    do {
        transfer.endpoint = endpoint_new(test->transport);
        transfer.endpoint->settings.mtu = mtu++;
        endpoint_connect(transfer.endpoint);
        move_around_mtu(&transfer);
    } while (transfer.endpoint->peer.mtu == mtu - 1 && mtu < IBV_MTU_4096);
}

static void test_large(const Test *test)
{
    Transfer transfer = { .endpoint = endpoint_open(test->transport),
                          .opcode = test->opcode,
                          .seed = MAX_PIECES };

    move(&transfer, LARGE);
}

#define SEND      IBV_WR_SEND
#define SEND_IMM  IBV_WR_SEND_WITH_IMM
#define WRITE     IBV_WR_RDMA_WRITE
#define WRITE_IMM IBV_WR_RDMA_WRITE_WITH_IMM
#define READ      IBV_WR_RDMA_READ

/* Older libraries cannot tell. */
static bool uses_roce_v2(void)
{
    char path[2 * IBV_SYSFS_PATH_MAX];
    char type[16] = "";
    FILE *file;

    snprintf(path, sizeof(path), "%s/ports/%d/gid_attrs/types/%d",
             device.context->device->ibdev_path, options.port,
             device.gid_index);
    file = fopen(path, "r");
    CHECK(file && fgets(type, sizeof(type), file));
    fclose(file);
    return strcmp(type, "RoCE v2\n") == 0;
}

/* The 40 bytes before a datagram are a GRH, or end in an IPv4 header. */
static void test_network_header(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);
    const union ibv_gid *sender = &endpoint->peer.gid;
    Buffer *room;
    struct ibv_grh grh;
    struct iphdr ip;
    size_t last_word = sizeof(*sender) - sizeof(ip.saddr);

    endpoint->settings.global_route = true;
    endpoint_connect(endpoint);
    room = post_room(endpoint);
    peer_barrier();
    expect_sent(endpoint, post_message(endpoint, 1));
    expect_received(endpoint, room, 1, SMALL);
    memcpy(&grh, buffer_start(room), sizeof(grh));
    if (!device_is_ethernet() || !uses_roce_v2()) {
        CHECK(memcmp(&grh.sgid, sender, sizeof(*sender)) == 0);
        CHECK(memcmp(&grh.dgid, &device.gid, sizeof(*sender)) == 0);
        return;
    }
    memcpy(&ip, (uint8_t *)&grh + sizeof(grh) - sizeof(ip), sizeof(ip));
    CHECK_EQUAL(ip.version, IPVERSION);
    CHECK_EQUAL(ip.protocol, IPPROTO_UDP);
    CHECK(memcmp(&ip.saddr, sender->raw + last_word, sizeof(ip.saddr)) == 0);
    CHECK_EQUAL(ip.daddr, device_ip_address().sin_addr.s_addr);
    CHECK_EQUAL(checksum_of(add_words(0, &ip, sizeof(ip))), 0);
}

const Test data_tests[] = {
    { "data/rc/send", test_sizes, IBV_QPT_RC, SEND, PLAIN },
    { "data/rc/write", test_sizes, IBV_QPT_RC, WRITE, PLAIN },
    { "data/rc/read", test_sizes, IBV_QPT_RC, READ, PLAIN },
    { "data/rc/send-immediate", test_sizes, IBV_QPT_RC, SEND_IMM, PLAIN },
    { "data/rc/write-immediate", test_sizes, IBV_QPT_RC, WRITE_IMM, PLAIN },
    { "data/rc/send-inline", test_sizes, IBV_QPT_RC, SEND, INLINE },
    { "data/rc/write-inline", test_sizes, IBV_QPT_RC, WRITE, INLINE },
    { "data/rc/send-srq", test_sizes, IBV_QPT_RC, SEND, SHARED_QUEUE },
    { "data/rc/write-srq", test_sizes, IBV_QPT_RC, WRITE_IMM, SHARED_QUEUE },
    { "data/rc/read-grh", test_sizes, IBV_QPT_RC, READ, GLOBAL_ROUTE },
    { "data/rc/send-mtus", test_every_mtu, IBV_QPT_RC, SEND, PLAIN },
    { "data/rc/write-mtus", test_every_mtu, IBV_QPT_RC, WRITE, PLAIN },
    { "data/rc/read-mtus", test_every_mtu, IBV_QPT_RC, READ, PLAIN },
    { "data/rc/send-large", test_large, IBV_QPT_RC, SEND, PLAIN },
    { "data/rc/write-large", test_large, IBV_QPT_RC, WRITE, PLAIN },
    { "data/rc/read-large", test_large, IBV_QPT_RC, READ, PLAIN },
    { "data/uc/send", test_sizes, IBV_QPT_UC, SEND, PLAIN },
    { "data/uc/write", test_sizes, IBV_QPT_UC, WRITE, PLAIN },
    { "data/uc/send-immediate", test_sizes, IBV_QPT_UC, SEND_IMM, PLAIN },
    { "data/uc/write-immediate", test_sizes, IBV_QPT_UC, WRITE_IMM, PLAIN },
    { "data/uc/send-inline", test_sizes, IBV_QPT_UC, SEND, INLINE },
    { "data/ud/send", test_sizes, IBV_QPT_UD, SEND, PLAIN },
    { "data/ud/send-immediate", test_sizes, IBV_QPT_UD, SEND_IMM, PLAIN },
    { "data/ud/send-inline", test_sizes, IBV_QPT_UD, SEND, INLINE },
    { "data/ud/send-srq", test_sizes, IBV_QPT_UD, SEND, SHARED_QUEUE },
    { "data/ud/send-grh", test_sizes, IBV_QPT_UD, SEND, GLOBAL_ROUTE },
    { "data/ud/network-header", test_network_header, .transport = IBV_QPT_UD },
    { 0 },
};
