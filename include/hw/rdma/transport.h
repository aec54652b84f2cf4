/*
 * The engine as a transport sees it. The transport puts requests on the wire;
 * queues, states, completions and protection checks stay in the verbs layer.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_TRANSPORT_H
#define HW_RDMA_TRANSPORT_H

#include "hw/rdma/verbs.h"

/* Send requests that one QP has under way at once; the rest wait in its ring.
 */
#define RDMA_MAX_OUTSTANDING 256
/* While all QPs together have this many, each gets one at a time. */
#define RDMA_MAX_OUTSTANDING_IN_ALL (256 * RDMA_MAX_OUTSTANDING)

#define RDMA_MAX_MESSAGE (UINT32_C(1) << 31)

/* What a packet or a request costs of a budget, besides its bytes. */
#define RDMA_WORK_COST 256

typedef enum RdmaProgress {
    RDMA_IDLE,    /* until rdma_qp_wake() */
    RDMA_MORE,    /* the budget ran out */
    RDMA_BLOCKED, /* until rdma_engine_unblock() */
} RdmaProgress;

typedef struct RdmaTransportOps {
    void (*attach)(RdmaQp *qp);
    void (*detach)(RdmaQp *qp);
    /* Whether the QP can work with these attributes; reports why not. */
    bool (*accepts)(RdmaQp *qp, const RdmaQpAttributes *attributes);
    /*
     * The QP is about to enter @state, with qp->attributes already new. On
     * RESET, SQE and ERROR its send requests are about to be freed.
     */
    void (*enter)(RdmaQp *qp, RdmaQpState state);
    /* Takes what it sends off @budget. */
    RdmaProgress (*transmit)(RdmaQp *qp, int *budget);
    /* Ends a run of transmit() calls. */
    void (*flush)(struct RdmaTransport *transport);
    void (*describe)(const RdmaQp *qp, RdmaQpStatus *status);
} RdmaTransportOps;

typedef struct RdmaTransport {
    const RdmaTransportOps *ops;
} RdmaTransport;

/* A send request between its fetch and its completion. */
typedef struct RdmaSend {
    struct RdmaSend *next;
    RdmaSendRequest request; /* set its status to make it fail in its turn */
    uint32_t length;
    /* The transport's: the sequence numbers it covers, and whether it left. */
    uint64_t begin;
    uint64_t end;
    bool issued;
    RdmaSge storage[];
} RdmaSend;

/* The receive request that the current message fills. */
typedef struct RdmaReceive {
    bool held;
    RdmaReceiveRequest request;
    unsigned sge_room;
    RdmaSrq *srq;
    uint64_t length;
} RdmaReceive;

typedef struct RdmaQpQueues {
    RdmaSend *oldest;
    RdmaSend *newest;
    unsigned outstanding;
    bool rung; /* the send ring may hold more */
    RdmaReceive receive;

    /* private */
    RdmaQp *qp;
    bool has_receive_ring;
    GList turn;
    GQueue *waiting_in;
    RdmaTimer flush_poll;
    int64_t flush_interval;
} RdmaQpQueues;

typedef struct RdmaDatagramOffloads {
    /*
     * In place of rdma_send_gather(). The @size bytes of a large send's segment
     * are its headers, then what follows them from @offset on.
     */
    bool (*build)(RdmaQp *qp, RdmaSend *send, uint32_t offset, void *payload,
                  uint32_t size);
    /* In place of rdma_receive_complete(): adds what the payload carries. */
    void (*complete)(RdmaQp *qp, const RdmaCompletion *completion,
                     const void *payload, uint32_t size);
} RdmaDatagramOffloads;

/* Gives the QP a turn to transmit soon. */
void rdma_qp_wake(RdmaQp *qp);
void rdma_engine_unblock(RdmaEngine *engine);
void rdma_qp_raise(RdmaQp *qp, RdmaEvent event);
/* @cq may be NULL, if it has been removed. */
void rdma_cq_push(RdmaCq *cq, const RdmaCompletion *completion);

static inline bool rdma_qp_is_reliable(const RdmaQp *qp)
{
    return qp->type == RDMA_QP_RC || qp->type == RDMA_QP_XRC;
}

static inline bool rdma_qp_is_datagram(const RdmaQp *qp)
{
    return !rdma_qp_is_reliable(qp) && qp->type != RDMA_QP_UC;
}

static inline bool rdma_qp_can_send(const RdmaQp *qp)
{
    return qp->state == RDMA_QP_RTS || qp->state == RDMA_QP_SQD;
}

static inline bool rdma_qp_can_receive(const RdmaQp *qp)
{
    return qp->state >= RDMA_QP_RTR && qp->state != RDMA_QP_ERROR;
}

/*
 * The send queue. Fetching and completing can fail the QP, which frees every
 * RdmaSend: check rdma_qp_can_send() afterwards.
 */

/* Appends the next request, if there is one and the QP may start it. */
RdmaSend *rdma_send_fetch(RdmaQp *qp);
/* Completes the oldest request, with its status. */
void rdma_send_complete(RdmaQp *qp);
/* Sets the status, and reports the reason after the request's name. */
void rdma_send_fail(RdmaQp *qp, RdmaSend *send, RdmaStatus status,
                    const char *format, ...) G_GNUC_PRINTF(4, 5);
/* These three set the request's status when they fail. */
bool rdma_send_gather(RdmaQp *qp, RdmaSend *send, uint32_t offset, void *data,
                      uint32_t size);
bool rdma_send_scatter(RdmaQp *qp, RdmaSend *send, uint32_t offset,
                       const void *data, uint32_t size);
void rdma_send_execute_local(RdmaQp *qp, RdmaSend *send);

static inline bool rdma_opcode_is_local(RdmaOpcode opcode)
{
    return opcode >= RDMA_OP_NOP;
}

static inline bool rdma_opcode_is_atomic(RdmaOpcode opcode)
{
    return opcode == RDMA_OP_COMPARE_SWAP || opcode == RDMA_OP_FETCH_ADD;
}

/* The receive queue. */

/*
 * Makes sure that a request is held, from @srq or else the QP's own ring. If
 * not, there is none, or the QP has failed.
 */
bool rdma_receive_hold(RdmaQp *qp, RdmaSrq *srq);
RdmaStatus rdma_receive_scatter(RdmaQp *qp, uint64_t offset, const void *data,
                                uint32_t size);
/* Fills in which request it is. An error status fails the QP. */
void rdma_receive_complete(RdmaQp *qp, RdmaCompletion *completion);

/* Memory. Each failure is reported with its reason. */

typedef struct RdmaMemoryRequest {
    const char *what; /* for the reason: "RDMA WRITE" */
    RdmaQp *qp;
    uint32_t pd;
    RdmaAccess access;
    RdmaSge range;
    RdmaEngine *engine; /* for a ring that no QP owns, in place of @qp */
} RdmaMemoryRequest;

/* Checked memory. It is good until the engine returns to its caller. */
typedef struct RdmaSpan {
    RdmaEngine *engine;
    const RdmaBuffer *buffer; /* NULL if physical */
    uint64_t offset;
    /* Of an indirect key: itself, its user, and how many others led to it. */
    const RdmaKey *indirect;
    RdmaQp *qp;
    unsigned depth;
} RdmaSpan;

bool rdma_memory_check(const RdmaMemoryRequest *request, RdmaSpan *span);
bool rdma_span_read(const RdmaSpan *span, void *data, size_t size);
bool rdma_span_write(const RdmaSpan *span, const void *data, size_t size);
/* The last byte lands last: programs poll it to see that a write is whole. */
bool rdma_span_publish(const RdmaSpan *span, const void *data, size_t size);
/* On a little-endian word; atomic among this engine's QPs. */
bool rdma_span_atomic(const RdmaSpan *span, RdmaOpcode opcode,
                      const IbAtomic *operands, uint64_t *original);
bool rdma_key_invalidate(RdmaQp *qp, uint32_t pd, uint32_t value);

#endif
