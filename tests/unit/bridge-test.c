/*
 * Adapters' Ethernet ports on the switch, among themselves and with a stream.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric-rig.h"
#include "hw/rdma/fabric/system.h"
#include "hw/rdma/frame.h"
#include "hw/rdma/roce.h"

#include <unistd.h>

#define STATIONS   3
#define STREAM_MAC 9
#define PAYLOAD    1024
#define FRAME_SIZE (14 + 40 + 12 + PAYLOAD + 4)

typedef struct Station {
    RdmaLinkClient client;
    RdmaLink *link;
    unsigned received;
    const char *fault; /* of the last frame, as RoCE sees it */
} Station;

typedef struct Record {
    uint32_t length; /* big-endian */
    uint8_t frame[FRAME_SIZE];
} __attribute__((packed)) Record;

static Station stations[STATIONS + 1];

static void receive(RdmaLinkClient *client, const uint8_t *frame, size_t size)
{
    Station *station = RDMA_CONTAINER(client, Station, client);
    IbPacket packet;

    station->received++;
    station->fault = roce_packet_parse(&packet, frame, size);
}

static void writable(RdmaLinkClient *client)
{
}

static void set_up(RdmaLinkClient *client, bool up)
{
}

static void join_stations(Rig *rig)
{
    rig_serve(rig);
    for (unsigned i = 1; i <= STATIONS; i++) {
        RdmaFabricIdentity identity = rig_identity(i);
        Station *station = &stations[i];

        identity.type = RDMA_LINK_ETHERNET;
        *station = (Station){
            .client = { receive, writable, set_up, NULL },
            .link = rdma_fabric_join(&rig->port_side.host, rig->path, &identity,
                                     NULL),
        };
        station->link->client = &station->client;
        station->link->ops->set_enabled(station->link, true);
    }
    rig_stop_serving(rig);
    rig_settle(rig);
}

static void free_stations(void)
{
    for (unsigned i = 1; i <= STATIONS; i++) {
        stations[i].link->ops->free(stations[i].link);
    }
}

static void build(uint8_t *frame, uint64_t from, uint64_t to)
{
    IbHeaders headers = {
        .framing = IB_FRAMING_ROCE_V1,
        .ethernet = { .destination = to, .source = from },
        .has_grh = true,
        .operation = IB_SEND_ONLY,
        .payload_size = PAYLOAD,
    };

    memset(ib_packet_build(&headers, frame), 1, PAYLOAD);
}

/* False if the link stays full. */
static bool transmit(Rig *rig, unsigned station, uint64_t from, uint64_t to)
{
    RdmaLink *link = stations[station].link;
    uint8_t *room = link->ops->reserve(link, to, FRAME_SIZE);

    if (!room) {
        rig_settle(rig);
        room = link->ops->reserve(link, to, FRAME_SIZE);
    }
    if (room) {
        build(room, from, to);
        link->ops->commit(link);
        link->ops->flush(link);
        rig_settle(rig);
    }
    return room;
}

static void assert_received(unsigned first, unsigned second, unsigned third)
{
    g_assert_cmpuint(stations[1].received, ==, first);
    g_assert_cmpuint(stations[2].received, ==, second);
    g_assert_cmpuint(stations[3].received, ==, third);
}

static void test_learning(Rig *rig)
{
    join_stations(rig);
    transmit(rig, 1, 1, 2);
    assert_received(0, 1, 1);
    transmit(rig, 2, 2, 1);
    transmit(rig, 1, 1, 2);
    assert_received(1, 2, 1);

    /* The address moves, and moves back. */
    transmit(rig, 3, 2, RDMA_MAC_BROADCAST);
    transmit(rig, 1, 1, 2);
    assert_received(2, 3, 2);
    transmit(rig, 2, 2, 1);
    transmit(rig, 1, 1, 2);
    assert_received(3, 4, 2);

    stations[2].link->ops->set_enabled(stations[2].link, false);
    rig_settle(rig);
    transmit(rig, 1, 1, 2);
    assert_received(3, 4, 3);
    free_stations();
}

static void test_stream(Rig *rig)
{
    g_autofree char *path = g_strconcat(rig->path, ".eth", NULL);
    int fd = rdma_socket_connect(path, SOCK_STREAM, "fabric", NULL);
    Record record = { .length = g_htonl(FRAME_SIZE) };
    uint8_t sealed[FRAME_SIZE];
    unsigned sent = 0;

    join_stations(rig);
    build(record.frame, STREAM_MAC, 1);
    g_assert_cmpint(write(fd, &record, sizeof(record)), ==, sizeof(record));
    rig_settle(rig);
    g_assert_cmpstr(stations[1].fault, ==, "its ICRC is wrong");
    roce_seal(record.frame, FRAME_SIZE);
    g_assert_cmpint(write(fd, &record, sizeof(record)), ==, sizeof(record));
    rig_settle(rig);
    g_assert_null(stations[1].fault);
    assert_received(2, 2, 2);

    /* A stream that is not read holds the port back, and loses nothing. */
    while (transmit(rig, 1, 1, STREAM_MAC)) {
        g_assert_cmpuint(++sent, <, 10000);
    }
    build(sealed, 1, STREAM_MAC);
    roce_seal(sealed, FRAME_SIZE);
    for (; sent; sent--) {
        rig_settle(rig);
        g_assert_cmpint(read(fd, &record, sizeof(record)), ==, sizeof(record));
        g_assert_cmpmem(record.frame, FRAME_SIZE, sealed, FRAME_SIZE);
    }
    assert_received(2, 2, 2);
    close(fd);
    free_stations();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add_test("/bridge/learning", test_learning);
    rig_add_test("/bridge/stream", test_stream);
    return g_test_run();
}
