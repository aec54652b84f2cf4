/*
 * The far end of nes-sim's cable.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "nes-peer.h"
#include "qemu/bswap.h"
#include "qemu/crc32c.h"

#define IP_SIZE     20
#define LENGTH_SIZE 2
#define CRC_SIZE    4
#define REPLY_AT    (DRIVER_REGION_SIZE - MACHINE_PAGE)

static const char mpa_reply[20] = "MPA ID Rep Frame\x40\x01";

/* The backend puts each frame behind its length. */
void cable_send(Driver *driver, const Bytes *frame)
{
    uint32_t length = cpu_to_be32(frame->size);

    g_assert_cmpint(write(driver->cable, &length, sizeof(length)), ==,
                    sizeof(length));
    g_assert_cmpint(write(driver->cable, frame->data, frame->size), ==,
                    frame->size);
}

void cable_receive(Driver *driver, Bytes *frame)
{
    GPollFD readable = { .fd = driver->cable, .events = G_IO_IN };
    uint32_t length;

    g_assert_cmpint(g_poll(&readable, 1, MACHINE_PATIENCE / 1000), ==, 1);
    g_assert_cmpint(recv(driver->cable, &length, sizeof(length), MSG_WAITALL),
                    ==, sizeof(length));
    frame->size = be32_to_cpu(length);
    g_assert_cmpuint(frame->size, <=, sizeof(frame->data));
    g_assert_cmpint(recv(driver->cable, frame->data, frame->size, MSG_WAITALL),
                    ==, frame->size);
}

static uint16_t checksum(const uint8_t *data, size_t size, uint32_t sum)
{
    for (size_t i = 0; i < size; i++) {
        sum += data[i] << (i % 2 ? 0 : 8);
    }
    while (sum >> 16) {
        sum = (uint16_t)sum + (sum >> 16);
    }
    return ~sum;
}

size_t payload_size(const Bytes *frame)
{
    return ETHERNET_SIZE + rdma_get(frame->data, segment.ip_length) -
           segment_size;
}

static uint16_t tcp_checksum(const Bytes *frame)
{
    size_t length = rdma_get(frame->data, segment.ip_length) - IP_SIZE;

    return checksum(frame->data + segment.from.offset,
                    2 * sizeof(uint32_t) + length, IPPROTO_TCP + length);
}

void assert_checksums(const Bytes *frame)
{
    g_assert_cmpuint(segment_size + payload_size(frame), <=, frame->size);
    g_assert_cmphex(checksum(frame->data + ETHERNET_SIZE, IP_SIZE, 0), ==, 0);
    g_assert_cmphex(tcp_checksum(frame), ==, 0);
}

Peer peer_new(Driver *driver)
{
    return (Peer){ .driver = driver,
                   .send_next = FIRST_SEQUENCE,
                   .receive_next = FIRST_SEQUENCE };
}

Bytes peer_build(Peer *peer, unsigned flags, const void *payload, size_t size)
{
    Bytes frame = { .size = segment_size + size };
    uint8_t *data = frame.data;

    rdma_set(data, segment.destination, OWN_MAC);
    rdma_set(data, segment.source, PEER_MAC);
    rdma_set(data, segment.type, 0x0800);
    rdma_set(data, segment.version_and_words, 0x45);
    rdma_set(data, segment.ip_length, frame.size - ETHERNET_SIZE);
    rdma_set(data, segment.ttl, 64);
    rdma_set(data, segment.protocol, IPPROTO_TCP);
    rdma_set(data, segment.from, PEER_ADDRESS);
    rdma_set(data, segment.to, OWN_ADDRESS);
    rdma_set(data, segment.from_port, PEER_PORT);
    rdma_set(data, segment.to_port, OWN_PORT);
    rdma_set(data, segment.sequence, peer->send_next);
    rdma_set(data, segment.acknowledged, peer->receive_next);
    rdma_set(data, segment.tcp_words, 5);
    rdma_set(data, segment.flags, TCP_ACK | flags);
    rdma_set(data, segment.window, UINT16_MAX);
    if (size) {
        memcpy(data + segment_size, payload, size);
    }
    rdma_set(data, segment.ip_checksum,
             checksum(data + ETHERNET_SIZE, IP_SIZE, 0));
    rdma_set(data, segment.checksum, tcp_checksum(&frame));
    peer->send_next += size + (flags & TCP_FIN);
    return frame;
}

void peer_transmit(Peer *peer, unsigned flags, const void *payload, size_t size)
{
    Bytes frame = peer_build(peer, flags, payload, size);

    cable_send(peer->driver, &frame);
}

const uint8_t *peer_receive(Peer *peer)
{
    const uint8_t *data = peer->frame.data;

    for (;;) {
        unsigned flags;
        size_t used;

        cable_receive(peer->driver, &peer->frame);
        ASSERT_FIELD(data, segment.destination, PEER_MAC);
        ASSERT_FIELD(data, segment.source, OWN_MAC);
        ASSERT_FIELD(data, segment.from, OWN_ADDRESS);
        ASSERT_FIELD(data, segment.to, PEER_ADDRESS);
        ASSERT_FIELD(data, segment.from_port, OWN_PORT);
        ASSERT_FIELD(data, segment.to_port, PEER_PORT);
        ASSERT_FIELD(data, segment.tcp_words, 5);
        assert_checksums(&peer->frame);
        flags = rdma_get(data, segment.flags);
        used = payload_size(&peer->frame) + (flags & TCP_FIN);
        if (flags & TCP_RST) {
            return data;
        }
        if (used && rdma_get(data, segment.sequence) == peer->receive_next) {
            peer->receive_next += used;
            peer_transmit(peer, 0, NULL, 0);
            return data;
        }
    }
}

static size_t padded_size(const uint8_t *data)
{
    return ROUND_UP(LENGTH_SIZE + rdma_get(data, fpdu.length), CRC_SIZE);
}

const uint8_t *peer_receive_fpdu(Peer *peer, PeerOpcode opcode)
{
    const uint8_t *data = peer_receive(peer) + segment_size;
    size_t size = padded_size(data);

    g_assert_cmpuint(payload_size(&peer->frame), ==, size + CRC_SIZE);
    g_assert_cmphex((uint32_t)ldl_le_p(data + size), ==,
                    crc32c(UINT32_MAX, data, size));
    ASSERT_FIELD(data, fpdu.ddp_version, 1);
    ASSERT_FIELD(data, fpdu.rdmap_version, 1);
    ASSERT_FIELD(data, fpdu.opcode, opcode);
    return data;
}

static void seal(Bytes *stream, PeerOpcode opcode, size_t header,
                 const void *body, size_t size)
{
    uint8_t *data = stream->data + stream->size;

    rdma_set(data, fpdu.length, header + size - LENGTH_SIZE);
    rdma_set(data, fpdu.last, true);
    rdma_set(data, fpdu.ddp_version, 1);
    rdma_set(data, fpdu.rdmap_version, 1);
    rdma_set(data, fpdu.opcode, opcode);
    memcpy(data + header, body, size);
    size = padded_size(data);
    stl_le_p(data + size, crc32c(UINT32_MAX, data, size));
    stream->size += size + CRC_SIZE;
}

void add_tagged(Bytes *stream, PeerOpcode opcode, uint32_t stag,
                uint64_t address, const char *text)
{
    uint8_t *data = stream->data + stream->size;

    rdma_set(data, fpdu.tagged, true);
    rdma_set(data, fpdu.stag, stag);
    rdma_set(data, fpdu.address, address);
    seal(stream, opcode, TAGGED_SIZE, text, strlen(text));
}

void add_untagged(Bytes *stream, PeerOpcode opcode, uint32_t queue,
                  uint32_t msn, const void *body, size_t size)
{
    rdma_set(stream->data + stream->size, fpdu.queue, queue);
    rdma_set(stream->data + stream->size, fpdu.msn, msn);
    seal(stream, opcode, UNTAGGED_SIZE, body, size);
}

void add_send(Peer *peer, Bytes *stream, const char *text)
{
    add_untagged(stream, PEER_SEND, 0, ++peer->sends, text, strlen(text));
}

void peer_connect(Peer *peer, Qp *qp)
{
    Driver *driver = peer->driver;
    Wqe reply = send_wqe(driver, NES_OP_WRITE, REPLY_AT, sizeof(mpa_reply));
    const uint8_t *payload;

    accelerate_port(driver, OWN_PORT);
    qp_create(driver, qp);
    qp_describe(qp, PEER_ADDRESS, OWN_PORT, PEER_PORT, FIRST_SEQUENCE);
    rdma_set(qp->context, nes_qp_context.passive, true);
    rdma_set(qp->context, nes_qp_context.has_reply, true);
    rdma_set(qp->context, nes_qp_context.wait_for_peer, true);
    qtest_memwrite(driver->machine.qts, driver->memory + REPLY_AT, mpa_reply,
                   sizeof(mpa_reply));
    rdma_set(&reply, nes_send.streaming, true);
    ring_write(driver, &qp->sq, &reply);
    qp_start(driver, qp);
    payload = peer_receive(peer) + segment_size;
    g_assert_cmpmem(payload, payload_size(&peer->frame), mpa_reply,
                    sizeof(mpa_reply));
}

void assert_memory(Driver *driver, uint32_t offset, const char *text)
{
    size_t size = strlen(text) + 1;
    g_autofree char *found = g_malloc(size);

    qtest_memread(driver->machine.qts, driver->memory + offset, found, size);
    g_assert_cmpmem(found, size, text, size);
}
