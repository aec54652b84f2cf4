/*
 * Who receives what: multicast, Q_Keys, P_Keys and unreliable drops.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <arpa/inet.h>

#include <rdma/rdma_cma.h>

#include "work.h"

#define GROUP_ADDRESS "239.1.2.3"

/* The partitions that the scenario gives to the subnet manager. */
enum {
    PKEY_ALL_LIMITED = 0x11,
    PKEY_ALL_FULL = 0x12,
    PKEY_ONE_FULL = 0x13,
    PKEY_FULL_MEMBER = 0x8000,
};

enum {
    MEMBERS = 3,
    ACK_TIMEOUT_4_MS = 10,
};

/* The subnet manager creates the group; the QPs are attached by hand. */
static struct rdma_ud_param join_group(void)
{
    struct sockaddr_in address = device_ip_address();
    struct rdma_cm_id *id;

    /* Only IPoIB's groups get a rate and an MTU that suit unlike adapters. */
    CHECK_CALL(rdma_create_id(
        NULL, &id, NULL,
        device.port.link_layer == IBV_LINK_LAYER_INFINIBAND ? RDMA_PS_IPOIB
                                                            : RDMA_PS_UDP));
    CHECK_CALL(rdma_bind_addr(id, (struct sockaddr *)&address));
    inet_aton(GROUP_ADDRESS, &address.sin_addr);
    CHECK_CALL(rdma_join_multicast(id, (struct sockaddr *)&address, NULL));
    return id->event->param.ud;
}

/* The switch learns of a member some time after the member has joined. */
static void wait_for_group(Endpoint *probe)
{
    double deadline = now_seconds() + PATIENCE_SECONDS;
    bool arrived = false;

    if (!is_requester()) {
        post_room(probe);
    }
    while (!arrived) {
        struct ibv_wc completion;

        CHECK(now_seconds() < deadline);
        if (is_requester()) {
            expect_sent(probe, post_message(probe, 0));
            peer_swap(&arrived, sizeof(arrived));
        } else {
            settle();
            arrived = ibv_poll_cq(probe->receive_cq, 1, &completion) == 1;
            peer_swap(&(bool){ arrived }, sizeof(arrived));
        }
    }
}

static void expect_from_group(Endpoint *member, Buffer *room, uint32_t seed,
                              const union ibv_gid *group)
{
    struct ibv_wc completion = expect_received(member, room, seed, SMALL);
    const struct ibv_grh *grh = buffer_start(room);

    CHECK(completion.wc_flags & IBV_WC_GRH);
    if (!device_is_ethernet()) {
        CHECK(memcmp(&grh->dgid, group, sizeof(*group)) == 0);
        CHECK(memcmp(&grh->sgid, &member->peer.gid, sizeof(*group)) == 0);
    }
}

/* Each round, one QP fewer is attached. */
static void test_multicast(const Test *test)
{
    Endpoint *members[MEMBERS], *probe;
    struct rdma_ud_param group;
    const union ibv_gid *gid = &group.ah_attr.grh.dgid;

    require(device.attr.max_mcast_grp > 0, "multicast");
    probe = endpoint_open(test->transport);
    group = join_group();
    probe->ah = ibv_create_ah(device.pd, &group.ah_attr);
    probe->peer.qpn = group.qp_num;
    CHECK(probe->ah);
    if (!is_requester()) {
        CHECK_CALL(ibv_attach_mcast(probe->qp, gid, group.ah_attr.dlid));
    }
    wait_for_group(probe);
    for (int i = 0; i < MEMBERS; i++) {
        members[i] = endpoint_open(test->transport);
        CHECK_CALL(ibv_attach_mcast(members[i]->qp, gid, group.ah_attr.dlid));
    }
    for (int round = 0; round < MEMBERS; round++) {
        Buffer *rooms[MEMBERS];

        set_context("round %d", round);
        for (int i = 0; i < MEMBERS; i++) {
            rooms[i] = post_room(members[i]);
        }
        peer_barrier();
        if (is_requester()) {
            expect_sent(probe, post_message(probe, round));
        }
        /* Members on the sender's own port get the message too. */
        for (int i = round; i < MEMBERS; i++) {
            if (is_requester()) {
                members[i]->peer.gid = device.gid;
            }
            expect_from_group(members[i], rooms[i], round, gid);
        }
        for (int i = 0; i < round; i++) {
            expect_no_completion(members[i]->receive_cq);
        }
        CHECK_CALL(
            ibv_detach_mcast(members[round]->qp, gid, group.ah_attr.dlid));
    }
}

/* The first message has the wrong key, so the second must take its buffer. */
static void test_qkey(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);

    if (is_requester()) {
        peer_barrier();
        endpoint->settings.qkey++;
        expect_sent(endpoint, post_message(endpoint, 1));
        endpoint->settings.qkey--;
        expect_sent(endpoint, post_message(endpoint, 2));
    } else {
        Buffer *room = post_room(endpoint);

        peer_barrier();
        expect_received(endpoint, room, 2, SMALL);
        /* Drivers report the count only for InfiniBand ports. */
        if (device.attr.device_cap_flags & IBV_DEVICE_BAD_QKEY_CNTR &&
            !device_is_ethernet()) {
            CHECK_EQUAL(device_query_port().qkey_viol_cntr,
                        device.port.qkey_viol_cntr + 1);
        }
    }
}

/* An unreliable message that finds no receive is lost, and nothing else is. */
static void test_no_receive(const Test *test)
{
    Endpoint *endpoint = endpoint_open(test->transport);
    Endpoint *marker = endpoint_open(test->transport);

    if (is_requester()) {
        expect_sent(endpoint, post_message(endpoint, 1));
    }
    pass_message(marker, is_requester(), 2);
    pass_message(endpoint, is_requester(), 3);
}

static int find_pkey(uint16_t partition)
{
    for (int index = 0; index < device.port.pkey_tbl_len; index++) {
        uint16_t pkey;

        CHECK_CALL(ibv_query_pkey(device.context, options.port, index, &pkey));
        if ((ntohs(pkey) & ~PKEY_FULL_MEMBER) == partition) {
            return index;
        }
    }
    return -1;
}

static Endpoint *new_in_partition(const Test *test, uint16_t partition)
{
    Endpoint *endpoint = endpoint_new(test->transport);
    int index = find_pkey(partition);

    require_own_attributes();
    require(index >= 0, "the test's partitions");
    endpoint->settings.pkey_index = index;
    return endpoint;
}

static void test_pkey_accepted(const Test *test)
{
    Endpoint *endpoint = new_in_partition(test, test->variant);

    endpoint_connect(endpoint);
    pass_message(endpoint, is_requester(), 1);
    pass_message(endpoint, !is_requester(), 2);
}

/* The responder is always a limited member; the variant is the requester's. */
static void test_pkey_refused(const Test *test)
{
    Endpoint *endpoint = new_in_partition(
        test, is_requester() ? test->variant : PKEY_ALL_LIMITED);
    double deadline = now_seconds() + PATIENCE_SECONDS;
    Buffer *room;

    endpoint->settings.timeout = ACK_TIMEOUT_4_MS;
    endpoint->settings.retry_count = 1;
    endpoint_connect(endpoint);
    room = post_room(endpoint);
    peer_barrier();
    if (is_requester()) {
        expect_completion(endpoint->send_cq, post_message(endpoint, 1),
                          test->transport == IBV_QPT_RC ? IBV_WC_RETRY_EXC_ERR
                                                        : IBV_WC_SUCCESS);
        return;
    }
    while (device_query_port().bad_pkey_cntr == device.port.bad_pkey_cntr) {
        CHECK(now_seconds() < deadline);
        settle();
    }
    expect_no_completion(endpoint->receive_cq);
    buffer_check_untouched(room);
}

const Test datagram_tests[] = {
    { "multicast/ud", test_multicast, .transport = IBV_QPT_UD },
    { "drop/ud/qkey", test_qkey, .transport = IBV_QPT_UD },
    { "drop/ud/no-receive", test_no_receive, .transport = IBV_QPT_UD },
    { "drop/uc/no-receive", test_no_receive, .transport = IBV_QPT_UC },
    { "pkey/rc/both-full", test_pkey_accepted, IBV_QPT_RC,
      .variant = PKEY_ALL_FULL },
    { "pkey/rc/one-full", test_pkey_accepted, IBV_QPT_RC,
      .variant = PKEY_ONE_FULL },
    { "pkey/ud/one-full", test_pkey_accepted, IBV_QPT_UD,
      .variant = PKEY_ONE_FULL },
    { "pkey/rc/wrong", test_pkey_refused, IBV_QPT_RC,
      .variant = PKEY_ALL_FULL },
    { "pkey/rc/both-limited", test_pkey_refused, IBV_QPT_RC,
      .variant = PKEY_ALL_LIMITED },
    { "pkey/ud/both-limited", test_pkey_refused, IBV_QPT_UD,
      .variant = PKEY_ALL_LIMITED },
    { 0 },
};
