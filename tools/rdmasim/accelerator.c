/*
 * Whether guests run under KVM, and the clock rate of emulated ones.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdint.h>
#include <time.h>
#include <unistd.h>

#include "accelerator.h"

/* Some hosts offer a /dev/kvm that fails at boot; they lack the CPU flag. */
bool accelerator_is_kvm(void)
{
    const char *chosen = g_getenv("RDMASIM_ACCEL");
    g_autofree char *cpus = NULL;

    if (chosen && *chosen) {
        return g_ascii_strcasecmp(chosen, "kvm") == 0;
    }
    return access("/dev/kvm", R_OK | W_OK) == 0 &&
           g_file_get_contents("/proc/cpuinfo", &cpus, NULL, NULL) &&
           g_regex_match_simple("^flags.*\\b(vmx|svm)\\b", cpus,
                                G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

#ifdef __x86_64__
enum {
    SAMPLE_TRIES = 10,
    MEASURE_US = 20 * 1000,
};

typedef struct ClockSample {
    uint64_t ticks;
    double milliseconds;
} ClockSample;

/* The quickest of several readings is one that was not preempted. */
static ClockSample sample_clock(void)
{
    uint64_t quickest = UINT64_MAX;
    ClockSample best = { 0 };

    for (int i = 0; i < SAMPLE_TRIES; i++) {
        uint64_t before = __builtin_ia32_rdtsc();
        struct timespec now;
        uint64_t took;

        clock_gettime(CLOCK_MONOTONIC, &now);
        took = __builtin_ia32_rdtsc() - before;
        if (took < quickest) {
            quickest = took;
            best =
                (ClockSample){ before, now.tv_sec * 1e3 + now.tv_nsec / 1e6 };
        }
    }
    return best;
}

static double measure_khz(void)
{
    ClockSample start = sample_clock();
    ClockSample end;

    g_usleep(MEASURE_US);
    end = sample_clock();
    return (end.ticks - start.ticks) / (end.milliseconds - start.milliseconds);
}
#else
/* QEMU's counter has a different source on each kind of host. */
static double measure_khz(void)
{
    return 0;
}
#endif

char *accelerator_clock_argument(void)
{
    static double khz;

    if (khz == 0 && !accelerator_is_kvm()) {
        khz = measure_khz();
    }
    return khz > 0 ? g_strdup_printf("tsc_early_khz=%.0f", khz) : g_strdup("");
}
