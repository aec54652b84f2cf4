/*
 * Plays scripts in a QEMU inside this process.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_FUZZ_PLAYER_H
#define TESTS_FUZZ_PLAYER_H

#include "script.h"

/* Once in a process. */
void player_start(void);
/*
 * Plugs in a new adapter, plays @script and unplugs it. Returns the number of
 * work requests that succeeded.
 */
unsigned player_play(const Script *script);

#endif
