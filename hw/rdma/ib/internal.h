/*
 * What the InfiniBand transport's files share.
 *
 * PSNs are counted in 64 bits and cut to 24 on the wire, so that comparing
 * them needs no care.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_IB_INTERNAL_H
#define HW_RDMA_IB_INTERNAL_H

#include "hw/rdma/ib.h"
#include "hw/rdma/transport.h"

/* Counts start here, so that a duplicate's PSN cannot fall below zero. */
#define IB_PSN_BASE  (UINT64_C(1) << 32)
#define IB_PSN_HALF  (1 << 23)
#define IB_MAX_READS 256

/* While all QPs together owe this many responses, each owes one at a time. */
#define IB_MAX_RESPONSES_IN_ALL (1 << 18)
/* So many QPs remember IB_MAX_READS atomic results, and the rest only a few. */
#define IB_MAX_LONG_HISTORIES (1 << 14)
#define IB_SHORT_HISTORY      16

#define IB_SPECIAL_TYPES (RDMA_QP_RAW_ETHERTYPE - RDMA_QP_SMI + 1)

typedef struct IbEndport {
    IbTransport *transport;
    IbPort *port;
    RocePort *roce; /* NULL on InfiniBand */
    RdmaLinkClient wire_client;
    RdmaLinkClient loopback_client;
    RdmaLink *loopback;
    RdmaQp *special_qps[IB_SPECIAL_TYPES]; /* from RDMA_QP_SMI on */

    /* The packet between reserve and commit. */
    struct {
        RdmaLink *link;         /* NULL if it is discarded */
        uint8_t *loopback_copy; /* of a multicast */
        uint8_t *wire_copy;
        size_t size;
    } pending;
    uint8_t discarded[IB_MAX_PACKET];

    /* The headers last sent; a long message's middle packets share theirs. */
    IbDraft draft;
    const IbHeaders *draft_source; /* NULL unless the next may share them */
    IbOperation draft_operation;

    IbPacket received; /* the one being handled */
} IbEndport;

struct IbTransport {
    RdmaTransport base;
    RdmaEngine *engine;
    unsigned responses; /* that all QPs owe */
    unsigned long_histories;
    unsigned port_count;
    IbEndport ports[IB_MAX_ADAPTER_PORTS];
};

typedef struct IbRequester {
    RdmaSend *current; /* the next to send from; NULL once all have left */
    uint64_t unacked;  /* unacked <= next <= frontier <= assigned */
    uint64_t next;
    uint64_t frontier; /* past the highest PSN ever sent */
    uint64_t assigned; /* past the last PSN of the newest request */
    unsigned reads;    /* reads and atomics issued and not complete */
    uint8_t retries;
    uint8_t rnr_retries;
    bool went_back; /* for a gap, and nothing has been acknowledged since */
    RdmaTimer ack_timer;
    RdmaTimer rnr_timer;
} IbRequester;

typedef struct IbAtomicResult {
    uint64_t psn;
    uint64_t original;
} IbAtomicResult;

typedef struct IbResponder {
    uint64_t expected;
    uint32_t msn;
    bool established;

    /* The message under way. */
    unsigned kind; /* IB_IS_SEND, IB_IS_WRITE, or 0 between messages */
    uint32_t received;
    RdmaSge target; /* what is left of a write */

    /* What is owed to the requester, in this order. */
    GQueue responses;
    bool ack_due;
    uint8_t syndrome;

    bool silent;  /* a NAK stands until the expected PSN comes */
    bool failing; /* fails once its NAK has left */
    RdmaStatus receive_status;
    unsigned fresh_responses; /* those that are no replay */
    IbAtomicResult *atomics;  /* the last @history, for duplicates */
    unsigned history;
    unsigned atomic_count;
} IbResponder;

typedef struct IbQp {
    RdmaQp *qp;
    IbEndport *endport; /* from RTR on */
    uint32_t mtu;
    bool armed; /* for path migration, before the latest change of attributes */
    IbRequester requester;
    IbResponder responder;
} IbQp;

static inline IbQp *ib_qp(const RdmaQp *qp)
{
    return qp->transport;
}

static inline IbTransport *ib_transport_of(const RdmaQp *qp)
{
    return RDMA_CONTAINER(qp->engine->transport, IbTransport, base);
}

static inline RdmaLink *ib_wire(const IbEndport *endport)
{
    return endport->roce ? endport->roce->link : endport->port->link;
}

static inline RdmaQp **ib_special_qp(IbEndport *endport, RdmaQpType type)
{
    return endport && type >= RDMA_QP_SMI && type != RDMA_QP_LOCAL
               ? &endport->special_qps[type - RDMA_QP_SMI]
               : NULL;
}

/* The count nearest to @near that ends in the 24 bits of @psn. */
static inline uint64_t ib_psn_widen(uint32_t psn, uint64_t near)
{
    return near + ((psn - near + IB_PSN_HALF) & IB_PSN_MASK) - IB_PSN_HALF;
}

static inline uint32_t ib_packet_count(const IbQp *ib, uint32_t length)
{
    return length ? (length - 1) / ib->mtu + 1 : 1;
}

#define ib_drop(qp, ...)                                                       \
    rdma_report((qp)->engine->host, RDMA_REPORT_DROP, (qp)->number, __VA_ARGS__)

/* transport.c */
IbEndport *ib_find_endport(const RdmaQp *qp, unsigned number);

/* migration.c */
/* Takes the alternate path, if the QP is armed. */
bool ib_migrate(IbQp *ib);
/* Does what a packet's MigReq bit asks. False if it is to be dropped. */
bool ib_follow_peer(IbQp *ib, IbEndport *endport, const IbHeaders *headers);
void ib_apply_migration_state(IbQp *ib);

/* output.c */
IbService ib_service(const RdmaQp *qp);
/* Fills in what @path and the QP decide, and zeroes the rest. */
void ib_address_packet(const IbQp *ib, const RdmaPath *path,
                       IbHeaders *headers);
/* Room for a packet to a LID or MAC address; NULL while the link is full. */
uint8_t *ib_reserve(IbQp *ib, unsigned vl, uint64_t destination, size_t size);
/* The same with the headers written; returns where the payload goes. */
uint8_t *ib_begin_packet(IbQp *ib, const IbHeaders *headers);
void ib_commit(IbQp *ib, uint32_t payload_size, int *budget);
/* Looks up the way to the peer, so that the first ACK need not wait for it. */
void ib_prepare_route(IbQp *ib);

static inline uint16_t ib_path_bits(const IbPort *port, uint16_t lid)
{
    return lid & ((1u << port->lmc) - 1);
}

static inline bool ib_owns_lid(const IbPort *port, uint16_t lid)
{
    return lid >> port->lmc == port->lid >> port->lmc;
}

static inline bool ib_owns(const IbEndport *endport, uint64_t address)
{
    return endport->roce ? endport->roce->owns_address(endport->roce, address)
                         : ib_owns_lid(endport->port, address);
}

static inline bool ib_is_group(const IbEndport *endport, uint64_t address)
{
    const uint64_t mac_group_bit = UINT64_C(1) << 40;

    return endport->roce ? address & mac_group_bit
                         : ib_lid_is_multicast(address);
}

static inline uint64_t ib_destination(const IbHeaders *headers)
{
    return headers->framing == IB_FRAMING_LOCAL ? headers->dlid
                                                : headers->ethernet.destination;
}

/* For reasons: "LID 0x2", or a MAC address. */
typedef struct IbAddressText {
    char text[24];
} IbAddressText;

IbAddressText ib_address_text(const IbEndport *endport, uint16_t lid,
                              uint64_t mac);

static inline IbAddressText ib_sender_text(const IbEndport *endport,
                                           const IbHeaders *headers)
{
    return ib_address_text(endport, headers->slid, headers->ethernet.source);
}

/* input.c */
void ib_receive(IbEndport *endport, const uint8_t *data, size_t size,
                bool looped);
/* The members that every successful receive takes from its last packet. */
RdmaCompletion ib_receive_completion(const IbQp *ib, const IbPacket *packet);

/* datagram.c */
IbTrapHandler ib_receive_trap;
void ib_raw_receive(IbEndport *endport, const uint8_t *data, size_t size);
/* False if there was no room. */
bool ib_datagram_send(IbQp *ib, RdmaSend *send, int *budget);
/* One, but for a large send. */
uint32_t ib_datagram_count(const IbQp *ib, const RdmaSend *send);
void ib_datagram_receive(IbQp *ib, const IbPacket *packet, unsigned pkey_index);

/* requester.c */
RdmaProgress ib_requester_transmit(IbQp *ib, int *budget);
/* Completes the oldest requests that are done. False if the QP failed. */
bool ib_requester_retire(IbQp *ib);

static inline bool ib_awaits_response(const RdmaSend *send)
{
    return send->request.opcode == RDMA_OP_READ ||
           rdma_opcode_is_atomic(send->request.opcode);
}

/* reliability.c */
void ib_reliability_init(IbQp *ib);
void ib_start_ack_timer(IbQp *ib);
void ib_requester_receive(IbQp *ib, const IbPacket *packet);

/* responder.c */
void ib_responder_receive(IbQp *ib, const IbPacket *packet);

/* response.c */
typedef struct IbResponse {
    uint64_t psn;
    uint64_t end;
    uint32_t msn;
    bool replay;
    bool started;
    bool atomic;
    uint64_t original;
    uint32_t pd;
    RdmaSge source; /* what is left of a read */
} IbResponse;

/* Whether the adapter has room for another of this QP's responses. */
bool ib_may_respond(const IbQp *ib);
void ib_remember_atomic(IbQp *ib, IbAtomicResult result);
void ib_queue_response(IbQp *ib, const IbResponse *response);
void ib_queue_acknowledge(IbQp *ib, uint8_t syndrome);
/* A NAK that ends the connection; @status is for a receive that is held. */
void ib_queue_failure(IbQp *ib, uint8_t syndrome, RdmaStatus status);
RdmaProgress ib_responder_transmit(IbQp *ib, int *budget);
void ib_responder_stop(IbQp *ib);

#endif
