/*
 * One end of the fabric's socket, and of the rings that it brings, which does
 * whatever an input says.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_FUZZ_ROGUE_H
#define TESTS_FUZZ_ROGUE_H

#include "fuzz.h"
#include "hw/rdma/fabric/tap.h"

#define ROGUE_CHANNELS 4

/* Ready when zeroed. */
typedef struct Rogue {
    RdmaConnection connection;
    RdmaChannel channels[ROGUE_CHANNELS];
    unsigned channel_count; /* ever opened; new ones displace the oldest */
    bool records;           /* so it is the reader of taps */
} Rogue;

/* Takes @fd. Opens each channel that arrives on it. */
void rogue_connect(Rogue *rogue, RdmaHost *host, int fd);
void rogue_close(Rogue *rogue);
void rogue_open_channel(Rogue *rogue, RdmaHost *host,
                        const RdmaMessage *message, unsigned side);

/* Mostly sends @message as it is; else with other bytes, size or descriptors.
 */
void rogue_send(Rogue *rogue, RdmaMessage message, FuzzInput *input);
/* Uses or damages one of its rings. */
void rogue_touch_ring(Rogue *rogue, FuzzInput *input);

#endif
