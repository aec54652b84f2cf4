/*
 * Tests of MAD_IFC's keys, traps and layouts, for either Mellanox family.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_MELLANOX_MAD_H
#define TESTS_MELLANOX_MAD_H

#include "mellanox-driver.h"

typedef struct MadDriver {
    /* A probed adapter. Port 1 is open, with QP 0 and QP 1 ready to receive. */
    Hca *(*start)(void);
    void (*stop)(void);
    /* Posts a receive on QP @qpn and waits for a MAD, which must have SLID 0.
     */
    void (*receive_trap)(unsigned qpn, uint8_t *mad);
    void (*set_capabilities)(uint32_t mask);
} MadDriver;

/* Within a test: starts the adapter, and brings port 1 to where it sends traps.
 */
Hca *mad_start(void);
/* A capability whose change causes a trap. */
#define MAD_IS_SM (1 << 1)

int mad_run_tests(const char *family, const MadDriver *driver);

/* A Get of NodeInfo from MAD_OFFENDER, with today's extended information. */
#define MAD_OFFENDER 0x2a
void mad_prepare_received(uint8_t mailbox[mellanox_received_mad_size]);

#endif
