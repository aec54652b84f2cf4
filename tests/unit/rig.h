/*
 * Two engines on a virtual clock, with a front end whose rings are queues and
 * a link that can drop, duplicate and reorder.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_UNIT_RIG_H
#define TESTS_UNIT_RIG_H

#include "hw/rdma/ib.h"
#include "hw/rdma/iwarp.h"
#include "hw/rdma/tcp.h"

#ifndef RIG_MEMORY
#define RIG_MEMORY (16 << 20)
#endif
#define RIG_PAGE_SHIFT 12
/* Each node's memory is one region, whose pages are out of order. */
#define RIG_START      UINT64_C(0x7f0000000000)
#define RIG_KEY        0x1100
#define RIG_PD         7
#define RIG_QKEY       0x1234
#define RIG_MTU        1024
#define RIG_ALL_ACCESS 0x3f

typedef struct Rig Rig;
typedef struct RigNode RigNode;

typedef struct RigCq {
    RdmaCq cq;
    GQueue entries;
    unsigned notifications;
} RigCq;

typedef struct RigSrq {
    RdmaSrq srq;
    GQueue receives;
} RigSrq;

typedef struct RigQp {
    RdmaQp qp;
    RigNode *node;
    RigCq send_cq;
    RigCq receive_cq;
    GQueue sends;
    GQueue receives;
    bool in_group;
    bool block_loopback;

    /* On iWARP. */
    IwarpConnection connection;
    GString *events;          /* their names, each followed by a space */
    IwarpOrigin origin;       /* of the last error */
    uint8_t fpdu[64];         /* the start of the last that an event carried */
    struct RigCutter *cutter; /* once the connection is diverted */
} RigQp;

struct RigNode {
    Rig *rig;
    RigNode *peer;
    RdmaHost host;
    RdmaEngine engine;
    IbNode *node;
    IbPort *port;
    IbTransport *transport;
    IwarpTransport *iwarp; /* takes its place, if there is one */
    uint8_t *memory;
    RdmaKey key;
    GPtrArray *qps;
    unsigned events[RDMA_EVENT_COUNT];
    GString *reasons; /* the latest */

    RdmaLink link;
    RdmaLinkCounters counters;
    RocePort roce;
    GByteArray *reserved;
    GQueue in_flight;
    RdmaTask deliver;
    unsigned operations_sent[IB_OPERATION_COUNT];
};

struct Rig {
    RigNode nodes[2];
    int64_t now;
    GRand *random;
    IbFraming framing;
    double loss;
    double duplication;
    double reordering;
    double recutting;
    unsigned downloads;
    uint32_t history; /* a CRC of every packet's headers and time */
};

Rig *rig_new(uint32_t seed);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* One round on both nodes, after a jump to the next timer if both are idle. */
void rig_step(Rig *rig, int64_t until);
void rig_run(Rig *rig, int64_t duration);

/* In INIT, with CQs of its own. @srq may be NULL. */
RigQp *rig_qp_new(RigNode *node, RdmaQpType type, RigSrq *srq);
/* Attributes that lead to @peer, to change before rig_qp_start(). */
RdmaQpAttributes rig_attributes(RigQp *peer);
void rig_qp_start(RigQp *qp, const RdmaQpAttributes *attributes);
void rig_connect(RigQp *a, RigQp *b);

void rig_post_send(RigQp *qp, const RdmaSendRequest *request);
void rig_post_receive(GQueue *ring, uint64_t tag, const RdmaSge *sges,
                      unsigned count);
bool rig_poll(RigCq *cq, RdmaCompletion *completion);
/* The next completion must be there, and be this one. */
RdmaCompletion rig_expect(RigCq *cq, uint64_t tag, RdmaStatus status);
void rig_expect_reason(RigNode *node, const char *text);

void rig_write(RigNode *node, uint64_t offset, const void *data, size_t size);
void rig_read(RigNode *node, uint64_t offset, void *data, size_t size);
void rig_pattern(uint8_t *data, size_t size, uint32_t seed);

static inline RdmaSge rig_sge(uint64_t offset, uint32_t length)
{
    return (RdmaSge){ RIG_START + offset, length, RIG_KEY };
}

/* rig-link.c */
void rig_use_roce(Rig *rig, IbFraming framing, bool over_ipv4);
uint64_t rig_mac(RigNode *node);
void rig_link_init(RigNode *node);
void rig_link_destroy(RigNode *node);

/* rig-iwarp.c */
/* Before there are QPs. */
void rig_use_iwarp(Rig *rig);
/* Sets each one's connection, to change before rig_iwarp_start(). */
void rig_iwarp_pair(RigQp *a, RigQp *b, uint16_t mss);
void rig_iwarp_start(RigQp *qp);
void rig_iwarp_receive(RigNode *node, const uint8_t *frame, size_t size);
/* The events since the last call must be these. */
void rig_expect_events(RigQp *qp, const char *names);
/* The segment that @qp expects next. */
RdmaTcpSegment rig_iwarp_forge(RigQp *qp, const uint8_t *payload, size_t size);
void rig_iwarp_inject(RigQp *qp, const RdmaTcpSegment *segment);
void rig_iwarp_forget(RigQp *qp);

/* rig-front.c */
extern const RdmaFrontOps rig_front;
uint64_t rig_page_address(uint64_t index);

#endif
