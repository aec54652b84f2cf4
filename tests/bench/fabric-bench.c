/*
 * Measures the bare data path between two ports on two threads: each payload is
 * copied once into the ring and once out of it, with no engine or guest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/port.h"
#include "hw/rdma/switch/internal.h"

#include <time.h>

#define MESSAGE_PACKETS 16
#define HEADERS_SIZE    (ib_lrh_size + ib_bth_size)
#define STREAM_PACKETS  (MESSAGE_PACKETS * 30000)
#define ROUND_TRIPS     20000

/* Side n has LID n + 1. Side 0 also runs the switch. */
typedef struct Side {
    RdmaHost host;
    RdmaLink *link;
    RdmaLinkClient client;
    RdmaTask sender;
    uint16_t peer_lid;
    bool echo; /* each packet that arrives makes it send one */
    size_t payload;
    unsigned to_send;
    unsigned to_receive;
    alignas(IB_MAX_MTU) uint8_t message[MESSAGE_PACKETS][IB_MAX_MTU];
} Side;

static Side sides[2];

static int64_t now(RdmaHost *host)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * RDMA_SECOND + time.tv_nsec;
}

static void report(RdmaHost *host, const RdmaReport *what)
{
    g_error("%s", what->text);
}

static void send_message(RdmaTask *task)
{
    Side *side = RDMA_CONTAINER(task, Side, sender);
    RdmaLink *link = side->link;
    uint8_t *room = NULL;

    for (unsigned i = 0; i < MESSAGE_PACKETS && side->to_send; i++) {
        room = link->ops->reserve(link, side->peer_lid,
                                  HEADERS_SIZE + side->payload);
        if (!room) {
            break;
        }
        memset(room, 0, HEADERS_SIZE);
        memcpy(room + HEADERS_SIZE, side->message[i], side->payload);
        link->ops->commit(link);
        side->to_send--;
    }
    link->ops->flush(link);
    if (room && side->to_send) {
        rdma_task_schedule(task);
    }
}

static void receive(RdmaLinkClient *client, const uint8_t *packet, size_t size)
{
    Side *side = RDMA_CONTAINER(client, Side, client);

    memcpy(side->message[--side->to_receive % MESSAGE_PACKETS],
           packet + HEADERS_SIZE, size - HEADERS_SIZE);
    if (side->echo && (side->to_receive || side == &sides[1])) {
        side->to_send++;
        rdma_task_schedule(&side->sender);
    }
}

static void writable(RdmaLinkClient *client)
{
    rdma_task_schedule(&RDMA_CONTAINER(client, Side, client)->sender);
}

static void set_up(RdmaLinkClient *client, bool up)
{
}

static void *run_side(void *opaque)
{
    Side *side = opaque;

    rdma_task_schedule(&side->sender);
    for (;;) {
        bool idle = rdma_host_dispatch(&side->host);

        if (!side->to_send && !side->to_receive) {
            return NULL;
        }
        rdma_host_wait(&side->host, idle);
    }
}

/* In seconds. */
static double run(size_t payload, unsigned packets, bool echo)
{
    int64_t start = now(NULL);
    GThread *thread;

    for (unsigned i = 0; i < 2; i++) {
        sides[i].payload = payload;
        sides[i].echo = echo;
    }
    sides[0].to_send = echo ? 1 : packets;
    sides[0].to_receive = echo ? packets : 0;
    sides[1].to_receive = packets;
    thread = g_thread_new("receiver", run_side, &sides[1]);
    run_side(&sides[0]);
    g_thread_join(thread);
    return (double)(now(NULL) - start) / RDMA_SECOND;
}

static void settle(void)
{
    for (unsigned i = 0; i < 20; i++) {
        rdma_host_wait(&sides[i % 2].host, false);
        rdma_host_dispatch(&sides[i % 2].host);
    }
}

/* Plugs both sides in, and does a subnet manager's work by hand. */
static void connect_sides(RdmaSwitch *sw)
{
    for (unsigned i = 0; i < 2; i++) {
        RdmaFabricIdentity identity = { RDMA_LINK_INFINIBAND, i + 1, 1, i + 1 };
        Side *side = &sides[i];

        side->link =
            rdma_port_join(&side->host, switch_dial, sw, &identity, NULL)
                ->taps.capture;
        side->client = (RdmaLinkClient){ receive, writable, set_up, NULL };
        side->link->client = &side->client;
        side->link->ops->set_enabled(side->link, true);
        side->peer_lid = 2 - i;
        rdma_task_init(&side->sender, &side->host, send_message);
        settle();
        sw->ports[i + 1].ib->state = IB_PORT_ACTIVE;
        sw->linear[i + 1] = i + 1;
    }
    sw->linear_top = 2;
}

int main(void)
{
    static const RdmaHostOps ops = { .now = now, .report = report };

    rdma_host_init(&sides[0].host, &ops, NULL);
    rdma_host_init(&sides[1].host, &ops, NULL);
    connect_sides(rdma_switch_new(&sides[0].host));
    run(IB_MAX_MTU, MESSAGE_PACKETS * 100, false);
    printf("64 KiB messages  %6.1f GB/s\n",
           1e-9 * STREAM_PACKETS * IB_MAX_MTU /
               run(IB_MAX_MTU, STREAM_PACKETS, false));
    printf("64-byte packets  %6.1f million/s\n",
           1e-6 * STREAM_PACKETS / run(64, STREAM_PACKETS, false));
    printf("wake-up latency  %6.1f us\n",
           1e6 * run(4, ROUND_TRIPS, true) / (2 * ROUND_TRIPS));
    return 0;
}
