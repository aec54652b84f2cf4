/*
 * Checksum offloads of raw packet QPs: IBV_SEND_IP_CSUM and IBV_WC_IP_CSUM_OK.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <netinet/ip.h>

#include "raw.h"

#define WRONG_SUM 0x1234

static Frame with_flipped_bit(Frame frame, size_t offset)
{
    frame.data[offset] ^= 1;
    return frame;
}

static void check_shape(Raw *raw, unsigned shape)
{
    bool ipv4 = !(shape & SHAPE_IPV6);
    Frame good = frame_new(shape, RAW_PORT);
    Frame zero = frame_with_checksums(good, 0);
    Frame wrong = frame_with_checksums(good, WRONG_SUM);
    Frame bad_payload = with_flipped_bit(good, good.size - 1);
    /* No pseudo-header has this byte, so the TCP or UDP sum stays right. */
    Frame bad_header = with_flipped_bit(good, good.network + 1);
    const struct {
        const char *name;
        const Frame *sent;
        const Frame *received;
        unsigned flags;
        bool ok;
    } cases[] = {
        { "zeros filled in", &zero, &good, IBV_SEND_IP_CSUM, ipv4 },
        { "wrong sums replaced", &wrong, &good, IBV_SEND_IP_CSUM, ipv4 },
        { "right sums kept", &good, &good, 0, ipv4 },
        { "zeros kept", &zero, &zero, 0, false },
        { "wrong sums kept", &wrong, &wrong, 0, false },
        { "corrupt payload", &bad_payload, &bad_payload, 0, false },
        { "corrupt IP header", &bad_header, &bad_header, 0, false },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        set_context("%s over IPv%d%s, %s", shape & SHAPE_TCP ? "TCP" : "UDP",
                    ipv4 ? 4 : 6, shape & SHAPE_TAGGED ? " on a VLAN" : "",
                    cases[i].name);
        if (is_requester()) {
            raw_send(raw, *cases[i].sent, cases[i].flags);
        } else {
            CHECK_EQUAL(raw_expect(raw, *cases[i].received), cases[i].ok);
        }
    }
}

static void test_checksums(const Test *test)
{
    Raw *raw = raw_new(test->variant);

    CHECK(device.attr.device_cap_flags & IBV_DEVICE_RAW_IP_CSUM);
    raw_steer(raw, IBV_FLOW_ATTR_NORMAL, 0, 0);
    for (unsigned shape = 0; shape < SHAPE_COUNT; shape++) {
        check_shape(raw, shape);
        peer_barrier();
    }
}

/* For an adapter whose capability is turned off. */
static void test_refusal(const Test *test)
{
    Raw *raw = raw_new(test->variant);

    CHECK(!(device.attr.device_cap_flags & IBV_DEVICE_RAW_IP_CSUM));
    CHECK_EQUAL(raw_post(raw, frame_new(0, RAW_PORT), IBV_SEND_IP_CSUM),
                EINVAL);
    raw_send(raw, frame_new(0, RAW_PORT), 0);
}

/* Needs no rule. The peer's kernel drops what has a wrong checksum. */
static void test_to_socket(const Test *test)
{
    Raw *raw = raw_new(RAW_CLASSIC);
    struct sockaddr_in own = device_ip_address();
    struct sockaddr_in peer = own;
    struct sockaddr_in any = { .sin_family = AF_INET,
                               .sin_port = htons(RAW_PORT) };
    Frame frame = frame_with_checksums(frame_new(0, RAW_PORT), WRONG_SUM);
    uint8_t *ip = frame.data + frame.network;
    uint8_t payload[RAW_PAYLOAD + 1];
    int fd = socket(AF_INET, SOCK_DGRAM, 0);

    CHECK_CALL(bind(fd, (struct sockaddr *)&any, sizeof(any)));
    peer_swap(&peer, sizeof(peer));
    if (is_requester()) {
        memset(frame.data, UINT8_MAX, ETH_ALEN);
        memcpy(ip + offsetof(struct iphdr, saddr), &own.sin_addr,
               sizeof(own.sin_addr));
        memcpy(ip + offsetof(struct iphdr, daddr), &peer.sin_addr,
               sizeof(peer.sin_addr));
        raw_send(raw, frame, IBV_SEND_IP_CSUM);
        return;
    }
    CHECK(becomes_readable(fd, PATIENCE_SECONDS));
    CHECK_EQUAL(recv(fd, payload, sizeof(payload), 0), RAW_PAYLOAD);
    CHECK(memcmp(payload, frame.data + frame.size - RAW_PAYLOAD, RAW_PAYLOAD) ==
          0);
}

const Test raw_checksum_tests[] = {
    { .name = "raw/to-socket", .run = test_to_socket },
    { .name = "raw/checksums", .run = test_checksums },
    { .name = "raw/checksums-extended-poll",
      .run = test_checksums,
      .variant = RAW_EXTENDED_POLL },
    { .name = "raw/checksums-extended-post",
      .run = test_checksums,
      .variant = RAW_EXTENDED_POST },
    { .name = "no-checksums/post", .run = test_refusal },
    { .name = "no-checksums/extended-post",
      .run = test_refusal,
      .variant = RAW_EXTENDED_POST },
    { 0 },
};
