/*
 * The Ethernet switch, as QEMU's stream netdevs use it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric-rig.h"
#include "hw/rdma/fabric/system.h"

#include <errno.h>

#define CLIENTS   3
#define BROADCAST 0xff
#define BIG       1500

typedef struct Frame {
    uint32_t length; /* big-endian */
    uint8_t destination[6];
    uint8_t source[6];
    uint32_t number;
    uint8_t rest[BIG - 16];
} Frame;

static int clients[CLIENTS];

static Frame frame_of(unsigned from, unsigned to, uint32_t number)
{
    Frame frame = { .length = g_htonl(BIG), .number = number };

    memset(frame.source, 2 * from, sizeof(frame.source));
    memset(frame.destination, to == BROADCAST ? to : 2 * to,
           sizeof(frame.destination));
    memset(frame.rest, number, sizeof(frame.rest));
    return frame;
}

static bool try_send(unsigned from, unsigned to, uint32_t number)
{
    Frame frame = frame_of(from, to, number);
    ssize_t size = send(clients[from], &frame, sizeof(frame), 0);

    g_assert_true(size == sizeof(frame) || (size < 0 && errno == EAGAIN));
    return size > 0;
}

/* The next frame's number, or -1. */
static int take(Rig *rig, unsigned client)
{
    Frame frame;

    if (recv(clients[client], &frame, sizeof(frame), MSG_PEEK) !=
        sizeof(frame)) {
        rig_settle(rig);
    }
    if (recv(clients[client], &frame, sizeof(frame), MSG_PEEK) !=
        sizeof(frame)) {
        return -1;
    }
    recv(clients[client], &frame, sizeof(frame), 0);
    g_assert_cmpuint(g_ntohl(frame.length), ==, BIG);
    g_assert_cmpuint(frame.rest[sizeof(frame.rest) - 1], ==,
                     (uint8_t)frame.number);
    return frame.number;
}

/* Each client broadcasts once, so that the switch knows them all. */
static void connect_clients(Rig *rig)
{
    g_autofree char *path = g_strconcat(rig->path, ".eth", NULL);

    for (unsigned i = 0; i < CLIENTS; i++) {
        clients[i] = rdma_socket_connect(path, SOCK_STREAM, "switch", NULL);
    }
    rig_settle(rig);
    for (unsigned from = 0; from < CLIENTS; from++) {
        g_assert_true(try_send(from, BROADCAST, 5));
        for (unsigned to = 0; to < CLIENTS; to++) {
            g_assert_cmpint(take(rig, to), ==, to == from ? -1 : 5);
        }
    }
}

static void close_clients(void)
{
    for (unsigned i = 0; i < CLIENTS; i++) {
        rdma_close(&clients[i]);
    }
}

static void test_learning(Rig *rig)
{
    Frame frame = frame_of(0, 1, 1);

    connect_clients(rig);
    for (size_t i = 0; i < sizeof(frame); i++) {
        g_assert_cmpint(send(clients[0], (char *)&frame + i, 1, 0), ==, 1);
        rig_settle(rig);
    }
    g_assert_cmpint(take(rig, 1), ==, 1);
    g_assert_cmpint(take(rig, 2), ==, -1);

    /* An address is forgotten with its client. */
    rdma_close(&clients[1]);
    rig_settle(rig);
    g_assert_true(try_send(0, 1, 2));
    g_assert_cmpint(take(rig, 2), ==, 2);
    close_clients();
}

/* Returns how many frames went in before the switch held the sender back. */
static int send_until_held(Rig *rig, int number)
{
    int before;

    do {
        before = number;
        while (try_send(0, 1, number)) {
            number++;
        }
        rig_settle(rig);
    } while (number > before);
    return number;
}

static void test_slow_client(Rig *rig)
{
    int received = 0;
    int sent = 0;

    connect_clients(rig);
    for (unsigned round = 0; round < 20; round++) {
        sent = send_until_held(rig, sent);
        rig_advance(rig, 400 * RDMA_MS);
        for (unsigned i = 0; i < 300; i++) {
            g_assert_cmpint(take(rig, 1), ==, received++);
        }
    }
    /* What a sender wrote before it left still arrives. */
    sent = send_until_held(rig, sent);
    rdma_close(&clients[0]);
    while (received < sent) {
        g_assert_cmpint(take(rig, 1), ==, received++);
    }
    g_assert_cmpstr(rig->reports->str, ==, "");
    close_clients();
}

static void test_stuck_client(Rig *rig)
{
    connect_clients(rig);
    send_until_held(rig, 0);
    g_assert_true(try_send(2, 0, 7));
    g_assert_cmpint(take(rig, 0), ==, 7);

    rig_advance(rig, RDMA_SECOND);
    for (unsigned i = 0; i < 2000; i++) {
        g_assert_true(try_send(0, 1, i));
        g_assert_true(try_send(0, BROADCAST, i));
        g_assert_cmpint(take(rig, 2), ==, i);
    }
    rig_assert_reported(rig, "dropped an Ethernet frame of 1500 bytes");
    close_clients();
}

static void test_bad_lengths(Rig *rig)
{
    const uint32_t empty = 0;
    const uint32_t huge = UINT32_MAX;
    char byte;

    connect_clients(rig);
    send(clients[0], &empty, sizeof(empty), 0);
    g_assert_true(try_send(0, 1, 1));
    g_assert_cmpint(take(rig, 1), ==, 1);
    rig_assert_reported(rig, "of only 0 bytes");
    send(clients[0], &huge, sizeof(huge), 0);
    rig_settle(rig);
    rig_assert_reported(rig, "frame of 4294967295 bytes");
    g_assert_cmpint(recv(clients[0], &byte, 1, 0), ==, 0);
    close_clients();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add_test("/ethernet/learning", test_learning);
    rig_add_test("/ethernet/slow-client", test_slow_client);
    rig_add_test("/ethernet/stuck-client", test_stuck_client);
    rig_add_test("/ethernet/bad-lengths", test_bad_lengths);
    return g_test_run();
}
