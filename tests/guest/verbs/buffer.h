/*
 * Registered, scattered message buffers in which every byte is checked.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef VERBS_BUFFER_H
#define VERBS_BUFFER_H

#include "device.h"

enum {
    MAX_PIECES = 4,
    ACCESS_ALL = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                 IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC,
};

/* One region that holds a message's pieces, with guard bytes around each. */
typedef struct Buffer {
    uint8_t *allocation;
    size_t size;
    struct ibv_mr *mr;
    uint32_t length;
    int piece_count;
    struct ibv_sge pieces[MAX_PIECES];
} Buffer;

typedef struct RemoteBuffer {
    uint64_t address;
    uint32_t key;
} RemoteBuffer;

/* The pieces have uneven sizes and odd addresses. They start as guard bytes. */
Buffer *buffer_new(uint32_t length, int piece_count);
/* One aligned 64-bit word, as atomics need. */
Buffer *buffer_new_word(void);
void buffer_free(Buffer *buffer);
/* Replaces the region with one of other rights or in another domain. */
void buffer_register(Buffer *buffer, struct ibv_pd *pd, int access);
void *buffer_start(const Buffer *buffer);
/* Tells the peer where this buffer is, and learns where the peer's is. */
RemoteBuffer buffer_swap(const Buffer *buffer);

/* Fills the pieces with the pattern that @seed stands for. */
void buffer_fill(Buffer *buffer, uint32_t seed);
/*
 * Checks for @length bytes of the pattern after @header bytes of anything, and
 * for guard bytes everywhere else.
 */
void buffer_check_part(const Buffer *buffer, uint32_t seed, uint32_t header,
                       uint32_t length);
void buffer_check(const Buffer *buffer, uint32_t seed);
void buffer_check_untouched(const Buffer *buffer);

/* The Internet checksum: a sum of words, then its value in network order. */
uint32_t add_words(uint32_t sum, const void *data, size_t size);
uint16_t checksum_of(uint32_t sum);

#endif
