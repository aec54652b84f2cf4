/*
 * TX rings: from descriptors to frames and completions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"
#include "hw/rdma/transport.h"

/* Bytes that a ring sends before others get the lock. */
#define TURN_BUDGET (256 * 1024)

static void complete(BnxtTxRing *tx, BnxtTxError error)
{
    BnxtObject *object = &tx->ring.object;
    BnxtCompletionRing *ring = bnxt_follow(
        object, bnxt_completion_kind(object->bnxt), tx->completion_ring);
    uint8_t entry[bnxt_tx_completion_size] = { 0 };

    rdma_set(entry, bnxt_tx_completion.type, BNXT_ENTRY_TX);
    rdma_set(entry, bnxt_tx_completion.failed, error != 0);
    rdma_set(entry, bnxt_tx_completion.errors, error);
    rdma_set(entry, bnxt_tx_completion.opaque, tx->packet.opaque);
    if (ring && bnxt_has_room(ring, 1)) {
        bnxt_complete(ring, entry, 1);
    }
}

/* The ring sends no more. Returns false. */
static G_GNUC_PRINTF(3, 4) bool halt(BnxtTxRing *tx, BnxtTxError error,
                                     const char *format, ...)
{
    BnxtCounters *counters = bnxt_counters_of(&tx->ring);
    va_list arguments;

    va_start(arguments, format);
    rdma_vreport(&tx->ring.object.bnxt->adapter.host, RDMA_REPORT_ERROR,
                 RDMA_NO_QP, format, arguments,
                 "TX ring 0x%x halts: the packet at entry %u ",
                 tx->ring.object.id, tx->ring.consumer);
    va_end(arguments);
    if (counters) {
        counters->sent.errors++;
    }
    tx->halted = true;
    complete(tx, error);
    return false;
}

static bool take_offloads(BnxtTxRing *tx, const uint8_t *entry)
{
    RdmaOffloads *offloads = &tx->packet.offloads;

    offloads->network_checksum =
        rdma_get(entry, bnxt_tx_offloads.network_checksum);
    offloads->transport_checksum =
        rdma_get(entry, bnxt_tx_offloads.transport_checksum);
    if (rdma_get(entry, bnxt_tx_offloads.action) == BNXT_ACTION_INSERT_TAG) {
        offloads->tag = rdma_get(entry, bnxt_tx_offloads.tag);
        offloads->tag_type = rdma_get(entry, bnxt_tx_offloads.customer_tag)
                                 ? RDMA_TAG_CUSTOMER
                                 : RDMA_TAG_SERVICE;
    }
    if (!rdma_get(entry, bnxt_tx_offloads.large_send)) {
        return true;
    }
    offloads->header_size =
        rdma_get(entry, bnxt_tx_offloads.header_words) * sizeof(uint16_t);
    offloads->segment_size = rdma_get(entry, bnxt_tx_offloads.segment_size);
    return (offloads->header_size >= rdma_ethernet_size &&
            offloads->segment_size &&
            offloads->header_size + offloads->segment_size <= BNXT_MAX_FRAME) ||
           halt(tx, BNXT_TX_BAD_FORMAT,
                "asks for frames with %u bytes of headers and %u of payload",
                offloads->header_size, offloads->segment_size);
}

static bool take_piece(BnxtTxRing *tx, const uint8_t *entry, bool last)
{
    RdmaSge *piece = &tx->packet.pieces[tx->packet.piece_count++];

    piece->address = rdma_get(entry, bnxt_tx_bd.address);
    piece->length = rdma_get(entry, bnxt_tx_bd.length);
    tx->packet.length += piece->length;
    return rdma_get(entry, bnxt_tx_bd.last) == last ||
           halt(tx, BNXT_TX_BAD_FORMAT,
                "does not end where its count of descriptors says");
}

/* A large send has no limit; its hint is about its segments. */
static bool check_length(BnxtTxRing *tx, unsigned hint)
{
    const RdmaOffloads *offloads = &tx->packet.offloads;
    uint32_t length = tx->packet.length;
    uint32_t least = MAX(offloads->header_size, rdma_ethernet_size);
    uint32_t frame =
        offloads->header_size
            ? MIN(length, offloads->header_size + offloads->segment_size)
            : length;

    if (length < least || frame > BNXT_MAX_FRAME) {
        return halt(tx, length < least ? BNXT_TX_EMPTY : BNXT_TX_TOO_LONG,
                    "has %u bytes, not between %u and %u", length, least,
                    BNXT_MAX_FRAME);
    }
    return hint == BNXT_HINT_LONGEST || frame < BNXT_HINT_UNIT << hint ||
           halt(tx, BNXT_TX_HINT_TOO_SHORT,
                "has frames of %u bytes, and hints at less than %u", frame,
                BNXT_HINT_UNIT << hint);
}

static bool peek(BnxtTxRing *tx, uint32_t ahead, uint8_t *entry)
{
    return bnxt_ring_peek(&tx->ring, ahead, entry) ||
           halt(tx, BNXT_TX_DMA_ERROR, "cannot be read");
}

/* False unless a whole and sound packet is posted. */
static bool fetch_packet(BnxtTxRing *tx)
{
    uint8_t entry[BNXT_ENTRY_SIZE];
    unsigned type;
    unsigned count;
    unsigned head;
    unsigned hint;

    if (!bnxt_ring_used(&tx->ring) || !peek(tx, 0, entry)) {
        return false;
    }
    type = rdma_get(entry, bnxt_tx_bd.type);
    count = rdma_get(entry, bnxt_tx_bd.count) ?: BNXT_MAX_DESCRIPTORS;
    hint = rdma_get(entry, bnxt_tx_bd.length_hint);
    head = type == BNXT_BD_TX_LONG ? 2 : 1;
    if (count > bnxt_ring_used(&tx->ring)) {
        return false;
    }
    memset(&tx->packet, 0, offsetof(typeof(tx->packet), pieces));
    tx->packet.descriptors = count;
    tx->packet.opaque = rdma_get(entry, bnxt_tx_bd.opaque);
    tx->packet.completes = !rdma_get(entry, bnxt_tx_bd.no_completion);
    if ((type != BNXT_BD_TX_SHORT && type != BNXT_BD_TX_LONG) || count < head) {
        return halt(tx, BNXT_TX_BAD_FORMAT, "has type 0x%x and %u descriptors",
                    type, count);
    }
    if (!take_piece(tx, entry, count == head) ||
        (head > 1 && !(peek(tx, 1, entry) && take_offloads(tx, entry)))) {
        return false;
    }
    for (unsigned i = head; i < count; i++) {
        if (!peek(tx, i, entry) || !take_piece(tx, entry, i == count - 1)) {
            return false;
        }
    }
    return check_length(tx, hint);
}

static bool gather(BnxtTxRing *tx, uint32_t offset, uint8_t *data,
                   uint32_t size)
{
    for (const RdmaSge *piece = tx->packet.pieces; size; piece++) {
        uint32_t skipped = MIN(offset, piece->length);
        uint32_t part = MIN(size, piece->length - skipped);

        if (part && !rdma_dma_read(&tx->ring.object.bnxt->adapter,
                                   piece->address + skipped, data, part)) {
            return halt(tx, BNXT_TX_DMA_ERROR, "has data that cannot be read");
        }
        offset -= skipped;
        data += part;
        size -= part;
    }
    return true;
}

/* The packet, or its next segment; 0 if the ring has halted. */
static size_t build_frame(BnxtTxRing *tx, uint8_t *data)
{
    const RdmaTunnelPorts *ports =
        &tx->ring.object.bnxt->function->state.tunnels;
    const RdmaOffloads *offloads = &tx->packet.offloads;
    uint32_t headers = offloads->header_size;
    uint32_t left = tx->packet.length - headers - tx->packet.sent;
    uint32_t payload = headers ? MIN(left, offloads->segment_size) : left;

    if (!gather(tx, 0, data, headers) ||
        !gather(tx, headers + tx->packet.sent, data + headers, payload)) {
        return 0;
    }
    if (!headers) {
        rdma_tunnel_add_checksums(ports, data, payload, offloads);
    } else if (!rdma_tunnel_make_segment(ports, data, headers + payload,
                                         offloads, tx->packet.sent,
                                         payload == left)) {
        return halt(tx, BNXT_TX_BAD_FORMAT,
                    "is a large send, but its first %u bytes do not end in "
                    "the headers of TCP over IP",
                    headers);
    }
    return headers + payload;
}

/* Returns its size, or 0 if the link is full or the ring has halted. */
static size_t send_frame(BnxtTxRing *tx)
{
    Bnxt *bnxt = tx->ring.object.bnxt;
    const BnxtPhy *phy = &bnxt->function->state.phy;
    RdmaOffloads *offloads = &tx->packet.offloads;
    RDMA_UNINITIALIZED uint8_t buffer[RDMA_TAG_SIZE + BNXT_MAX_FRAME];
    uint8_t *data = buffer + RDMA_TAG_SIZE;
    size_t size = build_frame(tx, data);
    BnxtCounters *counters;
    uint64_t destination;

    if (!size) {
        return 0;
    }
    destination = rdma_get(data, rdma_ethernet.destination);
    offloads->loopback =
        phy->loops || phy->mac_loops ? RDMA_LOOP_ONLY : RDMA_LOOP_NEVER;
    if (!rdma_ethernet_send(bnxt_port(bnxt), data, size, offloads)) {
        return 0;
    }
    counters = bnxt_counters_of(&tx->ring);
    if (counters) {
        bnxt_count(&counters->sent, destination, size);
    }
    tx->packet.sent += size - offloads->header_size;
    if (offloads->header_size + tx->packet.sent == tx->packet.length) {
        bnxt_ring_consume(&tx->ring, tx->packet.descriptors);
        tx->packet.descriptors = 0;
        if (tx->packet.completes) {
            complete(tx, 0);
        }
    }
    return size;
}

void bnxt_transmit(BnxtTxRing *tx)
{
    RdmaLink *link = bnxt_port(tx->ring.object.bnxt)->roce.link;
    int budget = TURN_BUDGET;

    while (!tx->halted && (tx->packet.descriptors || fetch_packet(tx))) {
        size_t size = send_frame(tx);

        if (!size) {
            break;
        }
        budget -= size + RDMA_WORK_COST;
        if (budget <= 0) {
            rdma_task_schedule(&tx->task);
            break;
        }
    }
    link->ops->flush(link);
}

static void resume(RdmaTask *task)
{
    bnxt_transmit(container_of(task, BnxtTxRing, task));
}

void bnxt_port_writable(RdmaEthernetPort *port)
{
    BnxtTxRing *tx;

    BNXT_FOREACH(tx, bnxt_of(port->adapter), BNXT_TX)
    {
        if (tx->packet.descriptors) {
            rdma_task_schedule(&tx->task);
        }
    }
}

static void release(BnxtObject *object)
{
    rdma_task_cancel(&container_of(object, BnxtTxRing, ring.object)->task);
}

void bnxt_init_tx_ring(BnxtTxRing *tx)
{
    rdma_task_init(&tx->task, &tx->ring.object.bnxt->adapter.host, resume);
    tx->ring.object.release = release;
}
