/*
 * What all fuzz targets share. A target defines LLVMFuzzerTestOneInput(), and
 * is linked with libFuzzer or with replay.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What is left of an input. Past its end, all numbers are zero. */
typedef struct FuzzInput {
    const uint8_t *data;
    size_t size;
} FuzzInput;

/* The next @size bytes, or as many as there are. */
static inline FuzzInput fuzz_bytes(FuzzInput *input, size_t size)
{
    FuzzInput part = { input->data, MIN(size, input->size) };

    if (part.size) {
        input->data += part.size;
        input->size -= part.size;
    }
    return part;
}

static inline uint64_t fuzz_number(FuzzInput *input, size_t size)
{
    FuzzInput part = fuzz_bytes(input, size);
    uint64_t value = 0;

    for (size_t i = 0; i < part.size; i++) {
        value |= (uint64_t)part.data[i] << 8 * i;
    }
    return value;
}

/* @limit is 256 at most. */
static inline unsigned fuzz_below(FuzzInput *input, unsigned limit)
{
    return fuzz_number(input, 1) % limit;
}

#define FUZZ_PICK(input, array) (array)[fuzz_below(input, G_N_ELEMENTS(array))]

/* Mostly the @usual value, else one near it or any of @size bytes. */
static inline uint64_t fuzz_around(FuzzInput *input, uint64_t usual,
                                   size_t size)
{
    unsigned choice = fuzz_number(input, 1);

    if (choice < 0xe0) {
        return usual;
    }
    return choice < 0xf8 ? usual + choice - 0xec : fuzz_number(input, size);
}

/* Mostly nothing; else replaces a few of the first 256 bytes. */
static inline void fuzz_damage(FuzzInput *input, uint8_t *data, size_t size)
{
    while (size && fuzz_number(input, 1) >= 0xe0) {
        size_t place = fuzz_number(input, 1) % size;

        data[place] = fuzz_number(input, 1);
    }
}

typedef struct FuzzGoal {
    const char *text;
    volatile bool reached; /* so that libFuzzer sees a branch to it */
} FuzzGoal;

/*
 * The replay fails unless some input makes @condition true here, and so
 * notices a corpus that no longer gets deep.
 */
#define FUZZ_GOAL(condition)                                                   \
    do {                                                                       \
        [[gnu::used, gnu::section("fuzz_goals")]] static FuzzGoal goal = {     \
            #condition, false                                                  \
        };                                                                     \
        if (condition) {                                                       \
            goal.reached = true;                                               \
        }                                                                      \
    } while (0)

#endif
