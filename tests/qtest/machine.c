/*
 * A QEMU with one adapter and no guest: its memory, and what it reports.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "machine.h"
#include "libqos/pci-pc.h"
#include "qemu/host-utils.h"
#include "qemu/units.h"

#define MEMORY_MIB 256
#define BIOS_SIZE  (64 * KiB)
#define FIRST_FREE (16 * MiB)

static char *unread_log(const Machine *machine)
{
    g_autofree char *log = NULL;

    g_assert_true(g_file_get_contents(machine->log_path, &log, NULL, NULL));
    return g_strdup(log + machine->log_seen);
}

static void show_log(void *opaque)
{
    Machine *machine = opaque;
    g_autofree char *log = unread_log(machine);

    g_printerr("QEMU's log ends with:\n%s", log);
    unlink(machine->log_path);
}

static char *new_file(off_t size)
{
    char *path;
    int fd = g_file_open_tmp("rdmasim-qtest-XXXXXX", &path, NULL);

    g_assert_cmpint(ftruncate(fd, size), ==, 0);
    close(fd);
    return path;
}

static const char *added_options;

void machine_add_options(const char *options)
{
    added_options = options;
}

static bool has_iommu;

void machine_add_iommu(void)
{
    has_iommu = true;
}

void machine_start(Machine *machine, const char *device)
{
    /* No instruction runs, so a blank BIOS will do. */
    g_autofree char *bios = new_file(BIOS_SIZE);
    g_autofree char *quoted_bios = g_shell_quote(bios);
    g_autofree char *quoted_log = NULL;

    *machine = (Machine){ .next_free = FIRST_FREE, .log_path = new_file(0) };
    quoted_log = g_shell_quote(machine->log_path);
    qtest_add_abrt_handler(show_log, machine);
    machine->qts =
        qtest_initf("-machine %s -nodefaults -m %u -bios %s "
                    "-global apic-common.vapic=off -d guest_errors "
                    "-device %s,id=%s,addr=%u %s 2>%s",
                    has_iommu ? "q35 -device intel-iommu" : "pc", MEMORY_MIB,
                    quoted_bios, device, MACHINE_DEVICE_ID, MACHINE_SLOT,
                    added_options ?: "", quoted_log);
    added_options = NULL;
    has_iommu = false;
    unlink(bios);
    machine->bus = qpci_new_pc(machine->qts, NULL);
    machine->device =
        qpci_device_find(machine->bus, QPCI_DEVFN(MACHINE_SLOT, 0));
    g_assert_nonnull(machine->device);
    qpci_device_enable(machine->device);
}

void machine_stop(Machine *machine)
{
    g_autofree char *log = NULL;

    g_free(machine->device);
    qpci_free_pc(machine->bus);
    qtest_quit(machine->qts);
    log = unread_log(machine);
    g_assert_null(strstr(log, "warning:"));
    qtest_remove_abrt_handler(machine);
    unlink(machine->log_path);
    g_free(machine->log_path);
}

void machine_kill(Machine *machine)
{
    /* qtest_quit() would take the signal for a crash. */
    static GSList *unfreed;

    kill(qtest_pid(machine->qts), SIGKILL);
    WAIT_FOR(!qtest_probe_child(machine->qts));
    unfreed = g_slist_prepend(unfreed, machine->qts);
    qtest_remove_abrt_handler(machine->qts);
    qtest_remove_abrt_handler(machine);
    g_free(machine->device);
    qpci_free_pc(machine->bus);
    unlink(machine->log_path);
    g_free(machine->log_path);
}

void machine_replug(Machine *machine, const char *driver, const char *model)
{
    qpci_unplug_acpi_device_test(machine->qts, MACHINE_DEVICE_ID, MACHINE_SLOT);
    g_assert_null(qpci_device_find(machine->bus, QPCI_DEVFN(MACHINE_SLOT, 0)));
    qtest_qmp_device_add(machine->qts, driver, "again",
                         "{'addr': %s, 'model': %s}", G_STRINGIFY(MACHINE_SLOT),
                         model);
    qpci_device_enable(machine->device);
}

uint64_t machine_alloc(Machine *machine, size_t size)
{
    uint64_t address =
        ROUND_UP(machine->next_free, MAX(pow2ceil(size), MACHINE_PAGE));

    machine->next_free = address + size;
    g_assert_cmpuint(machine->next_free, <=, MEMORY_MIB * MiB);
    return address;
}

/* Passes over reasons on the way to the match, but over no other warning. */
static bool find_line(Machine *machine, const char *pattern)
{
    g_autofree char *log = unread_log(machine);
    g_autofree char *anywhere = g_strdup_printf("*%s*", pattern);
    char *end;

    for (char *line = log; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (g_pattern_match_simple(anywhere, line)) {
            g_test_message("%s", line);
            machine->log_seen += end + 1 - log;
            return true;
        }
        g_assert_null(strstr(line, "warning:"));
    }
    return false;
}

void machine_expect(Machine *machine, const char *pattern)
{
    WAIT_FOR(find_line(machine, pattern));
}

void machine_ignore_log(Machine *machine)
{
    g_autofree char *log = unread_log(machine);

    machine->log_seen += strlen(log);
}

static uint8_t *new_pattern(size_t size, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    uint8_t *data = g_malloc(size);

    for (size_t i = 0; i < size; i++) {
        data[i] = g_rand_int(random);
    }
    return data;
}

void machine_fill(Machine *machine, uint64_t address, size_t size,
                  uint32_t seed)
{
    g_autofree uint8_t *data = new_pattern(size, seed);

    qtest_bufwrite(machine->qts, address, data, size);
}

static void compare(Machine *machine, uint64_t address, const uint8_t *wanted,
                    size_t size)
{
    g_autofree uint8_t *found = g_malloc(size);

    qtest_bufread(machine->qts, address, found, size);
    g_assert_cmpmem(found, size, wanted, size);
}

void machine_check(Machine *machine, uint64_t address, size_t size,
                   uint32_t seed)
{
    g_autofree uint8_t *wanted = new_pattern(size, seed);

    compare(machine, address, wanted, size);
}

void machine_check_zero(Machine *machine, uint64_t address, size_t size)
{
    g_autofree uint8_t *wanted = g_malloc0(size);

    compare(machine, address, wanted, size);
}

void flip_bits(GRand *random, uint8_t *data, size_t size)
{
    for (int flips = g_rand_int_range(random, 0, 6); flips; flips--) {
        data[g_rand_int_range(random, 0, size)] ^=
            1 << g_rand_int_range(random, 0, 8);
    }
}
