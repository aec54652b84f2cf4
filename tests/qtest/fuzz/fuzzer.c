/*
 * The libFuzzer target of every adapter. Its corpus decides which one it is.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "fuzzer.h"
#include "player.h"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    player_start();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Script) script = script_parse(data, size);

    if (!script) {
        return -1;
    }
    player_play(script);
    return 0;
}
