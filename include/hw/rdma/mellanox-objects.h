/*
 * What the queues and keys of mlx4 and mthca have in common. The object that a
 * family puts in a table begins with the engine's, or with a MellanoxEq.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MELLANOX_OBJECTS_H
#define HW_RDMA_MELLANOX_OBJECTS_H

#include "hw/rdma/mellanox-contexts.h"
#include "hw/rdma/mellanox.h"

#define MELLANOX_LOG_MAX_WQ_SIZE 14

/* The free-running count of which the driver gave the bits in @mask. */
static inline uint32_t mellanox_widen(uint32_t produced, uint32_t consumed,
                                      uint32_t mask)
{
    return produced - ((produced - consumed) & mask);
}

/* The same for the 24 bits that contexts, doorbells and records keep. */
static inline uint32_t mellanox_widen_consumed(uint32_t produced,
                                               uint32_t consumed)
{
    return mellanox_widen(produced, consumed,
                          rdma_field_mask(mellanox_ring_context.consumed));
}

/* eq.c */

struct MellanoxEq {
    uint32_t capacity;
    uint32_t produced;
    uint32_t consumed;
    unsigned vector;
    bool has_interrupted; /* the family may clear it */
    uint8_t context[mellanox_ring_context_size];
};

/* @eqe's owner bit may be changed. */
void mellanox_eq_post(MellanoxHca *hca, uint32_t eqn, const RdmaLayout *layout,
                      uint8_t *eqe);
/* Interrupts at once if entries are waiting. */
void mellanox_eq_arm(MellanoxHca *hca, MellanoxEq *eq);
/* Handlers. */
void mellanox_query_eq(RdmaAdapter *adapter, RdmaCall *call);
void mellanox_hw2sw_eq(RdmaAdapter *adapter, RdmaCall *call);

/* cq.c */

/* Each is a doorbell's sequence number plus one, or 0 before the first. */
typedef struct MellanoxArming {
    uint8_t armed;
    uint8_t fired; /* the family copies @armed here when it notifies */
} MellanoxArming;

void mellanox_cq_arm_once(RdmaCq *cq, MellanoxArming *arming, unsigned sequence,
                          RdmaArm arm, uint32_t consumed);
/* The consumer's count, from a doorbell record in memory. */
uint32_t mellanox_cq_read_record(const RdmaCq *cq, uint64_t address);
/* Acts on a mellanox_cq_doorbell. */
void mellanox_cq_arm(RdmaCq *cq, MellanoxArming *arming,
                     const uint8_t *doorbell);
/* Sets the status and the counts. */
void mellanox_cq_describe(const RdmaCq *cq, uint8_t *context);
/* The end of HW2SW_CQ. */
void mellanox_cq_retire(MellanoxHca *hca, RdmaCq *cq);

/* receive.c */

typedef enum MellanoxRecordPlace {
    MELLANOX_RECORD_IN_MEMORY,
    MELLANOX_RECORD_IN_ICM,
    MELLANOX_NO_RECORD, /* doorbells count the receives */
} MellanoxRecordPlace;

/* A QP's send or receive queue, or an SRQ. */
typedef struct MellanoxWorkQueue {
    uint32_t offset; /* in the buffer */
    uint32_t size;   /* 0 if there is none */
    uint32_t stride;
    uint32_t fetched;
    /* Of receives: their doorbell record, and what it last said. */
    MellanoxRecordPlace record_place;
    uint64_t record_address;
    uint16_t posted;
} MellanoxWorkQueue;

static inline uint16_t mellanox_count_waiting(const MellanoxWorkQueue *queue)
{
    return queue->posted - queue->fetched;
}

static inline uint32_t mellanox_slot_offset(const MellanoxWorkQueue *queue,
                                            uint32_t index)
{
    return queue->offset + (index & (queue->size - 1)) * queue->stride;
}

/* @kind and @number name the queue's owner in reports. */
bool mellanox_read_record(RdmaEngine *engine, MellanoxWorkQueue *queue,
                          const char *kind, uint32_t number);
/* RDMA_FETCHED if a receive is waiting to be fetched. */
RdmaFetch mellanox_find_posted(RdmaEngine *engine, MellanoxWorkQueue *queue,
                               const char *kind, uint32_t number);

#define MELLANOX_MAX_RECEIVE_STRIDE 512

/* Takes the next WQE of a QP's ring, whose list starts @skipped bytes in. */
RdmaFetch mellanox_fetch_receive(RdmaQp *qp, const RdmaBuffer *buffer,
                                 MellanoxWorkQueue *queue, size_t skipped,
                                 RdmaReceiveRequest *request);

/* An SRQ whose WQEs begin with a mellanox_srq_link. */
typedef struct MellanoxSrq {
    RdmaSrq base;
    RdmaBuffer buffer;
    MellanoxWorkQueue queue;
    uint32_t next_index;
} MellanoxSrq;

/* Its two RdmaFrontOps. */
RdmaFetch mellanox_fetch_shared(RdmaSrq *base, RdmaReceiveRequest *request);
uint32_t mellanox_count_shared(RdmaSrq *base);

/* The end of HW2SW_SRQ. */
void mellanox_srq_retire(MellanoxHca *hca, RdmaSrq *srq);
/* For MellanoxTable.destroy. */
void mellanox_destroy_srq(MellanoxHca *hca, void *object);

/* qp.c: whatever returns bool refuses @call when it returns false. */

/* 2ERR_QP. */
extern const RdmaCommand mellanox_qp_commands[];

/* The rows of the commands that carry a context. */
#define MELLANOX_TRANSITION(command, function, layout)                         \
    { MELLANOX_COMMAND(command, function, MELLANOX_IF_OPEN),                   \
      .input = &(layout) }
#define MELLANOX_MODIFY_COMMANDS(function, layout)                             \
    MELLANOX_TRANSITION(INIT2INIT_QP, function, layout),                       \
        MELLANOX_TRANSITION(INIT2RTR_QP, function, layout),                    \
        MELLANOX_TRANSITION(RTR2RTS_QP, function, layout),                     \
        MELLANOX_TRANSITION(RTS2RTS_QP, function, layout),                     \
        MELLANOX_TRANSITION(SQERR2RTS_QP, function, layout),                   \
        MELLANOX_TRANSITION(RTS2SQD_QP, function, layout),                     \
        MELLANOX_TRANSITION(SQD2SQD_QP, function, layout),                     \
        MELLANOX_TRANSITION(SQD2RTS_QP, function, layout)

/* For the services RC, UC and UD. */
bool mellanox_qp_choose_type(MellanoxHca *hca, RdmaCall *call, RdmaQp *qp);
/* Its CQs and SRQ. */
bool mellanox_qp_find_queues(MellanoxHca *hca, RdmaCall *call, RdmaQp *qp);
bool mellanox_qp_size_queue(MellanoxHca *hca, RdmaCall *call,
                            MellanoxWorkQueue *queue, RdmaField log_size,
                            RdmaField log_stride, uint32_t most_stride);
/* Adds what a mellanox_qp_context says; the paths are the family's. */
void mellanox_qp_parse(const uint8_t *context, RdmaQpAttributes *attributes);
bool mellanox_qp_enter(MellanoxHca *hca, RdmaCall *call, RdmaQp *qp,
                       RdmaQpState state, RdmaQpAttributes *attributes);
/* Brings the states and the PSNs in @context up to date. */
void mellanox_qp_describe(const RdmaQp *qp, uint8_t *context);
MellanoxMigration mellanox_qp_migration(const RdmaQp *qp);

/* mpt.c */

/* What a mellanox_mpt says. */
RdmaKey mellanox_key_parse(const uint8_t *mpt);
void mellanox_key_describe_rights(const RdmaKey *key, uint8_t *mpt);
/* Whether the key in @mpt belongs in entry @index. */
bool mellanox_mpt_belongs(MellanoxHca *hca, const uint8_t *mpt, uint32_t index);
/* The checks that SW2HW_MPT starts with; false after refusing @call. */
bool mellanox_check_new_mpt(MellanoxHca *hca, RdmaCall *call);
/* Sizes a region's buffer from its page_shift; false after refusing @call. */
bool mellanox_key_place_pages(MellanoxHca *hca, RdmaCall *call, RdmaKey *key);
/* For MellanoxTable.destroy. */
void mellanox_destroy_mpt(MellanoxHca *hca, void *object);

#endif
