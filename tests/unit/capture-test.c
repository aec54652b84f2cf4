/*
 * CRCs, the recorder and the pcapng writer.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric-rig.h"
#include "hw/rdma/crc.h"
#include "hw/rdma/fabric/tap.h"
#include "hw/rdma/recorder.h"

#include <stdlib.h>

/*
 * The sample packets of the InfiniBand Architecture Specification, volume 1,
 * section 7.8.4, with their ICRCs, taken from public quotations of it (the
 * first from a linux-rdma thread of January 2025).
 */
#define SAMPLE_TRANSPORT                                                       \
    "0a2024870087b1b3000dec2a01710a1c015d400238f27a05"                         \
    "0000000ebb884d85fd5cfba4728bc0690ed40000"
#define LOCAL_SAMPLE "7012375c000e17d2" SAMPLE_TRANSPORT
#define GLOBAL_SAMPLE                                                          \
    "7013375c001817d26000000000300010"                                         \
    "00000000000001250000000000000026"                                         \
    "00000000000001170000000000000096" SAMPLE_TRANSPORT

/*
 * An RDMA READ on real hardware, from a capture that Chuck Lever posted to
 * linux-rdma on 19 November 2018
 * (9BD3F7C9-96BF-4555-A901-5E82E2CF9E28@oracle.com). The post omits the PSN and
 * flags, so they were solved for from its ICRC; its VCRC then confirms them.
 */
#define REAL_READ                                                              \
    "0002000b000a00050c40ffff00000240809e782d9a195f87d879e0007001037a00000faf"
#define REAL_CRCS "d492a3e18736"

static size_t from_hex(uint8_t *bytes, const char *hex)
{
    size_t size = strlen(hex) / 2;

    for (size_t i = 0; i < size; i++) {
        bytes[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 |
                   g_ascii_xdigit_value(hex[2 * i + 1]);
    }
    return size;
}

static void assert_crcs(const char *hex, const char *crcs)
{
    uint8_t packet[IB_MAX_HEADERS];
    uint8_t expected[IB_CRCS_SIZE];
    size_t size = from_hex(packet, hex);
    size_t known = from_hex(expected, crcs);

    g_assert_cmpuint(ib_append_crcs(packet, size), ==, size + IB_CRCS_SIZE);
    g_assert_cmpmem(packet + size, known, expected, known);
}

static void test_crcs(void)
{
    assert_crcs(LOCAL_SAMPLE, "9625b75a");
    assert_crcs(GLOBAL_SAMPLE, "b67d1ed1");
    assert_crcs(REAL_READ, REAL_CRCS);
}

static void test_pcapng(void)
{
    uint8_t packet[IB_MAX_HEADERS];
    uint8_t record[IB_MAX_HEADERS];
    RdmaCaptured captured = { .time = RDMA_SECOND / 2,
                              .data = packet,
                              .size = from_hex(packet, REAL_READ) };
    /* An ERF header for 3.5 s and 42 bytes of InfiniBand. */
    size_t record_size = from_hex(
        record, "00000080030000001504003a0000002a" REAL_READ REAL_CRCS);
    size_t size;
    char *bytes;
    FILE *file = open_memstream(&bytes, &size);
    RdmaPcapng *writer = rdma_pcapng_new(file, 3 * RDMA_SECOND);

    captured.corrupt = true;
    rdma_pcapng_write(writer, "port", &captured, 0);
    fflush(file);
    g_assert_nonnull(memmem(bytes, size, packet, captured.size));
    g_assert_null(
        memmem(bytes, size, record + record_size - IB_CRCS_SIZE, IB_ICRC_SIZE));
    captured.corrupt = false;
    rdma_pcapng_write(writer, "port", &captured, 0);
    rdma_pcapng_free(writer);
    fclose(file);
    g_assert_nonnull(memmem(bytes, size, record, record_size));
    free(bytes);
}

typedef struct Recording {
    RdmaRecorder *recorder;
    GString *log; /* each packet's source, direction and size */
    unsigned packets;
    uint64_t lost;
    bool ended;
} Recording;

static void note_packet(void *opaque, const char *interface,
                        const RdmaCaptured *packet, uint64_t lost)
{
    Recording *recording = opaque;
    const char *guid_end = strchr(interface, '/');

    g_string_append_printf(
        recording->log, "%c%c%zu%s ", guid_end ? guid_end[-2] : 's',
        packet->outbound ? '>' : '<', packet->size, packet->corrupt ? "!" : "");
    recording->packets++;
    recording->lost += lost;
}

static void note_idle(void *opaque)
{
}

static void note_end(void *opaque)
{
    ((Recording *)opaque)->ended = true;
}

static bool record(Rig *rig, Recording *recording, uint64_t guid,
                   GError **error)
{
    static const RdmaRecorderOps ops = { note_packet, note_idle, note_end };

    *recording = (Recording){ 0 };
    rig_serve(rig);
    recording->recorder = rdma_recorder_new(&rig->recorder_side.host, rig->path,
                                            guid, &ops, recording, error);
    rig_stop_serving(rig);
    rig_settle(rig);
    recording->log = recording->recorder ? g_string_new(NULL) : NULL;
    return recording->recorder;
}

static void assert_recorded(Rig *rig, Recording *recording, const char *log)
{
    rig_run(&rig->recorder_side);
    g_assert_cmpstr(recording->log->str, ==, log);
    g_string_truncate(recording->log, 0);
}

static uint64_t finish(Recording *recording)
{
    uint64_t lost = rdma_recorder_finish(recording->recorder);

    g_string_free(recording->log, true);
    return lost;
}

static RdmaVerdict corrupt_all(void *opaque, const uint8_t *packet, size_t size,
                               int64_t *delay)
{
    return RDMA_VERDICT_CORRUPT;
}

static void test_fabric_and_port(Rig *rig)
{
    g_autofree char *path = g_strconcat(rig->path, ".eth", NULL);
    uint8_t data[IB_SMP_DATA_SIZE] = { 0, 0, 0, 60 };
    int stream = rdma_socket_connect(path, SOCK_STREAM, "switch", NULL);
    Recording whole, port;

    g_assert_true(record(rig, &whole, 0, NULL));
    send(stream, data, sizeof(data), 0);
    rdma_close(&stream);
    rig_add_end(rig, 1, NULL);
    assert_recorded(rig, &whole, "s>60 ");
    rig_smp(rig, IB_METHOD_GET, IB_SMP_NODE_INFO, 0, data);
    rig_run(&rig->recorder_side);
    g_assert_cmpuint(whole.packets, ==, 3);
    g_assert_nonnull(strstr(whole.log->str, "1>284"));
    g_assert_nonnull(strstr(whole.log->str, "s>284"));

    rig_bring_up(rig, 3);
    rig_set_group(rig, IB_LID_MULTICAST, 0xe);
    rig_run(&rig->recorder_side);
    g_string_truncate(whole.log, 0);
    g_assert_true(record(rig, &port, RIG_GUID(3) + 1, NULL));
    end_send(rig->ends[3], 1, 0, 0);
    rig->now++;
    end_send(rig->ends[2], IB_LID_MULTICAST, 0, 4);
    rig->now++;
    end_send(rig->ends[1], 2, 0, 8);
    rig->now++;
    rdma_spoiler_set_judge(rig->ends[2]->link, corrupt_all, NULL);
    end_send(rig->ends[2], 3, 0, 12);

    /* A port's last packets outlive it. */
    rig_remove_end(rig, 2);
    assert_recorded(rig, &whole, "3>20 2>24 1>28 2>32! ");
    assert_recorded(rig, &port, "3>20 3<24 3<32! ");
    g_assert_cmpuint(finish(&port), ==, 0);
    rig_stop_switch(rig);
    rig_run(&rig->recorder_side);
    g_assert_true(whole.ended);
    g_assert_cmpuint(finish(&whole), ==, 0);
}

static void test_stopped_reader(Rig *rig)
{
    const unsigned count = RDMA_TAP_RING_SIZE / IB_MAX_MTU + 100;
    Recording recording;

    rig_bring_up(rig, 2);
    g_assert_true(record(rig, &recording, 0, NULL));
    for (unsigned psn = 0; psn < count; psn++) {
        end_send(rig->ends[1], 2, psn, IB_MAX_MTU);
        g_assert_cmpint(end_take(rig->ends[2]), ==, psn);
    }
    rig_run(&rig->recorder_side);
    end_send(rig->ends[1], 2, 0, 0);
    rig_run(&rig->recorder_side);
    g_assert_cmpuint(recording.lost, >=, 100);
    g_assert_cmpuint(recording.lost + recording.packets, ==, count + 1);
    g_assert_cmpuint(finish(&recording), ==, recording.lost);

    /* Nor does a reader that is gone matter. */
    g_assert_true(end_try_send(rig->ends[1], 2, 1, 0));
    end_send(rig->ends[1], 2, 2, 0);
    g_assert_cmpuint(rig->ends[2]->received.length, ==, 3);
}

static void test_unknown_guid(Rig *rig)
{
    g_autoptr(GError) error = NULL;
    Recording recording;

    g_assert_false(record(rig, &recording, 0x123, &error));
    g_assert_nonnull(strstr(error->message, "GUID 0x0000000000000123"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/capture/crcs", test_crcs);
    g_test_add_func("/capture/pcapng", test_pcapng);
    rig_add_test("/capture/fabric-and-port", test_fabric_and_port);
    rig_add_test("/capture/stopped-reader", test_stopped_reader);
    rig_add_test("/capture/unknown-guid", test_unknown_guid);
    return g_test_run();
}
