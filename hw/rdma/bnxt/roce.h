/*
 * The state of the RoCE half, and what its files ask of each other.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_BNXT_ROCE_H
#define HW_RDMA_BNXT_ROCE_H

#include "hw/rdma/bnxt/bnxt.h"
#include "hw/rdma/bnxt/roce-commands.h"
#include "hw/rdma/bnxt/roce-entries.h"

#define BNXT_MAX_WQES 0x8000
/* Drivers add some of their own to a send queue. */
#define BNXT_MAX_RING     (BNXT_NO_INDEX - 1)
#define BNXT_MAX_CQES     0x100000
#define BNXT_MAX_READS    126
#define BNXT_GIDS         IB_MAX_GUIDS
#define BNXT_GSI_QPN      1
#define BNXT_KEY_TAG_BITS 8

#define RCFW_ROW(command)                                                      \
    .opcode = BNXT_RCFW_OPCODE(RCFW_##command), .name = #command

/* The driver's queue of commands. They run one at a time. */
typedef struct BnxtChannel {
    uint8_t registers[rcfw_registers_size];
    RdmaBuffer queue;
    uint16_t slots; /* 0 until the driver starts it */
    uint16_t response_ring;
    uint16_t producer;
    uint16_t consumer;
    uint16_t slot; /* the consumer's */
    bool busy;
    bool serving;
    uint8_t command[UINT8_MAX * RCFW_SLOT_SIZE];
    size_t command_size;
    size_t reply_room;
} BnxtChannel;

/* The source of packets, besides the GID itself, which the port has. */
typedef struct BnxtGid {
    bool used;
    bool tagged;
    uint16_t vlan;
    uint64_t mac;
} BnxtGid;

typedef struct BnxtRoceCounters {
    RdmaQpCounters of_destroyed;
    uint64_t send_errors[RDMA_STATUS_COUNT];
    uint64_t responder_errors[BNXT_RESPONDER_REASONS];
} BnxtRoceCounters;

typedef struct BnxtRoce {
    Bnxt *bnxt;
    RdmaCall call;
    BnxtChannel channel;
    RdmaTask backlog;
    bool initialized;
    uint32_t statistics_context;
    uint32_t limits[RDMA_RESOURCE_COUNT];
    uint32_t last_numbers[RDMA_RESOURCE_COUNT];
    BnxtGid gids[BNXT_GIDS];
    BnxtRoceCounters counters;
    uint8_t congestion[rcfw_congestion_state_size];
} BnxtRoce;

typedef struct BnxtWorkRing {
    RdmaBuffer buffer;
    uint32_t size;
    uint32_t producer;
    uint32_t consumer;
} BnxtWorkRing;

/* After each entry on the NQ, the next waits until the kernel enables it. */
typedef struct BnxtNotifier {
    const RdmaLayout *layout;
    uint8_t entry[BNXT_ENTRY_SIZE];
    uint16_t nq;
    uint16_t sent;
    bool enabled;
    bool due;
} BnxtNotifier;

typedef struct BnxtCq {
    RdmaCq base;
    RdmaBuffer buffer;
    uint32_t size;
    uint32_t slot; /* of the next entry */
    bool odd_lap;
    bool resizing; /* the driver is still in the old ring */
    uint32_t doorbell_page;
    BnxtNotifier notifier;
} BnxtCq;

typedef struct BnxtSrq {
    RdmaSrq base;
    BnxtWorkRing ring;
    uint32_t doorbell_page;
    BnxtNotifier notifier;
} BnxtSrq;

typedef struct BnxtQp {
    RdmaQp base;
    uint64_t handle;
    BnxtWorkRing sq;
    BnxtWorkRing rq;
    uint32_t reported; /* the first send WQE that no CQE has covered */
    uint32_t doorbell_page;
    unsigned send_flags;
    bool may_register;
    BnxtRequesterReason requester_reason;
    BnxtResponderReason responder_reason;
    uint8_t context[rcfw_modify_qp_size];
} BnxtQp;

/* A send's tag is its index, and above that any reason to refuse it. */
#define BNXT_TAG_REASON_SHIFT 32

static inline BnxtQp *bnxt_qp(RdmaQp *qp)
{
    return container_of(qp, BnxtQp, base);
}

static inline BnxtCq *bnxt_cq(RdmaCq *cq)
{
    return container_of(cq, BnxtCq, base);
}

static inline BnxtSrq *bnxt_srq(RdmaSrq *srq)
{
    return container_of(srq, BnxtSrq, base);
}

static inline uint32_t bnxt_index_after(uint32_t index, uint32_t size)
{
    return index + 1 == size ? 0 : index + 1;
}

static inline uint32_t bnxt_distance(uint32_t from, uint32_t to, uint32_t size)
{
    return to >= from ? to - from : to + size - from;
}

/* roce-channel.c */

void bnxt_serve_backlog(RdmaTask *task);

/* roce-objects.c */

uint32_t bnxt_roce_maximum(RdmaResource resource);
void *bnxt_roce_find(Bnxt *bnxt, RdmaResource resource, uint32_t number);
/* These refuse the call when they return NULL, 0 or false. */
void *bnxt_roce_named(Bnxt *bnxt, RdmaCall *call, RdmaResource resource,
                      RdmaField field);
/* A free number for what the command creates, which the reply gets too. */
uint32_t bnxt_roce_allocate(Bnxt *bnxt, RdmaCall *call);
bool bnxt_roce_check_unused(Bnxt *bnxt, RdmaCall *call, unsigned users);
bool bnxt_roce_check_doorbell_page(Bnxt *bnxt, RdmaCall *call, RdmaField field);

/* The fields with which a command describes a ring. */
typedef struct BnxtRingFields {
    RdmaField pages;
    RdmaField levels;
    RdmaField page_size;
    RdmaField entries;
} BnxtRingFields;

/* Returns the number of entries. */
uint32_t bnxt_roce_open_ring(Bnxt *bnxt, RdmaCall *call, RdmaBuffer *buffer,
                             const BnxtRingFields *fields, size_t entry_size,
                             uint32_t most);
void bnxt_roce_destroy(Bnxt *bnxt, RdmaResource resource, void *object);
void bnxt_roce_destroy_all(Bnxt *bnxt);
void bnxt_roce_report_leaks(Bnxt *bnxt);

/* roce-address.c */

/* Adds the port, and the addresses below the GID at path->gid_index. */
void bnxt_complete_path(Bnxt *bnxt, RdmaPath *path, uint32_t qpn,
                        uint32_t remote_qpn);
/* Sets path->framing, or refuses the call. */
bool bnxt_check_path(Bnxt *bnxt, RdmaCall *call, RdmaPath *path,
                     unsigned network, unsigned gid_index);

/* roce-memory.c */

unsigned bnxt_key_access(unsigned bits);
/* What RdmaKeyChange.page_list is for bnxt_load_pages(). */
uint64_t bnxt_page_list(uint64_t address, unsigned levels);
bool bnxt_load_pages(RdmaEngine *engine, RdmaKey *key,
                     const RdmaKeyChange *change, uint64_t count);

/* roce-work.c */

RdmaFetch bnxt_fetch_send(RdmaQp *qp, RdmaSendRequest *request);
RdmaFetch bnxt_fetch_receive(RdmaQp *qp, RdmaReceiveRequest *request);
RdmaFetch bnxt_fetch_shared(RdmaSrq *srq, RdmaReceiveRequest *request);
uint32_t bnxt_count_shared(RdmaSrq *srq);

/* roce-completion.c */

/* Sets the type and the phase of @cqe, and writes it to the next slot. */
bool bnxt_write_cqe(BnxtCq *cq, BnxtCqeType type, uint8_t *cqe);
bool bnxt_write_completion(RdmaCq *cq, const RdmaCompletion *completion);
bool bnxt_is_implied(const RdmaCompletion *completion);
void bnxt_write_terminals(BnxtQp *qp);

/* roce-event.c */

void bnxt_init_cq_notifier(BnxtCq *cq, uint16_t nq, uint64_t handle);
void bnxt_init_srq_notifier(BnxtSrq *srq, uint16_t nq, uint64_t handle);
void bnxt_enable_notifier(Bnxt *bnxt, BnxtNotifier *notifier);
void bnxt_notify_cq(RdmaCq *cq);
void bnxt_raise_event(RdmaEngine *engine, RdmaEvent event, uint32_t number);
/* Remembers why the QP is about to stop. */
void bnxt_note_failure(const RdmaCompletion *completion);
void bnxt_qp_stops(RdmaQp *qp);

/* roce-counters.c */

void bnxt_add_qp_counters(RdmaQpCounters *sum, const RdmaQp *qp);

#endif
