/*
 * Three QEMUs on a fabric, while one of them or the switch is killed, stopped
 * and restarted under traffic.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx4-driver.h"
#include "qemu/units.h"
#include "tool.h"

#define QPC(name) mlx4_qp_context.name

#define BURST       (DRIVER_WQ_SIZE - 1)
#define SLOT_SIZE   (128 * KiB)
#define BURST_SIZE  (BURST * SLOT_SIZE)
#define SOURCE_SIZE (BURST_SIZE + MACHINE_PAGE)
#define ACK_4_MS    10 /* which the adapter raises to its least time-out */
#define PATIENT     7
#define IMPATIENT   0

/* Each is also the LID. All data goes to the observer, which is never hit. */
typedef enum Role {
    OBSERVER = 1,
    BYSTANDER,
    VICTIM,
    ROLE_END,
} Role;

typedef struct Node {
    Driver *driver;
    Region source;
} Node;

/* The observer reads from the peer, or the peer writes to the observer. */
typedef struct Stream {
    Role peer;
    MellanoxSendOpcode opcode;
    Region sink;
    Ring cq; /* the requester's */
    Queue near;
    Queue far;
    uint32_t offset; /* in the source; it differs from burst to burst */
} Stream;

enum {
    FROM_BYSTANDER,
    READ_FROM_VICTIM,
    WRITTEN_BY_VICTIM,
    STREAMS
};

static char *folder;
static GPid switch_pid;
static uint8_t routes[ROLE_END];
static Node nodes[ROLE_END];
/* What each node's source holds. No byte is 0, as the sinks' are at first. */
static uint8_t patterns[ROLE_END][SOURCE_SIZE];
static Stream streams[STREAMS] = {
    [FROM_BYSTANDER] = { .peer = BYSTANDER, .opcode = MELLANOX_WQE_WRITE },
    [READ_FROM_VICTIM] = { .peer = VICTIM, .opcode = MELLANOX_WQE_READ },
    [WRITTEN_BY_VICTIM] = { .peer = VICTIM, .opcode = MELLANOX_WQE_WRITE },
};

static Machine *machine_of(Role role)
{
    return &nodes[role].driver->hca.machine;
}

static bool is_read(const Stream *stream)
{
    return stream->opcode == MELLANOX_WQE_READ;
}

static Driver *requester_of(const Stream *stream)
{
    return nodes[is_read(stream) ? OBSERVER : stream->peer].driver;
}

static void add_region(Driver *driver, Region *region, size_t size)
{
    mlx4_describe_region(driver, region, size);
    g_assert_cmphex(mlx4_enable_region(driver, region), ==, MELLANOX_OK);
}

static void add_stream_end(Role role, Stream *stream)
{
    Driver *driver = nodes[role].driver;
    Queue *qp = role == OBSERVER ? &stream->near : &stream->far;

    mlx4_describe_qp(driver, qp, MELLANOX_SERVICE_RC);
    if (driver == requester_of(stream)) {
        mlx4_create_cq(driver, &stream->cq, DRIVER_LOG_WQ_SIZE + 1);
        rdma_set(qp->context, QPC(send_cqn), stream->cq.number);
    }
    if (role == OBSERVER) {
        add_region(driver, &stream->sink, BURST_SIZE);
    }
}

/* A node keeps its GUID when it is restarted. */
static void start_node(Role role)
{
    g_autofree char *properties = g_strdup_printf(
        ",fabric=%s/fabric,guid=0x%u00,caps-off=port-events", folder, role);
    Node *node = &nodes[role];

    node->driver = mlx4_new(properties);
    add_region(node->driver, &node->source, SOURCE_SIZE);
    qtest_bufwrite(machine_of(role)->qts, node->source.start, patterns[role],
                   SOURCE_SIZE);
    for (Stream *stream = streams; stream < streams + STREAMS; stream++) {
        if (role == OBSERVER || role == stream->peer) {
            add_stream_end(role, stream);
        }
    }
}

static void activate_from(Role first)
{
    for (Role role = first; role < ROLE_END; role++) {
        routes[role] = mlx4_activate_port(nodes[role].driver, 1, role);
    }
    mlx4_set_routes(nodes[VICTIM].driver, routes, VICTIM);
}

static void restart_qp(Role role, Queue *qp, Role peer, const Queue *other,
                       uint32_t psn, unsigned retries)
{
    Driver *driver = nodes[role].driver;

    RUN(&driver->hca, 2RST_QP, .modifier = qp->number);
    qtest_memset(machine_of(role)->qts, qp->send_address, 0xff,
                 (size_t)DRIVER_WQ_SIZE * DRIVER_SEND_STRIDE);
    qp->sent = 0;
    rdma_set(qp->context, QPC(dlid), peer);
    rdma_set(qp->context, QPC(remote_qpn), other->number);
    rdma_set(qp->context, QPC(send_psn), psn);
    rdma_set(qp->context, QPC(receive_psn), psn);
    rdma_set(qp->context, QPC(ack_timeout), ACK_4_MS);
    rdma_set(qp->context, QPC(retry_count), retries);
    mlx4_start_qp(driver, qp, NULL);
}

/* New PSNs lie just ahead of the old, whose packets may still be in a ring. */
static void reconnect(Stream *stream, unsigned retries)
{
    uint32_t psn = rdma_get(stream->near.context, QPC(send_psn)) + MiB;

    restart_qp(OBSERVER, &stream->near, stream->peer, &stream->far, psn,
               retries);
    restart_qp(stream->peer, &stream->far, OBSERVER, &stream->near, psn,
               retries);
    while (mlx4_poll(requester_of(stream), &stream->cq)) {
    }
}

static Queue *requesting_qp(Stream *stream)
{
    return is_read(stream) ? &stream->near : &stream->far;
}

static void prepare_burst(Stream *stream)
{
    const Region *source = &nodes[stream->peer].source;
    const Region *sink = &stream->sink;

    stream->offset = (stream->offset + 1) % MACHINE_PAGE;
    qtest_memset(machine_of(OBSERVER)->qts, sink->start, 0, BURST_SIZE);
    for (size_t at = 0; at < BURST_SIZE; at += SLOT_SIZE) {
        uint64_t from = source->start + stream->offset + at;
        Wqe wqe = mlx4_wqe(stream->opcode);

        if (is_read(stream)) {
            wqe_add_remote(&wqe, source->key, from);
            wqe_add_data(&wqe, sink->key, sink->start + at, SLOT_SIZE);
        } else {
            wqe_add_remote(&wqe, sink->key, sink->start + at);
            wqe_add_data(&wqe, source->key, from, SLOT_SIZE);
        }
        mlx4_write_send(requester_of(stream), requesting_qp(stream), wqe);
    }
}

static void launch(Stream *stream)
{
    mlx4_ring_send(requester_of(stream), requesting_qp(stream)->number,
                   DRIVER_UAR);
}

/* The first @whole slots are right. Any other byte is right or untouched. */
static void check_sink(const Stream *stream, unsigned whole)
{
    const uint8_t *wanted = patterns[stream->peer] + stream->offset;
    g_autofree uint8_t *found = g_malloc(BURST_SIZE);
    size_t size = whole * SLOT_SIZE;

    qtest_bufread(machine_of(OBSERVER)->qts, stream->sink.start, found,
                  BURST_SIZE);
    g_assert_cmpmem(found, size, wanted, size);
    for (size_t at = size; at < BURST_SIZE; at++) {
        g_assert_true(!found[at] || found[at] == wanted[at]);
    }
}

/* True if all succeeded. If not, a retry error came, and then only flushes. */
static bool finish_burst(Stream *stream)
{
    unsigned whole = 0;

    for (unsigned i = 0; i < BURST; i++) {
        const uint8_t *cqe = stream->cq.entry;

        WAIT_FOR(mlx4_poll(requester_of(stream), &stream->cq));
        if (whole == i && rdma_get(cqe, mlx4_cqe.opcode) == stream->opcode) {
            whole++;
        } else {
            ASSERT_FIELD(cqe, mlx4_cqe.syndrome,
                         whole == i ? MELLANOX_RETRY_EXC_ERR
                                    : MELLANOX_WR_FLUSH_ERR);
        }
    }
    if (whole && whole < BURST) {
        g_test_message("a burst was cut after %u requests", whole);
    }
    check_sink(stream, whole);
    return whole == BURST;
}

static bool run_burst(Stream *stream)
{
    prepare_burst(stream);
    launch(stream);
    return finish_burst(stream);
}

/* The burst under way may have been quick enough, but the next cannot be. */
static void expect_retry_error(Stream *stream)
{
    g_assert_false(finish_burst(stream) && run_burst(stream));
}

/* The one under way, and another. */
static void expect_flow(Stream *stream)
{
    g_assert_true(finish_burst(stream));
    g_assert_true(run_burst(stream));
}

static void start_traffic(void)
{
    for (Stream *stream = streams; stream < streams + STREAMS; stream++) {
        prepare_burst(stream);
    }
    for (Stream *stream = streams; stream < streams + STREAMS; stream++) {
        launch(stream);
    }
}

/* A stream that is to fail anyway need not wait long for that. */
static void doom_from(Stream *first)
{
    for (Stream *stream = first; stream < streams + STREAMS; stream++) {
        reconnect(stream, IMPATIENT);
    }
    start_traffic();
}

static void check_rejoined_from(Stream *first)
{
    for (Stream *stream = first; stream < streams + STREAMS; stream++) {
        reconnect(stream, PATIENT);
        g_assert_true(run_burst(stream));
    }
}

static void freeze(pid_t pid)
{
    kill(pid, SIGSTOP);
    g_assert_cmpint(waitpid(pid, NULL, WUNTRACED), ==, pid);
}

static void kill_peer(void)
{
    doom_from(&streams[READ_FROM_VICTIM]);
    machine_kill(machine_of(VICTIM));
    g_free(nodes[VICTIM].driver);
    expect_flow(&streams[FROM_BYSTANDER]);
    expect_retry_error(&streams[READ_FROM_VICTIM]);
    check_sink(&streams[WRITTEN_BY_VICTIM], 0);

    start_node(VICTIM);
    activate_from(VICTIM);
    check_rejoined_from(&streams[READ_FROM_VICTIM]);
}

static void stop_peer(void)
{
    pid_t pid = qtest_pid(machine_of(VICTIM)->qts);

    doom_from(&streams[READ_FROM_VICTIM]);
    freeze(pid);
    expect_flow(&streams[FROM_BYSTANDER]);
    expect_retry_error(&streams[READ_FROM_VICTIM]);

    kill(pid, SIGCONT);
    finish_burst(&streams[WRITTEN_BY_VICTIM]);
    check_rejoined_from(&streams[READ_FROM_VICTIM]);
}

static void kill_switch(void)
{
    doom_from(streams);
    tool_end(switch_pid, SIGKILL);
    for (Role role = OBSERVER; role < ROLE_END; role++) {
        const uint8_t *eqe =
            mlx4_expect_event(nodes[role].driver, MELLANOX_EVENT_PORT_CHANGE);

        ASSERT_FIELD(eqe, mellanox_port_eqe.subtype, MELLANOX_PORT_DOWN);
    }
    for (Stream *stream = streams; stream < streams + STREAMS; stream++) {
        expect_retry_error(stream);
    }

    switch_pid = tool_start(folder, "fabric fabric");
    activate_from(OBSERVER);
    for (Role role = OBSERVER; role < ROLE_END; role++) {
        machine_ignore_log(machine_of(role));
    }
    check_rejoined_from(streams);
}

/* Data skips the switch, so known routes go on working. */
static void stop_switch(void)
{
    start_traffic();
    freeze(switch_pid);
    for (Stream *stream = streams; stream < streams + STREAMS; stream++) {
        expect_flow(stream);
    }
    kill(switch_pid, SIGCONT);
}

static void test_outages(void)
{
    static void (*const outages[])(void) = { kill_peer, stop_peer, kill_switch,
                                             stop_switch };

    folder = g_dir_make_tmp("rdmasim-qtest-XXXXXX", NULL);
    switch_pid = tool_start(folder, "fabric fabric");
    for (Role role = OBSERVER; role < ROLE_END; role++) {
        for (size_t at = 0; at < SOURCE_SIZE; at++) {
            patterns[role][at] = g_test_rand_int_range(1, UINT8_MAX + 1);
        }
        start_node(role);
    }
    activate_from(OBSERVER);
    check_rejoined_from(streams);
    for (unsigned round = 0; round < (g_test_slow() ? 100 : 4); round++) {
        g_test_message("round %u", round + 1);
        outages[round % ARRAY_SIZE(outages)]();
    }
    for (Role role = OBSERVER; role < ROLE_END; role++) {
        machine_ignore_log(machine_of(role));
        mlx4_free(nodes[role].driver);
    }
    tool_end(switch_pid, SIGTERM);
    rmdir(folder);
    g_free(folder);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fabric/outages", test_outages);
    return g_test_run();
}
