/*
 * A script is all that a guest does to one adapter, from power-on: the input of
 * the adapters' fuzzer.
 *
 * It starts with lines of text: the device's type, then a NAME=VALUE for each
 * property. A NUL ends them. Steps follow, each with its data behind it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_FUZZ_SCRIPT_H
#define TESTS_FUZZ_SCRIPT_H

#define SCRIPT_MAX_SIZE (64 * 1024)
#define STEP_MAX_DATA   4096
/* Enough for the adapter to finish what an ordinary step starts. */
#define STEP_USUAL_ROUNDS 32

typedef enum StepKind : uint8_t {
    STEP_WRITE_MEMORY,
    STEP_FILL_MEMORY, /* the data is a 24-bit length and the byte */
    STEP_WRITE_BAR,
    STEP_READ_BAR, /* of as many bytes as the data has */
    STEP_WRITE_CONFIG,
    STEP_FRAME, /* arrives on the cable */
    STEP_WAIT,  /* for @address microseconds */
    STEP_KIND_COUNT,
} StepKind;

#define FILL_LENGTH_BITS 24

/* A script holds the members before @data, little-endian. */
typedef struct QEMU_PACKED Step {
    StepKind kind;
    uint8_t bar;
    uint8_t rounds; /* of the adapter's thread, at most, before the next step */
    uint16_t size;
    uint32_t address;
    const uint8_t *data;
} Step;

typedef struct Script {
    const char *device;
    GArray *steps;
} Script;

/* Those that a script may set, up to a NULL. None names a file or a socket. */
extern const char *const script_properties[];

/* The result points into @bytes, and ends before any step that is cut short. */
Script *script_parse(const uint8_t *bytes, size_t size);
void script_free(Script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)

void script_write_device(GByteArray *bytes, const char *device);
/* False, with nothing written, if @bytes would grow beyond @limit. */
bool script_write_step(GByteArray *bytes, Step step, size_t limit);

static inline Step *script_step(const Script *script, unsigned index)
{
    return &g_array_index(script->steps, Step, index);
}

#endif
