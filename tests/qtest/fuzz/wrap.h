/*
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_FUZZ_WRAP_H
#define TESTS_FUZZ_WRAP_H

/* The two names that the linker's --wrap=@function gives a meaning. */
#define DECLARE_WRAPPER(function)                                              \
    typeof(function) __real_##function, __wrap_##function

#endif
