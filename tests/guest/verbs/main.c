/*
 * rdmasim-verbs: runs verbs tests against a second copy of itself.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fnmatch.h>
#include <getopt.h>
#include <sys/wait.h>

#include "device.h"

static const char usage[] =
    "Usage: rdmasim-verbs [OPTION]... PATTERN...\n"
    "Runs the tests that match a PATTERN, such as 'data/rc/*', and prints "
    "TAP.\n"
    "Start it twice with the same patterns, once with --connect.\n\n"
    "  --connect HOST       be the requester; the responder runs on HOST\n"
    "  --tcp-port PORT      where the two sides meet (default 18600)\n"
    "  --device NAME        the adapter (default: the first)\n"
    "  --port N             its port (default 1)\n"
    "  --address IP         that port's IPv4 address; for RoCE, multicast\n"
    "                       and --cm\n"
    "  --cm                 connect through rdma_cm, as on iWARP always\n"
    "  --down               the port is down, as without its Ethernet driver\n"
    "  --vendor-error S=V   completions with status S must carry V\n"
    "  --gid-index N        use this GID instead of that of the address\n"
    "  --max-inline N       the most bytes that a request can hold\n"
    "  --quirk NAME         expect this departure from the usual; repeatable\n"
    "  --list               only print the names of the tests\n";

static const Test *const test_lists[] = {
    data_tests,      order_tests,   datagram_tests,     state_tests,
    error_tests,     speed_tests,   key_tests,          queue_tests,
    migration_tests, ipoib_tests,   raw_tests,          fault_tests,
    iwarp_tests,     address_tests, raw_checksum_tests,
};

Options options = {
    .port = 1, .tcp_port = "18600", .gid_index = -1, .max_inline = UINT32_MAX
};

static const char *const quirk_names[QUIRK_COUNT] = {
    [NO_STATE_EVENTS] = "no-state-events",
    [NO_CQ_EVENT] = "no-cq-event",
    [NO_SQE] = "no-sqe",
    [REFUSAL_IS_EIO] = "refusal-is-eio",
    [QUERIES_LEAST_MTU] = "queries-least-mtu",
    [CRASHES_FLUSHING_SRQ] = "crashes-flushing-srq",
    [FAILS_QPS_FIRST] = "fails-qps-first",
};

static bool list_only;

[[noreturn]] static void refuse(const char *problem, const char *text)
{
    fprintf(stderr, "rdmasim-verbs: %s%s; see --help\n", problem, text);
    exit(EXIT_FAILURE);
}

static unsigned long parse_number(const char *text, char end,
                                  unsigned long limit)
{
    char *rest;
    unsigned long value = strtoul(text, &rest, 0);

    if (rest == text || *rest != end || value > limit) {
        refuse("bad value ", text);
    }
    return value;
}

static void parse_vendor_error(const char *text)
{
    unsigned long status = parse_number(text, '=', IBV_WC_GENERAL_ERR);

    options.vendor_errors[status] =
        parse_number(strchr(text, '=') + 1, '\0', UINT32_MAX);
}

static void parse_quirk(const char *name)
{
    for (Quirk quirk = 0; quirk < QUIRK_COUNT; quirk++) {
        if (strcmp(name, quirk_names[quirk]) == 0) {
            options.quirks[quirk] = true;
            return;
        }
    }
    refuse("unknown quirk ", name);
}

static void parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        { "connect", required_argument, NULL, 'c' },
        { "tcp-port", required_argument, NULL, 't' },
        { "device", required_argument, NULL, 'd' },
        { "port", required_argument, NULL, 'p' },
        { "address", required_argument, NULL, 'a' },
        { "cm", no_argument, NULL, 'm' },
        { "down", no_argument, NULL, 'n' },
        { "vendor-error", required_argument, NULL, 'v' },
        { "gid-index", required_argument, NULL, 'g' },
        { "max-inline", required_argument, NULL, 'i' },
        { "quirk", required_argument, NULL, 'q' },
        { "list", no_argument, NULL, 'l' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };

    for (;;) {
        switch (getopt_long(argc, argv, "", known, NULL)) {
        case -1:
            return;
        case 'c':
            options.peer_host = optarg;
            break;
        case 't':
            options.tcp_port = optarg;
            break;
        case 'd':
            options.device = optarg;
            break;
        case 'p':
            options.port = parse_number(optarg, '\0', UINT8_MAX);
            break;
        case 'a':
            options.address = optarg;
            break;
        case 'm':
            options.use_cm = true;
            break;
        case 'n':
            options.port_is_down = true;
            break;
        case 'v':
            parse_vendor_error(optarg);
            break;
        case 'g':
            options.gid_index = (int)parse_number(optarg, '\0', UINT8_MAX);
            break;
        case 'i':
            options.max_inline = parse_number(optarg, '\0', UINT32_MAX);
            break;
        case 'q':
            parse_quirk(optarg);
            break;
        case 'l':
            list_only = true;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        default:
            exit(EXIT_FAILURE);
        }
    }
}

static bool matches(const Test *test, char **patterns)
{
    while (*patterns && fnmatch(*patterns, test->name, 0) != 0) {
        patterns++;
    }
    return *patterns != NULL;
}

/* A test owns its process, whose end frees all that the test created. */
static int run_in_child(const Test *test)
{
    pid_t child = fork();
    int status;

    CHECK(child >= 0);
    if (child == 0) {
        peer_connect();
        device_open();
        test->run(test);
        peer_barrier();
        exit(EXIT_SUCCESS);
    }
    CHECK(waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status)) {
        printf("# %s\n", strsignal(WTERMSIG(status)));
        return EXIT_FAILURE;
    }
    return WEXITSTATUS(status);
}

/* The responder is silent unless it fails. */
static bool run_and_report(const Test *test, int number)
{
    int status = run_in_child(test);

    if (status != EXIT_SUCCESS && status != EXIT_SKIP) {
        printf("not ok %d - %s\n", number, test->name);
        return false;
    }
    if (is_requester() && status == EXIT_SKIP) {
        printf("ok %d - %s # SKIP needs %s\n", number, test->name,
               missing_feature());
    } else if (is_requester()) {
        printf("ok %d - %s\n", number, test->name);
    }
    return true;
}

int main(int argc, char **argv)
{
    bool good = true;
    int count = 0;

    setlinebuf(stdout);
    parse_options(argc, argv);
    harness_init();
    if (!is_requester() && !list_only) {
        peer_listen();
    }
    for (size_t i = 0; i < ARRAY_SIZE(test_lists); i++) {
        for (const Test *test = test_lists[i]; test->name; test++) {
            if (!matches(test, argv + optind)) {
                continue;
            }
            count++;
            if (list_only) {
                puts(test->name);
            } else {
                good &= run_and_report(test, count);
            }
        }
    }
    if (count == 0) {
        refuse("no test matches", "");
    }
    if (is_requester()) {
        printf("1..%d\n", count);
    }
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
