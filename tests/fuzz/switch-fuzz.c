/*
 * A switch with two honest ports and a capture, and clients on both of its
 * sockets that do anything. The honest ports' agents get their MADs too.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rogue.h"
#include "hw/rdma/frame.h"
#include "hw/rdma/recorder.h"
#include "tests/unit/fabric-rig.h"

#include <unistd.h>

#define HONEST      2
#define ROGUES      2
#define FIRST_ROGUE (HONEST + 1)
#define MACS        4
#define GROUP_MAC   UINT64_C(0xffffffffffff)
#define BIG_FRAME   (64 * 1024)
#define FLOOD       40 /* big frames, which overfill a stream's queue */

typedef struct Scene {
    Rig *rig;
    Rogue rogues[ROGUES];
    int streams[ROGUES];
    RdmaRecorder *recorder;
    RdmaPcapng *writer;
    bool managed; /* a rogue may have acted as the subnet manager */
    bool flooded;
} Scene;

static void record(void *opaque, const char *interface,
                   const RdmaCaptured *packet, uint64_t lost)
{
    rdma_pcapng_write(((Scene *)opaque)->writer, interface, packet, lost);
    FUZZ_GOAL(packet->type == RDMA_LINK_ETHERNET);
}

static void ignore(void *opaque)
{
}

static void take_trap(void *opaque, IbPort *port, const uint8_t *mad)
{
    g_assert_cmpuint(rdma_get(mad, ib_mad.method), ==, IB_METHOD_TRAP);
}

static void start_capture(Scene *scene)
{
    static const RdmaRecorderOps ops = { record, ignore, ignore };
    Rig *rig = scene->rig;

    rig_serve(rig);
    scene->recorder = rdma_recorder_new(&rig->recorder_side.host, rig->path, 0,
                                        &ops, scene, NULL);
    rig_stop_serving(rig);
    g_assert_nonnull(scene->recorder);
}

static void say(Scene *scene, Rogue *rogue, uint32_t type, const void *body,
                size_t size, FuzzInput *input)
{
    RdmaMessage message = { .type = type, .body = body, .size = size };

    scene->managed |= size > IB_MAD_SIZE;
    rogue_send(rogue, message, input);
}

static void dial(Scene *scene, Rogue *rogue)
{
    rogue_connect(
        rogue, &scene->rig->port_side.host,
        rdma_socket_connect(scene->rig->path, SOCK_SEQPACKET, "fabric", NULL));
}

static void join(Scene *scene, Rogue *rogue, RdmaLinkType type,
                 FuzzInput *input)
{
    RdmaFabricIdentity self =
        rig_identity(FIRST_ROGUE + (rogue - scene->rogues));
    RdmaHello hello = { RDMA_PROTOCOL_VERSION, type, self.port_number,
                        self.node_guid, self.port_guid };
    int status = rdma_shared_new("status", sizeof(RdmaPortStatus), NULL);

    dial(scene, rogue);
    rogue_send(rogue,
               (RdmaMessage){
                   RDMA_MESSAGE_HELLO, &hello, sizeof(hello), { status }, 1 },
               input);
    close(status);
    say(scene, rogue, RDMA_MESSAGE_LINK, &(RdmaLinkMessage){ .enabled = true },
        sizeof(RdmaLinkMessage), input);
}

static void observe(Scene *scene, Rogue *rogue, bool records, FuzzInput *input)
{
    RdmaRequest request = { .version = RDMA_PROTOCOL_VERSION };

    request.guid = fuzz_below(input, 2) ? RIG_GUID(fuzz_below(input, 8)) : 0;
    dial(scene, rogue);
    rogue->records = records;
    say(scene, rogue, records ? RDMA_MESSAGE_RECORD : RDMA_MESSAGE_TOPOLOGY,
        &request, sizeof(request), input);
}

static uint16_t pick_lid(FuzzInput *input)
{
    static const uint16_t lids[] = {
        IB_LID_PERMISSIVE, RIG_SWITCH_LID,  HONEST,
        FIRST_ROGUE,       FIRST_ROGUE + 1, IB_LID_MULTICAST
    };
    uint16_t lid = FUZZ_PICK(input, lids);

    return fuzz_around(input, lid, sizeof(lid));
}

static void forge_mad(uint8_t *mad, FuzzInput *input)
{
    static const IbMadClass classes[] = { IB_CLASS_DIRECTED, IB_CLASS_SUBNET,
                                          IB_CLASS_PERFORMANCE,
                                          IB_CLASS_BASEBOARD };
    static const IbMadMethod methods[] = { IB_METHOD_GET, IB_METHOD_SET,
                                           IB_METHOD_SET, IB_METHOD_SEND,
                                           IB_METHOD_TRAP_REPRESS };
    static const uint16_t odd_attributes[] = { IB_SMP_MELLANOX_PORT_INFO,
                                               IB_PMA_CLASS_PORT_INFO,
                                               IB_SMP_NOTICE };
    IbMadClass class = FUZZ_PICK(input, classes);
    IbMadMethod method = FUZZ_PICK(input, methods);
    uint16_t attribute = IB_SMP_NODE_DESCRIPTION + fuzz_below(input, 16);
    unsigned modifier = fuzz_below(input, 4);

    if (attribute > IB_PMA_PORT_COUNTERS_EXTENDED) {
        attribute = FUZZ_PICK(input, odd_attributes);
    }
    mad_init(mad, class, method, attribute, fuzz_around(input, modifier, 4));
    if (class == IB_CLASS_DIRECTED) {
        mad_direct(mad, fuzz_below(input, 8));
    }
    fuzz_damage(input, mad, IB_MAD_DATA);
    fuzz_damage(input, mad + IB_MAD_DATA, IB_SMP_DATA_SIZE);
}

/* Changes a few bytes of what is there, as a manager does. */
static void forge_port_info(IbPort *port, uint8_t *mad, FuzzInput *input)
{
    mad_init(mad, IB_CLASS_SUBNET, IB_METHOD_GET, IB_SMP_PORT_INFO,
             fuzz_below(input, 8));
    ib_port_process_mad(port, &(IbMadSource){}, mad, mad);
    rdma_set(mad, ib_mad.method, IB_METHOD_SET);
    rdma_set(mad, ib_mad.status, 0);
    rdma_set(mad + IB_MAD_DATA, ib_port_info.state, 0);
    rdma_set(mad + IB_MAD_DATA, ib_port_info.physical_state, 0);
    fuzz_damage(input, mad + IB_MAD_DATA, IB_SMP_DATA_SIZE);
}

static void send_mad(Scene *scene, Rogue *rogue, bool to_agent,
                     FuzzInput *input)
{
    IbPort *port = scene->rig->ends[HONEST]->port;
    uint8_t packet[IB_MAX_HEADERS + IB_MAD_SIZE];
    uint8_t mad[IB_MAD_SIZE];
    bool general;
    IbHeaders headers;

    if (fuzz_below(input, 4)) {
        forge_mad(mad, input);
    } else {
        forge_port_info(port, mad, input);
    }
    if (to_agent) {
        IbMadSource source = { true, FIRST_ROGUE, true, true, 1, {} };

        scene->managed = true;
        FUZZ_GOAL(ib_port_process_mad(port, &source, mad, mad));
        return;
    }
    general = rdma_get(mad, ib_mad.class) & IB_CLASS_PERFORMANCE;
    headers = (IbHeaders){ .vl = general ? 0 : IB_VL_MANAGEMENT,
                           .dlid = pick_lid(input),
                           .slid = FIRST_ROGUE,
                           .service = IB_SERVICE_UD,
                           .operation = IB_SEND_ONLY,
                           .pkey = IB_PKEY_DEFAULT,
                           .qpn = general,
                           .qkey = IB_QKEY_GSI,
                           .payload_size = IB_MAD_SIZE };
    memcpy(ib_packet_build(&headers, packet), mad, sizeof(mad));
    say(scene, rogue, RDMA_MESSAGE_PACKET, packet, ib_packet_size(&headers),
        input);
}

static uint64_t pick_mac(FuzzInput *input)
{
    return fuzz_below(input, MACS + 1) ?: GROUP_MAC;
}

static void address_frame(uint8_t *frame, FuzzInput *input)
{
    rdma_set(frame, rdma_ethernet.destination, pick_mac(input));
    rdma_set(frame, rdma_ethernet.source, pick_mac(input));
}

static void use_stream(Scene *scene, int *fd, FuzzInput *input)
{
    static uint8_t bytes[sizeof(uint32_t) + BIG_FRAME];
    g_autofree char *path = g_strconcat(scene->rig->path, ".eth", NULL);
    unsigned choice = fuzz_below(input, 8);
    bool floods = choice == 2 && !scene->flooded;
    size_t size = floods ? BIG_FRAME : fuzz_number(input, 1);

    if (*fd < 0) {
        *fd = rdma_socket_connect(path, SOCK_STREAM, "fabric", NULL);
    } else if (choice == 0) {
        rdma_close(fd);
    } else if (choice == 1) {
        recv(*fd, bytes, sizeof(bytes), MSG_DONTWAIT);
    } else {
        scene->flooded |= floods;
        memset(bytes, 0, sizeof(uint32_t) + size);
        rdma_set(bytes, ib_table_entry(0, sizeof(uint32_t)),
                 fuzz_around(input, size, sizeof(uint32_t)));
        address_frame(bytes + sizeof(uint32_t), input);
        fuzz_damage(input, bytes + sizeof(uint32_t), size);
        for (unsigned i = floods ? FLOOD : 1; i--;) {
            send(*fd, bytes, sizeof(uint32_t) + size, MSG_NOSIGNAL);
            rig_run(&scene->rig->switch_side);
        }
    }
}

static void send_other(Scene *scene, Rogue *rogue, FuzzInput *input)
{
    uint8_t frame[IB_MAX_HEADERS] = {};
    RdmaLinkMessage state = {};
    RdmaRoute query = {};
    uint64_t mac;

    switch (fuzz_below(input, 5)) {
    case 0 ... 1:
        query.destination =
            fuzz_below(input, 2) ? pick_mac(input) : pick_lid(input);
        say(scene, rogue, RDMA_MESSAGE_QUERY, &query, sizeof(query), input);
        break;
    case 2:
        state.enabled = fuzz_below(input, 2);
        state.offer = fuzz_number(input, sizeof(state.offer));
        say(scene, rogue, RDMA_MESSAGE_LINK, &state, sizeof(state), input);
        break;
    case 3:
        mac = pick_mac(input);
        say(scene, rogue, RDMA_MESSAGE_SOURCE, &mac, sizeof(mac), input);
        break;
    default:
        address_frame(frame, input);
        say(scene, rogue, RDMA_MESSAGE_PACKET, frame, sizeof(frame), input);
    }
}

static void act(Scene *scene, FuzzInput *input)
{
    unsigned choice = fuzz_number(input, 1);
    Rogue *rogue = &scene->rogues[choice / 16 % ROGUES];
    bool variant = choice & 32;
    Rig *rig = scene->rig;

    switch (choice % 16) {
    case 0 ... 3:
        send_mad(scene, rogue, variant, input);
        break;
    case 4 ... 6:
        send_other(scene, rogue, input);
        break;
    case 7 ... 8:
        rogue_touch_ring(rogue, input);
        break;
    case 9 ... 10:
        use_stream(scene, &scene->streams[rogue - scene->rogues], input);
        break;
    case 11:
        join(scene, rogue, variant, input);
        break;
    case 12:
        observe(scene, rogue, variant, input);
        break;
    case 13:
        end_try_send(rig->ends[HONEST], pick_lid(input), 0, 0);
        break;
    case 14:
        rogue_close(rogue);
        break;
    default:
        rig_advance(rig, variant ? RDMA_HEAD_OF_QUEUE_LIFE : RDMA_MS);
    }
    if (!(choice & 128)) {
        rig_settle(rig);
        rig_run(&rig->recorder_side);
    }
}

/* Short of managing the subnet, nothing may part the honest ports. */
static void check_honest_traffic(Rig *rig)
{
    End *receiver = rig->ends[HONEST];

    rig_settle(rig);
    g_queue_clear_full(&receiver->received, (GDestroyNotify)g_bytes_unref);
    end_send(rig->ends[1], HONEST, 42, 100);
    g_assert_cmpint(end_take(receiver), ==, 42);
}

static void play(Rig *rig, void *opaque)
{
    FuzzInput *input = opaque;
    FILE *file = fopen("/dev/null", "w");
    Scene scene = { .rig = rig,
                    .streams = { -1, -1 },
                    .writer = rdma_pcapng_new(file, 0) };

    rig_start_switch(rig);
    rig_bring_up(rig, HONEST);
    join(&scene, &scene.rogues[0], RDMA_LINK_INFINIBAND, &(FuzzInput){});
    join(&scene, &scene.rogues[1], RDMA_LINK_ETHERNET, &(FuzzInput){});
    rig_settle(rig);
    rig_activate(rig, FIRST_ROGUE);
    ib_node_set_trap_handler(rig->ends[HONEST]->node, take_trap, NULL);
    if (fuzz_below(input, 4) == 1) {
        start_capture(&scene);
        rig_settle(rig);
    }
    while (input->size) {
        act(&scene, input);
    }
    if (!scene.managed) {
        check_honest_traffic(rig);
    }
    FUZZ_GOAL(strstr(rig->reports->str, "breaks the protocol"));
    if (scene.recorder) {
        rdma_recorder_finish(scene.recorder);
    }
    for (unsigned i = 0; i < ROGUES; i++) {
        rogue_close(&scene.rogues[i]);
        rdma_close(&scene.streams[i]);
    }
    rdma_pcapng_free(scene.writer);
    fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rig_play(play, &(FuzzInput){ data, size });
    return 0;
}
