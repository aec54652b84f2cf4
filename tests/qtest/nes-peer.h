/*
 * The far end of nes-sim's cable. It builds and checks TCP segments and FPDUs
 * from the RFCs, with none of the transport's code.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_NES_PEER_H
#define TESTS_NES_PEER_H

#include "nes-driver.h"

#define OWN_PORT  7174
#define PEER_PORT 40000
/* So that sequence numbers wrap in every test. */
#define FIRST_SEQUENCE 0xffffffc0

#define TCP_FIN 0x01
#define TCP_RST 0x04
#define TCP_ACK 0x10

#define SEGMENT_FIELDS(F)                                                      \
    F(destination, RDMA_BE64(0, 63, 16))                                       \
    F(source, RDMA_BE64(4, 47, 0))                                             \
    F(type, RDMA_BE16(12, 15, 0))                                              \
    F(version_and_words, RDMA_U8(14, 7, 0))                                    \
    F(ip_length, RDMA_BE16(16, 15, 0))                                         \
    F(ttl, RDMA_U8(22, 7, 0))                                                  \
    F(protocol, RDMA_U8(23, 7, 0))                                             \
    F(ip_checksum, RDMA_BE16(24, 15, 0))                                       \
    F(from, RDMA_BE32(26, 31, 0))                                              \
    F(to, RDMA_BE32(30, 31, 0))                                                \
    F(from_port, RDMA_BE16(34, 15, 0))                                         \
    F(to_port, RDMA_BE16(36, 15, 0))                                           \
    F(sequence, RDMA_BE32(38, 31, 0))                                          \
    F(acknowledged, RDMA_BE32(42, 31, 0))                                      \
    F(tcp_words, RDMA_U8(46, 7, 4))                                            \
    F(flags, RDMA_U8(47, 7, 0))                                                \
    F(window, RDMA_BE16(48, 15, 0))                                            \
    F(checksum, RDMA_BE16(50, 15, 0))
RDMA_LAYOUT(segment, 54, SEGMENT_FIELDS);

#define ETHERNET_SIZE 14

typedef enum PeerOpcode {
    PEER_WRITE = 0,
    PEER_READ_REQUEST = 1,
    PEER_READ_RESPONSE = 2,
    PEER_SEND = 3,
    PEER_TERMINATE = 7,
} PeerOpcode;

/* From MPA's length on. A tagged header ends where an untagged one's MSN is. */
#define FPDU_FIELDS(F)                                                         \
    F(length, RDMA_BE16(0, 15, 0))                                             \
    F(tagged, RDMA_U8(2, 7, 7))                                                \
    F(last, RDMA_U8(2, 6, 6))                                                  \
    F(ddp_version, RDMA_U8(2, 1, 0))                                           \
    F(rdmap_version, RDMA_U8(3, 7, 6))                                         \
    F(opcode, RDMA_U8(3, 3, 0))                                                \
    F(stag, RDMA_BE32(4, 31, 0))                                               \
    F(address, RDMA_BE64(8, 63, 0))                                            \
    F(queue, RDMA_BE32(8, 31, 0))                                              \
    F(msn, RDMA_BE32(12, 31, 0))                                               \
    F(sink_stag, RDMA_BE32(20, 31, 0))                                         \
    F(sink_address, RDMA_BE64(24, 63, 0))                                      \
    F(read_length, RDMA_BE32(32, 31, 0))                                       \
    F(source_stag, RDMA_BE32(36, 31, 0))                                       \
    F(source_address, RDMA_BE64(40, 63, 0))
RDMA_LAYOUT(fpdu, 48, FPDU_FIELDS);

#define TAGGED_SIZE   16
#define UNTAGGED_SIZE 20

/* A frame, or a piece of a stream. */
typedef struct Bytes {
    uint8_t data[2 * DRIVER_FRAME_ROOM];
    size_t size;
} Bytes;

typedef struct Peer {
    Driver *driver;
    uint32_t send_next;
    uint32_t receive_next;
    uint32_t sends;
    Bytes frame; /* the last one received */
} Peer;

void cable_send(Driver *driver, const Bytes *frame);
void cable_receive(Driver *driver, Bytes *frame);

Peer peer_new(Driver *driver);
/* The peer's next segment, with its checksums. */
Bytes peer_build(Peer *peer, unsigned flags, const void *payload, size_t size);
void peer_transmit(Peer *peer, unsigned flags, const void *payload,
                   size_t size);
void assert_checksums(const Bytes *frame);
size_t payload_size(const Bytes *frame);
/* The next segment that has new data, FIN or RST; acknowledges the first two.
 */
const uint8_t *peer_receive(Peer *peer);
/* The same, for one that must be one whole FPDU with a good CRC. */
const uint8_t *peer_receive_fpdu(Peer *peer, PeerOpcode opcode);

/* These append an FPDU, the last of its message. */
void add_tagged(Bytes *stream, PeerOpcode opcode, uint32_t stag,
                uint64_t address, const char *text);
void add_untagged(Bytes *stream, PeerOpcode opcode, uint32_t queue,
                  uint32_t msn, const void *body, size_t size);
void add_send(Peer *peer, Bytes *stream, const char *text);

/* A QP on the passive side, whose MPA reply the peer has checked. */
void peer_connect(Peer *peer, Qp *qp);
void assert_memory(Driver *driver, uint32_t offset, const char *text);

#endif
