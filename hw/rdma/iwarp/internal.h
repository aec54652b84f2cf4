/*
 * What the iWARP transport's files share.
 *
 * Sequence numbers of what is sent are counted in 64 bits and cut to 32 on the
 * wire, so that comparing them needs no care.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_IWARP_INTERNAL_H
#define HW_RDMA_IWARP_INTERNAL_H

#include "hw/rdma/iwarp.h"
#include "hw/rdma/iwarp/formats.h"
#include "hw/rdma/tcp.h"
#include "hw/rdma/transport.h"

#define IWARP_MIN_MSS 128
#define IWARP_MAX_MSS (RDMA_LINK_MAX_PACKET - RDMA_TCP_HEADERS)

#define IWARP_NO_ERROR IWARP_EVENT_COUNT

/*
 * It is kept until it is acknowledged: TCP must repeat the same bytes, and the
 * memory that a Read Response came from may have changed.
 */
typedef struct IwarpSegment {
    struct IwarpSegment *next;
    uint64_t sequence;
    uint32_t size; /* 0 for a FIN */
    bool open;     /* it waits for the next FPDU to be packed into it */
    bool terminates;
    uint8_t data[IWARP_MAX_MSS];
} IwarpSegment;

typedef struct IwarpSender {
    IwarpSegment *oldest;
    IwarpSegment *newest;
    IwarpSegment *next; /* to leave, perhaps again; NULL once all have */
    unsigned count;
    uint64_t unacked;  /* unacked <= frontier <= assigned */
    uint64_t frontier; /* past the last byte ever sent */
    uint64_t assigned; /* past the last byte queued */
    uint64_t limit;    /* where the peer's window ends */
    uint32_t congestion_window;
    uint64_t recovery_end; /* the frontier when it last went back */
    unsigned duplicate_acks;
    unsigned retries;
    bool probe_due;
    uint64_t timed_end; /* of the segment being timed, or 0 */
    int64_t timed_at;
    int64_t round_trip; /* 0 until it is measured */
    int64_t variation;
} IwarpSender;

typedef struct IwarpReceiver {
    uint32_t expected;
    bool ack_due;
    unsigned gap_acks;     /* bare ones, owed for segments out of order */
    unsigned repeats_left; /* of the last ACK */
} IwarpReceiver;

typedef struct IwarpRequester {
    RdmaSend *current;      /* the next to be framed; NULL once all are */
    uint32_t framed;        /* of its bytes */
    IwarpEventKind failure; /* if it has a status */
    RdmaSend *awaited;      /* the oldest Read without all of its response */
    uint32_t answered;      /* of its bytes */
    unsigned reads;
    uint32_t messages[DDP_QUEUES]; /* wholly framed */
} IwarpRequester;

typedef struct IwarpResponse {
    RdmaSge source; /* what is left of it */
    uint32_t sink_key;
    uint64_t sink_address;
} IwarpResponse;

typedef struct IwarpResponder {
    uint32_t messages[DDP_QUEUES]; /* wholly received */
    uint32_t received;             /* of the Send under way */
    bool mid_write;
    IwarpResponse *responses; /* a ring of max_reads_in */
    unsigned first_response;
    unsigned response_count;
} IwarpResponder;

/* How the peer's segments reach a connection. */
typedef enum IwarpInlet {
    IWARP_UNHASHED,
    IWARP_DIRECT,
    IWARP_DIVERTED,
    IWARP_DOWNLOADED,
} IwarpInlet;

typedef struct IwarpQp {
    RdmaQp *qp;
    IwarpTransport *transport;
    IwarpConnection connection;
    RdmaLink *link;
    IwarpTcpState state;
    IwarpInlet inlet;
    RdmaTcpFlow flow; /* inbound; its key in the transport's table */

    IwarpSender sender;
    IwarpReceiver receiver;
    RdmaTimer retransmit_timer;
    RdmaTimer repeat_timer;

    IwarpRequester requester;
    IwarpResponder responder;
    bool responding;  /* the last FPDU was a Read Response's */
    bool mid_message; /* and its message has more */
    bool halted;      /* by an error or a Terminate */
    bool terminated;  /* ours is queued */
    bool closing;
} IwarpQp;

struct IwarpTransport {
    RdmaTransport base;
    RdmaEngine *engine;
    const IwarpFrontOps *front;
    RdmaLink *wire;
    RdmaLink *loopback;
    RdmaLinkClient loopback_client;
    bool diverting;
    IwarpRecutJudge *judge;
    void *judge_opaque;

    GHashTable *flows;
    IwarpQp *last_found;
    uint8_t frame[RDMA_LINK_MAX_PACKET]; /* the one being received */

    unsigned segment_count; /* of all connections */
    IwarpSegment *spares;
    unsigned spare_count;
    uint32_t unflushed;
    uint16_t next_id;
    GQueue farewells; /* RdmaTcpSegments, which may outlive their QPs */
    RdmaTimer farewell_timer;
};

static inline IwarpQp *iwarp_qp(const RdmaQp *qp)
{
    return qp->transport;
}

static inline bool iwarp_is_open(const IwarpQp *iw)
{
    return iw->state != IWARP_TCP_CLOSED && iw->state != IWARP_TCP_TIME_WAIT;
}

/* Its own FIN is not queued yet. */
static inline bool iwarp_may_send(const IwarpQp *iw)
{
    return iw->state == IWARP_TCP_ESTABLISHED ||
           iw->state == IWARP_TCP_CLOSE_WAIT;
}

static inline uint64_t iwarp_segment_end(const IwarpSegment *segment)
{
    return segment->sequence + MAX(segment->size, 1);
}

/* A Read's buffer. */
static inline RdmaSge iwarp_sink(const RdmaSend *send)
{
    return send->request.sge_count ? send->request.sges[0] : (RdmaSge){ 0 };
}

#define iwarp_report(iw, kind, ...)                                            \
    rdma_report((iw)->qp->engine->host, kind, (iw)->qp->number, __VA_ARGS__)

/* transport.c */
/* Frees what the connection holds, and leaves it CLOSED or in TIME_WAIT. */
void iwarp_end(IwarpQp *iw, IwarpTcpState state);

/* events.c */
void iwarp_raise(IwarpQp *iw, IwarpEventKind kind);
/* Halts the connection and raises the event, unless it is halted already. */
void iwarp_halt(IwarpQp *iw, const IwarpEvent *event);
/*
 * Why an access to one of these ranges failed. The QP's denied_access was
 * cleared before it.
 */
IwarpEventKind iwarp_access_error(RdmaQp *qp, const RdmaSge *sges,
                                  unsigned count);
/* Checks a range for the peer. If it is empty, its key means nothing. */
IwarpEventKind iwarp_check_range(RdmaQp *qp, const char *what,
                                 RdmaAccess access, RdmaSge range,
                                 RdmaSpan *span);
IwarpEventKind iwarp_invalidate_for_peer(RdmaQp *qp, uint32_t value);

/* flows.c */
GHashTable *iwarp_flows_new(void);
/* False if another connection that is still open has the entry. */
bool iwarp_hash(IwarpQp *iw, const RdmaTcpFlow *flow, IwarpInlet inlet);

/* tcp-output.c */
IwarpSegment *iwarp_segment_new(IwarpTransport *transport);
void iwarp_segment_free(IwarpTransport *transport, IwarpSegment *segment);
void iwarp_tcp_queue(IwarpQp *iw, IwarpSegment *segment);
void iwarp_tcp_queue_fin(IwarpQp *iw);
/* The most that a new FPDU may have; 0 if none may be queued now. */
uint32_t iwarp_tcp_room(IwarpQp *iw);
/* Sends segments; unless @all, not one that is open. */
RdmaProgress iwarp_tcp_send_queued(IwarpQp *iw, bool all, int *budget);
/* Sends what no segment has carried. False if the link is full. */
bool iwarp_tcp_send_acks(IwarpQp *iw);
/* A last ACK or a RST, which leaves even if the QP goes away. */
void iwarp_tcp_farewell(IwarpQp *iw, unsigned flags);
void iwarp_tcp_send_farewells(RdmaTimer *timer);

/* tcp-reliability.c */
void iwarp_tcp_init_timers(IwarpQp *iw);
void iwarp_tcp_start_timer(IwarpQp *iw);
void iwarp_tcp_repeat_ack(IwarpQp *iw);
/* False if the segment acknowledges what was never sent. */
bool iwarp_tcp_take_ack(IwarpQp *iw, const RdmaTcpSegment *segment);

/* tcp-input.c */
/* False, having consumed nothing, if the segment is for the driver to cut. */
bool iwarp_tcp_receive(IwarpQp *iw, const RdmaTcpSegment *segment);

/* recut.c */
/* Queues an FPDU, re-cut if the judge says so. */
void iwarp_queue_fpdu(IwarpQp *iw, IwarpSegment *fpdu);

/* rdmap-output.c */
RdmaProgress iwarp_transmit(IwarpQp *iw, int *budget);
/* Completes the oldest requests that are done, or halts at one that failed. */
void iwarp_retire(IwarpQp *iw);
/* The awaited Read has all of its response. */
void iwarp_finish_read(IwarpQp *iw);

/* rdmap-input.c */
bool iwarp_is_one_fpdu(const uint8_t *data, uint32_t size);
void iwarp_receive_fpdu(IwarpQp *iw, const uint8_t *data, uint32_t size);
/* The peer has closed. False, with an error, if it left work unfinished. */
bool iwarp_check_close(IwarpQp *iw);

#endif
