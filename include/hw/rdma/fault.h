/*
 * Injected faults: their grammar, and when each fires. What a fault does is
 * up to whoever asks. docs/faults.md has the grammar.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_FAULT_H
#define HW_RDMA_FAULT_H

#include "hw/rdma/decode.h"

#define RDMA_MAX_FAULTS     64
#define RDMA_MAX_FAULT_TEXT 4096
#define RDMA_FAULT_ANY      UINT64_MAX

typedef enum RdmaAction {
    RDMA_FAIL_COMMAND,
    RDMA_DELAY_COMMAND,
    RDMA_HANG_COMMAND,
    RDMA_PATCH_REPLY,
    RDMA_LIMIT,
    RDMA_PAUSE_GUEST,
    RDMA_RESUME_GUEST,
    RDMA_FIRMWARE_ERROR,
    RDMA_FIRMWARE_STOP,
    RDMA_LOSE_INTERRUPT,
    RDMA_QP_FAULT,
    RDMA_CQ_FAULT,
    RDMA_SRQ_FAULT,
    RDMA_DROP_PACKET,
    RDMA_CORRUPT_PACKET,
    RDMA_DUPLICATE_PACKET,
    RDMA_DELAY_PACKET,
    RDMA_REORDER_PACKET,
    RDMA_LINK_DOWN,
    RDMA_LINK_UP,
    RDMA_RECUT_STREAM,
} RdmaAction;

/* The occasions that a fault counts. */
typedef enum RdmaSite {
    RDMA_SITE_NOW, /* none: it acts once, when it is injected */
    RDMA_SITE_COMMAND,
    RDMA_SITE_INTERRUPT,
    RDMA_SITE_SEND_WQE,
    RDMA_SITE_CQE,
    RDMA_SITE_SRQ_WQE,
    RDMA_SITE_PACKET,
    RDMA_SITE_FPDU,
} RdmaSite;

typedef struct RdmaTrigger {
    uint64_t after; /* matches to pass over first */
    uint64_t nth;   /* of these three, at most one is not 0 */
    uint64_t every;
    double rate;
    uint64_t seed;
    uint64_t times; /* the most it may fire; 0 for no limit */
} RdmaTrigger;

typedef struct RdmaFault {
    char *text;
    RdmaAction action;
    RdmaSite site;

    /* What it matches. Numbers may be RDMA_FAULT_ANY. */
    char *command;
    GPtrArray *conditions;
    RdmaResource resource;
    uint64_t maximum;
    uint64_t number; /* of a QP, CQ, SRQ or vector */
    uint64_t port;
    uint64_t opcode;
    uint64_t service;
    RdmaTrigger trigger;

    /* What it does. */
    unsigned status;
    int64_t duration; /* 0 if none was given */
    GPtrArray *patches;

    /* In a set. */
    unsigned id;
    uint64_t matched;
    uint64_t fired;
    GRand *random;
} RdmaFault;

/* The RdmaFaults that @text describes; or NULL, with the bad token named. */
GPtrArray *rdma_faults_parse(const char *text, const RdmaFirmware *firmware,
                             unsigned port_count, GError **error);
void rdma_fault_free(RdmaFault *fault);
const char *rdma_resource_name(RdmaResource resource);

/* Something that a fault may fire on. */
typedef struct RdmaOccasion {
    RdmaSite site;
    uint64_t number; /* of the QP, CQ, SRQ or vector; a packet's destination */
    bool only_by_number; /* "any" does not match it */
    /* A command's. */
    const RdmaFirmware *firmware;
    RdmaCall *call;
    unsigned existing; /* objects of the kind that it creates */
    /* A packet's. */
    unsigned port;
    uint64_t opcode; /* of its BTH; RDMA_FAULT_ANY without one */
} RdmaOccasion;

/* Ready when zeroed. */
typedef struct RdmaFaultSet {
    RdmaFault *faults[RDMA_MAX_FAULTS];
    unsigned count;
    unsigned sites; /* a bit for each RdmaSite that has a fault */
    unsigned last_id;
} RdmaFaultSet;

/* Takes over @fault. There must be room. */
void rdma_faults_add(RdmaFaultSet *set, RdmaFault *fault);
void rdma_faults_remove(RdmaFaultSet *set, unsigned index);
void rdma_faults_clear(RdmaFaultSet *set);

static inline bool rdma_faults_watch(const RdmaFaultSet *set, RdmaSite site)
{
    return G_UNLIKELY(set->sites & 1u << site);
}

/*
 * Shows the occasion to the faults from *@index on, in the order of injection,
 * until one fires. Start at 0, and call again to go on.
 */
RdmaFault *rdma_faults_next(RdmaFaultSet *set, const RdmaOccasion *occasion,
                            unsigned *index);

#endif
