/*
 * Checks, skips and time.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdarg.h>
#include <sys/mman.h>
#include <time.h>

#include "harness.h"

enum {
    TEXT_SIZE = 160,
    SETTLE_MICROSECONDS = 100 * 1000,
};

static char context[TEXT_SIZE];
/* Shared with the process that runs the test. */
static char *skip_reason;

void harness_init(void)
{
    skip_reason = mmap(NULL, TEXT_SIZE, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(skip_reason != MAP_FAILED);
}

void set_context(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(context, sizeof(context), format, arguments);
    va_end(arguments);
}

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;

    printf("# %s, %s:%d: ", is_requester() ? "requester" : "responder",
           basename(file), line);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf(*context ? " (%s)\n" : "%s\n", context);
    exit(EXIT_FAILURE);
}

void check_equal_at(const char *file, int line, const char *what,
                    uint64_t actual, uint64_t expected)
{
    if (actual != expected) {
        fail_at(file, line, "%s is %#llx, not %#llx", what,
                (unsigned long long)actual, (unsigned long long)expected);
    }
}

void check_call_at(const char *file, int line, const char *call, int result)
{
    if (result != 0) {
        fail_at(file, line, "%s: %s", call,
                strerror(result > 0 ? result : errno));
    }
}

void require(bool present, const char *feature)
{
    bool peer_has_it = present;

    peer_swap(&peer_has_it, sizeof(peer_has_it));
    if (!present || !peer_has_it) {
        snprintf(skip_reason, TEXT_SIZE, "%s", feature);
        exit(EXIT_SKIP);
    }
}

const char *missing_feature(void)
{
    return skip_reason;
}

void inject(const char *fault, uint32_t number)
{
    char command[128];

    snprintf(command, sizeof(command), "rdmasim-inject %s%.0u >/dev/null",
             fault, number);
    /* NOLINTNEXTLINE(bugprone-command-processor): our own fixed commands */
    CHECK_EQUAL(system(command), 0);
}

double now_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

void settle(void)
{
    usleep(SETTLE_MICROSECONDS);
}
