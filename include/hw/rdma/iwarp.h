/*
 * The iWARP transport: RDMAP, DDP and MPA over TCP connections that a driver
 * has opened and hands over. It serves RC QPs on one Ethernet port.
 *
 * It never completes a request with an error and never changes a QP's state
 * after iwarp_start(). It raises an event and stops; the front end then has
 * a Terminate, FIN or RST sent, and flushes by moving the QP to ERROR.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_IWARP_H
#define HW_RDMA_IWARP_H

#include "hw/rdma/link.h"
#include "hw/rdma/verbs.h"

#define IWARP_MAX_PRELUDE   1024
#define IWARP_MAX_TERMINATE 64

typedef struct IwarpTransport IwarpTransport;

/* Addresses and ports are in host order. Any values are safe. */
typedef struct IwarpConnection {
    uint64_t local_mac;
    uint64_t remote_mac;
    uint32_t local_address;
    uint32_t remote_address; /* if it is the local one, segments loop back */
    uint16_t local_port;
    uint16_t remote_port;
    uint8_t ttl;
    uint8_t tos;
    uint16_t mss;

    uint32_t send_next;
    uint32_t send_window; /* both windows are in bytes */
    uint32_t receive_next;
    uint32_t receive_window;
    uint8_t send_scale;
    uint8_t receive_scale;

    unsigned access;       /* RDMA_REMOTE_READ and RDMA_REMOTE_WRITE */
    uint8_t max_reads_out; /* ORD */
    uint8_t max_reads_in;  /* IRD */
    bool ignore_crc;
    bool await_peer; /* no request leaves before the peer's first FPDU */
    /* Bytes that go first, without framing: the MPA reply. They are copied. */
    const void *prelude;
    size_t prelude_size;
} IwarpConnection;

typedef enum IwarpTcpState {
    IWARP_TCP_CLOSED, /* also before iwarp_start() */
    IWARP_TCP_ESTABLISHED,
    IWARP_TCP_CLOSE_WAIT,
    IWARP_TCP_FIN_WAIT_1,
    IWARP_TCP_CLOSING,
    IWARP_TCP_LAST_ACK,
    IWARP_TCP_FIN_WAIT_2,
    IWARP_TCP_TIME_WAIT,
} IwarpTcpState;

typedef enum IwarpEventKind {
    /* The peer's FIN, before iwarp_close(). The state is CLOSE_WAIT. */
    IWARP_EVENT_FIN_RECEIVED,
    /* Both FINs are through: TIME_WAIT or CLOSED. No event follows. */
    IWARP_EVENT_CLOSED,
    /* The peer's RST: CLOSED. No event follows. */
    IWARP_EVENT_RESET,
    IWARP_EVENT_TERMINATE_SENT,
    IWARP_EVENT_TERMINATE_RECEIVED, /* with the FPDU, unchecked but its CRC */

    /*
     * Errors. A connection has one at most, and none after a Terminate. TCP
     * goes on, but no new FPDU leaves and what arrives is discarded.
     */
    IWARP_ERROR_UNKNOWN_KEY,
    IWARP_ERROR_STALE_KEY,   /* its tag is wrong */
    IWARP_ERROR_INVALID_KEY, /* invalidated, or not yet registered */
    IWARP_ERROR_WRONG_PD,
    IWARP_ERROR_RIGHTS,
    IWARP_ERROR_BOUNDS,
    IWARP_ERROR_CANNOT_INVALIDATE,
    IWARP_ERROR_CANNOT_REGISTER,
    IWARP_ERROR_BAD_REQUEST,  /* a malformed WQE, or DMA that failed */
    IWARP_ERROR_NO_READS_OUT, /* a Read while ORD is 0 */
    IWARP_ERROR_CRC,
    IWARP_ERROR_SEGMENT_TOO_LARGE, /* more than its FPDU, and not diverted */
    IWARP_ERROR_SEGMENT_TOO_SMALL, /* less than its FPDU or its headers */
    IWARP_ERROR_DDP_VERSION,
    IWARP_ERROR_QUEUE_NUMBER,
    IWARP_ERROR_MSN,
    IWARP_ERROR_MESSAGE_OFFSET,
    IWARP_ERROR_NO_RECEIVE,
    IWARP_ERROR_MESSAGE_TOO_LONG,
    IWARP_ERROR_RDMAP_VERSION,
    IWARP_ERROR_OPCODE,
    IWARP_ERROR_BAD_READ,   /* malformed, beyond IRD, or not enabled */
    IWARP_ERROR_BAD_TAGGED, /* a Write not enabled, or a stray Read Response */
    IWARP_ERROR_BAD_CLOSE,  /* FIN mid-message, or with a Read unanswered */
    IWARP_ERROR_RETRIES,
    IWARP_EVENT_COUNT,
} IwarpEventKind;

typedef enum IwarpOrigin {
    IWARP_FROM_CONNECTION,
    IWARP_FROM_SEND_QUEUE,    /* its oldest request, or a response to that */
    IWARP_FROM_RECEIVE_QUEUE, /* a Send */
    IWARP_FROM_INBOUND_RDMA,  /* the peer's Write or Read */
} IwarpOrigin;

typedef struct IwarpEvent {
    IwarpEventKind kind;
    IwarpOrigin origin;
    /* The FPDU at fault from its MPA length on, if any. Copy, never parse. */
    const uint8_t *fpdu;
    size_t fpdu_size;
} IwarpEvent;

/* Neither may modify a QP or call any function here that changes one. */
typedef struct IwarpFrontOps {
    /* The reason for an error has been reported already. */
    void (*raise_event)(RdmaQp *qp, const IwarpEvent *event);
    /*
     * Takes a frame, in private memory, for the driver to cut into FPDUs.
     * Nothing of it was consumed. The first is the one whose payload, at
     * @receive_next, is not one whole FPDU. All the peer's later frames follow,
     * until iwarp_unhash(). Frames may be dropped: TCP repeats them.
     */
    void (*divert)(RdmaQp *qp, uint8_t *frame, size_t size,
                   uint32_t receive_next);
} IwarpFrontOps;

/* Becomes the engine's transport, and sends on @link. */
IwarpTransport *iwarp_transport_new(RdmaEngine *engine,
                                    const IwarpFrontOps *front, RdmaLink *link);
/* Every QP has been removed. */
void iwarp_transport_free(IwarpTransport *transport);
/* Off at first: a packed or unaligned FPDU is then an error. */
void iwarp_set_diverting(IwarpTransport *transport, bool on);

/* Asked about each FPDU for the wire: true cuts it up, or packs it. */
typedef bool IwarpRecutJudge(void *opaque, RdmaQp *qp, uint32_t sequence);
void iwarp_set_recut_judge(IwarpTransport *transport, IwarpRecutJudge *judge,
                           void *opaque);

/* For the client of the link. False if no connection takes the frame. */
bool iwarp_receive_frame(IwarpTransport *transport, const uint8_t *frame,
                         size_t size);
/*
 * A frame that the driver has cut, whose checksums are stale. False, with a
 * reason, if it is not TCP or matches nothing that iwarp_rehash() entered.
 */
bool iwarp_download(IwarpTransport *transport, const uint8_t *frame,
                    size_t size);

/*
 * Takes a QP from RESET or INIT to RTS; earlier doorbells count. False, with a
 * reason, in any other state, if another QP has the connection, or if the
 * prelude is too long. A Read has one SGE at most, which needs the remote write
 * right. With RDMA_WITH_INVALIDATE, its end invalidates the key it names.
 *
 * Entering ERROR resets a connection that is still open. Entering RESET, or
 * removing the QP, drops it silently.
 */
bool iwarp_start(RdmaQp *qp, const IwarpConnection *connection);

/* The rest may be called in any state, and do nothing where they cannot. */

/* Sends FIN behind the work that has been posted. Once only. */
void iwarp_close(RdmaQp *qp);
/* Stops all work, and sends a Terminate with this body. Once only. */
void iwarp_terminate(RdmaQp *qp, const void *body, size_t size);
/* Ends the connection at once, with RST or silently. Raises no event. */
void iwarp_abort(RdmaQp *qp, bool send_reset);

/* Leaves the peer's frames to the NIC, and takes no more downloads. */
void iwarp_unhash(RdmaQp *qp);
/*
 * Takes downloads that come from @remote_address, starting at @receive_next.
 * It goes on sending to the real peer. False if another QP has that entry.
 */
bool iwarp_rehash(RdmaQp *qp, uint32_t remote_address, uint32_t receive_next);

IwarpTcpState iwarp_tcp_state(const RdmaQp *qp);
/* Neither CLOSED nor in TIME_WAIT. */
bool iwarp_has_connection(const RdmaQp *qp);
const char *iwarp_tcp_state_name(IwarpTcpState state);
const char *iwarp_event_name(IwarpEventKind kind);

#endif
