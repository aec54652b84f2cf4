/*
 * The CRCs of InfiniBand, Ethernet and MPA. All take each byte's lowest bit
 * first, and so go on the wire as little-endian numbers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/crc.h"

#include <isa-l/crc.h>

/* x^16 + x^12 + x^3 + x + 1, bit-reversed */
#define VCRC_POLYNOMIAL 0xd008
#define VCRC_STRIDE     8

#define TRAILER_FIELDS(F)                                                      \
    F(icrc, RDMA_LE32(0, 31, 0))                                               \
    F(vcrc, RDMA_LE16(0, 15, 0))
RDMA_LAYOUT(trailer, IB_ICRC_SIZE, TRAILER_FIELDS);

uint32_t rdma_crc32(uint32_t crc, const uint8_t *data, size_t size)
{
    return crc32_gzip_refl(crc, data, size);
}

uint32_t rdma_crc32c(const uint8_t *data, size_t size)
{
    return ~crc32_iscsi((uint8_t *)data, size, UINT32_MAX);
}

/* Fields that may change on the way count as all ones. */
static uint32_t icrc(const uint8_t *packet, size_t size)
{
    uint8_t masked[ib_lrh_size + ib_grh_size + ib_bth_size] = { 0 };
    size_t head = MIN(size, sizeof(masked));
    uint8_t *next = masked + ib_lrh_size;

    memcpy(masked, packet, head);
    rdma_set(masked, ib_lrh.vl, UINT64_MAX);
    if (rdma_get(masked, ib_lrh.next_header) == IB_NEXT_GRH) {
        memset(masked, UINT8_MAX, ib_lrh_size);
        rdma_set(next, ib_grh.traffic_class, UINT64_MAX);
        rdma_set(next, ib_grh.flow_label, UINT64_MAX);
        rdma_set(next, ib_grh.hop_limit, UINT64_MAX);
        next += ib_grh_size;
    }
    rdma_set(next, ib_bth.congestion, UINT64_MAX);
    return rdma_crc32(rdma_crc32(0, masked, head), packet + head, size - head);
}

/* Row n has the CRC of each byte value followed by n zero bytes. */
typedef uint16_t VcrcTable[VCRC_STRIDE][UINT8_MAX + 1];

static void *make_vcrc_table(void *unused)
{
    static VcrcTable table;

    for (unsigned value = 0; value <= UINT8_MAX; value++) {
        uint16_t crc = value;

        for (unsigned row = 0; row < VCRC_STRIDE; row++) {
            for (unsigned bit = 0; bit < 8; bit++) {
                crc = crc >> 1 ^ (crc & 1 ? VCRC_POLYNOMIAL : 0);
            }
            table[row][value] = crc;
        }
    }
    return table;
}

static uint16_t vcrc(const uint8_t *data, size_t size)
{
    static GOnce once = G_ONCE_INIT;
    VcrcTable *table = g_once(&once, make_vcrc_table, NULL);
    uint16_t crc = UINT16_MAX;

    for (; size >= VCRC_STRIDE; size -= VCRC_STRIDE, data += VCRC_STRIDE) {
        uint64_t word = rdma_get(data, (RdmaField){ "", RDMA_LE64(0, 63, 0) });

        word ^= crc;
        crc = 0;
#pragma GCC unroll 8
        for (unsigned i = 0; i < VCRC_STRIDE; i++) {
            crc ^= (*table)[VCRC_STRIDE - 1 - i][(uint8_t)(word >> 8 * i)];
        }
    }
    for (; size; size--, data++) {
        crc = crc >> 8 ^ (*table)[0][(uint8_t)(crc ^ *data)];
    }
    return ~crc;
}

size_t ib_append_crcs(uint8_t *packet, size_t size)
{
    if (size >= ib_lrh_size &&
        rdma_get(packet, ib_lrh.next_header) >= IB_NEXT_BTH) {
        memset(packet + size, 0, IB_ICRC_SIZE);
        rdma_set(packet + size, trailer.icrc, icrc(packet, size));
        size += IB_ICRC_SIZE;
    }
    memset(packet + size, 0, IB_VCRC_SIZE);
    rdma_set(packet + size, trailer.vcrc, vcrc(packet, size));
    return size + IB_VCRC_SIZE;
}
