/*
 * The pcapng writer. InfiniBand goes inside ERF records, the only form in which
 * Wireshark decodes it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/capture.h"
#include "hw/rdma/crc.h"
#include "hw/rdma/roce.h"

enum {
    BLOCK_SECTION = 0x0a0d0d0a,
    BLOCK_INTERFACE = 1,
    BLOCK_PACKET = 6,
    BYTE_ORDER_MAGIC = 0x1a2b3c4d,

    OPTION_END = 0,
    SECTION_APPLICATION = 4,
    INTERFACE_NAME = 2,
    INTERFACE_RESOLUTION = 9,
    PACKET_FLAGS = 2,
    PACKET_DROPS = 4,

    LINK_TYPE_ETHERNET = 1,
    LINK_TYPE_ERF = 197,
    NANOSECONDS = 9,

    FLAG_INBOUND = 1,
    FLAG_OUTBOUND = 2,
    FLAG_CRC_ERROR = 1 << 24,

    ERF_INFINIBAND = 21,
};

#define ERF_FIELDS(F)                                                          \
    F(fraction, RDMA_LE32(0, 31, 0))                                           \
    F(seconds, RDMA_LE32(4, 31, 0))                                            \
    F(type, RDMA_U8(8, 6, 0))                                                  \
    F(receive_error, RDMA_U8(9, 4, 4))                                         \
    F(variable_length, RDMA_U8(9, 2, 2))                                       \
    F(record_length, RDMA_BE16(10, 15, 0))                                     \
    F(wire_length, RDMA_BE16(14, 15, 0))
RDMA_LAYOUT(erf, 16, ERF_FIELDS);

/* Blocks are in the host's byte order, which the section header declares. */
struct RdmaPcapng {
    FILE *file;
    int64_t epoch;
    GByteArray *block;
    GByteArray *record;
    /* From name to number, for each type of link. */
    GHashTable *interfaces[RDMA_LINK_ETHERNET + 1];
    unsigned interface_count;
};

static void put_padded(RdmaPcapng *writer, const void *data, size_t size)
{
    static const uint8_t zeros[sizeof(uint32_t)];

    g_byte_array_append(writer->block, data, size);
    g_byte_array_append(writer->block, zeros, -size % sizeof(zeros));
}

static void put_word(RdmaPcapng *writer, uint32_t word)
{
    put_padded(writer, &word, sizeof(word));
}

static void put_halves(RdmaPcapng *writer, uint16_t first, uint16_t second)
{
    put_padded(writer, (uint16_t[]){ first, second }, sizeof(uint32_t));
}

static void put_option(RdmaPcapng *writer, uint16_t code, const void *value,
                       size_t size)
{
    put_halves(writer, code, size);
    put_padded(writer, value, size);
}

static void begin_block(RdmaPcapng *writer, uint32_t type)
{
    g_byte_array_set_size(writer->block, 0);
    put_word(writer, type);
    put_word(writer, 0);
}

static void end_block(RdmaPcapng *writer)
{
    GByteArray *block = writer->block;
    uint32_t length;

    put_halves(writer, OPTION_END, 0);
    length = block->len + sizeof(length);
    put_word(writer, length);
    memcpy(block->data + sizeof(uint32_t), &length, sizeof(length));
    fwrite(block->data, 1, block->len, writer->file);
}

RdmaPcapng *rdma_pcapng_new(FILE *file, int64_t epoch)
{
    RdmaPcapng *writer = g_new0(RdmaPcapng, 1);
    const int64_t unknown_length = -1;

    writer->file = file;
    writer->epoch = epoch;
    writer->block = g_byte_array_new();
    writer->record = g_byte_array_new();
    for (unsigned i = 0; i < G_N_ELEMENTS(writer->interfaces); i++) {
        writer->interfaces[i] =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    begin_block(writer, BLOCK_SECTION);
    put_word(writer, BYTE_ORDER_MAGIC);
    put_halves(writer, 1, 0); /* the format's version */
    put_padded(writer, &unknown_length, sizeof(unknown_length));
    put_option(writer, SECTION_APPLICATION, "rdmasim", strlen("rdmasim"));
    end_block(writer);
    return writer;
}

void rdma_pcapng_free(RdmaPcapng *writer)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(writer->interfaces); i++) {
        g_hash_table_unref(writer->interfaces[i]);
    }
    g_byte_array_unref(writer->block);
    g_byte_array_unref(writer->record);
    g_free(writer);
}

static unsigned interface_number(RdmaPcapng *writer, const char *name,
                                 RdmaLinkType type)
{
    GHashTable *known = writer->interfaces[type];
    const unsigned *found = g_hash_table_lookup(known, name);

    if (found) {
        return *found;
    }
    begin_block(writer, BLOCK_INTERFACE);
    put_halves(writer,
               type == RDMA_LINK_ETHERNET ? LINK_TYPE_ETHERNET : LINK_TYPE_ERF,
               0);
    put_word(writer, 0); /* packets are not cut short */
    put_option(writer, INTERFACE_NAME, name, strlen(name));
    put_option(writer, INTERFACE_RESOLUTION, &(uint8_t){ NANOSECONDS }, 1);
    end_block(writer);
    g_hash_table_insert(known, g_strdup(name),
                        g_memdup2(&writer->interface_count, sizeof(*found)));
    return writer->interface_count++;
}

static void make_erf_record(GByteArray *record, const RdmaCaptured *packet,
                            uint64_t time)
{
    uint8_t *header;
    uint8_t *wire;
    size_t size;

    g_byte_array_set_size(record, erf_size + packet->size + IB_CRCS_SIZE);
    header = memset(record->data, 0, erf_size);
    wire = memcpy(header + erf_size, packet->data, packet->size);
    size = ib_append_crcs(wire, packet->size);
    if (packet->corrupt) {
        /* One flipped bit in the ICRC makes both CRCs wrong. */
        wire[packet->size] ^= 1;
    }
    g_byte_array_set_size(record, erf_size + size);
    rdma_set(header, erf.seconds, time / RDMA_SECOND);
    rdma_set(header, erf.fraction, (time % RDMA_SECOND << 32) / RDMA_SECOND);
    rdma_set(header, erf.type, ERF_INFINIBAND);
    rdma_set(header, erf.receive_error, packet->corrupt);
    rdma_set(header, erf.variable_length, true);
    rdma_set(header, erf.record_length, erf_size + size);
    rdma_set(header, erf.wire_length, size);
}

/* Without an FCS, as usual, so only the block's flags can mark it corrupt. */
static void make_frame_record(GByteArray *record, const RdmaCaptured *packet)
{
    g_byte_array_set_size(record, 0);
    g_byte_array_append(record, packet->data, packet->size);
    roce_seal(record->data, record->len);
}

void rdma_pcapng_write(RdmaPcapng *writer, const char *interface,
                       const RdmaCaptured *packet, uint64_t lost)
{
    unsigned number = interface_number(writer, interface, packet->type);
    uint64_t time = (uint64_t)writer->epoch + packet->time;
    uint32_t flags = (packet->outbound ? FLAG_OUTBOUND : FLAG_INBOUND) |
                     (packet->corrupt ? FLAG_CRC_ERROR : 0);
    GByteArray *record = writer->record;

    if (packet->type == RDMA_LINK_INFINIBAND) {
        make_erf_record(record, packet, time);
    } else {
        make_frame_record(record, packet);
    }
    begin_block(writer, BLOCK_PACKET);
    put_word(writer, number);
    put_word(writer, time >> 32);
    put_word(writer, time);
    put_word(writer, record->len); /* as captured */
    put_word(writer, record->len); /* and on the wire */
    put_padded(writer, record->data, record->len);
    put_option(writer, PACKET_FLAGS, &flags, sizeof(flags));
    if (lost) {
        put_option(writer, PACKET_DROPS, &lost, sizeof(lost));
    }
    end_block(writer);
}
