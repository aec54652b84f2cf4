/*
 * Work requests, completions and events in no adapter's format.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_WORK_H
#define HW_RDMA_WORK_H

#include "hw/rdma/packet.h"

#define RDMA_MAX_SGES   64
#define RDMA_MAX_INLINE 1024

typedef enum RdmaOpcode {
    RDMA_OP_SEND,
    RDMA_OP_WRITE,
    RDMA_OP_READ,
    RDMA_OP_COMPARE_SWAP,
    RDMA_OP_FETCH_ADD,
    /* On a datagram QP: the data is a whole packet or frame, less its CRCs. */
    RDMA_OP_PACKET,
    /* Local operations, ordered with the others on the send queue. */
    RDMA_OP_NOP,
    RDMA_OP_INVALIDATE,
    RDMA_OP_REGISTER,
    RDMA_OP_BIND,
} RdmaOpcode;

typedef enum RdmaWorkFlag {
    RDMA_SIGNALED = 1 << 0,
    RDMA_SOLICITED = 1 << 1,
    RDMA_FENCE = 1 << 2,
    RDMA_WITH_IMMEDIATE = 1 << 3,
    RDMA_WITH_INVALIDATE = 1 << 4,
    RDMA_MASKED = 1 << 5,
    /* For a packet: its SLID is complete, rather than path bits. */
    RDMA_KEEP_SLID = 1 << 6,
    /* Only in completions. */
    RDMA_RECEIVE = 1 << 7,
    RDMA_WITH_GRH = 1 << 8,
    /* A large send, which RdmaOffloads describes. */
    RDMA_SEGMENTED = 1 << 15,
    /* It waits until all earlier requests are complete. */
    RDMA_FULL_FENCE = 1 << 20,
} RdmaWorkFlag;

typedef enum RdmaStatus {
    RDMA_SUCCESS,
    RDMA_LOCAL_LENGTH_ERROR,
    RDMA_LOCAL_OPERATION_ERROR,
    RDMA_LOCAL_PROTECTION_ERROR,
    RDMA_FLUSHED,
    RDMA_BIND_ERROR,
    RDMA_BAD_RESPONSE,
    RDMA_LOCAL_ACCESS_ERROR,
    RDMA_REMOTE_INVALID_REQUEST,
    RDMA_REMOTE_ACCESS_ERROR,
    RDMA_REMOTE_OPERATION_ERROR,
    RDMA_RETRY_EXCEEDED,
    RDMA_RNR_RETRY_EXCEEDED,
    RDMA_STATUS_COUNT,
} RdmaStatus;

typedef enum RdmaAccess {
    RDMA_LOCAL_READ = 1 << 0,
    RDMA_LOCAL_WRITE = 1 << 1,
    RDMA_REMOTE_READ = 1 << 2,
    RDMA_REMOTE_WRITE = 1 << 3,
    RDMA_REMOTE_ATOMIC = 1 << 4,
    RDMA_WINDOW_BIND = 1 << 5,
} RdmaAccess;

typedef struct RdmaSge {
    uint64_t address;
    uint32_t length;
    uint32_t key;
} RdmaSge;

/* The way to a peer. Any values are safe. */
typedef struct RdmaPath {
    uint8_t port; /* from 1 */
    uint8_t sl;
    uint16_t dlid;
    uint8_t path_bits;
    bool has_grh;
    uint8_t gid_index;
    uint8_t traffic_class;
    uint8_t hop_limit;
    uint32_t flow_label;
    IbGid dgid;
    /* On an Ethernet port, which has a GRH always and no use for LIDs. */
    IbFraming framing;
    IbEthernet ethernet;
} RdmaPath;

/* What RDMA_OP_REGISTER or RDMA_OP_BIND makes of a key. */
typedef struct RdmaKeyChange {
    uint32_t key; /* with its new tag */
    unsigned access;
    uint64_t start;
    uint64_t length;
    uint32_t region_key; /* bind */
    bool to_qp;          /* bind: the window is of type 2 */
    bool zero_based;     /* bind */
    uint64_t page_list;  /* register: for RdmaFrontOps.load_pages */
    uint8_t page_shift;  /* register */
} RdmaKeyChange;

typedef enum RdmaLoopback {
    RDMA_LOOP_NEVER,
    RDMA_LOOP_TOO,
    RDMA_LOOP_ONLY,
} RdmaLoopback;

/* What the adapter does to a frame as it sends it. */
typedef struct RdmaOffloads {
    bool network_checksum;
    bool transport_checksum;
    uint16_t tag_type; /* 0 to insert no tag */
    uint16_t tag;
    uint16_t header_size; /* not 0 for a large send, which starts with them */
    uint16_t segment_size;
    bool segments_udp;
    uint8_t loopback; /* an RdmaLoopback */
} RdmaOffloads;

typedef struct RdmaSendRequest {
    uint64_t tag; /* the front end's, echoed in the completion */
    /* Not RDMA_SUCCESS for a malformed WQE, which then fails in its turn. */
    RdmaStatus status;
    RdmaOpcode opcode;
    unsigned flags;
    uint32_t immediate; /* in host order; or the key to invalidate */
    uint32_t srqn;      /* XRC */
    RdmaOffloads offloads;
    union {
        struct {
            uint64_t address;
            uint32_t key;
            IbAtomic atomic;
        } remote;
        struct {
            RdmaPath path; /* its port is ignored: the QP has one */
            uint32_t qpn;
            uint32_t qkey;
        } datagram;
        RdmaKeyChange change;
    };
    /* The message is the inline bytes, then the SGEs. Both have full room. */
    uint8_t *inline_data;
    RdmaSge *sges;
    uint32_t inline_size;
    uint32_t sge_count;
} RdmaSendRequest;

typedef struct RdmaReceiveRequest {
    uint64_t tag;
    RdmaStatus status;
    uint32_t sge_count;
    RdmaSge *sges; /* with room for RDMA_MAX_SGES */
} RdmaReceiveRequest;

typedef struct RdmaCompletion {
    struct RdmaQp *qp;
    struct RdmaSrq *srq; /* if the request came from one */
    uint64_t tag;
    RdmaStatus status;
    RdmaOpcode opcode; /* of a receive: RDMA_OP_SEND or RDMA_OP_WRITE */
    unsigned flags;
    uint32_t byte_count; /* of a datagram: with the 40 bytes for a GRH */
    uint32_t immediate;  /* in host order; or the key that was invalidated */
    /* Of a successful receive. */
    uint32_t source_qpn;
    uint16_t slid;
    uint16_t pkey_index;
    uint8_t sl;
    uint8_t path_bits;
    IbFraming framing;
    bool over_ipv4; /* of a datagram */
    IbEthernet ethernet;
    const struct RdmaFrame *frame; /* if the adapter has classified it */
} RdmaCompletion;

typedef enum RdmaEvent {
    RDMA_EVENT_ESTABLISHED,
    RDMA_EVENT_SQ_DRAINED,
    RDMA_EVENT_LAST_WQE,
    RDMA_EVENT_PATH_MIGRATED,
    RDMA_EVENT_PATH_MIGRATION_FAILED,
    RDMA_EVENT_QP_FATAL,
    RDMA_EVENT_QP_REQUEST_ERROR,
    RDMA_EVENT_QP_ACCESS_ERROR,
    RDMA_EVENT_CQ_OVERRUN,
    RDMA_EVENT_CQ_ACCESS_ERROR,
    RDMA_EVENT_SRQ_LIMIT,
    RDMA_EVENT_SRQ_ERROR,
    RDMA_EVENT_COUNT,
} RdmaEvent;

const char *rdma_opcode_name(RdmaOpcode opcode);
const char *rdma_status_name(RdmaStatus status);
const char *rdma_event_name(RdmaEvent event);

#endif
