/*
 * libFuzzer's mutations, for scripts. They keep to the bounds of steps, never
 * change the device, and favour the end, where its queues are alive.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "fuzzer.h"
#include "hw/pci/pci.h"
#include "qemu/bswap.h"
#include "script.h"

#define LOG_MUTATIONS 5
#define MAX_REPEATS   16
#define LONGEST_SPAN  48
#define NEARBY        16

typedef struct Mutator {
    Script *script;
    GPtrArray *changed_data;
    unsigned seed;
} Mutator;

static unsigned below(Mutator *mutator, unsigned limit)
{
    return limit ? rand_r(&mutator->seed) % limit : 0;
}

static bool one_in(Mutator *mutator, unsigned count)
{
    return !below(mutator, count);
}

static unsigned late_index(Mutator *mutator, const Script *script)
{
    unsigned index = 0;

    for (unsigned draws = 1u << below(mutator, 4); draws; draws--) {
        index = MAX(index, below(mutator, script->steps->len));
    }
    return index;
}

static bool is_register_access(const Step *step)
{
    return step->kind == STEP_WRITE_BAR || step->kind == STEP_READ_BAR ||
           step->kind == STEP_WRITE_CONFIG;
}

/* A request is some writes to memory, and the register accesses after them. */
static bool starts_request(const Script *script, unsigned index)
{
    return !index || index == script->steps->len ||
           (!is_register_access(script_step(script, index)) &&
            is_register_access(script_step(script, index - 1)));
}

static unsigned request_start(const Script *script, unsigned index)
{
    while (!starts_request(script, index)) {
        index--;
    }
    return index;
}

typedef struct Span {
    unsigned start;
    unsigned length;
} Span;

static Span pick_requests(Mutator *mutator, const Script *script)
{
    unsigned start = request_start(script, late_index(mutator, script));
    unsigned left = 1 + below(mutator, 1u << below(mutator, 4));
    unsigned end = start;

    while (left && end < MIN(script->steps->len, start + LONGEST_SPAN)) {
        left -= starts_request(script, ++end);
    }
    return (Span){ start, end - start };
}

/* Mailboxes and commands hold far more than registers do. */
static Step *pick_step(Mutator *mutator, Span span)
{
    Step *step;
    unsigned tries = below(mutator, 8);

    do {
        step = script_step(mutator->script,
                           span.start + below(mutator, span.length));
    } while (tries-- && step->size <= sizeof(uint64_t));
    return step;
}

/* Fields lie close together, in buffers that are mostly empty. */
static unsigned pick_offset(Mutator *mutator, const Step *step)
{
    unsigned offset = below(mutator, step->size);

    for (unsigned tries = below(mutator, 64); tries && !step->data[offset];
         tries--) {
        offset = below(mutator, step->size);
    }
    if (one_in(mutator, 2)) {
        offset += below(mutator, 2 * NEARBY) + NEARBY * (step->size - 1);
    }
    return offset % step->size;
}

static uint64_t change_number(Mutator *mutator, uint64_t number, unsigned bits)
{
    uint64_t power = UINT64_C(1) << below(mutator, bits);

    switch (below(mutator, 8)) {
    case 0:
        return 0;
    case 1:
        return UINT64_MAX - below(mutator, 2) * below(mutator, NEARBY);
    case 2:
        return power - below(mutator, 2);
    case 3:
        return below(mutator, 2 * NEARBY);
    case 4:
        return number + below(mutator, 9) - 4;
    case 5:
        return number ^ (uint64_t)below(mutator, 256) * power;
    default:
        return number ^ power;
    }
}

/* Keys, addresses and the numbers of objects are best found in other steps. */
static void borrow(Mutator *mutator, uint8_t *field, unsigned width)
{
    const Step *other =
        script_step(mutator->script, late_index(mutator, mutator->script));

    if (other->size >= width) {
        unsigned offset = MIN(pick_offset(mutator, other), other->size - width);

        memmove(field, other->data + ROUND_DOWN(offset, width), width);
    }
}

static void change_data(Mutator *mutator, Step *step)
{
    uint8_t *data = g_memdup2(step->data, step->size);
    unsigned width = one_in(mutator, 2) ? 1 : 1u << below(mutator, 4);
    uint8_t *field;

    width = MIN(width, pow2floor(step->size));
    field =
        data +
        ROUND_DOWN(MIN(pick_offset(mutator, step), step->size - width), width);
    if (one_in(mutator, 8)) {
        borrow(mutator, field, width);
    } else if (one_in(mutator, 2)) {
        stn_be_p(field, width,
                 change_number(mutator, ldn_be_p(field, width), 8 * width));
    } else {
        stn_le_p(field, width,
                 change_number(mutator, ldn_le_p(field, width), 8 * width));
    }
    g_ptr_array_add(mutator->changed_data, data);
    step->data = data;
}

static void change_step(Mutator *mutator, Span span)
{
    Step *step = pick_step(mutator, span);

    if (!step->size || one_in(mutator, 16)) {
        step->address = change_number(mutator, step->address, 24);
        return;
    }
    do {
        change_data(mutator, step);
    } while (one_in(mutator, 3));
}

static Span insert_copy(Mutator *mutator, unsigned at, const Script *source,
                        Span span)
{
    g_autofree Step *steps =
        g_memdup2(script_step(source, span.start), span.length * sizeof(Step));

    g_array_insert_vals(mutator->script->steps, at, steps, span.length);
    return (Span){ at, span.length };
}

/* Many variants of a request share the cost of one start. */
static void repeat(Mutator *mutator, Span span)
{
    unsigned at = one_in(mutator, 2) ? mutator->script->steps->len
                                     : span.start + span.length;

    for (unsigned left = 1 + below(mutator, MAX_REPEATS); left; left--) {
        change_step(mutator, insert_copy(mutator, at, mutator->script, span));
    }
}

static void insert_new_step(Mutator *mutator, Span span)
{
    static const uint8_t zeros[sizeof(uint64_t)];
    const Step *model =
        script_step(mutator->script, span.start + span.length - 1);
    Step step = {
        .kind = below(mutator, STEP_KIND_COUNT),
        .bar = one_in(mutator, 2) ? model->bar : below(mutator, PCI_ROM_SLOT),
        .rounds = STEP_USUAL_ROUNDS,
        .size = 1u << below(mutator, 4),
        .address = change_number(mutator, model->address, 24),
        .data = zeros,
    };

    change_data(mutator, &step);
    g_array_insert_val(mutator->script->steps, span.start + span.length, step);
}

/* The guest goes on while the adapter still has work. */
static void hurry(Mutator *mutator, Span span)
{
    uint8_t rounds = below(mutator, 3);

    for (unsigned i = 0; i < span.length; i++) {
        script_step(mutator->script, span.start + i)->rounds = rounds;
    }
}

static unsigned late_boundary(Mutator *mutator)
{
    Script *script = mutator->script;

    return one_in(mutator, 4)
               ? script->steps->len
               : request_start(script, late_index(mutator, script));
}

static void mutate_once(Mutator *mutator)
{
    Span span = pick_requests(mutator, mutator->script);

    switch (below(mutator, 16)) {
    case 0:
        if (span.length < mutator->script->steps->len) {
            g_array_remove_range(mutator->script->steps, span.start,
                                 span.length);
        }
        break;
    case 1:
        insert_new_step(mutator, span);
        break;
    case 2:
        hurry(mutator, span);
        break;
    case 3:
        insert_copy(mutator, late_boundary(mutator), mutator->script, span);
        break;
    case 4 ... 6:
        repeat(mutator, span);
        break;
    default:
        change_step(mutator, span);
    }
}

/* @other, if any, lends some of its requests. */
static size_t mutate(Script *script, const Script *other, uint8_t *out,
                     size_t limit, unsigned seed)
{
    g_autoptr(GPtrArray) changed_data = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Mutator mutator = { script, changed_data, seed };

    if (!script || !script->steps->len) {
        return 0;
    }
    if (other && other->steps->len) {
        insert_copy(&mutator, late_boundary(&mutator), other,
                    pick_requests(&mutator, other));
    }
    for (unsigned left = 1u << below(&mutator, LOG_MUTATIONS); left; left--) {
        mutate_once(&mutator);
    }
    script_write_device(bytes, script->device);
    for (unsigned i = 0; i < script->steps->len; i++) {
        if (!script_write_step(bytes, *script_step(script, i), limit)) {
            break;
        }
    }
    memcpy(out, bytes->data, MIN(bytes->len, limit));
    return MIN(bytes->len, limit);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t limit,
                               unsigned seed)
{
    g_autoptr(Script) script = script_parse(bytes, size);

    return mutate(script, nullptr, bytes, limit, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size,
                                 const uint8_t *other_bytes, size_t other_size,
                                 uint8_t *out, size_t limit, unsigned seed)
{
    g_autoptr(Script) script = script_parse(bytes, size);
    g_autoptr(Script) other = script_parse(other_bytes, other_size);

    return mutate(script, other, out, limit, seed);
}
