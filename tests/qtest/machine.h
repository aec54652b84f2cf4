/*
 * A QEMU with one adapter and no guest: its memory, and what it reports.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_MACHINE_H
#define TESTS_MACHINE_H

#include "libqos/pci.h"
#include "libqtest.h"

#define MACHINE_DEVICE_ID "adapter"
#define MACHINE_SLOT      4
#define MACHINE_PAGE      4096
/* Neither memory nor a device is here. */
#define MACHINE_NOWHERE UINT64_C(0x7000000000)

typedef struct Machine {
    QTestState *qts;
    QPCIBus *bus;
    QPCIDevice *device;
    uint64_t next_free;
    char *log_path;
    size_t log_seen;
} Machine;

/* For QEMU's command line, at the next start only. */
void machine_add_options(const char *options);
/* @device is the value of -device. The function is enabled, as bus master. */
void machine_start(Machine *machine, const char *device);
/* The next start is of a Q35 with an Intel IOMMU, which is off at first. */
void machine_add_iommu(void);
/* Ends QEMU with SIGKILL, in place of machine_stop(). */
void machine_kill(Machine *machine);
/* Ejects the adapter unasked, and plugs in another. Its BARs need mapping. */
void machine_replug(Machine *machine, const char *driver, const char *model);
/* Fails if the checker has reported something that was not expected. */
void machine_stop(Machine *machine);
/* Zeroed, and aligned to its size and to a page. Never freed. */
uint64_t machine_alloc(Machine *machine, size_t size);

/* Fails unless @pattern, a glob, matches a line logged since the last match. */
void machine_expect(Machine *machine, const char *pattern);
/* Accepts all that has been logged so far. */
void machine_ignore_log(Machine *machine);

void machine_fill(Machine *machine, uint64_t address, size_t size,
                  uint32_t seed);
/* Fails unless the memory has what machine_fill() writes for @seed. */
void machine_check(Machine *machine, uint64_t address, size_t size,
                   uint32_t seed);
void machine_check_zero(Machine *machine, uint64_t address, size_t size);

/* Flips up to five bits. */
void flip_bits(GRand *random, uint8_t *data, size_t size);

#define ASSERT_FIELD(buffer, field, value)                                     \
    g_assert_cmphex(rdma_get(buffer, field), ==, (value))

/* The limit only ends a test that has failed already. */
#define MACHINE_PATIENCE (60 * G_USEC_PER_SEC)
#define WAIT_FOR(condition)                                                    \
    for (int64_t limit = g_get_monotonic_time() + MACHINE_PATIENCE;            \
         !(condition); g_usleep(200)) {                                        \
        g_assert_cmpint(g_get_monotonic_time(), <, limit);                     \
    }

#endif
