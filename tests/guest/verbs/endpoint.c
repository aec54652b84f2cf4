/*
 * Creates QPs and connects them, by hand or through rdma_cm.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/param.h>

#include "endpoint.h"

enum {
    /* Close to the end, so that nearly every test wraps the 24-bit PSN. */
    FIRST_PSN = 0xfffff0,
    ACK_TIMEOUT_1_S = 18,
    RNR_TIMER_640_US = 12,
    MAX_RETRIES = 7,
    MAX_READS = 16,
    HOP_LIMIT = 64,
    BACKLOG = 8,
};

Endpoint *endpoint_new(enum ibv_qp_type transport)
{
    Endpoint *endpoint = calloc(1, sizeof(*endpoint));

    CHECK(endpoint);
    endpoint->transport = transport;
    endpoint->settings = (Settings){
        .mtu = device.port.active_mtu,
        .timeout = ACK_TIMEOUT_1_S,
        .retry_count = MAX_RETRIES,
        .rnr_retry = RETRY_FOREVER,
        .rnr_timer = RNR_TIMER_640_US,
        .qkey = RDMA_UDP_QKEY,
        .global_route = device_is_ethernet(),
        .hop_limit = HOP_LIMIT,
        .send_cq_size = 2 * QUEUE_DEPTH,
    };
    return endpoint;
}

static struct ibv_qp_init_attr create_queues(Endpoint *endpoint)
{
    const Settings *settings = &endpoint->settings;

    endpoint->channel = ibv_create_comp_channel(device.context);
    CHECK(endpoint->channel);
    endpoint->send_cq =
        ibv_create_cq(device.context, settings->send_cq_size, NULL, NULL, 0);
    endpoint->receive_cq = ibv_create_cq(device.context, 2 * QUEUE_DEPTH, NULL,
                                         endpoint->channel, 0);
    CHECK(endpoint->send_cq && endpoint->receive_cq);
    return (struct ibv_qp_init_attr){
        .qp_type = endpoint->transport,
        .send_cq = endpoint->send_cq,
        .recv_cq = endpoint->receive_cq,
        .srq = settings->srq,
        .cap = { .max_send_wr = QUEUE_DEPTH,
                 .max_recv_wr = settings->srq ? 0 : QUEUE_DEPTH,
                 .max_send_sge = MAX_PIECES,
                 .max_recv_sge = settings->srq ? 0 : MAX_PIECES,
                 .max_inline_data = settings->inline_size },
    };
}

static void meet_peer(Endpoint *endpoint)
{
    Identity *peer = &endpoint->peer;
    uint8_t max_reads = MIN(MAX_READS, MIN(device.attr.max_qp_rd_atom,
                                           device.attr.max_qp_init_rd_atom));

    *peer = (Identity){
        .gid = device.gid,
        .qpn = endpoint->qp ? endpoint->qp->qp_num : 0,
        .psn = FIRST_PSN + is_requester(),
        .mtu = endpoint->settings.mtu,
        .lid = device.port.lid,
        .max_reads = max_reads,
    };
    peer_swap(peer, sizeof(*peer));
    peer->mtu = MIN(peer->mtu, endpoint->settings.mtu);
    peer->max_reads = MIN(peer->max_reads, max_reads);
    endpoint->mtu_bytes = 256 << (peer->mtu - IBV_MTU_256);
}

void require_own_attributes(void)
{
    require(!options.use_cm, "a QP that rdma_cm does not manage");
}

void endpoint_to_init(Endpoint *endpoint)
{
    bool datagram = endpoint->transport == IBV_QPT_UD;
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_INIT,
        .port_num = options.port,
        .pkey_index = endpoint->settings.pkey_index,
        .qkey = endpoint->settings.qkey,
        .qp_access_flags = ACCESS_ALL & ~IBV_ACCESS_LOCAL_WRITE,
    };

    require_own_attributes();
    if (!endpoint->qp) {
        struct ibv_qp_init_attr init = create_queues(endpoint);

        endpoint->qp = ibv_create_qp(device.pd, &init);
        require(endpoint->qp || (errno != EOPNOTSUPP && errno != ENOSYS),
                "this type of QP");
        CHECK(endpoint->qp);
    }
    CHECK_CALL(
        ibv_modify_qp(endpoint->qp, &attr,
                      IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX |
                          (datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS)));
    meet_peer(endpoint);
}

struct ibv_ah_attr endpoint_path(const Endpoint *endpoint)
{
    const Settings *settings = &endpoint->settings;

    return (struct ibv_ah_attr){
        .dlid = endpoint->peer.lid,
        .port_num = options.port,
        .is_global = settings->global_route,
        .grh = { .dgid = endpoint->peer.gid,
                 .sgid_index = device.gid_index,
                 .hop_limit = settings->hop_limit,
                 .traffic_class = settings->traffic_class,
                 .flow_label = settings->flow_label },
    };
}

void endpoint_to_rtr(Endpoint *endpoint)
{
    const Identity *peer = &endpoint->peer;
    int mask = IBV_QP_STATE;
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_RTR,
        .path_mtu = peer->mtu,
        .dest_qp_num = peer->qpn,
        .rq_psn = peer->psn,
        .max_dest_rd_atomic = peer->max_reads,
        .min_rnr_timer = endpoint->settings.rnr_timer,
        .ah_attr = endpoint_path(endpoint),
    };

    if (endpoint->transport == IBV_QPT_UD) {
        endpoint->ah = ibv_create_ah(device.pd, &attr.ah_attr);
        CHECK(endpoint->ah);
    } else {
        mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
    }
    if (endpoint->transport == IBV_QPT_RC) {
        mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    }
    CHECK_CALL(ibv_modify_qp(endpoint->qp, &attr, mask));
}

void endpoint_to_rts(Endpoint *endpoint)
{
    int mask = IBV_QP_STATE | IBV_QP_SQ_PSN;
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_RTS,
        .sq_psn = FIRST_PSN + is_requester(),
        .timeout = endpoint->settings.timeout,
        .retry_cnt = endpoint->settings.retry_count,
        .rnr_retry = endpoint->settings.rnr_retry,
        .max_rd_atomic = endpoint->peer.max_reads,
    };

    if (endpoint->transport == IBV_QPT_RC) {
        mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                IBV_QP_MAX_QP_RD_ATOMIC;
    }
    CHECK_CALL(ibv_modify_qp(endpoint->qp, &attr, mask));
}

/* Without an event channel, each call waits for its own outcome. */
static struct rdma_cm_id *bind_id(void)
{
    struct sockaddr_in address = device_ip_address();
    struct rdma_cm_id *id;

    CHECK_CALL(rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP));
    CHECK_CALL(rdma_bind_addr(id, (struct sockaddr *)&address));
    return id;
}

static struct rdma_cm_id *resolve_peer(void)
{
    /* Linux can miss a prompt ARP reply, and looks again only after this. */
    const int resolve_ms = PATIENCE_SECONDS * 1000 / 6;
    struct sockaddr_in address = { 0 };
    struct rdma_cm_id *id = bind_id();

    peer_swap(&address, sizeof(address));
    CHECK_CALL(
        rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, resolve_ms));
    CHECK_CALL(rdma_resolve_route(id, PATIENCE_SECONDS * 1000));
    return id;
}

static struct rdma_cm_id *await_peer(void)
{
    static struct rdma_cm_id *listener;
    struct sockaddr_in address = device_ip_address();
    struct rdma_cm_id *id;

    if (!listener) {
        listener = bind_id();
        CHECK_CALL(rdma_listen(listener, BACKLOG));
    }
    address.sin_port = rdma_get_src_port(listener);
    peer_swap(&address, sizeof(address));
    CHECK(becomes_readable(listener->channel->fd, PATIENCE_SECONDS));
    CHECK_CALL(rdma_get_request(listener, &id));
    return id;
}

void endpoint_find_peer(Endpoint *endpoint)
{
    struct ibv_qp_init_attr init = create_queues(endpoint);

    meet_peer(endpoint);
    endpoint->id = is_requester() ? resolve_peer() : await_peer();
    CHECK_CALL(rdma_create_qp(endpoint->id, device.pd, &init));
    endpoint->qp = endpoint->id->qp;
}

int endpoint_handshake(Endpoint *endpoint)
{
    struct rdma_conn_param request = {
        .initiator_depth = endpoint->peer.max_reads,
        .responder_resources = endpoint->peer.max_reads,
        .retry_count = endpoint->settings.retry_count,
        .rnr_retry_count = endpoint->settings.rnr_retry,
    };

    return (is_requester() ? rdma_connect : rdma_accept)(endpoint->id, &request)
               ? errno
               : 0;
}

void endpoint_free(Endpoint *endpoint)
{
    rdma_destroy_qp(endpoint->id);
    CHECK_CALL(rdma_destroy_id(endpoint->id));
    CHECK_CALL(ibv_destroy_cq(endpoint->send_cq));
    CHECK_CALL(ibv_destroy_cq(endpoint->receive_cq));
    CHECK_CALL(ibv_destroy_comp_channel(endpoint->channel));
    free(endpoint);
}

void endpoint_connect(Endpoint *endpoint)
{
    if (options.use_cm && endpoint->transport == IBV_QPT_RC) {
        endpoint_find_peer(endpoint);
        CHECK_CALL(endpoint_handshake(endpoint));
    } else {
        endpoint_to_init(endpoint);
        endpoint_to_rtr(endpoint);
        endpoint_to_rts(endpoint);
    }
    peer_barrier();
}

Endpoint *endpoint_open(enum ibv_qp_type transport)
{
    Endpoint *endpoint = endpoint_new(transport);

    endpoint_connect(endpoint);
    return endpoint;
}

void endpoint_set_state(Endpoint *endpoint, enum ibv_qp_state state)
{
    struct ibv_qp_attr attr = { .qp_state = state };

    CHECK_CALL(ibv_modify_qp(endpoint->qp, &attr, IBV_QP_STATE));
}

struct ibv_qp_attr endpoint_query(Endpoint *endpoint)
{
    struct ibv_qp_attr attr;
    struct ibv_qp_init_attr init;

    CHECK_CALL(ibv_query_qp(endpoint->qp, &attr, IBV_QP_STATE, &init));
    return attr;
}

uint32_t endpoint_header_size(const Endpoint *endpoint)
{
    return endpoint->transport == IBV_QPT_UD ? GRH_SIZE : 0;
}

struct ibv_srq *srq_new(void)
{
    struct ibv_srq_init_attr init = {
        .attr = { .max_wr = QUEUE_DEPTH, .max_sge = MAX_PIECES },
    };
    struct ibv_srq *srq;

    require(device.attr.max_srq > 0, "shared receive queues");
    srq = ibv_create_srq(device.pd, &init);
    CHECK(srq);
    return srq;
}
