/*
 * Fields of hardware and wire formats. One description serves both access
 * and decoding:
 *
 *     #define THING_FIELDS(F)                 \
 *         F(state, RDMA_BE32(0x00, 31, 28))   \
 *         F(address, RDMA_BE64(0x08, 63, 0))  \
 *         F(gid, RDMA_BYTES(0x10, 16))
 *     RDMA_LAYOUT(thing, 0x20, THING_FIELDS);
 *
 * gives rdma_get(buffer, thing.state), which compiles to a load and a shift,
 * thing_size, and thing_layout for whatever decodes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_FIELD_H
#define HW_RDMA_FIELD_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

typedef enum RdmaFieldKind {
    RDMA_FIELD_BE,
    RDMA_FIELD_LE,
    RDMA_FIELD_BYTES,
} RdmaFieldKind;

typedef struct RdmaField {
    const char *name;
    RdmaFieldKind kind;
    uint16_t offset; /* of the word or byte string */
    uint16_t size;   /* its bytes */
    uint8_t high;
    uint8_t low;
} RdmaField;

typedef struct RdmaLayout {
    const char *name;
    size_t size;
    const RdmaField *fields;
    size_t field_count;
} RdmaLayout;

#define RDMA_U8(offset, high, low)   RDMA_FIELD_BE, offset, 1, high, low
#define RDMA_BE16(offset, high, low) RDMA_FIELD_BE, offset, 2, high, low
#define RDMA_BE32(offset, high, low) RDMA_FIELD_BE, offset, 4, high, low
#define RDMA_BE64(offset, high, low) RDMA_FIELD_BE, offset, 8, high, low
#define RDMA_LE16(offset, high, low) RDMA_FIELD_LE, offset, 2, high, low
#define RDMA_LE32(offset, high, low) RDMA_FIELD_LE, offset, 4, high, low
#define RDMA_LE64(offset, high, low) RDMA_FIELD_LE, offset, 8, high, low
#define RDMA_BYTES(offset, size)     RDMA_FIELD_BYTES, offset, size, 0, 0

#define RDMA_FIELD_MEMBER(name, ...)                  RdmaField name;
#define RDMA_FIELD_VALUE(name, ...)                   { #name, __VA_ARGS__ },
#define RDMA_FIELD_END(kind, offset, size, high, low) ((offset) + (size))
#define RDMA_FIELD_FITS(name, ...) char name[RDMA_FIELD_END(__VA_ARGS__)];

#define RDMA_LAYOUT(name, bytes, FIELDS)                                       \
    enum {                                                                     \
        name##_size = (bytes)                                                  \
    };                                                                         \
    static const struct {                                                      \
        FIELDS(RDMA_FIELD_MEMBER)                                              \
    } name = { FIELDS(RDMA_FIELD_VALUE) };                                     \
    static const RdmaLayout name##_layout G_GNUC_UNUSED = {                    \
        #name, (bytes), (const RdmaField *)&name,                              \
        sizeof(name) / sizeof(RdmaField)                                       \
    };                                                                         \
    static_assert(sizeof(union { FIELDS(RDMA_FIELD_FITS) }) <= (bytes),        \
                  "a field lies outside " #name)

#define RDMA_INLINE static inline __attribute__((always_inline))

/* Spares a hot buffer, written before it is read, the zeroing of QEMU's build.
 */
#define RDMA_UNINITIALIZED __attribute__((uninitialized))

RDMA_INLINE uint64_t rdma_field_mask(RdmaField field)
{
    return UINT64_MAX >> (63 - (field.high - field.low));
}

RDMA_INLINE uint64_t rdma_field_load(const void *buffer, RdmaField field)
{
    uint64_t word = 0;

    memcpy(&word, (const uint8_t *)buffer + field.offset, field.size);
    return field.kind == RDMA_FIELD_LE
               ? GUINT64_FROM_LE(word)
               : GUINT64_FROM_BE(word) >> (64 - 8 * field.size);
}

RDMA_INLINE uint64_t rdma_get(const void *buffer, RdmaField field)
{
    return rdma_field_load(buffer, field) >> field.low & rdma_field_mask(field);
}

RDMA_INLINE unsigned rdma_flag_if(const void *buffer, RdmaField field,
                                  unsigned flag)
{
    return rdma_get(buffer, field) ? flag : 0;
}

/* Bits of @value that do not fit are cut off. */
RDMA_INLINE void rdma_set(void *buffer, RdmaField field, uint64_t value)
{
    uint64_t mask = rdma_field_mask(field) << field.low;
    uint64_t word = rdma_field_load(buffer, field);

    word = (word & ~mask) | (value << field.low & mask);
    word = field.kind == RDMA_FIELD_LE
               ? GUINT64_TO_LE(word)
               : GUINT64_TO_BE(word << (64 - 8 * field.size));
    memcpy((uint8_t *)buffer + field.offset, &word, field.size);
}

RDMA_INLINE void rdma_get_bytes(const void *buffer, RdmaField field, void *to)
{
    memcpy(to, (const uint8_t *)buffer + field.offset, field.size);
}

RDMA_INLINE void rdma_set_bytes(void *buffer, RdmaField field, const void *from)
{
    memcpy((uint8_t *)buffer + field.offset, from, field.size);
}

#endif
