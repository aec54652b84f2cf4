/*
 * Building and parsing InfiniBand packets.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/wire/framing.h"

#define GRH_VERSION  6
#define SERVICE_MASK 0xe0

#define SEND          (IB_IS_SEND | IB_HAS_PAYLOAD)
#define WRITE         (IB_IS_WRITE | IB_HAS_PAYLOAD)
#define ONLY          (IB_IS_FIRST | IB_IS_LAST)
#define READ_RESPONSE (IB_IS_READ | IB_IS_RESPONSE | IB_HAS_PAYLOAD)
#define ACKNOWLEDGE   (IB_IS_RESPONSE | IB_HAS_AETH | ONLY)
#define ATOMIC        (IB_IS_ATOMIC | IB_HAS_ATOMIC_ETH | ONLY)

static const struct {
    const char *name;
    unsigned traits;
} operations[IB_OPERATION_COUNT] = {
#define OPERATION(name, traits) [IB_##name] = { #name, traits }
    OPERATION(SEND_FIRST, SEND | IB_IS_FIRST),
    OPERATION(SEND_MIDDLE, SEND),
    OPERATION(SEND_LAST, SEND | IB_IS_LAST),
    OPERATION(SEND_LAST_IMMEDIATE, SEND | IB_IS_LAST | IB_HAS_IMMEDIATE),
    OPERATION(SEND_ONLY, SEND | ONLY),
    OPERATION(SEND_ONLY_IMMEDIATE, SEND | ONLY | IB_HAS_IMMEDIATE),
    OPERATION(WRITE_FIRST, WRITE | IB_IS_FIRST | IB_HAS_RETH),
    OPERATION(WRITE_MIDDLE, WRITE),
    OPERATION(WRITE_LAST, WRITE | IB_IS_LAST),
    OPERATION(WRITE_LAST_IMMEDIATE, WRITE | IB_IS_LAST | IB_HAS_IMMEDIATE),
    OPERATION(WRITE_ONLY, WRITE | ONLY | IB_HAS_RETH),
    OPERATION(WRITE_ONLY_IMMEDIATE,
              WRITE | ONLY | IB_HAS_RETH | IB_HAS_IMMEDIATE),
    OPERATION(READ_REQUEST, IB_IS_READ | ONLY | IB_HAS_RETH),
    OPERATION(READ_RESPONSE_FIRST, READ_RESPONSE | IB_IS_FIRST | IB_HAS_AETH),
    OPERATION(READ_RESPONSE_MIDDLE, READ_RESPONSE),
    OPERATION(READ_RESPONSE_LAST, READ_RESPONSE | IB_IS_LAST | IB_HAS_AETH),
    OPERATION(READ_RESPONSE_ONLY, READ_RESPONSE | ONLY | IB_HAS_AETH),
    OPERATION(ACKNOWLEDGE, ACKNOWLEDGE),
    OPERATION(ATOMIC_ACKNOWLEDGE,
              ACKNOWLEDGE | IB_IS_ATOMIC | IB_HAS_ATOMIC_ACK_ETH),
    OPERATION(COMPARE_SWAP, ATOMIC),
    OPERATION(FETCH_ADD, ATOMIC),
    OPERATION(SEND_LAST_INVALIDATE, SEND | IB_IS_LAST | IB_HAS_IETH),
    OPERATION(SEND_ONLY_INVALIDATE, SEND | ONLY | IB_HAS_IETH),
    OPERATION(MASKED_COMPARE_SWAP, ATOMIC | IB_HAS_MASKS),
    OPERATION(MASKED_FETCH_ADD, ATOMIC | IB_HAS_MASKS),
#undef OPERATION
};

/* Every word of the extension headers, in wire order. */
#define EXTENSIONS(WORD)                                                       \
    WORD(IB_HAS_DETH, qkey, 4, 31)                                             \
    WORD(IB_HAS_DETH, source_qpn, 4, 23)                                       \
    WORD(IB_HAS_XRCETH, srqn, 4, 23)                                           \
    WORD(IB_HAS_RETH | IB_HAS_ATOMIC_ETH, remote_address, 8, 63)               \
    WORD(IB_HAS_RETH | IB_HAS_ATOMIC_ETH, rkey, 4, 31)                         \
    WORD(IB_HAS_RETH, dma_length, 4, 31)                                       \
    WORD(IB_HAS_ATOMIC_ETH, atomic.swap_add, 8, 63)                            \
    WORD(IB_HAS_ATOMIC_ETH, atomic.compare, 8, 63)                             \
    WORD(IB_HAS_MASKS, atomic.swap_mask, 8, 63)                                \
    WORD(IB_HAS_MASKS, atomic.compare_mask, 8, 63)                             \
    WORD(IB_HAS_AETH, syndrome, 1, 7)                                          \
    WORD(IB_HAS_AETH, msn, 3, 23)                                              \
    WORD(IB_HAS_ATOMIC_ACK_ETH, original, 8, 63)                               \
    WORD(IB_HAS_IMMEDIATE | IB_HAS_IETH, immediate, 4, 31)

#define WORD_FIELD(size, high)                                                 \
    ((RdmaField){ NULL, RDMA_FIELD_BE, 0, size, high, 0 })

unsigned ib_traits(IbService service, IbOperation operation)
{
    unsigned traits = operations[operation].traits;

    switch (service) {
    case IB_SERVICE_RC:
        return traits;
    case IB_SERVICE_XRC:
        return traits && !(traits & IB_IS_RESPONSE) ? traits | IB_HAS_XRCETH
                                                    : traits;
    case IB_SERVICE_UC:
        return operation < IB_READ_REQUEST ? traits : 0;
    case IB_SERVICE_UD:
        return operation == IB_SEND_ONLY || operation == IB_SEND_ONLY_IMMEDIATE
                   ? traits | IB_HAS_DETH
                   : 0;
    }
    return 0;
}

const char *ib_operation_name(IbOperation operation)
{
    return operations[operation].name ?: "RESERVED";
}

static size_t transport_headers_size(unsigned traits)
{
    size_t total = ib_bth_size;

#define COUNT(trait, member, size, high) total += traits & (trait) ? (size) : 0;
    EXTENSIONS(COUNT)
#undef COUNT
    return total;
}

static unsigned padding(uint32_t payload_size)
{
    return -payload_size & 3;
}

static size_t prefix_size(const IbHeaders *headers)
{
    if (headers->framing != IB_FRAMING_LOCAL) {
        return roce_prefix_size(headers);
    }
    return ib_lrh_size + (headers->has_grh ? ib_grh_size : 0);
}

static size_t trailer_size(const IbHeaders *headers)
{
    return padding(headers->payload_size) +
           (headers->framing == IB_FRAMING_LOCAL ? 0 : IB_ICRC_SIZE);
}

static size_t transport_size(const IbHeaders *headers, unsigned traits)
{
    return transport_headers_size(traits) + headers->payload_size +
           trailer_size(headers);
}

size_t ib_packet_size(const IbHeaders *headers)
{
    return prefix_size(headers) +
           transport_size(headers,
                          ib_traits(headers->service, headers->operation));
}

void ib_build_grh(const IbHeaders *headers, uint8_t *grh, unsigned next_header,
                  size_t length)
{
    rdma_set(grh, ib_grh.version, GRH_VERSION);
    rdma_set(grh, ib_grh.traffic_class, headers->traffic_class);
    rdma_set(grh, ib_grh.flow_label, headers->flow_label);
    rdma_set(grh, ib_grh.payload_length, length);
    rdma_set(grh, ib_grh.next_header, next_header);
    rdma_set(grh, ib_grh.hop_limit, headers->hop_limit);
    rdma_set_bytes(grh, ib_grh.sgid, &headers->sgid);
    rdma_set_bytes(grh, ib_grh.dgid, &headers->dgid);
}

static size_t grh_payload_length(size_t packet_size)
{
    return packet_size - ib_lrh_size - ib_grh_size + IB_ICRC_SIZE;
}

static void build_local_prefix(const IbHeaders *headers, uint8_t *lrh,
                               size_t size)
{
    rdma_set(lrh, ib_lrh.vl, headers->vl);
    rdma_set(lrh, ib_lrh.sl, headers->sl);
    rdma_set(lrh, ib_lrh.next_header,
             headers->has_grh ? IB_NEXT_GRH : IB_NEXT_BTH);
    rdma_set(lrh, ib_lrh.dlid, headers->dlid);
    rdma_set(lrh, ib_lrh.words, (size + IB_ICRC_SIZE) / 4);
    rdma_set(lrh, ib_lrh.slid, headers->slid);
    if (headers->has_grh) {
        ib_build_grh(headers, lrh + ib_lrh_size, IB_GRH_NEXT_BTH,
                     grh_payload_length(size));
    }
}

static void build_bth(const IbHeaders *headers, uint8_t *bth)
{
    rdma_set(bth, ib_bth.opcode, headers->service | headers->operation);
    rdma_set(bth, ib_bth.solicited, headers->solicited);
    rdma_set(bth, ib_bth.migrated, headers->migrated);
    rdma_set(bth, ib_bth.pad, padding(headers->payload_size));
    rdma_set(bth, ib_bth.pkey, headers->pkey);
    rdma_set(bth, ib_bth.qpn, headers->qpn);
}

void ib_draft_make(IbDraft *draft, const IbHeaders *headers)
{
    unsigned traits = ib_traits(headers->service, headers->operation);
    uint8_t *next;

    draft->bth = prefix_size(headers);
    draft->packet_size = draft->bth + transport_size(headers, traits);
    draft->trailer = trailer_size(headers);
    memset(draft->bytes, 0, sizeof(draft->bytes));
    if (headers->framing == IB_FRAMING_LOCAL) {
        build_local_prefix(headers, draft->bytes, draft->packet_size);
    } else {
        roce_build_prefix(headers, draft->bytes, draft->packet_size);
    }
    next = draft->bytes + draft->bth;
    build_bth(headers, next);
    next += ib_bth_size;

#define PUT(trait, member, size, high)                                         \
    if (traits & (trait)) {                                                    \
        rdma_set(next, WORD_FIELD(size, high), headers->member);               \
        next += (size);                                                        \
    }
    EXTENSIONS(PUT)
#undef PUT

    draft->size = next - draft->bytes;
}

uint8_t *ib_draft_write(const IbDraft *draft, const IbHeaders *headers,
                        uint8_t *buffer)
{
    uint8_t bth[ib_bth_size];

    memcpy(bth, draft->bytes + draft->bth, sizeof(bth));
    rdma_set(bth, ib_bth.ack_request, headers->ack_request);
    rdma_set(bth, ib_bth.psn, headers->psn);
    memcpy(buffer, draft->bytes, draft->size);
    memcpy(buffer + draft->bth, bth, sizeof(bth));
    if (draft->trailer) {
        memset(buffer + draft->packet_size - draft->trailer, 0, draft->trailer);
    }
    return buffer + draft->size;
}

uint8_t *ib_packet_build(const IbHeaders *headers, uint8_t *buffer)
{
    IbDraft draft;

    ib_draft_make(&draft, headers);
    return ib_draft_write(&draft, headers, buffer);
}

void ib_parse_grh(IbPacket *packet, const uint8_t *grh)
{
    IbHeaders *headers = &packet->headers;

    headers->traffic_class = rdma_get(grh, ib_grh.traffic_class);
    headers->flow_label = rdma_get(grh, ib_grh.flow_label);
    headers->hop_limit = rdma_get(grh, ib_grh.hop_limit);
    rdma_get_bytes(grh, ib_grh.sgid, &headers->sgid);
    rdma_get_bytes(grh, ib_grh.dgid, &headers->dgid);
    memcpy(packet->grh, grh, ib_grh_size);
}

static void parse_bth(IbPacket *packet, const uint8_t *bth)
{
    IbHeaders *headers = &packet->headers;
    unsigned opcode = rdma_get(bth, ib_bth.opcode);

    headers->service = opcode & SERVICE_MASK;
    headers->operation = opcode & ~SERVICE_MASK;
    headers->solicited = rdma_get(bth, ib_bth.solicited);
    headers->migrated = rdma_get(bth, ib_bth.migrated);
    headers->pkey = rdma_get(bth, ib_bth.pkey);
    headers->qpn = rdma_get(bth, ib_bth.qpn);
    headers->ack_request = rdma_get(bth, ib_bth.ack_request);
    headers->psn = rdma_get(bth, ib_bth.psn);
    packet->traits = ib_traits(headers->service, headers->operation);
}

const char *ib_parse_transport(IbPacket *packet, const uint8_t *data,
                               const uint8_t *copy, size_t offset, size_t end)
{
    IbHeaders *headers = &packet->headers;
    const uint8_t *next = copy + offset;
    size_t overhead;

    parse_bth(packet, next);
    if (rdma_get(next, ib_bth.version)) {
        return "its BTH has a wrong version";
    }
    overhead = offset + transport_headers_size(packet->traits) +
               rdma_get(next, ib_bth.pad);
    if (end < overhead) {
        return "it is shorter than its headers";
    }
    headers->payload_size = end - overhead;
    next += ib_bth_size;

#define TAKE(trait, member, size, high)                                        \
    if (packet->traits & (trait)) {                                            \
        headers->member = rdma_get(next, WORD_FIELD(size, high));              \
        next += (size);                                                        \
    }
    EXTENSIONS(TAKE)
#undef TAKE

    packet->payload = data + (next - copy);
    return NULL;
}

void ib_copy_headers(uint8_t *copy, const uint8_t *data, size_t size)
{
    if (size >= IB_MAX_HEADERS) {
        memcpy(copy, data, IB_MAX_HEADERS);
    } else {
        memset(copy, 0, IB_MAX_HEADERS);
        memcpy(copy, data, size);
    }
}

const char *ib_packet_parse(IbPacket *packet, const uint8_t *data, size_t size)
{
    IbHeaders *headers = &packet->headers;
    RDMA_UNINITIALIZED uint8_t copy[IB_MAX_HEADERS];
    const uint8_t *grh = copy + ib_lrh_size;

    ib_copy_headers(copy, data, size);
    if (rdma_get(copy, ib_lrh.next_header) < IB_NEXT_BTH) {
        return "it is a raw packet";
    }
    if (rdma_get(copy, ib_lrh.version) ||
        rdma_get(copy, ib_lrh.words) * 4 != size + IB_ICRC_SIZE) {
        return "its LRH has a wrong version or length";
    }
    headers->framing = IB_FRAMING_LOCAL;
    headers->ethernet = (IbEthernet){ 0 };
    headers->vl = rdma_get(copy, ib_lrh.vl);
    headers->sl = rdma_get(copy, ib_lrh.sl);
    headers->dlid = rdma_get(copy, ib_lrh.dlid);
    headers->slid = rdma_get(copy, ib_lrh.slid);
    headers->has_grh = rdma_get(copy, ib_lrh.next_header) == IB_NEXT_GRH;
    if (headers->has_grh) {
        if (rdma_get(grh, ib_grh.version) != GRH_VERSION ||
            rdma_get(grh, ib_grh.next_header) != IB_GRH_NEXT_BTH ||
            rdma_get(grh, ib_grh.payload_length) != grh_payload_length(size)) {
            return "its GRH has a wrong version, next header or length";
        }
        ib_parse_grh(packet, grh);
    }
    return ib_parse_transport(packet, data, copy, prefix_size(headers), size);
}
