/*
 * rdmasim capture: writes a fabric's packets, or an adapter's, for Wireshark.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <unistd.h>

#include "cli.h"
#include "control.h"
#include "hw/rdma/recorder.h"
#include "service.h"

#define BUFFER_SIZE (256 * 1024)
#define MIB         (1024 * 1024)

static const char summary[] =
    "Writes packets to a pcapng file until it is interrupted or the fabric\n"
    "ends.  For a run, or with --fabric, that is each packet of the fabric "
    "once;\n"
    "for one adapter, it is all that its ports send and "
    "receive.\n\n" TARGET_HELP;

typedef struct Capture {
    Service service;
    char *output;
    char *fabric;
    uint64_t guid; /* 0 for the whole fabric */
    int port;
    int ready_fd;
    int last_mib; /* hold back this much, and write only that; 0 for all */

    FILE *file;
    RdmaPcapng *writer;
    uint64_t packets;
    int write_error;
    GQueue held;
    size_t held_bytes;
} Capture;

typedef struct HeldPacket {
    RdmaCaptured packet;
    const char *interface;
    uint64_t lost;
    uint8_t data[];
} HeldPacket;

static void check_file(Capture *capture)
{
    if (ferror(capture->file) && !capture->write_error) {
        capture->write_error = errno;
        capture->service.stopped = true;
    }
}

static void write_packet(void *opaque, const char *interface,
                         const RdmaCaptured *packet, uint64_t lost)
{
    Capture *capture = opaque;

    if (capture->file && !capture->write_error) {
        rdma_pcapng_write(capture->writer, interface, packet, lost);
        capture->packets++;
        check_file(capture);
    }
}

static HeldPacket *take_oldest(Capture *capture)
{
    HeldPacket *held = g_queue_pop_head(&capture->held);

    capture->held_bytes -= sizeof(*held) + held->packet.size;
    return held;
}

static void hold_packet(void *opaque, const char *interface,
                        const RdmaCaptured *packet, uint64_t lost)
{
    Capture *capture = opaque;
    HeldPacket *held = g_malloc(sizeof(*held) + packet->size);

    *held = (HeldPacket){ *packet, g_intern_string(interface), lost };
    held->packet.data = memcpy(held->data, packet->data, packet->size);
    g_queue_push_tail(&capture->held, held);
    capture->held_bytes += sizeof(*held) + packet->size;
    while (capture->held_bytes > (size_t)capture->last_mib * MIB) {
        g_free(take_oldest(capture));
    }
}

static void write_held_packets(Capture *capture)
{
    while (capture->held.length) {
        g_autofree HeldPacket *held = take_oldest(capture);

        write_packet(capture, held->interface, &held->packet, held->lost);
    }
}

static void flush_file(void *opaque)
{
    Capture *capture = opaque;

    fflush(capture->file);
    check_file(capture);
}

static void end(void *opaque)
{
    ((Capture *)opaque)->service.stopped = true;
}

static bool open_file(Capture *capture, GError **error)
{
    static char buffer[BUFFER_SIZE];

    capture->file = g_str_equal(capture->output, "-")
                        ? stdout
                        : fopen(capture->output, "we");
    if (!capture->file) {
        return cli_fail(error, "cannot write '%s': %s", capture->output,
                        g_strerror(errno));
    }
    setvbuf(capture->file, buffer, _IOFBF, sizeof(buffer));
    capture->writer =
        rdma_pcapng_new(capture->file, g_get_real_time() * RDMA_US -
                                           rdma_now(&capture->service.host));
    flush_file(capture);
    return true;
}

static bool close_file(Capture *capture, uint64_t lost, GError **error)
{
    write_held_packets(capture);
    rdma_pcapng_free(capture->writer);
    if (fclose(capture->file) && !capture->write_error) {
        capture->write_error = errno;
    }
    if (lost && !capture->last_mib) {
        cli_message("the capture lacks %" G_GUINT64_FORMAT " packets that came "
                    "faster than they could be written",
                    lost);
    }
    if (capture->ready_fd < 0) {
        cli_message("captured %" G_GUINT64_FORMAT " packets", capture->packets);
    }
    /* A reader that has seen enough may just leave. */
    return !capture->write_error || capture->write_error == EPIPE ||
           cli_fail(error, "cannot write the capture: %s",
                    g_strerror(capture->write_error));
}

static void announce(const Capture *capture)
{
    if (capture->ready_fd >= 0) {
        dprintf(capture->ready_fd, "capturing\n");
    } else {
        cli_message("capturing on %s", capture->fabric);
    }
}

/* The file is opened last, so that a mistake never costs an old capture. */
static bool record(Capture *capture, GError **error)
{
    const RdmaRecorderOps ops = { capture->last_mib ? hold_packet
                                                    : write_packet,
                                  flush_file, end };
    RdmaRecorder *recorder =
        rdma_recorder_new(&capture->service.host, capture->fabric,
                          capture->guid, &ops, capture, error);

    if (!recorder) {
        return false;
    }
    if (!open_file(capture, error)) {
        rdma_recorder_finish(recorder);
        return false;
    }
    announce(capture);
    service_run(&capture->service);
    return close_file(capture, rdma_recorder_finish(recorder), error);
}

static const char *fabric_of(const json_t *adapter)
{
    return rdma_json_member(json_object_get(adapter, "details"), "fabric");
}

static bool check_port(int port, const GPtrArray *endpoints, GError **error)
{
    g_autoptr(json_t) ports =
        endpoints_get_rows(endpoints, request_for_table("ports"), error);

    return ports &&
           ((size_t)port <= json_array_size(ports) ||
            cli_fail(error,
                     "--port: the adapter has no port %d; its last is %zu",
                     port, json_array_size(ports)));
}

static bool locate(Capture *capture, const GPtrArray *endpoints, bool whole,
                   GError **error)
{
    g_autoptr(json_t) rows =
        endpoints_get_rows(endpoints, request_for_table("adapter"), error);
    const json_t *adapter = json_array_get(rows, 0);
    const char *fabric = fabric_of(adapter);

    if (!rows) {
        return false;
    }
    if (!whole && endpoints->len > 1) {
        return cli_fail(error,
                        "that node has %u adapters; name one as "
                        "NAME:NODE:DEVICE",
                        endpoints->len);
    }
    for (size_t i = 1; i < json_array_size(rows); i++) {
        if (!g_str_equal(fabric, fabric_of(json_array_get(rows, i)))) {
            return cli_fail(error,
                            "the run's adapters are on different fabrics;"
                            " name one adapter, or use --fabric");
        }
    }
    capture->fabric = g_strdup(fabric);
    if (!whole) {
        /* Ports take the GUIDs after the node's. */
        capture->guid =
            g_ascii_strtoull(rdma_json_member(adapter, "guid"), NULL, 16) +
            capture->port;
    }
    return !capture->port || check_port(capture->port, endpoints, error);
}

static bool choose_packets(Capture *capture, int argc, char **argv,
                           GError **error)
{
    const char *operand = argv[1];
    g_autoptr(GPtrArray) endpoints = NULL;
    bool whole = true;

    if (!capture->fabric) {
        endpoints = target_take(&argc, &argv);
        whole = ((Endpoint *)endpoints->pdata[0])->label &&
                !(operand && strchr(operand, ':'));
    }
    if (argc > 1) {
        cli_message("'%s' is not a running target, or is one too many",
                    argv[1]);
        exit(EXIT_USAGE);
    }
    if (capture->port < 0 || (capture->port && whole)) {
        cli_message("--port takes a port number of one adapter, which TARGET "
                    "names as NAME:NODE or by its control socket");
        exit(EXIT_USAGE);
    }
    return !endpoints || locate(capture, endpoints, whole, error);
}

int capture_main(int argc, char **argv)
{
    Capture capture = { .ready_fd = -1 };
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &capture.output,
          "The file to write, or - for standard output", "FILE" },
        { "port", 0, 0, G_OPTION_ARG_INT, &capture.port,
          "Only this port of the adapter", "N" },
        { "fabric", 0, 0, G_OPTION_ARG_FILENAME, &capture.fabric,
          "The socket of an 'rdmasim fabric', in place of TARGET", "PATH" },
        { "last", 0, 0, G_OPTION_ARG_INT, &capture.last_mib,
          "Write only the last MIB megabytes, at the end", "MIB" },
        { "ready-fd", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_INT,
          &capture.ready_fd, NULL, NULL },
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    bool done;

    cli_parse(&argc, &argv, "[TARGET]", summary, entries, NULL);
    if (!capture.output ||
        (g_str_equal(capture.output, "-") && isatty(STDOUT_FILENO))) {
        cli_message("name a file with --output, or send --output - to a pipe");
        return EXIT_USAGE;
    }
    if (capture.last_mib < 0) {
        cli_message("--last must not be negative");
        return EXIT_USAGE;
    }
    done = choose_packets(&capture, argc, argv, &error) &&
           service_init(&capture.service, &error);
    if (done) {
        done = record(&capture, &error);
        service_destroy(&capture.service);
    }
    if (!done) {
        cli_message("%s", error->message);
    }
    g_free(capture.output);
    g_free(capture.fabric);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
