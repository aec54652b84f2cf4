/*
 * The data path between ports: routes, rings, back-pressure, and peers that
 * leave.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric-rig.h"
#include "hw/rdma/fabric/protocol.h"

#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define GROUP (IB_LID_MULTICAST + 3)

static void test_routes(Rig *rig)
{
    End *sender;

    rig_bring_up(rig, 4);
    sender = rig->ends[2];
    g_assert_false(end_try_send(sender, 3, 0, 1));
    end_send(sender, 3, 0, 1);
    g_assert_cmpint(end_take(rig->ends[3]), ==, 0);

    /* Known routes need no switch. */
    g_assert_true(end_try_send(sender, 3, 1, 1));
    rig_run(&rig->port_side);
    g_assert_cmpint(end_take(rig->ends[3]), ==, 1);

    end_send(sender, 9, 2, 1);
    rig_assert_reported(rig, "24 bytes for LID 0x9: the switch has no route");
    g_assert_cmpuint(sender->link->counters->send_discards, ==, 1);
    rig_set_route(rig, 9, 3);
    end_send(sender, 9, 3, 1);
    g_assert_cmpint(end_take(rig->ends[3]), ==, 3);
    rig_set_route(rig, 9, 4);
    end_send(sender, 9, 4, 1);
    g_assert_cmpint(end_take(rig->ends[4]), ==, 4);
    end_send(sender, 2, 5, 1);
    g_assert_cmpint(end_take(sender), ==, 5);
    g_assert_cmpint(end_take(rig->ends[3]), ==, -1);
}

static void test_inactive(Rig *rig)
{
    End *late;

    rig_bring_up(rig, 2);
    late = rig_add_end(rig, 3, NULL);
    rig_set_route(rig, 3, 3);
    end_send(late, 2, 0, 0);
    rig_assert_reported(rig, "no subnet manager has activated this link");
    end_send(rig->ends[2], 3, 0, 0);
    rig_assert_reported(rig, "the link to it is not active");
    rig_activate(rig, 3);
    end_send(rig->ends[2], 3, 1, 0);
    g_assert_cmpint(end_take(late), ==, 1);
    ib_port_set_open(rig->ends[2]->port, false);
    end_send(rig->ends[2], 3, 2, 0);
    rig_assert_reported(rig, "the link is down");
    g_assert_cmpint(end_take(late), ==, -1);
}

static void test_multicast(Rig *rig)
{
    rig_bring_up(rig, 5);
    rig_set_group(rig, GROUP, 1 << 2 | 1 << 3 | 1 << 4);
    end_send(rig->ends[2], 3, 0, 8);
    end_send(rig->ends[2], GROUP, 1, 100);
    g_assert_true(end_try_send(rig->ends[2], 3, 2, 8));
    g_assert_true(end_try_send(rig->ends[2], GROUP, 3, IB_MAX_MTU));
    g_assert_true(end_try_send(rig->ends[2], 3, 4, 8));
    rig_settle(rig);
    for (int psn = 0; psn <= 4; psn++) {
        g_assert_cmpint(end_take(rig->ends[3]), ==, psn);
    }
    g_assert_cmpint(end_take(rig->ends[4]), ==, 1);
    g_assert_cmpint(end_take(rig->ends[4]), ==, 3);
    g_assert_cmpint(end_take(rig->ends[2]), ==, -1);
    g_assert_cmpint(end_take(rig->ends[5]), ==, -1);
    g_assert_cmpuint(rig->ends[2]->link->counters->sent_multicast, ==, 2);
    g_assert_cmpuint(rig->ends[3]->link->counters->received_multicast, ==, 2);
}

/* Sends numbered packets until the link is full; returns the next number. */
static int fill_ring(End *end, uint16_t dlid, int psn)
{
    while (end_try_send(end, dlid, psn, psn * 613U % (IB_MAX_MTU + 1))) {
        psn++;
    }
    return psn;
}

/* Enough rounds for the ring to wrap, and for wake-ups to fill a socket. */
static void test_back_pressure(Rig *rig)
{
    End *sender;
    int received = 0;
    int sent = 1;

    rig_bring_up(rig, 3);
    sender = rig->ends[2];
    end_send(sender, 3, 0, 0);
    for (unsigned round = 0; round < 1000; round++) {
        unsigned calls = sender->writable_calls;
        bool fill = round % 50 == 0;

        if (fill) {
            sent = fill_ring(sender, 3, sent);
        } else {
            g_assert_true(end_try_send(sender, 3, sent++, round));
        }
        rig_settle(rig);
        g_assert_cmpuint(sender->writable_calls, ==, calls + fill);
        while (received < sent) {
            g_assert_cmpint(end_take(rig->ends[3]), ==, received++);
        }
    }
    g_assert_cmpuint(sender->link->counters->send_discards, ==, 0);
    g_assert_cmpuint(sender->link->counters->send_waits, >=, 20);
}

/* End 4 lives on the switch's host, so that it can be left stopped. */
static End *add_stoppable(Rig *rig)
{
    RdmaFabricIdentity identity = rig_identity(4);

    rig_bring_up(rig, 3);
    rig_add_end(rig, 4, rdma_switch_join(rig->sw, &identity, NULL));
    rig_activate(rig, 4);
    rig_set_group(rig, GROUP, 1 << 3 | 1 << 4);
    end_send(rig->ends[2], GROUP, 0, 0);
    end_send(rig->ends[2], 3, 1, 0);
    end_send(rig->ends[2], 4, 1, 0);
    for (int psn = 0; psn < 2; psn++) {
        g_assert_cmpint(end_take(rig->ends[3]), ==, psn);
        g_assert_cmpint(end_take(rig->ends[4]), ==, psn);
    }
    return rig->ends[4];
}

static void test_head_of_queue(Rig *rig)
{
    End *stopped = add_stoppable(rig);
    End *sender = rig->ends[2];
    int sent = fill_ring(sender, 4, 0);
    unsigned calls = sender->writable_calls;

    g_assert_true(end_try_send(sender, 3, 7, IB_MAX_MTU));
    g_assert_false(end_try_send(sender, GROUP, 8, IB_MAX_MTU));
    rig->now += RDMA_HEAD_OF_QUEUE_LIFE - 1;
    rig_run(&rig->port_side);
    g_assert_cmpuint(sender->writable_calls, ==, calls);
    rig->now++;
    rig_run(&rig->port_side);
    g_assert_cmpuint(sender->writable_calls, ==, calls + 1);

    g_assert_true(end_try_send(sender, 4, 0, IB_MAX_MTU));
    g_assert_true(end_try_send(sender, GROUP, 8, IB_MAX_MTU));
    rig_assert_reported(rig, "LID 0x4: the receiver took nothing");
    g_assert_cmpuint(sender->link->counters->send_discards, ==, 2);

    /* Once the ring moves, nothing is lost any more. */
    rig_settle(rig);
    g_assert_cmpint(end_take(rig->ends[3]), ==, 7);
    g_assert_cmpint(end_take(rig->ends[3]), ==, 8);
    sent = fill_ring(sender, 4, sent);
    rig_settle(rig);
    for (int psn = 0; psn < sent; psn++) {
        g_assert_cmpint(end_take(stopped), ==, psn);
    }
    g_assert_cmpuint(sender->link->counters->send_discards, ==, 2);
}

/* The sender refills the ring each time before it hears that there was room. */
static void test_ring_kept_full(Rig *rig)
{
    End *receiver = add_stoppable(rig);
    End *sender = rig->ends[2];
    int sent = 0;

    for (unsigned round = 0; round < 4; round++) {
        rig_run(&rig->switch_side);
        sent = fill_ring(sender, 4, sent);
        rig->now += RDMA_HEAD_OF_QUEUE_LIFE - 1;
        rig_run(&rig->port_side);
        g_assert_false(end_try_send(sender, 4, 0, IB_MAX_MTU));
    }
    rig_advance(rig, RDMA_MS);
    for (int psn = 0; psn < sent; psn++) {
        g_assert_cmpint(end_take(receiver), ==, psn);
    }
}

static void test_silent_switch(Rig *rig)
{
    rig_bring_up(rig, 2);
    g_assert_false(end_try_send(rig->ends[2], 1, 0, 0));
    rig->now += RDMA_HEAD_OF_QUEUE_LIFE;
    rig_run(&rig->port_side);
    g_assert_true(end_try_send(rig->ends[2], 1, 0, 0));
    rig_assert_reported(rig, "the switch has stopped answering");
    rig_settle(rig);
    end_send(rig->ends[2], 1, 1, 0);
    g_assert_cmpint(end_take(rig->ends[1]), ==, 1);
}

static void test_peer_death(Rig *rig)
{
    End *survivor;
    unsigned calls;

    add_stoppable(rig);
    survivor = rig->ends[2];
    end_send(rig->ends[4], 2, 0, 0);
    g_assert_true(end_try_send(rig->ends[4], 2, 1, 99));
    fill_ring(survivor, 4, 0);
    calls = survivor->writable_calls;
    rig_remove_end(rig, 4);
    rig_run(&rig->port_side);
    g_assert_cmpuint(survivor->writable_calls, ==, calls + 1);
    g_assert_cmpint(end_take(survivor), ==, 0);
    g_assert_cmpint(end_take(survivor), ==, 1);
    g_assert_true(end_try_send(survivor, 4, 0, 0));
    rig_assert_reported(rig, "the receiver has left the fabric");

    rig_add_end(rig, 4, NULL);
    rig_activate(rig, 4);
    end_send(survivor, 4, 5, 10);
    g_assert_cmpint(end_take(rig->ends[4]), ==, 5);
}

static void test_switch_restart(Rig *rig)
{
    rig_bring_up(rig, 2);
    end_send(rig->ends[1], 2, 0, 0);
    rig_stop_switch(rig);
    rig_settle(rig);
    rig_assert_reported(rig, "port 1 lost the fabric");
    g_assert_cmpint(rig->ends[2]->port->state, ==, IB_PORT_DOWN);
    rig_advance(rig, RDMA_SECOND);
    g_assert_cmpstr(rig->reports->str, ==, "");

    rig_remove_end(rig, 2);
    rig_start_switch(rig);
    rig_advance(rig, RDMA_SECOND);
    rig_assert_reported(rig, "port 1 rejoined the fabric");
    rig_bring_up(rig, 2);
    end_send(rig->ends[1], 2, 1, 0);
    g_assert_cmpint(end_take(rig->ends[2]), ==, 1);
}

static void test_idle(Rig *rig)
{
    rig_bring_up(rig, 2);
    end_send(rig->ends[1], 2, 0, 0);
    rig_advance(rig, 10 * RDMA_SECOND);
    g_assert_cmpint(rdma_host_next_deadline(&rig->port_side.host), ==,
                    RDMA_NEVER);
    g_assert_cmpint(rdma_host_next_deadline(&rig->switch_side.host), ==,
                    RDMA_NEVER);
}

typedef struct Watcher {
    RdmaWatch watch;
    struct Watcher *other;
    int replacement;
    unsigned calls;
} Watcher;

/* Gives the other's descriptor number to a socket on which nothing happens. */
static void replace_other(RdmaWatch *watch, uint32_t events)
{
    Watcher *watcher = RDMA_CONTAINER(watch, Watcher, watch);
    RdmaWatch *other = &watcher->other->watch;

    watcher->calls++;
    rdma_watch_stop(other);
    g_assert_no_errno(dup2(watcher->replacement, other->fd));
    g_assert_true(rdma_watch_start(other, watch->host, other->fd, EPOLLIN,
                                   replace_other));
}

/* Or a peer that comes back would be taken for the one that has hung up. */
static void test_reused_descriptor(Rig *rig)
{
    RdmaHost *host = &rig->port_side.host;
    Watcher watchers[2];
    int quiet[2];

    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, quiet));
    for (unsigned i = 0; i < 2; i++) {
        watchers[i] =
            (Watcher){ .other = &watchers[!i], .replacement = quiet[0] };
        g_assert_true(rdma_watch_start(&watchers[i].watch, host, eventfd(1, 0),
                                       EPOLLIN, replace_other));
    }
    rdma_host_wait(host, false);
    rdma_host_dispatch(host);
    g_assert_cmpuint(watchers[0].calls + watchers[1].calls, ==, 1);
    for (unsigned i = 0; i < 2; i++) {
        rdma_watch_stop(&watchers[i].watch);
        close(watchers[i].watch.fd);
        close(quiet[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add_test("/port/routes", test_routes);
    rig_add_test("/port/inactive", test_inactive);
    rig_add_test("/port/multicast", test_multicast);
    rig_add_test("/port/back-pressure", test_back_pressure);
    rig_add_test("/port/head-of-queue", test_head_of_queue);
    rig_add_test("/port/ring-kept-full", test_ring_kept_full);
    rig_add_test("/port/silent-switch", test_silent_switch);
    rig_add_test("/port/peer-death", test_peer_death);
    rig_add_test("/port/reused-descriptor", test_reused_descriptor);
    rig_add_test("/port/switch-restart", test_switch_restart);
    rig_add_test("/port/idle", test_idle);
    return g_test_run();
}
