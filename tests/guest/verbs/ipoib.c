/*
 * The checksum offloads of datagrams that look like IPoIB's.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "work.h"

enum {
    IP_SUM_OFFSET = 14,
    UDP_SUM_OFFSET = 30,
    NOTHING = -1,
};

/* IPoIB, IPv4 and UDP headers, with right checksums, and five bytes. */
static const uint8_t datagram[] = {
    0x08, 0x00, 0x00, 0x00, 0x45, 0x00, 0x00, 0x21, 0x12, 0x34,
    0x40, 0x00, 0x40, 0x11, 0xa4, 0x94, 0xc0, 0x00, 0x02, 0x01,
    0xc0, 0x00, 0x02, 0x02, 0x04, 0x00, 0x00, 0x09, 0x00, 0x0d,
    0x33, 0xf5, 'h',  'e',  'l',  'l',  'o',
};

/* Spoils the byte at @spoiled, sends, and checks what the peer makes of it. */
static void exchange(Endpoint *endpoint, int spoiled, bool offload)
{
    Buffer *message = buffer_new(sizeof(datagram), 1);
    Buffer *room = post_room(endpoint);
    uint8_t *sent = memcpy(buffer_start(message), datagram, sizeof(datagram));
    struct ibv_wc completion;

    set_context("byte %d is wrong, offload %s", spoiled,
                offload ? "on" : "off");
    if (spoiled != NOTHING) {
        sent[spoiled]++;
    }
    peer_barrier();
    post(endpoint, (Work){ .opcode = IBV_WR_SEND,
                           .buffer = message,
                           .flags = offload ? IBV_SEND_IP_CSUM : 0 });
    expect_sent(endpoint, message);
    completion = expect_completion(endpoint->receive_cq, room, IBV_WC_SUCCESS);
    CHECK_EQUAL(completion.byte_len, GRH_SIZE + sizeof(datagram));
    CHECK_EQUAL(completion.slid, endpoint->peer.lid);
    CHECK_EQUAL(!!(completion.wc_flags & IBV_WC_IP_CSUM_OK),
                offload || spoiled == NOTHING);
    CHECK(memcmp((uint8_t *)buffer_start(room) + GRH_SIZE,
                 offload ? datagram : sent, sizeof(datagram)) == 0);
}

static void test_checksums(const Test *test)
{
    Endpoint *endpoint;

    require(device.attr.device_cap_flags & IBV_DEVICE_UD_IP_CSUM &&
                !device_is_ethernet(),
            "checksums of datagrams");
    endpoint = endpoint_open(test->transport);
    exchange(endpoint, NOTHING, false);
    exchange(endpoint, sizeof(datagram) - 1, false);
    for (int offload = 0; offload < 2; offload++) {
        exchange(endpoint, IP_SUM_OFFSET, offload);
        exchange(endpoint, UDP_SUM_OFFSET, offload);
    }
}

static void test_refusal(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    struct ibv_send_wr wr = {
        .opcode = IBV_WR_SEND,
        .send_flags = IBV_SEND_IP_CSUM,
        .wr.ud = { endpoint->ah, endpoint->peer.qpn, endpoint->settings.qkey },
    };
    struct ibv_send_wr *bad;

    CHECK(!(device.attr.device_cap_flags & IBV_DEVICE_UD_IP_CSUM));
    CHECK_EQUAL(ibv_post_send(endpoint->qp, &wr, &bad), EINVAL);
    pass_message(endpoint, is_requester(), 1);
}

const Test ipoib_tests[] = {
    { "ipoib/checksums", test_checksums, .transport = IBV_QPT_UD },
    { "no-ipoib-checksums/post", test_refusal, .transport = IBV_QPT_UD },
    { 0 },
};
