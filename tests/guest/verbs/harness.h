/*
 * What every verbs test uses: options, checks and the link to the peer.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef VERBS_HARNESS_H
#define VERBS_HARNESS_H

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <infiniband/verbs.h>

/* The macro calls a function that rdma-core 26, the last with nes, lacks. */
#undef ibv_reg_mr

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define KIB               1024
#define MIB               (1024 * KIB)

enum {
    EXIT_SKIP = 77,
    /* Generous, since it only decides how soon a failure is reported. */
    PATIENCE_SECONDS = 30,
};

/* Where an adapter or its driver departs from what most do. */
typedef enum Quirk {
    NO_STATE_EVENTS,      /* for a first packet, and for a drained queue */
    NO_CQ_EVENT,          /* an overrun shows only on the QPs */
    NO_SQE,               /* a failed datagram stops the whole QP */
    REFUSAL_IS_EIO,       /* also when resources run out */
    QUERIES_LEAST_MTU,    /* whatever the QP's is */
    CRASHES_FLUSHING_SRQ, /* polling the CQ of a failed QP that has an SRQ */
    FAILS_QPS_FIRST,      /* before it tells of a fatal error */
    QUIRK_COUNT,
} Quirk;

typedef struct Options {
    const char *device;
    uint8_t port;
    const char *peer_host; /* NULL on the side that listens */
    const char *tcp_port;
    const char *address; /* this side's IPv4 address on the adapter */
    bool use_cm;
    bool port_is_down;
    int gid_index; /* -1 to find it by the address */
    uint32_t max_inline;
    bool quirks[QUIRK_COUNT];
    uint32_t vendor_errors[IBV_WC_GENERAL_ERR + 1]; /* 0: not checked */
} Options;

extern Options options;

/* Both sides run the same function, and part ways by is_requester(). */
typedef struct Test {
    const char *name;
    void (*run)(const struct Test *test);
    enum ibv_qp_type transport;
    enum ibv_wr_opcode opcode;
    int variant;
} Test;

/* Each list ends with an empty entry. */
extern const Test data_tests[];
extern const Test order_tests[];
extern const Test datagram_tests[];
extern const Test address_tests[];
extern const Test state_tests[];
extern const Test error_tests[];
extern const Test raw_tests[];
extern const Test raw_checksum_tests[];
extern const Test fault_tests[];
extern const Test speed_tests[];
extern const Test key_tests[];
extern const Test queue_tests[];
extern const Test migration_tests[];
extern const Test ipoib_tests[];
extern const Test iwarp_tests[];

[[noreturn]] void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void check_equal_at(const char *file, int line, const char *what,
                    uint64_t actual, uint64_t expected);
void check_call_at(const char *file, int line, const char *call, int result);

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition)                                                       \
    ((condition) ? (void)0 : FAIL("not true: %s (errno %d)", #condition, errno))
#define CHECK_EQUAL(actual, expected)                                          \
    check_equal_at(__FILE__, __LINE__, #actual, actual, expected)
/* For calls that return 0, or else an errno value or -1. */
#define CHECK_CALL(call) check_call_at(__FILE__, __LINE__, #call, call)

/* Says what the test is doing now, for the message of a later failure. */
void set_context(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Skips the test on both sides unless both have the feature. */
void require(bool present, const char *feature);
const char *missing_feature(void);
void harness_init(void);

/* Runs rdmasim-inject. @number follows @fault unless it is 0. */
void inject(const char *fault, uint32_t number);

double now_seconds(void);
/* Gives something that must not happen the time to happen. */
void settle(void);

bool is_requester(void);
void peer_listen(void);
void peer_connect(void);
/* Replaces @data with what the peer passed to its own call. */
void peer_swap(void *data, size_t size);
void peer_barrier(void);

#endif
