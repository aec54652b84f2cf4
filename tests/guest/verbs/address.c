/*
 * Address handles: what they put in a packet, and their misuse on adapters
 * that hold them as objects.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <malloc.h>
#include <netinet/ip.h>

#include "work.h"

/* The scenario and the test of its capture have these too. */
enum {
    HOP_LIMIT = 37,
    TRAFFIC_CLASS = 0x68,
    FLOW_LABEL = 0xabcde,
};

enum {
    IPV4_IN_GID = 12,
    MOST_HANDLES = 40,
};

/* From sysfs, because rdma-core 26 lacks ibv_query_gid_ex(). */
static bool is_over_ipv4(void)
{
    char path[2 * IBV_SYSFS_PATH_MAX];
    char type[sizeof("RoCE v2")];
    struct in6_addr address;
    FILE *file;

    memcpy(&address, &device.gid, sizeof(address));
    if (!IN6_IS_ADDR_V4MAPPED(&address)) {
        return false;
    }
    snprintf(path, sizeof(path), "%s/ports/%d/gid_attrs/types/%d",
             device.context->device->ibdev_path, options.port,
             device.gid_index);
    file = fopen(path, "r");
    CHECK(file && fgets(type, sizeof(type), file));
    fclose(file);
    return strcmp(type, "RoCE v2") == 0;
}

static void check_ipv4(const Endpoint *endpoint, const uint8_t *area)
{
    uint16_t words[sizeof(struct iphdr) / sizeof(uint16_t)];
    struct iphdr header;
    uint32_t sum = 0;

    memcpy(&header, area + GRH_SIZE - sizeof(header), sizeof(header));
    CHECK_EQUAL(header.version, IPVERSION);
    CHECK_EQUAL(header.ttl, HOP_LIMIT);
    CHECK_EQUAL(header.tos, TRAFFIC_CLASS);
    CHECK(!memcmp(&header.saddr, endpoint->peer.gid.raw + IPV4_IN_GID,
                  sizeof(header.saddr)));
    CHECK(!memcmp(&header.daddr, device.gid.raw + IPV4_IN_GID,
                  sizeof(header.daddr)));
    memcpy(words, &header, sizeof(words));
    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        sum += words[i];
    }
    CHECK_EQUAL(sum % UINT16_MAX, 0);
}

static void check_grh(const Endpoint *endpoint, const uint8_t *area)
{
    struct ibv_grh grh;

    memcpy(&grh, area, sizeof(grh));
    CHECK_EQUAL(ntohl(grh.version_tclass_flow),
                6u << 28 | TRAFFIC_CLASS << 20 | FLOW_LABEL);
    CHECK_EQUAL(grh.hop_limit, HOP_LIMIT);
    CHECK(!memcmp(&grh.sgid, &endpoint->peer.gid, sizeof(grh.sgid)));
    CHECK(!memcmp(&grh.dgid, &device.gid, sizeof(grh.dgid)));
}

/* Only a capture can see the headers of a connection. */
static void test_header(const Test *test)
{
    Endpoint *endpoint = endpoint_new(test->transport);
    Buffer *room;

    endpoint->settings.global_route = true;
    endpoint->settings.hop_limit = HOP_LIMIT;
    endpoint->settings.traffic_class = TRAFFIC_CLASS;
    endpoint->settings.flow_label = FLOW_LABEL;
    endpoint_connect(endpoint);
    room = post_room(endpoint);
    peer_barrier();
    expect_sent(endpoint, post_message(endpoint, 1));
    expect_received(endpoint, room, 1, SMALL);
    if (test->transport == IBV_QPT_UD) {
        (is_over_ipv4() ? check_ipv4 : check_grh)(endpoint, buffer_start(room));
    }
}

/* The provider's structure has the handle's number, and is freed with it. */
static struct ibv_ah *outlive(struct ibv_ah *ah)
{
    size_t size = malloc_usable_size(ah);
    struct ibv_ah *copy = malloc(size);

    CHECK(copy);
    memcpy(copy, ah, size);
    CHECK_CALL(ibv_destroy_ah(ah));
    return copy;
}

/* The variant has a handle of another PD instead of one that is gone. */
static void test_misuse(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Endpoint *marker = endpoint_open(test->transport);
    struct ibv_ah_attr path = endpoint_path(endpoint);

    pass_message(endpoint, is_requester(), 1);
    post_room(endpoint);
    peer_barrier();
    if (is_requester()) {
        endpoint->ah = test->variant
                           ? ibv_create_ah(ibv_alloc_pd(device.context), &path)
                           : outlive(endpoint->ah);
        /* A newer handle must not bring the stale one back. */
        CHECK(endpoint->ah && ibv_create_ah(device.pd, &path));
        expect_completion(endpoint->send_cq, post_message(endpoint, 2),
                          IBV_WC_LOC_QP_OP_ERR);
        expect_event(test->variant ? IBV_EVENT_QP_ACCESS_ERR
                                   : IBV_EVENT_QP_REQ_ERR,
                     endpoint->qp);
        CHECK_EQUAL(endpoint_query(endpoint).qp_state, IBV_QPS_ERR);
    }
    pass_message(marker, is_requester(), 3);
    if (!is_requester()) {
        expect_no_completion(endpoint->receive_cq);
    }
}

static void test_exhausted(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    struct ibv_ah_attr path = endpoint_path(endpoint);
    int count = 0;

    inject("limit ahs max=", MOST_HANDLES);
    while (ibv_create_ah(device.pd, &path)) {
        CHECK(++count < MOST_HANDLES);
    }
    CHECK_EQUAL(errno, options.quirks[REFUSAL_IS_EIO] ? EIO : ENOMEM);
    CHECK(count > 0);
    CHECK_CALL(ibv_destroy_ah(endpoint->ah));
    endpoint->ah = ibv_create_ah(device.pd, &path);
    CHECK(endpoint->ah);
    inject("--clear", 0);
    pass_message(endpoint, is_requester(), 1);
}

const Test address_tests[] = {
    { "address/ud/header", test_header, .transport = IBV_QPT_UD },
    { "address/rc/header", test_header, .transport = IBV_QPT_RC },
    { "handle/stale", test_misuse, IBV_QPT_UD, .variant = false },
    { "handle/other-pd", test_misuse, IBV_QPT_UD, .variant = true },
    { "handle/exhausted", test_exhausted, .transport = IBV_QPT_UD },
    { 0 },
};
