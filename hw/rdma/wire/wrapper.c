/*
 * A link around another, passing on whatever its owner does not override.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/wire/wrapper.h"

static RdmaLink *inner_of(RdmaLink *link)
{
    return rdma_wrapper_of(link)->inner;
}

static RdmaLinkClient *outer_of(RdmaLinkClient *client)
{
    return RDMA_CONTAINER(client, RdmaWrapper, client)->link.client;
}

static uint8_t *pass_reserve(RdmaLink *link, uint64_t destination, size_t size)
{
    return inner_of(link)->ops->reserve(inner_of(link), destination, size);
}

static void pass_commit(RdmaLink *link)
{
    inner_of(link)->ops->commit(inner_of(link));
}

/* On a link that cannot carry a bad CRC, the packet is simply lost. */
static void pass_commit_corrupt(RdmaLink *link)
{
    if (inner_of(link)->ops->commit_corrupt) {
        inner_of(link)->ops->commit_corrupt(inner_of(link));
    }
}

void rdma_wrapper_commit(RdmaWrapper *wrapper, bool corrupt)
{
    (corrupt ? pass_commit_corrupt : pass_commit)(&wrapper->link);
}

static void pass_flush(RdmaLink *link)
{
    inner_of(link)->ops->flush(inner_of(link));
}

static void pass_set_enabled(RdmaLink *link, bool enabled)
{
    inner_of(link)->ops->set_enabled(inner_of(link), enabled);
}

static void pass_receive(RdmaLinkClient *client, const uint8_t *packet,
                         size_t size)
{
    outer_of(client)->receive(outer_of(client), packet, size);
}

static void pass_corrupt(RdmaLinkClient *client, const uint8_t *packet,
                         size_t size)
{
    if (outer_of(client)->corrupt) {
        outer_of(client)->corrupt(outer_of(client), packet, size);
    }
}

static void pass_writable(RdmaLinkClient *client)
{
    outer_of(client)->writable(outer_of(client));
}

static void pass_set_up(RdmaLinkClient *client, bool up)
{
    outer_of(client)->set_up(outer_of(client), up);
}

void rdma_wrapper_pass_packets(RdmaWrapper *wrapper)
{
    wrapper->ops.reserve = pass_reserve;
    wrapper->ops.commit = pass_commit;
    wrapper->ops.commit_corrupt = pass_commit_corrupt;
    wrapper->client.receive = pass_receive;
    wrapper->client.corrupt = pass_corrupt;
}

void rdma_wrapper_init(RdmaWrapper *wrapper, RdmaLink *inner)
{
    *wrapper = (RdmaWrapper){
        .link = { .ops = &wrapper->ops,
                  .counters = inner->counters,
                  .training = inner->training },
        .ops = { .flush = pass_flush, .set_enabled = pass_set_enabled },
        .inner = inner,
        .client = { .writable = pass_writable, .set_up = pass_set_up },
    };
    rdma_wrapper_pass_packets(wrapper);
    inner->client = &wrapper->client;
}
