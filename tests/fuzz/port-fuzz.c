/*
 * A fabric port whose switch and peers do anything, while its adapter sends.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rogue.h"
#include "hw/rdma/fabric/port.h"
#include "tests/unit/fabric-rig.h"

#define PEERS 4
/* Filling a ring takes long, so an input may do it only so often. */
#define MAX_FLOODS 2

typedef struct Scene {
    Rig *rig;
    Rogue far_end;
    RdmaPort *port;
    RdmaLink *link;
    RdmaLinkClient client;
    unsigned floods;
} Scene;

static void receive(RdmaLinkClient *client, const uint8_t *packet, size_t size)
{
    g_assert_cmpuint(size, <=, RDMA_LINK_MAX_PACKET);
    FUZZ_GOAL(size == RDMA_LINK_MAX_PACKET && !packet[size - 1]);
}

static void writable(RdmaLinkClient *client)
{
}

static void set_up(RdmaLinkClient *client, bool up)
{
}

static int dial(void *opaque, GError **error)
{
    Scene *scene = opaque;
    int fds[2];

    g_assert_true(rdma_socket_pair(SOCK_SEQPACKET, fds, NULL));
    rogue_connect(&scene->far_end, &scene->rig->switch_side.host, fds[0]);
    return fds[1];
}

static void say(Scene *scene, uint32_t type, const void *body, size_t size,
                FuzzInput *input)
{
    rogue_send(&scene->far_end,
               (RdmaMessage){ .type = type, .body = body, .size = size },
               input);
}

static void offer_channel(Scene *scene, bool tap, FuzzInput *input)
{
    RdmaPeerMessage peer = { .peer = (1 + fuzz_below(input, PEERS)) % PEERS };
    RdmaTapMessage tap_body = { .inbound_too = peer.peer % 2 };
    RdmaMessage sides[2];

    g_assert_true(rdma_channel_create(
        tap ? RDMA_TAP_RING_SIZE : RDMA_PEER_RING_SIZE, sides, NULL));
    sides[0].type = sides[1].type = tap ? RDMA_MESSAGE_TAP : RDMA_MESSAGE_PEER;
    sides[0].body = tap ? (void *)&tap_body : &peer;
    sides[0].size = tap ? sizeof(tap_body) : sizeof(peer);
    rogue_open_channel(&scene->far_end, &scene->rig->switch_side.host,
                       &sides[1], 1);
    rogue_send(&scene->far_end, sides[0], input);
    rdma_channel_close_descriptors(sides);
}

static void offer_route(Scene *scene, FuzzInput *input)
{
    RdmaRoute route = { .destination = fuzz_below(input, PEERS),
                        .generation = scene->port->status->generation };

    route.verdict = fuzz_below(input, RDMA_ROUTE_VERDICTS);
    route.peer_count = (1 + fuzz_below(input, PEERS)) % PEERS;
    for (unsigned i = 0; i < PEERS; i++) {
        route.peers[i] = fuzz_around(input, (i + 1) % PEERS, 1);
    }
    say(scene, RDMA_MESSAGE_ROUTE, &route, sizeof(route), input);
}

static void transmit(Scene *scene, bool floods, FuzzInput *input)
{
    const RdmaLinkOps *ops = scene->link->ops;
    unsigned choice = fuzz_below(input, PEERS + 1);
    uint64_t destination = choice == PEERS ? RDMA_TO_SWITCH : choice;
    size_t size = floods ? RDMA_LINK_MAX_PACKET : 1 + fuzz_number(input, 1);
    unsigned count = floods ? RDMA_PEER_RING_SIZE / size + 100 : 1;
    bool corrupts = fuzz_below(input, 2);
    uint8_t *room;

    while (count-- && (room = ops->reserve(scene->link, destination, size))) {
        memset(room, size, MIN(size, RDMA_CACHE_LINE));
        room[size - 1] = 0;
        (corrupts ? ops->commit_corrupt : ops->commit)(scene->link);
    }
    ops->flush(scene->link);
    FUZZ_GOAL(scene->link->counters->send_waits);
}

static void act(Scene *scene, FuzzInput *input)
{
    static const int64_t times[] = { RDMA_NAP, RDMA_SECOND,
                                     RDMA_HEAD_OF_QUEUE_LIFE };
    RdmaConnection *connection = &scene->far_end.connection;
    unsigned choice = fuzz_number(input, 1);
    RdmaLinkMessage state = { .enabled = choice & 16 };

    switch (choice % 16) {
    case 0 ... 3:
        rogue_touch_ring(&scene->far_end, input);
        break;
    case 4 ... 5:
        transmit(scene, choice & 16 && scene->floods++ < MAX_FLOODS, input);
        break;
    case 6:
        offer_channel(scene, choice & 16, input);
        break;
    case 7 ... 8:
        offer_route(scene, input);
        break;
    case 9:
        say(scene, RDMA_MESSAGE_LINK, &state, sizeof(state), input);
        break;
    case 10:
        say(scene, fuzz_below(input, RDMA_MESSAGE_SOURCE + 1), "no", 2, input);
        break;
    case 11:
        scene->link->ops->set_enabled(scene->link, state.enabled);
        break;
    case 12:
        scene->port->status->generation++;
        break;
    case 13:
        if (rdma_connection_is_open(connection)) {
            rdma_connection_pause(connection, choice & 16);
        }
        break;
    case 14:
        rogue_close(&scene->far_end);
        break;
    default:
        rig_advance(scene->rig, FUZZ_PICK(input, times));
    }
    if (!(choice & 128)) {
        rig_settle(scene->rig);
    }
}

static void play(Rig *rig, void *opaque)
{
    FuzzInput *input = opaque;
    RdmaFabricIdentity identity = rig_identity(1);
    Scene scene = { .rig = rig,
                    .client = { receive, writable, set_up, receive } };

    identity.type = fuzz_below(input, RDMA_LINK_ETHERNET + 1);
    scene.port =
        rdma_port_join(&rig->port_side.host, dial, &scene, &identity, NULL);
    scene.link = scene.port->taps.capture;
    scene.link->client = &scene.client;
    scene.link->ops->set_enabled(scene.link, true);
    say(&scene, RDMA_MESSAGE_WELCOME, NULL, 0, &(FuzzInput){});
    say(&scene, RDMA_MESSAGE_LINK, &(RdmaLinkMessage){ .enabled = true },
        sizeof(RdmaLinkMessage), &(FuzzInput){});
    offer_channel(&scene, false, &(FuzzInput){});
    offer_route(&scene, &(FuzzInput){});
    rig_settle(rig);
    while (input->size) {
        act(&scene, input);
    }
    FUZZ_GOAL(strstr(rig->reports->str, "cut off its peer"));
    scene.link->ops->free(scene.link);
    rogue_close(&scene.far_end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rig_play(play, &(FuzzInput){ data, size });
    return 0;
}
