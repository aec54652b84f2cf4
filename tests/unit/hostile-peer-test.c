/*
 * Peers that damage their rings or break the rendezvous protocol.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric-rig.h"
#include "hw/rdma/fabric/port.h"
#include "hw/rdma/recorder.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROGUE 3

/* A port that speaks the protocol by hand, and has a channel to end 2. */
typedef struct Rogue {
    RdmaConnection connection;
    RdmaChannel channel;
    RdmaChannel tap;
    unsigned recorded;
    Rig *rig;
    bool closed;
} Rogue;

static void ignore_wake(RdmaChannel *channel, bool hung_up)
{
}

static bool take_message(RdmaConnection *connection, const RdmaMessage *message)
{
    Rogue *rogue = RDMA_CONTAINER(connection, Rogue, connection);
    const RdmaPeerMessage *body = message->body;

    if (message->type == RDMA_MESSAGE_PEER && !rogue->channel.memory) {
        g_assert_cmpint(ftruncate(message->fds[0], 0), ==, -1);
        g_assert_true(rdma_channel_open(
            &rogue->channel, &rogue->rig->port_side.host, message, body->side,
            RDMA_PEER_RING_SIZE, ignore_wake));
    } else if (message->type == RDMA_MESSAGE_TAP) {
        g_assert_true(rdma_channel_open(
            &rogue->tap, &rogue->rig->port_side.host, message, RDMA_TAP_WRITER,
            RDMA_TAP_RING_SIZE, ignore_wake));
    }
    return true;
}

static void note_closed(RdmaConnection *connection, const char *problem)
{
    RDMA_CONTAINER(connection, Rogue, connection)->closed = true;
    rdma_connection_close(connection);
}

static const RdmaConnectionOps rogue_ops = { take_message, NULL, note_closed };

static void dial(Rig *rig, Rogue *rogue)
{
    int fd = rdma_socket_connect(rig->path, SOCK_SEQPACKET, "fabric", NULL);

    *rogue = (Rogue){ .rig = rig };
    g_assert_true(rdma_connection_open(&rogue->connection, &rig->port_side.host,
                                       fd, &rogue_ops, NULL));
}

/* Takes @memory. */
static void say_hello(Rogue *rogue, uint32_t version, int memory)
{
    RdmaHello hello = { .version = version,
                        .port_number = 1,
                        .node_guid = RIG_GUID(ROGUE),
                        .port_guid = RIG_GUID(ROGUE) + 1 };

    rdma_connection_send_message(
        &rogue->connection,
        &(RdmaMessage){
            RDMA_MESSAGE_HELLO, &hello, sizeof(hello), { memory }, 1 });
    close(memory);
    rig_settle(rogue->rig);
}

static int status_memory(void)
{
    return rdma_shared_new("test", sizeof(RdmaPortStatus), NULL);
}

static void join(Rig *rig, Rogue *rogue)
{
    dial(rig, rogue);
    say_hello(rogue, RDMA_PROTOCOL_VERSION, status_memory());
    rdma_connection_send(&rogue->connection, RDMA_MESSAGE_LINK,
                         &(RdmaLinkMessage){ .enabled = true },
                         sizeof(RdmaLinkMessage));
    rig_settle(rig);
    rig_activate(rig, ROGUE);
    end_send(rig->ends[2], ROGUE, 0, 0);
    g_assert_nonnull(rogue->channel.memory);
}

static void leave(Rogue *rogue)
{
    rdma_channel_close(&rogue->channel);
    rdma_channel_close(&rogue->tap);
    rdma_connection_close(&rogue->connection);
    rig_settle(rogue->rig);
}

static void wake_victim(Rogue *rogue)
{
    send(rogue->channel.watch.fd, "", 1, MSG_NOSIGNAL);
    rig_settle(rogue->rig);
}

static void assert_others_unharmed(Rig *rig)
{
    g_queue_clear_full(&rig->ends[2]->received, (GDestroyNotify)g_bytes_unref);
    end_send(rig->ends[1], 2, 42, 100);
    g_assert_cmpint(end_take(rig->ends[2]), ==, 42);
}

static void test_damaged_ring(Rig *rig)
{
    static const struct {
        uint64_t produced;
        uint32_t size;
    } cases[] = {
        { RDMA_PEER_RING_SIZE + 64, 8 },
        { UINT64_MAX, 8 },
        { 1, 0 },
        { 64, 57 },
        { RDMA_PEER_RING_SIZE, RDMA_LINK_MAX_PACKET + 1 },
        { RDMA_PEER_RING_SIZE, UINT32_MAX },
    };
    Rogue rogue;

    rig_bring_up(rig, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        join(rig, &rogue);
        ((RdmaRecordHeader *)rogue.channel.out.data)->size = cases[i].size;
        rogue.channel.out.control->produced = cases[i].produced;
        wake_victim(&rogue);
        rig_assert_reported(rig, "cut off its peer at switch port 3");
        g_assert_cmpuint(rig->ends[2]->received.length, ==, 0);
        assert_others_unharmed(rig);
        leave(&rogue);
    }
}

static void test_false_consumer(Rig *rig)
{
    unsigned sent = 0;
    Rogue rogue;

    rig_bring_up(rig, 2);
    join(rig, &rogue);
    rogue.channel.in.control->consumed = UINT64_C(1) << 40;
    while (end_try_send(rig->ends[2], ROGUE, 0, IB_MAX_MTU)) {
        g_assert_cmpuint(++sent, <, RDMA_PEER_RING_SIZE / IB_MAX_MTU);
    }
    /* Wake-ups without room do not stretch the lifetime. */
    rig_advance(rig, RDMA_HEAD_OF_QUEUE_LIFE - 1);
    rogue.channel.in.control->sender_waiting = 0;
    wake_victim(&rogue);
    rig_advance(rig, 1);
    g_assert_true(end_try_send(rig->ends[2], ROGUE, 0, IB_MAX_MTU));
    rig_assert_reported(rig, "head-of-queue lifetime");
    leave(&rogue);
}

/* The test would hang if a wake-up could block. */
static void test_unread_wake_ups(Rig *rig)
{
    Rogue rogue;

    rig_bring_up(rig, 2);
    join(rig, &rogue);
    g_assert_cmpint(fcntl(rogue.channel.watch.fd, F_SETFL, 0), ==, 0);
    for (unsigned i = 0; i < 5000; i++) {
        rogue.channel.in.control->receiver_asleep = 1;
        g_assert_true(end_try_send(rig->ends[2], ROGUE, i, 0));
    }
    assert_others_unharmed(rig);
    leave(&rogue);
}

static void test_bad_hello(Rig *rig)
{
    int unsealed = memfd_create("test", 0);
    Rogue rogue;

    g_assert_cmpint(ftruncate(unsealed, sizeof(RdmaPortStatus)), ==, 0);
    dial(rig, &rogue);
    say_hello(&rogue, RDMA_PROTOCOL_VERSION, unsealed);
    g_assert_true(rogue.closed);
    dial(rig, &rogue);
    say_hello(&rogue, RDMA_PROTOCOL_VERSION, rdma_shared_new("test", 1, NULL));
    g_assert_true(rogue.closed);
    rig_assert_reported(rig, "breaks the protocol");
    dial(rig, &rogue);
    say_hello(&rogue, RDMA_PROTOCOL_VERSION + 1, status_memory());
    g_assert_true(rogue.closed);
    rig_assert_reported(rig, "another version");
}

static void test_unread_answers(Rig *rig)
{
    RdmaRoute query = { .destination = 2 };
    Rogue rogue;

    rig_bring_up(rig, 2);
    join(rig, &rogue);
    for (unsigned i = 0; i < 10000 && !rig->reports->len; i++) {
        rdma_connection_send(&rogue.connection, RDMA_MESSAGE_QUERY, &query,
                             sizeof(query));
        rig_run(&rig->switch_side);
    }
    rig_assert_reported(rig, "it does not read its messages");
    assert_others_unharmed(rig);
    leave(&rogue);
}

/* Each message that waits for it keeps a channel's memory alive. */
static void test_unread_descriptors(Rig *rig)
{
    int memory = status_memory();
    RdmaMessage message = { .fds = { memory, memory }, .fd_count = 2 };
    Rogue sender = { .rig = rig };
    int fds[2];

    g_assert_true(rdma_socket_pair(SOCK_SEQPACKET, fds, NULL));
    g_assert_true(rdma_connection_open(&sender.connection, &rig->port_side.host,
                                       fds[0], &rogue_ops, NULL));
    while (!sender.connection.problem) {
        rdma_connection_send_message(&sender.connection, &message);
        g_assert_cmpuint(sender.connection.backlog.length, <=, 128);
    }
    g_assert_cmpstr(sender.connection.problem, ==,
                    "it does not read its messages");
    rig_settle(rig);
    g_assert_true(sender.closed);
    close(fds[1]);
    close(memory);
}

static int dial_pair(void *fds, GError **error)
{
    return rdma_socket_pair(SOCK_SEQPACKET, fds, error) ? ((int *)fds)[0] : -1;
}

static void test_bad_route(Rig *rig)
{
    RdmaFabricIdentity identity = rig_identity(ROGUE);
    RdmaRoute route = { .verdict = RDMA_ROUTE_UNKNOWN };
    RdmaMessage message = { .body = &route, .size = sizeof(route) };
    int fds[2];
    RdmaPort *port =
        rdma_port_join(&rig->port_side.host, dial_pair, fds, &identity, NULL);

    g_assert_true(rdma_port_learn_route(port, &message));
    route.peers[0] = RDMA_MAX_PEERS;
    g_assert_false(rdma_port_learn_route(port, &message));
    port->taps.capture->ops->free(port->taps.capture);
    close(fds[1]);
}

static void add_old_record(Rogue *rogue)
{
    g_assert_true(rdma_channel_fits(&rogue->tap, RDMA_RECORD_MAX));
    memset(rdma_channel_reserve(&rogue->tap, RDMA_RECORD_MAX), 0,
           sizeof(RdmaTapHeader));
    rdma_channel_commit(&rogue->tap, RDMA_RECORD_MAX, 0);
}

static void replace_record(void *opaque, const char *interface,
                           const RdmaCaptured *packet, uint64_t lost)
{
    Rogue *rogue = opaque;

    g_assert_cmpuint(rogue->recorded++, <=,
                     RDMA_TAP_RING_SIZE / RDMA_RECORD_MAX);
    add_old_record(rogue);
}

static void test_endless_capture(Rig *rig)
{
    static const RdmaRecorderOps ops = { .packet = replace_record };
    RdmaRecorder *recorder;
    Rogue rogue;

    rig_bring_up(rig, 2);
    join(rig, &rogue);
    rig_serve(rig);
    recorder = rdma_recorder_new(&rig->recorder_side.host, rig->path,
                                 RIG_GUID(ROGUE), &ops, &rogue, NULL);
    rig_stop_serving(rig);
    rig_settle(rig);
    add_old_record(&rogue);
    rdma_recorder_finish(recorder);
    g_assert_cmpuint(rogue.recorded, >, 1);
    leave(&rogue);
}

/* A well-formed SMP for the switch, with some of its bytes replaced. */
static size_t mangled_smp(uint8_t *packet, GRand *random)
{
    IbHeaders headers = { .vl = IB_VL_MANAGEMENT,
                          .dlid = IB_LID_PERMISSIVE,
                          .service = IB_SERVICE_UD,
                          .operation = IB_SEND_ONLY,
                          .payload_size = IB_MAD_SIZE };
    uint8_t *mad = ib_packet_build(&headers, packet);
    size_t size = ib_packet_size(&headers);

    mad_init(mad, IB_CLASS_DIRECTED, IB_METHOD_GET,
             g_rand_int_range(random, 0x10, 0x20),
             g_rand_int(random) >> g_rand_int_range(random, 0, 32));
    mad_direct(mad, g_rand_int_range(random, 0, 5));
    for (int i = g_rand_int_range(random, 0, 4); i; i--) {
        packet[g_rand_int_range(random, 0, IB_MAD_DATA)] = g_rand_int(random);
    }
    return size;
}

static void test_random_messages(Rig *rig)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint8_t body[IB_MAX_HEADERS + IB_MAD_SIZE] = { 0 };
    unsigned closures = 0;
    Rogue rogue;

    rig_bring_up(rig, 2);
    join(rig, &rogue);
    for (unsigned i = 0; i < 20000; i++) {
        size_t size = mangled_smp(body, random);
        unsigned type = RDMA_MESSAGE_PACKET;

        if (i % 100 == 0) {
            type = g_rand_int_range(random, 0, RDMA_MESSAGE_TAP + 2);
            size = g_rand_int_range(random, 0, size);
        }
        rdma_connection_send(&rogue.connection, type, body, size);
        rig_settle(rig);
        if (rogue.closed) {
            closures++;
            leave(&rogue);
            g_queue_clear_full(&rig->ends[1]->received,
                               (GDestroyNotify)g_bytes_unref);
            join(rig, &rogue);
        }
    }
    g_assert_cmpuint(closures, >, 100);
    assert_others_unharmed(rig);
    leave(&rogue);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add_test("/hostile-peer/damaged-ring", test_damaged_ring);
    rig_add_test("/hostile-peer/false-consumer", test_false_consumer);
    rig_add_test("/hostile-peer/unread-wake-ups", test_unread_wake_ups);
    rig_add_test("/hostile-peer/bad-hello", test_bad_hello);
    rig_add_test("/hostile-peer/unread-answers", test_unread_answers);
    rig_add_test("/hostile-peer/unread-descriptors", test_unread_descriptors);
    rig_add_test("/hostile-peer/bad-route", test_bad_route);
    rig_add_test("/hostile-peer/endless-capture", test_endless_capture);
    rig_add_test("/hostile-peer/random-messages", test_random_messages);
    return g_test_run();
}
