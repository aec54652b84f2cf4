/*
 * A link that spoils the packets sent through another, as a judge decides.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/spoiler.h"
#include "hw/rdma/wire/wrapper.h"

/* Beyond this, the sender waits. */
#define MAX_HELD 4096

/* How long a reordered packet waits for one to overtake it. */
#define REORDER_PATIENCE (2 * RDMA_MS)

typedef struct Held {
    int64_t due;
    uint64_t destination;
    bool until_overtaken;
    size_t size;
    uint8_t packet[];
} Held;

typedef struct Spoiler {
    RdmaWrapper wrapper;
    RdmaJudge *judge;
    void *opaque;
    bool enabled;
    bool forced_down;

    GQueue held; /* by due time */
    unsigned awaiting_overtake;
    RdmaTimer timer;

    uint8_t *room; /* the inner reservation */
    uint64_t destination;
    size_t size;
    uint8_t staging[RDMA_LINK_MAX_PACKET];
} Spoiler;

static Spoiler *spoiler_of(RdmaLink *link)
{
    return RDMA_CONTAINER(link, Spoiler, wrapper.link);
}

static void insert(Spoiler *spoiler, Held *held)
{
    GList *before = spoiler->held.tail;

    while (before && ((Held *)before->data)->due > held->due) {
        before = before->prev;
    }
    g_queue_insert_after(&spoiler->held, before, held);
    if (held->due < spoiler->timer.deadline) {
        rdma_timer_start(&spoiler->timer,
                         held->due - rdma_now(spoiler->timer.host));
    }
}

static void hold(Spoiler *spoiler, int64_t delay, bool until_overtaken)
{
    Held *held = g_malloc(sizeof(*held) + spoiler->size);
    int64_t now = rdma_now(spoiler->timer.host);

    held->due = now + CLAMP(delay, 0, RDMA_NEVER - 1 - now);
    held->destination = spoiler->destination;
    held->until_overtaken = until_overtaken;
    held->size = spoiler->size;
    memcpy(held->packet, spoiler->staging, held->size);
    spoiler->awaiting_overtake += until_overtaken;
    insert(spoiler, held);
}

/* If the way is full it stays, and is tried again when that is writable. */
static void release(Spoiler *spoiler, GList *item)
{
    RdmaLink *inner = spoiler->wrapper.inner;
    Held *held = item->data;
    uint8_t *room = inner->ops->reserve(inner, held->destination, held->size);

    if (room) {
        memcpy(room, held->packet, held->size);
        inner->ops->commit(inner);
        spoiler->awaiting_overtake -= held->until_overtaken;
        g_queue_delete_link(&spoiler->held, item);
        g_free(held);
    }
}

/* Sends what is due, and with @overtaken what waited for the last packet. */
static void release_ready(Spoiler *spoiler, bool overtaken)
{
    int64_t now = rdma_now(spoiler->timer.host);
    unsigned awaiting = overtaken ? spoiler->awaiting_overtake : 0;
    GList *next;

    for (GList *item = spoiler->held.head; item; item = next) {
        Held *held = item->data;

        if (held->due > now && held->due < spoiler->timer.deadline) {
            rdma_timer_start(&spoiler->timer, held->due - now);
        }
        if (held->due > now && !awaiting) {
            break;
        }
        next = item->next;
        awaiting -= awaiting && held->until_overtaken;
        if (held->due <= now || (held->until_overtaken &&
                                 held->destination == spoiler->destination)) {
            release(spoiler, item);
        }
    }
}

static void writable(RdmaLinkClient *client)
{
    Spoiler *spoiler = RDMA_CONTAINER(client, Spoiler, wrapper.client);
    RdmaLink *link = &spoiler->wrapper.link;

    if (spoiler->held.head) {
        release_ready(spoiler, false);
        link->ops->flush(link);
    }
    link->client->writable(link->client);
}

static void run_timer(RdmaTimer *timer)
{
    writable(&RDMA_CONTAINER(timer, Spoiler, timer)->wrapper.client);
}

static uint8_t *reserve(RdmaLink *link, uint64_t destination, size_t size)
{
    Spoiler *spoiler = spoiler_of(link);
    RdmaLink *inner = spoiler->wrapper.inner;

    if (spoiler->held.length >= MAX_HELD) {
        return NULL;
    }
    spoiler->room = inner->ops->reserve(inner, destination, size);
    spoiler->destination = destination;
    spoiler->size = size;
    return spoiler->room ? spoiler->staging : NULL;
}

static void commit_corrupt(RdmaLink *link)
{
    Spoiler *spoiler = spoiler_of(link);

    memcpy(spoiler->room, spoiler->staging, spoiler->size);
    rdma_wrapper_commit(&spoiler->wrapper, true);
}

static void commit(RdmaLink *link)
{
    Spoiler *spoiler = spoiler_of(link);
    int64_t delay = 0;
    RdmaVerdict verdict = spoiler->judge(spoiler->opaque, spoiler->staging,
                                         spoiler->size, &delay);

    switch (verdict) {
    case RDMA_VERDICT_DROP:
        break;
    case RDMA_VERDICT_CORRUPT:
        commit_corrupt(link);
        break;
    case RDMA_VERDICT_DELAY:
        hold(spoiler, delay, false);
        break;
    case RDMA_VERDICT_REORDER:
        hold(spoiler, REORDER_PATIENCE, true);
        break;
    case RDMA_VERDICT_DUPLICATE:
        hold(spoiler, 0, false);
        G_GNUC_FALLTHROUGH;
    case RDMA_VERDICT_PASS:
        memcpy(spoiler->room, spoiler->staging, spoiler->size);
        rdma_wrapper_commit(&spoiler->wrapper, false);
        if (spoiler->held.head) {
            release_ready(spoiler, true);
        }
        break;
    }
}

void rdma_spoiler_set_judge(RdmaLink *link, RdmaJudge *judge, void *opaque)
{
    Spoiler *spoiler = spoiler_of(link);

    spoiler->judge = judge;
    spoiler->opaque = opaque;
    rdma_wrapper_pass_packets(&spoiler->wrapper);
    if (judge) {
        spoiler->wrapper.ops.reserve = reserve;
        spoiler->wrapper.ops.commit = commit;
        spoiler->wrapper.ops.commit_corrupt = commit_corrupt;
    } else if (spoiler->held.length >= MAX_HELD) {
        rdma_timer_start(&spoiler->timer, 0);
    }
}

static void update_enabled(Spoiler *spoiler)
{
    RdmaLink *inner = spoiler->wrapper.inner;
    bool enabled = spoiler->enabled && !spoiler->forced_down;

    /* What is on the cable goes with it. */
    if (!enabled) {
        g_queue_clear_full(&spoiler->held, g_free);
        spoiler->awaiting_overtake = 0;
    }
    inner->ops->set_enabled(inner, enabled);
}

static void set_enabled(RdmaLink *link, bool enabled)
{
    spoiler_of(link)->enabled = enabled;
    update_enabled(spoiler_of(link));
}

void rdma_spoiler_set_forced_down(RdmaLink *link, bool down)
{
    spoiler_of(link)->forced_down = down;
    update_enabled(spoiler_of(link));
}

static void free_spoiler(RdmaLink *link)
{
    Spoiler *spoiler = spoiler_of(link);

    spoiler->wrapper.inner->ops->free(spoiler->wrapper.inner);
    g_queue_clear_full(&spoiler->held, g_free);
    rdma_timer_destroy(&spoiler->timer);
    g_free(spoiler);
}

RdmaLink *rdma_spoiler_new(RdmaHost *host, RdmaLink *inner)
{
    Spoiler *spoiler = g_new0(Spoiler, 1);

    rdma_wrapper_init(&spoiler->wrapper, inner);
    spoiler->wrapper.ops.set_enabled = set_enabled;
    spoiler->wrapper.ops.free = free_spoiler;
    spoiler->wrapper.client.writable = writable;
    rdma_timer_init(&spoiler->timer, host, run_timer);
    return &spoiler->wrapper.link;
}
