/*
 * The way from a port to itself. Packets wait for a task, so that sending
 * never runs into receiving.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/loopback.h"

#define CAPACITY    (256 * 1024)
#define MAX_PACKETS 1024
#define ALIGNMENT   64

typedef struct Loopback {
    RdmaLink link;
    RdmaTask deliver;
    bool refused;
    unsigned count;
    size_t used;
    uint16_t sizes[MAX_PACKETS];
    uint8_t data[CAPACITY];
} Loopback;

static Loopback *loopback_of(RdmaLink *link)
{
    return RDMA_CONTAINER(link, Loopback, link);
}

static size_t room_for(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static uint8_t *reserve(RdmaLink *link, uint64_t destination, size_t size)
{
    Loopback *loopback = loopback_of(link);

    if (loopback->count == MAX_PACKETS || size > CAPACITY - loopback->used) {
        loopback->refused = true;
        return NULL;
    }
    loopback->sizes[loopback->count] = size;
    return loopback->data + loopback->used;
}

static void commit(RdmaLink *link)
{
    Loopback *loopback = loopback_of(link);

    loopback->used += room_for(loopback->sizes[loopback->count++]);
    rdma_task_schedule(&loopback->deliver);
}

static void deliver(RdmaTask *task)
{
    Loopback *loopback = RDMA_CONTAINER(task, Loopback, deliver);
    RdmaLinkClient *client = loopback->link.client;
    size_t offset = 0;

    for (unsigned i = 0; i < loopback->count; i++) {
        client->receive(client, loopback->data + offset, loopback->sizes[i]);
        offset += room_for(loopback->sizes[i]);
    }
    loopback->count = 0;
    loopback->used = 0;
    if (loopback->refused) {
        loopback->refused = false;
        client->writable(client);
    }
}

static void loopback_free(RdmaLink *link)
{
    rdma_task_cancel(&loopback_of(link)->deliver);
    g_free(loopback_of(link));
}

RdmaLink *rdma_loopback_new(RdmaHost *host, RdmaLinkClient *client)
{
    static const RdmaLinkOps ops = {
        .reserve = reserve,
        .commit = commit,
        .free = loopback_free,
    };
    Loopback *loopback = g_new0(Loopback, 1);

    loopback->link = (RdmaLink){ .ops = &ops, .client = client };
    rdma_task_init(&loopback->deliver, host, deliver);
    return &loopback->link;
}
