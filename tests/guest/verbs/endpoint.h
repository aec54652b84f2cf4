/*
 * A QP with its completion queues, connected to the peer's.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef VERBS_ENDPOINT_H
#define VERBS_ENDPOINT_H

#include <rdma/rdma_cma.h>

#include "buffer.h"

enum {
    QUEUE_DEPTH = 64,
    GRH_SIZE = 40,
    RETRY_FOREVER = 7,
};

/* What a test may change between endpoint_new() and endpoint_connect(). */
typedef struct Settings {
    enum ibv_mtu mtu;
    uint8_t timeout;
    uint8_t retry_count;
    uint8_t rnr_retry;
    uint8_t rnr_timer;
    uint16_t pkey_index;
    uint32_t qkey;
    bool global_route;
    uint8_t hop_limit;
    uint8_t traffic_class;
    uint32_t flow_label;
    int inline_size;
    int send_cq_size;
    struct ibv_srq *srq;
} Settings;

/* What one side must know of the other. */
typedef struct Identity {
    union ibv_gid gid;
    uint32_t qpn;
    uint32_t psn;
    uint32_t mtu;
    uint16_t lid;
    uint8_t max_reads;
} Identity;

typedef struct Endpoint {
    enum ibv_qp_type transport;
    Settings settings;
    struct ibv_comp_channel *channel;
    struct ibv_cq *send_cq;
    struct ibv_cq *receive_cq;
    struct ibv_qp *qp;
    struct ibv_ah *ah;
    struct rdma_cm_id *id; /* if rdma_cm connects it */
    Identity peer;
    uint32_t mtu_bytes;
} Endpoint;

Endpoint *endpoint_new(enum ibv_qp_type transport);
/* Creates the QP if need be, and takes it from Reset to RTS on both sides. */
void endpoint_connect(Endpoint *endpoint);
/* Both of the above, with the usual settings. */
Endpoint *endpoint_open(enum ibv_qp_type transport);

/* The steps of endpoint_connect(). They skip the test under rdma_cm. */
void endpoint_to_init(Endpoint *endpoint);
void endpoint_to_rtr(Endpoint *endpoint);
void endpoint_to_rts(Endpoint *endpoint);

/* Under rdma_cm: the first step of endpoint_connect(), and the second. */
void endpoint_find_peer(Endpoint *endpoint);
/* Connects or accepts, and returns 0 or an errno value. */
int endpoint_handshake(Endpoint *endpoint);
/* Undoes these, and endpoint_new(). */
void endpoint_free(Endpoint *endpoint);

/* The way to the peer, once endpoint_to_init() has met it. */
struct ibv_ah_attr endpoint_path(const Endpoint *endpoint);

void endpoint_set_state(Endpoint *endpoint, enum ibv_qp_state state);
struct ibv_qp_attr endpoint_query(Endpoint *endpoint);
/* The bytes that precede a message in a receive buffer. */
uint32_t endpoint_header_size(const Endpoint *endpoint);

/* Skips the test if rdma_cm, which chooses a QP's attributes, is in use. */
void require_own_attributes(void);
struct ibv_srq *srq_new(void);

#endif
