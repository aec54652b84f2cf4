/*
 * One end of the fabric's socket and rings that does whatever an input says.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rogue.h"

#include <sys/mman.h>
#include <unistd.h>

/* More claimed records than this would only cost time. */
#define MAX_CLAIM (256 * RDMA_CACHE_LINE)

static size_t ring_size(const RdmaMessage *message)
{
    return message->type == RDMA_MESSAGE_TAP ? RDMA_TAP_RING_SIZE
                                             : RDMA_PEER_RING_SIZE;
}

static void ignore_wake(RdmaChannel *channel, bool hung_up)
{
}

void rogue_open_channel(Rogue *rogue, RdmaHost *host,
                        const RdmaMessage *message, unsigned side)
{
    RdmaChannel *channel =
        &rogue->channels[rogue->channel_count++ % ROGUE_CHANNELS];

    rdma_channel_close(channel);
    g_assert_true(rdma_channel_open(channel, host, message, side,
                                    ring_size(message), ignore_wake));
}

static bool take_message(RdmaConnection *connection, const RdmaMessage *message)
{
    Rogue *rogue = RDMA_CONTAINER(connection, Rogue, connection);
    RdmaHost *host = connection->watch.host;

    if (message->type == RDMA_MESSAGE_PEER) {
        rogue_open_channel(rogue, host, message,
                           ((const RdmaPeerMessage *)message->body)->side);
    } else if (message->type == RDMA_MESSAGE_TAP) {
        rogue_open_channel(rogue, host, message,
                           rogue->records ? RDMA_TAP_READER : RDMA_TAP_WRITER);
    }
    return true;
}

static void note_closed(RdmaConnection *connection, const char *problem)
{
    rdma_connection_close(connection);
}

void rogue_connect(Rogue *rogue, RdmaHost *host, int fd)
{
    static const RdmaConnectionOps ops = { take_message, NULL, note_closed };

    rogue_close(rogue);
    g_assert_true(
        rdma_connection_open(&rogue->connection, host, fd, &ops, NULL));
}

void rogue_close(Rogue *rogue)
{
    rdma_connection_close(&rogue->connection);
    for (unsigned i = 0; i < ROGUE_CHANNELS; i++) {
        rdma_channel_close(&rogue->channels[i]);
    }
    *rogue = (Rogue){};
}

static int wrong_descriptor(FuzzInput *input)
{
    int fds[2];

    switch (fuzz_below(input, 3)) {
    case 0:
        return memfd_create("unsealed", 0);
    case 1:
        return rdma_shared_new("odd", 1 + fuzz_number(input, 1), NULL);
    default:
        g_assert_cmpint(pipe(fds), ==, 0);
        close(fds[1]);
        return fds[0];
    }
}

void rogue_send(Rogue *rogue, RdmaMessage message, FuzzInput *input)
{
    static uint8_t body[RDMA_MESSAGE_MAX_BODY + 2];
    size_t size = fuzz_around(input, message.size, 2) % sizeof(body);
    int wrong = -1;

    memset(body, 0, size);
    if (message.size) {
        memcpy(body, message.body, message.size);
    }
    fuzz_damage(input, body, size);
    message.type = fuzz_around(input, message.type, 1);
    message.body = body;
    message.size = size;
    if (fuzz_number(input, 1) >= 0xf0) {
        unsigned place =
            fuzz_below(input, MIN(message.fd_count + 1, RDMA_MESSAGE_MAX_FDS));

        message.fds[place] = wrong = wrong_descriptor(input);
        message.fd_count =
            fuzz_below(input, MAX(message.fd_count, place + 1) + 1);
    }
    rdma_connection_send_message(&rogue->connection, &message);
    rdma_close(&wrong);
}

static void write_record(RdmaChannel *channel, FuzzInput *input)
{
    static const uint32_t sizes[] = {
        64, 0, 17, 290, 4200, RDMA_LINK_MAX_PACKET, RDMA_RECORD_MAX - 16,
    };
    RdmaRecordHeader *header =
        (void *)rdma_channel_position(channel, &channel->out);
    size_t size = FUZZ_PICK(input, sizes);

    size = fuzz_around(input, size, 1) % (RDMA_RECORD_MAX + 1);
    if (rdma_channel_fits(channel, size)) {
        fuzz_damage(input, rdma_channel_reserve(channel, size), size);
        rdma_channel_commit(channel, size, fuzz_number(input, 1));
        header->size = fuzz_around(input, size, 4);
        channel->out.control->runs++;
        rdma_channel_announce(channel);
    }
}

static void read_records(RdmaChannel *channel)
{
    RdmaRecord record;

    while (rdma_channel_peek(channel, &record)) {
        rdma_channel_consume(channel, &record);
    }
    rdma_channel_release(channel);
    rdma_channel_sleep(channel);
}

/* Claims, without writing them, a few records or more than the ring holds. */
static void claim_records(RdmaChannel *channel, FuzzInput *input)
{
    uint64_t claim = fuzz_number(input, sizeof(claim));

    if (claim <= channel->ring_size) {
        claim %= MAX_CLAIM;
    }
    channel->out.control->produced = channel->out.index + claim;
}

void rogue_touch_ring(Rogue *rogue, FuzzInput *input)
{
    RdmaChannel *channel = &rogue->channels[fuzz_below(input, ROGUE_CHANNELS)];

    if (!channel->memory) {
        return;
    }
    switch (fuzz_below(input, 8)) {
    case 0 ... 2:
        write_record(channel, input);
        return;
    case 3:
        read_records(channel);
        return;
    case 4:
        claim_records(channel, input);
        break;
    case 5:
        channel->in.control->consumed =
            fuzz_around(input, channel->in.index, 8);
        channel->in.control->sender_waiting = fuzz_below(input, 2);
        break;
    case 6:
        channel->in.control->receiver_asleep = fuzz_below(input, 2);
        channel->out.control->sender_waiting = fuzz_below(input, 2);
        channel->out.control->lost = fuzz_number(input, 1);
        break;
    default:
        rdma_channel_close(channel);
        return;
    }
    send(channel->watch.fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}
