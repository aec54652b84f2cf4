/*
 * InfiniBand packet headers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_PACKET_H
#define HW_RDMA_PACKET_H

#include "hw/rdma/field.h"

#define IB_LRH_FIELDS(F)                                                       \
    F(vl, RDMA_BE64(0, 63, 60))                                                \
    F(version, RDMA_BE64(0, 59, 56))                                           \
    F(sl, RDMA_BE64(0, 55, 52))                                                \
    F(next_header, RDMA_BE64(0, 49, 48))                                       \
    F(dlid, RDMA_BE64(0, 47, 32))                                              \
    F(words, RDMA_BE64(0, 26, 16))                                             \
    F(slid, RDMA_BE64(0, 15, 0))
RDMA_LAYOUT(ib_lrh, 8, IB_LRH_FIELDS);

#define IB_GRH_FIELDS(F)                                                       \
    F(version, RDMA_BE32(0, 31, 28))                                           \
    F(traffic_class, RDMA_BE32(0, 27, 20))                                     \
    F(flow_label, RDMA_BE32(0, 19, 0))                                         \
    F(payload_length, RDMA_BE32(4, 31, 16))                                    \
    F(next_header, RDMA_BE32(4, 15, 8))                                        \
    F(hop_limit, RDMA_BE32(4, 7, 0))                                           \
    F(sgid, RDMA_BYTES(8, 16))                                                 \
    F(dgid, RDMA_BYTES(24, 16))
RDMA_LAYOUT(ib_grh, 40, IB_GRH_FIELDS);

#define IB_BTH_FIELDS(F)                                                       \
    F(opcode, RDMA_BE32(0, 31, 24))                                            \
    F(solicited, RDMA_BE32(0, 23, 23))                                         \
    F(migrated, RDMA_BE32(0, 22, 22))                                          \
    F(pad, RDMA_BE32(0, 21, 20))                                               \
    F(version, RDMA_BE32(0, 19, 16))                                           \
    F(pkey, RDMA_BE32(0, 15, 0))                                               \
    F(congestion, RDMA_BE32(4, 31, 24))                                        \
    F(qpn, RDMA_BE32(4, 23, 0))                                                \
    F(ack_request, RDMA_BE32(8, 31, 31))                                       \
    F(psn, RDMA_BE32(8, 23, 0))
RDMA_LAYOUT(ib_bth, 12, IB_BTH_FIELDS);

#define IB_ICRC_SIZE   4
#define IB_VCRC_SIZE   2
#define IB_MAX_MTU     4096
#define IB_MAX_HEADERS 128
#define IB_MAX_PACKET  (IB_MAX_HEADERS + IB_MAX_MTU + IB_ICRC_SIZE)

#define IB_VL_MANAGEMENT    15
#define IB_LID_MULTICAST    0xc000
#define IB_LID_PERMISSIVE   0xffff
#define IB_QPN_MULTICAST    0xffffff
#define IB_PSN_MASK         0xffffff
#define IB_PKEY_DEFAULT     0xffff
#define IB_PKEY_FULL_MEMBER 0x8000
#define IB_QKEY_GSI         0x80010000

typedef enum IbNextHeader {
    IB_NEXT_RAW,
    IB_NEXT_IPV6,
    IB_NEXT_BTH,
    IB_NEXT_GRH,
} IbNextHeader;

/* A BTH opcode is a service ORed with an operation. */
typedef enum IbService {
    IB_SERVICE_RC = 0x00,
    IB_SERVICE_UC = 0x20,
    IB_SERVICE_UD = 0x60,
    IB_SERVICE_XRC = 0xa0,
} IbService;

typedef enum IbOperation {
    IB_SEND_FIRST,
    IB_SEND_MIDDLE,
    IB_SEND_LAST,
    IB_SEND_LAST_IMMEDIATE,
    IB_SEND_ONLY,
    IB_SEND_ONLY_IMMEDIATE,
    IB_WRITE_FIRST,
    IB_WRITE_MIDDLE,
    IB_WRITE_LAST,
    IB_WRITE_LAST_IMMEDIATE,
    IB_WRITE_ONLY,
    IB_WRITE_ONLY_IMMEDIATE,
    IB_READ_REQUEST,
    IB_READ_RESPONSE_FIRST,
    IB_READ_RESPONSE_MIDDLE,
    IB_READ_RESPONSE_LAST,
    IB_READ_RESPONSE_ONLY,
    IB_ACKNOWLEDGE,
    IB_ATOMIC_ACKNOWLEDGE,
    IB_COMPARE_SWAP,
    IB_FETCH_ADD,
    IB_SEND_LAST_INVALIDATE = 0x16,
    IB_SEND_ONLY_INVALIDATE,
    /* Mellanox's masked atomics. Their real wire format is not public. */
    IB_MASKED_COMPARE_SWAP = 0x1e,
    IB_MASKED_FETCH_ADD,
    IB_OPERATION_COUNT,
} IbOperation;

/* What an operation is, and which extension headers it has. */
typedef enum IbTrait {
    IB_IS_SEND = 1 << 0,
    IB_IS_WRITE = 1 << 1,
    IB_IS_READ = 1 << 2,
    IB_IS_ATOMIC = 1 << 3,
    IB_IS_RESPONSE = 1 << 4,
    IB_IS_FIRST = 1 << 5,
    IB_IS_LAST = 1 << 6,
    IB_HAS_PAYLOAD = 1 << 7,
    IB_HAS_DETH = 1 << 8,
    IB_HAS_XRCETH = 1 << 9,
    IB_HAS_RETH = 1 << 10,
    IB_HAS_ATOMIC_ETH = 1 << 11,
    IB_HAS_MASKS = 1 << 12,
    IB_HAS_AETH = 1 << 13,
    IB_HAS_ATOMIC_ACK_ETH = 1 << 14,
    IB_HAS_IMMEDIATE = 1 << 15,
    IB_HAS_IETH = 1 << 16,
} IbTrait;

/* The AETH syndrome is a kind ORed with a five-bit value. */
enum {
    IB_AETH_KIND = 0x60,
    IB_AETH_VALUE = 0x1f,
    IB_AETH_ACK = 0x00,
    IB_AETH_RNR = 0x20,
    IB_AETH_NAK = 0x60,
    IB_ACK_WITHOUT_CREDITS = IB_AETH_ACK | 0x1f,
    IB_NAK_SEQUENCE = IB_AETH_NAK | 0,
    IB_NAK_INVALID_REQUEST = IB_AETH_NAK | 1,
    IB_NAK_ACCESS = IB_AETH_NAK | 2,
    IB_NAK_OPERATION = IB_AETH_NAK | 3,
};

typedef struct IbGid {
    uint8_t bytes[16];
} IbGid;

typedef struct IbAtomic {
    uint64_t swap_add;
    uint64_t compare;
    uint64_t swap_mask; /* for an addition, the top bit of each field */
    uint64_t compare_mask;
} IbAtomic;

/* What comes before the BTH. */
typedef enum IbFraming {
    IB_FRAMING_LOCAL, /* an LRH, and perhaps a GRH */
    IB_FRAMING_ROCE_V1,
    IB_FRAMING_ROCE_V2, /* over IPv4 if the destination GID maps an address */
} IbFraming;

/* RoCE's addresses below the GIDs. MAC addresses are numbers. */
typedef struct IbEthernet {
    uint64_t destination;
    uint64_t source;
    bool tagged;
    uint16_t tag; /* priority and VLAN */
    uint16_t udp_source_port;
} IbEthernet;

/* A packet's headers in host order. Those its opcode lacks are unspecified. */
typedef struct IbHeaders {
    IbFraming framing;
    IbEthernet ethernet;

    uint8_t vl;
    uint8_t sl;
    uint16_t dlid;
    uint16_t slid;

    bool has_grh;
    uint8_t traffic_class;
    uint8_t hop_limit;
    uint32_t flow_label;
    IbGid sgid;
    IbGid dgid;

    IbService service;
    IbOperation operation;
    bool solicited;
    bool migrated;
    bool ack_request;
    uint16_t pkey;
    uint32_t qpn;
    uint32_t psn;

    uint32_t qkey;
    uint32_t source_qpn;
    uint32_t srqn;
    uint64_t remote_address;
    uint32_t rkey;
    uint32_t dma_length;
    IbAtomic atomic;
    uint8_t syndrome;
    uint32_t msn;
    uint64_t original;
    uint32_t immediate; /* or the key to invalidate */

    uint32_t payload_size;
} IbHeaders;

typedef struct IbPacket {
    IbHeaders headers;
    unsigned traits;
    uint8_t grh[ib_grh_size]; /* as received */
    const uint8_t *payload;   /* inside the parsed buffer */
} IbPacket;

/* Headers in wire order, from which several packets can be written. */
typedef struct IbDraft {
    uint8_t bytes[IB_MAX_HEADERS];
    size_t bth;
    size_t size;
    size_t trailer;
    size_t packet_size;
} IbDraft;

/* IbTrait bits; 0 if the service has no such operation. */
unsigned ib_traits(IbService service, IbOperation operation);
const char *ib_operation_name(IbOperation operation);

/* A RoCE frame includes its ICRC, which ib_packet_build() leaves zero. */
size_t ib_packet_size(const IbHeaders *headers);
/* Writes headers and padding, and returns where the payload goes. */
uint8_t *ib_packet_build(const IbHeaders *headers, uint8_t *buffer);
/* The same in two steps. Only the PSN and its ACK request may change between.
 */
void ib_draft_make(IbDraft *draft, const IbHeaders *headers);
uint8_t *ib_draft_write(const IbDraft *draft, const IbHeaders *headers,
                        uint8_t *buffer);
/* Reads each header byte once. Returns NULL, or what is wrong. */
const char *ib_packet_parse(IbPacket *packet, const uint8_t *data, size_t size);

static inline bool ib_lid_is_multicast(uint16_t lid)
{
    return lid >= IB_LID_MULTICAST && lid != IB_LID_PERMISSIVE;
}

static inline bool ib_pkeys_match(uint16_t a, uint16_t b)
{
    uint16_t partition = a & ~IB_PKEY_FULL_MEMBER;

    return partition && partition == (b & ~IB_PKEY_FULL_MEMBER) &&
           ((a | b) & IB_PKEY_FULL_MEMBER);
}

#endif
