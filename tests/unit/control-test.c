/*
 * The control socket with slow and hostile clients, trace filters and reasons.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/control.h"
#include "hw/rdma/fabric/system.h"
#include "toy-firmware.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct Fixture {
    RdmaHost host;
    int64_t now;
    RdmaControl control;
    char *folder;
    char *path;
    unsigned requests;
} Fixture;

static int64_t now(RdmaHost *host)
{
    return RDMA_CONTAINER(host, Fixture, host)->now;
}

static const RdmaHostOps host_ops = { .now = now };

/* Echoes the request, and subscribes if it has a filter. */
static json_t *handle(RdmaControl *control, RdmaSession *session,
                      json_t *request, GError **error)
{
    RDMA_CONTAINER(control, Fixture, control)->requests++;
    if (json_object_get(request, "filter")) {
        session->filter = rdma_trace_filter_new(
            rdma_json_member(request, "filter"), &toy_firmware, error);
    }
    return *error ? NULL : json_incref(request);
}

static void set_up(Fixture *f, const void *unused)
{
    f->folder = g_dir_make_tmp("control-XXXXXX", NULL);
    f->path = g_build_filename(f->folder, "socket", NULL);
    g_assert_true(rdma_host_init(&f->host, &host_ops, NULL));
    g_assert_true(
        rdma_control_open(&f->control, &f->host, f->path, handle, NULL));
}

static void tear_down(Fixture *f, const void *unused)
{
    rdma_control_close(&f->control, 0);
    rdma_host_destroy(&f->host);
    g_assert_cmpint(rmdir(f->folder), ==, 0);
    g_free(f->path);
    g_free(f->folder);
}

/* Runs the server until it has nothing to do; one that spins never gets there.
 */
static void settle(Fixture *f)
{
    for (int round = 0;; round++) {
        bool had_events;

        g_assert_cmpint(round, <, 100000);
        rdma_host_wait(&f->host, false);
        had_events = f->host.ready_count;
        if (rdma_host_dispatch(&f->host) && !had_events) {
            return;
        }
    }
}

static int join(Fixture *f)
{
    int fd = rdma_socket_connect(f->path, SOCK_STREAM, "adapter", NULL);

    g_assert_cmpint(fd, >=, 0);
    settle(f);
    return fd;
}

static void say(Fixture *f, int fd, const char *text)
{
    g_assert_cmpint(write(fd, text, strlen(text)), ==, strlen(text));
    settle(f);
}

/* All that the server has for the client. */
static char *hear(Fixture *f, int fd)
{
    GString *text = g_string_new(NULL);
    char buffer[64 * 1024];
    ssize_t count;

    while ((count = read(fd, buffer, sizeof(buffer))) > 0) {
        g_string_append_len(text, buffer, count);
        settle(f);
    }
    return g_string_free(text, false);
}

static void expect_text(Fixture *f, int fd, const char *pattern)
{
    g_autofree char *text = hear(f, fd);

    if (!g_pattern_match_simple(pattern, text)) {
        g_assert_cmpstr(text, ==, pattern);
    }
}

static void test_requests(Fixture *f, const void *unused)
{
    int fd = join(f);
    struct stat file;

    g_assert_cmpint(stat(f->path, &file), ==, 0);
    g_assert_cmpint(file.st_mode & (S_IRWXG | S_IRWXO), ==, 0);
    say(f, fd, "{\"a\"");
    expect_text(f, fd, "");
    say(f, fd, ":1}\r\n\n{\"b\":2}\n");
    expect_text(f, fd, "{\"a\":1}\n{\"b\":2}\n");
    say(f, fd, "[1]\nnonsense\xff\n{\"c\":3}");
    shutdown(fd, SHUT_WR);
    settle(f);
    expect_text(f, fd,
                "{\"error\":\"a request is*}\n{\"error\"*}\n{\"c\":3}\n");
    g_assert_cmpuint(f->control.clients.length, ==, 0);
    close(fd);
}

static void test_endless_line(Fixture *f, const void *unused)
{
    g_autofree char *piece = g_strnfill(RDMA_CONTROL_MAX_REQUEST / 2, '[');
    int fd = join(f);

    for (int i = 0; i < 3; i++) {
        say(f, fd, piece);
    }
    g_assert_cmpuint(f->control.clients.length, ==, 0);
    expect_text(f, fd, "{\"error\":\"the request is longer than*");
    close(fd);
}

static void test_client_that_never_reads(Fixture *f, const void *unused)
{
    g_autofree char *padding = g_strnfill(1000, 'x');
    g_autofree char *request = g_strdup_printf("{\"a\":\"%s\"}\n", padding);
    g_autofree char *replies = NULL;
    int deaf = join(f);
    int other = join(f);
    unsigned sent = 0;

    while (write(deaf, request, strlen(request)) > 0) {
        settle(f);
        g_assert_cmpuint(++sent, <, 100000);
    }
    g_assert_cmpuint(f->requests, <, sent);
    say(f, other, "{}\n");
    expect_text(f, other, "{}\n");
    replies = hear(f, deaf);
    g_assert_cmpuint(strlen(replies), ==, sent * strlen(request));

    while (write(deaf, request, strlen(request)) > 0) {
        settle(f);
    }
    close(deaf);
    close(other);
    settle(f);
    g_assert_cmpuint(f->control.clients.length, ==, 0);
}

static void test_too_many_clients(Fixture *f, const void *unused)
{
    int fds[RDMA_CONTROL_MAX_CLIENTS + 1];

    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        fds[i] = join(f);
    }
    expect_text(f, fds[RDMA_CONTROL_MAX_CLIENTS], "*too many*");
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        close(fds[i]);
    }
    settle(f);
    g_assert_cmpuint(f->control.clients.length, ==, 0);
}

static void publish(Fixture *f, RdmaTraceKind kind, uint32_t qpn, int serial)
{
    json_t *record =
        rdma_control_begin(&f->control, &(RdmaTopic){ kind, qpn, "SEND" });

    if (record) {
        json_object_set_new(record, "serial", json_integer(serial));
        rdma_control_publish(&f->control, record);
    }
}

static void pass_time(Fixture *f)
{
    f->now += RDMA_SECOND;
    settle(f);
}

static void test_subscriptions(Fixture *f, const void *unused)
{
    int fd = join(f);

    g_assert_cmpuint(f->control.traced, ==, 0);
    say(f, fd, "{\"filter\":\"cqe qp=7\"}\n");
    g_assert_cmpuint(f->control.traced, ==, RDMA_TRACE_CQE);
    publish(f, RDMA_TRACE_CQE, 6, 1);
    publish(f, RDMA_TRACE_CQE, 7, 2);
    pass_time(f);
    rdma_control_close(&f->control, 0);
    expect_text(f, fd,
                "{\"filter\":\"cqe qp=7\"}\n"
                "{\"time\":0,\"kind\":\"cqe\",\"name\":\"SEND\",\"qp\":\"0x7\","
                "\"serial\":2}\n"
                "{\"time\":1000000000,\"kind\":\"tick\"}\n"
                "{\"time\":1000000000,\"kind\":\"end\"}\n");
    g_assert_cmpuint(f->control.traced, ==, 0);
    close(fd);
}

/* Every record arrives in order or is counted, in the place where it was. */
static void test_losses_are_counted(Fixture *f, const void *unused)
{
    enum {
        RECORDS = 200000
    };
    g_autoptr(GString) all = g_string_new(NULL);
    int fd = join(f);
    int next = 0;
    int lost = 0;

    say(f, fd, "{\"filter\":\"\"}\n");
    for (int i = 0; i < RECORDS; i++) {
        publish(f, RDMA_TRACE_WQE, 1, i);
        if ((i + 1) % (RECORDS / 2) == 0) {
            g_autofree char *text = (settle(f), hear(f, fd));

            g_assert_cmpuint(strlen(text), <, RDMA_CONTROL_MAX_BACKLOG + 1024);
            g_string_append(all, text);
        }
    }
    pass_time(f);
    {
        g_autofree char *rest = hear(f, fd);

        g_string_append(all, rest);
    }
    for (char *line = strtok(all->str, "\n"); line; line = strtok(NULL, "\n")) {
        g_autoptr(json_t) record = json_loads(line, 0, NULL);
        json_t *serial = json_object_get(record, "serial");
        int count = json_integer_value(json_object_get(record, "count"));

        g_assert_nonnull(record);
        if (serial) {
            g_assert_cmpint(json_integer_value(serial), ==, next++);
        }
        next += count;
        lost += count;
    }
    g_assert_cmpint(next, ==, RECORDS);
    g_assert_cmpint(lost, >, 0);
    close(fd);
}

static void test_filters(void)
{
    static const RdmaTopic topics[] = {
        { RDMA_TRACE_COMMAND, 5, "QUERY_QP" },
        { RDMA_TRACE_COMMAND, RDMA_NO_QP, "CONFIGURE" },
        { RDMA_TRACE_WQE, 5, "SEND" },
        { RDMA_TRACE_CQE, 6, "SEND" },
        { RDMA_TRACE_INTERRUPT, RDMA_NO_QP, "intx" },
    };
    static const char *const cases[][2] = {
        { "", "xxxxx" },
        { "Commands", "xx..." },
        { "wqe,cqe", "..xx." },
        { "command=*_qp", "x...." },
        { "command=CONFIGURE:interrupt", ".x..x" },
        { "qp=5", "x.x.." },
        { "qp=5 qp=0x6 cqe", "...x." },
    };
    static const char *const wrong[] = { "cqe,bogus", "command=NOPE", "qp=x",
                                         "s" };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(RdmaTraceFilter) filter =
            rdma_trace_filter_new(cases[i][0], &toy_firmware, NULL);
        char passed[G_N_ELEMENTS(topics) + 1] = "";

        for (size_t n = 0; n < G_N_ELEMENTS(topics); n++) {
            passed[n] =
                rdma_trace_filter_passes(filter, &topics[n]) ? 'x' : '.';
        }
        g_assert_cmpstr(passed, ==, cases[i][1]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GError) error = NULL;

        g_assert_null(rdma_trace_filter_new(wrong[i], &toy_firmware, &error));
        g_assert_nonnull(strstr(error->message, i ? wrong[i] : "'bogus'"));
    }
}

static void test_drops_displace_no_error(void)
{
    RdmaReasons reasons = { 0 };
    const RdmaReport error = { RDMA_REPORT_ERROR, .text = "it broke" };
    g_autoptr(json_t) rows = json_array();
    const json_t *first;

    rdma_reasons_add(&reasons, 1, &error);
    rdma_reasons_add(&reasons, 2, &error);
    for (int i = 3; i < 1000; i++) {
        g_autofree char *text = g_strdup_printf("drop %d", i);

        rdma_reasons_add(&reasons, i,
                         &(RdmaReport){ RDMA_REPORT_DROP, .text = text });
    }
    rdma_reasons_list(&reasons, 0, rows);
    first = json_array_get(rows, 0);
    g_assert_cmpuint(json_array_size(rows), ==, RDMA_REASONS_KEPT + 1);
    g_assert_cmpstr(rdma_json_member(first, "text"), ==, "it broke");
    g_assert_cmpint(json_integer_value(json_object_get(first, "count")), ==, 2);
    g_assert_cmpstr(
        rdma_json_member(json_array_get(rows, RDMA_REASONS_KEPT), "text"), ==,
        "drop 999");
    rdma_reasons_clear(&reasons);
}

static void add(const char *name, void (*test)(Fixture *, const void *))
{
    g_test_add(name, Fixture, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("/control/requests", test_requests);
    add("/control/endless-line", test_endless_line);
    add("/control/client-that-never-reads", test_client_that_never_reads);
    add("/control/too-many-clients", test_too_many_clients);
    add("/control/subscriptions", test_subscriptions);
    add("/control/losses-are-counted", test_losses_are_counted);
    g_test_add_func("/trace/filters", test_filters);
    g_test_add_func("/reasons/drops-displace-no-error",
                    test_drops_displace_no_error);
    return g_test_run();
}
