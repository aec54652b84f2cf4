/*
 * What else libFuzzer calls. It has no C header.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_FUZZ_FUZZER_H
#define TESTS_FUZZ_FUZZER_H

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t limit,
                               unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size,
                                 const uint8_t *other_bytes, size_t other_size,
                                 uint8_t *out, size_t limit, unsigned seed);

#endif
