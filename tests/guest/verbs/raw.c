/*
 * Raw packet QPs: flow steering and checksum offloads.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <arpa/inet.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/udp.h>

#include "buffer.h"

enum {
    DEPTH = 8,
    PORT = 7471,
    OTHER_PORT = 7472,
};

typedef struct __attribute__((packed)) Frame {
    struct ether_header ethernet;
    struct iphdr ip;
    struct udphdr udp;
    uint8_t payload[101];
} Frame;

typedef struct Raw {
    struct ibv_cq *cq;
    struct ibv_qp *qp;
    struct ibv_mr *mr;
    /* DEPTH slots to receive in, then one to send from. */
    uint8_t slots[DEPTH + 1][ETH_FRAME_LEN];
    bool checksums_good; /* of the last frame */
} Raw;

typedef struct Rule {
    struct ibv_flow_attr attr;
    struct ibv_flow_spec_eth ethernet;
    struct ibv_flow_spec_ipv4 ip;
    struct ibv_flow_spec_tcp_udp udp;
} Rule;

/* No interface has this address, so only a rule can bring a frame in. */
static const uint8_t target[ETH_ALEN] = { 0x02, 0, 0, 0x74, 0x71, 0x01 };

static Raw *raw_new(void)
{
    Raw *raw = calloc(1, sizeof(*raw));
    struct ibv_qp_init_attr init = {
        .qp_type = IBV_QPT_RAW_PACKET,
        .cap = { DEPTH, DEPTH, 1, 1, 0 },
    };
    struct ibv_qp_attr attr = { .port_num = options.port };

    require(device_is_ethernet(), "an Ethernet port");
    CHECK(raw);
    raw->cq = ibv_create_cq(device.context, 2 * DEPTH, NULL, NULL, 0);
    raw->mr = ibv_reg_mr(device.pd, raw->slots, sizeof(raw->slots),
                         IBV_ACCESS_LOCAL_WRITE);
    CHECK(raw->cq && raw->mr);
    init.send_cq = init.recv_cq = raw->cq;
    raw->qp = ibv_create_qp(device.pd, &init);
    CHECK(raw->qp);
    for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
        attr.qp_state = state;
        CHECK_CALL(ibv_modify_qp(
            raw->qp, &attr,
            IBV_QP_STATE | (state == IBV_QPS_INIT ? IBV_QP_PORT : 0)));
    }
    for (int i = 0; i < DEPTH; i++) {
        struct ibv_sge sge = { (uintptr_t)raw->slots[i], ETH_FRAME_LEN,
                               raw->mr->lkey };
        struct ibv_recv_wr wr = { .wr_id = i, .sg_list = &sge, .num_sge = 1 };
        struct ibv_recv_wr *bad;

        CHECK_CALL(ibv_post_recv(raw->qp, &wr, &bad));
    }
    return raw;
}

static Frame frame_for(uint16_t port, bool with_checksums)
{
    const uint16_t udp_size = sizeof(Frame) - offsetof(Frame, udp);
    Frame frame = {
        .ethernet = { .ether_shost = { 0x02, 0, 0, 0x74, 0x71, 0x02 },
                      .ether_type = htons(ETHERTYPE_IP) },
        .ip = { .version = 4,
                .ihl = sizeof(frame.ip) / 4,
                .tot_len = htons(sizeof(frame.ip) + udp_size),
                .ttl = 1,
                .protocol = IPPROTO_UDP,
                .saddr = inet_addr("192.0.2.1"),
                .daddr = inet_addr("192.0.2.2") },
        .udp = { .source = htons(1),
                 .dest = htons(port),
                 .len = htons(udp_size) },
    };
    const uint8_t *bytes = (const uint8_t *)&frame;
    size_t addresses = offsetof(Frame, ip.saddr);

    memcpy(frame.ethernet.ether_dhost, target, ETH_ALEN);
    for (size_t i = 0; i < sizeof(frame.payload); i++) {
        frame.payload[i] = port + 7 * i;
    }
    if (with_checksums) {
        frame.udp.check =
            checksum_of(add_words(IPPROTO_UDP + udp_size, bytes + addresses,
                                  sizeof(frame) - addresses));
        frame.ip.check = checksum_of(
            add_words(0, bytes + offsetof(Frame, ip), sizeof(frame.ip)));
    }
    return frame;
}

static struct ibv_wc next_completion(Raw *raw)
{
    double deadline = now_seconds() + PATIENCE_SECONDS;
    struct ibv_wc wc;

    while (ibv_poll_cq(raw->cq, 1, &wc) != 1) {
        CHECK(now_seconds() < deadline);
        usleep(1000);
    }
    CHECK_EQUAL(wc.status, IBV_WC_SUCCESS);
    return wc;
}

static void send_frame(Raw *raw, Frame frame, unsigned flags)
{
    struct ibv_sge sge = { (uintptr_t)raw->slots[DEPTH], sizeof(frame),
                           raw->mr->lkey };
    struct ibv_send_wr wr = { .sg_list = &sge,
                              .num_sge = 1,
                              .opcode = IBV_WR_SEND,
                              .send_flags = flags | IBV_SEND_SIGNALED };
    struct ibv_send_wr *bad;

    memcpy(raw->slots[DEPTH], &frame, sizeof(frame));
    CHECK_CALL(ibv_post_send(raw->qp, &wr, &bad));
    CHECK_EQUAL(next_completion(raw).opcode, IBV_WC_SEND);
}

/* Other traffic, which only a sniffer or a default rule gets, is passed over.
 */
static void expect_frame(Raw *raw, Frame frame)
{
    struct ibv_recv_wr *bad;
    struct ibv_wc wc = next_completion(raw);

    while (memcmp(raw->slots[wc.wr_id], target, ETH_ALEN) != 0) {
        struct ibv_sge sge = { (uintptr_t)raw->slots[wc.wr_id], ETH_FRAME_LEN,
                               raw->mr->lkey };
        struct ibv_recv_wr wr = { wc.wr_id, NULL, &sge, 1 };

        CHECK_CALL(ibv_post_recv(raw->qp, &wr, &bad));
        wc = next_completion(raw);
    }
    CHECK_EQUAL(wc.byte_len, sizeof(frame));
    CHECK(memcmp(raw->slots[wc.wr_id], &frame, sizeof(frame)) == 0);
    raw->checksums_good = wc.wc_flags & IBV_WC_IP_CSUM_OK;
}

/* A normal rule takes frames for the target, and for @port unless it is 0. */
static struct ibv_flow *steer(Raw *raw, enum ibv_flow_attr_type type,
                              uint16_t priority, uint16_t port)
{
    Rule rule = {
        .attr = { .type = type, .priority = priority, .port = options.port },
        .ethernet = { .type = IBV_FLOW_SPEC_ETH,
                      .size = sizeof(rule.ethernet) },
        .ip = { IBV_FLOW_SPEC_IPV4, sizeof(rule.ip),
                .val.dst_ip = inet_addr("192.0.2.0"),
                .mask.dst_ip = inet_addr("255.255.255.0") },
        .udp = { IBV_FLOW_SPEC_UDP, sizeof(rule.udp),
                 .val.dst_port = htons(port), .mask.dst_port = UINT16_MAX },
    };
    struct ibv_flow *flow;

    require(device.attr.device_cap_flags & IBV_DEVICE_MANAGED_FLOW_STEERING,
            "device-managed flow steering");
    memcpy(rule.ethernet.val.dst_mac, target, ETH_ALEN);
    memset(rule.ethernet.mask.dst_mac, UINT8_MAX, ETH_ALEN);
    if (type == IBV_FLOW_ATTR_NORMAL) {
        rule.attr.num_of_specs = port ? 3 : 1;
    }
    flow = ibv_create_flow(raw->qp, &rule.attr);
    CHECK(flow);
    peer_barrier();
    return flow;
}

static void test_checksums(const Test *test)
{
    Raw *raw = raw_new();
    Frame good = frame_for(PORT, true);
    Frame bare = frame_for(PORT, false);
    Frame bad = good;

    bad.payload[0] ^= 1;
    steer(raw, IBV_FLOW_ATTR_NORMAL, 0, 0);
    if (is_requester()) {
        send_frame(raw, bare, IBV_SEND_IP_CSUM);
        send_frame(raw, bare, 0);
        send_frame(raw, bad, 0);
        return;
    }
    expect_frame(raw, good);
    CHECK(raw->checksums_good);
    expect_frame(raw, bare);
    CHECK(!raw->checksums_good);
    expect_frame(raw, bad);
    CHECK(!raw->checksums_good);
}

/* Frames arrive in order, so each QP's next one shows what it did not get. */
static void test_priorities(const Test *test)
{
    Raw *narrow = raw_new();
    Raw *wide = raw_new();
    Raw *rest = raw_new();
    struct ibv_flow *flows[] = {
        steer(narrow, IBV_FLOW_ATTR_NORMAL, 1, PORT),
        steer(wide, IBV_FLOW_ATTR_NORMAL, 2, 0),
    };
    Raw *takers[] = { narrow, wide, rest };

    steer(rest, IBV_FLOW_ATTR_ALL_DEFAULT, 0, 0);
    for (size_t round = 0; round < ARRAY_SIZE(takers); round++) {
        if (is_requester()) {
            send_frame(narrow, frame_for(OTHER_PORT + round, true), 0);
            send_frame(narrow, frame_for(PORT, true), 0);
        } else {
            expect_frame(round ? takers[round] : wide,
                         frame_for(OTHER_PORT + round, true));
            expect_frame(takers[round], frame_for(PORT, true));
        }
        if (round < ARRAY_SIZE(flows)) {
            CHECK_CALL(ibv_destroy_flow(flows[round]));
        }
        peer_barrier();
    }
}

static void test_sniffer(const Test *test)
{
    Raw *sniffer = raw_new();
    Raw *raw = raw_new();

    steer(sniffer, IBV_FLOW_ATTR_SNIFFER, 0, 0);
    steer(raw, IBV_FLOW_ATTR_NORMAL, 0, 0);
    if (is_requester()) {
        send_frame(raw, frame_for(PORT, true), 0);
    } else {
        expect_frame(raw, frame_for(PORT, true));
    }
    expect_frame(sniffer, frame_for(PORT, true));
}

/* Needs no rule. The peer's kernel drops what has a wrong checksum. */
static void test_to_socket(const Test *test)
{
    Raw *raw = raw_new();
    struct sockaddr_in own = device_ip_address();
    struct sockaddr_in peer = own;
    struct sockaddr_in any = { .sin_family = AF_INET, .sin_port = htons(PORT) };
    Frame frame = frame_for(PORT, false);
    uint8_t payload[sizeof(frame.payload) + 1];
    int fd = socket(AF_INET, SOCK_DGRAM, 0);

    CHECK_CALL(bind(fd, (struct sockaddr *)&any, sizeof(any)));
    peer_swap(&peer, sizeof(peer));
    if (is_requester()) {
        memset(frame.ethernet.ether_dhost, UINT8_MAX, ETH_ALEN);
        frame.ip.saddr = own.sin_addr.s_addr;
        frame.ip.daddr = peer.sin_addr.s_addr;
        frame.udp.check = 1;
        send_frame(raw, frame, IBV_SEND_IP_CSUM);
        return;
    }
    CHECK(becomes_readable(fd, PATIENCE_SECONDS));
    CHECK_EQUAL(recv(fd, payload, sizeof(payload), 0), sizeof(frame.payload));
    CHECK(memcmp(payload, frame.payload, sizeof(frame.payload)) == 0);
}

const Test raw_tests[] = {
    { .name = "raw/to-socket", .run = test_to_socket },
    { .name = "raw/checksums", .run = test_checksums },
    { .name = "raw/priorities", .run = test_priorities },
    { .name = "raw/sniffer", .run = test_sniffer },
    { 0 },
};
