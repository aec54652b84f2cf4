/*
 * The Internet checksum. QEMU's goes byte by byte, and would set TCP's rate.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/crc.h"

typedef uint64_t Lanes __attribute__((vector_size(16)));

#define STRIDE (4 * sizeof(Lanes))

static uint16_t fold(uint64_t sum)
{
    while (sum >> 16) {
        sum = (sum >> 16) + (uint16_t)sum;
    }
    return sum;
}

/* Halves of 64-bit lanes are summed apart, so that no carry is lost. */
static uint64_t add_strides(const uint8_t *data, size_t size)
{
    Lanes whole = { 0 };
    Lanes high = { 0 };
    Lanes low;

    for (const uint8_t *end = data + size; data < end; data += STRIDE) {
        Lanes a, b, c, d;

        memcpy(&a, data, sizeof(a));
        memcpy(&b, data + sizeof(a), sizeof(a));
        memcpy(&c, data + 2 * sizeof(a), sizeof(a));
        memcpy(&d, data + 3 * sizeof(a), sizeof(a));
        whole += (a + b) + (c + d);
        high += ((a >> 32) + (b >> 32)) + ((c >> 32) + (d >> 32));
    }
    low = whole - (high << 32);
    return low[0] + low[1] + high[0] + high[1];
}

/* The sum is the same in either byte order, but for one swap at the end. */
uint32_t rdma_checksum_add(const uint8_t *data, size_t size)
{
    size_t done = size - size % STRIDE;
    uint64_t sum = add_strides(data, done);
    uint32_t word;

    for (; size - done >= sizeof(word); done += sizeof(word)) {
        memcpy(&word, data + done, sizeof(word));
        sum += word;
    }
    sum = GUINT16_FROM_BE(fold(sum));
    for (; done < size; done++) {
        sum += done % 2 ? data[done] : data[done] << 8;
    }
    return sum;
}

uint16_t rdma_checksum_finish(uint32_t sum)
{
    return ~fold(sum);
}
