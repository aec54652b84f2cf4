/*
 * The engine as a front end sees it: queue pairs, completion queues, shared
 * receive queues and memory keys.
 *
 * A front end embeds these objects in its own, zeroed, sets their public
 * members, and adds them to the engine. Rings stay in guest memory: the engine
 * pulls requests and pushes completions through RdmaFrontOps. No callback may
 * add, remove or modify an object.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_VERBS_H
#define HW_RDMA_VERBS_H

#include "hw/rdma/host.h"
#include "hw/rdma/work.h"

typedef struct RdmaEngine RdmaEngine;
typedef struct RdmaQp RdmaQp;
typedef struct RdmaCq RdmaCq;
typedef struct RdmaSrq RdmaSrq;
typedef struct RdmaKey RdmaKey;

/* Buffers */

#define RDMA_NO_PAGE UINT64_MAX

/*
 * Memory behind a list of pages: a region's, or a ring's. The engine caches
 * entries from rdma_buffer_activate() on, so the guest's list may be read late
 * or again, and registering costs the same at any size.
 */
typedef struct RdmaBuffer {
    uint64_t list;       /* the front end's name for the list */
    uint64_t page_count; /* nothing past it is read */
    uint64_t offset;     /* of the buffer's first byte, from the first page */
    uint8_t page_shift;  /* 63 at most */
    /* The list itself, where the adapter holds it. It is not cached. */
    const uint64_t *pages;

    /* private */
    uint64_t identity;
} RdmaBuffer;

/* Call after setting or changing the members or the list. Needs no undoing. */
void rdma_buffer_activate(RdmaEngine *engine, RdmaBuffer *buffer);
bool rdma_buffer_read(RdmaEngine *engine, const RdmaBuffer *buffer,
                      uint64_t offset, void *data, size_t size);
bool rdma_buffer_write(RdmaEngine *engine, const RdmaBuffer *buffer,
                       uint64_t offset, const void *data, size_t size);
/* Writes the last byte alone and last, for entries with an owner bit there. */
bool rdma_buffer_publish(RdmaEngine *engine, const RdmaBuffer *buffer,
                         uint64_t offset, const void *data, size_t size);

/* Memory keys */

typedef enum RdmaKeyKind {
    RDMA_KEY_PAGED,
    RDMA_KEY_PHYSICAL, /* addresses are DMA addresses */
    RDMA_KEY_WINDOW,
    RDMA_KEY_INDIRECT, /* pieces of other keys, checked as they are used */
} RdmaKeyKind;

#define RDMA_MAX_INDIRECTION 4

typedef struct RdmaKeyPiece {
    RdmaSge range;
    uint64_t end; /* the sum of the lengths up to and with this one */
} RdmaKeyPiece;

struct RdmaKey {
    uint32_t value;
    RdmaKeyKind kind;
    uint32_t pd;
    unsigned access;
    uint64_t start;
    uint64_t length;   /* UINT64_MAX for all addresses */
    RdmaBuffer buffer; /* paged: its first byte is at @start */
    bool free;         /* waiting to be registered or bound by a request */
    bool registrable;  /* by RDMA_OP_REGISTER, and can be invalidated */
    bool binds_to_qp;  /* a window of type 2 */
    bool local_only;   /* RDMA_OP_REGISTER may grant no remote right */
    bool irrevocable;  /* no request may invalidate it */
    /* indirect: its first byte is at @start */
    const RdmaKeyPiece *pieces;
    uint32_t piece_count;

    /* private, readable */
    GQueue windows;  /* bound to this region */
    GList binding;   /* in its region's windows */
    RdmaKey *region; /* of a bound window */
    uint64_t region_start;
    uint32_t qpn; /* of a bound window of type 2 */
};

/* Activates the buffer. False if the key's index is taken. */
bool rdma_key_add(RdmaEngine *engine, RdmaKey *key);
/* A front end should refuse while windows are bound; if not, they unbind. */
void rdma_key_remove(RdmaEngine *engine, RdmaKey *key);

/* Completion queues */

typedef enum RdmaArm {
    RDMA_DISARMED,
    RDMA_ARMED_SOLICITED,
    RDMA_ARMED,
} RdmaArm;

struct RdmaCq {
    uint32_t number;
    uint32_t capacity;
    bool ignore_overrun;
    /* If both are set, a notification waits for either. May change any time. */
    uint16_t moderation_count;
    uint16_t moderation_us;
    /* Free-running counts. A front end that resizes may move them. */
    uint32_t produced;
    uint32_t consumed; /* as last seen */

    /* private, readable */
    RdmaEngine *engine;
    RdmaArm arm;
    bool failed;
    bool has_solicited;
    uint32_t last_solicited;
    unsigned users;     /* QPs and SRQs that name it */
    unsigned held_back; /* entries that wait for a notification */
    RdmaTimer moderation_timer;
    uint32_t rearmed_at;     /* the index of the last arming that was behind */
    unsigned futile_armings; /* in a row, at that index */
};

void rdma_cq_add(RdmaEngine *engine, RdmaCq *cq);
/* Objects that still name it fail, and name it no longer. */
void rdma_cq_remove(RdmaCq *cq);
/* Notifies at once if a matching entry lies at or past @consumed. */
void rdma_cq_arm(RdmaCq *cq, RdmaArm arm, uint32_t consumed);
/* Raises @event, then fails each QP and XRC SRQ that completes on it. */
void rdma_cq_fail(RdmaCq *cq, RdmaEvent event);
/*
 * For an entry about @qp that stands for no request: if there is room, the
 * front end writes entry number cq->produced, and says whether it could.
 */
bool rdma_cq_reserve(RdmaCq *cq, RdmaQp *qp);
void rdma_cq_commit(RdmaCq *cq, RdmaQp *qp, bool written, bool solicited);

/* Address handles, where they are the adapter's objects */

typedef struct RdmaAh {
    uint32_t number;
    uint32_t pd;
    RdmaPath path;
} RdmaAh;

/* Shared receive queues */

struct RdmaSrq {
    uint32_t number;
    uint32_t pd;
    uint32_t limit; /* the engine clears it when it raises the event */
    RdmaCq *cq;     /* XRC only */
    uint32_t xrc_domain;

    /* private, readable */
    RdmaEngine *engine;
    bool failed;
    unsigned users;
};

void rdma_srq_add(RdmaEngine *engine, RdmaSrq *srq);
/* QPs that still use it fail, and name it no longer. */
void rdma_srq_remove(RdmaSrq *srq);
/* Raises RDMA_EVENT_SRQ_ERROR, then RDMA_EVENT_QP_FATAL on each of its QPs. */
void rdma_srq_fail(RdmaSrq *srq);

/* Queue pairs */

typedef enum RdmaQpType {
    RDMA_QP_RC,
    RDMA_QP_UC,
    RDMA_QP_UD,
    RDMA_QP_XRC,
    RDMA_QP_RAW_PACKET, /* whole Ethernet frames, by the raw transport */
    RDMA_QP_SMI,        /* QP 0 of its port on the wire, whatever its number */
    RDMA_QP_GSI,        /* QP 1 likewise */
    RDMA_QP_RAW_ETHERTYPE, /* gets its port's packets without a BTH, whole */
    RDMA_QP_LOCAL,         /* only changes keys, and no packet reaches it */
} RdmaQpType;

typedef enum RdmaQpState {
    RDMA_QP_RESET,
    RDMA_QP_INIT,
    RDMA_QP_RTR,
    RDMA_QP_RTS,
    RDMA_QP_SQD,
    RDMA_QP_SQE,
    RDMA_QP_ERROR,
} RdmaQpState;

/* Software moves from MIGRATED to REARM, and from ARMED to MIGRATED. */
typedef enum RdmaMigration {
    RDMA_MIGRATED,
    RDMA_REARM,
    RDMA_MIGRATION_ARMED,
} RdmaMigration;

/* Any values are safe. Timers and retry counts have InfiniBand's encodings. */
typedef struct RdmaQpAttributes {
    RdmaPath path; /* a datagram QP uses only the port */
    uint16_t pkey_index;
    uint32_t qkey;
    uint32_t remote_qpn;
    uint32_t mtu; /* in bytes */
    uint32_t max_message;
    unsigned access;      /* the remote operations it accepts */
    uint32_t receive_psn; /* taken on entering RTR */
    uint32_t send_psn;    /* taken on going from RTR to RTS */
    uint8_t max_reads_out;
    uint8_t max_reads_in;
    uint8_t ack_timeout;
    uint8_t retry_count;
    uint8_t rnr_retry;
    uint8_t min_rnr_timer;
    bool notify_drained;
    bool keeps_fcs; /* a raw packet QP's receives end with it */
    RdmaMigration migration;
    struct {
        RdmaPath path;
        uint16_t pkey_index;
        uint8_t ack_timeout;
    } alternate;
} RdmaQpAttributes;

typedef struct RdmaQpCounters {
    uint64_t sent_packets;
    uint64_t sent_bytes;
    uint64_t received_packets;
    uint64_t received_bytes;
    uint64_t retransmissions;
    uint64_t rnr_naks;
    uint64_t sequence_naks;
    uint64_t missing_responses; /* that a later answer revealed */
    uint64_t ack_timeouts;
    /* As a responder. */
    uint64_t writes;
    uint64_t reads;
    uint64_t atomics;
    uint64_t duplicates;
    uint64_t out_of_sequence;
    uint64_t without_receive;
} RdmaQpCounters;

typedef enum RdmaDenial {
    RDMA_DENIED_KEY,
    RDMA_DENIED_PD,
    RDMA_DENIED_RIGHT,
    RDMA_DENIED_RANGE,
} RdmaDenial;

struct RdmaQp {
    /* Fixed from rdma_qp_add() on. */
    uint32_t number;
    RdmaQpType type;
    uint32_t pd;
    uint32_t xrc_domain;
    RdmaCq *send_cq;
    RdmaCq *receive_cq;
    RdmaSrq *srq;
    bool privileged;  /* may use the reserved key and RDMA_OP_REGISTER */
    bool gets_frames; /* a GSI QP that receives them whole, but untagged */

    /* private, readable */
    RdmaEngine *engine;
    RdmaQpState state;
    RdmaQpAttributes attributes;
    RdmaQpCounters counters;
    bool draining;     /* in SQD, with requests still under way */
    RdmaDenial denial; /* why a key last failed a check */
    RdmaAccess denied_access;

    /* private */
    struct RdmaQpQueues *queues;
    void *transport;
};

typedef struct RdmaQpStatus {
    uint32_t send_psn;    /* the next to be sent */
    uint32_t unacked_psn; /* the oldest without an acknowledgement */
    uint32_t receive_psn; /* the next expected */
    unsigned outstanding; /* send requests fetched and not complete */
    const char *waiting_for;
} RdmaQpStatus;

/* It starts in RESET. False if the number is taken. */
bool rdma_qp_add(RdmaEngine *engine, RdmaQp *qp);
/* Drops its work silently, as a reset does. */
void rdma_qp_remove(RdmaQp *qp);
RdmaQp *rdma_qp_find(RdmaEngine *engine, uint32_t number);
/*
 * False, changing nothing, if InfiniBand has no such transition or the port is
 * missing or has a QP of this special type already. @attributes may be NULL to
 * keep them.
 */
bool rdma_qp_modify(RdmaQp *qp, RdmaQpState state,
                    const RdmaQpAttributes *attributes);
/* Raises @event and moves the QP to ERROR, unless it is there or in RESET. */
void rdma_qp_fail(RdmaQp *qp, RdmaEvent event);
/* The send queue has new work. Does a bounded part of it at once. */
void rdma_qp_doorbell(RdmaQp *qp);
RdmaQpStatus rdma_qp_status(const RdmaQp *qp);

const char *rdma_qp_type_name(RdmaQpType type);
const char *rdma_qp_state_name(RdmaQpState state);

/* The front end */

typedef enum RdmaFetch {
    RDMA_FETCHED,
    RDMA_EMPTY,
    RDMA_UNREADABLE, /* the queue's owner fails */
} RdmaFetch;

#define RDMA_MAX_GROUP_MEMBERS 256

typedef struct RdmaGroupMember {
    uint32_t qpn;
    bool block_loopback; /* it does not get what it sent itself */
} RdmaGroupMember;

struct RdmaSend;

typedef struct RdmaFrontOps {
    /*
     * Each takes the next WQE off its queue, once and for all: the engine keeps
     * what it needs to retransmit. @request arrives zeroed but for its arrays.
     * fetch_send is first called after a doorbell; in ERROR the engine polls
     * fetch_receive, and completes what it gets with RDMA_FLUSHED.
     */
    RdmaFetch (*fetch_send)(RdmaQp *qp, RdmaSendRequest *request);
    RdmaFetch (*fetch_receive)(RdmaQp *qp, RdmaReceiveRequest *request);
    RdmaFetch (*fetch_shared)(RdmaSrq *srq, RdmaReceiveRequest *request);
    /* Posted and not fetched; asked only while a limit is set. */
    uint32_t (*count_shared)(RdmaSrq *srq);

    /*
     * Writes entry number cq->produced; false fails the CQ. Requests complete
     * in order; an unsignalled one that succeeds gets no call.
     */
    bool (*write_completion)(RdmaCq *cq, const RdmaCompletion *completion);
    /* Optional. True of a flush that the driver infers from an earlier entry.
     */
    bool (*is_implied)(const RdmaCompletion *completion);
    /* Optional. The QP is entering ERROR, and nothing is flushed yet. */
    void (*qp_stops)(RdmaQp *qp);
    /* The guest's free-running count; asked only when the CQ seems full. */
    uint32_t (*count_consumed)(RdmaCq *cq);
    void (*notify)(RdmaCq *cq);
    /* @number is that of the QP, CQ or SRQ. */
    void (*raise_event)(RdmaEngine *engine, RdmaEvent event, uint32_t number);

    /* Page addresses; RDMA_NO_PAGE for any that is missing or unreadable. */
    void (*read_pages)(RdmaEngine *engine, const RdmaBuffer *buffer,
                       uint64_t first, unsigned count, uint64_t *pages);
    /*
     * RDMA_OP_REGISTER: makes @count pages at change->page_list the list of
     * key->buffer. False if they do not fit or cannot be read.
     */
    bool (*load_pages)(RdmaEngine *engine, RdmaKey *key,
                       const RdmaKeyChange *change, uint64_t count);
    /*
     * Optional. Executes RDMA_OP_INVALIDATE, _REGISTER and _BIND in the
     * engine's stead, and may change any key's members. It ends in
     * rdma_send_fail(), or sets send->length to the bytes that it moved.
     */
    void (*change_key)(RdmaQp *qp, struct RdmaSend *send);

    /* Fills in at most RDMA_MAX_GROUP_MEMBERS, and returns how many. */
    unsigned (*list_group)(RdmaEngine *engine, unsigned port, const IbGid *gid,
                           RdmaGroupMember *members);
} RdmaFrontOps;

/* For tracing. */
typedef struct RdmaObserver {
    void (*send_fetched)(RdmaQp *qp, const RdmaSendRequest *request);
    void (*receive_fetched)(RdmaQp *qp, const RdmaReceiveRequest *request);
    void (*completed)(RdmaCq *cq, const RdmaCompletion *completion);
    void (*event_raised)(RdmaEngine *engine, RdmaEvent event, uint32_t number);
} RdmaObserver;

/* Of all QPs, past and present. */
typedef struct RdmaEngineCounters {
    uint32_t rnr_naks_sent;
    uint32_t rnr_naks_received;
    uint32_t sequence_naks_sent;
    uint32_t sequence_naks_received;
    uint32_t datagrams_without_receive;
} RdmaEngineCounters;

struct RdmaEngine {
    RdmaHost *host;
    const RdmaFrontOps *front;
    const RdmaObserver *observer; /* may be NULL */
    /* The bits of a key that name it; the rest is a tag. Set while keyless. */
    uint32_t key_index_mask;
    /* Physical, for local access by privileged QPs; 0 if there is none. */
    uint32_t reserved_key;
    bool lacks_sqe; /* any failed send request moves its QP to ERROR */
    bool dead;      /* its firmware has failed: no packet reaches a QP */
    RdmaEngineCounters counters; /* the front end may clear them */
    /* For UD QPs on InfiniBand. If NULL, requests' offloads are ignored. */
    const struct RdmaDatagramOffloads *datagram_offloads;

    /* private, readable: each maps a number, or a key's index, to its object */
    GHashTable *qps;
    GHashTable *cqs;
    GHashTable *srqs;
    GHashTable *keys;
    GHashTable *ahs; /* the front end fills it; removing one frees it */

    /* private */
    struct RdmaTransport *transport;
    const struct RdmaTransportOps *raw_transport;
    struct RdmaPageCache *page_cache;
    RdmaQp *last_qp; /* found; the next packet most likely wants the same */
    RdmaKey *last_key;
    RdmaTask send_task;
    RdmaTask cq_failure_task;
    GQueue ready;
    GQueue blocked;
    unsigned outstanding; /* the send requests of all QPs */
};

/* Its public members are set first. A transport must follow before any QP. */
void rdma_engine_init(RdmaEngine *engine);
/* Every object has been removed. */
void rdma_engine_destroy(RdmaEngine *engine);

#endif
