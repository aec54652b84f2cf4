/*
 * Lays out, fills and checks message buffers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/param.h>

#include "buffer.h"

enum {
    GUARD_BYTE = 0xa5,
    GAP = 67,
    /* The region starts inside a page, and the first piece near its end. */
    REGION_OFFSET = 5,
    FIRST_PIECE_OFFSET = 4093,
    WORD_OFFSET = 4088,
    PAGE = 4096,
};

void buffer_register(Buffer *buffer, struct ibv_pd *pd, int access)
{
    if (buffer->mr) {
        CHECK_CALL(ibv_dereg_mr(buffer->mr));
    }
    if (device.attr.atomic_cap == IBV_ATOMIC_NONE) {
        access &= ~IBV_ACCESS_REMOTE_ATOMIC;
    }
    buffer->mr = ibv_reg_mr(pd, buffer->allocation + REGION_OFFSET,
                            buffer->size - REGION_OFFSET - GAP, access);
    CHECK(buffer->mr);
    for (int i = 0; i < buffer->piece_count; i++) {
        buffer->pieces[i].lkey = buffer->mr->lkey;
    }
}

static Buffer *lay_out(uint32_t length, int piece_count, size_t offset)
{
    Buffer *buffer = calloc(1, sizeof(*buffer));
    uint32_t left = length;

    CHECK(buffer);
    buffer->length = length;
    buffer->size = offset + length + (MAX_PIECES + 1) * GAP;
    CHECK_CALL(
        posix_memalign((void **)&buffer->allocation, PAGE, buffer->size));
    memset(buffer->allocation, GUARD_BYTE, buffer->size);
    /* No piece is empty: to InfiniBand, a length of zero means 2 GiB. */
    while (left) {
        struct ibv_sge *piece = &buffer->pieces[buffer->piece_count++];

        piece->addr = (uintptr_t)buffer->allocation + offset;
        piece->length =
            buffer->piece_count == piece_count ? left : left / 3 + 1;
        offset += piece->length + GAP;
        left -= piece->length;
    }
    buffer_register(buffer, device.pd, ACCESS_ALL);
    return buffer;
}

Buffer *buffer_new(uint32_t length, int piece_count)
{
    return lay_out(length, piece_count, FIRST_PIECE_OFFSET);
}

Buffer *buffer_new_word(void)
{
    return lay_out(sizeof(uint64_t), 1, WORD_OFFSET);
}

void buffer_free(Buffer *buffer)
{
    CHECK_CALL(ibv_dereg_mr(buffer->mr));
    free(buffer->allocation);
    free(buffer);
}

void *buffer_start(const Buffer *buffer)
{
    return (void *)(uintptr_t)buffer->pieces[0].addr;
}

RemoteBuffer buffer_swap(const Buffer *buffer)
{
    RemoteBuffer remote = { buffer->pieces[0].addr, buffer->mr->rkey };

    peer_swap(&remote, sizeof(remote));
    return remote;
}

/* Never repeats itself, so that a misplaced packet cannot go unseen. */
static void write_pattern(uint8_t *bytes, size_t length, uint32_t seed)
{
    uint64_t word = (seed + 1) * 0x9e3779b97f4a7c15ULL;

    for (size_t at = 0; at < length; at += sizeof(word)) {
        word ^= word << 13;
        word ^= word >> 7;
        word ^= word << 17;
        if (length - at >= sizeof(word)) {
            memcpy(bytes + at, &word, sizeof(word));
        } else {
            memcpy(bytes + at, &word, length - at);
        }
    }
}

static uint8_t *new_guard_bytes(size_t size)
{
    uint8_t *bytes = malloc(size + 1);

    CHECK(bytes);
    return memset(bytes, GUARD_BYTE, size);
}

/* Writes the pieces of @image, which has the buffer's layout. */
static void scatter_pattern(const Buffer *buffer, uint8_t *image, uint32_t seed,
                            uint32_t header, uint32_t length)
{
    uint8_t *message = new_guard_bytes(buffer->length);
    uint32_t done = 0;

    CHECK(header + length <= buffer->length);
    write_pattern(message + header, length, seed);
    for (int i = 0; i < buffer->piece_count; i++) {
        const struct ibv_sge *piece = &buffer->pieces[i];
        size_t offset = piece->addr - (uintptr_t)buffer->allocation;

        if (done < header) {
            memcpy(message + done, buffer->allocation + offset,
                   MIN(piece->length, header - done));
        }
        memcpy(image + offset, message + done, piece->length);
        done += piece->length;
    }
    free(message);
}

void buffer_fill(Buffer *buffer, uint32_t seed)
{
    scatter_pattern(buffer, buffer->allocation, seed, 0, buffer->length);
}

void buffer_check_part(const Buffer *buffer, uint32_t seed, uint32_t header,
                       uint32_t length)
{
    const uint8_t *actual = buffer->allocation;
    uint8_t *expected = new_guard_bytes(buffer->size);

    scatter_pattern(buffer, expected, seed, header, length);
    if (memcmp(actual, expected, buffer->size) != 0) {
        size_t at = 0;

        while (actual[at] == expected[at]) {
            at++;
        }
        FAIL("the byte at %td from the first piece is %#x, not %#x",
             actual + at - (const uint8_t *)buffer_start(buffer), actual[at],
             expected[at]);
    }
    free(expected);
}

void buffer_check(const Buffer *buffer, uint32_t seed)
{
    buffer_check_part(buffer, seed, 0, buffer->length);
}

void buffer_check_untouched(const Buffer *buffer)
{
    buffer_check_part(buffer, 0, 0, 0);
}

uint32_t add_words(uint32_t sum, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        sum += ((const uint8_t *)data)[i] << (i % 2 ? 0 : 8);
    }
    return sum;
}

uint16_t checksum_of(uint32_t sum)
{
    sum = (sum >> 16) + (sum & UINT16_MAX);
    return htons(~(sum + (sum >> 16)));
}
